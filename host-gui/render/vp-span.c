#include "vp-span.h"

#include <math.h>

static VpSpan place(double from, double length, VpSpan whole)
{
    if (length >= vp_span_length(whole))
        return whole;
    from = CLAMP(from, whole.from, whole.to - length);
    return (VpSpan){from, MIN(from + length, whole.to)};
}

VpSpan vp_span_pan(VpSpan span, double lengths, VpSpan whole)
{
    return place(vp_span_at(span, lengths), vp_span_length(span), whole);
}

VpSpan vp_span_zoom(VpSpan span, double factor, double anchor, double least, VpSpan whole)
{
    double length = MAX(vp_span_length(span) / factor, MIN(least, vp_span_length(span)));
    return place(vp_span_at(span, anchor) - length * anchor, length, whole);
}

double vp_round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

VpSpan vp_span_between(VpSpan from, VpSpan to, double progress)
{
    /* The eye follows widths on the screen, which go with one over the length. */
    double weight = progress / vp_span_length(to);
    weight /= weight + (1 - progress) / vp_span_length(from);
    return (VpSpan){from.from + (to.from - from.from) * weight,
                    from.to + (to.to - from.to) * weight};
}
