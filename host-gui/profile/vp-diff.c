#include "vp-diff.h"

#include "vp-namesakes.h"
#include "vp-noise.h"

#include <linux/perf_event.h>
#include <math.h>

/* The chance that anything at all is flagged between repeats. */
#define FALSE_ALARM_RATE 0.02
/* Runs differ in ways that no single one can show, as memory is laid out anew, and small functions
 * most. This is the spread for the whole profile; it grows as 1 / sqrt(share). */
#define RUN_TO_RUN_SPREAD 0.01
/* A regular clock measures a long call more steadily than independent samples would. With enough
 * samples the blocks are believed on that, down to this dispersion. */
#define STEADIEST 0.5
#define SAMPLES_FOR_STEADINESS 200
/* The most that is put down to the machine's speed. */
#define SPEED_ALLOWANCE 1.25
/* With fewer samples on both sides together a function cannot stand out, so it is not tested. */
#define FEWEST_SAMPLES 10
/* In the vote on the common factor no function counts for more than this many samples. */
#define LARGEST_VOTE 400
#define NOTEWORTHY_FACTOR 1.05
#define NOTEWORTHY_WHOLE_GAP 0.02
#define FEW_SAMPLES 1000

typedef struct {
    const VpSelection *selection;
    VpMeasure *measures; /* by the index of the name in VpDiff.functions */
    double scale;        /* from periods to the diff's unit */
} Side;

double vp_change_growth(VpChange change)
{
    if (change.before > 0)
        return change.after / change.before - 1;
    return change.after > 0 ? INFINITY : 0;
}

static VpEvent event_of(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    return selection->event < profile->events.len ? profile->events.at[selection->event]
                                                  : (VpEvent){""};
}

/* Tools spell one event in several ways: cycles:u, cpu-cycles:u, cycles:uppp. */
static gboolean events_agree(const VpSelection *before, const VpSelection *after)
{
    VpEvent old = event_of(before), new = event_of(after);
    gboolean is_numbered = old.type == PERF_TYPE_HARDWARE ||
                           (old.type == PERF_TYPE_SOFTWARE && old.config != PERF_COUNT_SW_DUMMY);
    return g_str_equal(old.name, new.name) ||
           (is_numbered &&
            old.type == new.type &&old.config == new.config &&old.flags == new.flags);
}

static double scale_of(const VpDiff *diff, const VpSelection *selection)
{
    if (diff->per_second)
        return 1e9 / (double)selection->duration_ns;
    return selection->total.period ? 1 / (double)selection->total.period : 0;
}

/* Gives each function the index of its name in `functions`, adding the new ones. */
static guint32 *assign_slots(VpDiff *diff, const VpProfile *profile, GHashTable *numbers)
{
    guint32 *slots = g_new(guint32, profile->functions.len);
    for (guint32 i = 0; i < profile->functions.len; i++) {
        const VpFunction *function = &profile->functions.at[i];
        const char *name = vp_diff_name(diff, profile, i);
        if (!g_hash_table_contains(numbers, name)) {
            g_hash_table_insert(numbers, (gpointer)name, GUINT_TO_POINTER(diff->functions->len));
            VpDiffFunction entry = {name, profile->binaries.at[function->binary].name};
            g_array_append_val(diff->functions, entry);
        }
        slots[i] = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
    }
    return slots;
}

typedef struct {
    double factor;
    double weight;
} Vote;

static int compare_votes(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(((const Vote *)a)->factor, ((const Vote *)b)->factor);
}

