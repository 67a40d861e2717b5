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
    /* On ARM, glibc keeps more than this of a thread's own data below its thread pointer. */
    OWN_DATA = VP_HEAP_SP_REGISTER == 7 ? 0 : 1024,
};

struct vp_heap_region vp_heap_region;

static int32_t own_id(uintptr_t call)
{
    return (int32_t)VP_HEAP_SYSCALL(call, 0);
}

static uint64_t now(void)
{
    struct {
        long seconds, nanoseconds;
    } time = {0};
    VP_HEAP_SYSCALL(SYS_clock_gettime, CLOCK_MONOTONIC_RAW, (uintptr_t)&time);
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
        /* A thread is often killed in a page fault, which must not come before it has signed. */
        (void)*(volatile const uint8_t *)&vp_heap_region.ring[(head + 7) % VP_HEAP_RING_SIZE];
        uint32_t to_end = VP_HEAP_RING_SIZE - head % VP_HEAP_RING_SIZE;
        filler = to_end < length ? to_end : 0;
        if (vp_heap_ring_used(ends) + filler + length > room)
            return NULL;
    } while (!VP_HEAP_SWAP(vp_heap_region.ends, ends, ends >> 32 << 32 | (head + filler + length)));
    if (filler)
        VP_HEAP_STORE(record_at(head)->mark, filler << 8 | VP_HEAP_NOTHING);
    return record_at(head + filler);
}

static struct vp_heap_record *begin(int32_t pid, uintptr_t runtime_addr, uintptr_t size,
                                    uint32_t length, uint32_t room, uint32_t *losses)
{
    uint64_t time_ns = now();
    struct vp_heap_record *record = reserve(length, room);
    if (!record) {
        VP_HEAP_ADD(*losses, 1);
        return NULL;
    }
    record->time_ns = time_ns;
    record->pid = pid;
    __atomic_store_n(&record->mark, length << 8 | VP_HEAP_UNFINISHED, __ATOMIC_RELEASE);
    record->runtime_addr = runtime_addr;
    record->size = size;
    return record;
}

struct vp_heap_record *vp_heap_report_begin(uintptr_t runtime_addr, uintptr_t size)
{
    return begin(own_id(SYS_getpid), runtime_addr, size, sizeof(struct vp_heap_record),
                 VP_HEAP_RING_SIZE, &vp_heap_region.lost_frees);
}

/* The kernel reads the new mask before it finds the request meaningless. */
static bool is_readable(uintptr_t runtime_addr)
{
    return VP_HEAP_SYSCALL(SYS_rt_sigprocmask, UINT32_MAX, runtime_addr, 0, sizeof(uint64_t)) ==
           -EINVAL;
}

/* Returns how much of the stack to copy, and sets whether all that will stay mapped. glibc keeps a
 * thread's own data just above its stack, and a guard page below it. But the code may run on a
 * stack of the program's making, whose end is not known and whose neighbour another thread may
 * unmap. */
static uint32_t measure_stack(uintptr_t sp, bool is_main_thread, bool *is_safe)
{
    uintptr_t depth = vp_heap_hooks.stack_end - sp;
    bool is_main = depth <= DEEPEST_MAIN_STACK;
    depth = is_main ? depth : (uintptr_t)__builtin_thread_pointer() - OWN_DATA - sp;
    uintptr_t size = depth < VP_HEAP_MAX_STACK ? depth : VP_HEAP_MAX_STACK;
    for (uintptr_t page = -sp % SMALLEST_PAGE; !is_main && page < size; page += SMALLEST_PAGE)
        if (!is_readable(sp + page))
            size = page;
    *is_safe = is_main || (size == depth && !is_main_thread);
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

/* The kernel stops at a fault. Where it will not copy, only the first page is certain. */
static uint32_t copy_safely(struct vp_heap_sample *sample, uintptr_t sp, uint32_t size)
{
    uintptr_t to[] = {(uintptr_t)(sample + 1), size}, from[] = {sp, size};
    intptr_t copied = VP_HEAP_SYSCALL(SYS_process_vm_readv, (uintptr_t)sample->tid, (uintptr_t)to,
                                      1, (uintptr_t)from, 1);
    if (copied > 0)
        return (uint32_t)copied;
    size = -sp % SMALLEST_PAGE < size ? -sp % SMALLEST_PAGE : size;
    copy_words((uintptr_t *)(sample + 1), (const uintptr_t *)sp, size);
    return size;
}

struct vp_heap_sample *vp_heap_report_begin_sample(const struct vp_heap_caller *caller,
                                                   uintptr_t runtime_addr, uintptr_t size)
{
    int32_t pid = own_id(SYS_getpid), tid = own_id(SYS_gettid);
    bool is_safe;
    uint32_t stack_size = measure_stack(caller->sp, tid == pid, &is_safe);
    struct vp_heap_sample *sample =
        (struct vp_heap_sample *)begin(pid, runtime_addr, size, sizeof *sample + stack_size,
                                       VP_HEAP_ROOM_FOR_SAMPLES, &vp_heap_region.lost_blocks);
    if (!sample)
        return NULL;
    sample->tid = tid;
    copy_words((uintptr_t *)&sample->caller, (const uintptr_t *)caller, sizeof *caller);
    if (is_safe)
        copy_words((uintptr_t *)(sample + 1), (const uintptr_t *)caller->sp, stack_size);
    sample->stack_size = is_safe ? stack_size : copy_safely(sample, caller->sp, stack_size);
    return sample;
}

void vp_heap_report_finish(struct vp_heap_record *record, enum vp_heap_record_kind kind)
{
    if (record)
        __atomic_store_n(&record->mark, VP_HEAP_LOAD(record->mark) | kind, __ATOMIC_RELEASE);
}
