/* hardy OUTPUT PLUGIN
 *
 * Goes into the background and prints its pid. Its threads allocate, map, fork, load a library,
 * sleep and take signals all the while, and check all that they get. It aborts at the first thing
 * amiss.
 *
 * Each signal makes it write a line to OUTPUT:
 *     SIGUSR1  "still": its threads have freed all and rest, and hold() has HELD new bytes
 *     SIGUSR2  "plain" or "hooked": whether malloc is where it was at the start. The threads go on
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))

enum {
    HELD = 40 << 20,
    POOL = 64,
    WORKERS = 5,
};

static const char *plugin_path;
static pthread_barrier_t barrier;
static bool must_rest;
static void *(*volatile malloc_in_data)(size_t) = malloc;

static void fail(const char *what)
{
    dprintf(STDOUT_FILENO, "failed: %s, with errno %d\n", what, errno);
    abort();
}

static bool is_to_rest(void)
{
    return __atomic_load_n(&must_rest, __ATOMIC_RELAXED);
}

static void give_back(uint8_t *block, size_t size)
{
    REQUIRE(!block || (block[0] == (uint8_t)size && block[size - 1] == (uint8_t)size));
    free(block);
}

__attribute__((noinline)) static void churn(uint32_t seed, int steps)
{
    uint8_t *blocks[POOL] = {0};
    size_t sizes[POOL] = {0};
    while (steps-- > 0) {
        uint32_t bits = (seed = seed * 1664525 + 1013904223) >> 8, at = bits % POOL,
                 way = bits / POOL % 5;
        size_t size = 1 + (bits >> 10) % 3000;
        if (way)
            give_back(blocks[at], sizes[at]);
        errno = EDOM;
        uint8_t *block = way == 0   ? realloc(blocks[at], size)
                         : way == 1 ? calloc(size, 1)
                         : way == 2 ? aligned_alloc(64, size)
                         : way == 3 ? malloc_in_data(size)
                                    : malloc(size);
        REQUIRE(block && errno == EDOM && (way != 1 || !block[size - 1]));
        REQUIRE(way || !blocks[at] || block[0] == (uint8_t)sizes[at]);
        block[0] = block[size - 1] = (uint8_t)size;
        blocks[at] = block;
        sizes[at] = size;
    }
    for (int at = 0; at < POOL; at++)
        give_back(blocks[at], sizes[at]);
    char *pages = mmap(NULL, 20000, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED && munmap(pages, 20000) == 0);
}

static void fork_child(uint32_t seed)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        churn(seed, 200);
        _exit(42);
    }
    REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 42);
}

static void use_plugin(void)
{
    void *plugin = dlopen(plugin_path, RTLD_LAZY);
    void (*use)(void) = plugin ? dlsym(plugin, "borrow_block") : NULL;
    REQUIRE(use);
    use();
    REQUIRE(dlclose(plugin) == 0);
}

static int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

static void sleep_well(uint32_t round)
{
    int64_t began = now_us();
    REQUIRE((round % 2 ? usleep(20000) : poll(NULL, 0, 20)) == 0 && now_us() - began >= 20000);
}

static void on_alarm(int signal)
{
}

/* Only the first two take the timer's signal. */
static void *work(void *data)
{
    uintptr_t job = (uintptr_t)data;
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(job < 2 ? SIG_UNBLOCK : SIG_BLOCK, &alarm, NULL);
    for (uint32_t round = 0;; round++) {
        if (job < 2)
            churn(round * 2 + job, 3000);
        else if (job == 2)
            fork_child(round);
        else if (job == 3)
            use_plugin();
        else
            sleep_well(round);
        usleep(job < 2 ? 100 : job < 4 ? 2000 : 0);
        for (int i = is_to_rest() ? 2 : 0; i; i--)
            pthread_barrier_wait(&barrier);
    }
    return NULL;
}

__attribute__((noinline)) static void hold(void)
{
    static void *volatile held;
    free(held);
    held = malloc(HELD);
    REQUIRE(held);
}

int main(int argc, char **argv)
{
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, SIGUSR1);
    sigaddset(&asked, SIGUSR2);
    sigaddset(&asked, SIGALRM);
    sigprocmask(SIG_BLOCK, &asked, NULL);
    sigdelset(&asked, SIGALRM);
    pid_t pid = argc == 3 ? fork() : -1;
    if (pid)
        return pid < 0 || printf("%d\n", pid) < 0;
    dup2(open(argv[1], O_WRONLY | O_CREAT | O_APPEND, 0666), STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    plugin_path = argv[2];
    void *first = dlsym(RTLD_DEFAULT, "malloc"), *first_in_data = malloc_in_data;
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 3000}, {0, 3000}}, NULL);
    pthread_barrier_init(&barrier, NULL, WORKERS + 1);
    for (uintptr_t job = 0; job < WORKERS; job++)
        REQUIRE(pthread_create(&(pthread_t){0}, NULL, work, (void *)job) == 0);
    for (int signal; sigwait(&asked, &signal) == 0;) {
        bool changes = is_to_rest() != (signal == SIGUSR1);
        __atomic_store_n(&must_rest, signal == SIGUSR1, __ATOMIC_RELAXED);
        if (changes)
            pthread_barrier_wait(&barrier);
        if (signal == SIGUSR1)
            hold();
        bool is_plain = first == dlsym(RTLD_DEFAULT, "malloc") && first_in_data == malloc_in_data;
        dprintf(STDOUT_FILENO, "%s\n", signal == SIGUSR1 ? "still" : is_plain ? "plain" : "hooked");
    }
}
