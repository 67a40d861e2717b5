#include "vp-budget.h"

#include <math.h>

typedef struct {
    VpCost cost;
    guint32 last_bucket; /* counted from 1, so that recursion adds a sample once */
} Tally;

static gboolean parse_percent(const char *text, double *percent)
{
    char *end;
    *percent = g_ascii_strtod(text, &end);
    return end != text && (!*end || g_str_equal(end, "%")) && isfinite(*percent) && *percent >= 0;
}

VpBudget *vp_budget_parse(const char *text, GError **error)
{
    const char *equals = strrchr(text, '=');
    VpBudget budget;
    if (!equals || equals == text || !parse_percent(equals + 1, &budget.percent)) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "'%s' is no budget. Write PATTERN=PERCENT, such as 'Vision::Update=25'", text);
        return NULL;
    }
    g_autofree char *pattern = g_utf8_make_valid(text, equals - text);
    g_autoptr(GError) problem = NULL;
    budget.pattern = g_regex_new(pattern, 0, 0, &problem);
    if (!budget.pattern) {
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, problem->message);
        return NULL;
    }
    return g_memdup2(&budget, sizeof budget);
}

void vp_budget_free(VpBudget *budget)
{
    g_regex_unref(budget->pattern);
    g_free(budget);
}

/* [unsampled] is no function, so a pattern must spell it out. */
static gboolean limits_unsampled(const VpBudget *budget)
{
    return strstr(g_regex_get_pattern(budget->pattern), "unsampled") &&
           g_regex_match(budget->pattern, VP_UNSAMPLED_LABEL, 0, NULL);
}

/* Each function's tally, or NULL. Namesakes in different binaries share one. */
static Tally **assign_tallies(const VpBudget *budget, const VpProfile *profile, gboolean together,
                              GHashTable *by_name)
{
    Tally **tallies = g_new0(Tally *, profile->functions.len);
    for (guint32 i = 0; i < profile->functions.len; i++) {
        const char *name = profile->functions.at[i].name;
        if (vp_function_is_unsampled(&profile->functions.at[i])
                ? !limits_unsampled(budget)
                : !g_regex_match(budget->pattern, name, 0, NULL) &&
                      !g_regex_match(budget->pattern, profile->functions.at[i].plain_name, 0, NULL))
            continue;
        gpointer key = (gpointer)(together ? g_regex_get_pattern(budget->pattern) : name);
        if (!g_hash_table_contains(by_name, key))
            g_hash_table_insert(by_name, key, g_new0(Tally, 1));
        tallies[i] = g_hash_table_lookup(by_name, key);
    }
    return tallies;
}

static int compare_uses(gconstpointer a, gconstpointer b)
{
    const VpBudgetUse *first = a, *second = b;
    int order = VP_COMPARE(second->percent, first->percent);
    return order ? order : strcmp(first->name, second->name);
}

GArray *vp_budget_measure(const VpBudget *budget, const VpSelection *selection, gboolean together)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree Tally **tallies = assign_tallies(budget, selection->profile, together, by_name);
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        for (guint32 s = bucket->stack; s != VP_NONE; s = vp_selection_caller(selection, s)) {
            Tally *tally = tallies[selection->profile->calls[s].function];
            if (tally && tally->last_bucket != i + 1) {
                tally->last_bucket = i + 1;
                vp_cost_add(&tally->cost, bucket->cost);
            }
        }
    }

    GArray *uses = g_array_new(FALSE, FALSE, sizeof(VpBudgetUse));
    GHashTableIter iterator;
    gpointer name, value;
    g_hash_table_iter_init(&iterator, by_name);
    while (g_hash_table_iter_next(&iterator, &name, &value)) {
        const Tally *tally = value;
        /* Multiplying first keeps a share that equals its budget from rounding past it. */
        VpBudgetUse use = {name, 100.0 * (double)tally->cost.period /
                                     (double)MAX(selection->total.period, 1)};
        if (tally->last_bucket)
            g_array_append_val(uses, use);
    }
    VpBudgetUse no_gap = {VP_UNSAMPLED_LABEL, 0};
    if (uses->len == 0 && limits_unsampled(budget))
        g_array_append_val(uses, no_gap);
    g_array_sort(uses, compare_uses);
    return uses;
}
