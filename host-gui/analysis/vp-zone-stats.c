#include "vp-zone-stats.h"

#include "vp-loops.h"
#include "vp-zone-cover.h"

#include <math.h>

static gboolean is_in_range(const VpSelection *selection, const VpZone *zone)
{
    const VpProfile *profile = selection->profile;
    VpBeat beat = vp_profile_zone_beat(profile, zone);
    guint64 from_ns = zone->start_ns - MIN(zone->start_ns, profile->start_ns), to_ns = from_ns;
    if (zone->flags & VP_RUN_OPEN || beat.flags & VP_BEAT_LAST || beat.missed)
        to_ns += MAX(zone->duration_ns, beat.gap_ns);
    return to_ns >= selection->filter->from_ns && from_ns < selection->filter->to_ns;
}

GPtrArray *vp_zone_runs_select(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    const VpFilter *filter = selection->filter;
    g_autoptr(VpZoneCover) cover = vp_zone_cover_new(profile, filter);

    GPtrArray *runs = g_ptr_array_new();
    for (guint32 i = 0; i < profile->zones.len; i++) {
        const VpZone *zone = &profile->zones.at[i];
        if (is_in_range(selection, zone) &&
            vp_filter_admits_thread(filter, &profile->threads.at[zone->thread]) &&
            (!cover || vp_zone_cover_holds(cover, zone->thread, zone->start_ns)))
            g_ptr_array_add(runs, &profile->zones.at[i]);
    }
    return runs;
}

static gboolean is_cpu_timed(const VpProfile *profile, const VpZone *zone)
{
    return (profile->zone_kinds.at[zone->kind].flags & VP_ZONE_IS_CPU_TIMED) != 0;
}

static gboolean encloses(const VpZone *outer, const VpZone *zone)
{
    return outer->depth < zone->depth && zone->start_ns - outer->start_ns < outer->duration_ns;
}

/* Takes a run's wall time from the run around it, and its CPU time from the nearest that has one.
 */
static void charge_parents(const VpProfile *profile, const guint32 *parents, guint32 run,
                           guint64 *self)
{
    const VpZone *zones = profile->zones.at;
    guint32 parent = parents[run];
    if (parent != VP_NONE && !is_cpu_timed(profile, &zones[parent]))
        self[parent] -= MIN(self[parent], zones[run].duration_ns);
    if (!is_cpu_timed(profile, &zones[run]))
        return;
    while (parent != VP_NONE && !is_cpu_timed(profile, &zones[parent]))
        parent = parents[parent];
    if (parent != VP_NONE)
        self[parent] -= MIN(self[parent], zones[run].cpu_ns);
}

/* For each of the profile's zones. */
static guint64 *find_self_times(const VpProfile *profile)
{
    guint64 *self = g_new(guint64, profile->zones.len);
    g_autofree guint32 *parents = g_new(guint32, profile->zones.len);
    /* By first name, the latest run plus one; so a thread without any gives VP_NONE. */
    g_autofree guint32 *latest = g_new0(guint32, profile->threads.len);
    for (guint32 i = 0; i < profile->zones.len; i++) {
        const VpZone *zone = &profile->zones.at[i];
        self[i] = vp_zone_time_ns(profile, zone);
        if (vp_profile_kind_is_found(profile, zone->kind))
            continue;
        guint32 thread = profile->first_names[zone->thread], parent = latest[thread] - 1;
        while (parent != VP_NONE && !encloses(&profile->zones.at[parent], zone))
            parent = parents[parent];
        parents[i] = parent;
        charge_parents(profile, parents, i, self);
        latest[thread] = i + 1;
    }
    return self;
}

static void row_free(gpointer row)
{
    g_array_unref(((VpZoneRow *)row)->times);
    g_array_unref(((VpZoneRow *)row)->gaps);
    g_free(row);
}

/* A row, and what only its making needs. */
typedef struct {
    VpZoneRow row;
    guint64 longest_loop, longest_open_ns, longest_ended_ns;
    VP_TABLE(guint64) last_gaps;
} Draft;

static Draft *find_draft(GPtrArray *rows, GHashTable *index, guint64 key, guint32 kind)
{
    Draft *draft = g_hash_table_lookup(index, &key);
    if (!draft) {
        draft = g_new0(Draft, 1);
        draft->row = (VpZoneRow){kind, VP_NONE, .shortest_ns = G_MAXUINT64,
                                 .times = g_array_new(FALSE, FALSE, sizeof(guint64)),
                                 .gaps = g_array_new(FALSE, FALSE, sizeof(guint64))};
        g_hash_table_insert(index, g_memdup2(&key, sizeof key), draft);
        g_ptr_array_add(rows, draft);
    }
    return draft;
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(*(const guint64 *)a, *(const guint64 *)b);
}

