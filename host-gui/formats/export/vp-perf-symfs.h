/* The folder from which perf and Hotspot name the frames of an exported perf.data. */
#pragma once

#include "vp-selection.h"

#include <gio/gio.h>

typedef struct {
    guint copied;
    guint missing;         /* binaries that were hit, but have no file on this computer */
    gboolean has_kallsyms; /* FOLDER/kallsyms was written */
} VpSymfsResult;

/* Copies the binaries that were hit to their paths under `folder`, and their debug files to where
 * both tools look for them. A stand-in has our names for a binary whose symbols are not here. */
gboolean vp_perf_symfs_write(const VpSelection *selection, const char *folder,
                             gboolean with_stand_ins, VpSymfsResult *result,
                             GCancellable *cancellable, GError **error);
