/* The timeline, tied to the filter. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_TIMELINE_PANEL (vp_timeline_panel_get_type())
G_DECLARE_FINAL_TYPE(VpTimelinePanel, vp_timeline_panel, VP, TIMELINE_PANEL, VpPanel)
