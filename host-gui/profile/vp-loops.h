/* The pace of each loop, and which of its ticks were late. Part of vp_profile_finish(). */
#pragma once

#include "vp-profile.h"

/* Fills `loops` and `beats`, and each zone's `beat`. The zones must be in order. */
void vp_profile_find_loops(VpProfile *profile);
