/* The files that this process reads, and so must not write over. Any thread may call these. */
#pragma once

#include "vp-file-tree.h"

/* For the rest of the process. `path` may be NULL, or "-" for standard input. `role` must last, and
 * completes "it is …", as "the profile that is being read" does. */
void vp_inputs_add(const char *path, const char *role);

/* What the regular file at `path` is, whichever name or link leads to it; "-" is standard output.
 * NULL if it is no input. */
const char *vp_inputs_role_of(const char *path);

gboolean vp_is_same_file(const char *path, const char *other_path);
