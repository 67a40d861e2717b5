/* Runs a generated tree once, and then what else a stack can hold: hand-written and generated code,
 * coroutines, and a handler on an alternate stack. */
#include "oddities.h"
#include "trees.h"

#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    ROUNDS = 60,
    /* Only the top of each is used, so that the test can tell them apart. */
    STACK_SIZE = 512 * 1024,
};

typedef int Work(int);

/* In by-hand.S. Those from `movable` to `movable_end` run anywhere. */
int bare_leaf(int rounds), bare_caller(int argument, Work *work);
void run_on_stack(void *top, void (*function)(void));
extern const char movable[], movable_caller[], movable_end[];

volatile int one = 1, sink;
volatile double real = 1;
int *volatile none;
const char text[320] = "A leaf leaves no trace on the stack but where it came from, lazy dog.";

static Work *volatile in_handler;
static char stacks[3][STACK_SIZE] __attribute__((aligned(16)));
static ucontext_t home, coroutine;

__attribute__((noinline)) void keep(const void *object)
{
    __asm__ volatile("" : : "r"(object) : "memory");
}

void touch(char *bytes, size_t size)
{
    keep(bytes);
}

static void handle(int number)
{
    sink = in_handler(number);
}

int call_in_handler(Work *function, int with_info)
{
    in_handler = function;
    return raise(SIGUSR1);
}

/* clang ends this loop with a conditional epilogue on ARM. */
FUNCTION spin(int unused)
{
    for (volatile int i = 0; i < ROUNDS; i++)
        continue;
    return 0;
}

FUNCTION call_leaf(int unused)
{
    return bare_leaf(ROUNDS) + 1;
}

FUNCTION call_generated(int unused)
{
    Work *leaf = (Work *)GENERATED_CODE;
    int (*caller)(int, Work *) = (void *)(GENERATED_CODE + (movable_caller - movable));
    return leaf(3) + caller(0, spin) + caller(3, leaf);
}

FUNCTION through_pointer(Work *work)
{
    Work *volatile pointer = work;
    return pointer(0) + 1;
}

static void work(void)
{
    sink = through_pointer(call_leaf) + bare_caller(0, spin);
}

static void work_and_exit(void)
{
    work();
    if (one)
        exit(0);
}

static void run_generated(void)
{
    char *code = mmap((void *)GENERATED_CODE, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memcpy(code, movable, movable_end - movable);
    __builtin___clear_cache(code, code + 4096);
    sink = through_pointer(call_generated);
}

int main(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_NODEFER}, NULL);
    sink = tree_0();
    work();
    if (sizeof(void *) == 8)
        run_generated();

    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stacks[0], .ss_size = STACK_SIZE};
    coroutine.uc_link = &home;
    makecontext(&coroutine, work, 0);
    swapcontext(&home, &coroutine);

    sigaltstack(&(stack_t){.ss_sp = stacks[1], .ss_size = STACK_SIZE}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    in_handler = spin;
    raise(SIGUSR2);

    run_on_stack(stacks[2] + STACK_SIZE, work_and_exit);
    return 1;
}
