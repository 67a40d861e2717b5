/* The steps of vp_diff_complete(), in their order. */
#pragma once

#include "vp-diff.h"

/* The chance that any function is flagged between repeats, and that any zone is. */
#define VP_DIFF_FALSE_ALARM_RATE 0.02

#define VP_DIFF_WARN(diff, ...) g_ptr_array_add((diff)->warnings, g_strdup_printf(__VA_ARGS__))

/* Sets `per`, `scale`, `weighed` and what goes with them. */
void vp_diff_choose_unit(VpDiff *diff);
/* Sets `before_names` and `after_names`. */
void vp_diff_match_names(VpDiff *diff);
void vp_diff_compare_functions(VpDiff *diff);
void vp_diff_compare_zones(VpDiff *diff);
/* For late ticks: finds the causes, and adds the row VP_WAITING_LABEL where it belongs. */
void vp_diff_explain_lateness(VpDiff *diff);

/* Whether a launched command was still running when the recording ended, and that matters. For
 * what the heap holds, whether the side was stopped sooner than the other. */
gboolean vp_diff_run_is_partial(const VpDiff *diff, const VpSelection *side);
/* Whether it compares what the heap holds at one moment. */
gboolean vp_diff_is_of_levels(const VpDiff *diff);

/* By tick: sets `loop`, `ticks`, `weighed` and `scale`. FALSE if the sides share no tick, of those
 * that are marked or those that are found from waits. */
gboolean vp_diff_divide_by_ticks(VpDiff *diff, gboolean are_found);
/* The selection's runs without its limit to a zone, so that the ticks around that are among them.
 * As from vp_zone_runs_select(). */
GPtrArray *vp_diff_select_runs_around(const VpProfile *profile, const VpFilter *filter);
