#include "vp-skeleton.h"

#include "vp-walk-private.h"

enum {
    LOWEST_CODE = 4096,
    USUAL_STACK_LIMIT = 8 << 20,
    ZERO_BITS = 32,
    /* A first return address is planted no further below the end of a stack's memory. */
    PLANTED_WORDS = 4,
};

struct sieve {
    struct walk walk; /* only to find mappings */
    uint64_t copy_end, stack_end;
};

static bool could_be_text(uint32_t word)
{
    for (int i = 0; i < 4; i++, word >>= 8)
        if ((word & 0xff) < ' ' || (word & 0xff) > '~')
            return false;
    return true;
}

/* Among 32-bit values, data falls into code by chance: "1bPG" lies in the robot's libc. */
static bool is_chance(const struct vp_walk_mapping *mapping, uint32_t value)
{
    uint64_t target;
    unsigned flags = VP_WALK_AFTER_CALL | (value & 1 ? VP_WALK_THUMB : 0);
    return mapping->generated ||
           (mapping->module && could_be_text(value) &&
            vp_module_call_before(mapping->module, offset_in(mapping, value & ~1U), flags,
                                  &target) == VP_CALL_NONE);
}

/* What is kept of a value, which may be a pointer into the stack from `lowest` up. */
INLINED uint64_t sift(struct sieve *sieve, uint64_t value, uint64_t lowest, size_t word_size)
{
    struct walk *walk = &sieve->walk;
    if (value < LOWEST_CODE)
        return VP_SKELETON_BLANK;
    uint64_t code =
        walk->state->arch == VP_ARCH_AARCH64 ? vp_walk_strip_signature(walk, value) : value;
    if (find_mapping(walk, code, &walk->mapping) &&
        (word_size == 8 || !is_chance(&walk->mapping, (uint32_t)code)))
        return code;
    if (value < lowest || value > sieve->stack_end || value % word_size)
        return VP_SKELETON_BLANK;
    /* A walk that follows a pointer past the copy ends there, however far past it is. */
    return value <= sieve->copy_end ? value : sieve->copy_end + VP_SKELETON_MAX_SIZE;
}

static void take_registers(struct sieve *sieve, struct vp_walk_state *kept)
{
    const struct vp_machine *machine = sieve->walk.machine;
    const struct vp_walk_state *state = sieve->walk.state;
    uint64_t sp = state->regs[machine->sp];
    /* A loop that probes a new frame's pages counts the CFA from the frame's far end. */
    uint64_t lowest = sp > VP_SKELETON_MAX_SIZE ? sp - VP_SKELETON_MAX_SIZE : 0;
    *kept = (struct vp_walk_state){state->arch, state->flags, state->pc, state->known};
    for (unsigned reg = 0; reg < VP_REG_COUNT; reg++) {
        /* These tell a thread or coroutine that has no caller. */
        bool zero_tells = reg == 0 || reg == machine->link;
        if (!is_known(state, reg) || (zero_tells && !state->regs[reg]))
            continue;
        kept->regs[reg] =
            reg == machine->sp ? sp : sift(sieve, state->regs[reg], lowest, machine->word_size);
    }
}

static uint64_t first_return_place(uint64_t runtime_addr, size_t word_size)
{
    return ((runtime_addr + word_size - 1) & ~(uint64_t)(word_size - 1)) | word_size;
}

