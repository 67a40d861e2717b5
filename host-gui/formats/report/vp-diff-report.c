#include "vp-diff-report.h"

#include "vp-columns.h"
#include "vp-diff-gate.h"
#include "vp-diff-words.h"
#include "vp-json.h"

#include <inttypes.h>
#include <math.h>

static void append_side(GString *out, const char *label, const VpSelection *selection, double ticks)
{
    g_string_append_printf(out, "%s %" PRIu64 " samples", label, selection->total.samples);
    if (ticks > 0)
        g_string_append_printf(out, " and %.0f tick%s", ticks, ticks == 1 ? "" : "s");
    if (selection->duration_ns)
        g_string_append_printf(out, " in %.2f s", (double)selection->duration_ns / 1e9);
    g_string_append_c(out, '\n');
}

static void add_growth(VpColumns *table, VpChange change)
{
    if (change.before > 0)
        vp_columns_add(table, "%+.1f%%", 100 * vp_change_growth(change));
    else
        vp_columns_add(table, "new");
}

static void append_heading(GString *out, const VpDiff *diff, const char *unit, double factor)
{
    gboolean is_late = vp_diff_is_of_late_ticks(diff);
    g_autofree char *causes = vp_diff_describe_causes(diff);
    if (causes)
        vp_append_line(out, "%s", causes);
    append_side(out, is_late ? "Punctual:" : "Old:", diff->before, diff->ticks.before);
    append_side(out, is_late ? "Late:" : "New:", diff->after, diff->ticks.after);
    vp_append_line(out, "Costs include callees, and are in %s.", unit);
    if (diff->has_other_threads)
        vp_append_line(out, "Other loops count as if they had ticked as often as in the old "
                            "recording, and threads without ticks by the second.");
    g_autofree char *machine = vp_diff_describe_machine(diff);
    if (machine)
        vp_append_line(out, "%s", machine);
    VpChange all = diff->all.total;
    g_autofree char *growth = isfinite(vp_change_growth(all))
                                  ? g_strdup_printf("%+.1f%%", 100 * vp_change_growth(all))
                                  : g_strdup("new");
    if (diff->per != VP_PER_SHARE)
        vp_append_line(out, "All: %.2f, then %.2f (%s)%s", all.before * factor, all.after * factor,
                       growth, is_late || diff->all.finding.beyond_noise ? "" : ", within noise");
    g_string_append_printf(out, "Changes beyond noise: %u of %u functions\n\n",
                           vp_diff_count_changes(diff), diff->functions->len);
}

static VpColumns *begin_table(const VpDiff *diff, const char *rest)
{
    const char *sides = vp_diff_is_of_late_ticks(diff) ? "Punctual|Late" : "Old|New";
    g_autofree char *headings = g_strjoin("|", "Verdict", sides, rest, NULL);
    return vp_columns_new("lrrrrrl", headings);
}

static gboolean is_listed(const VpDiffFinding *finding, double fail_above, guint index, guint rows)
{
    return !rows || index < rows || finding->beyond_noise ||
           vp_diff_finding_hold(finding, fail_above) != VP_GROWTH_WITHIN;
}

static void append_zones(GString *out, const VpDiff *diff, double fail_above, guint rows)
{
    g_string_append(out, "\nZones and ticks, in mean milliseconds per run:\n");
    g_autoptr(VpColumns) table = begin_table(diff, "Growth|Of median|Runs|Zone");
    for (guint i = 0; i < diff->zones->len; i++) {
        const VpDiffZone *zone = &g_array_index(diff->zones, VpDiffZone, i);
        if (!is_listed(&zone->finding, fail_above, i, rows))
            continue;
        vp_columns_add(table, "%s|%.3f|%.3f", vp_diff_zone_verdict(zone, fail_above),
                       zone->mean.before / 1e6, zone->mean.after / 1e6);
        add_growth(table, zone->mean);
        add_growth(table, zone->median);
        vp_columns_add(table, "%.0f, %.0f", zone->runs.before, zone->runs.after);
        g_autofree char *hang =
            zone->hang_ns > 0 ? g_strdup_printf(", hung for %.2f s", zone->hang_ns / 1e9) : NULL;
        vp_columns_add(table, "%s%s%s", zone->name, zone->is_tick ? " (tick)" : "", hang ?: "");
    }
    vp_columns_append(table, out);
}

