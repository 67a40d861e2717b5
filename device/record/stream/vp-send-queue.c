#include "vp-send-queue.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

void vp_send_queue_open(struct vp_send_queue *queue, int fd, struct vp_buffer *pending)
{
    *queue =
        (struct vp_send_queue){.fd = fd, .original_flags = fcntl(fd, F_GETFL), .pending = pending};
    fcntl(fd, F_SETFL, queue->original_flags | O_NONBLOCK);
}

void vp_send_queue_close(struct vp_send_queue *queue)
{
    fcntl(queue->fd, F_SETFL, queue->original_flags);
}

/* Returns how many bytes are dealt with. */
static size_t write_some(struct vp_send_queue *queue, const uint8_t *bytes, size_t size)
{
    size_t done = 0;
    while (done < size && !queue->error) {
        ssize_t written = write(queue->fd, bytes + done, size - done);
        if (written < 0 && errno == EAGAIN)
            return done;
        if (written < 0) {
            queue->error = errno;
        } else {
            done += (size_t)written;
            queue->total_sent += (size_t)written;
        }
    }
    return size;
}

void vp_send_queue_send(struct vp_send_queue *queue)
{
    if (!vp_send_queue_backlog(queue))
        return;
    struct vp_buffer *pending = queue->pending;
    queue->pending_sent +=
        write_some(queue, pending->bytes + queue->pending_sent, vp_send_queue_backlog(queue));

    size_t backlog = vp_send_queue_backlog(queue);
    if (queue->pending_sent > backlog / 4) {
        memmove(pending->bytes, pending->bytes + queue->pending_sent, backlog);
        pending->size = backlog;
        queue->pending_sent = 0;
    }
}

size_t vp_send_queue_in_flight(const struct vp_send_queue *queue)
{
    int size;
    return queue->error || ioctl(queue->fd, SIOCOUTQ, &size) ? 0 : (size_t)size;
}
