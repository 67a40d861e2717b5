/* A loop has changed its period where a run of steps agree on another, and it rests in them by its
 * own choice. The odd steps before a run go with it, back to the last two of the old period. */
#include "vp-loop-rhythm.h"

#include "vp-loop-steps.h"

#define CLOSE 0.02

/* Whether the step is one of that rhythm. */
static gboolean agrees(const VpRhythm *rhythm, const VpWakeStep *step)
{
    return rhythm->pacing == VP_PACING_FIXED ? vp_is_near(step->rest, rhythm->rest, VP_NEAR)
                                             : vp_is_near(step->gap, rhythm->period, VP_NEAR);
}

/* The mode of a run of steps, which is added if it is new. Steps that are long because the loop was
 * held up in each belong to the mode that it had. */
static guint find_mode(VpModes *modes, guint current, const VpWait *first, guint32 count)
{
    VpWakeSteps run = {.values = g_new(double, count)};
    for (guint32 i = 0; i < count; i++)
        vp_table_add(run.steps, vp_step_after(&first[i]));
    VpWakeStep usual = {VP_MEDIAN(&run, step->gap, TRUE), VP_MEDIAN(&run, step->busy, TRUE),
                        VP_MEDIAN(&run, step->rest, TRUE),
                        .ready = VP_MEDIAN(&run, step->ready, TRUE),
                        .sure_rest = VP_MEDIAN(&run, step->sure_rest, TRUE)};
    g_free(run.steps.at);
    g_free(run.values);
    VpRhythm mode = modes->at[current];
    gboolean hurried = usual.gap < mode.period && usual.rest < usual.gap / 4;
    gboolean held_up = usual.gap > mode.period && usual.sure_rest < (1 + CLOSE) * mode.period &&
                       (usual.busy > mode.period || usual.ready > VP_NEAR * mode.period ||
                        usual.busy + usual.sure_rest < (1 + VP_NEAR) * mode.period);
    if (agrees(&mode, &usual) || usual.gap < VP_LEAST_PERIOD_NS ||
        (mode.pacing != VP_PACING_FIXED && (hurried || held_up)))
        return current;
    for (guint i = 0; i < modes->count; i++)
        if (agrees(&modes->at[i], &usual))
            return i;
    if (modes->count == VP_MAX_MODES)
        return current;
    mode.period = usual.gap;
    mode.rest = usual.rest;
    mode.busy = MAX(usual.busy - usual.ready, 0);
    modes->at[modes->count] = mode;
    return modes->count++;
}

VpModes vp_modes_find(const VpWaitList *list, const VpRhythm *usual)
{
    VpModes modes = {{*usual}, 1, g_new0(guint8, list->len)};
    guint current = 0;
    guint32 settled = 0; /* up to here the steps are sure to be of their modes */
    for (guint32 i = 0, run = 0; i + 1 < list->len && usual->period; i += run) {
        run = vp_steps_measure_run(list, i);
        VpWakeStep first = vp_step_after(&list->at[i]);
        if (run >= VP_LEAST_RUN && !agrees(&modes.at[current], &first))
            current = find_mode(&modes, current, &list->at[i], run);
        if (run >= VP_LEAST_RUN || (run > 1 && agrees(&modes.at[current], &first))) {
            memset(modes.by_wait + settled, (int)current, i + run - settled);
            settled = i + run;
        }
    }
    memset(modes.by_wait + settled, (int)current, list->len - settled);
    return modes;
}
