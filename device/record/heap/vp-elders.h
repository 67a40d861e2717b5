/* A leak is older than a watch's ring. So a watch keeps where each live block came from, and a
 * catch states again the blocks that were live at its start, with those that have gone since. */
#pragma once

#include "vp-blocks.h"
#include "vp-sample-writer.h"
#include "vp-tasks.h"

struct vp_elders;

/* Borrows both. */
struct vp_elders *vp_elders_new(struct vp_tasks *tasks, struct vp_sample_writer *samples);
void vp_elders_free(struct vp_elders *elders);

/* Gives a new block its segment and its origin. `skeleton` may be NULL. */
void vp_elders_adopt(struct vp_elders *elders, struct vp_block *block,
                     const struct vp_thread *thread, const struct vp_sample *sample,
                     const struct vp_skeleton *skeleton);
/* A block has ended, and `pieces_left` of it live on. */
void vp_elders_bury(struct vp_elders *elders, const struct vp_block *block, int pieces_left,
                    uint64_t time, enum vp_free_kind kind);
/* How many that have ended it keeps. */
size_t vp_elders_count(const struct vp_elders *elders);

/* At a new segment, at that time. */
void vp_elders_keep(struct vp_elders *elders, uint64_t time);

/* For a catch: each writes samples of that event for the blocks whose own have left the ring. */
void vp_elders_restate_live(struct vp_elders *elders, const struct vp_blocks *blocks,
                            unsigned event);
void vp_elders_restate_ended(struct vp_elders *elders, unsigned event);
