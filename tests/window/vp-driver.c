#include "vp-driver.h"

#include "vp-application.h"
#include "vp-cell.h"
#include "vp-worker.h"

#include <gdk/x11/gdkx.h>

enum {
    DEADLINE_S = 180,
    TICK_MS = 20,
};

static VpWindow *window;
static void (*current_script)(void);
static int warnings;

static GLogWriterOutput count_and_write(GLogLevelFlags level, const GLogField *fields, gsize count,
                                        gpointer data)
{
    if (level & G_LOG_LEVEL_WARNING)
        g_atomic_int_inc(&warnings);
    return g_log_writer_default(level, fields, count, data);
}

int vp_warning_count(void)
{
    return g_atomic_int_get(&warnings);
}

/* Unlike the tests' usual rule, warnings pass: GTK warns of a desktop that is not there. */
void vp_drive_init(int *argc, char ***argv)
{
    g_test_init(argc, argv, NULL);
    g_log_set_always_fatal(G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL);
    g_log_set_default_handler(g_log_default_handler, NULL);
    g_log_set_writer_func(count_and_write, NULL, NULL);
}

VpWindow *vp_window(void)
{
    return window && gtk_widget_get_visible(GTK_WIDGET(window)) ? window : NULL;
}

VpWorkbench *vp_workbench(void)
{
    return vp_window_get_workbench(window);
}

char *vp_home_path(const char *name)
{
    return g_build_filename(g_get_home_dir(), name, NULL);
}

static GtkWindow *foremost_window(void)
{
    GListModel *windows = gtk_window_get_toplevels();
    for (guint i = g_list_model_get_n_items(windows); i-- > 0;) {
        g_autoptr(GtkWindow) each = g_list_model_get_item(windows, i);
        if (gtk_widget_get_mapped(GTK_WIDGET(each)) && gtk_window_get_transient_for(each))
            return each;
    }
    return GTK_WINDOW(vp_window());
}

static const char *text_of(GtkWidget *widget)
{
    if (GTK_IS_LABEL(widget))
        return gtk_label_get_text(GTK_LABEL(widget));
    return VP_IS_CELL(widget) ? vp_cell_get_text(VP_CELL(widget)) : NULL;
}

static void print_texts(GtkWidget *widget)
{
    if (!gtk_widget_get_mapped(widget))
        return;
    if (text_of(widget) && *text_of(widget))
        g_printerr("[%s] ", text_of(widget));
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child))
        print_texts(child);
}

static gboolean wake(gpointer data)
{
    return G_SOURCE_CONTINUE;
}

void vp_drive_step(gint64 since, const char *awaited, const char *where)
{
    const char *patience = g_getenv("VP_TEST_PATIENCE");
    if (g_get_monotonic_time() - since >
        (patience ? g_ascii_strtoll(patience, NULL, 10) : DEADLINE_S) * G_USEC_PER_SEC) {
        if (foremost_window())
            print_texts(GTK_WIDGET(foremost_window()));
        g_error("%s: gave up waiting for %s; the window showed the above", where, awaited);
    }
    guint tick = g_timeout_add(TICK_MS, wake, NULL);
    g_main_context_iteration(NULL, TRUE);
    g_source_remove(tick);
}

static void note_exit(GObject *process, GAsyncResult *result, gpointer ended)
{
    g_autoptr(GError) error = NULL;
    g_subprocess_wait_check_finish(G_SUBPROCESS(process), result, &error);
    g_assert_no_error(error);
    *(gboolean *)ended = TRUE;
}

static void runv(const char *const *argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocess) process = g_subprocess_newv(argv, G_SUBPROCESS_FLAGS_NONE, &error);
    g_assert_no_error(error);
    gboolean ended = FALSE;
    g_subprocess_wait_check_async(process, NULL, note_exit, &ended);
    vp_until(ended);
}
#define run(...) runv((const char *const[]){__VA_ARGS__, NULL})

static void set_flag(gboolean *flag)
{
    *flag = TRUE;
}

