#include "vp-timeline-viewport.h"

#include "vp-timeline-lanes.h"

#include <math.h>

#define SHORTEST_SPAN_NS 1000
/* How many pixels the pointer may miss an edge or a narrow zone by. */
#define REACH 4
/* And the mark of a late tick, where it can be explained. */
#define LATE_REACH 6

VpTimelineViewport *vp_timeline_viewport_new(void)
{
    VpTimelineViewport *viewport = g_new0(VpTimelineViewport, 1);
    viewport->tids = g_array_new(FALSE, FALSE, sizeof(gint32));
    viewport->order = g_array_new(FALSE, FALSE, sizeof(guint));
    viewport->font_size = VP_DEFAULT_FONT_SIZE;
    viewport->focus = VP_NONE;
    return viewport;
}

void vp_timeline_viewport_free(VpTimelineViewport *viewport)
{
    g_clear_pointer(&viewport->timeline, vp_timeline_unref);
    g_array_unref(viewport->tids);
    g_array_unref(viewport->order);
    g_free(viewport->tops);
    g_free(viewport);
}

gboolean vp_timeline_viewport_is_empty(const VpTimelineViewport *viewport)
{
    return !viewport->timeline || viewport->timeline->lanes->len == 0;
}

static const VpLane *lane_by_id(const VpTimelineViewport *viewport, guint id)
{
    return &g_array_index(viewport->timeline->lanes, VpLane, id);
}

static void arrange(VpTimelineViewport *viewport)
{
    g_array_set_size(viewport->order, 0);
    viewport->lines = 0;
    if (!viewport->timeline)
        return;
    guint count = viewport->timeline->lanes->len;
    vp_timeline_order_lanes(viewport->timeline, viewport->mark.tid, viewport->mark.time,
                            viewport->order);
    viewport->tops = g_renew(double, viewport->tops, count);
    for (guint id = 0; id < count; id++)
        viewport->tops[id] = -G_MAXINT; /* out of sight */
    for (guint i = 0; i < viewport->order->len; i++) {
        guint id = g_array_index(viewport->order, guint, i);
        viewport->tops[id] = viewport->lines;
        viewport->lines += lane_by_id(viewport, id)->height;
    }
}

VpSpan vp_timeline_viewport_mark_span(const VpTimelineViewport *viewport)
{
    VpInterval time = viewport->mark.time;
    if (!viewport->timeline || time.to_ns <= time.from_ns)
        return (VpSpan){0};
    return (VpSpan){vp_time_since_start(viewport->timeline->profile, time.from_ns),
                    vp_time_since_start(viewport->timeline->profile, time.to_ns)};
}

/* With room for what led up to it. */
static void show_mark(VpTimelineViewport *viewport)
{
    viewport->awaits_mark = vp_timeline_viewport_is_empty(viewport);
    viewport->scroll = 0;
    if (viewport->awaits_mark)
        return;
    VpSpan span = vp_timeline_viewport_mark_span(viewport), whole = viewport->timeline->span;
    double margin = MAX(vp_span_length(span), SHORTEST_SPAN_NS) / 2;
    viewport->span = vp_span_length(span) > 0
                         ? vp_span_pan((VpSpan){span.from - margin, span.to + margin}, 0, whole)
                         : whole;
}

void vp_timeline_viewport_set_mark(VpTimelineViewport *viewport, const VpTimelineMark *mark)
{
    viewport->mark = mark ? *mark : (VpTimelineMark){0};
    arrange(viewport);
    show_mark(viewport);
}

void vp_timeline_viewport_set_timeline(VpTimelineViewport *viewport, const VpTimeline *timeline)
{
    g_autoptr(VpTimeline) old = viewport->timeline;
    gboolean zoomed = old && vp_span_length(viewport->span) < vp_span_length(old->span);
    viewport->timeline = timeline ? vp_timeline_ref(timeline) : NULL;
    if (timeline)
        viewport->span = zoomed ? vp_span_pan(viewport->span, 0, timeline->span) : timeline->span;
    if (!timeline || viewport->focus >= timeline->lanes->len)
        viewport->focus = VP_NONE;
    arrange(viewport);
    if (viewport->awaits_mark)
        show_mark(viewport);
    vp_timeline_viewport_scroll_to(viewport, viewport->scroll);
}

void vp_timeline_viewport_resize(VpTimelineViewport *viewport, double width, double height,
                                 double font_size)
{
    viewport->width = width;
    viewport->height = height;
    viewport->font_size = font_size;
    vp_timeline_viewport_scroll_to(viewport, viewport->scroll);
}

