#include "vp-diff-gate.h"
#include "vp-diff-private.h"
#include "vp-heap-events.h"
#include "vp-percent.h"

#include <math.h>

#define NOTEWORTHY_WHOLE_GAP 0.02
#define FEW_SAMPLES 1000

double vp_change_growth(VpChange change)
{
    if (change.before > 0)
        return change.after / change.before - 1;
    return change.after > 0 ? INFINITY : 0;
}

static double distance(VpChange change)
{
    return fabs(change.after - change.before);
}

static int compare_functions(gconstpointer a, gconstpointer b)
{
    const VpDiffFunction *first = a, *second = b;
    return VP_COMPARE(second->finding.beyond_noise, first->finding.beyond_noise) ?: VP_COMPARE(distance(second->total), distance(first->total)) ?: VP_COMPARE(distance(second->self), distance(first->self)) ?: strcmp(first->name, second->name);
}

/* Those that neither selection has go too. */
static void rank_functions(GArray *functions)
{
    for (guint i = functions->len; i-- > 0;) {
        VpChange total = g_array_index(functions, VpDiffFunction, i).total;
        if (total.before <= 0 && total.after <= 0)
            g_array_remove_index_fast(functions, i);
    }
    g_array_sort(functions, compare_functions);
}

static double sampled_share(guint64 period, const VpSelection *selection)
{
    return vp_cost_share((VpCost){period}, vp_selection_sampled(selection));
}

static void warn_of_lacks(VpDiff *diff, const char *side, const VpEvidence *evidence)
{
    VpLacks lacks = VP_LACKS(VP_LACK_LOST_ZONES);
    if ((double)evidence->lost > NOTEWORTHY_WHOLE_GAP * (double)evidence->whole)
        lacks |= VP_LACKS(VP_LACK_LOST);
    g_autofree char *words = vp_evidence_word_all(
        evidence, lacks | VP_LACKS_THE_END | VP_LACKS_HEAP | VP_LACKS(VP_LACK_HEAP_FREES));
    if (words)
        VP_DIFF_WARN(diff, "On the %s side, %s.", side, words);
}

static void add_warnings(VpDiff *diff)
{
    warn_of_lacks(diff, "old", &diff->old_evidence);
    warn_of_lacks(diff, "new", &diff->new_evidence);
    if (vp_diff_run_is_partial(diff, diff->before) || vp_diff_run_is_partial(diff, diff->after))
        VP_DIFF_WARN(
            diff, "%s",
            vp_diff_is_of_levels(diff)
                ? "One side was stopped sooner, so its heap had less time to grow. --time makes "
                  "them equal, and --per second compares rates."
                : "A command did not run to its end, so its whole run costs more than is shown.");
    VpChange unfinished = {sampled_share(diff->before->unfinished.period, diff->before),
                           sampled_share(diff->after->unfinished.period, diff->after)};
    VpChange unnamed = {sampled_share(diff->old_evidence.unnamed, diff->before),
                        sampled_share(diff->new_evidence.unnamed, diff->after)};
    if (distance(unfinished) > NOTEWORTHY_WHOLE_GAP)
        VP_DIFF_WARN(
            diff,
            "Stack completeness differs (%.1f%% unfinished before, %.1f%% after), which by itself "
            "moves the totals of callers.",
            vp_percent(unfinished.before, 1), vp_percent(unfinished.after, 1));
    if (distance(unnamed) > NOTEWORTHY_WHOLE_GAP)
        VP_DIFF_WARN(
            diff,
            "The share of code without names differs (%.1f%% before, %.1f%% after). Give the "
            "symbols of both builds, since functions are matched by name.",
            vp_percent(unnamed.before, 1), vp_percent(unnamed.after, 1));
    VpChange unsampled = {vp_selection_unsampled_share(diff->before),
                          vp_selection_unsampled_share(diff->after)};
    if (MAX(unsampled.before, unsampled.after) > NOTEWORTHY_WHOLE_GAP)
        VP_DIFF_WARN(diff,
                     "Part of the cost is " VP_UNSAMPLED_LABEL
                     " (%.1f%% before, %.1f%% after), and a change may hide in it.",
                     vp_percent(unsampled.before, 1), vp_percent(unsampled.after, 1));
    guint64 fewest = MIN(diff->before->total.samples, diff->after->total.samples);
    gboolean is_exact = vp_diff_is_of_heap(diff) &&
                        vp_heap_coarseness(diff->before->profile, VP_UNIT_BYTES) <= 0 &&
                        vp_heap_coarseness(diff->after->profile, VP_UNIT_BYTES) <= 0;
    if (fewest < FEW_SAMPLES && !is_exact)
        VP_DIFF_WARN(diff, "One side has only %u samples, so only large changes can show.",
                     (guint)fewest);
}

VpDiff *vp_diff_new_pending(const VpSelection *before, const VpSelection *after)
{
    VpDiff *diff = g_atomic_rc_box_new0(VpDiff);
    diff->before = vp_selection_ref(before);
    diff->after = vp_selection_ref(after);
    diff->functions = g_array_new(FALSE, FALSE, sizeof(VpDiffFunction));
    diff->zones = g_array_new(FALSE, FALSE, sizeof(VpDiffZone));
    diff->causes = g_array_new(FALSE, FALSE, sizeof(VpDiffCause));
    diff->strings = g_string_chunk_new(256);
    diff->warnings = g_ptr_array_new_with_free_func(g_free);
    return diff;
}

void vp_diff_complete(VpDiff *diff)
{
    if (!g_once_init_enter(&diff->completed))
        return;
    diff->old_evidence = vp_evidence_of(diff->before);
    diff->new_evidence = vp_evidence_of(diff->after);
    vp_diff_choose_unit(diff);
    vp_diff_match_names(diff);
    vp_diff_compare_functions(diff);
    if (!vp_diff_is_of_heap(diff))
        vp_diff_compare_zones(diff);
    vp_diff_allow_for_lacks(diff);
    vp_diff_explain_lateness(diff);
    rank_functions(diff->functions);
    if (!vp_diff_is_of_late_ticks(diff))
        add_warnings(diff);
    g_once_init_leave(&diff->completed, 1);
}

VpDiff *vp_diff_new(const VpSelection *before, const VpSelection *after)
{
    VpDiff *diff = vp_diff_new_pending(before, after);
    vp_diff_complete(diff);
    return diff;
}

guint vp_diff_count_changes(const VpDiff *diff)
{
    guint count = 0;
    while (count < diff->functions->len &&
           g_array_index(diff->functions, VpDiffFunction, count).finding.beyond_noise)
        count++;
    return count;
}

VpDiff *vp_diff_ref(const VpDiff *diff)
{
    return g_atomic_rc_box_acquire((VpDiff *)diff);
}

static void clear_diff(gpointer data)
{
    VpDiff *diff = data;
    vp_selection_unref(diff->before);
    vp_selection_unref(diff->after);
    g_array_unref(diff->functions);
    g_ptr_array_unref(diff->warnings);
    g_array_unref(diff->zones);
    g_array_unref(diff->causes);
    g_clear_pointer(&diff->weighed, vp_selection_unref);
    g_free(diff->refusal);
    g_free(diff->before_names);
    g_free(diff->after_names);
    g_string_chunk_free(diff->strings);
}

void vp_diff_unref(VpDiff *diff)
{
    g_atomic_rc_box_release_full(diff, clear_diff);
}
