/* Takes the kernel's records out of the rings, and acts on each. */
#pragma once

#include "vp-tally.h"
#include "vp-unwinder.h"

/* What it works with, all borrowed. */
struct vp_collector_parts {
    struct vp_rings *rings;
    struct vp_sampler *sampler;
    struct vp_tasks *tasks;
    struct vp_unwinder *unwinder;
    struct vp_samples *samples;
    const struct vp_clock *clock;
    struct vp_tally *tally;
    bool whole_system;
};

struct vp_collector;

struct vp_collector *vp_collector_new(struct vp_collector_parts parts);
void vp_collector_free(struct vp_collector *collector);

void vp_collector_drain(struct vp_collector *collector);
/* Drains, and gives a stack to each wait that lacks one. */
void vp_collector_peek(struct vp_collector *collector);
/* Begins a wait for each thread that sleeps without one: at `since` if it has never been seen to
 * run, else now. 0 stands for now too. */
void vp_collector_find_sleepers(struct vp_collector *collector, uint64_t since);
/* Idleness, the recorder's own sleep and a thread's last switch-out are no waits. */
bool vp_collector_can_wait(const struct vp_collector *collector, const struct vp_thread *thread);

/* When a live thread first lost its events since the last call, or 0. */
uint64_t vp_collector_take_detached(struct vp_collector *collector);
/* Records have been missed since `time`. */
void vp_collector_miss_records(struct vp_collector *collector, uint64_t time);
/* The earliest such time since the last call, or 0. */
uint64_t vp_collector_take_missed(struct vp_collector *collector);

/* The last drain, once sampling has stopped. Waits that go on are cut at `time`. */
void vp_collector_finish(struct vp_collector *collector, uint64_t time);

/* When a thread that is being recorded last ran or ended; 0 if none has. */
uint64_t vp_collector_last_time(const struct vp_collector *collector);
