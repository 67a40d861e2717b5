/* Asks for a robot's address and SSH key, and remembers them.
 *
 * Signals
 *   added (const char *address) */
#pragma once

#include <adwaita.h>

#define VP_TYPE_ADD_ROBOT_DIALOG (vp_add_robot_dialog_get_type())
G_DECLARE_FINAL_TYPE(VpAddRobotDialog, vp_add_robot_dialog, VP, ADD_ROBOT_DIALOG, AdwWindow)
