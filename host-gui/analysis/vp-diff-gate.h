/* Holds a comparison to a limit, which is a relative growth, or INFINITY for none. */
#pragma once

#include "vp-diff.h"

typedef enum {
    VP_GROWTH_WITHIN,
    VP_GROWTH_UNSURE, /* what the recordings lack decides */
    VP_GROWTH_ABOVE,
} VpGrowth;

VpGrowth vp_diff_finding_hold(const VpDiffFinding *finding, double limit);

/* Why the comparison does not pass, as a sentence without a full stop; NULL if it passes.
 * `growth` may be NULL. */
char *vp_diff_hold(const VpDiff *diff, double limit, VpGrowth *growth);

/* Widens the findings by what the recordings lack. For vp_diff_complete(). */
void vp_diff_allow_for_lacks(VpDiff *diff);
