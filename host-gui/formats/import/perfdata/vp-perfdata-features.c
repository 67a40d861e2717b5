/* What the recorder says about the recording: the features of a file, and the records that stand in
 * for them in a pipe. */
#include "vp-elf-file.h"
#include "vp-identity.h"
#include "vp-limits.h"
#include "vp-perfdata-carried.h"
#include "vp-this-computer.h"

enum {
    UPDATE_NAME = 2,
};

static char *rest_as_text(struct vp_reader text)
{
    return g_strndup((const char *)text.at, MIN(vp_reader_left(&text), VP_MAX_NAME_LENGTH));
}

static char *read_string(struct vp_reader *content)
{
    return rest_as_text(vp_reader_sub(content, vp_reader_u32(content)));
}

static void read_info(VpPerfData *data, const char *key, struct vp_reader *content)
{
    g_autofree char *value = read_string(content);
    if (*value)
        vp_profile_set_info(data->draft, key, value);
}

static enum vp_arch arch_of_machine(const char *machine)
{
    if (g_str_has_prefix(machine, "aarch64") || g_str_equal(machine, "arm64"))
        return VP_ARCH_AARCH64;
    if (g_str_equal(machine, "armv8l")) /* as a 32-bit recorder sees a 64-bit kernel */
        return VP_ARCH_AARCH64;
    if (g_str_has_prefix(machine, "arm"))
        return VP_ARCH_ARM;
    if (g_str_equal(machine, "x86_64") || g_str_equal(machine, "amd64"))
        return VP_ARCH_X86_64;
    return g_str_has_suffix(machine, "86") ? VP_ARCH_X86 : VP_ARCH_UNKNOWN;
}

static void read_arch(VpPerfData *data, struct vp_reader *content)
{
    read_info(data, "arch", content);
    const char *machine = vp_profile_get_info(data->draft, "arch");
    data->arch = machine ? arch_of_machine(machine) : VP_ARCH_UNKNOWN;
}

/* The host's name has come before it. */
static void read_release(VpPerfData *data, struct vp_reader *content)
{
    read_info(data, "kernel", content);
    if (vp_this_computer_is(vp_profile_get_info(data->draft, "hostname"),
                            vp_profile_get_info(data->draft, "kernel")))
        vp_perfdata_set_local(data);
}

static void read_cmdline(VpPerfData *data, struct vp_reader *content)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint32 count = vp_reader_u32(content);
         count > 0 && !content->failed && line->len < VP_MAX_NAME_LENGTH; count--) {
        g_autofree char *word = read_string(content);
        g_string_append_printf(line, "%s%s", line->len ? " " : "", word);
    }
    vp_profile_set_info(data->draft, "cmdline", line->str);
}

