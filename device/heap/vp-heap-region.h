/* What the hooks in a program and the recorder share. docs/heap.md tells how they work together.
 * Both are built for one CPU, and the recorder trusts nothing that it reads here. */
#pragma once

/* The functions that are hooked, in the order of their entries: ROW(number, name, fast path). */
#define VP_HEAP_FUNCTIONS(ROW)                                                                     \
    ROW(MALLOC, malloc, by_first)                                                                  \
    ROW(FREE, free, freeing)                                                                       \
    ROW(CALLOC, calloc, by_product)                                                                \
    ROW(REALLOC, realloc, moving)                                                                  \
    ROW(MEMALIGN, memalign, by_second)                                                             \
    ROW(ALIGNED_ALLOC, aligned_alloc, by_second)                                                   \
    ROW(POSIX_MEMALIGN, posix_memalign, by_third)                                                  \
    ROW(VALLOC, valloc, by_first)                                                                  \
    ROW(PVALLOC, pvalloc, by_first)                                                                \
    ROW(MMAP, mmap, never)                                                                         \
    ROW(MMAP64, mmap64, never)                                                                     \
    ROW(MREMAP, mremap, never)                                                                     \
    ROW(MUNMAP, munmap, never)                                                                     \
    ROW(FORK, fork, never)

/* The entries know these too. */
#define VP_HEAP_ENTRY_SIZE 96
#define VP_HEAP_LANE_BITS 16   /* of the stack pointer, from bit 16 up */
#define VP_HEAP_FILTER_BITS 18 /* of a block's address, from bit 4 up */
/* Just behind the lanes, and such that on ARM it lies 0x104000 from the pc at the entry of free(),
 * which one instruction can add. The link fails if it does not. */
#define VP_HEAP_FILTER_AT ((16 << VP_HEAP_LANE_BITS) + 13928)

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VP_HEAP_NUMBER(number, name, path) VP_HEAP_##number,
#define VP_HEAP_NAME(number, name, path) #name,
enum vp_heap_function {
    VP_HEAP_FUNCTIONS(VP_HEAP_NUMBER) VP_HEAP_FUNCTION_COUNT
};

#define VP_HEAP_LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define VP_HEAP_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define VP_HEAP_ADD(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_RELAXED)
#define VP_HEAP_SWAP(place, expected, value)                                                       \
    __atomic_compare_exchange_n(&(place), &(expected), value, false, __ATOMIC_ACQ_REL,             \
                                __ATOMIC_ACQUIRE)

/* The start of the hooks' data. A command's hooks fill it in themselves, but for the descriptor. */
struct vp_heap_hooks {
    uintptr_t real[VP_HEAP_FUNCTION_COUNT];
    uintptr_t stack_end;     /* of the main thread; 0 until all is filled in */
    uintptr_t door_distance; /* see vp-attach.c */
    /* All calls lead here. A child that was forked while that was being done never gets this. */
    uint32_t is_whole;
    int region_fd; /* -1 where the recorder has attached */
};

/* The registers that a call keeps, by DWARF number. */
#if defined(__arm__)
#define VP_HEAP_KEPT_REGISTERS 4, 5, 6, 7, 8, 9, 10, 11
#define VP_HEAP_SP_REGISTER 13
#elif defined(__aarch64__)
#define VP_HEAP_KEPT_REGISTERS 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
#define VP_HEAP_SP_REGISTER 31
#else
#define VP_HEAP_KEPT_REGISTERS 3, 6, 12, 13, 14, 15
#define VP_HEAP_SP_REGISTER 7
#endif

/* As it will be once the call has returned. */
struct vp_heap_caller {
    uintptr_t kept[sizeof((char[]){VP_HEAP_KEPT_REGISTERS})];
    uintptr_t sp, pc;
};

enum vp_heap_record_kind {
    VP_HEAP_UNFINISHED, /* its writer is still at it */
    VP_HEAP_NOTHING,
    VP_HEAP_HELLO, /* a command's hooks have started; the size is an enum vp_heap_obstacle */
    VP_HEAP_FREED,
    VP_HEAP_REUSED, /* the block has been freed past the hooks */
    VP_HEAP_UNMAPPED,
    /* These are a struct vp_heap_sample. */
    VP_HEAP_ALLOCATED,
    VP_HEAP_MAPPED,
    VP_HEAP_REMAPPED,
};

