/* Goes through the threads with states. One without marked ticks gets those of its waits. */
#include "vp-loops.h"

#include "vp-loop-ticks.h"
#include "vp-profile-private.h"

enum {
    SAME_BUDGET_PART = 50
};

/* Threads of one name whose budgets agree share a kind. */
static guint32 find_kind(VpProfile *profile, const VpFoundLoop *loop, gboolean is_given)
{
    const char *name = profile->threads.at[loop->ticks.at[loop->ticks.len - 1].zone.thread].name;
    guint64 slack_ns = is_given ? 0 : loop->budget_ns / SAME_BUDGET_PART;
    for (guint32 i = profile->zone_kinds.len; i-- > 0 && vp_profile_kind_is_found(profile, i);) {
        const VpZoneKind *kind = &profile->zone_kinds.at[i];
        if (kind->name == name && kind->budget_ns + slack_ns >= loop->budget_ns &&
            kind->budget_ns <= loop->budget_ns + slack_ns)
            return i;
    }
    VpZoneKind kind = {name, VP_ZONE_IS_TICK | VP_ZONE_IS_FOUND, loop->budget_ns};
    return vp_table_add(profile->zone_kinds, kind);
}

/* By first name: the times of its outermost ticks, or NULL. */
static GPtrArray *list_marked_ticks(const VpProfile *profile)
{
    GPtrArray *by_thread = g_ptr_array_new();
    g_ptr_array_set_size(by_thread, (int)profile->threads.len);
    for (guint32 i = 0; i < profile->zones.len; i++) {
        const VpZone *zone = &profile->zones.at[i];
        if (!(profile->zone_kinds.at[zone->kind].flags & VP_ZONE_IS_TICK))
            continue;
        GArray **ticks = (GArray **)&by_thread->pdata[profile->first_names[zone->thread]];
        *ticks = *ticks ?: g_array_new(FALSE, FALSE, sizeof(VpInterval));
        VpInterval run = {zone->start_ns, zone->start_ns + zone->duration_ns};
        if (!(*ticks)->len ||
            run.from_ns >= g_array_index(*ticks, VpInterval, (*ticks)->len - 1).to_ns)
            g_array_append_val(*ticks, run);
    }
    return by_thread;
}

/* A marked loop rests at the sites at which it waits between ticks. */
static void find_marked_rests(const VpWaits *waits, const GArray *list, guint8 *idle)
{
    const VpInterval *ticks = (const VpInterval *)list->data;
    g_autofree gboolean *rests = g_new0(gboolean, waits->sites.len);
    for (int marking = FALSE; marking <= TRUE; marking++) {
        for (guint32 i = 0, next = 0; i < waits->all.len; i++) {
            const VpWait *wait = &waits->all.at[i];
            guint64 time_ns = vp_waits_ns(waits, (wait->from + wait->woken) / 2);
            while (next < list->len && ticks[next].to_ns <= time_ns)
                next++;
            if (next < list->len && ticks[next].from_ns <= time_ns)
                continue;
            rests[wait->site] |= next > 0 && next < list->len;
            if (marking && rests[wait->site])
                vp_wait_set_idle(waits, wait, idle);
        }
    }
}

static void search_thread(VpProfile *profile, const VpWaits *waits, guint64 budget_ns, guint8 *idle)
{
    g_autoptr(GArray) loops = vp_ticks_find(waits, budget_ns, idle);
    for (guint i = 0; i < loops->len; i++) {
        const VpFoundLoop *loop = &g_array_index(loops, VpFoundLoop, i);
        vp_profile_add_found_loop(profile, find_kind(profile, loop, budget_ns > 0), loop);
    }
}

void vp_profile_search_waits(VpProfile *profile, const guint64 *budgets)
{
    if (!vp_profile_has_states(profile))
        return;
    guint8 *all_idle = profile->index->idle_spells = g_new0(guint8, profile->spells.len);
    g_autoptr(GPtrArray) marked = list_marked_ticks(profile);
    g_auto(VpWaitsIndex) index;
    vp_waits_index_init(&index, profile);
    for (guint32 thread = 0; thread < profile->threads.len; thread++) {
        g_autoptr(GArray) ticks = marked->pdata[thread];
        VpSpells spells = vp_states_spells(profile, thread, VP_ALL_TIME);
        if (profile->first_names[thread] != thread || !spells.len)
            continue;
        g_auto(VpWaits) waits = vp_waits_list(&index, spells);
        guint8 *idle = all_idle + (spells.at - profile->spells.at);
        if (ticks)
            find_marked_rests(&waits, ticks, idle);
        else
            search_thread(profile, &waits, budgets ? budgets[thread] : 0, idle);
    }
}

gboolean vp_spell_is_idle(const VpProfile *profile, const VpSpell *spell)
{
    const guint8 *idle = profile->index->idle_spells;
    return idle && idle[spell - profile->spells.at];
}

gboolean vp_profile_kind_has_name(const VpProfile *profile, guint32 kind, const char *name)
{
    const VpZoneKind *kinds = profile->zone_kinds.at;
    if (g_strcmp0(kinds[kind].name, name) != 0)
        return FALSE;
    for (guint32 i = 0;
         kinds[kind].flags & VP_ZONE_IS_FOUND && !(kinds[i].flags & VP_ZONE_IS_FOUND); i++)
        if (kinds[i].name == kinds[kind].name)
            return FALSE;
    return TRUE;
}

guint32 vp_profile_count_marked_zones(const VpProfile *profile)
{
    guint32 count = profile->zones.len;
    for (guint32 i = 0; i < profile->loops.len; i++)
        if (vp_profile_kind_is_found(profile, profile->loops.at[i].kind))
            count -= profile->loops.at[i].count;
    return count;
}
