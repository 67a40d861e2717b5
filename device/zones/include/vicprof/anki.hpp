// Anki's three kinds of timers, as zones. Needs C++14.
#pragma once

#include <vicprof/zones.h>

#include <map>
#include <string>
#include <utility>

// Nothing is logged at intervals: the table is printed on request.
#define ANKI_CPU_TICK(name, budget_ms, log_interval) VP_TICK(name, budget_ms)
#define ANKI_CPU_PROFILE(name) VP_ZONE(name)

namespace vicprof
{

// In place of Vision::Profiler. A timer is the zone robot.vision.profiler.GROUP.TIMER. An object
// belongs to one thread at a time, and allocates when it first meets a timer.
class TicToc
{
public:
    explicit TicToc(const std::string &group) : prefix("robot.vision.profiler." + group + ".")
    {
    }

    void Tic(const char *timer)
    {
        vp_zone_begin(Find(timer).zone.c_str(), VP_ZONE_COLLECT);
    }

    void Toc(const char *timer)
    {
        vp_zone_end(Find(timer).zone.c_str());
    }

    // Each timer's mean and count: overall, and recent, which is since the previous call.
    void PrintAverageTiming(FILE *out = stdout)
    {
        for (auto &entry : timers) {
            Timer &timer = entry.second;
            const vp_zone_summary all = vp_zones_summary(timer.zone.c_str());
            if (all.count < timer.count || all.total < timer.total) // cleared meanwhile
                timer.count = timer.total = 0;
            fprintf(out, "%s:", timer.zone.c_str());
            PrintMean(out, " overall", all.total, all.count);
            PrintMean(out, ", recent", all.total - timer.total, all.count - timer.count);
            fputc('\n', out);
            timer.count = all.count;
            timer.total = all.total;
        }
    }

private:
    struct Timer {
        std::string zone;
        uint64_t count, total; // when it was last printed
    };

    Timer &Find(const char *name)
    {
        const auto found = timers.find(name);
        if (found != timers.end())
            return found->second;
        return timers.emplace(name, Timer{prefix + name, 0, 0}).first->second;
    }

    static void PrintMean(FILE *out, const char *label, uint64_t total, unsigned long long count)
    {
        fprintf(out, "%s %.3f ms over %llu", label, count ? 1e-6 * total / count : 0, count);
    }

    std::string prefix;
    std::map<std::string, Timer, std::less<>> timers;
};

// In place of the embedded benchmarks. In a vp_zone_summary, inclusive times are total, min and
// max, and exclusive ones self_total, self_min and self_max.
inline void BeginBenchmark(const char *name)
{
    vp_zone_begin(name, VP_ZONE_COLLECT);
}

inline void EndBenchmark(const char *name)
{
    vp_zone_end(name);
}

inline void PrintBenchmark(const char *name, FILE *out = stdout)
{
    const vp_zone_summary runs = vp_zones_summary(name);
    const auto print = [&](const char *label, uint64_t total, uint64_t min, uint64_t max) {
        fprintf(out, "%s %s: mean %.3f min %.3f max %.3f total %.3f ms, count %llu\n", name, label,
                runs.count ? 1e-6 * total / runs.count : 0, 1e-6 * min, 1e-6 * max, 1e-6 * total,
                static_cast<unsigned long long>(runs.count));
    };
    print("inclusive", runs.total, runs.min, runs.max);
    print("exclusive", runs.self_total, runs.self_min, runs.self_max);
}

} // namespace vicprof
