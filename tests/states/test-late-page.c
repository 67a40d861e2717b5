/* The window's page of late ticks, by pointer and keys, on scripted recordings.
 *
 * In the usual one, "anim" ticks every 33 ms and runs for 3. Five ticks are late: three wait for a
 * mutex, one is kept from its core by a thread that is not recorded, and one runs long. */
#include "vp-export.h"
#include "vp-flame-view-private.h"
#include "vp-histogram-view.h"
#include "vp-sample.h"
#include "vp-test-script.h"
#include "vp-timeline-view.h"
#include "vp-window-checks.h"

#include <sched.h>

#define LOGGER "<b>log</b> & co\n"
#define LOGGER_SHOWN "<b>log</b> & co␊"
#define SLEEP "main;libc:clock_nanosleep"

enum {
    PERIOD_MS = 33,
    TICKS = 120,
    CORE_TICK = 70,
    CODE_TICK = 90,
};

static char *usual_path;

static void wait_for_logger(VpActor *anim, VpActor *logger, double length_ms)
{
    vp_actor_wait(logger, anim->now_ms - 1 - logger->now_ms, "log_main;libc:read", VP_REASON_PIPE,
                  "read");
    vp_actor_run(logger, length_ms + 1, "log_main;flush_log");
    vp_actor_wait(anim, length_ms, "main;draw;read_map;libc:pthread_mutex_lock", VP_REASON_MUTEX,
                  "futex", .address = 0x4a2c8, .holder = logger);
}

static void sleep_to_slot(VpActor *actor, guint period_ms)
{
    guint slot = (guint)actor->now_ms / period_ms + 1;
    vp_actor_sleep_until(actor, (double)slot * period_ms, SLEEP);
}

static VpProfile *script_usual(guint ticks)
{
    VpScript *script = vp_script_new();
    VpActor *anim = vp_script_thread(script, "anim"), *logger = vp_script_thread(script, LOGGER);
    VpActor *steady = vp_script_thread(script, "steady");
    VpActor *cloud = vp_script_stranger(script, "cloud");
    vp_actor_set_priority(anim, SCHED_OTHER, 0);
    vp_actor_set_priority(cloud, SCHED_FIFO, 50);
    for (guint tick = 0; tick < ticks; tick++) {
        vp_actor_run(anim, 2, "main;draw");
        if (tick == 10 || tick == 30 || tick == 50)
            wait_for_logger(anim, logger, tick == 30 ? 60 : tick == 10 ? 50 : 40);
        else if (tick == CORE_TICK)
            vp_actor_preempt(anim, 45, "main;draw", cloud, NULL);
        else if (tick == CODE_TICK)
            vp_actor_run(anim, 88, "main;compact_journal");
        vp_actor_run(anim, 1, "main;draw");
        sleep_to_slot(anim, PERIOD_MS);
    }
    while (steady->now_ms + 20 < anim->now_ms) {
        vp_actor_run(steady, 1, "main;poll_buttons");
        sleep_to_slot(steady, 20);
    }
    return vp_script_finish(script);
}

/* Every tenth tick of each loop runs long. */
static VpProfile *script_crowd(guint loops, guint ticks)
{
    VpScript *script = vp_script_new();
    g_autofree char *tail = g_strnfill(3000, 'x');
    g_autofree char *slow = g_strconcat("main;slow_", tail, NULL);
    for (guint i = 0; i < loops; i++) {
        g_autofree char *name = g_strdup_printf("loop-%u", i);
        VpActor *actor = vp_script_thread(script, name);
        actor->cpu = i;
        for (guint tick = 0; tick < ticks; tick++) {
            vp_actor_run(actor, 0.5, "main;step");
            if (tick % 10 == 5)
                vp_actor_run(actor, i ? 8 : 12, slow);
            sleep_to_slot(actor, 5);
        }
    }
    return vp_script_finish(script);
}