VpRect vp_timeline_viewport_legend(const VpTimelineViewport *viewport)
{
    double inset = round(viewport->font_size * 0.85);
    double height =
        viewport->timeline && viewport->timeline->has_states ? round(viewport->font_size * 1.6) : 0;
    return (VpRect){inset, viewport->height - height, viewport->width - inset, height};
}

VpRect vp_timeline_viewport_plot(const VpTimelineViewport *viewport)
{
    double names = round(MIN(viewport->font_size * 16, viewport->width / 3));
    double axis = round(viewport->font_size * 1.85);
    return (VpRect){names, axis, MAX(viewport->width - names, 1),
                    MAX(vp_timeline_viewport_legend(viewport).y - axis, 0)};
}

VpRect vp_timeline_viewport_lane_rect(const VpTimelineViewport *viewport, const VpLane *lane)
{
    VpRect rect = vp_timeline_viewport_plot(viewport);
    double lines = viewport->tops[lane - lane_by_id(viewport, 0)];
    double top = round(lines * viewport->font_size);
    rect.y += top - round(viewport->scroll);
    rect.height = round((lines + lane->height) * viewport->font_size) - top;
    return rect;
}

double vp_timeline_viewport_full_height(const VpTimelineViewport *viewport)
{
    return vp_timeline_viewport_plot(viewport).y + round(viewport->lines * viewport->font_size) +
           vp_timeline_viewport_legend(viewport).height;
}

double vp_timeline_viewport_x(const VpTimelineViewport *viewport, double time)
{
    VpRect plot = vp_timeline_viewport_plot(viewport);
    return plot.x + vp_span_fraction(viewport->span, time) * plot.width;
}

static double fraction_at(const VpTimelineViewport *viewport, double x)
{
    VpRect plot = vp_timeline_viewport_plot(viewport);
    return CLAMP((x - plot.x) / plot.width, 0, 1);
}

double vp_timeline_viewport_time(const VpTimelineViewport *viewport, double x)
{
    return vp_span_at(viewport->span, fraction_at(viewport, x));
}

void vp_timeline_viewport_show(VpTimelineViewport *viewport, VpSpan span)
{
    if (vp_timeline_viewport_is_empty(viewport))
        return;
    VpSpan whole = viewport->timeline->span;
    span.to = MIN(span.to, whole.to);
    viewport->span = vp_span_length(span) > 0 ? vp_span_zoom(span, 0.8, 0.5, 0, whole) : whole;
}

void vp_timeline_viewport_zoom_by(VpTimelineViewport *viewport, double factor, double x)
{
    if (!vp_timeline_viewport_is_empty(viewport))
        viewport->span = vp_span_zoom(viewport->span, factor, fraction_at(viewport, x),
                                      SHORTEST_SPAN_NS, viewport->timeline->span);
}

void vp_timeline_viewport_pan(VpTimelineViewport *viewport, double distance)
{
    if (!vp_timeline_viewport_is_empty(viewport))
        viewport->span =
            vp_span_pan(viewport->span, distance / vp_timeline_viewport_plot(viewport).width,
                        viewport->timeline->span);
}

void vp_timeline_viewport_scroll_to(VpTimelineViewport *viewport, double scroll)
{
    double most = vp_timeline_viewport_full_height(viewport) - viewport->height;
    viewport->scroll = MAX(MIN(scroll, most), 0);
}

double vp_timeline_viewport_anchor(const VpTimelineViewport *viewport, double x)
{
    VpSpan range = viewport->range;
    if (vp_span_length(range) > 0 && fabs(vp_timeline_viewport_x(viewport, range.to) - x) <= REACH)
        return range.from;
    if (vp_span_length(range) > 0 &&
        fabs(vp_timeline_viewport_x(viewport, range.from) - x) <= REACH)
        return range.to;
    return vp_timeline_viewport_time(viewport, x);
}

void vp_timeline_viewport_select(VpTimelineViewport *viewport, double anchor, double x)
{
    double time = vp_timeline_viewport_time(viewport, x);
    viewport->range = (VpSpan){floor(MIN(anchor, time)), floor(MAX(anchor, time))};
}

static guint find_tid(const GArray *tids, gint32 tid)
{
    guint index = 0;
    while (index < tids->len && g_array_index(tids, gint32, index) != tid)
        index++;
    return index;
}

gboolean vp_timeline_viewport_is_picked(const VpTimelineViewport *viewport, gint32 tid)
{
    return find_tid(viewport->tids, tid) < viewport->tids->len;
}

