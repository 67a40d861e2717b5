#include "vp-coverage.h"

#include "vp-bisect.h"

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
    const GArray *stretches = coverage->stretches;
    guint begun = VP_BISECT(i, 0, stretches ? stretches->len : 0,
                            g_array_index(stretches, Stretch, i).span.from <= time);
    if (begun == 0)
        return 0;
    const Stretch *last = &g_array_index(stretches, Stretch, begun - 1);
    return last->before + MIN(time, last->span.to) - last->span.from;
}

double vp_coverage_share(const VpCoverage *coverage, VpSpan span)
{
    double covered = vp_coverage_until(coverage, span.to) - vp_coverage_until(coverage, span.from);
    return covered > 0 ? MIN(covered / vp_span_length(span), 1) : 0;
}
