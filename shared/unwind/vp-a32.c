/* Decodes ARM instructions. What is left VP_ARM_INVALID helps to tell ARM code from Thumb. */
#include "vp-arm-forms.h"

enum {
    OPCODE_SUB = 2,
    OPCODE_ADD = 4,
    OPCODE_TST = 8,
    OPCODE_CMP = 10,
    OPCODE_CMN = 11,
    OPCODE_MOV = 13,
    OPCODE_MVN = 15,
};

static const uint32_t MOV_LR_PC = 0x01a0e00f;

static void data_immediate(struct vp_arm_insn *insn, uint32_t word, uint32_t pc)
{
    unsigned opcode = vp_bits(word, 24, 21), rn = vp_bits(word, 19, 16), rd = vp_bits(word, 15, 12);
    uint32_t imm = vp_rotate_right(vp_bits(word, 7, 0), 2 * vp_bits(word, 11, 8));
    uint32_t wide = rn << 12 | vp_bits(word, 11, 0);

    if (rd == VP_ARM_PC && (vp_bit(word, 20) || rn == VP_ARM_LR)) /* returns from an exception */
        insn->op = VP_ARM_INVALID;
    else if (opcode == OPCODE_ADD || opcode == OPCODE_SUB)
        vp_form_add(insn, rd, rn, opcode == OPCODE_ADD ? imm : -imm, pc);
    else if (opcode == OPCODE_MOV || opcode == OPCODE_MVN)
        vp_form_set(insn, rn ? VP_ARM_INVALID : VP_ARM_CONST, rd, 0,
                    opcode == OPCODE_MOV ? imm : ~imm);
    else if (opcode < OPCODE_TST || opcode > OPCODE_CMN)
        vp_form_other(insn, rd);
    else if (vp_bit(word, 20) && opcode == OPCODE_CMP && !rd)
        vp_form_compare(insn, rn, imm);
    else if (vp_bit(word, 20))
        insn->op = rd ? VP_ARM_INVALID : VP_ARM_OTHER;
    else if (opcode == OPCODE_TST || opcode == OPCODE_CMP)
        vp_form_set(insn, opcode == OPCODE_TST ? VP_ARM_CONST : VP_ARM_MOVT, rd, rd, wide);
    else if (rd == VP_ARM_PC) /* hints and msr */
        insn->op = wide ? VP_ARM_OTHER : VP_ARM_NOP;
}

static void data_register(struct vp_arm_insn *insn, uint32_t word, uint32_t pc)
{
    unsigned opcode = vp_bits(word, 24, 21), rn = vp_bits(word, 19, 16), rd = vp_bits(word, 15, 12);
    bool shifts_left = vp_bits(word, 6, 4) == 0;
    unsigned shift = vp_bits(word, 11, 7);
    insn->rm = vp_bits(word, 3, 0);

    if (opcode >= OPCODE_TST && opcode <= OPCODE_CMN)
        insn->op = rd ? VP_ARM_INVALID : VP_ARM_OTHER;
    else if ((opcode == OPCODE_MOV || opcode == OPCODE_MVN) && rn)
        insn->op = VP_ARM_INVALID;
    else if (opcode == OPCODE_MOV && shifts_left && !shift && rd == insn->rm)
        insn->op = VP_ARM_NOP;
    else if (opcode == OPCODE_MOV && shifts_left && !shift)
        vp_form_add(insn, rd, insn->rm, 0, pc);
    else if ((opcode == OPCODE_ADD || opcode == OPCODE_SUB) && shifts_left)
        vp_form_set(insn, opcode == OPCODE_ADD ? VP_ARM_ADD_REG : VP_ARM_SUB_REG, rd, rn, shift);
    else
        vp_form_other(insn, rd);
}

