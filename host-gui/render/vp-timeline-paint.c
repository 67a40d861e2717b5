#include "vp-timeline-paint.h"

#include "vp-lane-paint.h"
#include "vp-state-paint.h"
#include "vp-text.h"
#include "vp-timeline-card.h"
#include "vp-trigger.h"

#include <math.h>

#define NAME_INSET 10

/* With as many decimals as tell it from a time `step` later. */
static char *format_time(double time, double step)
{
    return vp_text_number(time / 1e9, ceil(-log10(step / 1e9) - 1e-9), " s");
}

static double pixel_time(const VpTimelineViewport *viewport)
{
    return vp_span_length(viewport->span) / vp_timeline_viewport_plot(viewport).width;
}

/* All but the axis. */
static VpRect lanes_area(const VpTimelineViewport *viewport)
{
    VpRect plot = vp_timeline_viewport_plot(viewport);
    return (VpRect){0, plot.y, viewport->width, plot.height};
}

/* With the lane's name. */
static VpRect whole_row(const VpTimelineViewport *viewport, const VpLane *lane)
{
    VpRect rect = vp_timeline_viewport_lane_rect(viewport, lane);
    return (VpRect){0, rect.y, viewport->width, rect.height};
}

static void paint_axis(const VpTimelineViewport *viewport, VpPainter *painter)
{
    const VpTheme *theme = painter->theme;
    VpRect plot = vp_timeline_viewport_plot(viewport);
    double step = vp_round_step(MAX(pixel_time(viewport) * painter->font_size * 8, 1));
    double first = ceil(viewport->span.from / step);
    for (int i = 0; i < plot.width && (first + i) * step < viewport->span.to; i++) {
        double time = (first + i) * step;
        double x = round(vp_timeline_viewport_x(viewport, time));
        g_autofree char *label = format_time(time, step);
        vp_painter_fill(painter, (VpRect){x, 6, 1, viewport->height},
                        vp_color_mix(theme->rule, theme->background, 0.4));
        if (x + 5 + vp_painter_measure(painter, label, 0) <= viewport->width)
            vp_painter_label(painter, label, (VpRect){x + 5, 0, viewport->width, plot.y}, 0,
                             theme->dim_text);
    }
    vp_painter_fill(painter, (VpRect){0, plot.y - 1, viewport->width, 1}, theme->rule);
    vp_painter_fill(painter, (VpRect){plot.x - 1, 0, 1, viewport->height}, theme->rule);

    g_autofree char *shown = vp_text_duration(vp_span_length(viewport->span));
    g_autofree char *whole = vp_text_duration(vp_span_length(viewport->timeline->span));
    g_autofree char *zoomed = g_strdup_printf("%s of %s", shown, whole);
    vp_painter_label(painter, g_str_equal(shown, whole) ? whole : zoomed,
                     (VpRect){NAME_INSET, 0, plot.x - 2 * NAME_INSET, plot.y}, 0, theme->dim_text);
}

/* What stands to the right of a lane's name; NULL for nothing. */
static char *lane_figure(const VpTimeline *timeline, const VpLane *lane)
{
    switch (lane->kind) {
    case VP_LANE_THREAD:
        g_assert(lane->history);
        return vp_text_share(timeline->period ? (double)lane->history->period / timeline->period
                                              : 0);
    case VP_LANE_ZONES:
        return lane->late->len ? g_strdup_printf("%u late", lane->late->len) : NULL;
    case VP_LANE_CORE: {
        VpShades shares = vp_ribbon_shares(&lane->core->ribbon, timeline->span);
        g_autofree char *busy =
            vp_text_share(shares.all[VP_SHADE_RUNNING] + shares.all[VP_SHADE_STRANGER]);
        return g_strconcat(busy, " busy", NULL);
    }
    case VP_LANE_GAUGE: {
        g_autofree char *high = vp_amount_text(lane->gauge->kind->unit, lane->gauge->high);
        return g_strconcat("≤ ", high, NULL);
    }
    }
    return NULL;
}

static void paint_name(const VpTimelineViewport *viewport, const VpLane *lane, VpPainter *painter)
{
    const VpTheme *theme = painter->theme;
    VpRect rect = vp_timeline_viewport_lane_rect(viewport, lane);
    gboolean zones = lane->kind == VP_LANE_ZONES;
    gboolean pickable = lane->history != NULL;
    gboolean picked =
        pickable && vp_timeline_viewport_is_picked(viewport, lane->history->thread->tid);
    gboolean dim = zones || (pickable && viewport->tids->len && !picked);
    if (picked) {
        vp_painter_tint(painter, (VpRect){0, rect.y, rect.x - 1, rect.height}, theme->accent, 0.14);
        vp_painter_fill(painter, (VpRect){0, rect.y, 3, rect.height}, theme->accent);
    }
    double inset = NAME_INSET * (zones ? 2 : 1);
    VpRect text = {inset, rect.y, rect.x - inset - NAME_INSET + 2, rect.height};
    g_autofree char *figure = lane_figure(viewport->timeline, lane);
    if (figure)
        text.width -= 4 + vp_painter_label(painter, figure, text, VP_LABEL_RIGHT,
                                           zones ? theme->alert : theme->dim_text);
    vp_painter_label(painter, lane->label, text, VP_LABEL_SCOPED,
                     dim ? theme->dim_text : theme->text);
}

