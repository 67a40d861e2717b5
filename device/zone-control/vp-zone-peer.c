#include "vp-zone-peer.h"

#include "vp-proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PATH_SIZE = 64,
    /* The library opens its file before the program has opened any. A child of a fork takes the
     * number that it inherited, or a lower one. */
    MAX_DESCRIPTORS = 256,
};

/* The number of the process's descriptor, or a negative errno. */
static int find_descriptor(int pid)
{
    static const char WANTED[] = "/memfd:" VP_ZONE_REGION_NAME " (deleted)";
    char path[PATH_SIZE], target[sizeof WANTED];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return -errno;
    int found = -ENOENT;
    struct dirent *entry;
    for (int i = 0; found == -ENOENT && i < MAX_DESCRIPTORS && (entry = readdir(folder)); i++) {
        ssize_t length = readlinkat(dirfd(folder), entry->d_name, target, sizeof target);
        if (length < 0 && errno == EACCES)
            found = -EACCES;
        else if (length == (ssize_t)strlen(WANTED) && memcmp(target, WANTED, strlen(WANTED)) == 0)
            found = atoi(entry->d_name);
    }
    closedir(folder);
    return found;
}

/* Only a memfd can be sealed against shrinking, and one that shrank would crash whoever had mapped
 * it. */
static int open_file(struct vp_zone_peer *peer)
{
    struct stat status;
    if ((peer->fd = vp_proc_open_memfd(peer->pid, peer->its_fd, &status)) < 0)
        return peer->fd;
    peer->has_lanes = status.st_size == sizeof *peer->region;
    off_t size = peer->has_lanes ? sizeof *peer->region : offsetof(struct vp_zone_region, lanes);
    /* A library that is just starting has yet to size its file. */
    if (status.st_size != size)
        return status.st_size ? -EPROTO : -ENOENT;
    peer->inode = status.st_ino;
    int seals = fcntl(peer->fd, F_GET_SEALS);
    bool is_fixed = seals >= 0 && seals & F_SEAL_SHRINK && fstat(peer->fd, &status) == 0 &&
                    status.st_size == size;
    return is_fixed ? 0 : -EPROTO;
}

static int map_region(struct vp_zone_peer *peer)
{
    void *region =
        mmap(NULL, sizeof *peer->region, PROT_READ | PROT_WRITE, MAP_SHARED, peer->fd, 0);
    if (region == MAP_FAILED)
        return -errno;
    peer->region = region;
    uint32_t magic = VP_ACQUIRE(peer->region->magic);
    if (magic &&
        magic != (peer->has_lanes ? VP_ZONE_REGION_MAGIC : VP_ZONE_REGION_MAGIC_WITHOUT_LANES))
        return -EPROTO;
    /* It may be starting, or be a child that still has its parent's file. */
    return magic && VP_LOAD(peer->region->pid) == peer->pid ? 0 : -ENOENT;
}

int vp_zone_peer_open(struct vp_zone_peer *peer, int pid)
{
    *peer = (struct vp_zone_peer){.pid = pid, .its_fd = find_descriptor(pid), .fd = -1};
    int error = peer->its_fd < 0 ? peer->its_fd : open_file(peer);
    if (!error)
        error = map_region(peer);
    if (error)
        vp_zone_peer_close(peer);
    return error;
}

void vp_zone_peer_close(struct vp_zone_peer *peer)
{
    if (peer->region)
        munmap(peer->region, sizeof *peer->region);
    peer->region = NULL;
    vp_fd_close(&peer->fd);
}

bool vp_zone_peer_is_alive(const struct vp_zone_peer *peer)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", peer->pid, peer->its_fd);
    struct stat status;
    return stat(path, &status) == 0 && status.st_ino == peer->inode;
}

void vp_zone_glimpse_forget(struct vp_zone_glimpse *glimpse, const struct vp_zone_record *record)
{
    for (unsigned i = 0; i < glimpse->depth; i++)
        if (glimpse->runs[i].start == record->start && glimpse->runs[i].kind == record->kind)
            glimpse->runs[i].kind = 0;
}

void vp_zone_peer_glimpse(const struct vp_zone_peer *peer, uint32_t index,
                          struct vp_zone_glimpse *glimpse)
{
    *glimpse = (struct vp_zone_glimpse){0};
    if (!peer->has_lanes)
        return;
    const struct vp_zone_lane *lane = &peer->region->lanes[index];
    bool is_stale = VP_ACQUIRE(lane->spell) != VP_LOAD(*peer->region->switch_page) / VP_ZONES_SPELL;
    uint32_t depth = VP_ACQUIRE(lane->depth);
    glimpse->tid = VP_LOAD(lane->tid);
    glimpse->depth = glimpse->tid && depth <= VP_ZONE_MAX_DEPTH ? depth : 0;
    for (unsigned i = 0; i < glimpse->depth; i++) {
        uint32_t kind = VP_ACQUIRE(lane->runs[i].kind);
        glimpse->runs[i] = lane->runs[i];
        glimpse->runs[i].kind = is_stale && glimpse->runs[i].ends_by_name ? 0 : kind;
    }
    /* The thread may have been stopped between its ring and its lane. */
    const struct vp_zone_ring *ring = &peer->region->rings[index];
    struct vp_zone_record last = ring->records[(VP_ACQUIRE(ring->head) - 1) % VP_ZONE_RING_SIZE];
    vp_zone_glimpse_forget(glimpse, &last);
}
