/* The part of a horizontal axis that is in view. */
#pragma once

#include <glib.h>

typedef struct {
    double from;
    double to;
} VpSpan;

static inline double vp_span_length(VpSpan span)
{
    return span.to - span.from;
}

/* The value at `fraction` of the way through the span. */
static inline double vp_span_at(VpSpan span, double fraction)
{
    return span.from + vp_span_length(span) * fraction;
}

/* The reverse. */
static inline double vp_span_fraction(VpSpan span, double value)
{
    return (value - span.from) / vp_span_length(span);
}

/* For a smooth change of zoom, with `progress` from 0 to 1. */
VpSpan vp_span_between(VpSpan from, VpSpan to, double progress);

/* Moves by `lengths` of the span, but not out of `whole`. */
VpSpan vp_span_pan(VpSpan span, double lengths, VpSpan whole);

/* Magnifies by `factor`, to no less than `least`, and keeps the value at `anchor` (a fraction of
 * the span) in its place as far as `whole` allows. */
VpSpan vp_span_zoom(VpSpan span, double factor, double anchor, double least, VpSpan whole);

/* The smallest of 1, 2 and 5 times a power of ten that is at least `least`. */
double vp_round_step(double least);
