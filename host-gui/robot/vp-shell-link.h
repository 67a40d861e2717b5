/* A link on which each command is a child process, and files travel through cat. */
#pragma once

#include "vp-link.h"

/* This computer. */
VpLink *vp_shell_link_new_local(void);

/* For any link whose `run` returns a stream of vp_child_spawn(). */
gboolean vp_shell_link_push(VpLink *link, GBytes *content, const char *path, gint64 deadline,
                            GCancellable *cancellable, GError **error);
gboolean vp_shell_link_pull(VpLink *link, const char *path, VpDownload *download, gint64 deadline,
                            GCancellable *cancellable, GError **error);
