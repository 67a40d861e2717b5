/* The options that say in which format to write, and how pictures look. */
#pragma once

#include "vp-export.h"

extern const GOptionEntry vp_format_options[];
void vp_destination_add_picture_options(GOptionContext *context);

/* The format that was named, else that of the path's extension, else `plain` for a path without
 * one, if that is not NULL. Also checks the other options, and that the path can be written. */
const VpExportFormat *vp_destination_check(const char *path, const VpExportFormat *plain,
                                           GError **error);

/* `diff` may be NULL. */
gboolean vp_destination_write(const VpSelection *selection, const VpDiff *diff,
                              const VpExportFormat *format, const char *path,
                              GCancellable *cancellable, GError **error);
