/* Tells a loop's period from its ticks. A budget is only a hint: it need not be the period. */
#pragma once

#include <glib.h>

/* From the start of one tick to the start of the next. */
typedef struct {
    guint64 gap_ns;
    guint64 busy_ns; /* the first tick's length; at most the gap */
} VpStep;

typedef struct {
    guint64 period_ns; /* 0 for ticks that come as events do */
    guint64 rest_ns;   /* the usual time between two ticks; 0 where they follow back to back */
} VpPace;

VpPace vp_pace_find(const VpStep *steps, guint32 count, guint64 budget_ns);
