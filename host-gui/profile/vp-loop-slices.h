/* A thread may rest in slices, and do next to nothing between them. It looks at the clock until its
 * time has come, or at a flag whenever its wait for a job times out. */
#pragma once

#include "vp-loop-idle.h"

/* If this is such a thread, each run of slices becomes one wait, with the rhythm of those. Without
 * one it has no waits, unless it has a budget. Sleeps stay apart under a budget of about one. */
void vp_slices_join(const VpWaits *waits, VpIdle *idle, double budget);