/* Throttling can last a whole recording, so its marks are pale and stay in the axis. */
static void paint_losses(const VpTimelineViewport *viewport, VpPainter *painter,
                         gboolean throttling)
{
    const VpProfile *profile = viewport->timeline->profile;
    VpRect plot = vp_timeline_viewport_plot(viewport);
    int columns = plot.width;
    /* Summed from the left, these count the losses in each column. */
    g_autofree int *steps = g_new0(int, columns + 1);
    for (guint32 i = 0; i < profile->losses.len; i++) {
        VpSpan span;
        if ((profile->losses.at[i].kind == VP_LOSS_THROTTLE) != throttling ||
            !vp_timeline_loss_span(viewport->timeline, &profile->losses.at[i], &span) ||
            span.to < viewport->span.from || span.from > viewport->span.to)
            continue;
        double left = vp_span_fraction(viewport->span, span.from) * columns;
        double right = vp_span_fraction(viewport->span, span.to) * columns;
        steps[(int)CLAMP(left - 1, 0, columns)]++;
        steps[(int)CLAMP(right + 2, 0, columns)]--;
    }
    for (int column = 0, open = 0, start = 0; column <= columns; column++) {
        start = open ? start : column;
        open += steps[column];
        if (open || start == column)
            continue;
        VpRect band = {plot.x + start, plot.y, column - start, plot.height};
        if (!throttling)
            vp_painter_tint(painter, band, painter->theme->alert, 0.1);
        vp_painter_tint(painter, (VpRect){band.x, plot.y - 4, band.width, 4}, painter->theme->alert,
                        throttling ? 0.35 : 1);
    }
}

void vp_timeline_paint(const VpTimelineViewport *viewport, VpPainter *painter)
{
    if (vp_timeline_viewport_is_empty(viewport)) {
        if (viewport->timeline)
            vp_painter_placeholder(
                painter,
                viewport->timeline->profile->samples.len ? "This file has no times" : "No samples",
                viewport->width, viewport->height);
        return;
    }
    paint_axis(viewport, painter);
    VpRect area = lanes_area(viewport);
    vp_painter_save_and_clip(painter, area);
    for (guint i = 0; i < viewport->timeline->lanes->len; i++) {
        const VpLane *lane = &g_array_index(viewport->timeline->lanes, VpLane, i);
        VpRect row = whole_row(viewport, lane);
        if (row.y + row.height <= area.y || row.y >= viewport->height)
            continue;
        if (lane->kind != VP_LANE_ZONES)
            vp_painter_fill(painter, (VpRect){0, row.y - 1, row.width, 1},
                            vp_color_mix(painter->theme->rule, painter->theme->background, 0.4));
        paint_name(viewport, lane, painter);
        vp_lane_paint(viewport, lane, painter);
    }
    cairo_restore(painter->cr);
    paint_losses(viewport, painter, TRUE);
    paint_losses(viewport, painter, FALSE);
    VpRect legend = vp_timeline_viewport_legend(viewport);
    if (legend.height > 0) {
        vp_painter_fill(painter, (VpRect){0, legend.y, viewport->width, legend.height},
                        painter->theme->background);
        vp_painter_fill(painter, (VpRect){0, legend.y, viewport->width, 1}, painter->theme->rule);
        vp_state_paint_legend(viewport->timeline, legend, painter);
    }
}

/* A label in the axis, centred on `x`. */
static void paint_tag(const VpTimelineViewport *viewport, VpPainter *painter, const char *text,
                      double x, VpColor color)
{
    VpRect plot = vp_timeline_viewport_plot(viewport);
    VpRect tag = {0, 2, ceil(vp_painter_measure(painter, text, 0)) + 14, plot.y - 5};
    tag.x = round(MAX(MIN(x - tag.width / 2, viewport->width - tag.width), plot.x));
    vp_painter_fill_rounded(painter, tag, 5, color);
    vp_painter_label(painter, text, tag, VP_LABEL_CENTER, painter->theme->background);
}

static void paint_range(const VpTimelineViewport *viewport, VpPainter *painter)
{
    const VpTheme *theme = painter->theme;
    VpRect plot = vp_timeline_viewport_plot(viewport);
    double end = plot.x + plot.width;
    double left =
        round(CLAMP(vp_timeline_viewport_x(viewport, viewport->range.from), plot.x - 1, end));
    double right =
        round(CLAMP(vp_timeline_viewport_x(viewport, viewport->range.to), plot.x - 1, end));
    vp_painter_save_and_clip(painter, (VpRect){plot.x, 0, plot.width, plot.y + plot.height});
    vp_painter_tint(painter, (VpRect){0, plot.y, left, plot.height}, theme->background, 0.45);
    vp_painter_tint(painter, (VpRect){right, plot.y, end - right, plot.height}, theme->background,
                    0.45);
    vp_painter_tint(painter, (VpRect){left, 0, right - left, viewport->height}, theme->accent, 0.1);
    vp_painter_fill(painter, (VpRect){left, 0, 1, viewport->height}, theme->accent);
    vp_painter_fill(painter, (VpRect){right, 0, 1, viewport->height}, theme->accent);
    g_autofree char *length = vp_text_duration(
        MIN(viewport->range.to, viewport->timeline->span.to) - viewport->range.from);
    paint_tag(viewport, painter, length, (left + right) / 2, theme->accent);
    cairo_restore(painter->cr);
}

