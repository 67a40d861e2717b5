/* What each hooked call means, for those that the entries do not pass by. A block's end is reserved
 * in the ring before the real call, and its start after that. So the ring has an address's blocks
 * in their order, whichever threads they were on. */
#include "vp-heap-private.h"

#include <sys/mman.h>
#include <sys/syscall.h>

enum {
    /* While nobody records, the entries come by once in so many bytes. */
    IDLE_STRIDE = 1 << 30,
    /* A call on x86-64 has pushed its return address. */
    PUSHED = VP_HEAP_SP_REGISTER == 7 ? 8 : 0,
};

#define TEXT_OF(number) #number
#define FILTER_AT(place)                                                                           \
    ".globl vp_heap_filter; .hidden vp_heap_filter; vp_heap_filter = vp_heap_own + " TEXT_OF(place)

struct vp_heap_own vp_heap_own;
__asm__(FILTER_AT(VP_HEAP_FILTER_AT));
static bool has_mappings;

static void free_at_first(void *block)
{
    if (vp_heap_start())
        ((void (*)(void *))vp_heap_hooks.real[VP_HEAP_FREE])(block);
}

/* The other entries cannot pass a call by before one has come here. */
struct vp_heap_hooks vp_heap_hooks = {.real = {[VP_HEAP_FREE] = (uintptr_t)free_at_first}};

/* On ARM only four words are in registers. No more of the stack may be read than the caller has
 * filled, as it may end there. */
static uintptr_t call_real(enum vp_heap_function function, const uintptr_t *words)
{
    typedef uintptr_t word;
    word (*real)(word, ...) = (__typeof__(real))vp_heap_hooks.real[function];
    if (function == VP_HEAP_MMAP64 && sizeof(word) == 4)
        return real(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7]);
    if (function == VP_HEAP_MMAP || function == VP_HEAP_MMAP64)
        return real(words[0], words[1], words[2], words[3], words[4], words[5]);
    if (function == VP_HEAP_MREMAP && words[3] & (MREMAP_FIXED | MREMAP_DONTUNMAP))
        return real(words[0], words[1], words[2], words[3], words[4]);
    return real(words[0], words[1], words[2], words[3]);
}

static struct vp_heap_lane *lane_of(const struct vp_heap_caller *caller)
{
    return &vp_heap_own.lanes[((caller->sp - PUSHED) >> 16) % (1 << VP_HEAP_LANE_BITS)];
}

static uint32_t present_shift(uint32_t distance)
{
    uint32_t shift = VP_HEAP_LOAD(vp_heap_region.shift) % 32;
    shift = vp_heap_strain(distance, shift, vp_heap_ring_used(VP_HEAP_LOAD(vp_heap_region.ends)),
                           VP_HEAP_ROOM_FOR_SAMPLES);
    return vp_heap_strain(distance, shift, VP_HEAP_LOAD(vp_heap_own.table.count),
                          VP_HEAP_MAX_BLOCKS);
}

static uint32_t count_block(const struct vp_heap_caller *caller, uintptr_t size)
{
    uint32_t distance = VP_HEAP_LOAD(vp_heap_region.distance);
    return vp_heap_sample(lane_of(caller), size, distance, present_shift(distance),
                          VP_HEAP_LOAD(vp_heap_region.is_wary));
}

/* A thread may be kept from its core while a new recorder replaces the region, and empties the
 * table. */
static bool is_same_recording(uint32_t seed)
{
    return __atomic_load_n(&vp_heap_region.state, __ATOMIC_ACQUIRE) == VP_HEAP_ON &&
           VP_HEAP_LOAD(vp_heap_region.seed) == seed;
}

static void note_block(const struct vp_heap_caller *caller, uintptr_t block, uintptr_t size)
{
    if (!block)
        return;
    uint32_t seed = VP_HEAP_LOAD(vp_heap_region.seed);
    if (vp_heap_table_take(block)) {
        VP_HEAP_STORE(vp_heap_region.is_wary, true);
        vp_heap_report_finish(vp_heap_report_begin(block, 0), VP_HEAP_REUSED);
    }
    uint32_t distance = count_block(caller, size);
    if (!distance)
        return;
    if (!vp_heap_table_add(block)) {
        VP_HEAP_ADD(vp_heap_region.lost_blocks, 1);
        return;
    }
    struct vp_heap_sample *sample = vp_heap_report_begin_sample(caller, block, size);
    if (!sample || !is_same_recording(seed)) {
        vp_heap_table_take(block);
        vp_heap_report_finish((struct vp_heap_record *)sample, VP_HEAP_NOTHING);
        return;
    }
    sample->distance = distance;
    vp_heap_report_finish(&sample->record, VP_HEAP_ALLOCATED);
}

static uintptr_t move_block(const struct vp_heap_caller *caller, const uintptr_t *arguments)
{
    uintptr_t old = arguments[0], size = arguments[1];
    bool was_sampled = vp_heap_table_take(old);
    struct vp_heap_record *end = was_sampled ? vp_heap_report_begin(old, 0) : NULL;
    uintptr_t block = call_real(VP_HEAP_REALLOC, arguments);
    bool stays = was_sampled && !block && size && vp_heap_table_add(old);
    vp_heap_report_finish(end, stays ? VP_HEAP_NOTHING : VP_HEAP_FREED);
    note_block(caller, block, size);
    return block;
}

/* Mappings are mostly few and large, and then all are sampled. One that is moved must
 * be, as only the recorder knows whether it was. */
