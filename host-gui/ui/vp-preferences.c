#include "vp-preferences.h"

#include "vp-file-chooser.h"
#include "vp-widget.h"

struct _VpPreferences {
    AdwPreferencesWindow parent;
    VpWorkbench *workbench;
    GtkListBox *symbol_folders;
    GtkListBox *source_folders;
    AdwEntryRow *editor;
};

G_DEFINE_FINAL_TYPE(VpPreferences, vp_preferences, ADW_TYPE_PREFERENCES_WINDOW)

static GtkWidget *folder_row_new(VpFolders kind, const char *path)
{
    g_autofree char *name = g_filename_display_name(path);
    GtkWidget *row = adw_action_row_new();
    adw_preferences_row_set_use_markup(ADW_PREFERENCES_ROW(row), FALSE);
    adw_preferences_row_set_title(ADW_PREFERENCES_ROW(row), name);

    GtkWidget *remove = g_object_new(GTK_TYPE_BUTTON, "icon-name", "list-remove-symbolic",
                                     "has-frame", FALSE, "valign", GTK_ALIGN_CENTER, NULL);
    vp_widget_name(remove, "Remove Folder");
    gtk_actionable_set_action_target(GTK_ACTIONABLE(remove), "(u^ay)", kind, path);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(remove), "folders.remove");
    adw_action_row_add_suffix(ADW_ACTION_ROW(row), remove);
    return row;
}

static void list_folders(VpPreferences *self, GtkListBox *list, VpFolders kind)
{
    vp_list_box_clear(list);
    g_auto(GStrv) folders = vp_workbench_list_folders(self->workbench, kind);
    for (char **folder = folders; *folder; folder++)
        gtk_list_box_append(list, folder_row_new(kind, *folder));
}

static void follow_folders(VpPreferences *self)
{
    list_folders(self, self->symbol_folders, VP_FOLDERS_SYMBOLS);
    list_folders(self, self->source_folders, VP_FOLDERS_SOURCES);
}

static void folder_chosen(gpointer self, const char *path, gpointer kind)
{
    vp_workbench_add_folder(VP_PREFERENCES(self)->workbench, GPOINTER_TO_UINT(kind), path, TRUE);
}

static void add_folder(GtkWidget *widget, const char *name, GVariant *kind)
{
    vp_choose_folder(widget, "Add a Folder", folder_chosen,
                     GUINT_TO_POINTER(g_variant_get_uint32(kind)));
}

static void remove_folder(GtkWidget *widget, const char *name, GVariant *parameter)
{
    guint32 kind = 0;
    g_autofree char *path = NULL;
    g_variant_get(parameter, "(u^ay)", &kind, &path);
    vp_workbench_remove_folder(VP_PREFERENCES(widget)->workbench, kind, path);
}

void vp_preferences_show(GtkWindow *parent, VpWorkbench *workbench)
{
    VpPreferences *self = g_object_new(VP_TYPE_PREFERENCES, "transient-for", parent, NULL);
    self->workbench = g_object_ref(workbench);
    g_settings_bind(vp_workbench_get_settings(workbench), "editor", self->editor, "text",
                    G_SETTINGS_BIND_DEFAULT);
    vp_connect(workbench, "folders-changed", follow_folders, self);
    follow_folders(self);
    gtk_window_present(GTK_WINDOW(self));
}

static void finalize(GObject *object)
{
    g_clear_object(&VP_PREFERENCES(object)->workbench);
    G_OBJECT_CLASS(vp_preferences_parent_class)->finalize(object);
}

static void vp_preferences_class_init(VpPreferencesClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = finalize;
    gtk_widget_class_install_action(widget_class, "folders.add", "u", add_folder);
    gtk_widget_class_install_action(widget_class, "folders.remove", "(uay)", remove_folder);
    gtk_widget_class_set_template_from_resource(widget_class, VP_RESOURCE("vp-preferences.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpPreferences, symbol_folders);
    gtk_widget_class_bind_template_child(widget_class, VpPreferences, source_folders);
    gtk_widget_class_bind_template_child(widget_class, VpPreferences, editor);
}

static void vp_preferences_init(VpPreferences *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
