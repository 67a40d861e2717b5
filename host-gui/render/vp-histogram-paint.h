/* Draws a histogram with cairo. */
#pragma once

#include "vp-histogram.h"

/* The area of the bars in a chart of this size. */
VpRect vp_histogram_plot(double width, double height, double font_size);
/* The whole height of a bin's column. */
VpRect vp_histogram_column(const VpHistogram *histogram, VpRect plot, guint bin);
/* The bin at a point, or VP_NONE. */
guint32 vp_histogram_pick(const VpHistogram *histogram, VpRect plot, double x, double y);

void vp_histogram_paint(const VpHistogram *histogram, VpPainter *painter, double width,
                        double height);
