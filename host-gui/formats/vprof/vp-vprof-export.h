/* Writes any selection as a self-contained .vprof. */
#pragma once

#include "vp-selection.h"

#include <gio/gio.h>

gboolean vp_vprof_export(const VpSelection *selection, GOutputStream *stream,
                         GCancellable *cancellable, GError **error);
