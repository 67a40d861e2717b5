/* Reading a recording in the real window, by pointer and keys. vp-sample.h gives the costs. */
#include "vp-file-jobs.h"
#include "vp-flame-view-private.h"
#include "vp-panel.h"
#include "vp-pie-view.h"
#include "vp-sample.h"
#include "vp-test.h"
#include "vp-text-scroller.h"
#include "vp-timeline-view.h"
#include "vp-window-checks.h"

#include <fcntl.h>
#include <sys/stat.h>

static char *usual_path, *slow_path;

static void see_samples(guint64 count)
{
    vp_until(vp_samples_on_show() == count);
    vp_settle();
}

static void read_flame_graph(void)
{
    see_samples(1000);
    vp_press("ctrl+f");
    vp_type("^Plan::");
    vp_see("60.0% matched");
    vp_press("Escape");
    vp_until(!vp_find("* matched"));

    /* Up from the root is always the dearest: the planner's thread, main, Plan::search. */
    VpFlameView *view = vp_see_type(VP_TYPE_FLAME_VIEW);
    vp_press("alt+1");
    for (int level = 0; level < 5 && !g_str_has_prefix(vp_selected_function(), "Plan::"); level++)
        vp_press("Up");
    g_assert_cmpstr(vp_selected_function(), ==, "Plan::search(int)");
    vp_press("Return");
    vp_until(view->viewport->zoom != 0);

    g_autofree char *path = vp_export_as("Interactive flame graph*", "zoomed.svg");
    g_autofree char *svg = vp_test_read_file(path);
    vp_assert_contains(svg, "Plan::cost");
    g_assert_null(strstr(svg, "Vision::detect"));

    vp_press("alt+1");
    vp_press("Menu");
    vp_click("Focus on Function");
    see_samples(600);
    vp_click("Only Plan::search");
    see_samples(1000);
}

static void zoom_and_pan(VpFlameView *view)
{
    const VpSpan *span = &view->viewport->span;
    for (int notch = 0; notch < 3; notch++)
        vp_click_at(view->canvas, 0.25, 0.5, VP_WHEEL_UP);
    vp_until(vp_span_length(*span) < 0.6);
    /* What was under the pointer still is. */
    g_assert_cmpfloat_with_epsilon(span->from + 0.25 * vp_span_length(*span), 0.25, 0.01);

    VpSpan zoomed = *span;
    vp_drag(view->canvas, 0.8, 0.3, 0.5);
    vp_until(span->from > zoomed.from + 0.49 * vp_span_length(zoomed));
    g_assert_cmpfloat_with_epsilon(span->to, zoomed.to + 0.5 * vp_span_length(zoomed), 0.01);
    vp_click_at(view->canvas, 0.5, 0.5, VP_WHEEL_DOWN);
    vp_until(vp_span_length(*span) > 1.1 * vp_span_length(zoomed));

    double from = span->from;
    vp_click("Reset Zoom");
    vp_until(vp_span_length(*span) == 1);
    vp_click("Back");
    vp_until(span->from == from);
    vp_click("Forward");
    vp_until(vp_span_length(*span) == 1);
    vp_press("alt+Left");
    vp_until(span->from == from);
    vp_press("alt+Right");
    vp_until(vp_span_length(*span) == 1);
}

static void drill_pie(void)
{
    vp_click("Overview");
    vp_settle();
    /* The dearest thread, binary and function: each heads a list of two. */
    for (int level = 0; level < 3; level++)
        vp_click_at(vp_see_type(VP_TYPE_PIE_VIEW), 0.7, 0.5, VP_LEFT);
    vp_see("Locate…");
    g_assert_cmpstr(vp_selected_function(), ==, "Plan::cost(int) const");

    vp_click("Overview");
    vp_click_at(vp_see_type(VP_TYPE_PIE_VIEW), 0.7, 0.5, VP_RIGHT);
    vp_press("Left");
    vp_press("Down");
    for (int level = 0; level < 3; level++)
        vp_press("Return");
    vp_until(g_str_equal(vp_selected_function(), "Vision::detect()"));
}

