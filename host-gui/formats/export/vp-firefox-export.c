/* Version 24 of the Gecko profile format, which the Firefox Profiler upgrades as it loads. */
#include "vp-even-samples.h"
#include "vp-exporters.h"
#include "vp-json.h"
#include "vp-sample-cursor.h"
#include "vp-stack-table.h"
#include "vp-writer.h"

enum {
    CATEGORY_OTHER,
    CATEGORY_USER,
    CATEGORY_KERNEL,
};

static const char fixed_meta[] =
    "\"version\":24,\"shutdownTime\":null,\"processType\":0,\"stackwalk\":1,\"debug\":0,"
    "\"gcpoison\":0,\"asyncstack\":1,\"presymbolicated\":true,\"markerSchema\":[],\"categories\":["
    "{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"User\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Kernel\",\"color\":\"orange\",\"subcategories\":[\"Other\"]}]";

typedef struct {
    guint64 time_ns;
    guint32 stack;
} Moment;

/* A thread under all its names. */
typedef struct {
    gint64 key;
    VpThread thread; /* as last seen */
    GArray *moments;
} Lane;

static void lane_free(gpointer data)
{
    Lane *lane = data;
    g_array_unref(lane->moments);
    g_free(lane);
}

/* The viewer counts samples, and turns counts into times by this. */
static double interval_ns(const VpSelection *selection, VpEvenSamples even)
{
    if (selection->sample_count == 0)
        return 1e6;
    const VpEvent *event = vp_selection_event(selection);
    if (event->unit == VP_UNIT_NANOSECONDS)
        return (double)even.period;
    return 1e9 / (event->frequency ? (double)event->frequency : 1000) * (double)even.period /
           selection->sampling_period;
}

static int compare_moments(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(((const Moment *)a)->time_ns, ((const Moment *)b)->time_ns);
}

static Lane *find_lane(GPtrArray *lanes, GHashTable *by_key, VpThread thread)
{
    gint64 key = (gint64)thread.pid << 32 | thread.tid;
    Lane *lane = g_hash_table_lookup(by_key, &key);
    if (!lane) {
        lane = g_new(Lane, 1);
        *lane = (Lane){.key = key, .moments = g_array_new(FALSE, FALSE, sizeof(Moment))};
        g_ptr_array_add(lanes, lane);
        g_hash_table_insert(by_key, &lane->key, lane);
    }
    lane->thread = thread;
    return lane;
}

/* The several that a heavy sample becomes lie an interval apart. */
static GPtrArray *sort_into_lanes(const VpSelection *selection, VpEvenSamples even)
{
    GPtrArray *lanes = g_ptr_array_new_with_free_func(lane_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autofree VpEvenSamples *shares = vp_even_samples_share_out(selection, even);
    guint64 step_ns = (guint64)MIN(interval_ns(selection, even), G_MAXINT64);
    VpSampleCursor cursor = vp_sample_cursor_make(selection);
    while (vp_sample_cursor_next(&cursor)) {
        guint64 count = vp_even_samples_take_share(shares, &cursor);
        Lane *lane =
            find_lane(lanes, by_key, vp_sample_thread(selection->profile, cursor.sample->thread));
        for (Moment moment = {cursor.elapsed_ns, cursor.stack}; count > 0; count--) {
            g_array_append_val(lane->moments, moment);
            moment.time_ns += step_ns;
        }
    }
    for (guint i = 0; i < lanes->len; i++)
        g_array_sort(((Lane *)lanes->pdata[i])->moments, compare_moments);
    return lanes;
}

static void begin_table(GString *out, const char *name, const char *columns)
{
    g_auto(GStrv) names = g_strsplit(columns, " ", -1);
    g_string_append_printf(out, ",\n\"%s\":{\"schema\":{", name);
    for (guint i = 0; names[i]; i++)
        g_string_append_printf(out, "%s\"%s\":%u", i ? "," : "", names[i], i);
    g_string_append(out, "},\"data\":[");
}

static void write_samples(VpWriter *writer, const Lane *lane, VpStackTable *stacks)
{
    GString *out = writer->text;
    begin_table(out, "samples", "stack time responsiveness");
    for (guint i = 0; i < lane->moments->len && vp_writer_advance(writer, i, lane->moments->len);
         i++) {
        const Moment *moment = &g_array_index(lane->moments, Moment, i);
        vp_json_append_separator(out, i);
        g_string_append_printf(out, "[%u,", vp_stack_table_add(stacks, moment->stack));
        vp_json_append_thousandths(out, moment->time_ns / 1000);
        g_string_append(out, ",0]");
    }
    g_string_append(out, "]}");
}

/* Appends to `functions` the function of each frame that it refers to. */
static void write_stacks(VpWriter *writer, const GArray *rows, GArray *functions)
{
    GString *out = writer->text;
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL); /* frames, counted from 1 */
    begin_table(out, "stackTable", "prefix frame");
    for (guint i = 0; i < rows->len && vp_writer_advance(writer, i, rows->len); i++) {
        const VpStackRow *row = &g_array_index(rows, VpStackRow, i);
        gpointer key = GUINT_TO_POINTER(row->function);
        if (!g_hash_table_contains(numbers, key)) {
            g_array_append_val(functions, row->function);
            g_hash_table_insert(numbers, key, GUINT_TO_POINTER(functions->len));
        }
        guint frame = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key)) - 1;
        vp_json_append_separator(out, i);
        if (row->parent == VP_NONE)
            g_string_append_printf(out, "[null,%u]", frame);
        else
            g_string_append_printf(out, "[%u,%u]", row->parent, frame);
    }
    g_string_append(out, "]}");
}

