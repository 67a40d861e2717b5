/* Whatever ends a recording early, what had arrived opens, and nothing is left running. */
#include "vp-record-job.h"
#include "vp-test-job.h"
#include "vp-test-relay.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/resource.h>

enum {
    ENOUGH_SAMPLES = 50
};

typedef struct {
    void (*happen)(gpointer data);
    gpointer data;
    guint64 samples_before; /* 0 until it has happened */
    guint snapshots;
} Mishap;

static void on_progress(const VpRecordProgress *progress, gpointer data)
{
    Mishap *mishap = data;
    if (!mishap->samples_before && mishap->snapshots && progress->samples >= ENOUGH_SAMPLES) {
        mishap->samples_before = progress->samples;
        mishap->happen(mishap->data);
    }
}

static void on_snapshot(const VpProfile *profile, gpointer data)
{
    ((Mishap *)data)->snapshots += profile->samples.len > 0;
}

/* Records without a duration, so only the mishap can end it. Returns the saved file's samples. */
static VpSelection *record_through(const char *address, Mishap mishap, GCancellable *stop,
                                   GCancellable *cancellable)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(VpRobot) robot = vp_robot_connect(address, NULL, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    VpRecordJob job = {
        .request = {.processes = (const char *const[]){"vic-engine", NULL}, .frequency_hz = 1000},
        .symbol_folders = (const char *const[]){vp_test_symbols(), NULL},
        .stop = stop,
        .progress = on_progress,
        .snapshot = on_snapshot,
        .data = &mishap,
    };
    struct rlimit file_size;
    g_assert_no_errno(getrlimit(RLIMIT_FSIZE, &file_size));
    g_autoptr(VpDocument) document = vp_record_job_run(&job, robot, cancellable, &error);
    g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &file_size));
    g_assert_no_error(error);
    g_assert_true(vp_document_is_unsaved(document));

    const char *path = vp_test_path("saved.vprof");
    g_assert_true(vp_document_save(document, path, NULL, NULL, NULL));
    VpSelection *selection = vp_test_open(path, NULL);
    g_assert_cmpuint(mishap.samples_before, >=, ENOUGH_SAMPLES);
    g_assert_cmpuint(selection->sample_count, >=, mishap.samples_before);
    g_assert_cmpuint(selection->sample_count, ==, vp_document_get_profile(document)->samples.len);
    g_assert_cmpuint(vp_test_find_function(selection->profile, "main"), !=, VP_NONE);
    return selection;
}

static void wait_for_the_recorder_to_go(void)
{
    vp_test_robot_do("n=0; while grep -q '^vicprof' /proc/[0-9]*/comm 2>/dev/null; do "
                     "n=$((n + 1)); [ $n -lt 300 ] || exit 1; sleep 0.1; done");
}

static void cancel(gpointer cancellable)
{
    g_cancellable_cancel(cancellable);
}

static void test_stop(void)
{
    g_autoptr(GCancellable) stop = g_cancellable_new();
    g_autoptr(VpSelection) selection =
        record_through(vp_test_robot_address(), (Mishap){cancel, stop}, stop, NULL);
    g_assert_false(vp_profile_has_notice(selection->profile, "cut-short"));
}

static void test_cancel(void)
{
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_autoptr(VpSelection) selection =
        record_through(vp_test_robot_address(), (Mishap){cancel, cancellable}, NULL, cancellable);
    g_assert_true(vp_profile_has_notice(selection->profile, "cut-short"));
    wait_for_the_recorder_to_go();
}

static void cut_inside_a_chunk(gpointer relay)
{
    vp_test_relay_cut_after(relay, 100);
}

static void test_link_drops(void)
{
    VpTestRelayOptions poor = {.delay_ms = 5, .max_piece = 700};
    g_autoptr(VpTestRelay) relay = vp_test_relay_new(vp_test_robot_address(), &poor);
    g_autoptr(VpSelection) selection = record_through(
        vp_test_relay_get_address(relay), (Mishap){cut_inside_a_chunk, relay}, NULL, NULL);
    g_assert_true(vp_profile_has_notice(selection->profile, "cut-short"));
    wait_for_the_recorder_to_go();
}

static void restart_target(gpointer unused)
{
    vp_test_robot_do("anki-service restart vic-engine");
}

static void test_target_exits(void)
{
    g_autoptr(VpSelection) selection =
        record_through(vp_test_robot_address(), (Mishap){restart_target}, NULL, NULL);
    g_assert_false(vp_profile_has_notice(selection->profile, "cut-short"));
}

