/* The keys of the application, and the window that lists them. */
#pragma once

#include <gtk/gtk.h>

/* Binds the keys, and gives the window its list. */
void vp_shortcuts_install(GtkApplication *application, GtkApplicationWindow *window);
