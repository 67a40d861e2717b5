/* One straight run of instructions, and the verdict on the way it ends. */
#include "vp-arm-switch.h"
#include "vp-arm-trail.h"

enum outcome {
    GO_ON,
    ENDED,
    CONTRADICTED,
};

enum {
    /* How many instructions may lie between a conditional pop and its return. */
    SIDE_PATH_LENGTH = 8,
};

struct run {
    struct vp_arm_flow *flow;
    struct vp_arm_path path;
    struct vp_arm_insn insn;
    struct vp_arm_switch_hints hints;
    unsigned address_reg; /* holds the result of the last adr; else pc */
    unsigned it_state;
    bool frame_changed;
    uint16_t frame;

    /* A conditional epilogue such as `addeq sp, #8; popeq {r4, pc}` runs on a side path, while the
     * main one supposes that the condition fails. */
    struct vp_arm_path side;
    unsigned side_cond;
    unsigned side_left;
};

static bool frame_is_down(const struct vp_arm_state *state)
{
    return state->regs[VP_ARM_SP] == vp_value_initial(VP_ARM_SP) &&
           state->regs[VP_ARM_LR] == vp_value_initial(VP_ARM_LR);
}

static bool is_pop(const struct vp_arm_insn *insn)
{
    return insn->op == VP_ARM_LOAD && vp_arm_insn_moves_sp(insn);
}

static bool is_return(const struct vp_arm_insn *insn)
{
    return is_pop(insn) || (insn->op == VP_ARM_ADD && insn->rn == VP_ARM_LR);
}

/* The jumps of PLT entries and veneers, which no switch or computed goto uses. */
static bool is_linker_jump(const struct vp_arm_insn *insn)
{
    return insn->cond == VP_ARM_ALWAYS &&
           (insn->op == VP_ARM_LITERAL ||
            (insn->op == VP_ARM_LOAD && insn->rn == VP_ARM_IP && insn->writeback));
}

static enum outcome leave_function(struct run *run, const struct vp_arm_path *path)
{
    struct vp_arm_flow *flow = run->flow;
    const struct vp_arm_state *state = &path->state;
    vp_value sp = state->regs[VP_ARM_SP];

    if (state->regs[VP_ARM_PC] == vp_value_initial(VP_ARM_LR)) {
        if (sp == vp_value_initial(VP_ARM_SP))
            flow->found.returns++;
        else if (vp_value_on_stack(sp))
            return flow->misfit = true, CONTRADICTED;
    } else if (is_return(&run->insn)) {
        flow->misfit |= is_pop(&run->insn);
        return CONTRADICTED;
    } else if (frame_is_down(state)) {
        flow->found.returns += state->pushed_lr || run->insn.cond == VP_ARM_ALWAYS;
    } else if (is_linker_jump(&run->insn)) {
        flow->misfit |= state->regs[VP_ARM_LR] == vp_value_initial(VP_ARM_LR);
        return CONTRADICTED;
    } else if (!flow->found.has_open_jump) {
        flow->found.has_open_jump = true;
        flow->open_jump = *path;
    }
    return ENDED;
}

static enum outcome leave_probe(struct run *run, const struct vp_arm_path *path)
{
    struct vp_arm_flow *flow = run->flow;
    const struct vp_arm_state *state = &path->state;
    vp_value pc = state->regs[VP_ARM_PC], lr = state->regs[VP_ARM_LR];

    bool restored_lr = !is_pop(&run->insn) && vp_arm_state_was_popped(state, lr);
    bool returns = !restored_lr && (is_return(&run->insn) || pc == vp_value_initial(VP_ARM_LR));
    bool certain = returns || restored_lr || is_linker_jump(&run->insn);
    if (!certain && (lr != vp_value_initial(VP_ARM_LR) || flow->found.has_weak_rule))
        return ENDED;

