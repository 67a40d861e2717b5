/* allocator [--gated OUTPUT] SCENE [ARGUMENT]
 *
 * Allocates in known ways, and prints the truth as "FUNCTION ALLOCATED LIVE", in bytes. With
 * --gated it goes into the background, prints its pid, waits for SIGUSR1, writes to OUTPUT, ends
 * that with "done", and stays.
 *
 *     family PLUGIN  every way to get memory, once each
 *     mixture SEED   160,000 blocks of all sizes, on four threads
 *     bypass         frees through an address that it took at its start
 *     flicker        allocates on a stack of its own, whose neighbour comes and goes
 *     exec           becomes `hoard 100` while its threads are in realloc
 *     maps           maps and unmaps a page 200,000 times
 *     children       forks 400 children that each allocate the same few bytes
 *     leak           loses 1,000 bytes a millisecond for good, beside a queue of its last 500
 *     hoard COUNT    keeps so many blocks of 24 bytes
 *     real-time PID  gives that process a real-time priority
 *     loop COUNT     does little but allocate, and prints "took SECONDS"
 *     tight COUNT    likewise, but does nothing else */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define SITE __attribute__((noinline)) static void
#define TRUTH(allocated, live) tell(__func__, allocated, live)
#define ANONYMOUS(size) mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)

static void *volatile sink;
static volatile size_t too_much = SIZE_MAX / 4 * 3;
static size_t page;
static void (*volatile free_in_data)(void *) = free;
static void (*volatile free_taken_early)(void *);

/* Not through a stream, whose buffer would be a block. */
static void tell(const char *name, size_t allocated, size_t live)
{
    char line[96];
    if (write(STDOUT_FILENO, line,
              (size_t)snprintf(line, sizeof line, "%s %zu %zu\n", name, allocated, live)) < 0)
        abort();
}

/* One block is freed, and one is lost. */
#define TWICE(name, size, call)                                                                    \
    SITE name(void)                                                                                \
    {                                                                                              \
        free(sink = (call));                                                                       \
        sink = (call);                                                                             \
        TRUTH(2 * (size_t)(size), size);                                                           \
    }
TWICE(by_malloc, 101, malloc(101))
TWICE(by_calloc, 7 * 29, calloc(7, 29))
TWICE(by_memalign, 307, memalign(64, 307))
TWICE(by_aligned_alloc, 512, aligned_alloc(256, 512))
TWICE(by_valloc, 601, valloc(601))
TWICE(by_pvalloc, 701, pvalloc(701))
TWICE(by_reallocarray, 9 * 89, reallocarray(NULL, 9, 89))
TWICE(by_large_malloc, 3000000, malloc(3000000))
static const char *volatile text = "twenty-two characters.";
TWICE(by_strdup, 23, strdup(text))

SITE by_posix_memalign(void)
{
    void *block;
    if (posix_memalign(&block, 3, 50) != EINVAL || posix_memalign(&block, 128, 409))
        abort();
    sink = block;
    TRUTH(409, 409);
}

SITE by_realloc(void)
{
    sink = realloc(realloc(sink = malloc(10), 5000), 200);
    errno = 0;
    if (realloc(sink, too_much) || malloc(too_much) || calloc(too_much, 4) || errno != ENOMEM)
        abort();
    sink = realloc(sink = malloc(30), 0); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
    TRUTH(5240, 200);
}

SITE by_pointer(void)
{
    free_in_data(malloc(77));
    TRUTH(77, 0);
}

