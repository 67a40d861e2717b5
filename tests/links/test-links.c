/* This computer, and the old adbd's stand-in over good and bad links. */
#include "link-checks.h"
#include "robot-checks.h"
#include "vp-command.h"
#include "vp-deploy.h"
#include "vp-shell-link.h"
#include "vp-test-listener.h"
#include "vp-test-relay.h"
#include "vp-test-server.h"
#include "vp-test.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

static void test_local(void)
{
    g_autoptr(VpLink) link = vp_shell_link_new_local();
    check_transfers(link, make_folder("far"), G_MAXSIZE);
    check_behaviour(link, make_folder("far"));

    g_autoptr(GError) error = NULL;
    const char *failing[] = {"sh", "-c", "yes | head -c 999999 >&2; echo why >&2; exit 3", NULL};
    g_assert_null(vp_link_output(link, failing, 100, VP_NO_DEADLINE, NULL, &error));
    g_assert_error(error, VP_COMMAND_ERROR, 3);
    g_assert_true(g_str_has_suffix(error->message, "why"));
    g_assert_cmpuint(strlen(error->message), <, 5000);
}

static void test_local_job(void)
{
    g_autoptr(VpRobot) robot = connect_robot("local", NULL);
    if (vp_test_can_record())
        check_whole_job(robot);
}

/* A terminal sends Ctrl-C to its whole foreground process group, so the recorder must be in
 * another. */
static void test_local_recorder_has_own_group(void)
{
    if (!vp_test_can_record())
        return;
    g_autoptr(VpRobot) robot = connect_robot("local", NULL);
    g_autofree char *printed = record_output(robot, "cut -d' ' -f5 /proc/$PPID/stat");
    gint64 recorders_group = g_ascii_strtoll(printed, NULL, 10);
    g_assert_cmpint(recorders_group, >, 0);
    g_assert_cmpint(recorders_group, !=, getpgrp());
}

static void test_old_adbd(void)
{
    g_autoptr(VpTestServer) adbd = vp_test_server_new_old_adbd(NULL);
    g_autoptr(VpLink) link = connect_link(vp_test_server_get_address(adbd), NULL);
    check_transfers(link, make_folder("far"), G_MAXSIZE);
    check_behaviour(link, make_folder("far"));
}

static void test_old_adbd_job(void)
{
    g_autoptr(VpTestServer) adbd = vp_test_server_new_old_adbd(NULL);
    g_autoptr(VpRobot) robot = connect_robot(vp_test_server_get_address(adbd), NULL);
    if (vp_test_can_record())
        check_whole_job(robot);
}

/* The command's output leaves the daemon more than a heartbeat's interval of work when it ends. */
static void test_old_adbd_gets_the_tail(void)
{
    if (!vp_test_can_record())
        return;
    g_autoptr(VpTestServer) adbd = vp_test_server_new_old_adbd(NULL);
    g_autoptr(VpRobot) direct = connect_robot(vp_test_server_get_address(adbd), NULL);
    g_array_unref(vp_robot_list_processes(direct, VP_NO_DEADLINE, NULL, NULL)); /* to deploy */
    g_autoptr(VpTestRelay) relay = vp_test_relay_new(
        vp_test_server_get_address(adbd), &(VpTestRelayOptions){.bytes_per_second = 30000});
    g_autoptr(VpRobot) robot = connect_robot(vp_test_relay_get_address(relay), NULL);
    const VpRecordRequest request = {
        .command = (const char *[]){"head", "-c", "60000", "/dev/zero", NULL}, .frequency_hz = 10};
    g_autoptr(VpRecordSession) session =
        vp_robot_record(robot, &request, VP_NO_DEADLINE, NULL, NULL);
    g_autoptr(GString) received = g_string_new(NULL);
    g_assert_cmpint(read_to_end(session, received, NULL), ==, VP_SESSION_ENDED);
    g_assert_cmpuint(received->len, >, 60000);
    finish_recording(session, received);
}

