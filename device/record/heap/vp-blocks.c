#include "vp-blocks.h"

#include "vp-bisect.h"
#include "vp-heap-region.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 16
};

void vp_blocks_clear(struct vp_blocks *blocks)
{
    free(blocks->places);
    free(blocks->mappings.items);
    *blocks = (struct vp_blocks){0};
}

static size_t home_of(const struct vp_blocks *blocks, uintptr_t runtime_addr)
{
    uint32_t hash = vp_heap_hash(runtime_addr);
    return (hash ^ hash >> 16) & (blocks->capacity - 1);
}

/* Its place, or the empty one where it would go. */
static size_t find(const struct vp_blocks *blocks, uintptr_t runtime_addr)
{
    size_t at = home_of(blocks, runtime_addr);
    while (blocks->places[at].runtime_addr && blocks->places[at].runtime_addr != runtime_addr)
        at = (at + 1) & (blocks->capacity - 1);
    return at;
}

static void resize(struct vp_blocks *blocks, size_t capacity)
{
    VP_AUTO_FREE struct vp_block *old = blocks->places;
    size_t old_capacity = blocks->capacity;
    blocks->places = vp_alloc(blocks->capacity = capacity, sizeof *old);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].runtime_addr)
            blocks->places[find(blocks, old[i].runtime_addr)] = old[i];
}

static size_t first_mapping_above(const struct vp_blocks *blocks, uintptr_t runtime_addr)
{
    const struct vp_block *all = blocks->mappings.items;
    return VP_BISECT(i, 0, blocks->mappings.count,
                     all[i].runtime_addr + all[i].size <= runtime_addr);
}

static void insert_mapping(struct vp_blocks *blocks, struct vp_block mapping)
{
    size_t at = first_mapping_above(blocks, mapping.runtime_addr);
    const struct vp_block *last = VP_ARRAY_ADD(blocks->mappings);
    struct vp_block *place = &blocks->mappings.items[at];
    memmove(place + 1, place, (size_t)(last - place) * sizeof *place);
    *place = mapping;
}

void vp_blocks_add(struct vp_blocks *blocks, const struct vp_block *block)
{
    if (block->is_mapped) {
        insert_mapping(blocks, *block);
        return;
    }
    if (4 * ++blocks->count > 3 * blocks->capacity)
        resize(blocks, VP_MAX(2 * blocks->capacity, FIRST_CAPACITY));
    blocks->places[find(blocks, block->runtime_addr)] = *block;
}

/* Those behind the gap move up, unless that would take them before their home. */
bool vp_blocks_take(struct vp_blocks *blocks, uintptr_t runtime_addr, struct vp_block *block)
{
    struct vp_block *places = blocks->places;
    size_t gap = places ? find(blocks, runtime_addr) : 0, mask = blocks->capacity - 1;
    if (!places || !places[gap].runtime_addr)
        return false;
    *block = places[gap];
    for (size_t at = (gap + 1) & mask; places[at].runtime_addr; at = (at + 1) & mask) {
        if (((at - home_of(blocks, places[at].runtime_addr)) & mask) >= ((at - gap) & mask)) {
            places[gap] = places[at];
            gap = at;
        }
    }
    places[gap].runtime_addr = 0;
    if (8 * --blocks->count < blocks->capacity && blocks->capacity > FIRST_CAPACITY)
        resize(blocks, blocks->capacity / 2);
    return true;
}

static struct vp_block part_of(struct vp_block mapping, uintptr_t from, uintptr_t to)
{
    mapping.is_part |= to - from != mapping.size;
    mapping.runtime_addr = from;
    mapping.size = to - from;
    return mapping;
}

void vp_blocks_unmap(struct vp_blocks *blocks, uintptr_t from, uintptr_t to,
                     void (*gone)(void *data, const struct vp_block *part, int pieces_left),
                     void *data)
{
    for (size_t at; from < to &&
                    (at = first_mapping_above(blocks, from)) < blocks->mappings.count &&
                    blocks->mappings.items[at].runtime_addr < to;) {
        struct vp_block *place = &blocks->mappings.items[at], mapping = *place;
        memmove(place, place + 1, (--blocks->mappings.count - at) * sizeof *place);
        uintptr_t start = mapping.runtime_addr, end = start + mapping.size;
        if (start < from)
            insert_mapping(blocks, part_of(mapping, start, from));
        if (end > to)
            insert_mapping(blocks, part_of(mapping, to, end));
        mapping = part_of(mapping, VP_MAX(start, from), VP_MIN(end, to));
        gone(data, &mapping, (start < from) + (end > to));
    }
}

const struct vp_block *vp_blocks_next(const struct vp_blocks *blocks,
                                      const struct vp_block *previous)
{
    size_t at =
        !previous
            ? 0
            : (size_t)(previous - (previous->is_mapped ? blocks->mappings.items : blocks->places)) +
                  1;
    if (!previous || !previous->is_mapped) {
        for (; at < blocks->capacity; at++)
            if (blocks->places[at].runtime_addr)
                return &blocks->places[at];
        at = 0;
    }
    return at < blocks->mappings.count ? &blocks->mappings.items[at] : NULL;
}
