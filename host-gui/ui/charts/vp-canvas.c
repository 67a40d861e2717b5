#include "vp-canvas.h"

#include "vp-widget.h"

#include <math.h>

/* A press that moves less is a click. */
#define DRAG_THRESHOLD 4
#define TOUCHPAD_PIXELS_PER_STEP 25.0

struct _VpCanvas {
    GtkWidget parent_instance;
    const VpCanvasHandlers *handlers;
    gpointer owner;
    VpPainter *painter;
    GskRenderNode *picture; /* NULL when out of date */
    int width;              /* as the owner was last told; -1 if it must be told again */
    int height;
    double pointer_x;
    double pointer_y;
    double hover_x; /* where the pointer is, or where the keyboard has led */
    double hover_y;
    gboolean dragging;
    VpDrag drag;
    GtkWidget *scrollbar;
};

G_DEFINE_FINAL_TYPE(VpCanvas, vp_canvas, GTK_TYPE_WIDGET)

void vp_canvas_invalidate(VpCanvas *canvas)
{
    g_clear_pointer(&canvas->picture, gsk_render_node_unref);
    gtk_widget_queue_draw(GTK_WIDGET(canvas));
}

static VpPainter *get_painter(VpCanvas *canvas)
{
    if (!canvas->painter) {
        PangoContext *context = gtk_widget_get_pango_context(GTK_WIDGET(canvas));
        const PangoFontDescription *font = pango_context_get_font_description(context);
        double size = (double)pango_font_description_get_size(font) / PANGO_SCALE;
        if (!pango_font_description_get_size_is_absolute(font))
            size *= 96.0 / 72;
        /* A chart's text is a caption: smaller than the window's, but never too small to read. */
        canvas->painter = vp_painter_new(pango_font_description_get_family(font),
                                         MAX(round(size * 0.84), VP_DEFAULT_FONT_SIZE));
    }
    canvas->painter->theme = vp_current_theme();
    return canvas->painter;
}

static cairo_surface_t *paint_picture(VpCanvas *canvas, int width, int height)
{
    int scale = gtk_widget_get_scale_factor(GTK_WIDGET(canvas));
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width * scale, height * scale);
    cairo_surface_set_device_scale(surface, scale, scale);
    VpPainter *painter = get_painter(canvas);
    painter->cr = cairo_create(surface);
    vp_painter_fill(painter, (VpRect){0, 0, width, height}, painter->theme->background);
    canvas->handlers->paint(canvas->owner, painter, width, height);
    g_clear_pointer(&painter->cr, cairo_destroy);
    cairo_surface_flush(surface);
    return surface;
}

/* Takes the surface. A GPU keeps a texture, but in software GTK would convert it at every frame. */
static GskRenderNode *make_node(VpCanvas *canvas, cairo_surface_t *surface, graphene_rect_t bounds)
{
    GtkNative *window = gtk_widget_get_native(GTK_WIDGET(canvas));
    if (GSK_IS_CAIRO_RENDERER(gtk_native_get_renderer(window))) {
        GskRenderNode *node = gsk_cairo_node_new(&bounds);
        cairo_t *cr = gsk_cairo_node_get_draw_context(node);
        cairo_set_source_surface(cr, surface, 0, 0);
        cairo_paint(cr);
        cairo_destroy(cr);
        cairo_surface_destroy(surface);
        return node;
    }
    int stride = cairo_image_surface_get_stride(surface);
    int height = cairo_image_surface_get_height(surface);
    g_autoptr(GBytes) pixels =
        g_bytes_new_with_free_func(cairo_image_surface_get_data(surface), (gsize)stride * height,
                                   (GDestroyNotify)cairo_surface_destroy, surface);
    g_autoptr(GdkTexture) texture = gdk_memory_texture_new(
        cairo_image_surface_get_width(surface), height, GDK_MEMORY_DEFAULT, pixels, stride);
    return gsk_texture_node_new(texture, &bounds);
}

