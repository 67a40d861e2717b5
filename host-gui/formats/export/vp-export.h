/* Every format that can be written, behind one call. Calls block, and may run on any thread. */
#pragma once

#include "vp-picture.h"
#include "vp-progress.h"
#include "vp-selection.h"

#include <gio/gio.h>

typedef struct {
    const char *name;        /* "perf" */
    const char *extension;   /* the usual one: ".data" */
    const char *description; /* for a menu: "Linux perf.data" */
    gboolean keeps_events;   /* holds several events apart */
} VpExportFormat;

/* The formats in menu order, and NULL after the last. */
const VpExportFormat *vp_export_format_nth(guint index);
/* NULL if there is none. */
const VpExportFormat *vp_export_format_for_name(const char *name);
const VpExportFormat *vp_export_format_for_path(const char *path);

gboolean vp_export_format_is_picture(const VpExportFormat *format);

/* What to select for a format unless the user names an event; may be VP_ALL_EVENTS or VP_NONE. */
guint32 vp_export_format_events(const VpExportFormat *format, const VpProfile *profile);
/* The others leave the heap out of VP_ALL_EVENTS, and refuse its events. */
gboolean vp_export_format_has_heap(const VpExportFormat *format);

/* Writes to a path or "-" as vp-output.h describes; vp_output_check() tells beforehand whether
 * that can work. `options` shape pictures, and may be NULL. Pictures tell of no progress. */
gboolean vp_export(const VpSelection *selection, const VpExportFormat *format,
                   const VpPictureOptions *options, const char *path, const VpProgress *progress,
                   GCancellable *cancellable, GError **error);
