#include "vp-window-checks.h"

guint64 vp_samples_on_show(void)
{
    const VpSelection *selection = vp_workbench_get_selection(vp_workbench());
    return selection ? selection->total.samples : 0;
}

const char *vp_selected_function(void)
{
    const VpSelection *selection = vp_workbench_get_selection(vp_workbench());
    guint32 id =
        selection ? vp_workbench_find_function(vp_workbench(), selection->profile) : VP_NONE;
    return id == VP_NONE ? "" : selection->profile->functions.at[id].name;
}

gboolean vp_cursor_line_is(const char *pattern)
{
    GtkTextView *view = vp_find_type(GTK_TYPE_TEXT_VIEW);
    if (!view)
        return FALSE;
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(view);
    GtkTextIter start;
    gtk_text_buffer_get_iter_at_mark(buffer, &start, gtk_text_buffer_get_insert(buffer));
    GtkTextIter end = start;
    gtk_text_iter_set_line_offset(&start, 0);
    gtk_text_iter_forward_to_line_end(&end);
    g_autofree char *line = gtk_text_iter_get_text(&start, &end);

    GdkRectangle place, in_view;
    gtk_text_view_get_iter_location(view, &start, &place);
    gtk_text_view_get_visible_rect(view, &in_view);
    return g_pattern_match_simple(pattern, line) && place.y >= in_view.y &&
           place.y < in_view.y + in_view.height;
}

gboolean vp_first_row_has(const char *pattern)
{
    GtkWidget *list = vp_find_type(GTK_TYPE_LIST_VIEW);
    return list && vp_find_in(gtk_widget_get_first_child(list), pattern);
}

char *vp_export_as(const char *menu_item, const char *name)
{
    char *path = vp_home_path(name);
    vp_click("Export");
    vp_click(menu_item);
    vp_answer_chooser("Export the View", path);
    vp_see_main_window();
    vp_until(g_file_test(path, G_FILE_TEST_EXISTS));
    return path;
}

void vp_show_snapshot(VpProfile *profile)
{
    VpWorkbench *workbench = vp_workbench();
    if (!vp_workbench_get_current(workbench)) {
        g_autoptr(VpRecording) recording = vp_recording_new("live");
        vp_workbench_add(workbench, recording);
        vp_workbench_set_current(workbench, recording);
    }
    vp_recording_set_profile(vp_workbench_get_current(workbench), profile);
    vp_workbench_refresh(workbench, vp_workbench_get_current(workbench));
    vp_profile_unref(profile);
    vp_settle();
}

void vp_look(const char *name)
{
    const char *folder = g_getenv("VP_TEST_PICTURES");
    g_autofree char *path = g_strdup_printf("%s/%s.png", folder ?: "", name);
    vp_settle();
    if (folder)
        vp_screenshot(path);
}

void vp_check_every_page_fits(void)
{
    for (char page[] = "alt+1"; page[4] <= '8'; page[4]++) {
        vp_press(page);
        vp_settle();
        GtkRequisition least;
        gtk_widget_get_preferred_size(GTK_WIDGET(vp_window()), &least, NULL);
        g_assert_cmpint(least.width, <=, 1024);
        g_assert_cmpint(least.height, <=, 640);
    }
}
