/* The first screen: how to begin, and the recent files. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_WELCOME_PAGE (vp_welcome_page_get_type())
G_DECLARE_FINAL_TYPE(VpWelcomePage, vp_welcome_page, VP, WELCOME_PAGE, VpPanel)
