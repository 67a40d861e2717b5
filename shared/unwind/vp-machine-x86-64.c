#include "vp-flat-insn.h"
#include "vp-flat-probe.h"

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
    CONTEXT_STUB_SIZE = 32,
    CLONE_PARTING_SIZE = 8, /* test, jl, jz and ret */
};

#define SIGRETURN "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND "\xf2"
#define JMP_GOT "\xff\x25"
#define PUSH_GOT "\xff\x35"
#define PUSH_IMM "\x68"
#define JMP "\xe9"
#define CALL "\xe8"
#define SYSCALL "\x0f\x05"
#define MOV_EAX_CLONE "\xb8\x38\x00\x00\x00"
#define MOV_EAX_CLONE3 "\xb8\xb3\x01\x00\x00"
#define MOV_RSP_RBX "\x48\x89\xdc"
#define MOV_RDI_TOP "\x48\x8b\x3c\x24"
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

/* Bytes can be read in more than one way, so this errs towards yes. */
static bool follows_end(const struct vp_site *site)
{
    for (unsigned size = 1; size <= VP_FLAT_LONGEST; size++) {
        struct vp_flat_insn insn;
        vp_x86_64_decode(site->elf, site->elf_vaddr - size, &insn);
        if (insn.size == size && vp_flat_insn_may_end(&insn))
            return true;
    }
    return false;
}

static bool is_context_stub(const struct vp_elf *elf, uint64_t elf_vaddr)
{
    return HAS(elf, elf_vaddr, MOV_RSP_RBX MOV_RDI_TOP);
}

static bool calls_without_frame(const struct vp_site *site)
{
    return vp_flat_calls_without_frame(&vp_machine_x86_64, site->elf, site->elf_vaddr);
}

static bool starts_context(const struct vp_site *site)
{
    return is_context_stub(site->elf, skip_prefixes(site->elf, site->elf_vaddr));
}

static bool follows_clone(const struct vp_site *site)
{
    for (unsigned back = 7; back < 7 + CLONE_PARTING_SIZE; back++)
        if (HAS(site->elf, site->elf_vaddr - back, MOV_EAX_CLONE SYSCALL) ||
            HAS(site->elf, site->elf_vaddr - back, MOV_EAX_CLONE3 SYSCALL))
            return true;
    return false;
}

/* How many words lie above the return address in the part of a PLT that binds; -1 elsewhere. */
static int words_pushed(const struct vp_elf *elf, uint64_t addr)
{
    uint64_t start = skip_prefixes(elf, addr);
    if (HAS(elf, start, JMP_GOT))
        return HAS(elf, addr - 6, PUSH_GOT) ? 2 : 0;
    if ((HAS(elf, start, PUSH_GOT) && is_jump_stub(elf, start + 6)) ||
        (HAS(elf, start, JMP) && HAS(elf, addr - 5, PUSH_IMM)))
        return 1;
    return HAS(elf, start, PUSH_IMM) && HAS(elf, skip_prefixes(elf, start + 5), JMP) ? 0 : -1;
}

/* glibc's dynamic linker has no CFI for its entry, which hands its stack to _dl_start. */
static bool in_linker_entry(const struct vp_site *site)
{
    const struct vp_elf *elf = site->elf;
    return site->elf_vaddr - elf->entry < ENTRY_MAX_SIZE &&
           HAS(elf, skip_prefixes(elf, elf->entry), MOV_RDI_RSP CALL);
}

static bool in_context_stub(const struct vp_site *site)
{
    for (unsigned back = 0; back < CONTEXT_STUB_SIZE; back++)
        if (is_context_stub(site->elf, site->elf_vaddr - back))
            return true;
    return false;
}

static bool stub_rule(const struct vp_site *site, bool after_call, struct vp_rule *rule)
{
    if (in_linker_entry(site) || in_context_stub(site)) {
        *rule = (struct vp_rule){.kind = VP_RULE_ROOT};
        return true;
    }
    int pushed = after_call ? -1 : words_pushed(site->elf, site->elf_vaddr);
    *rule = vp_rule_frame(RSP, 8 + 8 * pushed);
    vp_rule_place(rule, VP_RULE_RETURN, VP_PLACE_AT_CFA, 0, -8);
    return pushed >= 0;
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
    .fp = RBP,
    .link = VP_RULE_RETURN,
    .callee_saved = 1U << RBX | 1U << RBP | 0xf000,
    .perf = {PERF_REGISTERS, sizeof PERF_REGISTERS},
    .signal = {SIGNAL_REGISTERS, sizeof SIGNAL_REGISTERS},
    .follows_call = follows_call,
    .is_jump_stub = is_jump_stub,
    .signal_rule = signal_rule,
    .follows_end = follows_end,
    .calls_without_frame = calls_without_frame,
    .starts_context = starts_context,
    .follows_clone = follows_clone,
    .stub_rule = stub_rule,
    .decode = vp_x86_64_decode,
};
