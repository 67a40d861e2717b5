#include "vp-preferences.h"

#include "vp-file-chooser.h"
#include "vp-widget.h"

struct _VpPreferences {
    AdwPreferencesWindow parent;
    VpWorkbench *workbench;
    AdwPreferencesGroup *symbol_group;
    AdwPreferencesGroup *source_group;
    GtkListBox *lists[VP_FOLDERS_SOURCES + 1];
    AdwEntryRow *editor;
};

G_DEFINE_FINAL_TYPE(VpPreferences, vp_preferences, ADW_TYPE_PREFERENCES_WINDOW)

static GtkWidget *folder_row_new(VpFolders kind, const char *path)
{
    g_autofree char *name = g_filename_display_name(path);
    GtkWidget *row = adw_action_row_new();
    adw_preferences_row_set_use_markup(ADW_PREFERENCES_ROW(row), FALSE);
    adw_preferences_row_set_title(ADW_PREFERENCES_ROW(row), name);

    GtkWidget *remove = vp_icon_button_new("list-remove-symbolic", "Remove Folder");
    gtk_actionable_set_action_target(GTK_ACTIONABLE(remove), "(u^ay)", kind, path);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(remove), "folders.remove");
    adw_action_row_add_suffix(ADW_ACTION_ROW(row), remove);
    return row;
}

static void follow_folders(VpPreferences *self)
{
    for (VpFolders kind = 0; kind < G_N_ELEMENTS(self->lists); kind++) {
        vp_list_box_clear(self->lists[kind]);
        g_auto(GStrv) folders = vp_workbench_list_folders(self->workbench, kind);
        for (char **folder = folders; *folder; folder++)
            gtk_list_box_append(self->lists[kind], folder_row_new(kind, *folder));
    }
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
    gtk_widget_class_bind_template_child(widget_class, VpPreferences, symbol_group);
    gtk_widget_class_bind_template_child(widget_class, VpPreferences, source_group);
    gtk_widget_class_bind_template_child(widget_class, VpPreferences, editor);
}

static void fill_group(VpPreferences *self, AdwPreferencesGroup *group, VpFolders kind,
                       const char *adding)
{
    GtkWidget *add = vp_icon_button_new("list-add-symbolic", adding);
    gtk_actionable_set_action_target(GTK_ACTIONABLE(add), "u", kind);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(add), "folders.add");
    adw_preferences_group_set_header_suffix(group, add);

    GtkWidget *none =
        g_object_new(GTK_TYPE_LABEL, "label", "None", "margin-top", 14, "margin-bottom", 14, NULL);
    gtk_widget_add_css_class(none, "dim-label");
    self->lists[kind] = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);
    gtk_widget_add_css_class(GTK_WIDGET(self->lists[kind]), "boxed-list");
    gtk_list_box_set_placeholder(self->lists[kind], none);
    adw_preferences_group_add(group, GTK_WIDGET(self->lists[kind]));
}

static void vp_preferences_init(VpPreferences *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    fill_group(self, self->symbol_group, VP_FOLDERS_SYMBOLS, "Add Symbol Folder");
    fill_group(self, self->source_group, VP_FOLDERS_SOURCES, "Add Source Folder");
}
