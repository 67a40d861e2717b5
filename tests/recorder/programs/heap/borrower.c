/* borrower ROUNDS
 *
 * Borrows the one thread of a child again and again, while that computes or waits in each of
 * several ways. Every other time the tracer is killed, so the thread must find its own way home.
 * Prints a line for each way: its name, and "ok" or what went wrong. */
#include "vp-borrow.h"
#include "vp-time.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each wait is interrupted so often that one which began anew would never end. */
enum {
    WAIT_MS = 150,
    BETWEEN_US = 5000,
};

static struct shared {
    volatile bool has_failed;
    volatile bool wants_signal;
    volatile unsigned finished, signals;
} * shared;

/* Flags and many registers are in use at every instruction. */
__attribute__((noinline)) static uint64_t compute(uint64_t seed)
{
    uint64_t a = seed, b = 2, c = 3, d = 5;
    double sum = 0;
    for (unsigned i = 0; i < 200000; i++) {
        a = a * 6364136223846793005U + b;
        b += a < c ? d : a >> 7;
        c ^= b - d;
        d += c > b;
        sum += (double)(uint8_t)a;
    }
    return a ^ b ^ c ^ d ^ (uint64_t)sum;
}

static bool computes(void)
{
    static volatile uint64_t seed = 1;
    uint64_t first = compute(seed);
    return compute(seed) == first;
}

static bool took_its_time(uint64_t began)
{
    return vp_time_read(CLOCK_MONOTONIC) - began >= WAIT_MS * VP_MILLISECOND;
}

#define WAY(name, holds)                                                                           \
    static bool name(void)                                                                         \
    {                                                                                              \
        uint64_t began = vp_time_read(CLOCK_MONOTONIC);                                            \
        return (holds) && took_its_time(began);                                                    \
    }
WAY(sleeps, usleep(WAIT_MS * 1000) == 0)
WAY(polls, poll(NULL, 0, WAIT_MS) == 0)
WAY(selects, select(0, NULL, NULL, NULL, &(struct timeval){0, WAIT_MS * 1000}) == 0)
WAY(waits_on_futex,
    syscall(SYS_futex, &(int){0}, FUTEX_WAIT, 0, &(struct timespec){0, WAIT_MS * 1000000}) < 0 &&
        errno == ETIMEDOUT)

/* For a byte from a child of its own. */
static bool awaits_pipe(bool by_epoll)
{
    int ends[2], set = epoll_create1(0);
    char byte = 0;
    if (pipe(ends) || epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){EPOLLIN}))
        return false;
    if (fork() == 0)
        _exit(usleep(WAIT_MS * 1000) || write(ends[1], "x", 1) != 1 || usleep(WAIT_MS * 1000));
    bool holds = (!by_epoll || epoll_wait(set, &(struct epoll_event){0}, 1, -1) == 1) &&
                 read(ends[0], &byte, 1) == 1 && byte == 'x';
    return holds && wait(NULL) > 0 && !(close(ends[0]) | close(ends[1]) | close(set));
}
WAY(reads, awaits_pipe(false))
WAY(epolls, awaits_pipe(true))

static void count_signal(int signal)
{
    shared->signals++;
}

/* The job sends the signal while it has the thread. */
static bool is_interrupted(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL);
    unsigned before = shared->signals;
    shared->wants_signal = true;
    return pause() < 0 && errno == EINTR && shared->signals == before + 1;
}

static int job(struct vp_borrow *borrow, void *data)
{
    const int *given = data;
    if (VP_BORROW_CALL(borrow, SYS_getpid, 1, 2, 3, 4, 5, 6) != given[0] ||
        vp_borrow_call(borrow, SYS_chdir, (uintptr_t[6]){0}, "/no such folder") != -ENOENT)
        return -EINVAL;
    if (shared->wants_signal && given[2]) {
        shared->wants_signal = false;
        return kill(given[0], SIGUSR1) ||
               (given[1] % 2 && VP_BORROW_CALL(borrow, SYS_getpid, 0) != given[0]);
    }
    return given[1] % 2 ? kill(getpid(), SIGKILL) : 0;
}

static const char *try_way(bool (*way)(void), unsigned rounds)
{
    *shared = (struct shared){0};
    pid_t child = fork();
    if (child == 0)
        for (;; shared->finished++)
            shared->has_failed |= !way();
    VP_AUTO_REMOTE remote;
    uintptr_t places[4] = {0};
    if (vp_remote_open(&remote, child) || vp_remote_list_objects(&remote))
        return "it cannot be read";
    size_t count = 0;
    VP_ARRAY_EACH(object, remote.objects)
    if (count < 3 && object->dynamic >> 12 != object->symbols >> 12 &&
        (places[count] = vp_remote_find_slack(&remote, object, VP_BORROW_CODE_SIZE)))
        count++;
    uint64_t deadline = vp_time_now() + 60 * VP_SECOND, longest_ns = 0;
    unsigned round = 0, done = 0;
    for (; (done < rounds || shared->finished < 2) && vp_time_now() < deadline; round++) {
        struct vp_proc_stat stat;
        bool is_asleep = shared->wants_signal && vp_proc_read_stat(child, &stat) && stat.asleep;
        done += vp_borrow_run(&remote, places, job, (int[]){child, (int)round, is_asleep},
                              &longest_ns) == 0;
        usleep(BETWEEN_US);
    }
    bool lives = waitpid(child, NULL, WNOHANG) == 0;
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return !lives                 ? "it died"
           : shared->has_failed   ? "it noticed"
           : shared->finished < 2 ? "it never finished"
           : done < rounds        ? "it was not borrowed"
                                  : "ok";
}

int main(int argc, char **argv)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    unsigned rounds = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
#define TRY(way) dprintf(STDOUT_FILENO, "%s %s\n", #way, try_way(way, rounds))
    TRY(computes);
    TRY(sleeps);
    TRY(polls);
    TRY(selects);
    TRY(waits_on_futex);
    TRY(reads);
    TRY(epolls);
    TRY(is_interrupted);
}
