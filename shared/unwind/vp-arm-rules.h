/* Rules and function bounds from ARM and Thumb-2 machine code alone. */
#pragma once

#include "vp-elf.h"
#include "vp-rule.h"

struct vp_arm_sink {
    void (*put)(void *data, uint32_t elf_vaddr, uint32_t size, const struct vp_rule *rule);
    void *data;
};

struct vp_arm_query {
    const struct vp_elf *elf;
    uint32_t addr;           /* of an instruction, or of a call's last halfword */
    bool after_call;         /* the latter; then `thumb` is certain */
    bool thumb;              /* known to be */
    struct vp_arm_sink sink; /* gets the rules of other instructions that were found on the way */
};

/* On failure the rule is of kind NONE, and still says whether the code looks like Thumb. */
bool vp_arm_find_rule(const struct vp_arm_query *query, struct vp_rule *rule);

/* Whether the function at `entry`, which has the Thumb bit, runs the instruction at `addr`. */
bool vp_arm_function_reaches(const struct vp_elf *elf, uint32_t entry, uint32_t addr);

struct vp_arm_span {
    uint32_t start;
    uint32_t end;
    bool thumb;
};

bool vp_arm_find_span(const struct vp_elf *elf, uint32_t addr, struct vp_arm_span *span);
