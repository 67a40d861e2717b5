#include "vp-alloc.h"

#include <stdio.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 8
};

void vp_out_of_memory(void)
{
    fputs("vicprof-record: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

static void *checked(void *memory)
{
    if (!memory)
        vp_out_of_memory();
    return memory;
}

void *vp_alloc(size_t count, size_t size)
{
    return checked(calloc(VP_MAX(count, 1), size));
}

char *vp_strdup(const char *text)
{
    return checked(strdup(text));
}

void *vp_array_grow(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = VP_MAX(2 * count, FIRST_CAPACITY);
    return checked(reallocarray(items, *capacity, item_size));
}
