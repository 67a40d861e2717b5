#include "vp-noise.h"

enum {
    BLOCKS = 48
};

typedef struct {
    double blocks[3];    /* the cost in the current block of time, and in the two before it */
    guint32 last_sample; /* counted from 1, so that recursion adds a sample once */
} Running;

static void add_sample(const VpSelection *selection, guint32 index, const guint32 *slots,
                       VpMeasure *measures, Running *running)
{
    const VpProfile *profile = selection->profile;
    const VpSample *sample = &profile->samples.at[selection->samples[index]];
    double period = (double)sample->period, count = (double)sample->count;
    double variance = period * period / MAX(count, 1);
    guint32 leaf = vp_selection_stack(selection, sample);
    for (guint32 s = leaf; s != VP_NONE; s = vp_selection_caller(selection, s)) {
        guint32 slot = slots[vp_profile_stack_frame(profile, s)->function];
        if (s == leaf) {
            measures[slot].self += period;
            measures[slot].self_samples += count;
        }
        if (running[slot].last_sample == index + 1)
            continue;
        running[slot].last_sample = index + 1;
        running[slot].blocks[0] += period;
        measures[slot].total += period;
        measures[slot].total_samples += count;
        measures[slot].counting_variance += variance;
    }
}

/* For blocks that scatter around a level, the product of a block's distances from its two
 * neighbours averages their variance. Unlike a square it is not positive at a step, so a program
 * that works in phases does not look noisy. */
static void end_block(guint block, VpMeasure *measures, Running *running, guint32 slot_count)
{
    for (guint32 slot = 0; slot < slot_count; slot++) {
        double *cost = running[slot].blocks;
        if (block >= 2)
            measures[slot].block_variance +=
                (cost[1] - cost[0]) * (cost[1] - cost[2]) * BLOCKS / (BLOCKS - 2);
        cost[2] = cost[1];
        cost[1] = cost[0];
        cost[0] = 0;
    }
}

static guint64 time_of(const VpSelection *selection, guint32 index)
{
    return selection->profile->samples.at[selection->samples[index]].time_ns;
}

VpMeasure *vp_noise_measure(const VpSelection *selection, const guint32 *slots, guint32 slot_count)
{
    VpMeasure *measures = g_new0(VpMeasure, slot_count);
    g_autofree Running *running = g_new0(Running, slot_count);
    guint32 count = selection->sample_count;
    guint64 first_ns = count ? time_of(selection, 0) : 0;
    guint64 span_ns = count ? time_of(selection, count - 1) - first_ns : 0;
    guint64 block_ns = span_ns / BLOCKS + 1;

    guint32 next = 0;
    for (guint block = 0; block < BLOCKS; block++) {
        for (; next < count && (time_of(selection, next) - first_ns) / block_ns <= block; next++)
            add_sample(selection, next, slots, measures, running);
        if (span_ns >= BLOCKS)
            end_block(block, measures, running, slot_count);
    }
    return measures;
}
