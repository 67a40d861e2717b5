/* A stored .vprof: reading it whole, and copying it. */
#pragma once

#include "vp-progress.h"
#include "vp-vprof-reader.h"

gboolean vp_vprof_recognise(GBytes *content);

/* Reads all that is intact into `reader`. Where the file is cut short or damaged, a notice says so;
 * it fails only when that leaves no sample. `progress` may be NULL. */
gboolean vp_vprof_read(VpVprofReader *reader, GBytes *content, const VpProgress *progress,
                       GCancellable *cancellable, GError **error);

/* Writes the chunks of `content`, then `appendix` unless that is NULL. It leaves out the skeletons
 * of walks that have since been finished, and what an older file holds that is not safe to send.
 * For that it needs the `reader` which has read `content`; a fresh recording needs none. */
gboolean vp_vprof_copy(GBytes *content, GBytes *appendix, VpVprofReader *reader,
                       GOutputStream *stream, GCancellable *cancellable, GError **error);
