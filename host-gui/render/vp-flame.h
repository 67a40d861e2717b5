/* A call tree made ready for drawing. Making one takes time in proportion to the tree, so a window
 * leaves that to a worker. Frozen: any thread may read it. */
#pragma once

#include "vp-call-tree.h"
#include "vp-card.h"
#include "vp-diff.h"
#include "vp-span.h"

typedef enum {
    VP_MARK_NONE,
    VP_MARK_INLINED,    /* a folded corner and italics */
    VP_MARK_UNFINISHED, /* hatching in the alert colour */
    VP_MARK_UNSAMPLED,  /* grey hatching on hardly any fill */
} VpFrameMark;

typedef struct VpFlame {
    VpCallTree *tree;
    VpDiff *diff;        /* NULL unless the graph is differential */
    VpDiffNode *changes; /* by node; likewise */

    /* Children stand in the order of their names, so that a growing graph keeps its shape. */
    guint32 *children;
    guint32 *first_child; /* by node, and one more: an index into `children` */
    guint64 *offsets;     /* by node: the period to its left */

    char **labels;        /* by function, then by thread: short names; NULL if not selected */
    double *self_shares;  /* by function */
    double *plateaus;     /* by depth: a weight that favours few wide tops over many narrow ones */
    GArray *binaries;     /* of guint32: those selected, by falling self cost */
    gboolean has_inlined; /* some node */
    gboolean has_unfinished;
} VpFlame;

/* With a `diff` that leads to the tree's selection, the graph is coloured by how each frame's cost
 * has changed. The diff may be pending. */
VpFlame *vp_flame_new(const VpCallTree *tree, const VpDiff *diff);
VpFlame *vp_flame_ref(const VpFlame *flame);
void vp_flame_unref(VpFlame *flame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpFlame, vp_flame_unref)

static inline gboolean vp_flame_is_empty(const VpFlame *flame)
{
    return flame->tree->nodes[0].total.period == 0;
}

/* An inverted graph hangs from the top. */
static inline gboolean vp_flame_hangs(const VpFlame *flame)
{
    return (flame->tree->flags & VP_CALL_TREE_INVERTED) != 0;
}

/* Where the node lies, the root being 0 to 1. */
VpSpan vp_flame_node_span(const VpFlame *flame, guint32 node);
/* NULL for the root and for a thread. */
const VpFunction *vp_flame_node_function(const VpFlame *flame, guint32 node);
VpFrameMark vp_flame_node_mark(const VpFlame *flame, guint32 node);
const char *vp_flame_node_label(const VpFlame *flame, guint32 node);

/* The index into `children` of the node's first child that ends after `position`, which is that of
 * the next node's first if there is none. */
guint32 vp_flame_seek_child(const VpFlame *flame, guint32 node, double position);

/* "+32.0%", "new" or "−1.2%, within noise", for a node of a differential graph. */
char *vp_flame_node_change(const VpFlame *flame, guint32 node);
/* The binary and the source file. */
char *vp_flame_node_place(const VpFlame *flame, guint32 node);
/* The frame of the innermost function of a stack, which may be another profile's: of those that
 * share the most callers with it, the widest. VP_NONE if the function has no frame. */
guint32 vp_flame_find_stack(const VpFlame *flame, const VpProfile *profile, guint32 stack);

VpCard *vp_flame_node_card(const VpFlame *flame, guint32 node);