void vp_diff_append_text(GString *out, const VpDiff *diff, double fail_above, guint rows)
{
    double factor;
    g_autofree char *unit = vp_diff_describe_unit(diff, &factor);
    append_heading(out, diff, unit, factor);
    g_autoptr(VpColumns) table = begin_table(diff, "Change|Growth|Self change|Function");
    for (guint i = 0; i < diff->functions->len; i++) {
        const VpDiffFunction *function = &g_array_index(diff->functions, VpDiffFunction, i);
        VpChange total = function->total;
        if (!is_listed(&function->finding, fail_above, i, rows))
            continue;
        vp_columns_add(table, "%s|%.2f|%.2f|%+.2f", vp_diff_function_verdict(function, fail_above),
                       total.before * factor, total.after * factor,
                       (total.after - total.before) * factor);
        add_growth(table, total);
        vp_columns_add(table, "%+.2f", (function->self.after - function->self.before) * factor);
        vp_columns_add(table, "%s", function->name);
    }
    vp_columns_append(table, out);
    if (diff->zones->len)
        append_zones(out, diff, fail_above, rows);
}

static void describe_side(JsonObject *side, const VpDiff *diff, gboolean is_after)
{
    const VpSelection *selection = is_after ? diff->after : diff->before;
    vp_json_set_text(side, "event", vp_selection_event(selection)->name);
    vp_json_set_count(side, "samples", selection->total.samples);
    vp_json_set_number(side, "duration_s", (double)selection->duration_ns / 1e9);
    vp_json_set_number(side, "ticks",
                       !diff->loop ? NAN
                       : is_after  ? diff->ticks.after
                                   : diff->ticks.before);
    vp_json_set_number(side, "total", is_after ? diff->all.total.after : diff->all.total.before);
    vp_json_set_number(side, "unsampled", vp_selection_unsampled_share(selection));
    JsonArray *lacks = vp_json_add_array(side, "lacks");
    for (VpLack lack = 0; lack < VP_LACK_COUNT; lack++)
        if ((is_after ? diff->new_evidence : diff->old_evidence).lacks & VP_LACKS(lack))
            json_array_add_string_element(lacks, vp_lack_code(lack));
}

static void describe_machine(JsonObject *object, const VpMachine *machine)
{
    static const char *const SOURCES[] = {
        [VP_MACHINE_BY_FREQUENCY] = "frequency",
        [VP_MACHINE_BY_CALIBRATION] = "calibration",
    };
    vp_json_set_text(object, "source", SOURCES[machine->source]);
    vp_json_set_number(object, "slowness", machine->slowness);
    vp_json_set_number(object, "deviation", sqrt(machine->variance));
}

static void describe_finding(JsonObject *object, VpChange change, const VpDiffFinding *finding,
                             double fail_above)
{
    VpGrowth growth = vp_diff_finding_hold(finding, fail_above);
    vp_json_set_number(object, "growth_percent", 100 * vp_change_growth(change));
    vp_json_set_number(object, "score", finding->score);
    json_object_set_boolean_member(object, "beyond_noise", finding->beyond_noise);
    json_object_set_boolean_member(object, "fails", growth == VP_GROWTH_ABOVE);
    json_object_set_boolean_member(object, "unsure", growth == VP_GROWTH_UNSURE);
}

static void describe_function(JsonObject *object, const VpDiffFunction *function, double fail_above)
{
    vp_json_set_text(object, "name", function->name);
    vp_json_set_text(object, "binary", function->binary);
    vp_json_set_number(object, "old_total", function->total.before);
    vp_json_set_number(object, "new_total", function->total.after);
    vp_json_set_number(object, "old_self", function->self.before);
    vp_json_set_number(object, "new_self", function->self.after);
    describe_finding(object, function->total, &function->finding, fail_above);
}

