/* A tick, a zone's run or a wait of one thread. It holds no ids, so it means the same in every
 * snapshot of a recording. */
#pragma once

#include "vp-profile.h"

typedef struct {
    gint32 tid;
    VpInterval time; /* on the samples' clock; a tick's reach */
    gboolean is_run; /* of a zone or tick, which these two tell from the others */
    guint64 start_ns;
    guint depth;
} VpMoment;

static inline VpMoment vp_moment_of_zone(const VpProfile *profile, guint32 id)
{
    const VpZone *zone = &profile->zones.at[id];
    return (VpMoment){profile->threads.at[zone->thread].tid, vp_profile_zone_reach(profile, zone),
                      TRUE, zone->start_ns, zone->depth};
}
