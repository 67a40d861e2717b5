/* The sampled blocks that one process holds, by their addresses. */
#pragma once

#include "vp-alloc.h"
#include "vp-kinds.h"

#include <stdbool.h>

struct vp_block {
    uintptr_t runtime_addr; /* never 0 */
    uintptr_t size;
    uint64_t sample, born_at;
    float scale;           /* 1 over the chance that it was sampled */
    uint32_t segment : 30; /* of a watch, in which its sample lies */
    uint32_t is_mapped : 1, is_part : 1;
    struct vp_origin *origin; /* only in a watch */
};

/* That it stands for. */
static inline uint64_t vp_block_bytes(const struct vp_block *block)
{
    return (uint64_t)((double)block->size * block->scale + 0.5);
}

/* Starts zeroed. */
struct vp_blocks {
    struct vp_block *places; /* of those from malloc; a power of two, or none */
    size_t capacity, count;
    VP_ARRAY(struct vp_block) mappings; /* by address, never overlapping */
};

void vp_blocks_clear(struct vp_blocks *blocks);

/* Nothing may be at its address. */
void vp_blocks_add(struct vp_blocks *blocks, const struct vp_block *block);
/* Of those from malloc. False if there is none. */
bool vp_blocks_take(struct vp_blocks *blocks, uintptr_t runtime_addr, struct vp_block *block);
/* Takes out what lies in those addresses. `gone` hears of each part, and of how many pieces its
 * mapping has left: 0, 1 or 2. */
void vp_blocks_unmap(struct vp_blocks *blocks, uintptr_t from, uintptr_t to,
                     void (*gone)(void *data, const struct vp_block *part, int pieces_left),
                     void *data);

/* The block after `previous`, or the first for NULL; NULL at the end. */
const struct vp_block *vp_blocks_next(const struct vp_blocks *blocks,
                                      const struct vp_block *previous);
