/* A step takes the rule at pc, finds the caller with it, checks that, and enters it. After
 *
 *     push {r4, lr}; sub sp, #8
 *
 * the rule puts the CFA, which is the caller's sp, at sp + 16, the return address 4 below it and r4
 * 8 below. That address counts only if a call comes before it. If none does, a table's rule is
 * overruled by the code's; else the walk ends, with a reason. docs/unwinding.md lists those.
 *
 * follow_plain_rules() takes the same steps faster, through frames that were met before. */
#include "vp-walk-private.h"

_Static_assert(VP_WALK_AFTER_CALL == 1, "the flag is also the step back into the call");

enum {
    CPSR_THUMB = 1 << 5,
    MAX_PASSED_FRAMES = 64,
    ARM_PC = 15,
    ALL_ARM_REGISTERS = 0xffff,
    ARM_MINOR_REGISTERS = 0x0fff, /* below ip */
    LARGEST_FUNCTION = 64 * 1024,
    LARGEST_SWITCH = 512, /* of the functions that move to another stack */
};

static void set_register(struct vp_walk_state *state, unsigned reg, uint64_t value)
{
    if (reg < VP_REG_COUNT) {
        state->regs[reg] = value;
        state->known |= 1U << reg;
    } else if (reg == VP_MACHINE_PC) {
        state->pc = state->arch == VP_ARCH_ARM ? value & ~1ULL : value;
    } else if (reg == VP_MACHINE_CPSR && (value & CPSR_THUMB)) {
        state->flags |= VP_WALK_THUMB;
    }
}

/* The robot's own samples: the numbers are DWARF's, with pc last. With a constant mask this becomes
 * a row of moves. */
static inline void set_arm_registers(struct vp_walk_state *state, uint32_t mask,
                                     const uint8_t *values)
{
#pragma GCC unroll 16
    for (unsigned reg = 0; reg <= ARM_PC; reg++) {
        uint64_t value = 0;
        if (mask >> reg & 1) {
            memcpy(&value, values, sizeof value);
            values += sizeof value;
        }
        state->regs[reg] = value;
    }
    state->arch = VP_ARCH_ARM;
    state->flags = 0;
    state->pc = state->regs[ARM_PC] & ~1ULL;
    state->known = mask & ((1U << ARM_PC) - 1);
}

bool vp_walk_state_from_perf(struct vp_walk_state *state, enum vp_arch arch, uint64_t mask,
                             const void *values)
{
    if (arch == VP_ARCH_ARM && (mask | ARM_MINOR_REGISTERS) == ALL_ARM_REGISTERS) {
        set_arm_registers(state, (uint32_t)mask, values);
        return true;
    }
    const struct vp_machine *machine = vp_machine_of(arch);
    *state = (struct vp_walk_state){.arch = arch};
    if (!machine)
        return false;
    struct vp_reader reader = vp_reader_make(values, 8 * (size_t)__builtin_popcountll(mask));
    bool has_pc = false;
    for (size_t bit = 0; bit < machine->perf.count; bit++, mask >>= 1) {
        if (mask & 1) {
            set_register(state, machine->perf.regs[bit], vp_reader_u64(&reader));
            has_pc |= machine->perf.regs[bit] == VP_MACHINE_PC;
        }
    }
    return has_pc && (state->known >> machine->sp & 1);
}

uint64_t vp_walk_state_sp(const struct vp_walk_state *state)
{
    const struct vp_machine *machine = vp_machine_of(state->arch);
    return machine ? state->regs[machine->sp] : 0;
}

bool vp_walk_state_undo_call(struct vp_walk_state *state, const struct vp_walk_stack *stack)
{
    const struct vp_machine *machine = vp_machine_of(state->arch);
    struct vp_reader top = vp_reader_make(stack->bytes, stack->size);
    bool is_pushed = machine->link == VP_RULE_RETURN;
    uint64_t address = is_pushed ? vp_reader_u64(&top) : state->regs[machine->link];
    if (!address)
        return false;
    state->regs[machine->sp] += is_pushed ? machine->word_size : 0;
    state->flags =
        VP_WALK_AFTER_CALL | (state->arch == VP_ARCH_ARM && address & 1 ? VP_WALK_THUMB : 0);
    set_register(state, VP_MACHINE_PC, address);
    return true;
}

INLINED int fetch(const struct walk *walk, struct vp_place place, uint64_t cfa, uint64_t *value)
{
    if (place.kind == VP_PLACE_AT_CFA)
        return read_stack(walk, cfa + place.offset, value);
    if (place.kind == VP_PLACE_LOST || !is_known(walk->state, place.base))
        return VP_WALK_NO_RULE;
    *value = walk->state->regs[place.base];
    return place.kind == VP_PLACE_IN_REGISTER ? GO_ON
                                              : read_stack(walk, *value + place.offset, value);
}

