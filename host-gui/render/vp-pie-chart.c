#include "vp-pie-chart.h"

#include "vp-selection-words.h"
#include "vp-text.h"

#include <math.h>

#define MARGIN 12
#define HOLE 0.62
/* Each page but the last shows this many children, and a wedge for the rest. */
#define PAGE (VP_PALETTE_SERIES - 1)

typedef struct {
    guint32 slice; /* VP_NONE for the others */
    guint32 count;
    VpCost cost;
    double from; /* in turns, clockwise from the top */
    double to;
} Wedge;

typedef struct {
    Wedge wedges[VP_PALETTE_SERIES];
    VpCost cost;
} Ring;

typedef struct {
    VpRect heading;
    VpRect first_row;
    double center_x;
    double center_y;
    double radius;
} Geometry;

int vp_pie_chart_wedge_count(const VpPieChart *chart)
{
    if (!chart->pie || chart->pie->slices[0].cost.period == 0)
        return 0;
    return MIN(chart->pie->slices[chart->open].child_count - chart->skipped, VP_PALETTE_SERIES);
}

static Ring make_ring(const VpPieChart *chart)
{
    const VpPieSlice *open = &chart->pie->slices[chart->open];
    Ring ring = {0};
    for (guint32 i = chart->skipped; i < open->child_count; i++) {
        Wedge *wedge = &ring.wedges[MIN(i - chart->skipped, PAGE)];
        wedge->slice = wedge->count++ ? VP_NONE : open->first_child + i;
        vp_cost_add(&wedge->cost, chart->pie->slices[open->first_child + i].cost);
        vp_cost_add(&ring.cost, chart->pie->slices[open->first_child + i].cost);
    }
    for (int i = 0; i < VP_PALETTE_SERIES; i++) {
        ring.wedges[i].from = i ? ring.wedges[i - 1].to : 0;
        ring.wedges[i].to = ring.wedges[i].from + vp_cost_share(ring.wedges[i].cost, ring.cost);
    }
    return ring;
}

static Geometry measure(const VpPieChart *chart)
{
    Geometry geometry = {{MARGIN, 4, chart->width - 2 * MARGIN, round(chart->font_size * 2.4)}};
    double top = geometry.heading.y + geometry.heading.height;
    double room = MAX(chart->height - top - MARGIN, 1);
    geometry.radius = MAX(MIN(room - 8, chart->width * 0.38) / 2, 1);
    geometry.center_x = MARGIN + 4 + geometry.radius;
    geometry.center_y = top + room / 2;
    double row = floor(MIN(room / VP_PALETTE_SERIES, chart->font_size * 2.3));
    double left = round(geometry.center_x + geometry.radius + 2 * MARGIN);
    geometry.first_row =
        (VpRect){left, round(geometry.center_y - row * vp_pie_chart_wedge_count(chart) / 2),
                 MIN(chart->width - left - MARGIN, chart->font_size * 48), row};
    return geometry;
}

static VpRect row_rect(const Geometry *geometry, int wedge)
{
    VpRect row = geometry->first_row;
    row.y += wedge * row.height;
    return row;
}

static gboolean can_go_back(const VpPieChart *chart)
{
    return chart->open != 0 || chart->skipped > 0;
}

void vp_pie_chart_set_pie(VpPieChart *chart, const VpPie *pie)
{
    chart->open = chart->pie && pie ? vp_pie_match(pie, chart->pie, chart->open) : 0;
    chart->pie = pie;
    if (!pie || chart->skipped >= pie->slices[chart->open].child_count)
        chart->skipped = 0;
    if (pie && chart->open == 0 && pie->slices[0].child_count == 1)
        chart->open = pie->slices[0].first_child;
}

int vp_pie_chart_pick(const VpPieChart *chart, double x, double y)
{
    int count = vp_pie_chart_wedge_count(chart);
    Geometry geometry = measure(chart);
    double distance = hypot(x - geometry.center_x, y - geometry.center_y) / geometry.radius;
    if (count == 0)
        return VP_PIE_NOTHING;
    if (distance < HOLE || vp_rect_contains(geometry.heading, x, y))
        return can_go_back(chart) ? VP_PIE_BACK : VP_PIE_NOTHING;

    Ring ring = make_ring(chart);
    double turn = fmod(atan2(x - geometry.center_x, geometry.center_y - y) / (2 * G_PI) + 1, 1);
    for (int i = 0; i < count; i++)
        if (vp_rect_contains(row_rect(&geometry, i), x, y) ||
            (distance <= 1 && turn < ring.wedges[i].to))
            return i;
    return VP_PIE_NOTHING;
}

