/* ARM's registers and saved stack slots, in terms of what the registers held at a starting point.
 * With SP for the starting sp, a run from a function's entry gives the rule at each instruction:
 *
 *     push {r4, lr}     sp = SP - 8, and r4 and lr are saved at SP - 8 and SP - 4
 *     sub sp, #8        sp = SP - 16, so the CFA is now sp + 16
 *
 * A run from anywhere to a return gives the rule at its start:
 *
 *     add sp, #8        sp = SP + 8
 *     pop {r4, pc}      pc = [SP + 12] and sp = SP + 16, so the CFA was sp + 16 */
#pragma once

#include "vp-arm-insn.h"
#include "vp-rule.h"

/* A kind, a base register and a signed offset of 26 bits, packed so that values compare with ==. */
typedef uint32_t vp_value;

enum vp_value_kind {
    VP_VALUE_UNKNOWN,
    VP_VALUE_CONST,    /* the offset alone */
    VP_VALUE_REGISTER, /* what `base` held at the start, plus the offset */
    VP_VALUE_MEMORY,   /* the word that was at that address at the start */
};

static inline vp_value vp_value_initial(unsigned reg)
{
    return reg << 2 | VP_VALUE_REGISTER;
}

static inline enum vp_value_kind vp_value_kind(vp_value value)
{
    return value & 3;
}

static inline unsigned vp_value_base(vp_value value)
{
    return value >> 2 & 15;
}

static inline int32_t vp_value_offset(vp_value value)
{
    return (int32_t)value >> 6;
}

/* Whether it is the starting sp plus an offset. */
static inline bool vp_value_on_stack(vp_value value)
{
    return (value & 63) == vp_value_initial(VP_ARM_SP);
}

struct vp_arm_state {
    vp_value regs[VP_ARM_REG_COUNT];
    int32_t slots[VP_ARM_REG_COUNT]; /* where each starting value lies, from the starting sp */
    uint16_t saved;                  /* bit n: slots[n] counts */
    bool pushed_lr;
};

/* Follows the registers in `known`; the others start unknown. */
void vp_arm_state_init(struct vp_arm_state *state, unsigned known);

/* Both return whether a rule made from the state may have changed. A jump leaves its destination
 * in regs[VP_ARM_PC]. */
bool vp_arm_state_step(struct vp_arm_state *state, const struct vp_arm_insn *insn,
                       const struct vp_arm_code *code);
bool vp_arm_state_clobber(struct vp_arm_state *state, unsigned regs);

/* For a state that started at a function's entry: the present rule, with its CFA counted from
 * `cfa_reg`. False if that does not point into the stack or the return address is gone. */
bool vp_arm_state_rule_here(const struct vp_arm_state *state, unsigned cfa_reg,
                            struct vp_rule *rule);

/* For a state that is about to return to `destination`: the rule at its starting point. */
bool vp_arm_state_rule_at_start(const struct vp_arm_state *state, vp_value destination,
                                struct vp_rule *rule);

/* Whether the value came from a stack slot that has since been given up. */
bool vp_arm_state_was_popped(const struct vp_arm_state *state, vp_value value);
