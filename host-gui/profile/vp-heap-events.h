/* The events of the heap. They have no samples in the profile: a selection makes theirs from the
 * blocks, which pass a filter by the moment and the thread of their allocation. */
#pragma once

#include "vp-profile.h"

/* For vp_profile_finish(). A recording names only `heap-allocated`. */
void vp_profile_add_heap_events(VpProfile *profile);

/* VP_NONE if the heap was not recorded. */
guint32 vp_profile_heap_event(const VpProfile *profile, VpHeapMeasure measure);

/* Whether the heap was recorded, even if no block was seen. */
static inline gboolean vp_profile_has_heap(const VpProfile *profile)
{
    return vp_profile_heap_event(profile, VP_HEAP_ALLOCATED) != VP_NONE;
}

/* What an event of the heap stands for, as a phrase; NULL for any other. */
const char *vp_heap_event_meaning(const VpEvent *event);
/* Whether recordings of the heap have an event of that name. */
gboolean vp_is_heap_event_name(const char *name);