uint64_t vp_walk_strip_signature(const struct walk *walk, uint64_t signed_addr)
{
    static const unsigned ADDRESS_BITS[] = {48, 47, 42, 39};
    struct vp_walk_mapping mapping = walk->mapping;
    for (size_t i = 0; i < sizeof ADDRESS_BITS / sizeof *ADDRESS_BITS; i++) {
        uint64_t runtime_addr = signed_addr & ((1ULL << ADDRESS_BITS[i]) - 1);
        if (find_mapping(walk, runtime_addr, &mapping))
            return runtime_addr;
    }
    return signed_addr;
}

/* A frame that has been found but not yet entered. */
struct caller {
    uint64_t cfa;
    uint64_t pc;
    unsigned flags;
    struct vp_walk_mapping mapping;
    struct vp_rule rule;
};

static inline int find_caller(const struct walk *walk, struct caller *caller)
{
    const struct vp_walk_state *state = walk->state;
    const struct vp_rule *rule = &walk->rule;
    if (!is_known(state, rule->cfa_reg))
        return VP_WALK_NO_RULE;
    caller->cfa = state->regs[rule->cfa_reg] + rule->cfa_offset;
    int end = rule->flags & VP_RULE_INDIRECT ? read_stack(walk, caller->cfa, &caller->cfa) : GO_ON;
    if (end != GO_ON)
        return end;
    /* Only interrupted code can be without a frame. */
    if (caller->cfa < state->regs[walk->machine->sp] + (state->flags & VP_WALK_AFTER_CALL))
        return VP_WALK_BAD_RETURN;

    end = fetch(walk, rule->return_address, caller->cfa, &caller->pc);
    if (end != GO_ON)
        return rule->flags & VP_RULE_GUESS && caller->cfa - walk->stack.runtime_addr > UINT16_MAX
                   ? VP_WALK_BAD_RETURN
                   : end;
    caller->flags = VP_WALK_AFTER_CALL;
    if (state->arch == VP_ARCH_ARM && (caller->pc & 1)) {
        caller->flags |= VP_WALK_THUMB;
        caller->pc--;
    } else if (state->arch == VP_ARCH_AARCH64) {
        caller->pc = vp_walk_strip_signature(walk, caller->pc);
    }
    return GO_ON;
}

/* Whoever makes a stack plants its first return address: 0, or code that was never a caller. A
 * wrong rule finds such words too, so only a proven one is believed. Without a table, interrupted
 * ARM code may have been read in the wrong instruction set. */
static bool may_be_planted(const struct walk *walk)
{
    const struct vp_walk_state *state = walk->state;
    return (walk->rule.flags & VP_RULE_PROVEN) && !walk->trial &&
           (state->arch != VP_ARCH_ARM || (state->flags & VP_WALK_AFTER_CALL) ||
            vp_module_has_table(walk->mapping.module, offset_in(&walk->mapping, state->pc)));
}

static int check_planted(const struct walk *walk, struct caller *caller)
{
    struct vp_module *module = caller->mapping.module;
    size_t file_offset = offset_in(&caller->mapping, caller->pc);
    if (!vp_module_starts_context(module, file_offset, caller->flags) &&
        !(may_be_planted(walk) && walk->rule.return_address.kind != VP_PLACE_IN_REGISTER &&
          vp_module_is_entry(module, file_offset, caller->flags)))
        return VP_WALK_BAD_RETURN;
    caller->flags &= ~VP_WALK_AFTER_CALL;
    caller->rule = (struct vp_rule){.kind = VP_RULE_ROOT};
    return GO_ON;
}

/* A rule that was read from an epilogue's pop supposes only that calls return. Had the code run on
 * into the next function, that would pop nothing but what it has pushed. */
static bool is_doubtful(const struct vp_rule *rule)
{
    return (rule->flags & VP_RULE_SWITCHES) ||
           ((rule->flags & VP_RULE_GUESS) && rule->return_address.kind != VP_PLACE_AT_CFA);
}

/* A doubtful rule must lead to a direct call of the function that it leaves. */
static int check_call(const struct walk *walk, const struct caller *caller)
{
    bool switches = walk->rule.flags & VP_RULE_SWITCHES;
    const struct vp_module *module = caller->mapping.module;
    uint64_t target;
    if (vp_module_call_before(module, offset_in(&caller->mapping, caller->pc), caller->flags,
                              &target) != VP_CALL_DIRECT)
        return VP_WALK_NO_RULE;
    size_t reach = switches ? LARGEST_SWITCH : LARGEST_FUNCTION;
    bool fits =
        module == walk->mapping.module &&
        vp_module_lies_after(module, target, offset_in(&walk->mapping, walk->state->pc), reach);
    return fits ? GO_ON : VP_WALK_BAD_RETURN;
}

