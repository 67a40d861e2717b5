/* The perf.data of Linux perf and of simpleperf: its header, and the order of the work. */
#include "vp-importers.h"
#include "vp-limits.h"
#include "vp-perfdata-carried.h"
#include "vp-perfdata-tasks.h"

#define MAGIC "PERFILE2"
#define BIG_ENDIAN_MAGIC "2ELIFREP"
#define OBSOLETE_MAGIC "PERFFILE"

enum {
    MAGIC_SIZE = 8,
    PIPE_HEADER_SIZE = 16,
    SECTION_SIZE = 16,
    EVENT_TYPE_SIZE = 72,
};

typedef struct {
    guint64 offset;
    guint64 size;
} Section;

typedef struct {
    guint64 attr_size;
    Section attrs;
    Section records;
    Section event_types;
    const guint8 *features; /* a bit each */
} Header;

static gboolean has_magic(struct vp_reader bytes, const char *magic)
{
    return vp_reader_left(&bytes) >= MAGIC_SIZE && memcmp(bytes.at, magic, MAGIC_SIZE) == 0;
}

gboolean vp_perfdata_recognise(struct vp_reader head)
{
    return has_magic(head, MAGIC) || has_magic(head, BIG_ENDIAN_MAGIC) ||
           has_magic(head, OBSOLETE_MAGIC);
}

static Section read_section(struct vp_reader *reader)
{
    guint64 offset = vp_reader_u64(reader);
    return (Section){offset, vp_reader_u64(reader)};
}

static struct vp_reader open_section(const VpInput *input, Section section)
{
    return vp_reader_slice(input->bytes, section.offset, section.size);
}

static gboolean has_feature(const Header *header, guint feature)
{
    return header->features[feature / 8] >> feature % 8 & 1;
}

static gboolean read_attrs(VpPerfData *data, const Header *header)
{
    VpInput *input = data->input;
    input->offset = PIPE_HEADER_SIZE;
    if (header->attr_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE ||
        header->attrs.size % header->attr_size || header->attrs.size == 0)
        return vp_input_fail(input, "the sizes of its events make no sense");
    if (!vp_input_within(input, header->attrs.size / header->attr_size, VP_MAX_EVENTS, "events"))
        return FALSE;
    struct vp_reader entries = open_section(input, header->attrs);
    guint64 id_bytes = 0;
    while (vp_reader_left(&entries)) {
        input->offset = (guint64)(entries.at - input->bytes.at);
        struct vp_reader attr = vp_reader_sub(&entries, header->attr_size - SECTION_SIZE);
        struct vp_reader ids = open_section(input, read_section(&entries));
        id_bytes += vp_reader_left(&ids);
        if (ids.failed)
            return vp_input_fail(input, "an event's ids lie past the end of the file");
        if (!vp_input_within(input, id_bytes / sizeof(guint64), VP_MAX_MAPPINGS, "event ids"))
            return FALSE;
        vp_attrs_add(data->attrs, attr, ids);
    }
    return !entries.failed ||
           vp_input_fail(input, "its events lie past the end of the file, which may be truncated");
}

static void read_event_types(VpPerfData *data, const Header *header)
{
    struct vp_reader entries = open_section(data->input, header->event_types);
    for (guint i = 0; i < VP_MAX_EVENTS && vp_reader_left(&entries) >= EVENT_TYPE_SIZE; i++) {
        VpRecord record = {VP_RECORD_EVENT_TYPE, .body = vp_reader_sub(&entries, EVENT_TYPE_SIZE)};
        vp_perfdata_apply_header(data, &record);
    }
}

