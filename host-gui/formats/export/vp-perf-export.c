/* perf.data in file mode: the header, events and features around the records. */
#include "vp-exporters.h"
#include "vp-perf-writer.h"
#include "vp-perfdata-format.h"
#include "vp-state-events.h"
#include "vp-states.h"

enum {
    HEADER_SIZE = 104,
    SECTION_SIZE = 16,
    ATTR_SIZE = PERF_ATTR_SIZE_VER5, /* perf refuses one that is newer than itself */
    STRING_ALIGNMENT = 64,
};

typedef struct {
    const VpSelection *selection;
    const VpProfile *profile;
    const VpPerfLayout *layout;
    guint32 first_event;
    guint32 event_count;
} Perf;

static void put_string(GString *out, const char *text)
{
    g_autoptr(GString) padded = g_string_new(NULL);
    vp_perf_put_text(padded, text, STRING_ALIGNMENT);
    vp_perf_put_u32(out, padded->len);
    g_string_append_len(out, padded->str, (gssize)padded->len);
}

static void put_section(GString *out, guint64 offset, guint64 size)
{
    vp_perf_put_u64(out, offset);
    vp_perf_put_u64(out, size);
}

/* A profile without samples may have no event, but the file needs one. */
static const VpEvent *nth_event(const Perf *perf, guint32 n)
{
    static const VpEvent none = {"dummy", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY};
    const VpEvent *event = vp_profile_event(perf->profile, perf->first_event + n);
    return perf->profile->events.len && !event->heap ? event : &none;
}

static void put_attr(GString *out, const Perf *perf, guint32 n)
{
    const VpEvent *event = nth_event(perf, n);
    guint32 space = event->flags & (VP_EVENT_USER | VP_EVENT_KERNEL);
    struct perf_event_attr attr = {
        .type = event->type,
        .size = ATTR_SIZE,
        .config = event->config,
        .sample_period = event->frequency ? event->frequency : MAX(event->period, 1),
        .sample_type = VP_PERF_SAMPLE_TYPE,
        .exclude_user = space == VP_EVENT_KERNEL,
        .exclude_kernel = space == VP_EVENT_USER,
        .mmap = 1,
        .comm = 1,
        .freq = event->frequency != 0,
        .sample_id_all = 1,
        .context_switch = n == 0 && vp_profile_has_states(perf->profile),
    };
    /* perf refuses a tracepoint whose format is not in the file, and perf script prints no frames
     * for the dummy, which stands for any event without a number. The event keeps its name. */
    if (attr.type == PERF_TYPE_TRACEPOINT ||
        (attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_DUMMY)) {
        attr.type = PERF_TYPE_RAW;
        attr.config = 0;
    }
    g_string_append_len(out, (const char *)&attr, ATTR_SIZE);
}

static void put_build_id(GString *out, const VpBinary *binary)
{
    guint8 id[VP_BUILD_ID_FIELD] = {0};
    gsize length = MIN(strlen(binary->build_id) / 2, VP_BUILD_ID_MAX);
    for (gsize i = 0; i < length; i++)
        id[i] = 16 * g_ascii_xdigit_value(binary->build_id[2 * i]) +
                g_ascii_xdigit_value(binary->build_id[2 * i + 1]);
    id[VP_BUILD_ID_MAX] = length;
    guint16 mode =
        binary->kind == VP_BINARY_KERNEL ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    gsize start = vp_perf_begin_record(out, 0, mode | VP_MISC_BUILD_ID_HAS_SIZE);
    vp_perf_put_u32(out, -1); /* the pid of the host, as against a guest */
    g_string_append_len(out, (const char *)id, sizeof id);
    vp_perf_put_text(out, vp_perf_binary_path(binary), STRING_ALIGNMENT);
    vp_perf_end_record(out, start);
}