static void paint_over(VpCanvas *canvas, VpPainter *painter, int width, int height)
{
    const VpCanvasHandlers *handlers = canvas->handlers;
    double x = canvas->dragging ? -1 : canvas->hover_x;
    double y = canvas->dragging ? -1 : canvas->hover_y;
    if (handlers->paint_over)
        handlers->paint_over(canvas->owner, painter, x, y);
    g_autoptr(VpCard) card =
        handlers->describe && x >= 0 ? handlers->describe(canvas->owner, x, y) : NULL;
    if (card)
        vp_card_paint(card, painter, x, y, width, height);
}

/* Recorded first, so that the renderer has to upload only the part that has ink. */
static void snapshot_over(VpCanvas *canvas, GtkSnapshot *snapshot, int width, int height)
{
    cairo_rectangle_t bounds = {0, 0, width, height};
    cairo_surface_t *recording = cairo_recording_surface_create(CAIRO_CONTENT_COLOR_ALPHA, &bounds);
    VpPainter *painter = get_painter(canvas);
    painter->cr = cairo_create(recording);
    paint_over(canvas, painter, width, height);
    g_clear_pointer(&painter->cr, cairo_destroy);

    cairo_rectangle_t ink;
    cairo_recording_surface_ink_extents(recording, &ink.x, &ink.y, &ink.width, &ink.height);
    if (ink.width > 0 && ink.height > 0) {
        cairo_t *cr = gtk_snapshot_append_cairo(
            snapshot, &GRAPHENE_RECT_INIT(ink.x, ink.y, ink.width, ink.height));
        cairo_set_source_surface(cr, recording, 0, 0);
        cairo_paint(cr);
        cairo_destroy(cr);
    }
    cairo_surface_destroy(recording);
}

static void vp_canvas_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    VpCanvas *canvas = VP_CANVAS(widget);
    int width = gtk_widget_get_width(widget);
    int height = gtk_widget_get_height(widget);
    if (width <= 0 || height <= 0)
        return;
    if (!canvas->picture)
        canvas->picture = make_node(canvas, paint_picture(canvas, width, height),
                                    GRAPHENE_RECT_INIT(0, 0, width, height));
    gtk_snapshot_append_node(snapshot, canvas->picture);
    snapshot_over(canvas, snapshot, width, height);
}

static void vp_canvas_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    VpCanvas *canvas = VP_CANVAS(widget);
    if (width == canvas->width && height == canvas->height)
        return;
    canvas->width = width;
    canvas->height = height;
    if (canvas->handlers->resize)
        canvas->handlers->resize(canvas->owner, width, height, get_painter(canvas)->font_size);
    vp_canvas_invalidate(canvas);
}

static void vp_canvas_system_setting_changed(GtkWidget *widget, GtkSystemSetting setting)
{
    GTK_WIDGET_CLASS(vp_canvas_parent_class)->system_setting_changed(widget, setting);
    g_clear_pointer(&VP_CANVAS(widget)->painter, vp_painter_free);
    VP_CANVAS(widget)->width = -1;
    gtk_widget_queue_resize(widget);
}

static void vp_canvas_state_flags_changed(GtkWidget *widget, GtkStateFlags previous)
{
    GTK_WIDGET_CLASS(vp_canvas_parent_class)->state_flags_changed(widget, previous);
    VpCanvas *canvas = VP_CANVAS(widget);
    if (!gtk_widget_has_focus(widget))
        vp_canvas_point_at(canvas, canvas->pointer_x, canvas->pointer_y);
    gtk_widget_queue_draw(widget);
}

static GdkModifierType modifiers_of(gpointer controller)
{
    return gtk_event_controller_get_current_event_state(controller) &
           gtk_accelerator_get_default_mod_mask();
}

void vp_canvas_point_at(VpCanvas *canvas, double x, double y)
{
    canvas->hover_x = x;
    canvas->hover_y = y;
    gtk_widget_queue_draw(GTK_WIDGET(canvas));
}

static void on_motion(VpCanvas *canvas, double x, double y)
{
    if (x == canvas->pointer_x && y == canvas->pointer_y)
        return;
    canvas->pointer_x = x;
    canvas->pointer_y = y;
    vp_canvas_point_at(canvas, x, y);
}

