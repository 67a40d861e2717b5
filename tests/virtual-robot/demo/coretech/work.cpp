#include "coretech/work.h"

#include <algorithm>
#include <chrono>

namespace Anki { namespace Util {

uint32_t gStepsPerMicrosecond = 1;

// The fastest of many short trials is one that nothing interrupted.
ANKI_NOINLINE void CalibrateWork()
{
    using Clock = std::chrono::steady_clock;
    constexpr uint32_t kTrialSteps = 50000;

    auto fastest = Clock::duration::max();
    for (int trial = 0; trial < 50; ++trial) {
        const auto start = Clock::now();
        for (uint32_t n = kTrialSteps, x = n; n > 0; --n) ANKI_STEP(x);
        fastest = std::min(fastest, Clock::now() - start);
    }
    gStepsPerMicrosecond = 1 + kTrialSteps * std::chrono::microseconds(1) / fastest;
}

}} // namespace Anki::Util