static void put_build_ids(GString *out, const Perf *perf)
{
    for (guint32 i = 0; i < perf->profile->binaries.len; i++) {
        const VpPerfBinary *placed = &perf->layout->binaries[i];
        if (placed->maps->len && !placed->invented && *perf->profile->binaries.at[i].build_id)
            put_build_id(out, &perf->profile->binaries.at[i]);
    }
}

static void put_info(GString *out, const Perf *perf, const char *key, const char *otherwise)
{
    const char *value = vp_profile_get_info(perf->profile, key);
    put_string(out, value && *value ? value : otherwise);
}

static void put_cpu_count(GString *out, const Perf *perf)
{
    guint64 count = 1;
    vp_profile_get_info_number(perf->profile, "cpus", &count);
    for (guint32 i = 0; i < perf->profile->samples.len; i++)
        if (perf->profile->samples.at[i].cpu != VP_CPU_UNKNOWN)
            count = MAX(count, perf->profile->samples.at[i].cpu + 1u);
    if (perf->profile->turns.len)
        count = MAX(count, perf->profile->turns.at[perf->profile->turns.len - 1].cpu + 1u);
    vp_perf_put_u32(out, count);
    vp_perf_put_u32(out, count);
}

static void put_event_names(GString *out, const Perf *perf)
{
    vp_perf_put_u32(out, perf->event_count);
    vp_perf_put_u32(out, ATTR_SIZE);
    for (guint32 i = 0; i < perf->event_count; i++) {
        const VpEvent *event = nth_event(perf, i);
        put_attr(out, perf, i);
        vp_perf_put_u32(out, 1);
        put_string(out, *event->name ? event->name : "samples");
        vp_perf_put_u64(out, vp_perf_event_id(perf->first_event + i));
    }
}

/* simpleperf's FILE feature. perf and Hotspot skip it; with it, simpleperf and we need no files. */
static void put_symbols(GString *out, const Perf *perf, guint32 id)
{
    const VpBinary *binary = &perf->profile->binaries.at[id];
    const VpPerfBinary *placed = &perf->layout->binaries[id];
    gboolean is_kernel = binary->kind == VP_BINARY_KERNEL;
    g_autoptr(GString) entry = g_string_new(NULL);
    vp_perf_put_text(entry, vp_perf_binary_path(binary), 1);
    vp_perf_put_u32(entry, is_kernel ? VP_SIMPLEPERF_KERNEL : VP_SIMPLEPERF_ELF);
    vp_perf_put_u64(entry, placed->bias); /* the address of file offset 0, which comes last */
    vp_perf_put_u32(entry, placed->symbols->len);
    for (guint i = 0; i < placed->symbols->len; i++) {
        const VpPerfSymbol *symbol = &g_array_index(placed->symbols, VpPerfSymbol, i);
        const char *name = perf->profile->functions.at[symbol->function].raw_name;
        vp_perf_put_u64(entry, symbol->start + placed->bias);
        vp_perf_put_u32(entry, symbol->size);
        g_string_append_len(entry, name, (gssize)strlen(name) + 1);
    }
    if (!is_kernel)
        vp_perf_put_u64(entry, 0);
    vp_perf_put_u32(out, entry->len);
    g_string_append_len(out, entry->str, (gssize)entry->len);
}

