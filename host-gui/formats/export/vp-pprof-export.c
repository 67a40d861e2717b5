/* A gzipped pprof profile: a row of values for each thread and stack. */
#include "vp-binary-image.h"
#include "vp-exporters.h"
#include "vp-pprof-columns.h"
#include "vp-pprof-info.h"
#include "vp-pprof.pb-c.h"
#include "vp-states.h"

/* Repeated fields may come in any order and interleaved, and messages that follow each other are
 * read as one. So each entry is packed as a Profile of its own when it is first needed, and nothing
 * is held but ids. */
typedef struct {
    const VpSelection *selection;
    const VpProfile *profile;
    VpWriter *writer;
    GHashTable *strings;   /* text to index */
    GHashTable *locations; /* GBytes of frame ids to id */
    guint32 *location_of_stack;
    guint32 *stack_after_location; /* the caller of a location's outermost frame */
    gboolean *function_is_written;
    const VpPprofColumns *columns;
} Pprof;

static void put(Pprof *pprof, const VpPprof__Profile *part)
{
    GString *out = pprof->writer->text;
    gsize start = out->len;
    g_string_set_size(out, start + vp_pprof__profile__get_packed_size(part));
    vp_pprof__profile__pack(part, (guint8 *)out->str + start);
}

/* Puts a Profile with one entry in one of its lists of messages. */
#define PUT_ENTRY(pprof, list, entry)                                                              \
    G_STMT_START                                                                                   \
    {                                                                                              \
        typeof(entry) entries[] = {entry};                                                         \
        VpPprof__Profile part = VP_PPROF__PROFILE__INIT;                                           \
        part.n_##list = 1;                                                                         \
        part.list = entries;                                                                       \
        put(pprof, &part);                                                                         \
    }                                                                                              \
    G_STMT_END

/* `text` must outlive the export. */
static gint64 string_index(Pprof *pprof, const char *text)
{
    gpointer known;
    if (g_hash_table_lookup_extended(pprof->strings, text, NULL, &known))
        return GPOINTER_TO_UINT(known);
    guint index = g_hash_table_size(pprof->strings);
    g_hash_table_insert(pprof->strings, (gpointer)text, GUINT_TO_POINTER(index));
    ProtobufCBinaryData bytes = {strlen(text), (guint8 *)text};
    PUT_ENTRY(pprof, string_table, bytes);
    return index;
}

static guint64 function_id(Pprof *pprof, guint32 id)
{
    if (!pprof->function_is_written[id]) {
        pprof->function_is_written[id] = TRUE;
        const VpFunction *function = &pprof->profile->functions.at[id];
        VpPprof__Function message = VP_PPROF__FUNCTION__INIT;
        message.id = id + 1;
        message.name = string_index(pprof, function->name);
        message.system_name = string_index(pprof, function->raw_name);
        message.filename = string_index(pprof, function->file);
        message.start_line = function->line;
        PUT_ENTRY(pprof, function, &message);
    }
    return id + 1;
}

static void put_location(Pprof *pprof, guint32 id, const guint32 *frame_ids, guint count)
{
    const VpProfile *profile = pprof->profile;
    g_autofree VpPprof__Line *lines = g_new(VpPprof__Line, count);
    g_autofree VpPprof__Line **pointers = g_new(VpPprof__Line *, count);
    for (guint i = 0; i < count; i++) {
        const VpFrame *frame = &profile->frames.at[frame_ids[i]];
        pointers[i] = &lines[i];
        vp_pprof__line__init(&lines[i]);
        lines[i].function_id = function_id(pprof, frame->function);
        /* A line has no file of its own, so one from another file would mislead. */
        const char *declared_in = profile->functions.at[frame->function].file;
        lines[i].line = !*declared_in || declared_in == frame->file ? frame->line : 0;
    }
    const VpFrame *frame = &profile->frames.at[frame_ids[0]];
    const VpFunction *function = &profile->functions.at[frame->function];
    VpPprof__Location message = VP_PPROF__LOCATION__INIT;
    message.id = id;
    message.mapping_id = function->flags & VP_FUNCTION_LABEL ? 0 : function->binary + 1;
    message.address = vp_frame_code_offset(frame); /* pprof's addresses lie in the call */
    message.n_line = count;
    message.line = pointers;
    PUT_ENTRY(pprof, location, &message);
}

