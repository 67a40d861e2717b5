/* A loop has a period if most of its gaps agree, or most of its rests, as after a sleep of a fixed
 * length. Ticks that follow back to back have no say, as they catch up or empty a queue. So
 *
 *     5.0  5.1  4.9  242.0  0.3  5.0  5.0 ms
 *
 * has the period 5 ms. Events that come in bursts look like a loop that is starved nearly always,
 * so the gaps that agree must also fill a fair part of the time, unless they are the budget.
 *
 * A loop that is starved all the time never shows its period. It gives itself away by catching up
 * after each long rest, and its budget is then taken for the period. */
#include "vp-loop-pace.h"

#include "vp-table.h"

#include <math.h>

#define NEAR 0.15
#define NEAR_BUDGET 0.10
#define LEAST_AGREEING 0.5
#define LEAST_AT_BUDGET 0.3
/* In standard deviations of a count, twice over: few gaps may agree by chance. */
#define CHANCE 0.7
#define LEAST_TIME 0.25
/* Few loops are allowed to take longer than their period. */
#define LEAST_TIME_UNDER_BUDGET 0.45
#define LEAST_CATCHING_UP 0.8
#define NEAR_EXACTLY 0.03
#define LEAST_BACK_TO_BACK 0.95

enum {
    LEAST_STEPS = 5,
    LEAST_REST_NS = 50000,
    LEAST_REST_PART = 50, /* of the gap */
};

static guint64 rest_of(const VpStep *step)
{
    return step->gap_ns - step->busy_ns;
}

static gboolean rests(const VpStep *step)
{
    return rest_of(step) >= MAX(LEAST_REST_NS, step->gap_ns / LEAST_REST_PART);
}

static gboolean is_near(guint64 value, guint64 usual, double part)
{
    return fabs((double)value - (double)usual) <= part * (double)usual;
}

static gboolean are_many(guint count, guint of, double share)
{
    return of >= LEAST_STEPS && count >= share * of + CHANCE * sqrt(of);
}

static int compare_gaps(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(((const VpStep *)a)->gap_ns, ((const VpStep *)b)->gap_ns);
}

static int compare_rests(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(rest_of(a), rest_of(b));
}

/* Reorders the steps, of which there must be some. */
static VpPace medians(GArray *steps)
{
    g_array_sort(steps, compare_gaps);
    guint64 period_ns = g_array_index(steps, VpStep, steps->len / 2).gap_ns;
    g_array_sort(steps, compare_rests);
    return (VpPace){period_ns, rest_of(&g_array_index(steps, VpStep, steps->len / 2))};
}

static VpPace pace_at_budget(const GArray *steps, guint64 budget_ns)
{
    g_autoptr(GArray) near = g_array_new(FALSE, FALSE, sizeof(VpStep));
    for (guint i = 0; i < steps->len; i++)
        if (is_near(g_array_index(steps, VpStep, i).gap_ns, budget_ns, NEAR_BUDGET))
            g_array_append_val(near, g_array_index(steps, VpStep, i));
    return are_many(near->len, steps->len, LEAST_AT_BUDGET) ? medians(near) : (VpPace){0};
}

static VpPace pace_of_most(GArray *steps, guint64 budget_ns)
{
    if (steps->len == 0)
        return (VpPace){0};
    VpPace pace = medians(steps);
    guint agreeing = 0;
    double agreeing_ns = 0, other_ns = 0, longest_ns = 0;
    for (guint i = 0; i < steps->len; i++) {
        const VpStep *step = &g_array_index(steps, VpStep, i);
        if (is_near(step->gap_ns, pace.period_ns, NEAR) ||
            (pace.rest_ns >= LEAST_REST_NS && is_near(rest_of(step), pace.rest_ns, NEAR))) {
            agreeing++;
            agreeing_ns += (double)step->gap_ns;
        } else {
            other_ns += (double)rest_of(step);
            longest_ns = fmax(longest_ns, (double)rest_of(step));
        }
    }
    /* One stall, however long, does not take a loop's period away. */
    double least = (double)budget_ns > (1 + NEAR) * (double)pace.period_ns ? LEAST_TIME_UNDER_BUDGET
                                                                           : LEAST_TIME;
    gboolean fills_time = agreeing_ns >= least * (agreeing_ns + other_ns - longest_ns);
    return are_many(agreeing, steps->len, LEAST_AGREEING) && fills_time ? pace : (VpPace){0};
}

/* Whether the ticks after this rest are those of a loop that has fallen behind. One that starts
 * afresh runs one more at once, and goes on while they overrun. Another makes up for all. */
static gboolean catches_up_after(const VpStep *rest, const VpStep *end, guint64 period_ns)
{
    guint catching_up = 0, within_period = 0;
    double behind = (double)rest->gap_ns / (double)period_ns - 1;
    for (const VpStep *step = rest + 1; step < end && !rests(step); step++) {
        within_period += catching_up++ > 0 && step->gap_ns < period_ns;
        behind += (double)step->gap_ns / (double)period_ns - 1;
    }
    return catching_up > 0 && (within_period == 0 || fabs(behind) < 1.5);
}

static VpPace pace_if_starved(const VpStep *steps, guint32 count, guint64 budget_ns)
{
    guint long_rests = 0, catching_up = 0;
    for (const VpStep *step = steps; budget_ns && step < steps + count; step++) {
        if (rests(step) && rest_of(step) / 2 > budget_ns) {
            long_rests++;
            catching_up += catches_up_after(step, steps + count, budget_ns);
        }
    }
    return are_many(catching_up, long_rests, LEAST_CATCHING_UP) ? (VpPace){budget_ns, budget_ns}
                                                                : (VpPace){0};
}

/* As when a timer brings events in pairs. No starvation is so even. */
static gboolean is_exact(const GArray *steps, VpPace pace)
{
    guint exact = 0;
    for (guint i = 0; i < steps->len; i++)
        exact += is_near(g_array_index(steps, VpStep, i).gap_ns, pace.period_ns, NEAR_EXACTLY);
    return pace.period_ns && are_many(exact, steps->len, LEAST_AGREEING);
}

VpPace vp_pace_find(const VpStep *steps, guint32 count, guint64 budget_ns)
{
    g_autoptr(GArray) rested = g_array_new(FALSE, FALSE, sizeof(VpStep));
    g_autoptr(GArray) unrested = g_array_new(FALSE, FALSE, sizeof(VpStep));
    for (guint32 i = 0; i < count; i++)
        g_array_append_val(rests(&steps[i]) ? rested : unrested, steps[i]);
    VpPace pace = pace_at_budget(rested, budget_ns);
    if (pace.period_ns)
        return pace;
    pace = pace_of_most(rested, budget_ns);
    VpPace starved = pace_if_starved(steps, count, budget_ns);
    if (starved.period_ns && !is_exact(rested, pace))
        return starved;
    if (!pace.period_ns && unrested->len >= LEAST_BACK_TO_BACK * count && rested->len < LEAST_STEPS)
        pace = (VpPace){pace_of_most(unrested, budget_ns).period_ns, 0};
    return pace;
}
