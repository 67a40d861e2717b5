// Code with Anki's timers.
#include <vicprof/anki.hpp>

#include <stdexcept>

static void Tick(float budget_ms, bool fails)
{
    ANKI_CPU_TICK("Engine", budget_ms, 1000);
    ANKI_CPU_PROFILE("Update");
    VP_COUNTER("failures", fails);
    if (fails)
        throw std::runtime_error("zones end all the same");
}

int main()
{
    vp_zones_enable();
    try {
        Tick(60, false);
        Tick(60, true);
    } catch (const std::runtime_error &) {
        vp_zones_print(stdout);
    }

    vicprof::TicToc profiler("VisionSystem");
    for (int i = 1; i <= 5; i++) {
        profiler.Tic("Markers");
        profiler.Toc("Markers");
        if (i == 3 || i == 5)
            profiler.PrintAverageTiming();
    }

    vicprof::BeginBenchmark("outer");
    vicprof::BeginBenchmark("inner");
    vicprof::EndBenchmark("inner");
    vicprof::EndBenchmark("outer");
    vicprof::PrintBenchmark("outer");
}
