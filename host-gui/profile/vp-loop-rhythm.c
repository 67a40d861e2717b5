/* A step goes from one wake-up to the next. The period is the length on which most steps agree, or
 * a shorter one on which many agree closely, if the others overran it:
 *
 *     5.0  20.0  5.0  15.0  20.0  5.0  20.0  20.0 ms        5 ms, if the long ones hardly rested
 *
 * Steps that are spent running, ready or behind a lock say nothing against a rhythm, so a starved
 * loop keeps its period. Those that are spent resting do, so events in bursts have none.
 *
 * Where other wake-ups come in between, as in a poll on several descriptors, the steps go from one
 * timeout to the next. Without timeouts, vp-loop-pulse.c may still find a period. */
#include "vp-loop-rhythm.h"

#include "vp-bisect.h"
#include "vp-loop-pulse.h"
#include "vp-loop-steps.h"

#include <math.h>

#define CLOSE 0.02
#define WIDE 0.35 /* the work between two fixed sleeps may vary so much */
#define LEAST_CLOSE 0.15
/* In standard deviations of a count, twice over: few steps may agree by chance. */
#define CHANCE 0.7
/* The time in regular steps, against that rested in others: in this wait, and in other waits. */
#define LEAST_TO_OWN_REST 1.5
#define LEAST_TO_OTHER_REST 0.33
#define LEAST_PERIODS_SEEN 0.6
#define LEAST_UNMOVED 0.75
#define MILLISECOND_NS 1e6 /* to which a program may round its sleeps */
#define SAME_LENGTH_NS 2e3

enum {
    LEAST_STEPS = 5,
    FEW_STEPS = 16,
};

/* How many of the rising values lie within that part of `middle`. */
static guint count_near(const double *values, guint count, double middle, double part)
{
    return VP_BISECT(i, 0, count, values[i] <= middle * (1 + part)) -
           VP_BISECT(i, 0, count, values[i] < middle * (1 - part));
}

static double median_near(const double *values, guint count, double middle, double part)
{
    guint first = VP_BISECT(i, 0, count, values[i] < middle * (1 - part));
    return values[first + count_near(values, count, middle, part) / 2];
}

/* Of rising values. Most lie near it; else 0. */
static double find_majority(const double *values, guint count, double part)
{
    guint best = 0, most = 0;
    for (guint i = 0; i < count; i++) {
        guint near = count_near(values, count, values[i], part);
        best = near > most ? i : best;
        most = MAX(most, near);
    }
    return count >= LEAST_STEPS && most >= 0.5 * count + CHANCE * sqrt(count)
               ? median_near(values, count, values[best], part)
               : 0;
}

/* The least to which many lie close; else 0. */
static double find_least_cluster(const double *values, guint count)
{
    double enough = LEAST_CLOSE * count + 2 * CHANCE * sqrt(count) + 1;
    for (guint i = 0; i < count; i++)
        if (values[i] >= VP_LEAST_PERIOD_NS &&
            count_near(values, count, values[i], CLOSE) >= enough)
            return median_near(values, count, median_near(values, count, values[i], CLOSE), CLOSE);
    return 0;
}

/* By how much the rest follows the time before it: -1 on a schedule, and 0 for a fixed length.
 * Gives the side of -0.5 on which that clearly lies, or 0. A loop that reads the clock as it starts
 * makes up for all but its lead. */
static int find_slope(const VpWakeSteps *all, const VpRhythm *rhythm, gboolean with_lead)
{
    double usual = VP_MEDIAN(all, step->busy - (with_lead ? 0 : step->lead),
                             vp_is_near(step->gap, rhythm->period, VP_NEAR));
    double n = 0, sx = 0, sy = 0, xx = 0, xy = 0, yy = 0, unmoved = 0;
    for (const VpWakeStep *step = all->steps.at; step < all->steps.at + all->steps.len; step++) {
        double x = step->busy - (with_lead ? 0 : step->lead) - usual, y = step->rest - rhythm->rest;
        /* One that began late may hold several turns, and a far shorter one is no turn at all. */
        if (x < -2 * VP_NEAR * rhythm->period || step->busy >= rhythm->period ||
            step->gap_before > (1 + VP_NEAR) * rhythm->period ||
            fabs(y) > fabs(x) + step->lead + VP_NEAR * rhythm->period / 2)
            continue;
        n++, sx += x, sy += y, xx += x * x, xy += x * y, yy += y * y;
        unmoved += fabs(y) <= fabs(x + y);
    }
    if (n < LEAST_STEPS || (xx -= sx * sx / n) < 1)
        return 0;
    xy -= sx * sy / n;
    double slope = xy / xx, error = sqrt(MAX(yy - sy * sy / n - slope * xy, 0) / (n - 2) / xx);
    if (slope < -0.5)
        return -(slope + 3 * error < 0);
    /* A few odd steps can tip the slope, as when a device is late with its data. */
    return slope - 3 * error > -0.5 && (all->is_timed || unmoved >= LEAST_UNMOVED * n);
}

