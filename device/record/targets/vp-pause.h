/* What states/ keeps for each thread. All start zeroed. */
#pragma once

#include "vp-kinds.h"

#include <stdbool.h>

/* Where a lock says who holds it. */
enum vp_owner_place {
    VP_OWNER_NOWHERE,
    VP_OWNER_IN_WORD,  /* the futex itself */
    VP_OWNER_OF_MUTEX, /* glibc's fields */
    VP_OWNER_OF_RWLOCK,
};

/* How a call is told when to give up. */
struct vp_timeout {
    uint64_t runtime_addr; /* 0 for none */
    uint8_t form;          /* enum vp_time_form */
    uint8_t clock;
    bool is_absolute;
    bool polls; /* and so has more slack */
};

/* What a wait is for. */
struct vp_cause {
    uint32_t reason;  /* its number in the stream */
    uint8_t kind;     /* enum vp_reason_kind */
    bool is_presumed; /* preempted, though only the registers say so */

    /* On the samples' clock, or 0. Its timer fires up to `slack_ns` later. */
    uint64_t deadline;
    uint32_t slack_ns;
    bool is_timer_alone; /* nothing else ends it, but for a signal */
    /* Where a look can find the deadline. */
    struct vp_timeout unread;
    bool has_timer_fd;
    bool is_on_schedule; /* the deadline is where that timer was last seen to be going */
    int timer_fd;

    uint64_t futex_addr;
    uint8_t owner_place; /* enum vp_owner_place */
    bool is_shared;      /* between processes */
    int owner;           /* the thread that the call itself names, or 0 */
};

/* A holder's first and latest sighting. */
struct vp_holding {
    uint32_t holder; /* its number in the stream */
    uint64_t first, last;
};

enum {
    VP_MAX_HOLDINGS = 4
};

/* From a thread's switch-out until it has a core again. That is learnt late, so a look may have
 * seen its next pause; what looks found is therefore kept with their time. */
struct vp_pause {
    bool pending, began_earlier;
    bool is_explained;
    bool is_woken_at_end; /* by the thread whose core it took */
    bool is_watched;      /* it is in the list of those to look at */
    uint64_t from;
    uint64_t whole_from;   /* before any cut; 0 if that was not seen */
    uint64_t unseen_until; /* the thread's pauses may have been missed until then */
    uint32_t place;        /* in a watch, a hash of where it waits; or 0 */
    struct vp_cause cause;
    unsigned long presumed_at_pc;            /* 0 unless its sample only presumed a preemption */
    uint64_t explained_at, deadline_read_at; /* by a look, or 0 */
    uint64_t first_deadline;                 /* before that reading */
    uint64_t next_look;
    uint64_t asleep_at[2]; /* the latest first */
    uint64_t ready_at;
    struct vp_holding holdings[VP_MAX_HOLDINGS];
    unsigned holding_count;

    /* The turn before it, while that is unwritten. */
    bool owes_turn;
    unsigned turn_cpu;
    /* The last pause that was written. */
    uint64_t written_until;
    uint32_t written_thread;
    uint64_t written_futex_addr;
    struct vp_holding written_holding; /* its last holder; the times are 0 for none */

    /* The thread's last wait on a futex. */
    uint64_t last_futex_addr;
    uint32_t last_futex_value;

    bool has_look_fd;
    int look_fd;
};

/* A thread's priority, as last written. */
struct vp_standing {
    uint64_t next_read;
    uint32_t interval_ns; /* 0 before the first reading */
    uint32_t policy;
    int32_t level;
};

/* So that the next reading comes at once, and is written. */
static inline void vp_standing_forget(struct vp_standing *standing)
{
    standing->next_read = 0;
    standing->policy = UINT32_MAX;
}

/* Of one that ended at `time`. A timer that was read later tells of the next wait. */
static inline uint64_t vp_pause_deadline(const struct vp_pause *pause, uint64_t time)
{
    return pause->deadline_read_at < time ? pause->cause.deadline : pause->first_deadline;
}
