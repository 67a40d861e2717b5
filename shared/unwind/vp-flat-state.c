#include "vp-flat-state.h"

enum {
    WORD = 8,
    OFFSET_LIMIT = 1 << 28,
};

static const struct vp_flat_value UNKNOWN;

static struct vp_flat_value initial(unsigned reg)
{
    return (struct vp_flat_value){VP_FLAT_REGISTER, reg};
}

/* The size of what a call pushes. */
static int32_t pushed(const struct vp_machine *machine)
{
    return machine->link == VP_RULE_RETURN ? WORD : 0;
}

void vp_flat_state_init(struct vp_flat_state *state, const struct vp_machine *machine)
{
    *state = (struct vp_flat_state){machine};
    for (unsigned reg = 0; reg < VP_FLAT_NO_REG; reg++)
        state->regs[reg] = initial(reg);
}

void vp_flat_state_enter(struct vp_flat_state *state, const struct vp_machine *machine)
{
    vp_flat_state_init(state, machine);
    state->saved = pushed(machine) ? 1ULL << machine->link : 0;
}

static struct vp_flat_value add(struct vp_flat_value value, int64_t number)
{
    int64_t offset = value.offset + number;
    if (number && (value.kind == VP_FLAT_UNKNOWN || value.kind == VP_FLAT_MEMORY ||
                   offset <= -OFFSET_LIMIT || offset >= OFFSET_LIMIT))
        return UNKNOWN;
    value.offset = (int32_t)offset;
    return value;
}

static bool is_on_stack(const struct vp_flat_state *state, struct vp_flat_value address)
{
    return address.kind == VP_FLAT_REGISTER && address.base == state->machine->sp;
}

/* The register whose starting value lies at an address, or -1. */
static int saved_at(const struct vp_flat_state *state, struct vp_flat_value address)
{
    for (uint64_t rest = is_on_stack(state, address) ? state->saved : 0; rest; rest &= rest - 1)
        if (state->slots[__builtin_ctzll(rest)] == address.offset)
            return __builtin_ctzll(rest);
    return -1;
}

static struct vp_flat_value load(const struct vp_flat_state *state, struct vp_flat_value address)
{
    int reg = saved_at(state, address);
    if (reg >= 0)
        return initial(reg);
    return address.kind == VP_FLAT_REGISTER
               ? (struct vp_flat_value){VP_FLAT_MEMORY, address.base, address.offset}
               : UNKNOWN;
}

static void store(struct vp_flat_state *state, struct vp_flat_value address, unsigned source)
{
    const struct vp_machine *machine = state->machine;
    struct vp_flat_value value = state->regs[source];
    int old = source == VP_FLAT_NO_REG ? -1 : saved_at(state, address);
    if (old >= 0)
        state->saved &= ~(1ULL << old);
    uint64_t wanted = (machine->callee_saved | 1ULL << machine->link) & ~state->saved;
    if (is_on_stack(state, address) && vp_flat_is_initial(value, value.base) &&
        (wanted >> value.base & 1)) {
        state->slots[value.base] = address.offset;
        state->saved |= 1ULL << value.base;
        state->loaded &= ~(1ULL << value.base);
    }
}

static void transfer(struct vp_flat_state *state, const struct vp_flat_insn *insn)
{
    struct vp_flat_value base = state->regs[insn->rn];
    struct vp_flat_value first = add(base, insn->imm), second = add(first, WORD);
    if (insn->op == VP_FLAT_STORE) {
        store(state, first, insn->rd);
        store(state, second, insn->rm);
    }
    state->regs[insn->rn] = add(base, insn->writeback);
    if (insn->op == VP_FLAT_LOAD) {
        state->regs[insn->rd] = load(state, first);
        state->regs[insn->rm] = load(state, second);
        state->loaded |= 1ULL << insn->rd | 1ULL << insn->rm;
    }
}

static void clobber(struct vp_flat_state *state, uint32_t regs)
{
    for (; regs; regs &= regs - 1)
        state->regs[__builtin_ctz(regs)] = UNKNOWN;
}

static void execute(struct vp_flat_state *state, const struct vp_flat_insn *insn)
{
    struct vp_flat_value *regs = state->regs;
    switch (insn->op) {
    case VP_FLAT_CONST:
        regs[insn->rd] = (struct vp_flat_value){VP_FLAT_NUMBER, 0, insn->imm};
        break;
    case VP_FLAT_ADD:
        regs[insn->rd] = add(regs[insn->rn], insn->imm);
        break;
    case VP_FLAT_ADD_REG:
        regs[insn->rd] = regs[insn->rm].kind == VP_FLAT_NUMBER
                             ? add(regs[insn->rn], (int64_t)regs[insn->rm].offset * insn->imm)
                             : UNKNOWN;
        break;
    case VP_FLAT_LOAD:
    case VP_FLAT_STORE:
        transfer(state, insn);
        break;
    case VP_FLAT_LEAVE:
        regs[insn->rn] = add(regs[insn->rd], WORD);
        regs[insn->rd] = load(state, regs[insn->rd]);
        break;
    case VP_FLAT_CALL:
        clobber(state, ~(state->machine->callee_saved | 1U << state->machine->sp));
        break;
    default:
        break;
    }
}

void vp_flat_state_step(struct vp_flat_state *state, const struct vp_flat_insn *insn)
{
    execute(state, insn);
    clobber(state, insn->writes);
    state->regs[VP_FLAT_NO_REG] = UNKNOWN;

    /* The sample's copy starts at sp. */
    struct vp_flat_value sp = state->regs[state->machine->sp];
    for (uint64_t rest = is_on_stack(state, sp) ? state->saved : 0; rest; rest &= rest - 1)
        if (state->slots[__builtin_ctzll(rest)] < sp.offset)
            state->saved &= ~(rest & -rest);
}

