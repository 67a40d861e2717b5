#include "vp-zone-cover.h"

#include "vp-loops.h"
#include "vp-states.h"

/* Of a thread under all its names. */
typedef struct VpZoneLane {
    VP_TABLE(VpInterval) stretches;
    guint32 passed; /* how many have ended */
} Lane;

/* One that an end of the recording has cut may have been late all the same. */
static gboolean is_wanted_tick(const VpProfile *profile, const VpZone *zone, VpTicks ticks)
{
    return ticks != VP_TICKS_ANY && profile->zone_kinds.at[zone->kind].flags & VP_ZONE_IS_TICK &&
           vp_profile_zone_is_late(profile, zone) == (ticks == VP_TICKS_LATE) &&
           (ticks == VP_TICKS_LATE || !zone->flags);
}

static int compare_starts(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(((const VpInterval *)a)->from_ns, ((const VpInterval *)b)->from_ns);
}

static void join_stretches(Lane *lane)
{
    VpInterval *at = lane->stretches.at;
    guint32 count = 0;
    if (lane->stretches.len)
        qsort(at, lane->stretches.len, sizeof *at, compare_starts);
    for (guint32 i = 0; i < lane->stretches.len; i++) {
        if (count && at[i].from_ns <= at[count - 1].to_ns)
            at[count - 1].to_ns = MAX(at[count - 1].to_ns, at[i].to_ns);
        else if (at[i].from_ns < at[i].to_ns)
            at[count++] = at[i];
    }
    lane->stretches.len = count;
}

/* Uses both up. */
static Lane intersect(Lane a, Lane b)
{
    Lane both = {0};
    for (guint32 i = 0, k = 0; i < a.stretches.len && k < b.stretches.len;) {
        VpInterval one = a.stretches.at[i], other = b.stretches.at[k];
        VpInterval shared = {MAX(one.from_ns, other.from_ns), MIN(one.to_ns, other.to_ns)};
        if (shared.from_ns < shared.to_ns)
            vp_table_add(both.stretches, shared);
        if (one.to_ns < other.to_ns)
            i++;
        else
            k++;
    }
    g_free(a.stretches.at);
    g_free(b.stretches.at);
    return both;
}

static VpZoneCover *cover_nothing(const VpProfile *profile)
{
    VpZoneCover *cover = g_new(VpZoneCover, 1);
    *cover = (VpZoneCover){g_new0(VpInterval, profile->threads.len), profile,
                           g_new0(Lane, profile->threads.len)};
    return cover;
}

VpZoneCover *vp_zone_cover_new(const VpProfile *profile, const VpFilter *filter)
{
    if (!filter->zone && filter->ticks == VP_TICKS_ANY)
        return NULL;
    VpZoneCover *cover = cover_nothing(profile);
    g_autofree gboolean *is_named = g_new(gboolean, profile->zone_kinds.len);
    for (guint32 i = 0; i < profile->zone_kinds.len; i++)
        is_named[i] = vp_profile_kind_has_name(profile, i, filter->zone);

    Lane *named = cover->lanes;
    g_autofree Lane *ticks = g_new0(Lane, profile->threads.len);
    for (guint32 i = 0; i < profile->zones.len; i++) {
        const VpZone *zone = &profile->zones.at[i];
        guint32 lane = profile->first_names[zone->thread];
        VpInterval run = {zone->start_ns, zone->start_ns + zone->duration_ns};
        /* What held a tick up is part of it. */
        if (filter->ticks == VP_TICKS_LATE)
            run = vp_profile_zone_reach(profile, zone);
        if (is_named[zone->kind])
            vp_table_add(named[lane].stretches, run);
        if (is_wanted_tick(profile, zone, filter->ticks))
            vp_table_add(ticks[lane].stretches, run);
    }
    for (guint32 i = 0; i < profile->threads.len; i++) {
        join_stretches(&named[i]);
        join_stretches(&ticks[i]);
        if (filter->ticks != VP_TICKS_ANY)
            cover->lanes[i] = filter->zone ? intersect(named[i], ticks[i]) : ticks[i];
    }
    return cover;
}

/* Where no states tell its idle wait from others, a loop with a period is taken to rest for only
 * that long before its first tick and after its last. */
VpZoneCover *vp_zone_cover_new_idle(const VpProfile *profile)
{
    VpZoneCover *cover = cover_nothing(profile);
    g_autofree Lane *busy = g_new0(Lane, profile->threads.len);
    g_autofree guint64 *rests_ns = g_new0(guint64, profile->threads.len);
    for (guint32 i = 0; i < profile->zones.len; i++) {
        const VpZone *zone = &profile->zones.at[i];
        if (zone->beat >= profile->beats.len)
            continue;
        guint32 lane = profile->first_names[zone->thread];
        vp_table_add(busy[lane].stretches, vp_profile_zone_reach(profile, zone));
        guint64 period_ns = profile->loops.at[profile->beats.at[zone->beat].loop].period_ns;
        gboolean is_bounded = period_ns && !vp_profile_has_states(profile);
        rests_ns[lane] = MAX(rests_ns[lane], is_bounded ? period_ns : G_MAXUINT64);
    }
    for (guint32 lane = 0; lane < profile->threads.len; lane++) {
        join_stretches(&busy[lane]);
        const VpInterval *at = busy[lane].stretches.at;
        for (guint32 i = 0, count = busy[lane].stretches.len; count && i <= count; i++) {
            VpInterval rest = {
                i ? at[i - 1].to_ns : at[0].from_ns - MIN(at[0].from_ns, rests_ns[lane]),
                i < count ? at[i].from_ns
                          : at[i - 1].to_ns + MIN(G_MAXUINT64 - at[i - 1].to_ns, rests_ns[lane])};
            vp_table_add(cover->lanes[lane].stretches, rest);
        }
        g_free(busy[lane].stretches.at);
    }
    return cover;
}

void vp_zone_cover_free(VpZoneCover *cover)
{
    for (guint32 i = 0; i < cover->profile->threads.len; i++)
        g_free(cover->lanes[i].stretches.at);
    g_free(cover->current);
    g_free(cover->lanes);
    g_free(cover);
}

const VpInterval *vp_zone_cover_from(VpZoneCover *cover, guint32 thread, guint64 time_ns,
                                     guint32 *count)
{
    Lane *lane = &cover->lanes[cover->profile->first_names[thread]];
    while (lane->passed < lane->stretches.len && lane->stretches.at[lane->passed].to_ns <= time_ns)
        lane->passed++;
    *count = lane->stretches.len - lane->passed;
    return *count ? &lane->stretches.at[lane->passed] : NULL;
}
