/* The runs are put end to end, and cut into blocks of some thirty periods. A block's time goes to
 * the samples that were taken in it, by their weights. So runs far shorter than a period share
 * their neighbours' samples, and no sample moves far from where it was taken:
 *
 *     runs      |--|    |-|   |--------|     |-|
 *     samples            a       b   c
 *     parts     |aa|    |a|   |bbb··ccc|     |c|
 *
 * The time that the samples' weights leave over (·) is the kernel's, or unsampled, and must not
 * swell them. But by chance too some blocks lack a little and others have too much. So only as much
 * is left over as all blocks lack together, and it goes to those that lack most: each keeps what it
 * lacks beyond a common level. Lacking 5, 1 and -2, they keep 4, 0 and 0. */
#include "vp-running-time.h"

#include <math.h>

enum {
    PERIODS_A_BLOCK = 32,
    DEVIATIONS = 3,
    BISECTIONS = 40,
};

typedef struct {
    guint64 from_ns, to_ns; /* of running time */
    guint32 first, count;   /* samples */
    double weight_ns;
} Block;

typedef struct {
    const VpRunningTime *running;
    VpShareFunc func;
    gpointer data;
    double ns_per_period;
    guint64 *places_ns; /* by sample: the running time before it */
    VP_TABLE(Block) blocks;
    /* How far the time has been given out. */
    guint64 given_ns, into_run_ns;
    const VpStint *run;
} Sharing;

static guint64 length_of(const VpStint *run)
{
    return run->to_ns - run->from_ns;
}

static guint64 *place_samples(const VpRunningTime *running)
{
    guint64 *places_ns = g_new(guint64, running->sample_count), before_ns = 0;
    const VpStint *run = running->runs, *last = run + running->run_count - 1;
    for (guint32 i = 0; i < running->sample_count; i++) {
        guint64 time_ns = running->samples[i]->time_ns;
        for (; run < last && run->to_ns <= time_ns; run++)
            before_ns += length_of(run);
        places_ns[i] = before_ns + CLAMP(time_ns, run->from_ns, run->to_ns) - run->from_ns;
    }
    return places_ns;
}

static double weight_of(const Sharing *sharing, guint32 sample)
{
    return (double)sharing->running->samples[sample]->period * sharing->ns_per_period;
}

static void cut_blocks(Sharing *sharing, guint64 total_ns, double period_ns)
{
    guint32 samples = sharing->running->sample_count, next = 0;
    guint32 count =
        (guint32)fmax(1, fmin((double)total_ns / (PERIODS_A_BLOCK * period_ns), samples));
    g_assert(count > 0);
    for (guint32 i = 1; i <= count; i++) {
        Block block = {i > 1 ? sharing->blocks.at[i - 2].to_ns : 0,
                       total_ns / count * i + total_ns % count * i / count, next};
        for (; next < samples && (sharing->places_ns[next] < block.to_ns || i == count); next++)
            block.weight_ns += weight_of(sharing, next);
        block.count = next - block.first;
        vp_table_add(sharing->blocks, block);
    }
}

static double left_over(const Block *block, double level_ns)
{
    double length_ns = (double)(block->to_ns - block->from_ns);
    return block->weight_ns > 0 ? fmax(0, length_ns - block->weight_ns - level_ns) : length_ns;
}

static double find_level(const Sharing *sharing, double lacking_ns)
{
    double low_ns = 0, high_ns = (double)sharing->blocks.at[0].to_ns + 1;
    for (int step = 0; step < BISECTIONS && lacking_ns > 0; step++) {
        double level_ns = (low_ns + high_ns) / 2, sum_ns = 0;
        for (guint32 i = 0; i < sharing->blocks.len; i++)
            sum_ns += left_over(&sharing->blocks.at[i], level_ns);
        *(sum_ns > lacking_ns ? &low_ns : &high_ns) = level_ns;
    }
    return high_ns;
}

/* A steady clock meets a run as often as it is long, or once more. */
static double find_chance(const VpRunningTime *running, double period_ns)
{
    double variance = 0;
    for (guint32 i = 0; i < running->run_count; i++)
        variance += fmin((double)length_of(&running->runs[i]) / period_ns, 0.25);
    return DEVIATIONS * sqrt(variance) * period_ns;
}

static void give_until(Sharing *sharing, guint64 until_ns, const VpSample *sample)
{
    while (sharing->given_ns < until_ns) {
        const VpStint *run = sharing->run;
        guint64 from_ns = run->from_ns + sharing->into_run_ns;
        guint64 length_ns = MIN(until_ns - sharing->given_ns, run->to_ns - from_ns);
        sharing->func(run, (VpInterval){from_ns, from_ns + length_ns}, sample, sharing->data);
        sharing->given_ns += length_ns;
        sharing->into_run_ns = (sharing->into_run_ns + length_ns) % length_of(run);
        sharing->run += sharing->into_run_ns == 0;
    }
}

/* Each sample lies around its place, as far as the time that is left over lets it. */
static void give_block(Sharing *sharing, const Block *block, double slack_ns)
{
    double length_ns = (double)(block->to_ns - block->from_ns), at_ns = 0;
    double scale = (length_ns - slack_ns) / block->weight_ns;
    for (guint32 i = block->first; i < block->first + block->count && block->weight_ns > 0; i++) {
        double own_ns = weight_of(sharing, i) * scale;
        double gap_ns = (double)(sharing->places_ns[i] - block->from_ns) - own_ns / 2 - at_ns;
        /* Small gaps are saved up, so as not to make two parts of every sample. */
        gap_ns = gap_ns < own_ns / 2 ? 0 : fmin(gap_ns, slack_ns);
        slack_ns -= gap_ns;
        at_ns += gap_ns;
        give_until(sharing, block->from_ns + (guint64)fmin(round(at_ns), length_ns), NULL);
        at_ns += own_ns;
        give_until(sharing, MIN(block->from_ns + (guint64)round(at_ns), block->to_ns),
                   sharing->running->samples[i]);
    }
    give_until(sharing, block->to_ns, NULL);
}

void vp_running_time_share_out(const VpRunningTime *running, VpShareFunc func, gpointer data)
{
    guint64 total_ns = 0;
    double periods = 0;
    for (guint32 i = 0; i < running->run_count; i++)
        total_ns += length_of(&running->runs[i]);
    for (guint32 i = 0; i < running->sample_count; i++)
        periods += (double)running->samples[i]->period;
    Sharing sharing = {running, func, data, .run = running->runs};
    if (!total_ns || periods <= 0) {
        give_until(&sharing, total_ns, NULL);
        return;
    }

    sharing.ns_per_period =
        running->ns_per_period > 0 ? running->ns_per_period : (double)total_ns / periods;
    g_autofree guint64 *places_ns = sharing.places_ns = place_samples(running);
    double period_ns = periods * sharing.ns_per_period / running->sample_count;
    cut_blocks(&sharing, total_ns, period_ns);
    double lacking_ns = (double)total_ns - periods * sharing.ns_per_period;
    if (running->sees_all && lacking_ns <= find_chance(running, period_ns))
        lacking_ns = 0;
    double level_ns = find_level(&sharing, lacking_ns);
    for (guint32 i = 0; i < sharing.blocks.len; i++)
        give_block(&sharing, &sharing.blocks.at[i], left_over(&sharing.blocks.at[i], level_ns));
    g_free(sharing.blocks.at);
}
