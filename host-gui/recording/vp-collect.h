/* Pulls the binaries that a recording hit into the cache, each once. One thread at a time. */
#pragma once

#include "vp-finder.h"
#include "vp-profile.h"
#include "vp-robot.h"

typedef struct VpCollector VpCollector;

/* Borrows its arguments. */
VpCollector *vp_collector_new(VpRobot *robot, VpFinder *finder, GCancellable *cancellable);
void vp_collector_free(VpCollector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpCollector, vp_collector_free)

/* The ids (guint32) of binaries that were hit, are not here and have not been tried; the hottest
 * first. */
GArray *vp_collector_list_wanted(VpCollector *collector, const VpProfile *profile);

/* `progress` may be NULL. After a failure, vp_collector_can_go_on() says whether it was this
 * binary's alone. */
gboolean vp_collector_pull(VpCollector *collector, const VpBinary *binary, VpPullProgress progress,
                           gpointer data, GError **error);
gboolean vp_collector_can_go_on(const GError *error);