static void test_bad_link(gconstpointer options)
{
    g_autoptr(VpTestServer) adbd = vp_test_server_new_old_adbd(NULL);
    g_autoptr(VpTestRelay) relay = vp_test_relay_new(vp_test_server_get_address(adbd), options);
    g_autoptr(VpLink) link = connect_link(vp_test_relay_get_address(relay), NULL);
    gint64 start = g_get_monotonic_time();
    check_transfers(link, make_folder("far"), 4097);

    guint rate = ((const VpTestRelayOptions *)options)->bytes_per_second;
    g_assert_cmpuint(vp_test_relay_count_from_target(relay), >, 6 * 4000);
    if (rate)
        g_assert_cmpint(g_get_monotonic_time() - start, >=,
                        vp_test_relay_count_from_target(relay) * G_USEC_PER_SEC / rate);
}

static void test_cut_anywhere(void)
{
    g_autoptr(VpTestServer) adbd = vp_test_server_new_old_adbd(NULL);
    g_autoptr(VpTestRelay) relay = vp_test_relay_new(vp_test_server_get_address(adbd), NULL);
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autofree char *text = g_strnfill(20000, 'x');
    const char *original = vp_test_path("original");
    g_autoptr(GOutputStream) copy = g_memory_output_stream_new_resizable();
    write_file(original, text);
    for (int i = 0; i < 20; i++) {
        g_autoptr(VpRobot) robot = connect_robot(vp_test_relay_get_address(relay), NULL);
        vp_test_relay_cut_after(relay, g_rand_int_range(rand, 0, i % 2 ? 100 : 20000));
        g_autoptr(GError) error = NULL;
        vp_robot_pull(robot, original, &(VpDownload){copy, 20000}, VP_NO_DEADLINE, NULL, &error);
        g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED);
    }
}

static void test_wrong_address(void)
{
    g_autoptr(VpTestListener) closed = vp_test_listener_new_closed();
    g_autoptr(GError) error = fail_to_connect(vp_test_listener_get_address(closed), NULL);
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CONNECTION_REFUSED);
    vp_assert_contains(error->message, vp_test_listener_get_address(closed));
    vp_assert_contains(error->message, "ssh://127.0.0.1");
    vp_assert_contains(error->message, "setprop service.adb.tcp.port 5555");
}

static void unplug_at_approval(const char *message, gpointer adbd)
{
    vp_assert_contains(message, "Waiting for approval");
    vp_test_server_free(adbd);
}

static void test_key_not_approved(void)
{
    VpTestServer *adbd = vp_test_server_new_old_adbd("--keys", vp_test_path("keys"), NULL);
    g_autofree char *address = g_strdup(vp_test_server_get_address(adbd));
    g_autoptr(GError) error = fail_to_connect(
        address, &(VpConnectOptions){.status = unplug_at_approval, .user_data = adbd});
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED);
    vp_assert_contains(error->message, "accept the key on the device");
}

static VpRecordSession *start_script(VpLink *link, const char *script, double patience_s)
{
    VpStream *stream =
        vp_link_run(link, (const char *[]){"sh", "-c", script, NULL}, VP_NO_DEADLINE, NULL, NULL);
    return vp_record_session_new(stream, patience_s, link, (GDestroyNotify)vp_link_free);
}

static void test_heartbeats(void)
{
    g_autoptr(VpRecordSession) session =
        start_script(vp_shell_link_new_local(), "dd bs=1 count=2", 120);
    g_autoptr(GString) received = g_string_new(NULL);
    g_assert_cmpint(read_to_end(session, received, NULL), ==, VP_SESSION_ENDED);
    g_assert_cmpstr(received->str, ==, "hh");
}

static void test_silent_link(void)
{
    g_autoptr(VpTestServer) adbd = vp_test_server_new_old_adbd(NULL);
    g_autoptr(VpTestRelay) relay = vp_test_relay_new(vp_test_server_get_address(adbd), NULL);
    g_autoptr(VpRecordSession) session =
        start_script(connect_link(vp_test_relay_get_address(relay), NULL), "yes", 0.3);
    vp_test_relay_set_stalled(relay, TRUE);
    g_autoptr(GString) received = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    g_assert_cmpint(read_to_end(session, received, &error), ==, VP_SESSION_FAILED);
    vp_assert_contains(error->message, "silent");
}

