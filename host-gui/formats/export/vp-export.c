#include "vp-export.h"

#include "vp-error.h"
#include "vp-exporters.h"
#include "vp-memory-need.h"
#include "vp-memory.h"
#include "vp-output.h"
#include "vp-pprof-info.h"
#include "vp-sample-cursor.h"
#include "vp-vprof-export.h"

typedef struct {
    VpExportFormat format; /* first, so that a format's address is its entry's */
    const char *other_extensions[3];
    /* One of these two. */
    void (*draw)(const VpSelection *, const VpPictureOptions *, VpWriter *);
    void (*write)(const VpSelection *, VpWriter *);
    gboolean lists_samples; /* one by one, with a VpSampleCursor */
} Entry;

static void write_vprof(const VpSelection *selection, VpWriter *writer)
{
    vp_vprof_export(selection, writer->stream, writer->progress, writer->cancellable,
                    &writer->error);
}

static const Entry entries[] = {
    {{"svg", ".svg", "Interactive flame graph (SVG)"}, .draw = vp_svg_export},
    {{"png", ".png", "Flame graph (PNG)"}, .draw = vp_png_export},
    {{"pdf", ".pdf", "Flame graph (PDF)"}, .draw = vp_pdf_export},
    {{"html", ".html", "Report page (HTML)"}, {".htm"}, .draw = vp_html_export},
    {{"perf", ".data", "Linux perf.data", TRUE}, .write = vp_perf_export, TRUE},
    {{"script", ".txt", "perf script text", TRUE},
     {".script", ".perf"},
     .write = vp_script_export,
     TRUE},
    {{"folded", ".folded", "Folded stacks"}, {".collapsed"}, .write = vp_folded_export},
    {{"pprof", ".pb.gz", "pprof profile"}, {".pprof", ".pprof.gz"}, .write = vp_pprof_export},
    {{"firefox", ".json", "Firefox Profiler JSON"}, .write = vp_firefox_export, TRUE},
    {{"chrome", ".trace.json", "Chrome trace JSON"},
     {".chrome.json", ".trace"},
     .write = vp_chrome_export,
     TRUE},
    {{"vprof", ".vprof", "Victor Profiler recording", TRUE}, .write = write_vprof},
};

const VpExportFormat *vp_export_format_nth(guint index)
{
    return index < G_N_ELEMENTS(entries) ? &entries[index].format : NULL;
}

const VpExportFormat *vp_export_format_for_name(const char *name)
{
    for (guint i = 0; i < G_N_ELEMENTS(entries); i++)
        if (g_ascii_strcasecmp(entries[i].format.name, name) == 0)
            return &entries[i].format;
    return NULL;
}

static gsize suffix_length(const char *path, const char *extension)
{
    return extension && g_str_has_suffix(path, extension) ? strlen(extension) : 0;
}

const VpExportFormat *vp_export_format_for_path(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    const VpExportFormat *best = NULL;
    gsize longest = 0; /* so that .trace.json wins over .json */
    for (const Entry *entry = entries; entry < entries + G_N_ELEMENTS(entries); entry++) {
        gsize length = suffix_length(lower, entry->format.extension);
        for (guint i = 0; i < G_N_ELEMENTS(entry->other_extensions); i++)
            length = MAX(length, suffix_length(lower, entry->other_extensions[i]));
        if (length > longest) {
            longest = length;
            best = &entry->format;
        }
    }
    return best;
}

gboolean vp_export_format_is_picture(const VpExportFormat *format)
{
    return ((const Entry *)format)->draw != NULL;
}

/* What came as pprof leaves with all its sample types. */
guint32 vp_export_format_events(const VpExportFormat *format, const VpProfile *profile)
{
    gboolean returns_to_pprof = ((const Entry *)format)->write == vp_pprof_export &&
                                vp_profile_get_info(profile, VP_PPROF_TYPES);
    if (format->keeps_events || returns_to_pprof)
        return VP_ALL_EVENTS;
    return vp_export_format_has_heap(format) ? VP_NONE : vp_profile_default_event(profile);
}

gboolean vp_export_format_has_heap(const VpExportFormat *format)
{
    return !((const Entry *)format)->lists_samples;
}

/* Viewers of the formats that list samples would show each block as time on a CPU. */
static VpSelection *select_for(const VpExportFormat *format, const VpSelection *selection,
                               GError **error)
{
    if (vp_export_format_has_heap(format))
        return vp_selection_ref(selection);
    if (vp_selection_event(selection)->heap)
        return vp_fail_null(
            error, G_IO_ERROR_NOT_SUPPORTED,
            "The %s format lays samples out in time, and cannot hold %s. Export that "
            "as svg, html, pprof, folded or vprof",
            format->name, vp_selection_event(selection)->name);
    if (!selection->blocks.len)
        return vp_selection_ref(selection);
    VpFilter filter = *selection->filter;
    filter.omits_heap = TRUE;
    return vp_selection_new(selection->profile, &filter);
}

static gboolean check_memory(const Entry *entry, const VpSelection *selection,
                             const VpPictureOptions *options, GError **error)
{
    /* A script has up to three entries for a sample, in an array that doubles and is sorted. */
    guint64 per_sample = entry->write == vp_script_export ? 240 : 40;
    guint64 need = entry->draw ? vp_need_to_draw(selection->profile)
                               : vp_need_to_export(selection->profile, per_sample);
    if (entry->draw && options && options->diff)
        need += vp_need_to_export(options->diff->before->profile, 0);
    return vp_memory_check(need, error);
}

gboolean vp_export(const VpSelection *chosen, const VpExportFormat *format,
                   const VpPictureOptions *options, const char *path, const VpProgress *progress,
                   GCancellable *cancellable, GError **error)
{
    g_return_val_if_fail(chosen->event != VP_ALL_EVENTS ||
                             vp_export_format_events(format, chosen->profile) == VP_ALL_EVENTS,
                         FALSE);
    const Entry *entry = (const Entry *)format;
    g_autoptr(VpSelection) selection = select_for(format, chosen, error);
    g_autoptr(VpOutput) output = selection ? vp_output_open(path, error) : NULL;
    if (!output)
        return FALSE;
    g_auto(VpWriter) writer = vp_writer_make(vp_output_get_stream(output), progress, cancellable);
    if (check_memory(entry, selection, options, &writer.error) &&
        (!entry->lists_samples || vp_sample_cursor_check(selection, &writer.error))) {
        if (entry->draw)
            entry->draw(selection, options, &writer);
        else
            entry->write(selection, &writer);
    }
    if (vp_writer_finish(&writer, error))
        return vp_output_commit(output, cancellable, error);
    vp_output_explain(output, error);
    return FALSE;
}
