/* Zones and ticks: timers for marked code, in C and C++.
 *
 *     void update(void)
 *     {
 *         VP_TICK("engine", 60);
 *         VP_COUNTER("queue", queue_length);
 *         {
 *             VP_ZONE("plan");
 *             plan();
 *         }
 *     }
 *
 * Zones are off until the program, a recorder or `vicprof zones enable` switches them on. Any
 * thread may call anything here. Define VP_ZONES_DISABLED to compile it all out, library included.
 * Names that end in an underscore are private. */
#pragma once

#include <stdint.h>
#include <stdio.h>

enum vp_zone_option {
    /* The thread's CPU time instead of wall time. */
    VP_ZONE_CPU_TIME = 1 << 0,

    /* What becomes of a run. A zone that names none of these follows vp_zones_set_mode(). */
    VP_ZONE_COLLECT = 1 << 1, /* kept for vp_zones_print() */
    VP_ZONE_PRINT = 1 << 2,   /* printed to stdout */
    VP_ZONE_SMOOTH = 1 << 3,  /* a smoothed value is printed to stdout */

    VP_ZONE_TICK_ = 1 << 4,
    VP_ZONE_COUNTER_ = 1 << 5,
    VP_ZONE_TRIGGER_ = 1 << 6
};

/* Each of these remembers the name and the budget of its first run. The first three time the rest
 * of the scope. */
#define VP_ZONE(name) VP_ZONE_SCOPE_(name, 0, 0)
#define VP_ZONE_WITH(name, options) VP_ZONE_SCOPE_(name, options, 0)
#define VP_TICK(name, budget_ms) VP_ZONE_SCOPE_(name, VP_ZONE_TICK_, (uint64_t)((budget_ms)*1e6))
#define VP_ZONE_BEGIN(name) VP_ZONE_AT_SITE_(vp_zone_begin_, name, 0)
#define VP_ZONE_END(name) vp_zone_end(name)
/* A value over time, for recordings. It is not evaluated while zones are off. */
#define VP_COUNTER(name, value) VP_ZONE_AT_SITE_(vp_zone_count_, name, (int64_t)(value))
/* Has a running `vicprof watch` save a catch. The text is copied, and counts as a zone's name. */
#define VP_TRIGGER(why) vp_zone_trigger(why)

/* The collected runs of a zone. Times are nanoseconds; self time leaves out nested zones. */
struct vp_zone_summary {
    uint64_t count, late;
    uint64_t total, min, max;
    uint64_t self_total, self_min, self_max;
    uint64_t p50, p90, p99; /* to within about 3% */
};

