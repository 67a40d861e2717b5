/* Files that are valid but for their size. Each has at least `count` of what its name says. */
#pragma once

#include "vp-buffer.h"

#include <glib.h>

typedef void VpOversized(struct vp_buffer *file, guint64 count);
/* Returns the path of ~/input. */
const char *vp_oversized_write(VpOversized *write, guint64 count);

/* Frames in one stack. */
VpOversized vp_deep_folded, vp_deep_script, vp_deep_pprof, vp_deep_trace, vp_deep_vprof;
/* Bytes. */
VpOversized vp_long_function, vp_long_thread, vp_long_binary, vp_long_vprof_name, vp_long_line;
VpOversized vp_many_names, vp_many_made_up_names;
/* MiB, once unpacked. */
VpOversized vp_large_gzip, vp_large_zstd;

VpOversized vp_many_events, vp_many_mappings, vp_many_stacks, vp_many_inlined_stacks;
VpOversized vp_many_script_threads, vp_many_perf_threads, vp_many_vprof_threads;
VpOversized vp_many_folded_samples, vp_many_vprof_samples, vp_many_perf_samples;
VpOversized vp_many_generated_names;
/* Of the heap: samples, and the parts into which one mapping is cut. */
VpOversized vp_many_blocks, vp_many_parts;
/* Words of unfinished stacks. In the second, the table starts afresh as the recorder's does. */
VpOversized vp_many_bones, vp_many_passing_bones;
/* Headers of the largest chunks, with nothing but more headers behind them. */
VpOversized vp_false_chunks;
