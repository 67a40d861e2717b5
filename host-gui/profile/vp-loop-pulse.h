/* A steady pulse among wake-ups that also come at other times. */
#pragma once

#include "vp-loop-waits.h"

/* Its period, or 0. */
double vp_pulse_find(const VpWaitList *list);
