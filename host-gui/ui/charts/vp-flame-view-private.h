/* What the flame view's two files share. */
#pragma once

#include "vp-canvas.h"
#include "vp-flame-bar.h"
#include "vp-flame-view.h"
#include "vp-flame-viewport.h"

struct _VpFlameView {
    AdwBin parent_instance;
    VpCanvas *canvas;
    VpCanvas *legend;
    VpFlameBar *bar;

    VpFlameViewport *viewport;
    VpColors colors;
    char *pattern;
    VpFlameSearch *search;
    guint32 marked_function;

    /* Only the picture glides to a new zoom. Input already applies to where it will end. */
    AdwAnimation *glide;
    VpSpan glide_from;
};

/* After any change to the viewport. */
void vp_flame_view_refresh(VpFlameView *view);
/* Likewise, with a picture that glides there from the span `from`. */
void vp_flame_view_refresh_gliding(VpFlameView *view, VpSpan from);
/* After the user has moved the selection. */
void vp_flame_view_report_selection(VpFlameView *view);
/* For the selected frame, at a point of the canvas. */
void vp_flame_view_ask_for_menu(VpFlameView *view, double x, double y);

/* For VpCanvasHandlers. */
void vp_flame_view_on_click(gpointer owner, const VpClick *click);
void vp_flame_view_on_drag(gpointer owner, const VpDrag *drag);
gboolean vp_flame_view_on_scroll(gpointer owner, const VpScroll *scroll);
gboolean vp_flame_view_on_key(gpointer owner, guint keyval, GdkModifierType modifiers);
