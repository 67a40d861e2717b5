#include "vp-filter-options.h"

#include "vp-error.h"
#include "vp-function-name.h"
#include "vp-heap-events.h"
#include "vp-memory-need.h"
#include "vp-memory.h"
#include "vp-options.h"
#include "vp-state-events.h"

#include <math.h>

static struct {
    char *event, *time, *zone, *focus, *focus_dso;
    GStrv comms, pids, tids, dsos, symbols, hide, hide_dsos;
    gboolean late_ticks, hide_idle, show_idle, no_inline, collapse_recursion;
} given;

static gboolean is_for_picture;

const GOptionEntry vp_filter_options[] = {
    VP_OPTION_TEXT("event", 0, &given.event, "NAME",
                   "This event, such as off-cpu, ready, blocked, wall, heap-live or heap-peak"),
    VP_OPTION_TEXT("time", 0, &given.time, "FROM,TO",
                   "Seconds from the start; either may be left out"),
    VP_OPTION_LIST("comms", 0, &given.comms, "NAME,…", "Threads with these names"),
    VP_OPTION_LIST("pids", 0, &given.pids, "PID,…", "These processes"),
    VP_OPTION_LIST("tids", 0, &given.tids, "TID,…", "These threads"),
    VP_OPTION_LIST("dsos", 0, &given.dsos, "BINARY,…", "Samples taken in these binaries"),
    VP_OPTION_LIST("symbols", 0, &given.symbols, "NAME;…", "Samples taken in these functions"),
    VP_OPTION_TEXT("zone", 0, &given.zone, "NAME",
                   "Samples taken inside this zone, or this thread's ticks"),
    VP_OPTION_FLAG("late-ticks", 0, &given.late_ticks,
                   "Samples taken in ticks that overran their budget"),
    VP_OPTION_FLAG("hide-idle", 0, &given.hide_idle,
                   "Of wall or blocked: leave out the wait between a loop's ticks"),
    VP_OPTION_FLAG("show-idle", 0, &given.show_idle, "Keep that wait in a picture of wall"),
    VP_OPTION_TEXT("focus", 0, &given.focus, "NAME", "Stacks through this function, from it on"),
    VP_OPTION_TEXT("focus-dso", 0, &given.focus_dso, "BINARY", "Likewise for a binary"),
    VP_OPTION_LIST("hide", 0, &given.hide, "NAME;…", "Give these functions' cost to the caller"),
    VP_OPTION_LIST("hide-dsos", 0, &given.hide_dsos, "BINARY,…", "Likewise for binaries"),
    VP_OPTION_FLAG("no-inline", 0, &given.no_inline, "Leave out inlined functions"),
    VP_OPTION_FLAG("collapse-recursion", 0, &given.collapse_recursion,
                   "Show a function that calls itself once"),
    {0},
};

static gboolean parse_moment(const char *text, guint64 *ns)
{
    double seconds;
    if (!*text)
        return TRUE;
    if (!vp_options_number("--time", text, &seconds, NULL))
        return FALSE;
    *ns = (guint64)round(MIN(seconds, 1e10) * 1e9);
    return TRUE;
}

static gboolean parse_time(VpFilter *filter, GError **error)
{
    if (!given.time)
        return TRUE;
    g_auto(GStrv) ends = g_strsplit(given.time, ",", -1);
    if (g_strv_length(ends) == 2 && parse_moment(ends[0], &filter->from_ns) &&
        parse_moment(ends[1], &filter->to_ns) && filter->from_ns < filter->to_ns)
        return TRUE;
    return vp_usage_error(
        error, "--time takes two rising times in seconds, such as 2,4.5, not '%s'", given.time);
}

static gboolean parse_ids(const char *option, GStrv values, GArray **ids, GError **error)
{
    g_auto(GStrv) items = vp_options_split(values, ",");
    if (items)
        *ids = g_array_new(FALSE, FALSE, sizeof(gint32));
    for (char **item = items; item && *item; item++) {
        guint64 number;
        if (!vp_options_integer(option, *item, 0, G_MAXINT32, &number, error))
            return FALSE;
        gint32 id = (gint32)number;
        g_array_append_val(*ids, id);
    }
    return TRUE;
}

static VpFilter *parse(GError **error)
{
    if (given.hide_idle && given.show_idle) {
        vp_usage_error(error, "--hide-idle and --show-idle exclude each other");
        return NULL;
    }
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->hides_idle = given.hide_idle || (is_for_picture && !given.show_idle &&
                                             g_strcmp0(given.event, "wall") == 0);
    filter->comms = vp_options_split(given.comms, ",");
    filter->dsos = vp_options_split(given.dsos, ",");
    filter->zone = g_strdup(given.zone);
    filter->ticks = given.late_ticks ? VP_TICKS_LATE : VP_TICKS_ANY;
    filter->focus_binary = g_strdup(given.focus_dso);
    filter->hidden_binaries = vp_options_split(given.hide_dsos, ",");
    filter->no_inline = given.no_inline;
    filter->collapse_recursion = given.collapse_recursion;
    if (!parse_time(filter, error) || !parse_ids("--pids", given.pids, &filter->pids, error) ||
        !parse_ids("--tids", given.tids, &filter->tids, error))
        return NULL;
    return g_steal_pointer(&filter);
}

