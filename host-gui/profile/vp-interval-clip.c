#include "vp-interval-clip.h"

/* How much of the interval lies in the first `elapsed_ns` of the recording. One without a time is a
 * sum over all of it, and is taken to be spread evenly. */
static guint64 part_before(const VpProfile *profile, const VpSample *interval, guint64 elapsed_ns)
{
    guint64 span_ns = profile->end_ns - profile->start_ns;
    if (!interval->time_ns)
        return elapsed_ns < span_ns ? vp_scale(interval->period, elapsed_ns, span_ns)
               : elapsed_ns         ? interval->period
                                    : 0;
    return MIN(elapsed_ns - MIN(elapsed_ns, interval->time_ns - profile->start_ns),
               interval->period);
}

void vp_interval_clip(VpSelection *selection, VpZoneCover *cover, const VpSample *interval)
{
    const VpProfile *profile = selection->profile;
    VpInterval within = {
        interval->time_ns + part_before(profile, interval, selection->filter->from_ns),
        interval->time_ns + part_before(profile, interval, selection->filter->to_ns)};
    const VpInterval *runs = &within;
    guint32 run_count = !cover;
    if (cover && interval->time_ns && profile->threads.at[interval->thread].tid >= 0)
        runs = vp_zone_cover_from(cover, interval->thread, interval->time_ns, &run_count);

    VpSample piece = *interval;
    for (guint32 i = 0; i < run_count && runs[i].from_ns < within.to_ns; i++) {
        guint64 from_ns = MAX(runs[i].from_ns, within.from_ns);
        guint64 to_ns = MIN(runs[i].to_ns, within.to_ns);
        if (from_ns >= to_ns)
            continue;
        piece.time_ns = interval->time_ns ? from_ns : 0;
        piece.period = to_ns - from_ns;
        vp_table_add(selection->pieces, piece);
        piece.count = 0;
    }
}
