/* The program: its command line, shortcuts and one window. Each run is a process of its own, since
 * robot_ip.txt and the build tree are looked for in the working folder. */
#pragma once

#include <adwaita.h>

#define VP_TYPE_APPLICATION (vp_application_get_type())
G_DECLARE_FINAL_TYPE(VpApplication, vp_application, VP, APPLICATION, AdwApplication)

VpApplication *vp_application_new(void);
