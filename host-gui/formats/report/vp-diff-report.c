#include "vp-diff-report.h"

#include "vp-columns.h"
#include "vp-json.h"

#include <inttypes.h>

typedef struct {
    double factor; /* from the diff's unit */
    char *name;
} Unit;

gboolean vp_diff_function_fails(const VpDiffFunction *function, double fail_above)
{
    return function->beyond_noise && vp_change_growth(function->total) > fail_above;
}

static const VpEvent *event_of(const VpSelection *selection)
{
    static const VpEvent none = {""};
    const VpProfile *profile = selection->profile;
    return selection->event < profile->events.len ? &profile->events.at[selection->event] : &none;
}

static Unit choose_unit(const VpDiff *diff)
{
    const VpEvent *event = event_of(diff->after);
    if (!diff->per_second)
        return (Unit){100, g_strdup("percent of each profile")};
    if (event->flags & VP_EVENT_NANOSECONDS)
        return (Unit){1e-6, g_strdup_printf("milliseconds of %s per second", event->name)};
    gboolean many = MAX(diff->total.before, diff->total.after) >= 1e7;
    return (Unit){many ? 1e-6 : 1,
                  g_strdup_printf("%s%s per second", many ? "million " : "", event->name)};
}

static void append_side(GString *out, const char *label, const VpSelection *selection)
{
    g_autofree char *length =
        selection->duration_ns ? g_strdup_printf(" in %.2f s", (double)selection->duration_ns / 1e9)
                               : g_strdup("");
    vp_append_line(out, "%s %" PRIu64 " samples%s", label, selection->total.samples, length);
}

static void add_growth(VpColumns *table, VpChange change)
{
    if (change.before > 0)
        vp_columns_add(table, "%+.1f%%", 100 * vp_change_growth(change));
    else
        vp_columns_add(table, "new");
}

static const char *verdict(const VpDiffFunction *function, double fail_above)
{
    if (!function->beyond_noise)
        return vp_diff_function_is_gap(function) ? "gap" : "noise";
    if (vp_diff_function_fails(function, fail_above))
        return "FAIL";
    return function->score > 0 ? "dearer" : "cheaper";
}

static guint count_beyond_noise(const VpDiff *diff)
{
    guint count = 0;
    while (count < diff->functions->len &&
           g_array_index(diff->functions, VpDiffFunction, count).beyond_noise)
        count++;
    return count;
}

void vp_diff_append_text(GString *out, const VpDiff *diff, double fail_above, guint rows)
{
    Unit unit = choose_unit(diff);
    g_autofree char *unit_name = unit.name;
    guint flagged = count_beyond_noise(diff);
    append_side(out, "Old:", diff->before);
    append_side(out, "New:", diff->after);
    vp_append_line(out, "Costs include callees, and are in %s.", unit_name);
    if (diff->per_second)
        vp_append_line(out, "All: %.2f, then %.2f (%+.1f%%)", diff->total.before * unit.factor,
                       diff->total.after * unit.factor, 100 * vp_change_growth(diff->total));
    g_string_append_printf(out, "Changes beyond noise: %u of %u functions\n\n", flagged,
                           diff->functions->len);

    g_autoptr(VpColumns) table = vp_columns_new("lrrrrrl");
    vp_columns_add_list(table, "Verdict|Old|New|Change|Growth|Self change|Function");
    for (guint i = 0; i < diff->functions->len && (i < flagged || i < rows || !rows); i++) {
        const VpDiffFunction *function = &g_array_index(diff->functions, VpDiffFunction, i);
        VpChange total = function->total;
        vp_columns_add(table, "%s", verdict(function, fail_above));
        vp_columns_add(table, "%.2f", total.before * unit.factor);
        vp_columns_add(table, "%.2f", total.after * unit.factor);
        vp_columns_add(table, "%+.2f", (total.after - total.before) * unit.factor);
        add_growth(table, total);
        vp_columns_add(table, "%+.2f",
                       (function->self.after - function->self.before) * unit.factor);
        vp_columns_add(table, "%s", function->name);
    }
    vp_columns_append(table, out);
}

static void add_side(JsonObject *root, const char *key, const VpSelection *selection, double total)
{
    JsonObject *side = json_object_new();
    vp_json_set_text(side, "event", event_of(selection)->name);
    vp_json_set_count(side, "samples", selection->total.samples);
    vp_json_set_number(side, "duration_s", (double)selection->duration_ns / 1e9);
    vp_json_set_number(side, "total", total);
    vp_json_set_number(side, "unsampled", vp_selection_unsampled_share(selection));
    json_object_set_object_member(root, key, side);
}

static void describe_function(JsonObject *object, const VpDiffFunction *function, double fail_above)
{
    vp_json_set_text(object, "name", function->name);
    vp_json_set_text(object, "binary", function->binary);
    vp_json_set_number(object, "old_total", function->total.before);
    vp_json_set_number(object, "new_total", function->total.after);
    vp_json_set_number(object, "old_self", function->self.before);
    vp_json_set_number(object, "new_self", function->self.after);
    vp_json_set_number(object, "growth_percent", 100 * vp_change_growth(function->total));
    vp_json_set_number(object, "score", function->score);
    json_object_set_boolean_member(object, "beyond_noise", function->beyond_noise);
    json_object_set_boolean_member(object, "fails", vp_diff_function_fails(function, fail_above));
}

void vp_diff_append_json(GString *out, const VpDiff *diff, double fail_above)
{
    JsonObject *root = json_object_new();
    vp_json_set_text(root, "unit", diff->per_second ? "per_second" : "share");
    add_side(root, "old", diff->before, diff->total.before);
    add_side(root, "new", diff->after, diff->total.after);
    vp_json_set_number(root, "common_factor", diff->common_factor);
    vp_json_set_count(root, "beyond_noise", count_beyond_noise(diff));
    JsonArray *warnings = vp_json_add_array(root, "warnings");
    for (guint i = 0; i < diff->warnings->len; i++)
        json_array_add_string_element(warnings, diff->warnings->pdata[i]);
    JsonArray *functions = vp_json_add_array(root, "functions");
    for (guint i = 0; i < diff->functions->len; i++)
        describe_function(vp_json_add_element(functions),
                          &g_array_index(diff->functions, VpDiffFunction, i), fail_above);
    vp_json_append_object(out, root);
}
