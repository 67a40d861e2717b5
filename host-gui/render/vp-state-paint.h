/* Draws the states of a thread, the turns on a core, and the legend for both. */
#pragma once

#include "vp-timeline.h"

VpColor vp_shade_color(const VpTheme *theme, VpShade shade);

/* `span` is the time that `rect` covers. */
void vp_state_paint_thread(const VpTimeline *timeline, const VpThreadHistory *history, VpSpan span,
                           VpRect rect, VpPainter *painter);
void vp_state_paint_core(const VpTimeline *timeline, const VpCoreHistory *core, VpSpan span,
                         VpRect rect, VpPainter *painter);

void vp_state_paint_legend(const VpTimeline *timeline, VpRect rect, VpPainter *painter);
/* Explains the entry at `x` of a legend that starts at 0, or is NULL. */
VpCard *vp_state_legend_card(const VpTimeline *timeline, double font_size, double x);
