/* Breadth first, through only the children that are in view. Neighbours under a pixel wide become
 * one crowd, which gets no children: widths of 40, 0.6, 0.7, 9 and 0.2 give a frame, a crowd of
 * two, and a frame. The last, a crowd that is itself too narrow, is left out. */
#include "vp-flame-layout.h"

VpFlameBox vp_flame_layout_box(const VpFlame *flame, guint32 node, VpSpan span, double width)
{
    VpSpan own = vp_flame_node_span(flame, node);
    double left = MAX(vp_span_fraction(span, own.from), 0) * width;
    double right = MIN(vp_span_fraction(span, own.to), 1) * width;
    return (VpFlameBox){node, flame->tree->nodes[node].depth, 0, 0, left, right - left};
}

static void end_crowd(GArray *boxes, VpFlameBox *crowd)
{
    if (crowd->width >= VP_FLAME_NARROWEST)
        g_array_append_val(boxes, *crowd);
    crowd->crowd = 0;
    crowd->width = 0;
}

static void add_children(GArray *boxes, const VpFlame *flame, guint32 node, VpSpan span,
                         double width)
{
    VpFlameBox crowd = {.node = node, .depth = flame->tree->nodes[node].depth + 1};
    guint32 end = flame->first_child[node + 1];
    for (guint32 i = vp_flame_seek_child(flame, node, span.from); i < end; i++) {
        VpFlameBox box = vp_flame_layout_box(flame, flame->children[i], span, width);
        if (box.x >= width)
            break;
        if (box.width >= VP_FLAME_NARROWEST) {
            end_crowd(boxes, &crowd);
            g_array_append_val(boxes, box);
        } else {
            if (crowd.crowd++ == 0) {
                crowd.first_child = i;
                crowd.x = box.x;
            }
            crowd.width += box.width;
        }
    }
    end_crowd(boxes, &crowd);
}

GArray *vp_flame_layout(const VpFlame *flame, VpSpan span, double width)
{
    GArray *boxes = g_array_new(FALSE, FALSE, sizeof(VpFlameBox));
    if (vp_flame_is_empty(flame) || !(vp_span_length(span) > 0))
        return boxes;
    VpFlameBox root = vp_flame_layout_box(flame, 0, span, width);
    g_array_append_val(boxes, root);
    /* The result is its own queue, so a stack of any depth needs no recursion. */
    for (guint i = 0; i < boxes->len; i++) {
        VpFlameBox box = g_array_index(boxes, VpFlameBox, i);
        if (!box.crowd)
            add_children(boxes, flame, box.node, span, width);
    }
    return boxes;
}

guint32 vp_flame_layout_rows(const GArray *boxes)
{
    return boxes->len ? g_array_index(boxes, VpFlameBox, boxes->len - 1).depth + 1 : 0;
}

guint32 vp_flame_layout_pick(const VpFlame *flame, VpSpan span, double width, double x,
                             guint32 depth)
{
    if (vp_flame_is_empty(flame) || x < 0 || x >= width)
        return VP_NONE;
    double position = vp_span_at(span, x / width);
    guint32 node = 0;
    for (guint32 level = 0; level < depth; level++) {
        guint32 child = vp_flame_seek_child(flame, node, position);
        if (child == flame->first_child[node + 1] ||
            vp_flame_layout_box(flame, node, span, width).width < VP_FLAME_NARROWEST)
            return VP_NONE;
        node = flame->children[child];
    }
    return node;
}
