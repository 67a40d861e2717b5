#include "vp-arm-contexts.h"

enum {
    /* How far any part of these functions lies from the instruction that they are known by. */
    REACH = 128,
};

#define A32_LONGJMP_LOAD 0xe8bc0ff0U /* ldm ip!, {r4-r11} */
#define T32_LONGJMP_LOAD 0x0ff0e8bcU
#define A32_GETCONTEXT_STORE 0xe580e05cU /* str lr, [r0, #92] */
#define T32_GETCONTEXT_STORE 0xe05cf8c0U
#define A32_SETCONTEXT_LOAD 0xe89e1fffU /* ldm lr, {r0-r12} */
#define A32_MOVS_R0_R4 0xe1b00004U

bool vp_arm_starts_context(const struct vp_arm_code *code, uint32_t addr)
{
    return vp_arm_code_read(code, addr, 4) == A32_MOVS_R0_R4 &&
           vp_arm_code_read(code, addr + 4, 4) >> 24 == 0x1a && /* bne setcontext */
           vp_arm_code_read(code, addr + 8, 4) >> 24 == 0xea;   /* b exit */
}

/* Whether the code goes from one address to the other, and leaves sp alone. */
static bool runs_into(const struct vp_arm_code *code, uint32_t from, uint32_t to, bool thumb)
{
    while (from < to) {
        struct vp_arm_insn insn;
        vp_arm_decode(code, from, thumb, &insn);
        if (vp_arm_insn_leaves(&insn) || vp_arm_insn_moves_sp(&insn) || insn.op == VP_ARM_CALL)
            return false;
        from += insn.size;
    }
    return from == to;
}

static bool dropped(bool thumb, struct vp_rule *rule)
{
    *rule = (struct vp_rule){VP_RULE_DROPPED, thumb ? VP_RULE_THUMB : 0};
    return true;
}

/* The caller's sp and lr are in place up to the instruction at `last`. */
static bool leaf_until(const struct vp_arm_code *code, uint32_t addr, uint32_t last, bool thumb,
                       struct vp_rule *rule)
{
    *rule = vp_rule_leaf(VP_ARM_SP, 0, VP_ARM_LR);
    vp_rule_place(rule, VP_ARM_R4, VP_PLACE_LOST, 0, 0);
    rule->flags = thumb ? VP_RULE_THUMB : 0;
    return runs_into(code, addr, last, thumb);
}

/* mov sp, r3; mov lr, r4; ldm ip!, {r4-r11} */
static bool longjmp_rule(const struct vp_arm_code *code, uint32_t addr, uint32_t load, bool thumb,
                         struct vp_rule *rule)
{
    struct vp_arm_insn insn;
    uint32_t last = load - (thumb ? 4 : 8);
    vp_arm_decode(code, last, thumb, &insn);
    if (!vp_arm_insn_moves_sp(&insn))
        return false;
    if (addr <= last)
        return leaf_until(code, addr, last, thumb, rule);
    return (addr <= load || runs_into(code, load, addr, thumb)) && dropped(thumb, rule);
}

/* str sp, [r0, #84]; str lr, [r0, #88]; str lr, [r0, #92]; ...; bl sigprocmask; the rest loads lr
 * from the context. */
static bool getcontext_rule(const struct vp_arm_code *code, uint32_t addr, uint32_t store,
                            bool thumb, struct vp_rule *rule)
{
    struct vp_arm_insn insn;
    vp_arm_decode(code, store - 8, thumb, &insn);
    if (insn.op != VP_ARM_STORE || insn.list != 1U << VP_ARM_SP)
        return false;
    uint32_t call = store - 8;
    while (insn.op != VP_ARM_CALL && call - (store - 8) < REACH)
        vp_arm_decode(code, call += insn.size, thumb, &insn);
    if (addr <= call)
        return leaf_until(code, addr, call, thumb, rule);
    return runs_into(code, call + insn.size, addr, thumb) && dropped(thumb, rule);
}

/* bl sigprocmask; add lr, r4, #32; ldm lr, {r0-r12}; ldr sp, [lr, #52]; add lr, #56; ldm lr, {lr,
 * pc}. The stub jumps here with a stale lr, so even the start has no caller. */
static bool setcontext_rule(const struct vp_arm_code *code, uint32_t addr, uint32_t load,
                            struct vp_rule *rule)
{
    bool inside = addr <= load - 8 ? runs_into(code, addr, load - 8, false) : addr <= load + 12;
    return inside && dropped(false, rule);
}

bool vp_arm_context_rule(const struct vp_arm_code *code, uint32_t addr, struct vp_rule *rule)
{
    for (uint32_t back = 0; back <= 8; back += 4) {
        if (vp_arm_starts_context(code, addr - back)) {
            *rule = (struct vp_rule){.kind = VP_RULE_ROOT};
            return true;
        }
    }
    uint32_t first = addr - code->start > REACH ? addr - REACH : code->start;
    if (!vp_arm_code_has(code, first, 4))
        return false;
    /* Every new address is asked about, so most words are passed over by their first byte. */
    static const bool MAY_BEGIN[UINT8_MAX + 1] = {
        [A32_LONGJMP_LOAD & 0xff] = true,     [T32_LONGJMP_LOAD & 0xff] = true,
        [A32_GETCONTEXT_STORE & 0xff] = true, [T32_GETCONTEXT_STORE & 0xff] = true,
        [A32_SETCONTEXT_LOAD & 0xff] = true,
    };
    const uint8_t *bytes = code->bytes.at + (first - code->start);
    size_t left = (size_t)(code->bytes.end - bytes), size = addr + REACH - first;
    size = size < left ? size : left;
    for (size_t offset = 0; offset < size; offset += 2) {
        if (!MAY_BEGIN[bytes[offset]])
            continue;
        uint32_t at = first + (uint32_t)offset, word = vp_arm_code_read(code, at, 4);
        if (((word == A32_LONGJMP_LOAD || word == T32_LONGJMP_LOAD) &&
             longjmp_rule(code, addr, at, word == T32_LONGJMP_LOAD, rule)) ||
            ((word == A32_GETCONTEXT_STORE || word == T32_GETCONTEXT_STORE) &&
             getcontext_rule(code, addr, at, word == T32_GETCONTEXT_STORE, rule)) ||
            (word == A32_SETCONTEXT_LOAD && setcontext_rule(code, addr, at, rule)))
            return true;
    }
    return false;
}
