#include "vp-timeline-lanes.h"

#include "vp-text.h"
#include "vp-timeline-states.h"

#define THREAD_HEIGHT 2.25
#define STATES_HEIGHT (19.0 / 12)
#define ZONES_HEIGHT 1.5
#define SLIM_ZONES_HEIGHT 1.25
#define CORE_HEIGHT (17.0 / 12)
#define GAUGE_HEIGHT 2.5
#define LEAD_GAUGE_HEIGHT 3.25
/* More would push the threads out of sight. */
#define MOST_LEADING_CORES 4

static void add_lane(VpTimeline *timeline, VpLane lane)
{
    g_array_append_val(timeline->lanes, lane);
}

static void clear_lane(gpointer data)
{
    VpLane *lane = data;
    g_free(lane->label);
    g_clear_pointer(&lane->late, g_array_unref);
}

/* Found ticks have no name but their period. */
static char *label_of_zones(const VpProfile *profile, const VpZone *first, gboolean are_alike)
{
    const VpZoneKind *kind = &profile->zone_kinds.at[first->kind];
    if (!(kind->flags & VP_ZONE_IS_FOUND))
        return vp_text_printable(are_alike ? kind->name : "zones");
    guint64 period_ns = are_alike && first->beat != VP_NONE
                            ? profile->loops.at[profile->beats.at[first->beat].loop].period_ns
                            : 0;
    g_autofree char *period = vp_text_duration(period_ns);
    return period_ns ? g_strconcat("every ", period, NULL) : g_strdup("ticks");
}

static void add_zone_lane(VpTimeline *timeline, const VpThreadHistory *history, GArray *zones)
{
    const VpProfile *profile = timeline->profile;
    VpLane lane = {VP_LANE_ZONES, .height = timeline->has_states ? SLIM_ZONES_HEIGHT : ZONES_HEIGHT,
                   .history = history, .zones = zones,
                   .late = g_array_new(FALSE, FALSE, sizeof(guint32))};
    const VpZone *first = &profile->zones.at[g_array_index(zones, guint32, 0)];
    gboolean are_alike = TRUE;
    for (guint i = 0; i < zones->len; i++) {
        guint32 zone = g_array_index(zones, guint32, i);
        if (vp_profile_zone_is_late(profile, &profile->zones.at[zone]))
            g_array_append_val(lane.late, zone);
        /* The zones of a tick that began before the recording lie beside the later ticks. */
        gboolean is_tick = vp_timeline_zone_is_tick(timeline, zone);
        if (is_tick && !lane.has_ticks && timeline->has_states) {
            first = &profile->zones.at[zone];
            are_alike = TRUE;
        }
        are_alike &= profile->zones.at[zone].kind == first->kind;
        lane.has_ticks |= is_tick;
    }
    lane.label = label_of_zones(profile, first, are_alike);
    add_lane(timeline, lane);
}

static int compare_histories(gconstpointer a, gconstpointer b)
{
    const VpThreadHistory *first = *(VpThreadHistory *const *)a;
    const VpThreadHistory *second = *(VpThreadHistory *const *)b;
    return VP_COMPARE(second->late_ns, first->late_ns) ?: VP_COMPARE(second->period, first->period);
}

static void add_thread_lanes(VpTimeline *timeline, const VpThreadHistory *history,
                             GHashTable *shared_names)
{
    const VpThread *thread = history->thread;
    g_autofree char *name = vp_text_printable(thread->name);
    gboolean ambiguous = !*name || GPOINTER_TO_INT(g_hash_table_lookup(shared_names, thread->name));
    char *label = ambiguous
                      ? g_strdup_printf("%d %s", thread->tid < 0 ? thread->pid : thread->tid, name)
                      : g_steal_pointer(&name);
    add_lane(timeline, (VpLane){VP_LANE_THREAD, label,
                                history->ribbon.len ? STATES_HEIGHT : THREAD_HEIGHT, history});
    for (int row = 0; row < VP_ZONE_ROWS; row++)
        if (history->zones[row])
            add_zone_lane(timeline, history, history->zones[row]);
}

