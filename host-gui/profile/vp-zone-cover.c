#include "vp-zone-cover.h"

struct VpZoneCover {
    const VpProfile *profile;
    gboolean *wanted_kinds;
    VpTicks ticks;
    guint32 *first_entries; /* for each thread, the first entry with its tid */
    guint64 *covered_until; /* by first entry */
    guint32 next_zone;
};

static VpZoneCover *cover_new(const VpProfile *profile, VpTicks ticks)
{
    VpZoneCover *cover = g_new0(VpZoneCover, 1);
    cover->profile = profile;
    cover->ticks = ticks;
    cover->wanted_kinds = g_new0(gboolean, profile->zone_kinds.len);
    cover->first_entries = g_new(guint32, profile->threads.len);
    cover->covered_until = g_new0(guint64, profile->threads.len);

    g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
    for (guint32 i = 0; i < profile->threads.len; i++) {
        gpointer tid = GINT_TO_POINTER(profile->threads.at[i].tid);
        if (!g_hash_table_contains(by_tid, tid))
            g_hash_table_insert(by_tid, tid, GUINT_TO_POINTER(i));
        cover->first_entries[i] = GPOINTER_TO_UINT(g_hash_table_lookup(by_tid, tid));
    }
    return cover;
}

VpZoneCover *vp_zone_cover_new_named(const VpProfile *profile, const char *name)
{
    VpZoneCover *cover = cover_new(profile, VP_TICKS_ANY);
    for (guint32 i = 0; i < profile->zone_kinds.len; i++)
        cover->wanted_kinds[i] = g_str_equal(profile->zone_kinds.at[i].name, name);
    return cover;
}

VpZoneCover *vp_zone_cover_new_ticks(const VpProfile *profile, VpTicks ticks)
{
    VpZoneCover *cover = cover_new(profile, ticks);
    for (guint32 i = 0; i < profile->zone_kinds.len; i++)
        cover->wanted_kinds[i] = (profile->zone_kinds.at[i].flags & VP_ZONE_IS_TICK) != 0;
    return cover;
}

void vp_zone_cover_free(VpZoneCover *cover)
{
    g_free(cover->wanted_kinds);
    g_free(cover->first_entries);
    g_free(cover->covered_until);
    g_free(cover);
}

static gboolean is_wanted(const VpZoneCover *cover, const VpZone *zone)
{
    return cover->wanted_kinds[zone->kind] &&
           (cover->ticks == VP_TICKS_ANY ||
            vp_profile_zone_is_late(cover->profile, zone) == (cover->ticks == VP_TICKS_LATE));
}

gboolean vp_zone_cover_holds(VpZoneCover *cover, const VpSample *sample)
{
    for (; cover->next_zone < cover->profile->zones.len; cover->next_zone++) {
        const VpZone *zone = &cover->profile->zones.at[cover->next_zone];
        if (zone->start_ns > sample->time_ns)
            break;
        guint64 *until = &cover->covered_until[cover->first_entries[zone->thread]];
        if (is_wanted(cover, zone))
            *until = MAX(*until, zone->start_ns + zone->duration_ns);
    }
    return sample->time_ns < cover->covered_until[cover->first_entries[sample->thread]];
}
