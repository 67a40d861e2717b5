/* The statistics of zones and ticks, the histogram of one, and the filters that follow from them.
 */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_ZONES_PAGE (vp_zones_page_get_type())
G_DECLARE_FINAL_TYPE(VpZonesPage, vp_zones_page, VP, ZONES_PAGE, VpPanel)
