/* The recorder's own clocks, in nanoseconds. For the samples' clock see vp-clock.h. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>
#include <time.h>

#define VP_MILLISECOND UINT64_C(1000000)
#define VP_SECOND UINT64_C(1000000000)

static inline uint64_t vp_time_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * VP_SECOND + (uint64_t)now.tv_nsec;
}

/* The raw clock is not slewed, so it keeps step with the scheduler's. */
static inline uint64_t vp_time_now(void)
{
    return vp_time_read(CLOCK_MONOTONIC_RAW);
}

/* The CPU time that this process has used. */
static inline uint64_t vp_time_used(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * VP_SECOND +
           (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}
