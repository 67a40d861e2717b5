/* How much of each thread's stack the kernel should copy. It starts modest and grows with need.
 *
 * Every change costs a renewal of all events, so the size is found in one step: a thread's stack
 * ends where the mapping that holds its stack pointer does. A stack that is 20 KiB deep, with an
 * eighth to spare, takes a copy of 8 KiB to 32 KiB. Without a mapping the copy grows fourfold. */
#pragma once

#include "vp-tasks.h"

struct vp_stack_size {
    uint32_t fixed;   /* by the user; or 0 */
    bool shared;      /* all threads have one size, as the cores are sampled */
    uint32_t largest; /* that any thread needs */
    bool grown;       /* attachments must be renewed; whoever does so clears this */
};

/* For a thread, or with NULL for the cores. */
uint32_t vp_stack_size_of(const struct vp_stack_size *sizes, const struct vp_thread *thread);

/* The bytes from `sp` to the end of the thread's stack, or 0 if that is not known. */
uint64_t vp_stack_depth(struct vp_thread *thread, uint64_t sp, uint64_t time);

/* A copy of `copied` bytes was too small for a stack of `depth` bytes, which may be 0. */
void vp_stack_size_outgrown(struct vp_stack_size *sizes, struct vp_tasks *tasks,
                            struct vp_thread *thread, uint32_t copied, uint64_t depth);
