#include "vp-lane-paint.h"

#include "vp-state-paint.h"
#include "vp-text.h"

#include <math.h>

#define WAIT_HEIGHT 3
#define NARROWEST_LABELLED 26
#define LATE_MARK_WIDTH 5
#define PALE_FILL 0.18

/* A bar for each pixel, as high as the share that is covered. Equal neighbours are one rectangle.
 */
static void paint_coverage(const VpCoverage *coverage, VpSpan span, VpRect rect, VpPainter *painter,
                           VpColor color)
{
    if (!coverage->stretches)
        return;
    int columns = rect.width;
    double column_time = vp_span_length(span) / columns;
    double before = vp_coverage_until(coverage, span.from);
    double run_height = 0;
    for (int column = 0, run_start = 0; column <= columns; column++) {
        double until = vp_coverage_until(coverage, span.from + (column + 1) * column_time);
        double share = column < columns ? MIN((until - before) / column_time, 1) : 0;
        double height = share > 1e-6 ? MAX(round(share * rect.height), 1) : 0;
        before = until;
        if (height == run_height)
            continue;
        if (run_height > 0)
            cairo_rectangle(painter->cr, rect.x + run_start, rect.y + rect.height - run_height,
                            column - run_start, run_height);
        run_start = column;
        run_height = height;
    }
    vp_painter_set_color(painter, color, 1);
    cairo_fill(painter->cr);
}

static VpColor unsampled_color(const VpTheme *theme)
{
    return vp_color_mix(theme->dim_text, theme->background, 0.25);
}

static double column_sum(const VpSums *sums, VpSpan span, int column, int columns)
{
    return vp_sums_within(sums, (VpSpan){vp_span_at(span, (double)column / columns) + (column > 0),
                                         vp_span_at(span, (column + 1.0) / columns)});
}

static void paint_sums(const VpSums *sums, VpSpan span, VpRect rect, double most,
                       VpPainter *painter, VpColor color)
{
    for (int column = 0; sums->len && column < rect.width; column++) {
        double share = MIN(column_sum(sums, span, column, rect.width) / most, 1);
        double height = MAX(round(share * rect.height), MIN(WAIT_HEIGHT, rect.height));
        if (share > 0)
            cairo_rectangle(painter->cr, rect.x + column, rect.y + rect.height - height, 1, height);
    }
    vp_painter_set_color(painter, color, 1);
    cairo_fill(painter->cr);
}

/* A bar for what was allocated in each pixel's time. The highest in view fills the lane. */
static void paint_blocks(const VpThreadHistory *history, VpSpan span, VpRect rect,
                         VpPainter *painter)
{
    double most = 1;
    for (int column = 0; history->sums.len && column < rect.width; column++)
        most = fmax(most, column_sum(&history->sums, span, column, rect.width));
    VpColor color = vp_palette_series(painter->theme, 1);
    paint_sums(&history->sums, span, rect, most, painter,
               vp_color_mix(color, painter->theme->neutral, 0.8));
    paint_sums(&history->selected_sums, span, rect, most, painter, color);
}

/* The band below the states has what the filter picks from them, and what no sample stands for. */
static void paint_states(const VpTimeline *timeline, const VpThreadHistory *history, VpSpan span,
                         VpRect rect, VpPainter *painter)
{
    VpRect states = {rect.x, rect.y + 1, rect.width, rect.height - 3};
    VpRect band = {rect.x, states.y + states.height, rect.width, 2};
    if (timeline->is_narrowed) {
        states.height -= WAIT_HEIGHT;
        band = (VpRect){rect.x, band.y - WAIT_HEIGHT + 1, rect.width, WAIT_HEIGHT};
    }
    vp_state_paint_thread(timeline, history, span, states, painter);
    paint_coverage(&history->all[VP_COVER_UNSAMPLED], span, band, painter,
                   unsampled_color(painter->theme));
    paint_coverage(&history->selected[VP_COVER_WAITING], span, band, painter, painter->theme->text);
    paint_coverage(&history->selected[VP_COVER_RUNNING], span, band, painter, painter->theme->text);
    paint_sums(&history->selected_sums, span, band, 1, painter,
               vp_palette_series(painter->theme, 1));
}

