/* Changes to the system that must be undone, however the recorder ends. A small process of its own
 * makes and undoes them, so even SIGKILL leaves nothing changed. It keeps the recorder's file locks
 * until then. After a kill, several such processes take turns, the youngest first. */
#pragma once

#include <stdbool.h>

/* Both functions run in that process, on its own copy of `state`. */
struct vp_undo_job {
    int (*act)(void *state);
    /* False to be called again a little later, for which the process outlasts the recorder. */
    bool (*undo)(void *state);
    void *state;
};

struct vp_undo;

/* NULL, with errno set, if the process cannot be started. */
struct vp_undo *vp_undo_new(struct vp_undo_job job);
/* Returns what the job's act() does, or a negative errno. */
int vp_undo_act(struct vp_undo *undo);
/* Waits for the first call of the job's undo(), and returns what that does. */
bool vp_undo_finish(struct vp_undo *undo);
