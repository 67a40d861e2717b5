/* The parts of an interval that pass a filter's time range, zone and ticks. For vp-selection.c.
 *
 *   interval     |--------------------|
 *   time range       |-----------------------|
 *   zone's runs  |-------|    |---|      |---|
 *   pieces           |---|    |---|
 */
#pragma once

#include "vp-zone-cover.h"

/* Yields them in time order. Only the first has the interval's count. */
typedef struct {
    VpSample piece;

    const VpSample *interval;
    VpInterval within;
    const VpInterval *stretches;
    guint32 stretch_count;
    gboolean counted;
} VpIntervalClip;

/* Ask in time order. `cover` may be NULL. */
VpIntervalClip vp_interval_clip_make(const VpProfile *profile, const VpFilter *filter,
                                     VpZoneCover *cover, const VpSample *interval);
gboolean vp_interval_clip_next(VpIntervalClip *clip);
