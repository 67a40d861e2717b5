/* A function's cost is followed through time in blocks. Each sample is shared between the two
 * blocks whose centres it lies between, since with hard edges a program's ticks would beat against
 * the blocks and look like noise. */
#include "vp-noise.h"

enum {
    STEPS = 64, /* between centres */
    /* With shared samples, a product in end_step() averages a third of a step's variance. */
    OVERLAP_CORRECTION = 3,
    /* The first and the last block are only half full, so their products are left out. */
    FIRST_PRODUCT = 3,
};

typedef struct {
    double blocks[4];    /* the cost in the next block, the current one and the two before it */
    guint32 last_sample; /* counted from 1, so that recursion adds a sample once */
} Running;

typedef struct {
    const VpSelection *selection;
    const guint32 *slots;
    guint32 slot_count;
    VpMeasure *measures;
    Running *running;
} Meter;

static const VpSample *nth_sample(const VpSelection *selection, guint32 index)
{
    return &selection->profile->samples.at[selection->samples[index]];
}

/* `onwards` is the part that goes to the next block. */
static void add_sample(const Meter *meter, guint32 index, double onwards)
{
    const VpSelection *selection = meter->selection;
    const VpSample *sample = nth_sample(selection, index);
    double period = (double)sample->period, count = (double)sample->count;
    double variance = period * period / MAX(count, 1);
    guint32 leaf = vp_selection_stack(selection, sample);
    for (guint32 s = leaf; s != VP_NONE; s = vp_selection_caller(selection, s)) {
        guint32 slot = meter->slots[selection->profile->calls[s].function];
        VpMeasure *measure = &meter->measures[slot];
        Running *running = &meter->running[slot];
        if (s == leaf) {
            measure->self += period;
            measure->self_samples += count;
        }
        if (running->last_sample == index + 1)
            continue;
        running->last_sample = index + 1;
        running->blocks[0] += period * onwards;
        running->blocks[1] += period * (1 - onwards);
        measure->total += period;
        measure->total_samples += count;
        measure->counting_variance += variance;
    }
}

/* For blocks that scatter around a level, the product of a block's distances from its two
 * neighbours measures their variance. Unlike a square it is not positive on a slope, so a program
 * that works in phases does not look noisy. */
static void end_step(const Meter *meter, guint step)
{
    for (guint32 slot = 0; slot < meter->slot_count; slot++) {
        double *cost = meter->running[slot].blocks;
        if (step >= FIRST_PRODUCT)
            meter->measures[slot].block_variance += (cost[2] - cost[1]) * (cost[2] - cost[3]) *
                                                    OVERLAP_CORRECTION * STEPS /
                                                    (STEPS - FIRST_PRODUCT);
        memmove(cost + 1, cost, 3 * sizeof *cost);
        cost[0] = 0;
    }
}

VpMeasure *vp_noise_measure(const VpSelection *selection, const guint32 *slots, guint32 slot_count)
{
    g_autofree Running *running = g_new0(Running, slot_count);
    Meter meter = {selection, slots, slot_count, g_new0(VpMeasure, slot_count), running};
    guint32 count = selection->sample_count;
    guint64 first_ns = count ? nth_sample(selection, 0)->time_ns : 0;
    guint64 span_ns = count ? nth_sample(selection, count - 1)->time_ns - first_ns : 0;
    guint64 step_ns = span_ns / STEPS + 1;

    guint32 next = 0;
    for (guint step = 0; step < STEPS; step++) {
        for (; next < count; next++) {
            guint64 elapsed_ns = nth_sample(selection, next)->time_ns - first_ns;
            if (elapsed_ns / step_ns > step)
                break;
            add_sample(&meter, next, (double)(elapsed_ns % step_ns) / (double)step_ns);
        }
        if (span_ns >= STEPS)
            end_step(&meter, step);
    }
    return meter.measures;
}
