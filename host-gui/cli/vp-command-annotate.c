#include "vp-annotate.h"
#include "vp-commands.h"
#include "vp-console.h"
#include "vp-error.h"
#include "vp-function-name.h"
#include "vp-interrupt.h"
#include "vp-load.h"
#include "vp-options.h"
#include "vp-state-events.h"

static struct {
    GStrv sources;
    char *output, *function;
    gboolean instructions, trusts_sources;
} given;

static const GOptionEntry entries[] = {
    VP_OPTION_LIST("source", 0, &given.sources, "DIR",
                   "Search here for sources that have moved; repeatable"),
    VP_OPTION_FLAG("trust-sources", 0, &given.trusts_sources,
                   "Show sources that are newer than the build, unless they are known to differ"),
    VP_OPTION_TEXT("output", 'o', &given.output, "DIR", "The folder; by default annotated_files"),
    VP_OPTION_TEXT("function", 0, &given.function, "NAME", "Print this function instead"),
    VP_OPTION_FLAG("asm", 0, &given.instructions, "With --function: its instructions"),
    {0},
};

/* Of VpFunctionCost: the functions of that name that have samples, dearest first. */
static GArray *find_sampled(const VpSelection *selection, const char *name)
{
    g_autoptr(GArray) named = vp_function_name_find(selection->profile, name);
    g_autoptr(GArray) costs = vp_costs_by_function(selection);
    GArray *sampled = g_array_new(FALSE, FALSE, sizeof(VpFunctionCost));
    for (guint i = 0; i < costs->len; i++)
        for (guint j = 0; j < named->len; j++)
            if (g_array_index(costs, VpFunctionCost, i).function ==
                g_array_index(named, guint32, j))
                g_array_append_val(sampled, g_array_index(costs, VpFunctionCost, i));
    return sampled;
}

/* Of several namesakes, one that cannot be shown is only a warning. */
static gboolean print_function(const VpAnnotator *annotator, GError **error)
{
    g_autoptr(GArray) functions = find_sampled(annotator->selection, given.function);
    if (functions->len == 0)
        return vp_fail(error, G_IO_ERROR_NOT_FOUND,
                       "No function '%s' has samples. 'vicprof report --children --sort symbol' "
                       "lists those that have",
                       given.function);
    const VpFunctionCost *costs = &g_array_index(functions, VpFunctionCost, 0);
    const VpFunction *dearest = &annotator->selection->profile->functions.at[costs->function];
    if (dearest->flags & VP_FUNCTION_LABEL ||
        vp_function_is_state(annotator->selection->profile, dearest))
        return vp_fail(error, G_IO_ERROR_NOT_FOUND,
                       "%s is no code. 'vicprof info' says what it stands for", dearest->name);
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < functions->len; i++) {
        g_autoptr(GString) part = g_string_new(out->len ? "\n" : "");
        g_autoptr(GError) problem = NULL;
        if (given.instructions ? vp_annotate_instructions(annotator, &costs[i], part, &problem)
                               : vp_annotate_source(annotator, &costs[i], part, &problem)) {
            g_string_append(out, part->str);
        } else if (out->len || i + 1 < functions->len) {
            vp_console_warn("%s", problem->message);
        } else {
            g_propagate_error(error, g_steal_pointer(&problem));
            return FALSE;
        }
    }
    return vp_console_print(out, error);
}

static gboolean write_tree(const VpAnnotator *annotator, GError **error)
{
    const char *folder = given.output ? given.output : "annotated_files";
    guint count;
    if (!vp_annotate_tree(annotator, folder, &count, error))
        return FALSE;
    vp_console_note("Wrote the summary and %u annotated file%s to %s.", count,
                    count == 1 ? "" : "s", folder);
    return TRUE;
}

static void name_heap_event(const VpSelection *selection)
{
    const VpEvent *event = vp_selection_event(selection);
    g_autofree char *total = vp_amount_text(event->unit, (double)selection->total.period);
    g_autofree char *caveats = vp_selection_caveats(selection);
    vp_console_note("Shares are of %s, which is %s%s. --event chooses.", event->name, total,
                    caveats);
}

static gboolean check_options(GError **error)
{
    if (given.instructions && !given.function)
        return vp_usage_error(error, "--asm goes with --function");
    if (given.function && given.output)
        return vp_usage_error(error, "--function prints to standard output, and takes no -o");
    if (given.output && !*given.output)
        return vp_usage_error(error, "-o needs the name of a folder");
    for (char **folder = given.sources; folder && *folder; folder++)
        if (!g_file_test(*folder, G_FILE_TEST_IS_DIR))
            vp_console_warn("The source folder %s does not exist.", *folder);
    return TRUE;
}

gboolean vp_command_annotate(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context = vp_options_new(
        "FILE",
        "Copies the sampled source files with each line's total and self share, and\n"
        "writes a summary; or prints one function's source or instructions.",
        entries, VP_LOAD_OPTIONS, NULL);
    if (!vp_options_parse(context, args, error) || !vp_options_expect(*args, "FILE", error) ||
        !check_options(error))
        return FALSE;
    g_autoptr(VpSelection) selection = vp_load_samples((*args)[1], error);
    if (!selection)
        return FALSE;
    if (vp_selection_event(selection)->heap)
        name_heap_event(selection);
    g_autoptr(VpRecordedSources) sources = vp_recorded_sources_new(selection->profile);
    g_autoptr(VpSourceFinder) finder =
        vp_source_finder_new((const char *const *)given.sources, NULL);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    VpAnnotator annotator = {selection,           sources, finder, given.trusts_sources, warnings,
                             vp_interrupt_first()};
    gboolean done =
        given.function ? print_function(&annotator, error) : write_tree(&annotator, error);
    vp_console_warn_all(warnings);
    return done;
}
