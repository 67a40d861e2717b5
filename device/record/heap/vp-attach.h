/* Brings the hooks into a process that is running. They stay there for good, as a thread may be in
 * them or have their address, and the next recording uses them again. */
#pragma once

#include "vp-hook-files.h"

enum {
    VP_REFUSAL_SIZE = 256
};

struct vp_heap_attachment {
    /* Given. */
    int pid;
    uint32_t distance;
    bool takes_real_time;
    /* Results. */
    struct vp_heap_region *region; /* which is waiting */
    int lock_fd;                   /* for the caller to close, once it has detached; or -1 */
    uint64_t longest_stop_ns;
    uintptr_t door_distance;
    char refusal[VP_REFUSAL_SIZE]; /* the cause and the remedy, to follow the process's name */
};

/* Returns 0, -EAGAIN if a later try may do, -ESRCH if the process has gone, -EALREADY if it has
 * this recorder's hooks, or another negative errno with a refusal. Only after vp_detacher_add(). */
int vp_attach(struct vp_heap_attachment *attachment);
/* For a moment later: hooks the calls that the loader was binding just then. */
void vp_attach_again(int pid);

const char *vp_attach_explain(enum vp_heap_obstacle obstacle);

/* Turns off the hooks at `base`, and leads the calls back to libc. Returns how many it changed, or
 * a negative errno. */
int vp_attach_undo(struct vp_remote *remote, uintptr_t base);
