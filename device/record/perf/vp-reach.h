/* Whether the targets are sampled by events on their threads, or by events on the cores.
 *
 * An event that a thread inherits starts a whole period anew, so a thread that ends loses the rest
 * of one, and a thread shorter than a period is never seen. An event on a core has no such fault,
 * but interrupts every other program too. So cores are sampled only while that is needed: until
 * the targets have gone a second without short or light threads, and for good if those come back.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct vp_reach {
    bool by_cores;
    bool settled;       /* it cannot change any more */
    uint64_t needed_at; /* when the cores last were */
    /* The counts when the present batch of samples began. */
    uint64_t samples_before, ends_before;
};

/* What the targets have done so far. */
struct vp_reach_facts {
    uint64_t now;
    uint64_t samples, threads, ended_threads;
    bool is_crowd; /* they have too many threads to give each its events */
    bool storms;   /* they switch so often that it is dear to start and stop their clocks */
};

/* Returns whether `by_cores` changed. */
bool vp_reach_update(struct vp_reach *reach, const struct vp_reach_facts *facts);
