/* Pulls the binaries that a recording hit into the cache, each once. */
#pragma once

#include "vp-finder.h"
#include "vp-profile.h"
#include "vp-progress.h"
#include "vp-robot.h"

typedef struct {
    VpRobot *robot;
    VpFinder *finder;
    GCancellable *cancellable;
    gboolean uses_held_files; /* the recorder is still there, with the files that it holds open */

    /* Called on the caller's thread, while the pulling goes on. The first two may be NULL. */
    const VpProgress *progress; /* awaits the hottest binary still to come */
    void (*arrived)(guint32 binary, gpointer data);
    void (*failed)(const char *message, gpointer data);
    /* After a round: the profile with the new binaries, or NULL to stop. */
    const VpProfile *(*renew)(gpointer data);
    gpointer data;
} VpPulling;

/* Pulls the binaries that were hit and are not here: a few at once, the hottest first. Finishing
 * walks with them can reach further ones, hence the rounds. Once the link or the cache has failed,
 * it pulls no more. Returns how many arrived. */
guint vp_pull_binaries(const VpPulling *how, const VpProfile *profile);
