/* Thermal control lowers a core's frequency limit, or takes the core offline. So may a power
 * manager or a user, and nothing records who did. Heat is named only if a sensor was hot then, or
 * warm and clearly above its lowest reading. */
#include "vp-climate.h"

#include "vp-bisect.h"
#include "vp-explain-private.h"

#define LOWERED 0.95

enum {
    HOT_MILLICELSIUS = 70000,
    WARM_MILLICELSIUS = 55000,
    RISE_MILLICELSIUS = 5000,
    MOST_CORES = 1024,
};

typedef struct {
    VP_TABLE(const VpReading *) readings;
    gint64 lowest;
} Series;

struct VpClimate {
    const VpProfile *profile;
    Series *tracks;
    VP_TABLE(const Series *) sensors;
    const Series *frequencies[MOST_CORES], *limits[MOST_CORES];
};

VpClimate *vp_climate_new(const VpProfile *profile)
{
    VpClimate *climate = g_new0(VpClimate, 1);
    climate->profile = profile;
    climate->tracks = g_new0(Series, profile->tracks.len);
    for (guint32 i = 0; i < profile->readings.len; i++) {
        const VpReading *reading = &profile->readings.at[i];
        const VpTrack *track = &profile->tracks.at[reading->track];
        Series *series = &climate->tracks[reading->track];
        if (track->kind == VP_TRACK_TEMPERATURE && !series->readings.len)
            vp_table_add(climate->sensors, series);
        else if (track->kind == VP_TRACK_FREQUENCY && track->index < MOST_CORES)
            climate->frequencies[track->index] = series;
        else if (track->kind == VP_TRACK_FREQUENCY_LIMIT && track->index < MOST_CORES)
            climate->limits[track->index] = series;
        else if (track->kind != VP_TRACK_TEMPERATURE && track->kind != VP_TRACK_ONLINE)
            continue;
        series->lowest =
            series->readings.len ? MIN(series->lowest, reading->value) : reading->value;
        vp_table_add(series->readings, reading);
    }
    return climate;
}

void vp_climate_free(VpClimate *climate)
{
    for (guint32 i = 0; i < climate->profile->tracks.len; i++)
        g_free(climate->tracks[i].readings.at);
    g_free(climate->tracks);
    g_free(climate->sensors.at);
    g_free(climate);
}

/* The index of the reading that holds at that time, or of the first. */
static guint32 reading_at(const Series *series, guint64 time_ns)
{
    guint32 after =
        VP_BISECT(i, 0, series->readings.len, series->readings.at[i]->time_ns <= time_ns);
    return after - (after > 0);
}

gint64 vp_climate_khz(const VpClimate *climate, guint32 cpu, VpInterval time)
{
    gint64 lowest = 0;
    for (guint kind = 0; kind < 2 && cpu < MOST_CORES; kind++) {
        const Series *series = kind ? climate->limits[cpu] : climate->frequencies[cpu];
        if (!series)
            continue;
        guint32 end = MIN(reading_at(series, time.to_ns) + 2, series->readings.len);
        for (guint32 i = reading_at(series, time.from_ns); i < end; i++) {
            gint64 khz = series->readings.at[i]->value;
            lowest = khz > 0 && (!lowest || khz < lowest) ? khz : lowest;
        }
    }
    return lowest;
}

/* Of the hottest sensor that supports heat, or 0. What was done about it may have cooled the robot
 * by the time of the reading that shows it. */
static gint64 find_heat(const VpClimate *climate, guint64 time_ns)
{
    gint64 heat = 0;
    for (guint32 i = 0; i < climate->sensors.len; i++) {
        const Series *sensor = climate->sensors.at[i];
        guint32 now = reading_at(sensor, time_ns);
        gint64 value =
            MAX(sensor->readings.at[now]->value, sensor->readings.at[now - (now > 0)]->value);
        if (value >= HOT_MILLICELSIUS ||
            (value >= WARM_MILLICELSIUS && value - RISE_MILLICELSIUS >= sensor->lowest))
            heat = MAX(heat, value);
    }
    return heat;
}

char *vp_climate_describe_heat(const VpClimate *climate, guint64 time_ns)
{
    gint64 heat = find_heat(climate, time_ns);
    g_autofree char *text = vp_amount_text(VP_UNIT_MILLICELSIUS, (double)heat);
    return heat ? g_strconcat(" at ", text, NULL) : NULL;
}

