/* pprof's profile.proto. Its entries are unpacked one by one, so that a truncated file gives what
 * it holds and the samples are never all in memory twice. */
#include "vp-importers.h"
#include "vp-limits.h"
#include "vp-perf-names.h"
#include "vp-pprof-info.h"
#include "vp-pprof.pb-c.h"

enum {
    FIELD_SAMPLE_TYPE = 1,
    FIELD_SAMPLE = 2,
    FIELD_MAPPING = 3,
    FIELD_LOCATION = 4,
    FIELD_FUNCTION = 5,
    FIELD_STRING = 6,
    FIELD_TIME = 9,
    FIELD_DURATION = 10,
    FIELD_PERIOD_TYPE = 11,
    FIELD_PERIOD = 12,
    FIELD_COMMENT = 13,
    FIELD_DEFAULT_TYPE = 14,
    FIELD_LAST = 15,

    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
};

typedef struct {
    guint64 number;
    guint64 value;
    struct vp_reader bytes;
} Field;

/* Which of a sample's values make a sample of one event. */
typedef struct {
    guint weight;
    guint count; /* VP_NONE if the file does not count samples */
} Columns;

typedef struct {
    VpInput *input;
    VpNamedStacks *stacks;
    VpProfile *profile;

    GPtrArray *types;     /* of VpPprof__ValueType */
    GHashTable *mappings; /* each by its id */
    GHashTable *locations;
    GHashTable *functions;
    GHashTable *frames;   /* a location to a GArray of its frames, innermost first */
    GHashTable *binaries; /* a mapping to its binary */

    VP_TABLE(struct vp_reader) strings;
    VP_TABLE(Columns) columns; /* by event */
    guint64 default_type;
    VpPprof__ValueType *period_type; /* may be NULL */
} Pprof;

static void message_free(gpointer message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}

/* FALSE if no Profile has such a field. The reader fails if it is not all there. */
static gboolean read_field(struct vp_reader *reader, Field *field)
{
    guint64 key = vp_reader_varint(reader), wire = key & 7;
    *field = (Field){key >> 3};
    if (wire == WIRE_BYTES)
        field->bytes = vp_reader_blob(reader);
    else
        field->value = vp_reader_varint(reader);
    if (field->number > FIELD_LAST || field->number == FIELD_COMMENT)
        return wire == WIRE_BYTES || wire == WIRE_VARINT;
    gboolean is_message = field->number <= FIELD_STRING || field->number == FIELD_PERIOD_TYPE;
    return field->number > 0 && wire == (is_message ? WIRE_BYTES : WIRE_VARINT);
}

/* There is no magic number. But every writer soon comes to a sample type, whose first byte is no
 * text, or to the empty string. */
gboolean vp_pprof_recognise(struct vp_reader head)
{
    for (Field field; read_field(&head, &field) && !head.failed && field.number <= FIELD_LAST;) {
        if (field.number == FIELD_STRING && !vp_reader_left(&field.bytes))
            return TRUE;
        if (field.number == FIELD_SAMPLE_TYPE && vp_reader_u8(&field.bytes) == 1 << 3)
            return TRUE;
    }
    return FALSE;
}

static gboolean next_field(VpInput *input, struct vp_reader *reader, Field *field)
{
    if (!vp_reader_left(reader))
        return FALSE;
    const guint8 *start = reader->at;
    input->offset = (guint64)(start - input->bytes.at);
    gboolean known = read_field(reader, field);
    input->cut_short |= reader->failed;
    if (reader->failed)
        return FALSE;
    return known ? vp_input_advance(input, (gsize)(reader->at - start))
                 : vp_input_fail(input, "a field is not one of pprof's");
}

static gpointer unpack(Pprof *pprof, const ProtobufCMessageDescriptor *type, struct vp_reader bytes)
{
    if (!vp_input_within(pprof->input, vp_reader_left(&bytes), VP_MAX_NAME_LENGTH,
                         "bytes in one entry"))
        return NULL;
    gpointer message = protobuf_c_message_unpack(type, NULL, vp_reader_left(&bytes), bytes.at);
    if (!message)
        vp_input_fail(pprof->input, "a %s is no valid protobuf message", type->short_name);
    return message;
}

