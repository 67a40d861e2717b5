#include "vp-call-tree.h"

VpCallTree *vp_call_tree_ref(const VpCallTree *tree)
{
    return g_atomic_rc_box_acquire((VpCallTree *)tree);
}

static void clear_tree(gpointer data)
{
    VpCallTree *tree = data;
    vp_selection_unref(tree->selection);
    g_free(tree->nodes);
    g_free(tree->bucket_nodes);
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

    guint32 match = 0;
    for (guint32 i = 0; i < depth; i++) {
        guint32 child = matching_child(tree, match, other, path[i]);
        if (child == VP_NONE)
            break;
        match = child;
    }
    return match;
}
