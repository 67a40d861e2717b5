/* The steps of vp_profile_finish() that have files of their own, in their order. */
#pragma once

#include "vp-profile.h"

/* Fills `spells`. The tables that it reads must be in order, and the waits still where they were
 * recorded. */
void vp_profile_find_spells(VpProfile *profile);

/* Places the samples that last, so that a filter can clip them. Afterwards all lie within the span,
 * and those of one thread and event do not overlap. The samples must be in time order and the span
 * set. Returns whether they need sorting again. */
gboolean vp_profile_lay_out_intervals(VpProfile *profile);

/* Fills `groups` and `sample_groups`, so that no selection has to sort. Stacks and samples must be
 * in their final order. */
void vp_profile_group_samples(VpProfile *profile);

/* Finds the pace of each loop, and which of its ticks were late. Fills `loops` and `beats`, and
 * each zone's `beat`. The zones must be in order. */
void vp_profile_find_loops(VpProfile *profile);