/* The weighted median of the functions' changes in self cost. */
static double find_common_factor(const VpDiff *diff, const Side *before, const Side *after)
{
    g_autoptr(GArray) votes = g_array_new(FALSE, FALSE, sizeof(Vote));
    double weight = 0;
    for (guint i = 0; i < diff->functions->len; i++) {
        const VpMeasure *old = &before->measures[i], *new = &after->measures[i];
        if (old->self <= 0 || new->self <= 0 || old->self_samples == 0)
            continue;
        Vote vote = {new->self * after->scale / (old->self * before->scale),
                     MIN(old->self_samples + new->self_samples, LARGEST_VOTE)};
        g_array_append_val(votes, vote);
        weight += vote.weight;
    }
    g_array_sort(votes, compare_votes);
    /* On a tie, the factor nearer to 1: of two functions, the one that stood still. */
    double below = 0, lowest = 1, highest = 1;
    for (guint i = 0; i < votes->len && below <= weight / 2; i++) {
        const Vote *vote = &g_array_index(votes, Vote, i);
        if (below < weight / 2)
            lowest = vote->factor;
        highest = vote->factor;
        below += vote->weight;
    }
    return CLAMP(1, lowest, highest);
}

/* The variance of a side's total, as a multiple of that of independent samples. */
static double dispersion(const VpMeasure *measure)
{
    if (measure->total_samples < SAMPLES_FOR_STEADINESS || measure->block_variance == 0)
        return MAX(measure->block_variance / MAX(measure->counting_variance, 1), 1);
    return MAX(measure->block_variance / measure->counting_variance, STEADIEST);
}

/* How far the function's total is from what the machine's speed explains, as a normal score. */
static double score_change(const Side *before, const Side *after, guint slot, double speed)
{
    const VpMeasure *old = &before->measures[slot], *new = &after->measures[slot];
    double old_scale = before->scale * speed, new_scale = after->scale;
    double old_cost = old->total * old_scale, new_cost = new->total *new_scale;
    double excess = new_cost - old_cost;
    /* A function that stood still while the others moved has not changed. */
    if (excess == 0 || (new_cost - old_cost / speed) / excess < 0.25)
        return 0;

    /* Were there no change, both sides would have the pooled cost. So a short recording that
     * happens to lack a function is not certain of that. */
    double old_counting = old->counting_variance * old_scale * old_scale;
    double new_counting = new->counting_variance *new_scale *new_scale;
    double pooled = (old->counting_variance + new->counting_variance) * old_scale * new_scale;
    double shortfall = MAX(pooled - old_counting - new_counting, 0);
    double old_variance = old_counting * dispersion(old);
    double new_variance = new_counting * dispersion(new);
    double whole = (double)after->selection->total.period * new_scale;
    double between_runs = RUN_TO_RUN_SPREAD * RUN_TO_RUN_SPREAD * whole * (old_cost + new_cost) / 2;
    double variance = old_variance + new_variance + shortfall + between_runs;

    /* Dispersions are estimates, so this is Student's t with Satterthwaite's degrees of freedom.
     * Wallace's approximation turns it into a normal score. */
    double t_squared = excess * excess / variance;
    if (old->block_variance == 0 && new->block_variance == 0)
        return copysign(sqrt(t_squared), excess);
    double degrees = VP_NOISE_DEGREES * variance * variance /
                     (old_variance * old_variance + new_variance * new_variance);
    return copysign(sqrt(degrees * log1p(t_squared / degrees)), excess);
}

static gboolean is_tested(const Side *before, const Side *after, guint slot)
{
    return before->measures[slot].total_samples + after->measures[slot].total_samples >=
           FEWEST_SAMPLES;
}

static gboolean is_all_gap(const Side *side)
{
    return vp_selection_unsampled_share(side->selection) >= 1;
}

/* As if its unsampled cost had been spread like the rest. */
static Side fill_gap(const Side *side)
{
    double sampled = 1 - vp_selection_unsampled_share(side->selection);
    return (Side){side->selection, side->measures,
                  is_all_gap(side) ? side->scale : side->scale / sampled};
}

static double speed_of(double common_factor)
{
    return CLAMP(common_factor, 1 / SPEED_ALLOWANCE, SPEED_ALLOWANCE);
}

/* Of two, the one nearer to `none`; or that, if they lie on both sides of it. */
static double lesser_change(double one, double other, double none)
{
    return CLAMP(none, MIN(one, other), MAX(one, other));
}

/* Unsampled cost may be more of the same, as in a lost stretch, or other code, as in short threads.
 * A change counts only as far as it holds either way. */
