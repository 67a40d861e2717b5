/* A figure as the data from which flame.js draws it at any zoom. */
#pragma once

#include "vp-figure.h"

/* What a browser handles with ease. */
#define VP_FLAME_JSON_MOST_FRAMES 60000

/* Appends a script element. The narrowest frames are left out so that about `most_frames` remain.
 */
void vp_flame_json_append(GString *out, const VpFigure *figure, guint most_frames);