static void read_build_id(VpPerfData *data, guint16 misc, struct vp_reader *body)
{
    vp_reader_u32(body); /* pid */
    const guint8 *id = vp_reader_bytes(body, VP_BUILD_ID_FIELD);
    g_autofree char *path = rest_as_text(*body);
    guint mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (!id || mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
        return;
    gboolean has_size = misc & VP_MISC_BUILD_ID_HAS_SIZE;
    g_autofree char *hex =
        vp_hex(id, has_size ? MIN(id[VP_BUILD_ID_MAX], VP_BUILD_ID_MAX) : VP_BUILD_ID_MAX);
    /* perf lists the kernel under the path of its vmlinux, where it has found one. */
    if (mode == PERF_RECORD_MISC_KERNEL && strstr(path, "/vmlinux"))
        g_hash_table_insert(data->build_ids, g_strdup("[kernel.kallsyms]"), g_strdup(hex));
    if (hex[strspn(hex, "0")])
        g_hash_table_insert(data->build_ids, g_steal_pointer(&path),
                            has_size ? g_strdup(hex) : vp_build_id_unpad(hex));
}

static void read_build_ids(VpPerfData *data, struct vp_reader *content)
{
    while (vp_reader_left(content)) {
        vp_reader_u32(content); /* type */
        guint16 misc = vp_reader_u16(content);
        guint64 size = vp_reader_u16(content);
        struct vp_reader body = vp_reader_sub(content, size - sizeof(struct perf_event_header));
        read_build_id(data, misc, &body);
    }
}

static void read_event_names(VpPerfData *data, struct vp_reader *content)
{
    guint32 count = vp_reader_u32(content);
    guint32 attr_size = vp_reader_u32(content);
    for (guint32 i = 0; i < count && !content->failed; i++) {
        vp_reader_bytes(content, attr_size);
        guint64 id_count = vp_reader_u32(content);
        g_autofree char *name = read_string(content);
        struct vp_reader ids = vp_reader_sub(content, id_count * sizeof(guint64));
        guint32 event = vp_attrs_find(data->attrs, vp_reader_u64(&ids));
        vp_attrs_name(data->attrs, event != VP_NONE ? event : i, name);
    }
}

static void read_clocks(VpPerfData *data, struct vp_reader *content)
{
    vp_reader_u64(content); /* the version, and which clock */
    guint64 unix_ns = vp_reader_u64(content);
    data->unix_less_sample_ns = (gint64)(unix_ns - vp_reader_u64(content));
}

/* Lines of "name,type,config", in the order of the attrs. */
static void read_event_types(VpPerfData *data, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", VP_MAX_EVENTS + 1);
    for (guint32 i = 0; lines[i] && i < data->draft->events.len; i++) {
        g_auto(GStrv) fields = g_strsplit(lines[i], ",", 3);
        if (g_strv_length(fields) == 3)
            vp_attrs_name_config(data->attrs, g_ascii_strtoull(fields[1], NULL, 10),
                                 g_ascii_strtoull(fields[2], NULL, 10), fields[0]);
    }
}

static void read_meta_info(VpPerfData *data, struct vp_reader *content)
{
    while (vp_reader_left(content)) {
        const char *key = vp_reader_cstr(content);
        const char *value = vp_reader_cstr(content);
        if (g_str_equal(key, "event_type_info")) {
            read_event_types(data, value);
        } else if (g_str_equal(key, "trace_offcpu")) {
            data->is_off_cpu = g_str_equal(value, "true");
        } else if (g_str_equal(key, "app_package_name")) {
            vp_profile_set_info(data->draft, "target", value);
        } else if (g_str_equal(key, "android_version") && *value) {
            g_autofree char *os = g_strconcat("Android ", value, NULL);
            vp_profile_set_info(data->draft, "os", os);
        } else if (g_str_equal(key, "timestamp")) {
            vp_profile_set_info_number(data->draft, "start_unix_ns",
                                       g_ascii_strtoull(value, NULL, 10) * G_USEC_PER_SEC * 1000);
        }
    }
}

gboolean vp_perfdata_read_feature(VpPerfData *data, guint64 feature, struct vp_reader content)
{
    /* perf leaves a feature empty where it had nothing to say. */
    if (!vp_reader_left(&content))
        return TRUE;
    switch (feature) {
    case VP_FEATURE_TRACING_DATA:
        vp_perfdata_read_tracing_data(data, content);
        break;
    case VP_FEATURE_BUILD_ID:
        read_build_ids(data, &content);
        break;
    case VP_FEATURE_HOSTNAME:
        read_info(data, "hostname", &content);
        break;
    case VP_FEATURE_OSRELEASE:
        read_release(data, &content);
        break;
    case VP_FEATURE_ARCH:
        read_arch(data, &content);
        break;
    case VP_FEATURE_NRCPUS:
        vp_profile_set_info_number(data->draft, "cpus", vp_reader_u32(&content));
        break;
    case VP_FEATURE_CMDLINE:
        read_cmdline(data, &content);
        break;
    case VP_FEATURE_EVENT_DESC:
        read_event_names(data, &content);
        break;
    case VP_FEATURE_DIR_FORMAT:
        return vp_input_fail(data->input, "it says that its samples are in other files, as with "
                                          "perf record --threads; open the output of perf script");
    case VP_FEATURE_CLOCK_DATA:
        read_clocks(data, &content);
        break;
    case VP_FEATURE_FILE:
        while (vp_reader_left(&content))
            vp_carried_read_file(data->carried, &content);
        break;
    case VP_FEATURE_META_INFO:
        read_meta_info(data, &content);
        break;
    case VP_FEATURE_FILE2:
        while (vp_reader_left(&content))
            vp_carried_read_file2(data->carried, &content);
        break;
    case VP_FEATURE_INIT_MAP:
        return vp_perfdata_read_stream(data, content);
    default:
        break;
    }
    return !content.failed ||
           vp_input_fail(data->input, "feature %u of the header is damaged", (guint)feature);
}

static gboolean read_attr(VpPerfData *data, struct vp_reader *body)
{
    struct vp_reader head = *body;
    vp_reader_u32(&head); /* type */
    guint32 size = vp_reader_u32(&head);
    struct vp_reader attr = vp_reader_sub(body, size ? size : PERF_ATTR_SIZE_VER0);
    vp_attrs_add(data->attrs, attr, *body);
    return vp_input_within(data->input, data->draft->events.len, VP_MAX_EVENTS, "events");
}

/* The oldest way of naming events, which leaves out their type. Only a tracepoint needs it. */
static void read_event_type(VpPerfData *data, struct vp_reader *body)
{
    guint64 config = vp_reader_u64(body);
    g_autofree char *name = rest_as_text(*body);
    vp_attrs_name_config(data->attrs, PERF_TYPE_TRACEPOINT, config, name);
}

static void read_event_update(VpPerfData *data, struct vp_reader *body)
{
    guint64 kind = vp_reader_u64(body);
    guint32 event = vp_attrs_find(data->attrs, vp_reader_u64(body));
    g_autofree char *name = rest_as_text(*body);
    if (kind == UPDATE_NAME)
        vp_attrs_name(data->attrs, event, name);
}

static void read_event_ids(VpPerfData *data, struct vp_reader *body)
{
    for (guint64 count = vp_reader_u64(body); count > 0 && !body->failed; count--) {
        guint64 event = vp_reader_u64(body);
        vp_attrs_add_id(data->attrs, event, vp_reader_u64(body));
    }
}

static void read_kallsyms(VpPerfData *data, struct vp_reader *body)
{
    struct vp_reader text = vp_reader_sub(body, vp_reader_u32(body));
    vp_resolver_add_kallsyms(data->resolver, (const char *)text.at, vp_reader_left(&text));
}

static void warn_of_hardware_trace(VpPerfData *data)
{
    if (!vp_profile_has_notice(data->draft, "hardware-trace"))
        vp_profile_add_notice(data->draft, VP_NOTICE_WARNING, "hardware-trace",
                              "The file's hardware trace is left out. To turn it into samples, run "
                              "perf inject --itrace.");
}

gboolean vp_perfdata_apply_header(VpPerfData *data, const VpRecord *record)
{
    struct vp_reader body = record->body;
    data->is_simpleperf |= record->type >= VP_RECORD_SIMPLEPERF_FIRST;
    switch (record->type) {
    case VP_RECORD_ATTR:
        if (!read_attr(data, &body))
            return FALSE;
        break;
    case VP_RECORD_EVENT_TYPE:
        read_event_type(data, &body);
        break;
    case VP_RECORD_SIMPLEPERF_TRACING_DATA:
        vp_perfdata_read_tracing_data(data, vp_reader_sub(&body, vp_reader_u32(&body)));
        break;
    case VP_RECORD_TRACING_DATA:
        vp_perfdata_read_tracing_data(data, body);
        break;
    case VP_RECORD_BUILD_ID:
        read_build_id(data, record->misc, &body);
        break;
    case VP_RECORD_AUXTRACE:
        warn_of_hardware_trace(data);
        break;
    case VP_RECORD_EVENT_UPDATE:
        read_event_update(data, &body);
        break;
    case VP_RECORD_FEATURE: {
        /* simpleperf writes no pipes, and one of its features would nest records. */
        guint64 feature = vp_reader_u64(&body);
        return feature >= VP_FEATURE_FILE || vp_perfdata_read_feature(data, feature, body);
    }
    case VP_RECORD_KERNEL_SYMBOL:
        read_kallsyms(data, &body);
        break;
    case VP_RECORD_DSO:
        vp_carried_read_dso_record(data->carried, &body);
        break;
    case VP_RECORD_SYMBOL:
        vp_carried_read_symbol_record(data->carried, &body);
        break;
    case VP_RECORD_EVENT_ID:
        read_event_ids(data, &body);
        break;
    default:
        break;
    }
    return !body.failed ||
           vp_input_fail(data->input, "a record of type %u is too short", record->type);
}
