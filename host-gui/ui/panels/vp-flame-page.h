/* The flame graph, with its search and its options. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_FLAME_PAGE (vp_flame_page_get_type())
G_DECLARE_FINAL_TYPE(VpFlamePage, vp_flame_page, VP, FLAME_PAGE, VpPanel)
