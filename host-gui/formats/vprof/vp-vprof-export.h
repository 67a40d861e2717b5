/* Writes any selection as a self-contained .vprof. */
#pragma once

#include "vp-progress.h"
#include "vp-selection.h"

#include <gio/gio.h>

gboolean vp_vprof_export(const VpSelection *selection, GOutputStream *stream,
                         const VpProgress *progress, GCancellable *cancellable, GError **error);
