#include "vp-call-tree.h"

#include "vp-id-index.h"

enum {
    ROOT = 0
};

typedef struct {
    VP_TABLE(VpCallNode) nodes;
    VpIdIndex index;
} Builder;

static Builder builder_make(void)
{
    Builder builder = {0};
    VpCallNode root = {VP_NONE, VP_NONE, VP_NONE, VP_NONE, VP_NONE};
    vp_table_add(builder.nodes, root);
    return builder;
}

static gboolean same_node(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const VpCallNode *a = (const VpCallNode *)table + id, *b = wanted;
    return a->parent == b->parent && a->function == b->function && a->thread == b->thread;
}

/* The id of the node that equals `node`, else the next free one. Most nodes have one child at most,
 * so only the others go into the index; until the tree is linked, next_sibling holds that first. */
static guint32 find_node(Builder *builder, const VpCallNode *node)
{
    guint32 *first = &builder->nodes.at[node->parent].next_sibling;
    if (*first == VP_NONE)
        return *first = builder->nodes.len;
    if (same_node(builder->nodes.at, *first, node))
        return *first;
    guint32 hash = vp_id_hash(node->parent, (guint64)node->thread << 32 | node->function);
    return vp_id_index_intern(&builder->index, hash, same_node, builder->nodes.at, node,
                              builder->nodes.len);
}

static guint32 add_child(Builder *builder, guint32 parent, guint32 function, guint32 thread,
                         gboolean inlined)
{
    VpCallNode node = {parent, VP_NONE, VP_NONE, function, thread, 0, inlined};
    guint32 id = find_node(builder, &node);
    if (id < builder->nodes.len) {
        builder->nodes.at[id].inlined &= inlined;
        return id;
    }
    node.depth = builder->nodes.at[parent].depth + 1;
    return vp_table_add(builder->nodes, node);
}

static guint32 add_top(Builder *builder, guint32 thread)
{
    return thread == VP_NONE ? ROOT : add_child(builder, ROOT, VP_NONE, thread, FALSE);
}

/* Indexes of the buckets, each thread's together. */
static guint32 *buckets_by_thread(const VpSelection *selection)
{
    g_autofree guint32 *starts = g_new0(guint32, selection->profile->threads.len + 1);
    for (guint32 i = 0; i < selection->bucket_count; i++)
        starts[selection->buckets[i].thread + 1]++;
    for (guint32 thread = 1; thread < selection->profile->threads.len; thread++)
        starts[thread] += starts[thread - 1];
    guint32 *order = g_new0(guint32, selection->bucket_count);
    for (guint32 i = 0; i < selection->bucket_count; i++)
        order[starts[selection->buckets[i].thread]++] = i;
    return order;
}

/* Visits each stack once a thread: a bucket climbs only until it meets a stack with a node. */
static Builder build_top_down(const VpSelection *selection, gboolean by_thread)
{
    const VpProfile *profile = selection->profile;
    Builder builder = builder_make();
    g_autofree guint32 *order = buckets_by_thread(selection);
    g_autofree guint32 *node_of_stack = g_new0(guint32, profile->stacks.len);
    VP_TABLE(guint32) path = {0};

    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[order[i]];
        guint32 thread = by_thread ? bucket->thread : VP_NONE;
        /* Nodes of earlier threads, and the 0 of an unvisited stack, come before this one. */
        guint32 top = add_top(&builder, thread);
        guint32 stack = bucket->stack;
        for (; stack != VP_NONE && node_of_stack[stack] <= top;
             stack = vp_selection_caller(selection, stack))
            vp_table_add(path, stack);

        guint32 node = stack == VP_NONE ? top : node_of_stack[stack];
        while (path.len) {
            stack = path.at[--path.len];
            const VpFrame *frame = vp_profile_stack_frame(profile, stack);
            node = add_child(&builder, node, frame->function, thread,
                             (frame->flags & VP_FRAME_INLINED) != 0);
            node_of_stack[stack] = node;
        }
        vp_cost_add(&builder.nodes.at[node].self, bucket->cost);
    }
    g_free(path.at);
    vp_id_index_clear(&builder.index);
    return builder;
}

static Builder invert(const Builder *top_down)
{
    Builder builder = builder_make();
    const VpCallNode *nodes = top_down->nodes.at;
    for (guint32 leaf = ROOT; leaf < top_down->nodes.len; leaf++) {
        if (!nodes[leaf].self.samples && !nodes[leaf].self.period)
            continue;
        guint32 node = add_top(&builder, nodes[leaf].thread);
        for (const VpCallNode *from = &nodes[leaf]; from->function != VP_NONE;
             from = &nodes[from->parent])
            node = add_child(&builder, node, from->function, from->thread, from->inlined);
        vp_cost_add(&builder.nodes.at[node].self, nodes[leaf].self);
    }
    vp_id_index_clear(&builder.index);
    return builder;
}

