#include "vp-timeline-view.h"

#include "vp-canvas.h"
#include "vp-heap-events.h"
#include "vp-timeline-card.h"
#include "vp-timeline-paint.h"

#include <math.h>

enum {
    LEAST_HEIGHT = 84,
    PIXELS_PER_STEP = 40,
    PART_OF_WINDOW = 3, /* the most that it takes unasked */
};

struct _VpTimelineView {
    VpPanel parent;
    VpCanvas *canvas;
    VpTimelineViewport *viewport;
    gboolean dragging;
    double anchor;
    gboolean opened_tick;           /* by the first click of what may be a double one */
    int usual_height, given_height; /* of its pane; 0 until it has been looked at */
};

G_DEFINE_FINAL_TYPE(VpTimelineView, vp_timeline_view, VP_TYPE_PANEL)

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
    VpWorkbench *workbench = vp_panel_get_workbench(view);
    VpFilter *filter = vp_workbench_get_filter(workbench);
    filter->from_ns = limited ? (guint64)range.from : 0;
    filter->to_ns = to_end ? G_MAXUINT64 : (guint64)range.to;
    vp_workbench_apply_filter(workbench);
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
    VpWorkbench *workbench = vp_panel_get_workbench(view);
    VpFilter *filter = vp_workbench_get_filter(workbench);
    g_clear_pointer(&filter->tids, g_array_unref);
    filter->tids = view->viewport->tids->len ? g_array_copy(view->viewport->tids) : NULL;
    vp_workbench_apply_filter(workbench);
}

static void pick_thread(VpTimelineView *view, const VpLane *lane, gboolean as_well)
{
    if (!lane || !lane->history)
        return;
    vp_timeline_viewport_pick_thread(view->viewport, lane->history->thread->tid, as_well);
    report_threads(view);
}

/* States and the heap come with more lanes, and get more room, until the user has chosen a height.
 */
static gboolean make_room(GtkWidget *widget, GdkFrameClock *clock, gpointer unused)
{
    VpTimelineView *view = VP_TIMELINE_VIEW(widget);
    const VpTimeline *timeline = view->viewport->timeline;
    GtkWidget *parent = gtk_widget_get_parent(widget);
    if (!timeline || !GTK_IS_PANED(parent))
        return G_SOURCE_REMOVE;
    if (gtk_widget_get_height(parent) == 0)
        return G_SOURCE_CONTINUE; /* it is laid out later in this frame */
    int height = 0, most = 0;
    g_object_get(parent, "position", &height, "max-position", &most, NULL);
    if (!view->usual_height)
        view->usual_height = view->given_height = height;
    if (height != MIN(view->given_height, most))
        return G_SOURCE_REMOVE;
    gboolean is_tall = timeline->has_states || vp_profile_has_heap(timeline->profile);
    int wanted = is_tall ? (int)vp_timeline_viewport_full_height(view->viewport) : 0;
    wanted = MIN(wanted, gtk_widget_get_height(parent) / PART_OF_WINDOW);
    view->given_height = MAX(wanted, view->usual_height);
    gtk_paned_set_position(GTK_PANED(parent), view->given_height);
    return G_SOURCE_REMOVE;
}

static void on_resize(gpointer owner, double width, double height, double font_size)
{
    VpTimelineView *view = owner;
    vp_timeline_viewport_resize(view->viewport, width, height, font_size);
    gtk_widget_add_tick_callback(GTK_WIDGET(view), make_room, NULL, NULL);
    refresh(view);
}

static void on_paint(gpointer owner, VpPainter *painter, double width, double height)
{
    vp_timeline_paint(VP_TIMELINE_VIEW(owner)->viewport, painter);
}

static void on_paint_over(gpointer owner, VpPainter *painter, double x, double y)
{
    VpTimelineView *view = owner;
    vp_timeline_paint_over(view->viewport, painter, x, y,
                           gtk_widget_has_visible_focus(GTK_WIDGET(view->canvas)));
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
    guint32 tick = vp_timeline_viewport_tick_at(viewport, click->x, click->y);
    if (click->count > 1 && view->opened_tick)
        return; /* the picture has moved from under the pointer */
    view->opened_tick = tick != VP_NONE;
    if (tick != VP_NONE)
        vp_panel_open_tick(view, viewport->timeline->profile, tick);
    else if (click->x < vp_timeline_viewport_plot(viewport).x)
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
    VpWorkbench *workbench = vp_panel_get_workbench(view);
    if (vp_workbench_get_moment(workbench)) {
        vp_workbench_set_moment(workbench, NULL);
        return TRUE;
    }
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

static gpointer make(const VpSelection *selection)
{
    return vp_timeline_new(selection);
}

static void show(VpPanel *panel, gpointer timeline)
{
    VpTimelineView *view = VP_TIMELINE_VIEW(panel);
    vp_timeline_viewport_set_timeline(view->viewport, timeline);
    if (timeline)
        gtk_widget_add_tick_callback(GTK_WIDGET(view), make_room, NULL, NULL);
    refresh(view);
}

static void follow_moment(VpTimelineView *view, VpWorkbench *workbench)
{
    const VpMoment *moment = vp_workbench_get_moment(workbench);
    vp_timeline_viewport_set_mark(view->viewport,
                                  moment ? &(VpTimelineMark){moment->tid, moment->time} : NULL);
    refresh(view);
}

static void follow_filter(VpTimelineView *view, VpWorkbench *workbench)
{
    VpTimelineViewport *viewport = view->viewport;
    const VpFilter *filter = vp_workbench_get_filter(workbench);
    if (!filter)
        return;
    if (!view->dragging)
        viewport->range = filter->from_ns == 0 && filter->to_ns == G_MAXUINT64
                              ? (VpSpan){0}
                              : (VpSpan){filter->from_ns, filter->to_ns};
    g_array_set_size(viewport->tids, 0);
    if (filter->tids)
        g_array_append_vals(viewport->tids, filter->tids->data, filter->tids->len);
    vp_canvas_invalidate(view->canvas);
}

static void follow_visibility(VpTimelineView *view)
{
    VpRecording *current = vp_workbench_get_current(vp_panel_get_workbench(view));
    const VpProfile *profile = current ? vp_recording_get_profile(current) : NULL;
    gtk_widget_set_visible(GTK_WIDGET(view),
                           profile && profile->end_ns > profile->start_ns &&
                               g_settings_get_boolean(vp_panel_get_settings(view), "timeline"));
}

static void attach(VpPanel *panel)
{
    vp_connect(vp_panel_get_workbench(panel), "filter-changed", follow_filter, panel);
    vp_connect(vp_panel_get_workbench(panel), "moment-changed", follow_moment, panel);
    vp_connect(vp_panel_get_workbench(panel), "recording-changed", follow_visibility, panel);
    vp_connect(vp_panel_get_settings(panel), "changed::timeline", follow_visibility, panel);
}

static void vp_timeline_view_finalize(GObject *object)
{
    vp_timeline_viewport_free(VP_TIMELINE_VIEW(object)->viewport);
    G_OBJECT_CLASS(vp_timeline_view_parent_class)->finalize(object);
}

static void vp_timeline_view_class_init(VpTimelineViewClass *class)
{
    G_OBJECT_CLASS(class)->finalize = vp_timeline_view_finalize;
    VP_PANEL_CLASS(class)->attach = attach;
    VP_PANEL_CLASS(class)->make = make;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = (GDestroyNotify)vp_timeline_unref;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_GROUP);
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
    adw_bin_set_child(ADW_BIN(view), vp_canvas_add_scrollbar(view->canvas));
}
