/* Draws a timeline with cairo. */
#pragma once

#include "vp-timeline-viewport.h"

/* The axis, the lanes with their names, the marks for losses, and the legend. */
void vp_timeline_paint(const VpTimelineViewport *viewport, VpPainter *painter);

/* What changes with every move of the pointer: the range, the mark, and a line and a highlight at
 * `x` and `y`, which are negative if the pointer is elsewhere. */
void vp_timeline_paint_over(const VpTimelineViewport *viewport, VpPainter *painter, double x,
                            double y, gboolean show_focus);
