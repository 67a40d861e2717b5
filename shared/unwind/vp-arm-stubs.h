/* ARM code that is known by its looks: the roots of stacks and signal trampolines. */
#pragma once

#include "vp-arm-insn.h"
#include "vp-rule.h"

/* The size of the code at an ELF entry point if it starts a program, else 0. A library's entry
 * point is often just its first function. */
uint32_t vp_arm_entry_size(const struct vp_arm_code *code, uint32_t entry);

enum vp_arm_clone_part {
    VP_ARM_NOT_CLONE,
    VP_ARM_CLONE_BOTH,  /* after the system call, until the two threads part */
    VP_ARM_CLONE_CHILD, /* the branch that the new thread takes */
};

/* Where in clone() an address is; if anywhere, `thumb` gets the mode. */
enum vp_arm_clone_part vp_arm_clone_part(const struct vp_arm_code *code, uint32_t addr,
                                         bool *thumb);

/* Gives a rule if `addr` is in a trampoline that calls sigreturn. */
bool vp_arm_signal_rule(const struct vp_arm_code *code, uint32_t addr, struct vp_rule *rule);
