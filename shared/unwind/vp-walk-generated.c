/* Leaves a frame of generated code, of which only the addresses are known, by its frame pointer:
 *
 *     fp -> the caller's fp
 *           the return address
 *
 * A function that has built no such record, or not yet, still has its caller's fp, and following
 * that would skip the caller. Its own return address then lies between sp and fp, or in the link
 * register. So the record is believed only if no word there can be that return address. */
#include "vp-walk-private.h"

enum {
    WORD = 8,
    RECORD_SIZE = 2 * WORD,
    LARGEST_FRAME = 4096,
    /* Frames without a record that may lie between generated code and the owner of fp. */
    TRIAL_STEPS = 16,
    /* Generated code checks a few things before it builds its frame. */
    LONGEST_PROLOGUE = 64,
};

static struct vp_rule record_rule(const struct vp_machine *machine)
{
    struct vp_rule rule = vp_rule_frame(machine->fp, RECORD_SIZE);
    for (uint32_t rest = machine->callee_saved & ~(1U << machine->fp); rest; rest &= rest - 1)
        vp_rule_place(&rule, __builtin_ctz(rest), VP_PLACE_LOST, 0, 0);
    vp_rule_place(&rule, machine->fp, VP_PLACE_AT_CFA, 0, -RECORD_SIZE);
    vp_rule_place(&rule, VP_RULE_RETURN, VP_PLACE_AT_CFA, 0, -WORD);
    return rule;
}

/* For a function that has pushed `size` bytes, with its return address, and no record. */
static struct vp_rule pushed_rule(const struct vp_machine *machine, uint64_t size)
{
    struct vp_rule rule = vp_rule_frame(machine->sp, (int32_t)size);
    vp_rule_place(&rule, VP_RULE_RETURN, VP_PLACE_AT_CFA, 0, -WORD);
    return rule;
}

enum rival {
    NO_RIVAL,
    IN_GENERATED,
    AFTER_DIRECT_CALL, /* which reaches generated code only by way of a tail call */
    AFTER_INDIRECT_CALL,
};

/* Whether the rule finds a caller from which the owner of the record is reached. */
static enum rival try_rival(const struct walk *walk, struct vp_rule rule)
{
    const struct vp_machine *machine = walk->machine;
    struct vp_walk_state state;
    struct walk trial = trial_of(walk, &state);
    trial.rule = rule;
    if (vp_walk_follow_rule(&trial) != GO_ON)
        return NO_RIVAL;
    if (!trial.mapping.module)
        return trial.mapping.generated ? IN_GENERATED : AFTER_INDIRECT_CALL;

    uint64_t target, fp = walk->state->regs[machine->fp];
    enum vp_call call = vp_module_call_before(
        trial.mapping.module, offset_in(&trial.mapping, state.pc), state.flags, &target);
    for (int i = 0; i < TRIAL_STEPS && state.regs[machine->sp] <= fp; i++) {
        if (!is_known(&state, machine->fp) || state.regs[machine->fp] != fp)
            return NO_RIVAL;
        int end = trial.mapping.module ? vp_walk_step(&trial) : VP_WALK_NO_CODE;
        if (end == VP_WALK_BAD_RETURN || end == VP_WALK_NO_MAPPING || end == VP_WALK_WHOLE)
            return NO_RIVAL;
        if (end != GO_ON)
            break;
    }
    uint64_t saved;
    if (state.regs[machine->sp] > fp && read_stack(walk, fp, &saved) == GO_ON &&
        state.regs[machine->fp] != saved)
        return NO_RIVAL;
    return call == VP_CALL_DIRECT ? AFTER_DIRECT_CALL : AFTER_INDIRECT_CALL;
}

static bool is_code(const struct walk *walk, uint64_t runtime_addr)
{
    struct vp_walk_mapping mapping = walk->mapping;
    return runtime_addr > UINT16_MAX / 2 &&
           runtime_addr - walk->stack.runtime_addr > walk->stack.size &&
           find_mapping(walk, runtime_addr, &mapping);
}

static enum rival try_slot(const struct walk *walk, uint64_t offset)
{
    uint64_t word;
    if (read_stack(walk, walk->state->regs[walk->machine->sp] + offset, &word) != GO_ON ||
        !is_code(walk, word))
        return NO_RIVAL;
    return try_rival(walk, pushed_rule(walk->machine, offset + WORD));
}

