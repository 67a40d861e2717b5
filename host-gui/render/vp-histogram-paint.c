#include "vp-histogram-paint.h"

#include "vp-span.h"
#include "vp-text.h"

#include <math.h>

/* The rare run is the one that matters, so it must show beside thousands. */
#define LOWEST_BAR 3

VpRect vp_histogram_plot(double width, double height, double font_size)
{
    double left = round(font_size * 4.8);
    double top = round(font_size * 2.6);
    return (VpRect){left, top, MAX(width - left - 16, 1),
                    MAX(height - top - round(font_size * 2.2), 1)};
}

static double x_of(const VpHistogram *histogram, VpRect plot, double ns)
{
    return round(plot.x + ns / histogram->bin_ns / histogram->bin_count * plot.width);
}

VpRect vp_histogram_column(const VpHistogram *histogram, VpRect plot, guint bin)
{
    double left = x_of(histogram, plot, (double)histogram->bin_ns * bin);
    double width = x_of(histogram, plot, (double)histogram->bin_ns * (bin + 1)) - left;
    return (VpRect){left, plot.y, width > 3 ? width - 1 : width, plot.height};
}

guint32 vp_histogram_pick(const VpHistogram *histogram, VpRect plot, double x, double y)
{
    if (histogram->total.runs == 0 || !vp_rect_contains(plot, x, y))
        return VP_NONE;
    return MIN((guint)((x - plot.x) / plot.width * histogram->bin_count), histogram->bin_count - 1);
}

static void paint_axes(const VpHistogram *histogram, VpPainter *painter, VpRect plot)
{
    const VpTheme *theme = painter->theme;
    double line = painter->font_size * 2;
    double bottom = plot.y + plot.height;
    guint64 runs_step = vp_round_step(MAX(histogram->tallest * line * 1.5 / plot.height, 1));
    for (guint64 runs = 0; runs <= histogram->tallest; runs += runs_step) {
        double y = round(bottom - plot.height * runs / histogram->tallest);
        g_autofree char *label = vp_text_count(runs);
        vp_painter_fill(painter, (VpRect){plot.x, y, plot.width, 1},
                        runs ? vp_color_mix(theme->rule, theme->background, 0.4) : theme->dim_text);
        vp_painter_label(painter, label, (VpRect){0, y - line / 2, plot.x - 8, line},
                         VP_LABEL_RIGHT, theme->dim_text);
    }

    double longest = (double)histogram->bin_ns * histogram->bin_count;
    double step = vp_round_step(MAX(longest * line * 3.5 / plot.width, 1));
    for (int i = 0; i * step < longest; i++) {
        double x = x_of(histogram, plot, i * step);
        g_autofree char *label = i ? vp_text_duration(i * step) : g_strdup("0");
        vp_painter_fill(painter, (VpRect){x, bottom, 1, 4}, theme->dim_text);
        if (x + vp_painter_measure(painter, label, 0) / 2 < plot.x + plot.width + 16)
            vp_painter_label(painter, label, (VpRect){x - 60, bottom + 2, 120, line},
                             VP_LABEL_CENTER, theme->dim_text);
    }
}

static void paint_bar(const VpHistogram *histogram, VpPainter *painter, VpRect column, guint64 runs,
                      VpColor color)
{
    double height = runs ? MAX(round(column.height * runs / histogram->tallest), LOWEST_BAR) : 0;
    vp_painter_fill(painter,
                    (VpRect){column.x, column.y + column.height - height, column.width, height},
                    color);
}

static void paint_budget(const VpHistogram *histogram, VpPainter *painter, VpRect plot)
{
    VpColor alert = painter->theme->alert;
    double x = x_of(histogram, plot, histogram->budget_ns);
    vp_painter_tint(painter, (VpRect){x, plot.y, plot.x + plot.width - x, plot.height}, alert,
                    0.06);
    vp_painter_fill(painter, (VpRect){x - 1, plot.y - 4, 1, plot.height + 4}, alert);

    g_autofree char *budget = vp_text_duration(histogram->budget_ns);
    g_autofree char *late = vp_text_count(histogram->total.late);
    g_autofree char *runs = vp_text_count(histogram->total.runs);
    g_autofree char *text = g_strdup_printf("Budget %s · %s of %s over it", budget, late, runs);
    VpRect label = {0, 0, vp_painter_measure(painter, text, 0), plot.y};
    label.x = MAX(MIN(x - label.width / 2, plot.x + plot.width - label.width), 0);
    vp_painter_label(painter, text, label, 0, alert);
}

void vp_histogram_paint(const VpHistogram *histogram, VpPainter *painter, double width,
                        double height)
{
    if (histogram->total.runs == 0) {
        vp_painter_placeholder(painter, "No runs", width, height);
        return;
    }
    VpRect plot = vp_histogram_plot(width, height, painter->font_size);
    paint_axes(histogram, painter, plot);
    if (histogram->budget_ns)
        paint_budget(histogram, painter, plot);
    for (guint i = 0; i < histogram->bin_count; i++) {
        VpRect column = vp_histogram_column(histogram, plot, i);
        paint_bar(histogram, painter, column, histogram->bins[i].runs,
                  vp_palette_series(painter->theme, 0));
        paint_bar(histogram, painter, column, histogram->bins[i].late, painter->theme->alert);
    }
}
