#include "vp-load.h"

#include "vp-console.h"
#include "vp-error.h"
#include "vp-inputs.h"
#include "vp-loops.h"
#include "vp-memory-need.h"
#include "vp-memory.h"
#include "vp-options.h"
#include "vp-state-events.h"
#include "vp-states.h"

static GStrv named_folders, budgets;
static char *kallsyms;

const GOptionEntry vp_symfs_options[] = {
    VP_OPTION_LIST("symfs", 0, &named_folders, "DIR",
                   "Search this build tree, symbol cache or sysroot; repeatable"),
    {0},
};

GStrv vp_load_symbol_folders(const char *binary_cache)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    for (char **folder = named_folders; folder && *folder; folder++)
        if (g_file_test(*folder, G_FILE_TEST_EXISTS))
            g_strv_builder_add(folders, *folder);
        else
            vp_console_warn("The symbol folder %s does not exist.", *folder);

    if (binary_cache)
        g_strv_builder_add(folders, binary_cache);
    return g_strv_builder_end(folders);
}

const GOptionEntry vp_budget_options[] = {
    VP_OPTION_LIST("budget", 0, &budgets, "THREAD=MS",
                   "The time that a tick of this thread's loop may take; repeatable"),
    {0},
};

const GOptionEntry vp_kallsyms_options[] = {
    VP_OPTION_TEXT("kallsyms", 0, &kallsyms, "FILE", "A copy of the robot's /proc/kallsyms"),
    {0},
};

static void show_progress(double fraction, const char *awaited, gpointer path)
{
    vp_console_progress(FALSE, "Reading %s: %.0f%%", (const char *)path, 100 * fraction);
}

/* A diff needs room to work on both of its profiles. */
static gboolean check_memory(const VpProfile *profile, const char *path, GError **error)
{
    static guint64 need;
    need += vp_need_to_show(profile);
    if (vp_memory_check(need, error))
        return TRUE;
    g_prefix_error(error, "Cannot work on %s: ", path);
    return FALSE;
}

VpDocument *vp_load_document(const char *path, GError **error)
{
    if (!vp_filter_options_check(error) || !vp_budgets_check((const char *const *)budgets, error))
        return NULL;
    vp_inputs_add(path, "the profile that is being read");
    vp_inputs_add(kallsyms, "the file that --kallsyms names");
    g_auto(GStrv) folders = vp_load_symbol_folders(NULL);
    const VpProgress progress = {show_progress, (gpointer)path};
    VpOpenOptions options = {(const char *const *)folders, kallsyms, &progress};
    g_autoptr(VpDocument) document = vp_document_open(path, &options, NULL, error);
    vp_console_end_progress();
    if (!document || !check_memory(vp_document_get_profile(document), path, error))
        return NULL;
    if (!vp_document_set_budgets(document, (const char *const *)budgets, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    const VpProfile *profile = vp_document_get_profile(document);
    for (char **budget = budgets; budget && *budget; budget++)
        if (!vp_budget_has_loop(profile, *budget))
            vp_console_warn("--budget %s has no effect in %s: %s.", *budget, path,
                            vp_profile_has_states(profile)
                                ? "that thread does not keep returning to one wait"
                                : "that thread marks no ticks, and --off-cpu was not recorded");
    for (guint32 i = 0; i < profile->notices.len; i++)
        if (profile->notices.at[i].level != VP_NOTICE_INFO)
            vp_console_warn("%s", profile->notices.at[i].message);
    return g_steal_pointer(&document);
}

VpProfile *vp_load_profile(const char *path, GError **error)
{
    g_autoptr(VpDocument) document = vp_load_document(path, error);
    return document ? vp_profile_ref(vp_document_get_profile(document)) : NULL;
}

static gboolean passes_in_other_state(const VpSelection *selection)
{
    if (vp_selection_event(selection)->heap) {
        g_autoptr(VpSelection) all = vp_selection_of_event(selection, VP_ALL_EVENTS);
        return all->sample_count > 0;
    }
    if (!vp_selection_event(selection)->states)
        return FALSE;
    g_autoptr(VpFilter) filter = vp_filter_copy(selection->filter);
    filter->event = vp_profile_wall_event(selection->profile);
    filter->hides_idle = FALSE;
    g_autoptr(VpSelection) whole = vp_selection_new(selection->profile, filter);
    return whole->sample_count > 0;
}

VpSelection *vp_load_select(const VpProfile *profile, guint32 event, GError **error)
{
    g_autoptr(VpFilter) filter = vp_filter_options_apply(profile, error);
    if (!filter)
        return NULL;
    if (filter->event == VP_NONE)
        filter->event = event;
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    /* That no thread was ever ready, or blocked, or that all was freed, is an answer. */
    if (selection->sample_count > 0 || !vp_profile_has_samples(profile) ||
        passes_in_other_state(selection))
        return g_steal_pointer(&selection);
    if (selection->event != VP_ALL_EVENTS && !vp_selection_event(selection)->heap &&
        !profile->samples.len)
        return vp_fail_null(error, G_IO_ERROR_NOT_FOUND,
                            "Only the heap has samples, and %s has none",
                            vp_selection_event(selection)->name);
    return vp_fail_null(error, G_IO_ERROR_NOT_FOUND,
                        "No samples pass the filters. 'vicprof report' without them shows what "
                        "there is");
}

VpSelection *vp_load_require_samples(const VpProfile *profile, const char *path, guint32 event,
                                     GError **error)
{
    if (!vp_profile_has_samples(profile))
        return vp_fail_null(error, G_IO_ERROR_NOT_FOUND, "%s holds no samples", path);
    VpSelection *selection = vp_load_select(profile, event, error);
    if (!selection)
        g_prefix_error(error, "%s: ", path);
    return selection;
}

VpSelection *vp_load_samples(const char *path, GError **error)
{
    g_autoptr(VpProfile) profile = vp_load_profile(path, error);
    return profile ? vp_load_require_samples(profile, path, VP_NONE, error) : NULL;
}

VpZoneStats *vp_load_zones(const VpProfile *profile, GError **error)
{
    g_autoptr(VpFilter) filter = vp_filter_options_apply(profile, error);
    if (!filter)
        return NULL;
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    g_autoptr(VpZoneStats) stats = vp_zone_stats_new(selection);
    if (stats->overall->len > 0)
        return g_steal_pointer(&stats);
    return vp_fail_null(
        error, G_IO_ERROR_NOT_FOUND, "%s",
        profile->zones.len ? "No zones pass the filters. 'vicprof report --zones' without them "
                             "shows what there is"
        : vp_profile_has_states(profile)
            ? "The profile has no zones, and no thread waits in a rhythm. Give a thread a "
              "--budget, or mark the program's code with <vicprof/zones.h>"
            : "The profile has no zones. Record it again with --off-cpu, which finds loops from "
              "their waits, or mark the program's code with <vicprof/zones.h>");
}
