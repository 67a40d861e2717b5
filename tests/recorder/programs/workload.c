/* Programs to record, each with one known behaviour: workload [--background] MODE [ARGUMENT]...
 *
 * With --background it prints its pid and goes on alone, for at most two minutes. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION static __attribute__((noinline))

enum {
    LIFETIME_S = 120,
    NOBODY = 65534,
    FRAME_SIZE = 1000,
};

static volatile unsigned sink;
static volatile int running = 1;

/* Not through libc, whose vDSO would use a system call that as-linux-3.18 refuses. */
static uint64_t now(clockid_t clock)
{
    struct timespec time;
    syscall(SYS_clock_gettime, clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

FUNCTION void burn(void)
{
    for (int i = 0; i < 100000; i++)
        sink++;
}

FUNCTION void *spin(void *name)
{
    if (name)
        pthread_setname_np(pthread_self(), name);
    while (running)
        burn();
    return NULL;
}

FUNCTION void burn_for(uint64_t milliseconds)
{
    uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000;
    while (now(CLOCK_THREAD_CPUTIME_ID) < end)
        burn();
}

static void start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, argument))
        exit(1);
}

static void await_usr1(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigwaitinfo(&set, NULL);
}

FUNCTION void *run_plugin(void *path)
{
    pthread_setname_np(pthread_self(), "late");
    void *plugin = dlopen(path, RTLD_NOW);
    void (*plugin_burn)(void) = plugin ? dlsym(plugin, "plugin_burn") : NULL;
    if (!plugin_burn)
        exit(1);
    for (;;)
        plugin_burn();
}

/* A thread now; at SIGUSR1 another, which loads a library. */
static void mode_threads(char **arguments)
{
    start_thread(spin, "early");
    await_usr1();
    start_thread(run_plugin, arguments[0]);
    pause();
}

static void mode_plugin(char **arguments)
{
    run_plugin(arguments[0]);
}

static void mode_spin(char **arguments)
{
    spin(NULL);
}

static void mode_burn(char **arguments)
{
    burn_for(strtoul(arguments[0], NULL, 10));
}

static void mode_leaderless(char **arguments)
{
    start_thread(spin, "survivor");
    pthread_exit(NULL);
}

/* Runs on core 1 whenever that is online. */
static void mode_roam(char **arguments)
{
    for (;; burn()) {
        cpu_set_t set = {0};
        int cpu = 1;
        do
            CPU_SET(cpu, &set);
        while (sched_setaffinity(0, sizeof set, &set) && cpu--);
    }
}

FUNCTION void descend(int levels, uint64_t milliseconds)
{
    volatile char frame[FRAME_SIZE];
    frame[0] = frame[FRAME_SIZE - 1] = 1;
    if (levels)
        descend(levels - 1, milliseconds);
    else
        burn_for(milliseconds);
    sink += (unsigned)frame[0];
}

FUNCTION void *run_deep(void *milliseconds)
{
    pthread_setname_np(pthread_self(), "deep");
    descend(60, (uintptr_t)milliseconds);
    return NULL;
}

/* A thread with just over 60 KB of stack, beside a shallow one. */
static void mode_deep(char **arguments)
{
    start_thread(run_deep, (void *)(LIFETIME_S * 1000));
    spin("shallow");
}

static void *sleep_for_ever(void *unused)
{
    pause();
    return NULL;
}

/* Two threads that share a core evenly. At SIGUSR1 one starts a third, which keeps what it has
 * inherited, and goes deep enough for the recorder to renew its events. */
static void mode_twins(char **arguments)
{
    cpu_set_t first = {0};
    CPU_SET(0, &first);
    sched_setaffinity(0, sizeof first, &first);
    start_thread(spin, "shallow");
    await_usr1();
    start_thread(sleep_for_ever, NULL);
    pthread_setname_np(pthread_self(), "deep");
    descend(10, LIFETIME_S * 1000);
}