/* A location is a frame with those that it was inlined into. */
static void make_location(Pprof *pprof, guint32 stack)
{
    const VpProfile *profile = pprof->profile;
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(guint32));
    guint64 file_offset = vp_profile_stack_frame(profile, stack)->file_offset;
    guint32 s = stack;
    gboolean inlined;
    do {
        g_array_append_val(frames, profile->stacks.at[s].frame);
        inlined = vp_profile_stack_frame(profile, s)->flags & VP_FRAME_INLINED;
        s = vp_selection_caller(pprof->selection, s);
    } while (inlined && s != VP_NONE &&
             vp_profile_stack_frame(profile, s)->file_offset == file_offset);

    g_autoptr(GBytes) key = g_bytes_new(frames->data, frames->len * sizeof(guint32));
    guint32 id = GPOINTER_TO_UINT(g_hash_table_lookup(pprof->locations, key));
    if (!id) {
        id = g_hash_table_size(pprof->locations) + 1;
        g_hash_table_insert(pprof->locations, g_steal_pointer(&key), GUINT_TO_POINTER(id));
        put_location(pprof, id, &g_array_index(frames, guint32, 0), frames->len);
    }
    pprof->location_of_stack[stack] = id;
    pprof->stack_after_location[stack] = s;
}

static VpPprof__Label make_label(Pprof *pprof, const char *key, const char *text, gint64 number)
{
    VpPprof__Label label = VP_PPROF__LABEL__INIT;
    label.key = string_index(pprof, key);
    label.str = string_index(pprof, text);
    label.num = number;
    return label;
}

/* The heap's columns go by the buckets of all events. */
static gboolean is_of_other_event(const Pprof *pprof, guint32 index)
{
    const VpPprofColumns *columns = pprof->columns;
    gboolean is_empty = columns->selection != pprof->selection;
    for (gsize c = 0; is_empty && c < columns->list.len; c++)
        is_empty = !columns->values[(gsize)index * columns->list.len + c];
    return is_empty;
}

static void put_sample(Pprof *pprof, guint32 index)
{
    const VpBucket *bucket = &pprof->columns->selection->buckets[index];
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (guint32 s = bucket->stack; s != VP_NONE; s = pprof->stack_after_location[s]) {
        if (!pprof->location_of_stack[s])
            make_location(pprof, s);
        guint64 id = pprof->location_of_stack[s];
        g_array_append_val(locations, id);
    }

    const VpThread *thread = &pprof->profile->threads.at[bucket->thread];
    VpPprof__Label labels[4];
    gsize count = 0;
    if (*thread->name)
        labels[count++] = make_label(pprof, "thread", thread->name, 0);
    if (thread->pid > 0)
        labels[count++] = make_label(pprof, "pid", "", thread->pid);
    if (thread->tid > 0)
        labels[count++] = make_label(pprof, "tid", "", thread->tid);

    VpPprof__Sample message = VP_PPROF__SAMPLE__INIT;
    message.n_location_id = locations->len;
    message.location_id = &g_array_index(locations, guint64, 0);
    message.n_value = pprof->columns->list.len;
    message.label = (VpPprof__Label *[]){&labels[0], &labels[1], &labels[2], &labels[3]};
    gsize rows = pprof->columns->rows_a_bucket;
    message.n_label = count + (rows > 1);
    for (gsize row = 0; row < rows; row++) {
        message.value = &pprof->columns->values[(index * rows + row) * message.n_value];
        if (rows > 1 && !message.value[message.n_value - 1])
            continue;
        if (rows > 1)
            labels[count] = make_label(pprof, "state", vp_state_name(row), 0);
        PUT_ENTRY(pprof, sample, &message);
    }
}

