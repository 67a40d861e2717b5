/* The parts of a wait that pass a filter's time range, zone and ticks. For vp-selection.c. */
#pragma once

#include "vp-zone-cover.h"

/* Yields them in time order. Only the first has the wait's count. */
typedef struct {
    VpSample piece;

    const VpSample *wait;
    VpInterval within;
    const VpInterval *stretches;
    guint32 stretch_count;
    gboolean counted;
} VpWaitClip;

/* Ask in time order. `cover` may be NULL. */
VpWaitClip vp_wait_clip_make(const VpProfile *profile, const VpFilter *filter, VpZoneCover *cover,
                             const VpSample *wait);
gboolean vp_wait_clip_next(VpWaitClip *clip);
