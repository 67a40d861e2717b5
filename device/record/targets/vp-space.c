#include "vp-space.h"

#include "vp-bisect.h"

#include <string.h>

void vp_space_clear(struct vp_space *space)
{
    free(space->mappings.items);
    *space = (struct vp_space){0};
}

void vp_space_copy(struct vp_space *space, const struct vp_space *from)
{
    vp_space_clear(space);
    VP_ARRAY_EACH (mapping, from->mappings)
        *VP_ARRAY_ADD(space->mappings) = *mapping;
}

/* The index of the first mapping that ends above the address. */
static size_t first_above(const struct vp_space *space, uint64_t runtime_addr)
{
    return VP_BISECT(i, 0, space->mappings.count,
                     space->mappings.items[i].runtime_end <= runtime_addr);
}

bool vp_space_overlaps(const struct vp_space *space, uint64_t runtime_start, uint64_t runtime_end)
{
    size_t first = first_above(space, runtime_start);
    return first < space->mappings.count &&
           space->mappings.items[first].runtime_start < runtime_end;
}

/* Puts `count` mappings in the place of those from `first` to before `end`. */
static void splice(struct vp_space *space, size_t first, size_t end,
                   const struct vp_walk_mapping *mappings, size_t count)
{
    size_t after = space->mappings.count - end;
    while (space->mappings.count < first + count + after)
        (void)VP_ARRAY_ADD(space->mappings);
    struct vp_walk_mapping *items = space->mappings.items;
    memmove(items + first + count, items + end, after * sizeof *items);
    memcpy(items + first, mappings, count * sizeof *items);
    space->mappings.count = first + count + after;
}

void vp_space_map(struct vp_space *space, const struct vp_walk_mapping *mapping)
{
    const struct vp_walk_mapping *old = space->mappings.items;
    size_t first = first_above(space, mapping->runtime_start);
    size_t end = first;
    while (end < space->mappings.count && old[end].runtime_start < mapping->runtime_end)
        end++;

    struct vp_walk_mapping pieces[3];
    size_t count = 0;
    if (first < end && old[first].runtime_start < mapping->runtime_start) {
        pieces[count] = old[first];
        pieces[count++].runtime_end = mapping->runtime_start;
    }
    pieces[count++] = *mapping;
    if (first < end && old[end - 1].runtime_end > mapping->runtime_end) {
        pieces[count] = old[end - 1];
        pieces[count].file_offset += mapping->runtime_end - old[end - 1].runtime_start;
        pieces[count++].runtime_start = mapping->runtime_end;
    }
    splice(space, first, end, pieces, count);
}

static struct vp_walk_mapping *holding(struct vp_space *space, size_t index, uint64_t runtime_addr)
{
    if (index >= space->mappings.count)
        return NULL;
    struct vp_walk_mapping *mapping = &space->mappings.items[index];
    return runtime_addr >= mapping->runtime_start && runtime_addr < mapping->runtime_end ? mapping
                                                                                         : NULL;
}

struct vp_walk_mapping *vp_space_find(struct vp_space *space, uint64_t runtime_addr)
{
    struct vp_walk_mapping *mapping = holding(space, space->last_found, runtime_addr);
    if (mapping)
        return mapping;
    space->last_found = first_above(space, runtime_addr);
    return holding(space, space->last_found, runtime_addr);
}
