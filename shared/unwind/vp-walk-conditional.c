/* Leaves a frame that was interrupted inside a conditional epilogue. The flags are unknown, so both
 * rules are tried, and the one that the stack bears out is taken. */
#include "vp-walk-private.h"

enum {
    TRIAL_STEPS = 4
};

enum verdict {
    REFUTED,
    OPEN, /* it ended for want of code or stack */
    BORNE_OUT,
};

struct place {
    struct vp_module *module;
    size_t file_offset;
    unsigned flags;
};

struct trial {
    struct vp_rule rule;
    enum verdict verdict;
    size_t count;
    struct place frames[1 + TRIAL_STEPS];
    uint64_t sp; /* of the last */
};

static void run_trial(const struct walk *start, struct trial *trial)
{
    struct vp_walk_state state;
    struct walk walk = trial_of(start, &state);
    walk.rule = trial->rule;
    int end = GO_ON;
    while (end == GO_ON && trial->count <= TRIAL_STEPS) {
        trial->frames[trial->count++] =
            (struct place){walk.mapping.module, offset_in(&walk.mapping, state.pc), state.flags};
        trial->sp = state.regs[walk.machine->sp];
        end = vp_walk_step(&walk);
    }
    trial->verdict = end == GO_ON || end == VP_WALK_WHOLE                     ? BORNE_OUT
                     : end == VP_WALK_BAD_RETURN || end == VP_WALK_NO_MAPPING ? REFUTED
                                                                              : OPEN;
}

static size_t count_common(const struct trial *a, const struct trial *b)
{
    size_t count = 0;
    while (count < a->count && count < b->count &&
           a->frames[count].module == b->frames[count].module &&
           a->frames[count].file_offset == b->frames[count].file_offset)
        count++;
    return count;
}

/* 1 if a frame's call leads to the frame before it, -1 if it goes elsewhere, else 0. */
static int fit_of_call(const struct trial *trial, size_t index)
{
    const struct place *caller = &trial->frames[index], *callee = caller - 1;
    uint64_t target;
    if (index == trial->count || !caller->module ||
        vp_module_call_before(caller->module, caller->file_offset, caller->flags, &target) !=
            VP_CALL_DIRECT)
        return 0;
    size_t inside = callee->file_offset - (callee->flags & VP_WALK_AFTER_CALL ? 2 : 0);
    bool reaches = caller->module == callee->module &&
                   (vp_module_function_reaches(caller->module, target, inside) ||
                    vp_module_function_reaches(caller->module, target, inside - 2));
    return reaches ? 1 : -1;
}

/* Positive if `a` is the true one, negative if `b` is, and 0 if nothing tells. */
static int compare_trials(const struct trial *a, const struct trial *b)
{
    if (a->verdict != b->verdict)
        return (int)a->verdict - (int)b->verdict;
    if (a->verdict == REFUTED)
        return (int)a->count - (int)b->count;
    size_t common = count_common(a, b);
    /* A frame pointer has made up for the difference, or neither gets any further. */
    if (common == a->count && common == b->count)
        return a->sp == b->sp || a->verdict == OPEN;
    return fit_of_call(a, common) - fit_of_call(b, common);
}

int vp_walk_leave_conditional(struct walk *walk)
{
    /* A trial that meets a second such frame does not fork again. */
    if (walk->trial)
        return VP_WALK_AMBIGUOUS;
    struct trial fails = {.rule = walk->rule};
    fails.rule.flags &= ~VP_RULE_CONDITIONAL;
    struct trial holds = fails;
    vp_module_meet_condition(walk->mapping.module, offset_in(&walk->mapping, walk->state->pc),
                             &holds.rule);
    run_trial(walk, &fails);
    run_trial(walk, &holds);

    int order = compare_trials(&fails, &holds);
    if (!order)
        return VP_WALK_AMBIGUOUS;
    walk->rule = order > 0 ? fails.rule : holds.rule;
    return vp_walk_step(walk);
}
