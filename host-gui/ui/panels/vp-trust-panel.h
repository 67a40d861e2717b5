/* The trust report, with a button for each remedy. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_TRUST_PANEL (vp_trust_panel_get_type())
G_DECLARE_FINAL_TYPE(VpTrustPanel, vp_trust_panel, VP, TRUST_PANEL, VpPanel)
