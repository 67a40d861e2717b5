/* Takes the hooks out of use in every process that has this recorder's, forks too, however the
 * recorder ends. After a kill, a process of vp-undo.h does that. */
#pragma once

#include <stdbool.h>

struct vp_detacher;

/* Before events are opened, as its process would keep them. NULL with errno set. */
struct vp_detacher *vp_detacher_new(void);
/* For a process that is older than the recorder. It finds the others itself. */
void vp_detacher_add(struct vp_detacher *detacher, int pid);
/* Detaches, and frees it. Takes NULL too. */
void vp_detacher_finish(struct vp_detacher *detacher);
