#include "coretech/tickLoop.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <thread>

namespace Anki { namespace Util {

using Clock = std::chrono::steady_clock;

static bool sFlatOut = false;
static int sBudget_ms = 0;

void InitProcess(int argc, char** argv)
{
    sFlatOut = argc == 2 && std::strcmp(argv[1], "--flat-out") == 0;
    if (argc == 3 && std::strcmp(argv[1], "--budget") == 0)
        sBudget_ms = std::atoi(argv[2]);
    if (argc > 1 && !sFlatOut && sBudget_ms <= 0) {
        std::fprintf(stderr, "usage: %s [--flat-out | --budget MS]\n", argv[0]);
        std::exit(2);
    }
    CalibrateWork();
}

int GetBudget_ms(int usual_ms)
{
    return sBudget_ms ? sBudget_ms : usual_ms;
}

void SetThreadName(const char* name)
{
    pthread_setname_np(pthread_self(), name);
}

void PinToFirstCore()
{
    cpu_set_t cores = {};
    CPU_SET(0, &cores);
    pthread_setaffinity_np(pthread_self(), sizeof cores, &cores);
}

// A late tick delays the rest: they do not hurry to catch up.
static ANKI_INLINE void AwaitNextTick(Clock::time_point& next, int period_ms)
{
    next = std::max(next + std::chrono::milliseconds(period_ms), Clock::now());
    std::this_thread::sleep_until(next);
}

void RunTickLoop(int period_ms, const std::function<void()>& tick)
{
    for (auto next = Clock::now();;) {
        tick();
        if (!sFlatOut)
            AwaitNextTick(next, period_ms);
    }
}

void StartTickThread(const char* name, int period_ms, std::function<void()> tick)
{
    std::thread([name, period_ms, tick = std::move(tick)] {
        SetThreadName(name);
        RunTickLoop(period_ms, tick);
    }).detach();
}

void StartPacedThread(const char* name, int period_ms, void (*tick)(), void (*prepare)())
{
    std::thread([=] {
        SetThreadName(name);
        if (prepare)
            prepare();
        for (auto next = Clock::now();; AwaitNextTick(next, period_ms)) tick();
    }).detach();
}

}} // namespace Anki::Util
