#include "vp-budget.h"
#include "vp-columns.h"
#include "vp-commands.h"
#include "vp-console.h"
#include "vp-load.h"
#include "vp-options.h"
#include "vp-trust.h"

/* A caller's total leaves out the stacks that stop short of it. */
#define NOTEWORTHY_UNFINISHED 0.02

static GStrv limits;
static gboolean together;

static const GOptionEntry entries[] = {
    VP_OPTION_LIST("max", 0, &limits, "PATTERN=PERCENT",
                   "No function that matches the regex may cost more; repeatable"),
    VP_OPTION_FLAG("together", 0, &together, "All that match a pattern share its budget"),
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
    if (!args[1] || !limits) {
        vp_usage_error(error, "%s is missing", args[1] ? "--max PATTERN=PERCENT" : "FILE");
        return NULL;
    }
    g_autoptr(GPtrArray) budgets = g_ptr_array_new_with_free_func((GDestroyNotify)vp_budget_free);
    char **lists[] = {limits, args + 2};
    for (guint i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **text = lists[i]; *text; text++)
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

static void warn_of_unfinished_stacks(const VpSelection *selection)
{
    g_autoptr(VpTrust) trust = vp_trust_new(selection);
    double share = 1 - vp_cost_share(trust->whole, selection->total) -
                   vp_cost_share(trust->unchecked, selection->total);
    if (share > NOTEWORTHY_UNFINISHED)
        vp_console_warn("%.1f%% of the stacks are unfinished, so totals may be too low. "
                        "'vicprof info' says why.",
                        100 * share);
}

gboolean vp_command_check(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context = vp_options_new(
        "FILE --max PATTERN=PERCENT…",
        "Exits 1 if a function's share, callees included, is over its budget.", entries);
    vp_load_add_options(context);
    if (!vp_options_parse(context, args, error))
        return FALSE;
    g_autoptr(GPtrArray) budgets = parse_budgets(*args, error);
    g_autoptr(VpSelection) selection = budgets ? vp_load_samples((*args)[1], error) : NULL;
    if (!selection)
        return FALSE;

    g_autoptr(VpColumns) table = vp_columns_new("lrrll");
    vp_columns_add_list(table, "Verdict|Share|Budget|Pattern|Function");
    guint overruns = 0;
    for (guint i = 0; i < budgets->len; i++)
        if (!add_rows(table, budgets->pdata[i], selection, &overruns, error))
            return FALSE;
    warn_of_unfinished_stacks(selection);
    g_autoptr(GString) out = g_string_new(NULL);
    vp_columns_append(table, out);
    if (!vp_console_print(out, error))
        return FALSE;
    if (overruns)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "%u %s over budget", overruns,
                    overruns == 1 ? "share is" : "shares are");
    return overruns == 0;
}
