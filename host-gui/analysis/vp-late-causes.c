/* Where late ticks spend the time by which they differ from punctual ones.
 *
 * Each sample or wait is charged to the innermost function that is the program's own, as that is
 * the one to change. A cause's excess is its time per late tick less its time per punctual one:
 *
 *                            punctual   late   excess
 *     plan, running              8 ms   9 ms     1 ms   under LEAST_SHARE of the 21 ms
 *     load > read, waiting       0 ms  20 ms    20 ms   "waiting in load"
 *
 * Where waits were not recorded, the ticks' time that no sample covers is one cause, [waiting]. */
#include "vp-diff-private.h"
#include "vp-own-code.h"
#include "vp-zone-stats.h"

#include <math.h>

/* Of that time, a cause has at least this share. */
#define LEAST_SHARE 0.1

/* A profile's equal names have equal addresses. */
static guint hash_cause(gconstpointer key)
{
    const VpDiffCause *cause = key;
    return 31 * g_direct_hash(cause->name) + g_direct_hash(cause->host) + (guint)cause->is_wait;
}

static gboolean is_same_cause(gconstpointer left, gconstpointer right)
{
    const VpDiffCause *a = left, *b = right;
    return a->name == b->name && a->host == b->host && a->is_wait == b->is_wait;
}

static void add_times(GHashTable *causes, const VpSelection *side, const VpOwner *owners,
                      double scale)
{
    const VpProfile *profile = side->profile;
    for (guint32 i = 0; i < side->sample_count; i++) {
        const VpSample *sample = vp_selection_sample(side, i);
        guint32 stack = vp_selection_stack(side, sample);
        VpOwner owner = owners[stack];
        guint32 function =
            owner.function != VP_NONE ? owner.function : profile->calls[stack].function;
        gboolean has_host = owner.host != VP_NONE && owner.host != function;
        gboolean runs = vp_selection_event(side)->states &&
                        vp_selection_sample_state(side, i) == VP_STATE_RUNNING;
        VpDiffCause key = {profile->functions.at[function].name,
                           has_host ? profile->functions.at[owner.host].name : NULL,
                           vp_profile_sample_lasts(profile, sample) && !runs};
        VpDiffCause *cause = g_hash_table_lookup(causes, &key);
        if (!cause)
            g_hash_table_add(causes, cause = g_memdup2(&key, sizeof key));
        cause->excess_ns += (double)sample->period * scale;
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
    g_autofree VpOwner *owners = vp_owners_find(diff->after);
    g_autoptr(GHashTable) causes = g_hash_table_new_full(hash_cause, is_same_cause, g_free, NULL);
    add_times(causes, diff->after, owners, diff->scale.after);
    add_times(causes, diff->before, owners, -diff->scale.before);
    g_autoptr(GList) all = g_hash_table_get_keys(causes);
    for (GList *link = all; link; link = link->next)
        add_cause(diff, *(VpDiffCause *)link->data);
}

typedef struct {
    double time_ns;
    double delay_ns; /* the part before their starts */
} Wall;

/* Of the runs that it is limited to. A late tick begins when it was due. */
static Wall measure_runs(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    g_autoptr(GPtrArray) runs = vp_zone_runs_select(selection);
    Wall wall = {0};
    for (guint i = 0; i < runs->len; i++) {
        const VpZone *zone = runs->pdata[i];
        if (g_strcmp0(profile->zone_kinds.at[zone->kind].name, selection->filter->zone) != 0)
            continue;
        VpInterval reach = vp_profile_zone_reach(profile, zone);
        wall.time_ns += (double)(reach.to_ns - reach.from_ns);
        wall.delay_ns += (double)(zone->start_ns - reach.from_ns);
    }
    return wall;
}

static void add_waiting(VpDiff *diff)
{
    VpChange running = diff->all.total;
    VpChange waiting = {
        MAX(measure_runs(diff->before).time_ns / diff->ticks.before - running.before, 0),
        MAX(measure_runs(diff->after).time_ns / diff->ticks.after - running.after, 0)};
    diff->all.total = (VpChange){running.before + waiting.before, running.after + waiting.after};

    VpDiffFunction row = {VP_WAITING_LABEL, "", waiting, waiting};
    if (add_cause(diff, (VpDiffCause){row.name, NULL, TRUE, waiting.after - waiting.before})) {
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
    diff->delay_ns = measure_runs(late).delay_ns / diff->ticks.after;
    g_array_sort(diff->causes, compare_causes);
}

char *vp_diff_describe_causes(const VpDiff *diff)
{
    if (!diff->causes->len)
        return NULL;
    GString *text = g_string_new(NULL);
    double excess_ns = diff->all.total.after - diff->all.total.before;
    g_string_printf(text, "A late tick takes %.2f ms more", excess_ns / 1e6);
    if (diff->delay_ns >= LEAST_SHARE * excess_ns)
        g_string_append_printf(text, ", %.2f ms of that before it starts", diff->delay_ns / 1e6);
    for (guint i = 0; i < diff->causes->len; i++) {
        const VpDiffCause *cause = &g_array_index(diff->causes, VpDiffCause, i);
        gboolean has_place = !g_str_equal(cause->name, VP_WAITING_LABEL);
        g_string_append_printf(text, "%s%.2f ms %s%s%s", i ? ", " : ": ", cause->excess_ns / 1e6,
                               cause->is_wait ? "waiting" : "running", has_place ? " in " : "",
                               has_place ? cause->name : "");
        if (cause->host)
            g_string_append_printf(text, " (inlined in %s)", cause->host);
    }
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}
