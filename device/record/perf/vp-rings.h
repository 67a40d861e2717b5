/* A ring for each core, read as one sequence in time order. The rings outlive the events that
 * write to them. */
#pragma once

#include "vp-ring.h"

struct vp_record {
    uint32_t type; /* PERF_RECORD_* */
    uint16_t misc;
    bool is_of_switches; /* its ring is */
    unsigned cpu;
    uint64_t time;
    uint64_t previous_time; /* in that ring */
    struct vp_reader body;  /* valid only while the record is being handled */
};

typedef void vp_record_handler(void *data, struct vp_record *record);

struct vp_rings;

struct vp_rings *vp_rings_new(unsigned cpu_count, bool are_small);
void vp_rings_free(struct vp_rings *rings);
/* Gives each core a second ring, for switches and waits. While a real-time thread keeps the
 * recorder from its core, that thread's samples may fill the first. */
void vp_rings_add_for_switches(struct vp_rings *rings);

/* Opens those that are missing. A core that is offline may stay without one. Returns 0 or a
 * negative errno. */
int vp_rings_open(struct vp_rings *rings);
/* What to send a core's events to, or -1. It is readable when the ring is an eighth full. */
int vp_rings_fd(const struct vp_rings *rings, unsigned cpu, bool of_switches);
/* Of cores. */
unsigned vp_rings_count(const struct vp_rings *rings);
size_t vp_rings_size(const struct vp_rings *rings);

/* Hands over at least all that was written before the call. */
void vp_rings_drain(struct vp_rings *rings, vp_record_handler *handler, void *data);

/* A thread that keeps its core leaves no record of itself. Between these two calls each busy core
 * gives samples, of no event that the reader knows. The first returns after about a millisecond. */
void vp_rings_elicit_runners(struct vp_rings *rings);
void vp_rings_end_eliciting(struct vp_rings *rings);
/* The kernel tells of lost records only with the next one that fits, so this causes one. To be
 * called between the last two drains. */
void vp_rings_elicit_losses(struct vp_rings *rings);
