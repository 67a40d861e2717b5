#include "vp-svg-figure.h"

#include "vp-flame-json.h"
#include "vp-markup.h"
#include "vp-text.h"

/* The reader chooses the font, so this is the advance of a wide one. */
#define CHARACTER_WIDTH 7
#define BASELINE 13

/* An attribute, which every reader knows, and a variable for one who prefers the dark. */
static void append_fill(GString *out, VpColor first, VpColor dark)
{
    g_string_append_printf(out, " fill=\"#%06x\" style=\"--dark:#%06x\"", first, dark);
}

static void append_shape(GString *out, VpRect rect, VpColor first, VpColor dark, VpFrameMark mark)
{
    g_autofree char *start =
        g_strdup_printf("<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"2\"", (int)rect.x,
                        (int)rect.y, (int)rect.width, (int)rect.height);
    g_string_append(out, start);
    append_fill(out, first, dark);
    g_string_append(out, "/>");
    if (mark == VP_MARK_UNFINISHED || mark == VP_MARK_UNSAMPLED)
        g_string_append_printf(out, "%s fill=\"url(#%s)\"/>", start,
                               mark == VP_MARK_UNSAMPLED ? "gap" : "hatch");
    else if (mark == VP_MARK_INLINED && rect.width >= 12)
        g_string_append_printf(out, "<path d=\"M%d %dv5l-5-5z\" opacity=\".45\"/>",
                               (int)(rect.x + rect.width - 1), (int)rect.y + 1);
}

static void append_text(GString *out, double x, double y, const char *attributes, const char *text)
{
    g_string_append_printf(out, "<text x=\"%d\" y=\"%d\"%s>", (int)x, (int)y, attributes);
    vp_markup_text(out, text);
    g_string_append(out, "</text>");
}

static void append_legend(GString *out, const VpFigure *figure)
{
    g_autoptr(GArray) first = vp_flame_legend(figure->flame, figure->options.colors, figure->theme);
    g_autoptr(GArray) dark =
        vp_flame_legend(figure->flame, figure->options.colors, vp_theme_get(TRUE));
    VpRect swatch = {VP_FIGURE_MARGIN, figure->legend_top + 9, 12, 12};
    for (guint i = 0; i < first->len; i++) {
        const VpLegendEntry *entry = &g_array_index(first, VpLegendEntry, i);
        g_string_append(out, "<g class=\"legend-entry\">");
        append_shape(out, swatch, entry->color, g_array_index(dark, VpLegendEntry, i).color,
                     entry->mark);
        append_text(out, swatch.x + 17, swatch.y + 10, "", entry->label);
        g_string_append(out, "</g>\n");
        swatch.x += 31 + g_utf8_strlen(entry->label, -1) * CHARACTER_WIDTH;
    }
}

static void append_hatching(GString *out, const char *id, VpColor color)
{
    g_string_append_printf(
        out,
        "<pattern id=\"%s\" width=\"5\" height=\"5\""
        " patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\">"
        "<rect width=\"2\" height=\"5\" fill=\"#%06x\" opacity=\".3\"/></pattern>",
        id, color);
}

void vp_svg_figure_begin(GString *out, const VpFigure *figure, const char *attributes)
{
    int height = figure->graph_top + figure->rows.height + VP_FIGURE_MARGIN;
    g_string_append_printf(out,
                           "<svg%s class=\"flame\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\""
                           " font-family=\"system-ui, sans-serif\" font-size=\"%d\"",
                           attributes, (int)figure->width, height, (int)figure->width, height,
                           VP_DEFAULT_FONT_SIZE);
    append_fill(out, figure->theme->text, vp_theme_get(TRUE)->text);
    g_string_append(out, ">\n<defs>");
    append_hatching(out, "hatch", figure->theme->alert);
    append_hatching(out, "gap", figure->theme->dim_text);
    g_string_append(out, "</defs>\n<rect width=\"100%\" height=\"100%\"");
    append_fill(out, figure->theme->background, vp_theme_get(TRUE)->background);
    g_string_append(out, "/>\n");

    double y = VP_FIGURE_MARGIN + VP_FIGURE_TITLE_HEIGHT;
    append_text(out, VP_FIGURE_MARGIN, y - 7,
                " class=\"heading\" font-size=\"17\" font-weight=\"bold\"", figure->title);
    g_string_append(out, "\n<g");
    append_fill(out, figure->theme->dim_text, vp_theme_get(TRUE)->dim_text);
    g_string_append(out, ">\n");
    for (guint i = 0; i < figure->lines->len; i++, y += VP_FIGURE_LINE_HEIGHT)
        append_text(out, VP_FIGURE_MARGIN, y + BASELINE, "", figure->lines->pdata[i]);
    append_legend(out, figure);
    if (vp_flame_is_empty(figure->flame))
        append_text(out, figure->width / 2, figure->graph_top + BASELINE, " text-anchor=\"middle\"",
                    "No samples");
    g_string_append(out, "</g>\n");
}

