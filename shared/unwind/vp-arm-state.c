#include "vp-arm-state.h"

enum {
    /* Starting values worth finding again. APCS frames store sp too. */
    FOLLOWED = VP_ARM_CALLEE_SAVED | 1 << VP_ARM_SP | 1 << VP_ARM_LR,
};

static vp_value constant(uint32_t number)
{
    vp_value value = number << 6 | VP_VALUE_CONST;
    return vp_value_offset(value) == (int32_t)number ? value : VP_VALUE_UNKNOWN;
}

static vp_value add(vp_value value, uint32_t number)
{
    enum vp_value_kind kind = vp_value_kind(value);
    if (number && (kind == VP_VALUE_UNKNOWN || kind == VP_VALUE_MEMORY || !constant(number)))
        return VP_VALUE_UNKNOWN;
    return value + (number << 6);
}

void vp_arm_state_init(struct vp_arm_state *state, unsigned known)
{
    *state = (struct vp_arm_state){0};
    for (unsigned reg = 0; reg < VP_ARM_PC; reg++)
        if (known >> reg & 1)
            state->regs[reg] = vp_value_initial(reg);
}

static bool set(struct vp_arm_state *state, unsigned reg, vp_value value)
{
    vp_value old = state->regs[reg];
    state->regs[reg] = value;
    return vp_value_kind(old) == VP_VALUE_REGISTER || vp_value_kind(value) == VP_VALUE_REGISTER;
}

bool vp_arm_state_clobber(struct vp_arm_state *state, unsigned regs)
{
    bool changed = false;
    for (; regs; regs &= regs - 1)
        changed |= set(state, __builtin_ctz(regs), VP_VALUE_UNKNOWN);
    return changed;
}

static vp_value load(const struct vp_arm_state *state, vp_value address)
{
    if (vp_value_kind(address) != VP_VALUE_REGISTER)
        return VP_VALUE_UNKNOWN;
    for (unsigned rest = vp_value_on_stack(address) ? state->saved : 0; rest; rest &= rest - 1)
        if (state->slots[__builtin_ctz(rest)] == vp_value_offset(address))
            return vp_value_initial(__builtin_ctz(rest));
    return (address & ~3U) | VP_VALUE_MEMORY;
}

static bool store(struct vp_arm_state *state, vp_value address, vp_value value)
{
    unsigned reg = vp_value_base(value);
    if (!vp_value_on_stack(address) || value != vp_value_initial(reg) ||
        !((FOLLOWED & ~state->saved) >> reg & 1))
        return false;
    state->slots[reg] = vp_value_offset(address);
    state->saved |= 1U << reg;
    state->pushed_lr |= reg == VP_ARM_LR && state->slots[reg] < 0;
    return true;
}

static bool transfer(struct vp_arm_state *state, const struct vp_arm_insn *insn)
{
    vp_value base = state->regs[insn->rn];
    bool changed = vp_arm_state_clobber(state, insn->writes & ~insn->list);
    uint32_t offset = insn->imm + (insn->descending ? 4 : 0);
    for (unsigned rest = insn->list; rest; rest &= rest - 1) {
        unsigned reg = __builtin_ctz(rest);
        vp_value address = add(base, offset);
        changed |= insn->op == VP_ARM_LOAD ? set(state, reg, load(state, address))
                                           : store(state, address, state->regs[reg]);
        offset += insn->descending ? -4 : 4;
    }
    if (insn->writeback)
        changed |= set(state, insn->rn, add(base, insn->writeback));
    return changed;
}

static vp_value sum(const struct vp_arm_state *state, const struct vp_arm_insn *insn)
{
    vp_value left = state->regs[insn->rn], right = state->regs[insn->rm];
    uint32_t number = (uint32_t)vp_value_offset(right) << insn->imm;
    if (vp_value_kind(right) == VP_VALUE_CONST)
        return add(left, insn->op == VP_ARM_ADD_REG ? number : -number);
    if (vp_value_kind(left) == VP_VALUE_CONST && insn->op == VP_ARM_ADD_REG && !insn->imm)
        return add(right, vp_value_offset(left));
    return VP_VALUE_UNKNOWN;
}

static bool execute(struct vp_arm_state *state, const struct vp_arm_insn *insn,
                    const struct vp_arm_code *code)
{
    vp_value source = state->regs[insn->rn];
    switch (insn->op) {
    case VP_ARM_CONST:
        return set(state, insn->rd, constant(insn->imm));
    case VP_ARM_MOVT:
        if (vp_value_kind(source) != VP_VALUE_CONST)
            break;
        return set(state, insn->rd,
                   constant((uint32_t)insn->imm << 16 | (vp_value_offset(source) & 0xffff)));
    case VP_ARM_ADD:
        return set(state, insn->rd, add(source, insn->imm));
    case VP_ARM_ADD_REG:
    case VP_ARM_SUB_REG:
        return set(state, insn->rd, sum(state, insn));
    case VP_ARM_LITERAL:
        if (insn->imm != 4 || !insn->writes)
            break;
        return set(state, insn->rd, constant(vp_arm_code_read(code, insn->target, 4)));
    case VP_ARM_LOAD:
    case VP_ARM_STORE:
        return transfer(state, insn);
    default:
        break;
    }
    return vp_arm_state_clobber(state, insn->writes);
}