    struct vp_rule rule;
    if (!vp_arm_state_rule_at_start(state, returns ? pc : lr, &rule))
        return certain ? CONTRADICTED : ENDED;
    flow->rule = rule;
    flow->found.has_rule = certain;
    flow->found.has_weak_rule = !certain;
    flow->found.rule_from_pop = rule.return_address.kind == VP_PLACE_AT_CFA;
    flow->found.rule_past_call = flow->past_call;
    return ENDED;
}

/* Having popped lr, a function may yet branch to where it drops its variable arguments. */
static bool is_tail_call(const struct vp_arm_flow *flow, const struct vp_arm_path *path,
                         uint32_t target)
{
    if (!vp_arm_state_was_popped(&path->state, path->state.regs[VP_ARM_LR]))
        return false;
    struct vp_arm_insn next;
    vp_arm_decode(&flow->code, target, path->thumb, &next);
    return !vp_arm_insn_moves_sp(&next) || next.imm < 0;
}

static enum outcome branch(struct run *run, const struct vp_arm_path *path, uint32_t target)
{
    struct vp_arm_flow *flow = run->flow;
    if (!vp_arm_code_has(&flow->code, target, 2))
        return CONTRADICTED;
    if (flow->probing && is_tail_call(flow, path, target))
        return leave_probe(run, path);
    if (!flow->probing && path->state.pushed_lr && frame_is_down(&path->state))
        flow->found.returns++;
    else
        vp_arm_trail_queue(&flow->branches, path, target);
    return ENDED;
}

static bool branch_by_table(struct run *run, const struct vp_arm_path *path)
{
    struct vp_arm_switch cases;
    if (!vp_arm_switch_open(&cases, &run->flow->code, path->addr, path->thumb, &run->insn,
                            &run->hints))
        return false;
    uint32_t target, previous = 0;
    while (run->flow->budget && !vp_arm_flow_visit_at(run->flow, cases.next) &&
           vp_arm_switch_next(&cases, &target)) {
        run->flow->budget--;
        if (target != previous)
            vp_arm_trail_queue(&run->flow->branches, path, target);
        previous = target;
    }
    if (previous && cases.form != VP_ARM_SWITCH_BRANCHES)
        vp_arm_trail_add(run->flow, (struct vp_arm_visit){
                                        .addr = cases.table,
                                        .size = (cases.next - cases.table + 1) & ~1U,
                                        .data = true,
                                    });
    return previous;
}

static enum outcome jump(struct run *run, struct vp_arm_path *path)
{
    if (path->thumb && run->insn.op == VP_ARM_ADD && run->insn.rn == VP_ARM_PC) {
        path->thumb = false;
        return branch(run, path, (path->addr + 4) & ~3U);
    }
    if (run->insn.op == VP_ARM_ADDRESS)
        return branch(run, path, run->insn.target);
    vp_arm_state_step(&path->state, &run->insn, &run->flow->code);
    if (!is_pop(&run->insn) && branch_by_table(run, path))
        return ENDED;
    return run->flow->probing ? leave_probe(run, path) : leave_function(run, path);
}

/* Code that keeps its return address in a register across a call knows that the callee spares it.
 */
static unsigned return_address_holders(const struct vp_arm_state *state)
{
    unsigned holders = 0;
    for (unsigned reg = 0; reg <= VP_ARM_IP; reg++)
        holders |= (unsigned)(state->regs[reg] == vp_value_initial(VP_ARM_LR)) << reg;
    return holders;
}

static enum outcome call(struct run *run, struct vp_arm_path *path)
{
    struct vp_arm_flow *flow = run->flow;
    bool saved = path->state.saved >> VP_ARM_LR & 1;
    unsigned spared = saved || flow->probing ? 0 : return_address_holders(&path->state);
    if (vp_arm_call_strays(&flow->code, &run->insn) || (!flow->probing && !saved && !spared))
        return CONTRADICTED;
    vp_arm_state_clobber(&path->state, VP_ARM_CALL_CLOBBERED & ~spared);
    uint32_t next = path->addr + run->insn.size;
    if (next != flow->ceiling && next != (run->insn.target & ~1U))
        vp_arm_trail_queue(&flow->after_calls, path, next);
    return ENDED;
}

