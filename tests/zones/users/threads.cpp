// Everything at once, for ThreadSanitizer.
#include <vicprof/zones.h>

#include <atomic>
#include <string>
#include <thread>
#include <vector>

static void Work(int seed)
{
    for (int i = 0; i < 100; i++) {
        VP_TICK("tick", 1);
        VP_ZONE_WITH("cpu", VP_ZONE_CPU_TIME);
        VP_COUNTER("i", i);
        const std::string name = "zone " + std::to_string((seed + i) % 60);
        vp_zone_begin(name.c_str(), i % 50 ? 0 : VP_ZONE_SMOOTH);
        vp_zone_end(name.c_str());
    }
}

static void RunThreads()
{
    for (int wave = 0; wave < 6; wave++) {
        std::vector<std::thread> threads;
        for (int i = 0; i < 6; i++)
            threads.emplace_back(Work, i);
        for (std::thread &thread : threads)
            thread.join();
    }
}

int main()
{
    std::atomic<bool> done{false};
    vp_zones_enable();
    std::thread meddler([&] {
        for (unsigned i = 1; !done; i++) {
            vp_zones_print(stdout);
            vp_zones_summary("tick");
            vp_zones_set_smoothing(0.5);
            vp_zones_set_mode(VP_ZONE_COLLECT);
            vp_zones_disable();
            vp_zones_enable();
            if (i % 4 == 0)
                vp_zones_clear();
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    });
    RunThreads();
    done = true;
    meddler.join();

    vp_zones_clear();
    RunThreads();
    return vp_zones_summary("tick").count != 6 * 6 * 100;
}
