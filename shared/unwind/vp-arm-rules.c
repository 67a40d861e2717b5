/* Chooses among the ways to read a rule from the code, cheapest and surest first:
 *
 * 1. A near probe: from an interrupted instruction to a return, past no call.
 * 2. The function: from a prologue before the address, checked by every return that it reaches.
 * 3. A far probe, which has to suppose that calls return. Its rule is a guess. */
#include "vp-arm-rules.h"

#include "vp-arm-flow.h"
#include "vp-arm-looks.h"
#include "vp-exidx.h"

enum {
    LARGEST_FUNCTION = 96 * 1024,
    FUNCTION_BUDGET = 64 * 1024,
    FAR_BUDGET = 4096,
    /* Sound functions that may lie between an address and its own prologue. */
    MAX_MISSES = 2,
    VARARGS_SIZE = 16,
    ENOUGH_UNCONDITIONAL = 4,
    LONGEST_STRETCH = 48, /* instructions */
};

struct search {
    const struct vp_arm_query *query;
    struct vp_arm_flow *flow;
    uint32_t floor;
    bool floor_is_entry;
    bool thumb; /* the best judgement so far */
    /* No function with a frame up can jump to the address unseen. */
    bool outside_frames;
};

static bool probe_near(struct search *search, struct vp_rule *rule)
{
    struct vp_arm_flow *flow = search->flow;
    uint32_t addr = search->query->addr;
    if (!search->thumb) {
        bool fits = vp_arm_flow_probe(flow, addr, false, VP_ARM_PROBE_NEAR);
        bool convinces = flow->found.has_rule || flow->found.has_weak_rule ||
                         flow->found.unconditional >= ENOUGH_UNCONDITIONAL;
        search->thumb = fits ? !convinces && !vp_arm_looks_like_arm(&flow->code, addr, false)
                             : !vp_arm_amid_arm(&flow->code, addr);
    }
    /* Thumb's pop.w, read askew, is ARM's pop. */
    if (flow->found.rule_from_pop && !vp_arm_looks_like_arm(&flow->code, addr, true)) {
        search->thumb = !vp_arm_looks_like_arm(&flow->code, addr, false);
        return false;
    }
    if (search->thumb)
        vp_arm_flow_probe(flow, addr, true, VP_ARM_PROBE_NEAR);
    *rule = flow->rule;
    return flow->found.has_rule;
}

/* The instruction asked about, if the last search reached it. */
static const struct vp_arm_visit *find_visit(const struct search *search)
{
    const struct vp_arm_query *query = search->query;
    const struct vp_arm_visit *visit = vp_arm_flow_visit_at(search->flow, query->addr);
    if (!visit && query->after_call) {
        visit = vp_arm_flow_visit_at(search->flow, query->addr - 2);
        if (visit && visit->size != 4)
            return NULL;
    }
    if (!visit || visit->data ||
        ((query->after_call || query->thumb) && visit->thumb != query->thumb))
        return NULL;
    return visit;
}

enum fit {
    NO_FUNCTION,
    ELSEWHERE,
    COVERS,
};

static enum fit try_entry(struct search *search, uint32_t entry, bool thumb)
{
    struct vp_arm_flow *flow = search->flow;
    if (!vp_arm_flow_function(flow, entry, thumb))
        return NO_FUNCTION;
    if (!find_visit(search) && flow->found.has_open_jump)
        vp_arm_flow_fill_holes(flow, entry, search->query->addr);
    return find_visit(search) ? COVERS : ELSEWHERE;
}

/* An entry whose function covers the address, though no return confirms it. */
struct unconfirmed {
    uint32_t entry;
    bool thumb;
    bool saves_lr;
};

/* The earlier start of the last search wins if it never runs the later one, which may be a literal
 * that reads as a push, or if before that it only makes room for variable arguments. */
static bool supersedes(const struct vp_arm_flow *flow, const struct unconfirmed *later)
{
    const struct vp_arm_visit *visit = vp_arm_flow_visit_at(flow, later->entry);
    struct vp_rule rule;
    return !later->saves_lr || !visit || !vp_arm_flow_rule(flow, visit, &rule) ||
           (rule.cfa_offset <= VARARGS_SIZE && !rule.place_count &&
            rule.return_address.kind == VP_PLACE_IN_REGISTER);
}

