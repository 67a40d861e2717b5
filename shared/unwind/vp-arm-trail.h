/* Within the flow analysis: the record of a search, and the straight runs that add to it. */
#pragma once

#include "vp-arm-flow.h"

/* These return false when memory or the bound on it runs out. */
bool vp_arm_trail_add(struct vp_arm_flow *flow, struct vp_arm_visit visit);
bool vp_arm_trail_add_frame(struct vp_arm_flow *flow, const struct vp_arm_path *path,
                            uint16_t *frame);
bool vp_arm_trail_queue(struct vp_buffer *queue, const struct vp_arm_path *path, uint32_t addr);

/* Forgets all visits but the first `count`. */
void vp_arm_trail_truncate(struct vp_arm_flow *flow, size_t count);

/* The register that compilers reserve as the frame pointer, if they use one. */
static inline unsigned vp_arm_frame_pointer(const struct vp_arm_path *path)
{
    unsigned usual = path->thumb ? VP_ARM_R7 : VP_ARM_R11;
    if (vp_value_on_stack(path->state.regs[usual]) ||
        vp_value_on_stack(path->state.regs[VP_ARM_SP]))
        return usual;
    for (unsigned reg = VP_ARM_R11; reg >= VP_ARM_R4; reg--)
        if (vp_value_on_stack(path->state.regs[reg]))
            return reg;
    return usual;
}

/* Follows a path until it leaves, calls or joins another. False on a contradiction. */
bool vp_arm_run(struct vp_arm_flow *flow, const struct vp_arm_path *start);