SITE by_mmap(void)
{
    char *pages = ANONYMOUS(10 * page - 1);
    munmap(pages + 2 * page, 3 * page);
    munmap(pages + 9 * page, 1);
    munmap(ANONYMOUS(page), page);
    sink = mmap(NULL, 64 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sink = mmap(NULL, 32 * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    sink =
        mmap(pages, page, PROT_READ, MAP_PRIVATE | MAP_FIXED, open("/proc/self/exe", O_RDONLY), 0);
    TRUTH(11 * page, 5 * page);
}

SITE by_mremap(void)
{
    sink = mremap(ANONYMOUS(2 * page), 2 * page, 40 * page, MREMAP_MAYMOVE);
    sink = mremap(mmap(NULL, page, PROT_READ, MAP_PRIVATE, open("/proc/self/exe", O_RDONLY), 0),
                  page, 2 * page, MREMAP_MAYMOVE);
    TRUTH(42 * page, 40 * page);
}

__attribute__((noinline)) static void *on_thread(void *unused)
{
    sink = malloc(1201);
    TRUTH(1201 + 1301, 1201);
    void *for_main = malloc(1301);
    sink = NULL;
    return for_main;
}

SITE in_child(void *inherited)
{
    free(inherited);
    sink = malloc(1409);
    TRUTH(1409, 1409);
    _exit(EXIT_SUCCESS);
}

SITE before_fork(void)
{
    sink = malloc(1511);
    TRUTH(1511, 1511);
}

SITE in_handler(int signal)
{
    sink = malloc(1601);
    TRUTH(1601, 1601);
}

/* Its stack ends at a page that may not be read. */
SITE in_coroutine(void)
{
    sink = malloc(1709);
    TRUTH(1709, 1709);
}

static void run_on(char *stack, void (*function)(void))
{
    static ucontext_t home, away;
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = 8 * page};
    away.uc_link = &home;
    makecontext(&away, function, 0);
    swapcontext(&home, &away);
}

static void run_coroutine(void)
{
    char *stack = ANONYMOUS(9 * page);
    mprotect(stack + 8 * page, page, PROT_NONE);
    run_on(stack, in_coroutine);
}

static void *flicker(void *pages)
{
    for (int i = 0;; i++)
        mprotect(pages, 8 * page, i % 2 ? PROT_READ : PROT_NONE);
    return NULL;
}

SITE beside_flicker(void)
{
    for (int i = 0; i < 200000; i++)
        free(sink = malloc(100));
    TRUTH(200000 * 100, 0);
}

static void run_beside_flicker(void)
{
    char *stack = ANONYMOUS(16 * page);
    pthread_create(&(pthread_t){0}, NULL, flicker, stack + 8 * page);
    run_on(stack, beside_flicker);
}

static void *resize_for_ever(void *unused)
{
    static __thread void *blocks[50];
    for (uint32_t i = 0;; i++)
        blocks[i % 50] = realloc(blocks[i % 50], 200000 + i * 7919 % 4000000);
    return NULL;
}

static void exec_amid_threads(const char *program)
{
    for (int i = 0; i < 3; i++)
        pthread_create(&(pthread_t){0}, NULL, resize_for_ever, NULL);
    usleep(50000);
    execl(program, program, "hoard", "100", NULL);
}

SITE map_often(void)
{
    for (int i = 0; i < 200000; i++)
        munmap(ANONYMOUS(page), page);
    TRUTH(200000 * page, 0);
}

static void family(const char *plugin_path)
{
    void (*const sites[])(void) = {by_malloc, by_calloc,         by_memalign,     by_aligned_alloc,
                                   by_valloc, by_pvalloc,        by_reallocarray, by_large_malloc,
                                   by_strdup, by_posix_memalign, by_realloc,      by_pointer,
                                   by_mmap,   by_mremap,         run_coroutine};
    for (size_t i = 0; i < sizeof sites / sizeof *sites; i++)
        sites[i]();
    pthread_t thread;
    void *block;
    pthread_create(&thread, NULL, on_thread, NULL);
    pthread_join(thread, &block);
    free(block);
    before_fork();
    if (fork() == 0)
        in_child(sink);
    wait(NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = in_handler}, NULL);
    raise(SIGUSR2);
#ifndef IS_STATIC
    void *plugin = dlopen(plugin_path, RTLD_LAZY | RTLD_DEEPBIND);
    void (*run)(void (*)(const char *, size_t, size_t)) =
        plugin ? dlsym(plugin, "run_plugin") : NULL;
    if (!run)
        abort();
    run(tell);
#endif
}

static uint32_t next_random(uint32_t *state)
{
    return (*state = *state * 1664525 + 1013904223) >> 8;
}

struct tally {
    uint32_t seed;
    size_t allocated[3], live[3];
};

typedef void *address;
#define ALLOCATE(name)                                                                             \
    __attribute__((noinline)) static address name(size_t size)                                     \
    {                                                                                              \
        return sink = malloc(size);                                                                \
    }
ALLOCATE(tiny)
ALLOCATE(middling)
ALLOCATE(spread)

static void *mix(void *data)
{
    struct tally *tally = data;
    for (int i = 0; i < 40000; i++) {
        uint32_t site = next_random(&tally->seed) % 32, bits = next_random(&tally->seed);
        site = site < 29 ? 0 : site < 31 ? 1 : 2;
        size_t size = site == 0   ? 1 + bits % 200
                      : site == 1 ? 1000 + bits % 1000
                                  : (size_t)16 << bits % 11;
        void *block = site == 0 ? tiny(size) : site == 1 ? middling(size) : spread(size);
        bool is_kept = next_random(&tally->seed) % 2;
        tally->allocated[site] += size;
        tally->live[site] += is_kept ? size : 0;
        if (!is_kept)
            free(block);
    }
    return NULL;
}

