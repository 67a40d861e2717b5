/* A comparison in words and as JSON. `fail_above` is a relative growth, or INFINITY for no limit.
 */
#pragma once

#include "vp-diff.h"

/* Every change beyond noise, and others up to `rows` in all; 0 for every function. */
void vp_diff_append_text(GString *out, const VpDiff *diff, double fail_above, guint rows);
/* docs/commands.md lists the keys. */
void vp_diff_append_json(GString *out, const VpDiff *diff, double fail_above);
