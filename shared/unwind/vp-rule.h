/* How to get from one frame to its caller. Every source of knowledge reduces to this.
 *
 * Registers go by DWARF number. The CFA is the caller's stack pointer. A callee-saved register
 * that a rule does not mention keeps its value; the others become unknown. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum vp_rule_kind {
    /* No way on is known. */
    VP_RULE_NONE,
    VP_RULE_FRAME,
    /* Where a stack begins: that of a program, a thread or a coroutine. */
    VP_RULE_ROOT,
    /* A signal's return trampoline: the interrupted registers are at the stack pointer plus
     * `cfa_offset`. The walker knows these by their code, so a source need not. */
    VP_RULE_SIGNAL,
    /* The code has given up its return address. */
    VP_RULE_DROPPED,
};

enum vp_rule_flag {
    /* Inferred from less than a whole function, so it yields to a table and is checked harder. */
    VP_RULE_GUESS = 1 << 0,
    /* Right at every instruction, as Go's tables are. Nothing overrules it, and a return address
     * that leads here need not follow a call. */
    VP_RULE_EXACT = 1 << 1,
    /* The CFA is the word at `cfa_reg` plus `cfa_offset`, as in gcc's realigned x86-64 frames. */
    VP_RULE_INDIRECT = 1 << 2,
    /* The code is Thumb. */
    VP_RULE_THUMB = 1 << 3,
    /* Just after the clone system call, where the new thread, whose register 0 is 0, has no caller.
     */
    VP_RULE_AFTER_CLONE = 1 << 4,
    /* Inside a conditional epilogue; the rule holds if the condition fails. */
    VP_RULE_CONDITIONAL = 1 << 5,
    /* Read from the machine code, with nothing supposed. */
    VP_RULE_PROVEN = 1 << 6,
    /* The function moves to another stack, and is the root of that one. The rule holds only where
     * it leads to a direct call of the function. */
    VP_RULE_SWITCHES = 1 << 7,
};

enum vp_place_kind {
    VP_PLACE_LOST,
    VP_PLACE_AT_CFA,      /* in memory at the CFA plus `offset` */
    VP_PLACE_AT_REGISTER, /* in memory at register `base` plus `offset` */
    VP_PLACE_IN_REGISTER, /* in register `base` */
};

/* Where the caller's value of `reg` is. */
struct vp_place {
    unsigned reg : 6;
    unsigned kind : 2;
    unsigned base : 5;
    signed offset : 19;
};

static inline bool vp_place_equal(struct vp_place a, struct vp_place b)
{
    uint32_t bits_a, bits_b;
    memcpy(&bits_a, &a, sizeof bits_a);
    memcpy(&bits_b, &b, sizeof bits_b);
    return bits_a == bits_b;
}

enum {
    /* Stands for the return address where a register's number is expected. */
    VP_RULE_RETURN = 32,
    /* AArch64 has the most callee-saved registers: x19 to x29. */
    VP_RULE_MAX_PLACES = 11,
};

/* Rules are hashed as bytes, so start from vp_rule_frame() or from zeros. */
struct vp_rule {
    uint8_t kind;
    uint8_t flags;
    uint8_t cfa_reg;
    uint8_t place_count;
    int32_t cfa_offset;
    struct vp_place return_address;
    struct vp_place places[VP_RULE_MAX_PLACES];
};

/* A frame whose return address has yet to be placed. */
static inline struct vp_rule vp_rule_frame(unsigned cfa_reg, int32_t cfa_offset)
{
    return (struct vp_rule){.kind = VP_RULE_FRAME, .cfa_reg = cfa_reg, .cfa_offset = cfa_offset};
}

/* Says, once for each, where a callee-saved register or VP_RULE_RETURN is. A place that a rule
 * cannot express counts as lost. */
void vp_rule_place(struct vp_rule *rule, unsigned reg, enum vp_place_kind kind, unsigned base,
                   int64_t offset);

/* Without a frame beyond `size` bytes, and with the return address in a register. */
struct vp_rule vp_rule_leaf(unsigned sp, int32_t size, unsigned link_reg);

bool vp_rule_equal(const struct vp_rule *a, const struct vp_rule *b);

/* Knowledge that only the host has: DWARF CFI, Go's tables. */
struct vp_rule_source {
    /* The rule in force at an address; false if this source has none, so that others are asked.
     * For a caller's frame the address lies inside the call instruction. Answers are cached. */
    bool (*find)(void *data, uint64_t elf_vaddr, struct vp_rule *rule);
    void *data;
};
