/* The same pc and sp do not make the same stack: two callers with frames of one size lead to both.
 * But a walk follows from those two, the mappings, and a few clues: each return address, and each
 * register that a frame was found by.
 *
 *     wait:   push {r7, lr}         its return address is a clue, at sp + 4
 *     caller: CFA = r7 + 8          so is r7, which by now is the word at sp
 *
 * The other registers that a walk restores hold data, and lead nowhere. So a walk is gone through a
 * second time, noting where each register's value came from and which of them were used. A stack
 * with the same clues has the same frames. */
#include "vp-walk-memo.h"

#include "vp-walk-private.h"

#include <stdlib.h>

enum {
    WORD_SIZE = 4,
    ROOM = 512 << 10, /* for about a thousand walks; then it starts anew */
    BUCKET_BITS = 10,
    MOST_TRIES = 12, /* in a bucket */
    MOST_FRAMES = 128,
    MOST_CLUES = 2 * MOST_FRAMES,

    /* Finding the clues takes as long as three walks, so where stacks do not come back it is done
     * for few of them. A walk earns one credit, and a hit more. */
    LEARNING_PRICE = 16,
    HIT_REWARD = 4,
    MOST_CREDIT = 1024 * LEARNING_PRICE,
};

/* Where a value came from: an index into the stack, or one of these. */
#define FROM_REGISTER 0x80000000U /* plus its number, at the start */
#define FROM_CLUES UINT32_MAX     /* it follows from the clues so far */

struct clue {
    uint32_t origin, value;
};

/* Its clues follow its frames, those from registers first. Then come the outermost, as it is there
 * that two stacks with one pc and sp most often differ. */
struct memory {
    const struct memory *next;
    uint64_t space_id;
    uint32_t pc, sp, flags, known;
    uint32_t stack_size; /* that holds all clues */
    uint32_t last_sp;
    uint32_t number;
    uint16_t frame_count, clue_count, register_clues;
    struct vp_walk_frame frames[];
};

struct vp_walk_memo {
    uint64_t hits;
    uint32_t learnt;
    unsigned spent_credit;
    size_t used;
    const struct memory *buckets[1 << BUCKET_BITS];
    _Alignas(struct memory) uint8_t room[ROOM];
};

struct search {
    const struct vp_walk_state *start;
    const struct vp_walk_stack *stack;
    uint32_t origins[VP_REG_COUNT];
    uint32_t stack_size;
    size_t clue_count;
    struct clue clues[MOST_CLUES];
};

struct vp_walk_memo *vp_walk_memo_new(void)
{
    return calloc(1, sizeof(struct vp_walk_memo));
}

uint64_t vp_walk_memo_hits(const struct vp_walk_memo *memo)
{
    return memo->hits;
}

bool vp_walk_memo_is_full(const struct vp_walk_memo *memo)
{
    return ROOM - memo->used < sizeof(struct memory) + MOST_FRAMES * sizeof(struct vp_walk_frame) +
                                   MOST_CLUES * sizeof(struct clue);
}

static uint32_t value_from(uint32_t origin, const struct vp_walk_state *state, const uint8_t *bytes)
{
    return (uint32_t)(origin & FROM_REGISTER ? state->regs[origin - FROM_REGISTER]
                                             : word_at(bytes, origin, WORD_SIZE));
}

static void note_clue(struct search *search, uint32_t origin)
{
    if (origin == FROM_CLUES)
        return;
    search->clues[search->clue_count++] =
        (struct clue){origin, value_from(origin, search->start, search->stack->bytes)};
    if (!(origin & FROM_REGISTER) && origin + WORD_SIZE > search->stack_size)
        search->stack_size = origin + WORD_SIZE;
}

/* False for a place that is unusual, or outside the copy. */
static bool find_origin(const struct search *search, struct vp_place place, uint64_t cfa,
                        uint32_t *origin)
{
    uint64_t index = cfa + place.offset - search->stack->runtime_addr;
    if (place.kind == VP_PLACE_AT_CFA) {
        *origin = (uint32_t)index;
        return index < search->stack->size && search->stack->size - index >= WORD_SIZE;
    }
    *origin = place.kind == VP_PLACE_IN_REGISTER ? search->origins[place.base] : FROM_CLUES;
    return place.kind != VP_PLACE_AT_REGISTER;
}

