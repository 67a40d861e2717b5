/* What becomes of a file that an output replaces. A recording is renamed to FILE.old, as perf does,
 * in such a way that an empty or failed one never costs a good one. */
#pragma once

#include "vp-worth.h"

/* Ours, perf's or simpleperf's. */
gboolean vp_earlier_is_recording(const char *path);

/* A VpOutputKeeper. */
gboolean vp_earlier_keep(const char *path, const char *replacement, GError **error);
/* From now on it keeps files of any kind, which give way to what was made of a recording worth
 * this. */
void vp_earlier_keep_all(VpWorth worth);