/* "busy" has five causes, each shorter than the one before; "quiet" has one. */
static VpProfile *script_many_causes(void)
{
    VpScript *script = vp_script_new();
    VpActor *busy = vp_script_thread(script, "busy"), *quiet = vp_script_thread(script, "quiet");
    for (guint tick = 0; tick < TICKS; tick++) {
        g_autofree char *slow = g_strdup_printf("main;job_%u", tick / 20);
        vp_actor_run(busy, 2, "main;step");
        if (tick % 20 == 10 && tick < 100)
            vp_actor_run(busy, 90 - tick / 2.0, slow);
        sleep_to_slot(busy, PERIOD_MS);
        vp_actor_run(quiet, tick == 60 ? 50 : 2, tick == 60 ? "main;sweep" : "main;step");
        sleep_to_slot(quiet, PERIOD_MS);
    }
    return vp_script_finish(script);
}

/* Two threads called "worker" wait for "slow", then for "quick", then briefly for three others. */
static VpProfile *script_contention(void)
{
    static const struct {
        const char *holder;
        double length_ms;
    } WAITS[] = {{"slow", 400}, {"quick", 70}, {"a", 1}, {"b", 1}, {"c", 1}};
    VpScript *script = vp_script_new();
    VpActor *workers[] = {vp_script_thread(script, "worker"), vp_script_thread(script, "worker")};
    for (guint i = 0; i < G_N_ELEMENTS(WAITS); i++) {
        VpActor *worker = workers[i % 2];
        vp_actor_sleep_until(worker, workers[(i + 1) % 2]->now_ms + 1, SLEEP);
        vp_actor_run(worker, 5, "main");
        wait_for_logger(worker, vp_script_thread(script, WAITS[i].holder), WAITS[i].length_ms);
    }
    return vp_script_finish(script);
}

static VpProfile *script_deadlock(void)
{
    VpScript *script = vp_script_new();
    VpActor *both[] = {vp_script_thread(script, "left"), vp_script_thread(script, "right")};
    for (guint i = 0; i < 2; i++) {
        vp_actor_run(both[i], 5, "main;work");
        vp_actor_wait(both[i], 3000, "main;take_both;libc:pthread_mutex_lock", VP_REASON_MUTEX,
                      "futex", .address = 0x100 + 8 * i, .holder = both[!i],
                      .flags = VP_PAUSE_OPEN);
    }
    return vp_script_finish(script);
}

/* Takes the profile. */
static char *save(VpProfile *profile, const char *name)
{
    g_autoptr(VpSelection) selection = vp_selection_new_all(profile);
    g_autoptr(GError) error = NULL;
    char *path = vp_home_path(name);
    vp_export(selection, vp_export_format_for_name("vprof"), NULL, path, NULL, NULL, &error);
    g_assert_no_error(error);
    vp_profile_unref(profile);
    return path;
}

static const VpMoment *moment(void)
{
    return vp_workbench_get_moment(vp_workbench());
}

/* The graph under that heading. */
static VpFlameView *graph_of(const char *title)
{
    vp_see("Show All");
    vp_settle();
    return VP_FLAME_VIEW(gtk_widget_get_last_child(gtk_widget_get_parent(vp_see(title))));
}

static double time_ms_in(VpFlameView *graph, const char *function)
{
    const VpCallTree *tree = graph->viewport->flame->tree;
    guint64 time_ns = 0;
    for (guint32 node = 0; node < tree->node_count; node++) {
        if (g_str_equal(vp_call_tree_node_name(tree, node), function))
            time_ns += tree->nodes[node].total.period;
    }
    return (double)time_ns / 1e6;
}

static void open_page(void)
{
    vp_click("Explain");
    vp_see("anim, every 33 ms: 5 of * ticks late");
}

