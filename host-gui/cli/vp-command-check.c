#include "vp-binary-image.h"
#include "vp-check-report.h"
#include "vp-commands.h"
#include "vp-console.h"
#include "vp-error.h"
#include "vp-heap-events.h"
#include "vp-load.h"
#include "vp-options.h"
#include "vp-own-code.h"
#include "vp-percent.h"

/* A caller's total leaves out the stacks that stop short of it, and the unsampled cost. */
#define NOTEWORTHY_SHARE 0.02

static GStrv limits[VP_LIMIT_KIND_COUNT];
static gboolean together, json;

static const GOptionEntry entries[] = {
    VP_OPTION_LIST("max", 0, &limits[VP_LIMIT_SHARE], "PATTERN=PERCENT",
                   "No function that matches the regex may cost more; repeatable"),
    VP_OPTION_LIST("max-heap", 0, &limits[VP_LIMIT_HEAP], "PATTERN=BYTES",
                   "Likewise its live bytes, such as 4M; the pattern * is the whole heap"),
    VP_OPTION_FLAG("together", 0, &together, "All that match a pattern share its budget"),
    VP_OPTION_LIST("max-tick", 0, &limits[VP_LIMIT_TICK], "NAME:p99=MS",
                   "That percentile of a tick or zone may take no longer; repeatable"),
    VP_OPTION_LIST("max-gap", 0, &limits[VP_LIMIT_GAP], "TICK:p99=MS",
                   "Likewise the time from one tick's start to the next one's"),
    VP_OPTION_LIST("max-late", 0, &limits[VP_LIMIT_LATE], "TICK=COUNT",
                   "No more of these ticks may overrun or start late; repeatable"),
    VP_OPTION_LIST("max-missed", 0, &limits[VP_LIMIT_MISSED], "TICK=COUNT",
                   "No more of them may be due and never run; repeatable"),
    VP_OPTION_FLAG("json", 0, &json, "Print one JSON object"),
    {0},
};

static gboolean add_limits(GPtrArray *parsed, VpLimitKind kind, GStrv texts, GError **error)
{
    for (char **text = texts; text && *text; text++) {
        VpLimit *limit = vp_limit_parse(kind, *text, error);
        if (!limit)
            return FALSE;
        g_ptr_array_add(parsed, limit);
    }
    return TRUE;
}

/* Operands after the file are further budgets, as in "--max a=1 b=2". */
static gboolean parse_limits(GStrv args, GPtrArray *budgets, GPtrArray *sizes, GPtrArray *ticks,
                             GError **error)
{
    gboolean has_limits = FALSE;
    for (VpLimitKind kind = 0; kind < VP_LIMIT_KIND_COUNT; kind++)
        has_limits |= limits[kind] != NULL;
    if (!args[1] || !has_limits)
        return vp_usage_error(error, "%s is missing", args[1] ? "--max PATTERN=PERCENT" : "FILE");
    gboolean parsed =
        add_limits(budgets, VP_LIMIT_SHARE, limits[VP_LIMIT_SHARE], error) &&
        add_limits(sizes, VP_LIMIT_HEAP, limits[VP_LIMIT_HEAP], error) &&
        (sizes->len && !budgets->len ? add_limits(sizes, VP_LIMIT_HEAP, args + 2, error)
                                     : add_limits(budgets, VP_LIMIT_SHARE, args + 2, error));
    for (VpLimitKind kind = VP_LIMIT_TICK; parsed && kind < VP_LIMIT_KIND_COUNT; kind++)
        parsed = add_limits(ticks, kind, limits[kind], error);
    return parsed;
}

static void warn_of_missing_cost(const VpSelection *selection)
{
    double unfinished = vp_cost_share(selection->unfinished, vp_selection_sampled(selection));
    double unsampled = vp_selection_unsampled_share(selection);
    if (unfinished > NOTEWORTHY_SHARE)
        vp_console_warn("%.1f%% of the stacks are unfinished, so totals may be too low. "
                        "'vicprof info' says why.",
                        vp_percent(unfinished, 1));
    if (unsampled > NOTEWORTHY_SHARE)
        vp_console_warn("%.1f%% of the cost is " VP_UNSAMPLED_LABEL ", so shares may be too low by "
                        "up to that much. 'vicprof info' says why.",
                        vp_percent(unsampled, 1));
}

static gboolean print_verdicts(const VpVerdicts *verdicts, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    (json ? vp_check_append_json : vp_check_append_text)(out, verdicts);
    if (!vp_console_print(out, error))
        return FALSE;
    g_autofree char *failure = vp_check_word_failure(verdicts);
    return !failure || vp_fail(error, G_IO_ERROR_FAILED, "%s", failure);
}

/* A function that allocates little has samples only by chance, and its gate must not go by that.
 * The system's do not count, as `malloc` is in no block's stack. */
