#include "vp-flat-insn.h"
#include "vp-flat-probe.h"

enum {
    FP = 29,
    LR = 30,
    SP = 31,
    /* Of regs[0] in struct rt_sigframe: after a siginfo, the ucontext's head and fault_address. */
    SIGFRAME_REGISTERS = 128 + 176 + 8,
    PLT_ENTRY_WORDS = 6, /* with bti and autia1716 */
};

static const uint32_t MOV_X8_SIGRETURN = 0xd2801168, SVC = 0xd4000001, BR_X17 = 0xd61f0220,
                      PLT_HEADER_PUSH = 0xa9bf7bf0, MOV_X0_X19 = 0xaa1303e0,
                      MOV_X8_CLONE = 0xd2801b88, MOV_X8_CLONE3 = 0xd2803668;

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

static bool is_hint(uint32_t word)
{
    return (word & 0xfffff01f) == 0xd503201f;
}

static bool is_jump_stub(const struct vp_elf *elf, uint64_t target)
{
    for (unsigned i = 0; i < PLT_ENTRY_WORDS; i++) {
        uint32_t word = word_at(elf, target + 4 * i);
        if (word == BR_X17)
            return true;
        if (!is_hint(word) && (word & 0x1e) != 16) /* a PLT entry writes only x16 and x17 */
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

static bool follows_end(const struct vp_site *site)
{
    struct vp_flat_insn insn;
    vp_a64_decode(site->elf, site->elf_vaddr - 4, &insn);
    return insn.op == VP_FLAT_INVALID || vp_flat_insn_may_end(&insn);
}

/* mov x0, x19; cbnz x0, setcontext; b exit */
static bool is_context_stub(const struct vp_elf *elf, uint64_t elf_vaddr)
{
    return word_at(elf, elf_vaddr) == MOV_X0_X19 &&
           (word_at(elf, elf_vaddr + 4) & 0xff00001f) == 0xb5000000 &&
           word_at(elf, elf_vaddr + 8) >> 26 == 5;
}

static bool calls_without_frame(const struct vp_site *site)
{
    return vp_flat_calls_without_frame(&vp_machine_aarch64, site->elf, site->elf_vaddr);
}

static bool starts_context(const struct vp_site *site)
{
    uint64_t start = site->elf_vaddr;
    return follows_end(site) &&
           is_context_stub(site->elf, start + (is_hint(word_at(site->elf, start)) ? 4 : 0));
}

/* A comparison and a branch follow the system call. */
static bool follows_clone(const struct vp_site *site)
{
    for (uint64_t svc = site->elf_vaddr - 4; site->elf_vaddr - svc <= 8; svc -= 4) {
        uint32_t number = word_at(site->elf, svc - 4);
        if (word_at(site->elf, svc) == SVC && (number == MOV_X8_CLONE || number == MOV_X8_CLONE3))
            return true;
    }
    return false;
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

static bool stub_rule(const struct vp_site *site, bool after_call, struct vp_rule *rule)
{
    *rule = vp_rule_leaf(SP, pushed_by_plt_header(site), LR);
    return !after_call && is_jump_stub(site->elf, site->elf_vaddr);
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
    .fp = FP,
    .link = LR,
    .callee_saved = 0x3ff80000,
    .perf = {REGISTERS, sizeof REGISTERS},
    .signal = {REGISTERS, sizeof REGISTERS},
    .follows_call = follows_call,
    .is_jump_stub = is_jump_stub,
    .signal_rule = signal_rule,
    .follows_end = follows_end,
    .calls_without_frame = calls_without_frame,
    .starts_context = starts_context,
    .follows_clone = follows_clone,
    .stub_rule = stub_rule,
    .decode = vp_a64_decode,
};
