#include "vp-control.h"

#include "vp-alloc.h"
#include "vp-file.h"
#include "vp-store.h"
#include "vp-time.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define SILENCE_LIMIT (10 * VP_SECOND)
/* How long a stalled link is given after a signal, or when the host seems gone. */
#define PARTING_TIME (2 * VP_SECOND)
#define DELIVERY_POLL_TIME (20 * VP_MILLISECOND)

struct vp_control {
    struct vp_send_queue *queue;
    int signal_fd;
    int host_fd; /* -1 without a heartbeat, or after its end */
    uint64_t last_heard;
    enum vp_stop stop;
    bool asked_to_linger;
    bool has_snapshot, has_signal;
};

struct vp_control *vp_control_new(struct vp_stream_writer *stream, bool heartbeat)
{
    static const int ENDING[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < VP_COUNT_OF(ENDING); i++) {
        /* One that nohup has set to be ignored stays so. */
        struct sigaction action;
        if (ENDING[i] != SIGHUP || sigaction(SIGHUP, NULL, &action) || action.sa_handler != SIG_IGN)
            sigaddset(&signals, ENDING[i]);
    }
    if (stream->history) {
        sigaddset(&signals, SIGUSR1);
        sigaddset(&signals, VP_SNAPSHOT_SIGNAL);
    }

    struct vp_control *control = VP_NEW(struct vp_control);
    control->queue = &stream->queue;
    control->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    control->host_fd = heartbeat ? STDIN_FILENO : -1;
    control->last_heard = vp_time_now();

    /* These two come with a failed write, which says more. */
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return control;
}

void vp_control_free(struct vp_control *control)
{
    vp_fd_close(&control->signal_fd);
    free(control);
}

static void stop_for(struct vp_control *control, enum vp_stop reason)
{
    control->stop = VP_MAX(control->stop, reason);
}

static void hear_host(struct vp_control *control)
{
    char bytes[256];
    ssize_t size = read(control->host_fd, bytes, sizeof bytes);
    if (size > 0) {
        control->last_heard = vp_time_now();
        control->asked_to_linger |= memchr(bytes, 'l', (size_t)size) != NULL;
        if (memchr(bytes, 's', (size_t)size))
            stop_for(control, VP_STOP_ASKED);
    } else if (size == 0 || errno != EAGAIN) {
        control->host_fd = -1;
        stop_for(control, VP_STOP_HOST_GONE);
    }
}

static void hear_signal(struct vp_control *control)
{
    struct signalfd_siginfo signal;
    if (read(control->signal_fd, &signal, sizeof signal) <= 0)
        return;
    if (signal.ssi_signo == SIGUSR1)
        control->has_signal = true;
    else if (signal.ssi_signo == VP_SNAPSHOT_SIGNAL)
        control->has_snapshot = true;
    else
        stop_for(control, VP_STOP_SIGNAL);
}

bool vp_control_take_trigger(struct vp_control *control, enum vp_trigger_kind *kind)
{
    bool *had = control->has_snapshot ? &control->has_snapshot : &control->has_signal;
    *kind = control->has_snapshot ? VP_TRIGGER_SNAPSHOT : VP_TRIGGER_SIGNAL;
    bool any = *had;
    *had = false;
    return any;
}

static int milliseconds_until(uint64_t deadline)
{
    uint64_t now = vp_time_now();
    return now >= deadline ? 0 : (int)((deadline - now + VP_MILLISECOND - 1) / VP_MILLISECOND);
}

void vp_control_wait(struct vp_control *control, struct pollfd *fds, size_t count,
                     uint64_t deadline)
{
    struct vp_send_queue *queue = control->queue;
    struct pollfd *signals = &fds[count], *host = signals + 1, *link = signals + 2;
    *signals = (struct pollfd){control->signal_fd, POLLIN};
    *host = (struct pollfd){control->host_fd, POLLIN};
    *link = (struct pollfd){vp_send_queue_backlog(queue) ? queue->fd : -1, POLLOUT};
    poll(fds, count + VP_CONTROL_POLL_COUNT, milliseconds_until(deadline));

    if (signals->revents)
        hear_signal(control);
    if (host->revents)
        hear_host(control);
    else if (control->host_fd >= 0 && vp_time_now() - control->last_heard > SILENCE_LIMIT)
        stop_for(control, VP_STOP_HOST_GONE);
    if (link->revents)
        vp_send_queue_send(queue);
    if (queue->error)
        stop_for(control, VP_STOP_HOST_GONE);
}

enum vp_stop vp_control_stop(const struct vp_control *control)
{
    return control->stop;
}

/* Leaving is safe only once the socket is empty, too: an old adbd that cannot deliver a heartbeat
 * closes the stream, and drops what it has not yet read. */
static size_t undelivered(const struct vp_send_queue *queue)
{
    return vp_send_queue_backlog(queue) + vp_send_queue_in_flight(queue);
}

bool vp_control_finish(struct vp_control *control)
{
    struct vp_send_queue *queue = control->queue;
    uint64_t last_progress = vp_time_now();
    for (size_t left; (left = undelivered(queue));) {
        struct pollfd fds[VP_CONTROL_POLL_COUNT];
        vp_control_wait(control, fds, 0, vp_time_now() + DELIVERY_POLL_TIME);
        if (undelivered(queue) != left)
            last_progress = vp_time_now();
        else if (control->stop >= VP_STOP_SIGNAL && vp_time_now() - last_progress > PARTING_TIME)
            return false;
    }
    return !queue->error;
}

void vp_control_linger(struct vp_control *control)
{
    struct pollfd fds[VP_CONTROL_POLL_COUNT];
    while (control->asked_to_linger && control->stop < VP_STOP_SIGNAL)
        vp_control_wait(control, fds, 0, vp_time_now() + VP_SECOND);
}
