/* Everything between the kernel's events and the stream, and keeping the events on their targets.
 */
#pragma once

#include "vp-clock.h"
#include "vp-collector.h"

struct vp_pipeline {
    const struct vp_options *options;
    struct vp_sender *sender;

    struct vp_event_choice choice;
    struct vp_rate rate;
    struct vp_stack_size stack_sizes;
    struct vp_clock clock;
    struct vp_rings *rings;
    struct vp_sampler *sampler;
    struct vp_binaries *binaries;
    struct vp_kernel *kernel;
    struct vp_tasks *tasks;
    struct vp_unwinder *unwinder;
    struct vp_samples *samples;
    struct vp_collector *collector;

    unsigned generation;
    bool said_threads_missed;
};

/* Samples nothing yet. NULL after an error, which it has reported. */
struct vp_pipeline *vp_pipeline_new(const struct vp_options *options, struct vp_sender *sender);
void vp_pipeline_free(struct vp_pipeline *pipeline);

/* Makes a process a target of the next attachment. Unless it has yet to execute its program, this
 * also defines what it has mapped. */
void vp_pipeline_add_process(struct vp_pipeline *pipeline, int pid, bool before_exec);

/* Attaches to all threads of the targets and their children, or to the whole system, with the
 * present rate and stack sizes, in place of the earlier attachments and without a gap. False if the
 * first attachment fails, which it has reported. */
bool vp_pipeline_attach(struct vp_pipeline *pipeline);
