/* An allocator that is not glibc's, to be preloaded. It never reuses anything. */
#include <stdlib.h>
#include <string.h>

static _Alignas(16) char arena[64 << 20];
static size_t used;

void *malloc(size_t size)
{
    char *block = arena + __atomic_fetch_add(&used, (size + 31) & ~(size_t)15, __ATOMIC_RELAXED);
    memcpy(block, &size, sizeof size);
    return block + 16;
}

void free(void *block)
{
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *block, size_t size)
{
    size_t old = block ? *(size_t *)((char *)block - 16) : 0;
    void *moved = malloc(size);
    return old ? memcpy(moved, block, old < size ? old : size) : moved;
}
