/* Catches on this computer: getting them from a robot, and listing them by their causes. Calls
 * block. */
#pragma once

#include "vp-document.h"
#include "vp-watch-status.h"

typedef struct {
    char *path;
    guint64 unix_ns; /* of its trigger, by the robot's calendar; or 0 */
    char *trigger;   /* a sentence; each of these three is printable */
    char *finding;   /* sentences, also on its other triggers; may be empty */
    char *cause;     /* equal for catches with one cause */
} VpCatch;

/* `path` is only kept. NULL if the profile has no trigger. */
VpCatch *vp_catch_new(const char *path, const VpProfile *profile);
VpCatch *vp_catch_copy(const VpCatch *original);
void vp_catch_free(VpCatch *caught);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpCatch, vp_catch_free)
/* "2027-01-01 06:23:33" in this computer's time zone, or empty. */
char *vp_catch_describe_time(const VpCatch *caught);

/* Of VpCatch: those of all recordings in the folder that have a trigger. What cannot be read is
 * added to `problems`, as sentences. */
GPtrArray *vp_catches_list(const char *folder, const VpOpenOptions *options, GPtrArray *problems,
                           GCancellable *cancellable, GError **error);
/* Puts those with one cause together, the newest first, and so the groups by their newest. */
void vp_catches_sort(GPtrArray *catches);
/* How many, from that index on, have its cause. */
guint vp_catches_count_alike(const GPtrArray *catches, guint from);

typedef struct {
    const char *folder; /* made if need be */
    const char *const *symbol_folders;
    const char *binary_cache; /* as in a record job */
    gboolean no_collect;      /* pull no binaries */

    /* Called on the caller's thread. */
    void (*arrived)(const VpCatch *caught, const VpProfile *profile, gpointer data);
    void (*warn)(const char *message, gpointer data);
    gpointer data;
} VpCollecting;

/* Makes the folder, and fails unless it can be written. */
gboolean vp_collecting_check(const VpCollecting *how, GError **error);

/* Saves the catch with its names, and removes it from the robot once that file is on the disk. One
 * that another computer has just taken is no error. `status` is what listed it. */
gboolean vp_catch_collect(const VpCollecting *how, VpRobot *robot, const VpWatchStatus *status,
                          const VpWaitingCatch *waiting, GCancellable *cancellable, GError **error);
/* All that the status lists, until one fails. */
gboolean vp_catches_collect(const VpCollecting *how, VpRobot *robot, const VpWatchStatus *status,
                            GCancellable *cancellable, GError **error);
