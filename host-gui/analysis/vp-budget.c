/* A share passes only if it would with all that the recording lacks counted against it. With 20% in
 * the function and 8% of the other stacks unfinished, it is between 20% and 28%: a budget of 30%
 * is met, one of 15% is exceeded, and on one of 25% there is no verdict.
 *
 * Bytes of the heap are held to theirs likewise, and with the error of sampling on top. */
#include "vp-heap-events.h"
#include "vp-limit.h"

#include <math.h>

/* An estimate lies so many standard errors too low, or too high, once in a hundred times. */
#define SURE_SCORE 2.33

typedef struct {
    const char *name;
    guint64 cost;
    guint64 unfinished; /* the part of the cost that has such stacks */
    guint64 unnamed;    /* and the part that add_up() finds in nameless code */
    double variance;    /* of the heap's bytes */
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

/* Likewise the variance of the heap's bytes. */
static double *find_variances(const VpSelection *selection)
{
    double *variances = g_new0(double, selection->bucket_count);
    for (guint32 i = 0; vp_selection_event(selection)->heap && i < selection->sample_count; i++)
        variances[vp_selection_bucket_of(selection, vp_selection_sample(selection, i))] +=
            vp_selection_block_variance(selection, i);
    return variances;
}

/* Returns the cost of whole stacks in nameless code of the binaries where anything matches. */
static guint64 add_up(Tally **tallies, const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    g_autofree guint64 *unfinished = find_unfinished(selection);
    g_autofree double *variances = find_variances(selection);
    guint64 all_unnamed = 0;
    g_autofree gboolean *has_match = g_new0(gboolean, profile->binaries.len);
    for (guint32 i = 0; i < profile->functions.len; i++)
        has_match[profile->functions.at[i].binary] |= tallies[i] != NULL;
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        const VpFunction *leaf = vp_profile_stack_function(profile, bucket->stack);
        guint64 unnamed = leaf->flags & VP_FUNCTION_UNNAMED && has_match[leaf->binary]
                              ? bucket->cost.period - unfinished[i]
                              : 0;
        all_unnamed += unnamed;
        for (guint32 s = bucket->stack; s != VP_NONE; s = vp_selection_caller(selection, s)) {
            Tally *tally = tallies[profile->calls[s].function];
            if (tally && tally->last_bucket != i + 1) {
                tally->last_bucket = i + 1;
                tally->cost += bucket->cost.period;
                tally->unfinished += unfinished[i];
                tally->unnamed += unnamed;
                tally->variance += variances[i];
            }
        }
    }
    return all_unnamed;
}

/* What all the tallies of one limit are judged by. */
typedef struct {
    const VpLimit *limit;
    const VpEvidence *evidence;
    guint64 unnamed;   /* that could match too */
    double coarseness; /* of the heap */
} Trial;

/* What went unsampled may lie in small blocks, whose variance is the coarseness times their bytes.
 * So the truth is at most u higher, where u² = score² × (variance + coarseness × u). */
static double find_shortfall(double variance, double coarseness)
{
    double half = SURE_SCORE * SURE_SCORE * coarseness / 2;
    return half + sqrt(half * half + SURE_SCORE * SURE_SCORE * variance);
}

/* `most` has all that is missing counted in, which was sampled too. */
static VpVerdict judge_bytes(const Trial *trial, const Tally *tally, VpVerdict verdict, double most)
{
    verdict.value = (double)tally->cost;
    double shortfall = find_shortfall(tally->variance + trial->coarseness * (most - verdict.value),
                                      trial->coarseness);
    verdict.most =
        verdict.lacks & (VP_LACKS_THE_END | VP_LACKS_HEAP) ? INFINITY : ceil(most + shortfall);
    verdict.excess = SURE_SCORE * sqrt(tally->variance);
    if (isfinite(verdict.most) && (most <= trial->limit->budget || !verdict.lacks))
        verdict.doubt = "the heap was sampled too coarsely to tell; give --heap fewer bytes";
    return verdict;
}

/* At worst, all that is missing is the function's. */
static VpVerdict judge(const Trial *trial, const Tally *tally)
{
    const VpEvidence *evidence = trial->evidence;
    const guint64 doubts[VP_LACK_COUNT] = {
        [VP_LACK_LOST] = evidence->lost,
        [VP_LACK_UNSAMPLED] = tally->is_unsampled ? 0 : evidence->unsampled,
        [VP_LACK_UNFINISHED] =
            tally->is_unsampled && tally->name ? 0 : evidence->unfinished - tally->unfinished,
        [VP_LACK_UNNAMED] = trial->unnamed - MIN(tally->unnamed, trial->unnamed),
    };
    VpVerdict verdict = {trial->limit, tally->name,
                         .lacks = evidence->lacks & (VP_LACKS_THE_END | VP_LACKS_HEAP)};
    gboolean is_bounded = !verdict.lacks;
    double most = (double)tally->cost;
    for (VpLack lack = 0; is_bounded && lack < VP_LACK_COUNT; lack++) {
        most += (double)doubts[lack];
        verdict.lacks |= doubts[lack] ? VP_LACKS(lack) : 0;
    }
    if (trial->limit->kind == VP_LIMIT_HEAP)
        return judge_bytes(trial, tally, verdict, most);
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
    gboolean is_heap = limit->kind == VP_LIMIT_HEAP;
    together |= vp_limit_is_on_all(limit);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree Tally **tallies = assign_tallies(limit, selection->profile, together, by_name);
    guint64 unnamed = add_up(tallies, selection);
    Trial trial = {limit, is_heap ? &verdicts->heap_evidence : &verdicts->evidence,
                   together || is_heap ? unnamed : 0,
                   is_heap ? vp_heap_coarseness(selection->profile, VP_UNIT_BYTES) : 0};

    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(VpVerdict));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_name);
    for (gpointer tally; g_hash_table_iter_next(&iterator, NULL, &tally);) {
        VpVerdict verdict = judge(&trial, tally);
        /* A function that is known to have run, and holds nothing, is what that limit hopes for. */
        if (is_heap || ((const Tally *)tally)->last_bucket)
            g_array_append_val(all, verdict);
    }
    if (all->len == 0) {
        Tally none = {limits_unsampled(limit) ? VP_UNSAMPLED_LABEL : "(none with samples)",
                      .is_unsampled = limits_unsampled(limit)};
        VpVerdict verdict = judge(&trial, &none);
        if (is_heap ? isfinite(verdict.most) && !limit->is_in_code
                    : !none.is_unsampled && vp_verdict_outcome(&verdict) == VP_OUTCOME_OK) {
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
