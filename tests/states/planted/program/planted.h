/* The parts of the planted program; main.c says what it does. Times are as in truth.h. */
#pragma once

#include "truth.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A function that a verdict may name. It computes, or calls the C library, by itself. */
#define CULPRIT static __attribute__((noinline))
#define NAMED(function) #function, function
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define TAKE_NEXT(counter) __atomic_fetch_add(&(counter), 1, __ATOMIC_SEQ_CST)
#define COMPUTE_WHILE(condition)                                                                   \
    while (condition)                                                                              \
        for (unsigned long steps_ = 8000, value_ = 3; steps_-- > 0; value_ = value_ * value_ + 1)  \
    __asm__ volatile("" : "+r"(value_))

/* Up to 19 a nice value; above, a real-time priority. */
enum priority {
    PRIORITY_GREEDY = -20,
    PRIORITY_OVER_NOISE = -10,
    PRIORITY_USUAL = 0,
    PRIORITY_MEEK = 12,
    PRIORITY_HOG = 20,
    PRIORITY_URGENT = 40,
    PRIORITY_DEVICE = 50,
};

/* threads.c */

extern struct truth *truth;
extern int end_us;

typedef unsigned short Random[3];

/* The calling thread's, so far. */
struct accounts {
    int time_us, running_us, ready_us;
    long waits;
};

void need(bool ok, const char *what);
void *map_shared(const char *name, size_t size);
int pick(Random random, int least, int most);
int count_us(const struct timespec *time, int64_t origin_ns);
int now_us(void);
/* No function, as a thread often loses its core in this call, and that function would be named. A
 * later kernel's vDSO would make a system call that as-linux-3.18 refuses. */
#define running_us()                                                                               \
    ({                                                                                             \
        struct timespec time_;                                                                     \
        need(syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time_) == 0, "clock_gettime");   \
        count_us(&time_, 0);                                                                       \
    })
struct accounts read_accounts(void);
struct timespec clock_time(int time_us);
void sleep_until(int time_us);
/* One of the cores that the program may use, or ANY_CORE if `number` is that and it has several. */
int choose_core(int number);
void bind_to_core(int tid, int core);
void set_priority(enum priority priority);
/* Linux may divide time between sessions first: sched(7). Only a session of our own is changed. */
void set_session_priority(enum priority priority);
/* Returns the thread's index. A number is added to its name. */
int start_thread(const char *name, enum role role, enum priority priority, void (*run)(void *),
                 void *data);
int this_thread(void);
void join_threads(void);

/* helpers.c: threads that take a mutex or a core when they are told to. */

enum helper_kind {
    HELPER_HOLDER,
    HELPER_REAL_TIME_HOG,
    HELPER_GREEDY_HOG,
    HELPER_REAL_TIME_RIVAL,
    HELPER_GREEDY_RIVAL,
};

struct job {
    int from_us, to_us;
    int core;
    bool computes;                  /* or it sleeps */
    pthread_mutex_t *mutex, *inner; /* it holds the first, and then takes the second too */
};

void run_rivals(bool keeps_core_busy);
void start_helpers(void);
void stop_helpers(void);
/* Returns the stint that the job will fill in, or NOBODY if all such helpers are busy. */
int order(Random random, enum helper_kind kind, struct job job);

/* paces.c: the ways to wait for the next tick. */

enum lateness {
    CATCHES_UP,
    STARTS_AFRESH,
    DROPS_TICKS,
};

struct loop {
    int thread;
    Random random;
    const struct pace *pace;
    enum lateness lateness;
    enum priority priority;
    int period_us, work_us, core;
    int due_us;     /* of the tick that runs, or that it waits for */
    int skipped_us; /* the periods of later ticks that this one stands for */
    bool is_planted, settles, asks;
    struct loop *consumer; /* that this one paces */

    int pace_fds[2];
    pthread_mutex_t queue_mutex;
    pthread_cond_t queue_changed;
    int queued;

    pthread_mutex_t mutexes[2], inner_mutex;
    int request_fd, reply_fd, server_fds[2];
};

struct pace {
    const char *function;
    void (*wait)(struct loop *loop);
    void (*prepare)(struct loop *loop);
    void (*feed)(struct loop *loop); /* called by a producer, if it needs one */
    bool rests;
};

enum {
    PACE_COUNT = 8,
    PRODUCER_PACE = 0,
};

extern const struct pace PACES[PACE_COUNT];
void forecast_next_tick(struct loop *loop);

/* steps.c: what ticks do. */

struct step {
    const char *function;
    void (*run)(struct loop *loop, int extra_us);
};

enum step_id {
    /* Every tick has these. */
    STEP_FILTER,
    STEP_READ_POSE,
    STEP_MATCH,
    STEP_ASK,
    STEP_SETTLE,
    STEP_READ_ROUTE,
    STEP_UPDATE,
    /* Only a planted one has one of these. */
    STEP_REBUILD,
    STEP_PACK,
    STEP_FETCH,
    STEP_BACK_OFF,
    STEP_RETRY,
    STEP_TOUCH_REMOTE,
    STEP_TOUCH_EVICTED,
    STEP_COUNT,
    USUAL_STEP_COUNT = STEP_REBUILD,
    STEP_WAIT = STEP_COUNT, /* for the tick to start */
    STEP_NONE,
};

extern const struct step STEPS[STEP_COUNT];
extern bool has_pager; /* it needs userfaultfd */
void prepare_evicted_page(const char *file_on_disk);
void start_pager(void);
void start_server(struct loop *loop);

/* plants.c */

enum cause {
    CAUSE_CODE,
    CAUSE_LOCK,
    CAUSE_CORE,
    CAUSE_IO,
    CAUSE_SLEEP,
    CAUSE_PAGE_FAULT,
};

struct plant {
    const char *kind;
    enum cause cause;
    enum step_id step;
    int extra_us, stint;
};

/* For the loop's next tick. Its step is STEP_NONE if nothing could be planted. */
struct plant sow(struct loop *loop);
void note_plant(const struct loop *loop, const struct plant *plant, struct accounts before);
