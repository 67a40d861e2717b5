/* Follows the /tmp/perf-PID.map files in which runtimes name the code that they generate, and sends
 * their lines with the time of writing. */
#pragma once

#include "vp-clock.h"
#include "vp-stream-writer.h"

struct vp_perf_maps;

struct vp_perf_maps *vp_perf_maps_new(struct vp_stream_writer *stream);
void vp_perf_maps_free(struct vp_perf_maps *maps);

/* Until the process ends. */
void vp_perf_maps_watch(struct vp_perf_maps *maps, int pid);
/* A child has its parent's generated code, and may name it anew. */
void vp_perf_maps_fork(struct vp_perf_maps *maps, int pid, int parent_pid);

/* To be called often: all that was written between two calls has one time. */
void vp_perf_maps_poll(struct vp_perf_maps *maps, const struct vp_clock *clock);
/* Sends all that is left. */
void vp_perf_maps_finish(struct vp_perf_maps *maps, const struct vp_clock *clock);
