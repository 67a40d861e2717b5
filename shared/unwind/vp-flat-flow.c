#include "vp-flat-flow.h"

#include "vp-flat-probe.h"

#include <stdlib.h>

enum {
    BUDGET = 1024 * 1024,
    MAX_VISITS = 64 * 1024,
    MAX_QUEUED = 8 * 1024,
    STACK_ALIGNMENT = 16,
    LARGEST_PADDING = 64,
    ENOUGH_TRAPS = 3,
};

enum outcome {
    GO_ON,
    ENDED,
    CONTRADICTED,
};

/* Numbered from 1. */
struct stretch {
    uint32_t parent; /* 0 for the first */
    bool confirmed;
};

bool vp_flat_flow_init(struct vp_flat_flow *flow, const struct vp_machine *machine,
                       const struct vp_elf *elf, uint64_t around)
{
    *flow = (struct vp_flat_flow){machine, elf, around - VP_FLAT_REACH, BUDGET,
                                  calloc(2 * VP_FLAT_REACH, sizeof *flow->numbers)};
    return flow->numbers;
}

void vp_flat_flow_clear(struct vp_flat_flow *flow)
{
    free(flow->numbers);
    vp_buffer_clear(&flow->visits);
    vp_buffer_clear(&flow->stretches);
    vp_buffer_clear(&flow->branches);
    vp_buffer_clear(&flow->after_calls);
}

static bool in_reach(const struct vp_flat_flow *flow, uint64_t addr)
{
    return addr - flow->floor < 2 * VP_FLAT_REACH;
}

const struct vp_flat_visit *vp_flat_flow_visits(const struct vp_flat_flow *flow, size_t *count)
{
    *count = flow->visits.size / sizeof(struct vp_flat_visit);
    return (const struct vp_flat_visit *)flow->visits.bytes;
}

const struct vp_flat_visit *vp_flat_flow_visit_at(const struct vp_flat_flow *flow, uint64_t addr)
{
    uint32_t number = in_reach(flow, addr) ? flow->numbers[addr - flow->floor] : 0;
    return number ? (const struct vp_flat_visit *)flow->visits.bytes + number - 1 : NULL;
}

static struct stretch *stretch_at(const struct vp_flat_flow *flow, uint32_t number)
{
    return (struct stretch *)flow->stretches.bytes + number - 1;
}

static uint32_t last_stretch(const struct vp_flat_flow *flow)
{
    return flow->stretches.size / sizeof(struct stretch);
}

bool vp_flat_flow_confirms(const struct vp_flat_flow *flow, const struct vp_flat_visit *visit)
{
    return stretch_at(flow, visit->stretch)->confirmed && visit->rule.kind != VP_RULE_ROOT &&
           !(flow->misfit && flow->found.misaligned);
}

static void forget_visits(struct vp_flat_flow *flow, size_t kept)
{
    size_t count;
    const struct vp_flat_visit *visits = vp_flat_flow_visits(flow, &count);
    while (count-- > kept)
        flow->numbers[visits[count].addr - flow->floor] = 0;
    flow->visits.size = kept * sizeof *visits;
}

static void queue(struct vp_buffer *paths, const struct vp_flat_path *path, uint64_t addr)
{
    struct vp_flat_path *added = paths->size < MAX_QUEUED * sizeof *path
                                     ? (void *)vp_buffer_extend(paths, sizeof *path)
                                     : NULL;
    if (added) {
        *added = *path;
        added->addr = addr;
    }
}

static bool frame_is_down(const struct vp_flat_state *state, const struct vp_flat_insn *insn)
{
    const struct vp_machine *machine = state->machine;
    return vp_flat_is_initial(state->regs[machine->sp], machine->sp) &&
           vp_flat_is_initial(vp_flat_state_destination(state, insn), machine->link);
}

