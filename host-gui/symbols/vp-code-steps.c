#include "vp-code-steps.h"

#include "vp-arm-insn.h"

#include <capstone.h>

static gint64 signed_field(guint32 word, guint low_bit, guint bits)
{
    return (gint32)(word << (32 - low_bit - bits)) >> (32 - bits);
}

static gboolean is_x86_callee_saved(const cs_x86_op *operand)
{
    return operand->type == X86_OP_REG &&
           (operand->reg == X86_REG_RBP || operand->reg == X86_REG_RBX ||
            operand->reg == X86_REG_EBP || operand->reg == X86_REG_EBX ||
            (operand->reg >= X86_REG_R12 && operand->reg <= X86_REG_R15));
}

static VpStepKind x86_kind(csh capstone, const cs_insn *insn)
{
    const cs_x86_op *first = insn->detail->x86.operands;
    gboolean on_sp =
        first->type == X86_OP_REG && (first->reg == X86_REG_RSP || first->reg == X86_REG_ESP);
    switch (insn->id) {
    case X86_INS_NOP:
    case X86_INS_INT3:
        return VP_STEP_FILLER;
    case X86_INS_PUSH:
        return is_x86_callee_saved(first) ? VP_STEP_SAVE : VP_STEP_TAKE;
    case X86_INS_POP:
    case X86_INS_LEAVE:
        return VP_STEP_RELEASE;
    case X86_INS_ADD:
    case X86_INS_SUB:
        if (!on_sp)
            return VP_STEP_OTHER;
        /* 128 fits into a byte only when it is negative. */
        return (insn->id == X86_INS_SUB) == (first[1].type != X86_OP_IMM || first[1].imm > 0)
                   ? VP_STEP_TAKE
                   : VP_STEP_RELEASE;
    case X86_INS_CALL:
        return VP_STEP_CALL;
    case X86_INS_JMP:
        return first->type == X86_OP_IMM ? VP_STEP_JUMP : VP_STEP_RETURN;
    case X86_INS_RET:
    case X86_INS_UD2:
    case X86_INS_HLT:
        return VP_STEP_RETURN;
    default:
        return cs_insn_group(capstone, insn, CS_GRP_JUMP) ? VP_STEP_BRANCH : VP_STEP_OTHER;
    }
}

static void read_x86(VpCode code, GArray *steps)
{
    csh capstone = 0;
    if (cs_open(CS_ARCH_X86, code.arch == VP_ARCH_X86 ? CS_MODE_32 : CS_MODE_64, &capstone))
        return;
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *insn = cs_malloc(capstone);
    for (size_t left = vp_reader_left(&code.bytes); left;) {
        VpStep step = {code.elf_vaddr, 0, VP_STEP_FILLER};
        /* Linkers fill with zeros, which would swallow the first byte of a function. */
        if (*code.bytes.at || (left > 1 && code.bytes.at[1] >= 0xc0)) {
            if (cs_disasm_iter(capstone, &code.bytes.at, &left, &code.elf_vaddr, insn))
                step = (VpStep){step.elf_vaddr, (guint64)insn->detail->x86.operands[0].imm,
                                x86_kind(capstone, insn)};
        }
        if (code.elf_vaddr == step.elf_vaddr) {
            code.elf_vaddr++;
            code.bytes.at++;
            left--;
        }
        g_array_append_val(steps, step);
    }
    cs_free(insn, 1);
    cs_close(&capstone);
}

