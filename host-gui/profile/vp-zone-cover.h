/* Says whether a sample was taken while its thread was inside certain zones. */
#pragma once

#include "vp-filter.h"

typedef struct VpZoneCover VpZoneCover;

/* Both borrow the profile. */
VpZoneCover *vp_zone_cover_new_named(const VpProfile *profile, const char *name);
VpZoneCover *vp_zone_cover_new_ticks(const VpProfile *profile, VpTicks ticks);
void vp_zone_cover_free(VpZoneCover *cover);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpZoneCover, vp_zone_cover_free)

/* Ask in time order. */
gboolean vp_zone_cover_holds(VpZoneCover *cover, const VpSample *sample);
