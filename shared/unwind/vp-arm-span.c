/* Finds a function's bounds by going from one function to the next, as a prologue need not be a
 * function's first instruction and a leaf may have none. */
#include "vp-arm-flow.h"
#include "vp-arm-looks.h"
#include "vp-arm-rules.h"
#include "vp-arm-stubs.h"
#include "vp-exidx.h"

enum {
    FARTHEST_START = 128 * 1024,
    BUDGET = 512 * 1024,
    LARGEST_HOLE = 2048,
    LARGEST_PADDING = 64,
};

static uint32_t skip_padding(const struct vp_arm_code *code, uint32_t addr, bool thumb)
{
    for (uint32_t start = addr; addr - start < LARGEST_PADDING;) {
        struct vp_arm_insn insn;
        vp_arm_decode(code, addr, thumb, &insn);
        uint32_t half = vp_arm_code_read(code, addr, 2);
        if (insn.op == VP_ARM_NOP)
            addr += insn.size;
        else if (half == 0xd4d4 || (!half && (thumb || !vp_arm_code_read(code, addr, 4))))
            addr += thumb ? 2 : 4; /* lld's filler, or the other linkers' */
        else
            break;
    }
    return addr;
}

/* Most literals are small numbers and offsets, and no function starts like one. */
static bool looks_like_literal(const struct vp_arm_code *code, uint32_t addr)
{
    return addr % 4 == 0 && vp_arm_code_read(code, addr, 4) + (1U << 21) < 1U << 22;
}

/* Code that runs with a frame up belongs to the function even beyond a hole, whereas the target of
 * a tail call is entered without one. */
static bool resumes_at(const struct vp_arm_flow *flow, uint32_t addr)
{
    const struct vp_arm_visit *visit = vp_arm_flow_visit_at(flow, addr);
    return !visit->data && visit->sp != vp_value_initial(VP_ARM_SP);
}

/* Where an instruction goes if it may be a tail call, else 0. */
static uint32_t tail_call_target(const struct vp_arm_flow *flow, const struct vp_arm_visit *visit)
{
    struct vp_arm_insn insn;
    vp_arm_decode(&flow->code, visit->addr, visit->thumb, &insn);
    bool leaves = insn.op == VP_ARM_BRANCH && insn.cond == VP_ARM_ALWAYS;
    return leaves && visit->sp == vp_value_initial(VP_ARM_SP) ? insn.target : 0;
}

static bool opens_function(const struct vp_arm_flow *flow, const struct vp_arm_visit *visit)
{
    struct vp_arm_insn insn;
    vp_arm_decode(&flow->code, visit->addr, visit->thumb, &insn);
    return !visit->data && vp_arm_insn_pushes(&insn) && (insn.list >> VP_ARM_LR & 1);
}

/* A literal is recorded just before the instruction that reads it. */
static bool is_own_literal(const struct vp_arm_flow *flow, const struct vp_arm_visit *visit,
                           uint32_t entry, uint32_t end)
{
    size_t count;
    const struct vp_arm_visit *visits = vp_arm_flow_visits(flow, &count);
    while (visit < visits + count && visit->data)
        visit++;
    return visit < visits + count && visit->addr >= entry && visit->addr < end;
}

/* Where the function that the flow has just followed ends, with its literals and padding. */
static uint32_t function_end(const struct vp_arm_flow *flow, uint32_t entry, bool thumb)
{
    uint32_t end = entry, callee = 0;
    bool after_pool = false;
    for (uint32_t addr = entry; addr < flow->ceiling && addr - end < LARGEST_HOLE;) {
        const struct vp_arm_visit *visit = vp_arm_flow_visit_at(flow, addr);
        if (!visit) {
            addr += 2;
            continue;
        }
        if (addr > skip_padding(&flow->code, end, thumb) && !resumes_at(flow, addr) &&
            !(visit->data && is_own_literal(flow, visit, entry, end))) {
            if (!visit->data)
                break;
            addr += visit->size;
            continue;
        }
        /* Tail calls are followed too, and may lead to the very next function. */
        if (addr != entry && (addr == callee || (after_pool && opens_function(flow, visit))))
            break;
        after_pool = visit->data;
        if (!visit->data)
            callee = tail_call_target(flow, visit);
        addr = end = addr + visit->size;
    }
    end = skip_padding(&flow->code, end, thumb);
    for (uint32_t last = end + LARGEST_PADDING; end < last && looks_like_literal(&flow->code, end);)
        end = skip_padding(&flow->code, end + 4, thumb);
    return end < flow->ceiling ? end : flow->ceiling;
}

