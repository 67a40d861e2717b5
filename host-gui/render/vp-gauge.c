#include "vp-gauge.h"

#include "vp-bisect.h"
#include "vp-memory-gauges.h"

#include <math.h>

#define MOST_ROWS_IN_CARD 4

VpSeries *vp_series_new(char *name)
{
    VpSeries *series = g_new(VpSeries, 1);
    *series = (VpSeries){name, g_array_new(FALSE, FALSE, sizeof(VpPoint))};
    return series;
}

static void series_free(gpointer data)
{
    VpSeries *series = data;
    g_array_unref(series->points);
    g_free(series->name);
    g_free(series);
}

static void gauge_free(gpointer data)
{
    VpGauge *gauge = data;
    g_ptr_array_unref(gauge->series);
    g_clear_pointer(&gauge->sum, series_free);
    g_clear_pointer(&gauge->aside, series_free);
    g_free(gauge);
}

VpGauge *vp_gauge_add(GPtrArray *gauges, const VpTrackKind *kind)
{
    VpGauge *gauge = g_new(VpGauge, 1);
    *gauge = (VpGauge){
        .name = kind->name,
        .kind = kind,
        .series = g_ptr_array_new_with_free_func(series_free),
        .sum = kind->flags & VP_LEVEL_ADDS_UP ? vp_series_new(NULL) : NULL,
        .low = kind->flags & VP_LEVEL_NO_ZERO ? INFINITY : 0,
        .high = -INFINITY,
    };
    g_ptr_array_add(gauges, gauge);
    return gauge;
}

/* The kind of the lane that a track is drawn in. */
static enum vp_track_kind lane_kind(const VpTrack *track)
{
    const VpTrackKind *own = &VP_TRACK_KINDS[track->kind];
    return own->flags & VP_LEVEL_LIMIT ? own->limited : track->kind;
}

/* Each of a program's tracks has a gauge to itself; others join those of their kind. */
static VpGauge *find_gauge(GPtrArray *gauges, VpGauge **by_kind, const VpTrack *track)
{
    const VpTrackKind *kind = &VP_TRACK_KINDS[lane_kind(track)];
    VpGauge **shared = &by_kind[lane_kind(track)];
    gboolean alone = kind->flags & VP_LEVEL_OF_PROGRAM;
    if (*shared && !alone)
        return *shared;
    VpGauge *gauge = vp_gauge_add(gauges, kind);
    if (alone && *track->name)
        gauge->name = track->name;
    return *shared = gauge;
}

static VpSeries *add_series(VpGauge *gauge, const VpTrack *track)
{
    const VpTrackKind *kind = &VP_TRACK_KINDS[track->kind];
    char *name = *track->name && kind->flags & VP_LEVEL_NAMED
                     ? g_strdup(track->name)
                     : g_strdup_printf("%s %u", kind->part, track->index);
    VpSeries *series = vp_series_new(name);
    series->limit = (kind->flags & VP_LEVEL_LIMIT) != 0;
    g_ptr_array_add(gauge->series, series);
    return series;
}

static VpPoint *last_point(const VpSeries *series)
{
    GArray *points = series->points;
    return points->len ? &g_array_index(points, VpPoint, points->len - 1) : NULL;
}

void vp_series_set(VpSeries *series, VpPoint point)
{
    VpPoint *last = last_point(series);
    if (last && last->time == point.time)
        *last = point;
    else
        g_array_append_val(series->points, point);
}

static void add_point(VpGauge *gauge, VpSeries *series, VpPoint point)
{
    double change = point.value - (last_point(series) ? last_point(series)->value : 0);
    g_array_append_val(series->points, point);
    if (!gauge->sum)
        return;
    VpPoint *sum = last_point(gauge->sum);
    point.value = change + (sum ? sum->value : 0);
    vp_series_set(gauge->sum, point);
}

static void widen_scale(gpointer series, gpointer data)
{
    VpGauge *gauge = data;
    const GArray *points = ((VpSeries *)series)->points;
    for (guint i = 0; i < points->len; i++) {
        gauge->low = MIN(gauge->low, g_array_index(points, VpPoint, i).value);
        gauge->high = MAX(gauge->high, g_array_index(points, VpPoint, i).value);
    }
}

static int compare_kinds(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE((*(VpGauge *const *)a)->kind, (*(VpGauge *const *)b)->kind);
}

/* Plain memory gives way to the parts, where a process has those. */
static gboolean has_plain_lane(const VpTrack *track, GHashTable *split_pids)
{
    if (track->kind >= VP_TRACK_KIND_COUNT || VP_TRACK_KINDS[track->kind].flags & VP_LEVEL_LAYER)
        return FALSE;
    return track->kind == VP_TRACK_MEMORY
               ? !g_hash_table_contains(split_pids, GUINT_TO_POINTER(track->index))
               : VP_TRACK_KINDS[lane_kind(track)].name != NULL;
}

