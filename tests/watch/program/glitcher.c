/* A healthy loop that goes wrong when it is told to.
 *
 *     glitcher ORDERS PERIOD_MS until|rest|timer|zones [helpers]
 *     glitcher churn|busy
 *
 * ORDERS is a named pipe, from which each tick reads a word. `churn` starts short threads and
 * processes for ever, each with locks and pipes of its own. `busy` runs along 256 paths. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <vicprof/zones.h>

/* The last keeps a call from becoming a jump, which would leave no frame. */
#define KEPT __attribute__((noinline))
#define STAY() __asm__ volatile("" ::: "memory")

enum {
    GLITCH_PERIODS = 6,
    MEGABYTE = 1 << 20,
};

static double period_s;
static pthread_mutex_t journal = PTHREAD_MUTEX_INITIALIZER, map = PTHREAD_MUTEX_INITIALIZER;
static int to_logger[2], from_logger[2];
static int *volatile nowhere;
static void (*volatile no_function)(void);

static double read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static struct timespec to_timespec(double seconds)
{
    return (struct timespec){(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
}

static inline __attribute__((always_inline)) void work(double seconds)
{
    double until = read_clock(CLOCK_THREAD_CPUTIME_ID) + seconds;
    while (read_clock(CLOCK_THREAD_CPUTIME_ID) < until)
        for (int i = 0; i < 50000; i++)
            STAY();
}

static inline __attribute__((always_inline)) void nap(double seconds)
{
    struct timespec length = to_timespec(seconds);
    nanosleep(&length, NULL);
}

static char hear(int fd)
{
    char word = 0;
    if (read(fd, &word, 1) != 1)
        _exit(9);
    return word;
}

static void say(int fd, char word)
{
    if (write(fd, &word, 1) != 1)
        _exit(9);
}

static KEPT void compact_journal(double seconds)
{
    work(seconds);
}

static inline __attribute__((always_inline)) void sort_map(void)
{
    work(3);
}

static KEPT void tidy_up(void)
{
    compact_journal(0.1);
    sort_map();
}

static KEPT void await_motor(double seconds)
{
    struct timespec length = to_timespec(seconds);
    nanosleep(&length, NULL);
    STAY();
}

static KEPT void flush_log(void)
{
    pthread_mutex_lock(&journal);
    say(from_logger[1], 'k');
    nap(GLITCH_PERIODS * period_s);
    pthread_mutex_unlock(&journal);
    STAY();
}

static KEPT void read_map(void)
{
    pthread_mutex_lock(&journal);
    pthread_mutex_unlock(&journal);
    STAY();
}

static KEPT void follow_null(void)
{
    *nowhere = 1;
    STAY();
}

static KEPT void call_null(void)
{
    no_function();
    STAY();
}

static KEPT void give_up(void)
{
    if (!nowhere)
        abort();
    STAY();
}

static KEPT void hoard(long megabytes)
{
    for (long i = 0; i < megabytes; i++) {
        char *block =
            mmap(NULL, MEGABYTE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int at = 0; block != MAP_FAILED && at < MEGABYTE; at += 4096)
            block[at] = 1;
    }
}

static void *logger(void *unused)
{
    prctl(PR_SET_NAME, "logger");
    for (;;) {
        char order = hear(to_logger[0]);
        if (order == 'f') {
            flush_log();
        } else if (order == 'c') {
            follow_null();
        } else {
            pthread_mutex_lock(&journal);
            say(from_logger[1], 'k');
            pthread_mutex_lock(&map);
        }
    }
    return NULL;
}

/* Its waits have no rhythm, so they must pull no trigger. */
static void *server(void *unused)
{
    prctl(PR_SET_NAME, "server");
    for (unsigned seed = 7;;) {
        nap(0.001 * (1 + rand_r(&seed) % 60));
        work(0.0002 * (rand_r(&seed) % 10));
    }
    return NULL;
}

static void obey(const char *order)
{
    if (strcmp(order, "slow") == 0) {
        compact_journal(GLITCH_PERIODS * period_s);
    } else if (strcmp(order, "spin") == 0) {
        compact_journal(3);
    } else if (strcmp(order, "tidy") == 0) {
        tidy_up();
    } else if (strcmp(order, "sleep") == 0) {
        await_motor(GLITCH_PERIODS * period_s);
    } else if (strcmp(order, "stall") == 0) {
        await_motor(1e6);
    } else if (strcmp(order, "lock") == 0 || strcmp(order, "deadlock") == 0) {
        pthread_mutex_lock(&map);
        say(to_logger[1], *order == 'l' ? 'f' : 'd');
        hear(from_logger[0]);
        read_map();
        pthread_mutex_unlock(&map);
    } else if (strcmp(order, "segv") == 0) {
        follow_null();
    } else if (strcmp(order, "null-call") == 0) {
        call_null();
    } else if (strcmp(order, "logger-segv") == 0) {
        say(to_logger[1], 'c');
    } else if (strcmp(order, "abort") == 0) {
        give_up();
    } else if (strcmp(order, "trap") == 0) {
        hoard(1);
        __builtin_trap();
    } else if (strcmp(order, "exit") == 0) {
        exit(3);
    } else if (strcmp(order, "grow") == 0 || strcmp(order, "hoard") == 0) {
        hoard(*order == 'g' ? 40 : 2000);
    } else if (strcmp(order, "trigger") == 0) {
        VP_TRIGGER("wheel <slip>");
    }
    STAY();
}

static KEPT void tick(int orders)
{
    char order[32] = "";
    for (size_t length = 0; length + 1 < sizeof order && read(orders, order + length, 1) == 1;
         length++)
        if (order[length] == '\n') {
            order[length] = '\0';
            break;
        }
    work(period_s / 20);
    obey(order);
}

static KEPT void marked_tick(int orders)
{
    VP_TICK("control", 1000 * period_s);
    tick(orders);
}

static void run_loop(int orders, const char *pace)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    timerfd_settime(timer, 0, &(struct itimerspec){to_timespec(period_s), to_timespec(period_s)},
                    NULL);
    for (double next = read_clock(CLOCK_MONOTONIC);;) {
        (strcmp(pace, "zones") == 0 ? marked_tick : tick)(orders);
        double now = read_clock(CLOCK_MONOTONIC);
        next = next + period_s > now ? next + period_s : now;
        struct timespec until = to_timespec(next);
        if (strcmp(pace, "rest") == 0)
            nap(period_s);
        else if (strcmp(pace, "timer") != 0)
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
        else if (read(timer, &(uint64_t){0}, sizeof(uint64_t)) < 0)
            return;
    }
}

static void *pass_by(void *lock)
{
    char name[16];
    snprintf(name, sizeof name, "t%d", (int)gettid());
    prctl(PR_SET_NAME, name);
    pthread_mutex_lock(lock);
    pthread_mutex_unlock(lock);
    return NULL;
}

static void churn(char *program)
{
    static pthread_mutex_t locks[100000];
    for (unsigned round = 0, seed = 1;; round++) {
        pthread_mutex_t *lock = &locks[round % (sizeof locks / sizeof *locks)];
        pthread_t threads[2];
        pthread_mutex_lock(lock);
        for (int i = 0; i < 2; i++)
            pthread_create(&threads[i], NULL, pass_by, lock);
        nap(0.001 * (10 + rand_r(&seed) % 160));
        pthread_mutex_unlock(lock);
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);

        int ends[2];
        pid_t child = pipe(ends) ? -1 : fork();
        if (child == 0)
            _exit(execv("/proc/self/exe", (char *[]){program, NULL}));
        if (child < 0 || close(ends[1]) || read(ends[0], &(char){0}, 1) || close(ends[0]))
            return;
        waitpid(child, NULL, 0);
    }
}

static void branch(unsigned path);

static KEPT void go_left(unsigned path)
{
    branch(path);
    STAY();
}

static KEPT void go_right(unsigned path)
{
    for (int i = 0; i < 50; i++)
        STAY();
    branch(path);
    STAY();
}

static KEPT void branch(unsigned path)
{
    for (int i = 0; i < (path > 1 ? 20 : 2000); i++)
        STAY();
    if (path > 1)
        (path & 1 ? go_left : go_right)(path >> 1);
    STAY();
}

int main(int argc, char **argv)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (unsigned seed = 1; argc == 2 && strcmp(argv[1], "busy") == 0;)
        branch(256 + (unsigned)rand_r(&seed) % 256);
    if (argc == 2)
        churn(argv[0]);
    if (argc < 4)
        return 2;
    period_s = strtod(argv[2], NULL) / 1000;
    mkfifo(argv[1], 0600);
    pthread_t thread;
    if (argc > 4 &&
        (pipe(to_logger) || pipe(from_logger) || pthread_create(&thread, NULL, logger, NULL) ||
         pthread_create(&thread, NULL, server, NULL)))
        return 1;
    run_loop(open(argv[1], O_RDWR | O_NONBLOCK), argv[3]);
    return 1;
}
