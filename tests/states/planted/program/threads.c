/* Clocks, and threads that keep accounts of themselves. */
#include "planted.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define SECOND_NS INT64_C(1000000000)

struct truth *truth;
int end_us;

static struct start {
    pthread_t handle;
    enum priority priority;
    void (*run)(void *);
    void *data;
} starts[MOST_THREADS];

static __thread int own_index, schedstat_fd = -1;

void need(bool ok, const char *what)
{
    if (!ok) {
        perror(what);
        exit(1);
    }
}

void *map_shared(const char *name, size_t size)
{
    int fd = open(name, O_RDWR | O_CREAT, 0600);
    need(fd >= 0 && ftruncate(fd, (off_t)size) == 0, name);
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    need(bytes != MAP_FAILED, name);
    close(fd);
    /* So that no tick meets a page fault here. */
    for (size_t i = 0; i < size; i += 4096)
        __atomic_fetch_or(&bytes[i], 0, __ATOMIC_SEQ_CST);
    return bytes;
}

int pick(Random random, int least, int most)
{
    return least + (int)(erand48(random) * (most - least + 1));
}

int count_us(const struct timespec *time, int64_t origin_ns)
{
    return (int)((time->tv_sec * SECOND_NS + time->tv_nsec - origin_ns) / 1000);
}

int now_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return count_us(&time, truth->origin_ns);
}

static int ready_us(void)
{
    char text[80] = "", *second;
    if (pread(schedstat_fd, text, sizeof text - 1, 0) <= 0)
        return -1;
    strtoull(text, &second, 10);
    return (int)(strtoull(second, NULL, 10) / 1000);
}

/* The thread may lose its core between two readings, and then reads again. */
struct accounts read_accounts(void)
{
    for (;;) {
        struct rusage usage;
        int earlier_ready_us = ready_us();
        getrusage(RUSAGE_THREAD, &usage);
        struct accounts accounts = {.running_us = running_us(), .waits = usage.ru_nvcsw};
        accounts.time_us = now_us();
        accounts.ready_us = ready_us();
        if (accounts.ready_us == earlier_ready_us)
            return accounts;
    }
}

struct timespec clock_time(int time_us)
{
    int64_t ns = truth->origin_ns + time_us * INT64_C(1000);
    return (struct timespec){(time_t)(ns / SECOND_NS), (long)(ns % SECOND_NS)};
}

void sleep_until(int time_us)
{
    struct timespec time = clock_time(time_us);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

/* Those of the main thread, which is never bound. */
static cpu_set_t allowed_cores(void)
{
    cpu_set_t cores;
    need(sched_getaffinity(getpid(), sizeof cores, &cores) == 0, "sched_getaffinity");
    return cores;
}

int choose_core(int number)
{
    cpu_set_t cores = allowed_cores();
    if (number == ANY_CORE && CPU_COUNT(&cores) > 1)
        return ANY_CORE;
    for (int core = 0, skipped = abs(number) % CPU_COUNT(&cores);; core++)
        if (CPU_ISSET(core, &cores) && skipped-- == 0)
            return core;
}

void bind_to_core(int tid, int core)
{
    cpu_set_t cores = allowed_cores();
    if (core != ANY_CORE) {
        CPU_ZERO(&cores);
        CPU_SET(core, &cores);
    }
    need(sched_setaffinity(tid, sizeof cores, &cores) == 0, "sched_setaffinity");
}

void set_priority(enum priority priority)
{
    bool is_real_time = priority >= PRIORITY_HOG;
    struct sched_param parameters = {is_real_time ? priority : 0};
    need(sched_setscheduler(0, is_real_time ? SCHED_FIFO : SCHED_OTHER, &parameters) == 0 &&
             (is_real_time || setpriority(PRIO_PROCESS, 0, priority) == 0),
         "setting a priority");
}

void set_session_priority(enum priority priority)
{
    int fd = getsid(0) == getpid() ? open("/proc/self/autogroup", O_WRONLY) : -1;
    if (fd >= 0) {
        dprintf(fd, "%d", priority);
        close(fd);
    }
}

static void *run_thread(void *data)
{
    struct start *start = data;
    own_index = (int)(start - starts);
    struct true_thread *thread = &truth->threads[own_index];
    thread->tid = (int)syscall(SYS_gettid);
    prctl(PR_SET_NAME, thread->name);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", thread->tid);
    schedstat_fd = open(path, O_RDONLY);
    set_priority(start->priority);
    start->run(start->data);
    /* So that it ends when it says. */
    set_priority(PRIORITY_DEVICE);
    struct accounts last = read_accounts();
    thread->ready_us = last.ready_us;
    thread->died_us = last.time_us;
    return NULL;
}

int start_thread(const char *name, enum role role, enum priority priority, void (*run)(void *),
                 void *data)
{
    int index = TAKE_NEXT(truth->thread_count);
    need(index < MOST_THREADS, "too many threads");
    struct true_thread *thread = &truth->threads[index];
    snprintf(thread->name, sizeof thread->name, "%s-%d", name, index);
    thread->role = role;
    starts[index] = (struct start){.priority = priority, .run = run, .data = data};
    thread->born_us = now_us();
    need(pthread_create(&starts[index].handle, NULL, run_thread, &starts[index]) == 0, name);
    while (!__atomic_load_n(&thread->tid, __ATOMIC_SEQ_CST))
        sched_yield();
    return index;
}

int this_thread(void)
{
    return own_index;
}

void join_threads(void)
{
    for (int i = 0; i < truth->thread_count; i++)
        if (starts[i].run && truth->threads[i].role != ROLE_DEADLOCKED)
            pthread_join(starts[i].handle, NULL);
}