/* A register that is popped from a slot which it was not seen to fill shows a missed push. */
static enum outcome count_return(struct vp_flat_flow *flow, const struct vp_flat_path *path)
{
    bool convinces = !path->doubtful;
    for (uint32_t rest = flow->machine->callee_saved; rest; rest &= rest - 1) {
        struct vp_flat_value value = path->state.regs[__builtin_ctz(rest)];
        convinces &= value.kind != VP_FLAT_MEMORY || value.base != flow->machine->sp;
    }
    flow->found.returns++;
    flow->found.confirms |= convinces;
    return ENDED;
}

static enum outcome leave(struct vp_flat_flow *flow, const struct vp_flat_path *path,
                          const struct vp_flat_insn *insn)
{
    const struct vp_flat_state *state = &path->state;
    if (frame_is_down(state, insn))
        return count_return(flow, path);
    unsigned sp = flow->machine->sp;
    flow->misfit |= vp_flat_on_stack(state, sp) && state->regs[sp].offset > 0;
    /* Some runtimes drop a varying number of arguments. */
    return state->regs[sp].kind == VP_FLAT_UNKNOWN && path->opened ? ENDED : CONTRADICTED;
}

static enum outcome jump(struct vp_flat_flow *flow, const struct vp_flat_path *path,
                         const struct vp_flat_insn *insn)
{
    const struct vp_flat_state *state = &path->state;
    unsigned sp = flow->machine->sp;
    bool down = frame_is_down(state, insn), direct = insn->op != VP_FLAT_JUMP;
    if (down && path->opened && path->aligned && !path->misaligned)
        count_return(flow, path);
    if (direct && in_reach(flow, insn->target) && !(down && path->opened)) {
        queue(&flow->branches, path, insn->target);
    } else if (vp_flat_on_stack(state, sp) && state->regs[sp].offset > 0) {
        return vp_flat_is_initial(state->regs[insn->rn], flow->machine->link) ? ENDED
                                                                              : CONTRADICTED;
    } else if (down) {
        flow->found.jumps_away = true;
    } else if (!direct && !flow->found.has_open_jump) {
        flow->found.has_open_jump = true;
        flow->open_jump = *path;
        flow->open_jump.parent = last_stretch(flow);
    }
    return insn->op == VP_FLAT_BRANCH_IF ? GO_ON : ENDED;
}

static bool is_known_to_return(const struct vp_flat_flow *flow, uint64_t target)
{
    struct vp_rule rule;
    return target && !flow->machine->is_jump_stub(flow->elf, target) &&
           vp_flat_probe(flow->machine, flow->elf, target, &rule);
}

/* x86-64 calls with sp aligned, and enters a function a word off. So calls are misaligned if the
 * search began in the middle of a function, or has fallen into the next. gcc spares the alignment
 * only where it knows the callee. */
static enum outcome call(struct vp_flat_flow *flow, struct vp_flat_path *path,
                         const struct vp_flat_insn *insn, const struct vp_flat_visit *visit)
{
    struct vp_flat_state *state = &path->state;
    const struct vp_rule *rule = &visit->rule;
    bool is_frame = rule->kind == VP_RULE_FRAME;
    if (is_frame && rule->return_address.kind == VP_PLACE_IN_REGISTER &&
        !(flow->machine->callee_saved >> rule->return_address.base & 1))
        return CONTRADICTED;
    if (rule->kind == VP_RULE_NONE && vp_flat_on_stack(state, flow->machine->sp))
        return CONTRADICTED;

    if (is_frame && rule->cfa_reg == flow->machine->sp && rule->cfa_offset % STACK_ALIGNMENT) {
        if (path->aligned)
            return CONTRADICTED;
        bool returns = is_known_to_return(flow, insn->target);
        path->misaligned = true;
        path->must_fit = returns && (path->must_fit || !path->past_call);
        path->doubtful |= !returns && frame_is_down(state, insn);
        flow->found.misaligned |= !returns;
    } else {
        path->aligned = true;
        path->doubtful |= rule->kind == VP_RULE_ROOT;
        path->must_fit = false;
    }
    flow->found.calls++;
    vp_flat_state_step(state, insn);
    path->past_call = true;
    path->parent = last_stretch(flow);
    queue(&flow->after_calls, path, path->addr + insn->size);
    return ENDED;
}