static void test_recorder_that_does_not_start(void)
{
    g_autoptr(VpRecordSession) session =
        start_script(vp_shell_link_new_local(), "echo bad format >&2; exit 126", 120);
    g_autoptr(GString) received = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    g_assert_cmpint(read_to_end(session, received, &error), ==, VP_SESSION_FAILED);
    vp_assert_contains(error->message, "did not start: bad format");
}

/* On a robot whose dd prints a login banner and then this header. */
static char *choose_recorder(guint8 byte_order, guint16 machine, gsize size, GError **error)
{
    const Elf32_Ehdr header = {{ELFMAG0, 'E', 'L', 'F', ELFCLASS32, byte_order}, ET_EXEC, machine};
    g_assert_true(g_file_set_contents(vp_test_path("sh"), (const char *)&header, size, NULL));
    write_file(vp_test_path("bin/dd"), "#!/bin/sh\necho Welcome; cat ~/sh\n");
    g_autofree char *path = g_strconcat(vp_test_path("bin"), ":/usr/bin:/bin", NULL);
    g_autoptr(VpTestServer) adbd = vp_test_server_new_old_adbd("--path", path, NULL);
    g_autoptr(VpLink) link = connect_link(vp_test_server_get_address(adbd), NULL);
    return vp_deploy_choose_recorder(link, VP_NO_DEADLINE, NULL, error);
}

static void check_cpu_refused(guint8 byte_order, guint16 machine, gsize size, const char *reason)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(choose_recorder(byte_order, machine, size, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED);
    vp_assert_contains(error->message, reason);
}

static void test_choice_of_recorder(void)
{
    g_autofree char *arm = choose_recorder(ELFDATA2LSB, EM_ARM, 20, NULL);
    vp_assert_contains(arm, "cross/vicprof-record-armv7");
    check_cpu_refused(ELFDATA2LSB, EM_RISCV, 20, "RISC-V");
#ifdef __x86_64__
    check_cpu_refused(ELFDATA2LSB, EM_AARCH64, 20, "64-bit ARM");
#endif
    check_cpu_refused(ELFDATA2MSB, EM_ARM, 20, "big-endian");
    check_cpu_refused(ELFDATA2LSB, EM_ARM, 19, "not a Linux program");
}

int main(int argc, char **argv)
{
    static const VpTestRelayOptions split = {.max_piece = 7};
    static const VpTestRelayOptions slow = {.delay_ms = 2, .bytes_per_second = 50000};
    vp_test_init(&argc, &argv);
    g_test_add_func("/local/link", test_local);
    g_test_add_func("/local/job", test_local_job);
    g_test_add_func("/local/recorder-has-own-group", test_local_recorder_has_own_group);
    g_test_add_func("/old-adbd/link", test_old_adbd);
    g_test_add_func("/old-adbd/job", test_old_adbd_job);
    g_test_add_func("/old-adbd/gets-the-tail", test_old_adbd_gets_the_tail);
    g_test_add_data_func("/old-adbd/split", &split, test_bad_link);
    g_test_add_data_func("/old-adbd/slow", &slow, test_bad_link);
    g_test_add_func("/old-adbd/cut-anywhere", test_cut_anywhere);
    g_test_add_func("/old-adbd/wrong-address", test_wrong_address);
    g_test_add_func("/old-adbd/key-not-approved", test_key_not_approved);
    g_test_add_func("/session/heartbeats", test_heartbeats);
    g_test_add_func("/session/silent-link", test_silent_link);
    g_test_add_func("/session/recorder-that-does-not-start", test_recorder_that_does_not_start);
    g_test_add_func("/deploy/choice-of-recorder", test_choice_of_recorder);
    return g_test_run();
}
