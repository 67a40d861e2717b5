/* workload MILLISECONDS spends that much CPU time in light() and heavy(). */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define KEPT __attribute__((noinline, used))

static volatile unsigned sink;

static KEPT void light(void)
{
    for (int i = 0; i < 100000; i++)
        sink += i;
}

static KEPT void heavy(void)
{
    for (int i = 0; i < 300000; i++)
        sink ^= i;
}

static KEPT __attribute__((noreturn)) void work(long milliseconds)
{
    while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000)) {
        light();
        heavy();
    }
    puts("workload done");
    exit(0);
}

/* Its last instruction is a call, so the return address lies outside it. */
static KEPT void begin(const char *milliseconds)
{
    work(strtol(milliseconds, NULL, 10));
}

int main(int argc, char **argv)
{
    begin(argc > 1 ? argv[1] : "0");
}
