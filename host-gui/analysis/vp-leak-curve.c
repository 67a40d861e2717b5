/* Blocks are sampled independently, so the variance of any weighted sum of them is the sum of their
 * own. A block that is live at both ends of a stretch, or at neither, adds nothing to its gain. */
#include "vp-leak-curve.h"

enum {
    STEPS = VP_CURVE_STEPS,
    SHORTEST_STOP = STEPS / 10,
};

static guint first_point_after(VpInterval time, guint64 time_ns)
{
    if (time_ns < time.from_ns)
        return 0;
    if (time_ns > time.to_ns)
        return STEPS + 1;
    double point = ceil((double)(time_ns - time.from_ns) * STEPS / MAX(vp_span_ns(time), 1));
    return (guint)CLAMP(point, 1, STEPS);
}

void vp_curve_measure(VpCurve *curve, const VpBlocks *blocks, VpInterval time, guint64 least_age_ns,
                      VpChance chance)
{
    *curve = (VpCurve){time};
    double changes[STEPS + 2] = {0}, variance_changes[STEPS + 2] = {0};
    for (guint32 i = 0; i < blocks->len; i++) {
        const VpBlock *block = blocks->at[i];
        guint first = first_point_after(time, block->born_ns + least_age_ns);
        guint end = first_point_after(time, vp_block_freed_ns(block));
        if (first >= end)
            continue;
        double bytes = (double)block->bytes;
        double variance =
            chance == VP_CHANCE_OF_SAMPLING ? vp_block_variance(block) : bytes * bytes;
        gboolean stays = end > STEPS;
        changes[first] += bytes;
        changes[end] -= bytes;
        variance_changes[stays ? 0 : first] += variance;
        variance_changes[stays ? first : end] -= variance;
        curve->variance_of_step[first] += variance;
        curve->variance_of_step[stays ? 0 : end] += variance;
        double at_ends = ((first == 0) + stays) / 2.0;
        double bulge = (end - first - at_ends) / STEPS - at_ends;
        curve->bulge_variance += variance * bulge * bulge;
    }
    double level = 0, variance = 0;
    for (guint point = 0; point <= STEPS; point++) {
        level += changes[point];
        variance += variance_changes[point];
        curve->level[point] = level;
        curve->variance_since[point] = MAX(variance, 0);
    }
}

static double height_over_line(const VpCurve *curve, guint point)
{
    return vp_curve_gain(curve, 0, point) - vp_curve_gain_since(curve, 0) * point / STEPS;
}

static double mean_height_over_line(const VpCurve *curve)
{
    double sum = 0;
    for (guint point = 1; point < STEPS; point++)
        sum += height_over_line(curve, point);
    return sum / STEPS;
}

double vp_curve_middle(const VpCurve *curve, double *deviation)
{
    double gain = vp_curve_gain_since(curve, 0);
    *deviation = sqrt(curve->bulge_variance) / gain;
    return 0.5 - mean_height_over_line(curve) / gain;
}

/* Each end is as far off the true line as any other point is. Sampling alone spreads the points
 * around their own line by a twelfth of its variance. */
double vp_curve_deviation(const VpCurve *curve)
{
    double mean = mean_height_over_line(curve), spread = 0;
    for (guint point = 0; point < STEPS; point++)
        spread += pow(height_over_line(curve, point) - mean, 2) / STEPS;
    double variance = curve->variance_since[0];
    return sqrt(variance + 2 * MAX(spread - variance / 12, 0));
}

guint vp_curve_count_rises(const VpCurve *curve, guint from)
{
    guint count = 0;
    for (guint point = from; point < STEPS; point++)
        count += vp_curve_gain(curve, point, point + 1) >= 1;
    return count;
}

static gboolean has_paused(const VpCurve *curve, guint steps, guint before)
{
    double least = 0.1 * vp_curve_gain_since(curve, 0) * steps / STEPS;
    for (guint point = 0; point + steps <= before; point++)
        if (vp_curve_gain(curve, point, point + steps) <= least)
            return TRUE;
    return FALSE;
}

gboolean vp_curve_has_stopped(const VpCurve *curve)
{
    guint last_rise = STEPS - 1;
    while (last_rise && vp_curve_gain(curve, last_rise, last_rise + 1) < 1)
        last_rise--;
    for (guint steps = SHORTEST_STOP; steps <= STEPS / 2; steps++) {
        guint from = STEPS - steps;
        double part = (double)steps / STEPS, gain = vp_curve_gain_since(curve, from);
        double expected = part * vp_curve_gain_since(curve, 0);
        double variance = MAX(curve->variance_since[from], part * curve->variance_since[0]);
        if (gain <= expected / 5 && expected - gain >= 2.5 * sqrt(variance) &&
            !has_paused(curve, steps * 3 / 4, MIN(from, last_rise)))
            return TRUE;
    }
    return FALSE;
}

double vp_curve_peak(const VpCurve *curve)
{
    double peak = 0;
    for (guint point = 0; point <= STEPS; point++)
        peak = MAX(peak, curve->level[point]);
    return peak;
}

gboolean vp_curve_has_fallen(const VpCurve *curve, double deviations)
{
    double lowest = curve->level[0];
    for (guint point = 0; point + 2 <= STEPS; point++) {
        double fall = -vp_curve_gain(curve, point, point + 2);
        double variance = curve->variance_of_step[point + 1] + curve->variance_of_step[point + 2];
        lowest = MIN(lowest, curve->level[point]);
        if (fall >= 1 && fall >= (curve->level[point] - lowest) / 2 &&
            fall >= vp_curve_peak(curve) / 8 && fall >= deviations * sqrt(variance) &&
            curve->level[point + 2] - lowest <= fall / 2)
            return TRUE;
    }
    return FALSE;
}

guint vp_curve_find_steepest(const VpCurve *curve, guint steps)
{
    guint best = 0;
    for (guint point = 1; point + steps <= STEPS; point++)
        if (vp_curve_gain(curve, point, point + steps) >= vp_curve_gain(curve, best, best + steps))
            best = point;
    return best;
}
