#include "vp-flame-view-private.h"

#define GLIDE_MS 160

G_DEFINE_FINAL_TYPE(VpFlameView, vp_flame_view, VP_TYPE_PANEL)

guint32 vp_flame_view_selected_function(VpFlameView *view)
{
    const VpFlameViewport *viewport = view->viewport;
    return viewport->selected == VP_NONE
               ? VP_NONE
               : viewport->flame->tree->nodes[viewport->selected].function;
}

void vp_flame_view_report_function(VpFlameView *view)
{
    VpWorkbench *workbench = vp_panel_get_workbench(view);
    const VpSelection *shown = view->viewport->flame->tree->selection;
    guint32 function = vp_flame_view_selected_function(view);
    if (view->is_pinned)
        vp_workbench_select_function_in(workbench, shown, function);
    else
        vp_workbench_select_function(workbench, shown->profile, function);
}

/* The scroll bar counts from the top, and the viewport from the root. */
static double flip_scroll(VpFlameView *view, double value)
{
    return view->viewport->rows.hanging ? value
                                        : vp_flame_viewport_most_scroll(view->viewport) - value;
}

static void place_scrollbar(VpFlameView *view)
{
    vp_canvas_place_scrollbar(view->canvas, flip_scroll(view, view->viewport->rows.scroll),
                              vp_flame_viewport_most_scroll(view->viewport));
}

static void on_scrollbar(gpointer owner, double value)
{
    VpFlameView *view = owner;
    vp_flame_viewport_scroll_to(view->viewport, flip_scroll(view, value));
}

static void ask_for_detail(VpFlameView *view)
{
    if (vp_flame_viewport_lacks_detail(view->viewport))
        vp_panel_invalidate_when_idle(view);
}

void vp_flame_view_refresh(VpFlameView *view)
{
    GtkWidget *widget = GTK_WIDGET(view);
    const VpFlameViewport *viewport = view->viewport;
    gtk_widget_action_set_enabled(widget, "flame.back", viewport->back->len > 0);
    gtk_widget_action_set_enabled(widget, "flame.forward", viewport->forward->len > 0);
    gtk_widget_action_set_enabled(widget, "flame.reset", vp_flame_viewport_is_zoomed(viewport));
    gtk_widget_action_set_enabled(widget, "flame.zoom", viewport->selected != VP_NONE);
    gtk_widget_action_set_enabled(widget, "flame.copy-name", viewport->selected != VP_NONE);
    gtk_widget_action_set_enabled(widget, "flame.open",
                                  vp_flame_view_selected_function(view) != VP_NONE);
    vp_flame_bar_show(view->bar, viewport->flame, viewport->zoom);
    gtk_widget_set_visible(GTK_WIDGET(view->bar),
                           !view->is_pinned || vp_flame_viewport_is_zoomed(viewport));
    place_scrollbar(view);
    vp_canvas_invalidate(view->canvas);
    ask_for_detail(view);
}

void vp_flame_view_refresh_gliding(VpFlameView *view, VpSpan from)
{
    view->glide_from = from;
    if (from.from != view->viewport->span.from || from.to != view->viewport->span.to)
        adw_animation_play(view->glide);
    vp_flame_view_refresh(view);
}

static gboolean is_gliding(VpFlameView *view)
{
    return adw_animation_get_state(view->glide) == ADW_ANIMATION_PLAYING;
}

static void on_glide(double progress, gpointer view)
{
    vp_canvas_invalidate(VP_FLAME_VIEW(view)->canvas);
}

static void on_navigate(GtkWidget *widget, const char *action, GVariant *parameter)
{
    VpFlameView *view = VP_FLAME_VIEW(widget);
    VpFlameViewport *viewport = view->viewport;
    VpSpan from = viewport->span;
    guint32 node = parameter ? g_variant_get_uint32(parameter) : viewport->selected;
    if (g_str_equal(action, "flame.back"))
        vp_flame_viewport_go_back(viewport);
    else if (g_str_equal(action, "flame.forward"))
        vp_flame_viewport_go_forward(viewport);
    else if (g_str_equal(action, "flame.reset"))
        vp_flame_viewport_reset(viewport);
    else if (viewport->flame && node < viewport->flame->tree->node_count)
        vp_flame_viewport_zoom_to(viewport, node);
    vp_flame_view_refresh_gliding(view, from);
}

static void on_copy_name(GtkWidget *widget, const char *action, GVariant *parameter)
{
    const VpFlameViewport *viewport = VP_FLAME_VIEW(widget)->viewport;
    gdk_clipboard_set_text(gtk_widget_get_clipboard(widget),
                           vp_call_tree_node_name(viewport->flame->tree, viewport->selected));
}

static void on_open(GtkWidget *widget, const char *action, GVariant *parameter)
{
    vp_flame_view_report_function(VP_FLAME_VIEW(widget));
    gtk_widget_activate_action(widget, "win.show-source", NULL);
}

static void on_resize(gpointer owner, double width, double height, double font_size)
{
    VpFlameView *view = owner;
    vp_flame_viewport_resize(view->viewport, width, height, font_size);
    place_scrollbar(view);
    ask_for_detail(view);
}

static void on_paint(gpointer owner, VpPainter *painter, double width, double height)
{
    VpFlameView *view = owner;
    const VpFlameViewport *viewport = view->viewport;
    if (!viewport->flame)
        return;
    g_autoptr(GArray) boxes =
        is_gliding(view) ? vp_flame_layout(viewport->flame,
                                           vp_span_between(view->glide_from, viewport->span,
                                                           adw_animation_get_value(view->glide)),
                                           width)
                         : g_array_ref(viewport->boxes);
    VpFlameScene scene = {
        .flame = viewport->flame,
        .boxes = boxes,
        .rows = viewport->rows,
        .colors = vp_flame_view_colors(view),
        .search = view->search,
        .zoom_depth = viewport->flame->tree->nodes[viewport->zoom].depth,
        .marked_function = view->marked_function,
    };
    vp_flame_paint(&scene, painter);
}