/* By then the input sent so far has been handled, and widgets are where they will stay. */
static void await_frame(GtkWidget *widget)
{
    gdk_display_sync(gdk_display_get_default());
    g_autoptr(GtkWidget) held = g_object_ref(widget);
    if (!gtk_widget_get_mapped(widget))
        return;
    g_autoptr(GdkFrameClock) clock = g_object_ref(gtk_widget_get_frame_clock(widget));
    gboolean painted = FALSE;
    g_signal_connect_swapped(clock, "after-paint", G_CALLBACK(set_flag), &painted);
    gdk_frame_clock_request_phase(clock, GDK_FRAME_CLOCK_PHASE_AFTER_PAINT);
    vp_until(painted || !gtk_widget_get_mapped(widget));
    g_signal_handlers_disconnect_by_data(clock, &painted);
}

static void after_input(void)
{
    if (foremost_window())
        await_frame(GTK_WIDGET(foremost_window()));
}

static gboolean has_text(GtkWidget *widget, const char *pattern)
{
    const char *texts[] = {
        text_of(widget),
        gtk_widget_get_tooltip_text(widget),
        GTK_IS_TEXT(widget) ? gtk_text_get_placeholder_text(GTK_TEXT(widget)) : NULL,
    };
    for (guint i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (texts[i] && g_pattern_match_simple(pattern, texts[i]))
            return TRUE;
    }
    return FALSE;
}

/* What is in an open popover lies over the rest, so `in_popover` is searched for first. */
static GtkWidget *search(GtkWidget *widget, GType type, const char *pattern, gboolean in_popover)
{
    if (!widget || !gtk_widget_get_mapped(widget) || !gtk_widget_is_sensitive(widget))
        return NULL;
    in_popover &= !GTK_IS_POPOVER(widget);
    if (!in_popover && g_type_is_a(G_OBJECT_TYPE(widget), type) &&
        (!pattern || has_text(widget, pattern)))
        return widget;
    GtkWidget *found = NULL;
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child && !found;
         child = gtk_widget_get_next_sibling(child))
        found = search(child, type, pattern, in_popover);
    return found;
}

gpointer vp_find_type(GType type)
{
    return search(GTK_WIDGET(foremost_window()), type, NULL, FALSE);
}

GtkWidget *vp_find_in(gpointer ancestor, const char *pattern)
{
    return search(ancestor, GTK_TYPE_WIDGET, pattern, TRUE)
               ?: search(ancestor, GTK_TYPE_WIDGET, pattern, FALSE);
}

GtkWidget *vp_find(const char *pattern)
{
    return vp_find_in(foremost_window(), pattern);
}

gpointer vp_see_type(GType type)
{
    for (gint64 since = g_get_monotonic_time(); !vp_find_type(type);)
        vp_drive_step(since, g_type_name(type), G_STRLOC);
    return vp_find_type(type);
}

GtkWidget *vp_see(const char *pattern)
{
    for (gint64 since = g_get_monotonic_time(); !vp_find(pattern);)
        vp_drive_step(since, pattern, G_STRLOC);
    return vp_find(pattern);
}

void vp_see_main_window(void)
{
    vp_until(foremost_window() == GTK_WINDOW(window) && gtk_window_is_active(GTK_WINDOW(window)));
    after_input();
}

static gboolean is_dialog(GtkWindow *dialog, const char *title_pattern)
{
    if (!dialog || dialog == GTK_WINDOW(window) || !gtk_window_is_active(dialog))
        return FALSE;
    const char *title = ADW_IS_MESSAGE_DIALOG(dialog)
                            ? adw_message_dialog_get_heading(ADW_MESSAGE_DIALOG(dialog))
                            : gtk_window_get_title(dialog);
    return g_pattern_match_simple(title_pattern, title ?: "");
}

void vp_see_dialog(const char *title_pattern)
{
    for (gint64 since = g_get_monotonic_time(); !is_dialog(foremost_window(), title_pattern);)
        vp_drive_step(since, title_pattern, G_STRLOC);
    after_input();
}

static char *window_id(GtkNative *native)
{
    return g_strdup_printf("%lu", gdk_x11_surface_get_xid(gtk_native_get_surface(native)));
}

