/* The kernel's own accounts of the time that is being sampled: each event's count, each thread's
 * and process's CPU time, and each core's busy time. The host holds the samples against them. */
#pragma once

#include "vp-family.h"
#include "vp-ring-reader.h"

struct vp_ledger;

/* For free(). Borrows everything. */
struct vp_ledger *vp_ledger_new(struct vp_ring_reader *ring_reader,
                                struct vp_ring_reader_parts parts);

/* Leaves out what has happened so far. Of a process that is added later, all CPU time counts.
 * Borrows the outsiders, and removes those that end. */
void vp_ledger_open(struct vp_ledger *ledger, vp_outsiders *outsiders);
/* Writes the accounts since the last call, and returns where they end. It must come between any two
 * vp_tasks_sweep(). */
uint64_t vp_ledger_write(struct vp_ledger *ledger);
/* Of all that has been written. */
struct vp_cpu_time vp_ledger_total(const struct vp_ledger *ledger);
