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

VpIntervalClip vp_interval_clip_make(const VpProfile *profile, const VpFilter *filter,
                                     VpZoneCover *cover, const VpSample *interval)
{
    static const VpInterval always = {0, G_MAXUINT64};
    VpIntervalClip clip = {
        .interval = interval,
        .within = {interval->time_ns + part_before(profile, interval, filter->from_ns),
                   interval->time_ns + part_before(profile, interval, filter->to_ns)},
        .stretches = &always,
        .stretch_count = !cover,
    };
    if (cover && interval->time_ns && profile->threads.at[interval->thread].tid >= 0)
        clip.stretches =
            vp_zone_cover_from(cover, interval->thread, interval->time_ns, &clip.stretch_count);
    return clip;
}

gboolean vp_interval_clip_next(VpIntervalClip *clip)
{
    while (clip->stretch_count && clip->stretches->from_ns < clip->within.to_ns) {
        guint64 from_ns = MAX(clip->stretches->from_ns, clip->within.from_ns);
        guint64 to_ns = MIN(clip->stretches->to_ns, clip->within.to_ns);
        clip->stretches++;
        clip->stretch_count--;
        if (from_ns >= to_ns)
            continue;
        clip->piece = *clip->interval;
        clip->piece.time_ns = clip->interval->time_ns ? from_ns : 0;
        clip->piece.period = to_ns - from_ns;
        clip->piece.count = clip->counted ? 0 : clip->interval->count;
        clip->counted = TRUE;
        return TRUE;
    }
    return FALSE;
}
