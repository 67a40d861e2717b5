/* mixture SEED MILLISECONDS KIND[,KIND]...
 *
 * A program with known shares, made from a seed. Each KIND is a worker that spends its time in
 * three functions of its own, in random proportions:
 *
 *     flat     never sleeps
 *     paced    wakes by the clock, with a round period
 *     control  likewise every 1 or 2 ms, for 150 to 400 us
 *     brief    starts threads of 20 to 200 us, one after the other
 *     varied   starts threads of 20 us to 20 ms
 *     late     is flat at first, and brief for the last third of the time
 *     pool     starts 100 threads that each work once, for 0.3 to 0.7 ms, and then live on
 *     unwaited is like forks, with SIGCHLD ignored
 *     forks    starts processes of 100 us to 5 ms
 *     deep     works below 10 to 50 KiB of stack
 *     daemon   goes on in a grandchild, after the program has ended
 *     stall    stops its parent, the recorder, while it runs its last function for a while
 *     hotplug  takes core 1 offline and back again, and is flat
 *
 * Every call is timed by its thread's CPU clock. The last worker to end prints "truth FUNCTION NS"
 * on stderr for each function. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION static __attribute__((noinline))
#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

enum {
    PARTS = 3,
    MOST_WORKERS = 6,
    FRAME_SIZE = 1000,
    POOL_SIZE = 100,
    POOL_STACK_SIZE = 128 << 10,
};

#define WORK(number)                                                                               \
    FUNCTION void work_##number(long steps)                                                        \
    {                                                                                              \
        for (unsigned long value = (number); steps-- > 0;) {                                       \
            value = value * value + (number);                                                      \
            __asm__ volatile("" : "+r"(value));                                                    \
        }                                                                                          \
    }
#define WORKS_OF(worker) WORK(worker##1) WORK(worker##2) WORK(worker##3)
WORKS_OF(1)
WORKS_OF(2)
WORKS_OF(3)
WORKS_OF(4)
WORKS_OF(5)
WORKS_OF(6)
#define NAMES_OF(worker)                                                                           \
    {                                                                                              \
        work_##worker##1, work_##worker##2, work_##worker##3                                       \
    }
static void (*const WORKS[MOST_WORKERS][PARTS])(long) = {NAMES_OF(1), NAMES_OF(2), NAMES_OF(3),
                                                         NAMES_OF(4), NAMES_OF(5), NAMES_OF(6)};

struct worker {
    int index;
    void (*run)(struct worker *);
    unsigned short random[3];
    double parts[PARTS]; /* they add up to 1 */
    int64_t job_ns;      /* of the thread that it has just started */
};

static struct {
    _Atomic int64_t spent_ns[MOST_WORKERS][PARTS];
    atomic_int working;
} * shared;

static int64_t start_ns, end_ns, timing_ns;
static double steps_a_ns;
static int worker_count;

