/* What is kept of a stack whose walk is left for later. A stack holds a program's secrets, and
 * differs from sample to sample. A walk needs only its skeleton, which does neither:
 *
 *     the copy            the skeleton
 *     0x7f3a10004d2e      0x7f3a10004d2e    it points into code, as a return address does
 *     0x7ffd5a11e0c0      0x7ffd5a11e0c0    it points up this stack, as a frame pointer does
 *     "hunter2"           blank
 *     0x55d0c3a012a0      blank             it points to the heap
 *
 * Registers are treated alike. A return address of 0 ends a stack that a program has made itself,
 * so a skeleton also tells which words are 0 where such an address could be. */
#pragma once

#include "vp-walk.h"

enum {
    VP_SKELETON_MAX_SIZE = 1 << 16, /* of the stack */
    VP_SKELETON_MAX_BONES = VP_SKELETON_MAX_SIZE / 4,
    /* In place of any other word. It is no address, not 0, and lacks the Thumb bit of a CPSR. */
    VP_SKELETON_BLANK = 16,
};

/* A word that is kept. */
struct vp_bone {
    uint64_t runtime_addr;
    uint64_t value;
    /* Bit n: the nth place for a return address above this word holds 0. Such a place is the upper
     * word of an aligned pair. */
    uint32_t zeros;
};

struct vp_skeleton {
    struct vp_walk_state state;
    uint32_t size;  /* of the stack, from the state's sp up */
    bool filled;    /* as in struct vp_walk_stack */
    uint32_t zeros; /* as for a bone just below sp */
    size_t bone_count;
    struct vp_bone bones[VP_SKELETON_MAX_BONES]; /* by rising address */
};

/* `stack_end` is where the whole stack ends, or 0 if that is not known. False if the state's
 * architecture cannot be walked. */
bool vp_skeleton_take(struct vp_skeleton *skeleton, const struct vp_walk_space *space,
                      const struct vp_walk_state *state, const struct vp_walk_stack *stack,
                      uint64_t stack_end);

/* A stack to walk, made in `bytes`. Bones that lie outside it are passed over. */
struct vp_walk_stack vp_skeleton_flesh_out(const struct vp_skeleton *skeleton,
                                           uint8_t bytes[VP_SKELETON_MAX_SIZE]);