/* Deep threads, one after the other, too brief to be attached to. */
static void mode_brief_workers(char **arguments)
{
    for (pthread_t thread; pthread_create(&thread, NULL, run_deep, (void *)5) == 0;)
        pthread_join(thread, NULL);
}

FUNCTION void *run_below_hole(void *unused)
{
    volatile char hole[5 * 4096];
    hole[0] = 0;
    pthread_setname_np(pthread_self(), "holed");
    burn_for(LIFETIME_S * 1000);
    sink += (unsigned)hole[0];
    return NULL;
}

static void mode_untouched(char **arguments)
{
    enum {
        SIZE = 256 << 10
    };
    void *stack = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(stack, SIZE, MADV_NOHUGEPAGE);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, SIZE);
    if (pthread_create(&thread, &attributes, run_below_hole, NULL) == 0)
        pause();
}

static uint64_t nap(unsigned milliseconds)
{
    uint64_t start = now(CLOCK_MONOTONIC);
    usleep(milliseconds * 1000);
    return now(CLOCK_MONOTONIC) - start;
}

FUNCTION void short_nap(uint64_t *total)
{
    *total += nap(20);
}

FUNCTION void long_nap(uint64_t *total)
{
    *total += nap(100);
}

/* Five of each, with work between. Prints how long they took in all, by its own clock. */
static void mode_naps(char **arguments)
{
    uint64_t short_ns = 0, long_ns = 0;
    for (int i = 0; i < 5; i++) {
        short_nap(&short_ns);
        burn_for(20);
        long_nap(&long_ns);
        burn_for(20);
    }
    printf("naps %llu %llu\n", (unsigned long long)short_ns, (unsigned long long)long_ns);
}

FUNCTION void blink(uint64_t *total)
{
    *total += nap(3);
}

/* Waits that are shorter than the gap between the recorder's peeks, among some that are longer. */
static void mode_blinks(char **arguments)
{
    uint64_t blink_ns = 0, long_ns = 0;
    for (int i = 0; i < 5; i++) {
        for (int blinks = 0; blinks < 100; blinks++)
            blink(&blink_ns);
        long_nap(&long_ns);
    }
    printf("naps %llu %llu\n", (unsigned long long)blink_ns, (unsigned long long)long_ns);
}

FUNCTION void cause_fault(volatile char *page)
{
    *page = 1;
}

/* Causes exactly this many page faults in cause_fault(), then makes the file that is named. Where
 * one is, no two faults have the same addresses on their stacks. */
static void mode_faults(char **arguments)
{
    volatile uintptr_t addresses[100];
    char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long count = atol(arguments[0]); count--;) {
        for (size_t i = 0; arguments[1] && i < sizeof addresses / sizeof *addresses; i++)
            addresses[i] = (uintptr_t)cause_fault + (uintptr_t)random() % 64;
        cause_fault(page);
        madvise(page, 1, MADV_DONTNEED);
    }
    if (arguments[1])
        fclose(fopen(arguments[1], "w"));
}

/* Faults while its parent, the recorder, cannot drain. */
static void mode_faults_unwatched(char **arguments)
{
    kill(getppid(), SIGSTOP);
    mode_faults(arguments);
    kill(getppid(), SIGCONT);
}

/* Gets a new name while the recorder's ring is full. */
static void mode_renamed_unwatched(char **arguments)
{
    cpu_set_t set = {0};
    CPU_SET(sched_getcpu(), &set);
    sched_setaffinity(0, sizeof set, &set);
    kill(getppid(), SIGSTOP);
    mode_faults(arguments);
    for (int i = 0; i < 1000; i++) /* small records still fit where a sample does not */
        pthread_setname_np(pthread_self(), "earlier");
    pthread_setname_np(pthread_self(), "renamed");
    kill(getppid(), SIGCONT);
    for (;; usleep(10000))
        mode_faults((char *[]){"1", NULL});
}

