/* The units of events and readings, and amounts of them as people read them. */
#pragma once

#include <glib.h>

typedef enum {
    VP_UNIT_COUNT,
    VP_UNIT_NANOSECONDS,
    VP_UNIT_BYTES,
    VP_UNIT_OTHER, /* known only by the name that a file gives it */
    /* Of readings only. */
    VP_UNIT_KIBIBYTES,
    VP_UNIT_PER_MILLE,
    VP_UNIT_KILOHERTZ,
    VP_UNIT_MILLICELSIUS,
} VpUnit;

/* "4.20 ms", "1.5 MiB" or "61.2 °C". A count, or an amount of another unit, is a bare number. */
char *vp_amount_text(VpUnit unit, double amount);