static void navigate(void)
{
    see_samples(1000);
    VpFlameView *view = vp_see_type(VP_TYPE_FLAME_VIEW);
    zoom_and_pan(view);
    drill_pie();

    vp_click("Flame Graph");
    vp_click("Inverted");
    vp_until(view->viewport->rows.hanging);
    vp_press("alt+1");
    for (int level = 0; level < 3 && !g_str_has_prefix(vp_selected_function(), "Plan::"); level++)
        vp_press("Down");
    g_assert_cmpstr(vp_selected_function(), ==, "Plan::cost(int) const");
    vp_press("Down");
    g_assert_cmpstr(vp_selected_function(), ==, "Plan::search(int)");
}

static void filter_by_timeline(void)
{
    see_samples(1000);
    vp_click("Functions");
    vp_see("Late::*");
    vp_drag(vp_see_type(VP_TYPE_TIMELINE_VIEW), 0.4, 0.6, 0.5);
    vp_until(vp_samples_on_show() < 400 && vp_samples_on_show() > 100);
    vp_until(!vp_find("Late::*") && vp_find("Vision::detect"));
    vp_click("?.??? to ?.??? s");
    see_samples(1000);

    vp_click_at(vp_see_type(VP_TYPE_TIMELINE_VIEW), 0.6, 0.5, VP_LEFT);
    for (int lane = 0; lane < 3; lane++) /* it stops at the last */
        vp_press("Down");
    vp_press("space");
    vp_see("Thread " VP_SAMPLE_VISION_THREAD);
    see_samples(300);
    vp_press("ctrl+0");
    see_samples(1000);

    vp_click("Event");
    vp_click("page-faults");
    see_samples(7);
    vp_until(vp_first_row_has("memcpy"));
}

static void read_tables(void)
{
    see_samples(1000);
    vp_click("Functions");
    vp_until(vp_first_row_has("Plan::cost") && vp_first_row_has("50.0%"));
    vp_click("Time");
    vp_until(vp_first_row_has("2.50 s"));
    vp_click("Total");
    vp_until(vp_first_row_has("main"));
    vp_click("Function");
    vp_until(vp_first_row_has("Late::*"));

    vp_click("Plan::search");
    vp_until(g_str_equal(vp_selected_function(), "Plan::search(int)"));
    GtkWidget *callers = gtk_widget_get_ancestor(vp_see("Called by"), GTK_TYPE_COLUMN_VIEW);
    vp_until(vp_find_in(callers, "main"));

    vp_click("Top Down");
    vp_click("Vision::run");
    g_assert_null(vp_find("Vision::detect"));
    vp_press("Right");
    vp_click_at(vp_see("Vision::detect"), 0.5, 0.5, VP_RIGHT);
    vp_click("Hide Function");
    vp_see("Without Vision::detect");
    vp_until(!vp_find("Vision::detect") && vp_find("Late::*"));

    vp_press("ctrl+f");
    vp_type("libc");
    vp_until(vp_find("memcpy") && !vp_find("Plan::cost"));
}

static void locate_source(void)
{
    g_autofree char *source = vp_home_path("my checkout/plan.cpp");
    vp_sample_write_source(source, 12000); /* enough to be shown in slices */
    see_samples(1000);
    vp_click("Source");
    vp_click("Locate…");
    vp_answer_chooser("Locate plan.cpp", source);
    vp_see_main_window();
    vp_until(vp_cursor_line_is("// line 13"));
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(vp_see_type(GTK_TYPE_TEXT_VIEW));
    vp_until(gtk_text_buffer_get_line_count(buffer) >= 12000);
    g_autofree char *written = vp_test_read_file(source), *shown = NULL;
    g_object_get(buffer, "text", &shown, NULL);
    g_assert_true(g_str_equal(g_strchomp(shown), g_strchomp(written)));
    vp_press("ctrl+g");
    vp_until(vp_cursor_line_is("// line 14"));

    vp_press("ctrl+question");
    vp_see("Next hot line");
    vp_press("Escape");
    vp_see_main_window();

    vp_press("ctrl+comma");
    vp_see_dialog("Preferences");
    vp_see("Add Source Folder");
    vp_click_at(vp_see_type(ADW_TYPE_ENTRY_ROW), 0.5, 0.5, VP_LEFT);
    vp_type("touch %f.at-%l");
    vp_press("Escape");
    vp_see_main_window();
    vp_click("Open in Editor");
    g_autofree char *trace = g_strconcat(source, ".at-14", NULL);
    vp_until(g_file_test(trace, G_FILE_TEST_EXISTS));
}

