/* A share passes only if it would with all that the recording lacks counted against it. With 20% in
 * the function and 8% of the other stacks unfinished, it is between 20% and 28%: a budget of 30%
 * is met, one of 15% is exceeded, and on one of 25% there is no verdict. */
#include "vp-limit.h"

typedef struct {
    const char *name;
    guint64 cost;
    guint64 unfinished; /* the part of the cost that has such stacks */
    guint64 unnamed;    /* other cost, in nameless code of the same binaries */
    gboolean is_unsampled;
    guint32 last_bucket; /* counted from 1, so that recursion adds a sample once */
} Tally;

/* [unsampled] is no function, so a pattern must spell it out. */
static gboolean limits_unsampled(const VpLimit *limit)
{
    return strstr(limit->subject, "unsampled") &&
           g_regex_match(limit->pattern, VP_UNSAMPLED_LABEL, 0, NULL);
}

/* Each function's tally, or NULL. Namesakes in different binaries share one. */
static Tally **assign_tallies(const VpLimit *limit, const VpProfile *profile, gboolean together,
                              GHashTable *by_name)
{
    Tally **tallies = g_new0(Tally *, profile->functions.len);
    for (guint32 i = 0; i < profile->functions.len; i++) {
        const char *name = profile->functions.at[i].name;
        if (vp_function_is_unsampled(&profile->functions.at[i])
                ? !limits_unsampled(limit)
                : !g_regex_match(limit->pattern, name, 0, NULL) &&
                      !g_regex_match(limit->pattern, profile->functions.at[i].plain_name, 0, NULL))
            continue;
        gpointer key = (gpointer)(together ? limit->subject : name);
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
static VpVerdict judge(const VpLimit *limit, const Tally *tally, const VpEvidence *evidence)
{
    const guint64 doubts[VP_LACK_COUNT] = {
        [VP_LACK_LOST] = evidence->lost,
        [VP_LACK_UNSAMPLED] = tally->is_unsampled ? 0 : evidence->unsampled,
        [VP_LACK_UNFINISHED] =
            tally->is_unsampled && tally->name ? 0 : evidence->unfinished - tally->unfinished,
        [VP_LACK_UNNAMED] = tally->unnamed,
    };
    VpVerdict verdict = {limit, tally->name, .lacks = evidence->lacks & VP_LACKS_THE_END};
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
    return VP_COMPARE(vp_verdict_outcome(second), vp_verdict_outcome(first)) ?: VP_COMPARE(second->value, first->value) ?: g_strcmp0(first->function, second->function);
}

gboolean vp_budget_judge(const VpLimit *limit, const VpSelection *selection, gboolean together,
                         VpVerdicts *verdicts, GError **error)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree Tally **tallies = assign_tallies(limit, selection->profile, together, by_name);
    add_up(tallies, selection, together ? g_hash_table_lookup(by_name, limit->subject) : NULL);

    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(VpVerdict));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_name);
    for (gpointer tally; g_hash_table_iter_next(&iterator, NULL, &tally);) {
        VpVerdict verdict = judge(limit, tally, &verdicts->evidence);
        if (((const Tally *)tally)->last_bucket)
            g_array_append_val(all, verdict);
    }
    if (all->len == 0) {
        Tally none = {limits_unsampled(limit) ? VP_UNSAMPLED_LABEL : "(none with samples)",
                      .is_unsampled = limits_unsampled(limit)};
        VpVerdict verdict = judge(limit, &none, &verdicts->evidence);
        if (!none.is_unsampled && vp_verdict_outcome(&verdict) == VP_OUTCOME_OK) {
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                        "The pattern '%s' matches no function with samples. It is a regex, so "
                        "write \\( for a bracket; if names are missing, add --symfs",
                        limit->subject);
            return FALSE;
        }
        g_array_append_val(all, verdict);
    }
    g_array_sort(all, compare_verdicts);
    for (guint i = 0; i < all->len; i++)
        if (i == 0 || vp_verdict_outcome(&g_array_index(all, VpVerdict, i)) == VP_OUTCOME_OVER)
            vp_table_add(verdicts->all, g_array_index(all, VpVerdict, i));
    return TRUE;
}
