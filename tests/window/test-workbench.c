/* The app's state and jobs, without a display. */
#include "vp-activity.h"
#include "vp-connection.h"
#include "vp-file-jobs.h"
#include "vp-record-plan.h"
#include "vp-sample.h"
#include "vp-settings.h"
#include "vp-test.h"
#include "vp-thinning.h"
#include "vp-worker.h"

typedef struct {
    int number;
    GAsyncQueue *gate;
} GatedJob;

static void wait_at_gate(gpointer job, GCancellable *cancellable)
{
    g_async_queue_pop(((GatedJob *)job)->gate);
}

static void note_number(gpointer delivered, gpointer job)
{
    g_string_append_printf(delivered, "%d", ((GatedJob *)job)->number);
}

static const VpWork gated_work = {wait_at_gate, note_number, g_free};

static void await_workers(void)
{
    while (vp_workers_are_busy())
        g_main_context_iteration(NULL, TRUE);
}

static void test_stale_results_are_dropped(void)
{
    g_autoptr(GString) delivered = g_string_new(NULL);
    g_autoptr(GAsyncQueue) gate = g_async_queue_new();
    g_autoptr(VpWorker) worker = vp_worker_new(&gated_work, delivered);
    for (int number = 1; number <= 3; number++)
        vp_worker_submit(worker, g_memdup2(&(GatedJob){number, gate}, sizeof(GatedJob)));
    for (int i = 0; i < 3; i++)
        g_async_queue_push(gate, gate);
    await_workers();
    g_assert_cmpstr(delivered->str, ==, "3");
    g_assert_cmpint(g_async_queue_length(gate), ==, 1); /* the second never ran */

    vp_worker_submit(worker, g_memdup2(&(GatedJob){4, gate}, sizeof(GatedJob)));
    g_clear_pointer(&worker, vp_worker_free);
    await_workers();
    g_assert_cmpstr(delivered->str, ==, "3");
}

static void settle(VpWorkbench *workbench)
{
    while (g_list_model_get_n_items(G_LIST_MODEL(vp_workbench_get_activities(workbench))) ||
           vp_workers_are_busy() || g_main_context_pending(NULL))
        g_main_context_iteration(NULL, TRUE);
}

static VpRecording *open_sample(VpWorkbench *workbench, const char *name, gboolean slow)
{
    vp_sample_write(vp_test_path(name), slow);
    vp_file_open(workbench, vp_test_path(name), VP_OPEN_TO_SHOW);
    settle(workbench);
    return vp_workbench_get_current(workbench);
}

static guint64 samples_on_show(VpWorkbench *workbench)
{
    settle(workbench);
    return vp_workbench_get_selection(workbench)->total.samples;
}

static void test_each_recording_keeps_its_filter(void)
{
    g_autoptr(VpWorkbench) workbench = g_object_new(VP_TYPE_WORKBENCH, NULL);
    VpRecording *first = open_sample(workbench, "first.vprof", FALSE);
    const VpProfile *profile = vp_recording_get_profile(first);
    vp_workbench_select_function(workbench, profile, vp_sample_function(profile, "Vision::detect"));
    vp_workbench_get_filter(workbench)->focus_function = g_strdup("Vision::run()");
    vp_workbench_apply_filter(workbench);
    g_assert_cmpuint(samples_on_show(workbench), ==, 300);

    VpRecording *second = open_sample(workbench, "second.vprof", TRUE);
    g_assert_cmpuint(samples_on_show(workbench), ==, 1700);
    profile = vp_recording_get_profile(second);
    g_assert_cmpuint(vp_workbench_find_function(workbench, profile), ==,
                     vp_sample_function(profile, "Vision::detect"));

    vp_file_close(workbench, second);
    g_assert_cmpuint(samples_on_show(workbench), ==, 300);
    g_assert_true(g_file_test(vp_test_path("second.vprof"), G_FILE_TEST_EXISTS));
}

static void test_the_last_snapshot_is_shown(void)
{
    g_autoptr(VpWorkbench) workbench = g_object_new(VP_TYPE_WORKBENCH, NULL);
    g_autoptr(VpRecording) recording = vp_recording_new("live");
    vp_workbench_add(workbench, recording);
    vp_workbench_set_current(workbench, recording);
    for (int i = 0; i < 3; i++) {
        g_autoptr(VpProfile) profile = vp_sample_new(i == 2);
        vp_recording_set_profile(recording, profile);
        vp_workbench_refresh(workbench, recording);
    }
    g_assert_cmpuint(samples_on_show(workbench), ==, 1700);
}

static void note_message(GString *messages, guint level, const char *text)
{
    g_string_append_printf(messages, "%u: %s\n", level, text);
}

