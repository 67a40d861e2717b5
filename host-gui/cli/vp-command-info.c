#include "vp-commands.h"
#include "vp-console.h"
#include "vp-heap-events.h"
#include "vp-info-report.h"
#include "vp-load.h"
#include "vp-options.h"

static gboolean json;

static const GOptionEntry entries[] = {
    VP_OPTION_FLAG("json", 0, &json, "Print one JSON object"),
    {0},
};

gboolean vp_command_info(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context = vp_options_new(
        "FILE",
        "Says what a profile holds, how many of its stacks are whole, what was lost,\n"
        "which files gave the names, and what to do about each.",
        entries, VP_LOAD_OPTIONS, NULL);
    if (!vp_options_parse(context, args, error) || !vp_options_expect(*args, "FILE", error))
        return FALSE;
    g_autoptr(VpProfile) profile = vp_load_profile((*args)[1], error);
    g_autoptr(VpFilter) filter = profile ? vp_filter_options_apply(profile, error) : NULL;
    if (!filter)
        return FALSE;

    /* Counts cover all events, but periods of different events make no share. */
    gboolean covers_all = filter->event == VP_NONE && profile->events.len > 1;
    if (covers_all)
        filter->event = profile->blocks.len ? vp_profile_heap_event(profile, VP_HEAP_ALLOCATED)
                                            : vp_profile_default_event(profile);
    g_autoptr(VpSelection) shown = vp_selection_new(profile, filter);
    g_autoptr(VpSelection) all =
        vp_selection_of_event(shown, covers_all ? VP_ALL_EVENTS : shown->event);
    g_autoptr(VpTrust) trust = vp_trust_new(shown);
    g_autoptr(GString) out = g_string_new(NULL);
    (json ? vp_info_append_json : vp_info_append_text)(out, all, trust);
    return vp_console_print(out, error);
}
