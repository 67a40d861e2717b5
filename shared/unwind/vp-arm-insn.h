/* ARM and Thumb-2 instructions, reduced to what they do to the stack, the core registers and the
 * flow of control. Encodings are those of the ARMv7-A Architecture Reference Manual, A5 and A6. */
#pragma once

#include "vp-elf.h"

enum {
    VP_ARM_R4 = 4,
    VP_ARM_R7 = 7,
    VP_ARM_R11 = 11,
    VP_ARM_IP = 12,
    VP_ARM_SP = 13,
    VP_ARM_LR = 14,
    VP_ARM_PC = 15,
    VP_ARM_REG_COUNT = 16,
    VP_ARM_CALLEE_SAVED = 0x0ff0,
    VP_ARM_CALL_CLOBBERED = 0x500f,
    /* The condition of an instruction that has none. */
    VP_ARM_ALWAYS = 14,
};

/* One segment of code. Addresses are elf_vaddrs throughout the ARM analysis. */
struct vp_arm_code {
    struct vp_reader bytes;
    uint32_t start;
};

/* Empty if the address is not loaded. */
static inline struct vp_arm_code vp_arm_code_around(const struct vp_elf *elf, uint32_t addr)
{
    const struct vp_elf_segment *segment = vp_elf_segment_at(elf, addr);
    uint32_t start = segment ? segment->elf_vaddr : addr;
    return (struct vp_arm_code){vp_elf_read_at(elf, start), start};
}

__attribute__((always_inline)) static inline bool vp_arm_code_has(const struct vp_arm_code *code,
                                                                  uint32_t addr, size_t size)
{
    size_t total = vp_reader_left(&code->bytes);
    return size <= total && addr - code->start <= total - size;
}

/* Zero outside the code. */
__attribute__((always_inline)) static inline uint32_t
vp_arm_code_read(const struct vp_arm_code *code, uint32_t addr, size_t size)
{
    uint32_t value = 0;
    if (vp_arm_code_has(code, addr, size))
        memcpy(&value, code->bytes.at + (addr - code->start), size);
    return value;
}

/* An instruction that writes pc is a jump, whatever its operation. */
enum vp_arm_op {
    VP_ARM_INVALID, /* or nothing that a user's program holds */
    VP_ARM_OTHER,
    VP_ARM_NOP,
    VP_ARM_TRAP,
    VP_ARM_IT, /* imm is the IT state */
    VP_ARM_SVC,
    VP_ARM_COMPARE, /* rn with imm */
    VP_ARM_CONST,   /* rd = imm */
    VP_ARM_MOVT,    /* the top half of rd = imm */
    VP_ARM_ADDRESS, /* rd = target */
    VP_ARM_ADD,     /* rd = rn + imm; also mov and bx */
    VP_ARM_ADD_REG, /* rd = rn + (rm << imm) */
    VP_ARM_SUB_REG, /* rd = rn - (rm << imm) */
    VP_ARM_LOAD,    /* the words of `list` from rn + imm; then rn += writeback */
    VP_ARM_STORE,
    VP_ARM_INDEXED, /* rd = the word at rn plus a register */
    VP_ARM_LITERAL, /* reads imm bytes at target, into rd if that is one word */
    VP_ARM_BRANCH,  /* to target */
    VP_ARM_CALL,    /* of target, which has the Thumb bit; 0 if it is in a register */
    VP_ARM_TABLE,   /* tbb or tbh, with entries of imm bytes */
};

struct vp_arm_insn {
    uint8_t op;
    uint8_t size;
    uint8_t cond;
    uint8_t rd, rn, rm;
    bool descending; /* the higher register of `list` is at the lower address */
    uint16_t list;
    uint16_t writes; /* every register that changes, but for a writeback */
    int32_t imm;
    int32_t writeback;
    uint32_t target;
};

void vp_a32_decode(const struct vp_arm_code *code, uint32_t addr, struct vp_arm_insn *insn);
/* Gives no condition to the instructions of an IT block. */
void vp_t32_decode(const struct vp_arm_code *code, uint32_t addr, struct vp_arm_insn *insn);

static inline void vp_arm_decode(const struct vp_arm_code *code, uint32_t addr, bool thumb,
                                 struct vp_arm_insn *insn)
{
    (thumb ? vp_t32_decode : vp_a32_decode)(code, addr, insn);
}

static inline bool vp_arm_insn_jumps(const struct vp_arm_insn *insn)
{
    return insn->writes >> VP_ARM_PC;
}

/* Whether a direct call leads outside the code, as data that is read as one may. */
static inline bool vp_arm_call_strays(const struct vp_arm_code *code,
                                      const struct vp_arm_insn *call)
{
    return call->target && !vp_arm_code_has(code, call->target & ~1U, 2);
}

static inline bool vp_arm_insn_leaves(const struct vp_arm_insn *insn)
{
    return insn->cond == VP_ARM_ALWAYS && (insn->op == VP_ARM_BRANCH || vp_arm_insn_jumps(insn));
}

static inline bool vp_arm_insn_moves_sp(const struct vp_arm_insn *insn)
{
    return (insn->writes >> VP_ARM_SP & 1) || (insn->writeback && insn->rn == VP_ARM_SP);
}

/* Gives a Thumb instruction its condition, and moves on `it_state`, which starts as 0. */
static inline void vp_arm_follow_it(struct vp_arm_insn *insn, unsigned *it_state)
{
    if (*it_state & 0xf) {
        insn->cond = *it_state >> 4;
        *it_state = (*it_state & 0xe0) | (*it_state << 1 & 0x1f);
    }
    if (insn->op == VP_ARM_IT)
        *it_state = insn->imm;
}

static inline bool vp_arm_insn_pushes(const struct vp_arm_insn *insn)
{
    return insn->op == VP_ARM_STORE && insn->rn == VP_ARM_SP && insn->writeback < 0;
}
