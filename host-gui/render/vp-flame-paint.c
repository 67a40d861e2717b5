#include "vp-flame-paint.h"

#include "vp-selection-words.h"
#include "vp-text.h"

#include <math.h>

enum {
    LABEL_INSET = 4,
    NARROWEST_LABELLED = 26,
    INLINE_MARK = 4,
    NARROWEST_WITH_GAP = 3,
    SWATCH = 12,
    SWATCH_GAP = 5,
    ENTRY_GAP = 16,
};

VpRect vp_flame_rows_rect(const VpFlameRows *rows, const VpFlameBox *box)
{
    double from_edge = box->depth ? box->depth * rows->row_height - round(rows->scroll) : 0;
    double left = round(box->x);
    double width = round(box->x + box->width) - left;
    return (VpRect){left,
                    rows->hanging ? from_edge : rows->height - from_edge - rows->row_height + 1,
                    width >= NARROWEST_WITH_GAP ? width - 1 : MAX(width, 1), rows->row_height - 1};
}

VpRect vp_flame_rows_scrolled(const VpFlameRows *rows)
{
    return (VpRect){0, rows->hanging ? rows->row_height : 0, rows->width,
                    MAX(rows->height - rows->row_height, 0)};
}

guint32 vp_flame_rows_depth_at(const VpFlameRows *rows, double y)
{
    double from_edge = rows->hanging ? y : rows->height - y;
    return from_edge < rows->row_height ? 0 : (from_edge + round(rows->scroll)) / rows->row_height;
}

/* Of whole pixels only: curves and slopes cost ten times as much. */
static void paint_shape(VpPainter *painter, VpRect rect, VpColor color, VpFrameMark mark)
{
    vp_painter_fill(painter, rect, color);
    if (mark == VP_MARK_UNFINISHED) {
        vp_painter_hatch(painter, rect, painter->theme->alert);
    } else if (mark == VP_MARK_UNSAMPLED) {
        vp_painter_hatch(painter, rect, painter->theme->dim_text);
    } else if (mark == VP_MARK_INLINED && rect.width >= SWATCH) {
        vp_painter_set_color(painter, vp_color_mix(color, painter->theme->text, 0.45), 1);
        for (int row = 0; row < INLINE_MARK; row++)
            cairo_rectangle(painter->cr, rect.x + rect.width - 1 - INLINE_MARK + row,
                            rect.y + 1 + row, INLINE_MARK - row, 1);
        cairo_fill(painter->cr);
    }
}

/* Whether a match is in the crowd, or beyond it, where no frame shows it. */
static gboolean crowd_has_match(const VpFlameScene *scene, const VpFlameBox *box)
{
    for (guint32 i = 0; i < box->crowd; i++)
        if (scene->search->nodes[scene->flame->children[box->first_child + i]])
            return TRUE;
    return FALSE;
}

static void paint_crowd(const VpFlameScene *scene, VpPainter *painter, const VpFlameBox *box,
                        VpRect rect)
{
    const VpTheme *theme = painter->theme;
    VpColor color = vp_flame_node_color(scene->flame, scene->flame->children[box->first_child],
                                        scene->colors, theme);
    double paleness = 0.5;
    if (scene->search && crowd_has_match(scene, box))
        color = theme->match;
    else if (scene->search)
        paleness = 0.8;
    vp_painter_fill(painter, rect, vp_color_mix(color, theme->background, paleness));
}

/* The name, and the share too if it fits and is not just its caller's again. */
static void paint_label(const VpFlameScene *scene, VpPainter *painter, guint32 node, VpRect rect,
                        VpColor fill, VpColor ink)
{
    const VpCallNode *nodes = scene->flame->tree->nodes;
    const char *label = vp_flame_node_label(scene->flame, node);
    VpLabelFlags flags = VP_LABEL_SCOPED | (nodes[node].inlined ? VP_LABEL_ITALIC : 0);
    rect.x += LABEL_INSET;
    rect.width -= LABEL_INSET + 2;
    double used = vp_painter_label(painter, label, rect, flags, ink);
    if (node == 0 || nodes[node].total.period == nodes[nodes[node].parent].total.period ||
        rect.width - used < painter->font_size * 6)
        return;
    g_autofree char *share = vp_text_share(vp_cost_share(nodes[node].total, nodes[0].total));
    rect.x += used + painter->font_size * 0.6;
    rect.width -= used + painter->font_size * 0.6;
    vp_painter_label(painter, share, rect, 0, vp_color_mix(ink, fill, 0.35));
}

