// Stand-in work whose cost is known.
//
// Every function spends its time in a copy of the same loop, so the ratios between functions are
// those of their step counts, on any host and under any load. shares.tsv lists what follows.
#pragma once

#include <cstdint>
#include <vicprof/anki.hpp>

#define ANKI_API __attribute__((visibility("default")))

// Aligned, because QEMU runs a loop that straddles two pages several times slower.
#define ANKI_NOINLINE __attribute__((noinline, aligned(256)))
#define ANKI_INLINE inline __attribute__((always_inline))

// A chain of multiplications, which takes the same time wherever the emulator puts its
// translation. These are macros so that the time belongs to the line that uses them.
#define ANKI_STEP(x) asm volatile("" : "=r"(x) : "0"(((((x) * (x) + 1) * (x) + 1) * (x) + 1) * (x)))

// A function that calls others does its own work last, or a tail call would take it off the stack.
#define ANKI_WORK(microseconds)                                                                    \
    for (uint32_t n = Anki::Util::StepsFor(microseconds), x = n; n > 0; --n) ANKI_STEP(x)

namespace Anki { namespace Util {

ANKI_API extern uint32_t gStepsPerMicrosecond;

ANKI_INLINE uint32_t StepsFor(uint32_t microseconds)
{
    return microseconds * gStepsPerMicrosecond;
}

// Measures this machine, so that ticks take the same part of their budget on every host.
void CalibrateWork();

}} // namespace Anki::Util
