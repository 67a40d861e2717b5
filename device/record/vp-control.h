/* Who may end the recorder, and waiting without missing them: signals, the host's stop and
 * heartbeat on stdin, and a stream that can no longer be written. */
#pragma once

#include "vp-stream-writer.h"

#include <poll.h>

enum vp_stop {
    VP_STOP_NONE,
    VP_STOP_ASKED, /* by the host, which waits for the rest */
    VP_STOP_SIGNAL,
    VP_STOP_HOST_GONE, /* or the output failed */
};

enum {
    /* Entries that vp_control_wait() needs for itself, after the caller's. */
    VP_CONTROL_POLL_COUNT = 3
};

struct vp_control;

/* Blocks the signals that would end the process. A child must unblock them. */
struct vp_control *vp_control_new(struct vp_stream_writer *stream, bool heartbeat);
void vp_control_free(struct vp_control *control);

/* Sleeps until something happens to one of `fds` or to the link, at most until `deadline` by
 * vp_time_now(), and sends what the link takes. */
void vp_control_wait(struct vp_control *control, struct pollfd *fds, size_t count,
                     uint64_t deadline);
enum vp_stop vp_control_stop(const struct vp_control *control);

/* In a watch: VP_TRIGGER_SNAPSHOT or VP_TRIGGER_SIGNAL once for each that has come. */
bool vp_control_take_trigger(struct vp_control *control, enum vp_trigger_kind *kind);

/* Sends the rest of the stream for as long as somebody may want it. False if some is left. */
bool vp_control_finish(struct vp_control *control);
/* If the host has asked for that, waits until it has fetched what it wants and gone. */
void vp_control_linger(struct vp_control *control);
