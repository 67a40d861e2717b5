/* The triggers that have been pulled, and when to save them. Times are on the samples' clock. */
#pragma once

#include "vp-pulse.h"
#include "vp-tasks.h"
#include "vp-trigger.h"

enum {
    VP_MAX_TRIGGERS = 48, /* of one catch */
};

/* What a catch is made for. It must not be moved, as its entries point at its subjects. */
struct vp_batch {
    struct vp_trigger_entry entries[VP_MAX_TRIGGERS];
    char subjects[VP_MAX_TRIGGERS][128];
    size_t count;
    bool is_news; /* the user asked for it, or few like it have been saved, or it is much worse */
};

struct vp_triggers;

/* For free(). `last_ns` is how much a catch holds from before its trigger. */
struct vp_triggers *vp_triggers_new(struct vp_trigger_choice choice, uint64_t last_ns);
const struct vp_trigger_choice *vp_triggers_choice(const struct vp_triggers *triggers);

/* Copies it. */
void vp_triggers_pull(struct vp_triggers *triggers, struct vp_trigger_entry trigger);
/* Pulls it as its value passes `bound`, unless that is 0. `is_past` starts false. */
void vp_triggers_bound(struct vp_triggers *triggers, struct vp_trigger_entry trigger, double bound,
                       bool *is_past);

/* The thread's pulse, made if need be; NULL if `triggers` is, or late ticks are no trigger. */
struct vp_pulse *vp_triggers_pulse(struct vp_triggers *triggers, struct vp_thread *thread);
/* Takes what that has found. `kind` is VP_TRIGGER_LATE or VP_TRIGGER_STALL. */
void vp_triggers_late(struct vp_triggers *triggers, enum vp_trigger_kind kind,
                      const struct vp_thread *thread, struct vp_lateness late);

/* Makes the next catch due now, if one of its triggers is from before this time. */
void vp_triggers_hurry(struct vp_triggers *triggers, uint64_t time);
/* From when the ring must be kept. */
uint64_t vp_triggers_needed_from(const struct vp_triggers *triggers, uint64_t now);
/* When the next catch is to be saved; UINT64_MAX if there is none. */
uint64_t vp_triggers_due(const struct vp_triggers *triggers);
/* Those of that catch, valid until the next call of any of these. */
const struct vp_batch *vp_triggers_batch(struct vp_triggers *triggers);
/* That catch has been dealt with. */
void vp_triggers_settle(struct vp_triggers *triggers, uint64_t now);