static void miscellaneous(struct vp_arm_insn *insn, uint32_t word)
{
    uint32_t form = word & 0x0ffffff0;
    if (form == 0x012fff10) { /* bx */
        vp_form_set(insn, VP_ARM_ADD, VP_ARM_PC, vp_bits(word, 3, 0), 0);
    } else if (form == 0x012fff30) { /* blx */
        insn->op = VP_ARM_CALL;
    } else if (vp_bit(word, 7)) { /* multiplies of halfwords */
        vp_form_other(insn, vp_bits(word, 19, 16));
        if (vp_bits(word, 22, 21) == 2)
            vp_form_other(insn, vp_bits(word, 15, 12));
    } else if ((word & 0x0ff000f0) == 0x01200070) {
        insn->op = VP_ARM_TRAP;
    } else if ((word & 0x0fb0fff0) == 0x0120f000) { /* msr */
        insn->op = VP_ARM_OTHER;
    } else if ((word & 0x0fff0ff0) == 0x016f0f10 || (word & 0x0f900ff0) == 0x01000050 ||
               (word & 0x0fff0fff) == 0x010f0000) { /* clz, qadd and its kin, mrs */
        vp_form_other(insn, vp_bits(word, 15, 12));
    }
}

static void multiply_or_exclusive(struct vp_arm_insn *insn, uint32_t word)
{
    unsigned low = vp_bits(word, 15, 12);
    if (vp_bit(word, 24)) {
        vp_form_other(insn, low);
        if (vp_bits(word, 23, 20) == 0xb) /* ldrexd */
            vp_form_other(insn, low | 1);
        return;
    }
    vp_form_other(insn, vp_bits(word, 19, 16));
    if (vp_bit(word, 23) || vp_bits(word, 23, 20) == 4)
        vp_form_other(insn, low);
}

static struct vp_transfer transfer_of(uint32_t word, uint32_t offset, unsigned size)
{
    return (struct vp_transfer){
        .load = vp_bit(word, 20),
        .before = vp_bit(word, 24),
        .writeback = !vp_bit(word, 24) || vp_bit(word, 21),
        .rn = vp_bits(word, 19, 16),
        .offset = vp_bit(word, 23) ? (int32_t)offset : -(int32_t)offset,
        .size = size,
        .rt = vp_bits(word, 15, 12),
        .second = vp_bits(word, 15, 12) | 1,
    };
}

static void transfer_by_register(struct vp_arm_insn *insn, const struct vp_transfer *transfer)
{
    insn->op = VP_ARM_OTHER;
    if (transfer->load && transfer->size == 4)
        vp_form_set(insn, VP_ARM_INDEXED, transfer->rt, transfer->rn, 0);
    else if (transfer->load)
        vp_form_other(insn, transfer->rt);
    if (transfer->load && transfer->size == 8)
        vp_form_other(insn, transfer->second);
    if (transfer->writeback)
        vp_form_other(insn, transfer->rn);
}

static void extra_transfer(struct vp_arm_insn *insn, uint32_t word, uint32_t pc)
{
    bool pair = !vp_bit(word, 20) && vp_bit(word, 6);
    struct vp_transfer transfer =
        transfer_of(word, vp_bits(word, 11, 8) << 4 | vp_bits(word, 3, 0), pair ? 8 : 2);
    if (pair)
        transfer.load = !vp_bit(word, 5);
    if (vp_bit(word, 22))
        vp_form_transfer(insn, &transfer, pc);
    else if (!vp_bits(word, 11, 8))
        transfer_by_register(insn, &transfer);
}

static void single_transfer(struct vp_arm_insn *insn, uint32_t word, uint32_t pc)
{
    struct vp_transfer transfer = transfer_of(word, vp_bits(word, 11, 0), vp_bit(word, 22) ? 1 : 4);
    if (!transfer.before && vp_bit(word, 21)) /* ldrt and strt */
        return;
    if (vp_bit(word, 25))
        transfer_by_register(insn, &transfer);
    else
        vp_form_transfer(insn, &transfer, pc);
}

