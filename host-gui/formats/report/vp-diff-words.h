/* What the report and the Compare page say of a complete comparison. */
#pragma once

#include "vp-diff.h"

/* "noise", "dearer", "FAIL" and so on. `fail_above` is a relative growth, or INFINITY. */
const char *vp_diff_function_verdict(const VpDiffFunction *function, double fail_above);
const char *vp_diff_zone_verdict(const VpDiffZone *zone, double fail_above);

/* Captions, which may be empty. "2 changes beyond noise · total per tick +12%" */
char *vp_diff_word_total(const VpDiff *diff);
/* The unit, and what was taken out as the machine's speed. */
char *vp_diff_word_footing(const VpDiff *diff);
char *vp_diff_word_zones(const VpDiff *diff);
char *vp_diff_word_warnings(const VpDiff *diff);
