/* The writers of other tools' formats, behind vp-export.h. Each leaves the stream open. */
#pragma once

#include "vp-progress.h"
#include "vp-selection.h"

#include <gio/gio.h>

gboolean vp_chrome_export(const VpSelection *selection, GOutputStream *stream,
                          const VpProgress *progress, GCancellable *cancellable, GError **error);
gboolean vp_firefox_export(const VpSelection *selection, GOutputStream *stream,
                           const VpProgress *progress, GCancellable *cancellable, GError **error);
gboolean vp_folded_export(const VpSelection *selection, GOutputStream *stream,
                          const VpProgress *progress, GCancellable *cancellable, GError **error);
gboolean vp_perf_export(const VpSelection *selection, GOutputStream *stream,
                        const VpProgress *progress, GCancellable *cancellable, GError **error);
gboolean vp_pprof_export(const VpSelection *selection, GOutputStream *stream,
                         const VpProgress *progress, GCancellable *cancellable, GError **error);
gboolean vp_script_export(const VpSelection *selection, GOutputStream *stream,
                          const VpProgress *progress, GCancellable *cancellable, GError **error);
