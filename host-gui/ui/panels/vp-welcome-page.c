#include "vp-welcome-page.h"

#include "vp-text.h"

enum {
    MOST_FILES = 4
};

struct _VpWelcomePage {
    VpPanel parent;
    GtkWidget *recent;
    GtkListBox *recent_files;
};

G_DEFINE_FINAL_TYPE(VpWelcomePage, vp_welcome_page, VP_TYPE_PANEL)

static char *as_markup(const char *text)
{
    g_autofree char *printable = vp_text_printable(text);
    return g_markup_escape_text(printable, -1);
}

static GtkWidget *file_row_new(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *title = as_markup(name);
    g_autofree char *subtitle = as_markup(folder);
    GtkWidget *row = g_object_new(ADW_TYPE_ACTION_ROW, "title", title, "subtitle", subtitle,
                                  "title-lines", 1, "subtitle-lines", 1, "activatable", TRUE, NULL);
    gtk_actionable_set_action_target(GTK_ACTIONABLE(row), "s", path);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(row), "file.open-path");
    return row;
}

static void list_recent_files(VpWelcomePage *self)
{
    g_auto(GStrv) paths = g_settings_get_strv(vp_panel_get_settings(self), "recent-files");
    vp_list_box_clear(self->recent_files);
    for (guint i = 0; i < MOST_FILES && paths[i]; i++)
        gtk_list_box_append(self->recent_files, file_row_new(paths[i]));
    gtk_widget_set_visible(self->recent, *paths != NULL);
}

static void attach(VpPanel *panel)
{
    vp_connect(vp_panel_get_settings(panel), "changed::recent-files", list_recent_files, panel);
    list_recent_files(VP_WELCOME_PAGE(panel));
}

static void vp_welcome_page_class_init(VpWelcomePageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    VP_PANEL_CLASS(class)->attach = attach;
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-welcome-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpWelcomePage, recent);
    gtk_widget_class_bind_template_child(widget_class, VpWelcomePage, recent_files);
}

static void vp_welcome_page_init(VpWelcomePage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
