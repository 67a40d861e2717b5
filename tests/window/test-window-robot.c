/* Recording the virtual robot from the real window, by pointer and keys. */
#include "vp-code-view.h"
#include "vp-flame-view-private.h"
#include "vp-test-listener.h"
#include "vp-test-robot.h"
#include "vp-test-server.h"
#include "vp-window-checks.h"

static char *sources;

static void add_robot(const char *address, const char *key_file)
{
    vp_click("Robot");
    vp_click("Add robot…");
    vp_see_dialog("Add Robot");
    vp_type(address);
    if (key_file) {
        vp_click("Choose Key File");
        vp_answer_chooser("Choose the Robot's SSH Key", key_file);
        vp_see_dialog("Add Robot");
    }
    vp_click("Connect");
}

static gboolean has_function(const char *pattern)
{
    const VpSelection *selection = vp_workbench_get_selection(vp_workbench());
    for (guint32 i = 0; selection && i < selection->profile->functions.len; i++) {
        if (g_pattern_match_simple(pattern, selection->profile->functions.at[i].name))
            return TRUE;
    }
    return FALSE;
}

static gboolean has_thread(const char *name)
{
    const VpProfile *profile = vp_workbench_get_selection(vp_workbench())->profile;
    for (guint32 i = 0; i < profile->threads.len; i++) {
        if (g_str_equal(profile->threads.at[i].name, name))
            return TRUE;
    }
    return FALSE;
}

/* Up the middle from the bottom, until a click meets a function. */
static void zoom_by_click(void)
{
    VpFlameView *view = vp_see_type(VP_TYPE_FLAME_VIEW);
    for (int percent = 92; percent > 10 && !*vp_selected_function(); percent -= 3)
        vp_click_at(view, 0.5, percent / 100.0, VP_LEFT);
    vp_until(*vp_selected_function() && view->viewport->zoom != 0);
    vp_press("Escape");
    vp_until(view->viewport->zoom == 0);
}

static gboolean shows_thumb_code_of_line(void)
{
    GtkWidget *heading = vp_find("Thumb code");
    if (!heading)
        return FALSE;
    GtkWidget *assembly = gtk_widget_get_ancestor(heading, VP_TYPE_CODE_VIEW);
    guint line = vp_code_view_get_source_line(VP_CODE_VIEW(assembly));
    return line && line == vp_code_view_get_source_line(vp_find_type(VP_TYPE_CODE_VIEW));
}

static void read_hottest_line(void)
{
    vp_click("Functions");
    vp_press("ctrl+f");
    vp_type("IsInCollision");
    vp_until(vp_first_row_has("*IsInCollision")); /* or the row may move from under the pointer */
    vp_settle();
    vp_click("Anki::Vector::LatticeEnvironment::IsInCollision");
    vp_press("Return");
    vp_until(vp_cursor_line_is("*the hottest line*"));
    vp_click("Disassembly");
    vp_until(shows_thumb_code_of_line());
}

static double share_on_show(const char *name, gboolean with_inlined_code)
{
    const VpSelection *selection = vp_workbench_get_selection(vp_workbench());
    VpCost cost = {0};
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        guint32 stack = bucket->stack;
        while (with_inlined_code && selection->profile->calls[stack].inlined)
            stack = vp_selection_caller(selection, stack);
        if (strstr(vp_profile_stack_function(selection->profile, stack)->name, name))
            vp_cost_add(&cost, bucket->cost);
    }
    return 100 * vp_cost_share(cost, selection->total);
}

static void run_offered_command(void)
{
    vp_see("Exported it's a \"job\".data, with its binaries in *");
    vp_click("Copy Command");
    vp_until(!vp_find("Copy Command"));
    g_auto(GValue) line = G_VALUE_INIT;
    g_value_init(&line, G_TYPE_STRING);
    GdkClipboard *clipboard = gtk_widget_get_clipboard(GTK_WIDGET(vp_window()));
    g_assert_true(
        gdk_content_provider_get_value(gdk_clipboard_get_content(clipboard), &line, NULL));
    g_autofree char *seen =
        vp_test_output(g_test_get_filename(G_TEST_DIST, "tests/export/open-in-viewers", NULL),
                       g_value_get_string(&line));
    const char *viewers[] = {"perf", "hotspot"};
    for (guint i = 0; i < G_N_ELEMENTS(viewers); i++) {
        g_autofree char *row =
            g_strdup_printf("%s %.2f Anki::Vector::LatticeEnvironment::IsInCollision", viewers[i],
                            share_on_show("::IsInCollision(", g_str_equal(viewers[i], "perf")));
        vp_assert_contains(seen, row);
    }
    /* Neither an inlined function after a call, nor a library without names. */
    vp_assert_contains(seen, "Robot::Update();Anki::Vector::PathComponent::UpdateDependent(Anki::"
                             "Pose3d const&);Anki::Vector::XYPlanner::ComputePath();");
    vp_assert_contains(seen, ";Anki::Pose3d::GetWithRespectTo(");
}

