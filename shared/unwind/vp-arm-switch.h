/* The jump tables that gcc and clang put in the code, right after the jump. */
#pragma once

#include "vp-arm-insn.h"
#include "vp-rule.h"

/* What the instructions before a jump revealed; zero where they did not. */
struct vp_arm_switch_hints {
    uint32_t case_count; /* from a comparison */
    uint32_t table;      /* from an adr */
    bool is_signed;      /* from a helper */
};

struct vp_arm_switch {
    const struct vp_arm_code *code;
    enum {
        VP_ARM_SWITCH_HALFWORDS, /* tbb and tbh count these from the table */
        VP_ARM_SWITCH_RELATIVE,  /* bytes from the table */
        VP_ARM_SWITCH_ABSOLUTE,
        VP_ARM_SWITCH_BRANCHES, /* the entries are instructions */
    } form;
    bool thumb;
    bool is_signed;
    uint32_t table;
    uint32_t entry_size;
    uint32_t next; /* the entry to be read */
    uint32_t end;
};

/* False if the jump at `addr` goes through no table. */
bool vp_arm_switch_open(struct vp_arm_switch *cases, const struct vp_arm_code *code, uint32_t addr,
                        bool thumb, const struct vp_arm_insn *jump,
                        const struct vp_arm_switch_hints *hints);
bool vp_arm_switch_next(struct vp_arm_switch *cases, uint32_t *target);

/* Thumb-1 has no tbb, so gcc calls a helper, which reads the table after the call and returns to
 * the case. This turns such a call into the jump that it stands for, and leaves any other alone. */
void vp_arm_switch_read_call(const struct vp_arm_code *code, struct vp_arm_insn *call,
                             struct vp_arm_switch_hints *hints);
/* Gives a rule if `addr` lies in such a helper. */
bool vp_arm_switch_helper_rule(const struct vp_arm_code *code, uint32_t addr, struct vp_rule *rule);
