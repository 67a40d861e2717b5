/* The resident heap is a witness that needs no hooks. After an attach, a full FIFO frees only
 * blocks that were never seen, so its new ones pile up just as a leak's do; but the process does
 * not grow. The same holds for frees that were lost. And where the process grows and no block does,
 * the samples are not the whole story. */
#include "vp-leaks-private.h"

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
    double late_gain; /* in the second half of the readings */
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
    const VpReading *middle = &readings[count / 2];
    /* Readings wander together, so more of them do not narrow the error. */
    double scatter = sqrt(MAX(yy - xy * xy / xx, 0) / MAX(count - 2, 1));
    return (Resident){TRUE, xy / xx, 3 * scatter + SLACK_BYTES,
                      1024.0 * ((double)readings[count - 1].value - (double)middle->value)};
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
    if (trend == VP_TREND_UNCLEAR)
        growth->bytes_per_minute = growth->error_per_minute = 0;
}

static void check_growth(VpGrowth *growth, const VpHeapProcess *process, const VpProfile *profile,
                         const Resident *resident)
{
    gboolean may_miss_frees = growth->doubt == VP_DOUBT_FREES ||
                              vp_profile_has_notice(profile, "heap-lost") ||
                              vp_profile_has_notice(profile, "heap-frees-unseen");
    growth->doubt = VP_DOUBT_NONE;
    if (!may_miss_frees && (growth->is_resized || !vp_profile_has_notice(profile, "heap-attached")))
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
    gboolean is_attached = vp_profile_has_notice(leaks->selection->profile, "heap-attached");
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

gboolean vp_leaks_check_resident(VpLeaks *leaks, guint32 first, const VpHeapProcess *process)
{
    const VpFilter *filter = leaks->selection->filter;
    Resident resident = measure_resident(process);
    double explained = 0;
    for (guint32 i = first; i < leaks->growths.len; i++) {
        VpGrowth *growth = &leaks->growths.at[i];
        if (growth->trend == VP_TREND_STEADY)
            check_growth(growth, process, leaks->selection->profile, &resident);
        else if (growth->trend != VP_TREND_UNCLEAR)
            growth->doubt = VP_DOUBT_NONE;
        if (growth->trend != VP_TREND_SEEMING)
            explained += MAX(growth->grown_bytes, 0);
    }
    if (!resident.is_known)
        return FALSE;
    check_sum(leaks, first, process, &resident);
    double least = resident.gain - resident.error;
    if (filter->comms || filter->tids || least < LEAST_UNEXPLAINED_BYTES ||
        resident.late_gain < resident.gain / 4 || least < 3 * explained)
        return FALSE;
    warn(leaks, process, &resident, " keeps growing, by ",
         " so far, which the sampled blocks do not explain. An older block may be filling up, or "
         "the heap fragmenting.");
    return TRUE;
}
