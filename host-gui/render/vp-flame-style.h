/* The colours of a flame graph's frames, and the legend that explains them. */
#pragma once

#include "vp-flame.h"

VpColor vp_flame_node_color(const VpFlame *flame, guint32 node, VpColors colors,
                            const VpTheme *theme);

typedef struct {
    char *label;
    VpColor color;
    VpFrameMark mark;
} VpLegendEntry;

/* Of VpLegendEntry, which it owns; the most telling first, the marks last. */
GArray *vp_flame_legend(const VpFlame *flame, VpColors colors, const VpTheme *theme);
