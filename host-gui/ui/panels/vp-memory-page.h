/* The verdict on the heap, and who allocates. Each place leads to its stacks and its source. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_MEMORY_PAGE (vp_memory_page_get_type())
G_DECLARE_FINAL_TYPE(VpMemoryPage, vp_memory_page, VP, MEMORY_PAGE, VpPanel)
