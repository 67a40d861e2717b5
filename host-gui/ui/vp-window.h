/* The window. Its template arranges panels, each of which follows the window's workbench. */
#pragma once

#include "vp-picture.h"
#include "vp-workbench.h"

#include <adwaita.h>

#define VP_TYPE_WINDOW (vp_window_get_type())
G_DECLARE_FINAL_TYPE(VpWindow, vp_window, VP, WINDOW, AdwApplicationWindow)

VpWorkbench *vp_window_get_workbench(VpWindow *window);

/* NULL means the robot that the environment names, else the one chosen last, else none. */
void vp_window_connect(VpWindow *window, const char *address);
/* If an earlier run left unsaved recordings. */
void vp_window_offer_recovery(VpWindow *window);

/* What the page on show would look like as a picture. It borrows from the page. */
VpPictureOptions vp_window_describe_picture(VpWindow *window);