static void paint_thread(const VpThreadHistory *history, VpSpan span, VpRect rect,
                         VpPainter *painter)
{
    const VpTheme *theme = painter->theme;
    VpColor running = vp_palette_series(theme, 0);
    VpColor waiting = vp_palette_series(theme, 1);
    VpColor unsampled = unsampled_color(theme);
    VpRect bars = {rect.x, rect.y + 3, rect.width, rect.height - 4};
    if (history->event->heap) {
        paint_blocks(history, span, bars, painter);
        return;
    }
    if (history->all[VP_COVER_WAITING].stretches) {
        bars.height -= WAIT_HEIGHT + 1;
        VpRect band = {rect.x, bars.y + bars.height + 1, rect.width, WAIT_HEIGHT};
        paint_coverage(&history->all[VP_COVER_WAITING], span, band, painter,
                       vp_color_mix(waiting, theme->background, 0.5));
        paint_coverage(&history->selected[VP_COVER_WAITING], span, band, painter, waiting);
        paint_coverage(&history->all[VP_COVER_UNSAMPLED_WAITING], span, band, painter, unsampled);
    }
    /* Upside down, so that it hangs beside the samples' bars and hides none of them. */
    cairo_save(painter->cr);
    cairo_translate(painter->cr, 0, 2 * bars.y + bars.height);
    cairo_scale(painter->cr, 1, -1);
    paint_coverage(&history->all[VP_COVER_UNSAMPLED], span, bars, painter,
                   vp_color_mix(unsampled, theme->background, 0.6));
    paint_coverage(&history->selected[VP_COVER_UNSAMPLED], span, bars, painter, unsampled);
    cairo_restore(painter->cr);
    paint_coverage(&history->all[VP_COVER_RUNNING], span, bars, painter,
                   vp_color_mix(running, theme->neutral, 0.8));
    paint_coverage(&history->selected[VP_COVER_RUNNING], span, bars, painter, running);
}

static VpRect span_rect(const VpTimelineViewport *viewport, VpRect lane, VpSpan span)
{
    double left = round(MAX(vp_timeline_viewport_x(viewport, span.from), lane.x - 4));
    double right = round(MIN(vp_timeline_viewport_x(viewport, span.to), lane.x + lane.width + 4));
    return (VpRect){left, lane.y + 1, MAX(right - left, 1), lane.height - 2};
}

VpRect vp_lane_zone_rect(const VpTimelineViewport *viewport, const VpLane *lane, guint32 zone)
{
    return span_rect(viewport, vp_timeline_viewport_lane_rect(viewport, lane),
                     vp_timeline_zone_span(viewport->timeline, zone));
}

/* What a tick has left is a line up to its deadline; what it overran is a bar in the alert colour.
 */
static void paint_budget(const VpTimelineViewport *viewport, VpRect lane, VpSpan span,
                         guint64 budget_ns, VpPainter *painter)
{
    double deadline = span.from + budget_ns;
    if (span.to > deadline) {
        VpRect over = span_rect(viewport, lane, (VpSpan){deadline, span.to});
        over.width = MAX(over.width, 2);
        vp_painter_fill(painter, over, painter->theme->alert);
        return;
    }
    VpRect left = span_rect(viewport, lane, (VpSpan){span.to, deadline});
    if (left.width < 12)
        return;
    VpColor color = vp_color_mix(painter->theme->dim_text, painter->theme->background, 0.4);
    vp_painter_fill(painter, (VpRect){left.x, floor(left.y + left.height / 2), left.width - 1, 1},
                    color);
    vp_painter_fill(painter, (VpRect){left.x + left.width - 2, left.y + 4, 1, left.height - 7},
                    color);
}

/* The time in which a tick was due and did not run is a thin bar in the alert colour. */
static void paint_delay(const VpTimelineViewport *viewport, VpRect lane, VpSpan delay,
                        VpPainter *painter)
{
    if (delay.to <= delay.from || delay.from > viewport->span.to || delay.to < viewport->span.from)
        return;
    VpRect rect = span_rect(viewport, lane, delay);
    vp_painter_fill(painter, (VpRect){rect.x, floor(rect.y + rect.height / 2) - 2, rect.width, 4},
                    painter->theme->alert);
}

