/* Within the walker: a walk under way, shared by its plain steps and by those that weigh two
 * readings of a frame. */
#pragma once

#include "vp-module.h"

#define INLINED __attribute__((always_inline)) static inline

enum {
    /* In place of a reason: the walk goes on. */
    GO_ON = VP_WALK_END_COUNT,
};

struct walk {
    const struct vp_machine *machine;
    const struct vp_walk_space *space;
    struct vp_walk_stack stack;
    enum vp_walk_end beyond_copy; /* why the stack's bytes end where they do */
    bool trial;                   /* it rests on a supposition, so it takes no root on trust */
    struct vp_walk_state *state;
    struct vp_walk_mapping mapping; /* of the state's pc */
    struct vp_rule rule;            /* likewise */
};

/* For the first frame, once its mapping has been found. */
void vp_walk_find_own_rule(struct walk *walk);

/* These move a walk to the caller and return GO_ON, or return why it ends. */
int vp_walk_step(struct walk *walk);
int vp_walk_follow_rule(struct walk *walk);
int vp_walk_leave_conditional(struct walk *walk);
int vp_walk_leave_generated(struct walk *walk);

/* Pointer authentication signs the bits above the address space, whose size is the kernel's. */
uint64_t vp_walk_strip_signature(const struct walk *walk, uint64_t signed_addr);

/* A copy that moves `state` instead. */
static inline struct walk trial_of(const struct walk *walk, struct vp_walk_state *state)
{
    struct walk trial = *walk;
    *state = *walk->state;
    trial.state = state;
    trial.trial = true;
    return trial;
}

static inline bool is_known(const struct vp_walk_state *state, unsigned reg)
{
    return reg < VP_REG_COUNT && (state->known >> reg & 1);
}

/* `index` must be at most the stack's size less a word. */
INLINED uint64_t word_at(const uint8_t *bytes, size_t index, size_t word_size)
{
    uint32_t half;
    uint64_t word;
    memcpy(word_size == 4 ? (void *)&half : &word, bytes + index, word_size);
    return word_size == 4 ? half : word;
}

INLINED int read_stack(const struct walk *walk, uint64_t runtime_addr, uint64_t *value)
{
    const struct vp_walk_stack *stack = &walk->stack;
    if (runtime_addr < stack->runtime_addr)
        return VP_WALK_BAD_RETURN;
    struct vp_reader reader = {stack->bytes, stack->bytes + stack->size, false};
    vp_reader_bytes(&reader, runtime_addr - stack->runtime_addr);
    *value = walk->machine->word_size == 4 ? vp_reader_u32(&reader) : vp_reader_u64(&reader);
    if (!reader.failed)
        return GO_ON;
    return walk->beyond_copy;
}

static inline size_t offset_in(const struct vp_walk_mapping *mapping, uint64_t runtime_addr)
{
    return (size_t)(runtime_addr - mapping->runtime_start + mapping->file_offset);
}

/* Leaves `mapping` alone if it already holds the address. */
static inline bool find_mapping(const struct walk *walk, uint64_t runtime_addr,
                                struct vp_walk_mapping *mapping)
{
    if (runtime_addr >= mapping->runtime_start && runtime_addr < mapping->runtime_end)
        return true;
    struct vp_walk_mapping found;
    if (!walk->space->find(walk->space->data, runtime_addr, &found))
        return false;
    if (found.module && found.module->machine != walk->machine)
        found.module = NULL;
    *mapping = found;
    return true;
}
