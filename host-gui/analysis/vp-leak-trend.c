/* What some blocks' live bytes do over time. There are three ways to grow steadily:
 *
 * 1. Blocks are kept. Those that the program frees, it frees by some age. Counting only older ones
 *    removes all churn, however much there is of it, and leaves the leak:
 *
 *        born  0         5         10 s
 *              x-  x- x-  x-  x- x- x-|     freed within 0.2 s
 *                x--------------------|
 *                       x-------------|     kept, and born at an even pace
 *                              x------|
 *
 * 2. Old blocks are freed too, but fewer than come, as in a backlog. Only the plain level shows
 *    that, and it needs more samples.
 * 3. One block is replaced by ever larger ones, and the next is not overdue.
 *
 * A straight line need not begin at the start, where a program also allocates what it keeps for
 * good. It must cover the last half. */
#include "vp-leaks-private.h"

enum {
    STEPS = VP_CURVE_STEPS,
    HALF = STEPS / 2,
    QUARTER = STEPS / 4,
    STEPS_AT_ONCE = STEPS / 16,
    LEAST_RISES = 6,
    MOST_RESIZED = 8, /* blocks of one stack */
    NO_AGE = STEPS + 1,
};

/* Beyond the age at which blocks count as kept, this part of them may still be freed. */
#define STRAY_FREES 0.1
#define SURE_DEVIATIONS 3.0
#define SURE_DEVIATIONS_IN_TURNOVER 3.5

typedef struct {
    const VpHeapProcess *process;
    const VpBlocks *blocks;
    double caution;
    VpCurve plain; /* of all live bytes, with the chance of turnover */
    gboolean has_fallen;
    guint32 old_frees; /* of blocks that lasted */
    guint64 first_old_free_ns;
    guint64 oldest_kept_ns;
} Case;

static guint count_steps(VpInterval time, guint64 length_ns)
{
    return (guint)MIN((double)length_ns * STEPS / MAX(vp_span_ns(time), 1), STEPS);
}

/* In steps of `time`: the least age from which next to no block is freed, or NO_AGE. */
static guint find_keeping_age(const Case *self, VpInterval time)
{
    double freed[STEPS + 1] = {0}, kept[STEPS + 1] = {0};
    /* A catch has the frees of its own time only. */
    double scale = vp_span_ns(time) / vp_span_ns(self->process->time);
    for (guint32 i = 0; i < self->blocks->len; i++) {
        const VpBlock *block = self->blocks->at[i];
        if (!vp_block_is_kept(block, self->process))
            freed[MIN(count_steps(time, block->ended_ns - block->born_ns), STEPS - 1)] +=
                scale * (double)block->bytes;
        else if (block->born_ns >= time.from_ns)
            kept[count_steps(time, time.to_ns - block->born_ns)] += (double)block->bytes;
    }
    guint age = STEPS;
    for (; age > 1; age--) {
        freed[age - 1] += freed[age];
        kept[age - 1] += kept[age];
        if (freed[age - 1] > STRAY_FREES * kept[age - 1])
            break;
    }
    return age > HALF ? NO_AGE : age;
}

static void measure_kept(const Case *self, VpCurve *curve, VpInterval time, guint age)
{
    guint64 from_ns = vp_span_point_ns(time, age);
    vp_curve_measure(curve, self->blocks, (VpInterval){from_ns, time.to_ns}, from_ns - time.from_ns,
                     VP_CHANCE_OF_SAMPLING);
}

/* The tail of a cache that fills ever more slowly is nearly straight too, so after faster growth
 * the line must be shown to be straight, rather than not shown to bend. */
static gboolean is_straight(const Case *self, const VpCurve *curve, VpChance chance,
                            gboolean follows_faster)
{
    double sure = chance == VP_CHANCE_OF_SAMPLING ? SURE_DEVIATIONS : SURE_DEVIATIONS_IN_TURNOVER;
    if (!vp_curve_grows_since(curve, 0, sure + self->caution) ||
        vp_curve_count_rises(curve, 0) < LEAST_RISES)
        return FALSE;
    double deviation, middle = vp_curve_middle(curve, &deviation);
    double margin = (1 + self->caution) * deviation;
    double least = follows_faster ? MAX(0.44, 0.38 + deviation + margin) : MAX(0.38, 0.33 + margin);
    if (middle < least || middle > 0.62 + deviation)
        return FALSE;
    double whole = vp_curve_gain_since(curve, 0);
    for (guint from = 0; from < STEPS; from += QUARTER) {
        double gain = vp_curve_gain(curve, from, from + QUARTER);
        if (gain < 1 || gain + sqrt(curve->variance_since[0]) < whole / 8)
            return FALSE;
    }
    return !vp_curve_has_stopped(curve);
}

