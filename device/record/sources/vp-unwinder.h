/* From the body of a kernel's sample record to frames, and what is left for the host. */
#pragma once

#include "vp-clock.h"
#include "vp-event-set.h"
#include "vp-kernel.h"
#include "vp-stack-size.h"

struct vp_unwinder;

/* Borrows everything. Unless it `walks`, that is left to the host. */
struct vp_unwinder *vp_unwinder_new(bool walks, struct vp_tasks *tasks, struct vp_kernel *kernel,
                                    struct vp_stack_size *stack_sizes);
void vp_unwinder_free(struct vp_unwinder *unwinder);

/* The mappings of a process, until the unwinder is next used. */
struct vp_walk_space vp_unwinder_space(struct vp_unwinder *unwinder, struct vp_process *process);

/* Takes the record's body from the call chain on, and sets the sample's end, frames, state and
 * stack. They borrow from the record and the unwinder. `ip` is the sampled address. */
void vp_unwinder_unwind(struct vp_unwinder *unwinder, struct vp_record *record,
                        const struct vp_open_event *origin, uint64_t ip, struct vp_thread *thread,
                        struct vp_sample *sample);
/* Likewise from a call's registers, and a stack that the program has copied itself. */
void vp_unwinder_walk_call(struct vp_unwinder *unwinder, struct vp_thread *thread,
                           const struct vp_walk_state *state, struct vp_walk_stack stack,
                           struct vp_sample *sample);
/* A hash of where in its program that sample was. Without a walk, it is of the pc and sp. */
uint32_t vp_unwinder_place(const struct vp_unwinder *unwinder);
/* Sets the same from where the thread sleeps now. Returns the time by which that had been read. */
uint64_t vp_unwinder_peek(struct vp_unwinder *unwinder, struct vp_thread *thread,
                          const struct vp_clock *clock, struct vp_sample *sample);