/* For the step that the walk is about to take. False if that may rest on more than clues. */
static bool note_step(struct search *search, const struct walk *walk)
{
    const struct vp_rule *rule = &walk->rule;
    if (rule->kind != VP_RULE_FRAME || (rule->flags & (VP_RULE_INDIRECT | VP_RULE_CONDITIONAL)) ||
        !is_known(walk->state, rule->cfa_reg) || search->clue_count + 2 > MOST_CLUES)
        return false;
    uint64_t cfa = walk->state->regs[rule->cfa_reg] + rule->cfa_offset;
    uint32_t return_origin, origins[VP_RULE_MAX_PLACES];
    if (!find_origin(search, rule->return_address, cfa, &return_origin))
        return false;
    for (size_t i = 0; i < rule->place_count; i++)
        if (!find_origin(search, rule->places[i], cfa, &origins[i]))
            return false;

    note_clue(search, search->origins[rule->cfa_reg]);
    note_clue(search, return_origin);
    for (size_t i = 0; i < rule->place_count; i++)
        search->origins[rule->places[i].reg] = origins[i];
    search->origins[walk->machine->sp] = FROM_CLUES;
    return true;
}

/* False unless the walk comes to its end by plain steps, after so many frames. */
static bool find_clues(struct search *search, const struct vp_walk_space *space, size_t frame_count)
{
    struct vp_walk_state state = *search->start;
    struct walk walk = {.machine = &vp_machine_arm,
                        .space = space,
                        .stack = *search->stack,
                        .beyond_copy = VP_WALK_COPY_TOO_SMALL,
                        .state = &state};
    if (!find_mapping(&walk, state.pc, &walk.mapping))
        return false;
    vp_walk_find_own_rule(&walk);
    for (unsigned reg = 0; reg < VP_REG_COUNT; reg++)
        search->origins[reg] = reg == walk.machine->sp ? FROM_CLUES : FROM_REGISTER + reg;

    for (size_t count = 1; count <= frame_count && walk.mapping.module; count++) {
        if ((walk.rule.flags & VP_RULE_AFTER_CLONE) && is_known(&state, 0))
            return false;
        if (walk.rule.kind == VP_RULE_ROOT)
            return count == frame_count;
        int end = note_step(search, &walk) ? vp_walk_follow_rule(&walk) : VP_WALK_NO_RULE;
        if (end != GO_ON)
            return end == VP_WALK_WHOLE && count == frame_count;
    }
    return false;
}

static const struct memory **bucket_of(struct vp_walk_memo *memo, uint32_t pc, uint32_t sp)
{
    return &memo->buckets[(pc + sp * 0x85ebca6bU) * 0x9e3779b1U >> (32 - BUCKET_BITS)];
}

static void remember(struct vp_walk_memo *memo, const struct memory *heading,
                     const struct search *search, const struct vp_walk_frame *frames)
{
    size_t frames_size = heading->frame_count * sizeof *frames;
    size_t clues_size = search->clue_count * sizeof *search->clues;
    size_t size = sizeof *heading + frames_size + clues_size;
    struct memory *memory = (struct memory *)(memo->room + memo->used);
    const struct memory **bucket = bucket_of(memo, heading->pc, heading->sp);
    memo->used += size;
    *memory = *heading;
    memory->next = *bucket;
    memory->number = ++memo->learnt;
    memory->stack_size = search->stack_size;
    memory->clue_count = (uint16_t)search->clue_count;
    memcpy(memory->frames, frames, frames_size);
    struct clue *clues = (struct clue *)(memory->frames + heading->frame_count);
    size_t last = search->clue_count;
    for (const struct clue *clue = search->clues; clue < search->clues + search->clue_count; clue++)
        clues[clue->origin & FROM_REGISTER ? memory->register_clues++ : --last] = *clue;
    *bucket = memory;
}

