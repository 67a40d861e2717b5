#include "vp-zone-cover.h"

/* Of a thread under all its names. */
typedef struct VpZoneLane {
    VP_TABLE(VpInterval) stretches;
    guint32 passed; /* how many have ended */
    guint64 in_zone_until;
    guint64 in_tick_until;
} Lane;

static guint32 *find_first_entries(const VpProfile *profile)
{
    guint32 *first_entries = g_new(guint32, profile->threads.len);
    g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
    for (guint32 i = 0; i < profile->threads.len; i++) {
        gpointer tid = GINT_TO_POINTER(profile->threads.at[i].tid);
        if (!g_hash_table_contains(by_tid, tid))
            g_hash_table_insert(by_tid, tid, GUINT_TO_POINTER(i));
        first_entries[i] = GPOINTER_TO_UINT(g_hash_table_lookup(by_tid, tid));
    }
    return first_entries;
}

static gboolean is_wanted_tick(const VpProfile *profile, const VpZone *zone, VpTicks ticks)
{
    return ticks != VP_TICKS_ANY && profile->zone_kinds.at[zone->kind].flags & VP_ZONE_IS_TICK &&
           vp_profile_zone_is_late(profile, zone) == (ticks == VP_TICKS_LATE);
}

/* Neither end of a stretch is before that of an earlier one. */
static void add_stretch(Lane *lane, VpInterval stretch)
{
    if (stretch.from_ns >= stretch.to_ns)
        return;
    VpInterval *last = lane->stretches.len ? &lane->stretches.at[lane->stretches.len - 1] : NULL;
    if (last && stretch.from_ns <= last->to_ns)
        last->to_ns = stretch.to_ns;
    else
        vp_table_add(lane->stretches, stretch);
}

VpZoneCover *vp_zone_cover_new(const VpProfile *profile, const VpFilter *filter)
{
    if (!filter->zone && filter->ticks == VP_TICKS_ANY)
        return NULL;
    VpZoneCover *cover = g_new(VpZoneCover, 1);
    *cover = (VpZoneCover){g_new0(VpInterval, profile->threads.len), profile->threads.len,
                           find_first_entries(profile), g_new0(Lane, profile->threads.len)};
    g_autofree gboolean *is_named = g_new(gboolean, profile->zone_kinds.len);
    for (guint32 i = 0; i < profile->zone_kinds.len; i++)
        is_named[i] = g_strcmp0(profile->zone_kinds.at[i].name, filter->zone) == 0;

    for (guint32 i = 0; i < profile->zones.len; i++) {
        const VpZone *zone = &profile->zones.at[i];
        Lane *lane = &cover->lanes[cover->first_entries[zone->thread]];
        guint64 end_ns = zone->start_ns + zone->duration_ns;
        if (is_named[zone->kind])
            lane->in_zone_until = MAX(lane->in_zone_until, end_ns);
        if (is_wanted_tick(profile, zone, filter->ticks))
            lane->in_tick_until = MAX(lane->in_tick_until, end_ns);
        guint64 zone_ns = filter->zone ? lane->in_zone_until : G_MAXUINT64;
        guint64 tick_ns = filter->ticks != VP_TICKS_ANY ? lane->in_tick_until : G_MAXUINT64;
        add_stretch(lane, (VpInterval){zone->start_ns, MIN(zone_ns, tick_ns)});
    }
    return cover;
}

void vp_zone_cover_free(VpZoneCover *cover)
{
    for (guint32 i = 0; i < cover->thread_count; i++)
        g_free(cover->lanes[i].stretches.at);
    g_free(cover->current);
    g_free(cover->lanes);
    g_free(cover->first_entries);
    g_free(cover);
}

const VpInterval *vp_zone_cover_from(VpZoneCover *cover, guint32 thread, guint64 time_ns,
                                     guint32 *count)
{
    Lane *lane = &cover->lanes[cover->first_entries[thread]];
    while (lane->passed < lane->stretches.len && lane->stretches.at[lane->passed].to_ns <= time_ns)
        lane->passed++;
    *count = lane->stretches.len - lane->passed;
    return *count ? &lane->stretches.at[lane->passed] : NULL;
}
