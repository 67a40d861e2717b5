/* A figure as SVG: a document of its own (vp_svg_export), or a part of a page. */
#pragma once

#include "vp-figure.h"

/* The start tag, with `attributes` too, the background, the heading and the legend. */
void vp_svg_figure_begin(GString *out, const VpFigure *figure, const char *attributes);
