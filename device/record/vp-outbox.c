#include "vp-outbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

void vp_outbox_open(struct vp_outbox *outbox, int fd)
{
    *outbox = (struct vp_outbox){.fd = fd, .original_flags = fcntl(fd, F_GETFL)};
    fcntl(fd, F_SETFL, outbox->original_flags | O_NONBLOCK);
}

void vp_outbox_close(struct vp_outbox *outbox)
{
    fcntl(outbox->fd, F_SETFL, outbox->original_flags);
    vp_buffer_clear(&outbox->queue);
}

/* Returns how many bytes are dealt with. */
static size_t write_some(struct vp_outbox *outbox, const uint8_t *bytes, size_t size)
{
    size_t done = 0;
    while (done < size && !outbox->error) {
        ssize_t written = write(outbox->fd, bytes + done, size - done);
        if (written < 0 && errno == EAGAIN)
            return done;
        if (written < 0) {
            outbox->error = errno;
        } else {
            done += (size_t)written;
            outbox->total_sent += (size_t)written;
        }
    }
    return size;
}

void vp_outbox_send(struct vp_outbox *outbox)
{
    if (!vp_outbox_backlog(outbox))
        return;
    struct vp_buffer *queue = &outbox->queue;
    outbox->queue_sent +=
        write_some(outbox, queue->bytes + outbox->queue_sent, vp_outbox_backlog(outbox));

    size_t backlog = vp_outbox_backlog(outbox);
    if (outbox->queue_sent > backlog / 4) {
        memmove(queue->bytes, queue->bytes + outbox->queue_sent, backlog);
        queue->size = backlog;
        outbox->queue_sent = 0;
    }
}

size_t vp_outbox_in_flight(const struct vp_outbox *outbox)
{
    int size;
    return outbox->error || ioctl(outbox->fd, SIOCOUTQ, &size) ? 0 : (size_t)size;
}