/* Leaves the flow at the function that holds the address. */
static bool find_function(struct search *search)
{
    struct vp_arm_flow *flow = search->flow;
    struct unconfirmed best = {0};
    unsigned misses = 0;
    bool thumb, open_jumps = false;

    for (uint32_t entry = search->query->addr;
         misses < (best.entry ? 1 : MAX_MISSES) && flow->budget &&
         vp_arm_find_prologue(&flow->code, search->floor, &entry, &thumb);
         entry -= 2) {
        enum fit fit = try_entry(search, entry, thumb);
        if (fit == COVERS && flow->found.returns)
            return true;
        if (fit == COVERS && supersedes(flow, &best))
            best = (struct unconfirmed){entry, thumb, flow->found.saves_lr};
        misses += fit == ELSEWHERE && flow->found.returns;
        open_jumps |= fit != NO_FUNCTION && flow->found.has_open_jump;
    }
    search->outside_frames = !open_jumps && flow->budget && (misses || search->floor_is_entry);

    flow->budget = FUNCTION_BUDGET / 2;
    if (best.entry)
        return try_entry(search, best.entry, best.thumb) == COVERS;
    /* Shrink-wrapping may put the push after the code that it serves. */
    thumb = !vp_arm_looks_like_arm(&flow->code, search->floor, false);
    return search->floor_is_entry && !misses && try_entry(search, search->floor, thumb) == COVERS &&
           flow->found.returns;
}

static void report_function(const struct vp_arm_flow *flow, const struct vp_arm_sink *sink)
{
    size_t count;
    const struct vp_arm_visit *visits = vp_arm_flow_visits(flow, &count);
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && visits[last + 1].addr == visits[last].addr + visits[last].size &&
               visits[last + 1].frame == visits[first].frame &&
               visits[last + 1].guess == visits[first].guess &&
               visits[last + 1].thumb == visits[first].thumb &&
               visits[last + 1].data == visits[first].data)
            last++;
        struct vp_rule rule;
        if (vp_arm_flow_rule(flow, &visits[first], &rule))
            sink->put(sink->data, visits[first].addr,
                      visits[last].addr + visits[last].size - visits[first].addr, &rule);
    }
}

static bool take_function(const struct search *search, struct vp_rule *rule)
{
    report_function(search->flow, &search->query->sink);
    return vp_arm_flow_rule(search->flow, find_visit(search), rule);
}

static bool probe_far(struct search *search, struct vp_rule *rule)
{
    const struct vp_arm_query *query = search->query;
    struct vp_arm_flow *flow = search->flow;
    flow->budget = FAR_BUDGET;
    if (query->after_call)
        vp_arm_flow_probe(flow, query->addr + 2, search->thumb, VP_ARM_PROBE_AFTER_CALL);
    else
        vp_arm_flow_probe(flow, query->addr, search->thumb, VP_ARM_PROBE_FAR);

    *rule = flow->rule;
    if (flow->found.has_rule ? flow->found.rule_past_call : !search->outside_frames)
        rule->flags |= VP_RULE_GUESS;
    return flow->found.has_rule || flow->found.has_weak_rule;
}

/* The registers whose values a rule relies on. */
static unsigned inputs_of(const struct vp_rule *rule)
{
    unsigned inputs = VP_ARM_CALLEE_SAVED, bases = 1U << VP_ARM_SP | 1U << rule->cfa_reg;
    for (size_t i = 0; i <= rule->place_count; i++) {
        struct vp_place place = i < rule->place_count ? rule->places[i] : rule->return_address;
        if (place.reg < VP_ARM_REG_COUNT)
            inputs &= ~(1U << place.reg);
        if (place.kind == VP_PLACE_IN_REGISTER || place.kind == VP_PLACE_AT_REGISTER)
            bases |= 1U << place.base;
    }
    return inputs | bases;
}

