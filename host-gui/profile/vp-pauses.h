/* Cuts and joins pauses and turns. */
#pragma once

#include "vp-profile.h"

/* These leave what lies within `time`, and return whether that is anything. */
gboolean vp_pause_clip(VpPause *pause, VpInterval time);
gboolean vp_turn_clip(VpTurn *turn, VpInterval time);

/* The stretches of the losses whose kinds are in the mask: in order, and apart. Of VpInterval. */
GArray *vp_profile_list_losses(const VpProfile *profile, guint32 kinds);

/* Joins the pauses and turns that were cut at the boundaries of segments, and takes away what
 * cannot be trusted. Both tables must be in order, and stay so. */
void vp_profile_mend_pauses(VpProfile *profile);