/* `table` is all that follows the records. */
static gboolean read_features(VpPerfData *data, const Header *header, struct vp_reader table)
{
    VpInput *input = data->input;
    for (guint feature = 0; feature < VP_FEATURE_COUNT; feature++) {
        if (!has_feature(header, feature))
            continue;
        Section section = read_section(&table);
        struct vp_reader content = open_section(input, section);
        input->offset = section.offset;
        if (table.failed || content.failed)
            input->cut_short = TRUE;
        else if (!vp_perfdata_read_feature(data, feature, content))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_file(VpPerfData *data, struct vp_reader fields)
{
    VpInput *input = data->input;
    Header header = {.attr_size = vp_reader_u64(&fields)};
    header.attrs = read_section(&fields);
    header.records = read_section(&fields);
    header.event_types = read_section(&fields);
    header.features = vp_reader_bytes(&fields, VP_FEATURE_COUNT / 8);
    if (!header.features)
        return vp_input_fail(input, "the file is truncated within its header");
    if (!read_attrs(data, &header))
        return FALSE;
    read_event_types(data, &header);
    data->is_simpleperf =
        has_feature(&header, VP_FEATURE_META_INFO) ||
        (has_feature(&header, VP_FEATURE_CMDLINE) && !has_feature(&header, VP_FEATURE_HOSTNAME) &&
         !has_feature(&header, VP_FEATURE_VERSION));

    struct vp_reader rest = input->bytes;
    vp_reader_bytes(&rest, header.records.offset);
    if (header.records.size == 0 && vp_reader_left(&rest)) {
        vp_profile_add_notice(data->draft, VP_NOTICE_WARNING, "cut-short",
                              "The recorder was killed before it had finished the file. The "
                              "samples are there, but the build ids are not.");
        return vp_perfdata_read_stream(data, rest);
    }
    input->cut_short |= rest.failed || header.records.size > vp_reader_left(&rest);
    struct vp_reader records =
        vp_reader_sub(&rest, MIN(header.records.size, vp_reader_left(&rest)));
    if (!read_features(data, &header, rest))
        return FALSE;
    if (data->is_off_cpu)
        data->waits = vp_waits_new(input, data->draft);
    return vp_perfdata_read_stream(data, records);
}

static gboolean read_all(VpPerfData *data)
{
    VpInput *input = data->input;
    struct vp_reader rest = input->bytes;
    if (!has_magic(rest, MAGIC))
        return vp_input_fail(input, "it is %s; open the output of perf script instead",
                             has_magic(rest, OBSOLETE_MAGIC) ? "a perf.data of version 1"
                                                             : "from a big-endian computer");
    vp_reader_bytes(&rest, MAGIC_SIZE);
    data->is_pipe = vp_reader_u64(&rest) == PIPE_HEADER_SIZE;
    return data->is_pipe ? vp_perfdata_read_stream(data, rest) : read_file(data, rest);
}

static void conclude(VpPerfData *data)
{
    VpProfile *draft = data->draft;
    g_autofree char *format =
        g_strconcat(data->is_simpleperf ? "simpleperf" : "perf", data->is_pipe ? "-pipe" : "",
                    data->is_compressed ? "-zstd" : "", NULL);
    vp_profile_set_info(draft, "format", format);
    if (data->unix_less_sample_ns && draft->samples.len)
        vp_profile_set_info_number(draft, "start_unix_ns",
                                   draft->samples.at[0].time_ns +
                                       (guint64)data->unix_less_sample_ns);
    if (data->lost_in_summary > data->lost_in_ring)
        vp_profile_add_loss(
            draft, &(VpLoss){VP_LOSS_RING, .count = data->lost_in_summary - data->lost_in_ring});
    if (data->strays)
        vp_profile_add_notice(draft, VP_NOTICE_WARNING, "unknown-events",
                              "%" G_GUINT64_FORMAT " samples are left out, because the file does "
                              "not define their events.",
                              data->strays);
    if (data->waits)
        vp_waits_finish(data->waits);
    vp_carried_apply(data->carried, data);
    vp_perfdata_add_local_kallsyms(data);
}

static void data_clear(VpPerfData *data)
{
    vp_attrs_free(data->attrs);
    g_hash_table_unref(data->tasks);
    vp_carried_free(data->carried);
    g_clear_pointer(&data->waits, vp_waits_free);
    g_hash_table_unref(data->build_ids);
    g_hash_table_unref(data->first_maps);
    g_free(data->kernel_anchor);
    g_free(data->chain.at);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpPerfData, data_clear)

VpProfile *vp_perfdata_import(VpInput *input)
{
    g_autoptr(VpResolver) resolver = vp_resolver_new(input->options->finder, input->cancellable);
    vp_input_add_kallsyms(input, resolver);
    VpProfile *draft = vp_resolver_draft(resolver);
    g_auto(VpPerfData) data = {
        .input = input,
        .resolver = resolver,
        .draft = draft,
        .attrs = vp_attrs_new(draft),
        .tasks = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .carried = vp_carried_new(),
        .build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .first_maps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    vp_tasks_rename(&data, 0, 0, "swapper"); /* the idle task, which no record names */
    if (!read_all(&data) || input->error)
        return NULL;
    conclude(&data);
    vp_content_release_pages(input->content);
    return vp_resolver_finish(resolver, &input->error);
}