static void note_mapping(const struct vp_heap_caller *caller, uintptr_t start, uintptr_t size,
                         const uintptr_t *moved)
{
    bool is_strained =
        VP_HEAP_LOAD(vp_heap_region.thins_mappings) ||
        vp_heap_ring_used(VP_HEAP_LOAD(vp_heap_region.ends)) > VP_HEAP_ROOM_FOR_SAMPLES / 2;
    uint32_t distance = is_strained && !moved ? count_block(caller, size) : 1;
    struct vp_heap_sample *sample =
        distance ? vp_heap_report_begin_sample(caller, start, size) : NULL;
    if (!sample)
        return;
    VP_HEAP_STORE(has_mappings, true);
    sample->distance = distance;
    sample->old_addr = moved ? moved[0] : 0;
    vp_heap_report_finish(&sample->record, moved ? VP_HEAP_REMAPPED : VP_HEAP_MAPPED);
}

/* An old glibc's libpthread maps the threads' stacks through the hooks. */
static bool is_heap(int protection, int flags)
{
    return protection != PROT_NONE && (flags & (MAP_ANONYMOUS | MAP_STACK)) == MAP_ANONYMOUS;
}

/* For the calls that may end the mappings of their first two arguments. */
static uintptr_t call_unmapping(enum vp_heap_function function, const uintptr_t *arguments,
                                bool unmaps)
{
    struct vp_heap_record *end = unmaps && VP_HEAP_LOAD(has_mappings)
                                     ? vp_heap_report_begin(arguments[0], arguments[1])
                                     : NULL;
    uintptr_t result = call_real(function, arguments);
    bool failed = function == VP_HEAP_MUNMAP ? (int)result : result == (uintptr_t)MAP_FAILED;
    vp_heap_report_finish(end, failed ? VP_HEAP_NOTHING : VP_HEAP_UNMAPPED);
    return result;
}

/* A child owns none of its parent's blocks, and must not sample the same ones as its siblings. */
static void begin_child(const struct vp_heap_caller *caller)
{
    uintptr_t from = (uintptr_t)&vp_heap_own + VP_HEAP_LARGEST_PAGE;
    uintptr_t to = (uintptr_t)(&vp_heap_own + 1) & -(uintptr_t)VP_HEAP_LARGEST_PAGE;
    from -= from % VP_HEAP_LARGEST_PAGE;
    VP_HEAP_SYSCALL(SYS_madvise, from, to - from, MADV_DONTNEED);
    vp_heap_sample_anew((uint32_t)VP_HEAP_SYSCALL(SYS_getpid, 0));
    VP_HEAP_STORE(lane_of(caller)->left, 0);
    VP_HEAP_STORE(lane_of(caller)->shift_plus_one, 0);
    VP_HEAP_STORE(has_mappings, false);
}

static uintptr_t call_recorded(const struct vp_heap_caller *caller, const uintptr_t *arguments,
                               enum vp_heap_function function)
{
    uintptr_t result;
    switch (function) {
    case VP_HEAP_FREE:
        if (vp_heap_table_take(arguments[0]))
            vp_heap_report_finish(vp_heap_report_begin(arguments[0], 0), VP_HEAP_FREED);
        return call_real(function, arguments);
    case VP_HEAP_REALLOC:
        return move_block(caller, arguments);
    case VP_HEAP_POSIX_MEMALIGN:
        if ((int)(result = call_real(function, arguments)) == 0)
            note_block(caller, *(const uintptr_t *)arguments[0], arguments[2]);
        return result;
    case VP_HEAP_MMAP:
    case VP_HEAP_MMAP64:
        result = call_unmapping(function, arguments, arguments[3] & MAP_FIXED);
        if (result != (uintptr_t)MAP_FAILED && is_heap((int)arguments[2], (int)arguments[3]))
            note_mapping(caller, result, arguments[1], NULL);
        return result;
    case VP_HEAP_MREMAP:
        result = call_unmapping(function, arguments, !(arguments[3] & MREMAP_DONTUNMAP));
        if (result != (uintptr_t)MAP_FAILED && VP_HEAP_LOAD(has_mappings))
            note_mapping(caller, result, arguments[2], arguments);
        return result;
    case VP_HEAP_MUNMAP:
        return call_unmapping(function, arguments, true);
    case VP_HEAP_FORK:
        if ((int)(result = call_real(function, arguments)) == 0)
            begin_child(caller);
        return result;
    default:
        result = call_real(function, arguments);
        bool is_aligned = function == VP_HEAP_MEMALIGN || function == VP_HEAP_ALIGNED_ALLOC;
        note_block(caller, result,
                   function == VP_HEAP_CALLOC ? arguments[0] * arguments[1]
                                              : arguments[is_aligned]);
        return result;
    }
}

uintptr_t vp_heap_call(const struct vp_heap_caller *caller, const uintptr_t *arguments,
                       enum vp_heap_function function)
{
    /* dlsym() asks for memory, and can do without. */
    if (!vp_heap_hooks.stack_end && !vp_heap_start())
        return function >= VP_HEAP_MMAP ? (uintptr_t)MAP_FAILED : 0;
    uint32_t state = __atomic_load_n(&vp_heap_region.state, __ATOMIC_ACQUIRE);
    if (state == VP_HEAP_ON && VP_HEAP_LOAD(vp_heap_hooks.is_whole))
        return call_recorded(caller, arguments, function);
    if (state != VP_HEAP_WAITING)
        VP_HEAP_STORE(lane_of(caller)->left, IDLE_STRIDE);
    if (function == VP_HEAP_FREE || function == VP_HEAP_REALLOC)
        vp_heap_table_take(arguments[0]);
    return call_real(function, arguments);
}
