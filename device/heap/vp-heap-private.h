/* What the parts of the hooks share. They run inside other people's programs, on any thread, in
 * signal handlers and across forks. So they take no lock, allocate nothing, call nothing but the
 * hooked functions once they have started, and leave errno and the floating-point registers alone.
 */
#pragma once

#include "vp-heap-region.h"

#pragma GCC visibility push(hidden)

/* Counts the bytes that are allocated on the stacks within 64 KiB of addresses. Starts zeroed. */
struct vp_heap_lane {
    _Alignas(16) uintptr_t left; /* the entries pass smaller blocks by, and subtract them */
    uint32_t rest;               /* of the way to the next sample, after that */
    uint32_t shift_plus_one;     /* that this was drawn for */
};

enum {
    VP_HEAP_BUCKET_SIZE = 8,
    VP_HEAP_BUCKETS = VP_HEAP_MAX_BLOCKS / 3 * 4 / VP_HEAP_BUCKET_SIZE,
};

/* The addresses of the sampled blocks that live. Starts zeroed. */
struct vp_heap_table {
    uint32_t count;
    uint32_t passed[VP_HEAP_BUCKETS]; /* how many found the bucket full, and lie in a later one */
    _Alignas(64) uintptr_t buckets[VP_HEAP_BUCKETS][VP_HEAP_BUCKET_SIZE];
};

/* What a process keeps to itself. The entries know where its parts lie. */
struct vp_heap_own {
    struct vp_heap_lane lanes[1 << VP_HEAP_LANE_BITS];
    uint8_t gap[VP_HEAP_FILTER_AT - (sizeof(struct vp_heap_lane) << VP_HEAP_LANE_BITS)];
    uint8_t
        filter[1 << VP_HEAP_FILTER_BITS]; /* how many in the table have each value of those bits */
    struct vp_heap_table table;
    uint8_t last_page[VP_HEAP_LARGEST_PAGE]; /* so that the table lies in whole pages */
};

extern struct vp_heap_hooks vp_heap_hooks;
extern struct vp_heap_own vp_heap_own;
extern struct vp_heap_region vp_heap_region;
/* One for each function, VP_HEAP_ENTRY_SIZE bytes apart. */
extern const uint8_t vp_heap_entries[];

/* For the entries, whenever their quick tests fail. Makes the real call, and returns its result. */
uintptr_t vp_heap_call(const struct vp_heap_caller *caller, const uintptr_t *arguments,
                       enum vp_heap_function function);
/* Fills in vp_heap_hooks, where the loader has brought the hooks. False while it is at that. */
bool vp_heap_start(void);

/* Counts a block. Returns the distance at which it is sampled, or 0 if it is not. */
uint32_t vp_heap_sample(struct vp_heap_lane *lane, uintptr_t size, uint32_t distance,
                        uint32_t shift, bool passes_none);
/* Makes the draws from now on unlike those with another salt. */
void vp_heap_sample_anew(uint32_t salt);

/* False if it has no room. */
bool vp_heap_table_add(uintptr_t runtime_addr);
/* Returns whether it was there. */
bool vp_heap_table_take(uintptr_t runtime_addr);

/* Reserves an unfinished record. NULL if the ring has no room, which is counted as a loss. */
struct vp_heap_record *vp_heap_report_begin(uintptr_t runtime_addr, uintptr_t size);
/* Likewise, with the caller's registers and stack. */
struct vp_heap_sample *vp_heap_report_begin_sample(const struct vp_heap_caller *caller,
                                                   uintptr_t runtime_addr, uintptr_t size);
/* Takes NULL too. */
void vp_heap_report_finish(struct vp_heap_record *record, enum vp_heap_record_kind kind);

/* Returns the result or a negative errno. */
intptr_t vp_heap_syscall(uintptr_t number, const uintptr_t arguments[6]);
#define VP_HEAP_SYSCALL(number, ...) vp_heap_syscall(number, (const uintptr_t[6]){__VA_ARGS__})

#pragma GCC visibility pop