/* Whether the instruction may go on to the next, and leaves such a rule true. */
static bool is_neutral(const struct vp_arm_insn *insn, unsigned inputs)
{
    unsigned writes = insn->writes | (insn->writeback ? 1U << insn->rn : 0);
    switch (insn->op) {
    case VP_ARM_BRANCH:
        return insn->cond != VP_ARM_ALWAYS;
    case VP_ARM_INVALID:
    case VP_ARM_TRAP:
    case VP_ARM_SVC:
    case VP_ARM_CALL:
    case VP_ARM_TABLE:
        return false;
    default:
        return !(writes & (inputs | 1U << VP_ARM_PC));
    }
}

/* Returns the end of the instructions from `start` on that have the rule of the first, and lowers
 * `loop` to where one of them branches back. */
static uint32_t end_of_stretch(const struct vp_arm_code *code, uint32_t start,
                               const struct vp_rule *rule, uint32_t *loop)
{
    unsigned inputs = inputs_of(rule);
    uint32_t end = start;
    for (int count = 0; count < LONGEST_STRETCH; count++) {
        struct vp_arm_insn insn;
        vp_arm_decode(code, end, rule->flags & VP_RULE_THUMB, &insn);
        if (!is_neutral(&insn, inputs))
            break;
        end += insn.size;
        if (insn.op == VP_ARM_BRANCH && insn.target < *loop)
            *loop = insn.target;
    }
    return end;
}

/* A probe costs as much as decoding a hundred instructions, and the next samples will fall nearby.
 * So its rule is passed on to the code that follows, and round a loop. */
static void report_stretch(const struct search *search, const struct vp_rule *rule)
{
    const struct vp_arm_sink *sink = &search->query->sink;
    const struct vp_arm_code *code = &search->flow->code;
    uint32_t start = search->query->addr, loop = start;
    uint32_t end = end_of_stretch(code, start, rule, &loop);
    if (loop < start && start - loop <= 2 * LONGEST_STRETCH &&
        end_of_stretch(code, loop, rule, &(uint32_t){0}) >= start)
        start = loop;
    if (end > start)
        sink->put(sink->data, start, end - start, rule);
}

static bool find_rule(struct search *search, struct vp_rule *rule)
{
    const struct vp_arm_query *query = search->query;
    struct vp_arm_flow *flow = search->flow;
    if (!query->after_call && probe_near(search, rule)) {
        report_stretch(search, rule);
        return true;
    }

    /* If the probe ran into a prologue, the address is as good as an entry. */
    bool before_prologue = flow->found.saves_lr, thumb = search->thumb;
    bool found = (before_prologue && try_entry(search, query->addr, thumb) == COVERS &&
                  flow->found.returns) ||
                 find_function(search) ||
                 (before_prologue && try_entry(search, query->addr, thumb) == COVERS);
    return (found && take_function(search, rule)) || probe_far(search, rule);
}

bool vp_arm_find_rule(const struct vp_arm_query *query, struct vp_rule *rule)
{
    struct vp_arm_code code = vp_arm_code_around(query->elf, query->addr);
    struct vp_exidx_entry entry = vp_exidx_find(query->elf, query->addr);
    VP_AUTO_ARM_FLOW flow;
    vp_arm_flow_init(&flow, &code, entry.end, FUNCTION_BUDGET);
    struct search search = {
        .query = query,
        .flow = &flow,
        .floor = query->addr > LARGEST_FUNCTION ? query->addr - LARGEST_FUNCTION : 0,
        .thumb = query->thumb || (!query->after_call && query->addr % 4),
    };
    if (entry.content_addr && entry.start >= search.floor) {
        search.floor = entry.start;
        search.floor_is_entry = true;
    }

    if (find_rule(&search, rule))
        return true;
    *rule = (struct vp_rule){.flags = search.thumb ? VP_RULE_THUMB : 0};
    return false;
}

bool vp_arm_function_reaches(const struct vp_elf *elf, uint32_t entry, uint32_t addr)
{
    struct vp_arm_code code = vp_arm_code_around(elf, addr);
    VP_AUTO_ARM_FLOW flow;
    vp_arm_flow_init(&flow, &code, UINT32_MAX, FUNCTION_BUDGET);
    struct search search = {.query = &(struct vp_arm_query){elf, addr}, .flow = &flow};
    return try_entry(&search, entry & ~1U, entry & 1) == COVERS;
}
