#include "vp-unwinder.h"

#include "vp-peek.h"
#include "vp-system.h"
#include "vp-time.h"
#include "vp-walk-memo.h"

#define MAPS_READ_INTERVAL VP_SECOND
/* No code lies below this. */
#define NULL_PAGE_END 4096

struct vp_unwinder {
    bool walks;
    struct vp_tasks *tasks;
    struct vp_kernel *kernel;
    struct vp_stack_size *stack_sizes;
    struct vp_walk_memo *memo; /* of stacks that recur; made for the first */

    /* The sample at hand. */
    bool recurs; /* it is a wait or a call, whose stack will come again */
    struct vp_process *process;
    struct vp_walk_state state;
    size_t frame_count, kernel_frame_count;
    uint32_t sp;
    struct vp_known_frames known;
    struct vp_walk_frame frames[VP_MAX_KERNEL_FRAMES + VP_WALK_MAX_FRAMES];
    uint8_t peeked_stack[VP_MAX_STACK_SIZE];
};

struct vp_unwinder *vp_unwinder_new(bool walks, struct vp_tasks *tasks, struct vp_kernel *kernel,
                                    struct vp_stack_size *stack_sizes)
{
    struct vp_unwinder *unwinder = VP_NEW(struct vp_unwinder);
    unwinder->walks = walks;
    unwinder->tasks = tasks;
    unwinder->kernel = kernel;
    unwinder->stack_sizes = stack_sizes;
    return unwinder;
}

void vp_unwinder_free(struct vp_unwinder *unwinder)
{
    if (unwinder)
        free(unwinder->memo);
    free(unwinder);
}

static void take_kernel_chain(struct vp_unwinder *unwinder, struct vp_reader *body)
{
    struct vp_reader chain = vp_reader_sub(body, vp_reader_u64(body) * sizeof(uint64_t));
    unwinder->frame_count = vp_kernel_chain(unwinder->kernel, chain, unwinder->frames);
}

/* False if the sample has none, blank ones, or those of a 32-bit program on a 64-bit machine. */
static inline bool take_registers(struct vp_unwinder *unwinder, struct vp_reader *body,
                                  uint64_t mask)
{
    uint64_t abi = vp_reader_u64(body);
    if (abi != (sizeof(long) == 4 ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64))
        return false;
    const uint8_t *values =
        vp_reader_bytes(body, (size_t)__builtin_popcountll(mask) * sizeof(uint64_t));
    return values && vp_walk_state_from_perf(&unwinder->state, VP_NATIVE_ARCH, mask, values) &&
           vp_walk_state_sp(&unwinder->state) != 0;
}

static struct vp_walk_stack take_stack(struct vp_reader *body, uint64_t sp)
{
    struct vp_reader copy = vp_reader_sub(body, vp_reader_u64(body));
    size_t asked = vp_reader_left(&copy);
    uint64_t copied = asked ? vp_reader_u64(body) : 0;
    return (struct vp_walk_stack){sp, copy.at, (size_t)VP_MIN(copied, asked),
                                  .filled = asked && copied >= asked};
}

static bool find_mapping(void *data, uint64_t runtime_addr, struct vp_walk_mapping *found)
{
    struct vp_unwinder *unwinder = data;
    struct vp_walk_mapping *mapping = vp_space_find(&unwinder->process->space, runtime_addr);
    if (!mapping)
        return false;
    if (!mapping->module)
        mapping->module = vp_binaries_module(unwinder->tasks->binaries, mapping->binary);
    *found = *mapping;
    return true;
}

struct vp_walk_space vp_unwinder_space(struct vp_unwinder *unwinder, struct vp_process *process)
{
    unwinder->process = process;
    return (struct vp_walk_space){find_mapping, unwinder};
}

static void add_unwalked_frame(struct vp_unwinder *unwinder, uint64_t runtime_addr)
{
    const struct vp_walk_mapping *mapping = vp_space_find(&unwinder->process->space, runtime_addr);
    struct vp_walk_frame *frame = &unwinder->frames[unwinder->frame_count++];
    if (mapping)
        *frame = (struct vp_walk_frame){
            runtime_addr - mapping->runtime_start + mapping->file_offset, mapping->binary};
    else
        *frame =
            (struct vp_walk_frame){runtime_addr, vp_binaries_named(unwinder->tasks->binaries,
                                                                   VP_BINARY_UNKNOWN, "[unknown]")};
}

/* Other samples seldom meet one instruction twice, so their walks are not worth remembering. */
static enum vp_walk_end walk_here(struct vp_unwinder *unwinder, const struct vp_walk_stack *stack,
                                  size_t *count)
{
    struct vp_walk_space space = {find_mapping, unwinder};
    struct vp_walk_frame *frames = unwinder->frames + unwinder->frame_count;
    if (!unwinder->recurs)
        return vp_walk(&space, stack, &unwinder->state, frames, count);
    if (!unwinder->memo && !(unwinder->memo = vp_walk_memo_new()))
        vp_out_of_memory();
    uint64_t space_id = unwinder->process->space_id;
    unwinder->known = vp_walk_recall(unwinder->memo, space_id, stack, &unwinder->state);
    if (unwinder->known.count)
        return VP_WALK_WHOLE;
    if (vp_walk_memo_is_full(unwinder->memo))
        VP_EACH_THREAD (thread, unwinder->tasks)
            vp_wait_keep_frames(&thread->wait);
    return vp_walk_and_learn(unwinder->memo, space_id, &space, stack, &unwinder->state, frames,
                             count);
}

