#include "vp-gauge.h"

#include "vp-bisect.h"
#include <math.h>

#define MOST_ROWS_IN_CARD 4

static VpSeries *series_new(char *name, gboolean limit)
{
    VpSeries *series = g_new(VpSeries, 1);
    *series = (VpSeries){name, g_array_new(FALSE, FALSE, sizeof(VpPoint)), limit};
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
    g_free(gauge);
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
    VpGauge *gauge = g_new(VpGauge, 1);
    *gauge = (VpGauge){
        .name = alone && *track->name ? track->name : kind->name,
        .kind = kind,
        .series = g_ptr_array_new_with_free_func(series_free),
        .sum = kind->flags & VP_LEVEL_ADDS_UP ? series_new(NULL, FALSE) : NULL,
        .low = kind->flags & VP_LEVEL_NO_ZERO ? INFINITY : 0,
        .high = -INFINITY,
    };
    g_ptr_array_add(gauges, gauge);
    return *shared = gauge;
}

static VpSeries *add_series(VpGauge *gauge, const VpTrack *track)
{
    const VpTrackKind *kind = &VP_TRACK_KINDS[track->kind];
    char *name = *track->name && kind->flags & VP_LEVEL_NAMED
                     ? g_strdup(track->name)
                     : g_strdup_printf("%s %u", kind->part, track->index);
    VpSeries *series = series_new(name, (kind->flags & VP_LEVEL_LIMIT) != 0);
    g_ptr_array_add(gauge->series, series);
    return series;
}

static VpPoint *last_point(const VpSeries *series)
{
    GArray *points = series->points;
    return points->len ? &g_array_index(points, VpPoint, points->len - 1) : NULL;
}

static void add_point(VpGauge *gauge, VpSeries *series, VpPoint point)
{
    double change = point.value - (last_point(series) ? last_point(series)->value : 0);
    g_array_append_val(series->points, point);
    if (!gauge->sum)
        return;
    VpPoint *sum = last_point(gauge->sum);
    point.value = change + (sum ? sum->value : 0);
    if (sum && sum->time == point.time)
        *sum = point;
    else
        g_array_append_val(gauge->sum->points, point);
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

GPtrArray *vp_gauges_new(const VpProfile *profile)
{
    GPtrArray *gauges = g_ptr_array_new_with_free_func(gauge_free);
    VpGauge *by_kind[VP_TRACK_KIND_COUNT] = {0};
    g_autofree VpGauge **gauge_of = g_new0(VpGauge *, profile->tracks.len);
    g_autofree VpSeries **series_of = g_new0(VpSeries *, profile->tracks.len);
    for (guint32 i = 0; i < profile->readings.len; i++) {
        const VpReading *reading = &profile->readings.at[i];
        const VpTrack *track = &profile->tracks.at[reading->track];
        if (track->kind >= VP_TRACK_KIND_COUNT || !VP_TRACK_KINDS[lane_kind(track)].name)
            continue;
        if (!gauge_of[reading->track]) {
            gauge_of[reading->track] = find_gauge(gauges, by_kind, track);
            series_of[reading->track] = add_series(gauge_of[reading->track], track);
        }
        add_point(gauge_of[reading->track], series_of[reading->track],
                  (VpPoint){vp_time_since_start(profile, reading->time_ns), reading->value});
    }
    for (guint i = 0; i < gauges->len; i++) {
        VpGauge *gauge = gauges->pdata[i];
        if (gauge->sum)
            widen_scale(gauge->sum, gauge);
        else
            g_ptr_array_foreach(gauge->series, widen_scale, gauge);
    }
    g_ptr_array_sort(gauges, compare_kinds);
    return gauges;
}

guint vp_series_seek(const VpSeries *series, double time)
{
    return VP_BISECT(i, 0, series->points->len,
                     g_array_index(series->points, VpPoint, i).time <= time);
}

static char *format_at(const VpGauge *gauge, const VpSeries *series, double time)
{
    guint passed = vp_series_seek(series, time);
    return passed ? vp_amount_text(gauge->kind->unit,
                                   g_array_index(series->points, VpPoint, passed - 1).value)
                  : g_strdup("–");
}

VpCard *vp_gauge_card(const VpGauge *gauge, double time)
{
    VpCard *card = vp_card_new(gauge->name, NULL);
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
