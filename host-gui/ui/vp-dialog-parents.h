/* GTK 4.8 leaves a dialog that is destroyed with its parent pointing at that parent, and uses the
 * pointer when the dialog is freed. That comes later if anything still holds the dialog, as its own
 * signal does when an answer closes the window. */
#pragma once

#include <gtk/gtk.h>

/* While `application` lives, every window lets go of its parent before that is freed. */
void vp_dialog_parents_watch(GApplication *application);
