/* What the pointer and the keys do in a flame view. */
#include "vp-flame-view-private.h"

#include <math.h>

#define ZOOM_PER_STEP 1.3
#define PIXELS_PER_STEP 60

static gboolean activate(VpFlameView *view, const char *action)
{
    return gtk_widget_activate_action(GTK_WIDGET(view), action, NULL);
}

static void report_selection(VpFlameView *view)
{
    const VpFlameViewport *viewport = view->viewport;
    view->marked_function = vp_flame_view_selected_function(view);
    if (viewport->selected != VP_NONE) {
        vp_canvas_announce(view->canvas, vp_flame_node_card(viewport->flame, viewport->selected));
        vp_flame_view_report_function(view);
    }
    vp_flame_view_refresh(view);
}

static void show_menu(VpFlameView *view, double x, double y)
{
    if (vp_flame_view_selected_function(view) != VP_NONE)
        vp_panel_show_function_menu(view, GTK_WIDGET(view->canvas), x, y);
}

void vp_flame_view_on_click(gpointer owner, const VpClick *click)
{
    enum {
        BUTTON_BACK = 8,
        BUTTON_FORWARD = 9
    };
    VpFlameView *view = owner;
    if (click->button == BUTTON_BACK || click->button == BUTTON_FORWARD) {
        activate(view, click->button == BUTTON_BACK ? "flame.back" : "flame.forward");
        return;
    }
    if (click->button == GDK_BUTTON_PRIMARY && click->count == 2) {
        activate(view, "flame.open");
        return;
    }
    vp_flame_viewport_select(view->viewport,
                             vp_flame_viewport_pick(view->viewport, click->x, click->y));
    report_selection(view);
    if (click->button == GDK_BUTTON_SECONDARY)
        show_menu(view, click->x, click->y);
    else if (click->button == GDK_BUTTON_PRIMARY && !(click->modifiers & GDK_CONTROL_MASK))
        activate(view, "flame.zoom");
}

/* Positive brings in what is below. */
static void scroll_by(VpFlameView *view, double distance)
{
    const VpFlameRows *rows = &view->viewport->rows;
    if (distance != 0)
        vp_flame_viewport_scroll_to(view->viewport,
                                    rows->scroll + (rows->hanging ? distance : -distance));
}

void vp_flame_view_on_drag(gpointer owner, const VpDrag *drag)
{
    VpFlameView *view = owner;
    gtk_widget_set_cursor_from_name(GTK_WIDGET(view->canvas), drag->last ? NULL : "grabbing");
    vp_flame_viewport_pan(view->viewport, -drag->step_x);
    scroll_by(view, -drag->step_y);
    vp_flame_view_refresh(view);
}

gboolean vp_flame_view_on_scroll(gpointer owner, const VpScroll *scroll)
{
    VpFlameView *view = owner;
    if (scroll->modifiers & GDK_SHIFT_MASK)
        scroll_by(view, (scroll->steps_y + scroll->steps_x) * PIXELS_PER_STEP);
    else if (fabs(scroll->steps_x) > fabs(scroll->steps_y))
        vp_flame_viewport_pan(view->viewport, scroll->steps_x * PIXELS_PER_STEP);
    else
        vp_flame_viewport_zoom_by(view->viewport, pow(ZOOM_PER_STEP, -scroll->steps_y), scroll->x);
    vp_flame_view_refresh(view);
    return TRUE;
}

/* The middle of the selected frame, or of the view. */
static graphene_point_t keyboard_point(VpFlameView *view)
{
    VpRect rect;
    if (!vp_flame_viewport_locate(view->viewport, view->viewport->selected, &rect))
        rect = vp_flame_rows_scrolled(&view->viewport->rows);
    return GRAPHENE_POINT_INIT(rect.x + rect.width / 2, rect.y + rect.height / 2);
}

static gboolean step(VpFlameView *view, VpFlameStep direction)
{
    vp_flame_viewport_step(view->viewport, direction);
    vp_canvas_point_at(view->canvas, keyboard_point(view).x, keyboard_point(view).y);
    report_selection(view);
    return TRUE;
}

static gboolean zoom_by_key(VpFlameView *view, double factor)
{
    VpSpan from = view->viewport->span;
    vp_flame_viewport_zoom_by(view->viewport, factor, keyboard_point(view).x);
    vp_flame_view_refresh_gliding(view, from);
    return TRUE;
}

gboolean vp_flame_view_on_key(gpointer owner, guint keyval, GdkModifierType modifiers)
{
    VpFlameView *view = owner;
    const VpFlameRows *rows = &view->viewport->rows;
    if (modifiers == GDK_ALT_MASK && (keyval == GDK_KEY_Left || keyval == GDK_KEY_Right))
        return activate(view, keyval == GDK_KEY_Left ? "flame.back" : "flame.forward");
    if (modifiers == GDK_CONTROL_MASK && (keyval == GDK_KEY_c || keyval == GDK_KEY_Return))
        return activate(view, keyval == GDK_KEY_c ? "flame.copy-name" : "flame.open");
    if (keyval == GDK_KEY_Menu || (keyval == GDK_KEY_F10 && modifiers == GDK_SHIFT_MASK)) {
        show_menu(view, keyboard_point(view).x, keyboard_point(view).y);
        return TRUE;
    }
    if (modifiers & ~GDK_SHIFT_MASK)
        return FALSE;

    switch (keyval) {
    case GDK_KEY_Up:
    case GDK_KEY_Down:
        return step(view,
                    (keyval == GDK_KEY_Up) == rows->hanging ? VP_STEP_ROOTWARD : VP_STEP_OUTWARD);
    case GDK_KEY_Left:
        return step(view, VP_STEP_LEFT);
    case GDK_KEY_Right:
        return step(view, VP_STEP_RIGHT);
    case GDK_KEY_Page_Up:
    case GDK_KEY_Page_Down:
        scroll_by(view, rows->height * (keyval == GDK_KEY_Page_Up ? -0.8 : 0.8));
        vp_flame_view_refresh(view);
        return TRUE;
    case GDK_KEY_Return:
    case GDK_KEY_KP_Enter:
        return activate(view, "flame.zoom");
    case GDK_KEY_plus:
    case GDK_KEY_equal:
    case GDK_KEY_KP_Add:
        return zoom_by_key(view, 2);
    case GDK_KEY_minus:
    case GDK_KEY_KP_Subtract:
        return zoom_by_key(view, 0.5);
    case GDK_KEY_Escape:
    case GDK_KEY_Home:
        return vp_flame_viewport_is_zoomed(view->viewport) && activate(view, "flame.reset");
    default:
        return FALSE;
    }
}
