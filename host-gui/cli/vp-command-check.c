#include "vp-budget.h"
#include "vp-columns.h"
#include "vp-commands.h"
#include "vp-console.h"
#include "vp-load.h"
#include "vp-options.h"
#include "vp-zone-report.h"

/* A caller's total leaves out the stacks that stop short of it, and the unsampled cost. */
#define NOTEWORTHY_SHARE 0.02

static GStrv limits, tick_limits;
static gboolean together;

static const GOptionEntry entries[] = {
    VP_OPTION_LIST("max", 0, &limits, "PATTERN=PERCENT",
                   "No function that matches the regex may cost more; repeatable"),
    VP_OPTION_FLAG("together", 0, &together, "All that match a pattern share its budget"),
    VP_OPTION_LIST("max-tick", 0, &tick_limits, "NAME:p99=MS",
                   "That percentile of a tick or zone may take no longer; repeatable"),
    {0},
};

static gboolean add_budget(GPtrArray *budgets, const char *text, GError **error)
{
    VpBudget *budget = vp_budget_parse(text, error);
    if (budget)
        g_ptr_array_add(budgets, budget);
    return budget != NULL;
}

/* Operands after the file are further budgets, as in "--max a=1 b=2". */
static GPtrArray *parse_budgets(GStrv args, GError **error)
{
    if (!args[1] || !(limits || tick_limits)) {
        vp_usage_error(error, "%s is missing", args[1] ? "--max PATTERN=PERCENT" : "FILE");
        return NULL;
    }
    g_autoptr(GPtrArray) budgets = g_ptr_array_new_with_free_func((GDestroyNotify)vp_budget_free);
    char **lists[] = {limits, args + 2};
    for (guint i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **text = lists[i]; text && *text; text++)
            if (!add_budget(budgets, *text, error))
                return NULL;
    return g_steal_pointer(&budgets);
}

/* A row for each function that is over, or else for the dearest. Counts the former. */
static gboolean add_rows(VpColumns *table, const VpBudget *budget, const VpSelection *selection,
                         guint *overruns, GError **error)
{
    const char *pattern = g_regex_get_pattern(budget->pattern);
    g_autoptr(GArray) uses = vp_budget_measure(budget, selection, together);
    if (uses->len == 0)
        return vp_usage_error(
            error,
            "The pattern '%s' matches no function with samples. It is a regex, so "
            "write \\( for a bracket; if names are missing, add --symfs",
            pattern);
    for (guint i = 0; i < uses->len; i++) {
        const VpBudgetUse *use = &g_array_index(uses, VpBudgetUse, i);
        gboolean is_over = use->percent > budget->percent;
        if (!is_over && i > 0)
            break;
        *overruns += is_over;
        vp_columns_add(table, "%s", is_over ? "OVER" : "ok");
        vp_columns_add(table, "%.2f%%", use->percent);
        vp_columns_add(table, "%g%%", budget->percent);
        vp_columns_add(table, "%s", pattern);
        vp_columns_add(table, "%s", together ? "(all that match)" : use->name);
    }
    return TRUE;
}

static void warn_of_missing_cost(const VpSelection *selection)
{
    double unfinished = vp_cost_share(selection->unfinished, vp_selection_sampled(selection));
    double unsampled = vp_selection_unsampled_share(selection);
    if (unfinished > NOTEWORTHY_SHARE)
        vp_console_warn("%.1f%% of the stacks are unfinished, so totals may be too low. "
                        "'vicprof info' says why.",
                        100 * unfinished);
    if (unsampled > NOTEWORTHY_SHARE)
        vp_console_warn("%.1f%% of the cost is " VP_UNSAMPLED_LABEL ", so shares may be too low by "
                        "up to that much. 'vicprof info' says why.",
                        100 * unsampled);
}

static gboolean check_shares(const char *path, const VpProfile *profile, const GPtrArray *budgets,
                             GString *out, guint *overruns, GError **error)
{
    g_autoptr(VpSelection) selection = vp_load_require_samples(profile, path, error);
    if (!selection)
        return FALSE;
    g_autoptr(VpColumns) table = vp_columns_new("lrrll");
    vp_columns_add_list(table, "Verdict|Share|Budget|Pattern|Function");
    for (guint i = 0; i < budgets->len; i++)
        if (!add_rows(table, budgets->pdata[i], selection, overruns, error))
            return FALSE;
    warn_of_missing_cost(selection);
    vp_columns_append(table, out);
    return TRUE;
}

static GPtrArray *parse_tick_limits(GError **error)
{
    g_autoptr(GPtrArray) parsed =
        g_ptr_array_new_with_free_func((GDestroyNotify)vp_tick_limit_free);
    for (char **text = tick_limits; text && *text; text++) {
        VpTickLimit *limit = vp_tick_limit_parse(*text, error);
        if (!limit)
            return NULL;
        g_ptr_array_add(parsed, limit);
    }
    return g_steal_pointer(&parsed);
}

static gboolean check_ticks(const VpProfile *profile, const GPtrArray *ticks, GString *out,
                            guint *overruns, GError **error)
{
    g_autoptr(VpZoneStats) stats = vp_load_zones(profile, error);
    if (!stats)
        return FALSE;
    g_autoptr(VpColumns) table = vp_columns_new("lrrll");
    vp_columns_add_list(table, "Verdict|Time|Budget|Percentile|Zone");
    for (guint i = 0; i < ticks->len; i++) {
        const VpTickLimit *limit = ticks->pdata[i];
        double ms;
        if (!vp_tick_limit_measure(limit, stats, &ms))
            return vp_usage_error(
                error, "No tick or zone is named '%s'. 'vicprof report --zones' lists them",
                limit->name);
        *overruns += ms > limit->limit_ms;
        vp_columns_add(table, "%s", ms > limit->limit_ms ? "OVER" : "ok");
        vp_columns_add(table, "%.3f ms", ms);
        vp_columns_add(table, "%g ms", limit->limit_ms);
        vp_columns_add(table, "p%g", limit->percentile);
        vp_columns_add(table, "%s", limit->name);
    }
    g_string_append(out, out->len ? "\n" : "");
    vp_columns_append(table, out);
    return TRUE;
}

gboolean vp_command_check(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context = vp_options_new(
        "FILE --max PATTERN=PERCENT…",
        "Exits 1 if a function's share, callees included, or a tick's time is over its budget.",
        entries);
    vp_load_add_options(context);
    if (!vp_options_parse(context, args, error))
        return FALSE;
    g_autoptr(GPtrArray) budgets = parse_budgets(*args, error);
    g_autoptr(GPtrArray) ticks = budgets ? parse_tick_limits(error) : NULL;
    g_autoptr(VpProfile) profile = ticks ? vp_load_profile((*args)[1], error) : NULL;

    g_autoptr(GString) out = g_string_new(NULL);
    guint shares = 0, times = 0;
    if (!profile ||
        (budgets->len && !check_shares((*args)[1], profile, budgets, out, &shares, error)) ||
        (ticks->len && !check_ticks(profile, ticks, out, &times, error)) ||
        !vp_console_print(out, error))
        return FALSE;
    guint overruns = shares + times;
    if (overruns)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "%u %s%s over budget", overruns,
                    times ? "figure" : "share", overruns == 1 ? " is" : "s are");
    return overruns == 0;
}