/* The Arm Architecture Reference Manual for A-profile, C4.1. */
static VpStep aarch64_step(guint64 elf_vaddr, guint32 word)
{
    static const struct {
        guint32 mask, value;
        VpStepKind kind;
        guint low_bit, bits; /* of the distance in instructions */
    } FORMS[] = {
        {0xffffffff, 0xd503201f, VP_STEP_FILLER},        /* nop */
        {0xffff0000, 0x00000000, VP_STEP_FILLER},        /* udf */
        {0xffffffff, 0xd4d4d4d4, VP_STEP_FILLER},        /* lld's */
        {0xfc000000, 0x14000000, VP_STEP_JUMP, 0, 26},   /* b */
        {0xfc000000, 0x94000000, VP_STEP_CALL},          /* bl */
        {0xfeff0000, 0xd63f0000, VP_STEP_CALL},          /* blr */
        {0xfebf0000, 0xd61f0000, VP_STEP_RETURN},        /* br, ret */
        {0xffe0001f, 0xd4200000, VP_STEP_RETURN},        /* brk */
        {0xff000000, 0x54000000, VP_STEP_BRANCH, 5, 19}, /* b.cond */
        {0x7e000000, 0x34000000, VP_STEP_BRANCH, 5, 19}, /* cbz, cbnz */
        {0x7e000000, 0x36000000, VP_STEP_BRANCH, 5, 14}, /* tbz, tbnz */
        {0x3bc003e0, 0x298003e0, VP_STEP_SAVE},          /* stp ..., [sp, #n]! */
        {0x3be00fe0, 0x38000fe0, VP_STEP_SAVE},          /* str ..., [sp, #n]! */
        {0xffc07fff, 0xa9007bfd, VP_STEP_SAVE},          /* stp x29, x30, [sp, #n] */
        {0x3bc003e0, 0x28c003e0, VP_STEP_RELEASE},       /* ldp ..., [sp], #n */
        {0x3be00fe0, 0x384007e0, VP_STEP_RELEASE},       /* ldr ..., [sp], #n */
        {0xff8003ff, 0xd10003ff, VP_STEP_TAKE},          /* sub sp, sp, #n */
        {0xff8003ff, 0x910003ff, VP_STEP_RELEASE},       /* add sp, sp, #n */
    };
    for (gsize i = 0; i < G_N_ELEMENTS(FORMS); i++) {
        if ((word & FORMS[i].mask) != FORMS[i].value)
            continue;
        gint64 distance = FORMS[i].bits ? signed_field(word, FORMS[i].low_bit, FORMS[i].bits) : 0;
        return (VpStep){elf_vaddr, elf_vaddr + (guint64)(4 * distance), FORMS[i].kind};
    }
    return (VpStep){elf_vaddr};
}

static void read_aarch64(VpCode code, GArray *steps)
{
    for (; vp_reader_left(&code.bytes) >= 4; code.elf_vaddr += 4) {
        VpStep step = aarch64_step(code.elf_vaddr, vp_reader_u32(&code.bytes));
        g_array_append_val(steps, step);
    }
}

static VpStepKind arm_kind(const struct vp_arm_insn *insn, gboolean always)
{
    gboolean pops = insn->op == VP_ARM_LOAD && insn->rn == VP_ARM_SP && insn->writeback > 0;
    if (insn->op == VP_ARM_NOP)
        return VP_STEP_FILLER;
    if (insn->op == VP_ARM_CALL)
        return always ? VP_STEP_CALL : VP_STEP_OTHER;
    if (insn->op == VP_ARM_BRANCH)
        return always ? VP_STEP_JUMP : VP_STEP_BRANCH;
    if (insn->op == VP_ARM_TABLE ||
        (vp_arm_insn_jumps(insn) && (insn->op == VP_ARM_INDEXED || insn->op == VP_ARM_ADD_REG)))
        return VP_STEP_TABLE;
    if (always && (vp_arm_insn_jumps(insn) || insn->op == VP_ARM_TRAP))
        return pops ? VP_STEP_RELEASE_AND_RETURN : VP_STEP_RETURN;
    if (vp_arm_insn_pushes(insn))
        return VP_STEP_SAVE;
    if (insn->op == VP_ARM_ADD && insn->rd == VP_ARM_SP)
        return insn->rn == VP_ARM_SP && insn->imm < 0 ? VP_STEP_TAKE : VP_STEP_RELEASE;
    return pops ? VP_STEP_RELEASE : VP_STEP_OTHER;
}

static void read_arm(VpCode code, GArray *steps)
{
    struct vp_arm_code arm = {code.bytes, (guint32)code.elf_vaddr};
    gsize size = vp_reader_left(&code.bytes), unit = code.thumb ? 2 : 4;
    g_autofree guint8 *is_literal = g_malloc0(size);
    guint in_block = 0; /* how many instructions an IT still makes conditional */
    for (gsize at = 0; at + unit <= size;) {
        struct vp_arm_insn insn;
        vp_arm_decode(&arm, arm.start + at, code.thumb, &insn);
        VpStep step = {arm.start + at, insn.target,
                       arm_kind(&insn, insn.cond == VP_ARM_ALWAYS && !in_block)};
        if (is_literal[at] || !vp_arm_code_read(&arm, arm.start + at, unit)) {
            step.kind = VP_STEP_FILLER;
            insn = (struct vp_arm_insn){VP_ARM_OTHER, unit};
        }
        in_block = insn.op == VP_ARM_IT ? 4U - (guint)g_bit_nth_lsf(insn.imm | 8, -1)
                                        : in_block - !!in_block;
        if (insn.op == VP_ARM_LITERAL && insn.target - arm.start < size)
            memset(is_literal + (insn.target - arm.start), 1,
                   MIN((gsize)insn.imm, size - (insn.target - arm.start)));
        g_array_append_val(steps, step);
        at += MAX(insn.size, unit);
    }
}

