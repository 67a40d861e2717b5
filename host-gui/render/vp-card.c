#include "vp-card.h"

#include "vp-text.h"

#include <math.h>

enum {
    COLUMNS = 3,
    PADDING = 9,
    COLUMN_GAP = 12,
    POINTER_GAP = 14,
    RADIUS = 7,
    SWATCH = 9,
    WIDEST_TITLE = 620,
};

static const VpLabelFlags column_flags[COLUMNS] = {0, VP_LABEL_BOLD | VP_LABEL_RIGHT, 0};

VpCard *vp_card_new(const char *title, const char *subtitle)
{
    VpCard *card = g_new0(VpCard, 1);
    card->title = vp_text_printable(title);
    card->subtitle = subtitle && *subtitle ? vp_text_printable(subtitle) : NULL;
    card->cells = g_ptr_array_new_with_free_func(g_free);
    return card;
}

void vp_card_free(VpCard *card)
{
    g_free(card->title);
    g_free(card->subtitle);
    g_ptr_array_unref(card->cells);
    g_free(card);
}

void vp_card_add(VpCard *card, const char *label, char *value, char *remark)
{
    g_ptr_array_add(card->cells, vp_text_printable(label));
    g_ptr_array_add(card->cells, value);
    g_ptr_array_add(card->cells, remark ? remark : g_strdup(""));
}

void vp_card_add_swatch(VpCard *card, guint hue)
{
    guint row = card->cells->len / COLUMNS - 1;
    if (row < VP_CARD_SWATCHES)
        card->swatches[row] = hue + 1;
}

void vp_card_add_cost(VpCard *card, const char *label, VpCost cost, const VpSelection *selection)
{
    g_autofree char *samples = vp_text_counted(cost.samples, "sample");
    g_autofree char *amount =
        cost.period ? vp_event_amount_text(vp_selection_event(selection), cost.period) : NULL;
    vp_card_add(card, label, vp_text_share(vp_cost_share(cost, selection->total)),
                g_strjoin(" · ", samples, amount, NULL));
}

char *vp_card_to_text(const VpCard *card)
{
    GString *text = g_string_new(card->title);
    if (card->subtitle)
        g_string_append_printf(text, ", %s", card->subtitle);
    for (guint i = 0; i < card->cells->len; i++) {
        const char *cell = card->cells->pdata[i];
        if (*cell)
            g_string_append_printf(text, "%s %s", i % COLUMNS == 1 ? "" : ",", cell);
    }
    return g_string_free(text, FALSE);
}

static void paint_sheet(VpPainter *painter, VpRect sheet)
{
    const VpTheme *theme = painter->theme;
    for (int spread = 1; spread <= 3; spread++) {
        VpRect shadow = {sheet.x - spread, sheet.y - spread + 1, sheet.width + 2 * spread,
                         sheet.height + 2 * spread};
        vp_painter_set_color(painter, 0, theme->dark ? 0.14 : 0.06);
        vp_painter_trace_rounded(painter, shadow, RADIUS + spread);
        cairo_fill(painter->cr);
    }
    vp_painter_fill_rounded(painter, sheet, RADIUS,
                            vp_color_mix(theme->background, 0xffffff, 0.09));
}

/* After the pointer if there is room, else before it. */
static double place(double pointer, double size, double room)
{
    double start = pointer + POINTER_GAP;
    if (start + size > room - 4)
        start = pointer - POINTER_GAP - size;
    return round(MAX(4, start));
}

void vp_card_paint(const VpCard *card, VpPainter *painter, double x, double y, double width,
                   double height)
{
    const VpTheme *theme = painter->theme;
    double line = round(painter->font_size * 1.45);
    double widest = MAX(MIN(WIDEST_TITLE, width - 4 * PADDING), 1);

    g_autoptr(PangoLayout) title = vp_painter_new_layout(painter, card->title, VP_LABEL_BOLD);
    pango_layout_set_width(title, widest * PANGO_SCALE);
    pango_layout_set_wrap(title, PANGO_WRAP_WORD_CHAR);
    pango_layout_set_height(title, MAX(height - 7 * line, line) * PANGO_SCALE);
    pango_layout_set_ellipsize(title, PANGO_ELLIPSIZE_END);
    int title_width = 0;
    int title_height = 0;
    pango_layout_get_pixel_size(title, &title_width, &title_height);

    double columns[COLUMNS] = {0};
    for (guint i = 0; i < card->cells->len; i++) {
        double cell = vp_painter_measure(painter, card->cells->pdata[i], column_flags[i % COLUMNS]);
        columns[i % COLUMNS] = MAX(columns[i % COLUMNS], cell);
    }
    double indent = 0;
    for (int i = 0; i < VP_CARD_SWATCHES; i++)
        indent = card->swatches[i] ? SWATCH + 6 : indent;
    double inner = MAX(title_width, indent + columns[0] + columns[1] + columns[2] +
                                        COLUMN_GAP * (columns[2] > 0 ? 2 : 1));
    if (card->subtitle)
        inner = MAX(inner, MIN(widest, vp_painter_measure(painter, card->subtitle, 0)));
    guint lines = card->cells->len / COLUMNS + (card->subtitle ? 1 : 0);

    VpRect sheet = {0, 0, ceil(inner) + 2 * PADDING, title_height + lines * line + 2 * PADDING};
    sheet.x = place(x, sheet.width, width);
    sheet.y = place(y, sheet.height, height);
    paint_sheet(painter, sheet);

    vp_painter_set_color(painter, theme->text, 1);
    cairo_move_to(painter->cr, sheet.x + PADDING, sheet.y + PADDING);
    pango_cairo_show_layout(painter->cr, title);
    VpRect row = {sheet.x + PADDING, sheet.y + PADDING + title_height + 1, inner, line};
    if (card->subtitle) {
        vp_painter_label(painter, card->subtitle, row, 0, theme->dim_text);
        row.y += line;
    }
    for (guint first = 0; first < card->cells->len; first += COLUMNS, row.y += line) {
        VpRect cell = {row.x + indent, row.y, row.width, row.height};
        guint swatch = first / COLUMNS < VP_CARD_SWATCHES ? card->swatches[first / COLUMNS] : 0;
        if (swatch)
            vp_painter_fill_rounded(
                painter, (VpRect){row.x, round(row.y + (line - SWATCH) / 2), SWATCH, SWATCH}, 2,
                vp_palette_series(theme, swatch - 1));
        for (guint column = 0; column < COLUMNS; column++, cell.x += cell.width + COLUMN_GAP) {
            cell.width = columns[column];
            vp_painter_label(painter, card->cells->pdata[first + column], cell,
                             column_flags[column], column == 1 ? theme->text : theme->dim_text);
        }
    }
}