static VpPacing find_pacing(const VpWakeSteps *all, const VpRhythm *rhythm)
{
    int with_lead = find_slope(all, rhythm, TRUE), without = find_slope(all, rhythm, FALSE);
    if (with_lead < 0 || without < 0)
        return VP_PACING_SCHEDULE;
    if (without > 0)
        return all->is_timed || all->kind == VP_REASON_TIMER ? VP_PACING_FIXED : VP_PACING_ANSWER;
    if (all->kind == VP_REASON_SLEEP_UNTIL || all->kind == VP_REASON_TIMER)
        return VP_PACING_SCHEDULE;
    guint same = 0;
    for (guint32 i = 0; i < all->steps.len; i++)
        same += fabs(all->steps.at[i].rest - rhythm->rest) <= SAME_LENGTH_NS;
    return all->is_timed && same >= 0.9 * all->steps.len ? VP_PACING_FIXED : VP_PACING_UNKNOWN;
}

/* The ways to look for a period, in their order. */
typedef struct {
    gboolean less_ready;  /* a loop that is starved in most steps shows it only so */
    gboolean only_steady; /* as of one with several periods */
    double part;
} Way;

static double length_of(const VpWakeStep *step, const Way *way)
{
    return MAX(step->gap - (way->less_ready ? step->ready : 0), 0);
}

static gboolean fills_time(const VpWakeSteps *all, const Way *way, const VpRhythm *rhythm)
{
    double regular = 0, own = 0, other = 0, longest_own = 0, longest_other = 0;
    double usual_other =
        VP_MEDIAN(all, step->other, vp_is_near(length_of(step, way), rhythm->period, way->part));
    guint like_usual = 0;
    for (const VpWakeStep *step = all->steps.at; step < all->steps.at + all->steps.len; step++) {
        like_usual += fabs(step->other - usual_other) <= VP_NEAR * rhythm->period;
        if (step->is_steady || vp_is_near(length_of(step, way), rhythm->period, way->part)) {
            regular += step->gap;
            continue;
        }
        gboolean was_held_up = step->busy - rhythm->busy > VP_NEAR * rhythm->period ||
                               rhythm->pacing == VP_PACING_FIXED;
        double rest = MAX(step->sure_rest - (was_held_up ? rhythm->period : 0), 0);
        own += rest;
        other += MAX(step->other - usual_other, 0);
        longest_own = MAX(longest_own, rest);
        longest_other = MAX(longest_other, step->other - usual_other);
    }
    /* One stall, however long, does not take a loop's rhythm away. */
    return regular >= LEAST_TO_OWN_REST * (own - longest_own) &&
           regular >= LEAST_TO_OTHER_REST * (other - longest_other) &&
           (way->part <= VP_NEAR || like_usual >= 0.75 * all->steps.len);
}

static VpRhythm try_period(const VpWakeSteps *all, const Way *way, double period)
{
    if (period < VP_LEAST_PERIOD_NS)
        return (VpRhythm){0};
    VpRhythm rhythm = {period, .is_timed = all->is_timed};
    rhythm.rest = VP_MEDIAN(all, step->rest, vp_is_near(length_of(step, way), period, way->part));
    rhythm.busy = VP_MEDIAN(all, step->busy - step->ready,
                            vp_is_near(length_of(step, way), period, way->part));
    rhythm.pacing = find_pacing(all, &rhythm);
    /* A clock is exact, in the sleep's length or in its end. Few or uneven steps must show that. */
    double exact = MIN(CLOSE * period, CLOSE / 10 * period + MILLISECOND_NS) + VP_LEAST_PERIOD_NS;
    double other = VP_MEDIAN(all, step->other, TRUE);
    gboolean is_fixed =
        VP_MEDIAN(all, fabs(step->rest - rhythm.rest), TRUE) <= exact &&
        (other < rhythm.rest || VP_MEDIAN(all, fabs(step->other - other), TRUE) <= exact);
    if (way->part > VP_NEAR ? rhythm.pacing != VP_PACING_FIXED || !is_fixed
                            : all->is_timed && all->steps.len < FEW_STEPS && !is_fixed &&
                                  VP_MEDIAN(all, fabs(length_of(step, way) - period), TRUE) > exact)
        return (VpRhythm){0};
    return fills_time(all, way, &rhythm) ? rhythm : (VpRhythm){0};
}