static void read_verdicts(void)
{
    vp_see("anim, every 33 ms: 5 of * ticks late. *");
    vp_look("banner");
    g_assert_nonnull(vp_find_type(VP_TYPE_FLAME_VIEW));
    open_page();
    g_assert_null(vp_find("Explain"));
    vp_see("5 late ticks in 1 of 2 loops");
    vp_see("steady, every 20 ms*");
    vp_look("page");

    vp_click("3 waited * in read_map for a mutex that " LOGGER_SHOWN " held in flush_log");
    vp_see("Late tick at 1.023 s: 63.0 ms");
    vp_see("It waited 60 ms in read_map *");
    vp_see("* running 3.00 ms * ready 0 * blocked 60.0 ms");
    g_assert_cmpfloat_with_epsilon(time_ms_in(graph_of("Thread 100 of *"), "read_map"), 60, 0.01);
    VpFlameView *other = graph_of(LOGGER_SHOWN ", which held the lock");
    g_assert_cmpfloat_with_epsilon(time_ms_in(other, "flush_log"), 61, 0.01);
    vp_see("5 late ticks in 1 of 2 loops");
    vp_look("lock");

    vp_see("1 of 3");
    vp_click("Next tick with this cause*");
    vp_see("It waited 50 ms *");
    vp_press("ctrl+g");
    vp_see("It waited 40 ms *");
    vp_see("3 of 3");
    vp_press("ctrl+shift+g");
    vp_see("2 of 3");

    vp_click("1 was ready for *");
    vp_see("* ready 45.0 ms *");
    vp_see("cloud, which had core 0");
    vp_see("Thread 1103 of cloud (1103) · real-time 50. It was not recorded*");
    g_assert_null(vp_find("1 of 1"));
    vp_look("core");

    vp_click("1 ran * in compact_journal");
    vp_see("* running 91.0 ms *");
    g_assert_null(vp_find("*, which *"));

    vp_click("Show All");
    vp_until(!moment());
    vp_see("0x4a2c8 in program");
}

static void use_keys(void)
{
    vp_see("Explain");
    vp_press("alt+7");
    vp_see("anim, every 33 ms: 5 of * ticks late");
    vp_press("Down");
    vp_see("It waited 60 ms *");
    vp_see("1 of 3");
    vp_press("Left");
    vp_see("3 of 3");
    vp_press("Right");
    vp_see("1 of 3");

    /* The function ran too briefly for a sample, so only the tick's stacks have it. */
    gtk_widget_grab_focus(GTK_WIDGET(graph_of("Thread 100 of *")));
    for (guint level = 0; level < 5 && !g_str_equal(vp_selected_function(), "read_map"); level++)
        vp_press("Up");
    vp_press("ctrl+Return");
    vp_see("read_map");
    vp_see("In the Chosen Tick");
    g_assert_cmpuint(vp_workbench_get_function_stacks(vp_workbench())->total.period, ==, 63000000);
    vp_click("In the Chosen Tick");
    vp_see("1 of 3");
    vp_press("Escape");
    vp_until(!moment());
    g_assert_null(vp_workbench_get_function_stacks(vp_workbench()));
}

static void read_locks(void)
{
    open_page();
    vp_see("150 ms");
    vp_see("anim waited in read_map");
    vp_click(LOGGER_SHOWN " held it in flush_log");
    vp_see("It waited 60.0 ms in read_map for a mutex.");
    g_assert_cmpuint(moment()->time.from_ns, ==, vp_script_ns(31 * PERIOD_MS + 2));
    g_assert_cmpfloat_with_epsilon(time_ms_in(graph_of("*, which held the lock"), "flush_log"), 60,
                                   0.01);

    /* The table is gone, and the keys must not pass to the divider. */
    GtkWidget *focus = gtk_window_get_focus(GTK_WINDOW(vp_window()));
    g_assert_true(focus && gtk_widget_get_ancestor(focus, GTK_TYPE_LIST_VIEW));
    g_assert_true(gtk_widget_get_mapped(focus));
}

static void tell_parties_apart(void)
{
    vp_show_snapshot(script_contention());
    vp_press("alt+7");
    vp_click("quick held it in flush_log");
    vp_see("It waited 70.0 ms in read_map for a mutex.");
    vp_see("quick, which held the lock");
    vp_click("Show All");
    vp_click("worker (100) waited in read_map");
    vp_see("slow, which held the lock");
    vp_click("Show All");
    vp_click("worker (101) waited in read_map");
    vp_see("quick, which held the lock");
    vp_click("Show All");
    vp_see("3 more holders, each for under 1% of the time");
    g_assert_null(vp_find("a held it*"));
    vp_look("locks");
}