/* Runs generated code, an endless loop, which it names in a perf map. */
static void mode_jit(char **arguments)
{
#if defined(__arm__)
    static const uint32_t LOOP = 0xeafffffe;
#elif defined(__aarch64__)
    static const uint32_t LOOP = 0x14000000;
#else
    static const uint32_t LOOP = 0xfeeb;
#endif
    char *code = mmap(NULL, sizeof LOOP, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, &LOOP, sizeof LOOP);
    __builtin___clear_cache(code, code + sizeof LOOP);

    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx 4 generated loop\n", (unsigned long)code);
    fclose(map);
    ((void (*)(void))code)();
}

FUNCTION void in_handler(int number)
{
    burn_for(LIFETIME_S * 1000);
    sink++;
}

static void mode_in_signal(char **arguments)
{
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = in_handler}, NULL);
    raise(SIGUSR2);
}

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

FUNCTION void *lock_for_ever(void *unused)
{
    pthread_setname_np(pthread_self(), "stuck");
    pthread_mutex_lock(&held);
    return unused;
}

FUNCTION void mode_deadlock(char **arguments)
{
    pthread_t thread;
    pthread_mutex_lock(&held);
    pthread_create(&thread, NULL, lock_for_ever, NULL);
    pthread_join(thread, NULL);
}

static void *burn_and_exec(void *data)
{
    char **arguments = data;
    burn_for(strtoull(arguments[0], NULL, 10));
    execv(arguments[1], arguments + 1);
    abort();
}

static void mode_exec_from_thread(char **arguments)
{
    start_thread(burn_and_exec, arguments);
    pause();
}

static void mode_as_nobody(char **arguments)
{
    if (setgid(NOBODY) == 0 && setuid(NOBODY) == 0)
        execv(arguments[0], arguments);
}

static void mode_as_urgent(char **arguments)
{
    if (nice(-15) == -15 && sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){10}) == 0)
        execv(arguments[0], arguments);
}

/* Prints what becomes of two requests that Linux 3.18 does not know. */
static void mode_modern(char **arguments)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = PERF_ATTR_SIZE_VER3,
                                   .use_clockid = 1,
                                   .clockid = CLOCK_MONOTONIC};
    printf("use_clockid: %s\n",
           syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0 ? "no" : "ok");
    printf("membarrier: %s\n", syscall(SYS_membarrier, 0, 0, 0) < 0 ? "no" : "ok");
}

static const struct {
    const char *name;
    void (*run)(char **arguments);
} MODES[] = {
    {"threads", mode_threads},
    {"plugin", mode_plugin},
    {"spin", mode_spin},
    {"burn", mode_burn},
    {"leaderless", mode_leaderless},
    {"roam", mode_roam},
    {"deep", mode_deep},
    {"twins", mode_twins},
    {"brief-workers", mode_brief_workers},
    {"untouched", mode_untouched},
    {"naps", mode_naps},
    {"deadlock", mode_deadlock},
    {"exec-from-thread", mode_exec_from_thread},
    {"blinks", mode_blinks},
    {"faults", mode_faults},
    {"faults-unwatched", mode_faults_unwatched},
    {"renamed-unwatched", mode_renamed_unwatched},
    {"jit", mode_jit},
    {"in-signal", mode_in_signal},
    {"as-nobody", mode_as_nobody},
    {"as-urgent", mode_as_urgent},
    {"modern", mode_modern},
};

static void go_to_background(void)
{
    sigset_t usr1;
    sigemptyset(&usr1);
    sigaddset(&usr1, SIGUSR1);
    sigprocmask(SIG_BLOCK, &usr1, NULL);
    pid_t pid = fork();
    if (pid) {
        printf("%d\n", pid);
        exit(pid < 0);
    }
    setsid();
    alarm(LIFETIME_S);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
}

int main(int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[1], "--background") == 0) {
        go_to_background();
        argv++;
    }
    for (size_t i = 0; argc > 1 && i < sizeof MODES / sizeof MODES[0]; i++) {
        if (strcmp(argv[1], MODES[i].name) == 0) {
            MODES[i].run(argv + 2);
            return 0;
        }
    }
    return 2;
}
