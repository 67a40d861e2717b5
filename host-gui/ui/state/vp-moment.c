#include "vp-moment.h"

#include "vp-bisect.h"

#define LEAD_NS 500000000

VpMoment vp_moment_of_zone(const VpProfile *profile, guint32 zone)
{
    const VpZone *run = &profile->zones.at[zone];
    return (VpMoment){profile->threads.at[run->thread].tid, vp_profile_zone_reach(profile, run),
                      TRUE, run->start_ns, run->depth};
}

VpMoment vp_moment_of_alarm(const VpProfile *profile, const VpAlarm *alarm)
{
    return (VpMoment){alarm->threads.len ? profile->threads.at[alarm->threads.at[0]].tid : -1,
                      alarm->time};
}

VpMoment vp_moment_of_trigger(const VpProfile *profile, const VpExplainedTrigger *trigger)
{
    if (trigger->verdict)
        return vp_moment_of_zone(profile, trigger->verdict->zone);
    VpInterval time = trigger->reach;
    if (time.from_ns == time.to_ns)
        time.from_ns -= MIN(LEAD_NS, time.from_ns - profile->start_ns);
    return (VpMoment){trigger->thread == VP_NONE ? -1 : profile->threads.at[trigger->thread].tid,
                      time};
}

gboolean vp_moment_equal(const VpMoment *one, const VpMoment *other)
{
    return one->tid == other->tid && one->is_run == other->is_run &&
           (one->is_run ? one->start_ns == other->start_ns && one->depth == other->depth
                        : one->time.from_ns == other->time.from_ns);
}

guint32 vp_moment_find_zone(const VpMoment *moment, const VpProfile *profile)
{
    const VpZone *zones = profile->zones.at;
    for (guint32 id = VP_BISECT(i, 0, profile->zones.len, zones[i].start_ns < moment->start_ns);
         id < profile->zones.len && zones[id].start_ns == moment->start_ns; id++) {
        VpMoment each = vp_moment_of_zone(profile, id);
        if (vp_moment_equal(&each, moment))
            return id;
    }
    return VP_NONE;
}

guint32 vp_moment_find_thread(const VpMoment *moment, const VpProfile *profile)
{
    for (guint32 id = profile->threads.len; moment->tid >= 0 && id-- > 0;) {
        if (profile->threads.at[id].tid == moment->tid)
            return id;
    }
    return VP_NONE;
}

gboolean vp_thread_was_recorded(const VpProfile *profile, guint32 thread)
{
    const VpSampleGroup *groups = profile->groups.at;
    for (guint32 name = 0; name < profile->threads.len; name++) {
        if (profile->first_names[name] != profile->first_names[thread])
            continue;
        guint32 first = VP_BISECT(i, 0, profile->groups.len, groups[i].thread < name);
        if (first < profile->groups.len && groups[first].thread == name)
            return TRUE;
    }
    return FALSE;
}

VpVerdictPlace vp_moment_find_verdict(const VpMoment *moment, const VpExplanation *explanation)
{
    const VpProfile *profile = explanation->selection->profile;
    guint32 zone = vp_moment_find_zone(moment, profile);
    for (guint32 i = 0; zone != VP_NONE && i < explanation->loops.len; i++) {
        const VpExplainedLoop *loop = &explanation->loops.at[i];
        if (profile->threads.at[loop->thread].tid != moment->tid)
            continue;
        for (guint32 k = 0; k < loop->groups.len; k++) {
            const VpVerdictGroup *group = &loop->groups.at[k];
            for (guint32 rank = 0; rank < group->verdicts.len; rank++) {
                if (group->verdicts.at[rank]->zone == zone)
                    return (VpVerdictPlace){loop, group, rank};
            }
        }
    }
    return (VpVerdictPlace){0};
}

guint32 vp_moment_longest_run(const VpZoneStats *stats, const VpZoneRow *row, VpInterval lengths)
{
    const VpProfile *profile = stats->selection->profile;
    g_autoptr(GPtrArray) runs = vp_zone_runs_select(stats->selection);
    guint32 longest = VP_NONE;
    for (guint i = 0; i < runs->len; i++) {
        const VpZone *run = runs->pdata[i];
        guint64 time_ns = vp_zone_time_ns(profile, run);
        if (run->kind != row->kind || time_ns < lengths.from_ns || time_ns >= lengths.to_ns ||
            (row->thread != VP_NONE &&
             profile->first_names[run->thread] != profile->first_names[row->thread]))
            continue;
        longest = run - profile->zones.at;
        lengths.from_ns = time_ns + 1;
    }
    return longest;
}
