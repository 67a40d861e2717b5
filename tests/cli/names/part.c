/* Copied to several paths, and compiled with ENTRY as first, second and third. */
#include "helper.h"

#ifdef __cplusplus
namespace
{
#endif

/* gcc makes a copy of it without the second parameter. */
APART static void update(long ms, long unused)
{
    BURN(ms + 1 - unused);
}

#ifdef __cplusplus
}
#endif

void ENTRY(long ms)
{
    if (ms) {
        update(ms, 1);
        helper(20);
    }
    STAY;
}