/* Whether it begins at another pace than it goes on, which would bias the rate. */
static gboolean has_odd_start(const VpCurve *curve)
{
    double burst = 0;
    for (guint point = QUARTER; point < STEPS; point++)
        burst = MAX(burst, vp_curve_gain(curve, point, point + 1));
    for (guint steps = STEPS / 16; steps <= QUARTER; steps *= 2) {
        double part = (double)steps / (STEPS - steps);
        double excess = vp_curve_gain(curve, 0, steps) - part * vp_curve_gain_since(curve, steps);
        if (fabs(excess) > burst + 2.5 * sqrt(part * (1 + part) * curve->variance_since[steps]))
            return TRUE;
    }
    return FALSE;
}

static void set_rate(VpGrowth *growth, VpInterval time, double per_ns, double deviation_per_ns)
{
    growth->trend = VP_TREND_STEADY;
    growth->time = time;
    growth->bytes_per_minute = per_ns * VP_MINUTE_NS;
    growth->error_per_minute = VP_ERROR_DEVIATIONS * deviation_per_ns * VP_MINUTE_NS;
}

static gboolean find_line(const Case *self, VpGrowth *growth, const VpCurve *whole,
                          guint64 least_age_ns, VpChance chance)
{
    static const guint STARTS[] = {0, STEPS / 16, STEPS / 8, QUARTER, 3 * STEPS / 8, HALF};
    gboolean is_found = FALSE;
    for (guint i = 0; i < (self->has_fallen ? 1 : G_N_ELEMENTS(STARTS)); i++) {
        guint start = STARTS[i];
        if (!vp_curve_grows_since(whole, start, SURE_DEVIATIONS - 1))
            continue;
        VpCurve curve;
        VpInterval time = {vp_span_point_ns(whole->time, start), whole->time.to_ns};
        vp_curve_measure(&curve, self->blocks, time, least_age_ns, chance);
        double gain = vp_curve_gain_since(&curve, 0);
        gboolean follows_faster =
            start >= STEPS / 8 && vp_curve_gain(whole, 0, start) / start > gain / (STEPS - start);
        if (!is_straight(self, &curve, chance, follows_faster))
            continue;
        gboolean is_odd = has_odd_start(&curve);
        if (!is_found || !is_odd)
            set_rate(growth, (VpInterval){time.from_ns - least_age_ns, time.to_ns},
                     gain / vp_span_ns(time), vp_curve_deviation(&curve) / vp_span_ns(time));
        is_found = TRUE;
        if (!is_odd)
            break;
    }
    return is_found;
}

static gboolean is_kept_steadily(const Case *self, VpGrowth *growth, VpCurve *kept, VpInterval time)
{
    guint age = find_keeping_age(self, time);
    *kept = (VpCurve){0};
    if (age == NO_AGE)
        return FALSE;
    measure_kept(self, kept, time, age);
    return find_line(self, growth, kept, kept->time.from_ns - time.from_ns, VP_CHANCE_OF_SAMPLING);
}

/* The ages in a catch show a far longer time than its own. A FIFO's look like those of a leak that
 * began lately, so there the catch must be long enough to have seen some of them go. */
static gboolean has_long_been_kept(const Case *self, VpGrowth *growth, VpCurve *kept)
{
    const VpHeapProcess *process = self->process;
    VpInterval time = {self->oldest_kept_ns, process->time.to_ns};
    VpGrowth found = *growth;
    if (!is_kept_steadily(self, &found, kept, time))
        return FALSE;
    double frees_to_expect = found.samples * vp_span_ns(process->time) / vp_span_ns(time);
    if (frees_to_expect < 4 && vp_span_ns(time) < (double)(time.to_ns - process->oldest_ns) / 2)
        return FALSE;
    *growth = found;
    return TRUE;
}

