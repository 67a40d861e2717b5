/* A pie chart and its legend, which drill from process to thread, binary and function.
 *
 * Signals
 *   function-activated (guint function)   a function's slice was clicked
 *
 * A click or Enter opens a slice; the centre, the heading or Backspace goes back. */
#pragma once

#include "vp-pie.h"

#include <adwaita.h>

#define VP_TYPE_PIE_VIEW (vp_pie_view_get_type())
G_DECLARE_FINAL_TYPE(VpPieView, vp_pie_view, VP, PIE_VIEW, AdwBin)

/* Stays in the open slice where the new pie has it. NULL forgets it. */
void vp_pie_view_set_pie(VpPieView *view, const VpPie *pie);