static void add_core_lanes(VpTimeline *timeline)
{
    for (guint i = 0; i < timeline->cores->len; i++) {
        const VpCoreHistory *core = timeline->cores->pdata[i];
        add_lane(timeline, (VpLane){VP_LANE_CORE, g_strdup_printf("Core %u", core->cpu),
                                    CORE_HEIGHT, .core = core});
    }
}

static void add_gauge_lanes(VpTimeline *timeline, gboolean leading)
{
    for (guint i = 0; i < timeline->gauges->len; i++) {
        const VpGauge *gauge = timeline->gauges->pdata[i];
        if (gauge->is_lead == leading)
            add_lane(timeline,
                     (VpLane){VP_LANE_GAUGE, vp_text_printable(gauge->name),
                              leading ? LEAD_GAUGE_HEIGHT : GAUGE_HEIGHT, .gauge = gauge});
    }
}

static gboolean is_major(const VpTimeline *timeline, const VpThreadHistory *history)
{
    return history->zones[0] || history->zones[1] || history->period > timeline->period / 20;
}

void vp_timeline_add_lanes(VpTimeline *timeline)
{
    GPtrArray *histories = timeline->histories;
    g_array_set_clear_func(timeline->lanes, clear_lane);
    g_ptr_array_sort(histories, compare_histories);
    g_autoptr(GHashTable) shared_names = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < histories->len; i++) {
        char *name = (char *)((const VpThreadHistory *)histories->pdata[i])->thread->name;
        g_hash_table_insert(shared_names, name,
                            GINT_TO_POINTER(g_hash_table_contains(shared_names, name)));
    }

    add_gauge_lanes(timeline, TRUE);
    if (timeline->cores->len <= MOST_LEADING_CORES)
        add_core_lanes(timeline);
    for (guint i = 0; i < histories->len; i++)
        if (is_major(timeline, histories->pdata[i]))
            add_thread_lanes(timeline, histories->pdata[i], shared_names);
    if (timeline->cores->len > MOST_LEADING_CORES)
        add_core_lanes(timeline);
    add_gauge_lanes(timeline, FALSE);
    for (guint i = 0; i < histories->len; i++)
        if (!is_major(timeline, histories->pdata[i]))
            add_thread_lanes(timeline, histories->pdata[i], shared_names);
}

typedef enum {
    PLACE_THREAD,
    PLACE_OTHER,
    PLACE_CORE,
    PLACE_USUAL,
    PLACE_NONE,
} Place;

static guint32 first_name_of(const VpProfile *profile, const VpThreadHistory *history)
{
    return profile->first_names[history->thread - profile->threads.at];
}

static Place place_of(const VpProfile *profile, const VpLane *lane, guint32 thread, VpCast cast)
{
    if (!lane->history)
        return lane->core && lane->core->cpu == cast.cpu ? PLACE_CORE : PLACE_USUAL;
    guint32 own = first_name_of(profile, lane->history);
    gboolean has_other = cast.other_thread != VP_NONE;
    if (own != thread && !(has_other && own == profile->first_names[cast.other_thread]))
        return PLACE_USUAL;
    if (has_other && lane->kind == VP_LANE_ZONES && !lane->has_ticks)
        return PLACE_NONE;
    return own == thread ? PLACE_THREAD : PLACE_OTHER;
}

void vp_timeline_order_lanes(const VpTimeline *timeline, gint32 tid, VpInterval time, GArray *order)
{
    guint32 thread = VP_NONE;
    for (guint i = 0; i < timeline->histories->len && time.from_ns < time.to_ns; i++) {
        const VpThreadHistory *history = timeline->histories->pdata[i];
        if (history->thread->tid == tid)
            thread = first_name_of(timeline->profile, history);
    }
    VpCast cast = thread != VP_NONE && timeline->has_states
                      ? vp_timeline_find_cast(timeline, thread, time)
                      : (VpCast){VP_NONE, VP_NONE};
    for (Place place = PLACE_THREAD; place < PLACE_NONE; place++)
        for (guint i = 0; i < timeline->lanes->len; i++)
            if (place_of(timeline->profile, &g_array_index(timeline->lanes, VpLane, i), thread,
                         cast) == place)
                g_array_append_val(order, i);
}
