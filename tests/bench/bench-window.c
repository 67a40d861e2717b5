/* bench-window FILE opens a recording in the real window, works it with the pointer and keys, and
 * prints a name, a step and its milliseconds on each line. Then it goes through the pages of a
 * generated profile with more functions. Run it under on-display. */
#include "vp-driver.h"
#include "vp-export.h"
#include "vp-file-jobs.h"
#include "vp-flame-view.h"
#include "vp-timeline-view.h"
#include "vp-worker.h"

#include <gdk/x11/gdkx.h>

enum {
    REPEATS = 15,
    QUIET_US = 150 * 1000,
    /* Of the generated profile. */
    SAMPLES = 400000,
    FUNCTIONS = 4000,
    LEVELS = 40,
    STACKS = 40000,
};

static const char *file;
static double longest_hold_ms;
static double woke_ms, longest_cpu_ms; /* by the main thread's CPU time */
static gint64 last_paint;
static gint64 finished_paint; /* the first with every worker's result; 0 before it */

static void note_paint(GdkFrameClock *clock, gpointer unused)
{
    last_paint = g_get_monotonic_time();
    if (!finished_paint && !vp_workers_are_busy())
        finished_paint = last_paint;
}

/* Runs the main loop until nothing has been drawn or computed for a while, and `input` has ended.
 * Returns its longest turn. */
static double run_until_quiet(GSubprocess *input)
{
    double longest_ms = 0;
    gint64 active = g_get_monotonic_time();
    while (g_get_monotonic_time() - MAX(active, last_paint) < QUIET_US) {
        gint64 before = g_get_monotonic_time();
        gboolean worked = g_main_context_iteration(NULL, FALSE);
        gint64 after = g_get_monotonic_time();
        longest_ms = MAX(longest_ms, (double)(after - before) / 1000);
        if (vp_workers_are_busy() || (input && g_subprocess_get_identifier(input)))
            active = after;
        if (vp_workers_are_busy())
            finished_paint = 0;
        if (!worked)
            g_usleep(500);
    }
    longest_hold_ms = MAX(longest_hold_ms, longest_ms);
    return longest_ms;
}

/* Returns the longest turn of the main loop that the input caused: the one that redraws. */
static double G_GNUC_PRINTF(1, 2) send_input(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *command = g_strconcat("xdotool ", words, NULL);
    g_auto(GStrv) argv = g_strsplit(command, " ", -1);
    /* With this flag GLib does not fork, which would make all of the window's pages fault again. */
    g_autoptr(GSubprocess) input =
        g_subprocess_newv((const char *const *)argv, G_SUBPROCESS_FLAGS_INHERIT_FDS, NULL);
    gint64 before = g_get_monotonic_time();
    double longest_ms = run_until_quiet(input);
    return last_paint > before ? longest_ms : -1;
}

static double point_at(GtkWidget *view, double x, double y)
{
    GtkWidget *window = GTK_WIDGET(vp_window());
    gtk_widget_translate_coordinates(view, window, x * gtk_widget_get_width(view),
                                     y * gtk_widget_get_height(view), &x, &y);
    return send_input("mousemove --window %lu %.0f %.0f",
                      gdk_x11_surface_get_xid(gtk_native_get_surface(GTK_NATIVE(window))), x, y);
}

static double hover(GtkWidget *view, int step)
{
    return point_at(view, 0.05 + 0.06 * step, 0.5);
}

static double zoom(GtkWidget *view, int step)
{
    return send_input("click --delay 0 %d", step % 3 == 2 ? 5 : 4);
}

static double pan(GtkWidget *view, int step)
{
    return point_at(view, 0.85 - 0.05 * step, 0.5);
}

/* From `since` to the end of the redraw that shows the whole result. */
static double time_to_paint(gint64 since)
{
    finished_paint = 0;
    run_until_quiet(NULL);
    return (double)(finished_paint - since) / 1000;
}

/* By turns a time range, a hidden function, and all of it without inlined frames. */
static double filter(GtkWidget *view, int step)
{
    gint64 since = g_get_monotonic_time();
    VpFilter *edited = vp_workbench_get_filter(vp_workbench());
    edited->from_ns = step % 3 == 0 ? (step + 1) * 10 * 1000 * 1000 : 0;
    g_strfreev(edited->hidden_functions);
    edited->hidden_functions =
        step % 3 == 1 ? g_strsplit("work::Loop(unsigned int, int)", "\n", 1) : NULL;
    edited->no_inline = step % 3 == 2;
    vp_workbench_apply_filter(vp_workbench());
    return time_to_paint(since);
}

static double search(GtkWidget *view, int step)
{
    GtkEditable *entry = vp_see_type(GTK_TYPE_SEARCH_ENTRY);
    gint64 since = g_get_monotonic_time();
    g_autofree char *pattern = g_strdup_printf("layer%d+::Task[0-4]", step);
    gtk_editable_set_text(entry, pattern);
    return time_to_paint(since);
}

static void repeat(const char *name, double (*act)(GtkWidget *view, int step), GtkWidget *view)
{
    int redraws = 0;
    for (int step = 0; step < REPEATS; step++) {
        double time = act(view, step);
        if (time > 0)
            g_print("%s %d %.1f\n", name, step, time);
        redraws += time > 0;
    }
    g_assert_cmpint(redraws, >, REPEATS / 2);
}