/* A thread at a door of the heap's hooks has just called the function that the door stands for. The
 * doors' mapping is anonymous, so its offsets are addresses. */
static void leave_door(struct vp_process *process, struct vp_walk_state *state)
{
    const struct vp_walk_mapping *mapping = vp_space_find(&process->space, state->pc);
    uint64_t function = state->pc - process->hooking.door_distance;
    if (mapping && mapping->file_offset == mapping->runtime_start &&
        vp_space_find(&process->space, function))
        state->pc = function;
}

static enum vp_walk_end walk(struct vp_unwinder *unwinder, const struct vp_walk_stack *stack)
{
    if (!VP_CAN_WALK && unwinder->process->hooking.door_distance)
        leave_door(unwinder->process, &unwinder->state);
    uint64_t pc = unwinder->state.pc;
    if (pc < NULL_PAGE_END && vp_walk_state_undo_call(&unwinder->state, stack)) {
        add_unwalked_frame(unwinder, pc);
        unwinder->recurs = false; /* whose walks are remembered by their first frame */
        pc = unwinder->state.pc;
    }
    unwinder->sp = (uint32_t)stack->runtime_addr;
    size_t count = 0;
    enum vp_walk_end end = VP_WALK_DEFERRED;
    if (VP_CAN_WALK && unwinder->walks)
        end = walk_here(unwinder, stack, &count);
    unwinder->frame_count += count;
    if (!count && !unwinder->known.count) {
        add_unwalked_frame(unwinder, pc);
        unwinder->frames[unwinder->frame_count - 1].flags =
            unwinder->state.flags & VP_WALK_AFTER_CALL;
    }
    return end;
}

/* Keeps for the host only what lies between the last frame and the end of the stack. Returns how
 * deep that is, or 0. */
static uint64_t leave_rest(struct vp_unwinder *unwinder, struct vp_thread *thread,
                           struct vp_walk_stack stack, struct vp_sample *sample)
{
    uint64_t depth = vp_stack_depth(thread, stack.runtime_addr, sample->time);
    if (depth && depth <= stack.size) {
        stack.size = (size_t)depth;
        stack.filled = false;
    }
    uint64_t sp = vp_walk_state_sp(&unwinder->state);
    size_t walked = (size_t)VP_MIN(vp_growth(stack.runtime_addr, sp), stack.size);
    sample->state = &unwinder->state;
    sample->stack_end = depth ? stack.runtime_addr + depth : 0;
    sample->stack = (struct vp_walk_stack){stack.runtime_addr + walked, stack.bytes + walked,
                                           stack.size - walked, stack.filled};
    return depth;
}

static bool has_rest(enum vp_walk_end end)
{
    return end != VP_WALK_WHOLE && end != VP_WALK_TOO_DEEP && end != VP_WALK_SIGNAL_STACK;
}

static void walk_or_leave(struct vp_unwinder *unwinder, struct vp_thread *thread,
                          struct vp_walk_stack stack, struct vp_sample *sample)
{
    sample->end = walk(unwinder, &stack);
    if (has_rest(sample->end)) {
        uint64_t depth = leave_rest(unwinder, thread, stack, sample);
        if (sample->stack.filled &&
            (sample->end == VP_WALK_COPY_TOO_SMALL || sample->end == VP_WALK_DEFERRED))
            vp_stack_size_outgrown(unwinder->stack_sizes, unwinder->tasks, thread, stack.size,
                                   depth);
    }

    /* A copy that all threads share may be larger than this one's own would be. */
    uint64_t used = vp_growth(stack.runtime_addr, vp_walk_state_sp(&unwinder->state)) +
                    (sample->state ? sample->stack.size : 0);
    if (unwinder->stack_sizes->shared && used > vp_stack_size_of(unwinder->stack_sizes, thread) &&
        used <= stack.size && (sample->end == VP_WALK_WHOLE || !sample->stack.filled))
        vp_stack_size_outgrown(unwinder->stack_sizes, unwinder->tasks, thread, stack.size, used);
}

static void settle_maps(struct vp_tasks *tasks, struct vp_process *process, uint64_t time)
{
    if (!process->maps_in_doubt ||
        (process->maps_read_at && time < process->maps_read_at + MAPS_READ_INTERVAL))
        return;
    process->maps_in_doubt = false;
    process->maps_read_at = time;
    vp_tasks_read_maps(tasks, time, process);
}

static void hand_over(const struct vp_unwinder *unwinder, struct vp_sample *sample)
{
    sample->frames = unwinder->frames;
    sample->frame_count = unwinder->frame_count;
    sample->known = unwinder->known;
}