/* A FIFO grows until its first block is freed, and a backlog beyond. */
static gboolean grows_despite_frees(const Case *self)
{
    const VpCurve *plain = &self->plain;
    if (self->old_frees < 2)
        return TRUE;
    guint from = count_steps(plain->time, self->first_old_free_ns - plain->time.from_ns);
    return vp_curve_grows_since(plain, from, 2) &&
           vp_curve_gain_since(plain, from) >=
               vp_curve_gain_since(plain, 0) * (STEPS - from) / STEPS / 2;
}

/* From the largest kept block back through those whose place it took. */
static VpBlocks find_replaced(const Case *self)
{
    const VpBlock *const *blocks = self->blocks->at;
    guint32 largest = VP_NONE;
    for (guint32 i = 0; i < self->blocks->len; i++)
        if (vp_block_is_kept(blocks[i], self->process) &&
            (largest == VP_NONE || blocks[i]->size > blocks[largest]->size))
            largest = i;
    VpBlocks chain = {0};
    for (guint32 i = largest + 1; i--;) {
        const VpBlock *block = blocks[i], *next = chain.len ? chain.at[chain.len - 1] : NULL;
        /* Copying takes time, but far less than filling did. */
        if (!next || (block->size < next->size && block->born_ns < next->born_ns &&
                      !vp_block_is_kept(block, self->process) &&
                      fabs((double)block->ended_ns - (double)next->born_ns) <=
                          MAX((double)(next->born_ns - block->born_ns) / 2, VP_SHORT_LIFE_NS)))
            vp_table_add(chain, block);
    }
    return chain;
}

/* A block was full when the next was born. The one before the first is taken to be as much smaller
 * as the second is larger. */
static double content_at_birth(const VpBlocks *chain, guint32 link)
{
    double size = (double)chain->at[link]->size;
    return link + 1 < chain->len ? (double)chain->at[link + 1]->size
                                 : size * size / (double)chain->at[link - 1]->size;
}

static double filling_pace(const VpBlocks *chain, guint32 late, guint32 early)
{
    return (content_at_birth(chain, late) - content_at_birth(chain, early)) /
           (double)(chain->at[late]->born_ns - chain->at[early]->born_ns);
}

static gboolean is_resized_steadily(const Case *self, VpGrowth *growth)
{
    VpBlocks chain = find_replaced(self);
    g_autofree const VpBlock **links = chain.at;
    if (chain.len < 3 || links[0]->size < links[0]->bytes / 3 * 2)
        return FALSE;
    /* Among many blocks, some follow each other by chance. */
    double alike = MAX(round(growth->live_bytes / (double)links[0]->bytes), 1), linked = 0;
    for (guint32 i = 0; i < chain.len; i++)
        linked += (double)links[i]->bytes;
    if (alike > MOST_RESIZED || alike * linked < growth->allocated_bytes / 2)
        return FALSE;
    guint32 first = MAX(chain.len - 2, 2), middle = 1;
    while (middle + 1 < first && links[middle + 1]->size > links[1]->size / 2)
        middle++;
    VpInterval time = {links[first]->born_ns, self->process->time.to_ns};
    double late = filling_pace(&chain, 0, middle), early = filling_pace(&chain, middle, first);
    double room = (double)(links[0]->size - links[1]->size), span = vp_span_ns(self->process->time);
    if (late < early / 2 || late > 3 * early ||
        (double)(links[0]->born_ns - time.from_ns) < span / 4 ||
        (double)(time.to_ns - links[0]->born_ns) > 1.15 * room / late + span / 16)
        return FALSE;
    set_rate(growth, time, alike * late, alike * fabs(late - early) / 2);
    growth->is_resized = TRUE;
    return TRUE;
}