enum vp_heap_obstacle {
    VP_HEAP_NO_OBSTACLE,
    VP_HEAP_OWN_ALLOCATOR,
    VP_HEAP_GO,
    VP_HEAP_NO_GLIBC,
};
/* Every Go program that links libc exports this. */
#define VP_HEAP_GO_SYMBOL "_cgo_topofstack"

struct vp_heap_record {
    uint32_t mark; /* its length, a multiple of 8, times 256, plus its kind */
    int32_t pid;
    uint64_t time_ns; /* by CLOCK_MONOTONIC_RAW */
    uintptr_t runtime_addr, size;
};

/* The stack follows it, from the caller's sp up. */
struct vp_heap_sample {
    struct vp_heap_record record;
    int32_t tid;
    uint32_t distance;    /* at which it was sampled */
    uintptr_t old_addr;   /* of a mapping that has moved */
    uintptr_t stack_size; /* the record may have room for more */
    struct vp_heap_caller caller;
};

enum {
    VP_HEAP_MAX_STACK = 65528,
    VP_HEAP_MAX_DISTANCE = 1 << 27,
    /* Of one process, and in the recorder of all. */
    VP_HEAP_MAX_BLOCKS = sizeof(long) == 4 ? 48 << 10 : 384 << 10,
    VP_HEAP_RING_SIZE = sizeof(long) == 4 ? 4 << 20 : 32 << 20,
    /* Samples leave the rest to frees, so that every block can be freed at once. */
    VP_HEAP_ROOM_FOR_SAMPLES =
        VP_HEAP_RING_SIZE - VP_HEAP_MAX_BLOCKS * sizeof(struct vp_heap_record) - (128 << 10),
    VP_HEAP_LARGEST_PAGE = 64 << 10,
};

enum vp_heap_state {
    VP_HEAP_OFF,
    VP_HEAP_WAITING, /* not all calls reach the hooks, so a block could not be followed */
    VP_HEAP_ON,
};

/* The recorder. */
struct vp_heap_owner {
    uint64_t started;
    int32_t pid;
};

/* The one file that a hooked process and its forks share with the recorder. */
struct vp_heap_region {
    union {
        struct {
            uint32_t state;
            uint32_t distance, shift; /* samples are distance << shift bytes apart */
            uint32_t thins_mappings;  /* they are too many to take all */
            uint32_t seed;
            uint32_t is_wary; /* a free has got past the hooks, so they look at every new block */
            uint32_t lost_blocks, lost_frees;
            struct vp_heap_owner owner;
            /* The bytes ever reserved, and in the upper half those ever taken. The recorder leaves
             * zeros behind. */
            _Alignas(64) uint64_t ends;
        };
        uint8_t first_page[VP_HEAP_LARGEST_PAGE];
    };
    uint8_t ring[VP_HEAP_RING_SIZE];
};

/* Its high bits are the well mixed ones. */
static inline uint32_t vp_heap_hash(uintptr_t runtime_addr)
{
    return (uint32_t)(runtime_addr >> 3 ^ (uint64_t)runtime_addr >> 35) * 0x9e3779b1U;
}

static inline uint32_t vp_heap_ring_used(uint64_t ends)
{
    return (uint32_t)ends - (uint32_t)(ends >> 32);
}

/* The shift to sample at while `used` of `room` is taken. From half of it on, the distance is at
 * least 256 bytes, and it doubles twenty times before the room is gone. */
static inline uint32_t vp_heap_strain(uint32_t distance, uint32_t shift, uint32_t used,
                                      uint32_t room)
{
    uint32_t least = 0;
    for (uint32_t level = room / 2; level < used && least < VP_HEAP_MAX_DISTANCE;
         level += room / 44)
        least = least ? 2 * least : 256;
    while (distance << shift < least && distance << shift <= VP_HEAP_MAX_DISTANCE / 2)
        shift++;
    return shift;
}
#endif