static void find_source_again(void)
{
    vp_click("usual.vprof");
    see_samples(1000);
    vp_click("Overview");
    vp_see("Trust Report");
    vp_click("Vision::detect");
    vp_press("Return");
    vp_until(vp_cursor_line_is("// line 22"));
}

static void test_source(void)
{
    vp_drive_fresh(locate_source, usual_path);
    vp_drive_again(find_source_again, NULL);
}

static void add_to_window(GtkWidget *widget)
{
    GtkWidget *layout = adw_application_window_get_content(ADW_APPLICATION_WINDOW(vp_window()));
    gtk_box_append(GTK_BOX(layout), widget);
}

static gboolean keep_busy(gpointer data)
{
    return G_SOURCE_CONTINUE;
}

/* A busy window draws, but does not get to measure the lines that are out of sight. */
static void scroll_while_busy(void)
{
    guint busy = g_idle_add_full(GTK_TEXT_VIEW_PRIORITY_VALIDATE - 1, keep_busy, NULL, NULL);
    GtkTextView *view = g_object_new(GTK_TYPE_TEXT_VIEW, NULL);
    add_to_window(g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", view, "vexpand", TRUE, NULL));
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(view);
    g_autofree char *lines = g_strnfill(900, '\n');
    g_autofree char *text = g_strconcat(lines, "hot", lines, NULL);
    gtk_text_buffer_set_text(buffer, text, -1);
    GtkTextIter hot;
    gtk_text_buffer_get_iter_at_line(buffer, &hot, 900);
    gtk_text_buffer_place_cursor(buffer, &hot);
    vp_text_scroller_show(vp_text_scroller_attach(view), &hot, VP_SCROLL_TO_MIDDLE);
    for (int frame = 0; frame < 10; frame++) {
        gtk_widget_set_margin_end(GTK_WIDGET(view), frame); /* as when a disassembly opens */
        vp_press("shift");
    }
    g_source_remove(busy);
    vp_settle();
    vp_until(vp_cursor_line_is("hot"));
}

static void test_busy_scrolling(void)
{
    vp_drive_fresh(scroll_while_busy, NULL);
}

static void compare(void)
{
    see_samples(1700);
    vp_click("Compare");
    vp_click("Open Earlier Recording…");
    vp_answer_chooser("Open the Earlier Recording", usual_path);
    vp_see_main_window();
    vp_see("2 changes beyond noise · total per second +70%");
    vp_see("+350%");

    vp_click("Recordings");
    vp_click("usual.vprof");
    see_samples(1000);
    vp_press("ctrl+w");
    see_samples(1700);
    vp_press("ctrl+w");
    vp_see("Recent Files");
}

static void test_compare(void)
{
    vp_drive_fresh(compare, slow_path);
}

/* Short of height, GTK gives such a label one line, and makes the window's content as wide. */
static void check_no_label_only_wraps(GtkWidget *widget)
{
    if (GTK_IS_SCROLLED_WINDOW(widget) || GTK_IS_POPOVER(widget))
        return;
    if (GTK_IS_LABEL(widget) && gtk_label_get_wrap(GTK_LABEL(widget)) &&
        gtk_label_get_ellipsize(GTK_LABEL(widget)) == PANGO_ELLIPSIZE_NONE)
        g_error("a label in a %s wraps, but is never cut short",
                G_OBJECT_TYPE_NAME(gtk_widget_get_ancestor(widget, VP_TYPE_PANEL)));
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child))
        check_no_label_only_wraps(child);
}

