/* Times a fixed piece of work now and then, so that a comparison of two recordings can tell a
 * slower machine from a slower program. */
#pragma once

#include "vp-clock.h"
#include "vp-tracks.h"

/* Starts zeroed. */
struct vp_calibration {
    uint64_t due; /* by vp_time_now() */
    unsigned count;
};

/* Adds a reading to the track VP_TRACK_CALIBRATION, if one is due. */
void vp_calibration_poll(struct vp_calibration *calibration, struct vp_tracks *tracks,
                         const struct vp_clock *clock, uint64_t now);
