#include "vp-dialog-parents.h"

#include "vp-widget.h"

static void let_go(GtkWindow *dialog, GtkWindow *parent)
{
    if (gtk_window_get_transient_for(dialog) != parent)
        return;
    gtk_window_set_transient_for(dialog, NULL);
    if (gtk_window_get_destroy_with_parent(dialog))
        gtk_window_destroy(dialog);
}

static void follow_parent(GtkWindow *dialog)
{
    GtkWindow *parent = gtk_window_get_transient_for(dialog);
    if (parent)
        vp_connect(parent, "destroy", let_go, dialog);
}

static void on_windows_changed(GApplication *application, guint position, guint removed,
                               guint added, GListModel *windows)
{
    for (guint i = position; i < position + added; i++) {
        g_autoptr(GtkWindow) window = g_list_model_get_item(windows, i);
        g_signal_connect(window, "notify::transient-for", G_CALLBACK(follow_parent), NULL);
        follow_parent(window);
    }
}

void vp_dialog_parents_watch(GApplication *application)
{
    vp_connect(gtk_window_get_toplevels(), "items-changed", on_windows_changed, application);
}