static int compare_rows(gconstpointer left, gconstpointer right, gpointer data)
{
    const VpProfile *profile = data;
    const VpZoneRow *a = *(VpZoneRow *const *)left, *b = *(VpZoneRow *const *)right;
    int order = a->thread == VP_NONE ? 0
                                     : VP_COMPARE(profile->threads.at[a->thread].tid,
                                                  profile->threads.at[b->thread].tid);
    return order ? order : VP_COMPARE(b->total_ns, a->total_ns);
}

static void add_beat(Draft *draft, const VpProfile *profile, const VpZone *zone)
{
    VpZoneRow *row = &draft->row;
    const VpBeat *beat = &profile->beats.at[zone->beat];
    const VpLoop *loop = &profile->loops.at[beat->loop];
    row->started_late += beat->delay_ns > 0;
    row->missed += beat->missed;
    if (beat->flags & VP_BEAT_STALLED)
        row->stalled_ns = MAX(row->stalled_ns, beat->gap_ns);
    if (loop->period_ns && loop->count > draft->longest_loop) {
        draft->longest_loop = loop->count;
        row->period_ns = loop->period_ns;
    }
    if (beat->flags & VP_BEAT_IN_DOUBT)
        return;
    if (beat->flags & VP_BEAT_LAST || zone->flags & VP_RUN_BEGAN_EARLIER)
        vp_table_add(draft->last_gaps, beat->gap_ns);
    else
        g_array_append_val(row->gaps, beat->gap_ns);
}

static void add_open_run(Draft *draft, const VpProfile *profile, const VpZone *zone)
{
    VpZoneRow *row = &draft->row;
    row->open++;
    if (!profile->zone_kinds.at[zone->kind].budget_ns)
        draft->longest_open_ns = MAX(draft->longest_open_ns, zone->duration_ns);
    else if (vp_profile_zone_overrun(profile, zone))
        row->hung_ns = MAX(row->hung_ns, zone->duration_ns);
}

guint64 vp_deviation(const GArray *values)
{
    double sum = 0, squares = 0;
    for (guint i = 0; i < values->len; i++)
        sum += (double)g_array_index(values, guint64, i);
    for (guint i = 0; i < values->len; i++)
        squares += pow((double)g_array_index(values, guint64, i) - sum / values->len, 2);
    return values->len ? (guint64)sqrt(squares / values->len) : 0;
}

static guint64 percentile(const GArray *values, double percent)
{
    return values->len ? g_array_index(values, guint64, vp_percentile_rank(values->len, percent))
                       : 0;
}

/* A gap that the recording cuts says something only once it is longer than is usual. */
static void finish_row(Draft *draft)
{
    VpZoneRow *row = &draft->row;
    g_array_sort(row->times, compare_times);
    g_array_sort(row->gaps, compare_times);
    if (draft->longest_open_ns > draft->longest_ended_ns)
        row->hung_ns = draft->longest_open_ns;
    row->jitter_ns = vp_deviation(row->gaps);
    guint64 usual_ns = percentile(row->gaps, 50);
    for (guint32 i = 0; i < draft->last_gaps.len; i++)
        if (draft->last_gaps.at[i] > usual_ns)
            g_array_append_val(row->gaps, draft->last_gaps.at[i]);
    g_array_sort(row->gaps, compare_times);
    g_free(draft->last_gaps.at);
}

static GPtrArray *make_rows(VpProfile *profile, const GPtrArray *runs, const guint64 *self,
                            gboolean by_thread)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(row_free);
    g_autoptr(GHashTable) index = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint i = 0; i < runs->len; i++) {
        const VpZone *zone = runs->pdata[i];
        guint64 tid = by_thread ? (guint32)profile->threads.at[zone->thread].tid : 0;
        /* GLib before 2.76 hashes only the low half. */
        Draft *draft = find_draft(rows, index, tid << 32 | (zone->kind ^ tid), zone->kind);
        VpZoneRow *row = &draft->row;
        guint64 time_ns = vp_zone_time_ns(profile, zone);
        g_array_append_val(row->times, time_ns);
        row->thread = by_thread ? zone->thread : VP_NONE;
        row->total_ns += time_ns;
        row->self_ns += self[zone - profile->zones.at];
        row->shortest_ns = zone->flags ? row->shortest_ns : MIN(row->shortest_ns, time_ns);
        row->late += vp_profile_zone_is_late(profile, zone);
        if (zone->flags & VP_RUN_OPEN)
            add_open_run(draft, profile, zone);
        else
            draft->longest_ended_ns = MAX(draft->longest_ended_ns, zone->duration_ns);
        if (zone->beat != VP_NONE)
            add_beat(draft, profile, zone);
    }
    for (guint i = 0; i < rows->len; i++)
        finish_row(rows->pdata[i]);
    g_ptr_array_sort_with_data(rows, compare_rows, profile);
    return rows;
}

