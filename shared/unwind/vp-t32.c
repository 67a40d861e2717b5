/* Decodes Thumb-2 instructions. A wide one is a word with its first halfword on top. */
#include "vp-arm-forms.h"

enum {
    OPCODE_ORR = 2,
    OPCODE_ORN = 3,
    OPCODE_ADD = 8,
    OPCODE_SUB = 13,
    /* cbz and cbnz test a register, so no IT block shares their condition. */
    COND_REGISTER = 15,
};

static void narrow_word(struct vp_arm_insn *insn, bool load, unsigned rt, unsigned rn,
                        uint32_t words, uint32_t pc)
{
    struct vp_transfer transfer = {
        .load = load, .before = true, .rn = rn, .offset = 4 * (int32_t)words, .size = 4, .rt = rt};
    vp_form_transfer(insn, &transfer, pc & ~3U);
}

static void narrow_add_subtract(struct vp_arm_insn *insn, uint32_t half)
{
    unsigned rd = vp_bits(half, 2, 0), rn = vp_bits(half, 5, 3), third = vp_bits(half, 8, 6);
    bool subtract = vp_bit(half, 9);
    insn->rm = third;
    if (vp_bit(half, 10))
        vp_form_set(insn, VP_ARM_ADD, rd, rn, subtract ? -third : third);
    else
        vp_form_set(insn, subtract ? VP_ARM_SUB_REG : VP_ARM_ADD_REG, rd, rn, 0);
}

static void narrow_register(struct vp_arm_insn *insn, uint32_t half)
{
    unsigned rd = vp_bit(half, 7) << 3 | vp_bits(half, 2, 0);
    unsigned opcode = vp_bits(half, 10, 6);
    insn->rm = vp_bits(half, 6, 3);

    if (opcode == 8 || opcode == 10 || opcode == 11 || opcode >> 2 == 5) /* tst, cmp, cmn */
        insn->op = VP_ARM_OTHER;
    else if (opcode < 16)
        vp_form_other(insn, vp_bits(half, 2, 0));
    else if (opcode >> 2 == 4)
        vp_form_set(insn, VP_ARM_ADD_REG, rd, rd, 0);
    else if (opcode >> 2 == 6 && rd == insn->rm)
        insn->op = VP_ARM_NOP;
    else if (opcode >> 2 == 6)
        vp_form_set(insn, VP_ARM_ADD, rd, insn->rm, 0);
    else if (vp_bits(half, 2, 0))
        insn->op = VP_ARM_INVALID;
    else if (vp_bit(half, 7))
        insn->op = VP_ARM_CALL;
    else
        vp_form_set(insn, VP_ARM_ADD, VP_ARM_PC, insn->rm, 0);
}

static void narrow_miscellaneous(struct vp_arm_insn *insn, uint32_t half, uint32_t pc)
{
    static const uint32_t PUSH = 0xe92d0000, POP = 0xe8bd0000;
    uint32_t low = vp_bits(half, 7, 0), bytes = 4 * vp_bits(half, 6, 0);

    if ((half & 0x0500) == 0x0100) {
        vp_form_target(insn, VP_ARM_BRANCH, pc + (vp_bit(half, 9) << 6 | vp_bits(half, 7, 3) << 1));
        insn->cond = COND_REGISTER;
        return;
    }
    switch (vp_bits(half, 11, 9)) {
    case 0:
        vp_form_set(insn, VP_ARM_ADD, VP_ARM_SP, VP_ARM_SP, vp_bit(half, 7) ? -bytes : bytes);
        break;
    case 1: /* extensions */
    case 5: /* reversals */
        vp_form_other(insn, vp_bits(half, 2, 0));
        break;
    case 2:
        vp_form_multiple(insn, PUSH | vp_bit(half, 8) << VP_ARM_LR | low);
        break;
    case 6:
        vp_form_multiple(insn, POP | vp_bit(half, 8) << VP_ARM_PC | low);
        break;
    case 7:
        insn->op = !vp_bit(half, 8) ? VP_ARM_TRAP : vp_bits(half, 3, 0) ? VP_ARM_IT : VP_ARM_NOP;
        insn->imm = (int32_t)low;
        break;
    default:
        break;
    }
}

static void narrow_multiple(struct vp_arm_insn *insn, uint32_t half)
{
    static const uint32_t STMIA = 0xe8800000, WRITEBACK = 1U << 21, LOAD = 1U << 20;
    unsigned rn = vp_bits(half, 10, 8);
    bool load = vp_bit(half, 11), writeback = !load || !vp_bit(half, rn);
    vp_form_multiple(insn, STMIA | (writeback ? WRITEBACK : 0) | (load ? LOAD : 0) | rn << 16 |
                               vp_bits(half, 7, 0));
}

