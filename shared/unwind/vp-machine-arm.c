#include "vp-arm-contexts.h"
#include "vp-arm-stubs.h"
#include "vp-machine.h"

static bool follows_call(const struct vp_site *site, uint64_t *target)
{
    struct vp_arm_code code = vp_arm_code_around(site->elf, site->elf_vaddr - 1);
    uint32_t callee = 0;
    bool follows = vp_arm_follows_call(&code, site->elf_vaddr, site->thumb, &callee);
    *target = callee;
    return follows;
}

static bool is_jump_stub(const struct vp_elf *elf, uint64_t target)
{
    struct vp_arm_code code = vp_arm_code_around(elf, target);
    return vp_arm_is_jump_stub(&code, target);
}

static bool signal_rule(const struct vp_site *site, struct vp_rule *rule)
{
    struct vp_arm_code code = vp_arm_code_around(site->elf, site->elf_vaddr);
    return vp_arm_signal_rule(&code, site->elf_vaddr, rule);
}

static bool follows_end(const struct vp_site *site)
{
    struct vp_arm_code code = vp_arm_code_around(site->elf, site->elf_vaddr);
    return vp_arm_follows_end(&code, site->elf_vaddr, site->thumb);
}

static bool calls_without_frame(const struct vp_site *site)
{
    struct vp_arm_code code = vp_arm_code_around(site->elf, site->elf_vaddr);
    return vp_arm_entry_size(&code, site->elf_vaddr | site->thumb);
}

static bool starts_context(const struct vp_site *site)
{
    struct vp_arm_code code = vp_arm_code_around(site->elf, site->elf_vaddr);
    return !site->thumb && vp_arm_starts_context(&code, site->elf_vaddr);
}

static const uint8_t REGISTERS[] = {
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, VP_MACHINE_PC, VP_MACHINE_CPSR,
};

const struct vp_machine vp_machine_arm = {
    .word_size = 4,
    .alignment_shift = 1,
    .sp = VP_ARM_SP,
    .fp = VP_ARM_R11,
    .link = VP_ARM_LR,
    .callee_saved = VP_ARM_CALLEE_SAVED,
    .perf = {REGISTERS, VP_ARM_REG_COUNT},
    .signal = {REGISTERS, sizeof REGISTERS},
    .follows_call = follows_call,
    .is_jump_stub = is_jump_stub,
    .signal_rule = signal_rule,
    .follows_end = follows_end,
    .calls_without_frame = calls_without_frame,
    .starts_context = starts_context,
};