static void unfold_causes(void)
{
    vp_show_snapshot(script_many_causes());
    vp_press("alt+7");
    vp_see("1 ran * in sweep");
    g_assert_null(vp_find("1 ran * in job_3"));
    g_assert_null(vp_find("It took *"));
    vp_look("folded");
    vp_click("2 more, with 2 other causes");
    vp_see("It ran * in job_3.");
    vp_see("It took *");
    vp_press("Down");
    vp_see("It ran * in job_4.");
    vp_show_snapshot(script_many_causes());
    vp_see("1 ran * in job_3");
    vp_look("unfolded");

    VpMoment last = *moment();
    vp_click("Show All");
    vp_see("2 more, with 2 other causes");
    vp_workbench_set_moment(vp_workbench(), &last); /* as a click in the timeline does */
    vp_see("1 ran * in job_4");
    vp_click("1 ran * in sweep");
    vp_see("It ran * in sweep.");
}

static void choose_bars(void)
{
    vp_see("Explain");
    vp_press("alt+6");
    vp_see("5 of * ticks late, *");
    GtkWidget *histogram = vp_see_type(VP_TYPE_HISTOGRAM_VIEW);
    vp_settle();
    for (int permille = 985; permille > 900 && !moment(); permille -= 5)
        vp_click_at(histogram, permille / 1000.0, 0.5, VP_LEFT);
    vp_see("It ran * in compact_journal.");

    vp_press("alt+6");
    gtk_widget_child_focus(histogram, GTK_DIR_TAB_FORWARD);
    vp_press("Right");
    vp_press("Return");
    vp_see("It was not late.");
    vp_see("Tick at *: 3.00 ms");
}

/* The verdict does not depend on whether the filter lists it. */
static void choose_outside_filter(void)
{
    open_page();
    vp_click("1 ran * in compact_journal");
    vp_see("It ran *");
    vp_workbench_get_filter(vp_workbench())->to_ns = 700000000;
    vp_workbench_apply_filter(vp_workbench());
    vp_see("1 late tick in 1 of 2 loops");
    vp_settle();
    vp_see("It ran * in compact_journal.");
}

static void set_budget(void)
{
    open_page();
    vp_click("Budget…");
    vp_see_dialog("Set a Budget");
    vp_look("budget");
    vp_type("55");
    vp_press("Return");
    vp_see_main_window();
    vp_see("anim, every 33 ms*: 2 of * ticks late");
    vp_see("*budget 55.0 ms*");
    vp_click("Budget…");
    vp_see_dialog("Set a Budget");
    vp_click("Reset");
    vp_see_main_window();
    vp_see("anim, every 33 ms: 5 of * ticks late");
}

static void hide_idle_waits(void)
{
    vp_click("Hide the Verdict");
    vp_until(!vp_find("Explain"));
    vp_click("Event");
    vp_click("wall");
    vp_see("No idle waits");
    vp_settle();
    VpFlameView *graph = vp_see_type(VP_TYPE_FLAME_VIEW);
    g_assert_cmpfloat(time_ms_in(graph, "clock_nanosleep"), ==, 0);
    g_assert_cmpfloat_with_epsilon(time_ms_in(graph, "read_map"), 150, 0.01);
    vp_click("No idle waits");
    vp_until(time_ms_in(graph, "clock_nanosleep") > 6000);
}

static void follow_live(void)
{
    vp_show_snapshot(script_usual(40));
    g_assert_null(vp_find("Explain"));
    vp_press("alt+7");
    vp_click("2 waited *");
    vp_click("Next tick with this cause*");
    vp_see("2 of 2");
    vp_show_snapshot(script_usual(TICKS));
    vp_see("5 late ticks in 1 of 2 loops");
    vp_see("2 of 3");
    vp_see("It waited 50 ms *");
}

