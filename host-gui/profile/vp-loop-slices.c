/*     . . . . . . WORK . . . . . WORK . . . . . . WORK . . . . . . WORK
 *
 * The slices have a rhythm of their own, in which the work would be a late tick. It is the loop's
 * if nothing is done between slices, and the work comes by the clock. What comes after a set count
 * of sleeps is something that a fast loop does now and then.
 *
 * Likewise, timeouts set no beat where each wait starts its own afresh, and nearly all the work
 * follows the wake-ups that came before one. */
#include "vp-loop-slices.h"

#include "vp-loop-steps.h"

#define LONGEST_SLICE_NS 2.5e6
#define MOST_BETWEEN 0.125 /* of a slice: the usual running after it */
#define LEAST_WORK 0.35    /* likewise */
#define MOST_IDLE 0.05     /* of a timeout: the running after it */
#define SAME_TIMEOUT 0.03
#define NEARLY_ALL 0.75
#define MOST_OF_ONE_COUNT 0.9

enum {
    LEAST_SLICES = 3,
    MOST_SLICES = 64,
};

static gboolean is_work_after(const VpWait *wait, const VpRhythm *slices)
{
    VpWakeStep step = vp_step_after(wait);
    return step.busy - step.ready > LEAST_WORK * slices->rest;
}

static gboolean comes_by_the_clock(double *counts, guint32 count)
{
    double usual = vp_median(counts, count);
    guint32 same = 0;
    for (guint32 i = 0; i < count; i++)
        same += counts[i] == usual;
    return usual >= LEAST_SLICES && usual <= MOST_SLICES &&
           same < MOST_OF_ONE_COUNT * (count - 2.0);
}

static void join_sleeps(const VpWaits *waits, VpIdle *idle)
{
    const VpRhythm *slices = &idle->rhythm;
    if (slices->pacing != VP_PACING_FIXED || slices->rest > LONGEST_SLICE_NS ||
        slices->busy > MOST_BETWEEN * slices->rest)
        return;
    VpWaitList runs = {0};
    g_autofree double *counts = g_new0(double, idle->waits.len);
    for (guint32 i = 0; i < idle->waits.len; i++) {
        const VpWait *wait = &idle->waits.at[i];
        if (!i || is_work_after(wait - 1, slices))
            vp_table_add(runs, *wait);
        else
            vp_wait_join(&runs.at[runs.len - 1], wait);
        counts[runs.len - 1]++;
    }
    VpRhythm rhythm = {0};
    if (comes_by_the_clock(counts, runs.len))
        rhythm = vp_rhythm_find(waits, &runs, idle->site.kind);
    if (!rhythm.period) {
        g_free(runs.at);
        return;
    }
    /* The last slice's deadline is not the loop's, which may have come while it was ready. */
    for (guint32 i = 0; i < runs.len; i++) {
        runs.at[i].flags &= ~(guint32)VP_PAUSE_TIMED_OUT;
        runs.at[i].asleep = MAX(runs.at[i].from, runs.at[i].asleep - slices->rest);
        runs.at[i].woken = runs.at[i].to;
    }
    rhythm.by_timeout = FALSE;
    g_free(idle->waits.at);
    *idle = (VpIdle){runs, idle->site, rhythm};
}

static gboolean is_idle_timeout(const VpWait *wait, const VpRhythm *rhythm)
{
    VpWakeStep step = vp_step_after(wait);
    return wait->flags & VP_PAUSE_TIMED_OUT && step.busy - step.ready <= MOST_IDLE * rhythm->rest;
}

static gboolean times_out_idly(const VpIdle *idle)
{
    const VpRhythm *rhythm = &idle->rhythm;
    if (!rhythm->is_timed || vp_reason_is_sleep(idle->site.kind) ||
        idle->site.kind == VP_REASON_TIMER)
        return FALSE;
    double in_all = 0, in_jobs = 0;
    guint timeouts = 0, idle_timeouts = 0, afresh = 0, shortened = 0;
    for (const VpWait *wait = idle->waits.at; wait + 1 < idle->waits.at + idle->waits.len; wait++) {
        VpWakeStep step = vp_step_after(wait);
        in_all += step.busy - step.ready;
        if (wait->flags & VP_PAUSE_TIMED_OUT) {
            timeouts++;
            idle_timeouts += is_idle_timeout(wait, rhythm);
            continue;
        }
        in_jobs += step.busy - step.ready;
        if (wait[1].flags & VP_PAUSE_TIMED_OUT)
            ++*(vp_is_near(step.rest, rhythm->rest, SAME_TIMEOUT) ? &afresh : &shortened);
    }
    return afresh > NEARLY_ALL * (afresh + shortened) && idle_timeouts > NEARLY_ALL * timeouts &&
           in_jobs > NEARLY_ALL * in_all;
}

static void join_timeouts(const VpWaits *waits, VpIdle *idle, double budget)
{
    VpWaitList *list = &idle->waits;
    guint32 kept = 0;
    for (guint32 i = 0; i < list->len; i++) {
        if (kept && is_idle_timeout(&list->at[i - 1], &idle->rhythm))
            vp_wait_join(&list->at[kept - 1], &list->at[i]);
        else
            list->at[kept++] = list->at[i];
    }
    list->len = kept;
    idle->rhythm = vp_rhythm_find(waits, list, idle->site.kind);
    if (!idle->rhythm.period && !budget)
        list->len = 0;
}

void vp_slices_join(const VpWaits *waits, VpIdle *idle, double budget)
{
    if (times_out_idly(idle))
        join_timeouts(waits, idle, budget);
    else if (!budget || budget > 2 * idle->rhythm.period)
        join_sleeps(waits, idle);
}
