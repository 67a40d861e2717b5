#include "vp-timeline.h"

#include "vp-bisect.h"
#include "vp-sampling-period.h"
#include "vp-timeline-lanes.h"
#include "vp-timeline-states.h"

#define ALL_STATES ((1U << VP_STATE_COUNT) - 1)
/* The idle task of several cores has more than time has room for, and must not queue for ever. */
#define MOST_LAG_NS 10e6

typedef struct {
    VpThreadHistory history;
    double running_until;
    gboolean has_merged;
} History;

typedef struct {
    VpTimeline *timeline;
    History **by_thread; /* by first name */
    guint32 bar_event;
    guint32 band_event;
    guint32 selected_band_event; /* the same, or one that is made from states */
    gboolean goes_by_threads;    /* what is selected follows from `faded_states` */
} Builder;

static void history_free(gpointer data)
{
    History *history = data;
    for (int state = 0; state < VP_COVER_COUNT; state++) {
        vp_coverage_clear(&history->history.all[state]);
        vp_coverage_clear(&history->history.selected[state]);
    }
    g_free(history->history.sums.at);
    g_free(history->history.selected_sums.at);
    vp_ribbon_clear(&history->history.ribbon);
    for (int row = 0; row < VP_ZONE_ROWS; row++)
        g_clear_pointer(&history->history.zones[row], g_array_unref);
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
    empty.faded_states = ALL_STATES;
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
    if (!interval->time_ns || (history->ribbon.len && !selected))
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
        if (sample->event == builder->selected_band_event)
            add_to_band(builder, sample, TRUE);
        else if (sample->event == builder->bar_event)
            return sample;
    }
    return NULL;
}

static void add_to_sums(VpSums *sums, VpPoint point)
{
    point.value += sums->len ? sums->at[sums->len - 1].value : 0;
    vp_table_add(*sums, point);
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

    guint32 next = builder->goes_by_threads ? selection->sample_count : 0;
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
        if (builder->goes_by_threads && !history->ribbon.len)
            selected =
                !(history->faded_states >>
                      (sample->event == builder->band_event ? VP_STATE_BLOCKED : VP_STATE_RUNNING) &
                  1);
        if (sample->event == builder->band_event) {
            add_to_band(builder, sample, FALSE);
            if (selected)
                add_to_band(builder, sample, TRUE);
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
            add_to_sums(&history->sums, (VpPoint){time, sample->period});
    }
}

/* A block that is older than the profile lies at its start. */
static void add_blocks(Builder *builder, const VpSelection *selection, gboolean are_selected)
{
    for (guint32 i = 0; i < selection->sample_count; i++) {
        const VpSample *block = vp_selection_sample(selection, i);
        VpThreadHistory *history = &history_of(builder, block->thread)->history;
        VpPoint point = {MAX(vp_time_since_start(selection->profile, block->time_ns), 0),
                         block->period};
        add_to_sums(are_selected ? &history->selected_sums : &history->sums, point);
        if (!are_selected) {
            history->period += block->period;
            builder->timeline->period += block->period;
        }
    }
}

/* Threads that have nothing of the event get lanes too, so that they can be picked. */
static void add_heap(Builder *builder, const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    for (guint32 i = 0; i < profile->groups.len; i++) {
        guint32 thread = profile->groups.at[i].thread;
        history_of(builder, thread)->history.thread = &profile->threads.at[thread];
    }
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = selection->event;
    g_autoptr(VpSelection) whole = vp_selection_new(profile, filter);
    add_blocks(builder, whole, FALSE);
    add_blocks(builder, selection, TRUE);
}

static void add_zones(Builder *builder)
{
    const VpProfile *profile = builder->timeline->profile;
    for (guint32 i = 0; i < profile->zones.len; i++) {
        const VpZone *zone = &profile->zones.at[i];
        guint32 flags = profile->zone_kinds.at[zone->kind].flags;
        guint row = flags & VP_ZONE_IS_FOUND ? 0 : 1 + zone->depth;
        if (row >= VP_ZONE_ROWS)
            continue;
        VpThreadHistory *history = &history_of(builder, zone->thread)->history;
        if (!history->zones[row])
            history->zones[row] = g_array_new(FALSE, FALSE, sizeof(guint32));
        g_array_append_val(history->zones[row], i);
        if (builder->timeline->has_states && vp_timeline_zone_is_tick(builder->timeline, i)) {
            history->has_ticks = TRUE;
            VpInterval reach = vp_profile_zone_reach(profile, zone);
            if (vp_profile_zone_is_late(profile, zone))
                history->late_ns += reach.to_ns - reach.from_ns;
        }
    }
}

/* The threads that were recorded have samples, pauses or zones; the others only have turns. */
static guint8 *find_recorded(const Builder *builder)
{
    const VpProfile *profile = builder->timeline->profile;
    guint8 *recorded = g_malloc0(profile->threads.len);
    for (guint32 i = 0; i < profile->groups.len; i++)
        recorded[profile->first_names[profile->groups.at[i].thread]] = TRUE;
    for (guint32 i = 0; i < profile->pauses.len; i++)
        recorded[profile->first_names[profile->pauses.at[i].thread]] = TRUE;
    for (guint32 i = 0; i < profile->threads.len; i++)
        recorded[i] |= builder->by_thread[i] != NULL;
    return recorded;
}