static bool follow(struct vp_arm_flow *flow, uint32_t entry, bool thumb, struct vp_arm_span *span)
{
    if (!vp_arm_flow_function(flow, entry, thumb))
        return false;
    if (flow->found.has_open_jump)
        vp_arm_flow_fill_holes(flow, entry, entry);
    *span = (struct vp_arm_span){entry, function_end(flow, entry, thumb), thumb};
    return span->end > entry;
}

/* The end of the nearest sound function that lies wholly before `addr`, else `floor`. */
static uint32_t find_footing(struct vp_arm_flow *flow, uint32_t floor, uint32_t addr)
{
    bool thumb;
    for (uint32_t entry = addr;
         flow->budget && vp_arm_find_prologue(&flow->code, floor, &entry, &thumb); entry -= 2) {
        struct vp_arm_span span;
        if (follow(flow, entry, thumb, &span) && flow->found.returns && flow->found.saves_lr &&
            span.end <= addr)
            return span.end;
    }
    return floor;
}

/* Code that is no function's start, such as a landing pad, is a span of its own up to the next
 * prologue. */
static struct vp_arm_span unclaimed(struct vp_arm_flow *flow, uint32_t start)
{
    struct vp_arm_span span, next;
    span = (struct vp_arm_span){start, start + 2,
                                !vp_arm_looks_like_arm(&flow->code, start + 32, true)};
    for (; span.end < flow->ceiling && span.end - start < FARTHEST_START &&
           vp_arm_code_has(&flow->code, span.end, 2);
         span.end += 2) {
        uint32_t entry = span.end;
        bool thumb;
        if (vp_arm_find_prologue(&flow->code, entry, &entry, &thumb) &&
            follow(flow, entry, thumb, &next) && (flow->found.returns || flow->found.saves_lr))
            break;
    }
    return span;
}

static struct vp_arm_span span_from(struct vp_arm_flow *flow, uint32_t start)
{
    /* Hardly any Thumb code passes for an ARM function, but the reverse is common. */
    struct vp_arm_span span;
    if (follow(flow, start, false, &span) &&
        (flow->found.returns || span.end - start <= 16 ||
         vp_arm_looks_like_arm(&flow->code, start + 32, false)))
        return span;
    if (follow(flow, start, true, &span) &&
        (flow->found.returns || !vp_arm_looks_like_arm(&flow->code, start + 32, true)))
        return span;
    return unclaimed(flow, start);
}

/* The kernel's signal page holds nothing but these, so nothing leads up to them. */
static bool find_trampoline(const struct vp_arm_code *code, uint32_t addr, struct vp_arm_span *span)
{
    struct vp_rule rule;
    uint32_t start = addr & ~1U;
    if (!vp_arm_signal_rule(code, start, &rule))
        return false;
    bool thumb = rule.flags & VP_RULE_THUMB;
    while (start > code->start && vp_arm_signal_rule(code, start - 2, &rule))
        start -= 2;
    *span = (struct vp_arm_span){start, start + (thumb ? 6 : 8), thumb};
    return true;
}

bool vp_arm_find_span(const struct vp_elf *elf, uint32_t addr, struct vp_arm_span *span)
{
    struct vp_arm_code code = vp_arm_code_around(elf, addr);
    if (find_trampoline(&code, addr, span))
        return true;
    struct vp_exidx_entry entry = vp_exidx_find(elf, addr);
    VP_AUTO_ARM_FLOW flow;
    vp_arm_flow_init(&flow, &code, entry.end, BUDGET);

    uint32_t floor = addr > FARTHEST_START ? (addr - FARTHEST_START) & ~3U : 0;
    floor = floor > entry.start ? floor : entry.start;
    floor = floor > code.start ? floor : code.start;
    for (uint32_t start = find_footing(&flow, floor, addr & ~1U); flow.budget; start = span->end) {
        *span = span_from(&flow, start);
        if (span->end <= start)
            return false;
        if (span->end > addr)
            return true;
    }
    return false;
}
