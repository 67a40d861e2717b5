#include "vp-timeline.h"

#include "vp-bisect.h"
#include "vp-sampling-period.h"
#include "vp-text.h"

#define DEEPEST_ZONES 16
#define THREAD_HEIGHT 2.25
#define ZONES_HEIGHT 1.5
#define GAUGE_HEIGHT 2.5
/* The idle task of several cores has more than time has room for, and must not queue for ever. */
#define MOST_LAG_NS 10e6

typedef struct {
    VpThreadHistory history;
    double running_until;
    gboolean has_merged;
    GArray *zones[DEEPEST_ZONES];
} History;

typedef struct {
    VpTimeline *timeline;
    History **by_thread; /* by first name */
    guint32 bar_event;
    guint32 band_event;
} Builder;

static void history_free(gpointer data)
{
    History *history = data;
    for (int state = 0; state < VP_COVER_COUNT; state++) {
        vp_coverage_clear(&history->history.all[state]);
        vp_coverage_clear(&history->history.selected[state]);
    }
    g_free(history->history.sums.at);
    for (int depth = 0; depth < DEEPEST_ZONES; depth++)
        g_clear_pointer(&history->zones[depth], g_array_unref);
    g_free(history);
}

G_GNUC_NO_INLINE static History *add_history(Builder *builder, guint32 id)
{
    const VpProfile *profile = builder->timeline->profile;
    VpThreadHistory empty = {&profile->threads.at[id],
                             vp_profile_event(profile, builder->bar_event),
                             builder->band_event == vp_profile_wait_event(profile)
                                 ? "Waiting"
                                 : profile->events.at[builder->band_event].name};
    History *history = g_memdup2(&(History){empty, -G_MAXDOUBLE}, sizeof(History));
    g_ptr_array_add(builder->timeline->histories, history);
    return history;
}

static inline History *history_of(Builder *builder, guint32 id)
{
    History **history = &builder->by_thread[builder->timeline->profile->first_names[id]];
    return *history ? *history : (*history = add_history(builder, id));
}

static int compare_doubles(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(*(const double *)a, *(const double *)b);
}

/* The usual time between two samples of a running thread. */
static double sampling_interval(const VpProfile *profile, guint32 event)
{
    if (profile->events.at[event].frequency)
        return 1e9 / profile->events.at[event].frequency;
    g_autofree guint64 *last = g_new0(guint64, profile->threads.len);
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint32 i = 0; i < profile->samples.len && gaps->len < 10000; i++) {
        const VpSample *sample = &profile->samples.at[i];
        if (sample->event != event || sample->end == VP_WALK_UNSAMPLED)
            continue;
        double gap = sample->time_ns - last[sample->thread];
        if (last[sample->thread] && gap > 0)
            g_array_append_val(gaps, gap);
        last[sample->thread] = sample->time_ns;
    }
    g_array_sort(gaps, compare_doubles);
    return gaps->len ? g_array_index(gaps, double, gaps->len / 4) : 1e6;
}

/* A sample stands for the time before it, or for all since the last if that was about as long, so
 * that jitter does not look like idleness. Weighted and merged samples may overlap, so they queue.
 */
static VpSpan running_stretch(History *history, double time, double length, double most_lag)
{
    double from = history->running_until;
    if (time - from >= (history->has_merged ? 1 : 1.5) * length)
        from = time - length;
    double to = history->has_merged ? from + length : CLAMP(from + length, time, time + most_lag);
    return (VpSpan){from, history->running_until = to};
}

static void add_to_band(Builder *builder, const VpSample *interval, gboolean selected)
{
    VpThreadHistory *history = &history_of(builder, interval->thread)->history;
    if (!interval->time_ns)
        return;
    double time = vp_time_since_start(builder->timeline->profile, interval->time_ns);
    VpSpan stretch = {time, time + interval->period};
    VpCoverage *coverages = selected ? history->selected : history->all;
    vp_coverage_add(&coverages[VP_COVER_WAITING], stretch);
    if (!selected && interval->end == VP_WALK_UNSAMPLED)
        vp_coverage_add(&coverages[VP_COVER_UNSAMPLED_WAITING], stretch);
}

/* Of the bars' event. The band's are added on the way, as clipped ones are not the profile's. */
static const VpSample *next_selected(Builder *builder, const VpSelection *selection, guint32 *next)
{
    while (*next < selection->sample_count) {
        const VpSample *sample = vp_selection_sample(selection, (*next)++);
        if (sample->event == builder->band_event)
            add_to_band(builder, sample, TRUE);
        else if (sample->event == builder->bar_event)
            return sample;
    }
    return NULL;
}

