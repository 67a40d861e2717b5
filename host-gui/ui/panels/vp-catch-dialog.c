#include "vp-catch-dialog.h"

#include "vp-file-jobs.h"
#include "vp-side-window.h"

/* Object data of the dialog, and of a row. */
#define WORKBENCH "vp-workbench"
#define PATH "vp-path"

enum {
    WIDTH = 720,
    HEIGHT = 560,
};

static void open_row(GtkWidget *row)
{
    GtkRoot *dialog = gtk_widget_get_root(row);
    vp_file_open(g_object_get_data(G_OBJECT(dialog), WORKBENCH),
                 g_object_get_data(G_OBJECT(row), PATH), VP_OPEN_TO_SHOW);
    gtk_window_close(GTK_WINDOW(dialog));
}

/* Rows and groups take markup. */
static GtkWidget *row_new(const VpCatch *caught)
{
    g_autofree char *time = vp_catch_describe_time(caught);
    g_autofree char *title = g_markup_printf_escaped("%s  %s", time, caught->trigger);
    g_autofree char *finding = g_markup_escape_text(caught->finding, -1);
    GtkWidget *row = g_object_new(ADW_TYPE_ACTION_ROW, "title", title, "subtitle", finding,
                                  "activatable", TRUE, NULL);
    adw_action_row_add_suffix(ADW_ACTION_ROW(row),
                              gtk_image_new_from_icon_name("go-next-symbolic"));
    g_object_set_data_full(G_OBJECT(row), PATH, g_strdup(caught->path), g_free);
    g_signal_connect(row, "activated", G_CALLBACK(open_row), NULL);
    return row;
}

static AdwPreferencesGroup *add_group(AdwPreferencesPage *page, const char *title, const char *note)
{
    g_autofree char *title_markup = g_markup_escape_text(title, -1);
    g_autofree char *note_markup = g_markup_escape_text(note, -1);
    AdwPreferencesGroup *group = g_object_new(ADW_TYPE_PREFERENCES_GROUP, "title", title_markup,
                                              "description", note_markup, NULL);
    adw_preferences_page_add(page, group);
    return group;
}

static void fill(GtkWindow *dialog, VpWatching *watching)
{
    const GPtrArray *catches = vp_watching_get_catches(watching);
    AdwPreferencesPage *page = ADW_PREFERENCES_PAGE(adw_preferences_page_new());
    for (guint i = 0, end = 0; catches && i < catches->len;) {
        const VpCatch *first = catches->pdata[i];
        end += vp_catches_count_alike(catches, i);
        g_autofree char *count =
            g_strdup_printf("%u %s", end - i, end - i == 1 ? "catch" : "catches");
        AdwPreferencesGroup *group = add_group(page, first->cause, count);
        for (; i < end; i++)
            adw_preferences_group_add(group, row_new(catches->pdata[i]));
    }
    g_autofree char *folder = vp_watching_folder();
    g_autofree char *name = g_filename_display_name(folder);
    g_autofree char *note = g_strdup_printf("Catches are kept in %s.", name);
    add_group(page, !catches ? "Reading…" : catches->len ? "" : "No Catches Yet", note);
    gtk_window_set_child(dialog, GTK_WIDGET(page));
}

void vp_catch_dialog_show(VpPanel *panel, VpWatching *watching)
{
    GtkWindow *dialog = vp_side_window_new(GTK_WIDGET(panel), "Catches", WIDTH, HEIGHT);
    g_object_set_data_full(G_OBJECT(dialog), WORKBENCH, g_object_ref(vp_panel_get_workbench(panel)),
                           g_object_unref);
    vp_connect(watching, "listed", fill, dialog);
    vp_watching_list(watching);
    fill(dialog, watching);
    gtk_window_present(dialog);
}
