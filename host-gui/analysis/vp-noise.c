/* How much a function's cost would differ in a repeat, from how it scatters within one recording.
 *
 * Its cost is followed through time in blocks. Each sample is shared between the two blocks whose
 * centres it lies between, since with hard edges a program's ticks would beat against the blocks
 * and look like noise. Only a block that stands out from both its neighbours adds variance:
 *
 *     10 14 10   (14 - 10) * (14 - 10) =  16   noise
 *     10 10 50   (10 - 10) * (10 - 50) =   0   a new phase
 *
 * With the samples ordered by stack, all that pass through one frame are a range. Running sums give
 * a range's blocks at once, so the work does not grow with the depth of the stacks. */
#include "vp-noise.h"

#include "vp-stack-sweep.h"

#include <math.h>

enum {
    STEPS = 64, /* between centres */
    /* With shared samples, a product in block_variance() averages a third of a step's variance. */
    OVERLAP_CORRECTION = 3,
    /* The first and the last block are only half full, so their products are left out. */
    FIRST_PRODUCT = 3,
    STRIDE = 32, /* points between two running sums */
};

/* A sample. */
typedef struct {
    double period;
    double count;
    double variance;
    float onwards; /* the part that goes to the next block */
    guint32 block;
} Point;

typedef struct {
    double period;
    double count;
    double variance;
    double blocks[STEPS + 1];
} Sum;

static guint64 span_of(const VpSelection *selection)
{
    guint32 count = selection->sample_count;
    return count ? vp_selection_sample(selection, count - 1)->time_ns -
                       vp_selection_sample(selection, 0)->time_ns
                 : 0;
}

static gboolean is_running_piece(const VpSelection *selection, guint32 index)
{
    return vp_selection_event(selection)->states &&
           vp_selection_sample_state(selection, index) == VP_STATE_RUNNING;
}

/* In `wall`, one CPU sample may be spread over many short runs, which are no more evidence for it.
 */
static double find_running_period(const VpSelection *selection)
{
    VpCost running = {0};
    for (guint32 i = 0; i < selection->sample_count && vp_selection_event(selection)->states; i++) {
        const VpSample *sample = vp_selection_sample(selection, i);
        if (is_running_piece(selection, i))
            vp_cost_add(&running, (VpCost){sample->period, sample->count});
    }
    return (double)running.period / (double)MAX(running.samples, 1);
}

static Point *make_points(const VpSelection *selection, const guint32 *places)
{
    Point *points = g_new(Point, selection->sample_count);
    double running_period = find_running_period(selection);
    double steps_per_ns = STEPS / ((double)span_of(selection) * (1 + 1e-12) + 1);
    for (guint32 i = 0; i < selection->sample_count; i++) {
        const VpSample *sample = vp_selection_sample(selection, i);
        double period = (double)sample->period, count = (double)sample->count;
        double steps =
            (double)(sample->time_ns - vp_selection_sample(selection, 0)->time_ns) * steps_per_ns;
        guint32 block = (guint32)steps;
        double each = is_running_piece(selection, i) ? running_period : period / MAX(count, 1);
        double variance = vp_selection_event(selection)->heap
                              ? vp_selection_block_variance(selection, i)
                              : period * each;
        points[places[i]] = (Point){period, count, variance, (float)(steps - block), block};
    }
    return points;
}

static void add_points(Sum *sum, const Point *points, guint32 from, guint32 to)
{
    for (const Point *point = points + from; point < points + to; point++) {
        sum->period += point->period;
        sum->count += point->count;
        sum->variance += point->variance;
        sum->blocks[point->block] += point->period * (1 - point->onwards);
        sum->blocks[point->block + 1] += point->period * point->onwards;
    }
}

/* Entry n sums the first n strides. */
static Sum *make_running_sums(const Point *points, guint32 count)
{
    Sum *sums = g_new(Sum, count / STRIDE + 1);
    sums[0] = (Sum){0};
    for (guint32 i = 0; i < count / STRIDE; i++) {
        sums[i + 1] = sums[i];
        add_points(&sums[i + 1], points, i * STRIDE, (i + 1) * STRIDE);
    }
    return sums;
}