/* The id is the first field of all three kinds. */
static void define(Pprof *pprof, GHashTable *table, const ProtobufCMessageDescriptor *type,
                   struct vp_reader bytes)
{
    char *message = unpack(pprof, type, bytes);
    if (message)
        g_hash_table_replace(table, message + type->fields[0].offset, message);
    vp_input_within(pprof->input, g_hash_table_size(table), VP_MAX_MAPPINGS,
                    "mappings, locations or functions");
}

static void read_definition(Pprof *pprof, const Field *field)
{
    VpInput *input = pprof->input;
    switch (field->number) {
    case FIELD_SAMPLE_TYPE: {
        gpointer type = unpack(pprof, &vp_pprof__value_type__descriptor, field->bytes);
        if (type)
            g_ptr_array_add(pprof->types, type);
        vp_input_within(input, pprof->types->len, VP_MAX_EVENTS, "events");
        break;
    }
    case FIELD_MAPPING:
        define(pprof, pprof->mappings, &vp_pprof__mapping__descriptor, field->bytes);
        break;
    case FIELD_LOCATION:
        define(pprof, pprof->locations, &vp_pprof__location__descriptor, field->bytes);
        break;
    case FIELD_FUNCTION:
        define(pprof, pprof->functions, &vp_pprof__function__descriptor, field->bytes);
        break;
    case FIELD_STRING:
        vp_table_add(pprof->strings, field->bytes);
        vp_input_within(input, pprof->strings.len, 4 * VP_MAX_MAPPINGS, "strings");
        vp_input_within(input, vp_reader_left(&field->bytes), VP_MAX_NAME_LENGTH,
                        "bytes in a name");
        break;
    case FIELD_TIME:
        if (field->value)
            vp_profile_set_info_number(pprof->profile, "start_unix_ns", field->value);
        break;
    case FIELD_DURATION:
        vp_profile_set_info_number(pprof->profile, VP_PPROF_DURATION, field->value);
        break;
    case FIELD_PERIOD_TYPE:
        message_free(pprof->period_type);
        pprof->period_type = unpack(pprof, &vp_pprof__value_type__descriptor, field->bytes);
        break;
    case FIELD_PERIOD:
        vp_profile_set_info_number(pprof->profile, VP_PPROF_PERIOD, field->value);
        break;
    case FIELD_DEFAULT_TYPE:
        pprof->default_type = field->value;
        break;
    default:
        break;
    }
}

/* A truncated file may refer to what it has lost. Any other must not. */
static void report_missing(Pprof *pprof, const char *kind, guint64 id)
{
    if (!pprof->input->cut_short)
        vp_input_fail(pprof->input, "it refers to %s %" G_GUINT64_FORMAT ", which is not defined",
                      kind, id);
}

static char *get_string(Pprof *pprof, gint64 index)
{
    if ((guint64)index < pprof->strings.len) {
        const struct vp_reader *text = &pprof->strings.at[index];
        return g_strndup((const char *)text->at, vp_reader_left(text));
    }
    if (index)
        report_missing(pprof, "string", (guint64)index);
    return g_strdup("");
}

static gconstpointer get_entry(Pprof *pprof, GHashTable *table, const char *kind, guint64 id)
{
    gconstpointer entry = g_hash_table_lookup(table, &id);
    if (!entry && id)
        report_missing(pprof, kind, id);
    return entry;
}

/* "samples" counts for the column after it, as does perf_to_profile's "cycles_sample". */
static gboolean counts_for_next(Pprof *pprof, guint column)
{
    if (column + 1 >= pprof->types->len)
        return FALSE;
    const VpPprof__ValueType *type = pprof->types->pdata[column];
    g_autofree char *name = get_string(pprof, type->type);
    /* Go writes the strings last. Without them, two columns are taken for a CPU profile's. */
    if (!*name && pprof->input->cut_short)
        return pprof->types->len == 2;
    return g_str_equal(name, "samples") || g_str_has_suffix(name, "_sample");
}

static char *get_type_name(Pprof *pprof, guint column)
{
    const VpPprof__ValueType *type = pprof->types->pdata[column];
    g_autofree char *name = get_string(pprof, type->type);
    return g_strdelimit(g_strdup(*name ? name : VP_UNKNOWN_NAME), "\n", ' ');
}

