/* The executable mappings of one process, as they are now. Starts zeroed. */
#pragma once

#include "vp-alloc.h"
#include "vp-walk.h"

struct vp_space {
    VP_ARRAY(struct vp_walk_mapping) mappings; /* by address, never overlapping */
    size_t last_found;
};

void vp_space_clear(struct vp_space *space);
void vp_space_copy(struct vp_space *space, const struct vp_space *from);

/* Replaces whatever was at those addresses. */
void vp_space_map(struct vp_space *space, const struct vp_walk_mapping *mapping);
bool vp_space_overlaps(const struct vp_space *space, uint64_t runtime_start, uint64_t runtime_end);
/* Valid until the next change; or NULL. */
struct vp_walk_mapping *vp_space_find(struct vp_space *space, uint64_t runtime_addr);
