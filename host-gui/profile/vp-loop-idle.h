/* Which of a thread's waits is the one in which its loop rests. */
#pragma once

#include "vp-loop-rhythm.h"

typedef struct {
    VpWaitList waits; /* none if the thread has no loop; free `at` */
    VpWaitSite site;  /* that of most of them */
    VpRhythm rhythm;
} VpIdle;

/* With `needs_rhythm` false, a thread without one has the wait in which it spends most time. */
VpIdle vp_idle_find(const VpWaits *waits, gboolean needs_rhythm);
