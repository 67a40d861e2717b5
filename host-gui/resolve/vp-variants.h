/* An address can mean several functions: the linker may have folded them into it, or a runtime may
 * have put one after another there. This tells which each sample means. */
#pragma once

#include "vp-resolver.h"

/* Whether that needs deciding for a frame. */
gboolean vp_variants_are_open(VpResolver *resolver, struct vp_walk_frame frame);

/* Gives the samples, whose stacks are nodes, new ones with the variants in their frames. `open` has
 * that answer for each of the resolver's addresses that the samples reach. */
void vp_variants_decide(VpResolver *resolver, VpProfile *profile, const guint8 *open);
