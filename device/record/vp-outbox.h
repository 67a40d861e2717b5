/* Bytes on their way to a descriptor that must never block the recorder. */
#pragma once

#include "vp-buffer.h"

struct vp_outbox {
    int fd;
    int original_flags;
    int error;              /* the errno of a failed write; from then on bytes are discarded */
    struct vp_buffer queue; /* append here */
    size_t queue_sent;
    uint64_t total_sent;
};

/* Borrows `fd`, and makes it non-blocking until vp_outbox_close(). */
void vp_outbox_open(struct vp_outbox *outbox, int fd);
void vp_outbox_close(struct vp_outbox *outbox);

/* Writes as much as the descriptor takes now. */
void vp_outbox_send(struct vp_outbox *outbox);

/* What has been written to a socket and not yet read from it. 0 for other descriptors. */
size_t vp_outbox_in_flight(const struct vp_outbox *outbox);

static inline size_t vp_outbox_backlog(const struct vp_outbox *outbox)
{
    return outbox->queue.size - outbox->queue_sent;
}
