/* Costs per tick. A program may have several loops, and threads with none, while a function's cost
 * is one sum over them. So the newer side's samples are weighed as if every loop had ticked as
 * often as on the older side, and as if the other threads had run as long. Both sides are then
 * divided by the older count of the dearest loop.
 *
 *                      old   new   weight of the new samples
 *     ticks of engine  100    50   2
 *     ticks of motors  600   600   1
 *     seconds            6     6   1, for a thread without ticks
 *
 * A sample belongs to the loop of its thread's latest outermost tick. */
#include "vp-diff-private.h"
#include "vp-loops.h"
#include "vp-reweigh.h"
#include "vp-zone-stats.h"

/* Periods are whole numbers, and may be as small as 1. */
#define PRECISION 1024
/* A rarer loop is counted too coarsely, so it goes by the second if there is a better one. */
#define FEWEST_TICKS 20

typedef struct {
    const char *name;
    VpChange ticks;
    double old_cost;
    double weight;
} Loop;

typedef struct {
    Loop *loop;
    guint64 busy_until;
} Lane;

typedef struct {
    const VpProfile *profile;
    GPtrArray *ticks; /* of VpZone: the outermost ones, by start */
    Loop **loops;     /* by kind */
    Lane *lanes;      /* by first name */
    guint passed;
    double other_weight;
} Side;

static void side_clear(Side *side)
{
    g_ptr_array_unref(side->ticks);
    g_free(side->loops);
    g_free(side->lanes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

GPtrArray *vp_diff_select_runs_around(const VpProfile *profile, const VpFilter *filter)
{
    VpFilter wider = *filter;
    wider.zone = NULL;
    return vp_zone_runs_select(&(VpSelection){(VpProfile *)profile, &wider});
}

static gboolean is_tick(const VpZoneKind *kind)
{
    return (kind->flags & VP_ZONE_IS_TICK) != 0;
}

/* Where the filter names a tick, that is the only loop. */
static Loop **find_loops(const VpSelection *selection, gboolean are_found, GHashTable *by_name)
{
    const VpProfile *profile = selection->profile;
    const char *only = NULL;
    for (guint32 i = 0; i < profile->zone_kinds.len; i++)
        if (is_tick(&profile->zone_kinds.at[i]) &&
            g_strcmp0(profile->zone_kinds.at[i].name, selection->filter->zone) == 0)
            only = selection->filter->zone;

    Loop **loops = g_new0(Loop *, profile->zone_kinds.len);
    for (guint32 i = 0; i < profile->zone_kinds.len; i++) {
        const VpZoneKind *kind = &profile->zone_kinds.at[i];
        if (!is_tick(kind) || vp_profile_kind_is_found(profile, i) != are_found ||
            (only && !g_str_equal(kind->name, only)))
            continue;
        if (!(loops[i] = g_hash_table_lookup(by_name, kind->name))) {
            loops[i] = g_memdup2(&(Loop){kind->name}, sizeof(Loop));
            g_hash_table_insert(by_name, (gpointer)kind->name, loops[i]);
        }
    }
    return loops;
}

static Side side_make(const VpSelection *selection, gboolean is_after, gboolean are_found,
                      GHashTable *by_name)
{
    const VpProfile *profile = selection->profile;
    Side side = {profile, vp_diff_select_runs_around(profile, selection->filter),
                 find_loops(selection, are_found, by_name), g_new0(Lane, profile->threads.len)};

    guint count = 0;
    for (guint i = 0; i < side.ticks->len; i++) {
        VpZone *zone = side.ticks->pdata[i];
        Loop *loop = side.loops[zone->kind];
        Lane *lane = &side.lanes[profile->first_names[zone->thread]];
        if (!loop || zone->start_ns < lane->busy_until)
            continue;
        lane->busy_until = zone->start_ns + zone->duration_ns;
        lane->loop = lane->loop ? lane->loop : loop;
        /* Of one that an end of the recording cuts, half is there on average. */
        gboolean is_cut = zone->flags && selection->filter->ticks == VP_TICKS_ANY;
        *(is_after ? &loop->ticks.after : &loop->ticks.before) += is_cut ? 0.5 : 1;
        side.ticks->pdata[count++] = zone;
    }
    g_ptr_array_set_size(side.ticks, (int)count);
    return side;
}

/* Ask in time order. NULL for a thread without ticks. */
static Loop *loop_of(Side *side, const VpSample *sample)
{
    for (; side->passed < side->ticks->len; side->passed++) {
        const VpZone *zone = side->ticks->pdata[side->passed];
        if (zone->start_ns > sample->time_ns)
            break;
        side->lanes[side->profile->first_names[zone->thread]].loop = side->loops[zone->kind];
    }
    return side->lanes[side->profile->first_names[sample->thread]].loop;
}

static double weigh(const VpSample *sample, gpointer data)
{
    Side *side = data;
    const Loop *loop = loop_of(side, sample);
    return PRECISION * (loop && loop->weight > 0 ? loop->weight : side->other_weight);
}

static gboolean is_frequent(const Loop *loop)
{
    return loop->ticks.before >= FEWEST_TICKS;
}

static int compare_loops(const Loop *a, const Loop *b)
{
    return VP_COMPARE(is_frequent(a), is_frequent(b))
               ?: VP_COMPARE(a->old_cost, b->old_cost)
                      ?: strcmp(b->name, a->name);
}

/* Gives the loops their weights, and returns the one to divide by. */
static const Loop *weigh_loops(GHashTable *by_name)
{
    g_autoptr(GList) loops = g_hash_table_get_values(by_name);
    Loop *main = NULL;
    for (GList *link = loops; link; link = link->next) {
        Loop *loop = link->data;
        if (loop->ticks.before <= 0 || loop->ticks.after <= 0)
            continue;
        if (is_frequent(loop))
            loop->weight = loop->ticks.before / loop->ticks.after;
        if (!main || compare_loops(loop, main) > 0)
            main = loop;
    }
    if (main)
        main->weight = main->ticks.before / main->ticks.after;
    return main;
}

gboolean vp_diff_divide_by_ticks(VpDiff *diff, gboolean are_found)
{
    const VpSelection *before = diff->before, *after = diff->after;
    if (!before->profile->zones.len || !after->profile->zones.len)
        return FALSE;
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_auto(Side) old = side_make(before, FALSE, are_found, by_name);
    g_auto(Side) new = side_make(after, TRUE, are_found, by_name);
    for (guint32 i = 0; i < before->sample_count; i++) {
        const VpSample *sample = vp_selection_sample(before, i);
        Loop *loop = loop_of(&old, sample);
        if (loop)
            loop->old_cost += (double)sample->period;
    }
    const Loop *main = weigh_loops(by_name);
    if (!main)
        return FALSE;
    diff->loop = main->name;
    diff->ticks = main->ticks;
    diff->scale = (VpChange){1 / main->ticks.before, 1 / main->ticks.after};
    if (vp_diff_is_of_late_ticks(diff))
        return TRUE;

    /* A tick's cost may lie on either side of an end of the selection. */
    diff->common_variance +=
        (diff->scale.before * diff->scale.before + diff->scale.after * diff->scale.after) / 12;
    diff->has_other_threads = main->old_cost < (double)before->total.period;
    new.other_weight = (double)MAX(before->duration_ns, 1) / (double)MAX(after->duration_ns, 1);
    vp_selection_unref(diff->weighed);
    diff->weighed =
        vp_selection_new_weighed(after->profile, after->filter, after->event, weigh, &new);
    diff->scale.after = diff->scale.before / PRECISION;
    return TRUE;
}