#ifdef __cplusplus
extern "C" {
#endif

#ifndef VP_ZONES_DISABLED
/* One copy serves all of a process's libraries, whatever their own visibility. */
#pragma GCC visibility push(default)

void vp_zones_enable(void);
void vp_zones_disable(void);
/* VP_ZONE_COLLECT, which is the default, VP_ZONE_PRINT or VP_ZONE_SMOOTH. */
void vp_zones_set_mode(unsigned mode);
/* The weight of history in a smoothed value, from 0 to 1. It starts at 0.95. */
void vp_zones_set_smoothing(double factor);
/* Prints what has been collected, for each thread and overall. */
void vp_zones_print(FILE *out);
/* Of all threads. */
struct vp_zone_summary vp_zones_summary(const char *name);
void vp_zones_clear(void);

#if defined(__arm__) || defined(__i386__) || defined(__x86_64__)
#define VP_ZONES_PAGE_SIZE_ 4096
#else
#define VP_ZONES_PAGE_SIZE_ 65536
#endif
/* Shared memory is mapped over this page, so that a switch that other processes can reach has an
 * address that the linker knows. */
extern uint32_t vp_zones_switch_[VP_ZONES_PAGE_SIZE_ / sizeof(uint32_t)];
#define VP_ZONES_ON_ __builtin_expect(__atomic_load_n(vp_zones_switch_, __ATOMIC_RELAXED) & 3U, 0)

/* `site` caches the name's number, and may be NULL. */
uint32_t vp_zone_enter_(uint32_t *site, const char *name, unsigned options, uint64_t budget_ns);
void vp_zone_leave_(uint32_t token);
void vp_zone_begin_(uint32_t *site, const char *name, unsigned options);
void vp_zone_end_(const char *name, double factor);
void vp_zone_count_(uint32_t *site, const char *name, int64_t value);
void vp_zone_trigger_(const char *why);

#pragma GCC visibility pop

/* For names made at run time, which are copied. */
static inline void vp_zone_begin(const char *name, unsigned options)
{
    if (VP_ZONES_ON_)
        vp_zone_begin_(NULL, name, options);
}

/* Ends the thread's innermost zone of this name, with a smoothing factor of its own. */
static inline void vp_zone_end_smoothed(const char *name, double factor)
{
    if (VP_ZONES_ON_)
        vp_zone_end_(name, factor);
}

/* Ends the thread's innermost zone of this name. Zones may overlap. */
static inline void vp_zone_end(const char *name)
{
    vp_zone_end_smoothed(name, -1);
}

static inline void vp_zone_trigger(const char *why)
{
    if (VP_ZONES_ON_)
        vp_zone_trigger_(why);
}

static inline void vp_zone_leave_scope_(const uint32_t *token)
{
    if (__builtin_expect(*token, 0))
        vp_zone_leave_(*token);
}

#define VP_ZONE_JOIN_(a, b) a##b
#define VP_ZONE_VARIABLE_(number) VP_ZONE_JOIN_(vp_zone_token_, number)
#define VP_ZONE_SCOPE_(name, options, budget_ns)                                                   \
    __attribute__((cleanup(vp_zone_leave_scope_), unused)) const uint32_t VP_ZONE_VARIABLE_(       \
        __COUNTER__) = __extension__({                                                             \
        static uint32_t vp_site_;                                                                  \
        VP_ZONES_ON_ ? vp_zone_enter_(&vp_site_, name, options, budget_ns) : 0;                    \
    })
#define VP_ZONE_AT_SITE_(function, name, argument)                                                 \
    do {                                                                                           \
        static uint32_t vp_site_;                                                                  \
        if (VP_ZONES_ON_)                                                                          \
            function(&vp_site_, name, argument);                                                   \
    } while (0)

#else
/* sizeof keeps a variable that only zones use from being reported as unused. */
#define VP_ZONE_IGNORE_(a, b) ((void)sizeof(a), (void)sizeof(b))
#define VP_ZONE_SCOPE_(name, options, budget_ns) VP_ZONE_IGNORE_(name, (options) + (budget_ns))
#define VP_ZONE_AT_SITE_(function, name, argument) VP_ZONE_IGNORE_(name, argument)
#define vp_zone_begin(name, options) VP_ZONE_IGNORE_(name, options)
#define vp_zone_end_smoothed(name, factor) VP_ZONE_IGNORE_(name, factor)
#define vp_zone_end(name) VP_ZONE_IGNORE_(name, 0)
#define vp_zone_trigger(why) VP_ZONE_IGNORE_(why, 0)
#define vp_zones_enable() ((void)0)
#define vp_zones_disable() ((void)0)
#define vp_zones_set_mode(mode) VP_ZONE_IGNORE_(mode, 0)
#define vp_zones_set_smoothing(factor) VP_ZONE_IGNORE_(factor, 0)
#define vp_zones_print(out) VP_ZONE_IGNORE_(out, 0)
#define vp_zones_clear() ((void)0)

static inline struct vp_zone_summary vp_zones_summary(const char *name)
{
    const struct vp_zone_summary nothing = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    (void)name;
    return nothing;
}
#endif

#ifdef __cplusplus
}
#endif
