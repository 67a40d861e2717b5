/* What vp-follower.c, vp-pause-writer.c and vp-looks.c share. */
#pragma once

#include "vp-causes.h"
#include "vp-follower.h"
#include "vp-strangers.h"

struct core {
    /* The last switch-out, and until when the core's turns are written. */
    int left_tid;
    uint64_t left_at, since;
    int pid, tid; /* that has been seen on it since; the tid is 0 for none */
    /* The thread that left, if it was preempted as it may have woken another. */
    bool has_waker;
    unsigned long waker_arguments[2];
};

struct vp_follower {
    struct vp_follower_parts parts;
    int own_pid;
    uint64_t from; /* records count from then on; UINT64_MAX while none does */
    uint64_t lost_since;
    uint64_t lock_seen_at;    /* when a wait for one was last seen to be long */
    uint64_t unsampled_until; /* the end of the last pause that had no sample, and needed one */
    bool in_storm;
    unsigned ticks;
    struct vp_reasons *reasons;
    struct vp_causes *causes;
    struct vp_scene_reader *scenes;
    struct vp_strangers strangers;

    vp_id_array watched; /* the threads whose pauses may soon need a look */
    size_t first_watched;
    uint64_t looked_at;
    int load_fd;
    unsigned unquiet_polls;
    uint64_t quiet_at[2]; /* when no thread was ready unknown to us; the latest first */

    struct core cores[];
};

/* Idleness, the recorder's own sleep and a thread's last switch-out are no pauses. */
static inline bool vp_follower_has_pauses(const struct vp_follower *follower,
                                          const struct vp_thread *thread)
{
    const struct vp_process *process = thread->process;
    return process->entry.id > 0 && process->entry.id != follower->own_pid &&
           !thread->sweeps_since_end && !process->before_exec && !process->is_stranger &&
           (!follower->in_storm || thread->storm.is_followed);
}

/* vp-pause-writer.c */

void vp_pause_begin(struct vp_follower *follower, struct vp_thread *thread, uint64_t time,
                    bool began_earlier);
/* Writes it as far as `time`, with `wait` if that is the sample which was written last. */
void vp_pause_write(struct vp_follower *follower, struct vp_thread *thread, uint64_t time,
                    bool is_open, const struct vp_sample *wait);
/* Writes the turn before it, if that is still owed. */
void vp_pause_pay_turn(struct vp_follower *follower, struct vp_thread *thread);
/* Notes that the lock was in the hands of this number of the stream. */
void vp_pause_hold(struct vp_follower *follower, struct vp_thread *thread, uint32_t holder,
                   uint64_t time);
/* Likewise for a tid, if that is a plausible one. */
void vp_pause_hold_by_tid(struct vp_follower *follower, struct vp_thread *thread, int tid,
                          uint64_t time);

/* vp-beats.c, for a watch */

/* The thread's pause has ended at that time. */
void vp_beats_wake(struct vp_follower *follower, struct vp_thread *thread, uint64_t time);
void vp_beats_check(struct vp_follower *follower, struct vp_thread *thread, uint64_t now);

/* vp-looks.c */

void vp_looks_watch(struct vp_follower *follower, struct vp_thread *thread);
void vp_looks_take(struct vp_follower *follower, uint64_t now);
/* Writes the thread's priority if it is time to read that, and it is new. */
void vp_looks_read_priority(struct vp_follower *follower, struct vp_standing *standing, int tid,
                            uint32_t number, uint64_t time);
