/* What the timeline tells about the thing under the pointer. */
#pragma once

#include "vp-timeline-viewport.h"

/* NULL where there is nothing to tell. */
VpCard *vp_timeline_card_at(const VpTimelineViewport *viewport, double x, double y);

/* About a lane of a thread, core or gauge, over a span. */
VpCard *vp_timeline_lane_card(const VpLane *lane, VpSpan span);

/* Whether the loss left a hole in the timeline, and then where. */
gboolean vp_timeline_loss_span(const VpTimeline *timeline, const VpLoss *loss, VpSpan *span);
