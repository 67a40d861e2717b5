/* What part of a flame graph a view shows, how it got there, and which frame is selected. */
#pragma once

#include "vp-flame-paint.h"

typedef enum {
    VP_STEP_ROOTWARD,
    VP_STEP_OUTWARD, /* to the widest child */
    VP_STEP_LEFT,
    VP_STEP_RIGHT,
} VpFlameStep;

/* Read its fields; change them through the functions. */
typedef struct {
    VpFlame *flame; /* may be NULL, and then the functions do nothing */
    VpSpan span;
    guint32 zoom;     /* a node that covers the span */
    guint32 selected; /* a node, or VP_NONE */
    VpFlameRows rows;
    GArray *boxes; /* the layout */
    GArray *back;
    GArray *forward;
    double font_size;
    gboolean steered;  /* the user has scrolled or zoomed, so the view no longer frames itself */
    gboolean drifting; /* the last move was by wheel or drag; a run of these is one step back */
} VpFlameViewport;

VpFlameViewport *vp_flame_viewport_new(void);
void vp_flame_viewport_free(VpFlameViewport *viewport);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpFlameViewport, vp_flame_viewport_free)

/* Carries the zoom, its history and the selection over, by the names on their way from the root. */
void vp_flame_viewport_set_flame(VpFlameViewport *viewport, const VpFlame *flame);
void vp_flame_viewport_resize(VpFlameViewport *viewport, double width, double height,
                              double font_size);

void vp_flame_viewport_zoom_to(VpFlameViewport *viewport, guint32 node);
void vp_flame_viewport_zoom_by(VpFlameViewport *viewport, double factor, double x);
/* In pixels; positive brings in what is to the right. */
void vp_flame_viewport_pan(VpFlameViewport *viewport, double distance);
void vp_flame_viewport_reset(VpFlameViewport *viewport);
void vp_flame_viewport_go_back(VpFlameViewport *viewport);
void vp_flame_viewport_go_forward(VpFlameViewport *viewport);
gboolean vp_flame_viewport_is_zoomed(const VpFlameViewport *viewport);

/* What a tree needs to fill this view, and to be zoomed somewhat further. Borrows the flame. */
VpCallTreeDetail vp_flame_viewport_detail(const VpFlameViewport *viewport);
/* Whether the zoom has reached frames that the flame's tree left out. */
gboolean vp_flame_viewport_lacks_detail(const VpFlameViewport *viewport);

/* In pixels away from the root. */
void vp_flame_viewport_scroll_to(VpFlameViewport *viewport, double scroll);
double vp_flame_viewport_most_scroll(const VpFlameViewport *viewport);

/* The node at a point, or VP_NONE. */
guint32 vp_flame_viewport_pick(const VpFlameViewport *viewport, double x, double y);
/* FALSE if the node is to the left or right of the view. */
gboolean vp_flame_viewport_locate(const VpFlameViewport *viewport, guint32 node, VpRect *rect);

void vp_flame_viewport_select(VpFlameViewport *viewport, guint32 node);
/* Moves the selection among the frames in the layout, and scrolls to it. */
void vp_flame_viewport_step(VpFlameViewport *viewport, VpFlameStep step);
