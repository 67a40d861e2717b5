/* Small profiles for property tests. */
#pragma once

#include "vp-selection.h"

/* Finished, with two events, recursion, inlined frames, unfinished stacks, frames with and without
 * addresses, and ticks of which some are late. Functions are f0, f1 and so on. */
VpProfile *vp_test_random_profile(GRand *rand);

/* A line for each selected sample, with all that the model says of it and of its frames. */
char *vp_test_describe_samples(const VpSelection *selection);
