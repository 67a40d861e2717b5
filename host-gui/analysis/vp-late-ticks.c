#include "vp-late-ticks.h"

#include "vp-diff-private.h"
#include "vp-loops.h"
#include "vp-reweigh.h"
#include "vp-zone-stats.h"

typedef struct {
    guint late;
    gboolean has_punctual;
    gboolean has_zone;
    gboolean is_marked;
} Candidate;

/* By kind. */
static Candidate *find_candidates(const VpProfile *profile, const VpFilter *filter)
{
    VpFilter any = *filter;
    any.ticks = VP_TICKS_ANY;
    g_autoptr(GPtrArray) runs = vp_diff_select_runs_around(profile, &any);
    g_autofree const VpZone **latest_ticks = g_new0(const VpZone *, profile->threads.len);
    Candidate *candidates = g_new0(Candidate, profile->zone_kinds.len);
    g_autofree gboolean *is_named = g_new(gboolean, profile->zone_kinds.len);
    for (guint32 i = 0; i < profile->zone_kinds.len; i++) {
        is_named[i] = vp_profile_kind_has_name(profile, i, profile->zone_kinds.at[i].name);
        candidates[i].is_marked = !vp_profile_kind_is_found(profile, i);
    }
    for (guint i = 0; i < runs->len; i++) {
        const VpZone *zone = runs->pdata[i];
        const VpZoneKind *kind = &profile->zone_kinds.at[zone->kind];
        guint32 thread = profile->first_names[zone->thread];
        if (!is_named[zone->kind])
            continue;
        if (kind->flags & VP_ZONE_IS_TICK) {
            latest_ticks[thread] = zone;
            if (vp_profile_zone_is_late(profile, zone))
                candidates[zone->kind].late++;
            else if (!zone->flags)
                candidates[zone->kind].has_punctual = TRUE;
        }
        const VpZone *tick = latest_ticks[thread];
        if (tick && (!filter->zone || g_str_equal(kind->name, filter->zone)) &&
            zone->start_ns - tick->start_ns <= tick->duration_ns)
            candidates[tick->kind].has_zone = TRUE;
    }
    return candidates;
}

/* A loop that is always late has nothing to be compared with. */
static int compare_candidates(const Candidate *a, const Candidate *b)
{
    return VP_COMPARE(a->has_punctual, b->has_punctual) ?: VP_COMPARE(a->is_marked, b->is_marked) ?: VP_COMPARE(a->late, b->late);
}

/* Its kind, or VP_NONE. */
static guint32 choose_loop(const VpProfile *profile, const VpFilter *filter)
{
    g_autofree Candidate *candidates = find_candidates(profile, filter);
    guint32 best = VP_NONE;
    for (guint32 kind = 0; kind < profile->zone_kinds.len; kind++)
        if (candidates[kind].has_zone && candidates[kind].late &&
            (best == VP_NONE || compare_candidates(&candidates[kind], &candidates[best]) > 0))
            best = kind;
    return best;
}

const char *vp_late_ticks_choose_loop(const VpProfile *profile, const VpFilter *filter)
{
    guint32 kind = choose_loop(profile, filter);
    return kind == VP_NONE ? NULL : profile->zone_kinds.at[kind].name;
}

/* Threads of one name may run different loops. */
static gboolean is_same_loop(const VpProfile *profile, guint32 kind, guint32 loop)
{
    return vp_profile_kind_is_found(profile, loop)
               ? kind == loop
               : vp_profile_kind_has_name(profile, kind, profile->zone_kinds.at[loop].name);
}

static void mention_other_loops(VpDiff *diff, const VpFilter *filter, guint32 loop)
{
    const VpProfile *profile = diff->after->profile;
    g_autofree Candidate *candidates = find_candidates(profile, filter);
    g_autoptr(GString) others = g_string_new(NULL);
    for (guint32 kind = 0; kind < profile->zone_kinds.len; kind++) {
        const char *name = profile->zone_kinds.at[kind].name;
        if (candidates[kind].has_zone && candidates[kind].late &&
            !is_same_loop(profile, kind, loop))
            g_string_append_printf(others, "%s%s (%s%u)", others->len ? ", " : "", name,
                                   candidates[kind].has_punctual ? "" : "all ",
                                   candidates[kind].late);
    }
    if (others->len)
        VP_DIFF_WARN(diff, "These are the late ticks of %s. Others have some too: %s.",
                     profile->zone_kinds.at[loop].name, others->str);
}

/* A zone of that name may run in other loops' threads too. */
static GArray *list_threads(const VpProfile *profile, const VpFilter *filter, guint32 loop)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    GArray *tids = g_array_new(FALSE, FALSE, sizeof(gint32));
    for (guint32 i = 0; i < profile->loops.len; i++) {
        const VpThread *thread = &profile->threads.at[profile->loops.at[i].thread];
        VpFilter by_id = {.tids = filter->tids};
        if (is_same_loop(profile, profile->loops.at[i].kind, loop) &&
            vp_filter_admits_thread(&by_id, thread) &&
            g_hash_table_add(listed, GINT_TO_POINTER(thread->tid)))
            g_array_append_val(tids, thread->tid);
    }
    return tids;
}

typedef struct {
    guint32 running, waiting; /* events */
    double ns_per_period;
} Clocks;

static Clocks find_clocks(const VpProfile *profile)
{
    Clocks clocks = {vp_profile_default_event(profile), vp_profile_wait_event(profile)};
    clocks.ns_per_period = vp_machine_ns_per_period(profile, clocks.running);
    return clocks;
}

static double weigh_as_time(const VpSample *sample, gpointer data)
{
    const Clocks *clocks = data;
    return sample->event == clocks->running ? clocks->ns_per_period
                                            : sample->event == clocks->waiting;
}

static VpSelection *select_ticks(const VpProfile *profile, VpFilter filter, VpTicks ticks)
{
    filter.ticks = ticks;
    Clocks clocks = find_clocks(profile);
    if (filter.event != VP_NONE)
        return vp_selection_new(profile, &filter);
    filter.event = clocks.running;
    g_autoptr(VpSelection) running = vp_selection_new(profile, &filter);
    if (clocks.waiting == VP_NONE || clocks.ns_per_period <= 0) {
        /* The diff goes by time where the user has named no event. */
        running->filter->event = VP_NONE;
        return g_steal_pointer(&running);
    }
    filter.event = VP_ALL_EVENTS;
    VpSelection *both =
        vp_selection_new_weighed(profile, &filter, clocks.waiting, weigh_as_time, &clocks);
    both->sampling_period = running->sampling_period * clocks.ns_per_period;
    return both;
}

VpDiff *vp_late_ticks_compare(const VpProfile *profile, const VpFilter *filter)
{
    guint32 loop = choose_loop(profile, filter);
    if (loop == VP_NONE)
        return NULL;
    g_autoptr(GArray) tids = list_threads(profile, filter, loop);
    VpFilter of_loop = *filter;
    of_loop.zone = filter->zone ? filter->zone : (char *)profile->zone_kinds.at[loop].name;
    of_loop.tids = tids;
    g_autoptr(VpSelection) punctual = select_ticks(profile, of_loop, VP_TICKS_PUNCTUAL);
    g_autoptr(VpSelection) late = select_ticks(profile, of_loop, VP_TICKS_LATE);
    VpDiff *diff = vp_diff_new_pending(punctual, late);
    mention_other_loops(diff, filter, loop);
    return diff;
}