static void narrow_conditional(struct vp_arm_insn *insn, uint32_t half, uint32_t pc)
{
    unsigned cond = vp_bits(half, 11, 8);
    if (cond < VP_ARM_ALWAYS) {
        vp_form_target(insn, VP_ARM_BRANCH, pc + (vp_sign_extend(vp_bits(half, 7, 0), 8) << 1));
        insn->cond = cond;
    } else {
        insn->op = cond == VP_ARM_ALWAYS ? VP_ARM_TRAP : VP_ARM_SVC;
    }
}

static void narrow(struct vp_arm_insn *insn, uint32_t half, uint32_t pc)
{
    unsigned low = vp_bits(half, 2, 0), middle = vp_bits(half, 5, 3), high = vp_bits(half, 10, 8);
    uint32_t imm8 = vp_bits(half, 7, 0);
    bool load = vp_bit(half, 11);

    switch (half >> 11) {
    case 0x00 ... 0x02:
        if (half >> 6)
            vp_form_other(insn, low);
        else
            vp_form_set(insn, VP_ARM_ADD, low, middle, 0);
        break;
    case 0x03:
        narrow_add_subtract(insn, half);
        break;
    case 0x04:
        vp_form_set(insn, VP_ARM_CONST, high, 0, imm8);
        break;
    case 0x05:
        vp_form_compare(insn, high, imm8);
        break;
    case 0x06 ... 0x07:
        vp_form_set(insn, VP_ARM_ADD, high, high, vp_bit(half, 11) ? -imm8 : imm8);
        break;
    case 0x08:
        narrow_register(insn, half);
        break;
    case 0x09:
        narrow_word(insn, true, high, VP_ARM_PC, imm8, pc);
        break;
    case 0x0a ... 0x0b:
        insn->op = VP_ARM_OTHER;
        if (vp_bits(half, 11, 9) >= 3)
            vp_form_other(insn, low);
        break;
    case 0x0c ... 0x0d:
        narrow_word(insn, load, low, middle, vp_bits(half, 10, 6), pc);
        break;
    case 0x0e ... 0x11:
        insn->op = VP_ARM_OTHER;
        if (load)
            vp_form_other(insn, low);
        break;
    case 0x12 ... 0x13:
        narrow_word(insn, load, high, VP_ARM_SP, imm8, pc);
        break;
    case 0x14 ... 0x15:
        vp_form_add(insn, high, vp_bit(half, 11) ? VP_ARM_SP : VP_ARM_PC, 4 * imm8, pc & ~3U);
        break;
    case 0x16 ... 0x17:
        narrow_miscellaneous(insn, half, pc);
        break;
    case 0x18 ... 0x19:
        narrow_multiple(insn, half);
        break;
    case 0x1a ... 0x1b:
        narrow_conditional(insn, half, pc);
        break;
    default:
        vp_form_target(insn, VP_ARM_BRANCH, pc + (vp_sign_extend(vp_bits(half, 10, 0), 11) << 1));
    }
}

static void dual_or_exclusive(struct vp_arm_insn *insn, uint32_t word, uint32_t pc)
{
    int32_t offset = 4 * (int32_t)vp_bits(word, 7, 0);
    struct vp_transfer transfer = {
        .load = vp_bit(word, 20),
        .before = vp_bit(word, 24),
        .writeback = vp_bit(word, 21),
        .rn = vp_bits(word, 19, 16),
        .offset = vp_bit(word, 23) ? offset : -offset,
        .size = 8,
        .rt = vp_bits(word, 15, 12),
        .second = vp_bits(word, 11, 8),
    };
    if (transfer.before || transfer.writeback) {
        vp_form_transfer(insn, &transfer, pc & ~3U);
    } else if ((word & 0xfff0ffe0) == 0xe8d0f000) {
        vp_form_set(insn, VP_ARM_TABLE, VP_ARM_PC, transfer.rn, 1 + vp_bit(word, 4));
    } else if (!transfer.load) {
        vp_form_other(insn, vp_bit(word, 23) ? vp_bits(word, 3, 0) : transfer.second);
    } else {
        vp_form_other(insn, transfer.rt);
        if (transfer.second != VP_ARM_PC)
            vp_form_other(insn, transfer.second);
    }
}