static void paint_mark(const VpTimelineViewport *viewport, VpSpan mark, VpPainter *painter)
{
    VpRect plot = vp_timeline_viewport_plot(viewport);
    double end = plot.x + plot.width, bottom = plot.y + plot.height;
    double left = floor(CLAMP(vp_timeline_viewport_x(viewport, mark.from), plot.x - 1, end)) - 1;
    double right = ceil(CLAMP(vp_timeline_viewport_x(viewport, mark.to), plot.x - 1, end));
    VpColor color = painter->theme->text;
    vp_painter_save_and_clip(painter, (VpRect){plot.x, 0, plot.width, bottom});
    vp_painter_fill(painter, (VpRect){left, plot.y - 2, right - left, 2}, color);
    vp_painter_fill(painter, (VpRect){left, plot.y - 2, 1, bottom}, color);
    vp_painter_fill(painter, (VpRect){right, plot.y - 2, 1, bottom}, color);
    g_autofree char *length = vp_text_duration(vp_span_length(mark));
    paint_tag(viewport, painter, length, (left + right) / 2, color);
    cairo_restore(painter->cr);
}

/* A line for each of a catch's triggers, where it was pulled. The chief one is named. */
static void paint_triggers(const VpTimelineViewport *viewport, VpPainter *painter)
{
    const VpProfile *profile = viewport->timeline->profile;
    const VpTrigger *chief = vp_trigger_find_chief(profile->triggers.at, profile->triggers.len);
    VpRect plot = vp_timeline_viewport_plot(viewport);
    for (guint32 i = 0; i <= profile->triggers.len && chief; i++) {
        const VpTrigger *trigger = i < profile->triggers.len ? &profile->triggers.at[i] : chief;
        double time = (double)vp_time_since_start(profile, trigger->to_ns);
        double x = MIN(round(vp_timeline_viewport_x(viewport, time)), plot.x + plot.width - 2);
        if (time < viewport->span.from || time > viewport->span.to)
            continue;
        vp_painter_tint(painter, (VpRect){x, plot.y - 4, trigger == chief ? 2 : 1, plot.height + 4},
                        painter->theme->alert, trigger == chief ? 1 : 0.5);
        g_autofree char *tag = g_strconcat("Trigger: ", vp_trigger_kind_name(chief->kind), NULL);
        if (i == profile->triggers.len)
            paint_tag(viewport, painter, tag, x, painter->theme->alert);
    }
}

void vp_timeline_paint_over(const VpTimelineViewport *viewport, VpPainter *painter, double x,
                            double y, gboolean show_focus)
{
    if (vp_timeline_viewport_is_empty(viewport))
        return;
    const VpTheme *theme = painter->theme;
    VpRect plot = vp_timeline_viewport_plot(viewport);
    if (vp_span_length(viewport->range) > 0)
        paint_range(viewport, painter);
    VpSpan mark = vp_timeline_viewport_mark_span(viewport);
    if (vp_span_length(mark) > 0 && mark.to > viewport->span.from && mark.from < viewport->span.to)
        paint_mark(viewport, mark, painter);
    paint_triggers(viewport, painter);

    const VpLane *lane = vp_timeline_viewport_lane_at(viewport, y);
    guint32 zone = vp_timeline_viewport_zone_at(viewport, x, y);
    vp_painter_save_and_clip(painter, lanes_area(viewport));
    if (zone != VP_NONE)
        vp_painter_outline(painter, vp_lane_zone_rect(viewport, lane, zone), 1, theme->text);
    else if (lane && lane->kind == VP_LANE_THREAD && x < plot.x)
        vp_painter_tint(painter, whole_row(viewport, lane), theme->text, 0.06);
    if (show_focus && viewport->focus != VP_NONE)
        vp_painter_outline(
            painter,
            whole_row(viewport, &g_array_index(viewport->timeline->lanes, VpLane, viewport->focus)),
            2, theme->accent);
    cairo_restore(painter->cr);

    if (x >= plot.x && !vp_rect_contains(vp_timeline_viewport_legend(viewport), x, y)) {
        g_autofree char *time =
            format_time(vp_timeline_viewport_time(viewport, x), pixel_time(viewport));
        vp_painter_tint(painter, (VpRect){floor(x), plot.y, 1, plot.height}, theme->text, 0.45);
        paint_tag(viewport, painter, time, x, theme->dim_text);
    }
}
