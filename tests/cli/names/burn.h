#pragma once

#include <time.h>

/* Uses this many milliseconds of the CPU, nearly all in STEP. */
#define BURN_IN(ms, STEP)                                                                          \
    do {                                                                                           \
        struct timespec from, now;                                                                 \
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &from);                                             \
        do {                                                                                       \
            STEP;                                                                                  \
            clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);                                          \
        } while ((now.tv_sec - from.tv_sec) * 1000 + (now.tv_nsec - from.tv_nsec) / 1000000 <      \
                 (ms));                                                                            \
    } while (0)

#define SPIN                                                                                       \
    for (long turn = 0; turn < 200000; turn++)                                                     \
    __asm__ volatile("")

#define BURN(ms) BURN_IN(ms, SPIN)

/* Keeps the call before it from being a tail call. */
#define STAY __asm__ volatile("")

#define APART __attribute__((noinline))

#ifdef __cplusplus
extern "C" {
#endif
void first(long ms), second(long ms), third(long ms);
#ifdef __cplusplus
}
#endif
