/* Everything between the kernel's events and the stream, and keeping the events on their targets.
 */
#pragma once

#include "vp-clock.h"
#include "vp-ledger.h"
#include "vp-reach.h"

struct vp_pipeline {
    const struct vp_options *options;
    struct vp_stream_writer *stream;

    struct vp_event_choice choice;
    struct vp_rate rate;
    struct vp_stack_size stack_sizes;
    struct vp_clock clock;
    struct vp_rings *rings;
    struct vp_event_set *event_set;
    struct vp_binaries *binaries;
    struct vp_kernel *kernel;
    struct vp_tasks *tasks;
    struct vp_unwinder *unwinder;
    struct vp_sample_writer *samples;
    struct vp_ring_reader *ring_reader;
    struct vp_tally tally;
    struct vp_ledger *ledger;

    struct vp_reach reach;
    unsigned generation;
    bool must_renew;
    uint64_t renewed_at, searched_at; /* by vp_time_now() */
    struct vp_family family;
    /* On the samples' clock. */
    uint64_t checked_at, looked_at; /* when the cores' events, and the cores, were found in order */
    uint64_t unwatched_since;       /* 0 unless something runs without events */
    bool misses_threads, said_threads_missed;
};

/* Samples nothing yet. NULL after an error, which it has reported. */
struct vp_pipeline *vp_pipeline_new(const struct vp_options *options,
                                    struct vp_stream_writer *stream);
void vp_pipeline_free(struct vp_pipeline *pipeline);

/* Makes a process a target of the next attachment. Unless it has yet to execute its program, this
 * also defines what it has mapped. */
void vp_pipeline_add_process(struct vp_pipeline *pipeline, int pid, bool before_exec);

/* Notes which processes are there already. It is slow, and comes just before the start. */
void vp_pipeline_find_family(struct vp_pipeline *pipeline);
/* Starts sampling; `time` is the recording's start. False after an error, which it has reported. */
bool vp_pipeline_start(struct vp_pipeline *pipeline, uint64_t time);

/* Something has run without events since this time on the samples' clock. */
void vp_pipeline_miss(struct vp_pipeline *pipeline, uint64_t since);
/* Asks the kernel whether the cores' events still live. */
void vp_pipeline_check_cores(struct vp_pipeline *pipeline);
/* To be called often. Renews the events if they no longer fit the cores, the threads or the stacks,
 * or if `must_renew` is set. The new ones take the place of the old without a gap, unless the
 * counters are fragile. */
void vp_pipeline_keep_up(struct vp_pipeline *pipeline);
