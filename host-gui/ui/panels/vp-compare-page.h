/* The recording on show against an earlier one. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_COMPARE_PAGE (vp_compare_page_get_type())
G_DECLARE_FINAL_TYPE(VpComparePage, vp_compare_page, VP, COMPARE_PAGE, VpPanel)
