/* Prints what a zone costs, in nanoseconds and against two bare reads of its clock. */
#include <vicprof/zones.h>

#include <stdlib.h>
#include <time.h>

enum {
    ROUNDS = 200,
    RUNS = 2000,
};

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

#define BODY __asm__ volatile("" ::: "memory")

static void nothing(void)
{
    BODY;
}

static void two_reads(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    BODY;
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    BODY;
}

static void scope(void)
{
    VP_ZONE("scope");
    BODY;
}

static void pair(void)
{
    VP_ZONE_BEGIN("pair");
    BODY;
    VP_ZONE_END("pair");
}

/* The fastest of many short rounds is one that nothing interrupted. */
static double cost_ns(void (*volatile function)(void))
{
    uint64_t fastest = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = now();
        for (int run = 0; run < RUNS; run++)
            function();
        uint64_t elapsed = now() - start;
        fastest = elapsed < fastest ? elapsed : fastest;
    }
    return (double)fastest / RUNS;
}

static void report(const char *name, void (*function)(void))
{
    double call = cost_ns(nothing), reads = cost_ns(two_reads) - call;
    double cost = cost_ns(function) - call;
    printf("%s\t%.1f\t%.2f\n", name, cost, cost / reads);
}

int main(void)
{
    puts("case\tns\tratio");
    report("two clock reads", two_reads);
    /* Under `vicprof record` zones are on from the start. */
    report(VP_ZONES_ON_ ? "scope, recorded" : "scope, off", scope);
    report(VP_ZONES_ON_ ? "begin and end, recorded" : "begin and end, off", pair);
    vp_zones_enable();
    report("scope, collected", scope);
    report("begin and end, collected", pair);
    return vp_zones_summary("scope").count == ROUNDS * RUNS ? EXIT_SUCCESS : EXIT_FAILURE;
}
