/* Follows every path through ARM or Thumb code from one instruction, tracking the frame.
 *
 * Nothing says whether a call returns, so the code after calls is explored last, a stretch at a
 * time, and a stretch that contradicts what is known is taken back. In
 *
 *     f:  push {r4, lr}; cbz r0, 1f; pop {r4, pc}
 *     1:  bl abort
 *     g:  push {r4, lr}
 *
 * the stretch after the call saves an lr that the call has destroyed, so it is no part of f. */
#pragma once

#include "vp-arm-state.h"
#include "vp-buffer.h"

enum {
    VP_ARM_FLOW_BUCKETS = 2048,
    /* Most flows end after a near probe, and need no more than these cleared. */
    VP_ARM_FLOW_FIRST_BUCKETS = 64,
};

/* An instruction that was reached, or data that one reads. */
struct vp_arm_visit {
    uint32_t addr;
    vp_value sp;
    uint16_t size;
    uint16_t next;  /* in its bucket, from 1 */
    uint16_t frame; /* index in `frames` */
    bool data : 1;
    bool thumb : 1;
    bool guess : 1;
};

/* A place to go on from. */
struct vp_arm_path {
    uint32_t addr;
    bool thumb;
    struct vp_arm_state state;
};

/* The evidence of one search. */
struct vp_arm_findings {
    unsigned returns;       /* that fit the start being a function's entry */
    unsigned frame_signs;   /* merges with equal frames, and uses of callee-saved registers */
    unsigned unconditional; /* instructions; few if Thumb code is read as ARM */
    bool dynamic;           /* sp does not always move by constants */
    bool saves_lr;          /* some path stores the starting lr */
    bool has_open_jump;     /* one with a frame up and no known targets */
    bool has_rule;          /* a probe reached a return */
    bool has_weak_rule;     /* or only a jump that may be a tail call */
    bool rule_from_pop;     /* rather than from bx lr or a PLT's jump */
    bool rule_past_call;    /* the way there assumes that a call returns */
};

struct vp_arm_flow {
    struct vp_arm_code code;
    uint32_t ceiling; /* where another function is known to start */
    size_t budget;    /* instructions that all further searches together may decode */

    bool probing;
    bool past_call;
    bool misfit; /* a return had the right address but the wrong sp */
    struct vp_arm_findings found;
    struct vp_rule rule; /* a probe's */
    struct vp_arm_path open_jump;
    struct vp_buffer visits, frames, branches, after_calls;
    uint32_t bucket_count;
    uint16_t buckets[VP_ARM_FLOW_BUCKETS]; /* last; those past the count are undefined */
};

void vp_arm_flow_init(struct vp_arm_flow *flow, const struct vp_arm_code *code, uint32_t ceiling,
                      size_t budget);
void vp_arm_flow_clear(struct vp_arm_flow *flow);
#define VP_AUTO_ARM_FLOW __attribute__((cleanup(vp_arm_flow_clear))) struct vp_arm_flow

/* Supposes that a function starts at `entry`; false if the code contradicts that. */
bool vp_arm_flow_function(struct vp_arm_flow *flow, uint32_t entry, bool thumb);
/* After that: takes the holes from `entry` to `last` for the targets of a computed goto. */
void vp_arm_flow_fill_holes(struct vp_arm_flow *flow, uint32_t entry, uint32_t last);

enum vp_arm_probe {
    VP_ARM_PROBE_NEAR, /* a short way, and past no call */
    VP_ARM_PROBE_FAR,
    VP_ARM_PROBE_AFTER_CALL, /* far, and without the registers that a call destroys */
};

/* Looks for a way from any instruction to a return, which gives the rule at that instruction.
 * False if what follows is no code of that mode. */
bool vp_arm_flow_probe(struct vp_arm_flow *flow, uint32_t addr, bool thumb, enum vp_arm_probe how);

const struct vp_arm_visit *vp_arm_flow_visit_at(const struct vp_arm_flow *flow, uint32_t addr);
const struct vp_arm_visit *vp_arm_flow_visits(const struct vp_arm_flow *flow, size_t *count);
/* The rule at an instruction of a function. */
bool vp_arm_flow_rule(const struct vp_arm_flow *flow, const struct vp_arm_visit *visit,
                      struct vp_rule *rule);
