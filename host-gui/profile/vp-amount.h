/* A cost in its event's unit. */
#pragma once

#include "vp-selection.h"

/* "4.20 ms", "1.5 MiB" or "1,200 microseconds". NULL where the event is only counted. */
char *vp_amount_text(VpCost cost, const VpSelection *selection);
