/* ARM code that is known by its looks: calls, the roots of stacks and signal trampolines. */
#pragma once

#include "vp-arm-insn.h"
#include "vp-rule.h"

/* Whether a call ends at `addr`. `target` gets its callee with the Thumb bit, or 0. */
bool vp_arm_follows_call(const struct vp_arm_code *code, uint32_t addr, bool thumb,
                         uint32_t *target);

/* Whether `addr`, with its Thumb bit, is a PLT entry or a veneer. */
bool vp_arm_is_jump_stub(const struct vp_arm_code *code, uint32_t addr);

/* The size of the code at an ELF entry point if it starts a program, else 0. A library's entry
 * point is often just its first function. */
uint32_t vp_arm_entry_size(const struct vp_arm_code *code, uint32_t entry);

/* Gives a rule if `addr` is in the branch of clone() that a new thread takes. */
bool vp_arm_thread_entry_rule(const struct vp_arm_code *code, uint32_t addr, struct vp_rule *rule);

/* Gives a rule if `addr` is in a trampoline that calls sigreturn. */
bool vp_arm_signal_rule(const struct vp_arm_code *code, uint32_t addr, struct vp_rule *rule);
