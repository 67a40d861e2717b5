/* Off-CPU time, without tracepoints or switch records.
 *
 * A wait begins with a sample at the thread's switch-out. Nothing marks a switch-in; but when the
 * thread is next seen on a core, it came in with the last switch-out on that core.
 *
 * Where that sample has no stack, a wait counts only if a peek falls into it. The chance of that is
 * its length over the gap between peeks. So one that is shorter than its gap counts as long as the
 * gap, which makes up for those that are missed, and a longer one counts as it is. */
#pragma once

#include "vp-sample-writer.h"

/* A core's last switch-out. Starts zeroed. */
struct vp_switch {
    int tid;
    uint64_t time;
};

/* A thread's present wait. Starts zeroed. */
struct vp_wait {
    bool pending;
    bool blind;                 /* it has no stack yet */
    uint64_t peeked_at, gap_ns; /* 0 unless its stack came from a peek */
    uint64_t cut_at;            /* until where it has been written, or 0 */
    struct vp_sample sample;
    struct vp_walk_state state;
    struct vp_buffer storage; /* its frames and stack bytes */
};

void vp_wait_clear(struct vp_wait *wait);

/* Keeps a copy of the sample, whose period is the number of waits that it stands for. Its known
 * frames are only borrowed. */
void vp_wait_begin(struct vp_wait *wait, const struct vp_sample *sample);
/* Copies those too, as they are about to go. */
void vp_wait_keep_frames(struct vp_wait *wait);
/* Likewise for a sample without frames. */
void vp_wait_begin_blind(struct vp_wait *wait, const struct vp_sample *sample);
/* Gives such a wait the stack of a sample that was complete at `time`. */
void vp_wait_peeked(struct vp_wait *wait, const struct vp_sample *sample, uint64_t time,
                    uint64_t gap_ns);

/* Gives what is new of it until `time`, and lets it go on. False if that is nothing. */
bool vp_wait_cut(struct vp_wait *wait, uint64_t time, struct vp_sample *part);
/* These give the finished sample, valid until the next wait; or NULL if none ends. */
const struct vp_sample *vp_wait_seen_running(struct vp_wait *wait, int tid,
                                             const struct vp_switch *last_on_core);
const struct vp_sample *vp_wait_end(struct vp_wait *wait, uint64_t time);