static void add_range(Sum *sum, const Point *points, const Sum *running, guint32 from, guint32 to)
{
    guint32 first = (from + STRIDE - 1) / STRIDE, last = to / STRIDE;
    if (first >= last) {
        add_points(sum, points, from, to);
        return;
    }
    add_points(sum, points, from, first * STRIDE);
    add_points(sum, points, last * STRIDE, to);
    sum->period += running[last].period - running[first].period;
    sum->count += running[last].count - running[first].count;
    sum->variance += running[last].variance - running[first].variance;
    for (guint block = 0; block <= STEPS; block++)
        sum->blocks[block] += running[last].blocks[block] - running[first].blocks[block];
}

/* For blocks that scatter around a level, the product of a block's distances from its two
 * neighbours measures their variance. Unlike a square it is not positive on a slope, so a program
 * that works in phases does not look noisy. */
static double block_variance(const double *cost)
{
    double products = 0;
    for (guint i = FIRST_PRODUCT; i < STEPS; i++)
        products += (cost[i - 1] - cost[i]) * (cost[i - 1] - cost[i - 2]);
    return products * OVERLAP_CORRECTION * STEPS / (STEPS - FIRST_PRODUCT);
}

static Sum *sum_by_slot(const VpSelection *selection, const guint32 *slots, guint32 slot_count)
{
    guint32 count = selection->sample_count;
    g_autofree guint32 *places = g_new(guint32, count);
    for (guint32 i = 0; i < count; i++)
        places[i] = vp_selection_stack(selection, vp_selection_sample(selection, i));
    g_autofree guint32 *starts = vp_order_by_stack(selection->profile, places, count);
    g_autofree Point *points = make_points(selection, places);
    g_autofree Sum *running = make_running_sums(points, count);

    Sum *sums = g_new0(Sum, slot_count + 1);
    add_range(&sums[slot_count], points, running, 0, count);
    g_autofree guint32 *covered = g_new0(guint32, slot_count);
    for (VpStackSweep sweep = {selection, starts, covered}; vp_stack_sweep_next(&sweep);) {
        guint32 slot = slots[selection->profile->calls[sweep.stack].function];
        if (vp_stack_sweep_claim(&sweep, slot))
            add_range(&sums[slot], points, running, sweep.from, sweep.to);
    }
    return sums;
}

VpMeasure *vp_noise_measure(const VpSelection *selection, const guint32 *slots, guint32 slot_count)
{
    g_autofree Sum *sums = sum_by_slot(selection, slots, slot_count);
    gboolean has_times = span_of(selection) >= STEPS;
    VpMeasure *measures = g_new(VpMeasure, slot_count + 1);
    for (guint32 slot = 0; slot <= slot_count; slot++)
        measures[slot] = (VpMeasure){
            .total = sums[slot].period,
            .total_samples = sums[slot].count,
            .counting_variance = sums[slot].variance,
            .block_variance = has_times ? block_variance(sums[slot].blocks) : 0,
            .has_blocks = has_times && sums[slot].period > 0,
        };
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        VpMeasure *measure = &measures[slots[selection->profile->calls[bucket->stack].function]];
        measure->self += (double)bucket->cost.period;
    }
    return measures;
}

/* Wallace's approximation of Student's t. */
double vp_noise_score(double difference, double variance, double degrees)
{
    double t_squared = difference * difference / variance;
    return copysign(sqrt(isfinite(degrees) ? degrees * log1p(t_squared / degrees) : t_squared),
                    difference);
}

/* Bonferroni's correction, which holds although callers and callees move together. */
gboolean vp_noise_is_beyond(double score, guint tested, double false_alarm_rate)
{
    return erfc(fabs(score) / G_SQRT2) * tested < false_alarm_rate;
}
