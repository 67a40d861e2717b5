/* The window on recordings of the heap, by pointer and keys. All but the last are made up.
 *
 * For a minute, "engine" ticks ten times a second. In each tick remember loses 4 KiB at line 12,
 * and format borrows 20 small blocks. At line 11, remember also took 8 MiB once, for another
 * caller. A second thread fills a cache in the first ten seconds. */
#include "vp-filter-edit.h"
#include "vp-flame-view-private.h"
#include "vp-heap-events.h"
#include "vp-sample.h"
#include "vp-test.h"
#include "vp-window-checks.h"

#define SECOND_NS 1000000000ULL
#define TICK_NS (SECOND_NS / 10)
#define START_NS (5 * SECOND_NS)
#define CACHE "<b>fill</b> & co"
#define WORST_STACK "Show the worst leak in the flame graph"

enum {
    LEAKED = 4096,
    TABLE = 8 << 20,
    CACHED = 32768,
};

static guint32 add_call(VpProfile *profile, guint32 parent, const char *name, guint line)
{
    VpFunction function = {
        name, .binary = vp_profile_binary_for_path(profile, "/anki/bin/engine", VP_BINARY_FILE),
        .file = VP_SAMPLE_COMPILE_PATH};
    VpFrame frame = {vp_profile_add_function(profile, &function), .file_offset = 16 * line,
                     .file = VP_SAMPLE_COMPILE_PATH, .line = line};
    return vp_profile_add_stack(profile, parent, vp_profile_add_frame(profile, &frame));
}

static void add_reading(VpProfile *profile, enum vp_track_kind kind, guint64 time_ns, guint64 bytes)
{
    VpTrack track = {kind, kind == VP_TRACK_AVAILABLE ? 0 : 100, "engine"};
    vp_profile_add_reading(profile, &(VpReading){time_ns, (gint64)(bytes / 1024),
                                                 vp_profile_add_track(profile, &track)});
}

static VpProfile *begin_profile(guint seconds)
{
    VpProfile *profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){"cpu-clock", .unit = VP_UNIT_NANOSECONDS});
    vp_profile_add_event(
        profile, &(VpEvent){"heap-allocated", .unit = VP_UNIT_BYTES, .heap = VP_HEAP_ALLOCATED});
    vp_profile_add_thread(profile, &(VpThread){100, 100, "engine", "engine"});
    vp_profile_add_thread(profile, &(VpThread){100, 101, "loader", "engine"});
    vp_profile_set_info_number(profile, "start_ns", START_NS);
    vp_profile_set_info_number(profile, "end_ns", START_NS + seconds * SECOND_NS);
    vp_profile_set_info_number(profile, "heap_least_distance", 1);
    vp_profile_set_info_number(profile, "heap_most_distance", 1);
    guint32 stack = add_call(profile, VP_NONE, "main", 3);
    for (guint64 tick = 0; tick < seconds * 10ULL; tick++)
        vp_profile_add_sample(profile,
                              &(VpSample){START_NS + tick * TICK_NS, TICK_NS / 10, 1, 0, stack});
    return profile;
}

static void add_block(VpProfile *profile, guint32 thread, guint32 stack, guint64 born_ns,
                      guint64 life_ns, guint64 size)
{
    vp_profile_add_block(profile, &(VpBlock){born_ns, life_ns ? born_ns + life_ns : VP_STILL_LIVE,
                                             size, size, thread, stack});
}