static bool transfers_control(const struct vp_arm_insn *insn)
{
    return insn->op == VP_ARM_BRANCH || insn->op == VP_ARM_CALL || insn->op == VP_ARM_TRAP ||
           vp_arm_insn_jumps(insn);
}

static enum outcome transfer_control(struct run *run, struct vp_arm_path *path)
{
    switch (run->insn.op) {
    case VP_ARM_BRANCH:
        return branch(run, path, run->insn.target);
    case VP_ARM_CALL:
        return call(run, path);
    case VP_ARM_TRAP:
        return ENDED;
    default:
        return jump(run, path);
    }
}

/* A second prologue means that a call never returned, and the path fell into the next function. */
static bool starts_another_function(const struct run *run)
{
    const struct vp_arm_state *state = &run->path.state;
    if (!vp_arm_insn_pushes(&run->insn) || !run->flow->past_call)
        return false;
    return ((run->insn.list >> VP_ARM_LR & 1) && !state->regs[VP_ARM_LR]) ||
           (run->insn.list & state->saved & 1U << VP_ARM_R4);
}

/* A state does not know what such a push stores, and would take it for what lay there before. */
static bool overwrites_popped_slots(const struct run *run)
{
    vp_value sp = run->path.state.regs[VP_ARM_SP];
    return vp_arm_insn_pushes(&run->insn) && (!vp_value_on_stack(sp) || vp_value_offset(sp) > 0);
}

static enum outcome execute_always(struct run *run)
{
    const struct vp_arm_insn *insn = &run->insn;
    if (transfers_control(insn))
        return transfer_control(run, &run->path);
    if (starts_another_function(run))
        return CONTRADICTED;
    if (run->flow->probing && overwrites_popped_slots(run))
        return ENDED;
    if (run->side_left)
        vp_arm_state_step(&run->side.state, insn, &run->flow->code);
    run->frame_changed |= vp_arm_state_step(&run->path.state, insn, &run->flow->code);
    run->flow->found.frame_signs += ((insn->writes | 1U << insn->rn) & VP_ARM_CALLEE_SAVED) != 0;
    run->flow->found.saves_lr |= run->path.state.pushed_lr;
    if ((insn->writes >> VP_ARM_SP & 1) && (insn->op != VP_ARM_ADD || insn->rn != VP_ARM_SP))
        run->flow->found.dynamic = true;
    return GO_ON;
}

static bool on_side_path(const struct run *run)
{
    return run->side_left && run->insn.cond == run->side_cond;
}

static enum outcome transfer_conditionally(struct run *run)
{
    struct vp_arm_path taken = on_side_path(run) ? run->side : run->path;
    taken.addr = run->path.addr;
    if (run->side_left && run->insn.cond == (run->side_cond ^ 1)) {
        run->path.state = run->side.state;
        run->frame_changed = true;
    }
    run->side_left = 0;
    return transfer_control(run, &taken) == CONTRADICTED ? CONTRADICTED : GO_ON;
}

static enum outcome execute_conditionally(struct run *run)
{
    const struct vp_arm_insn *insn = &run->insn;
    if (insn->op == VP_ARM_CALL)
        return GO_ON;
    if (transfers_control(insn))
        return transfer_conditionally(run);

    bool restores = insn->op == VP_ARM_LOAD && insn->rn == VP_ARM_SP &&
                    (insn->list & (VP_ARM_CALLEE_SAVED | 1U << VP_ARM_LR));
    if (!on_side_path(run) && (vp_arm_insn_moves_sp(insn) || restores)) {
        run->side = run->path;
        run->side_cond = insn->cond;
        run->side_left = SIDE_PATH_LENGTH;
    }
    if (on_side_path(run))
        vp_arm_state_step(&run->side.state, insn, &run->flow->code);
    if (!vp_arm_insn_moves_sp(insn) && !restores)
        run->frame_changed |= vp_arm_state_clobber(
            &run->path.state, insn->writes | (insn->writeback ? 1U << insn->rn : 0));
    return GO_ON;
}

