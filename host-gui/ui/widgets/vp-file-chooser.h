/* The desktop's file choosers, over the window of the widget `owner`. */
#pragma once

#include <gtk/gtk.h>

/* Not called if the user cancels, or if the owner is gone. */
typedef void (*VpPathChosen)(gpointer owner, const char *path, gpointer data);

void vp_choose_file(GtkWidget *owner, const char *title, VpPathChosen chosen, gpointer data);
void vp_choose_folder(GtkWidget *owner, const char *title, VpPathChosen chosen, gpointer data);
void vp_choose_new_file(GtkWidget *owner, const char *title, const char *suggested_name,
                        VpPathChosen chosen, gpointer data);
