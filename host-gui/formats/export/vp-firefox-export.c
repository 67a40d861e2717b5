/* Version 24 of the Gecko profile format, which the Firefox Profiler upgrades as it loads. */
#include "vp-even-samples.h"
#include "vp-exporters.h"
#include "vp-json.h"
#include "vp-sample-cursor.h"
#include "vp-stack-table.h"
#include "vp-state-events.h"
#include "vp-state-slices.h"

enum {
    CATEGORY_OTHER,
    CATEGORY_USER,
    CATEGORY_KERNEL,
    CATEGORY_STATES, /* and the next: one for each VpState */
};

static const char fixed_meta[] =
    "\"version\":24,\"shutdownTime\":null,\"processType\":0,\"stackwalk\":1,\"debug\":0,"
    "\"gcpoison\":0,\"asyncstack\":1,\"presymbolicated\":true,\"categories\":["
    "{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"User\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Kernel\",\"color\":\"orange\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Running\",\"color\":\"green\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Ready\",\"color\":\"red\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Blocked\",\"color\":\"blue\",\"subcategories\":[\"Other\"]}],"
    "\"markerSchema\":[{\"name\":\"ThreadState\",\"display\":[\"marker-chart\",\"marker-table\"],"
    "\"chartLabel\":\"{marker.data.reason}\",\"tableLabel\":\"{marker.name} {marker.data.reason}\","
    "\"data\":[{\"key\":\"core\",\"label\":\"Core\",\"format\":\"integer\"},"
    "{\"key\":\"reason\",\"label\":\"Reason\",\"format\":\"string\",\"searchable\":true},"
    "{\"key\":\"call\",\"label\":\"Call\",\"format\":\"string\",\"searchable\":true},"
    "{\"key\":\"function\",\"label\":\"Function\",\"format\":\"string\",\"searchable\":true},"
    "{\"key\":\"holder\",\"label\":\"Holder\",\"format\":\"string\",\"searchable\":true},"
    "{\"key\":\"doubt_ms\",\"label\":\"May have been ready\",\"format\":\"milliseconds\"}]}]";

typedef struct {
    guint64 time_ns;
    guint32 stack;
} Moment;

/* A thread under all its names. */
typedef struct {
    guint32 thread; /* as last seen */
    GArray *moments;
    const VpStateSlice *slices;
    guint32 slice_count;
} Lane;

static void lane_clear(gpointer lane)
{
    g_array_unref(((Lane *)lane)->moments);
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

static Lane *find_lane(GArray *lanes, guint *number, guint32 thread)
{
    if (!*number) {
        Lane added = {thread, g_array_new(FALSE, FALSE, sizeof(Moment))};
        *number = g_array_append_val(lanes, added)->len;
    }
    return &g_array_index(lanes, Lane, *number - 1);
}

/* The several that a heavy sample becomes lie an interval apart. */
static GArray *sort_into_lanes(const VpSelection *selection, VpEvenSamples even,
                               const VpStateSlices *slices)
{
    GArray *lanes = g_array_new(FALSE, FALSE, sizeof(Lane));
    g_array_set_clear_func(lanes, lane_clear);
    g_autofree guint32 *firsts = vp_sample_lanes(selection->profile);
    g_autofree guint *numbers = g_new0(guint, selection->profile->threads.len); /* from 1 */
    g_autofree VpEvenSamples *shares = vp_even_samples_share_out(selection, even);
    guint64 step_ns = (guint64)MIN(interval_ns(selection, even), G_MAXINT64);
    VpSampleCursor cursor = vp_sample_cursor_make(selection);
    while (vp_sample_cursor_next(&cursor)) {
        guint64 count = vp_even_samples_take_share(shares, &cursor);
        guint32 thread = cursor.sample->thread;
        Lane *lane = find_lane(lanes, &numbers[firsts[thread]], thread);
        lane->thread = thread;
        for (Moment moment = {cursor.elapsed_ns, cursor.stack}; count > 0; count--) {
            g_array_append_val(lane->moments, moment);
            moment.time_ns += step_ns;
        }
    }
    for (guint32 i = slices->list.len; i-- > 0;) {
        guint32 thread = slices->list.at[i].spell->thread;
        Lane *lane = find_lane(lanes, &numbers[firsts[thread]], thread);
        lane->slice_count = lane->slices == &slices->list.at[i + 1] ? lane->slice_count + 1 : 1;
        lane->slices = &slices->list.at[i];
    }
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
        vp_json_append_thousandths(out, "", moment->time_ns / 1000);
        g_string_append(out, ",0]");
    }
    g_string_append(out, "]}");
}

/* Appends to `functions` the function of each frame that it refers to. */
static void write_stacks(VpWriter *writer, const VpStackTable *stacks, GArray *functions)
{
    GString *out = writer->text;
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL); /* frames, counted from 1 */
    begin_table(out, "stackTable", "prefix frame");
    for (guint i = 0; i < stacks->rows.len && vp_writer_advance(writer, i, stacks->rows.len); i++) {
        const VpStackRow *row = &stacks->rows.at[i];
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
    const VpFunction *described = &profile->functions.at[function];
    if (described->flags & VP_FUNCTION_LABEL)
        return CATEGORY_OTHER;
    if (vp_function_is_state(profile, described))
        return g_str_equal(described->name, VP_KERNEL_LABEL)  ? CATEGORY_KERNEL
               : g_str_equal(described->name, VP_READY_LABEL) ? CATEGORY_STATES + VP_STATE_READY
                                                              : CATEGORY_STATES + VP_STATE_BLOCKED;
    return vp_profile_function_is_kernel(profile, function) ? CATEGORY_KERNEL : CATEGORY_USER;
}

