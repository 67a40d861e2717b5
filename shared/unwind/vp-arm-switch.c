#include "vp-arm-switch.h"

enum {
    MAX_CASES = 2048,
    MAX_DISTANCE = 128 * 1024,
};

static bool is_branch(const struct vp_arm_code *code, uint32_t addr, bool thumb)
{
    struct vp_arm_insn insn;
    vp_arm_decode(code, addr, thumb, &insn);
    return insn.op == VP_ARM_BRANCH && insn.cond == VP_ARM_ALWAYS && insn.size == 4;
}

static bool choose_form(struct vp_arm_switch *cases, uint32_t addr, const struct vp_arm_insn *jump,
                        uint32_t hinted_table)
{
    if (jump->op == VP_ARM_TABLE) {
        cases->form = VP_ARM_SWITCH_HALFWORDS;
        cases->table = addr + 4;
        cases->entry_size = jump->imm;
        return jump->rn == VP_ARM_PC;
    }
    /* A veneer adds to pc as well, but a literal follows it, not code. */
    bool code_follows = vp_arm_code_read(cases->code, addr + 4, 4) >> 28 == VP_ARM_ALWAYS;
    bool from_pc =
        !cases->thumb && jump->rn == VP_ARM_PC &&
        (jump->op == VP_ARM_INDEXED || (jump->op == VP_ARM_ADD_REG && (jump->imm || code_follows)));
    cases->table = from_pc ? addr + 8 : hinted_table & ~1U;
    cases->entry_size = 4;
    if (cases->table - addr - 1 >= 8)
        return false;

    uint32_t first = vp_arm_code_read(cases->code, cases->table, 4);
    if (jump->op == VP_ARM_INDEXED)
        cases->form = VP_ARM_SWITCH_ABSOLUTE;
    else if (from_pc || is_branch(cases->code, cases->table, cases->thumb))
        cases->form = VP_ARM_SWITCH_BRANCHES;
    else if (first + MAX_DISTANCE < 2 * MAX_DISTANCE && jump->op != VP_ARM_ADD)
        cases->form = VP_ARM_SWITCH_RELATIVE;
    else /* bx or mov: the sum, if any, came earlier */
        cases->form = cases->thumb || first - cases->table + MAX_DISTANCE >= 2 * MAX_DISTANCE
                          ? VP_ARM_SWITCH_RELATIVE
                          : VP_ARM_SWITCH_ABSOLUTE;
    return true;
}

/* For a path that started between the comparison and the jump. */
static uint32_t count_before(const struct vp_arm_code *code, uint32_t addr, bool thumb)
{
    for (uint32_t back = 4; back <= 8; back += 2) {
        struct vp_arm_insn insn;
        vp_arm_decode(code, addr - back, thumb, &insn);
        if (insn.op == VP_ARM_COMPARE)
            return (uint32_t)insn.imm + 1;
    }
    return 0;
}

bool vp_arm_switch_open(struct vp_arm_switch *cases, const struct vp_arm_code *code, uint32_t addr,
                        bool thumb, const struct vp_arm_insn *jump,
                        const struct vp_arm_switch_hints *hints)
{
    *cases = (struct vp_arm_switch){.code = code, .thumb = thumb};
    if (!choose_form(cases, addr, jump, hints->table))
        return false;
    uint32_t count = hints->case_count ? hints->case_count : count_before(code, addr, thumb);
    cases->next = cases->table;
    cases->end =
        cases->table + cases->entry_size * (count && count < MAX_CASES ? count : MAX_CASES);
    return true;
}

/* Hand-written code also jumps into the middle of an unrolled loop, which has no branches. */
static uint32_t next_branch(struct vp_arm_switch *cases)
{
    struct vp_arm_insn insn;
    vp_arm_decode(cases->code, cases->next, cases->thumb, &insn);
    if (!is_branch(cases->code, cases->next, cases->thumb))
        cases->end = cases->next;
    else if (insn.target > cases->next && insn.target < cases->end)
        cases->end = insn.target;
    return cases->end > cases->next || cases->next == cases->table ? cases->next : 0;
}

bool vp_arm_switch_next(struct vp_arm_switch *cases, uint32_t *target)
{
    if (cases->next >= cases->end)
        return false;
    uint32_t entry = vp_arm_code_read(cases->code, cases->next, cases->entry_size);
    if (cases->form == VP_ARM_SWITCH_BRANCHES) {
        *target = next_branch(cases);
        cases->next += cases->entry_size;
        return *target;
    }

    *target = cases->form == VP_ARM_SWITCH_ABSOLUTE   ? entry
              : cases->form == VP_ARM_SWITCH_RELATIVE ? cases->table + entry
                                                      : cases->table + 2 * entry;
    *target &= cases->thumb ? ~1U : ~0U;
    uint32_t after = cases->next + cases->entry_size;
    if (*target - cases->table + MAX_DISTANCE >= 2 * MAX_DISTANCE ||
        (*target >= cases->table && *target < after) || (!cases->thumb && *target % 4))
        return false;
    /* A table ends where the first case after it begins. */
    if (*target >= after && *target < cases->end)
        cases->end = *target;
    cases->next = after;
    return true;
}
