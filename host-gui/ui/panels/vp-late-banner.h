/* A line with a finished recording's worst verdict, which leads to the page of late ticks. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_LATE_BANNER (vp_late_banner_get_type())
G_DECLARE_FINAL_TYPE(VpLateBanner, vp_late_banner, VP, LATE_BANNER, VpPanel)

/* Once, before it is shown. The page's tab gets the number of late ticks, and a recording's banner
 * goes when the page has been seen. */
void vp_late_banner_set_up(VpLateBanner *banner, AdwViewStackPage *page);
