/* Spends a fifth of a second of CPU time in main > outer > inner, under an awkward thread name. */
#include <sys/prctl.h>
#include <time.h>

static volatile unsigned sink;

__attribute__((noinline)) static void inner(void)
{
    for (unsigned i = 0; i < 100000; i++)
        sink += i;
}

__attribute__((noinline)) static void outer(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        inner();
}

int main(void)
{
    prctl(PR_SET_NAME, "a [b] 1");
    outer();
    return 0;
}
