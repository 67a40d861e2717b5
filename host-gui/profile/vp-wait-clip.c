#include "vp-wait-clip.h"

/* How much of the wait lies in the first `elapsed_ns` of the recording. One without a time is a sum
 * over all of it, and is taken to be spread evenly. */
static guint64 part_before(const VpProfile *profile, const VpSample *wait, guint64 elapsed_ns)
{
    guint64 span_ns = profile->end_ns - profile->start_ns;
    if (!wait->time_ns)
        return elapsed_ns < span_ns ? vp_scale(wait->period, elapsed_ns, span_ns)
               : elapsed_ns         ? wait->period
                                    : 0;
    return MIN(elapsed_ns - MIN(elapsed_ns, wait->time_ns - profile->start_ns), wait->period);
}

VpWaitClip vp_wait_clip_make(const VpProfile *profile, const VpFilter *filter, VpZoneCover *cover,
                             const VpSample *wait)
{
    static const VpInterval always = {0, G_MAXUINT64};
    VpWaitClip clip = {
        .wait = wait,
        .within = {wait->time_ns + part_before(profile, wait, filter->from_ns),
                   wait->time_ns + part_before(profile, wait, filter->to_ns)},
        .stretches = &always,
        .stretch_count = !cover,
    };
    if (cover && wait->time_ns && profile->threads.at[wait->thread].tid >= 0)
        clip.stretches =
            vp_zone_cover_from(cover, wait->thread, wait->time_ns, &clip.stretch_count);
    return clip;
}

gboolean vp_wait_clip_next(VpWaitClip *clip)
{
    while (clip->stretch_count && clip->stretches->from_ns < clip->within.to_ns) {
        guint64 from_ns = MAX(clip->stretches->from_ns, clip->within.from_ns);
        guint64 to_ns = MIN(clip->stretches->to_ns, clip->within.to_ns);
        clip->stretches++;
        clip->stretch_count--;
        if (from_ns >= to_ns)
            continue;
        clip->piece = *clip->wait;
        clip->piece.time_ns = clip->wait->time_ns ? from_ns : 0;
        clip->piece.period = to_ns - from_ns;
        clip->piece.count = clip->counted ? 0 : clip->wait->count;
        clip->counted = TRUE;
        return TRUE;
    }
    return FALSE;
}
