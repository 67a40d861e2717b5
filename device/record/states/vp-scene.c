/* The function that called the scheduler tells a thread that was put off from one that went to
 * sleep. The registers are the program's, as it entered the kernel: if that was by a system call,
 * they hold its arguments. Its number is in a register on ARM; on x86-64 the kernel has overwritten
 * that, and the chain or the code must tell. */
#include "vp-scene.h"

#include "vp-peek.h"
#include "vp-system.h"

#include <errno.h>
#include <fnmatch.h>
#include <linux/perf_event.h>

#define IS_X86 (VP_NATIVE_ARCH == VP_ARCH_X86_64)

/* Places among the registers of VP_SWITCH_REGISTER_MASK. */
#if defined(__arm__)
enum {
    NUMBER = 5,
    SP = 8,
    PC = 10
};
static const uint8_t ARGUMENTS[VP_CALL_ARGUMENTS] = {0, 1, 2, 3, 4};
#elif defined(__aarch64__)
enum {
    NUMBER = 8,
    SP = 31,
    PC = 32
};
static const uint8_t ARGUMENTS[VP_CALL_ARGUMENTS] = {0, 1, 2, 3, 4};
#else
enum {
    NUMBER = 0,
    SP = 7,
    PC = 8
};
static const uint8_t ARGUMENTS[VP_CALL_ARGUMENTS] = {5, 4, 3, 11, 9};
#endif

enum {
    X86_RCX = 2,
    /* On ARM only the scheduler's caller matters. */
    CHAIN_ENTRIES = IS_X86 ? VP_MAX_KERNEL_FRAMES : 6,
    KNOWN_CHAINS = 512,
};

struct chain {
    unsigned long hash;
    enum vp_stance stance;
    const struct vp_system_call *call; /* on x86-64, if the chain names it */
};

struct vp_scene_reader {
    struct vp_kernel *kernel;
    struct vp_binaries *binaries;
    struct vp_scene scene; /* kept, to spare zeroing it */
    struct chain chains[KNOWN_CHAINS];
};

struct vp_scene_reader *vp_scene_reader_new(struct vp_kernel *kernel, struct vp_binaries *binaries)
{
    struct vp_scene_reader *reader = VP_NEW(struct vp_scene_reader);
    reader->kernel = kernel;
    reader->binaries = binaries;
    return reader;
}

static bool matches_any(const char *name, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

enum vp_stance vp_scene_judge_function(const char *name)
{
    static const char *const SCHEDULER[] = {
        "schedule", "__schedule",      "__schedule.*",         "__sched_text_start",
        "*perf_*",  "context_switch*", "prepare_task_switch*", NULL};
    static const char *const PREEMPTING[] = {"*preempt_schedule*",
                                             "*cond_resched*",
                                             "*sched_yield*",
                                             "yield*",
                                             "*work_pending",
                                             "*work_resched",
                                             "do_notify_resume",
                                             "*exit_to_user*",
                                             "irqentry_exit*",
                                             "*_careful",
                                             "schedule_user",
                                             "do_syscall_64",
                                             "*sysvec_*",
                                             "*common_interrupt",
                                             "el0_*",
                                             "svc_preempt",
                                             "ret_from_fork*",
                                             "xfer_to_guest*",
                                             NULL};
    static const char *const STOPPING[] = {"do_signal_stop*", "ptrace_stop*",    "get_signal*",
                                           "__refrigerator",  "do_freezer_trap", NULL};
    return matches_any(name, SCHEDULER)    ? VP_STANCE_UNKNOWN
           : matches_any(name, PREEMPTING) ? VP_STANCE_PREEMPTED
           : matches_any(name, STOPPING)   ? VP_STANCE_STOPPED
                                           : VP_STANCE_CALL;
}

static void judge_chain(struct vp_scene_reader *reader, struct vp_reader entries,
                        struct chain *chain)
{
    for (bool is_first = true; vp_reader_left(&entries);) {
        uint64_t entry = vp_reader_u64(&entries);
        if (!entry || entry >= (uint64_t)PERF_CONTEXT_MAX)
            continue;
        const char *name = vp_kernel_name(reader->kernel, entry - !is_first);
        is_first = false;
        if (!*name && !chain->stance)
            return;
        chain->stance = chain->stance ?: vp_scene_judge_function(name);
        const struct vp_system_call *call = IS_X86 ? vp_call_by_entry(name) : NULL;
        chain->call = call && *call->name ? call : chain->call;
    }
}

static const struct chain *find_chain(struct vp_scene_reader *reader, struct vp_reader entries)
{
    size_t size = VP_MIN(vp_reader_left(&entries), CHAIN_ENTRIES * sizeof(uint64_t));
    entries.end = entries.at + size;
    unsigned long hash = 1;
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        unsigned long entry;
        memcpy(&entry, entries.at + at, sizeof entry);
        hash = (hash ^ hash >> 15 ^ entry) * 0x9e3779b1U;
    }
    struct chain *chain = &reader->chains[(hash >> 16) % KNOWN_CHAINS];
    if (chain->hash != hash) {
        *chain = (struct chain){hash};
        judge_chain(reader, entries, chain);
    }
    return chain;
}

