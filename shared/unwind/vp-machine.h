/* What the walker knows of each architecture: its registers, and code that it knows by its looks.
 */
#pragma once

#include "vp-elf.h"
#include "vp-rule.h"

/* An address in a binary. */
struct vp_site {
    const struct vp_elf *elf;
    uint64_t elf_vaddr;
    bool thumb; /* known to be */
};

enum {
    /* In a list of registers, beside their DWARF numbers. */
    VP_MACHINE_PC = 64,
    VP_MACHINE_CPSR,
    VP_MACHINE_UNUSED,
};

struct vp_register_list {
    const uint8_t *regs;
    size_t count;
};

struct vp_flat_insn;

struct vp_machine {
    unsigned word_size;
    unsigned alignment_shift; /* of instructions */
    unsigned sp;
    unsigned fp;
    unsigned link; /* VP_RULE_RETURN where a call pushes the return address */
    uint32_t callee_saved;
    struct vp_register_list perf;   /* by bit of sample_regs_user */
    struct vp_register_list signal; /* as a signal frame stores them */

    /* Whether a call ends at the site. `target` gets the callee of a direct one, else 0. */
    bool (*follows_call)(const struct vp_site *site, uint64_t *target);
    /* Whether such a target merely jumps on, as a PLT entry does. */
    bool (*is_jump_stub)(const struct vp_elf *elf, uint64_t target);
    bool (*signal_rule)(const struct vp_site *site, struct vp_rule *rule);
    /* Whether nothing but a call that never returns can run into the site. */
    bool (*follows_end)(const struct vp_site *site);
    /* Whether straight code leads from the site to a call, with no return address kept. */
    bool (*calls_without_frame)(const struct vp_site *site);
    /* Whether the site is what a function that was given to makecontext() returns to. */
    bool (*starts_context)(const struct vp_site *site);

    /* The rest is NULL for ARM, which has an analysis of its own. */

    /* Whether the site lies after the clone system call, before the two threads part. */
    bool (*follows_clone)(const struct vp_site *site);
    /* For code that is known by its looks, such as a PLT. */
    bool (*stub_rule)(const struct vp_site *site, bool after_call, struct vp_rule *rule);
    void (*decode)(const struct vp_elf *elf, uint64_t elf_vaddr, struct vp_flat_insn *insn);
};

extern const struct vp_machine vp_machine_arm, vp_machine_aarch64, vp_machine_x86_64;

/* NULL if the architecture cannot be walked. */
static inline const struct vp_machine *vp_machine_of(enum vp_arch arch)
{
    switch (arch) {
    case VP_ARCH_ARM:
        return &vp_machine_arm;
    case VP_ARCH_AARCH64:
        return &vp_machine_aarch64;
    case VP_ARCH_X86_64:
        return &vp_machine_x86_64;
    default:
        return NULL;
    }
}
