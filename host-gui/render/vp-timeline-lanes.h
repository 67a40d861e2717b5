/* Which lanes a timeline has, and in which order. */
#pragma once

#include "vp-timeline.h"

/* For vp_timeline_new(), once the histories, cores and gauges are there. */
void vp_timeline_add_lanes(VpTimeline *timeline);

/* Appends the lanes' indexes, as guint, from the top. Those that have a part in that time of that
 * thread come first, unless the time is empty. To make room for another thread, the lanes of zones
 * that hold no ticks are then left out. */
void vp_timeline_order_lanes(const VpTimeline *timeline, gint32 tid, VpInterval time,
                             GArray *order);
