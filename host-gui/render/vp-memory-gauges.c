#include "vp-memory-gauges.h"

#include <math.h>

/* Beyond this many blocks, the recording is cut into as many slots, and each keeps only its lowest,
 * its highest and its last value. */
#define MOST_SLOTS 65536
/* Readings that lie closer than this are of one round. */
#define ROUND_NS 500000000

enum {
    LAYERS = VP_TRACK_RESIDENT_REST - VP_TRACK_RESIDENT_HEAP + 1
};

static const VpTrackKind LIVE_HEAP = {"Live heap", .unit = VP_UNIT_BYTES, .hue = 1};
static const VpTrackKind RESIDENT = {"Resident", .unit = VP_UNIT_KIBIBYTES};

typedef struct {
    VpSeries *series;
    double slot_ns;
    double from; /* of the open slot, as are these: */
    VpPoint low, high, last;
} Outline;

static void close_slot(Outline *outline)
{
    gboolean rises = outline->low.time <= outline->high.time;
    vp_series_set(outline->series, rises ? outline->low : outline->high);
    vp_series_set(outline->series, rises ? outline->high : outline->low);
    vp_series_set(outline->series, outline->last);
}

static void add_to_outline(Outline *outline, VpPoint point)
{
    if (point.time >= outline->from + outline->slot_ns) {
        close_slot(outline);
        outline->from = point.time;
        outline->low = outline->high = point;
    }
    outline->low = point.value < outline->low.value ? point : outline->low;
    outline->high = point.value > outline->high.value ? point : outline->high;
    outline->last = point;
}

static int compare_points(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(((const VpPoint *)a)->time, ((const VpPoint *)b)->time);
}

static VpPoint change_at(const VpProfile *profile, guint64 time_ns, const VpBlock *block)
{
    return (VpPoint){MAX(vp_time_since_start(profile, time_ns), 0), block->bytes};
}

/* Merges the births, which are in order already, with the ends. What happens at one time makes one
 * point, so that a block that replaces another shows no spike. */
static void trace_blocks(Outline *outline, const VpProfile *profile, const guint8 *admitted)
{
    const VpBlock *block = profile->blocks.at, *past = block + profile->blocks.len;
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(VpPoint));
    for (const VpBlock *each = block; each < past; each++) {
        VpPoint end = change_at(profile, each->ended_ns, each);
        if (admitted[each->thread] && each->ended_ns != VP_STILL_LIVE)
            g_array_append_val(ends, end);
    }
    g_array_sort(ends, compare_points);
    VpPoint live = {0};
    for (guint ended = 0; block < past || ended < ends->len;) {
        VpPoint birth =
            block < past ? change_at(profile, block->born_ns, block) : (VpPoint){INFINITY};
        VpPoint end = ended < ends->len ? g_array_index(ends, VpPoint, ended) : (VpPoint){INFINITY};
        if (MIN(birth.time, end.time) > live.time) {
            add_to_outline(outline, live);
            live.time = MIN(birth.time, end.time);
        }
        if (block < past && birth.time <= end.time) {
            live.value += admitted[block++->thread] ? birth.value : 0;
        } else {
            live.value -= end.value;
            ended++;
        }
    }
    add_to_outline(outline, live);
}

void vp_gauges_add_live_heap(GPtrArray *gauges, const VpProfile *profile, const VpFilter *filter)
{
    /* Without a block, a line at zero would claim to know. */
    if (!profile->blocks.len)
        return;
    Outline outline = {vp_series_new(g_strdup("Allocated and not freed"))};
    if (profile->blocks.len > MOST_SLOTS)
        outline.slot_ns = (double)(profile->end_ns - profile->start_ns) / MOST_SLOTS;
    g_autofree guint8 *admitted = g_malloc(profile->threads.len);
    for (guint32 i = 0; i < profile->threads.len; i++)
        admitted[i] = vp_filter_admits_thread(filter, &profile->threads.at[i]);
    trace_blocks(&outline, profile, admitted);
    close_slot(&outline);
    VpGauge *gauge = vp_gauge_add(gauges, &LIVE_HEAP);
    gauge->is_lead = TRUE;
    g_ptr_array_add(gauge->series, outline.series);
}

typedef struct {
    double parts[LAYERS];
    const VpReading *last;
} Process;

typedef struct {
    const VpProfile *profile;
    VpGauge *gauge;
    GHashTable *processes; /* by pid */
    double sums[LAYERS];
} Layers;

