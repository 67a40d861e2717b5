#include "coretech/pose.h"

#include <cmath>

namespace Anki {

void Pose3d::DriveArc(double distance_mm, double turn_rad)
{
    _heading = std::fmod(_heading + turn_rad, 2 * M_PI);
    _x += distance_mm * std::cos(_heading);
    _y += distance_mm * std::sin(_heading);
}

ANKI_NOINLINE Pose3d Pose3d::GetWithRespectTo(const Pose3d& origin) const
{
    Pose3d result = *this;
    result._x -= origin._x;
    result._y -= origin._y;
    result._heading -= origin._heading;
    ANKI_WORK(625);
    return result;
}

} // namespace Anki