static void on_leave(VpCanvas *canvas)
{
    on_motion(canvas, -1, -1);
}

static void on_released(VpCanvas *canvas, int count, double x, double y, GtkGestureSingle *gesture)
{
    if (canvas->dragging)
        return;
    gtk_widget_grab_focus(GTK_WIDGET(canvas));
    VpClick click = {x, y, gtk_gesture_single_get_current_button(gesture), count,
                     modifiers_of(gesture)};
    canvas->handlers->click(canvas->owner, &click);
}

static void on_drag_update(VpCanvas *canvas, double offset_x, double offset_y,
                           GtkGestureDrag *gesture)
{
    VpDrag *drag = &canvas->drag;
    drag->first = !canvas->dragging;
    if (drag->first) {
        if (hypot(offset_x, offset_y) < DRAG_THRESHOLD)
            return;
        /* Claiming it keeps the release from being a click. */
        gtk_gesture_set_state(GTK_GESTURE(gesture), GTK_EVENT_SEQUENCE_CLAIMED);
        gtk_widget_grab_focus(GTK_WIDGET(canvas));
        gtk_gesture_drag_get_start_point(gesture, &drag->start_x, &drag->start_y);
        drag->x = drag->start_x;
        drag->y = drag->start_y;
        drag->last = FALSE;
        canvas->dragging = TRUE;
    }
    drag->step_x = drag->start_x + offset_x - drag->x;
    drag->step_y = drag->start_y + offset_y - drag->y;
    drag->x += drag->step_x;
    drag->y += drag->step_y;
    canvas->handlers->drag(canvas->owner, drag);
}

static void on_drag_end(VpCanvas *canvas, double offset_x, double offset_y, GtkGestureDrag *gesture)
{
    if (!canvas->dragging)
        return;
    canvas->drag.last = TRUE;
    on_drag_update(canvas, offset_x, offset_y, gesture);
    canvas->dragging = FALSE;
    gtk_widget_queue_draw(GTK_WIDGET(canvas));
}

static gboolean on_scroll(VpCanvas *canvas, double dx, double dy,
                          GtkEventControllerScroll *controller)
{
    double unit = gtk_event_controller_scroll_get_unit(controller) == GDK_SCROLL_UNIT_SURFACE
                      ? TOUCHPAD_PIXELS_PER_STEP
                      : 1;
    VpScroll scroll = {MAX(canvas->pointer_x, 0), dx / unit, dy / unit, modifiers_of(controller)};
    return canvas->handlers->scroll(canvas->owner, &scroll);
}

static gboolean on_key(VpCanvas *canvas, guint keyval, guint keycode, GdkModifierType state)
{
    return canvas->handlers->key(canvas->owner, keyval,
                                 state & gtk_accelerator_get_default_mod_mask());
}

static gpointer listen(VpCanvas *canvas, gpointer controller, const char *signal, GCallback handler)
{
    g_signal_connect_swapped(controller, signal, handler, canvas);
    gtk_widget_add_controller(GTK_WIDGET(canvas), controller);
    return controller;
}

VpCanvas *vp_canvas_new(const char *name, const VpCanvasHandlers *handlers, gpointer owner)
{
    VpCanvas *canvas = g_object_new(VP_TYPE_CANVAS, "focusable", handlers->key != NULL, NULL);
    canvas->handlers = handlers;
    canvas->owner = owner;
    gtk_accessible_update_property(GTK_ACCESSIBLE(canvas), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);

    if (handlers->describe || handlers->paint_over) {
        gpointer motion =
            listen(canvas, gtk_event_controller_motion_new(), "motion", G_CALLBACK(on_motion));
        g_signal_connect_swapped(motion, "enter", G_CALLBACK(on_motion), canvas);
        g_signal_connect_swapped(motion, "leave", G_CALLBACK(on_leave), canvas);
    }
    if (handlers->click)
        gtk_gesture_single_set_button(
            listen(canvas, gtk_gesture_click_new(), "released", G_CALLBACK(on_released)), 0);
    if (handlers->drag)
        g_signal_connect_swapped(
            listen(canvas, gtk_gesture_drag_new(), "drag-update", G_CALLBACK(on_drag_update)),
            "drag-end", G_CALLBACK(on_drag_end), canvas);
    if (handlers->scroll)
        listen(canvas, gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES),
               "scroll", G_CALLBACK(on_scroll));
    if (handlers->key)
        listen(canvas, gtk_event_controller_key_new(), "key-pressed", G_CALLBACK(on_key));
    return canvas;
}

