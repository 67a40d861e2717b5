/* The resident heap is a witness that needs no hooks. After an attach, a full FIFO frees only
 * blocks that were never seen, so its new ones pile up just as a leak's do; but the process does
 * not grow. The same holds for frees that were lost. And where the process grows and no block does,
 * the samples are not the whole story. */
#include "vp-leaks-private.h"

#include "vp-bisect.h"
#include "vp-heap-events.h"

#define QUARTER (VP_CURVE_STEPS / 4)
#define PAGE_BYTES 4096.0
/* By which the resident heap moves without meaning anything. */
#define SLACK_BYTES (4 * PAGE_BYTES)
#define LEAST_UNEXPLAINED_BYTES (256 * 1024.0)
/* Few queues keep their blocks this long, so such growth stands unless it is refuted. */
#define LONG_KEEPING_NS 60e9

/* What the resident heap gained over the process's time, by the line through its readings. */
typedef struct {
    gboolean is_known;
    double gain, error;
} Resident;

static Resident measure_resident(const VpHeapProcess *process)
{
    const VpReading *readings = process->resident.at;
    guint32 count = process->resident.len;
    double span = vp_span_ns(process->time), mean_x = 0, mean_y = 0, xx = 0, xy = 0, yy = 0;
    if (count < 2 || (double)(readings[count - 1].time_ns - readings[0].time_ns) < span / 3)
        return (Resident){FALSE};
    for (guint32 i = 0; i < count; i++) {
        double dx = (double)(readings[i].time_ns - readings[0].time_ns) / span - mean_x;
        double dy = 1024.0 * (double)readings[i].value - mean_y, part = i / (i + 1.0);
        xx += part * dx * dx;
        xy += part * dx * dy;
        yy += part * dy * dy;
        mean_x += dx / (i + 1);
        mean_y += dy / (i + 1);
    }

    /* Readings wander together, so more of them do not narrow the error. */
    double scatter = sqrt(MAX(yy - xy * xy / xx, 0) / MAX(count - 2, 1));
    return (Resident){TRUE, xy / xx, 3 * scatter + SLACK_BYTES};
}

static double gain_of(const VpGrowth *growth, const VpHeapProcess *process, double per_minute)
{
    guint64 from_ns = MAX(growth->time.from_ns, process->time.from_ns);
    return per_minute * (double)(process->time.to_ns - from_ns) / VP_MINUTE_NS;
}

/* Of a large block that is never used, only the page with the allocator's header is resident. */
static double find_part_surely_resident(const VpGrowth *growth, const VpProfile *profile)
{
    double mean_bytes = growth->live_bytes / MAX(growth->samples, 1);
    guint64 distance = 0;
    vp_profile_get_info_number(profile, "heap_most_distance", &distance);
    return mean_bytes > 2 * (double)distance ? MIN(PAGE_BYTES / mean_bytes, 1) : 1;
}

static void demote(VpGrowth *growth, VpTrend trend, VpGrowthDoubt doubt)
{
    growth->trend = trend;
    growth->doubt = doubt;
}

static void check_growth(VpGrowth *growth, const VpHeapProcess *process, const VpProfile *profile,
                         const Resident *resident, gboolean may_replace)
{
    gboolean may_miss_frees = growth->doubt == VP_DOUBT_FREES ||
                              vp_heap_has_doubt(profile, VP_HEAP_DOUBT_LOST) ||
                              vp_heap_has_doubt(profile, VP_HEAP_DOUBT_FREES_UNSEEN);
    growth->doubt = VP_DOUBT_NONE;
    if (!may_miss_frees && (growth->is_resized || !may_replace))
        return;
    double gain = gain_of(growth, process, growth->bytes_per_minute);
    double least = gain_of(growth, process, growth->bytes_per_minute - growth->error_per_minute);
    double surely = gain * find_part_surely_resident(growth, profile);
    if (resident->is_known &&
        (resident->gain >= MAX(gain / 3, resident->error - SLACK_BYTES + PAGE_BYTES) ||
         (!may_miss_frees && surely < gain / 3 &&
          resident->gain - resident->error >= surely / 2 - SLACK_BYTES + PAGE_BYTES &&
          resident->gain <= 3 * surely)))
        return;
    if (may_miss_frees)
        demote(growth, VP_TREND_UNCLEAR, VP_DOUBT_FREES);
    else if (resident->is_known && MAX(resident->gain, 0) + resident->error < least / 2)
        demote(growth, VP_TREND_SEEMING, VP_DOUBT_NONE);
    else if (growth->turns_over || vp_span_ns(growth->time) < LONG_KEEPING_NS)
        demote(growth, VP_TREND_UNCLEAR, VP_DOUBT_OLDER_BLOCKS);
}

static double sum_steady(const VpLeaks *leaks, guint32 first, const VpHeapProcess *process)
{
    double sum = 0;
    for (const VpGrowth *at = leaks->growths.at + first;
         at < leaks->growths.at + leaks->growths.len; at++)
        if (at->trend == VP_TREND_STEADY)
            sum += gain_of(at, process, at->bytes_per_minute - at->error_per_minute);
    return sum;
}

