#pragma once

#include "coretech/work.h"

#include <functional>

namespace Anki { namespace Util {

// Takes one option: --flat-out, for no sleep between ticks.
ANKI_API void InitProcess(int argc, char** argv);

ANKI_API void SetThreadName(const char* name);

[[noreturn]] ANKI_API void RunTickLoop(int period_ms, const std::function<void()>& tick);

ANKI_API void StartTickThread(const char* name, int period_ms, std::function<void()> tick);

}} // namespace Anki::Util