void vp_canvas_announce(VpCanvas *canvas, VpCard *card)
{
    g_autofree char *text = vp_card_to_text(card);
    gtk_accessible_update_property(GTK_ACCESSIBLE(canvas), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                   text, -1);
    vp_card_free(card);
}

static void on_scrollbar(VpCanvas *canvas, GtkAdjustment *adjustment)
{
    canvas->handlers->scrollbar(canvas->owner, gtk_adjustment_get_value(adjustment));
    vp_canvas_invalidate(canvas);
}

GtkWidget *vp_canvas_add_scrollbar(VpCanvas *canvas)
{
    GtkAdjustment *adjustment = gtk_adjustment_new(0, 0, 0, 0, 0, 0);
    vp_connect(adjustment, "value-changed", on_scrollbar, canvas);
    canvas->scrollbar = gtk_scrollbar_new(GTK_ORIENTATION_VERTICAL, adjustment);
    gtk_widget_set_halign(canvas->scrollbar, GTK_ALIGN_END);
    gtk_widget_add_css_class(canvas->scrollbar, "overlay-indicator");
    gtk_accessible_update_property(GTK_ACCESSIBLE(canvas->scrollbar), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   "Scroll", -1);
    GtkWidget *overlay = g_object_new(GTK_TYPE_OVERLAY, "child", canvas, NULL);
    gtk_overlay_add_overlay(GTK_OVERLAY(overlay), canvas->scrollbar);
    return overlay;
}

void vp_canvas_place_scrollbar(VpCanvas *canvas, double value, double most)
{
    GtkAdjustment *adjustment = gtk_scrollbar_get_adjustment(GTK_SCROLLBAR(canvas->scrollbar));
    double page = gtk_widget_get_height(GTK_WIDGET(canvas));
    g_signal_handlers_block_by_func(adjustment, on_scrollbar, canvas);
    gtk_adjustment_configure(adjustment, value, 0, MAX(most, 0) + page, page / 10, page, page);
    g_signal_handlers_unblock_by_func(adjustment, on_scrollbar, canvas);
    /* GTK skips the layout of a hidden scrollbar, and does not make up for it by itself. */
    if (most > 0 && !gtk_widget_get_child_visible(canvas->scrollbar))
        gtk_widget_queue_allocate(gtk_widget_get_parent(canvas->scrollbar));
    gtk_widget_set_child_visible(canvas->scrollbar, most > 0);
}

static void vp_canvas_finalize(GObject *object)
{
    VpCanvas *canvas = VP_CANVAS(object);
    g_clear_pointer(&canvas->painter, vp_painter_free);
    g_clear_pointer(&canvas->picture, gsk_render_node_unref);
    G_OBJECT_CLASS(vp_canvas_parent_class)->finalize(object);
}

static void vp_canvas_class_init(VpCanvasClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = vp_canvas_finalize;
    widget_class->snapshot = vp_canvas_snapshot;
    widget_class->size_allocate = vp_canvas_size_allocate;
    widget_class->system_setting_changed = vp_canvas_system_setting_changed;
    widget_class->state_flags_changed = vp_canvas_state_flags_changed;
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void vp_canvas_init(VpCanvas *canvas)
{
    canvas->width = -1;
    canvas->pointer_x = canvas->pointer_y = canvas->hover_x = canvas->hover_y = -1;
    vp_connect(adw_style_manager_get_default(), "notify::dark", vp_canvas_invalidate, canvas);
    g_signal_connect(canvas, "notify::scale-factor", G_CALLBACK(vp_canvas_invalidate), NULL);
}