static inline int check_caller(const struct walk *walk, struct caller *caller)
{
    bool doubtful = is_doubtful(&walk->rule);
    if (!caller->pc)
        return may_be_planted(walk) ? VP_WALK_WHOLE : VP_WALK_BAD_RETURN;
    caller->mapping = walk->mapping;
    if (!find_mapping(walk, caller->pc, &caller->mapping))
        return doubtful ? VP_WALK_BAD_RETURN : VP_WALK_NO_MAPPING;
    struct vp_module *module = caller->mapping.module;
    if (!module) {
        caller->rule = (struct vp_rule){0};
        return doubtful ? VP_WALK_NO_CODE : GO_ON;
    }

    if (!vp_module_return_rule(module, offset_in(&caller->mapping, caller->pc), caller->flags,
                               &caller->rule))
        return check_planted(walk, caller);
    if (caller->rule.kind != VP_RULE_SIGNAL)
        return doubtful ? check_call(walk, caller) : GO_ON;
    caller->flags &= ~VP_WALK_AFTER_CALL;
    return GO_ON;
}

static inline void enter_caller(struct walk *walk, const struct caller *caller)
{
    struct vp_walk_state *state = walk->state;
    const struct vp_rule *rule = &walk->rule;
    uint32_t known = state->known & walk->machine->callee_saved;
    uint64_t values[VP_RULE_MAX_PLACES];

    for (size_t i = 0; i < rule->place_count; i++) {
        struct vp_place place = rule->places[i];
        values[i] = state->regs[place.reg];
        if (fetch(walk, place, caller->cfa, &values[i]) == GO_ON)
            known |= 1U << place.reg;
        /* CFI goes on naming a slot after its pop, when the register has the value again. */
        else if (place.kind != VP_PLACE_AT_CFA ||
                 caller->cfa + place.offset >= state->regs[walk->machine->sp])
            known &= ~(1U << place.reg);
    }
    for (size_t i = 0; i < rule->place_count; i++)
        state->regs[rule->places[i].reg] = values[i];

    state->known = known | 1U << walk->machine->sp;
    state->regs[walk->machine->sp] = caller->cfa;
    state->pc = caller->pc;
    state->flags = caller->flags;
    walk->mapping = caller->mapping;
    walk->rule = caller->rule;
}

int vp_walk_follow_rule(struct walk *walk)
{
    struct caller caller;
    int end = find_caller(walk, &caller);
    if (end == GO_ON)
        end = check_caller(walk, &caller);
    if (end == GO_ON)
        enter_caller(walk, &caller);
    return end;
}

static int leave_frame(struct walk *walk)
{
    int end = vp_walk_follow_rule(walk);
    if (end == GO_ON || end == VP_WALK_WHOLE)
        return end;
    if (walk->rule.flags & VP_RULE_SWITCHES)
        return VP_WALK_WHOLE;
    /* On the other machines a table names its function's bounds, so a short copy is no doubt. */
    bool in_doubt = end != (int)walk->beyond_copy || walk->state->arch == VP_ARCH_ARM;
    if (in_doubt &&
        vp_module_reconsider(walk->mapping.module, offset_in(&walk->mapping, walk->state->pc),
                             walk->state->flags, &walk->rule))
        return vp_walk_follow_rule(walk);
    /* A function that never returns may have saved no return address, though it calls. */
    struct vp_place place = walk->rule.return_address;
    return (walk->state->flags & VP_WALK_AFTER_CALL) && place.kind == VP_PLACE_IN_REGISTER &&
                   place.base == walk->machine->link
               ? VP_WALK_RETURN_DROPPED
               : end;
}

void vp_walk_find_own_rule(struct walk *walk)
{
    struct vp_walk_state *state = walk->state;
    if (!walk->mapping.module)
        return;
    vp_module_rule(walk->mapping.module, offset_in(&walk->mapping, state->pc), state->flags,
                   &walk->rule);
    if (walk->rule.flags & VP_RULE_THUMB)
        state->flags |= VP_WALK_THUMB;
}

