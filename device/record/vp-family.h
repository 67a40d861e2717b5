/* The processes that the targets have started during the recording. The kernel's records tell of
 * them; where those are missing, /proc does. */
#pragma once

#include "vp-tasks.h"

/* The present, as a process's `started` would be. */
uint64_t vp_family_now(void);

/* Adds the threads that known processes have gained, and the processes that they or a launched
 * command have started after `since`. Returns whether there were any such processes. */
bool vp_family_search(struct vp_tasks *tasks, uint64_t since, bool whole_system);

/* The known processes that have not ended. The caller frees the items. */
vp_id_array vp_family_list_living(struct vp_tasks *tasks);