static void check_labels(void)
{
    see_samples(1700);
    check_no_label_only_wraps(vp_see_type(ADW_TYPE_VIEW_STACK));
}

static void test_no_text_widens_a_page(void)
{
    vp_drive_fresh(check_labels, slow_path);
}

/* A label stands in for a file manager. */
static void drop_file(const char *path)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GdkContentProvider) content =
        gdk_content_provider_new_typed(GDK_TYPE_FILE_LIST, &(GSList){.data = file});
    GtkWidget *label = vp_see("See Where the Time Goes");
    GtkEventController *source = g_object_new(GTK_TYPE_DRAG_SOURCE, "content", content, NULL);
    gtk_widget_add_controller(label, source);
    vp_drag_and_drop(label);
}

static void meet_bad_file(void)
{
    vp_see("*<b>&notes.txt*");
    vp_click("Dismiss");
    vp_until(!vp_find("*notes.txt*"));

    vp_click("Main Menu");
    vp_click("Dark");
    vp_until(adw_style_manager_get_dark(adw_style_manager_get_default()));
    vp_press("ctrl+question");
    vp_see_dialog("*");
    vp_see("Next hot line");
    vp_press("Escape");
    vp_see_main_window();

    drop_file(usual_path);
    see_samples(1000);

    vp_check_every_page_fits();
    vp_press("ctrl+q");
    vp_until(!vp_window());
}

static void test_habits(void)
{
    g_autofree char *path = vp_home_path("<b>&notes.txt");
    g_assert_true(g_file_set_contents(path, "\1\2\3", -1, NULL));
    vp_drive_fresh(meet_bad_file, path);
}

/* A pipe holds the export up until somebody reads it. */
static void watch_export(void)
{
    see_samples(1000);
    g_autofree char *path = vp_home_path("pipe");
    g_assert_no_errno(mkfifo(path, 0600));
    vp_file_export(vp_workbench(), vp_export_format_for_name("folded"), &(VpPictureOptions){0},
                   path);
    vp_see("Exporting pipe");
    GtkWidget *bar = vp_see_type(GTK_TYPE_PROGRESS_BAR);
    GtkWidget *block = gtk_widget_get_first_child(gtk_widget_get_last_child(bar));
    vp_until(gtk_widget_has_css_class(block, "pulse"));

    int reader = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    vp_see("Exported pipe");
    g_assert_null(vp_find_type(GTK_TYPE_PROGRESS_BAR));
    g_assert_no_errno(close(reader));
}

static void save_piped(void)
{
    see_samples(1000);
    g_auto(GStrv) recent =
        g_settings_get_strv(vp_workbench_get_settings(vp_workbench()), "recent-files");
    g_assert_null(recent[0]);
    vp_press("ctrl+q");
    vp_see_dialog("Save the Recording?");
    g_assert_null(vp_find("Keep"));
    vp_click("Save…");
    g_autofree char *path = vp_home_path("piped.vprof");
    vp_answer_chooser("Save the Recording", path);
    vp_until(!vp_window());
    g_assert_true(g_file_test(path, G_FILE_TEST_IS_REGULAR));
}

static void test_piped(void)
{
    int fd = open(usual_path, O_RDONLY | O_CLOEXEC);
    g_assert_no_errno(dup2(fd, STDIN_FILENO));
    g_assert_no_errno(close(fd));
    vp_drive_fresh(save_piped, "-");
}

static char *left_behind(const char *name)
{
    return g_build_filename(g_get_user_state_dir(), "victor-profiler", "unsaved", name, NULL);
}

static void leave_recordings_behind(void)
{
    g_autofree char *folder = left_behind(""), *good = left_behind("good.vprof"),
                    *bad = left_behind("bad.vprof");
    g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
    vp_sample_write(good, FALSE);
    g_assert_true(g_file_set_contents(bad, "", 0, NULL));
}

