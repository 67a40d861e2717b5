/* A loop that sleeps in short slices, and looks at the clock after each, until its time has come.
 */
#pragma once

#include "vp-loop-idle.h"

/* If that is such a loop, each run of slices becomes one wait, with the rhythm of those. */
void vp_slices_join(const VpWaits *waits, VpIdle *idle);
