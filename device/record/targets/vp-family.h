/* The processes that the targets have started during the recording. The kernel's records tell of
 * them; where those are missing, /proc does. */
#pragma once

#include "vp-tasks.h"

/* The present, as a process's `started` would be. */
uint64_t vp_family_now(void);

/* A known process's child that is not recorded, as it is older than the recording. */
struct vp_outsider {
    int pid, parent;
};
typedef VP_ARRAY(struct vp_outsider) vp_outsiders;

struct vp_family {
    uint64_t since;
    /* The processes that were there already, by rising id. Asking each for its parent would keep
     * the recorder from its rings for too long. */
    vp_id_array elders;
    vp_outsiders outsiders;
};

/* Notes which processes are there already; `of_running`, also how they stand to the known ones. It
 * is slow, and comes just before the start. The caller frees the items of both arrays. */
struct vp_family vp_family_begin(struct vp_tasks *tasks, bool of_running);

/* Adds the threads that known processes have gained, and the processes that they or a launched
 * command have started after `since`. Returns whether there were any such processes. */
bool vp_family_search(const struct vp_family *family, struct vp_tasks *tasks, bool whole_system);

/* The known processes that have not ended; `of_command`, only those whose parent shows that they
 * descend from it. The caller frees the items. */
vp_id_array vp_family_list_living(struct vp_tasks *tasks, bool of_command);