static void check_exports(void)
{
    g_autofree char *svg_path = vp_export_as("Interactive flame graph*", "job.svg");
    g_free(vp_test_output("xmllint", "--noout", "--huge", svg_path));
    g_autofree char *svg = vp_test_read_file(svg_path);
    vp_assert_contains(svg, "IsInCollision");

    g_autofree char *perf_path = vp_export_as("Linux perf.data…", "it's a \"job\".data");
    run_offered_command();
    g_autofree char *script =
        vp_test_output("perf", "script", "-i", perf_path, "-F", "event,ip,dso", "-G");
    g_auto(GStrv) lines = g_strsplit(script, "\n", -1);
    guint64 samples = 0;
    /* What a busy computer left unsampled is written as further samples. */
    for (char **line = lines; *line; line++)
        samples += **line && !strstr(*line, "[unsampled]") && !strstr(*line, "off-cpu:");
    g_assert_cmpuint(samples, ==, vp_samples_on_show());
}

static void do_whole_job(void)
{
    add_robot(vp_test_robot_address(), NULL);
    vp_see_main_window();
    vp_click("Process");
    vp_see("*% CPU · pid *");
    vp_type("engine");
    vp_until(!vp_find("vic-anim"));
    vp_press("Return");

    vp_click("Record 10 s");
    vp_until(vp_samples_on_show() > 0);
    vp_see("Record 10 s");
    vp_settle();
    vp_see("* samples in * s*"); /* a busy computer adds the share that is unsampled */
    g_assert_cmpfloat(vp_workbench_get_selection(vp_workbench())->duration_ns, >, 9e9);

    /* The robot's programs are stripped, and the trust report has the remedy. */
    g_assert_false(has_function("*IsInCollision*"));
    vp_click("Show the trust report");
    vp_click("Add Symbol Folder…");
    g_autofree char *symbols = vp_test_robot_folder("symbols");
    vp_answer_chooser("Add a Symbol Folder", symbols);
    vp_see_main_window();
    vp_until(has_function("Anki::Vector::LatticeEnvironment::IsInCollision() const"));

    /* Nobody asked for thread states, and they explain the demo's convoy. */
    vp_click("Late Ticks");
    vp_click("EventLogger held it in *FlushToFlash");
    vp_see("EventLogger, which held the lock");
    vp_click("Show All");

    vp_click("Flame Graph");
    vp_settle();
    zoom_by_click();
    read_hottest_line();
    check_exports();

    g_autofree char *path = vp_home_path("job.vprof");
    vp_click("Save");
    vp_answer_chooser("Save the Recording", path);
    vp_see_main_window();
    vp_see("job.vprof");
    vp_press("ctrl+q");
    vp_until(!vp_window());
}

static void reopen_job(void)
{
    vp_see("Record 10 s"); /* the robot is remembered */
    g_assert_null(vp_find("Recover"));
    vp_click("job.vprof");
    vp_until(has_function("*IsInCollision*"));
}

static void test_whole_job(void)
{
    vp_test_robot_address();
    vp_drive_fresh(do_whole_job, "--source", sources);
    vp_drive_again(reopen_job, NULL);
}

static void record_until_stopped(void)
{
    /* The emulated robot must keep up with its link, however busy this computer is. */
    g_settings_set_uint(vp_workbench_get_settings(vp_workbench()), "rate", 500);
    vp_click_at(gtk_widget_get_first_child(vp_see_type(GTK_TYPE_SPIN_BUTTON)), 0.5, 0.5, VP_LEFT);
    vp_press("ctrl+a");
    vp_type("0");
    vp_press("Return");
    vp_click("Record");
    vp_see("Recording *: * samples");
    vp_until(vp_samples_on_show() > 0);
    guint64 so_far = vp_samples_on_show();
    vp_until(vp_samples_on_show() > so_far);
}

static void close_while_recording(void)
{
    vp_see("vic-engine");
    record_until_stopped();
    vp_press("ctrl+q");
    vp_see_dialog("Save the Recording?");
    vp_click("Keep");
    vp_until(!vp_window());
}

