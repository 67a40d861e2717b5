#include "vp-diff-words.h"

#include "vp-diff-gate.h"
#include "vp-text.h"

#include <math.h>

/* A smaller one is not worth a line of a small window. */
#define NOTABLE_CORRECTION 0.02

static const char *verdict(const VpDiffFinding *finding, double fail_above)
{
    VpGrowth growth = vp_diff_finding_hold(finding, fail_above);
    if (growth != VP_GROWTH_WITHIN)
        return growth == VP_GROWTH_ABOVE ? "FAIL" : "unsure";
    return !finding->beyond_noise ? "noise" : finding->score > 0 ? "dearer" : "cheaper";
}

const char *vp_diff_function_verdict(const VpDiffFunction *function, double fail_above)
{
    return vp_diff_function_is_gap(function) ? "gap" : verdict(&function->finding, fail_above);
}

const char *vp_diff_zone_verdict(const VpDiffZone *zone, double fail_above)
{
    if (zone->hang_ns <= 0 && (zone->runs.before <= 0 || zone->runs.after <= 0) &&
        vp_diff_finding_hold(&zone->finding, fail_above) == VP_GROWTH_WITHIN)
        return zone->runs.before > 0 ? "gone" : "new";
    return verdict(&zone->finding, fail_above);
}

char *vp_diff_word_total(const VpDiff *diff)
{
    guint changed = vp_diff_count_changes(diff);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u %s beyond noise", changed, changed == 1 ? "change" : "changes");
    if (diff->per != VP_PER_SHARE && diff->all.total.before > 0)
        g_string_append_printf(text, " · total per %s %+.0f%%", vp_per_name(diff->per),
                               vp_change_growth(diff->all.total) * 100);
    return g_string_free(text, FALSE);
}

char *vp_diff_word_footing(const VpDiff *diff)
{
    double factor;
    g_autofree char *unit = vp_diff_describe_unit(diff, &factor);
    GString *text = g_string_new(NULL);
    if (vp_diff_is_of_late_ticks(diff) && diff->loop)
        g_string_printf(text, "%.0f late against %.0f punctual. ", diff->ticks.after,
                        diff->ticks.before);
    g_autofree char *machine = fabs(diff->machine.slowness - 1) >= NOTABLE_CORRECTION
                                   ? vp_diff_describe_machine(diff)
                                   : NULL;
    gboolean in_unit = vp_diff_gives_amounts(diff) || diff->per == VP_PER_SHARE;
    g_string_append_printf(text, "%s in %s. %s",
                           in_unit ? "Compared" : "Shown as shares of the baseline, and compared",
                           unit, machine ?: "");
    return g_strchomp(g_string_free(text, FALSE));
}

static void append_zone(GString *text, const VpDiffZone *zone)
{
    VpChange times = zone->by_median ? zone->median : zone->mean;
    g_autofree char *before = vp_text_duration(times.before);
    g_autofree char *after = vp_text_duration(zone->hang_ns > 0 ? zone->hang_ns : times.after);
    g_string_append(text, text->len ? " · " : "Zones and ticks: ");
    if (zone->hang_ns > 0)
        g_string_append_printf(text, "%s hung for %s", zone->name, after);
    else
        g_string_append_printf(text, "%s %s → %s (%s)", zone->name, before, after,
                               zone->by_median ? "median" : "mean");
}

char *vp_diff_word_zones(const VpDiff *diff)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < diff->zones->len; i++)
        if (g_array_index(diff->zones, VpDiffZone, i).finding.beyond_noise)
            append_zone(text, &g_array_index(diff->zones, VpDiffZone, i));
    if (diff->zones->len && !text->len)
        g_string_assign(text, "The times of zones and ticks are within noise.");
    return g_string_free(text, FALSE);
}

char *vp_diff_word_warnings(const VpDiff *diff)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < diff->warnings->len; i++)
        g_string_append_printf(text, "%s%s", i ? " " : "", (char *)diff->warnings->pdata[i]);
    return g_string_free(text, FALSE);
}