static VpProfile *make_profile(guint seconds, gboolean leaks)
{
    VpProfile *profile = begin_profile(seconds);
    guint32 root = add_call(profile, VP_NONE, "main", 3),
            update = add_call(profile, root, "update", 6);
    guint32 leak = add_call(profile, update, "remember", 12);
    guint32 table = add_call(profile, add_call(profile, root, "load", 8), "remember", 11);
    guint32 churn = add_call(profile, update, "format", 16),
            cache = add_call(profile, root, CACHE, 20);
    guint32 kind = vp_profile_add_zone_kind(profile, &(VpZoneKind){"tick", VP_ZONE_IS_TICK});
    guint64 held = leaks ? TABLE : 0;
    if (leaks)
        add_block(profile, 0, table, START_NS, 0, TABLE);
    for (guint64 tick = 0; tick < seconds * 10ULL; tick++) {
        guint64 time_ns = START_NS + tick * TICK_NS;
        vp_profile_add_zone(profile, &(VpZone){time_ns, TICK_NS / 10, .kind = kind});
        for (guint64 i = 1; i <= 20; i++)
            add_block(profile, 0, churn, time_ns + i * 1000, 500, 256);
        if (leaks)
            add_block(profile, 0, leak, time_ns + 50000, 0, LEAKED);
        if (leaks && tick < 100)
            add_block(profile, 1, cache, time_ns, 0, CACHED);
        held += leaks ? LEAKED + (tick < 100 ? CACHED : 0) : 0;
        if (tick % 10)
            continue;
        add_reading(profile, VP_TRACK_RESIDENT_HEAP, time_ns, held);
        add_reading(profile, VP_TRACK_RESIDENT_STACKS, time_ns, 1 << 20);
        add_reading(profile, VP_TRACK_RESIDENT_FILES, time_ns, 6 << 20);
        add_reading(profile, VP_TRACK_RESIDENT_REST, time_ns, 2 << 20);
        add_reading(profile, VP_TRACK_AVAILABLE, time_ns, (200 << 20) - held);
    }
    return profile;
}

static void show(VpProfile *profile)
{
    vp_profile_finish(profile);
    vp_show_snapshot(profile);
}

static gboolean shows_event(const char *name)
{
    const VpSelection *selection = vp_workbench_get_selection(vp_workbench());
    return selection && g_str_equal(vp_selection_event(selection)->name, name);
}

static gboolean is_zoomed_to(const char *caller, const char *function)
{
    VpFlameView *graph = vp_find_type(VP_TYPE_FLAME_VIEW);
    const VpFlameViewport *viewport = graph ? graph->viewport : NULL;
    if (!viewport || !viewport->flame || !viewport->zoom)
        return FALSE;
    const VpCallTree *tree = viewport->flame->tree;
    return g_str_equal(vp_call_tree_node_name(tree, viewport->zoom), function) &&
           g_str_equal(vp_call_tree_node_name(tree, tree->nodes[viewport->zoom].parent), caller);
}

/* A button in the row of the Memory page that has this text. */
static void click_in_row(const char *text, const char *button)
{
    GtkWidget *row = vp_see(text);
    while (!vp_find_in(row, button))
        row = gtk_widget_get_parent(row);
    vp_click_at(vp_find_in(row, button), 0.5, 0.5, VP_LEFT);
}

static void choose_event(const char *meaning)
{
    vp_click("Event");
    vp_click(meaning);
    vp_settle();
}

static void follow_the_leak(void)
{
    g_autofree char *source = vp_home_path("plan.cpp"), *folder = g_path_get_dirname(source);
    vp_sample_write_source(source, 30);
    vp_workbench_add_folder(vp_workbench(), VP_FOLDERS_SOURCES, folder, FALSE);
    show(make_profile(60, TRUE));
    g_assert_true(shows_event("heap-live"));
    vp_see("13.5*MiB, from 701 samples in 60.0 s*");
    vp_look("heap-opened");

    choose_event("cpu-clock");
    vp_click(WORST_STACK);
    vp_until(is_zoomed_to("update", "remember") && shows_event("heap-live"));
    vp_look("heap-stack");
    vp_click("Show the worst leak’s source line");
    vp_until(vp_cursor_line_is("// line 12"));
    vp_click("Bytes");
    vp_look("heap-source");

    vp_click("Functions");
    vp_see("10.3*MiB");
    choose_event("Allocations freed within 1 ms");
    vp_see("Blocks");
    vp_see("12,000*");
    vp_look("heap-functions");
}