VpZoneStats *vp_zone_stats_new(const VpSelection *selection)
{
    g_autoptr(GPtrArray) runs = vp_zone_runs_select(selection);
    g_autofree guint64 *self = find_self_times(selection->profile);
    VpZoneStats *stats = g_atomic_rc_box_new0(VpZoneStats);
    stats->selection = vp_selection_ref(selection);
    stats->overall = make_rows(selection->profile, runs, self, FALSE);
    stats->by_thread = make_rows(selection->profile, runs, self, TRUE);
    for (guint i = 0; i < stats->overall->len; i++) {
        const VpZoneRow *row = stats->overall->pdata[i];
        stats->ticks +=
            vp_zone_row_has(selection->profile, row, VP_ZONE_LATE) ? row->times->len : 0;
        stats->late += row->late;
        stats->missed += row->missed;
    }
    return stats;
}

VpZoneStats *vp_zone_stats_ref(const VpZoneStats *stats)
{
    return g_atomic_rc_box_acquire((VpZoneStats *)stats);
}

static void stats_clear(gpointer data)
{
    VpZoneStats *stats = data;
    vp_selection_unref(stats->selection);
    g_ptr_array_unref(stats->overall);
    g_ptr_array_unref(stats->by_thread);
}

void vp_zone_stats_unref(VpZoneStats *stats)
{
    g_atomic_rc_box_release_full(stats, stats_clear);
}

guint64 vp_percentile_rank(guint64 count, double percent)
{
    /* A percentage such as 99.9 is not exact, and must not tip a whole rank over. */
    double rank = ceil(percent * (double)count / 100 - 1e-7);
    return (guint64)CLAMP(rank, 1, (double)count) - 1;
}

static const struct {
    const char *title;
    double percentile;
} FIGURES[VP_ZONE_FIGURE_COUNT] = {
    [VP_ZONE_COUNT] = {"Count"},         [VP_ZONE_LATE] = {"Late"},
    [VP_ZONE_TOTAL] = {"Total"},         [VP_ZONE_SELF] = {"Self"},
    [VP_ZONE_MEAN] = {"Mean"},           [VP_ZONE_MIN] = {"Min"},
    [VP_ZONE_P50] = {"p50", 50},         [VP_ZONE_P90] = {"p90", 90},
    [VP_ZONE_P99] = {"p99", 99},         [VP_ZONE_MAX] = {"Max", 100},
    [VP_ZONE_MISSED] = {"Missed"},       [VP_ZONE_PERIOD] = {"Period"},
    [VP_ZONE_JITTER] = {"Jitter"},       [VP_ZONE_GAP_P50] = {"Gap p50", 50},
    [VP_ZONE_GAP_P99] = {"Gap p99", 99}, [VP_ZONE_GAP_MAX] = {"Max gap", 100},
};

const char *vp_zone_figure_title(VpZoneFigure figure)
{
    return FIGURES[figure].title;
}

gboolean vp_zone_figure_is_time(VpZoneFigure figure)
{
    return figure != VP_ZONE_COUNT && figure != VP_ZONE_LATE && figure != VP_ZONE_MISSED;
}

gboolean vp_zone_row_has(const VpProfile *profile, const VpZoneRow *row, VpZoneFigure figure)
{
    const VpZoneKind *kind = &profile->zone_kinds.at[row->kind];
    if (figure == VP_ZONE_LATE)
        return kind->budget_ns || kind->flags & VP_ZONE_IS_TICK;
    if (figure >= VP_ZONE_GAP_P50)
        return row->gaps->len > 0;
    return figure < VP_ZONE_MISSED || row->period_ns;
}

guint64 vp_zone_row_figure(const VpZoneRow *row, VpZoneFigure figure)
{
    switch (figure) {
    case VP_ZONE_COUNT:
        return row->times->len;
    case VP_ZONE_LATE:
        return row->late;
    case VP_ZONE_TOTAL:
        return row->total_ns;
    case VP_ZONE_SELF:
        return row->self_ns;
    case VP_ZONE_MEAN:
        return row->total_ns / row->times->len;
    case VP_ZONE_MIN:
        return MIN(row->shortest_ns, percentile(row->times, 50));
    case VP_ZONE_MISSED:
        return row->missed;
    case VP_ZONE_PERIOD:
        return row->period_ns;
    case VP_ZONE_JITTER:
        return row->period_ns ? row->jitter_ns : 0;
    default:
        return percentile(figure < VP_ZONE_MISSED ? row->times : row->gaps,
                          FIGURES[figure].percentile);
    }
}