static void point_at(GtkWidget *widget, double x, double y)
{
    GtkNative *native = gtk_widget_get_native(widget);
    double native_x = 0, native_y = 0;
    gtk_native_get_surface_transform(native, &native_x, &native_y);
    g_assert_true(gtk_widget_translate_coordinates(widget, GTK_WIDGET(native),
                                                   x * gtk_widget_get_width(widget),
                                                   y * gtk_widget_get_height(widget), &x, &y));
    int scale = gtk_widget_get_scale_factor(widget);
    g_autofree char *id = window_id(native);
    g_autofree char *left = g_strdup_printf("%.0f", (native_x + x) * scale);
    g_autofree char *top = g_strdup_printf("%.0f", (native_y + y) * scale);
    run("xdotool", "mousemove", "--window", id, left, top);
}

/* With the main loop at rest. After a layout GTK makes up a motion event from the pointer's present
 * state, and drops the click or drag if that shows a release which it has yet to hear of. */
static void release(const char *command, VpButton button)
{
    g_autofree char *line = g_strdup_printf("xdotool %s %d", command, button);
    g_autoptr(GError) error = NULL;
    int status = 0;
    g_spawn_command_line_sync(line, NULL, NULL, &status, &error);
    g_assert_no_error(error);
    g_assert_cmpint(status, ==, 0);
    after_input();
}

static void click(VpButton button)
{
    release("click --delay 0", button);
}

void vp_click_at(gpointer widget, double x, double y, VpButton button)
{
    await_frame(widget);
    point_at(widget, x, y);
    click(button);
}

/* Returns whether it had to scroll. */
static gboolean scroll_into_view(GtkWidget *widget)
{
    GtkWidget *pane = gtk_widget_get_ancestor(widget, GTK_TYPE_SCROLLED_WINDOW);
    double x = 0, y = 0;
    if (!pane || gtk_widget_get_native(pane) != gtk_widget_get_native(widget) ||
        !gtk_widget_translate_coordinates(widget, pane, 0, gtk_widget_get_height(widget) / 2.0, &x,
                                          &y) ||
        (y > 0 && y < gtk_widget_get_height(pane) - 1))
        return FALSE;
    GtkAdjustment *adjustment = gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(pane));
    double before = gtk_adjustment_get_value(adjustment);
    gtk_adjustment_set_value(adjustment, before + y - gtk_widget_get_height(pane) / 2.0);
    return gtk_adjustment_get_value(adjustment) != before;
}

/* The widget may be replaced, as when a list is filled again, so look again after each wait. */
void vp_click(const char *pattern)
{
    g_autoptr(GtkWidget) widget = NULL;
    while (g_set_object(&widget, vp_see(pattern)) || scroll_into_view(widget))
        await_frame(widget);
    point_at(widget, 0.5, 0.5);
    click(VP_LEFT);
}

void vp_drag(gpointer widget, double from_x, double to_x, double y)
{
    await_frame(widget);
    point_at(widget, from_x, y);
    run("xdotool", "mousedown", "1");
    point_at(widget, (from_x + to_x) / 2, y);
    point_at(widget, to_x, y);
    release("mouseup", VP_LEFT);
}

static GtkDropTarget *find_drop_target(void)
{
    g_autoptr(GListModel) controllers = gtk_widget_observe_controllers(GTK_WIDGET(window));
    for (guint i = 0; i < g_list_model_get_n_items(controllers); i++) {
        g_autoptr(GObject) controller = g_list_model_get_item(controllers, i);
        if (GTK_IS_DROP_TARGET(controller))
            return GTK_DROP_TARGET(controller);
    }
    g_error("the window takes no drops");
}

void vp_drag_and_drop(GtkWidget *source)
{
    await_frame(source);
    point_at(source, 0.5, 0.5);
    run("xdotool", "mousedown", "1");
    for (guint wiggle = 0; !gtk_drop_target_get_current_drop(find_drop_target()); wiggle++) {
        g_assert_cmpuint(wiggle, <, 1000);
        point_at(source, wiggle % 2 ? 0.1 : 0.9, 0.5);
    }
    after_input();
    after_input(); /* for the target's answer to reach the source */
    release("mouseup", VP_LEFT);
}

/* Without a delay, so that a busy computer never holds a key long enough for it to repeat. */
void vp_press(const char *keys)
{
    run("xdotool", "key", "--delay", "0", keys);
    after_input();
}

