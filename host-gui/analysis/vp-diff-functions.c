/* Which functions changed beyond noise, and how far what the recordings lack could move that.
 *
 * A function's score is the change of its total over the root of a variance, which is the sum of
 *
 *     counting    n independent samples vary by sqrt(n); times the dispersion that vp-noise.c sees
 *     the runs    what differs between two runs of one build: RUN_TO_RUN_SPREAD
 *     the unit    the doubt in what moves all costs alike, such as the machine's speed
 *
 * Of 10,000 samples, 400 become 480. Counting gives 400 + 480 and the runs 440, so the score is
 * 80 / sqrt(1320) = 2.2. Among 100 tested functions it would need 3.7, so that is noise; 400 to 560
 * scores 4.2. As the dispersion is an estimate, vp_noise_score() takes a little off both. */
#include "vp-diff-private.h"
#include "vp-heap-events.h"
#include "vp-noise.h"

#include <math.h>

/* Runs differ in ways that no single one can show, as memory is laid out anew, and small functions
 * most. This is the spread for the whole profile; it grows as 1 / sqrt(share). */
#define RUN_TO_RUN_SPREAD 0.01
/* A regular clock measures a long call more steadily than independent samples would, and the whole
 * profile most steadily. With enough samples the blocks are believed on that, down to these
 * dispersions. */
#define STEADIEST_PART 0.5
#define STEADIEST_WHOLE 0.05
#define SAMPLES_FOR_STEADINESS 200
/* With fewer samples on both sides together a function cannot stand out, so it is not tested. */
#define FEWEST_SAMPLES 10

typedef struct {
    const VpSelection *selection;
    const guint32 *slots; /* by function: the index of its name in VpDiff.functions */
    guint32 slot_count;
    VpMeasure *measures; /* by slot, and one more for the whole */
    double scale;        /* from periods to the diff's unit */
    double coarseness;   /* of the heap, in the diff's unit */
} Side;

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

/* The variance of a side's total, as a multiple of that of independent samples. */
static double dispersion(const Side *side, const VpMeasure *measure)
{
    if (measure->total_samples < SAMPLES_FOR_STEADINESS || !measure->has_blocks)
        return MAX(measure->block_variance / MAX(measure->counting_variance, 1), 1);
    double rest = 1 - measure->total / side->measures[side->slot_count].total;
    return MAX(measure->block_variance / measure->counting_variance,
               MAX(STEADIEST_PART * rest, STEADIEST_WHOLE));
}

/* What one of its samples stands for. */
static double sample_cost(const VpDiff *diff, const Side *side)
{
    const VpMeasure *whole = &side->measures[side->slot_count];
    /* Late and punctual ticks are sampled alike, but the late ones may be mostly waits. */
    return vp_diff_is_of_late_ticks(diff) || !whole->total_samples
               ? side->scale
               : side->scale * MAX(whole->total, 1) / whole->total_samples;
}

static double variance_between_runs(const Side *after, double old_cost, double new_cost)
{
    double whole = after->measures[after->slot_count].total * after->scale;
    return RUN_TO_RUN_SPREAD * RUN_TO_RUN_SPREAD * whole * (old_cost + new_cost) / 2;
}

/* Blocks are sampled independently, and large ones for certain, so one of those can stand out. The
 * cheaper side may have missed the difference, by a chance that its own few samples do not show. */
static double score_heap_change(const VpDiff *diff, const Side *before, const Side *after,
                                guint slot)
{
    const VpMeasure *a = &before->measures[slot], *b = &after->measures[slot];
    double old_cost = a->total * before->scale, new_cost = b->total * after->scale;
    double counting = a->counting_variance * before->scale * before->scale +
                      b->counting_variance * after->scale * after->scale;
    double missing = (new_cost > old_cost ? before : after)->coarseness * fabs(new_cost - old_cost);
    double variance = MAX(counting, missing) + variance_between_runs(after, old_cost, new_cost) +
                      diff->common_variance * old_cost * new_cost;
    return (new_cost - old_cost) / sqrt(MAX(variance, DBL_EPSILON));
}

