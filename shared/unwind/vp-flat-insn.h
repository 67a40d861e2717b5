/* x86-64 and AArch64 instructions, reduced to what they do to the stack, the general registers and
 * the flow of control. Such code is "flat": it has one instruction set, no predication, and no data
 * among its instructions, so one analysis serves both. Registers go by DWARF number. */
#pragma once

#include "vp-elf.h"

enum {
    /* In place of a register: an operand that nobody follows. */
    VP_FLAT_NO_REG = 32,
    VP_FLAT_LONGEST = 15, /* bytes */
};

enum vp_flat_op {
    VP_FLAT_INVALID, /* or nothing that a user's program holds */
    VP_FLAT_OTHER,
    VP_FLAT_NOP,
    VP_FLAT_TRAP,
    VP_FLAT_CONST,     /* rd = imm */
    VP_FLAT_ADD,       /* rd = rn + imm; also mov */
    VP_FLAT_ADD_REG,   /* rd = rn + rm * imm */
    VP_FLAT_LOAD,      /* rd, and rm from the next word, from rn + imm; then rn += writeback */
    VP_FLAT_STORE,     /* likewise */
    VP_FLAT_LEAVE,     /* sp = fp, then pop fp */
    VP_FLAT_BRANCH,    /* to target */
    VP_FLAT_BRANCH_IF, /* likewise */
    VP_FLAT_CALL,      /* of target; 0 if it is indirect */
    VP_FLAT_JUMP,      /* to rn */
    VP_FLAT_LINKED,    /* a jump through the GOT, which is always a tail call */
    VP_FLAT_RETURN,    /* to rn; without one, to the word that it pops */
};

struct vp_flat_insn {
    uint8_t op;
    uint8_t size;
    uint8_t rd, rn, rm;
    uint32_t writes; /* registers that get a value which the operation does not describe */
    int32_t imm;
    int32_t writeback;
    uint64_t target;
};

void vp_x86_64_decode(const struct vp_elf *elf, uint64_t elf_vaddr, struct vp_flat_insn *insn);
void vp_a64_decode(const struct vp_elf *elf, uint64_t elf_vaddr, struct vp_flat_insn *insn);

/* Returns true, so that it can end a chain of conditions. */
static inline bool vp_flat_insn_set(struct vp_flat_insn *insn, enum vp_flat_op op, unsigned rd,
                                    unsigned rn, int32_t imm)
{
    insn->op = op;
    insn->rd = rd;
    insn->rn = rn;
    insn->imm = imm;
    return true;
}

/* Whether a function may end with the instruction, or be padded with it. */
static inline bool vp_flat_insn_may_end(const struct vp_flat_insn *insn)
{
    return insn->op == VP_FLAT_NOP || insn->op == VP_FLAT_TRAP ||
           (insn->op >= VP_FLAT_BRANCH && insn->op != VP_FLAT_BRANCH_IF);
}
