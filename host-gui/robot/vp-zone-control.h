/* Switching, printing and clearing the zones of a robot's processes. */
#pragma once

#include "vp-robot.h"

/* `verb` is enable, disable, print or clear. `processes` holds names and pids; NULL means all that
 * have zones. Returns the robot's answer as lines of printable text. Blocks. */
char *vp_robot_control_zones(VpRobot *robot, const char *verb, const char *const *processes,
                             GCancellable *cancellable, GError **error);
