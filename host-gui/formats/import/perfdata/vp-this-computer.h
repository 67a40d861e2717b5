/* What this computer can add to a recording that was made on it. Any thread. */
#pragma once

#include <glib.h>

gboolean vp_this_computer_is(const char *hostname, const char *kernel_release);
gboolean vp_this_computer_has_file(const char *path, guint64 inode);

/* Each of these is NULL if it cannot be had. */
GBytes *vp_this_computer_vdso(void);
GBytes *vp_this_computer_perf_map(const char *path);
/* The text of /proc/kallsyms, provided that the kernel has `build_id` unless that is empty, and has
 * `anchor` at the same address: it is moved at every boot. */
GBytes *vp_this_computer_kallsyms(const char *build_id, const char *anchor, guint64 runtime_addr);