static void discard_unreadable(void)
{
    g_autofree char *good = left_behind("good.vprof"), *bad = left_behind("bad.vprof");
    vp_click("Recover");
    see_samples(1000);
    vp_see("bad.vprof cannot be recovered*");
    vp_click("Discard");
    vp_until(!g_file_test(bad, G_FILE_TEST_EXISTS));
    vp_press("ctrl+q");
    vp_see_dialog("Save the Recording?");
    vp_click("Keep");
    vp_until(!vp_window());
    g_assert_true(g_file_test(good, G_FILE_TEST_EXISTS));
}

static void test_failed_recovery(void)
{
    vp_drive_fresh(leave_recordings_behind, NULL);
    vp_drive_again(discard_unreadable, NULL);
}

/* A view that takes until the test lets it go on. */
static GAsyncQueue *slow_gate;
static GPtrArray *slow_shown; /* of VpProfile, only to compare with */

static gpointer make_slowly(const VpSelection *selection)
{
    g_async_queue_pop(slow_gate);
    return vp_profile_ref(selection->profile);
}

static void note_shown(VpPanel *panel, gpointer profile)
{
    g_ptr_array_add(slow_shown, (gpointer)profile);
}

static void slow_panel_class_init(gpointer class, gpointer data)
{
    VP_PANEL_CLASS(class)->make = make_slowly;
    VP_PANEL_CLASS(class)->show = note_shown;
    VP_PANEL_CLASS(class)->free_made = (GDestroyNotify)vp_profile_unref;
}

static VpProfile *show_snapshot(void)
{
    VpProfile *profile = vp_sample_new(FALSE);
    VpRecording *recording = vp_workbench_get_current(vp_workbench());
    vp_recording_set_profile(recording, profile);
    vp_workbench_refresh(vp_workbench(), recording);
    vp_until(vp_workbench_get_selection(vp_workbench())->profile == profile);
    return profile;
}

static void outrun_view(void)
{
    see_samples(1000);
    GType type = g_type_register_static_simple(VP_TYPE_PANEL, "SlowPanel", sizeof(VpPanelClass),
                                               slow_panel_class_init, sizeof(VpPanel), NULL, 0);
    add_to_window(g_object_new(type, NULL));
    g_autoptr(VpProfile) first = show_snapshot();
    g_autoptr(VpProfile) skipped = show_snapshot();
    g_autoptr(VpProfile) last = show_snapshot();
    g_async_queue_push(slow_gate, slow_gate);
    g_async_queue_push(slow_gate, slow_gate);
    vp_settle();
    g_assert_cmpuint(slow_shown->len, ==, 2);
    g_assert_true(slow_shown->pdata[0] == first && slow_shown->pdata[1] == last);
}

static void test_slow_view(void)
{
    slow_gate = g_async_queue_new();
    slow_shown = g_ptr_array_new();
    vp_drive_fresh(outrun_view, usual_path);
}

static void drive_on_usual_file(gconstpointer script)
{
    vp_drive_fresh(script, usual_path);
}

int main(int argc, char **argv)
{
    vp_drive_init(&argc, &argv);
    usual_path = vp_home_path("usual.vprof");
    slow_path = vp_home_path("slow.vprof");
    vp_sample_write(usual_path, FALSE);
    vp_sample_write(slow_path, TRUE);
    g_test_add_data_func("/window/flame-graph", read_flame_graph, drive_on_usual_file);
    g_test_add_data_func("/window/navigation", navigate, drive_on_usual_file);
    g_test_add_data_func("/window/timeline", filter_by_timeline, drive_on_usual_file);
    g_test_add_data_func("/window/tables", read_tables, drive_on_usual_file);
    g_test_add_func("/window/source", test_source);
    g_test_add_func("/window/busy-scrolling", test_busy_scrolling);
    g_test_add_func("/window/compare", test_compare);
    g_test_add_func("/window/long-texts", test_no_text_widens_a_page);
    g_test_add_func("/window/habits", test_habits);
    g_test_add_data_func("/window/export-progress", watch_export, drive_on_usual_file);
    g_test_add_func("/window/piped", test_piped);
    g_test_add_func("/window/failed-recovery", test_failed_recovery);
    g_test_add_func("/window/slow-view", test_slow_view);
    return g_test_run();
}
