/* A filter as the user sees it: parts that are added and removed one by one. */
#pragma once

#include "vp-selection.h"

typedef enum {
    VP_PART_TIME,
    VP_PART_THREADS,
    VP_PART_ZONE,
    VP_PART_TICKS,
    VP_PART_FOCUS_FUNCTION,
    VP_PART_FOCUS_BINARY,
    VP_PART_HIDDEN_FUNCTION,
    VP_PART_HIDDEN_BINARY,
    VP_PART_NO_INLINE,
    VP_PART_NO_RECURSION,
    VP_PART_NO_IDLE,
} VpPartKind;

typedef struct {
    VpPartKind kind;
    char *name; /* of the function, binary or zone; else empty */
    char *label;
} VpFilterPart;

/* Of VpFilterPart. The profile, which may be NULL, gives the threads' names. */
GArray *vp_filter_list_parts(const VpFilter *filter, const VpProfile *profile);

/* Adds or removes one. The time, the threads and the ticks can only be removed. */
void vp_filter_set_part(VpFilter *filter, VpPartKind kind, const char *name, gboolean present);
/* To that thread alone. A negative id changes nothing. */
void vp_filter_limit_to_thread(VpFilter *filter, gint32 tid);
/* Removes every part. The event stays. */
void vp_filter_clear(VpFilter *filter);
/* `kinds` has a bit for each VpPartKind that stays. */
void vp_filter_clear_except(VpFilter *filter, guint kinds);

/* What of a filter of `profile` means the same in another recording: times and thread ids
 * do not, so threads and the event are found by name. */
VpFilter *vp_filter_for_baseline(const VpFilter *filter, const VpProfile *profile,
                                 const VpProfile *baseline);
