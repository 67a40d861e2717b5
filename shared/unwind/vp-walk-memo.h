/* Walks that are remembered. A thread comes back to the same few waits, and to see that it has is
 * much quicker than to walk its stack again. Only whole walks of ARM code are kept. */
#pragma once

#include "vp-walk.h"

struct vp_walk_memo;

/* For free(). NULL if memory ran out. */
struct vp_walk_memo *vp_walk_memo_new(void);

/* As vp_walk(), but that after a whole walk only the state's sp need have moved on. `space_id` must
 * differ wherever the mappings may. */
enum vp_walk_end vp_walk_remembering(struct vp_walk_memo *memo, uint64_t space_id,
                                     const struct vp_walk_space *space,
                                     const struct vp_walk_stack *stack, struct vp_walk_state *state,
                                     struct vp_walk_frame *frames, size_t *frame_count);

/* How many walks it has spared. */
uint64_t vp_walk_memo_hits(const struct vp_walk_memo *memo);
