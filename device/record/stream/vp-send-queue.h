/* Bytes on their way to a descriptor that must never block the recorder. */
#pragma once

#include "vp-buffer.h"

struct vp_send_queue {
    int fd;
    int original_flags;
    int error;                 /* the errno of a failed write; from then on bytes are discarded */
    struct vp_buffer *pending; /* append here */
    size_t pending_sent;
    uint64_t total_sent;
};

/* Borrows both, and makes `fd` non-blocking until vp_send_queue_close(). */
void vp_send_queue_open(struct vp_send_queue *queue, int fd, struct vp_buffer *pending);
void vp_send_queue_close(struct vp_send_queue *queue);

/* Writes as much as the descriptor takes now. */
void vp_send_queue_send(struct vp_send_queue *queue);

/* What has been written to a socket and not yet read from it. 0 for other descriptors. */
size_t vp_send_queue_in_flight(const struct vp_send_queue *queue);

static inline size_t vp_send_queue_backlog(const struct vp_send_queue *queue)
{
    return queue->pending->size - queue->pending_sent;
}