/* Frame i has string i. The names of the states follow. */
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
            function->flags & VP_FUNCTION_LABEL || vp_function_is_state(profile, function)
                ? g_strdup(function->name)
                : g_strdup_printf("%s (in %s)", function->name, *binary ? binary : VP_UNKNOWN_NAME);
        vp_json_append_separator(out, i);
        vp_json_append_string(out, "", location);
    }
    for (VpState state = 0; state < VP_STATE_COUNT && vp_profile_has_states(profile); state++) {
        vp_json_append_separator(out, functions->len + state);
        vp_json_append_string(out, "", vp_state_name(state));
    }
    g_string_append_c(out, ']');
}

static void write_markers(VpWriter *writer, const VpProfile *profile, const Lane *lane,
                          VpStateSlices *slices, guint first_name)
{
    enum {
        PHASE_INTERVAL = 1
    };
    GString *out = writer->text;
    begin_table(out, "markers", "name startTime endTime phase category data");
    for (guint32 i = 0; i < lane->slice_count && vp_writer_spill(writer); i++) {
        const VpStateSlice *slice = &lane->slices[i];
        vp_json_append_separator(out, i);
        g_string_append_printf(out, "[%u", first_name + slice->spell->state);
        vp_json_append_thousandths(out, ",", (slice->time.from_ns - profile->start_ns) / 1000);
        vp_json_append_thousandths(out, ",", (slice->time.to_ns - profile->start_ns) / 1000);
        g_string_append_printf(out, ",%d,%d,{\"type\":\"ThreadState\",", PHASE_INTERVAL,
                               CATEGORY_STATES + slice->spell->state);
        vp_state_slices_append_facts(slices, slice, out);
        g_string_append(out, "}]");
    }
    g_string_append(out, "]}");
}

static void write_lane(VpWriter *writer, const VpSelection *selection, const Lane *lane,
                       VpStateSlices *slices, double share)
{
    GString *out = writer->text;
    VpThread thread = vp_sample_thread(selection->profile, lane->thread);
    vp_json_append_string(out, "{\"name\":", thread.name);
    vp_json_append_string(out, ",\"processName\":", thread.process_name);
    g_string_append_printf(out,
                           ",\"pid\":%d,\"tid\":%d,\"processType\":\"default\","
                           "\"registerTime\":0,\"unregisterTime\":null",
                           thread.pid, thread.tid);

    g_auto(VpStackTable) stacks = vp_stack_table_make(selection);
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(guint32));
    vp_writer_begin_stage(writer, share / 2);
    write_samples(writer, lane, &stacks);
    vp_writer_begin_stage(writer, share / 2);
    write_stacks(writer, &stacks, functions);
    write_frames(writer, selection->profile, functions);
    write_markers(writer, selection->profile, lane, slices, functions->len);
    g_string_append_c(out, '}');
}

static void append_meta(GString *out, const VpSelection *selection, VpEvenSamples even)
{
    const char *target = vp_profile_get_info(selection->profile, "target");
    guint64 start_unix_ns = 0;
    vp_profile_get_info_number(selection->profile, "start_unix_ns", &start_unix_ns);
    char interval_ms[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(interval_ms, sizeof interval_ms, "%.9g", interval_ns(selection, even) / 1e6);
    g_string_append_printf(out, "\"meta\":{%s", fixed_meta);
    vp_json_append_string(out, ",\"product\":", target ? target : "Victor Profiler");
    g_string_append_printf(out, ",\"interval\":%s", interval_ms);
    vp_json_append_thousandths(out, ",\"startTime\":", start_unix_ns / 1000);
    g_string_append_c(out, '}');
}

void vp_firefox_export(const VpSelection *selection, VpWriter *writer)
{
    VpEvenSamples even = vp_even_samples_make(selection);
    g_auto(VpStateSlices) slices = vp_state_slices_make(selection);
    g_autoptr(GArray) lanes = sort_into_lanes(selection, even, &slices);
    double moments = (double)MAX(selection->total.period / even.period, 1);
    g_string_append_c(writer->text, '{');
    append_meta(writer->text, selection, even);
    g_string_append(writer->text,
                    ",\n\"libs\":[],\"processes\":[],\"pausedRanges\":[],\"threads\":[\n");
    for (guint i = 0; i < lanes->len && vp_writer_spill(writer); i++) {
        vp_json_append_separator(writer->text, i);
        const Lane *lane = &g_array_index(lanes, Lane, i);
        g_array_sort(lane->moments, compare_moments);
        write_lane(writer, selection, lane, &slices, lane->moments->len / moments);
    }
    g_string_append(writer->text, "]}\n");
}