void vp_filter_options_aim_at_picture(void)
{
    is_for_picture = TRUE;
}

gboolean vp_filter_options_check(GError **error)
{
    g_autoptr(VpFilter) filter = parse(error);
    return filter != NULL;
}

gboolean vp_filter_options_are_given(void)
{
    return given.event || given.time || given.zone || given.focus || given.focus_dso ||
           given.comms || given.pids || given.tids || given.dsos || given.symbols || given.hide ||
           given.hide_dsos || given.hide_idle || given.late_ticks || given.no_inline ||
           given.collapse_recursion;
}

gboolean vp_filter_options_name_event(void)
{
    return given.event != NULL;
}

gboolean vp_filter_options_want_late_ticks(void)
{
    return given.late_ticks;
}

/* "cpu-clock" stands for "cpu-clock:u" too. */
static gboolean event_resembles(const VpEvent *event, const char *name)
{
    return g_str_has_prefix(event->name, name) && event->name[strlen(name)] == ':';
}

static gboolean choose_event(const VpProfile *profile, VpFilter *filter, GError **error)
{
    if (g_str_equal(given.event, "off-cpu"))
        filter->event = vp_profile_wait_event(profile);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint32 i = 0; i < profile->events.len; i++) {
        const VpEvent *event = &profile->events.at[i];
        if (g_str_equal(event->name, given.event) ||
            (filter->event == VP_NONE && event_resembles(event, given.event)))
            filter->event = i;
        g_string_append_printf(names, "%s%s", i ? ", " : "", event->name);
    }
    const char *remedy = "";
    if (vp_is_state_event_name(given.event) || g_str_equal(given.event, "off-cpu"))
        remedy = vp_profile_wait_event(profile) == VP_NONE
                     ? ". 'vicprof record --off-cpu' records waits and thread states"
                     : ". Its waits lack thread states, which 'vicprof record --off-cpu' records";
    else if (vp_is_heap_event_name(given.event))
        remedy = ". 'vicprof record --heap' records the heap";
    return filter->event != VP_NONE ||
           vp_fail(error, G_IO_ERROR_NOT_FOUND, "There is no event '%s'. The profile has %s%s",
                   given.event, names->str, remedy);
}

static void add_full_names(GPtrArray *names, const VpProfile *profile, const char *typed)
{
    g_autoptr(GArray) found = vp_function_name_find(profile, typed);
    for (guint i = 0; i < found->len; i++) {
        const char *name = profile->functions.at[g_array_index(found, guint32, i)].name;
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_strdup(name));
    }
}

static GStrv full_names(const VpProfile *profile, GStrv values)
{
    g_auto(GStrv) typed = vp_options_split(values, ";,");
    if (!typed)
        return NULL;
    GPtrArray *names = g_ptr_array_new();
    for (char **name = typed; *name; name++)
        add_full_names(names, profile, *name);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

static gboolean choose_focus(const VpProfile *profile, VpFilter *filter, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const char *shared = vp_function_name_shared(profile, given.focus);
    if (shared)
        g_ptr_array_add(names, g_strdup(shared));
    else
        add_full_names(names, profile, given.focus);
    if (names->len > 1)
        return vp_usage_error(error, "--focus takes one function, but '%s' may be '%s' or '%s'",
                              given.focus, (char *)names->pdata[0], (char *)names->pdata[1]);
    filter->focus_function = g_strdup(names->len ? names->pdata[0] : given.focus);
    return TRUE;
}

VpFilter *vp_filter_options_apply(const VpProfile *profile, GError **error)
{
    if (given.time && profile->end_ns == 0)
        return vp_fail_null(error, G_IO_ERROR_NOT_FOUND,
                            "--time needs times, and this profile has none");
    if ((given.zone || given.late_ticks) && profile->zones.len == 0)
        return vp_fail_null(error, G_IO_ERROR_NOT_FOUND,
                            "--zone and --late-ticks need zones, or loops that were recorded with "
                            "--off-cpu, and this profile has none");
    g_autoptr(VpFilter) filter = parse(error);
    if (!filter || (given.event && !choose_event(profile, filter, error)) ||
        (given.focus && !choose_focus(profile, filter, error)))
        return NULL;
    if (given.hide_idle && !vp_event_can_hide_idle(vp_profile_event(profile, filter->event))) {
        vp_usage_error(error, "--hide-idle goes with --event wall or --event blocked");
        return NULL;
    }
    if (vp_profile_event(profile, filter->event)->states &&
        !vp_memory_check(vp_need_to_show(profile) + vp_need_to_share_out(profile), error))
        return NULL;
    filter->symbols = full_names(profile, given.symbols);
    filter->hidden_functions = full_names(profile, given.hide);
    return g_steal_pointer(&filter);
}
