/* A window beside the main one, which Escape closes. */
#pragma once

#include <adwaita.h>

/* `widget` is any in the main window. The caller gives it a child, and presents it. */
GtkWindow *vp_side_window_new(GtkWidget *widget, const char *title, int width, int height);