static void add_samples(Builder *builder, const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    if (profile->samples.len == 0)
        return;
    guint32 event = builder->bar_event;
    gboolean timed = profile->events.at[event].unit == VP_UNIT_NANOSECONDS;
    gboolean adds_up = !vp_event_follows_cpu(&profile->events.at[event]);
    double interval = timed ? 0 : sampling_interval(profile, event);
    double ns_per_period = timed ? 1 : interval / vp_sampling_period(profile, event);

    guint32 next = 0;
    const VpSample *awaited = next_selected(builder, selection, &next);
    for (guint32 i = 0; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        gboolean selected = awaited && sample == awaited;
        if (selected)
            awaited = next_selected(builder, selection, &next);
        if (sample->event != event && sample->event != builder->band_event)
            continue;
        History *whole = history_of(builder, sample->thread);
        VpThreadHistory *history = &whole->history;
        history->thread = &profile->threads.at[sample->thread];
        if (sample->event == builder->band_event) {
            add_to_band(builder, sample, FALSE);
            continue;
        }
        double time = vp_time_since_start(profile, sample->time_ns);
        double length = sample->period * ns_per_period;
        gboolean is_merged = sample->count > 1 && sample->time_ns;
        whole->has_merged |= is_merged;
        VpCover state = sample->end == VP_WALK_UNSAMPLED ? VP_COVER_UNSAMPLED : VP_COVER_RUNNING;
        VpSpan stretch = state == VP_COVER_UNSAMPLED
                             ? (VpSpan){time - length / 2, time + length / 2}
                             : running_stretch(whole, time, timed || is_merged ? length : interval,
                                               timed ? MOST_LAG_NS : 0);
        vp_coverage_add(&history->all[state], stretch);
        if (selected)
            vp_coverage_add(&history->selected[state], stretch);
        history->period += sample->period;
        builder->timeline->period += sample->period;
        if (adds_up)
            vp_table_add(history->sums, ((VpPoint){time, history->period}));
    }
}

static void add_zones(Builder *builder)
{
    const VpProfile *profile = builder->timeline->profile;
    for (guint32 i = 0; i < profile->zones.len; i++) {
        const VpZone *zone = &profile->zones.at[i];
        if (zone->depth >= DEEPEST_ZONES)
            continue;
        GArray **zones = &history_of(builder, zone->thread)->zones[zone->depth];
        if (!*zones)
            *zones = g_array_new(FALSE, FALSE, sizeof(guint32));
        g_array_append_val(*zones, i);
    }
}

static void add_lane(VpTimeline *timeline, VpLane lane)
{
    lane.top = timeline->height;
    timeline->height += lane.height;
    g_array_append_val(timeline->lanes, lane);
}

static void clear_lane(gpointer data)
{
    VpLane *lane = data;
    g_free(lane->label);
    g_clear_pointer(&lane->late, g_array_unref);
}

static void add_zone_lane(VpTimeline *timeline, const History *history, GArray *zones)
{
    const VpProfile *profile = timeline->profile;
    VpLane lane = {VP_LANE_ZONES, .height = ZONES_HEIGHT, .history = &history->history,
                   .zones = zones, .late = g_array_new(FALSE, FALSE, sizeof(guint32))};
    guint32 kind = profile->zones.at[g_array_index(zones, guint32, 0)].kind;
    for (guint i = 0; i < zones->len; i++) {
        guint32 zone = g_array_index(zones, guint32, i);
        if (vp_profile_zone_is_late(profile, &profile->zones.at[zone]))
            g_array_append_val(lane.late, zone);
        if (profile->zones.at[zone].kind != kind)
            kind = VP_NONE;
    }
    lane.label = vp_text_printable(kind == VP_NONE ? "zones" : profile->zone_kinds.at[kind].name);
    add_lane(timeline, lane);
}

static int compare_histories(gconstpointer a, gconstpointer b)
{
    const VpThreadHistory *first = *(VpThreadHistory *const *)a;
    const VpThreadHistory *second = *(VpThreadHistory *const *)b;
    return VP_COMPARE(second->period, first->period);
}

static void add_thread_lanes(VpTimeline *timeline, const History *history, GHashTable *shared_names)
{
    const VpThread *thread = history->history.thread;
    g_autofree char *name = vp_text_printable(thread->name);
    gboolean ambiguous = !*name || GPOINTER_TO_INT(g_hash_table_lookup(shared_names, thread->name));
    char *label = ambiguous
                      ? g_strdup_printf("%d %s", thread->tid < 0 ? thread->pid : thread->tid, name)
                      : g_steal_pointer(&name);
    add_lane(timeline, (VpLane){VP_LANE_THREAD, label, .height = THREAD_HEIGHT,
                                .history = &history->history});
    for (int depth = 0; depth < DEEPEST_ZONES; depth++)
        if (history->zones[depth])
            add_zone_lane(timeline, history, history->zones[depth]);
}

