#include "vp-arm-condition.h"

enum {
    LONGEST_EPILOGUE = 28, /* bytes */
};

static bool is_it(uint32_t half)
{
    return (half & 0xff00) == 0xbf00 && (half & 0xf);
}

static bool is_conditional_on_sp(uint32_t word)
{
    return word >> 28 < VP_ARM_ALWAYS &&
           ((word >> 12 & 0xf) == VP_ARM_SP || (word >> 16 & 0xf) == VP_ARM_SP);
}

static void note_move(struct vp_arm_condition *condition, const struct vp_arm_insn *insn)
{
    if (insn->op == VP_ARM_LOAD && insn->list && insn->writeback > 0) {
        condition->popped |= insn->list;
        condition->highest = 31 - __builtin_clz(insn->list);
        condition->dropped = insn->writeback - insn->imm - 4 * (__builtin_popcount(insn->list) - 1);
        condition->lost_count = false;
    } else if (insn->writeback && insn->rn == VP_ARM_SP) {
        condition->dropped += insn->writeback;
    } else if (insn->op == VP_ARM_ADD && insn->rn == VP_ARM_SP) {
        condition->dropped += insn->imm;
    } else {
        condition->lost_count = true;
    }
}

/* Whether straight code leads from `at` to `addr` and leaves an epilogue open there. */
static bool follow(const struct vp_arm_code *code, uint32_t at, uint32_t addr, bool thumb,
                   struct vp_arm_condition *condition)
{
    unsigned it_state = 0, cond = VP_ARM_ALWAYS;
    while (at < addr) {
        struct vp_arm_insn insn;
        vp_arm_decode(code, at, thumb, &insn);
        vp_arm_follow_it(&insn, &it_state);
        bool transfers = insn.op == VP_ARM_BRANCH || vp_arm_insn_jumps(&insn);
        if (insn.op == VP_ARM_INVALID || insn.op == VP_ARM_CALL || transfers ||
            (vp_arm_insn_moves_sp(&insn) && insn.cond == VP_ARM_ALWAYS)) {
            cond = VP_ARM_ALWAYS;
        } else if (vp_arm_insn_moves_sp(&insn)) {
            if (insn.cond != cond)
                *condition = (struct vp_arm_condition){.start = at};
            cond = insn.cond;
            note_move(condition, &insn);
        }
        at += insn.size;
    }
    return at == addr && cond != VP_ARM_ALWAYS &&
           (condition->popped || condition->dropped > 0 || condition->lost_count);
}

bool vp_arm_find_condition(const struct vp_arm_code *code, uint32_t addr, bool thumb,
                           struct vp_arm_condition *condition)
{
    if (!thumb && addr % 4)
        return false;
    for (uint32_t back = LONGEST_EPILOGUE; back; back -= thumb ? 2 : 4) {
        uint32_t bits = vp_arm_code_read(code, addr - back, thumb ? 2 : 4);
        if ((thumb ? is_it(bits) : is_conditional_on_sp(bits)) &&
            follow(code, addr - back, addr, thumb, condition))
            return true;
    }
    return false;
}

void vp_arm_condition_apply(const struct vp_arm_condition *condition, struct vp_rule *rule)
{
    struct vp_rule taken = vp_rule_frame(rule->cfa_reg, rule->cfa_offset);
    bool counted = !condition->popped && rule->cfa_reg == VP_ARM_SP;
    for (size_t i = 0; i <= rule->place_count; i++) {
        struct vp_place place = i < rule->place_count ? rule->places[i] : rule->return_address;
        unsigned reg = i < rule->place_count ? place.reg : VP_ARM_LR;
        if (!(condition->popped >> reg & 1))
            vp_rule_place(&taken, place.reg, place.kind, place.base, place.offset);
        else if (reg == VP_ARM_LR)
            vp_rule_place(&taken, VP_RULE_RETURN, VP_PLACE_IN_REGISTER, reg, 0);
        if (condition->popped && reg == condition->highest && place.kind == VP_PLACE_AT_CFA) {
            taken.cfa_reg = VP_ARM_SP;
            taken.cfa_offset = -place.offset;
            counted = true;
        }
    }
    taken.cfa_offset -= counted ? condition->dropped : 0;
    taken.flags = rule->flags;
    if (counted ? condition->lost_count : condition->popped)
        taken.kind = VP_RULE_NONE;
    *rule = taken;
}