void vp_timeline_viewport_pick_thread(VpTimelineViewport *viewport, gint32 tid, gboolean as_well)
{
    GArray *tids = viewport->tids;
    guint index = find_tid(tids, tid);
    if (index < tids->len && (as_well || tids->len == 1)) {
        g_array_remove_index(tids, index);
        return;
    }
    if (!as_well)
        g_array_set_size(tids, 0);
    g_array_append_val(tids, tid);
}

void vp_timeline_viewport_step(VpTimelineViewport *viewport, int direction)
{
    if (vp_timeline_viewport_is_empty(viewport))
        return;
    const GArray *order = viewport->order;
    guint next = 0;
    while (next < order->len && g_array_index(order, guint, next) != viewport->focus)
        next++;
    next = next < order->len ? next + direction : 0;
    while (next < order->len &&
           lane_by_id(viewport, g_array_index(order, guint, next))->kind == VP_LANE_ZONES)
        next += direction;
    if (next >= order->len)
        return;
    viewport->focus = g_array_index(order, guint, next);
    VpRect plot = vp_timeline_viewport_plot(viewport);
    VpRect rect = vp_timeline_viewport_lane_rect(viewport, lane_by_id(viewport, viewport->focus));
    double below = MAX(rect.y + rect.height - plot.y - plot.height, 0);
    vp_timeline_viewport_scroll_to(viewport, viewport->scroll + MIN(below, rect.y - plot.y));
}

const VpLane *vp_timeline_viewport_lane_at(const VpTimelineViewport *viewport, double y)
{
    VpRect legend = vp_timeline_viewport_legend(viewport);
    if (y < vp_timeline_viewport_plot(viewport).y || (legend.height > 0 && y >= legend.y))
        return NULL;
    for (guint i = 0; i < viewport->order->len; i++) {
        const VpLane *lane = lane_by_id(viewport, g_array_index(viewport->order, guint, i));
        VpRect rect = vp_timeline_viewport_lane_rect(viewport, lane);
        if (y < rect.y + rect.height)
            return lane;
    }
    return NULL;
}

/* The zone nearest to `x`, if within `reach` pixels. */
static guint32 nearest_zone(const VpTimelineViewport *viewport, const GArray *zones, double x,
                            double reach)
{
    guint passed =
        vp_timeline_seek_zone(viewport->timeline, zones, vp_timeline_viewport_time(viewport, x));
    guint32 nearest = VP_NONE;
    for (guint i = passed ? passed - 1 : 0; i <= passed && i < zones->len; i++) {
        VpSpan span = vp_timeline_zone_reach(viewport->timeline, g_array_index(zones, guint32, i));
        double distance = MAX(vp_timeline_viewport_x(viewport, span.from) - x,
                              x - vp_timeline_viewport_x(viewport, span.to));
        if (distance <= reach) {
            reach = distance;
            nearest = g_array_index(zones, guint32, i);
        }
    }
    return nearest;
}

guint32 vp_timeline_viewport_zone_at(const VpTimelineViewport *viewport, double x, double y)
{
    const VpLane *lane = vp_timeline_viewport_lane_at(viewport, y);
    if (!lane || lane->kind != VP_LANE_ZONES || x < vp_timeline_viewport_plot(viewport).x)
        return VP_NONE;
    /* Where many ticks share a pixel, the late one is the one that shows. */
    guint32 late = nearest_zone(viewport, lane->late, x,
                                viewport->timeline->has_states ? LATE_REACH : REACH / 2.0);
    return late != VP_NONE ? late : nearest_zone(viewport, lane->zones, x, REACH);
}

guint32 vp_timeline_viewport_tick_at(const VpTimelineViewport *viewport, double x, double y)
{
    guint32 zone = vp_timeline_viewport_zone_at(viewport, x, y);
    if (zone != VP_NONE)
        return vp_timeline_zone_is_tick(viewport->timeline, zone) ? zone : VP_NONE;
    const VpLane *lane = vp_timeline_viewport_lane_at(viewport, y);
    if (!lane || lane->kind != VP_LANE_THREAD || !lane->history->ribbon.len ||
        x < vp_timeline_viewport_plot(viewport).x)
        return VP_NONE;
    const VpLane *end = lane_by_id(viewport, viewport->timeline->lanes->len);
    for (lane++; zone == VP_NONE && lane < end && lane->kind == VP_LANE_ZONES; lane++)
        zone = nearest_zone(viewport, lane->late, x, REACH);
    return zone;
}
