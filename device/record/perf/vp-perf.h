/* perf_event_open, kept to what Linux 3.18 accepts. */
#pragma once

#include "vp-event.h"
#include "vp-stream-writer.h"

#include <linux/perf_event.h>

/* Every event starts its samples with these, so a record's time is found without its event. */
#define VP_SAMPLE_PREFIX                                                                           \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
/* But for one whose samples hold only this, and are known by their size. */
#define VP_BRIEF_SAMPLE (VP_SAMPLE_PREFIX & ~PERF_SAMPLE_IP)
#define VP_BRIEF_SAMPLE_SIZE (3 * sizeof(uint64_t))

/* For a software event in user code. */
struct perf_event_attr vp_perf_software_attr(enum perf_sw_ids config);
struct perf_event_attr vp_perf_event_attr(const struct vp_event *event);

/* A descriptor or a negative errno. */
int vp_perf_open(const struct perf_event_attr *attr, int tid, int cpu);
/* Likewise, for an event that counts nothing and is not inherited. */
int vp_perf_open_idle(int tid, int cpu, bool with_kernel);

#define VP_PERF_READ_FORMAT (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* An event that must take turns on a counter runs for less time than it is enabled. */
struct vp_perf_reading {
    uint64_t count, enabled_ns, running_ns;
};

/* For an event with VP_PERF_READ_FORMAT. It includes those that were inherited from it. */
bool vp_perf_read(int fd, struct vp_perf_reading *reading);

/* The kernel lowers this by itself when sampling proves slow. */
uint64_t vp_perf_max_rate(void);

/* Writes the error for a failed vp_perf_open(), with what to change. */
void vp_perf_explain(struct vp_stream_writer *stream, const struct vp_event *event,
                     bool whole_system, int error);