static void data_shifted(struct vp_arm_insn *insn, uint32_t word)
{
    unsigned opcode = vp_bits(word, 24, 21), rn = vp_bits(word, 19, 16), rd = vp_bits(word, 11, 8);
    unsigned shift = vp_bits(word, 14, 12) << 2 | vp_bits(word, 7, 6);
    bool shifts_left = vp_bits(word, 5, 4) == 0;
    insn->rm = vp_bits(word, 3, 0);

    if (vp_bit(word, 15))
        insn->op = VP_ARM_INVALID;
    else if (rd == VP_ARM_PC)
        insn->op = vp_bit(word, 20) ? VP_ARM_OTHER : VP_ARM_INVALID;
    else if (opcode == OPCODE_ORR && rn == VP_ARM_PC && shifts_left && !shift)
        vp_form_set(insn, VP_ARM_ADD, rd, insn->rm, 0);
    else if ((opcode == OPCODE_ADD || opcode == OPCODE_SUB) && shifts_left)
        vp_form_set(insn, opcode == OPCODE_ADD ? VP_ARM_ADD_REG : VP_ARM_SUB_REG, rd, rn, shift);
    else
        vp_form_other(insn, rd);
}

static uint32_t expand_immediate(uint32_t imm12)
{
    static const uint32_t SPREAD[] = {0x00000001, 0x00010001, 0x01000100, 0x01010101};
    if (imm12 >> 10)
        return vp_rotate_right(0x80 | vp_bits(imm12, 6, 0), imm12 >> 7);
    return vp_bits(imm12, 7, 0) * SPREAD[imm12 >> 8];
}

static void data_modified(struct vp_arm_insn *insn, uint32_t word, uint32_t imm)
{
    unsigned opcode = vp_bits(word, 24, 21), rn = vp_bits(word, 19, 16), rd = vp_bits(word, 11, 8);
    if (rd == VP_ARM_PC && vp_bit(word, 20) && opcode == OPCODE_SUB)
        vp_form_compare(insn, rn, imm);
    else if (rd == VP_ARM_PC)
        insn->op = vp_bit(word, 20) ? VP_ARM_OTHER : VP_ARM_INVALID;
    else if (opcode == OPCODE_ADD || opcode == OPCODE_SUB)
        vp_form_set(insn, VP_ARM_ADD, rd, rn, opcode == OPCODE_ADD ? imm : -imm);
    else if ((opcode == OPCODE_ORR || opcode == OPCODE_ORN) && rn == VP_ARM_PC)
        vp_form_set(insn, VP_ARM_CONST, rd, 0, opcode == OPCODE_ORR ? imm : ~imm);
    else
        vp_form_other(insn, rd);
}

static void data_immediate(struct vp_arm_insn *insn, uint32_t word, uint32_t pc)
{
    unsigned op = vp_bits(word, 24, 20), rn = vp_bits(word, 19, 16), rd = vp_bits(word, 11, 8);
    uint32_t imm12 = vp_bit(word, 26) << 11 | vp_bits(word, 14, 12) << 8 | vp_bits(word, 7, 0);

    if (!vp_bit(word, 25))
        data_modified(insn, word, expand_immediate(imm12));
    else if (rd == VP_ARM_PC || vp_bit(word, 20))
        insn->op = VP_ARM_INVALID;
    else if (op == 0x00 || op == 0x0a) /* addw, subw */
        vp_form_add(insn, rd, rn, op ? -imm12 : imm12, pc & ~3U);
    else if (op == 0x04 || op == 0x0c) /* movw, movt */
        vp_form_set(insn, op == 0x04 ? VP_ARM_CONST : VP_ARM_MOVT, rd, rd, rn << 12 | imm12);
    else
        vp_form_other(insn, rd);
}

static void control(struct vp_arm_insn *insn, uint32_t word)
{
    unsigned op = vp_bits(word, 26, 20);
    if (op == 0x7f)
        insn->op = VP_ARM_TRAP;
    else if (word == 0xf3af8000)
        insn->op = VP_ARM_NOP;
    else if (op >= 0x38 && op <= 0x3b) /* msr, hints and barriers */
        insn->op = VP_ARM_OTHER;
    else if (op == 0x3e) /* mrs */
        vp_form_other(insn, vp_bits(word, 11, 8));
}

