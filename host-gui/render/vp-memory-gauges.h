/* The two lanes that lead a recording of the heap, for vp_gauges_new(). Each is added only where
 * the profile has its data. */
#pragma once

#include "vp-gauge.h"

/* The bytes that the filter's threads have allocated, and that are still held. */
void vp_gauges_add_live_heap(GPtrArray *gauges, const VpProfile *profile, const VpFilter *filter);
/* The memory of those threads' processes, in layers. */
void vp_gauges_add_resident(GPtrArray *gauges, const VpProfile *profile, const VpFilter *filter);
