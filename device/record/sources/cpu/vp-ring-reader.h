/* Takes the kernel's records out of the rings, and acts on each. */
#pragma once

#include "vp-tally.h"
#include "vp-unwinder.h"

/* What it works with, all borrowed. */
struct vp_ring_reader_parts {
    struct vp_rings *rings;
    struct vp_event_set *event_set;
    struct vp_tasks *tasks;
    struct vp_unwinder *unwinder;
    struct vp_sample_writer *samples;
    const struct vp_clock *clock;
    struct vp_tally *tally;
    bool whole_system;
};

struct vp_ring_reader;

struct vp_ring_reader *vp_ring_reader_new(struct vp_ring_reader_parts parts);
void vp_ring_reader_free(struct vp_ring_reader *reader);

void vp_ring_reader_drain(struct vp_ring_reader *reader);
/* Drains, and gives a stack to each wait that lacks one. */
void vp_ring_reader_peek(struct vp_ring_reader *reader);
/* Begins a wait for each thread that sleeps without one: at `since` if it has never been seen to
 * run, else now. 0 stands for now too. */
void vp_ring_reader_find_sleepers(struct vp_ring_reader *reader, uint64_t since);
/* Idleness, the recorder's own sleep and a thread's last switch-out are no waits. */
bool vp_ring_reader_can_wait(const struct vp_ring_reader *reader, const struct vp_thread *thread);

/* When a live thread first lost its events since the last call, or 0. */
uint64_t vp_ring_reader_take_detached(struct vp_ring_reader *reader);
/* Records have been missed since `time`. */
void vp_ring_reader_miss_records(struct vp_ring_reader *reader, uint64_t time);
/* The earliest such time since the last call, or 0. */
uint64_t vp_ring_reader_take_missed(struct vp_ring_reader *reader);

/* The last drain, once sampling has stopped. Waits that go on are cut at `time`. */
void vp_ring_reader_finish(struct vp_ring_reader *reader, uint64_t time);

/* When a thread that is being recorded last ran or ended; 0 if none has. */
uint64_t vp_ring_reader_last_time(const struct vp_ring_reader *reader);
