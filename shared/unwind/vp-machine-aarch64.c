#include "vp-machine.h"

enum {
    FP = 29,
    LR = 30,
    SP = 31,
    /* Of regs[0] in struct rt_sigframe: after a siginfo, the ucontext's head and fault_address. */
    SIGFRAME_REGISTERS = 128 + 176 + 8,
    PLT_ENTRY_WORDS = 6, /* with bti and autia1716 */
};

static const uint32_t MOV_X8_SIGRETURN = 0xd2801168, SVC = 0xd4000001, BR_X17 = 0xd61f0220,
                      RET = 0xd65f03c0, PLT_HEADER_PUSH = 0xa9bf7bf0, MOV_FP_SP = 0x910003fd;

static uint32_t word_at(const struct vp_elf *elf, uint64_t elf_vaddr)
{
    struct vp_reader reader = vp_elf_read_at(elf, elf_vaddr);
    return vp_reader_u32(&reader);
}

static bool follows_call(const struct vp_site *site, uint64_t *target)
{
    uint32_t word = word_at(site->elf, site->elf_vaddr - 4);
    bool direct = word >> 26 == 0x25;
    *target = direct ? site->elf_vaddr - 4 + ((int32_t)(word << 6) >> 4) : 0;
    return direct || (word & 0xfefff000) == 0xd63f0000; /* blr, with authentication or without */
}

static bool is_jump_stub(const struct vp_elf *elf, uint64_t target)
{
    for (unsigned i = 0; i < PLT_ENTRY_WORDS; i++) {
        uint32_t word = word_at(elf, target + 4 * i);
        bool hint = (word & 0xfffff01f) == 0xd503201f;
        if (word == BR_X17)
            return true;
        if (!hint && (word & 0x1e) != 16) /* a PLT entry writes only x16 and x17 */
            return false;
    }
    return false;
}

static bool signal_rule(const struct vp_site *site, struct vp_rule *rule)
{
    uint64_t start = site->elf_vaddr - (word_at(site->elf, site->elf_vaddr) == SVC ? 4 : 0);
    if (word_at(site->elf, start) != MOV_X8_SIGRETURN || word_at(site->elf, start + 4) != SVC)
        return false;
    *rule = (struct vp_rule){.kind = VP_RULE_SIGNAL, .cfa_offset = SIGFRAME_REGISTERS};
    return true;
}

static struct vp_rule frameless(int32_t pushed)
{
    struct vp_rule rule = vp_rule_frame(SP, pushed);
    vp_rule_place(&rule, VP_RULE_RETURN, VP_PLACE_IN_REGISTER, LR, 0);
    return rule;
}

static int32_t pushed_by_plt_header(const struct vp_site *site)
{
    for (unsigned i = 1; i <= 4; i++) {
        uint32_t word = word_at(site->elf, site->elf_vaddr - 4 * i);
        if (word == PLT_HEADER_PUSH || word == BR_X17)
            return word == BR_X17 ? 0 : 16;
    }
    return 0;
}

/* stp x29, x30, [sp, #-n]! */
static bool pushes_frame_record(uint32_t word)
{
    return (word & 0xffe07fff) == 0xa9a07bfd;
}

static struct vp_rule fallback_rule(const struct vp_site *site, bool after_call)
{
    if (!after_call) {
        uint32_t word = word_at(site->elf, site->elf_vaddr);
        uint32_t previous = word_at(site->elf, site->elf_vaddr - 4);
        if (is_jump_stub(site->elf, site->elf_vaddr))
            return frameless(pushed_by_plt_header(site));
        if (word == RET || pushes_frame_record(word))
            return frameless(0);
        if (word == MOV_FP_SP && pushes_frame_record(previous))
            return frameless(8 * (128 - (int32_t)(previous >> 15 & 0x7f)));
    }
    /* The frame record may lie anywhere in its frame, so this CFA is only a lower bound. */
    struct vp_rule rule = vp_rule_frame(FP, 16);
    rule.flags = VP_RULE_GUESS;
    vp_rule_place(&rule, FP, VP_PLACE_AT_CFA, 0, -16);
    vp_rule_place(&rule, VP_RULE_RETURN, VP_PLACE_AT_CFA, 0, -8);
    return rule;
}

static const uint8_t REGISTERS[] = {
    0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
    11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
    22, 23, 24, 25, 26, 27, 28, FP, LR, SP, VP_MACHINE_PC,
};

const struct vp_machine vp_machine_aarch64 = {
    .word_size = 8,
    .alignment_shift = 2,
    .sp = SP,
    .callee_saved = 0x3ff80000,
    .perf = {REGISTERS, sizeof REGISTERS},
    .signal = {REGISTERS, sizeof REGISTERS},
    .follows_call = follows_call,
    .is_jump_stub = is_jump_stub,
    .signal_rule = signal_rule,
    .fallback_rule = fallback_rule,
};