static void warn(VpLeaks *leaks, const VpHeapProcess *process, const Resident *resident,
                 const char *verb, const char *rest)
{
    GString *text = g_string_new("The resident heap of ");
    vp_words_add_process(text, leaks->selection->profile, process->thread);
    vp_words_add_bytes(g_string_append(text, verb), MAX(resident->gain, 0));
    g_ptr_array_add(leaks->warnings, g_string_free(g_string_append(text, rest), FALSE));
}

/* Where it bears out some growths but not their sum, those that free old blocks are the suspects.
 */
static void check_sum(VpLeaks *leaks, guint32 first, const VpHeapProcess *process,
                      const Resident *resident)
{
    gboolean is_attached = vp_heap_has_doubt(leaks->selection->profile, VP_HEAP_DOUBT_ATTACHED);
    double most = 1.25 * (MAX(resident->gain, 0) + resident->error);
    double sum = sum_steady(leaks, first, process);
    for (guint32 i = first; is_attached && i < leaks->growths.len; i++) {
        VpGrowth *growth = &leaks->growths.at[i];
        if (sum > most && growth->trend == VP_TREND_STEADY && growth->turns_over) {
            sum -= gain_of(growth, process, growth->bytes_per_minute - growth->error_per_minute);
            demote(growth, VP_TREND_UNCLEAR, VP_DOUBT_OLDER_BLOCKS);
        }
    }
    if (sum > most)
        warn(leaks, process, resident, " grew by only ",
             is_attached ? ". So some of these blocks replace ones from before the attach, fill "
                           "free space or are never used, and memory may last longer."
                         : ". So some of these blocks fill free space or are never used, and "
                           "memory may last longer.");
}

static double read_at(const VpHeapProcess *process, guint point)
{
    const VpReading *readings = process->resident.at;
    guint64 time_ns = vp_span_point_ns(process->time, point);
    guint32 after = VP_BISECT(i, 1, process->resident.len - 1, readings[i].time_ns < time_ns);
    const VpReading *a = &readings[after - 1], *b = &readings[after];
    double part = ((double)time_ns - (double)a->time_ns) / (double)MAX(b->time_ns - a->time_ns, 1);
    return 1024 * ((double)a->value + CLAMP(part, 0, 1) * ((double)b->value - (double)a->value));
}

/* Whether it grows in each quarter after the first, and in two of those by more than the blocks do.
 */
static gboolean grows_alone(const VpHeapProcess *process, const VpCurve *live)
{
    double unexplained = 0;
    guint quarters = 0;
    for (guint from = QUARTER; from < VP_CURVE_STEPS; from += QUARTER) {
        double gain = read_at(process, from + QUARTER) - read_at(process, from);
        double most = 2 * MAX(vp_curve_gain(live, from, from + QUARTER), 0) + SLACK_BYTES +
                      2 * sqrt(live->variance_since[from] + live->variance_since[from + QUARTER]);
        if (gain < SLACK_BYTES)
            return FALSE;
        quarters += gain > most;
        unexplained += gain > most ? gain : 0;
    }
    return quarters >= 2 && unexplained >= LEAST_UNEXPLAINED_BYTES;
}

gboolean vp_leaks_check_resident(VpLeaks *leaks, guint32 first, const VpHeapProcess *process)
{
    const VpFilter *filter = leaks->selection->filter;
    const VpProfile *profile = leaks->selection->profile;
    Resident resident = measure_resident(process);
    VpCurve live;
    vp_curve_measure(&live, &process->blocks, process->time, 0, VP_CHANCE_OF_SAMPLING);
    /* Also a queue that was filled from elsewhere makes way, in plain sight. */
    gboolean may_replace =
        vp_heap_has_doubt(profile, VP_HEAP_DOUBT_ATTACHED) ||
        (resident.is_known &&
         vp_curve_gain_since(&live, QUARTER) < sum_steady(leaks, first, process) / 4 &&
         resident.gain + resident.error < sum_steady(leaks, first, process) / 2);
    gboolean is_resized = FALSE;
    for (guint32 i = first; i < leaks->growths.len; i++) {
        VpGrowth *growth = &leaks->growths.at[i];
        if (growth->trend == VP_TREND_STEADY)
            check_growth(growth, process, profile, &resident, may_replace);
        else if (growth->trend != VP_TREND_UNCLEAR)
            growth->doubt = VP_DOUBT_NONE;
        is_resized |= growth->is_resized;
    }
    if (!resident.is_known)
        return FALSE;
    check_sum(leaks, first, process, &resident);
    if (filter->comms || filter->tids || is_resized || !grows_alone(process, &live))
        return FALSE;
    warn(leaks, process, &resident, " keeps growing, by ",
         " so far, also while the sampled blocks do not. A large block may be filling up, or the "
         "heap fragmenting.");
    return TRUE;
}
