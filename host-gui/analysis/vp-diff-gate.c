/* A finding has a sure growth and a possible one. A limit below the first fails, one above the
 * second passes, and between them the recordings cannot tell. */
#include "vp-diff-gate.h"

#include "vp-diff-private.h"
#include "vp-loops.h"

#include <math.h>

/* Nearly every recording lacks a little, and that could always be a small function's. So the worst
 * is assumed only where more than this share is missing, and only for functions of this share. */
#define NOTABLE_SHARE 0.05

#define LACKS_COST                                                                                 \
    (VP_LACKS(VP_LACK_LOST) | VP_LACKS(VP_LACK_UNSAMPLED) | VP_LACKS(VP_LACK_UNFINISHED))

VpGrowth vp_diff_finding_hold(const VpDiffFinding *finding, double limit)
{
    return finding->sure_growth > limit       ? VP_GROWTH_ABOVE
           : finding->possible_growth > limit ? VP_GROWTH_UNSURE
                                              : VP_GROWTH_WITHIN;
}

static double missing_of(const VpEvidence *evidence)
{
    return (double)evidence->lost + (double)evidence->unsampled + (double)evidence->unfinished;
}

static void widen(VpDiffFinding *finding, double growth)
{
    finding->possible_growth = MAX(finding->possible_growth, growth);
}

/* All that the newer side lacks may be one function's. What the older side lacks can only make a
 * growth smaller. */
static void assume_the_worst(VpDiff *diff)
{
    const VpEvidence *evidence = &diff->new_evidence;
    if (missing_of(evidence) <= NOTABLE_SHARE * ((double)evidence->whole + (double)evidence->lost))
        return;
    double scale = diff->all.total.after / (double)MAX(evidence->total, 1);
    double missing = missing_of(evidence) * scale,
           most = (double)vp_evidence_most(evidence) * scale;
    double least = NOTABLE_SHARE * diff->all.total.before;
    gboolean any = FALSE;
    for (guint i = 0; i < diff->functions->len; i++) {
        VpDiffFunction *function = &g_array_index(diff->functions, VpDiffFunction, i);
        if (function->total.before < least || vp_diff_function_is_gap(function) ||
            g_str_equal(function->name, VP_UNFINISHED_LABEL))
            continue;
        any = TRUE;
        widen(&function->finding,
              vp_change_growth(
                  (VpChange){function->total.before, MIN(function->total.after + missing, most)}));
    }
    if (!any)
        widen(&diff->all.finding, vp_change_growth((VpChange){least, least + missing}));
}

void vp_diff_allow_for_lacks(VpDiff *diff)
{
    assume_the_worst(diff);
    if (!vp_diff_run_is_partial(diff, diff->before))
        return;
    diff->all.finding.sure_growth = MIN(diff->all.finding.sure_growth, 0);
    for (guint i = 0; i < diff->functions->len; i++) {
        VpDiffFinding *finding = &g_array_index(diff->functions, VpDiffFunction, i).finding;
        finding->sure_growth = MIN(finding->sure_growth, 0);
    }
}

/* Those with which any figure may be anything. */
static VpLacks boundless_lacks(const VpDiff *diff, const VpEvidence *evidence)
{
    VpLacks lacks = VP_LACKS_THE_END | VP_LACKS_HEAP | VP_LACKS(VP_LACK_HEAP_FREES);
    if (diff->zones->len)
        lacks |= VP_LACKS(VP_LACK_ZONES_MISSED);
    if ((double)evidence->lost_zones >
        NOTABLE_SHARE * vp_profile_count_marked_zones(evidence->profile))
        lacks |= VP_LACKS(VP_LACK_LOST_ZONES);
    return lacks & evidence->lacks;
}

static void append_lacks(GString *text, const VpDiff *diff, gboolean is_after, gboolean of_costs)
{
    const VpEvidence *evidence = is_after ? &diff->new_evidence : &diff->old_evidence;
    g_autofree char *words = vp_evidence_word_all(evidence, boundless_lacks(diff, evidence) |
                                                                (of_costs ? LACKS_COST : 0));
    gboolean was_stopped = !(evidence->lacks & VP_LACKS_THE_END) && (is_after || of_costs) &&
                           vp_diff_run_is_partial(diff, is_after ? diff->after : diff->before);
    if (!words && !was_stopped)
        return;
    g_string_append_printf(text, "%sin the %s, %s%s%s", text->len ? "; " : "",
                           !vp_diff_is_of_late_ticks(diff) ? is_after ? "new one" : "old one"
                           : is_after                      ? "late ticks"
                                                           : "punctual ticks",
                           !was_stopped                 ? ""
                           : vp_diff_is_of_levels(diff) ? "the heap had less time to grow"
                                                        : "the command was stopped before its end",
                           was_stopped && words ? "; " : "", words ? words : "");
}

