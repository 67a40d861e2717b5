#include "vp-flame-json.h"

#include "vp-flame-layout.h"
#include "vp-flame-style.h"
#include "vp-markup.h"

/* The layout of ever wider pages, for as long as the next is likely to stay within the limit. */
static GArray *lay_out_finely(const VpFigure *figure, guint most_frames)
{
    static const double widest = 1e9;
    if (figure->flame->tree->node_count <= most_frames)
        return vp_flame_layout(figure->flame, figure->span, widest);
    GArray *boxes = g_array_ref(figure->boxes);
    double width = figure->graph_width;
    while (boxes->len < most_frames / 2 && width < widest) {
        width *= boxes->len < most_frames / 16 ? 4 : 2;
        g_array_unref(boxes);
        boxes = vp_flame_layout(figure->flame, figure->span, width);
    }
    return boxes;
}

/* What frames have in common is written once, as a "kind". */
typedef struct {
    GString *text;
    GHashTable *indexes;
} Kinds;

static guint intern_kind(Kinds *kinds, const VpFigure *figure, guint32 node)
{
    const VpFlame *flame = figure->flame;
    const VpCallNode *call = &flame->tree->nodes[node];
    VpColors colors = figure->options.colors;
    VpColor light = vp_flame_node_color(flame, node, colors, vp_theme_get(figure->options.dark));
    VpFrameMark mark = vp_flame_node_mark(flame, node);
    g_autofree char *key = g_strdup_printf(
        "%x %x %x %x", call->function, call->function == VP_NONE ? call->thread : 0, light, mark);
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(kinds->indexes, key));
    if (index)
        return index - 1;
    index = g_hash_table_size(kinds->indexes);
    g_hash_table_insert(kinds->indexes, g_steal_pointer(&key), GUINT_TO_POINTER(index + 1));

    GString *out = kinds->text;
    g_autofree char *place = vp_flame_node_place(flame, node);
    g_string_append(out, index ? ",\n[" : "\n[");
    vp_markup_json_string(out, vp_call_tree_node_name(flame->tree, node));
    g_string_append_c(out, ',');
    vp_markup_json_string(out, vp_flame_node_label(flame, node));
    g_string_append_c(out, ',');
    vp_markup_json_string(out, place);
    g_string_append_printf(out, ",\"#%06x\",\"#%06x\",%d,%d]", light,
                           vp_flame_node_color(flame, node, colors, vp_theme_get(TRUE)), mark,
                           call->function != VP_NONE);
    return index;
}

static void append_frame(GString *out, const VpFlame *flame, guint32 node, guint32 parent,
                         guint kind)
{
    const VpCallNode *call = &flame->tree->nodes[node];
    g_string_append_printf(out,
                           "%s\n[%u,%u,%" G_GUINT64_FORMAT ",%" G_GUINT64_FORMAT
                           ",%" G_GUINT64_FORMAT ",%" G_GUINT64_FORMAT,
                           node ? "," : "", parent, kind, flame->offsets[node], call->total.period,
                           call->self.period, call->total.samples);
    if (flame->changes) {
        g_autofree char *change = vp_flame_node_change(flame, node);
        g_string_append_c(out, ',');
        vp_markup_json_string(out, change);
    }
    g_string_append_c(out, ']');
}

void vp_flame_json_append(GString *out, const VpFigure *figure, guint most_frames)
{
    const VpCallTree *tree = figure->flame->tree;
    g_autoptr(GArray) boxes = lay_out_finely(figure, most_frames);
    g_autoptr(GString) kind_text = g_string_new(NULL);
    g_autoptr(GHashTable) kind_indexes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Kinds kinds = {kind_text, kind_indexes};
    g_autofree guint32 *indexes = g_new0(guint32, tree->node_count);
    guint32 count = 0;
    const VpCallNode *zoom = &tree->nodes[figure->zoom];
    guint64 period_shown = 0;

    g_string_append(out, "<script type=\"application/json\">{\"frames\":[");
    for (guint i = 0; i < boxes->len; i++) {
        const VpFlameBox *box = &g_array_index(boxes, VpFlameBox, i);
        if (box->crowd)
            continue;
        indexes[box->node] = count++;
        period_shown += box->depth >= zoom->depth ? tree->nodes[box->node].self.period : 0;
        append_frame(out, figure->flame, box->node,
                     box->node ? indexes[tree->nodes[box->node].parent] : 0,
                     intern_kind(&kinds, figure, box->node));
    }
    g_string_append(out, "],\n\"kinds\":[");
    g_string_append_len(out, kind_text->str, kind_text->len);
    g_string_append_printf(
        out,
        "],\n\"home\":%u,\"complete\":%d,\"hanging\":%d,\"fluid\":%d,\"margin\":%d,\"top\":%d,"
        "\"rowHeight\":%d,\"search\":",
        indexes[figure->zoom], period_shown == zoom->total.period, vp_flame_hangs(figure->flame),
        figure->options.width == 0, VP_FIGURE_MARGIN, (int)figure->graph_top, VP_FIGURE_ROW_HEIGHT);
    vp_markup_json_string(out, figure->options.search ? figure->options.search : "");
    g_string_append(out, "}</script>\n");
}
