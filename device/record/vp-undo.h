/* Settings of the system that must be put back, however the recorder ends. A small process of its
 * own does that, so even SIGKILL leaves nothing changed. It keeps the recorder's file locks until
 * then. */
#pragma once

struct vp_undo;

/* NULL, with errno set, if the process cannot be started. */
struct vp_undo *vp_undo_new(void);
/* Puts everything back, and waits for that. */
void vp_undo_finish(struct vp_undo *undo);

/* Writes `value` to the file and, unless that fails, `original` in the end. Returns 0 or a negative
 * errno. */
int vp_undo_set(struct vp_undo *undo, const char *path, const char *value, const char *original);
