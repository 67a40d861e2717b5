#include "vp-flame-json.h"

#include "vp-id-index.h"
#include "vp-markup.h"

enum {
    FRAME_NUMBERS = 6
};

/* The layout of ever wider pages, for as long as the next is likely to stay within the limit. */
static GArray *lay_out_finely(const VpFigure *figure, guint most_frames)
{
    static const double widest = 1e9;
    if (figure->flame->tree->node_count <= most_frames)
        return vp_flame_layout(figure->flame, figure->span, widest);
    GArray *boxes = g_array_ref(figure->boxes);
    double width = figure->rows.width;
    while (boxes->len < most_frames / 2 && width < widest) {
        width *= boxes->len < most_frames / 16 ? 4 : 2;
        g_array_unref(boxes);
        boxes = vp_flame_layout(figure->flame, figure->span, width);
    }
    return boxes;
}

/* What frames have in common is written once, as a "kind". */
typedef struct {
    guint32 function;
    guint32 thread;
    VpColor change; /* the colour in a differential graph, where the function does not tell it */
    VpFrameMark mark;
} Kind;

typedef struct {
    GString *text;
    VP_TABLE(Kind) all;
    VpIdIndex index;
} Kinds;

static gboolean same_kind(gconstpointer kinds, guint32 id, gconstpointer wanted)
{
    return memcmp(&((const Kinds *)kinds)->all.at[id], wanted, sizeof(Kind)) == 0;
}

static guint intern_kind(Kinds *kinds, const VpFigure *figure, guint32 node)
{
    const VpFlame *flame = figure->flame;
    const VpCallNode *call = &flame->tree->nodes[node];
    VpColors colors = figure->options.colors;
    Kind kind = {call->function, call->function == VP_NONE ? call->thread : 0,
                 flame->changes ? vp_flame_node_color(flame, node, colors, figure->theme) : 0,
                 vp_flame_node_mark(flame, node)};
    guint index =
        vp_id_index_intern(&kinds->index, vp_id_hash(kind.function, kind.thread ^ kind.change),
                           same_kind, kinds, &kind, kinds->all.len);
    if (index < kinds->all.len)
        return index;
    vp_table_add(kinds->all, kind);

    GString *out = kinds->text;
    g_autofree char *place = vp_flame_node_place(flame, node);
    g_string_append(out, index ? ",\n[" : "\n[");
    vp_markup_json_string(out, vp_call_tree_node_name(flame->tree, node));
    g_string_append_c(out, ',');
    vp_markup_json_string(out, vp_flame_node_label(flame, node));
    g_string_append_c(out, ',');
    vp_markup_json_string(out, place);
    g_string_append_printf(out, ",\"#%06x\",\"#%06x\",%d,%d]",
                           vp_flame_node_color(flame, node, colors, figure->theme),
                           vp_flame_node_color(flame, node, colors, vp_theme_get(TRUE)), kind.mark,
                           call->function != VP_NONE);
    return index;
}

/* With printf, these numbers take a tenth of the time from a file to its SVG. */
static void append_numbers(GString *out, const guint64 numbers[FRAME_NUMBERS])
{
    char text[FRAME_NUMBERS * sizeof "18446744073709551615"];
    char *end = text + sizeof text, *at = end;
    for (int i = FRAME_NUMBERS; i-- > 0;) {
        guint64 rest = numbers[i];
        do
            *--at = (char)('0' + rest % 10);
        while (rest /= 10);
        *--at = i ? ',' : '[';
    }
    g_string_append_len(out, at, end - at);
}

static void append_frame(GString *out, const VpFlame *flame, guint32 node, guint32 parent,
                         guint kind)
{
    const VpCallNode *call = &flame->tree->nodes[node];
    g_string_append(out, node ? ",\n" : "\n");
    append_numbers(out, (const guint64[]){parent, kind, flame->offsets[node], call->total.period,
                                          call->self.period, call->total.samples});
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
    Kinds kinds = {kind_text};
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
    g_free(kinds.all.at);
    vp_id_index_clear(&kinds.index);
    g_string_append(out, "],\n\"kinds\":[");
    g_string_append_len(out, kind_text->str, kind_text->len);
    g_string_append_printf(
        out,
        "],\n\"home\":%u,\"complete\":%d,\"hanging\":%d,\"fluid\":%d,\"margin\":%d,\"top\":%d,"
        "\"rowHeight\":%d,\"noun\":\"%s\",\"search\":",
        indexes[figure->zoom], period_shown == zoom->total.period, vp_flame_hangs(figure->flame),
        figure->options.width == 0, VP_FIGURE_MARGIN, (int)figure->graph_top, VP_FIGURE_ROW_HEIGHT,
        vp_figure_noun(tree->selection));
    vp_markup_json_string(out, figure->options.search ? figure->options.search : "");
    g_string_append(out, "}</script>\n");
}