/* `proof` is a text that only this page shows. */
static void filter_on_page(const char *page, const char *proof)
{
    vp_click(page);
    run_until_quiet(NULL);
    vp_see(proof);
    g_autofree char *name = g_strdelimit(g_strdup(page), " ", '_');
    repeat(name, filter, NULL);
}

static void filter_on_other_pages(void)
{
    filter_on_page("Source", "work.cpp");
    filter_on_page("Overview", "Binaries");
    filter_on_page("Functions", "Called by");
    filter_on_page("Top Down", "Function and callees");
    filter_on_page("Bottom Up", "Function and callers");
    vp_file_open(vp_workbench(), file, VP_OPEN_AS_BASELINE);
    vp_until(vp_workbench_get_diff(vp_workbench()));
    filter_on_page("Compare", "0 changes beyond noise*");
}

static void script(void)
{
    g_signal_connect(gtk_widget_get_frame_clock(GTK_WIDGET(vp_window())), "after-paint",
                     G_CALLBACK(note_paint), NULL);
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", FALSE, NULL);
    run_until_quiet(NULL);
    longest_hold_ms = 0;
    vp_file_open(vp_workbench(), file, VP_OPEN_TO_SHOW);
    while (!vp_workbench_get_selection(vp_workbench()))
        run_until_quiet(NULL);
    g_print("opening 0 %.1f\n", longest_hold_ms);
    longest_hold_ms = 0;

    GtkWidget *view = vp_see_type(VP_TYPE_FLAME_VIEW);
    repeat("hover", hover, view);
    repeat("zoom", zoom, view);
    send_input("mousedown 1");
    repeat("pan", pan, view);
    send_input("mouseup 1 key Escape");
    repeat("filter", filter, view);
    repeat("search", search, view);
    g_print("hold 0 %.1f\n", longest_hold_ms);
    filter_on_other_pages();
}

/* From 0 to below `limit`, mostly low: a few hot paths and a long tail. */
static guint skewed(GRand *rand, guint limit, int power)
{
    double draw = g_rand_double(rand), result = 1;
    while (power--)
        result *= draw;
    return (guint)(limit * result);
}

/* Frames have the ids of their functions, and each level of a stack has functions of its own. */
static void add_frames(VpProfile *profile)
{
    guint32 binary = vp_profile_binary_for_path(profile, "/anki/bin/large", VP_BINARY_FILE);
    for (guint i = 0; i < FUNCTIONS; i++) {
        g_autofree char *name = g_strdup_printf("Large::Part%u<int>::Step%u(float)", i / 100, i);
        VpFunction function = {.name = name, .binary = binary};
        vp_profile_add_frame(profile, &(VpFrame){vp_profile_add_function(profile, &function),
                                                 .file_offset = 64 + 64 * i});
    }
}

static void write_large(const char *path)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autoptr(VpProfile) profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){"cpu-clock", .unit = VP_UNIT_NANOSECONDS});
    for (int tid = 1; tid <= 4; tid++)
        vp_profile_add_thread(profile, &(VpThread){1, tid, "worker", "large"});
    add_frames(profile);

    g_autofree guint32 *stacks = g_new(guint32, STACKS);
    for (guint i = 0; i < STACKS; i++) {
        stacks[i] = VP_NONE;
        for (int level = 0, depth = g_rand_int_range(rand, 15, LEVELS + 1); level < depth; level++)
            stacks[i] = vp_profile_add_stack(profile, stacks[i],
                                             level * (FUNCTIONS / LEVELS) +
                                                 skewed(rand, FUNCTIONS / LEVELS, 60));
    }
    for (guint64 i = 0; i < SAMPLES; i++)
        vp_profile_add_sample(profile, &(VpSample){(i + 1) * 62500, 250000, 1, i % 4,
                                                   stacks[skewed(rand, STACKS, 3)]});
    vp_profile_finish(profile);
    g_autoptr(VpSelection) all = vp_selection_new(profile, NULL);
    g_assert_true(vp_export(all, vp_export_format_for_name("vprof"), NULL, path, NULL, NULL, NULL));
}

static double thread_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static int timed_poll(GPollFD *fds, guint count, int timeout)
{
    longest_cpu_ms = MAX(longest_cpu_ms, thread_ms() - woke_ms);
    int ready = g_poll(fds, count, timeout);
    woke_ms = thread_ms();
    return ready;
}

static void type_search(const char *text)
{
    vp_press("ctrl+f");
    vp_type(text);
    vp_settle();
}

static void go_through_pages(void)
{
    g_autofree char *path = vp_home_path("large.vprof");
    write_large(path);
    vp_settle();
    woke_ms = thread_ms();
    g_main_context_set_poll_func(NULL, timed_poll);

    gtk_widget_activate_action(GTK_WIDGET(vp_window()), "file.open-path", "s", path);
    vp_settle();
    type_search("Step1.00");
    vp_drag(vp_see_type(VP_TYPE_TIMELINE_VIEW), 0.3, 0.8, 0.5);
    static const char *const clicks[] = {"Source",   "Overview",  "Functions",
                                         "Top Down", "Bottom Up", "Function and callers"};
    for (guint i = 0; i < G_N_ELEMENTS(clicks); i++) {
        vp_settle();
        vp_click(clicks[i]);
    }
    vp_settle();
    type_search("Step39");
    vp_press("ctrl+0");
    vp_settle();
    g_print("pages 0 %.1f\n", longest_cpu_ms);
}

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, ==, 2);
    file = argv[1];
    vp_drive_fresh(script, NULL);
    vp_drive_fresh(go_through_pages, NULL);
    return 0;
}
