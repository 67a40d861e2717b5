/* What a call's descriptors are. A name is trusted for the longer, the more often it has been found
 * unchanged, so a typical wait needs no look at /proc. */
#pragma once

#include "vp-reasons.h"
#include "vp-scene.h"

/* On CLOCK_MONOTONIC. */
struct vp_timer {
    uint64_t expiry;   /* at most `slack_ns` too early */
    uint64_t interval; /* 0 if it fires once */
    uint32_t slack_ns;
};

struct vp_awaited {
    uint32_t reason;
    enum vp_reason_kind kind;
    int timer_fd;          /* of the only timerfd among them, or -1 */
    struct vp_timer timer; /* all 0 unless that is known to keep its schedule */
};

struct vp_descriptors;

/* For free(). */
struct vp_descriptors *vp_descriptors_new(struct vp_reasons *reasons);
/* For a watch's new segment. */
void vp_descriptors_keep(const struct vp_descriptors *descriptors, struct vp_history *history);

/* For a scene in a call on one descriptor or several. Valid until the next call. */
const struct vp_awaited *vp_descriptors_find(struct vp_descriptors *descriptors,
                                             const struct vp_scene *scene, uint64_t time);

/* False if it is not armed. */
bool vp_descriptors_read_timer(int tid, int fd, struct vp_timer *timer);
