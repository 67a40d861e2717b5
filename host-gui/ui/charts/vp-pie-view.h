/* A pie chart and its legend, which drill from process to thread, binary and function.
 *
 * A click or Enter opens a slice; the centre, the heading or Backspace goes back. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_PIE_VIEW (vp_pie_view_get_type())
G_DECLARE_FINAL_TYPE(VpPieView, vp_pie_view, VP, PIE_VIEW, VpPanel)