static void describe_zone(JsonObject *object, const VpDiffZone *zone, double fail_above)
{
    vp_json_set_text(object, "name", zone->name);
    json_object_set_boolean_member(object, "tick", zone->is_tick);
    vp_json_set_count(object, "old_runs", (guint64)zone->runs.before);
    vp_json_set_count(object, "new_runs", (guint64)zone->runs.after);
    vp_json_set_number(object, "old_mean_ms", zone->mean.before / 1e6);
    vp_json_set_number(object, "new_mean_ms", zone->mean.after / 1e6);
    vp_json_set_number(object, "old_median_ms", zone->median.before / 1e6);
    vp_json_set_number(object, "new_median_ms", zone->median.after / 1e6);
    vp_json_set_number(object, "hang_ms", zone->hang_ns / 1e6);
    describe_finding(object, zone->mean, &zone->finding, fail_above);
}

static void describe_cause(JsonObject *object, const VpDiffCause *cause)
{
    vp_json_set_text(object, "function", cause->name);
    vp_json_set_text(object, "inlined_in", cause->host);
    json_object_set_boolean_member(object, "waiting", cause->is_wait);
    vp_json_set_number(object, "excess_ms", cause->excess_ns / 1e6);
}

void vp_diff_append_json(GString *out, const VpDiff *diff, double fail_above)
{
    static const char *const VERDICTS[] = {
        [VP_GROWTH_WITHIN] = "pass", [VP_GROWTH_UNSURE] = "unsure", [VP_GROWTH_ABOVE] = "fail"};
    JsonObject *root = json_object_new();
    VpGrowth growth;
    g_autofree char *reason = vp_diff_hold(diff, fail_above, &growth);
    g_autofree char *unit =
        g_strconcat(diff->per == VP_PER_SHARE ? "" : "per_", vp_per_name(diff->per), NULL);
    vp_json_set_text(root, "verdict", VERDICTS[growth]);
    vp_json_set_text(root, "reason", reason);
    vp_json_set_text(root, "unit", unit);
    vp_json_set_text(root, "tick", diff->loop);
    describe_side(vp_json_add_object(root, "old"), diff, FALSE);
    describe_side(vp_json_add_object(root, "new"), diff, TRUE);
    describe_finding(vp_json_add_object(root, "all"), diff->all.total, &diff->all.finding,
                     fail_above);
    describe_machine(vp_json_add_object(root, "machine"), &diff->machine);
    vp_json_set_number(root, "common_factor", diff->is_corrected ? diff->machine.slowness : 1);
    vp_json_set_count(root, "beyond_noise", vp_diff_count_changes(diff));
    JsonArray *warnings = vp_json_add_array(root, "warnings");
    for (guint i = 0; i < diff->warnings->len; i++)
        json_array_add_string_element(warnings, diff->warnings->pdata[i]);
    JsonArray *functions = vp_json_add_array(root, "functions");
    for (guint i = 0; i < diff->functions->len; i++)
        describe_function(vp_json_add_element(functions),
                          &g_array_index(diff->functions, VpDiffFunction, i), fail_above);
    JsonArray *zones = vp_json_add_array(root, "zones");
    for (guint i = 0; i < diff->zones->len; i++)
        describe_zone(vp_json_add_element(zones), &g_array_index(diff->zones, VpDiffZone, i),
                      fail_above);
    vp_json_set_number(root, "delay_ms", diff->delay_ns / 1e6);
    JsonArray *causes = vp_json_add_array(root, "causes");
    for (guint i = 0; i < diff->causes->len; i++)
        describe_cause(vp_json_add_element(causes), &g_array_index(diff->causes, VpDiffCause, i));
    vp_json_append_object(out, root);
}
