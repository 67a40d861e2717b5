/* The machine's load, clock speeds and temperatures, as tracks. */
#pragma once

#include "vp-tracks.h"

#include <sched.h>

struct vp_sensors;

/* Borrows the tracks. Load counts from now. */
struct vp_sensors *vp_sensors_new(struct vp_tracks *tracks, unsigned cpu_count);
void vp_sensors_free(struct vp_sensors *sensors);

/* Says what thermal control has already taken away, which no track would show as a change. */
void vp_sensors_report_limits(const struct vp_sensors *sensors);

/* A core's load is that since the previous reading. */
void vp_sensors_read_cores(struct vp_sensors *sensors, uint64_t time, const cpu_set_t *online);
/* Apart, as some sensors are slow to answer. */
void vp_sensors_read_temperatures(struct vp_sensors *sensors, uint64_t time);
