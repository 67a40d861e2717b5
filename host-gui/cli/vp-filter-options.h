/* The filters that every command takes which reads a profile. */
#pragma once

#include "vp-selection.h"

extern const GOptionEntry vp_filter_options[];
/* Checks their spelling, before a large file is read. */
gboolean vp_filter_options_check(GError **error);
/* From now on, `wall` hides the idle wait unless they say otherwise. */
void vp_filter_options_aim_at_picture(void);
gboolean vp_filter_options_are_given(void);
gboolean vp_filter_options_name_event(void);
gboolean vp_filter_options_want_late_ticks(void);

/* The filter that they describe for this profile. Its event is VP_NONE unless one was named. */
VpFilter *vp_filter_options_apply(const VpProfile *profile, GError **error);
