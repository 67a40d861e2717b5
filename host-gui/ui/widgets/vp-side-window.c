#include "vp-side-window.h"

GtkWindow *vp_side_window_new(GtkWidget *widget, const char *title, int width, int height)
{
    GtkWidget *window =
        g_object_new(GTK_TYPE_WINDOW, "title", title, "transient-for", gtk_widget_get_root(widget),
                     "destroy-with-parent", TRUE, "default-width", width, "default-height", height,
                     "titlebar", adw_header_bar_new(), NULL);
    GtkEventController *keys = gtk_shortcut_controller_new();
    gtk_shortcut_controller_add_shortcut(GTK_SHORTCUT_CONTROLLER(keys),
                                         gtk_shortcut_new(gtk_keyval_trigger_new(GDK_KEY_Escape, 0),
                                                          gtk_named_action_new("window.close")));
    gtk_widget_add_controller(window, keys);
    return GTK_WINDOW(window);
}