static void media(struct vp_arm_insn *insn, uint32_t word)
{
    unsigned op = vp_bits(word, 24, 20);
    if (op == 0x1f && vp_bits(word, 7, 5) == 7) {
        insn->op = insn->cond == VP_ARM_ALWAYS ? VP_ARM_TRAP : VP_ARM_INVALID;
    } else if (op >= 0x10 && op <= 0x18) { /* multiplies, divisions and usad8 */
        vp_form_other(insn, vp_bits(word, 19, 16));
        if (op == 0x14)
            vp_form_other(insn, vp_bits(word, 15, 12));
    } else {
        vp_form_other(insn, vp_bits(word, 15, 12));
    }
}

static uint32_t branch_target(uint32_t word, uint32_t pc)
{
    return pc + (vp_sign_extend(vp_bits(word, 23, 0), 24) << 2);
}

static void unconditional(struct vp_arm_insn *insn, uint32_t word, uint32_t pc)
{
    insn->cond = VP_ARM_ALWAYS;
    if (vp_bits(word, 27, 25) == 5)
        vp_form_target(insn, VP_ARM_CALL, branch_target(word, pc) + 2 * vp_bit(word, 24) + 1);
    else if ((word & 0x0f100000) == 0x04000000)
        vp_form_structure(insn, word);
    else if (vp_bits(word, 27, 25) == 1 || (word & 0x0c10f000) == 0x0410f000)
        insn->op = VP_ARM_OTHER; /* NEON; preloads and barriers */
}

static void data_or_extra(struct vp_arm_insn *insn, uint32_t word, uint32_t pc)
{
    if (vp_bits(word, 7, 4) == 9)
        multiply_or_exclusive(insn, word);
    else if (vp_bit(word, 7) && vp_bit(word, 4))
        extra_transfer(insn, word, pc);
    else if ((vp_bits(word, 24, 20) & 0x19) == 0x10)
        miscellaneous(insn, word);
    else
        data_register(insn, word, pc);
}

static void conditional(struct vp_arm_insn *insn, uint32_t word, uint32_t pc)
{
    unsigned group = vp_bits(word, 27, 25);
    if (group == 0)
        data_or_extra(insn, word, pc);
    else if (group == 1)
        data_immediate(insn, word, pc);
    else if (group == 3 && vp_bit(word, 4))
        media(insn, word);
    else if (group <= 3)
        single_transfer(insn, word, pc);
    else if (group == 4)
        vp_form_multiple(insn, word);
    else if (group == 5)
        vp_form_target(insn, vp_bit(word, 24) ? VP_ARM_CALL : VP_ARM_BRANCH,
                       branch_target(word, pc));
    else if (vp_bits(word, 27, 24) == 0xf)
        insn->op = vp_bits(word, 23, 0) ? VP_ARM_INVALID : VP_ARM_SVC; /* EABI's is svc 0 */
    else
        vp_form_coprocessor(insn, word, pc);
}

void vp_a32_decode(const struct vp_arm_code *code, uint32_t addr, struct vp_arm_insn *insn)
{
    uint32_t word = vp_arm_code_read(code, addr, 4);
    *insn = (struct vp_arm_insn){.size = 4, .cond = word >> 28};
    if (!word || addr % 4)
        return;
    if (insn->cond > VP_ARM_ALWAYS)
        unconditional(insn, word, addr + 8);
    else
        conditional(insn, word, addr + 8);

    /* Before ARMv5 had blx, into the kernel's helpers, and for clang where the callee never
     * returns, a call is mov lr, pc and a jump. */
    bool branches = insn->op == VP_ARM_BRANCH;
    if ((branches || (vp_arm_insn_jumps(insn) && insn->op != VP_ARM_INVALID)) &&
        (vp_arm_code_read(code, addr - 4, 4) & 0x0fffffff) == MOV_LR_PC)
        *insn = (struct vp_arm_insn){.op = VP_ARM_CALL,
                                     .size = 4,
                                     .cond = insn->cond,
                                     .target = branches ? insn->target : 0};
}
