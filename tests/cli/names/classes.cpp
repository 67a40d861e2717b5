// Compiled with ENTRY as first, second and third. Methods of one name, which are always inlined.
#include "burn.h"

struct Eye {
    __attribute__((always_inline)) static void Update(long ms)
    {
        BURN(ms);
    }
};

struct Ear {
    __attribute__((always_inline)) static void Update(long ms)
    {
        BURN(3 * ms);
    }
};

void ENTRY(long ms)
{
    Eye::Update(ms);
    Ear::Update(ms);
}
