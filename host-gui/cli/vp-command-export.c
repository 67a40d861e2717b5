#include "vp-columns.h"
#include "vp-commands.h"
#include "vp-console.h"
#include "vp-destination.h"
#include "vp-heap-events.h"
#include "vp-interrupt.h"
#include "vp-load.h"
#include "vp-options.h"
#include "vp-perf-viewers.h"

static char *output, *binaries;

static const GOptionEntry entries[] = {
    VP_OPTION_TEXT("output", 'o', &output, "OUT", "The file to write, or - for standard output"),
    VP_OPTION_TEXT("binaries", 0, &binaries, "DIR",
                   "For perf.data: lay out the binaries for perf and Hotspot"),
    {0},
};

static void describe_formats(GOptionContext *context)
{
    g_autoptr(GString) text = g_string_new("Formats:\n");
    const VpExportFormat *format;
    for (guint i = 0; (format = vp_export_format_nth(i)); i++)
        vp_append_line(text, "  %-9s%-13s%s", format->name, format->extension, format->description);
    g_option_context_set_description(context, text->str);
}

static gboolean lay_out_binaries(const VpSelection *selection, GError **error)
{
    g_autoptr(VpPerfViewers) viewers =
        vp_perf_viewers_new(selection, output, binaries, vp_interrupt_first(), error);
    if (!viewers)
        return FALSE;
    if (viewers->warning)
        vp_console_warn("%s", viewers->warning);
    vp_console_note("Open it with: %s", viewers->perf);
    vp_console_note("Or with: %s", viewers->hotspot);
    return TRUE;
}

/* Whoever gets a whole recording may have the debug files that finish its walks. */
static gboolean needs_skeletons(const VpProfile *profile, const VpExportFormat *format)
{
    if (format != vp_export_format_for_name("vprof") || vp_filter_options_are_given() ||
        g_strcmp0(vp_profile_get_info(profile, "format"), "vprof") != 0)
        return FALSE;
    for (guint32 i = 0; i < profile->samples.len; i++)
        if (vp_sample_is_unfinished(&profile->samples.at[i]))
            return TRUE;
    for (guint32 i = 0; i < profile->blocks.len; i++)
        if (vp_walk_is_unfinished(profile->blocks.at[i].walk_end))
            return TRUE;
    return FALSE;
}

gboolean vp_command_export(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context =
        vp_options_new("FILE -o OUT", "Writes a profile as a picture, or in another tool's format.",
                       entries, vp_format_options, VP_LOAD_OPTIONS, NULL);
    describe_formats(context);
    vp_destination_add_picture_options(context);
    if (!vp_options_parse(context, args, error) || !vp_options_expect(*args, "FILE", error))
        return FALSE;
    if (!output)
        return vp_usage_error(error, "-o OUT is missing");
    const VpExportFormat *format = vp_destination_check(output, NULL, error);
    if (!format)
        return FALSE;
    if (binaries && format != vp_export_format_for_name("perf"))
        return vp_usage_error(error, "--binaries goes with the perf format");

    if (vp_export_format_is_picture(format))
        vp_filter_options_aim_at_picture();
    g_autoptr(VpDocument) document = vp_load_document((*args)[1], error);
    if (!document)
        return FALSE;
    g_autoptr(VpProfile) profile = vp_profile_ref(vp_document_get_profile(document));
    if (needs_skeletons(profile, format))
        return vp_document_write(document, output, NULL, vp_interrupt_first(), error) ||
               vp_console_forgive_closed_pipe(error);
    g_clear_pointer(&document, vp_document_free);

    g_autoptr(VpSelection) selection =
        vp_load_select(profile, vp_export_format_events(format, profile), error);
    if (!selection)
        return FALSE;
    if (profile->events.len > 1 && selection->event != VP_ALL_EVENTS &&
        !vp_filter_options_name_event())
        vp_console_note("Exporting %s, one of %u events. --event chooses.",
                        profile->events.at[selection->event].name, profile->events.len);
    if (vp_profile_has_heap(profile) && !vp_export_format_has_heap(format) &&
        !vp_filter_options_name_event())
        vp_console_note("The %s format cannot hold the heap, so that is left out.", format->name);
    g_autofree char *caveats = vp_selection_caveats(selection);
    if (vp_selection_event(selection)->heap && *caveats)
        vp_console_note("Caveat: %s.", caveats + strlen(", "));
    if (!vp_destination_write(selection, NULL, format, output, vp_interrupt_first(), error))
        return vp_console_forgive_closed_pipe(error);
    if (!binaries && format == vp_export_format_for_name("perf") && !g_str_equal(output, "-"))
        vp_console_note(
            "perf and Hotspot name frames from binaries. --binaries DIR lays them out.");
    return !binaries || lay_out_binaries(selection, error);
}
