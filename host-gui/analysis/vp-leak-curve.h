/* The live bytes of some blocks over time, and how far chance can have moved them. */
#pragma once

#include "vp-profile.h"

#include <math.h>

enum {
    VP_CURVE_STEPS = 64
};

typedef VP_TABLE(const VpBlock *) VpBlocks;

/* What counts as chance. */
typedef enum {
    VP_CHANCE_OF_SAMPLING,
    VP_CHANCE_OF_TURNOVER, /* also which blocks happen to be live, even if all were sampled */
} VpChance;

/* The points 0 to VP_CURVE_STEPS divide the time evenly. */
typedef struct {
    VpInterval time;
    double level[VP_CURVE_STEPS + 1];
    double variance_since[VP_CURVE_STEPS + 1];   /* of the last level less this one */
    double variance_of_step[VP_CURVE_STEPS + 1]; /* of this level less the one before */
    double bulge_variance; /* of the mean level less that of a straight line */
} VpCurve;

/* A block counts from when it is `least_age_ns` old. */
void vp_curve_measure(VpCurve *curve, const VpBlocks *blocks, VpInterval time, guint64 least_age_ns,
                      VpChance chance);
/* When it grew on average, from 0 to 1: 0.5 for a straight line, less for one that flattens. Only
 * for a curve that has grown. */
double vp_curve_middle(const VpCurve *curve, double *deviation);
/* The deviation of its whole gain, with what the phase of bursts adds. */
double vp_curve_deviation(const VpCurve *curve);
/* How many steps from that point on go up. */
guint vp_curve_count_rises(const VpCurve *curve, guint from);
/* Whether it has been flat at the end for longer than chance or its earlier pauses explain. */
gboolean vp_curve_has_stopped(const VpCurve *curve);
/* Whether much of it was ever freed at once, by so many deviations. */
gboolean vp_curve_has_fallen(const VpCurve *curve, double deviations);
/* The point from which it gains most within `steps`. */
guint vp_curve_find_steepest(const VpCurve *curve, guint steps);
double vp_curve_peak(const VpCurve *curve);

static inline double vp_curve_gain(const VpCurve *curve, guint from, guint to)
{
    return curve->level[to] - curve->level[from];
}

static inline double vp_curve_gain_since(const VpCurve *curve, guint from)
{
    return vp_curve_gain(curve, from, VP_CURVE_STEPS);
}

/* Whether it gains from that point to the end, by so many deviations. */
static inline gboolean vp_curve_grows_since(const VpCurve *curve, guint from, double deviations)
{
    double gain = vp_curve_gain_since(curve, from);
    return gain >= 1 && gain >= deviations * sqrt(curve->variance_since[from]);
}

static inline double vp_span_ns(VpInterval time)
{
    return (double)(time.to_ns - time.from_ns);
}

static inline guint64 vp_span_point_ns(VpInterval time, guint point)
{
    return time.from_ns + vp_scale(time.to_ns - time.from_ns, point, VP_CURVE_STEPS);
}

/* Of its weight, as an estimate of the bytes that it was sampled from. */
static inline double vp_block_variance(const VpBlock *block)
{
    return (double)block->bytes * (double)(block->bytes - MIN(block->size, block->bytes));
}
