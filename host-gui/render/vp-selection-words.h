/* What a chart says of its selection. The caller frees each result. */
#pragma once

#include "vp-selection.h"

#define VP_ATTACHED_WORDS "Blocks from before the attach are not seen."

/* "12,345 samples"; under an event of the heap, the amount that they stand for: "1.5 MiB". */
char *vp_selection_word_cost(const VpSelection *selection, VpCost cost);

/* In place of a chart that has nothing. For the heap it says why, as an empty chart would read as
 * proof that nothing leaks. */
char *vp_selection_word_emptiness(const VpSelection *selection);
