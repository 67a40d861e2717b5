/* The two files in memory that a hooked process maps: the hooks, and the region that they share
 * with the recorder. No file system is needed, so noexec mounts and other users do not matter. */
#pragma once

#include "vp-heap-region.h"
#include "vp-reader.h"
#include "vp-remote.h"

#define VP_HOOKS_NAME "vicprof-heap.so"
#define VP_REGION_NAME "vicprof-heap-ring"

/* Where the parts of the hooks lie, from their first byte. */
struct vp_hook_layout {
    uintptr_t entries, hooks, region, end;
    struct vp_reader code, file;
};

struct vp_hook_layout vp_hook_layout(void);

/* Each fills and seals an empty memfd. The first returns 0 or a negative errno; the second a
 * mapping, which is waiting, or NULL with errno set. */
int vp_hook_files_fill_hooks(int fd, int region_fd);
struct vp_heap_region *vp_hook_files_fill_region(int fd, uint32_t distance);
/* Turns it off, and gives its memory back, also where a process still maps it. */
void vp_hook_files_release_region(struct vp_heap_region *region);

/* Makes both, and has the commands that are launched from now on load them. Returns the region, or
 * NULL with errno set. */
struct vp_heap_region *vp_hook_files_preload(uint32_t distance);

/* Whether it is a mapping of the file with that name. */
bool vp_hook_files_is(const struct vp_proc_map *map, const char *name);
/* Whether this version of the hooks is there. */
bool vp_hook_files_lie_at(const struct vp_remote *remote, uintptr_t base);
/* Where the process has those with a region, or 0. */
uintptr_t vp_hook_files_find(const struct vp_remote *remote);
struct vp_heap_owner vp_hook_files_this_owner(void);
/* Of the hooks at `base`; all 0 for none. */
struct vp_heap_owner vp_hook_files_read_owner(const struct vp_remote *remote, uintptr_t base);
