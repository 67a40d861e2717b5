/* Tries a probe to a return, and then looks for the function's entry.
 *
 * An entry follows something that may end a function. Going back from the address, the first such
 * place whose flow reaches it and is confirmed by a return gives the rule. Code that never returns
 * has no such proof. Its entry is the earliest place that reaches it, provided that the search has
 * gone back as far as other functions, or that something calls that place. */
#include "vp-flat-rules.h"

#include "vp-flat-flow.h"
#include "vp-flat-probe.h"

enum {
    /* Sound functions that may lie between an address and its own entry. */
    MAX_MISSES = 2,
    FARTHEST_CALLER = 512 * 1024,
    LARGEST_STUB = 32, /* instructions */
    X86_CALL = 0xe8,
};

struct search {
    const struct vp_flat_query *query;
    struct vp_flat_flow *flow;
    uint64_t floor;
    uint64_t entry;
    uint64_t decoded; /* the lowest address that has been */
    uint32_t ends;    /* bit n: something that may end a function ends at `decoded` + n */
};

/* Moves to the next lower place that may be an entry. */
static bool find_entry(struct search *search)
{
    const struct vp_flat_query *query = search->query;
    unsigned step = 1U << query->machine->alignment_shift;
    while (search->entry - search->floor >= step) {
        search->entry -= step;
        struct vp_flat_insn insn;
        while (search->entry - search->decoded <= VP_FLAT_LONGEST) {
            search->decoded -= step;
            query->machine->decode(query->elf, search->decoded, &insn);
            search->ends = search->ends << step | (uint32_t)vp_flat_insn_may_end(&insn)
                                                      << insn.size;
        }
        /* Linkers fill with zeros, and hand-written code may follow data. */
        if (!(search->ends >> (search->entry - search->decoded) & 1) &&
            search->entry != search->floor && search->entry != query->elf->entry) {
            struct vp_reader before = vp_elf_read_at(query->elf, search->entry - 2);
            if (search->entry % VP_FLAT_FUNCTION_ALIGNMENT || vp_reader_u16(&before))
                continue;
        }
        query->machine->decode(query->elf, search->entry, &insn);
        if (insn.op != VP_FLAT_TRAP && (insn.op != VP_FLAT_NOP || search->entry == query->addr))
            return true;
    }
    return false;
}

/* The instruction asked about, if the last flow reached it. */
static const struct vp_flat_visit *find_visit(const struct search *search)
{
    const struct vp_flat_query *query = search->query;
    if (!query->after_call)
        return vp_flat_flow_visit_at(search->flow, query->addr);
    for (unsigned size = 2; size <= VP_FLAT_LONGEST; size++) {
        const struct vp_flat_visit *visit =
            vp_flat_flow_visit_at(search->flow, query->addr + 1 - size);
        if (visit && visit->calls && visit->size == size)
            return visit;
    }
    return NULL;
}

static bool is_called(const struct vp_flat_query *query, const struct vp_elf_segment *segment,
                      uint64_t entry)
{
    unsigned step = 1U << query->machine->alignment_shift;
    uint64_t before = entry - segment->elf_vaddr;
    before = before < FARTHEST_CALLER ? before - before % step : FARTHEST_CALLER;
    struct vp_reader code = vp_elf_read_at(query->elf, entry - before);
    for (size_t i = 0; i < 2 * FARTHEST_CALLER && i < vp_reader_left(&code); i += step) {
        if (step == 1 ? code.at[i] != X86_CALL
                      : i + 3 >= vp_reader_left(&code) || code.at[i + 3] >> 2 != 0x25) /* bl */
            continue;
        struct vp_flat_insn insn;
        query->machine->decode(query->elf, entry - before + i, &insn);
        if (insn.op == VP_FLAT_CALL && insn.target == entry)
            return true;
    }
    return false;
}

static void report_function(const struct vp_flat_flow *flow, const struct vp_flat_sink *sink)
{
    size_t count;
    const struct vp_flat_visit *visits = vp_flat_flow_visits(flow, &count);
    for (const struct vp_flat_visit *visit = visits; visit < visits + count; visit++) {
        if (visit->rule.kind != VP_RULE_FRAME || !vp_flat_flow_confirms(flow, visit))
            continue;
        struct vp_rule rule = visit->rule;
        rule.flags = VP_RULE_PROVEN;
        sink->put(sink->data, visit->addr, &rule);
        if (visit->calls)
            sink->put(sink->data, visit->addr + visit->size - 1, &rule);
    }
}