bool vp_arm_state_step(struct vp_arm_state *state, const struct vp_arm_insn *insn,
                       const struct vp_arm_code *code)
{
    vp_value old_sp = state->regs[VP_ARM_SP];
    state->regs[VP_ARM_PC] = VP_VALUE_UNKNOWN;
    bool changed = execute(state, insn, code);

    /* A signal may overwrite what lies below sp, and the sample's copy starts there. */
    vp_value sp = state->regs[VP_ARM_SP];
    if (sp != old_sp && vp_value_on_stack(sp))
        for (unsigned rest = state->saved; rest; rest &= rest - 1)
            if (state->slots[__builtin_ctz(rest)] < vp_value_offset(sp))
                state->saved &= ~(rest & -rest);
    return changed;
}

/* Looks in the register itself first, then in those that a call leaves alone. */
static bool find_holder(const struct vp_arm_state *state, unsigned reg, unsigned *holder)
{
    static const uint8_t ORDER[] = {4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 0, 1, 2, 3};
    *holder = reg;
    for (size_t i = 0; state->regs[*holder] != vp_value_initial(reg); i++) {
        if (i == sizeof ORDER)
            return false;
        *holder = ORDER[i];
    }
    return true;
}

static void place_saved(const struct vp_arm_state *state, unsigned reg, struct vp_rule *rule)
{
    unsigned name = reg == VP_ARM_LR ? VP_RULE_RETURN : reg, holder;
    if (state->saved >> reg & 1)
        vp_rule_place(rule, name, VP_PLACE_AT_CFA, 0, state->slots[reg]);
    else if (!find_holder(state, reg, &holder))
        vp_rule_place(rule, name, VP_PLACE_LOST, 0, 0);
    else if (holder != name)
        vp_rule_place(rule, name, VP_PLACE_IN_REGISTER, holder, 0);
}

bool vp_arm_state_rule_here(const struct vp_arm_state *state, unsigned cfa_reg,
                            struct vp_rule *rule)
{
    *rule = vp_rule_frame(cfa_reg, -vp_value_offset(state->regs[cfa_reg]));
    for (unsigned reg = VP_ARM_R4; reg <= VP_ARM_R11; reg++)
        place_saved(state, reg, rule);
    place_saved(state, VP_ARM_LR, rule);
    return vp_value_on_stack(state->regs[cfa_reg]) && rule->return_address.kind != VP_PLACE_LOST;
}

bool vp_arm_state_was_popped(const struct vp_arm_state *state, vp_value value)
{
    vp_value sp = state->regs[VP_ARM_SP];
    return vp_value_kind(value) == VP_VALUE_MEMORY && vp_value_kind(sp) == VP_VALUE_REGISTER &&
           vp_value_base(value) == vp_value_base(sp) &&
           vp_value_offset(value) < vp_value_offset(sp) &&
           (vp_value_base(sp) != VP_ARM_SP || vp_value_offset(value) >= 0);
}

static void place_restored(const struct vp_arm_state *state, unsigned name, vp_value value,
                           struct vp_rule *rule)
{
    unsigned base = vp_value_base(value);
    int32_t offset = vp_value_offset(value);
    if (vp_arm_state_was_popped(state, value))
        vp_rule_place(rule, name, VP_PLACE_AT_CFA, 0, offset - rule->cfa_offset);
    else if (vp_value_kind(value) == VP_VALUE_MEMORY && base == VP_ARM_SP && offset >= 0 &&
             name != VP_RULE_RETURN)
        vp_rule_place(rule, name, VP_PLACE_AT_REGISTER, base, offset);
    else if (value != vp_value_initial(base))
        vp_rule_place(rule, name, VP_PLACE_LOST, 0, 0);
    else if (base != name)
        vp_rule_place(rule, name, VP_PLACE_IN_REGISTER, base, 0);
}

bool vp_arm_state_rule_at_start(const struct vp_arm_state *state, vp_value destination,
                                struct vp_rule *rule)
{
    vp_value sp = state->regs[VP_ARM_SP];
    if (vp_value_kind(sp) != VP_VALUE_REGISTER ||
        (vp_value_on_stack(sp) && vp_value_offset(sp) < 0))
        return false;
    *rule = vp_rule_frame(vp_value_base(sp), vp_value_offset(sp));
    for (unsigned reg = VP_ARM_R4; reg <= VP_ARM_R11; reg++)
        place_restored(state, reg, state->regs[reg], rule);
    place_restored(state, VP_RULE_RETURN, destination, rule);
    return rule->return_address.kind != VP_PLACE_LOST;
}
