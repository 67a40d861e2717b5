/* The samples' clock. It is the scheduler's, which no system call reads, and Linux 3.18 cannot be
 * asked for another. So the recorder measures its offset from vp_time_now(). */
#pragma once

#include "vp-ring.h"

struct vp_clock {
    int fd;
    struct vp_ring ring;
    uint8_t *page; /* to cause faults in */
    uint64_t offset;
};

/* Returns 0 or a negative errno. Either way the clock must be closed. */
int vp_clock_open(struct vp_clock *clock);
void vp_clock_close(struct vp_clock *clock);

/* To be repeated about every second, as the two clocks may drift. False if it measured nothing. */
bool vp_clock_calibrate(struct vp_clock *clock);
uint64_t vp_clock_now(const struct vp_clock *clock);
