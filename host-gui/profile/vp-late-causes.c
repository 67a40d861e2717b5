/* Where late ticks spend the time by which they differ from punctual ones. */
#include "vp-diff-private.h"
#include "vp-zone-stats.h"

#include <math.h>

/* Of that time, a cause has at least this share. */
#define LEAST_SHARE 0.1

static gboolean is_system_path(const char *path)
{
    static const char *const FOLDERS[] = {"/lib/", "/lib32/", "/lib64/", "/usr/lib", "/system/lib"};
    for (guint i = 0; i < G_N_ELEMENTS(FOLDERS); i++)
        if (g_str_has_prefix(path, FOLDERS[i]))
            return TRUE;
    return FALSE;
}

/* The C++ library's templates are compiled into the program, and are no more its own. */
static gboolean is_own(const VpProfile *profile, const VpFunction *function)
{
    const VpBinary *binary = &profile->binaries.at[function->binary];
    return binary->kind != VP_BINARY_KERNEL && binary->kind != VP_BINARY_PROVIDED &&
           !(function->flags & VP_FUNCTION_LABEL) && !is_system_path(binary->path) &&
           !strstr(function->file, "/c++/") && !g_str_has_prefix(function->name, "std::");
}

/* By stack: the innermost function of the program's own that the filter keeps, or VP_NONE. */
static guint32 *find_owners(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    g_autofree gboolean *own = g_new(gboolean, profile->functions.len);
    for (guint32 id = 0; id < profile->functions.len; id++)
        own[id] = is_own(profile, &profile->functions.at[id]);
    guint32 *owners = g_new(guint32, profile->stacks.len);
    for (guint32 id = 0; id < profile->stacks.len; id++) {
        guint32 parent = profile->stacks.at[id].parent, function = profile->calls[id].function;
        owners[id] = own[function] && vp_selection_kept(selection, id) == id ? function
                     : parent != VP_NONE                                     ? owners[parent]
                                                                             : VP_NONE;
    }
    return owners;
}

/* `sums` has two entries for each function: running, and waiting. */
static void add_times(double *sums, const VpSelection *side, const guint32 *owners, double scale)
{
    const VpProfile *profile = side->profile;
    for (guint32 i = 0; i < side->sample_count; i++) {
        const VpSample *sample = vp_selection_sample(side, i);
        guint32 stack = vp_selection_stack(side, sample);
        guint32 function =
            owners[stack] != VP_NONE ? owners[stack] : profile->calls[stack].function;
        sums[2 * (gsize)function + vp_profile_sample_is_wait(profile, sample)] +=
            (double)sample->period * scale;
    }
}

static gboolean add_cause(VpDiff *diff, VpDiffCause cause)
{
    double whole = diff->all.total.after - diff->all.total.before;
    gboolean is_main = whole > 0 && cause.excess_ns >= LEAST_SHARE * whole;
    if (is_main)
        g_array_append_val(diff->causes, cause);
    return is_main;
}

static void add_functions(VpDiff *diff)
{
    const VpProfile *profile = diff->after->profile;
    g_autofree guint32 *owners = find_owners(diff->after);
    g_autofree double *sums = g_new0(double, 2 * (gsize)profile->functions.len);
    add_times(sums, diff->after, owners, diff->scale.after);
    add_times(sums, diff->before, owners, -diff->scale.before);
    for (gsize i = 0; i < 2 * (gsize)profile->functions.len; i++)
        add_cause(diff, (VpDiffCause){profile->functions.at[i / 2].name, i % 2, sums[i]});
}

/* Of the runs that it is limited to; a late tick begins when it was due. */
static double wall_time_ns(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    g_autoptr(GArray) runs = vp_zone_runs_select(selection);
    double sum = 0;
    for (guint i = 0; i < runs->len; i++) {
        const VpZone *zone = &profile->zones.at[g_array_index(runs, guint32, i)];
        VpInterval reach = vp_profile_zone_reach(profile, zone);
        if (g_strcmp0(profile->zone_kinds.at[zone->kind].name, selection->filter->zone) == 0)
            sum += (double)(selection->filter->ticks == VP_TICKS_LATE ? reach.to_ns - reach.from_ns
                                                                      : zone->duration_ns);
    }
    return sum;
}

static void add_waiting(VpDiff *diff)
{
    VpChange running = diff->all.total;
    VpChange waiting = {MAX(wall_time_ns(diff->before) / diff->ticks.before - running.before, 0),
                        MAX(wall_time_ns(diff->after) / diff->ticks.after - running.after, 0)};
    diff->all.total = (VpChange){running.before + waiting.before, running.after + waiting.after};

    VpDiffFunction row = {VP_WAITING_LABEL, "", waiting, waiting};
    if (add_cause(diff, (VpDiffCause){row.name, TRUE, waiting.after - waiting.before})) {
        double growth = vp_change_growth(waiting);
        row.finding = (VpDiffFinding){INFINITY, TRUE, growth, growth};
        VP_DIFF_WARN(diff, "Late ticks spend time that no sample covers. Record with --off-cpu to "
                           "see where they wait.");
    }
    g_array_append_val(diff->functions, row);
}

static int compare_causes(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(((const VpDiffCause *)b)->excess_ns, ((const VpDiffCause *)a)->excess_ns);
}

void vp_diff_explain_lateness(VpDiff *diff)
{
    const VpSelection *late = diff->after;
    if (!vp_diff_is_of_late_ticks(diff) || diff->per != VP_PER_TICK || !diff->is_time)
        return;
    /* Not where waits were recorded, nor where the filter leaves part of the time out. */
    if (late->filter->event == VP_NONE && diff->new_evidence.whole == late->total.period)
        add_waiting(diff);
    add_functions(diff);
    g_array_sort(diff->causes, compare_causes);
}

char *vp_diff_describe_causes(const VpDiff *diff)
{
    if (!diff->causes->len)
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "A late tick takes %.2f ms more: ",
                    (diff->all.total.after - diff->all.total.before) / 1e6);
    for (guint i = 0; i < diff->causes->len; i++) {
        const VpDiffCause *cause = &g_array_index(diff->causes, VpDiffCause, i);
        gboolean has_place = !g_str_equal(cause->name, VP_WAITING_LABEL);
        g_string_append_printf(text, "%s%.2f ms %s%s%s", i ? ", " : "", cause->excess_ns / 1e6,
                               cause->is_wait ? "waiting" : "running", has_place ? " in " : "",
                               has_place ? cause->name : "");
    }
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}