struct vp_flat_value vp_flat_state_destination(const struct vp_flat_state *state,
                                               const struct vp_flat_insn *insn)
{
    const struct vp_machine *machine = state->machine;
    if (pushed(machine))
        return load(state, state->regs[machine->sp]);
    return state->regs[insn->op == VP_FLAT_RETURN ? insn->rn : machine->link];
}

bool vp_flat_state_has_record(const struct vp_flat_state *state)
{
    return saved_at(state, state->regs[state->machine->fp]) == (int)state->machine->fp;
}

/* Looks in the register itself first. Returns VP_FLAT_NO_REG if none has its starting value. */
static unsigned find_holder(const struct vp_flat_state *state, unsigned reg)
{
    unsigned holder = 0;
    if (vp_flat_is_initial(state->regs[reg], reg))
        return reg;
    while (holder < VP_FLAT_NO_REG && !vp_flat_is_initial(state->regs[holder], reg))
        holder++;
    return holder;
}

static void place_saved(const struct vp_flat_state *state, unsigned reg, unsigned name,
                        struct vp_rule *rule)
{
    /* Once a register is restored, paths may join that never filled its slot. */
    bool restored =
        (state->loaded >> reg & 1) && name == reg && vp_flat_is_initial(state->regs[reg], reg);
    if ((state->saved >> reg & 1) && !restored) {
        vp_rule_place(rule, name, VP_PLACE_AT_CFA, 0, state->slots[reg] - pushed(state->machine));
        return;
    }
    unsigned holder = find_holder(state, reg);
    if (holder == VP_FLAT_NO_REG)
        vp_rule_place(rule, name, VP_PLACE_LOST, 0, 0);
    else if (holder != name)
        vp_rule_place(rule, name, VP_PLACE_IN_REGISTER, holder, 0);
}

/* Where there is a frame record, sp may move in ways that no path shows. */
static unsigned choose_base(const struct vp_flat_state *state)
{
    const struct vp_machine *machine = state->machine;
    if (vp_flat_state_has_record(state))
        return machine->fp;
    for (uint32_t rest = machine->callee_saved; rest && !vp_flat_on_stack(state, machine->sp);
         rest &= rest - 1)
        if (vp_flat_on_stack(state, __builtin_ctz(rest)))
            return __builtin_ctz(rest);
    return machine->sp;
}

struct vp_rule vp_flat_state_rule_here(const struct vp_flat_state *state)
{
    const struct vp_machine *machine = state->machine;
    /* Both ABIs mark the outermost frame by clearing the frame pointer. */
    struct vp_flat_value fp = state->regs[machine->fp];
    if (fp.kind == VP_FLAT_NUMBER && !fp.offset && !(state->saved >> machine->fp & 1) &&
        find_holder(state, machine->fp) == VP_FLAT_NO_REG)
        return (struct vp_rule){.kind = VP_RULE_ROOT};

    unsigned base = choose_base(state);
    struct vp_rule rule = vp_rule_frame(base, pushed(machine) - state->regs[base].offset);
    for (uint32_t rest = machine->callee_saved; rest; rest &= rest - 1)
        place_saved(state, __builtin_ctz(rest), __builtin_ctz(rest), &rule);
    place_saved(state, machine->link, VP_RULE_RETURN, &rule);
    bool found = vp_flat_on_stack(state, base) && rule.return_address.kind != VP_PLACE_LOST;
    return found ? rule : (struct vp_rule){0};
}

static void place_restored(const struct vp_flat_state *state, unsigned name,
                           struct vp_flat_value value, struct vp_rule *rule)
{
    const struct vp_machine *machine = state->machine;
    bool in_memory =
        value.kind == VP_FLAT_MEMORY && (value.base != machine->sp || value.offset >= 0);
    if (in_memory && value.base == rule->cfa_reg && value.offset < rule->cfa_offset)
        vp_rule_place(rule, name, VP_PLACE_AT_CFA, 0, value.offset - rule->cfa_offset);
    else if (in_memory && (value.base == machine->sp || value.base == machine->fp) &&
             name != VP_RULE_RETURN)
        vp_rule_place(rule, name, VP_PLACE_AT_REGISTER, value.base, value.offset);
    else if (!vp_flat_is_initial(value, value.base))
        vp_rule_place(rule, name, VP_PLACE_LOST, 0, 0);
    else if (value.base != name)
        vp_rule_place(rule, name, VP_PLACE_IN_REGISTER, value.base, 0);
}

bool vp_flat_state_rule_at_start(const struct vp_flat_state *state, const struct vp_flat_insn *insn,
                                 struct vp_rule *rule)
{
    const struct vp_machine *machine = state->machine;
    struct vp_flat_value sp = state->regs[machine->sp];
    if (sp.kind != VP_FLAT_REGISTER || (sp.base == machine->sp && sp.offset < 0))
        return false;
    *rule = vp_rule_frame(sp.base, sp.offset + pushed(machine));
    for (uint32_t rest = machine->callee_saved; rest; rest &= rest - 1)
        place_restored(state, __builtin_ctz(rest), state->regs[__builtin_ctz(rest)], rule);
    place_restored(state, VP_RULE_RETURN, vp_flat_state_destination(state, insn), rule);
    return rule->return_address.kind != VP_PLACE_LOST;
}
