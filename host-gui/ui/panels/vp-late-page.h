/* Why ticks were late: the verdicts, and beside them the chosen moment or else the locks. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_LATE_PAGE (vp_late_page_get_type())
G_DECLARE_FINAL_TYPE(VpLatePage, vp_late_page, VP, LATE_PAGE, VpPanel)
