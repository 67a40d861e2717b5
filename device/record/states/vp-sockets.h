/* Where a socket leads, by the tables in /proc/PID/net. Starts zeroed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct vp_sockets {
    uint64_t paid_until; /* by vp_time_now() */
    struct {
        uint64_t inode;
        char text[120];
    } known[64];
};

/* Replaces the `name` of a socket, "socket:[4242]", by such as "TCP 10.0.0.2:443" if it can. `link`
 * is its path in /proc. The tables are slow to read, so only a hundredth of the time goes to that.
 */
void vp_sockets_describe(struct vp_sockets *sockets, int tid, const char *link, char *name,
                         size_t size);

/* From a line of the table of that protocol, which is "TCP", "UDPv6", "UNIX" or the like. False
 * unless it is that socket's, and tells something. */
bool vp_sockets_parse(const char *line, const char *protocol, uint64_t inode, char *text,
                      size_t size);
