/* The selected function's source and machine code; the hottest function's if none is selected. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_SOURCE_PAGE (vp_source_page_get_type())
G_DECLARE_FINAL_TYPE(VpSourcePage, vp_source_page, VP, SOURCE_PAGE, VpPanel)