static gboolean is_major(const VpTimeline *timeline, const History *history)
{
    return history->zones[0] || history->history.period > timeline->period / 20;
}

static void add_lanes(VpTimeline *timeline)
{
    GPtrArray *histories = timeline->histories;
    g_ptr_array_sort(histories, compare_histories);
    g_autoptr(GHashTable) shared_names = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < histories->len; i++) {
        char *name = (char *)((const VpThreadHistory *)histories->pdata[i])->thread->name;
        g_hash_table_insert(shared_names, name,
                            GINT_TO_POINTER(g_hash_table_contains(shared_names, name)));
    }

    for (guint i = 0; i < histories->len; i++)
        if (is_major(timeline, histories->pdata[i]))
            add_thread_lanes(timeline, histories->pdata[i], shared_names);
    for (guint i = 0; i < timeline->gauges->len; i++) {
        const VpGauge *gauge = timeline->gauges->pdata[i];
        add_lane(timeline, (VpLane){VP_LANE_GAUGE, vp_text_printable(gauge->name),
                                    .height = GAUGE_HEIGHT, .gauge = gauge});
    }
    for (guint i = 0; i < histories->len; i++)
        if (!is_major(timeline, histories->pdata[i]))
            add_thread_lanes(timeline, histories->pdata[i], shared_names);
}

VpTimeline *vp_timeline_new(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    VpTimeline *timeline = g_atomic_rc_box_new0(VpTimeline);
    timeline->profile = vp_profile_ref(profile);
    timeline->span = (VpSpan){0, profile->end_ns - profile->start_ns};
    timeline->histories = g_ptr_array_new_with_free_func(history_free);
    timeline->gauges = vp_gauges_new(profile);
    timeline->lanes = g_array_new(FALSE, FALSE, sizeof(VpLane));
    g_array_set_clear_func(timeline->lanes, clear_lane);
    if (timeline->span.to == 0)
        return timeline;

    g_autofree History **by_thread = g_new0(History *, profile->threads.len);
    Builder builder = {timeline, by_thread, selection->event, vp_profile_wait_event(profile)};
    if (vp_event_lasts(vp_selection_event(selection)))
        builder.band_event = selection->event;
    if (selection->event == builder.band_event || selection->event == VP_ALL_EVENTS)
        builder.bar_event = vp_profile_default_event(profile);
    if (vp_event_lasts(vp_profile_event(profile, builder.bar_event)))
        builder.bar_event = builder.band_event; /* there is nothing else, and so no bars */
    add_samples(&builder, selection);
    add_zones(&builder);
    add_lanes(timeline);
    return timeline;
}

VpTimeline *vp_timeline_ref(const VpTimeline *timeline)
{
    return g_atomic_rc_box_acquire((VpTimeline *)timeline);
}

static void timeline_clear(gpointer data)
{
    VpTimeline *timeline = data;
    g_array_unref(timeline->lanes);
    g_ptr_array_unref(timeline->histories);
    g_ptr_array_unref(timeline->gauges);
    vp_profile_unref(timeline->profile);
}

void vp_timeline_unref(VpTimeline *timeline)
{
    g_atomic_rc_box_release_full(timeline, timeline_clear);
}

VpSpan vp_timeline_zone_span(const VpTimeline *timeline, guint32 zone)
{
    const VpZone *run = &timeline->profile->zones.at[zone];
    double start = vp_time_since_start(timeline->profile, run->start_ns);
    return (VpSpan){start, start + run->duration_ns};
}

guint vp_timeline_seek_zone(const VpTimeline *timeline, const GArray *zones, double time)
{
    return VP_BISECT(i, 0, zones->len,
                     vp_timeline_zone_span(timeline, g_array_index(zones, guint32, i)).from <=
                         time);
}

VpSpan vp_timeline_zone_reach(const VpTimeline *timeline, guint32 zone)
{
    const VpProfile *profile = timeline->profile;
    VpInterval reach = vp_profile_zone_reach(profile, &profile->zones.at[zone]);
    double start = vp_time_since_start(profile, reach.from_ns);
    return (VpSpan){start, start + (double)(reach.to_ns - reach.from_ns)};
}