/* A second prologue means that a call never returned, and the path fell into the next function. */
static bool starts_another_function(const struct vp_flat_path *path,
                                    const struct vp_flat_insn *insn)
{
    const struct vp_flat_state *state = &path->state;
    const struct vp_machine *machine = state->machine;
    if (!path->past_call || insn->op != VP_FLAT_STORE || insn->rn != machine->sp)
        return false;
    if (machine->link == VP_RULE_RETURN)
        return insn->writeback && insn->rd == machine->fp && vp_flat_state_has_record(state);
    bool stores_link = insn->rd == machine->link || insn->rm == machine->link;
    return (stores_link && insn->rd == machine->fp) ||
           (insn->writeback && (stores_link || ((uint64_t)machine->callee_saved >> insn->rd & 1)));
}

/* No function works with what its caller left in a callee-saved register, unless its runtime has
 * conventions of its own. Those keep frame records. */
static bool uses_foreign_register(const struct vp_flat_state *state,
                                  const struct vp_flat_insn *insn)
{
    return ((uint64_t)state->machine->callee_saved >> insn->rn & 1) &&
           vp_flat_is_initial(state->regs[insn->rn], insn->rn) &&
           (insn->op != VP_FLAT_ADD || insn->rd != insn->rn) && !vp_flat_state_has_record(state);
}

static enum outcome compute(struct vp_flat_flow *flow, struct vp_flat_path *path,
                            const struct vp_flat_insn *insn)
{
    struct vp_flat_state *state = &path->state;
    unsigned sp = flow->machine->sp;
    if (starts_another_function(path, insn))
        return CONTRADICTED;
    if (!flow->sure_entry && uses_foreign_register(state, insn)) {
        if (path->past_call)
            return CONTRADICTED;
        flow->misfit = true;
    }
    uint64_t writes = insn->writes | (insn->op == VP_FLAT_STORE ? 0 : 1ULL << insn->rd);
    flow->found.uses_frame |= (writes & state->saved & flow->machine->callee_saved) != 0;
    vp_flat_state_step(state, insn);
    path->opened |= vp_flat_on_stack(state, sp) && state->regs[sp].offset < 0;
    flow->found.opens_frame |= path->opened;
    /* It was set from a register that the caller of a function knows nothing of. */
    return state->regs[sp].kind == VP_FLAT_REGISTER && state->regs[sp].base != sp ? CONTRADICTED
                                                                                  : GO_ON;
}

static enum outcome merge(struct vp_flat_flow *flow, const struct vp_flat_path *path,
                          const struct vp_flat_visit *visit)
{
    struct vp_rule rule = vp_flat_state_rule_here(&path->state);
    if (rule.kind != VP_RULE_FRAME || visit->rule.kind != VP_RULE_FRAME)
        return ENDED;
    if (rule.cfa_reg != visit->rule.cfa_reg || rule.cfa_offset != visit->rule.cfa_offset)
        return flow->sure_entry && !path->past_call ? ENDED : CONTRADICTED;
    flow->found.uses_frame = true;
    flow->found.confirms |= !path->doubtful && vp_flat_flow_confirms(flow, visit);
    return ENDED;
}

