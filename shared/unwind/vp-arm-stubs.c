#include "vp-arm-stubs.h"

enum {
    NR_SIGRETURN = 119,
    NR_CLONE = 120,
    NR_RT_SIGRETURN = 173,
    NR_CLONE3 = 435,
    /* Of arm_r0 in the kernel's struct sigframe; struct rt_sigframe puts a siginfo first. */
    SIGFRAME_REGISTERS = 32,
    SIGINFO_SIZE = 128,
    ENTRY_MAX_SIZE = 256,
    CLONE_MAX_SIZE = 128,
};

static const uint32_t A32_SVC = 0xef000000, A32_OABI_SVC = 0xef900000, T32_SVC = 0xdf00;

/* Straight code that calls without having saved lr has no caller to return to. */
static uint32_t rootless_size(const struct vp_arm_code *code, uint32_t start, bool thumb,
                              uint32_t limit)
{
    uint32_t size = 0;
    bool calls = false;
    while (size < limit) {
        struct vp_arm_insn insn;
        vp_arm_decode(code, start + size, thumb, &insn);
        bool saves_lr = insn.op == VP_ARM_STORE && (insn.list >> VP_ARM_LR & 1);
        if (insn.op == VP_ARM_INVALID || insn.op == VP_ARM_TRAP || saves_lr)
            break;
        size += insn.size;
        calls |= insn.op == VP_ARM_CALL;
        if (insn.op == VP_ARM_LITERAL && insn.target - start < limit)
            limit = insn.target - start;
        if (vp_arm_insn_leaves(&insn))
            break;
    }
    return calls ? size : 0;
}

uint32_t vp_arm_entry_size(const struct vp_arm_code *code, uint32_t entry)
{
    return rootless_size(code, entry & ~1U, entry & 1, ENTRY_MAX_SIZE);
}

/* The number that the instruction before an svc puts in r7, or 0. */
static int32_t call_number(const struct vp_arm_code *code, uint32_t svc_addr, bool thumb)
{
    for (unsigned size = 4; size >= (thumb ? 2 : 4); size -= 2) {
        struct vp_arm_insn insn;
        vp_arm_decode(code, svc_addr - size, thumb, &insn);
        if (insn.size != size || insn.rd != VP_ARM_R7)
            continue;
        if (insn.op == VP_ARM_CONST)
            return insn.imm;
        if (insn.op == VP_ARM_LITERAL)
            return (int32_t)vp_arm_code_read(code, insn.target, 4);
    }
    return 0;
}

static bool is_svc(const struct vp_arm_code *code, uint32_t addr, bool thumb)
{
    if (thumb)
        return vp_arm_code_read(code, addr, 2) == T32_SVC;
    /* The kernel's own trampolines also carry the call's number, for the old ABI. */
    uint32_t word = vp_arm_code_read(code, addr, 4);
    return addr % 4 == 0 && (word == A32_SVC || (word & ~0xffU) == A32_OABI_SVC);
}

/* The child goes where the first beq after the system call leads. */
static enum vp_arm_clone_part part_after(const struct vp_arm_code *code, uint32_t svc_addr,
                                         bool thumb, uint32_t addr)
{
    struct vp_arm_insn insn = {0};
    uint32_t at = svc_addr;
    for (int i = 0; i < 4 && insn.op != VP_ARM_BRANCH; i++, at += insn.size)
        vp_arm_decode(code, at, thumb, &insn);
    bool is_beq = insn.op == VP_ARM_BRANCH && insn.cond == 0;
    uint32_t child_size = is_beq ? rootless_size(code, insn.target, thumb, CLONE_MAX_SIZE) : 0;
    if (addr - insn.target < child_size)
        return VP_ARM_CLONE_CHILD;
    return child_size && addr < at ? VP_ARM_CLONE_BOTH : VP_ARM_NOT_CLONE;
}

enum vp_arm_clone_part vp_arm_clone_part(const struct vp_arm_code *code, uint32_t addr, bool *thumb)
{
    /* Every new address comes through here, so the bounds are checked once for the whole loop. */
    uint32_t end = (addr & ~1U) - code->start;
    if (end > vp_reader_left(&code->bytes))
        return VP_ARM_NOT_CLONE;
    const uint8_t *bytes = code->bytes.at;
    for (uint32_t offset = end, floor = end > CLONE_MAX_SIZE ? end - CLONE_MAX_SIZE : 0;
         offset >= floor + 2;) {
        offset -= 2;
        if (bytes[offset]) /* the low byte of either mode's `svc 0` */
            continue;
        uint32_t at = code->start + offset, half = vp_arm_code_read(code, at, 2);
        *thumb = half == T32_SVC;
        if ((half && !*thumb) || !is_svc(code, at, *thumb))
            continue;
        int32_t number = call_number(code, at, *thumb);
        if (number == NR_CLONE || number == NR_CLONE3)
            return part_after(code, at, *thumb, addr);
    }
    return VP_ARM_NOT_CLONE;
}

bool vp_arm_signal_rule(const struct vp_arm_code *code, uint32_t addr, struct vp_rule *rule)
{
    for (uint32_t ahead = 0; ahead <= 4; ahead += 2) {
        bool thumb = is_svc(code, addr + ahead, true);
        if (!thumb && !is_svc(code, addr + ahead, false))
            continue;
        int32_t number = call_number(code, addr + ahead, thumb);
        if (number != NR_SIGRETURN && number != NR_RT_SIGRETURN)
            continue;
        *rule = (struct vp_rule){
            .kind = VP_RULE_SIGNAL,
            .flags = thumb ? VP_RULE_THUMB : 0,
            .cfa_offset = SIGFRAME_REGISTERS + (number == NR_RT_SIGRETURN ? SIGINFO_SIZE : 0),
        };
        return true;
    }
    return false;
}
