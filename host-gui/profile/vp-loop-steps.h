/* The steps from each wake-up in a list of waits to the next, and measures of them. */
#pragma once

#include "vp-loop-waits.h"

#include <math.h>

#define VP_NEAR 0.15
#define VP_LEAST_PERIOD_NS 100e3

enum {
    VP_MOST_STEPS = 4096, /* a sample of so many tells as much as all */
    VP_LEAST_RUN = 6,     /* steps that agree in a row */
};

typedef struct {
    double gap;
    double busy, rest; /* the gap's two parts */
    double lead;       /* of the busy part: ready before it began, */
    double ready;      /* ready in all, */
    double other;      /* and in other waits */
    double sure_rest;
    double gap_before;
    gboolean is_steady; /* in a run of steps that agree */
} VpWakeStep;

typedef struct {
    VP_TABLE(VpWakeStep) steps;
    double *values; /* room for one a step */
    enum vp_reason_kind kind;
    gboolean is_timed; /* a clock ends most of the waits */
} VpWakeSteps;

VpWakeStep vp_step_after(const VpWait *wait);
/* How many steps from that wait on agree with the first. */
guint32 vp_steps_measure_run(const VpWaitList *list, guint32 first);
/* Without those that a loss falls in. Free `steps.at` and `values`. */
VpWakeSteps vp_steps_list(const VpWaits *waits, const VpWaitList *list, enum vp_reason_kind kind);

static inline gboolean vp_is_near(double value, double usual, double part)
{
    return fabs(value - usual) <= part * usual;
}

/* Sorts them. 0 of none. */
double vp_median(double *values, guint count);

/* The median of an expression in `step`, over the steps that meet a condition. */
#define VP_MEDIAN(all, expression, condition)                                                      \
    ({                                                                                             \
        guint taken = 0;                                                                           \
        for (const VpWakeStep *step = (all)->steps.at; step < (all)->steps.at + (all)->steps.len;  \
             step++)                                                                               \
            if (condition)                                                                         \
                (all)->values[taken++] = (expression);                                             \
        vp_median((all)->values, taken);                                                           \
    })