static void mixture(uint32_t seed)
{
    static const char *const NAMES[] = {"tiny", "middling", "spread"};
    struct tally tallies[4] = {{seed}, {seed + 1000}, {seed + 2000}, {seed + 3000}};
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, mix, &tallies[i]);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    for (int site = 0; site < 3; site++) {
        size_t allocated = 0, live = 0;
        for (int i = 0; i < 4; i++) {
            allocated += tallies[i].allocated[site];
            live += tallies[i].live[site];
        }
        tell(NAMES[site], allocated, live);
    }
}

SITE bypass(void)
{
    for (int i = 0; i < 100000; i++)
        free_taken_early(sink = malloc(200));
    free(sink = malloc(200));
    TRUTH(100001 * 200, 0);
}

static void children(void)
{
    for (int i = 0; i < 400; i++) {
        if (fork() == 0)
            _exit(!tiny(1000));
        wait(NULL);
    }
    tell("tiny", 400000, 400000);
}

static void leak(void)
{
    static void *queue[500];
    for (size_t i = 0;; i++) {
        memset(tiny(1000), 1, 1000);
        free(queue[i % 500]);
        queue[i % 500] = middling(2000);
        usleep(1000);
    }
}

/* A thousand blocks live at a time, of 16 to 1,039 bytes. */
static void loop(long count)
{
    static char *pool[1024];
    for (uint32_t seed = 1; count > 0; count--) {
        uint32_t bits = next_random(&seed);
        char **place = &pool[bits % 1024];
        free(*place);
        *(*place = malloc(16 + (bits >> 10) % 1024)) = 1;
    }
}

static void tight(long count)
{
    while (count-- > 0)
        free(sink = malloc(64));
}

static void time_it(void (*work)(long), long count)
{
    struct timespec from, to;
    clock_gettime(CLOCK_MONOTONIC, &from);
    work(count);
    clock_gettime(CLOCK_MONOTONIC, &to);
    dprintf(STDOUT_FILENO, "took %f\n",
            (double)(to.tv_sec - from.tv_sec) + (double)(to.tv_nsec - from.tv_nsec) / 1e9);
}

static void await_gate(const char *output)
{
    sigset_t gate;
    sigemptyset(&gate);
    sigaddset(&gate, SIGUSR1);
    sigprocmask(SIG_BLOCK, &gate, NULL);
    pid_t pid = fork();
    if (pid)
        exit(printf("%d\n", pid) < 0);
    dup2(open(output, O_WRONLY | O_CREAT | O_TRUNC, 0666), STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    sigwait(&gate, &(int){0});
}

int main(int argc, char **argv)
{
    page = (size_t)getpagesize();
    free_taken_early = free;
    bool is_gated = argc > 3 && strcmp(argv[1], "--gated") == 0;
    if (is_gated)
        await_gate(argv[2]);
    argv += is_gated ? 3 : 1;
    const char *scene = argv[0] ?: "", *argument = argv[0] && argv[1] ? argv[1] : "0";
    long number = strtol(argument, NULL, 10);
    if (strcmp(scene, "family") == 0)
        family(argument);
    else if (strcmp(scene, "mixture") == 0)
        mixture((uint32_t)number);
    else if (strcmp(scene, "bypass") == 0)
        bypass();
    else if (strcmp(scene, "flicker") == 0)
        run_beside_flicker();
    else if (strcmp(scene, "exec") == 0)
        exec_amid_threads("/proc/self/exe");
    else if (strcmp(scene, "maps") == 0)
        map_often();
    else if (strcmp(scene, "children") == 0)
        children();
    else if (strcmp(scene, "leak") == 0)
        leak();
    else if (strcmp(scene, "loop") == 0)
        time_it(loop, number);
    else if (strcmp(scene, "hoard") == 0)
        while (number-- > 0)
            tiny(24);
    else if (strcmp(scene, "tight") == 0)
        time_it(tight, number);
    else if (strcmp(scene, "real-time") == 0)
        return sched_setscheduler((pid_t)number, SCHED_FIFO, &(struct sched_param){1}) != 0;
    else
        return EXIT_FAILURE;
    if (is_gated && write(STDOUT_FILENO, "done\n", 5) > 0)
        pause();
}
