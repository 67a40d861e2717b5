/* What the files vp-cpu-*.c share. */
#pragma once

#include "vp-ledger.h"
#include "vp-reach.h"
#include "vp-source.h"

struct sampling {
    struct vp_context *context;
    struct vp_event_choice choice;
    struct vp_rate rate;
    struct vp_stack_size stack_sizes;
    struct vp_rings *rings;
    struct vp_event_set *event_set;
    struct vp_kernel *kernel;
    struct vp_unwinder *unwinder;
    struct vp_follower *follower; /* NULL unless waits are recorded */
    struct vp_ring_reader_parts parts;
    struct vp_ring_reader *ring_reader;
    struct vp_tally tally;
    struct vp_ledger *ledger;
    /* Only if a watch is to tell of processes that end. */
    struct vp_last_faults *last_faults;
    int exits_fd;
    uint64_t exits_paid_until; /* by vp_time_now() */

    struct vp_reach reach;
    struct vp_storm storm;
    uint64_t storm_limit; /* before the CPU ceiling */
    uint64_t look_cost;   /* in CPU time */
    bool targets_storm, may_drop_chains;
    unsigned generation;
    bool must_renew, misses_threads, said_threads_missed;
    /* By vp_time_now(). */
    uint64_t renewed_at, searched_at, next_glance, next_peek;
    uint64_t window_began_at, next_look; /* which is UINT64_MAX but in a storm */
    uint64_t load_measured_at, cpu_time_then, chains_watched_at;
    /* On the samples' clock. */
    uint64_t checked_at, looked_at; /* when the cores' events, and the cores, were found in order */
    uint64_t unwatched_since;       /* 0 unless something runs without events */
};

/* Opens the first events, or reports why not. */
void vp_upkeep_start(void *state, struct vp_context *context);
/* Something has run without events since this time on the samples' clock. */
void vp_upkeep_miss(struct sampling *sampling, uint64_t since);
/* Asks the kernel whether the cores' events still live. */
void vp_upkeep_check_cores(struct sampling *sampling);
/* To be called often. Renews the events if they no longer fit the cores, the threads or the stacks,
 * or if `must_renew` is set. */
void vp_upkeep_glance(struct sampling *sampling);

/* To be called after a drain, with vp_time_now(). Sets `must_renew` when a storm begins, spreads or
 * ends. */
void vp_storms_watch(struct sampling *sampling, uint64_t now);
/* The new events are open, and the old ones not yet closed. */
void vp_storms_renewed(struct sampling *sampling);
/* In a storm: brings the estimates up to date. */
void vp_storms_look(struct sampling *sampling);

/* Once the kernel's symbols are read. */
void vp_chains_prepare(struct sampling *sampling);
/* As vp_storms_watch(). Sets `must_renew` when waits are to go without the kernel's chains. */
void vp_chains_watch(struct sampling *sampling, uint64_t now);

/* Once there is an event set. */
void vp_endings_prepare(struct sampling *sampling);
/* After each drain. */
void vp_endings_poll(struct sampling *sampling);
/* Pulls the trigger for each process that has ended. */
void vp_endings_look(struct sampling *sampling);