static void add_event(Pprof *pprof, guint column)
{
    const VpPprof__ValueType *type = pprof->types->pdata[column];
    g_autofree char *name = get_type_name(pprof, column);
    g_autofree char *unit = get_string(pprof, type->unit);
    VpEvent event = vp_event_from_name(name);
    vp_event_set_unit(&event, unit);
    vp_profile_add_event(pprof->profile, &event);

    Columns columns = {column, VP_NONE};
    if (column > 0 && counts_for_next(pprof, column - 1))
        columns.count = column - 1;
    else if (g_str_equal(name, "samples"))
        columns.count = column;
    vp_table_add(pprof->columns, columns);
}

/* The one that pprof would show comes first. */
static void add_events(Pprof *pprof)
{
    guint count = pprof->types->len, shown = count - 1;
    for (guint column = 0; column < count; column++) {
        const VpPprof__ValueType *type = pprof->types->pdata[column];
        if (pprof->default_type && (guint64)type->type == pprof->default_type &&
            !counts_for_next(pprof, column))
            shown = column;
    }
    if (count > 0)
        add_event(pprof, shown);
    for (guint column = 0; column < count; column++)
        if (column != shown && !counts_for_next(pprof, column))
            add_event(pprof, column);
}

static void remember_heading(Pprof *pprof)
{
    g_autoptr(GString) types = g_string_new(NULL);
    for (guint column = 0; column < pprof->types->len; column++) {
        g_autofree char *name = get_type_name(pprof, column);
        g_string_append_printf(types, "%s%s", column ? "\n" : "", name);
        if (!vp_input_within(pprof->input, types->len, VP_MAX_NAME_LENGTH, "bytes in a name"))
            return;
    }
    vp_profile_set_info(pprof->profile, VP_PPROF_TYPES, types->str);
    g_autofree char *type = get_string(pprof, pprof->period_type ? pprof->period_type->type : 0);
    g_autofree char *unit = get_string(pprof, pprof->period_type ? pprof->period_type->unit : 0);
    vp_profile_set_info(pprof->profile, VP_PPROF_PERIOD_TYPE, type);
    vp_profile_set_info(pprof->profile, VP_PPROF_PERIOD_UNIT, unit);
}

static guint32 find_binary(Pprof *pprof, const VpPprof__Mapping *mapping)
{
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(pprof->binaries, mapping, NULL, &known))
        return GPOINTER_TO_UINT(known);
    g_autofree char *path = get_string(pprof, mapping ? mapping->filename : 0);
    g_autofree char *build_id = get_string(pprof, mapping ? mapping->build_id : 0);
    guint32 id = vp_profile_binary_for_path(pprof->profile, *path ? path : VP_UNKNOWN_NAME,
                                            vp_binary_kind_from_path(path));
    if (!build_id[strspn(build_id, "0123456789abcdef")])
        pprof->profile->binaries.at[id].build_id = vp_profile_intern(pprof->profile, build_id);
    g_hash_table_insert(pprof->binaries, (gpointer)mapping, GUINT_TO_POINTER(id));
    return id;
}

static guint32 add_frame(Pprof *pprof, VpNamedFrame named, const VpPprof__Line *line)
{
    const VpPprof__Function *function =
        line ? get_entry(pprof, pprof->functions, "function", line->function_id) : NULL;
    if (!function)
        return vp_named_stacks_frame(pprof->stacks, &named);
    g_autofree char *name = get_string(pprof, function->name);
    g_autofree char *raw_name = get_string(pprof, function->system_name);
    g_autofree char *file = get_string(pprof, function->filename);
    named.name = *name ? name : raw_name;
    named.raw_name = raw_name;
    named.file = named.function_file = file;
    named.function_line = (guint32)function->start_line;
    named.line = (guint32)line->line;
    return vp_named_stacks_frame(pprof->stacks, &named);
}

static const GArray *find_frames(Pprof *pprof, guint64 id)
{
    static const VpPprof__Location NOWHERE = VP_PPROF__LOCATION__INIT;
    const VpPprof__Location *location = get_entry(pprof, pprof->locations, "location", id);
    if (!location)
        location = &NOWHERE;
    GArray *frames = g_hash_table_lookup(pprof->frames, location);
    if (frames)
        return frames;

    /* pprof itself puts up with a mapping that is not there. */
    const VpPprof__Mapping *mapping = g_hash_table_lookup(pprof->mappings, &location->mapping_id);
    VpNamedFrame named = {.binary = find_binary(pprof, mapping), .address = location->address};
    if (mapping && named.address >= mapping->memory_start &&
        pprof->profile->binaries.at[named.binary].kind == VP_BINARY_FILE)
        named.address += mapping->file_offset - mapping->memory_start;
    frames = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (gsize i = 0; i < MAX(location->n_line, 1) && !pprof->input->error; i++) {
        named.inlined = i + 1 < location->n_line;
        guint32 frame = add_frame(pprof, named, location->n_line ? location->line[i] : NULL);
        g_array_append_val(frames, frame);
    }
    g_hash_table_insert(pprof->frames, (gpointer)location, frames);
    return frames;
}

