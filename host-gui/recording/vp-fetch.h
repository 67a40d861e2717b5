/* Gets the binaries of a recording that ended without them: one that was recovered, lost its link,
 * or was made by the recorder alone. */
#pragma once

#include "vp-document.h"
#include "vp-robot.h"

/* Pulls them into the cache, counts them in `arrived`, and reloads the document with `options`.
 * Fails if one could not be had; the others stay. `watch_pid` is that of a watch on the robot,
 * which may hold files open for its catches, or 0. Blocks. */
gboolean vp_fetch_binaries(VpDocument *document, VpRobot *robot, guint32 watch_pid,
                           const VpOpenOptions *options, guint *arrived, GCancellable *cancellable,
                           GError **error);

/* A sentence on the outcome. */
char *vp_fetch_describe(guint arrived);
