/* Places the samples that last, so that a filter can clip them. For vp_profile_finish(). */
#pragma once

#include "vp-profile.h"

/* Afterwards all intervals lie within the span, and those of one thread and event do not overlap.
 * The samples must be in time order and the span set. Returns whether they need sorting again. */
gboolean vp_profile_lay_out_intervals(VpProfile *profile);