/* For a flow that reaches the address and that no return confirms there. */
static bool is_plausible(const struct search *search, const struct vp_flat_visit *visit)
{
    const struct vp_flat_flow *flow = search->flow;
    size_t count;
    vp_flat_flow_visits(flow, &count);
    if (visit->rule.kind == VP_RULE_ROOT)
        return flow->found.calls &&
               (search->entry == flow->elf->entry ||
                (count < LARGEST_STUB && !flow->contradicted && !flow->found.returns));
    if (flow->sure_entry || visit->has_record)
        return true;
    /* A block that only an exception or a switch leads to passes for a function that jumps on. */
    if (!flow->found.opens_frame && flow->found.jumps_away)
        return search->entry % VP_FLAT_FUNCTION_ALIGNMENT == 0 && !flow->found.calls;
    return !flow->misfit && (!flow->found.misaligned || flow->found.returns);
}

static bool find_function(struct search *search, const struct vp_elf_segment *segment,
                          struct vp_rule *rule)
{
    const struct vp_flat_query *query = search->query;
    struct vp_flat_flow *flow = search->flow;
    uint64_t best = 0;
    bool has_best = false, open_jumps = false;
    unsigned misses = 0;
    *rule = (struct vp_rule){0};
    while (misses < MAX_MISSES && flow->budget && find_entry(search)) {
        if (!vp_flat_flow_function(flow, search->entry))
            continue;
        if (!find_visit(search) && flow->found.has_open_jump)
            vp_flat_flow_fill_holes(flow, search->entry, query->addr);
        const struct vp_flat_visit *visit = find_visit(search);
        if (!visit) {
            /* Code without a frame of its own may be a case of this function's switch. */
            open_jumps |= flow->found.has_open_jump && !misses && !(rule->flags & VP_RULE_PROVEN);
            misses += flow->found.builds_record || (flow->found.returns && flow->found.opens_frame);
            continue;
        }
        bool confirmed = vp_flat_flow_confirms(flow, visit);
        if (!confirmed && !is_plausible(search, visit))
            continue;
        /* This one may have fallen into the later one, through a call that never returns. */
        if (!confirmed && has_best && flow->found.calls && is_called(query, segment, best))
            return true;
        *rule = visit->rule;
        rule->flags = confirmed || flow->found.opens_frame ? VP_RULE_PROVEN : 0;
        /* On x86-64 the return address lies next to a frame record, wherever the entry is. */
        if (confirmed || flow->sure_entry ||
            (visit->has_record && query->machine->link == VP_RULE_RETURN)) {
            report_function(flow, &query->sink);
            return true;
        }
        best = search->entry;
        has_best = true;
    }
    bool has_footing =
        flow->budget && !open_jumps && (misses || search->floor == segment->elf_vaddr);
    return has_best && (has_footing || is_called(query, segment, best));
}

bool vp_flat_find_rule(const struct vp_flat_query *query, struct vp_rule *rule)
{
    if (!query->after_call && vp_flat_probe(query->machine, query->elf, query->addr, rule)) {
        rule->flags = VP_RULE_PROVEN;
        return true;
    }
    const struct vp_elf_segment *segment = vp_elf_segment_at(query->elf, query->addr);
    unsigned step = 1U << query->machine->alignment_shift;
    uint64_t above = query->addr - query->addr % step + step;
    VP_AUTO_FLAT_FLOW flow;
    if (vp_flat_flow_init(&flow, query->machine, query->elf, query->addr) && segment) {
        bool near = query->addr - segment->elf_vaddr < VP_FLAT_REACH;
        struct search search = {query, &flow, near ? segment->elf_vaddr : flow.floor, above,
                                above - step};
        if (find_function(&search, segment, rule) && rule->kind != VP_RULE_NONE)
            return true;
    }
    *rule = (struct vp_rule){0};
    return false;
}