/* Whether it goes on growing at the end, if not in a way that is sure. */
static gboolean may_go_on(const VpCurve *curve, double deviations, VpGrowthDoubt *doubt)
{
    double whole = vp_curve_gain_since(curve, 0),
           last = vp_curve_gain_since(curve, STEPS - QUARTER);
    double before = vp_curve_gain(curve, HALF, STEPS - QUARTER);
    if (whole < 1 || last < 1 || !vp_curve_grows_since(curve, HALF, deviations) ||
        vp_curve_count_rises(curve, 0) < 3 || vp_curve_count_rises(curve, HALF) < 2 ||
        (last < before / 2 && last < whole / 25) ||
        (last >= whole / 25 && vp_curve_has_stopped(curve)))
        return FALSE;
    double deviation, middle = vp_curve_middle(curve, &deviation);
    *doubt = middle + 3 * deviation < 0.4 && last < before            ? VP_DOUBT_SLOWING
             : vp_curve_grows_since(curve, HALF, SURE_DEVIATIONS + 1) ? VP_DOUBT_TOO_SHORT
                                                                      : VP_DOUBT_FEW_SAMPLES;
    return TRUE;
}

static gboolean is_step(const VpCurve *curve, VpInterval *time)
{
    guint from = vp_curve_find_steepest(curve, STEPS_AT_ONCE);
    if (vp_curve_gain(curve, from, from + STEPS_AT_ONCE) < 0.85 * vp_curve_gain_since(curve, 0))
        return FALSE;
    guint point = vp_curve_find_steepest(curve, 1);
    *time = (VpInterval){vp_span_point_ns(curve->time, point),
                         vp_span_point_ns(curve->time, point + 1)};
    return TRUE;
}

static VpInterval find_filling(const VpCurve *curve)
{
    guint end = 1;
    while (end < STEPS && vp_curve_gain(curve, 0, end) < 0.95 * vp_curve_gain_since(curve, 0))
        end++;
    return (VpInterval){curve->time.from_ns, vp_span_point_ns(curve->time, end)};
}

/* `kept` is all zero if old blocks are freed too. */
static VpTrend name_other_trend(const Case *self, VpGrowth *growth, const VpCurve *kept,
                                const VpCurve *long_kept)
{
    if (self->has_fallen)
        return VP_TREND_SAWTOOTH;
    if (may_go_on(long_kept, 1.9 + self->caution, &growth->doubt) ||
        may_go_on(kept, 1.6 + self->caution, &growth->doubt) ||
        (self->old_frees && grows_despite_frees(self) &&
         may_go_on(&self->plain, 2.5 + self->caution, &growth->doubt)))
        return VP_TREND_UNCLEAR;
    VpCurve sampled;
    vp_curve_measure(&sampled, self->blocks, self->process->time, 0, VP_CHANCE_OF_SAMPLING);
    gboolean stays = growth->grown_bytes >= growth->allocated_bytes / 2 ||
                     vp_curve_gain_since(kept, 0) >= growth->grown_bytes / 2;
    double mean_level = 0, deviation;
    for (guint point = 1; point <= STEPS; point++)
        mean_level += sampled.level[point] / STEPS;
    if (self->old_frees >= 4 && !vp_curve_grows_since(kept, 0, 2) &&
        mean_level >= growth->allocated_bytes / 16 && growth->samples >= 4)
        return VP_TREND_BOUNDED;
    if (stays && vp_curve_grows_since(&sampled, 0, 2.5 + self->caution)) {
        if (is_step(&sampled, &growth->time))
            return VP_TREND_STEP;
        if (vp_curve_middle(&sampled, &deviation) + deviation < 0.35 ||
            vp_curve_has_stopped(&sampled) || vp_curve_grows_since(&sampled, 0, 5)) {
            growth->time = find_filling(&sampled);
            return VP_TREND_LEVELLED;
        }
    }
    /* It was filled before this time. */
    if (sampled.level[0] > 4 * growth->allocated_bytes &&
        vp_curve_gain_since(long_kept, STEPS - STEPS / 8) <=
            vp_curve_gain_since(long_kept, 0) / 50 &&
        growth->live_bytes > sampled.level[0] / 2 &&
        (growth->samples >= pow(3.5 + 2 * self->caution, 2) ||
         growth->live_bytes < 2 * (double)self->blocks->at[0]->size)) {
        growth->time = (VpInterval){self->oldest_kept_ns, self->process->time.from_ns};
        return VP_TREND_LEVELLED;
    }
    return VP_TREND_CHURN;
}