static const struct vp_flat_visit *
record(struct vp_flat_flow *flow, const struct vp_flat_path *path, const struct vp_flat_insn *insn)
{
    struct vp_flat_visit *visit = flow->visits.size < MAX_VISITS * sizeof *visit
                                      ? (void *)vp_buffer_extend(&flow->visits, sizeof *visit)
                                      : NULL;
    if (!visit)
        return NULL;
    *visit = (struct vp_flat_visit){
        .addr = path->addr,
        .rule = vp_flat_state_rule_here(&path->state),
        .stretch = last_stretch(flow),
        .size = insn->size,
        .calls = insn->op == VP_FLAT_CALL,
        .has_record = vp_flat_state_has_record(&path->state),
    };
    flow->numbers[path->addr - flow->floor] = flow->visits.size / sizeof *visit;
    flow->found.builds_record |= visit->has_record;
    return visit;
}

static enum outcome step(struct vp_flat_flow *flow, struct vp_flat_path *path)
{
    const struct vp_flat_visit *visit = vp_flat_flow_visit_at(flow, path->addr);
    if (visit)
        return merge(flow, path, visit);
    struct vp_flat_insn insn;
    flow->machine->decode(flow->elf, path->addr, &insn);
    if (!flow->budget || !in_reach(flow, path->addr) || !(visit = record(flow, path, &insn)))
        return ENDED;
    flow->budget--;

    enum outcome outcome;
    switch (insn.op) {
    case VP_FLAT_INVALID:
        return CONTRADICTED;
    case VP_FLAT_TRAP:
        return ENDED;
    case VP_FLAT_CALL:
        return call(flow, path, &insn, visit);
    case VP_FLAT_RETURN:
    case VP_FLAT_LINKED:
        return leave(flow, path, &insn);
    case VP_FLAT_BRANCH:
    case VP_FLAT_BRANCH_IF:
    case VP_FLAT_JUMP:
        outcome = jump(flow, path, &insn);
        break;
    default:
        outcome = compute(flow, path, &insn);
    }
    path->addr += insn.size;
    return outcome;
}

static bool run(struct vp_flat_flow *flow, struct vp_flat_path path)
{
    enum outcome outcome;
    do
        outcome = step(flow, &path);
    while (outcome == GO_ON);
    return outcome == ENDED;
}

static struct vp_flat_path take_last(struct vp_buffer *paths)
{
    paths->size -= sizeof(struct vp_flat_path);
    return *(const struct vp_flat_path *)(paths->bytes + paths->size);
}

/* Compilers pad before functions and before loops, and no loop starts by opening a frame. Returns
 * whether there is padding at `addr`. */
static bool is_padded(const struct vp_flat_flow *flow, uint64_t addr, bool *opens_frame)
{
    struct vp_flat_insn insn;
    uint64_t at = addr;
    for (flow->machine->decode(flow->elf, at, &insn);
         insn.op == VP_FLAT_NOP && at - addr < LARGEST_PADDING;)
        flow->machine->decode(flow->elf, at += insn.size, &insn);
    bool padded = at != addr && at % VP_FLAT_FUNCTION_ALIGNMENT == 0;
    *opens_frame =
        padded && insn.rn == flow->machine->sp && !vp_flat_flow_visit_at(flow, at) &&
        (insn.op == VP_FLAT_ADD
             ? insn.rd == insn.rn && insn.imm < 0
             : insn.writeback < 0 && ((uint64_t)flow->machine->callee_saved >> insn.rd & 1));
    return padded;
}

/* Follows all that can be reached from `start` without returning from a call. On a contradiction,
 * or if `needs_sign` and it shows none of running in a frame, all that is taken back. */