static int compare_siblings(gconstpointer a, gconstpointer b, gpointer data)
{
    const VpCallTree *tree = data;
    guint32 first = *(const guint32 *)a, second = *(const guint32 *)b;
    int by_cost = VP_COMPARE(tree->nodes[second].total.period, tree->nodes[first].total.period);
    return by_cost
               ? by_cost
               : strcmp(vp_call_tree_node_name(tree, first), vp_call_tree_node_name(tree, second));
}

static void sort_children(VpCallTree *tree, VpCallNode *parent, GArray *children)
{
    g_array_set_size(children, 0);
    for (guint32 id = parent->first_child; id != VP_NONE; id = tree->nodes[id].next_sibling)
        g_array_append_val(children, id);
    g_array_sort_with_data(children, compare_siblings, tree);
    guint32 *link = &parent->first_child;
    for (guint i = 0; i < children->len; i++) {
        *link = g_array_index(children, guint32, i);
        link = &tree->nodes[*link].next_sibling;
    }
    *link = VP_NONE;
}

/* Children come after their parent, so going backwards each node is complete when reached. */
static void sum_and_link(VpCallTree *tree)
{
    g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 id = tree->node_count; id-- > ROOT;) {
        VpCallNode *node = &tree->nodes[id];
        vp_cost_add(&node->total, node->self);
        tree->max_depth = MAX(tree->max_depth, node->depth);
        if (node->first_child != VP_NONE && tree->nodes[node->first_child].next_sibling != VP_NONE)
            sort_children(tree, node, children);
        if (id == ROOT) {
            node->next_sibling = VP_NONE;
            break;
        }
        VpCallNode *parent = &tree->nodes[node->parent];
        vp_cost_add(&parent->total, node->total);
        node->next_sibling = parent->first_child;
        parent->first_child = id;
    }
}

VpCallTree *vp_call_tree_new(const VpSelection *selection, VpCallTreeFlags flags)
{
    Builder builder = build_top_down(selection, flags & VP_CALL_TREE_BY_THREAD);
    if (flags & VP_CALL_TREE_INVERTED) {
        Builder top_down = builder;
        builder = invert(&top_down);
        g_free(top_down.nodes.at);
    }

    VpCallTree *tree = g_atomic_rc_box_new0(VpCallTree);
    tree->selection = vp_selection_ref(selection);
    tree->flags = flags;
    tree->nodes = builder.nodes.at;
    tree->node_count = builder.nodes.len;
    sum_and_link(tree);
    return tree;
}

VpCallTree *vp_call_tree_ref(const VpCallTree *tree)
{
    return g_atomic_rc_box_acquire((VpCallTree *)tree);
}

static void clear_tree(gpointer data)
{
    VpCallTree *tree = data;
    vp_selection_unref(tree->selection);
    g_free(tree->nodes);
}

void vp_call_tree_unref(VpCallTree *tree)
{
    g_atomic_rc_box_release_full(tree, clear_tree);
}

const char *vp_call_tree_node_name(const VpCallTree *tree, guint32 node)
{
    const VpProfile *profile = tree->selection->profile;
    const VpCallNode *at = &tree->nodes[node];
    if (at->function != VP_NONE)
        return profile->functions.at[at->function].name;
    return at->thread != VP_NONE ? profile->threads.at[at->thread].name : "all";
}

static gint32 node_tid(const VpCallTree *tree, guint32 node)
{
    guint32 thread = tree->nodes[node].thread;
    return thread == VP_NONE ? -1 : tree->selection->profile->threads.at[thread].tid;
}

/* Threads may share a name, so the one with the same tid is preferred. */
static guint32 matching_child(const VpCallTree *tree, guint32 parent, const VpCallTree *other,
                              guint32 other_node)
{
    const char *name = vp_call_tree_node_name(other, other_node);
    guint32 namesake = VP_NONE;
    for (guint32 id = tree->nodes[parent].first_child; id != VP_NONE;
         id = tree->nodes[id].next_sibling) {
        if (!g_str_equal(vp_call_tree_node_name(tree, id), name))
            continue;
        if (node_tid(tree, id) == node_tid(other, other_node))
            return id;
        if (namesake == VP_NONE)
            namesake = id;
    }
    return namesake;
}

guint32 vp_call_tree_match(const VpCallTree *tree, const VpCallTree *other, guint32 node)
{
    guint32 depth = other->nodes[node].depth;
    g_autofree guint32 *path = g_new(guint32, depth);
    for (guint32 i = depth; i-- > 0; node = other->nodes[node].parent)
        path[i] = node;

    guint32 match = ROOT;
    for (guint32 i = 0; i < depth; i++) {
        guint32 child = matching_child(tree, match, other, path[i]);
        if (child == VP_NONE)
            break;
        match = child;
    }
    return match;
}
