#include "vp-arm-forms.h"

void vp_form_add(struct vp_arm_insn *insn, unsigned rd, unsigned rn, uint32_t imm, uint32_t pc)
{
    vp_form_set(insn, VP_ARM_ADD, rd, rn, imm);
    if (rn == VP_ARM_PC)
        vp_form_target(insn, VP_ARM_ADDRESS, pc + imm);
}

void vp_form_transfer(struct vp_arm_insn *insn, const struct vp_transfer *transfer, uint32_t pc)
{
    bool core = transfer->rt < VP_ARM_REG_COUNT;
    unsigned regs = core ? 1U << transfer->rt : 0;
    if (core && transfer->size == 8) {
        regs |= 1U << transfer->second;
        insn->descending = transfer->second < transfer->rt;
    }
    insn->op = transfer->load ? VP_ARM_LOAD : VP_ARM_STORE;
    insn->rd = transfer->rt;
    insn->rn = transfer->rn;
    insn->imm = transfer->before ? transfer->offset : 0;
    insn->writeback = transfer->writeback ? transfer->offset : 0;
    insn->list = transfer->size >= 4 ? regs : 0;
    insn->writes = transfer->load ? regs : 0;

    if (transfer->rn == VP_ARM_PC) {
        bool valid = transfer->load && !transfer->writeback;
        vp_form_target(insn, valid ? VP_ARM_LITERAL : VP_ARM_INVALID, pc + transfer->offset);
        insn->imm = (int32_t)transfer->size;
    }
    if (vp_arm_insn_jumps(insn) && transfer->size != 4)
        insn->op = VP_ARM_INVALID;
}

void vp_form_multiple(struct vp_arm_insn *insn, uint32_t word)
{
    bool load = vp_bit(word, 20), up = vp_bit(word, 23), before = vp_bit(word, 24);
    insn->rn = vp_bits(word, 19, 16);
    insn->list = vp_bits(word, 15, 0);
    bool loads_moving_base = load && vp_bit(word, 21) && vp_bit(word, insn->rn);
    if (!insn->list || insn->rn == VP_ARM_PC || vp_bit(word, 22) || loads_moving_base)
        return;
    int32_t size = 4 * __builtin_popcount(insn->list);
    insn->op = load ? VP_ARM_LOAD : VP_ARM_STORE;
    insn->imm = (up ? 0 : -size) + (up == before ? 4 : 0);
    insn->writeback = !vp_bit(word, 21) ? 0 : up ? size : -size;
    insn->writes = load ? insn->list : 0;
}

static void coprocessor_transfer(struct vp_arm_insn *insn, uint32_t word, uint32_t pc)
{
    int32_t offset = 4 * (int32_t)vp_bits(word, 7, 0);
    struct vp_transfer transfer = {
        .load = vp_bit(word, 20),
        .before = vp_bit(word, 24),
        .writeback = vp_bit(word, 21),
        .rn = vp_bits(word, 19, 16),
        .offset = vp_bit(word, 23) ? offset : -offset,
        .size = vp_bit(word, 8) ? 8 : 4,
        .rt = VP_ARM_REG_COUNT,
    };
    vp_form_transfer(insn, &transfer, pc);
}

void vp_form_coprocessor(struct vp_arm_insn *insn, uint32_t word, uint32_t pc)
{
    /* Only VFP (10, 11) and the system's (14, 15) exist on these cores, but setjmp also has a
     * branch that stores iWMMXt's (1) through ip. */
    bool iwmmxt = (word & 0x0fef0fff) == 0x0cac0102 || (word & 0x0fef0fff) == 0x0cec0102;
    if ((vp_bits(word, 11, 8) & 0xa) != 0xa && !iwmmxt)
        return;
    bool to_core = vp_bit(word, 20);
    unsigned rt = vp_bits(word, 15, 12);
    if (vp_bit(word, 25)) {
        insn->op = VP_ARM_OTHER;
        if (to_core && vp_bit(word, 4) && rt != VP_ARM_PC)
            vp_form_other(insn, rt);
    } else if (vp_bits(word, 24, 21) == 2) {
        insn->op = VP_ARM_OTHER;
        if (to_core) {
            vp_form_other(insn, rt);
            vp_form_other(insn, vp_bits(word, 19, 16));
        }
    } else if (vp_bits(word, 24, 21)) {
        coprocessor_transfer(insn, word, pc);
    }
}

void vp_form_structure(struct vp_arm_insn *insn, uint32_t word)
{
    insn->op = VP_ARM_OTHER;
    if (vp_bits(word, 3, 0) != VP_ARM_PC)
        vp_form_other(insn, vp_bits(word, 19, 16));
}
