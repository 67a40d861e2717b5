/* When each thread was inside the zones and ticks that a filter asks for. */
#pragma once

#include "vp-filter.h"

/* All private. */
typedef struct {
    VpInterval *current; /* by thread: the first that had not ended when it was last asked for */
    const VpProfile *profile;
    struct VpZoneLane *lanes; /* by first name */
} VpZoneCover;

/* NULL if the filter asks for none. */
VpZoneCover *vp_zone_cover_new(const VpProfile *profile, const VpFilter *filter);
/* When each loop's thread was between two ticks, and the next was not due yet. */
VpZoneCover *vp_zone_cover_new_idle(const VpProfile *profile);
void vp_zone_cover_free(VpZoneCover *cover);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpZoneCover, vp_zone_cover_free)

/* The thread's stretches that end after `time_ns`, in order; no two touch. Ask in time order. */
const VpInterval *vp_zone_cover_from(VpZoneCover *cover, guint32 thread, guint64 time_ns,
                                     guint32 *count);

/* Ask in time order. */
static inline gboolean vp_zone_cover_holds(VpZoneCover *cover, guint32 thread, guint64 time_ns)
{
    VpInterval *current = &cover->current[thread];
    if (G_UNLIKELY(time_ns >= current->to_ns)) {
        guint32 count;
        const VpInterval *next = vp_zone_cover_from(cover, thread, time_ns, &count);
        *current = count ? *next : (VpInterval){G_MAXUINT64, G_MAXUINT64};
    }
    return time_ns - current->from_ns < current->to_ns - current->from_ns;
}
