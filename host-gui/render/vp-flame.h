/* A call tree made ready for drawing. Making one takes time in proportion to the tree, so a window
 * leaves that to a worker. Frozen: any thread may read it. */
#pragma once

#include "vp-call-tree.h"

typedef struct VpFlame VpFlame;

/* With a `baseline`, the graph is differential: it has the shape of `tree`, and is coloured by how
 * each frame's cost has changed since. */
VpFlame *vp_flame_new(const VpCallTree *tree, const VpSelection *baseline);
VpFlame *vp_flame_ref(const VpFlame *flame);
void vp_flame_unref(VpFlame *flame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpFlame, vp_flame_unref)

const VpCallTree *vp_flame_get_tree(const VpFlame *flame);
