/* Conditional epilogues. Between the two instructions of
 *
 *     addge sp, #4
 *     bxge  lr
 *
 * the frame depends on the flags, which a sample lacks. If the condition fails, the rule is that of
 * the first instruction; if it holds, that rule less what has been dropped since. */
#pragma once

#include "vp-arm-insn.h"
#include "vp-rule.h"

struct vp_arm_condition {
    uint32_t start;  /* the first conditional instruction that gives up part of the frame */
    uint32_t popped; /* a bit for each register that has been restored */
    int32_t dropped; /* bytes; or, after a pop, those since the slot of its highest register */
    uint8_t highest; /* of the last pop */
    bool lost_count; /* sp has been set from another register since */
};

/* False if the instruction at `addr`, in that mode, is in no such epilogue. */
bool vp_arm_find_condition(const struct vp_arm_code *code, uint32_t addr, bool thumb,
                           struct vp_arm_condition *condition);

/* Turns the rule at the start into that for a condition that holds. */
void vp_arm_condition_apply(const struct vp_arm_condition *condition, struct vp_rule *rule);
