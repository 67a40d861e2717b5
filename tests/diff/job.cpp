// job FIRST SECOND: two lambdas, which do that many hundred thousand steps in each of 20 rounds.
// With MOVED their lines, their ordinals and all addresses change, and nothing else.
#include <cstdlib>
#include <functional>

static volatile unsigned sink;

#define SPIN(steps)                                                                                \
    unsigned value = __LINE__;                                                                     \
    for (long left = 100000L * (steps); left--;) {                                                 \
        value *= value;                                                                            \
        __asm__ volatile("" : "+r"(value));                                                        \
    }                                                                                              \
    sink = value;

__attribute__((noinline)) void repeat(const std::function<void()> &step, int rounds)
{
    while (rounds--)
        step();
}

int main(int, char **argv)
{
#ifdef MOVED
#line 100
    repeat([] { SPIN(1) }, 0);
#endif
    long first = atol(argv[1]), second = atol(argv[2]);
    repeat([first] { SPIN(first) }, 20);
    repeat([second] { SPIN(second) }, 20);
}
