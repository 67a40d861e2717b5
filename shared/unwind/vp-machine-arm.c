#include "vp-arm-contexts.h"
#include "vp-arm-stubs.h"
#include "vp-machine.h"

static const uint32_t T32_BX_PC = 0x4778;

static bool follows_call(const struct vp_site *site, uint64_t *target)
{
    struct vp_arm_code code = vp_arm_code_around(site->elf, site->elf_vaddr - 1);
    for (unsigned size = 4; size >= (site->thumb ? 2 : 4); size -= 2) {
        struct vp_arm_insn insn;
        vp_arm_decode(&code, site->elf_vaddr - size, site->thumb, &insn);
        *target = insn.target;
        if (insn.op == VP_ARM_CALL && insn.size == size && !vp_arm_call_strays(&code, &insn))
            return true;
    }
    return false;
}

static bool is_jump_stub(const struct vp_elf *elf, uint64_t target)
{
    struct vp_arm_code code = vp_arm_code_around(elf, target);
    bool thumb = target & 1;
    uint32_t addr = target & ~1U;
    if (thumb && vp_arm_code_read(&code, addr, 2) == T32_BX_PC)
        return true;
    for (int i = 0; i < 4; i++) {
        struct vp_arm_insn insn;
        vp_arm_decode(&code, addr, thumb, &insn);
        if (insn.op == VP_ARM_BRANCH || vp_arm_insn_jumps(&insn))
            return insn.cond == VP_ARM_ALWAYS && insn.rn != VP_ARM_LR;
        if (insn.writes != 1U << VP_ARM_IP)
            return false;
        addr += insn.size;
    }
    return false;
}

static bool signal_rule(const struct vp_site *site, struct vp_rule *rule)
{
    struct vp_arm_code code = vp_arm_code_around(site->elf, site->elf_vaddr);
    return vp_arm_signal_rule(&code, site->elf_vaddr, rule);
}

static bool follows_end(const struct vp_site *site)
{
    struct vp_arm_code code = vp_arm_code_around(site->elf, site->elf_vaddr);
    struct vp_arm_insn insn;
    for (unsigned size = 4; size >= (site->thumb ? 2 : 4); size -= 2) {
        vp_arm_decode(&code, site->elf_vaddr - size, site->thumb, &insn);
        if (insn.size == size && insn.op != VP_ARM_INVALID &&
            (vp_arm_insn_leaves(&insn) || insn.op == VP_ARM_NOP || insn.op == VP_ARM_TRAP))
            return true;
    }
    /* A literal pool may lie between. */
    vp_arm_decode(&code, site->elf_vaddr, site->thumb, &insn);
    return vp_arm_insn_pushes(&insn) && (insn.list >> VP_ARM_LR & 1);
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
