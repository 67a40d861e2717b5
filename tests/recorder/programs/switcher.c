/* Threads that leave their cores often, for the tests of states and for their benchmark.
 *
 *     switcher spin FILE             counts in FILE for ever, whenever nothing else wants the core
 *     switcher measure LOAD FILE S   runs a load; after a warm-up, prints what S seconds held:
 *                                    the counts in FILE a second, and its own switches a second
 *     switcher phases S S S          a calm loop; in the second stretch a storm beside it
 *     switcher hog S                 that loop, beside a real-time thread that runs for so long
 *     switcher faults COUNT          the mix, and after a second brief waits for a page
 *     switcher guises S              the mix, and after a second calls that are not what they seem
 *     switcher twins COUNT           waits that differ only in their outer callers
 *
 * The loads are `none`, `storm`, and `mix` or `mix*N` for N times its 2,000 switches a second. */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) static
/* After a call, so that it is no tail call. */
#define STAY() __asm__ volatile("" ::: "memory")

#define WARM_UP_S 2.0

typedef void Action(void);

static double seconds_in(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return seconds_in(time);
}

/* libc would ask for it by a system call that Linux 3.18 lacks. */
static double cpu_time(void)
{
    struct timespec time = {0};
    syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
    return seconds_in(time);
}

static void sleep_for(double seconds, int flags)
{
    struct timespec time = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    clock_nanosleep(CLOCK_MONOTONIC, flags, &time, NULL);
}

static void pass(int fd, bool writes)
{
    char byte = 0;
    if ((writes ? write(fd, &byte, 1) : read(fd, &byte, 1)) != 1)
        exit(1);
}

static pthread_t start(void *(*run)(void *), void *data)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, data))
        exit(1);
    return thread;
}

/* Each bit of the path picks one of two callers, with frames of unlike sizes. */
FRAME void descend(unsigned depth, unsigned path, Action *action);

FRAME void descend_wide(unsigned depth, unsigned path, Action *action)
{
    volatile char room[200];
    room[depth] = 0;
    descend(depth - 1, path / 2, action);
    room[0] = room[depth];
}

FRAME void descend(unsigned depth, unsigned path, Action *action)
{
    if (!depth)
        action();
    else if (path % 2 && depth > 1)
        descend_wide(depth - 1, path, action);
    else
        descend(depth - 1, path / 2, action);
    STAY();
}

static double beat_s = 1 / 250.0;
static int mix_pipe[2];
static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t queue_filled = PTHREAD_COND_INITIALIZER;
static unsigned queued;

FRAME void keep_beat(void)
{
    static _Thread_local double due;
    due = (due ? due : now()) + beat_s;
    sleep_for(due, TIMER_ABSTIME);
}

FRAME void doze(void)
{
    sleep_for(beat_s, 0);
}

FRAME void produce(void)
{
    keep_beat();
    pthread_mutex_lock(&queue_lock);
    queued++;
    pthread_mutex_unlock(&queue_lock);
    pthread_cond_signal(&queue_filled);
}

FRAME void consume(void)
{
    pthread_mutex_lock(&queue_lock);
    while (!queued)
        pthread_cond_wait(&queue_filled, &queue_lock);
    queued--;
    pthread_mutex_unlock(&queue_lock);
}

FRAME void hold_lock(void)
{
    keep_beat();
    pthread_mutex_lock(&shared_lock);
    pass(mix_pipe[1], true);
    sleep_for(beat_s / 5, 0);
    pthread_mutex_unlock(&shared_lock);
}

FRAME void want_lock(void)
{
    pass(mix_pipe[0], false);
    pthread_mutex_lock(&shared_lock);
    pthread_mutex_unlock(&shared_lock);
}

/* Along sixteen paths, which with the frames around them are 10 to 20 deep. */
static void *repeat(void *action)
{
    for (unsigned seed = 1;;) {
        unsigned path = (unsigned)rand_r(&seed) % 16;
        descend(3 + path * 7 % 11, path, (Action *)action);
    }
    return NULL;
}

static void start_mix(void)
{
    Action *const actions[] = {doze, produce, consume, hold_lock, want_lock, keep_beat};
    if (pipe(mix_pipe))
        exit(1);
    for (size_t i = 0; i < sizeof actions / sizeof *actions; i++)
        start(repeat, (void *)actions[i]);
}

static int there[2], back[2];
static atomic_bool storm_is_over;
/* The pinger rests this long after each set of volleys, unless that is 0. */
static double rest_s;
static double rested_s, pinger_waited_s;

