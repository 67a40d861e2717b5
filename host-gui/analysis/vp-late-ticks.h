/* One loop's late ticks against its punctual ones, in time per tick. */
#pragma once

#include "vp-diff.h"

/* The name of the tick that is late most often in the filter's time and threads; with a zone, that
 * tick itself or one around that zone. One that is always late comes last. NULL if none is late.
 * The profile owns it. */
const char *vp_late_ticks_choose_loop(const VpProfile *profile, const VpFilter *filter);

/* A pending diff for that loop, or NULL. Unless the filter names an event, it has the waits beside
 * the running code. */
VpDiff *vp_late_ticks_compare(const VpProfile *profile, const VpFilter *filter);
