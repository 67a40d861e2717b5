/* Functions that share a name: telling them apart, and finding each again in another build. */
#pragma once

#include "vp-profile.h"

/* Appends to their names the least that tells them apart: "update [audio.c]", "f [left/util.c]",
 * "f [util.c:12]", or without lines "f [util.c #2]". For vp_profile_finish(). */
void vp_namesakes_tag(VpProfile *profile);

/* Whether the function would bear this tag, given without its brackets, beside some namesake. */
gboolean vp_namesakes_fits_tag(const VpFunction *function, const char *tag);

/* For each function of `before`, its name in `after`: tags differ with the namesakes that were hit,
 * and with a build's folders and lines. Free the array. Names that neither profile has are put into
 * `strings`. */
const char **vp_namesakes_match(const VpProfile *before, const VpProfile *after,
                                GStringChunk *strings);
