/* The forms that the ARM and the Thumb decoder share. */
#pragma once

#include "vp-arm-insn.h"

static inline uint32_t vp_bits(uint32_t word, unsigned high, unsigned low)
{
    return (word >> low) & ((2U << (high - low)) - 1);
}

static inline bool vp_bit(uint32_t word, unsigned bit)
{
    return (word >> bit) & 1;
}

static inline uint32_t vp_sign_extend(uint32_t value, unsigned width)
{
    uint32_t sign = 1U << (width - 1);
    return (value ^ sign) - sign;
}

static inline uint32_t vp_rotate_right(uint32_t value, unsigned count)
{
    return value >> count | value << (-count & 31);
}

/* Puts a value that nobody follows in `rd`. */
static inline void vp_form_other(struct vp_arm_insn *insn, unsigned rd)
{
    insn->op = rd == VP_ARM_PC ? VP_ARM_INVALID : VP_ARM_OTHER;
    insn->writes |= 1U << rd;
}

static inline void vp_form_set(struct vp_arm_insn *insn, enum vp_arm_op op, unsigned rd,
                               unsigned rn, uint32_t imm)
{
    insn->op = op;
    insn->rd = rd;
    insn->rn = rn;
    insn->imm = (int32_t)imm;
    insn->writes |= 1U << rd;
}

static inline void vp_form_target(struct vp_arm_insn *insn, enum vp_arm_op op, uint32_t target)
{
    insn->op = op;
    insn->target = target;
}

static inline void vp_form_compare(struct vp_arm_insn *insn, unsigned rn, uint32_t imm)
{
    insn->op = VP_ARM_COMPARE;
    insn->rn = rn;
    insn->imm = (int32_t)imm;
}

/* In the forms below `pc` is what the instruction reads from pc, aligned to a word. */
void vp_form_add(struct vp_arm_insn *insn, unsigned rd, unsigned rn, uint32_t imm, uint32_t pc);

struct vp_transfer {
    bool load;
    bool before; /* the offset applies before the access */
    bool writeback;
    unsigned rn;
    int32_t offset;
    unsigned size;   /* in bytes; only whole words are followed */
    unsigned rt;     /* VP_ARM_REG_COUNT for none of the core's */
    unsigned second; /* with a size of 8 */
};

void vp_form_transfer(struct vp_arm_insn *insn, const struct vp_transfer *transfer, uint32_t pc);
/* ldm and stm, and the coprocessor instructions: both sets encode these alike. */
void vp_form_multiple(struct vp_arm_insn *insn, uint32_t word);
void vp_form_coprocessor(struct vp_arm_insn *insn, uint32_t word, uint32_t pc);
/* NEON's vld1 to vld4 and vst1 to vst4. */
void vp_form_structure(struct vp_arm_insn *insn, uint32_t word);
