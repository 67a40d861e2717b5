#include "vp-heap.h"

#include "vp-memory.h"

#include <malloc.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20,
    RESERVED = 256 << 20, /* takes memory only as it is used */
};

void vp_heap_set_up(void)
{
    /* By default each large array is a mapping of its own, whose pages the kernel must clear again,
     * and whose release holds every other thread. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 2 * RESERVED);

    /* Address space that lies idle, as a thread's own heap does, would be missed. */
    if (vp_memory_has_address_limit()) {
        mallopt(M_ARENA_MAX, 1);
        return;
    }

    /* Where the kernel gives huge pages only on request, they save a sixth of the time. */
    char *block = malloc(RESERVED);
    if (block)
        madvise(block + (HUGE_PAGE - (guintptr)block % HUGE_PAGE), RESERVED - HUGE_PAGE,
                MADV_HUGEPAGE);
    free(block);
}
