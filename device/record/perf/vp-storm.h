/* Whether threads switch too often for each switch to be followed.
 *
 * Most of what that costs is spent by the kernel, inside the threads that switch, where no account
 * shows it. So it is counted: in loads, of which a switch is one, and a recorded wait four more. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    VP_WAIT_LOAD = 4,
    /* In a storm the cores sample one switch in so many. A prime, to keep step with no exchange. */
    VP_STORM_STRIDE = 127,
};

struct vp_storm {
    uint64_t limit; /* the load a second that may be followed */
    bool rages;
    uint64_t excess; /* of the recent load over that */

    /* Private. */
    uint64_t updated_at;
    uint64_t watched_since, watched_load, calm_time, ended_at;
};

enum vp_storm_news {
    VP_STORM_NO_NEWS,
    VP_STORM_TOO_MUCH, /* it has begun, or what is still followed has joined it */
    VP_STORM_OVER,
};

/* The limit for this machine, by how long the kernel takes over a small job. */
uint64_t vp_storm_find_limit(void);

/* The loads are those since the last call: of what was followed, and an estimate of the rest. */
enum vp_storm_news vp_storm_update(struct vp_storm *storm, uint64_t now, uint64_t followed_load,
                                   uint64_t other_load);
