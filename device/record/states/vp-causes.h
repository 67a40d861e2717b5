/* From a scene to what the wait is for, and when it is due to end. */
#pragma once

#include "vp-clock.h"
#include "vp-descriptors.h"

struct vp_causes;

/* Borrows all three. */
struct vp_causes *vp_causes_new(struct vp_tasks *tasks, struct vp_reasons *reasons,
                                const struct vp_clock *clock);
void vp_causes_free(struct vp_causes *causes);
/* For a watch's new segment. */
void vp_causes_keep(struct vp_causes *causes);

/* To be called often, as the program's clocks drift from the samples'. */
void vp_causes_set_clocks(struct vp_causes *causes);

struct vp_cause vp_causes_plain(struct vp_causes *causes, enum vp_reason_kind kind);
/* `time` is about now. */
void vp_causes_find(struct vp_causes *causes, const struct vp_scene *scene, uint64_t time,
                    struct vp_cause *cause);

/* While the wait lasts, these read what the sample lacked. The first sets the deadline if it can;
 * `from` is the time of the switch, or 0. The second returns the tid in the lock, or 0. */
void vp_causes_read_deadline(struct vp_causes *causes, struct vp_thread *thread, uint64_t from,
                             struct vp_cause *cause);
int vp_causes_read_owner(const struct vp_thread *thread, const struct vp_cause *cause);

/* Whether a preempted thread was releasing that futex. */
bool vp_causes_is_release(const unsigned long arguments[2], uint64_t futex_addr);