void vp_type(const char *text)
{
    run("xdotool", "type", "--delay", "0", "--", text);
    after_input();
}

void vp_answer_chooser(const char *title_pattern, const char *path)
{
    vp_see_dialog(title_pattern);
    GtkWindow *dialog = foremost_window();
    gboolean saving =
        gtk_file_chooser_get_action(GTK_FILE_CHOOSER(dialog)) == GTK_FILE_CHOOSER_ACTION_SAVE;
    if (!saving)
        vp_press("ctrl+l");
    vp_until(GTK_IS_EDITABLE(gtk_window_get_focus(dialog)));
    GtkEditable *entry = GTK_EDITABLE(gtk_window_get_focus(dialog));

    /* Pasted, since completion would race with typing. */
    gdk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(dialog)), path);
    vp_press("ctrl+a");
    vp_press("ctrl+v");
    vp_until(g_str_has_prefix(gtk_editable_get_text(entry), path));
    GtkWidget *accept = gtk_dialog_get_widget_for_response(GTK_DIALOG(dialog), GTK_RESPONSE_ACCEPT);
    vp_until(gtk_widget_is_sensitive(accept));
    vp_press("Return");
    vp_until(foremost_window() != dialog);
}

void vp_settle(void)
{
    GListModel *activities = G_LIST_MODEL(vp_workbench_get_activities(vp_workbench()));
    do {
        vp_until(!g_list_model_get_n_items(activities) && !vp_workers_are_busy() &&
                 !g_main_context_pending(NULL));
        await_frame(GTK_WIDGET(window));
    } while (vp_workers_are_busy());
}

void vp_screenshot(const char *path)
{
    after_input();
    GtkWidget *widget = GTK_WIDGET(window);
    GdkSurface *surface = gtk_native_get_surface(GTK_NATIVE(window));
    Display *display = gdk_x11_display_get_xdisplay(gdk_display_get_default());
    int left = 0, top = 0, scale = gtk_widget_get_scale_factor(widget);
    Window child = 0;
    XTranslateCoordinates(display, gdk_x11_surface_get_xid(surface), DefaultRootWindow(display), 0,
                          0, &left, &top, &child);
    double x = 0, y = 0;
    gtk_native_get_surface_transform(GTK_NATIVE(window), &x, &y);
    g_autofree char *area =
        g_strdup_printf("%dx%d+%.0f+%.0f", gtk_widget_get_width(widget) * scale,
                        gtk_widget_get_height(widget) * scale, left + x * scale, top + y * scale);
    run("import", "-window", "root", "-crop", area, "+repage", path);
}

/* Before the window exists: a widget that is fading out would be found, and clicked in vain. */
static void stop_animations(void)
{
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", FALSE, "gtk-cursor-blink",
                 FALSE, NULL);
}

static gboolean run_script(gpointer application)
{
    /* Not held, so that it is freed when it would be for a user. */
    g_set_weak_pointer(&window, VP_WINDOW(gtk_application_get_active_window(application)));
    vp_see_main_window();
    current_script();
    if (vp_window())
        gtk_window_destroy(GTK_WINDOW(window));
    g_clear_weak_pointer(&window);
    return G_SOURCE_REMOVE;
}

void vp_drive_againv(void (*script)(void), const char *const *args)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "victor-profiler");
    g_strv_builder_addv(builder, (const char **)args);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    g_autoptr(VpApplication) application = vp_application_new();
    current_script = script;
    g_signal_connect(application, "startup", stop_animations, NULL);
    g_idle_add(run_script, application);
    g_assert_cmpint(g_application_run(G_APPLICATION(application), (int)g_strv_length(argv), argv),
                    ==, 0);
}

void vp_drive_freshv(void (*script)(void), const char *const *args)
{
    /* A guard for whoever runs this without ./on-display, in their own home. */
    g_assert_cmpstr(g_getenv("VP_SCRATCH_HOME"), ==, g_get_home_dir());
    const char *const folders[] = {g_get_user_config_dir(), g_get_user_data_dir(),
                                   g_get_user_state_dir(), g_get_user_cache_dir()};
    for (guint i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *ours = g_build_filename(folders[i], "victor-profiler", NULL);
        run("rm", "-rf", ours);
    }
    vp_drive_againv(script, args);
}
