/* Gets the binaries of a recording that ended without them: one that was recovered, lost its link,
 * or was made by the recorder alone. */
#pragma once

#include "vp-document.h"
#include "vp-robot.h"

/* Pulls them into the cache, counts them in `arrived`, and reloads the document with `options`.
 * Fails if one could not be had; the others stay. Blocks. */
gboolean vp_fetch_binaries(VpDocument *document, VpRobot *robot, const VpOpenOptions *options,
                           guint *arrived, GCancellable *cancellable, GError **error);

/* A sentence on the outcome. */
char *vp_fetch_describe(guint arrived);