static gboolean is_layer(const VpTrack *track)
{
    return track->kind < VP_TRACK_KIND_COUNT && VP_TRACK_KINDS[track->kind].flags & VP_LEVEL_LAYER;
}

/* NULL if the reading is no layer's, or its process is left out. */
static Process *process_of(const Layers *layers, const VpReading *reading)
{
    const VpTrack *track = &layers->profile->tracks.at[reading->track];
    return is_layer(track) ? g_hash_table_lookup(layers->processes, GUINT_TO_POINTER(track->index))
                           : NULL;
}

static void list_processes(Layers *layers, const VpFilter *filter)
{
    const VpProfile *profile = layers->profile;
    gboolean admits_all = !filter->comms && !filter->pids && !filter->tids;
    g_autoptr(GHashTable) admitted = g_hash_table_new(NULL, NULL);
    for (guint32 i = 0; i < profile->threads.len; i++)
        if (vp_filter_admits_thread(filter, &profile->threads.at[i]))
            g_hash_table_add(admitted, GUINT_TO_POINTER(profile->threads.at[i].pid));
    for (guint32 i = 0; i < profile->tracks.len; i++) {
        gpointer pid = GUINT_TO_POINTER(profile->tracks.at[i].index);
        if (is_layer(&profile->tracks.at[i]) &&
            (admits_all || g_hash_table_contains(admitted, pid)))
            g_hash_table_insert(layers->processes, pid, g_new0(Process, 1));
    }
}

static void set_part(Layers *layers, Process *process, int layer, double value, guint64 time_ns)
{
    layers->sums[layer] += value - process->parts[layer];
    process->parts[layer] = value;
    VpPoint point = {vp_time_since_start(layers->profile, time_ns), 0};
    for (int i = 0; i < LAYERS; i++) {
        point.value += layers->sums[i];
        vp_series_set(layers->gauge->series->pdata[i], point);
    }
}

/* A process has ended by the first round of readings that lacks it. `quiet` has those whose last
 * reading has been passed, oldest first. */
static void drop_ended(Layers *layers, GQueue *quiet, guint64 time_ns)
{
    while (quiet->head && time_ns - ((Process *)quiet->head->data)->last->time_ns > ROUND_NS) {
        Process *process = g_queue_pop_head(quiet);
        for (int layer = 0; layer < LAYERS; layer++)
            set_part(layers, process, layer, 0, time_ns);
    }
}

static void add_readings(Layers *layers)
{
    const VpProfile *profile = layers->profile;
    g_auto(GQueue) quiet = G_QUEUE_INIT;
    for (guint32 i = 0; i < profile->readings.len; i++) {
        const VpReading *reading = &profile->readings.at[i];
        const VpTrack *track = &profile->tracks.at[reading->track];
        Process *process = process_of(layers, reading);
        if (is_layer(track) || track->kind == VP_TRACK_AVAILABLE)
            drop_ended(layers, &quiet, reading->time_ns);
        if (track->kind == VP_TRACK_AVAILABLE) {
            VpGauge *gauge = layers->gauge;
            gauge->aside = gauge->aside ?: vp_series_new(g_strdup("Left on the robot"));
            vp_series_set(gauge->aside, (VpPoint){vp_time_since_start(profile, reading->time_ns),
                                                  reading->value});
        }
        if (!process)
            continue;
        set_part(layers, process, (int)track->kind - VP_TRACK_RESIDENT_HEAP, MAX(reading->value, 0),
                 reading->time_ns);
        if (reading == process->last)
            g_queue_push_tail(&quiet, process);
    }
}

void vp_gauges_add_resident(GPtrArray *gauges, const VpProfile *profile, const VpFilter *filter)
{
    g_autoptr(GHashTable) processes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Layers layers = {profile, .processes = processes};
    list_processes(&layers, filter);
    gboolean has_any = FALSE;
    for (guint32 i = 0; i < profile->readings.len; i++) {
        Process *process = process_of(&layers, &profile->readings.at[i]);
        if (process)
            process->last = &profile->readings.at[i];
        has_any |= process != NULL;
    }
    if (!has_any)
        return;
    layers.gauge = vp_gauge_add(gauges, &RESIDENT);
    layers.gauge->is_stacked = layers.gauge->is_lead = TRUE;
    for (int i = 0; i < LAYERS; i++) {
        const VpTrackKind *kind = &VP_TRACK_KINDS[VP_TRACK_RESIDENT_HEAP + i];
        VpSeries *layer = vp_series_new(g_strdup(kind->name));
        layer->hue = kind->hue;
        g_ptr_array_add(layers.gauge->series, layer);
    }
    add_readings(&layers);
}