static bool explore_stretch(struct vp_flat_flow *flow, const struct vp_flat_path *start,
                            bool needs_sign)
{
    size_t visit_count, after_calls_size = flow->after_calls.size;
    vp_flat_flow_visits(flow, &visit_count);
    struct stretch *added = (void *)vp_buffer_extend(&flow->stretches, sizeof *added);
    if (!added)
        return false;
    *added = (struct stretch){start->parent};
    flow->found.confirms = flow->found.uses_frame = false;
    struct vp_flat_findings before = flow->found;

    flow->branches.size = 0;
    bool another = false;
    needs_sign |= start->past_call && is_padded(flow, start->addr, &another);
    bool fits = !another && run(flow, *start);
    while (fits && flow->branches.size)
        fits = run(flow, take_last(&flow->branches));
    if (!fits || (needs_sign && !flow->found.confirms && !flow->found.uses_frame &&
                  flow->found.calls == before.calls)) {
        forget_visits(flow, visit_count);
        flow->after_calls.size = after_calls_size;
        flow->found = before;
        flow->contradicted = true;
        return false;
    }
    for (uint32_t number = flow->found.confirms ? last_stretch(flow) : 0;
         number && !stretch_at(flow, number)->confirmed; number = stretch_at(flow, number)->parent)
        stretch_at(flow, number)->confirmed = true;
    return true;
}

/* Lowest address first, so that a function's own blocks are known before its last call can fall
 * into anything. */
static bool explore_after_calls(struct vp_flat_flow *flow)
{
    while (flow->after_calls.size && flow->budget) {
        struct vp_flat_path *paths = (struct vp_flat_path *)flow->after_calls.bytes;
        size_t last = flow->after_calls.size / sizeof *paths - 1, lowest = last;
        for (size_t i = 0; i < last; i++)
            if (paths[i].addr < paths[lowest].addr)
                lowest = i;
        struct vp_flat_path path = paths[lowest];
        paths[lowest] = take_last(&flow->after_calls);
        if (!explore_stretch(flow, &path, false) && path.must_fit)
            return false;
    }
    return true;
}

static bool follows_traps(const struct vp_flat_flow *flow, uint64_t entry)
{
    unsigned step = 1U << flow->machine->alignment_shift;
    struct vp_flat_insn insn = {.op = VP_FLAT_TRAP};
    for (unsigned i = 1; i <= ENOUGH_TRAPS && insn.op == VP_FLAT_TRAP; i++)
        flow->machine->decode(flow->elf, entry - i * step, &insn);
    return insn.op == VP_FLAT_TRAP && entry % VP_FLAT_FUNCTION_ALIGNMENT == 0;
}

bool vp_flat_flow_function(struct vp_flat_flow *flow, uint64_t entry)
{
    forget_visits(flow, 0);
    flow->stretches.size = flow->after_calls.size = 0;
    flow->found = (struct vp_flat_findings){0};
    flow->sure_entry = follows_traps(flow, entry);
    flow->contradicted = flow->misfit = false;
    struct vp_flat_path path = {.addr = entry};
    vp_flat_state_enter(&path.state, flow->machine);
    return explore_stretch(flow, &path, false) && explore_after_calls(flow);
}

/* The last confirmed instruction with a frame up: holes before it are inside the function. */
static uint64_t find_last_in_frame(const struct vp_flat_flow *flow)
{
    size_t count;
    const struct vp_flat_visit *visits = vp_flat_flow_visits(flow, &count);
    uint64_t last = 0;
    for (size_t i = 0; i < count; i++)
        if (visits[i].addr > last && visits[i].rule.cfa_offset > (int)flow->machine->word_size &&
            vp_flat_flow_confirms(flow, &visits[i]))
            last = visits[i].addr;
    return last;
}

void vp_flat_flow_fill_holes(struct vp_flat_flow *flow, uint64_t entry, uint64_t last)
{
    struct vp_flat_path path = flow->open_jump;
    uint64_t inside = find_last_in_frame(flow);
    bool after_visit = false;
    path.past_call = true;
    for (path.addr = entry; path.addr <= last && flow->budget; flow->budget -= flow->budget > 0) {
        if (after_visit && !vp_flat_flow_visit_at(flow, path.addr) &&
            explore_stretch(flow, &path, path.addr > inside))
            explore_after_calls(flow);
        const struct vp_flat_visit *visit = vp_flat_flow_visit_at(flow, path.addr);
        after_visit = visit;
        path.addr += visit ? visit->size : 1U << flow->machine->alignment_shift;
    }
}
