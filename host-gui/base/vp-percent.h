/* The one rule for printing a share: 100% means all, and 0% means none. */
#pragma once

#include <math.h>

/* `share` as a percentage to be printed with that many decimals. One that rounding would turn into
 * 0 or 100 is moved to the nearest figure between them. */
static inline double vp_percent(double share, int decimals)
{
    /* What adding up shares in floating point may be off by. */
    const double slack = 1e-13;
    if (!(share > slack && share < 1 - slack))
        return 100 * share;
    double step = pow(10, -decimals);
    return fmin(fmax(100 * share, step), 100 - step);
}