/* Not through libc, whose vDSO would use a system call that as-linux-3.18 refuses. */
static int64_t now(clockid_t clock)
{
    struct timespec time;
    syscall(SYS_clock_gettime, clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static void sleep_until(int64_t time_ns)
{
    struct timespec time = {(time_t)(time_ns / SECOND), (long)(time_ns % SECOND)};
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static bool is_before(double part_of_the_time)
{
    return now(CLOCK_MONOTONIC) <
           start_ns + (int64_t)((double)(end_ns - start_ns) * part_of_the_time);
}

/* Each factor of two is about as likely as the next. */
static int64_t draw(struct worker *worker, int64_t least, int64_t most)
{
    int doublings = 0;
    while (least << (doublings + 1) < most)
        doublings++;
    int64_t from = least << nrand48(worker->random) % (doublings + 1);
    return from + nrand48(worker->random) % ((2 * from < most ? 2 * from : most) - from);
}

static void run_part(const struct worker *worker, int part, double ns)
{
    long steps = (long)(ns * steps_a_ns);
    int64_t before = now(CLOCK_THREAD_CPUTIME_ID);
    WORKS[worker->index][part](steps);
    shared->spent_ns[worker->index][part] += now(CLOCK_THREAD_CPUTIME_ID) - before - timing_ns;
}

static void run_job(const struct worker *worker, int64_t ns)
{
    for (int part = 0; part < PARTS; part++)
        run_part(worker, part, (double)ns * worker->parts[part]);
}

static void run_flat_until(struct worker *worker, double part_of_the_time)
{
    for (int64_t job_ns = draw(worker, MILLISECOND, 20 * MILLISECOND); is_before(part_of_the_time);)
        run_job(worker, job_ns);
}

static void run_flat(struct worker *worker)
{
    run_flat_until(worker, 1);
}

static void run_every(struct worker *worker, int64_t period_ns, int64_t job_ns)
{
    for (int64_t due = start_ns; is_before(1); due += period_ns) {
        sleep_until(due);
        run_job(worker, job_ns);
    }
}

static void run_paced(struct worker *worker)
{
    static const int64_t PERIODS_MS[] = {5, 10, 20, 33, 60};
    int64_t period_ns = PERIODS_MS[nrand48(worker->random) % 5] * MILLISECOND;
    run_every(worker, period_ns, draw(worker, period_ns / 20, period_ns / 4));
}

static void run_control(struct worker *worker)
{
    int64_t period_ns = (1 + nrand48(worker->random) % 2) * MILLISECOND;
    run_every(worker, period_ns, draw(worker, 150 * MICROSECOND, 400 * MICROSECOND));
}

static void *run_thread(void *data)
{
    const struct worker *worker = data;
    run_job(worker, worker->job_ns);
    return NULL;
}

static void run_in_thread(struct worker *worker, int64_t job_ns)
{
    pthread_t thread;
    worker->job_ns = job_ns;
    if (pthread_create(&thread, NULL, run_thread, worker) == 0)
        pthread_join(thread, NULL);
}

static void run_brief(struct worker *worker)
{
    for (int64_t job_ns = draw(worker, 20 * MICROSECOND, 200 * MICROSECOND); is_before(1);)
        run_in_thread(worker, job_ns);
}

static void run_varied(struct worker *worker)
{
    while (is_before(1))
        run_in_thread(worker, draw(worker, 20 * MICROSECOND, 20 * MILLISECOND));
}

static void run_late(struct worker *worker)
{
    while (is_before(2.0 / 3))
        run_part(worker, 0, 5.0 * MILLISECOND);
    run_brief(worker);
}

static void run_forks(struct worker *worker)
{
    while (is_before(1)) {
        int64_t job_ns = draw(worker, 100 * MICROSECOND, 5 * MILLISECOND);
        pid_t child = fork();
        if (child == 0) {
            run_job(worker, job_ns);
            _exit(0);
        }
        waitpid(child, NULL, 0);
    }
}

static void run_unwaited(struct worker *worker)
{
    signal(SIGCHLD, SIG_IGN);
    run_forks(worker);
}

static void *run_pooled(void *data)
{
    const struct worker *worker = data;
    static atomic_int started;
    sleep_until(start_ns + (end_ns - start_ns) * (POOL_SIZE * 3 + ++started) / (POOL_SIZE * 5));
    run_job(worker, worker->job_ns);
    sleep_until(2 * end_ns - start_ns);
    return NULL;
}

static void run_pool(struct worker *worker)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, POOL_STACK_SIZE);
    worker->job_ns = draw(worker, 300 * MICROSECOND, 700 * MICROSECOND);
    for (int i = 0; i < POOL_SIZE; i++)
        pthread_create(&thread, &small, run_pooled, worker);
    sleep_until(end_ns);
    run_part(worker, 0, (double)(POOL_SIZE * worker->job_ns) / 3);
}

FUNCTION int descend(struct worker *worker, int64_t frames)
{
    volatile char frame[FRAME_SIZE];
    for (size_t i = 0; i < sizeof frame; i++)
        frame[i] = 0;
    if (frames)
        return descend(worker, frames - 1) + frame[0];
    run_flat(worker);
    return frame[1];
}

static void run_deep(struct worker *worker)
{
    descend(worker, draw(worker, 10, 50));
}

static void end_worker(void)
{
    if (--shared->working)
        return;
    for (int worker = 0; worker < worker_count; worker++)
        for (int part = 0; part < PARTS; part++)
            fprintf(stderr, "truth work_%d%d %lld\n", worker + 1, part + 1,
                    (long long)shared->spent_ns[worker][part]);
}

static void run_daemon(struct worker *worker)
{
    shared->working++;
    if (fork())
        return;
    if (daemon(1, 1) == 0) {
        end_ns += (end_ns - start_ns) / 2;
        run_flat(worker);
    }
    end_worker();
    _exit(0);
}

static void run_stall(struct worker *worker)
{
    while (is_before(0.4))
        run_part(worker, 0, 5.0 * MILLISECOND);
    kill(getppid(), SIGSTOP);
    while (is_before(0.7))
        run_part(worker, 2, 5.0 * MILLISECOND);
    kill(getppid(), SIGCONT);
    while (is_before(1))
        run_part(worker, 1, 5.0 * MILLISECOND);
}

static void run_hotplug(struct worker *worker)
{
    int fd = open("/sys/devices/system/cpu/cpu1/online", O_WRONLY);
    for (int step = 1; step <= 5; step++) {
        run_flat_until(worker, step / 5.0);
        if (step < 5 && pwrite(fd, step % 2 ? "0" : "1", 1, 0) != 1)
            exit(EXIT_FAILURE);
    }
    close(fd);
}

static const struct {
    const char *name;
    void (*run)(struct worker *);
} KINDS[] = {
    {"flat", run_flat},       {"paced", run_paced},       {"control", run_control},
    {"brief", run_brief},     {"varied", run_varied},     {"late", run_late},
    {"forks", run_forks},     {"unwaited", run_unwaited}, {"pool", run_pool},
    {"deep", run_deep},       {"daemon", run_daemon},     {"stall", run_stall},
    {"hotplug", run_hotplug},
};

static void *run_worker(void *data)
{
    struct worker *worker = data;
    worker->run(worker);
    end_worker();
    return NULL;
}

FUNCTION void calibrate(void)
{
    enum {
        TIMINGS = 101,
        STEPS = 200000
    };
    int64_t quickest = INT64_MAX;
    timing_ns = INT64_MAX;
    for (int i = 0; i < TIMINGS; i++) {
        int64_t before = now(CLOCK_THREAD_CPUTIME_ID),
                spent = now(CLOCK_THREAD_CPUTIME_ID) - before;
        timing_ns = spent < timing_ns ? spent : timing_ns;
    }
    for (int i = 0; i < 5; i++) {
        int64_t before = now(CLOCK_THREAD_CPUTIME_ID);
        for (unsigned long value = 1, steps = STEPS; steps-- > 0;) {
            value = value * value + 1;
            __asm__ volatile("" : "+r"(value));
        }
        int64_t spent = now(CLOCK_THREAD_CPUTIME_ID) - before;
        quickest = spent < quickest ? spent : quickest;
    }
    steps_a_ns = (double)STEPS / (double)quickest;
}

static bool make_worker(struct worker *worker, const char *kind, unsigned long seed)
{
    *worker = (struct worker){worker_count, NULL, {worker_count, seed, seed >> 16}};
    for (size_t i = 0; i < sizeof KINDS / sizeof KINDS[0]; i++)
        if (strcmp(kind, KINDS[i].name) == 0)
            worker->run = KINDS[i].run;
    double sum = 0;
    for (int part = 0; part < PARTS; part++)
        sum += worker->parts[part] = 0.2 + erand48(worker->random);
    for (int part = 0; part < PARTS; part++)
        worker->parts[part] /= sum;
    return worker->run;
}

int main(int argc, char **argv)
{
    static struct worker workers[MOST_WORKERS];
    pthread_t threads[MOST_WORKERS];
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (argc != 4 || shared == MAP_FAILED)
        return 2;
    for (const char *kind; worker_count < MOST_WORKERS && (kind = strsep(&argv[3], ","));) {
        if (!make_worker(&workers[worker_count], kind, strtoul(argv[1], NULL, 10)))
            return 2;
        shared->working = ++worker_count;
    }
    calibrate();
    start_ns = now(CLOCK_MONOTONIC);
    end_ns = start_ns + strtol(argv[2], NULL, 10) * MILLISECOND;
    for (int i = 0; i < worker_count; i++)
        pthread_create(&threads[i], NULL, run_worker, &workers[i]);
    for (int i = 0; i < worker_count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
