#include "vp-timeline-view.h"

#include "vp-canvas.h"
#include "vp-timeline-card.h"
#include "vp-timeline-paint.h"

#include <math.h>

enum {
    LEAST_HEIGHT = 84,
    MOST_NATURAL_HEIGHT = 220,
    PIXELS_PER_STEP = 40,
};

struct _VpTimelineView {
    GtkWidget parent_instance;
    VpCanvas *canvas;
    VpTimelineViewport *viewport;
    gboolean dragging;
    double anchor;
};

G_DEFINE_FINAL_TYPE(VpTimelineView, vp_timeline_view, GTK_TYPE_WIDGET)

enum {
    RANGE_CHANGED,
    THREADS_CHANGED,
    SIGNAL_COUNT
};
static guint signals[SIGNAL_COUNT];

static void refresh(VpTimelineView *view)
{
    const VpTimelineViewport *viewport = view->viewport;
    vp_canvas_place_scrollbar(view->canvas, viewport->scroll,
                              vp_timeline_viewport_full_height(viewport) - viewport->height);
    vp_canvas_invalidate(view->canvas);
}

static void on_scrollbar(gpointer owner, double value)
{
    vp_timeline_viewport_scroll_to(VP_TIMELINE_VIEW(owner)->viewport, value);
}

static void report_range(VpTimelineView *view)
{
    VpSpan range = view->viewport->range;
    gboolean limited = vp_span_length(range) > 0;
    /* The end is exclusive, and the last sample is at the very end. */
    gboolean to_end = !limited || range.to >= view->viewport->timeline->span.to;
    gtk_widget_queue_draw(GTK_WIDGET(view->canvas));
    g_signal_emit(view, signals[RANGE_CHANGED], 0, limited ? (guint64)range.from : 0,
                  to_end ? G_MAXUINT64 : (guint64)range.to);
}

static gboolean clear_range(VpTimelineView *view)
{
    if (vp_span_length(view->viewport->range) == 0)
        return FALSE;
    view->viewport->range = (VpSpan){0};
    report_range(view);
    return TRUE;
}

static void report_threads(VpTimelineView *view)
{
    /* A copy, which the handler may keep. */
    g_autoptr(GArray) tids = view->viewport->tids->len ? g_array_copy(view->viewport->tids) : NULL;
    vp_canvas_invalidate(view->canvas);
    g_signal_emit(view, signals[THREADS_CHANGED], 0, tids);
}

static void pick_thread(VpTimelineView *view, const VpLane *lane, gboolean as_well)
{
    if (!lane || !lane->history)
        return;
    vp_timeline_viewport_pick_thread(view->viewport, lane->history->thread->tid, as_well);
    report_threads(view);
}

static void on_resize(gpointer owner, double width, double height, double font_size)
{
    VpTimelineView *view = owner;
    vp_timeline_viewport_resize(view->viewport, width, height, font_size);
    refresh(view);
}

static void on_paint(gpointer owner, VpPainter *painter, double width, double height)
{
    vp_timeline_paint(VP_TIMELINE_VIEW(owner)->viewport, painter);
}

static void on_paint_over(gpointer owner, VpPainter *painter, double x, double y)
{
    VpTimelineView *view = owner;
    vp_timeline_paint_over(view->viewport, painter, x, y, vp_canvas_shows_focus(view->canvas));
}

static VpCard *on_describe(gpointer owner, double x, double y)
{
    return vp_timeline_card_at(VP_TIMELINE_VIEW(owner)->viewport, x, y);
}

/* Zooms to the zone or the range that was hit, or else out. */
static void on_double_click(VpTimelineView *view, guint32 zone, double time)
{
    VpTimelineViewport *viewport = view->viewport;
    VpSpan range = viewport->range;
    if (zone != VP_NONE)
        range = vp_timeline_zone_span(viewport->timeline, zone);
    else if (time < range.from || time > range.to)
        range = (VpSpan){0};
    vp_timeline_viewport_show(viewport, range);
    refresh(view);
}