static double score_change(const VpDiff *diff, const Side *before, const Side *after, guint slot)
{
    const VpMeasure *a = &before->measures[slot], *b = &after->measures[slot];
    double old_cost = a->total * before->scale, new_cost = b->total * after->scale;
    if (new_cost == old_cost)
        return 0;
    if (vp_diff_is_of_heap(diff))
        return score_heap_change(diff, before, after, slot);

    /* Were there no change, both sides would have the pooled cost. So a short recording that
     * happens to lack a function is not certain of that. */
    double old_counting = a->counting_variance * before->scale * before->scale;
    double new_counting = b->counting_variance * after->scale * after->scale;
    double coarser =
        MAX(sample_cost(diff, after), DBL_EPSILON) / MAX(sample_cost(diff, before), DBL_EPSILON);
    double pooled = old_counting * coarser + new_counting / coarser;
    /* Late ticks are few and unlike each other. The question is only whether punctual ones could
     * have had their cost. */
    if (vp_diff_is_of_late_ticks(diff))
        return (new_cost - old_cost) / sqrt(MAX(pooled * MAX(dispersion(before, a), 1), DBL_MIN));

    double shortfall = MAX(pooled - old_counting - new_counting, 0);
    double old_variance = old_counting * dispersion(before, a);
    double new_variance = new_counting * dispersion(after, b);
    double between_runs = variance_between_runs(after, old_cost, new_cost);
    double variance = old_variance + new_variance + shortfall + between_runs +
                      diff->common_variance * old_cost * new_cost;
    double degrees = a->has_blocks || b->has_blocks
                         ? VP_NOISE_DEGREES * variance * variance /
                               (old_variance * old_variance + new_variance * new_variance)
                         : INFINITY;
    return vp_noise_score(new_cost - old_cost, variance, degrees);
}

static gboolean is_tested(const VpDiff *diff, const Side *before, const Side *after, guint slot)
{
    const VpMeasure *a = &before->measures[slot], *b = &after->measures[slot];
    if (vp_diff_is_of_heap(diff))
        return a->total + b->total > 0;
    /* One wait is enough to make a tick late, and is measured exactly. */
    return a->total_samples + b->total_samples >= FEWEST_SAMPLES ||
           (vp_diff_is_of_late_ticks(diff) &&
            b->total >= FEWEST_SAMPLES * after->selection->sampling_period);
}

/* As if the cost that has no samples had been spread like the rest. */
static Side fill_gap(const VpDiff *diff, const Side *side, const VpEvidence *evidence)
{
    Side filled = *side;
    double lost = diff->per == VP_PER_SHARE ? 0 : (double)evidence->lost;
    if (evidence->unsampled < evidence->whole)
        filled.scale *=
            ((double)evidence->whole + lost) / (double)(evidence->whole - evidence->unsampled);
    return filled;
}

/* Of two, the one nearer to 0; or 0, if they lie on both sides of it. */
static double lesser_change(double one, double other)
{
    return CLAMP(0, MIN(one, other), MAX(one, other));
}

/* What is missing may be more of the same, as in a lost stretch, or other code, as in short
 * threads. A change is sure only as far as it holds either way. */
static VpDiffFinding judge(const VpDiff *diff, const Side *sides[2][2], guint slot, guint tested)
{
    double scores[2], growths[2];
    for (int way = 0; way < 2; way++) {
        const Side *before = sides[way][0], *after = sides[way][1];
        scores[way] = score_change(diff, before, after, slot);
        gboolean counts = is_tested(diff, before, after, slot) &&
                          vp_noise_is_beyond(scores[way], tested, VP_DIFF_FALSE_ALARM_RATE);
        growths[way] =
            counts ? vp_change_growth((VpChange){before->measures[slot].total * before->scale,
                                                 after->measures[slot].total * after->scale})
                   : 0;
    }
    double sure = lesser_change(growths[0], growths[1]);
    return (VpDiffFinding){lesser_change(scores[0], scores[1]), sure != 0, sure,
                           MAX(growths[0], growths[1])};
}

