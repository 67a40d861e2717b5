/* How long the runs of a zone or tick took. Frozen once made. */
#pragma once

#include "vp-selection.h"

typedef struct VpHistogram VpHistogram;

/* Of the runs of zone kind `kind` that start in the filter's time range, on its threads. `filter`
 * may be NULL. */
VpHistogram *vp_histogram_new(const VpProfile *profile, guint32 kind, const VpFilter *filter);
VpHistogram *vp_histogram_ref(const VpHistogram *histogram);
void vp_histogram_unref(VpHistogram *histogram);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpHistogram, vp_histogram_unref)