static void on_click(gpointer owner, const VpClick *click)
{
    VpTimelineView *view = owner;
    VpTimelineViewport *viewport = view->viewport;
    if (click->button != GDK_BUTTON_PRIMARY || vp_timeline_viewport_is_empty(viewport))
        return;
    double time = vp_timeline_viewport_time(viewport, click->x);
    guint32 zone = vp_timeline_viewport_zone_at(viewport, click->x, click->y);
    if (click->x < vp_timeline_viewport_plot(viewport).x)
        pick_thread(view, vp_timeline_viewport_lane_at(viewport, click->y),
                    (click->modifiers & (GDK_CONTROL_MASK | GDK_SHIFT_MASK)) != 0);
    else if (click->count == 2)
        on_double_click(view, zone, time);
    else if (zone == VP_NONE && (time < viewport->range.from || time > viewport->range.to))
        clear_range(view);
}

static void on_drag(gpointer owner, const VpDrag *drag)
{
    VpTimelineView *view = owner;
    if (vp_timeline_viewport_is_empty(view->viewport))
        return;
    if (drag->first)
        view->anchor = vp_timeline_viewport_anchor(view->viewport, drag->start_x);
    view->dragging = !drag->last;
    vp_timeline_viewport_select(view->viewport, view->anchor, drag->x);
    gtk_widget_set_cursor_from_name(GTK_WIDGET(view->canvas), drag->last ? NULL : "col-resize");
    gtk_widget_queue_draw(GTK_WIDGET(view->canvas));
    if (drag->last)
        report_range(view);
}

static gboolean on_scroll(gpointer owner, const VpScroll *scroll)
{
    VpTimelineView *view = owner;
    VpTimelineViewport *viewport = view->viewport;
    if (scroll->modifiers & GDK_CONTROL_MASK)
        vp_timeline_viewport_zoom_by(viewport, pow(1.4, -scroll->steps_y), scroll->x);
    else if (scroll->modifiers & GDK_SHIFT_MASK || fabs(scroll->steps_x) > fabs(scroll->steps_y))
        vp_timeline_viewport_pan(viewport,
                                 (scroll->steps_x + scroll->steps_y) * 2 * PIXELS_PER_STEP);
    else
        vp_timeline_viewport_scroll_to(viewport,
                                       viewport->scroll + scroll->steps_y * PIXELS_PER_STEP);
    refresh(view);
    return TRUE;
}

static const VpLane *focused_lane(const VpTimelineViewport *viewport)
{
    return viewport->focus == VP_NONE
               ? NULL
               : &g_array_index(viewport->timeline->lanes, VpLane, viewport->focus);
}

static gboolean clear_all(VpTimelineView *view)
{
    gboolean had_range = clear_range(view);
    if (view->viewport->tids->len == 0)
        return had_range;
    g_array_set_size(view->viewport->tids, 0);
    report_threads(view);
    return TRUE;
}

static gboolean on_key(gpointer owner, guint keyval, GdkModifierType modifiers)
{
    VpTimelineView *view = owner;
    VpTimelineViewport *viewport = view->viewport;
    VpRect plot = vp_timeline_viewport_plot(viewport);
    if (modifiers & ~GDK_SHIFT_MASK || vp_timeline_viewport_is_empty(viewport))
        return FALSE;
    switch (keyval) {
    case GDK_KEY_plus:
    case GDK_KEY_equal:
    case GDK_KEY_KP_Add:
        vp_timeline_viewport_zoom_by(viewport, 2, plot.x + plot.width / 2);
        break;
    case GDK_KEY_minus:
    case GDK_KEY_KP_Subtract:
        vp_timeline_viewport_zoom_by(viewport, 0.5, plot.x + plot.width / 2);
        break;
    case GDK_KEY_Left:
    case GDK_KEY_Right:
        vp_timeline_viewport_pan(viewport, plot.width * (keyval == GDK_KEY_Left ? -0.2 : 0.2));
        break;
    case GDK_KEY_Home:
        vp_timeline_viewport_show(viewport, (VpSpan){0});
        break;
    case GDK_KEY_Up:
    case GDK_KEY_Down:
        vp_timeline_viewport_step(viewport, keyval == GDK_KEY_Up ? -1 : 1);
        vp_canvas_announce(view->canvas,
                           vp_timeline_lane_card(focused_lane(viewport), viewport->span));
        break;
    case GDK_KEY_space:
        pick_thread(view, focused_lane(viewport), TRUE);
        break;
    case GDK_KEY_Return:
    case GDK_KEY_KP_Enter:
        vp_timeline_viewport_select(viewport, viewport->span.from, viewport->width);
        report_range(view);
        break;
    case GDK_KEY_Escape:
        return clear_all(view);
    default:
        return FALSE;
    }
    refresh(view);
    return TRUE;
}

