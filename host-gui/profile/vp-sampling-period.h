/* How much of an event passed between two samples. With the rate, that turns a period into a time.
 * Samples may weigh more than this, where they were weighted up for a gap. */
#pragma once

#include "vp-profile.h"

/* By the profile's balance; 0 if it has none for the event. */
double vp_sampling_period_stated(const VpProfile *profile, guint32 event);

/* That, or else the mean of the event's samples; at least 1. It may read all samples. */
double vp_sampling_period(const VpProfile *profile, guint32 event);