static VpRhythm try_way(const VpWakeSteps *all, const Way *way)
{
    guint count = 0;
    for (guint32 i = 0; i < all->steps.len; i++)
        if (all->steps.at[i].is_steady || !way->only_steady)
            all->values[count++] = length_of(&all->steps.at[i], way);
    double median = vp_median(all->values, count);
    double majority = find_majority(all->values, count, way->part);
    double least = way->part > VP_NEAR ? 0 : find_least_cluster(all->values, count);
    if (way->only_steady && 2 * count < all->steps.len)
        return (VpRhythm){0};
    VpRhythm of_most = try_period(all, way, way->only_steady ? median : majority);
    if (of_most.period && (least > (1 - VP_NEAR) * of_most.period || of_most.busy < least))
        return of_most;
    VpRhythm of_many = try_period(all, way, least);
    return of_many.period && !(of_most.period && vp_rhythm_drifts(&of_many)) ? of_many : of_most;
}

static VpRhythm find_among_neighbours(const VpWaits *waits, const VpWaitList *list,
                                      enum vp_reason_kind kind)
{
    static const Way WAYS[] = {
        {.part = VP_NEAR},
        {.less_ready = TRUE, .part = VP_NEAR},
        {.only_steady = TRUE, .part = VP_NEAR},
        {.less_ready = TRUE, .part = WIDE},
    };
    VpWakeSteps all = vp_steps_list(waits, list, kind);
    VpRhythm rhythm = {0};
    for (guint i = 0; i < G_N_ELEMENTS(WAYS) && !rhythm.period && all.steps.len >= LEAST_STEPS; i++)
        if (all.is_timed || !WAYS[i].less_ready)
            rhythm = try_way(&all, &WAYS[i]);
    g_free(all.steps.at);
    g_free(all.values);
    return rhythm;
}

static VpRhythm find_among_timeouts(const VpWaits *waits, const VpWaitList *list,
                                    enum vp_reason_kind kind)
{
    VpWaitList joined = {0};
    for (guint32 i = 0; i < list->len; i++) {
        if (i && !(list->at[i - 1].flags & VP_PAUSE_TIMED_OUT))
            vp_wait_join(&joined.at[joined.len - 1], &list->at[i]);
        else
            vp_table_add(joined, list->at[i]);
    }
    VpRhythm rhythm = {0};
    if (joined.len < list->len)
        rhythm = find_among_neighbours(waits, &joined, kind);
    g_free(joined.at);
    /* A timeout that only guards against silence comes seldom. */
    double span = list->at[list->len - 1].woken - list->at[0].woken;
    rhythm.by_timeout = TRUE;
    return joined.len * rhythm.period >= LEAST_PERIODS_SEEN * span ? rhythm : (VpRhythm){0};
}

static VpRhythm find_among_all(const VpWaitList *list)
{
    double period = vp_pulse_find(list);
    if (period < VP_LEAST_PERIOD_NS)
        return (VpRhythm){0};
    guint32 count = MIN(list->len - 1, VP_MOST_STEPS);
    g_autofree double *values = g_new(double, count);
    for (guint32 i = 0; i < count; i++)
        values[i] = vp_step_after(&list->at[i]).busy;
    double busy = vp_median(values, count);
    return (VpRhythm){period, MAX(period - busy, 0), busy, VP_PACING_UNKNOWN};
}

VpRhythm vp_rhythm_find(const VpWaits *waits, const VpWaitList *list, enum vp_reason_kind kind)
{
    if (list->len <= LEAST_STEPS)
        return (VpRhythm){0};
    VpRhythm rhythm = find_among_timeouts(waits, list, kind);
    if (!rhythm.period)
        rhythm = find_among_neighbours(waits, list, kind);
    return rhythm.period ? rhythm : find_among_all(list);
}
