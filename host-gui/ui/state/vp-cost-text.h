/* A cost in the unit that the user chose. */
#pragma once

#include "vp-selection.h"

/* The values of the setting "unit". */
typedef enum {
    VP_COST_AS_PERCENT,
    VP_COST_AS_SAMPLES,
    VP_COST_AS_TIME,
} VpCostForm;

/* Empty for no cost. Where the event is no clock, a time is estimated from the rate and marked
 * with ≈; without a rate there is only a dash. An event with a unit of its own is given in that. */
char *vp_cost_text(VpCost cost, const VpSelection *selection, VpCostForm unit);

/* "12,345 samples in 10.0 s", and the share that is unsampled if there is one. The heap's
 * amount comes first. */
char *vp_selection_text(const VpSelection *selection);