static void append_absent_loops(GString *text, const VpDiff *diff)
{
    for (guint i = 0; i < diff->zones->len; i++) {
        const VpDiffZone *zone = &g_array_index(diff->zones, VpDiffZone, i);
        if (zone->never_began)
            g_string_append_printf(text, "%sin the new one, %s never ticked", text->len ? "; " : "",
                                   zone->name);
    }
}

typedef struct {
    guint count;
    const char *name; /* of the worst */
    double weight;
    const VpDiffZone *zone;
} Tally;

static void count(Tally *tally, const char *name, double weight, const VpDiffZone *zone)
{
    if (!tally->count++ || weight > tally->weight)
        *tally = (Tally){tally->count, name, weight, zone};
}

/* Callers grow with a function, but not in their own code, and by a smaller part of their cost. */
static double blame(const VpDiffFunction *function)
{
    double change = function->total.after - function->total.before;
    return function->self.after - function->self.before +
           change * fabs(change) / MAX(function->total.after, function->total.before);
}

/* The worst is a hang, else a function, as its zones grow with it. */
static void count_all(const VpDiff *diff, double limit, Tally tallies[])
{
    for (guint i = 0; i < diff->functions->len; i++) {
        const VpDiffFunction *function = &g_array_index(diff->functions, VpDiffFunction, i);
        count(&tallies[vp_diff_finding_hold(&function->finding, limit)], function->name,
              blame(function), NULL);
    }
    for (guint i = 0; i < diff->zones->len; i++) {
        const VpDiffZone *zone = &g_array_index(diff->zones, VpDiffZone, i);
        count(&tallies[vp_diff_finding_hold(&zone->finding, limit)], zone->name,
              zone->hang_ns > 0 ? INFINITY : -INFINITY, zone);
    }
    Tally *tally = &tallies[vp_diff_finding_hold(&diff->all.finding, limit)];
    if (!tally->count)
        count(tally, diff->all.name, 0, NULL);
}

static void append_subject(GString *text, const Tally *tally)
{
    if (tally->zone)
        g_string_append(text, tally->zone->is_tick ? "the tick " : "the zone ");
    g_string_append(text, tally->name);
    if (tally->zone && tally->zone->hang_ns > 0)
        g_string_append_printf(text, ", which hung for %.2f s,", tally->zone->hang_ns / 1e9);
    if (tally->count > 1)
        g_string_append_printf(text, " and %u more", tally->count - 1);
}

char *vp_diff_hold(const VpDiff *diff, double limit, VpGrowth *growth)
{
    Tally tallies[VP_GROWTH_ABOVE + 1] = {0};
    count_all(diff, limit, tallies);
    const Tally *above = &tallies[VP_GROWTH_ABOVE], *unsure = &tallies[VP_GROWTH_UNSURE];
    g_autoptr(GString) lacks = g_string_new(NULL);
    for (int is_after = FALSE; is_after <= TRUE && isfinite(limit); is_after++)
        append_lacks(lacks, diff, is_after, unsure->count > 0);
    if (isfinite(limit))
        append_absent_loops(lacks, diff);
    if (growth)
        *growth = above->count                  ? VP_GROWTH_ABOVE
                  : unsure->count || lacks->len ? VP_GROWTH_UNSURE
                                                : VP_GROWTH_WITHIN;
    if (!above->count && !unsure->count && !lacks->len)
        return NULL;

    GString *text = g_string_new(above->count ? "" : "The recordings cannot show that ");
    if (above->count || unsure->count)
        append_subject(text, above->count ? above : unsure);
    else
        g_string_append(text, "everything");
    g_string_append_printf(text, above->count ? " grew by more than %g%%" : " grew by at most %g%%",
                           100 * limit);
    if (lacks->len)
        g_string_append_printf(text, "%s %s", above->count ? ". Also," : ":", lacks->str);
    return g_string_free(text, FALSE);
}
