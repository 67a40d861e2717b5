/* Allocation that cannot fail. Without memory the recorder ends: what it has sent opens, and
 * vp-undo restores what it changed. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define VP_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define VP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define VP_MAX(a, b) ((a) > (b) ? (a) : (b))

/* How far a counter has gone; 0 if it was set back. */
static inline uint64_t vp_growth(uint64_t before, uint64_t after)
{
    return after - VP_MIN(before, after);
}

_Noreturn void vp_out_of_memory(void);

/* Zeroed. */
void *vp_alloc(size_t count, size_t size);
#define VP_NEW(type) ((type *)vp_alloc(1, sizeof(type)))
char *vp_strdup(const char *text);

static inline void vp_free_indirect(void *pointer)
{
    free(*(void **)pointer);
}
#define VP_AUTO_FREE __attribute__((cleanup(vp_free_indirect)))

/* A growing array. Starts zeroed; its owner frees `items`. */
#define VP_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Returns `items`, moved if need be to have room for more than `count`. */
void *vp_array_grow(void *items, size_t count, size_t *capacity, size_t item_size);

/* Appends an uninitialised item and gives its address. */
#define VP_ARRAY_ADD(array)                                                                        \
    ((array).items =                                                                               \
         vp_array_grow((array).items, (array).count, &(array).capacity, sizeof *(array).items),    \
     &(array).items[(array).count++])

/* Fills the gap with the last item. */
#define VP_ARRAY_REMOVE(array, index) ((array).items[index] = (array).items[--(array).count])

#define VP_ARRAY_EACH(item, array)                                                                 \
    for (__typeof__(*(array).items) *(item) = (array).items;                                       \
         (item) && (item) < (array).items + (array).count; (item)++)