static void on_paint_over(gpointer owner, VpPainter *painter, double x, double y)
{
    VpFlameView *view = owner;
    const VpFlameViewport *viewport = view->viewport;
    guint32 hovered = vp_flame_viewport_pick(viewport, x, y);
    VpRect rect;
    if (is_gliding(view))
        return;
    if (hovered == 0 && vp_flame_viewport_locate(viewport, 0, &rect))
        vp_painter_tint(painter, rect, painter->theme->text, 0.12);
    if (viewport->selected == 0 && gtk_widget_has_visible_focus(GTK_WIDGET(view->canvas)) &&
        vp_flame_viewport_locate(viewport, 0, &rect))
        vp_painter_outline(painter, rect, 2, painter->theme->text);

    vp_painter_save_and_clip(painter, vp_flame_rows_scrolled(&viewport->rows));
    if (vp_flame_viewport_locate(viewport, hovered, &rect))
        vp_painter_tint(painter, rect, painter->theme->text, 0.14);
    if (vp_flame_viewport_locate(viewport, viewport->selected, &rect))
        vp_painter_outline(painter, rect, 2, painter->theme->text);
    cairo_restore(painter->cr);
}

static VpCard *on_describe(gpointer owner, double x, double y)
{
    VpFlameView *view = owner;
    guint32 node = vp_flame_viewport_pick(view->viewport, x, y);
    return node == VP_NONE ? NULL : vp_flame_node_card(view->viewport->flame, node);
}

static void on_paint_legend(gpointer owner, VpPainter *painter, double width, double height)
{
    VpFlameView *view = owner;
    if (view->viewport->flame)
        vp_flame_paint_legend(view->viewport->flame, vp_flame_view_colors(view), painter,
                              (VpRect){10, 0, width - 20, height});
}

static gboolean vp_flame_view_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(VP_FLAME_VIEW(widget)->canvas));
}

static void vp_flame_view_dispose(GObject *object)
{
    VpFlameView *view = VP_FLAME_VIEW(object);
    if (view->glide)
        adw_animation_reset(view->glide);
    g_clear_object(&view->glide);
    G_OBJECT_CLASS(vp_flame_view_parent_class)->dispose(object);
}

static void vp_flame_view_finalize(GObject *object)
{
    VpFlameView *view = VP_FLAME_VIEW(object);
    g_clear_pointer(&view->search, vp_flame_search_free);
    g_clear_pointer(&view->pinned, vp_selection_unref);
    g_clear_pointer(&view->awaited_profile, vp_profile_unref);
    vp_flame_viewport_free(view->viewport);
    G_OBJECT_CLASS(vp_flame_view_parent_class)->finalize(object);
}

static void vp_flame_view_class_init(VpFlameViewClass *class)
{
    G_OBJECT_CLASS(class)->dispose = vp_flame_view_dispose;
    G_OBJECT_CLASS(class)->finalize = vp_flame_view_finalize;
    vp_flame_view_init_panel_class(VP_PANEL_CLASS(class));

    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    widget_class->grab_focus = vp_flame_view_grab_focus;
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
    gtk_widget_class_install_action(widget_class, "flame.back", NULL, on_navigate);
    gtk_widget_class_install_action(widget_class, "flame.forward", NULL, on_navigate);
    gtk_widget_class_install_action(widget_class, "flame.reset", NULL, on_navigate);
    gtk_widget_class_install_action(widget_class, "flame.zoom", NULL, on_navigate);
    gtk_widget_class_install_action(widget_class, "flame.zoom-to", "u", on_navigate);
    gtk_widget_class_install_action(widget_class, "flame.copy-name", NULL, on_copy_name);
    gtk_widget_class_install_action(widget_class, "flame.open", NULL, on_open);
}

static void vp_flame_view_init(VpFlameView *view)
{
    static const VpCanvasHandlers graph = {
        .resize = on_resize,
        .paint = on_paint,
        .paint_over = on_paint_over,
        .describe = on_describe,
        .click = vp_flame_view_on_click,
        .drag = vp_flame_view_on_drag,
        .scroll = vp_flame_view_on_scroll,
        .scrollbar = on_scrollbar,
        .key = vp_flame_view_on_key,
    };
    static const VpCanvasHandlers legend = {.paint = on_paint_legend};
    view->viewport = vp_flame_viewport_new();
    view->marked_function = VP_NONE;
    view->bar = g_object_new(VP_TYPE_FLAME_BAR, "margin-start", 4, "margin-end", 4, NULL);
    view->canvas = vp_canvas_new("Flame graph", &graph, view);
    view->legend = vp_canvas_new("Legend", &legend, view);
    view->glide = adw_timed_animation_new(GTK_WIDGET(view), 0, 1, GLIDE_MS,
                                          adw_callback_animation_target_new(on_glide, view, NULL));
    g_object_set(view, "hexpand", TRUE, "vexpand", TRUE, NULL);
    g_object_set(view->canvas, "vexpand", TRUE, "height-request", 60, NULL);
    g_object_set(view->legend, "height-request", 28, NULL);

    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_box_append(GTK_BOX(box), GTK_WIDGET(view->bar));
    gtk_box_append(GTK_BOX(box), vp_canvas_add_scrollbar(view->canvas));
    gtk_box_append(GTK_BOX(box), GTK_WIDGET(view->legend));
    gtk_widget_add_css_class(box, "view");
    adw_bin_set_child(ADW_BIN(view), box);
    vp_flame_view_refresh(view);
}
