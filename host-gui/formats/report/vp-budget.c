#include "vp-budget.h"

#include <math.h>

typedef struct {
    const char *name;
    guint64 cost;
    guint64 unfinished; /* the part of the cost that has such stacks */
    guint64 unnamed;    /* other cost, in nameless code of the same binaries */
    gboolean is_unsampled;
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
        tallies[i]->name = together ? NULL : name;
        tallies[i]->is_unsampled |= vp_function_is_unsampled(&profile->functions.at[i]);
    }
    return tallies;
}

/* By bucket, the cost of its unfinished stacks. */
static guint64 *find_unfinished(const VpSelection *selection)
{
    guint64 *costs = g_new0(guint64, selection->bucket_count);
    for (guint32 i = 0; selection->unfinished.period && i < selection->sample_count; i++) {
        const VpSample *sample = vp_selection_sample(selection, i);
        if (vp_sample_is_unfinished(sample))
            costs[vp_selection_bucket_of(selection, sample)] += sample->period;
    }
    return costs;
}

static void add_up(Tally **tallies, const VpSelection *selection, Tally *together)
{
    const VpProfile *profile = selection->profile;
    g_autofree guint64 *unfinished = find_unfinished(selection);
    g_autofree gboolean *has_match = g_new0(gboolean, profile->binaries.len);
    for (guint32 i = 0; i < profile->functions.len; i++)
        has_match[profile->functions.at[i].binary] |= tallies[i] != NULL;
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        for (guint32 s = bucket->stack; s != VP_NONE; s = vp_selection_caller(selection, s)) {
            Tally *tally = tallies[profile->calls[s].function];
            if (tally && tally->last_bucket != i + 1) {
                tally->last_bucket = i + 1;
                tally->cost += bucket->cost.period;
                tally->unfinished += unfinished[i];
            }
        }
        const VpFunction *leaf = vp_profile_stack_function(profile, bucket->stack);
        if (together && together->last_bucket != i + 1 && leaf->flags & VP_FUNCTION_UNNAMED &&
            has_match[leaf->binary])
            together->unnamed += bucket->cost.period - unfinished[i];
    }
}

/* At worst, all that is missing is the function's. */
static VpVerdict judge(const VpBudget *budget, const Tally *tally, const VpEvidence *evidence)
{
    const guint64 doubts[VP_LACK_COUNT] = {
        [VP_LACK_LOST] = evidence->lost,
        [VP_LACK_UNSAMPLED] = tally->is_unsampled ? 0 : evidence->unsampled,
        [VP_LACK_UNFINISHED] =
            tally->is_unsampled && tally->name ? 0 : evidence->unfinished - tally->unfinished,
        [VP_LACK_UNNAMED] = tally->unnamed,
    };
    VpVerdict verdict = {VP_LIMIT_SHARE, g_regex_get_pattern(budget->pattern), tally->name,
                         .limit = budget->percent, .lacks = evidence->lacks & VP_LACKS_THE_END};
    gboolean is_bounded = !verdict.lacks;
    double most = (double)tally->cost;
    for (VpLack lack = 0; is_bounded && lack < VP_LACK_COUNT; lack++) {
        most += (double)doubts[lack];
        verdict.lacks |= doubts[lack] ? VP_LACKS(lack) : 0;
    }
    /* Multiplying first keeps a share that equals its budget from rounding past it. */
    verdict.value = 100.0 * (double)tally->cost / (double)MAX(evidence->total, 1);
    most = 100.0 * most / (double)MAX(vp_evidence_most(evidence), 1);
    verdict.most = is_bounded ? CLAMP(most, verdict.value, 100) : 100;
    return verdict;
}

static int compare_verdicts(gconstpointer a, gconstpointer b)
{
    const VpVerdict *first = a, *second = b;
    int order = VP_COMPARE(vp_verdict_outcome(second), vp_verdict_outcome(first));
    order = order ? order : VP_COMPARE(second->value, first->value);
    return order ? order : g_strcmp0(first->function, second->function);
}

gboolean vp_budget_judge(const VpBudget *budget, const VpSelection *selection, gboolean together,
                         VpVerdicts *verdicts, GError **error)
{
    const char *pattern = g_regex_get_pattern(budget->pattern);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree Tally **tallies = assign_tallies(budget, selection->profile, together, by_name);
    add_up(tallies, selection, together ? g_hash_table_lookup(by_name, pattern) : NULL);

    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(VpVerdict));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_name);
    for (gpointer tally; g_hash_table_iter_next(&iterator, NULL, &tally);) {
        VpVerdict verdict = judge(budget, tally, &verdicts->evidence);
        if (((const Tally *)tally)->last_bucket)
            g_array_append_val(all, verdict);
    }
    if (all->len == 0) {
        Tally none = {limits_unsampled(budget) ? VP_UNSAMPLED_LABEL : "(none with samples)",
                      .is_unsampled = limits_unsampled(budget)};
        VpVerdict verdict = judge(budget, &none, &verdicts->evidence);
        if (!none.is_unsampled && vp_verdict_outcome(&verdict) == VP_OUTCOME_OK) {
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                        "The pattern '%s' matches no function with samples. It is a regex, so "
                        "write \\( for a bracket; if names are missing, add --symfs",
                        pattern);
            return FALSE;
        }
        g_array_append_val(all, verdict);
    }
    g_array_sort(all, compare_verdicts);
    for (guint i = 0; i < all->len; i++)
        if (i == 0 || vp_verdict_outcome(&g_array_index(all, VpVerdict, i)) == VP_OUTCOME_OVER)
            vp_verdicts_add(verdicts, g_array_index(all, VpVerdict, i));
    return TRUE;
}