static void test_failed_save_loses_nothing(void)
{
    g_autoptr(GString) messages = g_string_new(NULL);
    g_autoptr(VpWorkbench) workbench = g_object_new(VP_TYPE_WORKBENCH, NULL);
    g_signal_connect_swapped(workbench, "message", G_CALLBACK(note_message), messages);
    VpRecording *recording = open_sample(workbench, "first.vprof", FALSE);
    vp_file_save(workbench, recording, "/dev/null/second.vprof");
    settle(workbench);
    g_assert_true(g_pattern_match_simple("2: */dev/null/second.vprof*", messages->str));
    g_assert_cmpstr(vp_recording_get_title(recording), ==, "first.vprof");

    vp_file_save(workbench, recording, vp_test_path("second.vprof"));
    settle(workbench);
    g_assert_cmpstr(vp_recording_get_title(recording), ==, "second.vprof");
    g_autoptr(GSettings) next_run = vp_settings_new();
    g_auto(GStrv) recent = g_settings_get_strv(next_run, "recent-files");
    g_assert_cmpstrv(recent, ((const char *[]){vp_test_path("second.vprof"),
                                               vp_test_path("first.vprof"), NULL}));
}

static void test_originals_are_spared(void)
{
    g_autoptr(GString) messages = g_string_new(NULL);
    g_autoptr(VpWorkbench) workbench = g_object_new(VP_TYPE_WORKBENCH, NULL);
    g_signal_connect_swapped(workbench, "message", G_CALLBACK(note_message), messages);
    const char *path = vp_test_path("stacks.folded"), *alias = vp_test_path("alias");
    g_assert_true(g_file_set_contents(path, "b 1\na 2\n", -1, NULL));
    g_assert_no_errno(symlink(path, alias));
    vp_file_open(workbench, path, VP_OPEN_TO_SHOW);
    settle(workbench);

    vp_file_export(workbench, vp_export_format_for_name("svg"), &(VpPictureOptions){0}, alias);
    vp_file_save(workbench, vp_workbench_get_current(workbench), alias);
    settle(workbench);
    g_assert_true(g_pattern_match_simple("2: Will not write*\n2: Will not write*", messages->str));
    g_autofree char *text = vp_test_output("cat", path);
    g_assert_cmpstr(text, ==, "b 1\na 2\n");
}

static void test_an_export_waits_for_every_sample(void)
{
    g_autoptr(VpWorkbench) workbench = g_object_new(VP_TYPE_WORKBENCH, NULL);
    g_autoptr(VpRecording) recording = vp_recording_new("live");
    g_autoptr(VpProfile) thinned = vp_sample_new(FALSE), whole = vp_sample_new(TRUE);
    vp_profile_add_notice(thinned, VP_NOTICE_INFO, VP_NOTICE_THINNED, "Merged.");
    vp_recording_set_profile(recording, thinned);
    vp_workbench_set_current(workbench, recording);
    settle(workbench);

    const char *path = vp_test_path("live.vprof");
    vp_file_export(workbench, vp_export_format_for_path(path), &(VpPictureOptions){0}, path);
    vp_recording_set_profile(recording, thinned);
    g_assert_true(vp_recording_is_wanted_whole(recording));
    vp_recording_set_profile(recording, whole);
    g_assert_false(vp_recording_is_wanted_whole(recording));
    settle(workbench);
    g_autoptr(VpDocument) exported = vp_document_open(path, NULL, NULL, NULL);
    g_assert_cmpuint(vp_document_get_profile(exported)->samples.len, ==, whole->samples.len);
}

static void test_plan_events(void)
{
    g_autoptr(GSettings) settings = vp_settings_new();
    g_autoptr(VpRecordPlan) usual = vp_record_plan_new(settings, "vic-engine", NULL);
    g_assert_cmpstrv(usual->request.processes, ((const char *[]){"vic-engine", NULL}));
    g_assert_cmpfloat(usual->request.duration_s, ==, 10);
    g_assert_null(usual->request.events);

    g_settings_set_string(settings, "events", " cpu-clock, cs:k ,faults:u");
    g_autoptr(VpRecordPlan) user = vp_record_plan_new(settings, "1", NULL);
    g_assert_cmpstrv(user->request.events,
                     ((const char *[]){"cpu-clock:u", "cs:k", "faults:u", NULL}));

    vp_record_options_apply_remedy(settings, VP_REMEDY_INCLUDE_KERNEL, 0);
    vp_record_options_apply_remedy(settings, VP_REMEDY_LOWER_RATE, 1000);
    g_autoptr(VpRecordPlan) remedied = vp_record_plan_new(settings, "1", NULL);
    g_assert_cmpstrv(remedied->request.events,
                     ((const char *[]){"cpu-clock", "cs:k", "faults", NULL}));
    g_assert_cmpuint(remedied->request.frequency_hz, ==, 500);
}

static char *plan_arguments(GSettings *settings)
{
    g_autoptr(VpRecordPlan) plan = vp_record_plan_new(settings, "a", NULL);
    g_auto(GStrv) args = vp_record_request_to_args(&plan->request);
    return g_strjoinv(" ", args + 2);
}

