#include "vp-commands.h"
#include "vp-console.h"
#include "vp-destination.h"
#include "vp-diff-gate.h"
#include "vp-diff-report.h"
#include "vp-error.h"
#include "vp-heap-events.h"
#include "vp-interrupt.h"
#include "vp-late-ticks.h"
#include "vp-load.h"
#include "vp-options.h"

#include <math.h>

enum {
    USUAL_ROWS = 20
};

static struct {
    char *fail_above, *per, *output;
    gboolean json, all;
} given;

static const GOptionEntry entries[] = {
    VP_OPTION_TEXT("fail-above", 0, &given.fail_above, "PERCENT",
                   "Exit 1 if a function, zone or tick grew by more than this, or may have"),
    VP_OPTION_TEXT("per", 0, &given.per, "run|tick|second|share",
                   "What costs are divided by; otherwise the first that fits"),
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

static gboolean judge(const VpDiff *diff, double fail_above, GError **error)
{
    g_autofree char *reason = vp_diff_hold(diff, fail_above, NULL);
    return !reason || vp_fail(error, G_IO_ERROR_FAILED, "%s", reason);
}

static gboolean parse_per(VpPer *per, GError **error)
{
    for (*per = VP_PER_COUNT - 1; *per > VP_PER_DEFAULT; --*per)
        if (g_strcmp0(given.per, vp_per_name(*per)) == 0)
            return TRUE;
    return !given.per ||
           vp_usage_error(error, "--per takes run, tick, second or share, not '%s'", given.per);
}

static VpDiff *load_late_ticks(const char *path, GError **error)
{
    g_autoptr(VpProfile) profile = vp_load_profile(path, error);
    g_autoptr(VpFilter) filter = profile ? vp_filter_options_apply(profile, error) : NULL;
    VpDiff *diff = filter ? vp_late_ticks_compare(profile, filter) : NULL;
    if (filter && !diff)
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                            "No late tick passes the filters. 'vicprof report --zones' shows what "
                            "there is");
    return diff;
}

/* The heap is compared where both have it. */
static VpSelection *select_side(const VpProfile *profile, const char *path, const VpProfile *other,
                                GError **error)
{
    guint32 event = vp_profile_has_heap(other) ? VP_NONE : vp_profile_default_event(profile);
    return vp_load_require_samples(profile, path, vp_profile_has_heap(profile) ? event : VP_NONE,
                                   error);
}

static VpDiff *load_two(const char *old_path, const char *new_path, GError **error)
{
    g_autoptr(VpProfile) old = vp_load_profile(old_path, error);
    g_autoptr(VpProfile) new = old ? vp_load_profile(new_path, error) : NULL;
    g_autoptr(VpSelection) before = new ? select_side(old, old_path, new, error) : NULL;
    g_autoptr(VpSelection) after = before ? select_side(new, new_path, old, error) : NULL;
    return after ? vp_diff_new_pending(before, after) : NULL;
}

static VpDiff *compare(GStrv args, VpPer per, GError **error)
{
    g_autoptr(VpDiff) diff =
        args[2] ? load_two(args[1], args[2], error) : load_late_ticks(args[1], error);
    if (!diff)
        return NULL;
    diff->per = per;
    vp_diff_complete(diff);
    if (!diff->refusal)
        return g_steal_pointer(&diff);
    return vp_fail_null(error, G_IO_ERROR_NOT_FOUND, "%s", diff->refusal);
}

static const char *expected_operands(GStrv args)
{
    return vp_filter_options_want_late_ticks() && g_strv_length(args) == 2 ? "FILE" : "OLD NEW";
}

gboolean vp_command_diff(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context = vp_options_new(
        "OLD NEW",
        "Ranks functions by the change in their total cost per run, tick or second, and says\n"
        "which changes exceed noise. Given one file and --late-ticks, compares one loop's\n"
        "late ticks with its punctual ones.",
        entries, vp_format_options, VP_LOAD_OPTIONS, NULL);
    vp_destination_add_picture_options(context);
    double percent = INFINITY;
    VpPer per;
    if (!vp_options_parse(context, args, error) ||
        !vp_options_expect(*args, expected_operands(*args), error) ||
        !vp_options_number("--fail-above", given.fail_above, &percent, error) ||
        !parse_per(&per, error))
        return FALSE;
    const VpExportFormat *format = given.output ? check_picture(error) : NULL;
    if (given.output && !format)
        return FALSE;

    g_autoptr(VpDiff) diff = compare(*args, per, error);
    return diff &&
           (!format || vp_destination_write(diff->after, diff, format, given.output,
                                            vp_interrupt_first(), error)) &&
           print_diff(diff, percent / 100, error) && judge(diff, percent / 100, error);
}
