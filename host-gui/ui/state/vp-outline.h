/* A call tree as a table shows it: which nodes are unfolded, and which a search leaves. Only so
 * much of the tree is grown, as the whole of a large one takes a tenth of a second. */
#pragma once

#include "vp-call-tree.h"

typedef struct VpOutline VpOutline;

/* Copies from `earlier`, unless that is NULL, which nodes are unfolded. */
VpOutline *vp_outline_new(const VpSelection *selection, VpCallTreeFlags flags,
                          const VpOutline *earlier);
void vp_outline_free(VpOutline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpOutline, vp_outline_free)

/* Does the work. `found` says by function whether it matches the search; NULL without one. Where
 * there was no earlier outline, this unfolds the way to the dearest finds, or without a search the
 * hottest path of a tree that is not inverted. */
void vp_outline_fill(VpOutline *outline, const guint8 *found);

/* Every unfolded node in it has its children. Unfolding replaces it. */
const VpCallTree *vp_outline_get_tree(const VpOutline *outline);
/* Whether the node matches, leads to a match or lies beyond one. */
gboolean vp_outline_shows(const VpOutline *outline, guint32 node);
gboolean vp_outline_is_unfolded(const VpOutline *outline, guint32 node);
/* Unfolding goes on through only children. */
void vp_outline_set_unfolded(VpOutline *outline, guint32 node, gboolean unfolded);
