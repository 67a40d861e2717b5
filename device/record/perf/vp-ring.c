#include "vp-ring.h"

#include "vp-alloc.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* With VP_SAMPLE_PREFIX. A brief sample ends in the time, and other records in the time and the
 * event's id. */
enum {
    SAMPLE_TIME_OFFSET = sizeof(struct perf_event_header) + 3 * sizeof(uint64_t),
    OTHER_TIME_FROM_END = 2 * sizeof(uint64_t),
};

int vp_ring_map(struct vp_ring *ring, int fd, size_t size, bool keeps_unread)
{
    size_t page_size = (size_t)getpagesize();
    /* Populated now, or the first lap would cost two page faults a sample. */
    void *page = mmap(NULL, page_size + size, PROT_READ | (keeps_unread ? PROT_WRITE : 0),
                      MAP_SHARED | MAP_POPULATE, fd, 0);
    if (page == MAP_FAILED)
        return -errno;
    /* Linux 3.18 has no data_offset. */
    *ring = (struct vp_ring){.page = page, .data = (uint8_t *)page + page_size, .size = size};
    return 0;
}

void vp_ring_unmap(struct vp_ring *ring)
{
    if (ring->page)
        munmap(ring->page, (size_t)getpagesize() + ring->size);
    ring->page = NULL;
}

void vp_ring_look(struct vp_ring *ring)
{
    if (ring->page)
        ring->head = __atomic_load_n((unsigned long *)&ring->page->data_head, __ATOMIC_ACQUIRE);
}

void vp_ring_copy(const struct vp_ring *ring, unsigned long from, void *bytes, size_t size)
{
    size_t at = from & (ring->size - 1), before_end = VP_MIN(size, ring->size - at);
    memcpy(mempcpy(bytes, ring->data + at, before_end), ring->data, size - before_end);
}

/* Even a word may wrap: the kernel cuts a stack's copy at the end of user memory, and does not
 * round that size to whole words. */
static inline void copy_word(const struct vp_ring *ring, size_t offset, void *word)
{
    size_t at = (ring->tail + offset) & (ring->size - 1);
    if (at + sizeof(uint64_t) <= ring->size)
        memcpy(word, ring->data + at, sizeof(uint64_t));
    else
        vp_ring_copy(ring, at, word, sizeof(uint64_t));
}

struct perf_event_header vp_ring_header(const struct vp_ring *ring)
{
    struct perf_event_header header;
    copy_word(ring, 0, &header);
    return header;
}

uint64_t vp_ring_time(const struct vp_ring *ring)
{
    struct perf_event_header header = vp_ring_header(ring);
    size_t offset = header.type == PERF_RECORD_SAMPLE
                        ? VP_MIN(SAMPLE_TIME_OFFSET, header.size - sizeof(uint64_t))
                        : (size_t)header.size - OTHER_TIME_FROM_END;
    uint64_t time;
    copy_word(ring, offset, &time);
    return time;
}

struct vp_reader vp_ring_body(const struct vp_ring *ring, uint8_t scratch[UINT16_MAX])
{
    size_t at = (ring->tail + sizeof(struct perf_event_header)) & (ring->size - 1);
    size_t size = vp_ring_header(ring).size - sizeof(struct perf_event_header);
    if (at + size <= ring->size)
        return vp_reader_make(ring->data + at, size);
    vp_ring_copy(ring, at, scratch, size);
    return vp_reader_make(scratch, size);
}

void vp_ring_consume(struct vp_ring *ring)
{
    ring->tail += vp_ring_header(ring).size;
    __atomic_store_n((unsigned long *)&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
}
