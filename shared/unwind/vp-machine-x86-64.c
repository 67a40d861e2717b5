#include "vp-machine.h"

enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    /* Of r8 in the ucontext, which is on top of the stack once the handler has returned. */
    SIGFRAME_REGISTERS = 40,
    LONGEST_INDIRECT_CALL = 7, /* without prefixes */
    ENTRY_MAX_SIZE = 96,
};

#define SIGRETURN "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND "\xf2"
#define JMP_GOT "\xff\x25"
#define PUSH_GOT "\xff\x35"
#define PUSH_IMM "\x68"
#define JMP "\xe9"
#define CALL "\xe8"
#define RET "\xc3"
#define PUSH_RBP "\x55"
#define MOV_RBP_RSP "\x48\x89\xe5"
#define MOV_RDI_RSP "\x48\x89\xe7"

static bool has_bytes(const struct vp_elf *elf, uint64_t elf_vaddr, const char *bytes, size_t size)
{
    struct vp_reader reader = vp_elf_read_at(elf, elf_vaddr);
    const uint8_t *found = vp_reader_bytes(&reader, size);
    return found && memcmp(found, bytes, size) == 0;
}

#define HAS(elf, elf_vaddr, text) has_bytes(elf, elf_vaddr, text, sizeof(text) - 1)

/* The size of the ff /2 instruction that the bytes start with, or 0. */
static unsigned indirect_call_size(struct vp_reader reader)
{
    unsigned opcode = vp_reader_u8(&reader), modrm = vp_reader_u8(&reader);
    unsigned mod = modrm >> 6, base = modrm & 7;
    if (opcode != 0xff || (modrm >> 3 & 7) != 2)
        return 0;
    bool has_sib = mod != 3 && base == 4;
    if (has_sib)
        base = vp_reader_u8(&reader) & 7;
    return 2 + has_sib + (mod == 1 ? 1 : mod == 2 || (mod == 0 && base == 5) ? 4 : 0);
}

static bool follows_call(const struct vp_site *site, uint64_t *target)
{
    *target = 0;
    if (HAS(site->elf, site->elf_vaddr - 5, CALL)) {
        struct vp_reader operand = vp_elf_read_at(site->elf, site->elf_vaddr - 4);
        *target = site->elf_vaddr + (int32_t)vp_reader_u32(&operand);
        return true;
    }
    for (unsigned size = 2; size <= LONGEST_INDIRECT_CALL; size++)
        if (indirect_call_size(vp_elf_read_at(site->elf, site->elf_vaddr - size)) == size)
            return true;
    return false;
}

static uint64_t skip_prefixes(const struct vp_elf *elf, uint64_t elf_vaddr)
{
    elf_vaddr += HAS(elf, elf_vaddr, ENDBR64) ? 4 : 0;
    return elf_vaddr + HAS(elf, elf_vaddr, BND);
}

static bool is_jump_stub(const struct vp_elf *elf, uint64_t target)
{
    return HAS(elf, skip_prefixes(elf, target), JMP_GOT);
}

static bool signal_rule(const struct vp_site *site, struct vp_rule *rule)
{
    if (!HAS(site->elf, site->elf_vaddr, SIGRETURN) &&
        !HAS(site->elf, site->elf_vaddr - 7, SIGRETURN))
        return false;
    *rule = (struct vp_rule){.kind = VP_RULE_SIGNAL, .cfa_offset = SIGFRAME_REGISTERS};
    return true;
}

/* How many words lie above the return address in a PLT or at a function's very start or end;
 * -1 elsewhere. */
static int words_pushed(const struct vp_elf *elf, uint64_t addr)
{
    uint64_t start = skip_prefixes(elf, addr);
    if (HAS(elf, start, JMP_GOT))
        return HAS(elf, addr - 6, PUSH_GOT) ? 2 : 0;
    if ((HAS(elf, start, PUSH_GOT) && is_jump_stub(elf, start + 6)) ||
        (HAS(elf, start, JMP) && HAS(elf, addr - 5, PUSH_IMM)) ||
        HAS(elf, addr - 1, PUSH_RBP MOV_RBP_RSP))
        return 1;
    if ((HAS(elf, start, PUSH_IMM) && HAS(elf, skip_prefixes(elf, start + 5), JMP)) ||
        HAS(elf, start, PUSH_RBP MOV_RBP_RSP) || HAS(elf, start, RET))
        return 0;
    return -1;
}

/* glibc's dynamic linker has no CFI for its entry, which hands its stack to _dl_start. */
static bool in_linker_entry(const struct vp_site *site)
{
    const struct vp_elf *elf = site->elf;
    return site->elf_vaddr - elf->entry < ENTRY_MAX_SIZE &&
           HAS(elf, skip_prefixes(elf, elf->entry), MOV_RDI_RSP CALL);
}

static struct vp_rule fallback_rule(const struct vp_site *site, bool after_call)
{
    if (in_linker_entry(site))
        return (struct vp_rule){.kind = VP_RULE_ROOT};

    int pushed = after_call ? -1 : words_pushed(site->elf, site->elf_vaddr);
    struct vp_rule rule = vp_rule_frame(RSP, 8 + 8 * pushed);
    if (pushed < 0) {
        rule = vp_rule_frame(RBP, 16);
        rule.flags = VP_RULE_GUESS;
        vp_rule_place(&rule, RBP, VP_PLACE_AT_CFA, 0, -16);
    }
    vp_rule_place(&rule, VP_RULE_RETURN, VP_PLACE_AT_CFA, 0, -8);
    return rule;
}

enum {
    NO = VP_MACHINE_UNUSED /* flags and segment registers */
};

static const uint8_t PERF_REGISTERS[] = {
    RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, VP_MACHINE_PC, NO, NO, NO, NO, NO, NO, NO,
    8,   9,   10,  11,  12,  13,  14,  15,
};
static const uint8_t SIGNAL_REGISTERS[] = {
    8, 9, 10, 11, 12, 13, 14, 15, RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP, VP_MACHINE_PC,
};

const struct vp_machine vp_machine_x86_64 = {
    .word_size = 8,
    .alignment_shift = 0,
    .sp = RSP,
    .callee_saved = 1U << RBX | 1U << RBP | 0xf000,
    .perf = {PERF_REGISTERS, sizeof PERF_REGISTERS},
    .signal = {SIGNAL_REGISTERS, sizeof SIGNAL_REGISTERS},
    .follows_call = follows_call,
    .is_jump_stub = is_jump_stub,
    .signal_rule = signal_rule,
    .fallback_rule = fallback_rule,
};
