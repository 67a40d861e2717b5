/* Another process's zones. Nothing in its region is to be trusted; see vp-zone-region.h. */
#pragma once

#include "vp-zone-region.h"

struct vp_zone_peer {
    int pid;
    int its_fd;
    uint64_t inode;
    int fd;
    struct vp_zone_region *region;
};

/* Returns 0, -ENOENT for a process without zones, -EPROTO for one with another version of the
 * library, or why it may not be reached. */
int vp_zone_peer_open(struct vp_zone_peer *peer, int pid);
void vp_zone_peer_close(struct vp_zone_peer *peer);

/* False once the process has ended or executed another program. The region stays readable. */
bool vp_zone_peer_is_alive(const struct vp_zone_peer *peer);
