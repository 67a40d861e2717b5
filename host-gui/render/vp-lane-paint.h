/* Draws what one lane of a timeline holds. The time taken follows its width, not its contents. */
#pragma once

#include "vp-timeline-viewport.h"

void vp_lane_paint(const VpTimelineViewport *viewport, const VpLane *lane, VpPainter *painter);

/* Where a zone is drawn in its lane, cut to a little more than the plot. */
VpRect vp_lane_zone_rect(const VpTimelineViewport *viewport, const VpLane *lane, guint32 zone);