static void paint_zone(const VpTimelineViewport *viewport, VpRect lane, guint32 id,
                       VpPainter *painter)
{
    const VpTheme *theme = painter->theme;
    const VpProfile *profile = viewport->timeline->profile;
    const VpZoneKind *kind = &profile->zone_kinds.at[profile->zones.at[id].kind];
    VpSpan span = vp_timeline_zone_span(viewport->timeline, id);
    gboolean tick = kind->budget_ns > 0;
    gboolean late = vp_profile_zone_is_late(profile, &profile->zones.at[id]);
    VpSpan reach = vp_timeline_zone_reach(viewport->timeline, id);
    if (late) {
        paint_delay(viewport, lane, (VpSpan){reach.from, span.from}, painter);
        paint_delay(viewport, lane, (VpSpan){span.to, reach.to}, painter);
    }
    if (span.from > viewport->span.to)
        return;
    VpRect whole = span_rect(viewport, lane, reach);
    if (late && viewport->timeline->has_states && whole.width < LATE_MARK_WIDTH) {
        whole.x -= floor((LATE_MARK_WIDTH - whole.width) / 2);
        whole.width = LATE_MARK_WIDTH;
        vp_painter_fill(painter, whole, theme->alert);
        return;
    }
    VpRect rect = span_rect(viewport, lane, span);
    rect.width -= rect.width > 3 ? 1 : 0;

    vp_painter_fill(painter, rect,
                    late   ? vp_color_mix(theme->alert, theme->background, 0.55)
                    : tick ? vp_color_mix(theme->neutral, theme->dim_text, 0.15)
                           : vp_palette_name(theme, kind->name));
    if (tick)
        paint_budget(viewport, lane, span, kind->budget_ns, painter);
    if (vp_profile_zone_overrun(profile, &profile->zones.at[id]))
        rect = span_rect(viewport, lane, (VpSpan){span.from, span.from + kind->budget_ns});
    if (rect.width < NARROWEST_LABELLED)
        return;
    g_autofree char *name = vp_text_printable(kind->flags & VP_ZONE_IS_FOUND ? "tick" : kind->name);
    VpRect text = {MAX(rect.x, lane.x) + 4, rect.y, 0, rect.height};
    text.width = rect.x + rect.width - text.x - 2;
    double used = vp_painter_label(painter, name, text, VP_LABEL_SCOPED, theme->text) + 7;
    if (text.width - used > painter->font_size * 5) {
        g_autofree char *duration = vp_text_duration(vp_span_length(span));
        vp_painter_label(painter, duration,
                         (VpRect){text.x + used, text.y, text.width - used, text.height}, 0,
                         vp_color_mix(theme->text, theme->dim_text, 0.5));
    }
}

/* One zone for each pixel at most. */
static void paint_zones(const VpTimelineViewport *viewport, const GArray *zones, VpRect lane,
                        VpPainter *painter)
{
    const VpTimeline *timeline = viewport->timeline;
    double pixel_time = vp_span_length(viewport->span) / lane.width;
    guint i = vp_timeline_seek_zone(timeline, zones, viewport->span.from);
    for (i -= i > 0; i < zones->len;) {
        guint32 zone = g_array_index(zones, guint32, i);
        VpSpan span = vp_timeline_zone_span(timeline, zone);
        paint_zone(viewport, lane, zone, painter);
        if (span.from > viewport->span.to)
            break;
        /* The last to start in this pixel may be a long one. */
        guint passed = vp_timeline_seek_zone(timeline, zones, span.from + pixel_time);
        i = MAX(i + 1, passed - 1);
    }
}

typedef struct {
    VpRect rect;
    VpSpan time;
    VpSpan values;
} Plot;

/* Level runs, joined by uprights that reach every value of their pixel. All are whole pixels, which
 * cairo fills far faster than it strokes a line. */
