#include "vp-flame-viewport.h"

#include <math.h>

#define LONGEST_HISTORY 50
/* A tree of this size takes a few milliseconds, and most recordings' whole tree is smaller. */
#define LEAST_NODES 10000
#define SPARE_ZOOM 2

static const VpSpan whole = {0, 1};

/* A zoom in terms that outlast the tree. */
typedef struct {
    guint32 node;
    VpSpan part; /* of the node */
} Place;

VpFlameViewport *vp_flame_viewport_new(void)
{
    VpFlameViewport *viewport = g_new0(VpFlameViewport, 1);
    viewport->span = whole;
    viewport->selected = VP_NONE;
    viewport->boxes = g_array_new(FALSE, FALSE, sizeof(VpFlameBox));
    viewport->back = g_array_new(FALSE, FALSE, sizeof(Place));
    viewport->forward = g_array_new(FALSE, FALSE, sizeof(Place));
    vp_flame_viewport_resize(viewport, 1, 1, VP_DEFAULT_FONT_SIZE);
    return viewport;
}

void vp_flame_viewport_free(VpFlameViewport *viewport)
{
    g_clear_pointer(&viewport->flame, vp_flame_unref);
    g_array_unref(viewport->boxes);
    g_array_unref(viewport->back);
    g_array_unref(viewport->forward);
    g_free(viewport);
}

static gboolean has_frames(const VpFlameViewport *viewport)
{
    return viewport->flame && !vp_flame_is_empty(viewport->flame);
}

/* The row up to which the graph has nearly all of its wide plateaus. */
static guint32 plateau_depth(const VpFlame *flame)
{
    double left = 0;
    for (guint32 depth = 0; depth <= flame->tree->max_depth; depth++)
        left += flame->plateaus[depth];
    left *= 0.95;
    guint32 depth = 0;
    while (depth < flame->tree->max_depth && (left -= flame->plateaus[depth]) > 0)
        depth++;
    return depth;
}

/* The fewest rows to scroll away so that the next `room` hold most of the wide plateaus. */
static guint32 rows_to_skip(const VpFlame *flame, guint32 room)
{
    guint32 best = 0;
    double best_weight = 0;
    double weight = 0;
    for (guint32 top = 1; top <= flame->tree->max_depth; top++) {
        guint32 skip = top > room ? top - room : 0;
        weight += flame->plateaus[top] - flame->plateaus[skip];
        if (weight > best_weight * (skip ? 1.05 : 1)) {
            best = skip;
            best_weight = weight;
        }
    }
    return best;
}

/* Rows shrink to bring the plateaus into view, and only then does the graph scroll. */
static void frame_plateaus(VpFlameViewport *viewport)
{
    VpFlameRows *rows = &viewport->rows;
    double least = round(viewport->font_size * 1.3);
    double most = round(viewport->font_size * 1.75);
    rows->row_height = most;
    rows->scroll = 0;
    if (!has_frames(viewport) || rows->hanging)
        return;
    double fitting = floor(rows->height / (plateau_depth(viewport->flame) + 2));
    rows->row_height = CLAMP(fitting, least, most);
    guint32 room = MAX(rows->height / rows->row_height - 2, 1);
    rows->scroll = rows_to_skip(viewport->flame, room) * rows->row_height;
}

static void lay_out(VpFlameViewport *viewport)
{
    if (viewport->flame) {
        g_array_unref(viewport->boxes);
        viewport->boxes = vp_flame_layout(viewport->flame, viewport->span, viewport->rows.width);
    } else {
        g_array_set_size(viewport->boxes, 0);
    }
    if (!viewport->steered)
        frame_plateaus(viewport);
    viewport->rows.scroll = MIN(viewport->rows.scroll, vp_flame_viewport_most_scroll(viewport));
}

static Place current_place(const VpFlameViewport *viewport)
{
    VpSpan node = vp_flame_node_span(viewport->flame, viewport->zoom);
    return (Place){
        viewport->zoom,
        {vp_span_fraction(node, viewport->span.from), vp_span_fraction(node, viewport->span.to)}};
}

static void show_place(VpFlameViewport *viewport, Place place)
{
    VpSpan node = vp_flame_node_span(viewport->flame, place.node);
    if (!(vp_span_length(node) > 0)) {
        place = (Place){0, whole};
        node = whole;
    }
    viewport->zoom = place.node;
    viewport->span = (VpSpan){vp_span_at(node, place.part.from), vp_span_at(node, place.part.to)};
    lay_out(viewport);
}

static gboolean match_node(const VpFlame *to, const VpFlame *from, guint32 *node)
{
    guint32 depth = from->tree->nodes[*node].depth;
    *node = vp_call_tree_match(to->tree, from->tree, *node);
    return to->tree->nodes[*node].depth == depth;
}

static void match_place(const VpFlame *to, const VpFlame *from, Place *place)
{
    if (!match_node(to, from, &place->node))
        place->part = whole;
}

