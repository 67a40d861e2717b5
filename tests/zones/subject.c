/* A program with zones, for the tests to control and to record.
 *
 *   loop    says "ready", then ticks until it is ended
 *   known   sleeps and spins, and tells in counters what its own clocks saw
 *   brief   one zone, and gone
 *   flood   more zones than any ring holds
 *   family  zones in a child and in threads that end at once */
#include <vicprof/zones.h>

#include <linux/perf_event.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MILLISECOND = 1000000,
    KNOWN_ROUNDS = 20,
    FLOOD_RUNS = 200000,
    THREADS = 10,
    OFFSET_TRIALS = 100,
};

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static int64_t now(void)
{
    return read_clock(CLOCK_MONOTONIC_RAW);
}

static void loop(void)
{
    puts("ready");
    fflush(stdout);
    for (;;) {
        VP_TICK("loop", 1000);
        VP_ZONE("nap");
        usleep(2000);
    }
}

struct fault_log {
    int fd;
    struct perf_event_mmap_page *ring;
};

static struct fault_log open_log(uint64_t event, int use_clockid)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attr,
        .config = event,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_TIME,
        .exclude_kernel = 1,
        .use_clockid = use_clockid,
        .clockid = use_clockid ? CLOCK_MONOTONIC_RAW : 0,
    };
    int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    void *ring = mmap(NULL, 2 * (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
    if (ring == MAP_FAILED) {
        perror("perf_event_open");
        exit(EXIT_FAILURE);
    }
    return (struct fault_log){fd, ring};
}

static void close_log(struct fault_log log)
{
    munmap(log.ring, 2 * (size_t)getpagesize());
    close(log.fd);
}

/* Of the latest fault, or of one that many before it. A sample is a header and a time. */
static int64_t fault_time(struct fault_log log, unsigned back)
{
    size_t size = (size_t)getpagesize();
    uint64_t end = __atomic_load_n(&log.ring->data_head, __ATOMIC_ACQUIRE) - 16 * back;
    return *(volatile int64_t *)((char *)log.ring + size + (end - 8) % size);
}

/* Bounds on the samples' clock less the raw one. The kernel stamps the start of each fault with the
 * former, and its end, through use_clockid, with the latter. */
static void bound_offset(int64_t *least, int64_t *most)
{
    size_t size = (size_t)getpagesize();
    struct fault_log starts = open_log(PERF_COUNT_SW_PAGE_FAULTS, 0);
    struct fault_log ends = open_log(PERF_COUNT_SW_PAGE_FAULTS_MIN, 1);
    char *pages = mmap(NULL, 2 * size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int trial = 0; trial < OFFSET_TRIALS; trial++) {
        madvise(pages, 2 * size, MADV_DONTNEED);
        (void)*(volatile char *)pages;
        (void)*(volatile char *)(pages + size);
        uint64_t head = *(volatile __u64 *)&starts.ring->data_head;
        int64_t low = fault_time(starts, 0) - fault_time(ends, 0);
        int64_t high = fault_time(starts, 0) - fault_time(ends, 1);
        /* Reading the logs may itself have faulted. */
        if (trial == 0 || head != *(volatile __u64 *)&starts.ring->data_head)
            continue;
        *least = low > *least ? low : *least;
        *most = high < *most ? high : *most;
    }
    munmap(pages, 2 * size);
    close_log(starts);
    close_log(ends);
}

static void sleep_in_zone(void)
{
    int64_t least = INT64_MIN, most = INT64_MAX;
    bound_offset(&least, &most);
    VP_ZONE_BEGIN("warm-up");
    VP_ZONE_END("warm-up");

    int64_t before = now();
    VP_ZONE_BEGIN("sleep");
    int64_t begun = now();
    usleep(10000);
    int64_t ending = now();
    VP_ZONE_END("sleep");
    int64_t after = now();

    VP_COUNTER("earliest start", before + least);
    VP_COUNTER("latest start", begun + most);
    VP_COUNTER("shortest sleep", ending - begun);
    VP_COUNTER("longest sleep", after - before);
}

static void spin_in_zone(void)
{
    int64_t before = read_clock(CLOCK_THREAD_CPUTIME_ID);
    {
        VP_ZONE_WITH("spin", VP_ZONE_CPU_TIME);
        int64_t until = read_clock(CLOCK_THREAD_CPUTIME_ID) + 5 * MILLISECOND;
        while (read_clock(CLOCK_THREAD_CPUTIME_ID) < until)
            continue;
        /* An emulator that stalls on the way into a sleep counts it all as CPU time. */
        int64_t off_cpu = now() - read_clock(CLOCK_THREAD_CPUTIME_ID);
        while (now() - read_clock(CLOCK_THREAD_CPUTIME_ID) < off_cpu + 9 * MILLISECOND / 2)
            usleep(5000);
    }
    VP_COUNTER("longest spin", read_clock(CLOCK_THREAD_CPUTIME_ID) - before);
}

static void known(void)
{
    for (int round = 0; round < KNOWN_ROUNDS; round++) {
        VP_TICK("round", 1);
        sleep_in_zone();
        spin_in_zone();
    }
}

static void brief(void)
{
    VP_ZONE("brief");
}

static void flood(void)
{
    for (int run = 0; run < FLOOD_RUNS; run++)
        brief();
}

static void *run_thread(void *unused)
{
    VP_ZONE("thread");
    return unused;
}

static void family(void)
{
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, run_thread, NULL);
        pthread_join(thread, NULL);
    }
    VP_ZONE("around fork");
    if (fork() == 0) {
        brief();
        return;
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {
        {"loop", loop}, {"known", known}, {"brief", brief}, {"flood", flood}, {"family", family},
    };
    for (size_t i = 0; argc == 2 && i < sizeof parts / sizeof *parts; i++) {
        if (strcmp(argv[1], parts[i].name) == 0) {
            parts[i].run();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