/* A feature for which this writes nothing is left out. */
static void put_feature(GString *out, const Perf *perf, guint feature)
{
    const char *arch = vp_profile_get_info(perf->profile, "arch");
    switch (feature) {
    case VP_FEATURE_BUILD_ID:
        put_build_ids(out, perf);
        break;
    case VP_FEATURE_HOSTNAME: /* Hotspot drops all features without this or a command line */
        put_info(out, perf, "hostname", "unknown");
        break;
    case VP_FEATURE_OSRELEASE:
        put_info(out, perf, "kernel", "unknown");
        break;
    case VP_FEATURE_VERSION: /* Hotspot trusts the rounds only from perf 3.17 on */
        put_string(out, "3.18.vicprof-" VP_VERSION);
        break;
    case VP_FEATURE_ARCH: /* Hotspot refuses a name that it does not know */
        if (arch && *arch && !g_str_equal(arch, "unknown"))
            put_string(out, arch);
        break;
    case VP_FEATURE_NRCPUS:
        put_cpu_count(out, perf);
        break;
    case VP_FEATURE_CMDLINE:
        vp_perf_put_u32(out, 1);
        put_info(out, perf, "cmdline", "vicprof export");
        break;
    case VP_FEATURE_EVENT_DESC:
        put_event_names(out, perf);
        break;
    case VP_FEATURE_FILE:
        for (guint32 i = 0; i < perf->profile->binaries.len; i++)
            if (perf->layout->binaries[i].symbols->len)
                put_symbols(out, perf, i);
        break;
    default:
        break;
    }
}

/* The table of sections and their contents, for a table at `offset`. */
static GString *make_features(const Perf *perf, guint64 offset, guint8 *bits)
{
    g_autoptr(GString) contents = g_string_new(NULL);
    gsize starts[VP_FEATURE_COUNT + 1] = {0};
    guint count = 0;
    for (guint i = 0; i < VP_FEATURE_COUNT; i++) {
        put_feature(contents, perf, i);
        if (contents->len == starts[count])
            continue;
        starts[++count] = contents->len;
        bits[i / 8] |= 1 << i % 8;
    }
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        put_section(out, offset + count * SECTION_SIZE + starts[i], starts[i + 1] - starts[i]);
    return g_string_append_len(out, contents->str, (gssize)contents->len);
}

/* A pipe cannot be rewound to fill in the size, so the records are made twice. */
static guint64 measure_records(const Perf *perf, const VpWriter *writer)
{
    g_auto(VpWriter) counter = vp_writer_make(NULL, writer->progress, writer->cancellable);
    counter.stage_to = writer->stage_to;
    vp_perf_write_records(&counter, perf->selection, perf->layout);
    return counter.size + counter.text->len;
}

void vp_perf_export(const VpSelection *selection, VpWriter *writer)
{
    g_autoptr(VpPerfLayout) layout = vp_perf_layout_new(selection);
    Perf perf = {selection, selection->profile, layout, selection->event, 1};
    if (selection->event == VP_ALL_EVENTS) {
        perf.first_event = 0;
        perf.event_count = MAX(vp_profile_recorded_events(selection->profile), 1);
    }
    guint64 attrs_offset = HEADER_SIZE + perf.event_count * sizeof(guint64);
    guint64 attrs_size = (guint64)perf.event_count * (ATTR_SIZE + SECTION_SIZE);
    guint64 data_offset = attrs_offset + attrs_size;
    vp_writer_begin_stage(writer, 0.5);
    guint64 data_size = measure_records(&perf, writer);
    guint8 bits[VP_FEATURE_COUNT / 8] = {0};
    g_autoptr(GString) trailer = make_features(&perf, data_offset + data_size, bits);

    GString *out = writer->text;
    g_string_append(out, "PERFILE2");
    vp_perf_put_u64(out, HEADER_SIZE);
    vp_perf_put_u64(out, ATTR_SIZE + SECTION_SIZE);
    put_section(out, attrs_offset, attrs_size);
    put_section(out, data_offset, data_size);
    put_section(out, 0, 0);
    g_string_append_len(out, (const char *)bits, sizeof bits);
    for (guint32 i = 0; i < perf.event_count; i++)
        vp_perf_put_u64(out, vp_perf_event_id(perf.first_event + i));
    for (guint32 i = 0; i < perf.event_count; i++) {
        put_attr(out, &perf, i);
        put_section(out, HEADER_SIZE + i * sizeof(guint64), sizeof(guint64));
    }
    vp_writer_begin_stage(writer, 0.5);
    vp_perf_write_records(writer, selection, layout);
    g_string_append_len(out, trailer->str, (gssize)trailer->len);
}