static void take_stock(Case *self, VpGrowth *growth)
{
    const VpHeapProcess *process = self->process;
    self->first_old_free_ns = self->oldest_kept_ns = process->time.to_ns;
    double freed_later = 0;
    for (guint32 i = 0; i < self->blocks->len; i++) {
        const VpBlock *block = self->blocks->at[i];
        growth->allocated_bytes +=
            block->born_ns >= process->time.from_ns ? (double)block->bytes : 0;
        if (block->ended_ns != VP_STILL_LIVE && block->ending == VP_FREE_UNSEEN)
            growth->doubt = VP_DOUBT_FREES;
        if (vp_block_is_kept(block, process)) {
            growth->samples++;
            freed_later += vp_block_freed_ns(block) != VP_STILL_LIVE ? (double)block->bytes : 0;
            self->oldest_kept_ns = MIN(self->oldest_kept_ns, block->born_ns);
        } else if (vp_block_lasts(block, process)) {
            self->old_frees++;
            self->first_old_free_ns = MIN(self->first_old_free_ns, block->ended_ns);
        }
    }
    self->oldest_kept_ns = MAX(self->oldest_kept_ns, process->oldest_ns);
    vp_curve_measure(&self->plain, self->blocks, process->time, 0, VP_CHANCE_OF_TURNOVER);
    self->has_fallen = vp_curve_has_fallen(&self->plain, 2.8 + self->caution);
    growth->live_bytes = self->plain.level[STEPS];
    growth->is_torn_down = process->has_ended && freed_later > growth->live_bytes / 2;
    growth->grown_bytes = vp_curve_gain_since(&self->plain, 0);
    growth->peak_bytes = vp_curve_peak(&self->plain);
}

void vp_growth_judge(VpGrowth *growth, const VpHeapProcess *process, const VpBlocks *blocks,
                     double caution)
{
    *growth = (VpGrowth){VP_TREND_CHURN, .thread = process->thread, .time = process->time,
                         .has_ended = process->has_ended};
    Case self = {process, blocks, caution};
    take_stock(&self, growth);
    if (!growth->samples && !self.has_fallen)
        return;
    VpCurve kept, long_kept = {0};
    if ((self.oldest_kept_ns < process->time.from_ns &&
         has_long_been_kept(&self, growth, &long_kept)) ||
        is_kept_steadily(&self, growth, &kept, process->time) || is_resized_steadily(&self, growth))
        return;
    growth->turns_over = self.old_frees > 0;
    if (self.old_frees && grows_despite_frees(&self) &&
        find_line(&self, growth, &self.plain, 0, VP_CHANCE_OF_TURNOVER))
        return;
    growth->trend = name_other_trend(&self, growth, &kept, &long_kept);
}

double vp_growth_bound_backlog(const VpHeapProcess *process, const VpBlocks *blocks)
{
    VpCurve curve;
    vp_curve_measure(&curve, blocks, process->time, 0, VP_CHANCE_OF_SAMPLING);
    double bound = INFINITY;
    for (guint from = 0; from < STEPS; from += QUARTER) {
        double most =
            MAX(vp_curve_gain_since(&curve, from), 0) + 3 * sqrt(curve.variance_since[from]);
        bound = MIN(bound, most * STEPS / (STEPS - from));
    }
    return bound / vp_span_ns(process->time) * VP_MINUTE_NS;
}

/* A leak leaves its share of the kept blocks in every part of the time, so the emptiest part bounds
 * it. Where none was sampled, four would have been expected once in 55 times. */
double vp_growth_bound(const VpHeapProcess *process, const VpBlocks *blocks, double distance)
{
    double bytes[4] = {0}, variances[4] = {0}, bound = INFINITY;
    for (guint32 i = 0; i < blocks->len; i++) {
        const VpBlock *block = blocks->at[i];
        if (!vp_block_is_kept(block, process) || block->born_ns < process->time.from_ns)
            continue;
        guint steps = count_steps(process->time, block->born_ns - process->time.from_ns);
        bytes[MIN(steps / QUARTER, 3)] += (double)block->bytes;
        variances[MIN(steps / QUARTER, 3)] += vp_block_variance(block);
    }
    for (guint first = 0; first < 4; first++) {
        double sum = 0, variance = 0;
        for (guint last = first; last < 4; last++) {
            sum += bytes[last];
            variance += variances[last];
            bound = MIN(bound, (sum + 3 * sqrt(variance) + 4 * distance) * 4 / (last - first + 1));
        }
    }
    return bound / vp_span_ns(process->time) * VP_MINUTE_NS;
}
