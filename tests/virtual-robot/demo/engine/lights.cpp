// A starved loop: the lights have the lowest priority, on the core where vic-anim makes speech.
// Beside a thread of nice 0, each millisecond that they run costs them 68 of waiting.
#include "coretech/tickLoop.h"
#include "engine/threads.h"

#include <sys/resource.h>

namespace Anki { namespace Vector {

class BackpackLights {
public:
    ANKI_NOINLINE void Update()
    {
        BlendPatterns();
        ANKI_WORK(600);
    }

private:
    ANKI_NOINLINE void BlendPatterns()
    {
        ANKI_WORK(800);
    }
};

void StartLightsThread()
{
    Util::StartPacedThread(
        "BackpackLights", 40, [] { BackpackLights().Update(); },
        [] {
            Util::PinToFirstCore();
            setpriority(PRIO_PROCESS, 0, 19); // Linux takes that to mean this thread
        });
}

}} // namespace Anki::Vector
