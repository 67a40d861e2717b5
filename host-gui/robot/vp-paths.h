/* Where this layer's files are. */
#pragma once

#include <gio/gio.h>

/* A file in the user's configuration folder. Neither need exist. */
char *vp_path_of_setting(const char *name);

/* A file that is installed in libexec, beside the running program's bin. For a program in a build
 * tree, it is in `build_folder` there. */
char *vp_path_of_helper(const char *name, const char *build_folder, GError **error);
