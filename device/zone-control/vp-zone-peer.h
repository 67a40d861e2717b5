/* Another process's zones. Nothing in its region is to be trusted; see vp-zone-region.h. */
#pragma once

#include "vp-zone-region.h"

struct vp_zone_peer {
    int pid;
    int its_fd;
    uint64_t inode;
    int fd;
    struct vp_zone_region *region;
    bool has_lanes; /* without them, the region's end must not be touched */
};

/* A copy of a lane. A run of kind 0 is none. */
struct vp_zone_glimpse {
    int tid;
    unsigned depth;
    struct vp_zone_open_run runs[VP_ZONE_MAX_DEPTH];
};

/* Returns 0, -ENOENT for a process without zones, -EPROTO for one with another version of the
 * library, or why it may not be reached. */
int vp_zone_peer_open(struct vp_zone_peer *peer, int pid);
void vp_zone_peer_close(struct vp_zone_peer *peer);

/* False once the process has ended or executed another program. The region stays readable. */
bool vp_zone_peer_is_alive(const struct vp_zone_peer *peer);

/* The runs that the thread of a ring is in. Its tid is 0 if it has none, or if there are no lanes.
 * Each is also in the ring if it has ended by the time that the ring is next read. */
void vp_zone_peer_glimpse(const struct vp_zone_peer *peer, uint32_t index,
                          struct vp_zone_glimpse *glimpse);
/* Takes out the run that this record tells of. */
void vp_zone_glimpse_forget(struct vp_zone_glimpse *glimpse, const struct vp_zone_record *record);