guint32 vp_pie_chart_activate(VpPieChart *chart, int wedge)
{
    if (!chart->pie)
        return VP_NONE;
    if (wedge == VP_PIE_BACK && chart->skipped)
        chart->skipped -= PAGE;
    else if (wedge == VP_PIE_BACK && chart->open)
        chart->open = chart->pie->slices[chart->open].parent;
    if (wedge < 0 || wedge >= vp_pie_chart_wedge_count(chart))
        return VP_NONE;

    guint32 slice = make_ring(chart).wedges[wedge].slice;
    if (slice == VP_NONE) {
        chart->skipped += PAGE;
    } else if (chart->pie->slices[slice].level == VP_PIE_FUNCTION) {
        return chart->pie->slices[slice].id;
    } else {
        chart->open = slice;
        chart->skipped = 0;
    }
    return VP_NONE;
}

static gboolean is_unsampled(const VpPieChart *chart, Wedge wedge)
{
    return wedge.slice != VP_NONE && chart->pie->slices[wedge.slice].level >= VP_PIE_BINARY &&
           g_str_equal(chart->pie->slices[wedge.slice].name, VP_UNSAMPLED_LABEL);
}

static char *wedge_label(const VpPieChart *chart, Wedge wedge)
{
    return wedge.slice == VP_NONE ? vp_text_counted(wedge.count, "other")
                                  : vp_pie_label(chart->pie, wedge.slice);
}

VpCard *vp_pie_chart_card(const VpPieChart *chart, int index)
{
    Wedge wedge = make_ring(chart).wedges[index];
    g_autofree char *label = wedge_label(chart, wedge);
    const VpPieSlice *slices = chart->pie->slices;
    gboolean function = wedge.slice != VP_NONE && slices[wedge.slice].level == VP_PIE_FUNCTION;
    VpCard *card = vp_card_new(function ? slices[wedge.slice].name : label,
                               is_unsampled(chart, wedge) ? VP_UNSAMPLED_MEANING : NULL);
    vp_card_add_cost(card, "Of all", wedge.cost, chart->pie->selection);
    if (chart->skipped || slices[chart->open].cost.period < slices[0].cost.period)
        vp_card_add(card, "Of this ring", vp_text_share(wedge.to - wedge.from), NULL);
    return card;
}

static VpColor wedge_color(const VpPieChart *chart, const VpTheme *theme, Wedge wedge, int index)
{
    if (is_unsampled(chart, wedge))
        return theme->dim_text;
    return wedge.slice == VP_NONE ? vp_color_mix(theme->neutral, theme->dim_text, 0.3)
                                  : vp_palette_series(theme, index);
}

/* Between two fractions of the radius, with a gap of even width to each neighbour. */
static void paint_arc(VpPainter *painter, const Geometry *geometry, Wedge wedge, double inner,
                      double outer)
{
    double from = (wedge.from - 0.25) * 2 * G_PI;
    double to = (wedge.to - 0.25) * 2 * G_PI;
    inner *= geometry->radius;
    outer *= geometry->radius;
    double gap = wedge.to - wedge.from > 0.9999 ? 0 : MIN(1, (to - from) * inner / 4);
    cairo_new_path(painter->cr);
    cairo_arc(painter->cr, geometry->center_x, geometry->center_y, outer, from + gap / outer,
              to - gap / outer);
    cairo_arc_negative(painter->cr, geometry->center_x, geometry->center_y, inner, to - gap / inner,
                       from + gap / inner);
    cairo_fill(painter->cr);
}