static int leave_signal_frame(struct walk *walk)
{
    const struct vp_machine *machine = walk->machine;
    uint64_t sp = walk->state->regs[machine->sp];
    struct vp_walk_state interrupted = {.arch = walk->state->arch};
    for (size_t i = 0; i < machine->signal.count; i++) {
        uint64_t value;
        int end = read_stack(walk, sp + walk->rule.cfa_offset + i * machine->word_size, &value);
        if (end != GO_ON)
            return end;
        set_register(&interrupted, machine->signal.regs[i], value);
    }
    if (!find_mapping(walk, interrupted.pc, &walk->mapping))
        return VP_WALK_NO_MAPPING;
    *walk->state = interrupted;
    vp_walk_find_own_rule(walk);
    /* On its own stack, interrupted code lies just above the signal's frame. Of another, no copy of
     * any size holds a byte, and only what the registers tell is left. */
    uint64_t other_sp = interrupted.regs[machine->sp];
    if (other_sp - sp > UINT16_MAX ||
        (!walk->stack.filled && other_sp - walk->stack.runtime_addr > walk->stack.size)) {
        walk->stack = (struct vp_walk_stack){other_sp, walk->stack.bytes};
        walk->beyond_copy = VP_WALK_SIGNAL_STACK;
    }
    return GO_ON;
}

int vp_walk_step(struct walk *walk)
{
    if (!walk->mapping.module)
        return walk->mapping.generated && walk->machine && walk->machine->word_size == 8
                   ? vp_walk_leave_generated(walk)
                   : VP_WALK_NO_CODE;
    if ((walk->rule.flags & VP_RULE_AFTER_CLONE) && is_known(walk->state, 0) &&
        !walk->state->regs[0])
        return VP_WALK_WHOLE;
    switch (walk->rule.kind) {
    case VP_RULE_FRAME:
        return walk->rule.flags & VP_RULE_CONDITIONAL ? vp_walk_leave_conditional(walk)
                                                      : leave_frame(walk);
    case VP_RULE_ROOT:
        return VP_WALK_WHOLE;
    case VP_RULE_SIGNAL:
        return leave_signal_frame(walk);
    case VP_RULE_DROPPED:
        return VP_WALK_RETURN_DROPPED;
    default:
        return VP_WALK_NO_RULE;
    }
}

/* Moves on to the mapping of a return address, if that has been returned to before. */
static const struct vp_cached_rule *enter_known_mapping(struct walk *walk, uint64_t runtime_addr,
                                                        bool thumb)
{
    struct vp_walk_mapping mapping = {0};
    if (!find_mapping(walk, runtime_addr, &mapping) || !mapping.module)
        return NULL;
    const struct vp_cached_rule *rule = vp_rule_cache_known_return(
        &mapping.module->cache, offset_in(&mapping, runtime_addr), thumb);
    if (rule)
        walk->mapping = mapping;
    return rule;
}

/* A frame that follow_plain_rules() has left without yet restoring the registers that it saved. */
struct passed_frame {
    const struct vp_cached_rule *rule;
    uintptr_t top; /* its CFA, as an index into the stack */
};

/* Restores the `wanted` registers, each from the outermost frame that saved it. */
INLINED void restore_registers(struct vp_walk_state *state, const uint8_t *bytes,
                               const struct passed_frame *passed, const struct passed_frame *end,
                               uint32_t wanted, size_t word_size)
{
    while (wanted && end-- != passed) {
        uint32_t found = end->rule->restores & wanted;
        wanted &= ~found;
        for (const struct vp_place *place = end->rule->rule.places; found; place++) {
            if (found >> place->reg & 1)
                state->regs[place->reg] = word_at(bytes, end->top + place->offset, word_size);
            found &= ~(1U << place->reg);
        }
    }
}

/* Nearly all frames are met again and again, and have plain rules. This goes through a run of them
 * as vp_walk_step() would, but in machine-sized arithmetic, without copying rules, and reading a
 * saved register only when it is needed. It leaves whatever is unusual to that, and returns the end
 * of the frames that it wrote. */