static void recover_and_discard(void)
{
    vp_click("Recover");
    vp_until(vp_samples_on_show() > 0);
    vp_settle();
    vp_press("ctrl+q");
    vp_see_dialog("Save the Recording?");
    vp_click("Cancel");
    vp_see_main_window();
    vp_press("ctrl+w");
    vp_see_dialog("Save the Recording?");
    vp_click("Discard");
    vp_see("See Where the Time Goes");
    g_auto(GStrv) left = vp_document_list_recoverable();
    g_assert_cmpuint(g_strv_length(left), ==, 0);
}

static void test_nothing_lost_on_close(void)
{
    vp_drive_fresh(close_while_recording, "--robot", vp_test_robot_address());
    vp_drive_again(recover_and_discard, NULL);
}

static void record_over_ssh(void)
{
    g_autofree char *key = vp_test_robot_file("id_ed25519");
    g_autofree char *known = vp_test_robot_file("known_hosts");
    g_autofree char *listing = vp_test_output("ssh-keygen", "-lf", known);
    g_auto(GStrv) words = g_strsplit(listing, " ", 3);
    g_autofree char *fingerprint = g_strdup_printf("*%s*", words[1]);

    add_robot(vp_test_robot_ssh_address(), key);
    vp_see_dialog("Trust This Robot?");
    vp_see(fingerprint);
    vp_click("Trust");
    vp_see_main_window();
    vp_see("Record 10 s");

    vp_click("Options");
    vp_click("Processes by name or pid");
    vp_press("Escape");
    vp_click("vic-engine, vic-anim");
    vp_type("no-such-thing");
    vp_press("Return");
    vp_see("*no-such-thing*.");
    vp_see("See Where the Time Goes");

    vp_click("vic-engine, vic-anim");
    vp_press("ctrl+a");
    vp_type("vic-anim, vic-robot");
    record_until_stopped();
    vp_click("Stop");
    vp_see("Record");
    g_assert_true(vp_recording_is_unsaved(vp_workbench_get_current(vp_workbench())));

    g_autofree char *path = vp_home_path("system.vprof");
    vp_press("ctrl+q");
    vp_see_dialog("Save the Recording?");
    vp_click("Save…");
    vp_answer_chooser("Save the Recording", path);
    vp_until(!vp_window());
    g_autoptr(VpDocument) saved = vp_document_open(path, &(VpOpenOptions){0}, NULL, NULL);
    g_assert_cmpuint(vp_document_get_profile(saved)->samples.len, >, 0);
}

static void test_ssh(void)
{
    vp_test_robot_address();
    vp_drive_fresh(record_over_ssh, NULL);
}

static void record_whole_system(void)
{
    vp_see("vic-engine");
    vp_click("Options");
    vp_click("The whole system");
    vp_press("Escape");
    vp_see("Whole system");
    record_until_stopped();
    vp_until(has_thread("vic-engine") && has_thread("vic-anim"));
    vp_click("Stop");
    vp_see("Record");
    vp_press("ctrl+q");
    vp_see_dialog("Save the Recording?");
    vp_click("Discard");
    vp_until(!vp_window());
}

static void test_whole_system(void)
{
    vp_drive_fresh(record_whole_system, "--robot", vp_test_robot_address());
}

static void wait_for_approval(void)
{
    vp_see("Waiting for approval*");
    g_assert_null(vp_find("Record 10 s"));
}

static void test_approval(void)
{
    g_autoptr(VpTestServer) adbd =
        vp_test_server_new_old_adbd("--keys", vp_test_path("keys"), NULL);
    vp_drive_fresh(wait_for_approval, "--robot", vp_test_server_get_address(adbd));
}

static void meet_wrong_address(void)
{
    vp_see("*setprop service.adb.tcp.port*");
    vp_see("Not connected");
    g_assert_null(vp_find("Record 10 s"));
}

static void test_wrong_address(void)
{
    g_autoptr(VpTestListener) closed = vp_test_listener_new_closed();
    vp_drive_fresh(meet_wrong_address, "--robot", vp_test_listener_get_address(closed));
}

int main(int argc, char **argv)
{
    vp_drive_init(&argc, &argv);
    sources = g_test_build_filename(G_TEST_DIST, "tests", "virtual-robot", "demo", NULL);
    g_test_add_func("/window/whole-job", test_whole_job);
    g_test_add_func("/window/nothing-lost-on-close", test_nothing_lost_on_close);
    g_test_add_func("/window/ssh", test_ssh);
    g_test_add_func("/window/whole-system", test_whole_system);
    g_test_add_func("/window/approval", test_approval);
    g_test_add_func("/window/wrong-address", test_wrong_address);
    return g_test_run();
}
