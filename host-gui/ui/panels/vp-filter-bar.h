/* What is on show: the event, the number of samples, and each part of the filter, to remove. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_FILTER_BAR (vp_filter_bar_get_type())
G_DECLARE_FINAL_TYPE(VpFilterBar, vp_filter_bar, VP, FILTER_BAR, VpPanel)