static void set_costs(VpDiffFunction *function, const Side *before, const Side *after, guint slot)
{
    const VpMeasure *a = &before->measures[slot], *b = &after->measures[slot];
    function->self = (VpChange){a->self * before->scale, b->self * after->scale};
    function->total = (VpChange){a->total * before->scale, b->total * after->scale};
}

/* The whole has its unsampled part, so only lost samples are to be added. */
static void judge_all(VpDiff *diff, const Side *before, const Side *after, guint tested)
{
    Side filled[] = {*before, *after};
    const VpEvidence *evidence[] = {&diff->old_evidence, &diff->new_evidence};
    for (int i = 0; i < 2; i++)
        filled[i].scale *= 1 + (double)(evidence[i]->lost + evidence[i]->unsampled -
                                        (i ? diff->after : diff->before)->unsampled.period) /
                                   (double)MAX(evidence[i]->whole, 1);
    diff->all = (VpDiffFunction){"the whole profile", ""};
    set_costs(&diff->all, before, after, before->slot_count);
    if (diff->per != VP_PER_SHARE)
        diff->all.finding = judge(diff, (const Side *[2][2]){{before, after}, {filled, filled + 1}},
                                  before->slot_count, tested);
}

static void judge_functions(VpDiff *diff, const Side *before, const Side *after)
{
    Side old_filled = fill_gap(diff, before, &diff->old_evidence);
    Side new_filled = fill_gap(diff, after, &diff->new_evidence);
    const Side *sides[2][2] = {{before, after}, {&old_filled, &new_filled}};
    gboolean blind = vp_selection_unsampled_share(diff->before) >= 1 ||
                     vp_selection_unsampled_share(diff->after) >= 1;
    guint tested = 1;
    for (guint i = 0; i < diff->functions->len; i++)
        tested += is_tested(diff, before, after, i);

    for (guint i = 0; i < diff->functions->len; i++) {
        VpDiffFunction *function = &g_array_index(diff->functions, VpDiffFunction, i);
        set_costs(function, before, after, i);
        if (vp_diff_function_is_gap(function) || g_str_equal(function->name, VP_UNFINISHED_LABEL))
            continue;
        function->finding = judge(diff, sides, i, tested);
        if (blind)
            function->finding =
                (VpDiffFinding){.possible_growth = function->finding.possible_growth};
    }
    judge_all(diff, before, after, tested);
}

static gpointer measure_side(gpointer data)
{
    const Side *side = data;
    return vp_noise_measure(side->selection, side->slots, side->slot_count);
}

/* Periods may have been weighed since they were selected. */
static double find_coarseness(const VpSelection *selection, const Side *side, double old_scale)
{
    double scale = selection->total.period ? side->scale * (double)side->selection->total.period /
                                                 (double)selection->total.period
                   : side->selection == selection ? side->scale
                                                  : old_scale;
    return scale * vp_heap_coarseness(selection->profile, vp_selection_event(selection)->unit);
}

void vp_diff_compare_functions(VpDiff *diff)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree guint32 *new_slots = assign_slots(diff, diff->after->profile, numbers);
    g_autofree guint32 *old_slots = assign_slots(diff, diff->before->profile, numbers);
    Side before = {diff->before, old_slots, diff->functions->len, .scale = diff->scale.before};
    Side after = {diff->weighed, new_slots, diff->functions->len, .scale = diff->scale.after};
    before.coarseness = find_coarseness(diff->before, &before, before.scale);
    after.coarseness = find_coarseness(diff->after, &after, before.scale);
    GThread *helper = g_thread_new("diff", measure_side, &before);
    g_autofree VpMeasure *new_measures = after.measures = measure_side(&after);
    g_autofree VpMeasure *old_measures = before.measures = g_thread_join(helper);
    judge_functions(diff, &before, &after);
}
