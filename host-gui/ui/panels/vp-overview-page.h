/* The pie chart, the hottest functions and the trust report. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_OVERVIEW_PAGE (vp_overview_page_get_type())
G_DECLARE_FINAL_TYPE(VpOverviewPage, vp_overview_page, VP, OVERVIEW_PAGE, VpPanel)