static int category_of(const VpProfile *profile, guint32 function)
{
    if (profile->functions.at[function].flags & VP_FUNCTION_LABEL)
        return CATEGORY_OTHER;
    return vp_profile_function_is_kernel(profile, function) ? CATEGORY_KERNEL : CATEGORY_USER;
}

/* Frame i has string i. */
static void write_frames(VpWriter *writer, const VpProfile *profile, const GArray *functions)
{
    GString *out = writer->text;
    begin_table(out, "frameTable",
                "location relevantForJS innerWindowID implementation optimizations line column "
                "category subcategory");
    for (guint i = 0; i < functions->len && vp_writer_spill(writer); i++) {
        vp_json_append_separator(out, i);
        g_string_append_printf(out, "[%u,false,0,null,null,null,null,%d,0]", i,
                               category_of(profile, g_array_index(functions, guint32, i)));
    }
    g_string_append(out, "]},\n\"stringTable\":[");
    for (guint i = 0; i < functions->len && vp_writer_spill(writer); i++) {
        const VpFunction *function = &profile->functions.at[g_array_index(functions, guint32, i)];
        const char *binary = profile->binaries.at[function->binary].name;
        g_autofree char *location =
            function->flags & VP_FUNCTION_LABEL
                ? g_strdup(function->name)
                : g_strdup_printf("%s (in %s)", function->name, *binary ? binary : VP_UNKNOWN_NAME);
        vp_json_append_separator(out, i);
        vp_json_append_string(out, location);
    }
    g_string_append_c(out, ']');
}

static void write_lane(VpWriter *writer, const VpSelection *selection, const Lane *lane,
                       double share)
{
    GString *out = writer->text;
    g_string_append(out, "{\"name\":");
    vp_json_append_string(out, lane->thread.name);
    g_string_append(out, ",\"processName\":");
    vp_json_append_string(out, lane->thread.process_name);
    g_string_append_printf(out,
                           ",\"pid\":%d,\"tid\":%d,\"processType\":\"default\","
                           "\"registerTime\":0,\"unregisterTime\":null",
                           lane->thread.pid, lane->thread.tid);
    begin_table(out, "markers", "name startTime endTime phase category data");
    g_string_append(out, "]}");

    g_autoptr(VpStackTable) stacks = vp_stack_table_new(selection);
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(guint32));
    vp_writer_begin_stage(writer, share / 2);
    write_samples(writer, lane, stacks);
    vp_writer_begin_stage(writer, share / 2);
    write_stacks(writer, stacks->rows, functions);
    write_frames(writer, selection->profile, functions);
    g_string_append_c(out, '}');
}

static void append_meta(GString *out, const VpSelection *selection, VpEvenSamples even)
{
    const char *target = vp_profile_get_info(selection->profile, "target");
    guint64 start_unix_ns = 0;
    vp_profile_get_info_number(selection->profile, "start_unix_ns", &start_unix_ns);
    char interval_ms[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(interval_ms, sizeof interval_ms, "%.9g", interval_ns(selection, even) / 1e6);
    g_string_append_printf(out, "\"meta\":{%s,\"product\":", fixed_meta);
    vp_json_append_string(out, target ? target : "Victor Profiler");
    g_string_append_printf(out, ",\"interval\":%s,\"startTime\":", interval_ms);
    vp_json_append_thousandths(out, start_unix_ns / 1000);
    g_string_append_c(out, '}');
}

gboolean vp_firefox_export(const VpSelection *selection, GOutputStream *stream,
                           const VpProgress *progress, GCancellable *cancellable, GError **error)
{
    if (!vp_sample_cursor_check(selection, error))
        return FALSE;
    VpEvenSamples even = vp_even_samples_make(selection);
    g_autoptr(GPtrArray) lanes = sort_into_lanes(selection, even);
    double moments = (double)MAX(selection->total.period / even.period, 1);
    g_auto(VpWriter) writer = vp_writer_make(stream, progress, cancellable);
    g_string_append_c(writer.text, '{');
    append_meta(writer.text, selection, even);
    g_string_append(writer.text,
                    ",\n\"libs\":[],\"processes\":[],\"pausedRanges\":[],\"threads\":[\n");
    for (guint i = 0; i < lanes->len && vp_writer_spill(&writer); i++) {
        vp_json_append_separator(writer.text, i);
        const Lane *lane = lanes->pdata[i];
        write_lane(&writer, selection, lane, lane->moments->len / moments);
    }
    g_string_append(writer.text, "]}\n");
    return vp_writer_finish(&writer, error);
}
