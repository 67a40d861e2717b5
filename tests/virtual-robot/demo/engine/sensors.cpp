// A convoy: the sensors' loops all wait for the event log while its thread writes it out.
// They have no zones, so a profiler must find their ticks from their waits.
#include "coretech/tickLoop.h"
#include "engine/threads.h"

#include <mutex>
#include <thread>

namespace Anki { namespace Vector {

class EventLog {
public:
    ANKI_NOINLINE void Append()
    {
        std::lock_guard<std::mutex> guard(_mutex);
        ANKI_WORK(10);
    }

    // The emulator's disk is as fast as the host's, so a sleep stands in for slow flash.
    ANKI_NOINLINE void FlushToFlash()
    {
        std::lock_guard<std::mutex> guard(_mutex);
        std::this_thread::sleep_for(std::chrono::milliseconds(120));
        ANKI_WORK(200);
    }

private:
    std::mutex _mutex;
};

static EventLog sEventLog;

ANKI_NOINLINE static void CheckForCliffs()
{
    sEventLog.Append();
    ANKI_WORK(120);
}

ANKI_NOINLINE static void MeasureDistance()
{
    sEventLog.Append();
    ANKI_WORK(200);
}

void StartSensorThreads()
{
    Util::StartPacedThread("CliffSensor", 30, CheckForCliffs);
    Util::StartPacedThread("ProxSensor", 50, MeasureDistance);
    Util::StartPacedThread("EventLogger", 1730, [] { sEventLog.FlushToFlash(); });
}

}} // namespace Anki::Vector