static void paint_row(const VpPieChart *chart, VpPainter *painter, VpRect row, Wedge wedge,
                      VpColor color)
{
    g_autofree char *label = wedge_label(chart, wedge);
    g_autofree char *share = vp_text_share(vp_cost_share(wedge.cost, chart->pie->slices[0].cost));
    vp_painter_fill_rounded(painter, (VpRect){row.x + 8, round(row.y + row.height / 2 - 5), 10, 10},
                            5, color);
    VpRect text = {row.x + 26, row.y, row.width - 34, row.height};
    text.width -=
        8 + vp_painter_label(painter, share, text, VP_LABEL_RIGHT, painter->theme->dim_text);
    vp_painter_label(painter, label, text, VP_LABEL_SCOPED, painter->theme->text);
}

/* What the wedges are, and the way to them. */
static void paint_heading(const VpPieChart *chart, VpPainter *painter, VpRect rect)
{
    g_autoptr(GString) way = g_string_new(NULL);
    for (guint32 slice = chart->open; slice != 0; slice = chart->pie->slices[slice].parent) {
        g_autofree char *label = vp_pie_label(chart->pie, slice);
        g_string_prepend(way, way->len ? " › " : "");
        g_string_prepend(way, label);
    }
    if (chart->skipped)
        g_string_append_printf(way, "%safter the first %u", way->len ? ", " : "", chart->skipped);
    g_autofree char *title = g_strconcat(can_go_back(chart) ? "←  " : "",
                                         vp_pie_parts_name(chart->pie, chart->open), NULL);
    rect.x += 6;
    rect.width -= 12;
    double used = vp_painter_label(painter, title, rect, VP_LABEL_BOLD, painter->theme->text) + 10;
    rect.x += used;
    rect.width -= used;
    vp_painter_label(painter, way->str, rect, 0, painter->theme->dim_text);
}

void vp_pie_chart_paint(const VpPieChart *chart, VpPainter *painter)
{
    const VpTheme *theme = painter->theme;
    int count = vp_pie_chart_wedge_count(chart);
    if (count == 0) {
        g_autofree char *why =
            chart->pie ? vp_selection_word_emptiness(chart->pie->selection) : NULL;
        vp_painter_placeholder(painter, why ?: "", chart->width, chart->height);
        return;
    }
    Geometry geometry = measure(chart);
    Ring ring = make_ring(chart);
    paint_heading(chart, painter, geometry.heading);
    for (int i = 0; i < count; i++) {
        VpColor color = wedge_color(chart, theme, ring.wedges[i], i);
        vp_painter_set_color(painter, color, 1);
        paint_arc(painter, &geometry, ring.wedges[i], HOLE, 1);
        paint_row(chart, painter, row_rect(&geometry, i), ring.wedges[i], color);
    }

    g_autofree char *share = vp_text_share(vp_cost_share(ring.cost, chart->pie->slices[0].cost));
    g_autofree char *cost = vp_selection_word_cost(chart->pie->selection, ring.cost);
    double reach = geometry.radius * HOLE - 2;
    VpRect line = {geometry.center_x - reach, geometry.center_y - chart->font_size * 1.6, 2 * reach,
                   chart->font_size * 2};
    vp_painter_label(painter, share, line, VP_LABEL_LARGE | VP_LABEL_BOLD | VP_LABEL_CENTER,
                     theme->text);
    line.y += chart->font_size * 1.5;
    vp_painter_label(painter, cost, line, VP_LABEL_CENTER, theme->dim_text);
}

void vp_pie_chart_paint_highlight(const VpPieChart *chart, VpPainter *painter, int index)
{
    Geometry geometry = measure(chart);
    if (index == VP_PIE_NOTHING || index >= vp_pie_chart_wedge_count(chart))
        return;
    vp_painter_set_color(painter, painter->theme->text, 0.07);
    vp_painter_trace_rounded(
        painter, index == VP_PIE_BACK ? geometry.heading : row_rect(&geometry, index), 6);
    cairo_fill(painter->cr);
    if (index == VP_PIE_BACK)
        return;
    Wedge wedge = make_ring(chart).wedges[index];
    vp_painter_set_color(painter, wedge_color(chart, painter->theme, wedge, index), 0.5);
    paint_arc(painter, &geometry, wedge, 1 + 1 / geometry.radius, 1 + 6 / geometry.radius);
}