static void read_crowd(void)
{
    vp_show_snapshot(script_crowd(200, 100));
    g_settings_set_string(vp_workbench_get_settings(vp_workbench()), "style", "dark");
    GtkWidget *timeline = vp_see_type(VP_TYPE_TIMELINE_VIEW);
    vp_until(gtk_widget_get_height(timeline) > 200);
    gtk_window_set_default_size(GTK_WINDOW(vp_window()), 1024, 640);
    vp_until(gtk_widget_get_height(timeline) < 170); /* it gives way to the page */
    vp_press("alt+7");
    vp_see("2,000 late ticks in 200 loops");
    vp_click("10 ran *");
    vp_see("loop-0");
    vp_look("crowd");
    vp_press("End");
    vp_until(moment() && moment()->tid != VP_SCRIPT_PID);
    vp_see("1 of 10");
    vp_settle();
    g_assert_cmpint(gtk_widget_get_width(GTK_WIDGET(vp_window())), <=, 1024);
    g_assert_cmpint(gtk_widget_get_height(GTK_WIDGET(vp_window())), <=, 640);
}

static VpProfile *script_stack(guint depth)
{
    g_autoptr(GString) stack = g_string_new("main");
    for (guint level = 0; level < depth; level++)
        g_string_append_printf(stack, ";level_%u", level);
    VpScript *script = vp_script_new();
    vp_actor_run(vp_script_thread(script, "deep"), 50, stack->str);
    return vp_script_finish(script);
}

/* As from tick to tick, the graph's scrollbar goes and comes back, while its size stays. */
static void change_depth(void)
{
    vp_show_snapshot(script_stack(60));
    int warnings = vp_warning_count();
    for (guint round = 0; round < 6; round++)
        vp_show_snapshot(script_stack(round % 2 ? 60 + round : 2));
    g_assert_cmpint(vp_warning_count(), ==, warnings);
}

static void read_others(void)
{
    vp_show_snapshot(vp_sample_new(FALSE));
    vp_press("alt+7");
    vp_see("No Thread States in This Recording");
    vp_look("no-states");

    vp_show_snapshot(script_usual(10));
    vp_see("None of 24 ticks was late");
    vp_see("No Waits for Locks");
    vp_look("healthy");

    vp_show_snapshot(script_deadlock());
    vp_click("*eadlock*");
    vp_see("*, which held the lock");
    vp_look("deadlock");
    vp_click("Show All");

    VpScript *script = vp_script_new();
    VpActor *once = vp_script_thread(script, "once");
    vp_actor_run(once, 5, "main");
    vp_actor_sleep(once, 5, SLEEP);
    vp_show_snapshot(vp_script_finish(script));
    vp_see("No loop was found");
}

static void drive_on_usual_file(gconstpointer script)
{
    vp_drive_fresh(script, usual_path);
}

static void drive_without_file(gconstpointer script)
{
    vp_drive_freshv(script, (const char *const[]){NULL});
}

int main(int argc, char **argv)
{
    vp_drive_init(&argc, &argv);
    usual_path = save(script_usual(TICKS), "usual.vprof");
    g_test_add_data_func("/late-page/verdicts", read_verdicts, drive_on_usual_file);
    g_test_add_data_func("/late-page/keys", use_keys, drive_on_usual_file);
    g_test_add_data_func("/late-page/locks", read_locks, drive_on_usual_file);
    g_test_add_data_func("/late-page/parties", tell_parties_apart, drive_without_file);
    g_test_add_data_func("/late-page/folding", unfold_causes, drive_without_file);
    g_test_add_data_func("/late-page/histogram", choose_bars, drive_on_usual_file);
    g_test_add_data_func("/late-page/outside-filter", choose_outside_filter, drive_on_usual_file);
    g_test_add_data_func("/late-page/budget", set_budget, drive_on_usual_file);
    g_test_add_data_func("/late-page/idle-waits", hide_idle_waits, drive_on_usual_file);
    g_test_add_data_func("/late-page/live", follow_live, drive_without_file);
    g_test_add_data_func("/late-page/crowd", read_crowd, drive_without_file);
    g_test_add_data_func("/late-page/scrollbar", change_depth, drive_without_file);
    g_test_add_data_func("/late-page/others", read_others, drive_without_file);
    return g_test_run();
}
