#pragma once

#include <stddef.h>

/* Binary search. Gives the first `index` from `from` to before `to` at which `is_before` is false,
 * or the end of that range. `is_before` is an expression in `index`, true for a first part of the
 * range and false for the rest. So the number of points until a time is:
 *
 *   VP_BISECT(i, 0, count, points[i].time <= time)
 *
 * Whatever the order of the data, it has seen `is_before` true just before the result and false at
 * it, where those lie in the range. */
#define VP_BISECT(index, from, to, is_before)                                                      \
    ({                                                                                             \
        size_t vp_low = (from), vp_high = (to);                                                    \
        while (vp_low < vp_high) {                                                                 \
            size_t index = vp_low + (vp_high - vp_low) / 2;                                        \
            if (is_before)                                                                         \
                vp_low = (index) + 1;                                                              \
            else                                                                                   \
                vp_high = (index);                                                                 \
        }                                                                                          \
        vp_low;                                                                                    \
    })