static void judge_functions(VpDiff *diff, const Side *before, const Side *after)
{
    Side old_filled = fill_gap(before), new_filled = fill_gap(after);
    gboolean blind = is_all_gap(before) || is_all_gap(after);
    double factor = find_common_factor(diff, before, after);
    double filled_factor = find_common_factor(diff, &old_filled, &new_filled);
    diff->common_factor = lesser_change(factor, filled_factor, 1);
    guint tested = 0;
    for (guint i = 0; i < diff->functions->len; i++)
        tested += is_tested(before, after, i);

    for (guint i = 0; i < diff->functions->len; i++) {
        VpDiffFunction *function = &g_array_index(diff->functions, VpDiffFunction, i);
        const VpMeasure *old = &before->measures[i], *new = &after->measures[i];
        function->self = (VpChange){old->self * before->scale, new->self * after->scale};
        function->total = (VpChange){old->total * before->scale, new->total * after->scale};
        if (blind || vp_diff_function_is_gap(function))
            continue;
        function->score =
            lesser_change(score_change(before, after, i, speed_of(factor)),
                          score_change(&old_filled, &new_filled, i, speed_of(filled_factor)), 0);
        /* Bonferroni's correction, which holds although callers and callees move together. */
        function->beyond_noise = is_tested(before, after, i) &&
                                 !g_str_equal(function->name, VP_UNFINISHED_LABEL) &&
                                 erfc(fabs(function->score) / G_SQRT2) * tested < FALSE_ALARM_RATE;
    }
}

static double distance(VpChange change)
{
    return fabs(change.after - change.before);
}

static int compare_functions(gconstpointer a, gconstpointer b)
{
    const VpDiffFunction *first = a, *second = b;
    if (first->beyond_noise != second->beyond_noise)
        return first->beyond_noise ? -1 : 1;
    int order = VP_COMPARE(distance(second->total), distance(first->total));
    if (order == 0)
        order = VP_COMPARE(distance(second->self), distance(first->self));
    return order ? order : strcmp(first->name, second->name);
}

/* Those that neither selection has go too. */
static void rank_functions(GArray *functions)
{
    for (guint i = functions->len; i-- > 0;) {
        VpChange total = g_array_index(functions, VpDiffFunction, i).total;
        if (total.before <= 0 && total.after <= 0)
            g_array_remove_index_fast(functions, i);
    }
    g_array_sort(functions, compare_functions);
}

typedef struct {
    const VpSelection *selection;
    const guint32 *slots;
    guint32 slot_count;
} Measuring;

static gpointer measure_side(gpointer data)
{
    const Measuring *side = data;
    return vp_noise_measure(side->selection, side->slots, side->slot_count);
}

static void compare(VpDiff *diff)
{
    diff->before_names =
        vp_namesakes_match(diff->before->profile, diff->after->profile, diff->strings);
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree guint32 *new_slots = assign_slots(diff, diff->after->profile, numbers);
    g_autofree guint32 *old_slots = assign_slots(diff, diff->before->profile, numbers);
    Measuring old_side = {diff->before, old_slots, diff->functions->len};
    GThread *helper = g_thread_new("diff", measure_side, &old_side);
    g_autofree VpMeasure *new = vp_noise_measure(diff->after, new_slots, diff->functions->len);
    g_autofree VpMeasure *old = g_thread_join(helper);
    diff->scale = (VpChange){scale_of(diff, diff->before), scale_of(diff, diff->after)};
    Side before = {diff->before, old, diff->scale.before};
    Side after = {diff->after, new, diff->scale.after};
    diff->total = (VpChange){(double)diff->before->total.period * before.scale,
                             (double)diff->after->total.period * after.scale};
    judge_functions(diff, &before, &after);
    rank_functions(diff->functions);
}

/* The share of the cost whose innermost function has no name. */
static double unnamed_share(const VpSelection *selection)
{
    VpCost unnamed = {0};
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        if (vp_profile_stack_function(selection->profile, bucket->stack)->flags &
            VP_FUNCTION_UNNAMED)
            vp_cost_add(&unnamed, bucket->cost);
    }
    return vp_cost_share(unnamed, vp_selection_sampled(selection));
}

