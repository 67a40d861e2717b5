#include "vp-file-chooser.h"

typedef struct {
    GWeakRef owner;
    VpPathChosen chosen;
    gpointer data;
} Request;

static void on_response(GtkNativeDialog *dialog, int response, Request *request)
{
    g_autoptr(GObject) owner = g_weak_ref_get(&request->owner);
    g_autoptr(GFile) file = response == GTK_RESPONSE_ACCEPT
                                ? gtk_file_chooser_get_file(GTK_FILE_CHOOSER(dialog))
                                : NULL;
    if (owner && file && g_file_peek_path(file))
        request->chosen(owner, g_file_peek_path(file), request->data);
    g_weak_ref_clear(&request->owner);
    g_free(request);
    g_object_unref(dialog);
}

static void choose(GtkWidget *owner, GtkFileChooserAction action, const char *title,
                   const char *suggested_name, VpPathChosen chosen, gpointer data)
{
    Request *request = g_new0(Request, 1);
    g_weak_ref_init(&request->owner, owner);
    request->chosen = chosen;
    request->data = data;

    GtkFileChooserNative *dialog = gtk_file_chooser_native_new(
        title, GTK_WINDOW(gtk_widget_get_root(owner)), action, NULL, NULL);
    if (suggested_name)
        gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(dialog), suggested_name);
    g_signal_connect(dialog, "response", G_CALLBACK(on_response), request);
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(dialog), TRUE);
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(dialog));
}

void vp_choose_file(GtkWidget *owner, const char *title, VpPathChosen chosen, gpointer data)
{
    choose(owner, GTK_FILE_CHOOSER_ACTION_OPEN, title, NULL, chosen, data);
}

void vp_choose_folder(GtkWidget *owner, const char *title, VpPathChosen chosen, gpointer data)
{
    choose(owner, GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, title, NULL, chosen, data);
}

void vp_choose_new_file(GtkWidget *owner, const char *title, const char *suggested_name,
                        VpPathChosen chosen, gpointer data)
{
    choose(owner, GTK_FILE_CHOOSER_ACTION_SAVE, title, suggested_name, chosen, data);
}