GPtrArray *vp_gauges_new(const VpProfile *profile, const VpFilter *filter)
{
    g_autoptr(GHashTable) split_pids = g_hash_table_new(NULL, NULL);
    for (guint32 i = 0; i < profile->tracks.len; i++)
        if (profile->tracks.at[i].kind == VP_TRACK_RESIDENT_HEAP)
            g_hash_table_add(split_pids, GUINT_TO_POINTER(profile->tracks.at[i].index));

    GPtrArray *gauges = g_ptr_array_new_with_free_func(gauge_free);
    VpGauge *by_kind[VP_TRACK_KIND_COUNT] = {0};
    g_autofree VpGauge **gauge_of = g_new0(VpGauge *, profile->tracks.len);
    g_autofree VpSeries **series_of = g_new0(VpSeries *, profile->tracks.len);
    for (guint32 i = 0; i < profile->readings.len; i++) {
        const VpReading *reading = &profile->readings.at[i];
        const VpTrack *track = &profile->tracks.at[reading->track];
        if (!has_plain_lane(track, split_pids))
            continue;
        if (!gauge_of[reading->track]) {
            gauge_of[reading->track] = find_gauge(gauges, by_kind, track);
            series_of[reading->track] = add_series(gauge_of[reading->track], track);
        }
        add_point(gauge_of[reading->track], series_of[reading->track],
                  (VpPoint){vp_time_since_start(profile, reading->time_ns), reading->value});
    }
    g_ptr_array_sort(gauges, compare_kinds);
    vp_gauges_add_live_heap(gauges, profile, filter);
    vp_gauges_add_resident(gauges, profile, filter);
    for (guint i = 0; i < gauges->len; i++) {
        VpGauge *gauge = gauges->pdata[i];
        if (gauge->sum)
            widen_scale(gauge->sum, gauge);
        else
            g_ptr_array_foreach(gauge->series, widen_scale, gauge);
    }
    return gauges;
}

guint vp_series_seek(const VpSeries *series, double time)
{
    return VP_BISECT(i, 0, series->points->len,
                     g_array_index(series->points, VpPoint, i).time <= time);
}

/* NAN before the first point. */
static double value_at(const VpSeries *series, double time)
{
    guint passed = vp_series_seek(series, time);
    return passed ? g_array_index(series->points, VpPoint, passed - 1).value : NAN;
}

static char *format(const VpGauge *gauge, double value)
{
    return isnan(value) ? g_strdup("–") : vp_amount_text(gauge->kind->unit, value);
}

static char *format_at(const VpGauge *gauge, const VpSeries *series, double time)
{
    return format(gauge, value_at(series, time));
}

/* From the top, as they are drawn. */
static void add_layers(VpCard *card, const VpGauge *gauge, double time)
{
    VpSeries **layers = (VpSeries **)gauge->series->pdata;
    for (guint i = gauge->series->len; i-- > 0;) {
        double part = value_at(layers[i], time) - (i ? value_at(layers[i - 1], time) : 0);
        vp_card_add(card, layers[i]->name, format(gauge, part), NULL);
        vp_card_add_swatch(card, layers[i]->hue);
    }
    vp_card_add(card, "In all", format_at(gauge, layers[gauge->series->len - 1], time), NULL);
    if (gauge->aside)
        vp_card_add(card, gauge->aside->name, format_at(gauge, gauge->aside, time), NULL);
}

VpCard *vp_gauge_card(const VpGauge *gauge, double time)
{
    VpCard *card = vp_card_new(gauge->name, NULL);
    if (gauge->is_stacked) {
        add_layers(card, gauge, time);
        return card;
    }
    if (gauge->sum) {
        GString *parts = g_string_new(NULL);
        for (guint i = 0; i < MIN(gauge->series->len, 16); i++) {
            g_autofree char *part = format_at(gauge, gauge->series->pdata[i], time);
            g_string_append_printf(parts, i ? " + %s" : "%s", part);
        }
        vp_card_add(card, "All cores", format_at(gauge, gauge->sum, time),
                    g_string_free(parts, FALSE));
        return card;
    }
    g_autofree char *previous = NULL;
    for (guint i = 0, rows = 0; i < gauge->series->len && rows < MOST_ROWS_IN_CARD; i++) {
        const VpSeries *series = gauge->series->pdata[i];
        g_autofree char *value = format_at(gauge, series, time);
        if (gauge->kind->flags & VP_LEVEL_OFTEN_EQUAL && g_strcmp0(value, previous) == 0)
            continue;
        vp_card_add(card, series->name, g_strdup(value), NULL);
        g_free(previous);
        previous = g_steal_pointer(&value);
        rows++;
    }
    return card;
}
