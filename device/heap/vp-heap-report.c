/* Writes records into the ring, from any number of threads and processes. A writer reserves its
 * bytes, fills them in, and sets the kind last. It never waits. */
#include "vp-heap-private.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>

enum {
    SMALLEST_PAGE = 4096,
    /* The main thread's stack is one piece, however deep. */
    DEEPEST_MAIN_STACK = 1 << 20,
};

struct vp_heap_region vp_heap_region;

static uint64_t now(void)
{
    struct {
        long seconds, nanoseconds;
    } time = {0};
    vp_heap_syscall(CLOCK_MONOTONIC_RAW, (uintptr_t)&time, 0, 0, SYS_clock_gettime);
    return (uint64_t)time.seconds * 1000000000 + (uint64_t)time.nanoseconds;
}

static struct vp_heap_record *record_at(uint32_t position)
{
    return (struct vp_heap_record *)&vp_heap_region.ring[position % VP_HEAP_RING_SIZE];
}

/* A record that would not fit before the ring's end leaves a filler there. */
static struct vp_heap_record *reserve(uint32_t length, uint32_t room)
{
    uint64_t ends = VP_HEAP_LOAD(vp_heap_region.ends);
    uint32_t head, filler;
    do {
        head = (uint32_t)ends;
        uint32_t to_end = VP_HEAP_RING_SIZE - head % VP_HEAP_RING_SIZE;
        filler = to_end < length ? to_end : 0;
        if (vp_heap_ring_used(ends) + filler + length > room)
            return NULL;
    } while (!VP_HEAP_SWAP(vp_heap_region.ends, ends, ends >> 32 << 32 | (head + filler + length)));
    if (filler)
        VP_HEAP_STORE(record_at(head)->mark, filler << 8 | VP_HEAP_NOTHING);
    return record_at(head + filler);
}

static struct vp_heap_record *begin(uintptr_t runtime_addr, uintptr_t size, uint32_t length,
                                    uint32_t room, uint32_t *losses)
{
    int32_t pid = (int32_t)vp_heap_syscall(0, 0, 0, 0, SYS_getpid);
    uint64_t time_ns = now();
    struct vp_heap_record *record = reserve(length, room);
    if (!record) {
        VP_HEAP_ADD(*losses, 1);
        return NULL;
    }
    VP_HEAP_STORE(record->mark, length << 8 | VP_HEAP_UNFINISHED);
    VP_HEAP_STORE(record->pid, pid);
    record->time_ns = time_ns;
    record->runtime_addr = runtime_addr;
    record->size = size;
    return record;
}

struct vp_heap_record *vp_heap_report_begin(uintptr_t runtime_addr, uintptr_t size)
{
    return begin(runtime_addr, size, sizeof(struct vp_heap_record), VP_HEAP_RING_SIZE,
                 &vp_heap_region.lost_frees);
}

/* The kernel reads the new mask before it finds the request meaningless. */
static bool is_readable(uintptr_t runtime_addr)
{
    return vp_heap_syscall(UINT32_MAX, runtime_addr, 0, sizeof(uint64_t), SYS_rt_sigprocmask) ==
           -EINVAL;
}

/* glibc keeps a thread's own data just above its stack. But the code may run on a stack of the
 * program's making, so only the main stack is taken on trust. */
static uint32_t measure_stack(uintptr_t sp)
{
    uintptr_t size = vp_heap_hooks.stack_end - sp;
    bool is_main = size <= DEEPEST_MAIN_STACK;
    size = is_main ? size : (uintptr_t)__builtin_thread_pointer() - sp;
    size = size < VP_HEAP_MAX_STACK ? size : VP_HEAP_MAX_STACK;
    for (uintptr_t page = -sp % SMALLEST_PAGE; !is_main && page < size; page += SMALLEST_PAGE)
        if (!is_readable(sp + page))
            size = page;
    return (uint32_t)size & ~7U;
}

/* A sanitizer would object to the gaps that it has left between variables. */
__attribute__((no_sanitize("address", "thread"))) static void
copy_words(uintptr_t *to, const uintptr_t *from, uint32_t size)
{
    struct piece {
        uintptr_t words[4];
    };
    const uintptr_t *end = from + size / sizeof *from;
    for (; end - from >= 8; from += 8, to += 8) {
        ((struct piece *)to)[0] = ((const struct piece *)from)[0];
        ((struct piece *)to)[1] = ((const struct piece *)from)[1];
    }
    while (from < end)
        *to++ = *from++;
}

struct vp_heap_sample *vp_heap_report_begin_sample(const struct vp_heap_caller *caller,
                                                   uintptr_t runtime_addr, uintptr_t size)
{
    int32_t tid = (int32_t)vp_heap_syscall(0, 0, 0, 0, SYS_gettid);
    uint32_t stack_size = measure_stack(caller->sp);
    struct vp_heap_sample *sample =
        (struct vp_heap_sample *)begin(runtime_addr, size, sizeof *sample + stack_size,
                                       VP_HEAP_ROOM_FOR_SAMPLES, &vp_heap_region.lost_blocks);
    if (sample) {
        sample->tid = tid;
        copy_words((uintptr_t *)&sample->caller, (const uintptr_t *)caller, sizeof *caller);
        copy_words((uintptr_t *)(sample + 1), (const uintptr_t *)caller->sp, stack_size);
    }
    return sample;
}

void vp_heap_report_finish(struct vp_heap_record *record, enum vp_heap_record_kind kind)
{
    if (record)
        __atomic_store_n(&record->mark, VP_HEAP_LOAD(record->mark) | kind, __ATOMIC_RELEASE);
}
