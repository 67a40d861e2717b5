/* The kernel's events that make samples.
 *
 * An attachment is every event, on every core, for one thread and all that it starts from then on;
 * or for the whole system. On Linux 3.18 neither its stack size nor, for threads that inherit it,
 * its rate can be changed. So every change opens a new generation of attachments and then closes
 * the old one. */
#pragma once

#include "vp-rate.h"
#include "vp-rings.h"
#include "vp-system.h"

#include <sched.h>

enum {
    VP_WHOLE_SYSTEM = -1,
    /* In place of an event: a core's context switches, with nothing but thread and time. */
    VP_SOURCE_SWITCHES = -1,
};

/* One open event. After VP_SAMPLE_PREFIX its samples hold the period unless that is fixed, the
 * kernel's call chain if it counts there, the registers and the stack. Those of a peeked
 * event hold nothing more. */
struct vp_source {
    uint64_t id;
    int event;           /* an index into the choice, or VP_SOURCE_SWITCHES */
    uint32_t attachment; /* later ones have higher numbers */
    uint64_t period;     /* 0 unless it is fixed */
    bool has_chain;
    bool off_cpu, peeked;
};

struct vp_sampler;

/* Borrows all three. */
struct vp_sampler *vp_sampler_new(const struct vp_event_choice *choice, struct vp_rate *rate,
                                  struct vp_rings *rings);
void vp_sampler_free(struct vp_sampler *sampler);

/* Returns 0 or a negative errno. */
int vp_sampler_begin_generation(struct vp_sampler *sampler);
/* With `at_exec`, sampling starts when the thread executes a program. Returns 0, also for a thread
 * that has ended, or a negative errno. */
int vp_sampler_attach(struct vp_sampler *sampler, int tid, uint32_t stack_size, bool at_exec);
/* Closes one attachment of the old generation, so that the rings can be drained in between. False
 * when none was left. */
bool vp_sampler_retire_one(struct vp_sampler *sampler);
/* Stops all events at once. */
void vp_sampler_stop(struct vp_sampler *sampler);

/* Whether one of the cores is not being sampled, because it is or has been offline. */
bool vp_sampler_misses_core(struct vp_sampler *sampler, const cpu_set_t *online);

/* By the id in a sample. Valid until the next attachment; NULL if it was closed long ago. */
const struct vp_source *vp_sampler_find(const struct vp_sampler *sampler, uint64_t id);