static bool has_clues(const struct memory *memory, const struct vp_walk_state *state,
                      const struct vp_walk_stack *stack)
{
    const struct clue *clue = (const struct clue *)(memory->frames + memory->frame_count);
    if (stack->size < memory->stack_size)
        return false;
    const struct clue *on_stack = clue + memory->register_clues, *end = clue + memory->clue_count;
    for (; clue < on_stack; clue++)
        if ((uint32_t)state->regs[clue->origin - FROM_REGISTER] != clue->value)
            return false;
#pragma GCC unroll 4
    for (; clue < end; clue++)
        if ((uint32_t)word_at(stack->bytes, clue->origin, WORD_SIZE) != clue->value)
            return false;
    return true;
}

static const struct memory *recall(struct vp_walk_memo *memo, uint64_t space_id,
                                   const struct vp_walk_stack *stack,
                                   const struct vp_walk_state *state)
{
    uint32_t pc = (uint32_t)state->pc, sp = (uint32_t)stack->runtime_addr;
    const struct memory *memory = *bucket_of(memo, pc, sp);
    for (int tries = 0; memory && tries < MOST_TRIES; memory = memory->next, tries++)
        if (memory->sp == sp && memory->pc == pc && memory->space_id == space_id &&
            memory->flags == state->flags && memory->known == state->known &&
            has_clues(memory, state, stack))
            return memory;
    return NULL;
}

static void earn(struct vp_walk_memo *memo, unsigned credit)
{
    memo->spent_credit -= credit < memo->spent_credit ? credit : memo->spent_credit;
}

static bool is_for_memo(const struct vp_walk_stack *stack, const struct vp_walk_state *state)
{
    return state->arch == VP_ARCH_ARM && state->regs[vp_machine_arm.sp] == stack->runtime_addr;
}

__attribute__((noinline)) enum vp_walk_end
vp_walk_and_learn(struct vp_walk_memo *memo, uint64_t space_id, const struct vp_walk_space *space,
                  const struct vp_walk_stack *stack, struct vp_walk_state *state,
                  struct vp_walk_frame *frames, size_t *frame_count)
{
    if (vp_walk_memo_is_full(memo)) {
        memset(memo->buckets, 0, sizeof memo->buckets);
        memo->used = 0;
    }
    struct vp_walk_state start = *state;
    enum vp_walk_end end = vp_walk(space, stack, state, frames, frame_count);
    earn(memo, 1);
    if (end != VP_WALK_WHOLE || !is_for_memo(stack, &start) || *frame_count > MOST_FRAMES ||
        memo->spent_credit + LEARNING_PRICE > MOST_CREDIT)
        return end;

    memo->spent_credit += LEARNING_PRICE;
    struct search search = {&start, stack};
    if (find_clues(&search, space, *frame_count))
        remember(memo,
                 &(struct memory){.space_id = space_id,
                                  .pc = (uint32_t)start.pc,
                                  .sp = (uint32_t)stack->runtime_addr,
                                  .flags = start.flags,
                                  .known = start.known,
                                  .last_sp = (uint32_t)vp_walk_state_sp(state),
                                  .frame_count = (uint16_t)*frame_count},
                 &search, frames);
    return end;
}

struct vp_known_frames vp_walk_recall(struct vp_walk_memo *memo, uint64_t space_id,
                                      const struct vp_walk_stack *stack,
                                      struct vp_walk_state *state)
{
    const struct memory *memory =
        is_for_memo(stack, state) ? recall(memo, space_id, stack, state) : NULL;
    if (!memory)
        return (struct vp_known_frames){0};
    memo->hits++;
    earn(memo, HIT_REWARD);
    state->regs[vp_machine_arm.sp] = memory->last_sp;
    return (struct vp_known_frames){memory->frames, memory->frame_count, memory->number};
}

enum vp_walk_end vp_walk_remembering(struct vp_walk_memo *memo, uint64_t space_id,
                                     const struct vp_walk_space *space,
                                     const struct vp_walk_stack *stack, struct vp_walk_state *state,
                                     struct vp_walk_frame *frames, size_t *frame_count)
{
    struct vp_known_frames known = vp_walk_recall(memo, space_id, stack, state);
    if (!known.count)
        return vp_walk_and_learn(memo, space_id, space, stack, state, frames, frame_count);
    *frame_count = known.count;
    memcpy(frames, known.frames, known.count * sizeof *frames);
    return VP_WALK_WHOLE;
}
