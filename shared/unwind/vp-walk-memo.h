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

/* A whole walk's frames, innermost first, where the memo keeps them. */
struct vp_known_frames {
    const struct vp_walk_frame *frames;
    uint32_t count;  /* 0 for none */
    uint32_t number; /* which the next 2^32 walks that are learnt do not get */
};

/* The two halves of that, for a caller that would not have the frames copied. The first gives none
 * unless it knows the walk. */
struct vp_known_frames vp_walk_recall(struct vp_walk_memo *memo, uint64_t space_id,
                                      const struct vp_walk_stack *stack,
                                      struct vp_walk_state *state);
enum vp_walk_end vp_walk_and_learn(struct vp_walk_memo *memo, uint64_t space_id,
                                   const struct vp_walk_space *space,
                                   const struct vp_walk_stack *stack, struct vp_walk_state *state,
                                   struct vp_walk_frame *frames, size_t *frame_count);
/* If so, the next vp_walk_and_learn() forgets all frames. No other call does. */
bool vp_walk_memo_is_full(const struct vp_walk_memo *memo);

/* How many walks it has spared. */
uint64_t vp_walk_memo_hits(const struct vp_walk_memo *memo);
