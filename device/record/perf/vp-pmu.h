/* Using the hardware counters without harm, on ARM before Linux 4.12.
 *
 * There the first hardware event of the whole system enables the counters' interrupt, on the cores
 * that are online, and the last one disables it, on those that are online then. So a core that
 * comes online in between is mute. And if one that had the interrupt is offline at the end, the
 * kernel cannot give the interrupt up, and refuses hardware events from then on.
 *
 * A hold is an idle event in vp-undo's process. It is the first and the last, and is closed only
 * while those cores are online. All other hardware events must be of a core: a thread keeps one
 * that it has inherited for as long as it lives, closed or not. */
#pragma once

#include "vp-stream-writer.h"

#include <sched.h>

struct vp_pmu;

/* Whether this is such a kernel. Opens no hardware event. */
bool vp_pmu_is_fragile(void);

/* For root. NULL with errno set, to EWOULDBLOCK if another recorder has a hold. */
struct vp_pmu *vp_pmu_hold(struct vp_stream_writer *stream);

/* These take NULL too, and the last two need all other hardware events to be closed. */

/* Whether a core has come online since the last arming. */
bool vp_pmu_misses_core(const struct vp_pmu *pmu, const cpu_set_t *online);
/* Gives the interrupt to the cores that are online now. False, with a warning, if it cannot. */
bool vp_pmu_rearm(struct vp_pmu *pmu);
/* A core that is needed for this is brought online for that moment. If the kernel refuses, the hold
 * outlasts the recorder until the core is back. */
void vp_pmu_release(struct vp_pmu *pmu);
