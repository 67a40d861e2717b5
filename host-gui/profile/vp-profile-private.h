/* The steps of vp_profile_finish() that have files of their own, in their order. */
#pragma once

#include "vp-id-index.h"
#include "vp-profile.h"
#include "vp-strings.h"

struct VpProfileIndex {
    VpStrings *strings;
    GHashTable *info;
    GHashTable *binary_by_path; /* interned path to id; of the first with that path */
    VpIdIndex threads;
    VpIdIndex functions;
    VpIdIndex frames;
    VpIdIndex stacks;
    VpIdIndex zone_kinds;
    guint8 *idle_spells; /* by spell; NULL without states */
    VpProfile *base;     /* that owns all but the zones and loops, if this one does not */
};

/* Fills `spells`. The tables that it reads must be in order, and the waits still where they were
 * recorded. */
void vp_profile_find_spells(VpProfile *profile);

/* Keeps the waits of threads that have pauses in line with their spells. The samples must be in
 * time order and the span set. Returns whether they need sorting again. */
gboolean vp_profile_fit_waits(VpProfile *profile);

/* Places the samples that last, so that a filter can clip them. Afterwards all lie within the span,
 * and those of one thread and event do not overlap. The samples must be in time order and the span
 * set. Returns whether they need sorting again. */
gboolean vp_profile_lay_out_intervals(VpProfile *profile);

/* Fills `groups` and `sample_groups`, so that no selection has to sort. Stacks and samples must be
 * in their final order. */
void vp_profile_group_samples(VpProfile *profile);

/* Finds the pace of each loop, and which of its ticks were late. Fills `loops` and `beats`, and
 * each zone's `beat`. The zones must be in order. `budgets` goes by first name, and may be NULL. */
void vp_profile_find_loops(VpProfile *profile, const guint64 *budgets);
/* Its last two steps. The first adds the loops that no zones mark, and fills `idle_spells`. */
void vp_profile_search_waits(VpProfile *profile, const guint64 *budgets);
void vp_profile_sort_zones(VpProfile *profile);

/* A finished profile like `base`, but without zones, their kinds, or loops. */
VpProfile *vp_profile_share_all_but_zones(const VpProfile *base);