static void decode(struct run *run)
{
    struct vp_arm_insn *insn = &run->insn;
    vp_arm_decode(&run->flow->code, run->path.addr, run->path.thumb, insn);
    vp_arm_follow_it(insn, &run->it_state);
    if (insn->op == VP_ARM_CALL)
        vp_arm_switch_read_call(&run->flow->code, insn, &run->hints);
    else if (insn->op == VP_ARM_COMPARE)
        run->hints.case_count = (uint32_t)insn->imm + 1;
    else if (insn->op == VP_ARM_ADDRESS)
        run->hints.table = insn->target;
}

static void record_data(struct vp_arm_flow *flow, uint32_t addr, int size)
{
    for (int i = 0; i < size; i += 4)
        if (!vp_arm_flow_visit_at(flow, addr + i))
            vp_arm_trail_add(flow,
                             (struct vp_arm_visit){.addr = addr + i, .size = 4, .data = true});
}

static bool record(struct run *run)
{
    struct vp_arm_flow *flow = run->flow;
    const struct vp_arm_path *path = &run->path;
    bool ambiguous =
        run->side_left && run->side.state.regs[VP_ARM_SP] != path->state.regs[VP_ARM_SP];
    if (!flow->probing && (run->frame_changed || ambiguous) &&
        !vp_arm_trail_add_frame(flow, ambiguous && on_side_path(run) ? &run->side : path,
                                &run->frame))
        return false;
    run->frame_changed = ambiguous;

    const struct vp_arm_insn *insn = &run->insn;
    if (insn->op == VP_ARM_LITERAL)
        record_data(flow, insn->target, insn->imm);
    else if (insn->op == VP_ARM_LOAD && insn->rn == run->address_reg)
        record_data(flow, run->hints.table + insn->imm, 4 * __builtin_popcount(insn->list));
    if (insn->op == VP_ARM_ADDRESS || (insn->writes >> run->address_reg & 1))
        run->address_reg = insn->op == VP_ARM_ADDRESS ? insn->rd : VP_ARM_PC;
    return vp_arm_trail_add(flow, (struct vp_arm_visit){
                                      .addr = path->addr,
                                      .sp = path->state.regs[VP_ARM_SP],
                                      .size = insn->size,
                                      .frame = run->frame,
                                      .thumb = path->thumb,
                                      .guess = ambiguous,
                                  });
}

static enum outcome merge(struct run *run, const struct vp_arm_visit *visit)
{
    const struct vp_arm_state *state = &run->path.state;
    if (visit->data || visit->thumb != run->path.thumb)
        return CONTRADICTED;
    if (visit->sp == state->regs[VP_ARM_SP]) {
        run->flow->found.frame_signs++;
        return ENDED;
    }
    run->flow->found.dynamic = true;
    return run->flow->probing || vp_value_on_stack(state->regs[vp_arm_frame_pointer(&run->path)])
               ? ENDED
               : CONTRADICTED;
}

static enum outcome step(struct run *run)
{
    struct vp_arm_flow *flow = run->flow;
    const struct vp_arm_visit *visit = vp_arm_flow_visit_at(flow, run->path.addr);
    if (visit)
        return merge(run, visit);
    if (!flow->budget || flow->found.has_rule)
        return ENDED;
    flow->budget--;

    decode(run);
    if (run->insn.op == VP_ARM_INVALID)
        return CONTRADICTED;
    flow->found.unconditional += run->insn.cond == VP_ARM_ALWAYS;
    if (!record(run))
        return ENDED;
    enum outcome outcome =
        run->insn.cond == VP_ARM_ALWAYS ? execute_always(run) : execute_conditionally(run);
    run->path.addr += run->insn.size;
    run->side_left -= run->side_left > 0;
    return outcome;
}

bool vp_arm_run(struct vp_arm_flow *flow, const struct vp_arm_path *start)
{
    struct run run = {
        .flow = flow, .path = *start, .address_reg = VP_ARM_PC, .frame_changed = true};
    enum outcome outcome;
    do
        outcome = step(&run);
    while (outcome == GO_ON);
    return outcome == ENDED;
}
