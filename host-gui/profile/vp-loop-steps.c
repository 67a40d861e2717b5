#include "vp-loop-steps.h"

#include "vp-id-index.h"

static int compare_values(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(*(const double *)a, *(const double *)b);
}

double vp_median(double *values, guint count)
{
    if (!count)
        return 0;
    qsort(values, count, sizeof *values, compare_values);
    return values[count / 2];
}

VpWakeStep vp_step_after(const VpWait *wait)
{
    const VpWait *next = wait + 1;
    return (VpWakeStep){next->woken - wait->woken,
                        next->from - wait->woken,
                        next->woken - next->from,
                        wait->to - wait->woken,
                        next->ready_before - wait->ready_before,
                        next->waited_before - wait->waited_after,
                        next->asleep - next->from};
}

guint32 vp_steps_measure_run(const VpWaitList *list, guint32 first)
{
    guint32 end = first + 1;
    double gap = vp_step_after(&list->at[first]).gap;
    while (end + 1 < list->len &&
           vp_is_near(vp_step_after(&list->at[end]).gap, gap, VP_NEAR * 2 / 3))
        end++;
    return end - first;
}

VpWakeSteps vp_steps_list(const VpWaits *waits, const VpWaitList *list, enum vp_reason_kind kind)
{
    VpWakeSteps all = {.kind = kind};
    guint32 timed = 0;
    for (guint32 i = 0, run_end = 0, run = 0; i + 1 < list->len; i++) {
        if (i == run_end)
            run_end += run = vp_steps_measure_run(list, i);
        const VpWait *wait = &list->at[i];
        if (vp_id_hash(i, 0) % list->len >= VP_MOST_STEPS || wait[1].flags & VP_PAUSE_OPEN ||
            vp_waits_have_loss(waits, wait, wait + 1, wait[1].woken))
            continue;
        VpWakeStep step = vp_step_after(wait);
        step.gap_before = i ? wait->woken - wait[-1].woken : 0;
        step.is_steady = run >= VP_LEAST_RUN;
        timed += (wait[1].flags & VP_PAUSE_TIMED_OUT) != 0;
        vp_table_add(all.steps, step);
    }
    all.values = g_new(double, all.steps.len + 1);
    all.is_timed = vp_reason_is_sleep(kind) || 2 * timed > all.steps.len;
    return all;
}
