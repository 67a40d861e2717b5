/* Getting at /proc/kallsyms, and knowing when it has grown. */
#pragma once

#include "vp-file.h"
#include "vp-stream-writer.h"

/* Calls `read` with its lines, lifting kptr_restrict for just that long, and returns the result. */
bool vp_kallsyms_read(struct vp_stream_writer *stream,
                      bool (*read)(void *data, struct vp_lines *lines), void *data);

/* Whether a module is loaded that is not in `*known`, a text that starts as NULL and is renewed
 * here. The caller frees it. */
bool vp_kallsyms_has_new_module(char **known);