static gboolean is_in_own_code(const VpProfile *profile, const GRegex *pattern)
{
    for (guint32 i = 0; i < profile->binaries.len; i++) {
        const VpBinary *binary = &profile->binaries.at[i];
        if (binary->quality < VP_NAMES_SYMBOLS || vp_binary_is_of_system(profile, binary))
            continue;
        g_autoptr(VpImage) image = vp_binary_image_open(binary, NULL);
        if (image && vp_image_has_function(image, pattern))
            return TRUE;
    }
    return FALSE;
}

static gboolean judge_heap(const VpSelection *selection, const GPtrArray *sizes,
                           VpVerdicts *verdicts, GError **error)
{
    const VpEvent *event = vp_selection_event(selection);
    if (!vp_profile_has_heap(selection->profile))
        return vp_fail(error, G_IO_ERROR_NOT_FOUND,
                       "--max-heap needs the heap, which 'vicprof record --heap' records");
    if (event->heap && event->unit != VP_UNIT_BYTES)
        return vp_usage_error(error, "--max-heap bounds bytes, and %s is a count", event->name);
    g_autoptr(VpSelection) heap = vp_selection_of_event(
        selection,
        event->heap ? selection->event : vp_profile_heap_event(selection->profile, VP_HEAP_LIVE));
    verdicts->heap_evidence = vp_evidence_of(heap);
    for (guint i = 0; i < sizes->len; i++) {
        VpLimit *limit = sizes->pdata[i];
        if (vp_budget_judge(limit, heap, together, verdicts, NULL))
            continue;
        limit->is_in_code = is_in_own_code(heap->profile, limit->pattern);
        if (!vp_budget_judge(limit, heap, together, verdicts, error))
            return FALSE;
        vp_console_warn("What '%s' matches is in no sample: it allocated little, did not run, or "
                        "left the stack by a tail call.",
                        limit->subject);
    }
    return TRUE;
}

static gboolean check(const VpSelection *selection, const GPtrArray *budgets,
                      const GPtrArray *sizes, const GPtrArray *ticks, GError **error)
{
    g_auto(VpVerdicts) verdicts = {0};
    if (budgets->len || ticks->len)
        verdicts.evidence = vp_evidence_of(selection);
    for (guint i = 0; i < budgets->len; i++)
        if (!vp_budget_judge(budgets->pdata[i], selection, together, &verdicts, error))
            return FALSE;
    if (budgets->len && vp_verdicts_pass(&verdicts))
        warn_of_missing_cost(selection);
    if (sizes->len && !judge_heap(selection, sizes, &verdicts, error))
        return FALSE;
    if (ticks->len == 0)
        return print_verdicts(&verdicts, error);
    gboolean may_have_none = verdicts.evidence.lacks & (VP_LACKS_THE_END | VP_LACKS_RUNS);
    g_autoptr(VpZoneStats) stats =
        may_have_none ? vp_zone_stats_new(selection) : vp_load_zones(selection->profile, error);
    for (guint i = 0; stats && i < ticks->len; i++)
        if (!vp_tick_limit_judge(ticks->pdata[i], stats, &verdicts, error))
            return FALSE;
    return stats && print_verdicts(&verdicts, error);
}

/* Limits on ticks need no samples, and a recording that lacks its end has a reason to have none. */
static VpSelection *select_samples(const VpProfile *profile, const char *path, gboolean required,
                                   GError **error)
{
    g_autoptr(VpFilter) filter = vp_filter_options_apply(profile, error);
    if (filter && filter->event == VP_NONE)
        filter->event = vp_profile_default_event(profile);
    g_autoptr(VpSelection) selection = filter ? vp_selection_new(profile, filter) : NULL;
    if (selection && required && selection->sample_count == 0 &&
        !(vp_evidence_of(selection).lacks & VP_LACKS_THE_END))
        return vp_load_require_samples(profile, path, filter->event, error);
    return g_steal_pointer(&selection);
}

gboolean vp_command_check(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context = vp_options_new(
        "FILE --max PATTERN=PERCENT…",
        "Exits 1 if a function's share or heap, callees included, or a figure of a tick is\n"
        "over its budget, or if what the recording lacks could put it over.",
        entries, VP_LOAD_OPTIONS, NULL);
    g_autoptr(GPtrArray) budgets = g_ptr_array_new_with_free_func((GDestroyNotify)vp_limit_free);
    g_autoptr(GPtrArray) sizes = g_ptr_array_new_with_free_func((GDestroyNotify)vp_limit_free);
    g_autoptr(GPtrArray) ticks = g_ptr_array_new_with_free_func((GDestroyNotify)vp_limit_free);
    if (!vp_options_parse(context, args, error) ||
        !parse_limits(*args, budgets, sizes, ticks, error))
        return FALSE;
    g_autoptr(VpProfile) profile = vp_load_profile((*args)[1], error);
    g_autoptr(VpSelection) selection =
        profile ? select_samples(profile, (*args)[1], budgets->len > 0, error) : NULL;
    return selection && check(selection, budgets, sizes, ticks, error);
}
