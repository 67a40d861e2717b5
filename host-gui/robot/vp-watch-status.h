/* Asking after a robot's watch, and the catches that wait there. Calls block. */
#pragma once

#include "vp-robot.h"

typedef enum {
    VP_WATCH_STATUS,
    VP_WATCH_SNAPSHOT, /* returns once the catch is saved */
    VP_WATCH_STOP,     /* returns once the watch has saved what it had caught, and has ended */
    VP_WATCH_TIDY,     /* unless one runs, removes a watch's files, but no catch */
} VpWatchRequest;

typedef struct {
    char *path;       /* on the robot */
    const char *name; /* its last part, which is safe as the name of a file here */
    char *trigger;
    guint64 size;
    gboolean lasts; /* through a reboot */
} VpWaitingCatch;

/* Texts are printable, and empty where there is nothing to say. Those of the watch are of the last
 * one since the boot, if none runs. */
typedef struct {
    guint32 pid;          /* of the watch that runs, or 0 */
    gboolean was_stopped; /* by this request */
    gboolean is_detached;
    gboolean was_killed; /* it ended without a word */
    char *target, *triggers;
    char *ending; /* the error that ended it */
    double seconds;
    guint64 saved, skipped;
    char *skipped_why; /* of the latest */
    GArray *catches;   /* of VpWaitingCatch, oldest first */
} VpWatchStatus;

VpWatchStatus *vp_watch_ask(VpRobot *robot, VpWatchRequest request, GCancellable *cancellable,
                            GError **error);
void vp_watch_status_free(VpWatchStatus *status);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpWatchStatus, vp_watch_status_free)

gboolean vp_watch_remove_catch(VpRobot *robot, const char *name, GCancellable *cancellable,
                               GError **error);

/* Reads the recorder's answer. */
VpWatchStatus *vp_watch_status_parse(GBytes *output, GError **error);

/* Sentences on the watch, and on how many catches wait. */
char *vp_watch_status_describe(const VpWatchStatus *status);

/* Whether a file is named as the recorder names catches. */
gboolean vp_catch_name_is_valid(const char *name);
/* For a request's `home`: this computer's watch keeps its files with the user's. NULL for a robot.
 */
char *vp_watch_make_home(const VpRobot *robot);
