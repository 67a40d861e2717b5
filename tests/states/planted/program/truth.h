/* What the planted program knows of itself, by its own clock and the kernel's accounts of its
 * threads. Its file "truth" is one `struct truth`, laid out alike on every CPU. Times are
 * microseconds from the start, and threads are indexes of `threads`. */
#pragma once

#include <stdint.h>

enum {
    MOST_THREADS = 64,
    MOST_PLANTS = 512,
    MOST_STINTS = 1024,
    MOST_TICKS = 16384,
    NOBODY = -1,
    ANY_CORE = -1,
};

enum role {
    ROLE_PLANTED_LOOP,
    ROLE_HEALTHY_LOOP,
    ROLE_WITHOUT_RHYTHM,
    ROLE_SERVER, /* it has whatever rhythm its clients have */
    ROLE_DEADLOCKED,
    ROLE_RIVAL, /* of the other process */
};

struct true_thread {
    char name[16];
    char manner[80]; /* of a loop, in words */
    int32_t tid, role;
    int32_t core;  /* to which a loop is bound */
    int32_t rests; /* it sleeps equally long after every tick, however long that took */
    int32_t born_us, died_us;
    int32_t ready_us; /* all its life, or -1 if the kernel does not say */
};

struct true_tick {
    int32_t thread;
    int32_t waited; /* it blocked between the tick before and this one */
    int32_t due_us, start_us, end_us;
    int32_t ready_us; /* since the end of the tick before */
};

/* One call of `function`, in which the program tried to make a tick late. */
struct true_plant {
    char kind[24], cause[12], function[24];
    int32_t thread;
    int32_t from_us, to_us;
    int32_t spent_us; /* running, ready or blocked: whichever the cause means */
    int32_t stint;    /* of the culprit, or NOBODY */
};

/* A thread held a mutex, or computed, or both. */
struct true_stint {
    int32_t thread, core;
    int32_t from_us, to_us, running_us;
};

struct truth {
    int64_t origin_ns;
    int32_t mark_us; /* when the main thread began its one wait in await_end() */
    int32_t thread_count, plant_count, stint_count, tick_count;
    int32_t is_complete;
    struct true_thread threads[MOST_THREADS];
    struct true_plant plants[MOST_PLANTS];
    struct true_stint stints[MOST_STINTS];
    struct true_tick ticks[MOST_TICKS]; /* the file ends with the last */
};
