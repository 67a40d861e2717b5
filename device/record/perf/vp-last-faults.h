/* The last few page faults on each core, with their stacks. The fault that kills a program is the
 * only sign of where it crashed. The kernel writes over these rings, and they are read only after a
 * death, so a fault costs the recorder nothing. */
#pragma once

#include "vp-rings.h"

struct vp_last_faults;

struct vp_last_faults *vp_last_faults_new(unsigned cpu_count);
void vp_last_faults_free(struct vp_last_faults *faults);

struct perf_event_attr vp_last_faults_attr(void);
/* What to send a core's events to, or -1. */
int vp_last_faults_fd(struct vp_last_faults *faults, unsigned cpu);

/* Whether the events are to be on. They go off for a while when faults come so fast that copying
 * their stacks would be felt. To be called often, with vp_time_now(). */
bool vp_last_faults_are_affordable(struct vp_last_faults *faults, uint64_t now);

/* The latest of a process, or of one thread unless `tid` is 0. Its body starts with
 * VP_SAMPLE_PREFIX, and is valid until the next call. */
bool vp_last_faults_find(struct vp_last_faults *faults, int pid, int tid, struct vp_record *record);
