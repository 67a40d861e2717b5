/* Which segments of a stream are there. Starts zeroed; free `boundaries.at`.
 *
 * The stream numbers its samples through all segments, and a reader indexes those that it has.
 * With the second of three segments dropped:
 *
 *     numbers      0 1 2 | . . | 5 6      boundaries: {3, 3} and {5, 3}
 *     indexes      0 1 2 |     | 3 4 */
#pragma once

#include "vp-accounts.h"

typedef struct {
    guint64 number;  /* of the next sample */
    guint32 index;   /* likewise */
    guint64 time_ns; /* 0 before an appendix */
} VpBoundary;

typedef struct {
    VP_TABLE(VpBoundary) boundaries;
    guint32 sample_count; /* that are there */
} VpSegments;

/* The number at an index. That at `sample_count` is the first that is not defined. */
guint64 vp_segments_number(const VpSegments *segments, guint32 index);
/* FALSE if the number is not defined. The index is VP_NONE if its segment was dropped. */
gboolean vp_segments_find(const VpSegments *segments, guint64 number, guint32 *index);

/* Makes an unfinished profile tell of no more time than its segments cover. */
void vp_segments_fit(const VpSegments *segments, const VpAccounts *accounts, VpProfile *profile);
