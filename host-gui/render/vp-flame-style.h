/* The colours of a flame graph's frames, and the legend that explains them. */
#pragma once

#include "vp-flame.h"

VpColor vp_flame_node_color(const VpFlame *flame, guint32 node, VpColors colors,
                            const VpTheme *theme);

typedef enum {
    VP_MARK_NONE,
    VP_MARK_INLINED,    /* a folded corner and italics */
    VP_MARK_UNFINISHED, /* hatching in the alert colour */
    VP_MARK_UNSAMPLED,  /* grey hatching on hardly any fill */
} VpFrameMark;

VpFrameMark vp_flame_node_mark(const VpFlame *flame, guint32 node);

typedef struct {
    char *label;
    VpColor color;
    VpFrameMark mark;
} VpLegendEntry;

/* Of VpLegendEntry, which it owns; the most telling first, the marks last. */
GArray *vp_flame_legend(const VpFlame *flame, VpColors colors, const VpTheme *theme);
