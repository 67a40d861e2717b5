/* The recorder's end of a region: takes records out of its ring. */
#pragma once

#include "vp-heap-region.h"

/* Starts zeroed but for the region. */
struct vp_channel {
    struct vp_heap_region *region;
    /* The process that has last begun another program, which has ended its other threads. */
    int replaced_pid;
    uint64_t replaced_at; /* by vp_time_now() */

    /* Private. */
    uint32_t tail, taken; /* the second is not yet given back */
    uint64_t stuck_since; /* at a record that is unfinished; or 0 */
};

struct vp_channel_record {
    enum vp_heap_record_kind kind;
    uint32_t length;
    struct vp_heap_record head;
    const struct vp_heap_sample *sample; /* for those kinds; a process may yet write to it */
};

/* The next record, which stays there. False if there is none, or its writer is still at it. One
 * that will never be finished is passed over, and counted as a lost free. `now` is by
 * vp_time_now(). */
bool vp_channel_peek(struct vp_channel *channel, uint64_t now, struct vp_channel_record *record);
void vp_channel_take(struct vp_channel *channel, const struct vp_channel_record *record);
/* Gives the room of what has been taken back to the writers. */
void vp_channel_release(struct vp_channel *channel);

/* The bytes that wait. */
uint32_t vp_channel_backlog(const struct vp_channel *channel);
