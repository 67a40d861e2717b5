/* Pulls the binaries that a recording hit into the cache, each once. One thread at a time. */
#pragma once

#include "vp-finder.h"
#include "vp-profile.h"
#include "vp-progress.h"
#include "vp-robot.h"

typedef struct VpBinaryPuller VpBinaryPuller;

/* Called on the thread of vp_binary_puller_pull_missing(), while the pulling goes on. */
typedef struct {
    const VpProgress *progress; /* awaits the hottest binary still to come */
    void (*arrived)(guint32 binary, gpointer data);
    void (*failed)(const char *message, gpointer data);
    gpointer data;
} VpBinaryPullerWatcher;

/* Borrows its arguments. */
VpBinaryPuller *vp_binary_puller_new(VpRobot *robot, VpFinder *finder,
                                     const VpBinaryPullerWatcher *watcher,
                                     GCancellable *cancellable);
void vp_binary_puller_free(VpBinaryPuller *puller);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpBinaryPuller, vp_binary_puller_free)

/* Says that the recorder is still there, with the files that it holds open. */
void vp_binary_puller_use_held_files(VpBinaryPuller *puller);

/* Pulls the binaries that were hit, are not here and have not been tried: a few at once, the
 * hottest first. Returns how many arrived. Once the link or the cache has failed, it pulls none. */
guint vp_binary_puller_pull_missing(VpBinaryPuller *puller, const VpProfile *profile);