/* A call or jump through a register leaves the function's start there. */
static bool was_just_entered(const struct walk *walk)
{
    const struct vp_walk_state *state = walk->state;
    for (unsigned reg = 0; reg < VP_REG_COUNT; reg++)
        if (is_known(state, reg) && state->pc - state->regs[reg] < LONGEST_PROLOGUE)
            return true;
    return false;
}

/* Whether the word at `offset` is also in a record further up, above a frame of the same size. */
static bool recurs(const struct walk *walk, uint64_t offset)
{
    uint64_t slot = walk->state->regs[walk->machine->sp] + offset, word = 0, next, found;
    uint64_t fp = walk->state->regs[walk->machine->fp], size = fp - slot;
    read_stack(walk, slot, &word);
    for (; read_stack(walk, fp, &next) == GO_ON && next > fp; fp = next)
        if (read_stack(walk, fp + WORD, &found) == GO_ON && found == word &&
            next - (fp + WORD) == size)
            return true;
    return false;
}

/* The weighing functions change the rule where the frame has no record, and return GO_ON unless the
 * evidence is mixed. A frame may hold stale words, so a rival there is no proof. */
static int weigh_slots(const struct walk *walk, uint64_t size)
{
    for (uint64_t offset = 0; offset < size; offset += WORD)
        if (try_slot(walk, offset) == AFTER_INDIRECT_CALL)
            return VP_WALK_AMBIGUOUS;
    return GO_ON;
}

static int weigh_top(struct walk *walk, uint64_t size)
{
    const struct vp_walk_state *state = walk->state;
    uint64_t top;
    bool pushed_fp = read_stack(walk, state->regs[walk->machine->sp], &top) == GO_ON &&
                     top == state->regs[walk->machine->fp];
    uint64_t offset = pushed_fp ? WORD : 0;
    if (offset >= size || try_slot(walk, offset) == NO_RIVAL)
        return weigh_slots(walk, size);
    walk->rule = pushed_rule(walk->machine, offset + WORD);
    return pushed_fp || was_just_entered(walk) || recurs(walk, offset) ? GO_ON : VP_WALK_AMBIGUOUS;
}

/* A function with a record has the same address in its link register, or one within itself. */
static int weigh_link(struct walk *walk, uint64_t size)
{
    const struct vp_machine *machine = walk->machine;
    const struct vp_walk_state *state = walk->state;
    struct vp_rule leaf = vp_rule_leaf(machine->sp, 0, machine->link);
    uint64_t saved;
    if (!is_known(state, machine->link))
        return VP_WALK_AMBIGUOUS;
    if (read_stack(walk, state->regs[machine->fp] + WORD, &saved) != GO_ON ||
        saved == state->regs[machine->link])
        return weigh_slots(walk, size);
    enum rival rival = try_rival(walk, leaf);
    if (rival == NO_RIVAL)
        return weigh_slots(walk, size);
    walk->rule = leaf;
    return rival == IN_GENERATED ? VP_WALK_AMBIGUOUS : GO_ON;
}

int vp_walk_leave_generated(struct walk *walk)
{
    const struct vp_machine *machine = walk->machine;
    const struct vp_walk_state *state = walk->state;
    uint64_t size = state->regs[machine->fp] - state->regs[machine->sp];
    if (!is_known(state, machine->fp) || size > LARGEST_FRAME || size % WORD)
        return VP_WALK_NO_CODE;

    walk->rule = record_rule(machine);
    bool pushes = machine->link == VP_RULE_RETURN;
    int end = state->flags & VP_WALK_AFTER_CALL ? weigh_slots(walk, size)
              : pushes                          ? weigh_top(walk, size)
                                                : weigh_link(walk, size);
    if (end == GO_ON)
        end = vp_walk_follow_rule(walk);
    /* On AArch64 a frame may reach above its record, so the caller's sp is only a lower bound. */
    if (end == GO_ON && !pushes && walk->mapping.module && walk->rule.kind == VP_RULE_FRAME)
        walk->state->known &= ~(1U << machine->sp);
    return end == VP_WALK_BAD_RETURN || end == VP_WALK_NO_MAPPING ? VP_WALK_NO_CODE : end;
}