bool vp_scene_memory(const struct vp_scene *scene, uint64_t runtime_addr, void *bytes, size_t size,
                     bool may_peek)
{
    uint64_t offset = runtime_addr - scene->stack.runtime_addr;
    if (offset >= scene->stack.size || size > scene->stack.size - (size_t)offset)
        return may_peek &&
               vp_peek_memory(scene->thread->entry.id, runtime_addr, bytes, size) == size;
    memcpy(bytes, scene->stack.bytes + offset, size);
    return true;
}

/* Sets the bytes that end at `pc`. */
static bool read_code(struct vp_scene_reader *reader, const struct vp_scene *scene, uint64_t pc,
                      void *bytes, size_t size)
{
    const struct vp_walk_mapping *mapping = vp_space_find(&scene->thread->process->space, pc - 1);
    if (mapping) {
        struct vp_reader code =
            vp_reader_slice(vp_binaries_content(reader->binaries, mapping->binary),
                            pc - size - mapping->runtime_start + mapping->file_offset, size);
        if (!code.failed)
            return memcpy(bytes, code.at, size);
    }
    return vp_scene_memory(scene, pc - size, bytes, size, true);
}

/* Whether the instruction before `pc` is a system call. */
static bool follows_call(struct vp_scene_reader *reader, const struct vp_scene *scene, uint64_t pc)
{
    uint32_t code;
    if (!read_code(reader, scene, pc & ~(uint64_t)!IS_X86, &code, sizeof code))
        return false;
    if (VP_NATIVE_ARCH == VP_ARCH_ARM)
        return code >> 16 == 0xdf00 || (code & 0x0fffffff) == 0x0f000000;
    return IS_X86 ? code >> 16 == 0x050f : code == 0xd4000001;
}

/* Most programs load the number just before they call. */
static const struct vp_system_call *x86_call_by_code(struct vp_scene_reader *reader,
                                                     const struct vp_scene *scene, uint64_t pc)
{
    enum {
        MOVE_TO_EAX = 0xb8,
        XOR = 0x31,
        EAX_WITH_EAX = 0xc0
    };
    uint8_t code[7];
    if (!read_code(reader, scene, pc, code, sizeof code))
        return vp_call_by_number(UINT64_MAX);
    if (code[0] == MOVE_TO_EAX && !code[3] && !code[4])
        return vp_call_by_number(code[1] | code[2] << 8);
    return vp_call_by_number(code[3] == XOR && code[4] == EAX_WITH_EAX ? 0 : UINT64_MAX);
}

static unsigned long register_at(const uint8_t *registers, unsigned place)
{
    unsigned long value;
    memcpy(&value, registers + place * sizeof(uint64_t), sizeof value);
    return value;
}

/* NULL if the sample has none, or those of a 32-bit program on a 64-bit machine. */
static const uint8_t *take_registers(struct vp_reader *body)
{
    if (vp_reader_u64(body) !=
        (sizeof(long) == 4 ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64))
        return NULL;
    return vp_reader_bytes(body, (size_t)__builtin_popcountll(VP_SWITCH_REGISTER_MASK) *
                                     sizeof(uint64_t));
}

static void take_arguments(struct vp_scene *scene, const uint8_t *registers)
{
    scene->has_arguments = true;
    for (unsigned i = 0; i < VP_CALL_ARGUMENTS; i++)
        scene->arguments[i] = register_at(registers, ARGUMENTS[i]);
}

