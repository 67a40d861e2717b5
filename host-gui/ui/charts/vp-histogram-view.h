/* The durations of a zone or tick, against its budget.
 *
 * Signal
 *   chosen (guint64 from_ns, guint64 to_ns)   the durations in a bar; the end is exclusive
 *
 * A click chooses a bar. Left and Right go from bar to bar, and Enter chooses. */
#pragma once

#include "vp-histogram.h"

#include <adwaita.h>

#define VP_TYPE_HISTOGRAM_VIEW (vp_histogram_view_get_type())
G_DECLARE_FINAL_TYPE(VpHistogramView, vp_histogram_view, VP, HISTOGRAM_VIEW, AdwBin)

/* Takes the histogram, which may be NULL. */
void vp_histogram_view_set_histogram(VpHistogramView *view, VpHistogram *histogram);