GArray *vp_code_steps(VpCode code)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(VpStep));
    if (code.arch == VP_ARCH_ARM)
        read_arm(code, steps);
    else if (code.arch == VP_ARCH_AARCH64)
        read_aarch64(code, steps);
    else if (code.arch != VP_ARCH_UNKNOWN)
        read_x86(code, steps);
    return steps;
}

void vp_code_mark(VpCode code, guint64 elf_vaddr, guint8 *bits)
{
    guint64 offset = elf_vaddr - code.elf_vaddr;
    if (offset < vp_reader_left(&code.bytes))
        bits[offset / 8] |= 1 << offset % 8;
}

static guint32 word_at(VpCode code, gsize at)
{
    guint32 word = 0;
    memcpy(&word, code.bytes.at + at, sizeof word);
    return word;
}

/* call, and lea relative to rip. */
static void mark_x86_targets(VpCode code, guint8 *bits)
{
    const guint8 *bytes = code.bytes.at;
    for (gsize at = 2; at + 4 <= vp_reader_left(&code.bytes); at++)
        if (bytes[at - 1] == 0xe8 || (bytes[at - 2] == 0x8d && (bytes[at - 1] & 0xc7) == 5))
            vp_code_mark(code, code.elf_vaddr + at + 4 + (guint64)(gint32)word_at(code, at), bits);
}

/* Whether a br follows soon. */
static gboolean is_base_of_switch(VpCode code, gsize at)
{
    for (gsize end = MIN(at + 32, vp_reader_left(&code.bytes) - 3); at < end; at += 4)
        if (word_at(code, at) >> 10 == 0xd61f0000 >> 10)
            return TRUE;
    return FALSE;
}

/* bl, adr, and adrp with a later add. */
static void mark_aarch64_targets(VpCode code, guint8 *bits)
{
    guint64 pages[32] = {0};
    for (gsize at = 0; at + 4 <= vp_reader_left(&code.bytes); at += 4) {
        guint32 word = word_at(code, at);
        guint64 pc = code.elf_vaddr + at;
        guint64 distance = (guint64)(4 * signed_field(word, 5, 19)) + (word >> 29 & 3);
        if (word >> 26 == 0x25)
            vp_code_mark(code, pc + (guint64)(4 * signed_field(word, 0, 26)), bits);
        else if ((word & 0x9f000000) == 0x10000000 && !is_base_of_switch(code, at))
            vp_code_mark(code, pc + distance, bits);
        else if ((word & 0x9f000000) == 0x90000000)
            pages[word & 31] = (pc & ~(guint64)0xfff) + (distance << 12);
        else if (word >> 22 == 0x244 && pages[word >> 5 & 31])
            vp_code_mark(code, pages[word >> 5 & 31] + (word >> 10 & 0xfff), bits);
    }
}

static void mark_arm_call(VpCode code, gsize at, gboolean thumb, guint8 *bits)
{
    struct vp_arm_code arm = {code.bytes, (guint32)code.elf_vaddr};
    struct vp_arm_insn insn;
    vp_arm_decode(&arm, arm.start + at, thumb, &insn);
    if (insn.op == VP_ARM_CALL && insn.target)
        vp_code_mark(code, insn.target, bits);
}

/* bl and blx, of either mode. */
static void mark_arm_targets(VpCode code, guint8 *bits)
{
    for (gsize at = 0; at + 4 <= vp_reader_left(&code.bytes); at += 2) {
        guint32 word = word_at(code, at);
        if ((word & 0xc000f800) == 0xc000f000)
            mark_arm_call(code, at, TRUE, bits);
        if ((code.elf_vaddr + at) % 4 == 0 && (word >> 24 == 0xeb || word >> 25 == 0x7d))
            mark_arm_call(code, at, FALSE, bits);
    }
}

void vp_code_mark_targets(VpCode code, guint8 *bits)
{
    if (code.arch == VP_ARCH_ARM)
        mark_arm_targets(code, bits);
    else if (code.arch == VP_ARCH_AARCH64)
        mark_aarch64_targets(code, bits);
    else
        mark_x86_targets(code, bits);
}
