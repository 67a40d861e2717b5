// vic-engine: perception, planning and behavior, every 60 ms.
#include "coretech/tickLoop.h"
#include "engine/components.h"
#include "engine/threads.h"

#include <map>

namespace Anki { namespace Vector {

struct RobotState {
    static constexpr uint32_t kSize = 350;
};

struct ImuData {
    static constexpr uint32_t kSize = 150;
};

class RobotStateHistory {
public:
    ANKI_NOINLINE void AddRawOdomState(const Pose3d& pose)
    {
        _poses.emplace(++_timestamp, pose);
        if (_poses.size() > 50)
            _poses.erase(_poses.begin());
        ANKI_WORK(150);
    }

private:
    std::map<uint32_t, Pose3d> _poses;
    uint32_t _timestamp = 0;
};

class Robot {
public:
    ANKI_NOINLINE void UpdateFullRobotState()
    {
        _pose.DriveArc(3, 0.02);
        _history.AddRawOdomState(_pose.GetWithRespectTo(_origin));
        ANKI_WORK(150);
    }

    ANKI_NOINLINE void Update()
    {
        ANKI_CPU_PROFILE("Robot::Update");
        for (const auto& component : _components) component->UpdateDependent(_pose);
        ANKI_WORK(100);
    }

private:
    Pose3d _origin, _pose;
    RobotStateHistory _history;
    std::unique_ptr<IRobotComponent> _components[4] = {CreateBlockWorld(), CreateMapComponent(),
                                                       CreatePathComponent(), CreateAIComponent()};
};

class MessageHandler {
public:
    ANKI_NOINLINE void ProcessMessages(Robot& robot)
    {
        ANKI_CPU_PROFILE("ProcessMessages");
        Unpack<ImuData>();
        Unpack<RobotState>();
        robot.UpdateFullRobotState();
        ANKI_WORK(100);
    }

private:
    template <class Message> ANKI_NOINLINE void Unpack()
    {
        ANKI_WORK(Message::kSize);
    }
};

class CozmoEngine {
public:
    ANKI_NOINLINE void Update()
    {
        ANKI_CPU_TICK("CozmoEngine", Util::GetBudget_ms(60), 0);
        _messages.ProcessMessages(_robot);
        _robot.Update();
        ANKI_WORK(100);
    }

private:
    MessageHandler _messages;
    Robot _robot;
};

}} // namespace Anki::Vector

int main(int argc, char** argv)
{
    Anki::Util::InitProcess(argc, argv);
    Anki::Vector::StartVisionThread();
    Anki::Vector::StartSensorThreads();
    Anki::Vector::StartLightsThread();
    Anki::Vector::CozmoEngine engine;
    Anki::Util::RunTickLoop(60, [&engine] { engine.Update(); });
}