/* Addresses are file offsets, so every mapping starts at 0. */
static void put_mappings(Pprof *pprof)
{
    const VpProfile *profile = pprof->profile;
    g_autofree guint64 *highest = g_new0(guint64, profile->binaries.len);
    for (guint32 i = 0; i < profile->frames.len; i++) {
        guint32 binary = profile->functions.at[profile->frames.at[i].function].binary;
        highest[binary] = MAX(highest[binary], profile->frames.at[i].file_offset);
    }
    for (guint32 i = 0; i < profile->binaries.len; i++) {
        const VpBinary *binary = &profile->binaries.at[i];
        VpPprof__Mapping message = VP_PPROF__MAPPING__INIT;
        message.id = i + 1;
        message.memory_limit = MIN(highest[i], G_MAXUINT64 - 1) + 1;
        message.filename = string_index(pprof, binary->path);
        message.build_id = string_index(pprof, binary->build_id);
        message.has_functions = TRUE; /* so that pprof does not name them from this computer */
        message.has_filenames = message.has_line_numbers = message.has_inline_frames =
            binary->quality == VP_NAMES_DEBUG;
        PUT_ENTRY(pprof, mapping, &message);
    }
}

static VpPprof__ValueType make_value_type(Pprof *pprof, const char *type, const char *unit)
{
    VpPprof__ValueType message = VP_PPROF__VALUE_TYPE__INIT;
    message.type = string_index(pprof, type);
    message.unit = string_index(pprof, unit);
    return message;
}

static void put_heading(Pprof *pprof)
{
    const VpSelection *selection = pprof->selection;
    const VpProfile *profile = pprof->profile;
    string_index(pprof, "");
    for (guint32 i = 0; i < pprof->columns->list.len; i++) {
        const VpPprofColumn *column = &pprof->columns->list.at[i];
        VpPprof__ValueType type = make_value_type(pprof, column->type, column->unit);
        PUT_ENTRY(pprof, sample_type, &type);
    }

    const VpPprofColumn *shown = &pprof->columns->list.at[pprof->columns->shown];
    const char *type = vp_profile_get_info(profile, VP_PPROF_PERIOD_TYPE);
    const char *unit = vp_profile_get_info(profile, VP_PPROF_PERIOD_UNIT);
    VpPprof__ValueType period_type =
        make_value_type(pprof, type ? type : shown->type, unit ? unit : shown->unit);
    VpCost sampled = vp_selection_sampled(selection);
    guint64 period = sampled.period / MAX(sampled.samples, 1);
    guint64 start_unix_ns = 0, duration_ns = selection->duration_ns;
    vp_profile_get_info_number(profile, VP_PPROF_PERIOD, &period);
    vp_profile_get_info_number(profile, VP_PPROF_DURATION, &duration_ns);
    vp_profile_get_info_number(profile, "start_unix_ns", &start_unix_ns);
    VpPprof__Profile part = VP_PPROF__PROFILE__INIT;
    part.default_sample_type = string_index(pprof, shown->type);
    part.period_type = &period_type;
    part.period = (gint64)period;
    part.time_nanos = (gint64)start_unix_ns;
    part.duration_nanos = (gint64)duration_ns;
    put(pprof, &part);
}

void vp_pprof_export(const VpSelection *selection, VpWriter *file)
{
    g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
    g_autoptr(GOutputStream) packed =
        g_converter_output_stream_new(file->stream, G_CONVERTER(gzip));
    g_filter_output_stream_set_close_base_stream(G_FILTER_OUTPUT_STREAM(packed), FALSE);
    g_auto(VpWriter) writer = vp_writer_make(packed, file->progress, file->cancellable);

    const VpProfile *profile = selection->profile;
    g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) locations =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autofree guint32 *location_of_stack = g_new0(guint32, profile->stacks.len);
    g_autofree guint32 *stack_after = g_new(guint32, profile->stacks.len);
    g_autofree gboolean *is_written = g_new0(gboolean, profile->functions.len);
    g_auto(VpPprofColumns) columns = vp_pprof_columns_make(selection);
    Pprof pprof = {selection,         profile,     &writer,    strings, locations,
                   location_of_stack, stack_after, is_written, &columns};

    put_heading(&pprof);
    put_mappings(&pprof);
    guint32 count = columns.selection->bucket_count;
    for (guint32 i = 0; i < count && vp_writer_advance(&writer, i, count); i++)
        if (!is_of_other_event(&pprof, i))
            put_sample(&pprof, i);
    if (vp_writer_finish(&writer, &file->error))
        g_output_stream_close(packed, file->cancellable, &file->error);
}