/* A limit on the size of files fails writes just as a full disk does, and needs no root. */
static void fill_disk(gpointer unused)
{
    g_autofree char *folder =
        g_build_filename(g_get_user_state_dir(), "victor-profiler", "unsaved", NULL);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    g_autofree char *path = g_build_filename(folder, g_dir_read_name(dir), NULL);
    GStatBuf status;
    struct rlimit limit;
    g_assert_no_errno(g_stat(path, &status));
    g_assert_no_errno(getrlimit(RLIMIT_FSIZE, &limit));
    limit.rlim_cur = status.st_size + 100;
    g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &limit));
}

static void test_disk_fills(void)
{
    signal(SIGXFSZ, SIG_IGN);
    g_autoptr(VpSelection) selection =
        record_through(vp_test_robot_address(), (Mishap){fill_disk}, NULL, NULL);
    g_assert_true(vp_profile_has_notice(selection->profile, "cut-short"));
    wait_for_the_recorder_to_go();
}

static GSubprocess *start_recording(const char *path)
{
    return vp_test_start(VP_TEST_SILENT, vp_test_vicprof_path(), "record", "-s",
                         vp_test_robot_address(), "-d", "500", "-o", path);
}

static void wait_for_samples(guint recordings)
{
    g_autofree char *folder =
        g_build_filename(g_get_user_state_dir(), "victor-profiler", "unsaved", NULL);
    gint64 deadline = vp_deadline_in(120);
    for (guint ready = 0; ready < recordings; g_usleep(200 * 1000)) {
        g_assert_cmpint(g_get_monotonic_time(), <, deadline);
        g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
        ready = 0;
        for (const char *name; dir && (name = g_dir_read_name(dir));) {
            g_autofree char *path = g_build_filename(folder, name, NULL);
            g_autoptr(VpDocument) document = vp_document_open(path, NULL, NULL, NULL);
            ready += document && vp_document_get_profile(document)->samples.len >= ENOUGH_SAMPLES;
        }
    }
}

/* Two people record at once. One presses Ctrl-C, and the other's program is killed. */
static void test_interrupt_and_kill(void)
{
    const char *kept = vp_test_path("kept.vprof"), *recovered = vp_test_path("recovered.vprof");
    g_autoptr(GSubprocess) interrupted = start_recording(kept);
    g_autoptr(GSubprocess) killed = start_recording(vp_test_path("never.vprof"));
    wait_for_samples(2);
    g_auto(GStrv) while_running = vp_document_list_recoverable();
    g_assert_cmpuint(g_strv_length(while_running), ==, 0);
    g_autoptr(VpTestRun) clean = vp_test_vicprof("clean", "-s", vp_test_robot_address());
    g_assert_cmpint(clean->status, ==, 1);

    g_subprocess_force_exit(killed);
    g_assert_true(g_subprocess_wait(killed, NULL, NULL));
    g_subprocess_send_signal(interrupted, SIGINT);
    g_assert_true(g_subprocess_wait_check(interrupted, NULL, NULL));
    g_autoptr(VpSelection) first = vp_test_open(kept, NULL);
    g_assert_cmpuint(first->sample_count, >=, ENOUGH_SAMPLES);
    wait_for_the_recorder_to_go();

    g_auto(GStrv) left = vp_document_list_recoverable();
    g_assert_cmpuint(g_strv_length(left), ==, 1);
    g_autoptr(VpDocument) document = vp_document_open(left[0], NULL, NULL, NULL);
    g_assert_true(vp_document_is_unsaved(document));
    g_assert_true(vp_document_save(document, recovered, NULL, NULL, NULL));
    g_assert_false(g_file_test(left[0], G_FILE_TEST_EXISTS));
    g_autoptr(VpSelection) second = vp_test_open(recovered, NULL);
    g_assert_cmpuint(second->sample_count, >=, ENOUGH_SAMPLES);
    g_assert_true(vp_profile_has_notice(second->profile, "cut-short"));
}

static void reboot(gpointer unused)
{
    vp_test_robot_reset();
}

static void test_robot_reboots(void)
{
    g_autoptr(VpSelection) selection =
        record_through(vp_test_robot_address(), (Mishap){reboot}, NULL, NULL);
    g_assert_true(vp_profile_has_notice(selection->profile, "cut-short"));
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/mishaps/stop", test_stop);
    g_test_add_func("/mishaps/cancel", test_cancel);
    g_test_add_func("/mishaps/link-drops", test_link_drops);
    g_test_add_func("/mishaps/target-exits", test_target_exits);
    g_test_add_func("/mishaps/disk-fills", test_disk_fills);
    g_test_add_func("/mishaps/interrupt-and-kill", test_interrupt_and_kill);
    g_test_add_func("/mishaps/robot-reboots", test_robot_reboots);
    return g_test_run();
}
