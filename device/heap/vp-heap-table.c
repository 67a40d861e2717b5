/* A set of addresses without a lock. Only a block's owner adds or takes its address, so threads
 * compete for empty places and for nothing else. */
#include "vp-heap-private.h"

enum {
    MOST_BUCKETS_TRIED = 128,
};

static struct vp_heap_table *const table = &vp_heap_own.table;

static uint32_t first_bucket(uintptr_t runtime_addr)
{
    uint32_t hash = vp_heap_hash(runtime_addr);
    return (hash ^ hash >> 15) * 0x85ebca6bU >> (32 - __builtin_ctz(VP_HEAP_BUCKETS));
}

static uint8_t *filter_of(uintptr_t runtime_addr)
{
    return &vp_heap_own.filter[(runtime_addr >> 4) % sizeof vp_heap_own.filter];
}

/* A count in the filter that has reached the top stays there, which only costs time. */
static void count(uintptr_t runtime_addr, uint32_t buckets_passed, int step)
{
    uint8_t *filter = filter_of(runtime_addr), seen = VP_HEAP_LOAD(*filter);
    while (seen != UINT8_MAX && !VP_HEAP_SWAP(*filter, seen, (uint8_t)(seen + step)))
        ;
    for (uint32_t i = 0, first = first_bucket(runtime_addr); i < buckets_passed; i++)
        VP_HEAP_ADD(table->passed[(first + i) % VP_HEAP_BUCKETS], (uint32_t)step);
    VP_HEAP_ADD(table->count, (uint32_t)step);
}

static bool replace(uint32_t bucket, uintptr_t old, uintptr_t new)
{
    uintptr_t *places = table->buckets[bucket];
#pragma GCC unroll 8
    for (int i = 0; i < VP_HEAP_BUCKET_SIZE; i++) {
        uintptr_t seen = VP_HEAP_LOAD(places[i]);
        if (seen == old && VP_HEAP_SWAP(places[i], seen, new))
            return true;
    }
    return false;
}

bool vp_heap_table_add(uintptr_t runtime_addr)
{
    if (VP_HEAP_LOAD(table->count) >= VP_HEAP_MAX_BLOCKS)
        return false;
    for (uint32_t i = 0, first = first_bucket(runtime_addr); i < MOST_BUCKETS_TRIED; i++) {
        if (replace((first + i) % VP_HEAP_BUCKETS, 0, runtime_addr)) {
            count(runtime_addr, i, 1);
            return true;
        }
    }
    return false;
}

bool vp_heap_table_take(uintptr_t runtime_addr)
{
    if (!runtime_addr || !VP_HEAP_LOAD(*filter_of(runtime_addr)))
        return false;
    for (uint32_t i = 0, first = first_bucket(runtime_addr); i < MOST_BUCKETS_TRIED; i++) {
        uint32_t bucket = (first + i) % VP_HEAP_BUCKETS;
        if (replace(bucket, runtime_addr, 0)) {
            count(runtime_addr, i, -1);
            return true;
        }
        if (!VP_HEAP_LOAD(table->passed[bucket]))
            break;
    }
    return false;
}