static void branch_or_control(struct vp_arm_insn *insn, uint32_t word, uint32_t pc)
{
    uint32_t sign = vp_bit(word, 26), j1 = vp_bit(word, 13), j2 = vp_bit(word, 11);
    uint32_t low = vp_bits(word, 10, 0) << 1;
    uint32_t far = vp_sign_extend(sign << 24 | (j1 == sign) << 23 | (j2 == sign) << 22 |
                                      vp_bits(word, 25, 16) << 12 | low,
                                  25);
    uint32_t near =
        vp_sign_extend(sign << 20 | j2 << 19 | j1 << 18 | vp_bits(word, 21, 16) << 12 | low, 21);

    if (vp_bit(word, 14) && vp_bit(word, 12)) {
        vp_form_target(insn, VP_ARM_CALL, pc + far + 1);
    } else if (vp_bit(word, 14)) {
        vp_form_target(insn, vp_bit(word, 0) ? VP_ARM_INVALID : VP_ARM_CALL, (pc & ~3U) + far);
    } else if (vp_bit(word, 12)) {
        vp_form_target(insn, VP_ARM_BRANCH, pc + far);
    } else if (vp_bits(word, 25, 22) < VP_ARM_ALWAYS) {
        vp_form_target(insn, VP_ARM_BRANCH, pc + near);
        insn->cond = vp_bits(word, 25, 22);
    } else {
        control(insn, word);
    }
}

static void single_transfer(struct vp_arm_insn *insn, uint32_t word, uint32_t pc)
{
    struct vp_transfer transfer = {
        .load = vp_bit(word, 20),
        .before = true,
        .rn = vp_bits(word, 19, 16),
        .offset = (int32_t)vp_bits(word, 11, 0),
        .size = 1U << vp_bits(word, 22, 21),
        .rt = vp_bits(word, 15, 12),
    };
    if (transfer.size == 8)
        return;
    if (transfer.load && transfer.rt == VP_ARM_PC && transfer.size < 4) { /* preloads */
        insn->op = VP_ARM_OTHER;
    } else if (vp_bit(word, 23) || transfer.rn == VP_ARM_PC) {
        transfer.offset *= vp_bit(word, 23) ? 1 : -1;
        vp_form_transfer(insn, &transfer, pc & ~3U);
    } else if (vp_bit(word, 11)) {
        transfer.offset = (int32_t)vp_bits(word, 7, 0) * (vp_bit(word, 9) ? 1 : -1);
        transfer.before = vp_bit(word, 10);
        transfer.writeback = vp_bit(word, 8);
        vp_form_transfer(insn, &transfer, pc);
    } else if (!vp_bits(word, 10, 6)) {
        insn->op = VP_ARM_OTHER;
        if (transfer.load)
            vp_form_set(insn, VP_ARM_INDEXED, transfer.rt, transfer.rn, 0);
    }
}

static void data_or_multiply(struct vp_arm_insn *insn, uint32_t word)
{
    unsigned low = vp_bits(word, 15, 12);
    if (!vp_bit(word, 24) && low != VP_ARM_PC)
        return;
    vp_form_other(insn, vp_bits(word, 11, 8));
    if (vp_bits(word, 24, 23) == 3 && low != VP_ARM_PC) /* long multiplies */
        vp_form_other(insn, low);
}

static void wide(struct vp_arm_insn *insn, uint32_t word, uint32_t pc)
{
    unsigned top = word >> 24;
    if ((top & 0xef) == 0xef) /* NEON */
        insn->op = VP_ARM_OTHER;
    else if (top >= 0xfc)
        insn->op = VP_ARM_INVALID;
    else if (top >= 0xfa)
        data_or_multiply(insn, word);
    else if (top == 0xf9 && !vp_bit(word, 20))
        vp_form_structure(insn, word);
    else if (top >= 0xf8)
        single_transfer(insn, word, pc);
    else if (top >= 0xf0)
        (vp_bit(word, 15) ? branch_or_control : data_immediate)(insn, word, pc);
    else if (top >= 0xec)
        vp_form_coprocessor(insn, word, pc & ~3U);
    else if (top >= 0xea)
        data_shifted(insn, word);
    else if (vp_bit(word, 22))
        dual_or_exclusive(insn, word, pc);
    else if (vp_bit(word, 24) != vp_bit(word, 23) && !vp_bit(word, VP_ARM_SP))
        vp_form_multiple(insn, word);
}

void vp_t32_decode(const struct vp_arm_code *code, uint32_t addr, struct vp_arm_insn *insn)
{
    uint32_t half = vp_arm_code_read(code, addr, 2);
    *insn = (struct vp_arm_insn){.size = half >= 0xe800 ? 4 : 2, .cond = VP_ARM_ALWAYS};
    if (!half)
        return;
    if (insn->size == 2)
        narrow(insn, half, addr + 4);
    else if (vp_arm_code_has(code, addr, 4))
        wide(insn, half << 16 | vp_arm_code_read(code, addr + 2, 2), addr + 4);
}
