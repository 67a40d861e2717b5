/* Off-CPU time, without tracepoints or switch records.
 *
 * A wait begins with a sample at the thread's switch-out. Nothing marks a switch-in; but when the
 * thread is next seen on a core, it came in with the last switch-out on that core. */
#pragma once

#include "vp-samples.h"

/* A core's last switch-out. Starts zeroed. */
struct vp_switch {
    int tid;
    uint64_t time;
};

/* A thread's present wait. Starts zeroed. */
struct vp_wait {
    bool pending;
    struct vp_sample sample;
    struct vp_walk_state state;
    struct vp_buffer storage; /* its frames and stack bytes */
};

void vp_wait_clear(struct vp_wait *wait);

/* Keeps a copy of the sample, whose period is the number of waits that it stands for. */
void vp_wait_begin(struct vp_wait *wait, const struct vp_sample *sample);

/* These give the finished sample, valid until the next wait; or NULL if none ends. */
const struct vp_sample *vp_wait_seen_running(struct vp_wait *wait, int tid,
                                             const struct vp_switch *last_on_core);
const struct vp_sample *vp_wait_end(struct vp_wait *wait, uint64_t time);
