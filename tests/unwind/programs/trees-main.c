/* Runs six generated trees on two threads: for ever, or given any argument just long enough to take
 * every path, and then prints its memory map. A thread is called "steady" once it has warmed up. */
#include "trees.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>

enum {
    WARM_UP_ROUNDS = 2,
    /* A signal keeps the kernel busy for long, where no sample is taken. */
    ROUNDS_PER_SIGNAL = 8,
};

volatile int one = 1, sink;
volatile double real = 1;
int *volatile none;
const char text[320] =
    "Neither a table nor a frame pointer says where the quick brown fox came from "
    "before it jumped over the lazy dog.";

static int endless;
static sem_t finished;
static __thread unsigned rounds;
static __thread int (*volatile in_handler)(int);

void keep(const void *object)
{
}

void touch(char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i += 1024)
        bytes[i] = 0;
}

static void handle(int number)
{
    sink = in_handler(number);
}

static void handle_with_info(int number, siginfo_t *info, void *context)
{
    sink = in_handler(number);
}

int call_in_handler(int (*function)(int), int with_info)
{
    in_handler = function;
    return rounds % ROUNDS_PER_SIGNAL == 1 ? raise(with_info ? SIGUSR2 : SIGUSR1) : 0;
}

static void run_trees(int second)
{
    for (; endless || rounds <= WARM_UP_ROUNDS; rounds++) {
        if (rounds == WARM_UP_ROUNDS)
            prctl(PR_SET_NAME, "steady");
        sink = second ? tree_3() + tree_4() + tree_5() : tree_0() + tree_1() + tree_2();
    }
}

static void run_first(Next *next)
{
    run_trees(0);
    sem_wait(&finished);
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512]; maps && fgets(line, sizeof line, maps);)
        fputs(line, stdout);
    exit(!maps);
}

static void run_second(Next *next)
{
    run_trees(1);
    sem_post(&finished);
    for (;;)
        pause();
}

static void *start_second(void *unused)
{
    enter_3((Next[]){{enter_4}, {enter_5}, {run_second}});
    return NULL;
}

int main(int argc, char **argv)
{
    endless = argc == 1;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_NODEFER}, NULL);
    sigaction(
        SIGUSR2,
        &(struct sigaction){.sa_sigaction = handle_with_info, .sa_flags = SA_NODEFER | SA_SIGINFO},
        NULL);
    pthread_t thread;
    if (!sem_init(&finished, 0, 0) && !pthread_create(&thread, NULL, start_second, NULL))
        enter_0((Next[]){{enter_1}, {enter_2}, {run_first}});
    return 1;
}
