/* The memory that a process shares with whoever controls or records its zones.
 *
 * It is a sealed memfd, which others reach through /proc/PID/fd. So the kernel decides who may,
 * the process needs no thread or socket, and nothing outlives it. Only the pages in use are
 * resident. The layout is the same for 32 and 64 bits.
 *
 * Whoever maps another process's region must expect any bytes in it, changing at any time. */
#pragma once

/* A build that compiles zones out may still list these sources. */
#undef VP_ZONES_DISABLED
#include <vicprof/zones.h>

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define VP_ZONE_REGION_NAME "vicprof-zones"
/* Changes with the layout. */
#define VP_ZONE_REGION_MAGIC UINT32_C(0x325a5056)
/* Of the first release, whose region ends before `lanes`. */
#define VP_ZONE_REGION_MAGIC_WITHOUT_LANES UINT32_C(0x315a5056)
/* Holds the pid of a recorder that launched the program. */
#define VP_ZONE_RECORDER_VARIABLE "VICPROF_RECORDER"

#define VP_LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define VP_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define VP_ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define VP_RELEASE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

enum {
    VP_ZONE_MAX_THREADS = 64, /* at one time */
    VP_ZONE_MAX_DEPTH = 64,
    VP_ZONE_MAX_KINDS = 1024, /* numbered from 1 */
    VP_ZONE_NAME_BYTES = 256 << 10,
    VP_ZONE_MAX_TALLIES = 2048,
    VP_ZONE_RING_SIZE = 4096,
    VP_ZONE_THREAD_NAME_SIZE = 16,

    /* Times are counted in 16 bins to each power of two, up to 36 minutes. */
    VP_ZONE_BIN_BITS = 4,
    VP_ZONE_BINS = 38 << VP_ZONE_BIN_BITS,
};

/* The switch. VP_ZONES_ON_ tests the two low bits. */
enum {
    VP_ZONES_ENABLED = 1 << 0,  /* runs are collected or printed */
    VP_ZONES_RECORDED = 1 << 1, /* runs go to the rings */
    VP_ZONES_WANTED = VP_ZONES_ENABLED | VP_ZONES_RECORDED,
    /* The rest counts the times that zones came on, after each of which threads start afresh. */
    VP_ZONES_SPELL = 1 << 2,
};

/* Never changes once anything refers to it. */
struct vp_zone_kind {
    uint64_t budget_ns;
    uint32_t name_offset, name_length;
    uint32_t options; /* enum vp_zone_option */
    uint32_t unused;
};

enum vp_zone_tally_state {
    VP_ZONE_TALLY_FREE,
    VP_ZONE_TALLY_CLAIMED,
    VP_ZONE_TALLY_LIVE,
    VP_ZONE_TALLY_ENDED, /* its thread has */
};

/* Whose a tally is. Kept apart, so that a search touches few pages. */
struct vp_zone_label {
    uint32_t state;
    uint32_t kind;
    uint32_t epoch; /* the tally is empty unless this is the region's */
    int32_t tid;    /* 0 for several threads that have ended */
    char thread_name[VP_ZONE_THREAD_NAME_SIZE];
};

struct vp_zone_range {
    uint64_t total, min, max;
};

/* The runs of one kind in one thread, which alone writes to it. */
struct vp_zone_tally {
    uint64_t count, late;
    struct vp_zone_range time, self;
    uint32_t bins[VP_ZONE_BINS];
};

struct vp_zone_record {
    uint64_t start; /* by vp_zone_now() */
    uint64_t duration;
    int64_t value; /* CPU time, or a counter's */
    int32_t tid;
    uint16_t kind;
    uint8_t depth;
    uint8_t is_open; /* its thread or process chose to end within it */
};

/* The writer never waits or looks back. Each reader keeps its own place, and sees from the head
 * what was overwritten. */
struct vp_zone_ring {
    uint32_t head; /* records ever written */
    uint32_t rest_of_cache_line[15];
    struct vp_zone_record records[VP_ZONE_RING_SIZE];
};

struct vp_zone_open_run {
    uint64_t start, start_cpu;
    uint32_t kind; /* written after the start; 0 for a run that is nobody else's business */
    uint32_t ends_by_name;
};