static void paint_series(const VpSeries *series, const Plot *plot, VpPainter *painter,
                         VpColor color, double fill_alpha)
{
    const VpPoint *points = (const VpPoint *)series->points->data;
    VpRect rect = plot->rect;
    double bottom = rect.y + rect.height;
    guint next = vp_series_seek(series, plot->time.from);
    g_autoptr(GArray) areas = g_array_new(FALSE, FALSE, sizeof(VpRect));
    for (int column = 0; column < rect.width; column++) {
        double until = vp_span_at(plot->time, (column + 1) / rect.width);
        double low = next ? points[next - 1].value : INFINITY;
        double high = next ? low : -INFINITY;
        for (; next < series->points->len && points[next].time <= until; next++) {
            low = MIN(low, points[next].value);
            high = MAX(high, points[next].value);
        }
        if (next == 0 || (series->limit && column % 6 >= 3))
            continue;
        double top = round(bottom - vp_span_fraction(plot->values, high) * rect.height);
        double base = round(bottom - vp_span_fraction(plot->values, low) * rect.height);
        cairo_rectangle(painter->cr, rect.x + column, top, 1, base - top + 1);
        VpRect area = {rect.x + column, base + 1, 1, bottom + 1 - base};
        if (fill_alpha > 0)
            g_array_append_val(areas, area);
    }
    vp_painter_set_color(painter, color, 1);
    cairo_fill(painter->cr);
    for (guint i = 0; i < areas->len; i++) {
        VpRect area = g_array_index(areas, VpRect, i);
        cairo_rectangle(painter->cr, area.x, area.y, area.width, area.height);
    }
    vp_painter_set_color(painter, color, fill_alpha);
    cairo_fill(painter->cr);
}

static void paint_gauge(const VpGauge *gauge, VpSpan span, VpRect rect, VpPainter *painter)
{
    enum {
        MOST_SERIES = 16
    };
    Plot plot = {
        {rect.x, rect.y + 4, rect.width, rect.height - 7}, span, {gauge->low, gauge->high}};
    if (plot.values.from >= plot.values.to)
        plot.values = (VpSpan){gauge->high - 1, gauge->high + 1};
    VpColor color = vp_palette_series(painter->theme, gauge->kind->hue);
    if (gauge->sum) {
        paint_series(gauge->sum, &plot, painter, color, PALE_FILL);
        return;
    }
    if (gauge->is_stacked) {
        for (guint i = gauge->series->len; i-- > 0;) {
            const VpSeries *layer = gauge->series->pdata[i];
            paint_series(layer, &plot, painter, vp_palette_series(painter->theme, layer->hue), 1);
        }
        return;
    }
    for (guint i = 0; i < MIN(gauge->series->len, MOST_SERIES); i++) {
        const VpSeries *series = gauge->series->pdata[i];
        paint_series(series, &plot, painter, series->limit ? painter->theme->alert : color,
                     i == 0 && !series->limit ? PALE_FILL : 0);
    }
}

void vp_lane_paint(const VpTimelineViewport *viewport, const VpLane *lane, VpPainter *painter)
{
    VpRect rect = vp_timeline_viewport_lane_rect(viewport, lane);
    vp_painter_save_and_clip(painter, rect);
    switch (lane->kind) {
    case VP_LANE_THREAD:
        if (lane->history->ribbon.len)
            paint_states(viewport->timeline, lane->history, viewport->span, rect, painter);
        else
            paint_thread(lane->history, viewport->span, rect, painter);
        break;
    case VP_LANE_CORE:
        vp_state_paint_core(viewport->timeline, lane->core, viewport->span,
                            (VpRect){rect.x, rect.y + 1, rect.width, rect.height - 3}, painter);
        break;
    case VP_LANE_ZONES:
        paint_zones(viewport, lane->zones, rect, painter);
        paint_zones(viewport, lane->late, rect, painter);
        break;
    case VP_LANE_GAUGE:
        paint_gauge(lane->gauge, viewport->span, rect, painter);
        break;
    }
    cairo_restore(painter->cr);
}