void vp_unwinder_walk_call(struct vp_unwinder *unwinder, struct vp_thread *thread,
                           const struct vp_walk_state *state, struct vp_walk_stack stack,
                           struct vp_sample *sample)
{
    settle_maps(unwinder->tasks, unwinder->process = thread->process, sample->time);
    unwinder->frame_count = unwinder->known.count = 0;
    unwinder->recurs = true;
    unwinder->state = *state;
    if (has_rest(sample->end = walk(unwinder, &stack)))
        leave_rest(unwinder, thread, stack, sample);
    hand_over(unwinder, sample);
}

void vp_unwinder_unwind(struct vp_unwinder *unwinder, struct vp_record *record,
                        const struct vp_open_event *origin, uint64_t ip, struct vp_thread *thread,
                        struct vp_sample *sample)
{
    struct vp_process *process = unwinder->process = thread->process;
    bool in_user = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    settle_maps(unwinder->tasks, process, record->time);

    unwinder->frame_count = unwinder->known.count = 0;
    unwinder->recurs = origin->off_cpu;
    if (origin->has_chain)
        take_kernel_chain(unwinder, &record->body);
    if ((origin->has_chain || (origin->off_cpu && !origin->peeked)) && !in_user &&
        !unwinder->frame_count)
        unwinder->frame_count =
            vp_kernel_chain(unwinder->kernel, vp_reader_make(&ip, sizeof ip), unwinder->frames);

    unwinder->kernel_frame_count = unwinder->frame_count;

    /* Programs outside our pid namespace all have the pid of the idle thread. */
    if (process->is_kernel_thread && !in_user) {
        sample->end = VP_WALK_WHOLE;
    } else if (origin->off_cpu ? take_registers(unwinder, &record->body, VP_SWITCH_REGISTER_MASK)
                               : take_registers(unwinder, &record->body, VP_REGISTER_MASK)) {
        walk_or_leave(unwinder, thread,
                      take_stack(&record->body, vp_walk_state_sp(&unwinder->state)), sample);
    } else {
        sample->end = VP_WALK_NO_REGISTERS;
        if (!unwinder->frame_count)
            add_unwalked_frame(unwinder, ip);
    }
    hand_over(unwinder, sample);
}

static uint32_t hash_frames(uint32_t hash, const struct vp_walk_frame *frames, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = hash * 0x9e3779b1U + (uint32_t)frames[i].file_offset;
    return hash;
}

uint32_t vp_unwinder_place(const struct vp_unwinder *unwinder)
{
    size_t first = unwinder->kernel_frame_count;
    uint32_t hash = hash_frames(unwinder->walks ? 0 : unwinder->sp, unwinder->frames + first,
                                unwinder->frame_count - first);
    return hash_frames(hash, unwinder->known.frames, unwinder->known.count);
}

static struct vp_walk_stack peek_stack(struct vp_unwinder *unwinder, struct vp_thread *thread,
                                       uint64_t sp, uint64_t time)
{
    uint64_t depth = vp_stack_depth(thread, sp, time);
    uint32_t most = unwinder->stack_sizes->fixed ? unwinder->stack_sizes->fixed : VP_MAX_STACK_SIZE;
    size_t size = vp_peek_memory(thread->entry.id, sp, unwinder->peeked_stack,
                                 (size_t)VP_MIN(depth ? depth : VP_FIRST_STACK_SIZE, most));
    return (struct vp_walk_stack){sp, unwinder->peeked_stack, size, .filled = size != depth};
}

uint64_t vp_unwinder_peek(struct vp_unwinder *unwinder, struct vp_thread *thread,
                          const struct vp_clock *clock, struct vp_sample *sample)
{
    struct vp_process *process = unwinder->process = thread->process;
    uint64_t sp_and_pc[2];
    enum vp_peek peek = process->is_kernel_thread
                            ? VP_PEEK_FAILED
                            : vp_peek_registers(thread->entry.id, &sp_and_pc[0], &sp_and_pc[1]);
    struct vp_walk_stack stack = {0};
    if (peek == VP_PEEK_ASLEEP)
        stack = peek_stack(unwinder, thread, sp_and_pc[0], sample->time);
    uint64_t time = vp_clock_now(clock);

    unwinder->frame_count = unwinder->known.count = 0;
    if (peek == VP_PEEK_ASLEEP &&
        vp_walk_state_from_perf(&unwinder->state, VP_NATIVE_ARCH, VP_SP_AND_PC_MASK, sp_and_pc)) {
        settle_maps(unwinder->tasks, process, sample->time);
        walk_or_leave(unwinder, thread, stack, sample);
    } else {
        const char *name = peek == VP_PEEK_READY ? "[ready to run]" : "[unknown]";
        sample->end = VP_WALK_NO_REGISTERS;
        unwinder->frames[unwinder->frame_count++] = (struct vp_walk_frame){
            .binary = vp_binaries_named(unwinder->tasks->binaries, VP_BINARY_UNKNOWN, name)};
    }
    hand_over(unwinder, sample);
    return time;
}