/* Users' files hold these keys. */
static void test_plan_stored_settings(void)
{
    g_autoptr(GSettings) settings = vp_settings_new();
    g_autofree char *usual = plan_arguments(settings);
    g_assert_cmpstr(usual, ==, "--process=a --duration=10 --frequency=4000 --off-cpu-if-allowed");
    for (const char **key = (const char *[]){"wait", "large-stacks", "keep-cores-online", NULL};
         *key; key++)
        g_settings_set_boolean(settings, *key, TRUE);
    g_settings_set_boolean(settings, "off-cpu", FALSE);
    g_settings_set_uint(settings, "duration", 0);
    g_settings_set_uint(settings, "rate", 100000);
    g_settings_set_uint(settings, "cpu-ceiling", 7);
    g_autofree char *changed = plan_arguments(settings);
    g_assert_cmpstr(changed, ==,
                    "--process=a --frequency=100000 --stack-size=65528 "
                    "--keep-cores-online --cpu-ceiling=7");
}

static void assert_refused(GSettings *settings, const char *advice)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(vp_record_plan_new(settings, NULL, &error));
    vp_assert_contains(error->message, advice);
}

static void test_plan_heap(void)
{
    g_autoptr(GSettings) settings = vp_settings_new();
    g_settings_set_boolean(settings, "off-cpu", FALSE);
    g_settings_set_boolean(settings, "heap-real-time", TRUE);
    g_autofree char *without = plan_arguments(settings);
    g_assert_cmpstr(without, ==, "--process=a --duration=10 --frequency=4000");

    g_settings_set_boolean(settings, "heap", TRUE);
    g_autofree char *with = plan_arguments(settings);
    g_assert_cmpstr(with, ==, "--process=a --duration=10 --heap --heap-real-time");
    g_settings_set_uint(settings, "rate", 1000);
    g_autofree char *faster = plan_arguments(settings);
    vp_assert_contains(faster, "--frequency=1000 --heap");
    g_autoptr(VpRecordPlan) watch = vp_record_plan_new_watch(settings, "a", NULL);
    g_assert_cmpuint(watch->request.heap, ==, VP_HEAP_AUTOMATIC);
    g_assert_cmpuint(watch->request.frequency_hz, ==, 0);

    g_settings_set_enum(settings, "target", VP_TARGET_SYSTEM);
    assert_refused(settings, "switch Heap off");
}

static void test_plan_targets(void)
{
    g_autoptr(GSettings) settings = vp_settings_new();
    assert_refused(settings, "Choose the process");

    g_settings_set_enum(settings, "target", VP_TARGET_NAMES);
    assert_refused(settings, "Type the names");
    g_settings_set_string(settings, "process-names", "vic-anim, 42");
    g_settings_set_boolean(settings, "wait", TRUE);
    g_autoptr(VpRecordPlan) named = vp_record_plan_new(settings, NULL, NULL);
    g_assert_cmpstrv(named->request.processes, ((const char *[]){"vic-anim", "42", NULL}));
    g_assert_true(named->request.wait);

    g_settings_set_enum(settings, "target", VP_TARGET_COMMAND);
    g_settings_set_string(settings, "command", "/bin/ls 'a b");
    assert_refused(settings, "open quote");
    g_settings_set_string(settings, "command", "/bin/ls 'a b' $x");
    g_autoptr(VpRecordPlan) command = vp_record_plan_new(settings, "vic-engine", NULL);
    g_assert_cmpstrv(command->request.command, ((const char *[]){"/bin/ls", "a b", "$x", NULL}));
    g_assert_null(command->request.processes);
    g_assert_false(command->request.wait);
    g_assert_cmpstr(command->subject, ==, "ls");

    const char *const with_secrets[] = {"TOKEN=a/secret ls", "'ls --password secret'"};
    for (guint i = 0; i < G_N_ELEMENTS(with_secrets); i++) {
        g_settings_set_string(settings, "command", with_secrets[i]);
        g_autoptr(VpRecordPlan) plan = vp_record_plan_new(settings, NULL, NULL);
        g_assert_null(strstr(plan->subject, "secret"));
    }
}

static void test_process_selector(void)
{
    VpProcess list[] = {{7, .name = "vic-engine"},
                        {8, .name = "sh"},
                        {9, .name = "sh"},
                        {10, .name = "a,b"},
                        {11, .name = "123"}};
    const char *const expected[] = {"vic-engine", "8", "9", "10", "11"};
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(VpProcess));
    g_array_append_vals(processes, list, G_N_ELEMENTS(list));
    for (guint i = 0; i < processes->len; i++) {
        g_autofree char *selector = vp_process_selector(processes, i);
        g_assert_cmpstr(selector, ==, expected[i]);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/worker/stale-results-are-dropped", test_stale_results_are_dropped);
    g_test_add_func("/workbench/filter-per-recording", test_each_recording_keeps_its_filter);
    g_test_add_func("/workbench/last-snapshot", test_the_last_snapshot_is_shown);
    g_test_add_func("/workbench/failed-save", test_failed_save_loses_nothing);
    g_test_add_func("/workbench/export-while-recording", test_an_export_waits_for_every_sample);
    g_test_add_func("/plan/events", test_plan_events);
    g_test_add_func("/plan/stored-settings", test_plan_stored_settings);
    g_test_add_func("/plan/targets", test_plan_targets);
    g_test_add_func("/plan/heap", test_plan_heap);
    g_test_add_func("/plan/process-selector", test_process_selector);
    g_test_add_func("/workbench/originals-are-spared", test_originals_are_spared);
    return g_test_run();
}
