#pragma once

#include "coretech/work.h"

namespace Anki {

class ANKI_API Pose3d {
public:
    void DriveArc(double distance_mm, double turn_rad);

    // Costs the same for every call, so its callers' shares follow from how often they call.
    Pose3d GetWithRespectTo(const Pose3d& origin) const;

private:
    double _x = 0, _y = 0, _heading = 0;
};

} // namespace Anki
