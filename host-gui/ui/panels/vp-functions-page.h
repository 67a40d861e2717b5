/* The tables: functions with their callers and callees, and both call trees. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_FUNCTIONS_PAGE (vp_functions_page_get_type())
G_DECLARE_FINAL_TYPE(VpFunctionsPage, vp_functions_page, VP, FUNCTIONS_PAGE, VpPanel)

void vp_functions_page_show_callers(VpFunctionsPage *page);
