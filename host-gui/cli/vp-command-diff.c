#include "vp-commands.h"
#include "vp-console.h"
#include "vp-destination.h"
#include "vp-diff-report.h"
#include "vp-filter-options.h"
#include "vp-interrupt.h"
#include "vp-load.h"
#include "vp-options.h"

#include <math.h>

enum {
    USUAL_ROWS = 20
};

static struct {
    char *fail_above, *output;
    gboolean json, all;
} given;

static const GOptionEntry entries[] = {
    VP_OPTION_TEXT("fail-above", 0, &given.fail_above, "PERCENT",
                   "Exit 1 if a function grew beyond noise, and by more than this"),
    VP_OPTION_FLAG("json", 0, &given.json, "Print one JSON object, with every function"),
    VP_OPTION_FLAG("all", 0, &given.all, "List every function"),
    VP_OPTION_TEXT("output", 'o', &given.output, "OUT.svg",
                   "Also draw a differential flame graph: SVG, PNG or PDF"),
    {0},
};

static const VpExportFormat *check_picture(GError **error)
{
    if (g_str_equal(given.output, "-")) {
        vp_usage_error(error, "The comparison takes standard output, so -o needs a file");
        return NULL;
    }
    const VpExportFormat *format =
        vp_destination_check(given.output, vp_export_format_for_name("svg"), error);
    if (!format || g_strv_contains((const char *[]){"svg", "png", "pdf", NULL}, format->name))
        return format;
    vp_usage_error(error, "A differential flame graph is SVG, PNG or PDF, not %s", format->name);
    return NULL;
}

static gboolean print_diff(const VpDiff *diff, double fail_above, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    if (given.json)
        vp_diff_append_json(out, diff, fail_above);
    else
        vp_diff_append_text(out, diff, fail_above, given.all ? 0 : USUAL_ROWS);
    vp_console_warn_all(diff->warnings);
    return vp_console_print(out, error);
}

/* Names the function whose own cost grew most, since its callers fail with it. */
static gboolean judge(const VpDiff *diff, double fail_above, GError **error)
{
    const VpDiffFunction *worst = NULL;
    guint count = 0;
    for (guint i = 0; i < diff->functions->len; i++) {
        const VpDiffFunction *function = &g_array_index(diff->functions, VpDiffFunction, i);
        if (!vp_diff_function_fails(function, fail_above))
            continue;
        count++;
        if (!worst ||
            function->self.after - function->self.before > worst->self.after - worst->self.before)
            worst = function;
    }
    if (!worst)
        return TRUE;
    g_autofree char *others = count > 1 ? g_strdup_printf(" and %u more", count - 1) : g_strdup("");
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "%s%s grew by more than %g%%", worst->name,
                others, 100 * fail_above);
    return FALSE;
}

/* With one file, its late ticks against its punctual ones. */
static gboolean load_sides(GStrv args, VpSelection **before, VpSelection **after, GError **error)
{
    if (args[2]) {
        *before = vp_load_samples(args[1], error);
        *after = *before ? vp_load_samples(args[2], error) : NULL;
        return *after != NULL;
    }
    *after = vp_load_samples(args[1], error);
    *before = *after ? vp_selection_new_punctual(*after) : NULL;
    if (*before && (*before)->sample_count == 0)
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                            "There are no punctual ticks to compare the late ones with");
    return *before && (*before)->sample_count > 0;
}

static const char *expected_operands(GStrv args)
{
    return vp_filter_options_want_late_ticks() && g_strv_length(args) == 2 ? "FILE" : "OLD NEW";
}

gboolean vp_command_diff(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context = vp_options_new(
        "OLD NEW",
        "Ranks functions by the change in their total cost per second, and says which\n"
        "changes exceed sampling noise. Given one file and --late-ticks, compares its late\n"
        "ticks with its punctual ones.",
        entries);
    vp_destination_add_options(context);
    vp_load_add_options(context);
    double percent = INFINITY;
    if (!vp_options_parse(context, args, error) ||
        !vp_options_expect(*args, expected_operands(*args), error) ||
        !vp_options_number("--fail-above", given.fail_above, &percent, error))
        return FALSE;
    const VpExportFormat *format = given.output ? check_picture(error) : NULL;
    if (given.output && !format)
        return FALSE;

    g_autoptr(VpSelection) before = NULL;
    g_autoptr(VpSelection) after = NULL;
    if (!load_sides(*args, &before, &after, error))
        return FALSE;
    g_autoptr(VpDiff) diff = vp_diff_new(before, after);
    return (!format || vp_destination_write(after, before, format, given.output,
                                            vp_interrupt_first(), error)) &&
           print_diff(diff, percent / 100, error) && judge(diff, percent / 100, error);
}
