/* A thread for each way of pacing a loop, none with zones. Every 20th turn of each is held up in
 * hold_up() for two periods and a half. Each prints its name, its turns and its hold-ups.
 *
 *     paced TURNS [WORK_US] */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/select.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#define PERIOD_NS INT64_C(20000000)
#define APART __attribute__((noinline))

typedef struct Loop {
    const char *name;
    void (*rest)(struct Loop *);
    int64_t due_ns, began_ns;
    int fds[2];
    pthread_t thread;
} Loop;

static int turns = 100;
static int64_t work_ns = 300000;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t signalled = PTHREAD_COND_INITIALIZER, never = PTHREAD_COND_INITIALIZER;
static int pending, beats[2], quiet_beats[2], chatter[2], requests[2];

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int64_t now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static struct timespec to_timespec(int64_t ns)
{
    return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

static APART void work(void)
{
    for (int64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + work_ns;
         read_clock(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 5000; i++)
            continue;
}

static void sleep_for(int64_t ns)
{
    struct timespec left = to_timespec(ns);
    while (ns > 0 && nanosleep(&left, &left) < 0 && errno == EINTR)
        continue;
}

static APART void hold_up(int *count)
{
    sleep_for(5 * PERIOD_NS / 2);
    ++*count;
}

static void take(int fd, size_t size)
{
    char bytes[8];
    if (read(fd, bytes, size) < 0)
        abort();
}

static void give(int fd)
{
    if (write(fd, "", 1) < 0)
        abort();
}

static void absolute(Loop *loop)
{
    struct timespec due = to_timespec(loop->due_ns += PERIOD_NS);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR)
        continue;
}

static void next_slot(Loop *loop)
{
    while (loop->due_ns + PERIOD_NS < now())
        loop->due_ns += PERIOD_NS;
    absolute(loop);
}

static void relative(Loop *loop)
{
    sleep_for(PERIOD_NS - work_ns);
}

static void remainder_of_period(Loop *loop)
{
    sleep_for(loop->began_ns + PERIOD_NS - now());
}

static void sleep_and_spin(Loop *loop)
{
    loop->due_ns += PERIOD_NS;
    sleep_for(loop->due_ns - PERIOD_NS / 40 - now());
    while (now() < loop->due_ns)
        continue;
}

static void timer(Loop *loop)
{
    if (!loop->fds[0]) {
        loop->fds[0] = timerfd_create(CLOCK_MONOTONIC, 0);
        timerfd_settime(loop->fds[0], 0,
                        &(struct itimerspec){to_timespec(PERIOD_NS), to_timespec(PERIOD_NS)}, NULL);
    }
    take(loop->fds[0], sizeof(uint64_t));
}

static void condition(Loop *loop)
{
    pthread_mutex_lock(&mutex);
    while (!pending)
        pthread_cond_wait(&signalled, &mutex);
    pending--;
    pthread_mutex_unlock(&mutex);
}

static void timed_condition(Loop *loop)
{
    struct timespec due = to_timespec(loop->due_ns += PERIOD_NS);
    pthread_mutex_lock(&mutex);
    while (pthread_cond_clockwait(&never, &mutex, CLOCK_MONOTONIC, &due) != ETIMEDOUT)
        continue;
    pthread_mutex_unlock(&mutex);
}

static void select_device(Loop *loop)
{
    fd_set fds;
    FD_ZERO(&fds);
    FD_SET(beats[0], &fds);
    select(beats[0] + 1, &fds, NULL, NULL, NULL);
    take(beats[0], 1);
}

static void poll_two(Loop *loop)
{
    struct pollfd fds[] = {{quiet_beats[0], POLLIN, 0}, {chatter[0], POLLIN, 0}};
    while (poll(fds, 2, -1) > 0 && !fds[0].revents)
        take(chatter[0], 1);
    take(quiet_beats[0], 1);
}

static void serve(Loop *loop)
{
    take(requests[0], 1);
}

static Loop loops[] = {
    {"absolute", absolute},
    {"interrupted", absolute},
    {"next-slot", next_slot},
    {"relative", relative},
    {"remainder", remainder_of_period},
    {"spinning", sleep_and_spin},
    {"timerfd", timer},
    {"condition", condition},
    {"timed-condition", timed_condition},
    {"select", select_device},
    {"poll", poll_two},
    {"server", serve},
};

static void *run(void *data)
{
    Loop *loop = data;
    int held = 0;
    pthread_setname_np(pthread_self(), loop->name);
    loop->due_ns = loop->began_ns = now();
    for (int turn = 0; turn < turns; turn++) {
        loop->rest(loop);
        loop->began_ns = now();
        work();
        if (turn % 20 == 10)
            hold_up(&held);
    }
    printf("%s %d %d\n", loop->name, turns, held);
    return NULL;
}

static void *be_device(void *unused)
{
    pthread_setname_np(pthread_self(), "device");
    for (Loop loop = {.due_ns = now()};; absolute(&loop)) {
        give(beats[1]);
        give(quiet_beats[1]);
        pthread_mutex_lock(&mutex);
        pending++;
        pthread_mutex_unlock(&mutex);
        pthread_cond_signal(&signalled);
    }
    return NULL;
}

static void *disturb(void *unused)
{
    pthread_setname_np(pthread_self(), "disturber");
    for (uint32_t random = 1;;) {
        random = random * 1664525 + 1013904223;
        sleep_for(PERIOD_NS * (random >> 22) / 512);
        give(chatter[1]);
        give(requests[1]);
        pthread_cond_signal(&never);
        pthread_kill(loops[1].thread, SIGUSR1);
    }
    return NULL;
}

static void ignore(int signal)
{
}

int main(int argc, char **argv)
{
    turns = argc > 1 ? (int)strtol(argv[1], NULL, 10) : turns;
    work_ns = argc > 2 ? 1000 * strtoll(argv[2], NULL, 10) : work_ns;
    if (pipe(beats) || pipe(quiet_beats) || pipe(chatter) || pipe(requests))
        return 1;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL);
    size_t count = sizeof loops / sizeof *loops;
    for (size_t i = 0; i < count; i++) {
        pthread_create(&loops[i].thread, NULL, run, &loops[i]);
        sleep_for(PERIOD_NS / 13);
    }
    pthread_t device, disturber;
    pthread_create(&device, NULL, be_device, NULL);
    pthread_create(&disturber, NULL, disturb, NULL);
    /* The one that gets signals is never joined, so that its id stays valid. */
    for (size_t i = 0; i < count; i++)
        if (i != 1)
            pthread_join(loops[i].thread, NULL);
    return 0;
}
