/* What the flame view's files share. */
#pragma once

#include "vp-canvas.h"
#include "vp-flame-bar.h"
#include "vp-flame-view.h"
#include "vp-flame-viewport.h"

struct _VpFlameView {
    VpPanel parent;
    VpCanvas *canvas;
    VpCanvas *legend;
    VpFlameBar *bar;
    GtkEditable *entry;
    GtkLabel *share;

    VpFlameViewport *viewport;
    gboolean differential;
    gboolean is_pinned;
    VpSelection *pinned;
    VpFlameSearch *search;
    guint32 marked_function;
    VpProfile *awaited_profile; /* of a chosen stack, until that is shown; else NULL */
    guint32 awaited_stack;

    /* Only the picture glides to a new zoom. Input already applies to where it will end. */
    AdwAnimation *glide;
    VpSpan glide_from;
};

/* Sets the members by which a panel follows its workbench. */
void vp_flame_view_init_panel_class(VpPanelClass *class);
VpColors vp_flame_view_colors(VpFlameView *view);
/* That of the selected frame, or VP_NONE. */
guint32 vp_flame_view_selected_function(VpFlameView *view);
/* Makes that the workbench's. */
void vp_flame_view_report_function(VpFlameView *view);

/* After any change to the viewport. */
void vp_flame_view_refresh(VpFlameView *view);
/* Likewise, with a picture that glides there from the span `from`. */
void vp_flame_view_refresh_gliding(VpFlameView *view, VpSpan from);

/* For VpCanvasHandlers. */
void vp_flame_view_on_click(gpointer owner, const VpClick *click);
void vp_flame_view_on_drag(gpointer owner, const VpDrag *drag);
gboolean vp_flame_view_on_scroll(gpointer owner, const VpScroll *scroll);
gboolean vp_flame_view_on_key(gpointer owner, guint keyval, GdkModifierType modifiers);
