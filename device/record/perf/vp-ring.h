/* One of the kernel's ring buffers of records. */
#pragma once

#include "vp-reader.h"

#include <linux/perf_event.h>

struct vp_ring {
    struct perf_event_mmap_page *page; /* NULL until mapped */
    const uint8_t *data;
    size_t size;
    /* As wide as the kernel's own counters, which on ARM wrap at 4 GiB. */
    unsigned long head, tail;
};

/* `size` is a power of two, at least a page. Unless it `keeps_unread` records, the kernel writes
 * over them. Returns 0 or a negative errno. */
int vp_ring_map(struct vp_ring *ring, int fd, size_t size, bool keeps_unread);
void vp_ring_unmap(struct vp_ring *ring);

/* Learns what the kernel has written by now. */
void vp_ring_look(struct vp_ring *ring);

static inline size_t vp_ring_unread(const struct vp_ring *ring)
{
    return ring->head - ring->tail;
}

/* `from` counts as the head and the tail do. */
void vp_ring_copy(const struct vp_ring *ring, unsigned long from, void *bytes, size_t size);

/* These are about the first unread record. */
struct perf_event_header vp_ring_header(const struct vp_ring *ring);
uint64_t vp_ring_time(const struct vp_ring *ring);
/* What follows the header: in place, or in `scratch` if it wraps around the ring's end. */
struct vp_reader vp_ring_body(const struct vp_ring *ring, uint8_t scratch[UINT16_MAX]);
/* Gives its room back to the kernel. */
void vp_ring_consume(struct vp_ring *ring);
