/* Looks for a way from any x86-64 or AArch64 instruction to a return, past no call. What the way
 * pops is the rule at its start: from
 *
 *     add rsp, 16; pop rbx; ret
 *
 * the CFA is rsp + 32, with rbx 16 below it. Nothing is supposed, so the rule is exact. */
#pragma once

#include "vp-machine.h"

bool vp_flat_probe(const struct vp_machine *machine, const struct vp_elf *elf, uint64_t elf_vaddr,
                   struct vp_rule *rule);

/* Whether a few straight instructions lead to a call, and leave sp alone. */
bool vp_flat_calls_without_frame(const struct vp_machine *machine, const struct vp_elf *elf,
                                 uint64_t elf_vaddr);
