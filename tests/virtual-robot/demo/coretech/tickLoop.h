#pragma once

#include "coretech/work.h"

#include <functional>

namespace Anki { namespace Util {

// Takes one option: --flat-out, for no sleep between ticks, or --budget MS, for a host that is too
// busy to keep the main thread's usual budget.
ANKI_API void InitProcess(int argc, char** argv);

ANKI_API int GetBudget_ms(int usual_ms);

ANKI_API void SetThreadName(const char* name);

[[noreturn]] ANKI_API void RunTickLoop(int period_ms, const std::function<void()>& tick);

ANKI_API void StartTickThread(const char* name, int period_ms, std::function<void()> tick);

// The same, but it keeps its period under --flat-out. The thread first calls `prepare`, if given.
ANKI_API void StartPacedThread(const char* name, int period_ms, void (*tick)(),
                               void (*prepare)() = nullptr);

// Of the calling thread. That core is the one that never goes offline.
ANKI_API void PinToFirstCore();

}} // namespace Anki::Util
