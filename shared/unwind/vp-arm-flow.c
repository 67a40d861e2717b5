#include "vp-arm-trail.h"

enum {
    NEAR_BUDGET = 160,
    /* At a function's entry the argument registers are of no interest. */
    ENTRY_REGISTERS = VP_ARM_CALLEE_SAVED | 1 << VP_ARM_SP | 1 << VP_ARM_LR,
    ALL_REGISTERS = 0xffff,
};

void vp_arm_flow_init(struct vp_arm_flow *flow, const struct vp_arm_code *code, uint32_t ceiling,
                      size_t budget)
{
    memset(flow, 0, offsetof(struct vp_arm_flow, buckets[VP_ARM_FLOW_FIRST_BUCKETS]));
    flow->code = *code;
    flow->ceiling = ceiling;
    flow->budget = budget;
    flow->bucket_count = VP_ARM_FLOW_FIRST_BUCKETS;
}

void vp_arm_flow_clear(struct vp_arm_flow *flow)
{
    vp_buffer_clear(&flow->visits);
    vp_buffer_clear(&flow->frames);
    vp_buffer_clear(&flow->branches);
    vp_buffer_clear(&flow->after_calls);
}

static void restart(struct vp_arm_flow *flow, bool probing, bool near)
{
    vp_arm_trail_truncate(flow, 0);
    if (!near && flow->bucket_count < VP_ARM_FLOW_BUCKETS) {
        memset(flow->buckets, 0, sizeof flow->buckets);
        flow->bucket_count = VP_ARM_FLOW_BUCKETS;
    }
    flow->frames.size = flow->after_calls.size = 0;
    flow->found = (struct vp_arm_findings){0};
    flow->probing = probing;
    flow->past_call = flow->misfit = false;
}

/* Follows all that can be reached from `start` without returning from a call. On a contradiction,
 * or if `needs_proof` and it shows no sign of running in a frame, all that is taken back. */
static bool explore_stretch(struct vp_arm_flow *flow, const struct vp_arm_path *start,
                            bool needs_proof)
{
    size_t visit_count, after_calls_size = flow->after_calls.size;
    vp_arm_flow_visits(flow, &visit_count);
    struct vp_arm_findings before = flow->found;

    flow->branches.size = 0;
    bool fits = vp_arm_run(flow, start);
    while (fits && flow->branches.size && !flow->found.has_rule) {
        flow->branches.size -= sizeof *start;
        fits = vp_arm_run(flow, (const void *)(flow->branches.bytes + flow->branches.size));
    }
    if (needs_proof && flow->found.frame_signs == before.frame_signs &&
        flow->found.returns == before.returns && flow->after_calls.size == after_calls_size)
        fits = false;

    if (!fits) {
        vp_arm_trail_truncate(flow, visit_count);
        flow->after_calls.size = after_calls_size;
        flow->found = before;
    }
    return fits;
}

/* Lowest address first: literal pools follow their users, so they are known before a path can
 * fall into one. */
static void explore_after_calls(struct vp_arm_flow *flow)
{
    flow->past_call = true;
    while (flow->after_calls.size && flow->budget && !flow->found.has_rule) {
        struct vp_arm_path *paths = (struct vp_arm_path *)flow->after_calls.bytes;
        size_t last = flow->after_calls.size / sizeof *paths - 1, lowest = last;
        for (size_t i = 0; i < last; i++)
            if (paths[i].addr < paths[lowest].addr)
                lowest = i;
        struct vp_arm_path path = paths[lowest];
        paths[lowest] = paths[last];
        flow->after_calls.size -= sizeof path;
        explore_stretch(flow, &path, false);
    }
}

bool vp_arm_flow_function(struct vp_arm_flow *flow, uint32_t entry, bool thumb)
{
    struct vp_arm_path path = {.addr = entry, .thumb = thumb};
    vp_arm_state_init(&path.state, ENTRY_REGISTERS);
    restart(flow, false, false);
    if (!explore_stretch(flow, &path, false))
        return false;
    explore_after_calls(flow);
    return flow->found.returns || !flow->misfit;
}

/* Literals count, as a function's pool follows its code. */
static uint32_t highest_visit(const struct vp_arm_flow *flow)
{
    size_t count;
    const struct vp_arm_visit *visits = vp_arm_flow_visits(flow, &count);
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++)
        if (highest < visits[i].addr)
            highest = visits[i].addr;
    return highest;
}

void vp_arm_flow_fill_holes(struct vp_arm_flow *flow, uint32_t entry, uint32_t last)
{
    struct vp_arm_path path = flow->open_jump;

    uint32_t highest = highest_visit(flow);
    uint32_t span = (highest > last ? highest : last) - entry;
    bool after_visit = false;

    for (uint32_t offset = 0; offset <= span && flow->budget;) {
        path.addr = entry + offset;
        if (after_visit && !vp_arm_flow_visit_at(flow, path.addr) &&
            explore_stretch(flow, &path, true))
            explore_after_calls(flow);
        const struct vp_arm_visit *visit = vp_arm_flow_visit_at(flow, path.addr);
        after_visit = visit;
        offset += visit ? visit->size : 2;
        flow->budget -= flow->budget > 0;
    }
}

bool vp_arm_flow_probe(struct vp_arm_flow *flow, uint32_t addr, bool thumb, enum vp_arm_probe how)
{
    struct vp_arm_path path = {.addr = addr, .thumb = thumb};
    vp_arm_state_init(&path.state,
                      how == VP_ARM_PROBE_AFTER_CALL ? ~VP_ARM_CALL_CLOBBERED : ALL_REGISTERS);
    restart(flow, true, how == VP_ARM_PROBE_NEAR);
    flow->past_call = how == VP_ARM_PROBE_AFTER_CALL;

    size_t held_back = 0;
    if (how == VP_ARM_PROBE_NEAR && flow->budget > NEAR_BUDGET)
        held_back = flow->budget - NEAR_BUDGET;
    flow->budget -= held_back;
    bool fits = explore_stretch(flow, &path, false);
    if (fits && how != VP_ARM_PROBE_NEAR)
        explore_after_calls(flow);
    flow->budget += held_back;
    flow->rule.flags = thumb ? VP_RULE_THUMB : 0;
    return fits;
}