/* NULL if there is no room. */
static char *fit_label(const char *label, double width)
{
    glong room = (width - 6) / CHARACTER_WIDTH;
    if (room < 3)
        return NULL;
    while (g_utf8_strlen(label, -1) > room && vp_text_drop_scope(label))
        label = vp_text_drop_scope(label);
    if (g_utf8_strlen(label, -1) <= room)
        return g_strdup(label);
    g_autofree char *head = g_utf8_substring(label, 0, room - 1);
    return g_strconcat(head, "…", NULL);
}

static void append_frame(GString *out, const VpFigure *figure, guint32 node, VpRect rect)
{
    const VpFlame *flame = figure->flame;
    const VpCallNode *nodes = flame->tree->nodes;
    VpFrameMark mark = vp_flame_node_mark(flame, node);
    g_autofree char *samples = vp_figure_describe_cost(flame->tree->selection, nodes[node].total);
    g_autofree char *share = vp_text_share(vp_cost_share(nodes[node].total, nodes[0].total));
    g_autofree char *title =
        g_strdup_printf("%s (%s, %s)%s", vp_call_tree_node_name(flame->tree, node), samples, share,
                        mark == VP_MARK_UNSAMPLED ? ". " VP_UNSAMPLED_MEANING : "");
    g_string_append(out, "<g class=\"frame\"><title>");
    vp_markup_text(out, title);
    g_string_append(out, "</title>");

    append_shape(out, rect, vp_flame_node_color(flame, node, figure->options.colors, figure->theme),
                 vp_flame_node_color(flame, node, figure->options.colors, vp_theme_get(TRUE)),
                 mark);
    g_autofree char *label = fit_label(vp_flame_node_label(flame, node), rect.width);
    if (label)
        append_text(out, rect.x + 4, rect.y + BASELINE,
                    nodes[node].inlined ? " font-style=\"italic\"" : "", label);
    g_string_append(out, "</g>\n");
}

/* For readers that run no script. flame.js replaces them. */
static void append_frames(GString *out, const VpFigure *figure)
{
    g_string_append_printf(out, "<g class=\"frames\" transform=\"translate(%d %d)\">\n",
                           VP_FIGURE_MARGIN, (int)figure->graph_top);
    for (guint i = 0; i < figure->boxes->len; i++) {
        const VpFlameBox *box = &g_array_index(figure->boxes, VpFlameBox, i);
        VpRect rect = vp_flame_rows_rect(&figure->rows, box);
        if (box->crowd)
            append_shape(out, rect, figure->theme->neutral, vp_theme_get(TRUE)->neutral,
                         VP_MARK_NONE);
        else
            append_frame(out, figure, box->node, rect);
    }
    g_string_append(out, "</g>\n");
}

void vp_svg_export(const VpSelection *selection, const VpPictureOptions *options, VpWriter *writer)
{
    g_autoptr(VpFigure) figure = vp_figure_new(selection, options, VP_FLAME_JSON_MOST_FRAMES);
    GString *out = g_string_append(writer->text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    vp_svg_figure_begin(out, figure, " xmlns=\"http://www.w3.org/2000/svg\"");
    vp_markup_style(out, figure->options.dark, (const char *[]){"flame.css", NULL});
    append_frames(out, figure);
    vp_flame_json_append(out, figure, VP_FLAME_JSON_MOST_FRAMES);
    g_string_append(out, "<script><![CDATA[\n");
    vp_markup_resource(out, "common.js");
    vp_markup_resource(out, "flame.js");
    g_string_append(out, "startFlameDocument();\n]]></script>\n</svg>\n");
}