static void take_scene(struct vp_scene_reader *reader, const struct chain *chain,
                       struct vp_reader body, struct vp_scene *scene)
{
    const uint8_t *registers = take_registers(&body);
    scene->stance = chain->stance;
    if (!registers || scene->thread->process->is_kernel_thread) {
        scene->stance = chain->stance == VP_STANCE_CALL ? VP_STANCE_UNKNOWN : chain->stance;
        return;
    }
    unsigned long pc = register_at(registers, PC), number = register_at(registers, NUMBER);
    scene->pc = pc;
    /* The instruction leaves its return address in rcx. */
    bool x86_called = IS_X86 && register_at(registers, X86_RCX) == pc;
    if (chain->stance == VP_STANCE_PREEMPTED || chain->stance == VP_STANCE_STOPPED) {
        if (IS_X86 ? x86_called : vp_call_is_futex(number) && follows_call(reader, scene, pc))
            take_arguments(scene, registers);
        return;
    }
    if (IS_X86 ? !x86_called || (long)number != -ENOSYS : !follows_call(reader, scene, pc)) {
        scene->stance = chain->stance ? VP_STANCE_FAULT : VP_STANCE_SEEMS_PREEMPTED;
        return;
    }

    scene->stance = VP_STANCE_CALL;
    scene->call =
        !IS_X86 ? vp_call_by_number(number) : chain->call ?: x86_call_by_code(reader, scene, pc);
    take_arguments(scene, registers);
    if (!IS_X86 && !chain->stance && vp_call_seems_over(scene->call, scene->arguments)) {
        scene->stance = VP_STANCE_SEEMS_PREEMPTED;
        scene->has_arguments = scene->call->style == VP_CALL_FUTEX;
        return;
    }
    struct vp_reader copy = vp_reader_sub(&body, vp_reader_u64(&body));
    size_t asked = vp_reader_left(&copy), copied = asked ? (size_t)vp_reader_u64(&body) : 0;
    scene->stack =
        (struct vp_walk_stack){register_at(registers, SP), copy.at, VP_MIN(asked, copied)};
}

const struct vp_scene *vp_scene_from_sample(struct vp_scene_reader *reader,
                                            struct vp_thread *thread, uint64_t time,
                                            const uint64_t *ip, struct vp_reader body)
{
    struct vp_reader entries = ip ? vp_reader_make(ip, sizeof *ip)
                                  : vp_reader_sub(&body, vp_reader_u64(&body) * sizeof(uint64_t));
    struct vp_scene *scene = &reader->scene;
    scene->thread = thread;
    scene->time = time;
    scene->has_arguments = false;
    scene->stack.size = 0;
    take_scene(reader, find_chain(reader, entries), body, scene);
    return scene;
}

/* The file has the call's number and arguments, or -1 outside one, and then sp and pc. On ARM
 * before Linux 5.15 the number is 0, in a call or not. */
bool vp_scene_from_proc(struct vp_scene_reader *reader, struct vp_scene *scene)
{
    int tid = scene->thread->entry.id;
    char text[256], channel[64], *at;
    uint64_t sp, pc;
    vp_file_read(text, sizeof text, "/proc/%d/syscall", tid);
    if (vp_peek_parse(text, &sp, &pc) != VP_PEEK_ASLEEP)
        return false;
    long number = strtol(text, &at, 10);
    for (unsigned i = 0; i < VP_CALL_ARGUMENTS; i++)
        scene->arguments[i] = (unsigned long)strtoull(at, &at, 16);
    scene->stack.runtime_addr = sp;
    scene->is_present = true;

    vp_file_read(channel, sizeof channel, "/proc/%d/wchan", tid);
    bool lacks_number = VP_NATIVE_ARCH == VP_ARCH_ARM && number == 0;
    if (vp_scene_judge_function(channel) == VP_STANCE_STOPPED) {
        scene->stance = VP_STANCE_STOPPED;
    } else if (number < 0 || (VP_NATIVE_ARCH == VP_ARCH_ARM && !follows_call(reader, scene, pc))) {
        scene->stance = VP_STANCE_FAULT;
    } else {
        scene->stance = VP_STANCE_CALL;
        scene->has_arguments = true;
        scene->call = lacks_number ? vp_call_by_channel(channel, scene->arguments[0])
                                   : vp_call_by_number((uint64_t)number);
    }
    return true;
}
