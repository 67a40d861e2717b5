/* What a thread keeps for its zones, from a fixed pool. */
#pragma once

#include "vp-zone-memory.h"

/* Wall time and the thread's CPU time. */
struct vp_zone_times {
    uint64_t wall, cpu;
};

/* A zone that has begun. */
struct vp_zone_frame {
    struct vp_zone_times start, nested;
    uint32_t token; /* 0 for one that ends by name */
    uint16_t kind, options;
};

struct vp_zone_thread {
    int32_t tid;
    struct vp_zone_ring *ring;
    struct vp_zone_lane *lane;
    uint32_t spell; /* in which the frames began */
    uint32_t last_token;
    unsigned depth;
    unsigned dropped; /* zones that found no room, and have yet to end by name */
    struct vp_zone_frame frames[VP_ZONE_MAX_DEPTH];

    /* By kind. */
    uint16_t tallies[VP_ZONE_MAX_KINDS]; /* the index plus one, or 0 */
    float smoothed_ms[VP_ZONE_MAX_KINDS];
};

/* Any other model may allocate on first use. */
#define VP_ZONE_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) __thread
/* NULL until the thread's first zone. */
extern VP_ZONE_THREAD_LOCAL struct vp_zone_thread *vp_zone_thread_self
    __attribute__((visibility("hidden")));

/* `on_end` is called in each thread with zones that ends. */
bool vp_zone_threads_start(void (*on_end)(struct vp_zone_thread *thread));
void vp_zone_threads_stop(void);
/* In the child, once it has its own region. */
void vp_zone_threads_forked(void);

/* These take no lock. They return NULL, or false, if there is no room. */
struct vp_zone_thread *vp_zone_thread_claim(void);
bool vp_zone_thread_claim_tally(struct vp_zone_thread *thread, uint32_t kind);
