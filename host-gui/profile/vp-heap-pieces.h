/* The samples that a selection makes of the heap's blocks. For vp-selection.c. */
#pragma once

#include "vp-selection.h"

/* Lists the selection's `blocks`. `admitted` says by group whether the filter lets it pass. */
void vp_selection_pick_blocks(VpSelection *selection, const guint8 *admitted);
/* Adds a piece for each of them, and its cost to its group's bucket. */
void vp_selection_weigh_blocks(VpSelection *selection);
