#include "vp-arm-switch.h"

#include "vp-arm-forms.h"

enum {
    MAX_CASES = 2048,
    LONGEST_HELPER = 20,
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
        if (jump->imm == 4) {
            cases->form = VP_ARM_SWITCH_RELATIVE;
            cases->table = (cases->table + 2) & ~3U;
        }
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
    *cases = (struct vp_arm_switch){.code = code, .thumb = thumb, .is_signed = hints->is_signed};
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
    if (cases->is_signed)
        entry = vp_sign_extend(entry, 8 * cases->entry_size);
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

/* Each of libgcc's __gnu_thumb1_case functions pushes, moves lr to r1, loads the entry, and two
 * instructions later has moved lr. Then it pops and returns. */
struct helper {
    uint8_t load_offset;
    uint16_t load;
    uint8_t entry_size;
    bool is_signed;
};

static const struct helper *find_helper(const struct vp_arm_code *code, uint32_t start)
{
    static const struct helper HELPERS[] = {
        {8, 0x5c09, 1},        {8, 0x5609, 1, true}, {10, 0x5a09, 2},
        {10, 0x5e09, 2, true}, {12, 0x5808, 4},
    };
    if ((vp_arm_code_read(code, start, 4) & ~1U) != 0x4671b402)
        return NULL;
    for (size_t i = 0; i < sizeof HELPERS / sizeof *HELPERS; i++)
        if (vp_arm_code_read(code, start + HELPERS[i].load_offset, 2) == HELPERS[i].load)
            return &HELPERS[i];
    return NULL;
}

void vp_arm_switch_read_call(const struct vp_arm_code *code, struct vp_arm_insn *call,
                             struct vp_arm_switch_hints *hints)
{
    const struct helper *helper = call->target & 1 ? find_helper(code, call->target - 1) : NULL;
    if (!helper)
        return;
    vp_form_set(call, VP_ARM_TABLE, VP_ARM_PC, VP_ARM_PC, helper->entry_size);
    call->writes |= 1U << VP_ARM_LR;
    hints->is_signed = helper->is_signed;
}

bool vp_arm_switch_helper_rule(const struct vp_arm_code *code, uint32_t addr, struct vp_rule *rule)
{
    for (uint32_t offset = 0; offset <= LONGEST_HELPER; offset += 2) {
        const struct helper *helper = find_helper(code, addr - offset);
        if (!helper || offset > helper->load_offset + 8U)
            continue;
        int32_t pushed = !offset ? 0 : helper->entry_size == 1 ? 4 : 8;
        *rule = offset > helper->load_offset + 4U ? (struct vp_rule){.kind = VP_RULE_DROPPED}
                                                  : vp_rule_leaf(VP_ARM_SP, pushed, VP_ARM_LR);
        rule->flags = VP_RULE_THUMB;
        return true;
    }
    return false;
}