static void paint_frame(const VpFlameScene *scene, VpPainter *painter, const VpFlameBox *box,
                        VpRect rect)
{
    const VpTheme *theme = painter->theme;
    VpColor fill = vp_flame_node_color(scene->flame, box->node, scene->colors, theme);
    VpColor ink = theme->text;
    if (scene->search && scene->search->nodes[box->node] & VP_MATCH_HERE) {
        fill = theme->match;
    } else if (scene->search || box->depth < scene->zoom_depth) {
        fill = vp_color_mix(fill, theme->background, 0.6);
        ink = vp_color_mix(theme->dim_text, theme->text, 0.25);
    }
    paint_shape(painter, rect, fill, vp_flame_node_mark(scene->flame, box->node));
    if (rect.width >= NARROWEST_LABELLED)
        paint_label(scene, painter, box->node, rect, fill, ink);
    if (scene->marked_function != VP_NONE &&
        scene->flame->tree->nodes[box->node].function == scene->marked_function)
        vp_painter_outline(painter, rect, 1, theme->text);
}

static void paint_root(const VpFlameScene *scene, VpPainter *painter)
{
    const VpFlameRows *rows = &scene->rows;
    const VpFlameBox *root = &g_array_index(scene->boxes, VpFlameBox, 0);
    VpRect rect = vp_flame_rows_rect(rows, root);
    paint_frame(scene, painter, root, rect);

    const VpCallTree *tree = scene->flame->tree;
    g_autofree char *cost = vp_selection_word_cost(tree->selection, tree->nodes[0].total);
    g_autofree char *hidden = vp_text_counted(round(rows->scroll / rows->row_height), "level");
    g_autofree char *note = rows->scroll >= rows->row_height / 2
                                ? g_strdup_printf("%s scrolled out of view · %s", hidden, cost)
                                : g_strdup(cost);
    VpRect room = {rect.x + 40, rect.y, rect.width - 40 - LABEL_INSET, rect.height};
    vp_painter_label(painter, note, room, VP_LABEL_RIGHT,
                     vp_color_mix(painter->theme->dim_text, painter->theme->text, 0.4));

    for (int step = 0; rows->scroll >= 1 && step < 6; step++) {
        double y = rows->hanging ? rows->row_height + step : rect.y - 2 - step;
        vp_painter_tint(painter, (VpRect){0, y, rows->width, 1}, 0, 0.04 * (6 - step));
    }
}

void vp_flame_paint(const VpFlameScene *scene, VpPainter *painter)
{
    const VpFlameRows *rows = &scene->rows;
    if (scene->boxes->len == 0) {
        g_autofree char *why = vp_selection_word_emptiness(scene->flame->tree->selection);
        vp_painter_placeholder(painter, why, rows->width, rows->height);
        return;
    }
    VpRect area = vp_flame_rows_scrolled(rows);
    vp_painter_save_and_clip(painter, area);
    for (guint i = 1; i < scene->boxes->len; i++) {
        const VpFlameBox *box = &g_array_index(scene->boxes, VpFlameBox, i);
        VpRect rect = vp_flame_rows_rect(rows, box);
        if (rect.y + rect.height <= area.y || rect.y >= area.y + area.height)
            continue;
        if (box->crowd)
            paint_crowd(scene, painter, box, rect);
        else
            paint_frame(scene, painter, box, rect);
    }
    cairo_restore(painter->cr);
    paint_root(scene, painter);
}

static double entry_width(VpPainter *painter, const VpLegendEntry *entry)
{
    return SWATCH + SWATCH_GAP + ceil(vp_painter_measure(painter, entry->label, 0)) + ENTRY_GAP;
}

void vp_flame_paint_legend(const VpFlame *flame, VpColors colors, VpPainter *painter, VpRect rect)
{
    g_autoptr(GArray) legend = vp_flame_legend(flame, colors, painter->theme);
    double needed = -ENTRY_GAP;
    for (guint i = 0; i < legend->len; i++)
        needed += entry_width(painter, &g_array_index(legend, VpLegendEntry, i));
    for (guint i = legend->len; needed > rect.width && i-- > 1;) {
        if (g_array_index(legend, VpLegendEntry, i).mark == VP_MARK_NONE) {
            needed -= entry_width(painter, &g_array_index(legend, VpLegendEntry, i));
            g_array_remove_index(legend, i);
        }
    }

    double x = rect.x;
    for (guint i = 0; i < legend->len; i++) {
        const VpLegendEntry *entry = &g_array_index(legend, VpLegendEntry, i);
        VpRect swatch = {x, round(rect.y + (rect.height - SWATCH) / 2), SWATCH, SWATCH};
        VpRect text = {x + SWATCH + SWATCH_GAP, rect.y, 0, rect.height};
        text.width = rect.x + rect.width - text.x;
        paint_shape(painter, swatch, entry->color, entry->mark);
        vp_painter_label(painter, entry->label, text, 0, painter->theme->dim_text);
        x += entry_width(painter, entry);
    }
}
