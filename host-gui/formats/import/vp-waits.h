/* simpleperf's off-CPU recordings. A sample of sched:sched_switch has the period 1 in the file, and
 * stands for the time until its thread runs again. Everything is given in time order. */
#pragma once

#include "vp-input.h"

typedef struct VpWaits VpWaits;

/* NULL if the profile, which is borrowed, has no such event. */
VpWaits *vp_waits_new(VpInput *input, VpProfile *profile);
void vp_waits_free(VpWaits *waits);

/* Call it after adding each sample to the profile. */
void vp_waits_take_last_sample(VpWaits *waits);
void vp_waits_switch_in(VpWaits *waits, gint32 tid, guint64 time_ns);

/* Sets the info key "raw_period_sum". A wait whose end was not recorded weighs nothing. */
void vp_waits_finish(VpWaits *waits);
