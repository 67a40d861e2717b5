/* Sorts a profile's samples once, so that no selection has to. */
#pragma once

#include "vp-profile.h"

/* Fills `groups` and `sample_groups`. Stacks and samples must be in their final order. */
void vp_profile_group_samples(VpProfile *profile);
