/* Readies an exported perf.data for perf and Hotspot, and tells how to start them on it. */
#pragma once

#include "vp-selection.h"

#include <gio/gio.h>

typedef struct {
    char *perf; /* shell commands, which work in any folder */
    char *hotspot;
    char *warning; /* NULL unless binaries are missing */
} VpPerfViewers;

/* Lays out `folder` for the file at `path`, which holds the same selection. */
VpPerfViewers *vp_perf_viewers_new(const VpSelection *selection, const char *path,
                                   const char *folder, GCancellable *cancellable, GError **error);
void vp_perf_viewers_free(VpPerfViewers *viewers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpPerfViewers, vp_perf_viewers_free)

/* One line that starts both. */
char *vp_perf_viewers_join(const VpPerfViewers *viewers);