INLINED struct vp_walk_frame *follow_plain_rules(struct walk *walk, struct vp_walk_frame *frame,
                                                 const struct vp_walk_frame *limit,
                                                 size_t word_size)
{
    struct vp_walk_state *state = walk->state;
    const struct vp_rule_cache *cache = &walk->mapping.module->cache;
    const uint8_t *bytes = walk->stack.bytes;
    const uintptr_t base = walk->stack.runtime_addr, last = walk->stack.size - word_size;
    const unsigned sp_reg = walk->machine->sp, kept = walk->machine->callee_saved;
    uintptr_t start = walk->mapping.runtime_start, length = walk->mapping.runtime_end - start;
    uintptr_t bias = walk->mapping.file_offset - start;
    uintptr_t sp = state->regs[sp_reg];
    uint32_t unrestored = 0;
    const struct vp_cached_rule *rule = vp_rule_cache_known_return(
        cache, (uintptr_t)state->pc + bias, state->flags & VP_WALK_THUMB);

    struct passed_frame passed[MAX_PASSED_FRAMES], *next_passed = passed;
    if (limit - frame > MAX_PASSED_FRAMES)
        limit = frame + MAX_PASSED_FRAMES;
    while (rule && rule->plain && frame < limit) {
        unsigned cfa_reg = rule->rule.cfa_reg;
        if (cfa_reg != sp_reg) {
            if (!((state->known | unrestored) & kept & 1U << cfa_reg))
                break;
            restore_registers(state, bytes, passed, next_passed, unrestored & 1U << cfa_reg,
                              word_size);
        }
        uintptr_t cfa = (cfa_reg == sp_reg ? sp : state->regs[cfa_reg]) + rule->rule.cfa_offset;
        uintptr_t top = cfa - base, index = top + rule->rule.return_address.offset;
        if (cfa <= sp || top > last + word_size || top < rule->depth || index > last)
            break;

        uintptr_t caller_pc = word_at(bytes, index, word_size);
        unsigned thumb = word_size == 4 ? caller_pc & 1 : 0;
        caller_pc -= thumb;
        const struct vp_cached_rule *next;
        if (caller_pc - start < length) {
            next = vp_rule_cache_known_return(cache, caller_pc + bias, thumb);
        } else if ((next = enter_known_mapping(walk, caller_pc, thumb))) {
            cache = &walk->mapping.module->cache;
            start = walk->mapping.runtime_start;
            length = walk->mapping.runtime_end - start;
            bias = walk->mapping.file_offset - start;
        }
        if (!next)
            break;

        *next_passed++ = (struct passed_frame){rule, top};
        unrestored |= rule->restores;
        sp = cfa;
        *frame++ = (struct vp_walk_frame){caller_pc + bias, walk->mapping.binary,
                                          VP_WALK_AFTER_CALL | thumb * VP_WALK_THUMB};
        rule = next;
    }
    if (next_passed != passed) {
        restore_registers(state, bytes, passed, next_passed, unrestored, word_size);
        state->known =
            ((state->known | unrestored) & kept) | next_passed[-1].rule->restores | 1U << sp_reg;
        state->regs[sp_reg] = sp;
        state->pc = (uintptr_t)frame[-1].file_offset - bias;
        state->flags = frame[-1].flags;
        walk->rule = rule->rule;
    }
    return frame;
}

static struct vp_walk_frame *write_frames(struct walk *walk, struct vp_walk_frame *frame,
                                          const struct vp_walk_frame *limit)
{
    const struct vp_walk_state *state = walk->state;
    *frame++ = (struct vp_walk_frame){
        .file_offset = state->pc - walk->mapping.runtime_start + walk->mapping.file_offset,
        .binary = walk->mapping.binary,
        .flags = state->flags,
    };
    if (!walk->mapping.module || !(state->flags & VP_WALK_AFTER_CALL) || walk->stack.size < 8 ||
        !is_known(state, walk->machine->sp))
        return frame;
    if (state->arch == VP_ARCH_ARM)
        return follow_plain_rules(walk, frame, limit, 4);
    return sizeof(uintptr_t) == 8 ? follow_plain_rules(walk, frame, limit, 8) : frame;
}

enum vp_walk_end vp_walk(const struct vp_walk_space *space, const struct vp_walk_stack *stack,
                         struct vp_walk_state *state, struct vp_walk_frame *frames,
                         size_t *frame_count)
{
    struct walk walk = {
        .machine = vp_machine_of(state->arch),
        .space = space,
        .stack = *stack,
        .beyond_copy = stack->filled ? VP_WALK_COPY_TOO_SMALL : VP_WALK_UNTOUCHED_PAGE,
        .state = state,
    };
    walk.stack.bytes = vp_reader_make(stack->bytes, stack->size).at;
    *frame_count = 0;
    if (!find_mapping(&walk, state->pc, &walk.mapping))
        return VP_WALK_NO_MAPPING;
    if (!walk.machine)
        walk.mapping.module = NULL;
    vp_walk_find_own_rule(&walk);

    struct vp_walk_frame *next = frames, *limit = frames + VP_WALK_MAX_FRAMES;
    int end = GO_ON;
    while (end == GO_ON) {
        next = write_frames(&walk, next, limit);
        end = next < limit ? vp_walk_step(&walk) : VP_WALK_TOO_DEEP;
    }
    *frame_count = next - frames;
    return end;
}