void vp_flame_viewport_set_flame(VpFlameViewport *viewport, const VpFlame *flame)
{
    g_autoptr(VpFlame) old = viewport->flame;
    Place place = {0, whole};
    if (old && flame && old->tree->flags == flame->tree->flags) {
        place = current_place(viewport);
        match_place(flame, old, &place);
        for (guint i = 0; i < viewport->back->len; i++)
            match_place(flame, old, &g_array_index(viewport->back, Place, i));
        for (guint i = 0; i < viewport->forward->len; i++)
            match_place(flame, old, &g_array_index(viewport->forward, Place, i));
        if (viewport->selected != VP_NONE && !match_node(flame, old, &viewport->selected))
            viewport->selected = VP_NONE;
    } else {
        g_array_set_size(viewport->back, 0);
        g_array_set_size(viewport->forward, 0);
        viewport->selected = VP_NONE;
        viewport->steered = viewport->drifting = FALSE;
    }

    viewport->flame = flame ? vp_flame_ref(flame) : NULL;
    viewport->rows.hanging = flame && vp_flame_hangs(flame);
    if (flame) {
        show_place(viewport, place);
    } else {
        viewport->zoom = 0;
        viewport->span = whole;
        lay_out(viewport);
    }
}

void vp_flame_viewport_resize(VpFlameViewport *viewport, double width, double height,
                              double font_size)
{
    viewport->rows.width = MAX(width, 1);
    viewport->rows.height = height;
    if (font_size != viewport->font_size) {
        viewport->font_size = font_size;
        frame_plateaus(viewport);
    }
    lay_out(viewport);
}

static void remember(VpFlameViewport *viewport)
{
    Place place = current_place(viewport);
    if (viewport->back->len == LONGEST_HISTORY)
        g_array_remove_index(viewport->back, 0);
    g_array_append_val(viewport->back, place);
    g_array_set_size(viewport->forward, 0);
    viewport->steered = TRUE;
    viewport->drifting = FALSE;
}

static void reveal_row(VpFlameViewport *viewport, guint32 depth)
{
    const VpFlameRows *rows = &viewport->rows;
    double most = (MAX(depth, 1) - 1) * rows->row_height;
    double least = (depth + 1) * rows->row_height - rows->height;
    vp_flame_viewport_scroll_to(viewport, MIN(MAX(rows->scroll, least), most));
}

void vp_flame_viewport_zoom_to(VpFlameViewport *viewport, guint32 node)
{
    if (!has_frames(viewport))
        return;
    Place place = current_place(viewport);
    if (place.node == node && vp_span_length(place.part) > 1 - 1e-9)
        return;
    remember(viewport);
    viewport->steered = node != 0;
    show_place(viewport, (Place){node, whole});
    if (node != 0)
        reveal_row(viewport, viewport->flame->tree->nodes[node].depth);
}

/* The outermost frame that is not narrower than the span. */
static guint32 covering_node(const VpFlame *flame, VpSpan span)
{
    double slack = vp_span_length(span) * 1e-6;
    guint32 covering = 0;
    for (guint32 node = 0;;) {
        guint32 index = vp_flame_seek_child(flame, node, span.from + slack);
        if (index == flame->first_child[node + 1])
            return covering;
        guint32 child = flame->children[index];
        if (vp_flame_node_span(flame, child).to < span.to - slack)
            return covering;
        if (flame->tree->nodes[child].total.period < flame->tree->nodes[node].total.period)
            covering = child;
        node = child;
    }
}

static void drift_to(VpFlameViewport *viewport, VpSpan span)
{
    if (span.from == viewport->span.from && span.to == viewport->span.to)
        return;
    if (!viewport->drifting)
        remember(viewport);
    viewport->drifting = TRUE;
    viewport->span = span;
    viewport->zoom = covering_node(viewport->flame, span);
    lay_out(viewport);
}

void vp_flame_viewport_zoom_by(VpFlameViewport *viewport, double factor, double x)
{
    if (!has_frames(viewport))
        return;
    const VpSelection *selection = viewport->flame->tree->selection;
    double samples = MAX((double)selection->total.samples,
                         (double)selection->total.period / selection->sampling_period);
    double one_sample = MAX(1 / MAX(samples, 1), 1e-9);
    drift_to(viewport,
             vp_span_zoom(viewport->span, factor, x / viewport->rows.width, one_sample, whole));
}

void vp_flame_viewport_pan(VpFlameViewport *viewport, double distance)
{
    if (has_frames(viewport) && distance != 0)
        drift_to(viewport, vp_span_pan(viewport->span, distance / viewport->rows.width, whole));
}

void vp_flame_viewport_reset(VpFlameViewport *viewport)
{
    vp_flame_viewport_zoom_to(viewport, 0);
    viewport->steered = FALSE;
    lay_out(viewport);
}

