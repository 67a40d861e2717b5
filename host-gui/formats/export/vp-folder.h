/* Trees of files that mirror paths from a recording, which may be any text. */
#pragma once

#include <glib.h>

/* Where `foreign_path` goes under `folder`, never outside it. */
char *vp_folder_path(const char *folder, const char *foreign_path);
/* Likewise, and makes the folders on the way. */
char *vp_folder_make_path(const char *folder, const char *foreign_path, GError **error);
