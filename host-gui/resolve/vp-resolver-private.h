/* The resolver's state, shared by the file that fills it and the one that names it. */
#pragma once

#include "vp-id-index.h"
#include "vp-resolver.h"
#include "vp-spaces.h"

typedef struct {
    guint32 parent;
    guint32 address;
    guint32 first_child; /* most nodes have one child at most; only the others are in the index */
} VpResolverNode;

/* Neighbouring frames mostly lie in one mapping. */
typedef struct {
    gint32 pid;
    guint64 time_ns;
    VpMapping mapping;
} VpLastMapping;

struct VpResolver {
    VpNaming naming;
    VpProfile *draft;
    VpSpaces *spaces;
    GPtrArray *namers; /* by binary */
    VpIdIndex binary_index;
    VpLastMapping last;
    guint32 unmapped[2]; /* the binaries of user and kernel addresses in no mapping */

    VP_TABLE(struct vp_walk_frame) addresses;
    VpIdIndex address_index;
    VP_TABLE(VpResolverNode) nodes;
    VpIdIndex node_index;

    struct vp_walk_frame walked[VP_WALK_MAX_FRAMES];
};
