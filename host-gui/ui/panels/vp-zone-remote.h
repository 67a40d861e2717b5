/* Switches, prints or clears the zones of a robot's process, and tells the user the outcome. */
#pragma once

#include "vp-panel.h"
#include "vp-robot.h"

/* `verb` is enable, disable, print or clear. `process` may be NULL for all that have zones. Returns
 * at once. */
void vp_zone_remote_run(VpPanel *panel, VpRobot *robot, const char *verb, const char *process);
