/* The kernel's events that make samples.
 *
 * An attachment is a set of events, on every core, for one thread and all that it starts from then
 * on; or for the cores themselves. On Linux 3.18 neither its stack size nor its rate can be changed
 * safely. So every change opens a new generation of attachments and then closes the old one. */
#pragma once

#include "vp-last-faults.h"
#include "vp-perf.h"
#include "vp-rate.h"
#include "vp-rings.h"
#include "vp-storm.h"
#include "vp-system.h"

#include <sched.h>

enum {
    VP_ALL_CORES = -1,
    /* In place of an event: a core's context switches, each a VP_BRIEF_SAMPLE. Unless
     * waits are recorded, it has no samples. In a storm it has few, which are like a wait's. */
    VP_CORE_SWITCHES = -1,
    /* Likewise, the ends of its major page faults, for waits that need them. */
    VP_CORE_FAULTS = -2,
    VP_LAST_FAULTS = -3, /* these go to rings of their own */
};

/* One open event. After VP_SAMPLE_PREFIX its samples hold the period unless that is fixed, a
 * vp_perf_reading if it is timed, the kernel's call chain if it has one, the registers and the
 * stack. Those of a peeked event hold nothing more. */
struct vp_open_event {
    uint64_t id;
    int event;           /* an index into the choice, or one of VP_CORE_… */
    uint32_t attachment; /* later ones have higher numbers */
    uint64_t period;     /* what a sample stands for; 0 unless it is fixed */
    unsigned parts;      /* the events, this one included, that a clock is split into */
    bool has_chain;
    bool off_cpu, peeked;
    bool is_timed;   /* as a wait's is in a storm */
    uint64_t ran_ns; /* then the running time in its last sample, which its reader keeps here */
    bool on_core;    /* it samples strangers too, and dies when its core goes offline */
    /* A clock also fires where the user did not ask, so that all CPU time can be accounted for. */
    bool leaves_out_user, leaves_out_kernel;
};

struct vp_event_set;

/* Borrows all three. */
struct vp_event_set *vp_event_set_new(const struct vp_event_choice *choice, struct vp_rate *rate,
                                      struct vp_rings *rings, bool whole_system);
void vp_event_set_free(struct vp_event_set *set);

/* From the next generation on, each attachment also writes its page faults there. Borrows it. */
void vp_event_set_add_faults(struct vp_event_set *set, struct vp_last_faults *faults);
void vp_event_set_switch_faults(struct vp_event_set *set, bool on);

/* Whether so many threads are too many for each to have all its events. Their clocks are then not
 * split. */
bool vp_event_set_is_crowd(const struct vp_event_set *set, size_t threads);

struct vp_generation {
    /* Unless the whole system is recorded, waits stay with the threads even so, as no wait is too
     * short for them. */
    bool by_cores;
    bool in_storm;
    size_t threads;
    uint32_t stack_size; /* for the cores */
};

/* Opens the events of the cores. Returns 0 or a negative errno. */
int vp_event_set_begin_generation(struct vp_event_set *set, struct vp_generation generation);
/* Whether this generation has events for VP_ALL_CORES, and for threads. */
bool vp_event_set_uses_cores(const struct vp_event_set *set);
bool vp_event_set_uses_threads(const struct vp_event_set *set);

struct vp_attachment {
    int tid;
    uint32_t stack_size;
    bool at_exec; /* sampling starts when the thread executes a program */
    bool lacks_waits;
};

/* Returns 0, also for a thread that has ended, or a negative errno. */
int vp_event_set_attach(struct vp_event_set *set, struct vp_attachment attachment);
/* Closes one attachment of the old generation, so that the rings can be drained in between. False
 * when none was left. */
bool vp_event_set_retire_one(struct vp_event_set *set);
/* Closes every event. The next generation then follows a gap. */
void vp_event_set_retire_all(struct vp_event_set *set);

/* Gives up the cores whose events have died, by what the kernel says of those. */
void vp_event_set_check_cores(struct vp_event_set *set);
/* Whether one of the cores is not being sampled, because it has been offline. */
bool vp_event_set_misses_core(struct vp_event_set *set, const cpu_set_t *online);

/* Sets, by event, what the kernel has counted since the last call. */
void vp_event_set_take_counts(struct vp_event_set *set, struct vp_perf_reading *counts);

/* By the id in a sample. Valid until the next attachment; NULL if it was closed long ago. */
struct vp_open_event *vp_event_set_find(struct vp_event_set *set, uint64_t id);
