/* A figure as SVG elements. */
#pragma once

#include "vp-figure.h"

/* The start tag, with `attributes` too, the background, the heading and the legend. */
void vp_svg_figure_begin(GString *out, const VpFigure *figure, const char *attributes);

/* The frames, for readers that run no script. flame.js replaces them. */
void vp_svg_figure_frames(GString *out, const VpFigure *figure);
