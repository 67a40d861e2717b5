#include "vp-coverage.h"

typedef struct {
    VpSpan span;
    double before; /* covered by the earlier stretches */
} Stretch;

void vp_coverage_clear(VpCoverage *coverage)
{
    g_clear_pointer(&coverage->stretches, g_array_unref);
}

void vp_coverage_add(VpCoverage *coverage, VpSpan stretch)
{
    Stretch added = {stretch, 0};
    if (!coverage->stretches) {
        coverage->stretches = g_array_new(FALSE, FALSE, sizeof(Stretch));
    } else {
        Stretch *last = &g_array_index(coverage->stretches, Stretch, coverage->stretches->len - 1);
        if (stretch.from <= last->span.to) {
            last->span.to = MAX(last->span.to, stretch.to);
            return;
        }
        added.before = last->before + vp_span_length(last->span);
    }
    g_array_append_val(coverage->stretches, added);
}

double vp_coverage_until(const VpCoverage *coverage, double time)
{
    guint low = 0;
    guint high = coverage->stretches ? coverage->stretches->len : 0;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(coverage->stretches, Stretch, middle).span.from <= time)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return 0;
    const Stretch *last = &g_array_index(coverage->stretches, Stretch, low - 1);
    return last->before + MIN(time, last->span.to) - last->span.from;
}

double vp_coverage_share(const VpCoverage *coverage, VpSpan span)
{
    double covered = vp_coverage_until(coverage, span.to) - vp_coverage_until(coverage, span.from);
    return covered > 0 ? MIN(covered / vp_span_length(span), 1) : 0;
}