FRAME void volley(void)
{
    pass(there[1], true);
    pass(back[0], false);
}

FRAME void rest(void)
{
    double began = now();
    sleep_for(rest_s, 0);
    rested_s += now() - began;
}

static void *ping(void *unused)
{
    prctl(PR_SET_NAME, "pinger");
    double began = now();
    while (!storm_is_over) {
        for (int i = 0; i < 300; i++)
            volley();
        if (rest_s)
            rest();
    }
    pinger_waited_s = now() - began - cpu_time();
    return NULL;
}

static void *pong(void *unused)
{
    prctl(PR_SET_NAME, "ponger");
    for (;;) {
        pass(there[0], false);
        pass(back[1], true);
    }
    return NULL;
}

static pthread_t start_storm(void)
{
    if (pipe(there) || pipe(back))
        exit(1);
    start(pong, NULL);
    return start(ping, NULL);
}

static volatile unsigned *map_counter(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    void *counter = fd < 0 || ftruncate(fd, sizeof(unsigned))
                        ? MAP_FAILED
                        : mmap(NULL, sizeof(unsigned), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (counter == MAP_FAILED)
        exit(1);
    return counter;
}

static void spin(volatile unsigned *counter)
{
    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
    for (;; (*counter)++)
        for (int i = 0; i < 20; i++)
            STAY();
}

static long count_switches(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void measure(const char *load, const volatile unsigned *counter, double seconds)
{
    if (strchr(load, '*'))
        beat_s /= strtod(strchr(load, '*') + 1, NULL);
    if (strncmp(load, "mix", 3) == 0)
        start_mix();
    else if (strcmp(load, "storm") == 0)
        start_storm();
    sleep_for(WARM_UP_S, 0);
    double began = now();
    unsigned count = *counter;
    long switches = count_switches();
    sleep_for(seconds, 0);
    seconds = now() - began;
    printf("%.0f %.1f\n", (*counter - count) / seconds,
           (double)(count_switches() - switches) / seconds);
}

static atomic_uint calm_ticks;

FRAME void calm_nap(void)
{
    sleep_for(0.02, 0);
    STAY();
}

/* Each tick takes 2 ms of CPU time. */
static void *run_calmly(void *unused)
{
    prctl(PR_SET_NAME, "calm");
    for (;; calm_ticks++) {
        for (double end = cpu_time() + 0.002; cpu_time() < end;)
            for (int i = 0; i < 5000; i++)
                STAY();
        calm_nap();
    }
    return NULL;
}

/* Prints the calm thread's ticks, and the milliseconds that the pinger rested and waited in all. */
static void run_phases(char **seconds)
{
    start(run_calmly, NULL);
    sleep_for(strtod(seconds[0], NULL), 0);
    rest_s = 0.037;
    pthread_t pinger = start_storm();
    sleep_for(strtod(seconds[1], NULL), 0);
    storm_is_over = true;
    pthread_join(pinger, NULL);
    sleep_for(strtod(seconds[2], NULL), 0);
    printf("truth %u %.0f %.0f\n", calm_ticks, rested_s * 1e3, pinger_waited_s * 1e3);
}

/* Keeps the only core from the calm thread and the recorder. */
static void run_hog(double seconds)
{
    start(run_calmly, NULL);
    sleep_for(0.1, 0);
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}))
        exit(1);
    for (double end = now() + seconds; now() < end;)
        STAY();
    sleep_for(0.1, 0);
}

static double twin_nap_s;

FRAME void twin_nap(void)
{
    sleep_for(twin_nap_s, 0);
    STAY();
}

#define TWIN(name, seconds)                                                                        \
    FRAME void name(void)                                                                          \
    {                                                                                              \
        twin_nap_s = (seconds);                                                                    \
        descend(8, 0, twin_nap);                                                                   \
        STAY();                                                                                    \
    }
TWIN(first_twin, 0.0011)
TWIN(second_twin, 0.0012)

/* The first a third of the time, in no order. Prints how often each has napped. */
static void run_twins(int naps)
{
    int counts[2] = {0};
    for (unsigned seed = 1; naps-- > 0;) {
        bool is_second = rand_r(&seed) % 3;
        (is_second ? second_twin : first_twin)();
        counts[is_second]++;
    }
    printf("truth %d %d\n", counts[0], counts[1]);
}

#define PAGE_BYTES 4096

