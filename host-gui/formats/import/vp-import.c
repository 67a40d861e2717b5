#include "vp-import.h"

#include "text/vp-kallsyms-check.h"
#include "vp-error.h"
#include "vp-importers.h"
#include "vp-memory-need.h"
#include "vp-vprof-file.h"

enum {
    HEAD_SIZE = 1024 * 1024
};

static gboolean recognise_vprof(struct vp_reader head)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(head.at, vp_reader_left(&head));
    return vp_vprof_recognise(bytes);
}

static VpProfile *import_vprof(VpInput *input)
{
    const VpImportOptions *options = input->options;
    g_autoptr(VpVprofReader) reader = vp_vprof_reader_new(options->finder, input->cancellable);
    VpResolver *resolver = vp_vprof_reader_resolver(reader);
    vp_input_add_kallsyms(input, resolver);
    if (!vp_vprof_read(reader, input->content, options->progress, input->cancellable,
                       &input->error))
        return NULL;
    return vp_vprof_reader_finish(reader, &input->error);
}

typedef struct {
    const char *name;
    gboolean (*recognise)(struct vp_reader head);
    /* One of these two. */
    void (*read_names)(VpNamedStacks *stacks);
    VpProfile *(*import)(VpInput *input);
} Format;

/* Those with a magic number come first. */
static const Format FORMATS[] = {
    {"perf.data", vp_perfdata_recognise, .import = vp_perfdata_import},
    {"simpleperf-trace", vp_trace_recognise, vp_trace_read},
    {".vprof", recognise_vprof, .import = import_vprof},
    {"pprof", vp_pprof_recognise, vp_pprof_read},
    {"perf-script", vp_script_recognise, vp_script_read},
    {"folded", vp_folded_recognise, vp_folded_read},
};

static const Format *find_format(GBytes *content, GError **error)
{
    gsize size = g_bytes_get_size(content);
    struct vp_reader head = vp_reader_make(g_bytes_get_data(content, NULL), MIN(size, HEAD_SIZE));
    for (gsize i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (FORMATS[i].recognise(head))
            return &FORMATS[i];
    return vp_fail_null(error, G_IO_ERROR_INVALID_DATA, "%s",
                        size == 0 ? "it is empty"
                                  : "at byte 0, it is not a profile in a known format (.vprof, "
                                    "perf.data, simpleperf trace, pprof, or perf script or folded "
                                    "stacks as UTF-8 text)");
}

/* The head comes first, so that a large archive of something else is refused at once. */
static GBytes *unpack(GBytes *packed, gboolean *cut_short, GCancellable *cancellable,
                      GError **error)
{
    g_autoptr(GBytes) head = vp_content_gunzip(packed, HEAD_SIZE, cut_short, cancellable, error);
    if (!head)
        return NULL;
    if (!find_format(head, error)) {
        g_prefix_error(error, *cut_short ? "the gzip file is cut short, and once unpacked, "
                                         : "once unpacked, ");
        return NULL;
    }
    if (g_bytes_get_size(head) < HEAD_SIZE)
        return g_steal_pointer(&head);
    return vp_content_gunzip(packed, G_MAXSIZE, cut_short, cancellable, error);
}

static void add_warnings(VpProfile *profile, const VpInput *input, GBytes *file)
{
    if (input->cut_short && !vp_profile_has_notice(profile, "cut-short"))
        vp_profile_add_notice(profile, VP_NOTICE_WARNING, "cut-short",
                              "The file is truncated at byte %zu. This is what came before.",
                              g_bytes_get_size(file));
    if (!vp_profile_has_samples(profile) && !vp_profile_has_notice(profile, "no-samples"))
        vp_profile_add_notice(profile, VP_NOTICE_WARNING, "no-samples",
                              "The file holds no samples. Record for longer, or while the program "
                              "is busy.");
}

static gboolean check_memory(const VpProfile *profile, GError **error)
{
    for (guint32 i = 0; i < profile->notices.len; i++) {
        if (g_str_equal(profile->notices.at[i].code, VP_NOTICE_OUT_OF_MEMORY)) {
            g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_NOMEM,
                                "there is not enough memory for its names and inlined frames");
            return FALSE;
        }
    }
    return vp_memory_check(vp_need_to_show(profile), error);
}

VpProfile *vp_import(GBytes *content, const VpImportOptions *options, GCancellable *cancellable,
                     GError **error)
{
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return NULL;
    gboolean has_addresses = TRUE;
    if (options->kallsyms && !vp_kallsyms_check(options->kallsyms, &has_addresses, error))
        return NULL;
    VpInput input = {.options = options, .cancellable = cancellable};
    gboolean packed = vp_content_is_gzip(content);
    g_autoptr(GBytes) plain =
        packed ? unpack(content, &input.cut_short, cancellable, error) : g_bytes_ref(content);
    const Format *format = plain ? find_format(plain, error) : NULL;
    if (!format)
        return NULL;

    g_debug("Importing %zu bytes as %s", g_bytes_get_size(plain), format->name);
    input.content = plain;
    input.bytes = vp_reader_make(g_bytes_get_data(plain, NULL), g_bytes_get_size(plain));
    g_autoptr(VpProfile) profile =
        format->import ? format->import(&input)
                       : vp_named_stacks_import(&input, format->name, format->read_names);
    if (!profile) {
        if (packed && input.error->code == G_IO_ERROR_INVALID_DATA)
            g_prefix_error(&input.error, "once unpacked, ");
        g_propagate_error(error, input.error);
        return NULL;
    }
    if (!check_memory(profile, error))
        return NULL;
    add_warnings(profile, &input, content);
    if (!has_addresses)
        vp_profile_add_notice(
            profile, VP_NOTICE_WARNING, "no-kallsyms",
            "The --kallsyms file holds no addresses. Copy /proc/kallsyms as root, "
            "with kernel.kptr_restrict below 2.");
    g_debug("Imported %u samples in %u binaries", profile->samples.len, profile->binaries.len);
    vp_progress_report(options->progress, 1);
    return g_steal_pointer(&profile);
}
