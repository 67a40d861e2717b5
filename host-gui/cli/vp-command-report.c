#include "vp-commands.h"
#include "vp-console.h"
#include "vp-heap-events.h"
#include "vp-interrupt.h"
#include "vp-load.h"
#include "vp-options.h"
#include "vp-output.h"
#include "vp-report.h"
#include "vp-state-events.h"
#include "vp-zone-report.h"

static struct {
    char *input, *output, *sort, *percent_limit, *max_stack;
    gboolean graph, zones, json;
} given;

static VpReportOptions options;

static const GOptionEntry entries[] = {
    VP_OPTION_TEXT("input", 'i', &given.input, "FILE", "The profile, in place of the operand"),
    VP_OPTION_TEXT("output", 'o', &given.output, "FILE", "Write the report here"),
    VP_OPTION_TEXT("sort", 0, &given.sort, "KEY,…",
                   "The columns, from comm, pid, tid, dso, symbol and vaddr_in_file"),
    VP_OPTION_FLAG("children", 0, &options.children, "Add each row's cost with its callees"),
    VP_OPTION_FLAG("call-graph", 'g', &given.graph,
                   "Show what each row calls; '-g callee' shows what calls it"),
    VP_OPTION_FLAG("sample-counts", 'n', &options.sample_counts,
                   "Add each row's number of samples"),
    VP_OPTION_TEXT("percent-limit", 0, &given.percent_limit, "PERCENT",
                   "Leave out smaller rows and branches"),
    VP_OPTION_TEXT("max-stack", 0, &given.max_stack, "LEVELS", "Cut call graphs at this depth"),
    VP_OPTION_FLAG("no-demangle", 0, &options.raw_names, "Show names as the symbol table has them"),
    VP_OPTION_FLAG("zones", 0, &given.zones, "Print the statistics of zones and ticks instead"),
    VP_OPTION_FLAG("json", 0, &given.json, "Print one JSON object"),
    {0},
};

/* GOption would take the word after -g for its value even where that is the file. */
static VpReportGraph take_graph_direction(GStrv args)
{
    VpReportGraph direction = VP_REPORT_CALLER_GRAPH;
    for (char **arg = args; arg[0] && arg[1]; arg++) {
        gboolean callee = g_str_equal(arg[1], "callee");
        if (!(g_str_equal(arg[0], "-g") || g_str_equal(arg[0], "--call-graph")) ||
            !(callee || g_str_equal(arg[1], "caller")))
            continue;
        direction = callee ? VP_REPORT_CALLEE_GRAPH : VP_REPORT_CALLER_GRAPH;
        g_free(arg[1]);
        memmove(arg + 1, arg + 2, (g_strv_length(arg + 2) + 1) * sizeof *arg);
    }
    return direction;
}

static gboolean parse(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context =
        vp_options_new("FILE", "Prints costs by thread and function, as 'simpleperf report' does.",
                       entries, VP_LOAD_OPTIONS, NULL);
    VpReportGraph direction = take_graph_direction(*args);
    guint64 max_stack = 0;
    if (!vp_options_parse(context, args, error) ||
        !vp_options_expect(*args, given.input ? "" : "FILE", error) ||
        (given.sort && !vp_report_parse_keys(&options, given.sort, error)) ||
        !vp_options_number("--percent-limit", given.percent_limit, &options.percent_limit, error) ||
        !vp_options_integer("--max-stack", given.max_stack, 1, G_MAXUINT, &max_stack, error))
        return FALSE;
    options.graph = given.graph ? direction : VP_REPORT_NO_GRAPH;
    options.max_stack = max_stack;
    return TRUE;
}

/* One for each recorded event with samples, the default event first. Without any, one that is
 * empty. Before them comes `heap-live`, even if that is empty. */
static GPtrArray *select_events(const VpProfile *profile, GError **error)
{
    g_autoptr(VpFilter) filter = vp_filter_options_apply(profile, error);
    if (!filter)
        return NULL;
    g_autoptr(GPtrArray) selections =
        g_ptr_array_new_with_free_func((GDestroyNotify)vp_selection_unref);
    guint32 named = filter->event, usual = vp_profile_default_event(profile);
    for (filter->event = 0; named == VP_NONE && filter->event < vp_profile_recorded_events(profile);
         filter->event++) {
        g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
        if (selection->sample_count > 0)
            g_ptr_array_insert(selections, filter->event == usual ? 0 : -1,
                               g_steal_pointer(&selection));
    }
    if (selections->len == 0 || vp_profile_has_heap(profile)) {
        VpSelection *selection = vp_load_select(profile, VP_NONE, error);
        if (!selection)
            return NULL;
        g_ptr_array_insert(selections, 0, selection);
    }
    return g_steal_pointer(&selections);
}

gboolean vp_command_report_print(const VpProfile *profile, GError **error)
{
    const char *path = given.output ?: "-";
    g_autoptr(VpZoneStats) zones = given.zones ? vp_load_zones(profile, error) : NULL;
    g_autoptr(GPtrArray) selections = given.zones ? NULL : select_events(profile, error);
    GCancellable *cancellable = g_str_equal(path, "-") ? NULL : vp_interrupt_first();
    g_autoptr(VpOutput) output = zones || selections ? vp_output_open(path, error) : NULL;
    if (!output)
        return FALSE;
    g_auto(VpWriter) writer = vp_writer_make(vp_output_get_stream(output), NULL, cancellable);
    if (!given.json)
        vp_report_write_heading(&writer, profile);
    if (zones)
        (given.json ? vp_zone_report_append_json : vp_zone_report_append)(writer.text, zones);
    else
        (given.json ? vp_report_write_json : vp_report_write_events)(&writer, selections, &options);
    if (!vp_writer_finish(&writer, error))
        vp_output_explain(output, error);
    else if (vp_output_commit(output, cancellable, error))
        return TRUE;
    return vp_console_forgive_closed_pipe(error);
}

gboolean vp_command_report(GStrv *args, GError **error)
{
    if (!parse(args, error) || !vp_output_check(given.output ?: "-", error))
        return FALSE;
    g_autoptr(VpProfile) profile = vp_load_profile(given.input ? given.input : (*args)[1], error);
    return profile && vp_command_report_print(profile, error);
}