static void add_states(Builder *builder, const VpSelection *selection)
{
    VpTimeline *timeline = builder->timeline;
    const VpProfile *profile = timeline->profile;
    guint states = vp_selection_event(selection)->states ?: ALL_STATES;
    if (selection->event == vp_profile_wait_event(profile))
        states &= ~(1U << VP_STATE_RUNNING);
    g_autofree guint8 *recorded = find_recorded(builder);
    for (guint32 i = 0; i < profile->threads.len; i++) {
        if (!recorded[profile->first_names[i]])
            continue;
        VpThreadHistory *history = &history_of(builder, i)->history;
        history->thread = &profile->threads.at[i];
        if (vp_filter_admits_thread(selection->filter, &profile->threads.at[i]))
            history->faded_states = ALL_STATES & ~states;
        if (timeline->has_states && profile->first_names[i] == i)
            history->ribbon = vp_ribbon_of_thread(
                profile, vp_states_spells(profile, i, VP_ALL_TIME), history->has_ticks);
    }
    if (timeline->has_states) {
        vp_timeline_add_cores(timeline, recorded);
        vp_timeline_add_gaps(timeline);
    }
}

static gboolean is_narrowed(const VpSelection *selection)
{
    const VpFilter *filter = selection->filter;
    const VpProfile *profile = selection->profile;
    const VpEvent *event = vp_selection_event(selection);
    gboolean is_time =
        event->states || selection->event == VP_ALL_EVENTS ||
        selection->event == vp_profile_wait_event(profile) ||
        (selection->event == vp_profile_default_event(profile) && vp_event_follows_cpu(event));
    return !is_time || filter->dsos || filter->symbols || filter->zone ||
           filter->ticks != VP_TICKS_ANY || filter->focus_function || filter->focus_binary;
}

static Builder begin(VpTimeline *timeline, History **by_thread)
{
    const VpSelection *selection = timeline->selection;
    const VpProfile *profile = timeline->profile;
    const VpEvent *event = vp_selection_event(selection);
    Builder builder = {timeline, by_thread, selection->event, vp_profile_wait_event(profile)};
    if (vp_event_lasts(event) && !event->states)
        builder.band_event = selection->event;
    if (vp_event_lasts(event) || selection->event == VP_ALL_EVENTS)
        builder.bar_event = vp_profile_default_event(profile);
    if (vp_event_lasts(vp_profile_event(profile, builder.bar_event)))
        builder.bar_event = builder.band_event; /* there is nothing else, and so no bars */
    builder.selected_band_event = event->states ? selection->event : builder.band_event;
    builder.goes_by_threads = (timeline->has_states || event->states) && !timeline->is_narrowed;
    return builder;
}

VpTimeline *vp_timeline_new(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    VpTimeline *timeline = g_atomic_rc_box_new0(VpTimeline);
    timeline->profile = vp_profile_ref(profile);
    timeline->selection = vp_selection_ref(selection);
    timeline->span = (VpSpan){0, profile->end_ns - profile->start_ns};
    timeline->histories = g_ptr_array_new_with_free_func(history_free);
    timeline->gauges = vp_gauges_new(profile, selection->filter);
    timeline->lanes = g_array_new(FALSE, FALSE, sizeof(VpLane));
    timeline->cores = g_ptr_array_new();
    if (timeline->span.to == 0)
        return timeline;

    g_autofree History **by_thread = g_new0(History *, profile->threads.len);
    timeline->has_states = vp_profile_has_states(profile);
    timeline->is_narrowed = is_narrowed(selection);
    Builder builder = begin(timeline, by_thread);
    add_zones(&builder);
    if (timeline->has_states || vp_selection_event(selection)->states)
        add_states(&builder, selection);
    if (vp_selection_event(selection)->heap)
        add_heap(&builder, selection);
    else
        add_samples(&builder, selection);
    vp_timeline_add_lanes(timeline);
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
    g_ptr_array_unref(timeline->cores);
    vp_coverage_clear(&timeline->gaps);
    g_clear_pointer(&timeline->witness, vp_witness_free);
    vp_selection_unref(timeline->selection);
    vp_profile_unref(timeline->profile);
}

void vp_timeline_unref(VpTimeline *timeline)
{
    g_atomic_rc_box_release_full(timeline, timeline_clear);
}

static double sum_until(const VpSums *sums, double time)
{
    guint passed = VP_BISECT(i, 0, sums->len, sums->at[i].time <= time);
    return passed ? sums->at[passed - 1].value : 0;
}

double vp_sums_within(const VpSums *sums, VpSpan span)
{
    return sum_until(sums, span.to) - sum_until(sums, span.from - 1);
}

gboolean vp_timeline_zone_is_tick(const VpTimeline *timeline, guint32 zone)
{
    const VpProfile *profile = timeline->profile;
    const VpZoneKind *kind = &profile->zone_kinds.at[profile->zones.at[zone].kind];
    return kind->flags & (VP_ZONE_IS_TICK | VP_ZONE_IS_FOUND) || kind->budget_ns;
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
