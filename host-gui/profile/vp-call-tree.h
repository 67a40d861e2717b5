/* A selection's stacks merged by function. Frozen once made. */
#pragma once

#include "vp-selection.h"

typedef enum {
    VP_CALL_TREE_INVERTED = 1 << 0,  /* innermost functions first, their callers below */
    VP_CALL_TREE_BY_THREAD = 1 << 1, /* a level of threads under the root */
} VpCallTreeFlags;

typedef struct {
    guint32 parent;      /* VP_NONE for the root, which is node 0; lower than the node's own id */
    guint32 first_child; /* children are linked from the dearest to the cheapest */
    guint32 next_sibling;
    guint32 function; /* VP_NONE for the root and for a thread */
    guint32 thread;   /* VP_NONE unless the tree is by thread */
    guint32 depth;
    gboolean inlined; /* in every sample that passes here */
    VpCost total;
    VpCost self; /* the part that no child has */
} VpCallNode;

typedef struct {
    VpSelection *selection;
    VpCallTreeFlags flags;
    VpCallNode *nodes;
    guint32 node_count;
    guint32 max_depth;
    guint64 cut_period;    /* nodes cheaper than this may lack their children; 0 in a whole tree */
    guint32 *bucket_nodes; /* by bucket: the last node on its way */
} VpCallTree;

/* How much of a tree a picture needs. A large profile has millions of nodes, nearly all of them far
 * narrower than a pixel. */
typedef struct {
    guint32 nodes; /* at least so many, the dearest first */
    /* And all that are a pixel wide when the zoomed node is `pixels` wide. That node is found by
     * vp_call_tree_match(), and is the root if `zoom_tree` is NULL. */
    double pixels;
    const VpCallTree *zoom_tree;
    guint32 zoom_node;
} VpCallTreeDetail;

VpCallTree *vp_call_tree_new(const VpSelection *selection, VpCallTreeFlags flags);
/* Whole if `detail` is NULL. Every node that it has is as in the whole tree. */
VpCallTree *vp_call_tree_new_partial(const VpSelection *selection, VpCallTreeFlags flags,
                                     const VpCallTreeDetail *detail);
/* Whether a node is to get its children. It is asked once for each, when that has all its siblings.
 */
typedef gboolean (*VpCallTreeGuide)(const VpCallTree *growing, guint32 node, gpointer data);
VpCallTree *vp_call_tree_new_guided(const VpSelection *selection, VpCallTreeFlags flags,
                                    VpCallTreeGuide opens, gpointer data);
VpCallTree *vp_call_tree_ref(const VpCallTree *tree);
void vp_call_tree_unref(VpCallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpCallTree, vp_call_tree_unref)

/* The function's or thread's name, or "all" for the root. */
const char *vp_call_tree_node_name(const VpCallTree *tree, guint32 node);

/* The node of `tree` with the same names from the root as `node` has in `other`, or the deepest
 * one on that way. Keeps a zoom or a selection across filters and snapshots. */
guint32 vp_call_tree_match(const VpCallTree *tree, const VpCallTree *other, guint32 node);