/* What a thread is in the middle of, so that a run that never ends is seen too. A run leaves its
 * lane only once it is in the ring of the same index. */
struct vp_zone_lane {
    int32_t tid;    /* 0 once the thread has chosen to end */
    uint32_t spell; /* runs of an earlier one that end by name may have ended unseen */
    uint32_t depth;
    uint32_t rest_of_cache_line[13];
    struct vp_zone_open_run runs[VP_ZONE_MAX_DEPTH];
};

struct vp_zone_region {
    uint32_t switch_page[65536 / sizeof(uint32_t)];

    uint32_t magic;
    int32_t pid;
    uint64_t born;       /* by vp_zone_now() */
    uint32_t lease;      /* see vp_zone_lease() */
    uint32_t attached;   /* a recorder has found the region */
    uint32_t ring_count; /* in use so far */
    uint32_t epoch;      /* times cleared */
    uint32_t unrecorded; /* runs that were dropped before they reached a ring */
    uint32_t untallied;  /* runs that were dropped, in this epoch */
    uint32_t unmatched;  /* ends without a beginning, in this epoch */
    uint32_t rest_of_cache_line[5];

    struct vp_zone_kind kinds[VP_ZONE_MAX_KINDS];
    char names[VP_ZONE_NAME_BYTES];
    struct vp_zone_label labels[VP_ZONE_MAX_TALLIES];
    struct vp_zone_tally tallies[VP_ZONE_MAX_TALLIES];
    struct vp_zone_ring rings[VP_ZONE_MAX_THREADS];
    struct vp_zone_lane lanes[VP_ZONE_MAX_THREADS];
};

__extension__ _Static_assert(sizeof(struct vp_zone_region) == 14024768, "the layout has changed");

static inline uint64_t vp_zone_read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The clock that the recorder calibrates against the samples'. */
static inline uint64_t vp_zone_now(void)
{
    return vp_zone_read_clock(CLOCK_MONOTONIC_RAW);
}

static inline void vp_zone_switch_on(uint32_t *state, uint32_t bit)
{
    if (!(VP_LOAD(*state) & VP_ZONES_WANTED))
        __atomic_fetch_add(state, VP_ZONES_SPELL, __ATOMIC_RELAXED);
    __atomic_fetch_or(state, bit, __ATOMIC_RELEASE);
}

static inline void vp_zone_switch_off(uint32_t *state, uint32_t bit)
{
    __atomic_fetch_and(state, ~bit, __ATOMIC_RELAXED);
}

/* A recorder keeps renewing a lease of about five seconds. The process itself switches recording
 * off when that runs out, so a recorder that is killed leaves nothing on. */
static inline uint32_t vp_zone_lease(uint64_t now)
{
    return (uint32_t)(now >> 30) + 4;
}

static inline bool vp_zone_lease_holds(const struct vp_zone_region *region, uint64_t now)
{
    return (uint32_t)(now >> 30) <= VP_LOAD(region->lease);
}

static inline void vp_zone_region_clear(struct vp_zone_region *region)
{
    __atomic_fetch_add(&region->epoch, 1, __ATOMIC_RELAXED);
    VP_STORE(region->untallied, 0);
    VP_STORE(region->unmatched, 0);
}

/* Copies a kind, and says whether its name lies inside `names`. The name need not end in a NUL. */
static inline bool vp_zone_region_kind(const struct vp_zone_region *region, uint32_t number,
                                       struct vp_zone_kind *kind)
{
    if (number == 0 || number >= VP_ZONE_MAX_KINDS)
        return false;
    kind->budget_ns = VP_LOAD(region->kinds[number].budget_ns);
    kind->name_offset = VP_LOAD(region->kinds[number].name_offset);
    kind->name_length = VP_LOAD(region->kinds[number].name_length);
    kind->options = VP_LOAD(region->kinds[number].options);
    return kind->name_offset <= VP_ZONE_NAME_BYTES &&
           kind->name_length <= VP_ZONE_NAME_BYTES - kind->name_offset;
}
