/* A small file that the user may have typed, on any system. */
#pragma once

#include <gio/gio.h>

typedef struct {
    GPtrArray *lines; /* of strings, without their endings */
    const char *mark; /* the byte order mark that it began with, or "" */
    const char *line_end;
} VpTextFile;

/* A file that does not exist has no lines, and neither has one after an error, which names it. */
gboolean vp_text_file_read(VpTextFile *file, const char *path, GError **error);
/* With the same mark and line ends. Follows a symbolic link, and makes the folder. */
gboolean vp_text_file_write(const VpTextFile *file, const char *path, GError **error);

void vp_text_file_clear(VpTextFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpTextFile, vp_text_file_clear)