static guint32 find_thread(Pprof *pprof, const VpPprof__Sample *sample)
{
    VpThread thread = {-1, -1};
    for (gsize i = 0; i < sample->n_label; i++) {
        const VpPprof__Label *label = sample->label[i];
        g_autofree char *key = get_string(pprof, label->key);
        g_autofree char *text = get_string(pprof, label->str);
        gint32 number = (gint32)(*text ? g_ascii_strtoll(text, NULL, 10) : label->num);
        if (g_str_equal(key, "pid"))
            thread.pid = number;
        else if (g_str_equal(key, "tid"))
            thread.tid = number;
        else if (g_str_equal(key, "thread") || g_str_equal(key, "thread_comm"))
            thread.name = vp_profile_intern(pprof->profile, text);
    }
    return vp_profile_add_thread(pprof->profile, &thread);
}

static gboolean push_stack(Pprof *pprof, const VpPprof__Sample *sample)
{
    pprof->stacks->frames.len = 0;
    for (gsize i = 0; i < sample->n_location_id; i++) {
        const GArray *frames = find_frames(pprof, sample->location_id[i]);
        for (guint f = 0; f < frames->len; f++)
            if (!vp_named_stacks_push(pprof->stacks, g_array_index(frames, guint32, f)))
                return FALSE;
    }
    return TRUE;
}

static gboolean add_samples(Pprof *pprof, const VpPprof__Sample *message)
{
    if (message->n_value != pprof->types->len)
        return vp_input_fail(pprof->input, "a sample has %zu values for %u types", message->n_value,
                             pprof->types->len);
    if (!push_stack(pprof, message))
        return FALSE;
    VpSample sample = {.thread = find_thread(pprof, message), .cpu = VP_CPU_UNKNOWN};
    for (; sample.event < pprof->columns.len; sample.event++) {
        Columns columns = pprof->columns.at[sample.event];
        gint64 weight = message->value[columns.weight];
        gint64 count = columns.count != VP_NONE ? message->value[columns.count] : 0;
        if (weight < 0 || count < 0)
            return vp_input_fail(pprof->input, "a value is negative, as in a difference of two "
                                               "profiles; compare those with vicprof diff");
        sample.period = (guint64)weight;
        sample.count = (guint64)MAX(count, 1);
        if ((weight || count) && !vp_named_stacks_add_sample(pprof->stacks, sample))
            return FALSE;
    }
    return TRUE;
}

static void read_samples(Pprof *pprof)
{
    struct vp_reader reader = pprof->input->bytes;
    for (Field field; next_field(pprof->input, &reader, &field);) {
        VpPprof__Sample *sample = field.number == FIELD_SAMPLE
                                      ? unpack(pprof, &vp_pprof__sample__descriptor, field.bytes)
                                      : NULL;
        if (sample)
            add_samples(pprof, sample);
        message_free(sample);
    }
}

static GHashTable *entries_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, message_free);
}

void vp_pprof_read(VpNamedStacks *stacks)
{
    VpInput *input = stacks->input;
    g_autoptr(GPtrArray) types = g_ptr_array_new_with_free_func(message_free);
    g_autoptr(GHashTable) mappings = entries_new();
    g_autoptr(GHashTable) locations = entries_new();
    g_autoptr(GHashTable) functions = entries_new();
    g_autoptr(GHashTable) frames =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) binaries = g_hash_table_new(NULL, NULL);
    Pprof pprof = {input,     stacks,    stacks->profile, types,   mappings,
                   locations, functions, frames,          binaries};
    vp_profile_set_info_number(pprof.profile, VP_PPROF_PERIOD, 0); /* a 0 is not in the file */
    struct vp_reader reader = input->bytes;
    for (Field field; next_field(input, &reader, &field);)
        read_definition(&pprof, &field);
    add_events(&pprof);
    remember_heading(&pprof);
    read_samples(&pprof);
    message_free(pprof.period_type);
    g_free(pprof.strings.at);
    g_free(pprof.columns.at);
}
