/* Identical functions, with identical callers, for the linker to fold. */
#include "burn.h"

APART void absent(long ms)
{
    BURN(ms);
}

APART void sharpen(long ms)
{
    BURN(ms); /* in-sharpen */
}

APART void smooth(long ms)
{
    BURN(ms);
}

APART void focus(long ms)
{
    sharpen(ms);
    STAY;
}

APART void soften(long ms)
{
    smooth(ms);
    STAY;
}

APART void single(long ms)
{
    BURN(2 * ms);
}

extern __typeof__(single) single_too __attribute__((weak, alias("single")));

int main(int argc, char **argv)
{
    void (*volatile indirect)(long) = argc > 9 ? absent : smooth;
    focus(120);
    soften(60);
    indirect(80);
    single(70);
    return 0;
}