static void read_the_page(void)
{
    show(make_profile(60, TRUE));
    vp_click("Details");
    vp_until(!vp_find(WORST_STACK));
    vp_see("Leak");
    vp_see("2.3*MiB");
    vp_see("Cache");
    vp_press("Down");
    vp_press("Down");
    vp_press("Return");
    vp_until(is_zoomed_to("update", "remember"));
    vp_click("Memory");
    vp_see("Cache");
    vp_look("heap-page");
    click_in_row("<b>fill* & co (plan.cpp:20)", "Stack");
    vp_until(is_zoomed_to("main", CACHE));

    g_settings_set_string(vp_workbench_get_settings(vp_workbench()), "style", "dark");
    gtk_window_set_default_size(GTK_WINDOW(vp_window()), 1024, 640);
    vp_look("heap-small-dark");
    vp_press("alt+8");
    vp_see("Leak");
    vp_look("heap-page-small-dark");
    vp_check_every_page_fits();
}

static void read_allocations(void)
{
    show(make_profile(60, FALSE));
    g_assert_null(vp_find(WORST_STACK));
    vp_click("Details");
    vp_see("Allocations inside ticks");
    vp_see("20");
    vp_look("heap-churn");
    click_in_row("12,000", "Stack");
    vp_until(is_zoomed_to("update", "format"));
    g_assert_false(shows_event("heap-live"));
}

static void follow_live(void)
{
    show(make_profile(1, FALSE));
    vp_click("Details");
    vp_settle();
    g_assert_null(vp_find("Leak"));
    show(make_profile(60, TRUE));
    vp_see("Leak");

    vp_press("alt+1");
    vp_click("Hide the Verdict on the Heap");
    show(make_profile(61, TRUE));
    g_assert_null(vp_find("Details"));
}

static void add_recording(VpProfile *profile)
{
    g_autoptr(VpRecording) recording = vp_recording_new("take");
    vp_workbench_add(vp_workbench(), recording);
    vp_workbench_set_current(vp_workbench(), recording);
    show(profile);
}

static void compare(void)
{
    add_recording(make_profile(60, FALSE));
    add_recording(make_profile(60, TRUE));
    choose_event("Bytes allocated, freed or not");
    vp_click("Compare");
    vp_see("Compared in KiB of heap-allocated per tick*");
    vp_see("5.0*KiB");
    vp_see("9.0*KiB");
    vp_look("heap-compare");

    /* Another CPU event is nearer than the baseline's heap. */
    g_autoptr(VpProfile) plain = vp_sample_new(FALSE);
    const VpProfile *baseline = vp_workbench_get_selection(vp_workbench())->profile;
    g_autoptr(VpFilter) filter = vp_filter_new();
    g_autoptr(VpFilter) carried = vp_filter_for_baseline(filter, plain, baseline);
    g_assert_cmpuint(vp_filter_find_event(carried, baseline), ==, 0);
}

/* Without states, its stacks are those of the CPU's samples. */
static void look_at_a_tick(void)
{
    show(make_profile(5, TRUE));
    const VpSelection *selection = vp_workbench_get_selection(vp_workbench());
    VpMoment moment = vp_moment_of_zone(selection->profile, 3);
    vp_workbench_set_moment(vp_workbench(), &moment);
    vp_press("alt+7");
    vp_see("Show All");
    vp_settle();
    VpFlameView *graph = vp_see_type(VP_TYPE_FLAME_VIEW);
    g_assert_cmpstr(vp_selection_event(graph->pinned)->name, ==, "cpu-clock");
}