static void travel(VpFlameViewport *viewport, GArray *from, GArray *to)
{
    if (from->len == 0)
        return;
    Place here = current_place(viewport);
    Place there = g_array_index(from, Place, from->len - 1);
    g_array_append_val(to, here);
    g_array_set_size(from, from->len - 1);
    viewport->drifting = FALSE;
    viewport->steered = there.node != 0;
    show_place(viewport, there);
}

void vp_flame_viewport_go_back(VpFlameViewport *viewport)
{
    travel(viewport, viewport->back, viewport->forward);
}

void vp_flame_viewport_go_forward(VpFlameViewport *viewport)
{
    travel(viewport, viewport->forward, viewport->back);
}

gboolean vp_flame_viewport_is_zoomed(const VpFlameViewport *viewport)
{
    return viewport->zoom != 0 || vp_span_length(viewport->span) < 1;
}

VpCallTreeDetail vp_flame_viewport_detail(const VpFlameViewport *viewport)
{
    VpCallTreeDetail detail = {LEAST_NODES, viewport->rows.width * SPARE_ZOOM};
    if (has_frames(viewport)) {
        detail.pixels /= vp_span_length(current_place(viewport).part);
        detail.zoom_tree = viewport->flame->tree;
        detail.zoom_node = viewport->zoom;
    }
    return detail;
}

gboolean vp_flame_viewport_lacks_detail(const VpFlameViewport *viewport)
{
    if (!has_frames(viewport))
        return FALSE;
    const VpCallTree *tree = viewport->flame->tree;
    double pixel_period =
        vp_span_length(viewport->span) * (double)tree->nodes[0].total.period / viewport->rows.width;
    return (double)tree->cut_period > pixel_period;
}

double vp_flame_viewport_most_scroll(const VpFlameViewport *viewport)
{
    double height = vp_flame_layout_rows(viewport->boxes) * viewport->rows.row_height;
    return height > viewport->rows.height
               ? height + viewport->rows.row_height - viewport->rows.height
               : 0;
}

void vp_flame_viewport_scroll_to(VpFlameViewport *viewport, double scroll)
{
    viewport->steered = TRUE;
    viewport->rows.scroll = CLAMP(scroll, 0, vp_flame_viewport_most_scroll(viewport));
}

guint32 vp_flame_viewport_pick(const VpFlameViewport *viewport, double x, double y)
{
    if (!viewport->flame || y < 0 || y >= viewport->rows.height)
        return VP_NONE;
    return vp_flame_layout_pick(viewport->flame, viewport->span, viewport->rows.width, x,
                                vp_flame_rows_depth_at(&viewport->rows, y));
}

gboolean vp_flame_viewport_locate(const VpFlameViewport *viewport, guint32 node, VpRect *rect)
{
    if (!has_frames(viewport) || node == VP_NONE)
        return FALSE;
    VpFlameBox box =
        vp_flame_layout_box(viewport->flame, node, viewport->span, viewport->rows.width);
    *rect = vp_flame_rows_rect(&viewport->rows, &box);
    return box.width > 0;
}

void vp_flame_viewport_select(VpFlameViewport *viewport, guint32 node)
{
    viewport->selected = node;
}

/* How well a frame answers a step from `from`; 0 if it does not. */
static double step_merit(const VpFlameViewport *viewport, const VpFlameBox *from,
                         const VpFlameBox *box, VpFlameStep step)
{
    const VpCallNode *nodes = viewport->flame->tree->nodes;
    switch (step) {
    case VP_STEP_ROOTWARD:
        return box->node == nodes[from->node].parent;
    case VP_STEP_OUTWARD:
        return nodes[box->node].parent == from->node ? box->width : 0;
    case VP_STEP_LEFT:
        return box->depth == from->depth && box->x < from->x ? 1 / (from->x - box->x) : 0;
    case VP_STEP_RIGHT:
        return box->depth == from->depth && box->x > from->x ? 1 / (box->x - from->x) : 0;
    }
    return 0;
}

void vp_flame_viewport_step(VpFlameViewport *viewport, VpFlameStep step)
{
    VpRect rect;
    if (!has_frames(viewport))
        return;
    if (!vp_flame_viewport_locate(viewport, viewport->selected, &rect))
        viewport->selected = viewport->zoom;
    VpFlameBox from = vp_flame_layout_box(viewport->flame, viewport->selected, viewport->span,
                                          viewport->rows.width);
    double best = 0;
    for (guint i = 0; i < viewport->boxes->len; i++) {
        const VpFlameBox *box = &g_array_index(viewport->boxes, VpFlameBox, i);
        double merit = box->crowd ? 0 : step_merit(viewport, &from, box, step);
        if (merit > best) {
            best = merit;
            viewport->selected = box->node;
        }
    }
    reveal_row(viewport, viewport->flame->tree->nodes[viewport->selected].depth);
}
