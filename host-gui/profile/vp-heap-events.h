/* The events of the heap. They have no samples in the profile: a selection makes theirs from the
 * blocks, which pass a filter by the moment and the thread of their allocation. */
#pragma once

#include "vp-profile.h"

/* For vp_profile_finish(). A recording names only `heap-allocated`. */
void vp_profile_add_heap_events(VpProfile *profile);
/* Likewise, once the stacks have their final numbers. A block is its caller's, not `operator
 * new`'s. */
void vp_profile_trim_block_stacks(VpProfile *profile);

/* VP_NONE if the heap was not recorded. */
guint32 vp_profile_heap_event(const VpProfile *profile, VpHeapMeasure measure);

/* Whether the heap was recorded, even if no block was seen. */
static inline gboolean vp_profile_has_heap(const VpProfile *profile)
{
    return vp_profile_heap_event(profile, VP_HEAP_ALLOCATED) != VP_NONE;
}

/* The most that one sample stands for beyond itself, in bytes or in blocks; 0 if every block was
 * taken. What has no sample at all may well be a few times this. */
double vp_heap_coarseness(const VpProfile *profile, VpUnit unit);

/* Whether it tells what is held at one moment, and not what happened over time. */
static inline gboolean vp_heap_event_is_level(const VpEvent *event)
{
    return event->heap == VP_HEAP_LIVE || event->heap == VP_HEAP_PEAK;
}

/* Why its blocks may not be the whole truth. */
typedef enum {
    VP_HEAP_DOUBT_UNHOOKED,
    VP_HEAP_DOUBT_LOST,
    VP_HEAP_DOUBT_FREES_UNSEEN,
    VP_HEAP_DOUBT_ATTACHED,
    VP_HEAP_DOUBT_COUNT
} VpHeapDoubt;

gboolean vp_heap_has_doubt(const VpProfile *profile, VpHeapDoubt doubt);
/* A clause for each that it has, after a comma: ", some blocks or frees were lost". */
void vp_heap_append_doubts(GString *text, const VpProfile *profile);

/* What an event of the heap stands for, as a phrase; NULL for any other. */
const char *vp_heap_event_meaning(const VpEvent *event);
/* Whether recordings of the heap have an event of that name. */
gboolean vp_is_heap_event_name(const char *name);