static void know_nothing(void)
{
    VpProfile *unhooked = begin_profile(5);
    vp_profile_add_notice(unhooked, VP_NOTICE_WARNING, "heap-unhooked", "engine is static.");
    show(unhooked);
    vp_see("Details");
    vp_look("heap-unhooked");
    vp_press("alt+2");
    vp_see("The heap could not be followed, so nothing is known about leaks");

    VpProfile *doubtful = make_profile(5, TRUE);
    vp_profile_add_notice(doubtful, VP_NOTICE_INFO, "heap-attached", "It was attached to.");
    doubtful->readings.len = 0;
    show(doubtful);
    vp_see("Cannot tell whether * leaks: it grows by *");
    vp_click("Stack");
    vp_see_type(VP_TYPE_FLAME_VIEW);

    VpProfile *attached = make_profile(5, FALSE);
    vp_profile_add_notice(attached, VP_NOTICE_INFO, "heap-attached", "It was attached to.");
    show(attached);
    vp_press("alt+1");
    vp_see("*before the attach*");
    vp_look("heap-attached");

    vp_press("alt+8");
    vp_see("Allocations inside ticks");
    vp_show_snapshot(vp_sample_new(FALSE));
    vp_until(!vp_find("Memory") && !vp_find("Details"));
    vp_see_type(VP_TYPE_FLAME_VIEW);
}

static void choose_the_heap(void)
{
    GSettings *settings = vp_workbench_get_settings(vp_workbench());
    vp_click("Options");
    vp_see("Off-CPU time");
    g_assert_null(vp_find("Heap of real-time processes"));
    vp_press("Escape");
    vp_until(!vp_find("Off-CPU time"));
    vp_click("Heap");
    vp_until(g_settings_get_boolean(settings, "heap"));
    vp_click("Options");
    vp_click("Heap of real-time processes");
    vp_until(g_settings_get_boolean(settings, "heap-real-time"));
    vp_press("Escape");
    vp_until(!vp_find("Off-CPU time"));
}

/* Blocks of this size are all sampled, so the total is exact. */
static void record_a_command(void)
{
    g_autofree char *source = vp_home_path("loser.c"), *program = vp_home_path("loser");
    vp_test_write_file(source, "#include <stdlib.h>\n"
                               "void lose(void) { *(char *)malloc(16 << 20) = 1; }\n"
                               "int main(void) { for (int i = 0; i < 8; i++) lose(); }\n");
    g_free(vp_test_output("gcc", "-g", source, "-o", program));
    GSettings *settings = vp_workbench_get_settings(vp_workbench());
    g_settings_set_string(settings, "target", "command");
    g_settings_set_string(settings, "command", program);
    vp_see("Record 10 s");
    vp_settle();
    vp_click("Heap");
    vp_until(g_settings_get_boolean(settings, "heap"));
    vp_click("Record 10 s");
    vp_see("Details");
    vp_see("Record 10 s");
    vp_settle();
    g_assert_true(shows_event("heap-live"));
    const VpProfile *profile = vp_workbench_get_selection(vp_workbench())->profile;
    g_assert_cmpuint(profile->events.at[0].frequency, ==, 100);
    vp_click("Functions");
    vp_click("Bytes");
    vp_until(vp_first_row_has("lose") && vp_first_row_has("128.0*MiB"));

    vp_press("ctrl+w");
    vp_see_dialog("Save the Recording?");
    vp_click("Discard");
    vp_see_main_window();
}

static void test_recording(void)
{
    vp_drive_fresh(record_a_command, "--robot", "local");
}

static void drive(gconstpointer script)
{
    int warnings = vp_warning_count();
    vp_drive_freshv(script, (const char *const[]){NULL});
    g_assert_cmpint(vp_warning_count(), ==, warnings);
}

int main(int argc, char **argv)
{
    vp_drive_init(&argc, &argv);
    g_test_add_data_func("/memory-page/leak", follow_the_leak, drive);
    g_test_add_data_func("/memory-page/page", read_the_page, drive);
    g_test_add_data_func("/memory-page/allocations", read_allocations, drive);
    g_test_add_data_func("/memory-page/live", follow_live, drive);
    g_test_add_data_func("/memory-page/compare", compare, drive);
    g_test_add_data_func("/memory-page/tick", look_at_a_tick, drive);
    g_test_add_data_func("/memory-page/unknown", know_nothing, drive);
    g_test_add_data_func("/memory-page/choice", choose_the_heap, drive);
    g_test_add_func("/memory-page/recording", test_recording);
    return g_test_run();
}