INLINED void take_bones(struct sieve *sieve, struct vp_skeleton *skeleton, const uint8_t *bytes,
                        size_t word_size)
{
    uint64_t sp = vp_walk_state_sp(&skeleton->state);
    uint64_t places_from = first_return_place(sp, word_size);
    uint32_t *zeros = &skeleton->zeros;
    for (size_t index = -sp % word_size; index + word_size <= skeleton->size; index += word_size) {
        uint64_t runtime_addr = sp + index, value = word_at(bytes, index, word_size);
        if (value || !(runtime_addr & word_size)) {
            value = sift(sieve, value, runtime_addr, word_size);
        } else if (sieve->stack_end - runtime_addr > PLANTED_WORDS * word_size) {
            uint64_t place = (runtime_addr - places_from) / (2 * word_size);
            *zeros |= place < ZERO_BITS ? 1U << place : 0;
            continue;
        }
        if (value == VP_SKELETON_BLANK)
            continue;
        struct vp_bone *bone = &skeleton->bones[skeleton->bone_count++];
        *bone = (struct vp_bone){runtime_addr, value};
        zeros = &bone->zeros;
        places_from = first_return_place(runtime_addr + word_size, word_size);
    }
}

bool vp_skeleton_take(struct vp_skeleton *skeleton, const struct vp_walk_space *space,
                      const struct vp_walk_state *state, const struct vp_walk_stack *stack,
                      uint64_t stack_end)
{
    const struct vp_machine *machine = vp_machine_of(state->arch);
    if (!machine)
        return false;
    struct vp_walk_state whole = *state;
    uint64_t sp = vp_walk_state_sp(state), below_sp = sp - stack->runtime_addr;
    size_t size = below_sp < stack->size ? stack->size - (size_t)below_sp : 0;
    const uint8_t *bytes = size ? stack->bytes + below_sp : NULL;
    skeleton->size = size < VP_SKELETON_MAX_SIZE ? size : VP_SKELETON_MAX_SIZE;
    skeleton->filled = stack->filled;
    skeleton->zeros = 0;
    skeleton->bone_count = 0;

    struct sieve sieve = {
        .walk = {.machine = machine, .space = space, .state = &whole},
        .copy_end = sp + skeleton->size,
        .stack_end = stack_end ? stack_end : sp + USUAL_STACK_LIMIT,
    };
    take_registers(&sieve, &skeleton->state);
    if (machine->word_size == 4)
        take_bones(&sieve, skeleton, bytes, 4);
    else
        take_bones(&sieve, skeleton, bytes, 8);
    return true;
}

struct flesh {
    uint8_t *bytes;
    uint64_t runtime_addr;
    size_t size, word_size;
};

static void put_word(const struct flesh *flesh, uint64_t runtime_addr, uint64_t value)
{
    uint64_t index = runtime_addr - flesh->runtime_addr;
    if (index < flesh->size && flesh->size - index >= flesh->word_size)
        memcpy(flesh->bytes + index, &value, flesh->word_size);
}

static void put_zeros(const struct flesh *flesh, uint64_t runtime_addr, uint32_t zeros)
{
    uint64_t first = first_return_place(runtime_addr, flesh->word_size);
    for (; zeros; zeros &= zeros - 1)
        put_word(flesh, first + 2 * flesh->word_size * (unsigned)__builtin_ctz(zeros), 0);
}

struct vp_walk_stack vp_skeleton_flesh_out(const struct vp_skeleton *skeleton,
                                           uint8_t bytes[VP_SKELETON_MAX_SIZE])
{
    const struct vp_machine *machine = vp_machine_of(skeleton->state.arch);
    uint64_t sp = vp_walk_state_sp(&skeleton->state);
    if (!machine)
        return (struct vp_walk_stack){sp, bytes};
    struct flesh flesh = {bytes, sp, skeleton->size, machine->word_size};
    memset(bytes, 0, flesh.size);
    for (size_t index = -sp % flesh.word_size; index < flesh.size; index += flesh.word_size)
        bytes[index] = VP_SKELETON_BLANK;

    put_zeros(&flesh, sp, skeleton->zeros);
    for (size_t i = 0; i < skeleton->bone_count; i++) {
        const struct vp_bone *bone = &skeleton->bones[i];
        put_word(&flesh, bone->runtime_addr, bone->value);
        put_zeros(&flesh, bone->runtime_addr + flesh.word_size, bone->zeros);
    }
    return (struct vp_walk_stack){sp, bytes, flesh.size, skeleton->filled};
}