void vp_timeline_view_set_timeline(VpTimelineView *view, const VpTimeline *timeline)
{
    double height = vp_timeline_viewport_full_height(view->viewport);
    vp_timeline_viewport_set_timeline(view->viewport, timeline);
    if (height != vp_timeline_viewport_full_height(view->viewport))
        gtk_widget_queue_resize(GTK_WIDGET(view));
    refresh(view);
}

void vp_timeline_view_set_filter(VpTimelineView *view, const VpFilter *filter)
{
    VpTimelineViewport *viewport = view->viewport;
    if (!view->dragging)
        viewport->range = filter->from_ns == 0 && filter->to_ns == G_MAXUINT64
                              ? (VpSpan){0}
                              : (VpSpan){filter->from_ns, filter->to_ns};
    g_array_set_size(viewport->tids, 0);
    if (filter->tids)
        g_array_append_vals(viewport->tids, filter->tids->data, filter->tids->len);
    vp_canvas_invalidate(view->canvas);
}

static void vp_timeline_view_measure(GtkWidget *widget, GtkOrientation orientation, int for_size,
                                     int *minimum, int *natural, int *minimum_baseline,
                                     int *natural_baseline)
{
    gtk_widget_measure(gtk_widget_get_first_child(widget), orientation, for_size, minimum, natural,
                       NULL, NULL);
    if (orientation == GTK_ORIENTATION_VERTICAL) {
        double full = vp_timeline_viewport_full_height(VP_TIMELINE_VIEW(widget)->viewport);
        *natural = MAX(*minimum, MIN(full, MOST_NATURAL_HEIGHT));
    }
}

static void vp_timeline_view_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    gtk_widget_allocate(gtk_widget_get_first_child(widget), width, height, baseline, NULL);
}

static void vp_timeline_view_finalize(GObject *object)
{
    vp_timeline_viewport_free(VP_TIMELINE_VIEW(object)->viewport);
    G_OBJECT_CLASS(vp_timeline_view_parent_class)->finalize(object);
}

static void vp_timeline_view_dispose(GObject *object)
{
    GtkWidget *child = gtk_widget_get_first_child(GTK_WIDGET(object));
    g_clear_pointer(&child, gtk_widget_unparent);
    G_OBJECT_CLASS(vp_timeline_view_parent_class)->dispose(object);
}

static void vp_timeline_view_class_init(VpTimelineViewClass *class)
{
    G_OBJECT_CLASS(class)->dispose = vp_timeline_view_dispose;
    G_OBJECT_CLASS(class)->finalize = vp_timeline_view_finalize;
    GTK_WIDGET_CLASS(class)->measure = vp_timeline_view_measure;
    GTK_WIDGET_CLASS(class)->size_allocate = vp_timeline_view_size_allocate;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_GROUP);
    signals[RANGE_CHANGED] =
        g_signal_new("range-changed", VP_TYPE_TIMELINE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                     G_TYPE_NONE, 2, G_TYPE_UINT64, G_TYPE_UINT64);
    signals[THREADS_CHANGED] =
        g_signal_new("threads-changed", VP_TYPE_TIMELINE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                     NULL, G_TYPE_NONE, 1, G_TYPE_ARRAY);
}

static void vp_timeline_view_init(VpTimelineView *view)
{
    static const VpCanvasHandlers handlers = {
        .resize = on_resize,
        .paint = on_paint,
        .paint_over = on_paint_over,
        .describe = on_describe,
        .click = on_click,
        .drag = on_drag,
        .scroll = on_scroll,
        .scrollbar = on_scrollbar,
        .key = on_key,
    };
    view->viewport = vp_timeline_viewport_new();
    view->canvas = vp_canvas_new("Timeline", &handlers, view);
    gtk_widget_set_size_request(GTK_WIDGET(view->canvas), -1, LEAST_HEIGHT);
    gtk_widget_set_parent(vp_canvas_add_scrollbar(view->canvas), GTK_WIDGET(view));
}
