/* The one flame layout, for the screen and for every export. */
#pragma once

#include "vp-flame.h"

typedef struct {
    guint32 node; /* for a crowd, the parent of its frames */
    guint32 depth;
    guint32 crowd;       /* how many neighbours, too narrow to show one by one; 0 for a frame */
    guint32 first_child; /* of a crowd: an index into the flame's children */
    double x;            /* in pixels, cut to the view */
    double width;
} VpFlameBox;

/* Narrower frames join a crowd. */
#define VP_FLAME_NARROWEST 1.0

/* Of VpFlameBox, by depth and from left to right: what shows when `span` is `width` pixels wide.
 * The time taken follows the boxes and their children, not the tree. */
GArray *vp_flame_layout(const VpFlame *flame, VpSpan span, double width);

/* The part of one node that is in view; its width is not positive if none is. */
VpFlameBox vp_flame_layout_box(const VpFlame *flame, guint32 node, VpSpan span, double width);

/* How many rows the boxes take. */
guint32 vp_flame_layout_rows(const GArray *boxes);

/* The frame in that layout at `x` in row `depth`, in a crowd too, or VP_NONE. */
guint32 vp_flame_layout_pick(const VpFlame *flame, VpSpan span, double width, double x,
                             guint32 depth);