#define WARN(diff, ...) g_ptr_array_add((diff)->warnings, g_strdup_printf(__VA_ARGS__))

static void add_warnings(VpDiff *diff)
{
    if (!events_agree(diff->before, diff->after))
        WARN(diff, "The events differ (%s before, %s after), so only shares are compared.",
             event_of(diff->before).name, event_of(diff->after).name);
    VpChange unfinished = {
        vp_cost_share(diff->before->unfinished, vp_selection_sampled(diff->before)),
        vp_cost_share(diff->after->unfinished, vp_selection_sampled(diff->after))};
    VpChange unnamed = {unnamed_share(diff->before), unnamed_share(diff->after)};
    if (distance(unfinished) > NOTEWORTHY_WHOLE_GAP)
        WARN(diff,
             "Stack completeness differs (%.1f%% unfinished before, %.1f%% after), which by itself "
             "moves the totals of callers.",
             100 * unfinished.before, 100 * unfinished.after);
    if (distance(unnamed) > NOTEWORTHY_WHOLE_GAP)
        WARN(diff,
             "The share of code without names differs (%.1f%% before, %.1f%% after). Give the "
             "symbols of both builds, since functions are matched by name.",
             100 * unnamed.before, 100 * unnamed.after);
    VpChange unsampled = {vp_selection_unsampled_share(diff->before),
                          vp_selection_unsampled_share(diff->after)};
    if (MAX(unsampled.before, unsampled.after) > NOTEWORTHY_WHOLE_GAP)
        WARN(diff,
             "Part of the cost is " VP_UNSAMPLED_LABEL
             " (%.1f%% before, %.1f%% after), and a change may hide in it.",
             100 * unsampled.before, 100 * unsampled.after);
    guint64 fewest = MIN(diff->before->total.samples, diff->after->total.samples);
    if (fewest < FEW_SAMPLES)
        WARN(diff, "One side has only %u samples, so only large changes can show.", (guint)fewest);
    else if (diff->per_second &&
             MAX(diff->common_factor, 1 / diff->common_factor) > NOTEWORTHY_FACTOR)
        WARN(diff,
             "Most functions changed by %+.0f%%. Up to %.0f%% of such a change is put down to the "
             "machine's speed.",
             100 * (diff->common_factor - 1), 100 * (SPEED_ALLOWANCE - 1));
}

VpDiff *vp_diff_new_pending(const VpSelection *before, const VpSelection *after)
{
    VpDiff *diff = g_atomic_rc_box_new0(VpDiff);
    diff->before = vp_selection_ref(before);
    diff->after = vp_selection_ref(after);
    diff->per_second = before->duration_ns && after->duration_ns &&
                       before->filter->ticks == after->filter->ticks && events_agree(before, after);
    diff->functions = g_array_new(FALSE, FALSE, sizeof(VpDiffFunction));
    diff->strings = g_string_chunk_new(256);
    diff->warnings = g_ptr_array_new_with_free_func(g_free);
    return diff;
}

void vp_diff_complete(VpDiff *diff)
{
    if (g_once_init_enter(&diff->completed)) {
        compare(diff);
        add_warnings(diff);
        g_once_init_leave(&diff->completed, 1);
    }
}

VpDiff *vp_diff_new(const VpSelection *before, const VpSelection *after)
{
    VpDiff *diff = vp_diff_new_pending(before, after);
    vp_diff_complete(diff);
    return diff;
}

VpDiff *vp_diff_ref(const VpDiff *diff)
{
    return g_atomic_rc_box_acquire((VpDiff *)diff);
}

static void clear_diff(gpointer data)
{
    VpDiff *diff = data;
    vp_selection_unref(diff->before);
    vp_selection_unref(diff->after);
    g_array_unref(diff->functions);
    g_ptr_array_unref(diff->warnings);
    g_free(diff->before_names);
    g_string_chunk_free(diff->strings);
}

void vp_diff_unref(VpDiff *diff)
{
    g_atomic_rc_box_release_full(diff, clear_diff);
}
