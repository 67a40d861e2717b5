// The parts of the engine that are updated in every tick.
#pragma once

#include "coretech/pose.h"

#include <memory>

namespace Anki { namespace Vector {

class IRobotComponent {
public:
    virtual ~IRobotComponent() = default;
    virtual void UpdateDependent(const Pose3d& robotPose) = 0;
};

std::unique_ptr<IRobotComponent> CreateBlockWorld();
std::unique_ptr<IRobotComponent> CreateMapComponent();
std::unique_ptr<IRobotComponent> CreatePathComponent();
std::unique_ptr<IRobotComponent> CreateAIComponent();

}} // namespace Anki::Vector
