// vic-robot: the motors, every 5 ms.
#include "coretech/tickLoop.h"

namespace Anki { namespace Vector {

namespace IMUFilter {
ANKI_NOINLINE void Update()
{
    ANKI_WORK(40);
}
} // namespace IMUFilter

namespace WheelController {
ANKI_NOINLINE void Manage()
{
    ANKI_WORK(20);
}
} // namespace WheelController

namespace Robot {
ANKI_NOINLINE void StepMainExecution()
{
    VP_TICK("StepMainExecution", Util::GetBudget_ms(5));
    IMUFilter::Update();
    WheelController::Manage();
    ANKI_WORK(20);
}
} // namespace Robot

namespace HAL {
ANKI_NOINLINE void MonitorBattery()
{
    ANKI_WORK(300);
}
} // namespace HAL

}} // namespace Anki::Vector

int main(int argc, char** argv)
{
    Anki::Util::InitProcess(argc, argv);
    Anki::Util::StartTickThread("BatteryMonitor", 250, Anki::Vector::HAL::MonitorBattery);
    Anki::Util::RunTickLoop(5, Anki::Vector::Robot::StepMainExecution);
}
