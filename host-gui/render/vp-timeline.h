/* A recording's threads, zones and readings, indexed by time. Making one takes time in proportion
 * to the recording, so a window leaves that to a worker. Frozen: any thread may read it. */
#pragma once

#include "vp-selection.h"

typedef struct VpTimeline VpTimeline;

/* Covers the selection's whole profile. Selected samples stand out from the others. */
VpTimeline *vp_timeline_new(const VpSelection *selection);
VpTimeline *vp_timeline_ref(const VpTimeline *timeline);
void vp_timeline_unref(VpTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpTimeline, vp_timeline_unref)