/* All that befell the cores in one way. */
typedef struct {
    GString *cores;
    guint32 last_track, core_count;
    VpInterval longest;
    gint64 value, full; /* the lowest limit of the longest, and the usual one */
} Episodes;

static void add_episode(Episodes *all, const VpProfile *profile, guint32 track, VpInterval time,
                        gint64 value, gint64 full)
{
    if (!all->cores)
        all->cores = g_string_new(NULL);
    if (!all->core_count || all->last_track != track)
        g_string_append_printf(all->cores, "%s%u", all->core_count++ ? ", " : "",
                               profile->tracks.at[track].index);
    all->last_track = track;
    if (time.to_ns - time.from_ns >= all->longest.to_ns - all->longest.from_ns) {
        all->longest = time;
        all->value = value;
        all->full = full;
    }
}

/* `by_heat` has those without heat, then those with it. */
static void find_episodes(const VpClimate *climate, const VpSelection *selection, guint32 track,
                          Episodes by_heat[2])
{
    const VpProfile *profile = climate->profile;
    const VpReading **at = climate->tracks[track].readings.at;
    guint32 count = climate->tracks[track].readings.len;
    gint64 full = 0;
    for (guint32 i = 0; i < count; i++)
        full = MAX(full, at[i]->value);
    for (guint32 from = 0, to = 0; from < count; from = to + 1) {
        gint64 lowest = full;
        for (to = from; to < count && (double)at[to]->value < LOWERED * (double)full; to++)
            lowest = MIN(lowest, at[to]->value);
        VpInterval time = {at[from]->time_ns, to < count ? at[to]->time_ns : profile->end_ns};
        time.to_ns = MAX(time.from_ns, time.to_ns);
        gboolean is_hot = find_heat(climate, time.from_ns) > 0;
        /* What was so from the start has only been undone, as by --keep-cores-online. */
        if (to > from && (from > 0 || is_hot) &&
            vp_selection_overlaps(selection, time.from_ns, time.to_ns))
            add_episode(&by_heat[is_hot], profile, track, time, lowest, full);
    }
}

static void add_alarm(const VpClimate *climate, const Episodes *all, gboolean is_offline,
                      VpAlarms *alarms)
{
    g_autofree char *heat = vp_climate_describe_heat(climate, all->longest.from_ns);
    g_autofree char *low = vp_amount_text(VP_UNIT_KILOHERTZ, (double)all->value);
    g_autofree char *full = vp_amount_text(VP_UNIT_KILOHERTZ, (double)all->full);
    gboolean is_one = all->core_count == 1;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s%s %s %s ", heat ? "Heat: c" : "C", is_one ? "ore" : "ores",
                    all->cores->str, is_one ? "was" : "were");
    if (is_offline)
        g_string_append(text, "taken offline");
    else
        g_string_append_printf(text, "slowed from %s to %s", full, low);
    g_string_append_printf(text, "%s, for ", heat ?: "");
    vp_words_add_time(text, all->longest.to_ns - all->longest.from_ns);
    vp_words_add_moment(g_string_append(text, " from "), climate->profile, all->longest.from_ns);
    VpAlarm alarm = {heat ? VP_ALARM_HEAT : VP_ALARM_THROTTLE, all->longest,
                     .sentence = g_string_free(g_string_append_c(text, '.'), FALSE)};
    vp_table_add(*alarms, alarm);
}

void vp_climate_add_alarms(const VpClimate *climate, const VpSelection *selection, VpAlarms *alarms)
{
    static const enum vp_track_kind KINDS[] = {VP_TRACK_FREQUENCY_LIMIT, VP_TRACK_ONLINE};
    for (guint kind = 0; kind < G_N_ELEMENTS(KINDS); kind++) {
        Episodes by_heat[2] = {0};
        for (guint32 track = 0; track < climate->profile->tracks.len; track++)
            if (climate->profile->tracks.at[track].kind == KINDS[kind])
                find_episodes(climate, selection, track, by_heat);
        for (guint i = 0; i < G_N_ELEMENTS(by_heat); i++) {
            if (!by_heat[i].cores)
                continue;
            add_alarm(climate, &by_heat[i], KINDS[kind] == VP_TRACK_ONLINE, alarms);
            g_string_free(by_heat[i].cores, TRUE);
        }
    }
}
