/* Pulls the binaries that a recording hit into the cache, each once. One thread at a time. */
#pragma once

#include "vp-finder.h"
#include "vp-profile.h"
#include "vp-robot.h"

typedef struct VpCollector VpCollector;

/* Called on the thread of vp_collector_pull_missing(), while the pulling goes on. */
typedef struct {
    /* `name` is that of the hottest binary still to come. */
    void (*progress)(double fraction, const char *name, gpointer data);
    void (*arrived)(guint32 binary, gpointer data);
    void (*failed)(const char *message, gpointer data);
    gpointer data;
} VpCollectorWatcher;

/* Borrows its arguments. */
VpCollector *vp_collector_new(VpRobot *robot, VpFinder *finder, const VpCollectorWatcher *watcher,
                              GCancellable *cancellable);
void vp_collector_free(VpCollector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpCollector, vp_collector_free)

/* Says that the recorder is still there, with the files that it holds open. */
void vp_collector_use_held_files(VpCollector *collector);

/* Pulls the binaries that were hit, are not here and have not been tried: a few at once, the
 * hottest first. Returns how many arrived. Once the link or the cache has failed, it pulls none. */
guint vp_collector_pull_missing(VpCollector *collector, const VpProfile *profile);
