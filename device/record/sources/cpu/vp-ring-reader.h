/* Takes the kernel's records out of the rings, and acts on each. */
#pragma once

#include "vp-follower.h"
#include "vp-tally.h"
#include "vp-unwinder.h"

/* What it works with, all borrowed. */
struct vp_ring_reader_parts {
    struct vp_rings *rings;
    const struct vp_event_choice *choice;
    struct vp_event_set *event_set;
    struct vp_tasks *tasks;
    struct vp_unwinder *unwinder;
    struct vp_sample_writer *samples;
    const struct vp_clock *clock;
    struct vp_tally *tally;
    bool whole_system;
    struct vp_follower *follower; /* NULL unless waits are recorded */
};

struct vp_ring_reader;

/* For free(). */
struct vp_ring_reader *vp_ring_reader_new(struct vp_ring_reader_parts parts);

void vp_ring_reader_drain(struct vp_ring_reader *reader);
/* Drains, and gives a stack to each wait that lacks one. */
void vp_ring_reader_peek(struct vp_ring_reader *reader);
/* Begins a wait for each thread that sleeps without one: at `since` if it has never been seen to
 * run, else now. 0 stands for now too. */
void vp_ring_reader_find_sleepers(struct vp_ring_reader *reader, uint64_t since);
/* Idleness, the recorder's own sleep and a thread's last switch-out are no waits. */
bool vp_ring_reader_can_wait(const struct vp_ring_reader *reader, const struct vp_thread *thread);

/* Writes a sample, which may be NULL, and its skeleton. Returns it unless it was dropped. */
const struct vp_sample *vp_ring_reader_add_sample(struct vp_ring_reader *reader,
                                                  struct vp_thread *thread,
                                                  const struct vp_sample *sample);

/* Writes one of vp-last-faults.h as a sample of the least weight. Returns its thread's id. */
int vp_ring_reader_add_fault(struct vp_ring_reader *reader, struct vp_record *record);

/* While a storm `rages`, only the threads that have their own event now are followed. */
void vp_ring_reader_set_storm(struct vp_ring_reader *reader, bool rages);

/* Records have been missed since `time`. */
void vp_ring_reader_miss_records(struct vp_ring_reader *reader, uint64_t time);

/* The last drain, once sampling has stopped. Waits that go on are cut at `time`. */
void vp_ring_reader_finish(struct vp_ring_reader *reader, uint64_t time);
/* Writes the present waits and turns as far as `time`. They go on from there. */
void vp_ring_reader_cut_waits(struct vp_ring_reader *reader, uint64_t time);
