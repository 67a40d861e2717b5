#include "vp-arm-trail.h"

enum {
    /* With these a search takes at most 1.5 MiB. */
    MAX_VISITS = 32 * 1024,
    MAX_FRAMES = 4096,
    MAX_QUEUED = 1800,
    /* Enough for most searches, which then never move their buffers. */
    FIRST_SIZE = 2048,
};

/* Whether to count from sp or from the frame pointer is known only at the end of a search. */
struct frame {
    struct vp_rule rule; /* from sp, if `has_sp` */
    int32_t fp_offset;
    uint8_t fp;
    bool has_sp;
    bool has_fp;
};

static size_t bucket_of(const struct vp_arm_flow *flow, uint32_t addr)
{
    return (addr / 2) & (flow->bucket_count - 1);
}

const struct vp_arm_visit *vp_arm_flow_visits(const struct vp_arm_flow *flow, size_t *count)
{
    *count = flow->visits.size / sizeof(struct vp_arm_visit);
    return (const struct vp_arm_visit *)flow->visits.bytes;
}

const struct vp_arm_visit *vp_arm_flow_visit_at(const struct vp_arm_flow *flow, uint32_t addr)
{
    const struct vp_arm_visit *visits = (const struct vp_arm_visit *)flow->visits.bytes;
    for (size_t number = flow->buckets[bucket_of(flow, addr)]; number;
         number = visits[number - 1].next)
        if (visits[number - 1].addr == addr)
            return &visits[number - 1];
    return NULL;
}

static inline void *append(struct vp_buffer *buffer, size_t size, size_t max_count)
{
    if (!buffer->bytes && vp_buffer_extend(buffer, FIRST_SIZE))
        buffer->size = 0;
    return buffer->size < size * max_count ? vp_buffer_extend(buffer, size) : NULL;
}

bool vp_arm_trail_add(struct vp_arm_flow *flow, struct vp_arm_visit visit)
{
    struct vp_arm_visit *added = append(&flow->visits, sizeof visit, MAX_VISITS);
    if (!added)
        return false;
    *added = visit;
    added->next = flow->buckets[bucket_of(flow, visit.addr)];
    flow->buckets[bucket_of(flow, visit.addr)] = flow->visits.size / sizeof visit;
    return true;
}

void vp_arm_trail_truncate(struct vp_arm_flow *flow, size_t count)
{
    size_t all;
    const struct vp_arm_visit *visits = vp_arm_flow_visits(flow, &all);
    while (all-- > count)
        flow->buckets[bucket_of(flow, visits[all].addr)] = visits[all].next;
    flow->visits.size = count * sizeof *visits;
}

bool vp_arm_trail_queue(struct vp_buffer *queue, const struct vp_arm_path *path, uint32_t addr)
{
    struct vp_arm_path *added = append(queue, sizeof *path, MAX_QUEUED);
    if (added) {
        *added = *path;
        added->addr = addr;
    }
    return added;
}

bool vp_arm_trail_add_frame(struct vp_arm_flow *flow, const struct vp_arm_path *path,
                            uint16_t *index)
{
    struct frame frame = {.fp = vp_arm_frame_pointer(path)};
    vp_value fp = path->state.regs[frame.fp];
    frame.has_sp = vp_arm_state_rule_here(&path->state, VP_ARM_SP, &frame.rule);
    frame.has_fp = vp_value_on_stack(fp) && frame.rule.return_address.kind != VP_PLACE_LOST;
    frame.fp_offset = frame.has_fp ? -vp_value_offset(fp) : 0;

    size_t count = flow->frames.size / sizeof frame;
    const struct frame *frames = (const struct frame *)flow->frames.bytes;
    for (size_t i = count; i > 0 && i + 4 > count; i--) {
        const struct frame *old = &frames[i - 1];
        *index = i - 1;
        if (old->fp_offset == frame.fp_offset && old->fp == frame.fp &&
            old->has_sp == frame.has_sp && old->has_fp == frame.has_fp &&
            vp_rule_equal(&old->rule, &frame.rule))
            return true;
    }
    struct frame *added = append(&flow->frames, sizeof frame, MAX_FRAMES);
    if (added)
        *added = frame;
    *index = count;
    return added;
}

bool vp_arm_flow_rule(const struct vp_arm_flow *flow, const struct vp_arm_visit *visit,
                      struct vp_rule *rule)
{
    if (visit->data)
        return false;
    const struct frame *frame = (const struct frame *)flow->frames.bytes + visit->frame;
    *rule = frame->rule;
    /* A path that skipped an alloca knows sp where another path does not. */
    if (frame->has_fp && (flow->found.dynamic || !frame->has_sp)) {
        rule->cfa_reg = frame->fp;
        rule->cfa_offset = frame->fp_offset;
    }
    bool unproven = !flow->found.returns && !flow->found.saves_lr;
    rule->flags =
        (visit->thumb ? VP_RULE_THUMB : 0) | (visit->guess || unproven ? VP_RULE_GUESS : 0);
    return frame->has_sp || frame->has_fp;
}
