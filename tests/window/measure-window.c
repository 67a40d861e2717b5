/* on-display measure-window [FOLDER]: works through the window on 400,000 samples of 4,000
 * functions, and prints for each step the longest time that the main loop was held, as the main
 * thread's CPU time. FOLDER gets a screenshot of each step. */
#include "vp-export.h"
#include "vp-timeline-view.h"
#include "vp-window-checks.h"

enum {
    SAMPLES = 400000,
    FUNCTIONS = 4000,
    LEVELS = 40,
    STACKS = 40000,
};

static const char *folder;
static double woke_ms, longest_ms;

static double thread_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static int timed_poll(GPollFD *fds, guint count, int timeout)
{
    longest_ms = MAX(longest_ms, thread_ms() - woke_ms);
    int ready = g_poll(fds, count, timeout);
    woke_ms = thread_ms();
    return ready;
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

static void report(const char *step)
{
    vp_settle();
    g_print("%-12s %5.1f ms\n", step, longest_ms);
    if (folder) {
        g_autofree char *path = g_strdup_printf("%s/large-%s.png", folder, step);
        vp_screenshot(path);
    }
    longest_ms = 0;
}

static void search(const char *text, const char *step)
{
    vp_press("ctrl+f");
    vp_type(text);
    report(step);
}

static void script(void)
{
    g_autofree char *path = vp_home_path("large.vprof");
    write_large(path);
    vp_settle();
    woke_ms = thread_ms();
    g_main_context_set_poll_func(NULL, timed_poll);

    gtk_widget_activate_action(GTK_WIDGET(vp_window()), "file.open-path", "s", path);
    report("open");
    search("Step1.00", "flame-search");
    vp_drag(vp_see_type(VP_TYPE_TIMELINE_VIEW), 0.3, 0.8, 0.5);
    report("range");
    static const char *const pages[] = {"Source", "Overview", "Functions", "Top Down", "Bottom Up"};
    for (guint i = 0; i < G_N_ELEMENTS(pages); i++) {
        vp_click(pages[i]);
        report(pages[i]);
    }
    vp_click("Function and callers");
    report("sort");
    search("Step39", "tree-search");
    vp_press("ctrl+0");
    report("unfilter");
}

int main(int argc, char **argv)
{
    folder = argv[1];
    vp_drive_fresh(script, NULL);
    return 0;
}