static void *serve_pages(void *data)
{
    int fd = *(int *)data;
    struct uffd_msg fault;
    while (read(fd, &fault, sizeof fault) == sizeof fault) {
        sleep_for(0.0002, 0);
        ioctl(fd, UFFDIO_ZEROPAGE,
              &(struct uffdio_zeropage){.range = {fault.arg.pagefault.address, PAGE_BYTES}});
    }
    exit(1);
}

/* Prints how many major faults it had. A thread serves them, as a virtual disk on a busy host
 * answers before anyone has to wait. */
static void run_faults(int count)
{
    static int fd;
    fd = (int)syscall(SYS_userfaultfd, 0);
    char *page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct uffdio_register served = {.range = {(uintptr_t)page, PAGE_BYTES},
                                     .mode = UFFDIO_REGISTER_MODE_MISSING};
    if (ioctl(fd, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) ||
        ioctl(fd, UFFDIO_REGISTER, &served))
        exit(1);
    start(serve_pages, &fd);
    start_mix();
    sleep_for(1, 0);
    prctl(PR_SET_NAME, "toucher");
    struct rusage before, after;
    getrusage(RUSAGE_THREAD, &before);
    for (; count > 0; count--) {
        madvise(page, PAGE_BYTES, MADV_DONTNEED);
        sleep_for(0.0031, 0);
        if (*(volatile char *)page)
            exit(1);
    }
    getrusage(RUSAGE_THREAD, &after);
    printf("truth %ld\n", after.ru_majflt - before.ru_majflt);
}

static int empty_pipe[2];

static void ask_pipe(void)
{
    int count;
    ioctl(empty_pipe[0], FIONREAD, &count);
}

static void select_pipe(void)
{
    fd_set set = {0};
    FD_SET(empty_pipe[0], &set);
    select(empty_pipe[0] + 1, &set, NULL, NULL, &(struct timeval){0});
}

static void open_nothing(void)
{
    if (openat(AT_FDCWD, "", O_RDONLY) >= 0)
        exit(1);
}

static void sync_nothing(void)
{
    msync(&empty_pipe, 0, -1);
}

struct guise {
    const char *name;
    Action *call;
    double seconds;
};

static void *repeat_call(void *data)
{
    const struct guise *guise = data;
    prctl(PR_SET_NAME, guise->name);
    for (double end = now() + guise->seconds; now() < end;)
        for (int round = 0; round < 100; round++)
            guise->call();
    return NULL;
}

/* In a rare call, which /proc does not show, as to one who may not trace it. Prints for how many
 * milliseconds. */
static void *wait_unseen(void *unused)
{
    int copy[2];
    prctl(PR_SET_NAME, "tee");
    char path[32];
    snprintf(path, sizeof path, "/proc/%ld/syscall", syscall(SYS_gettid));
    if (pipe(copy) || mount("/dev/null", path, NULL, MS_BIND, NULL))
        exit(1);
    double before = now();
    tee(empty_pipe[0], copy[1], 1, 0);
    printf("truth %f\n", (now() - before) * 1e3);
    return NULL;
}

/* One thread after another repeats a call that never waits. The last does wait. */
static void run_guises(double seconds)
{
    struct guise guises[] = {{"ioctl", ask_pipe, seconds},
                             {"select", select_pipe, seconds},
                             {"openat", open_nothing, seconds},
                             {"msync", sync_nothing, seconds}};
    if (pipe(empty_pipe))
        exit(1);
    start_mix();
    sleep_for(1, 0);
    for (size_t i = 0; i < sizeof guises / sizeof *guises; i++)
        pthread_join(start(repeat_call, &guises[i]), NULL);
    pthread_t waiter = start(wait_unseen, NULL);
    sleep_for(seconds, 0);
    pass(empty_pipe[1], true);
    pthread_join(waiter, NULL);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "spin") == 0)
        spin(map_counter(argv[2]));
    else if (argc == 5 && strcmp(argv[1], "measure") == 0)
        measure(argv[2], map_counter(argv[3]), strtod(argv[4], NULL));
    else if (argc == 5 && strcmp(argv[1], "phases") == 0)
        run_phases(argv + 2);
    else if (argc == 3 && strcmp(argv[1], "twins") == 0)
        run_twins((int)strtol(argv[2], NULL, 10));
    else if (argc == 3 && strcmp(argv[1], "faults") == 0)
        run_faults((int)strtol(argv[2], NULL, 10));
    else if (argc == 3 && strcmp(argv[1], "guises") == 0)
        run_guises(strtod(argv[2], NULL));
    else if (argc == 3 && strcmp(argv[1], "hog") == 0)
        run_hog(strtod(argv[2], NULL));
    else
        return 2;
    return 0;
}
