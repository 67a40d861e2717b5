/* Finds the zones of the recorded processes as those come and go, and keeps their rings empty. */
#pragma once

#include "vp-zone-reader.h"

struct vp_zone_feed;

/* Has the programs that are launched from now on record their zones from their start. */
void vp_zone_feed_announce(void);

/* Starts with the processes that the pipeline knows. */
struct vp_zone_feed *vp_zone_feed_new(struct vp_pipeline *pipeline, struct vp_tracks *tracks);
/* Leaves the processes as they were. */
void vp_zone_feed_free(struct vp_zone_feed *feed);

/* The last drain, of the zones that began by `stopped`. */
void vp_zone_feed_finish(struct vp_zone_feed *feed, uint64_t stopped);

/* Does nothing unless it is due. */
void vp_zone_feed_poll(struct vp_zone_feed *feed, uint64_t now);
/* The latest time for the next poll, by vp_time_now(), if it cannot wait for the session's tick. */
uint64_t vp_zone_feed_deadline(const struct vp_zone_feed *feed);
