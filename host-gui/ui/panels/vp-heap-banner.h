/* The verdict on a recording's heap, which leads to the worst leak and to the Memory page. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_HEAP_BANNER (vp_heap_banner_get_type())
G_DECLARE_FINAL_TYPE(VpHeapBanner, vp_heap_banner, VP, HEAP_BANNER, VpPanel)

/* Once, before it is shown. The page's tab gets the number of leaks, and the banner hides while the
 * page is on show. */
void vp_heap_banner_set_up(VpHeapBanner *banner, AdwViewStackPage *page);
