/* The virtual robot: the real adbd over TCP and USB, dropbear, and deploying where every writable
 * mount is noexec. */
#include "link-checks.h"
#include "robot-checks.h"
#include "vp-command.h"
#include "vp-deploy.h"
#include "vp-test-relay.h"
#include "vp-test-robot.h"

#define MOUNT_POINT "/run/victor-profiler"

/* The robot boots here, with the USB client on board. */
static void test_boot(void)
{
    g_autofree char *headers = vp_test_robot_folder(
        "packages", "armhf", "--no-deps", "libglib2.0-dev", "libusb-1.0-0-dev", "libssl-dev");
    g_autofree char *libraries =
        vp_test_robot_folder("packages", "armhf", "libglib2.0-0", "libusb-1.0-0", "libssl3");
    const char *folder = vp_test_path("usb");
    g_free(vp_test_output(g_test_get_filename(G_TEST_DIST, "tests/links/usb/build", NULL), folder,
                          headers, libraries,
                          g_test_get_filename(G_TEST_BUILT, "cross/vicprof-record-armv7", NULL)));
    g_autofree char *overlay = g_strconcat(folder, ":/opt/usb", NULL);
    vp_test_robot_configure("--idle", "--overlay", overlay);
    vp_test_robot_do("mkdir /data/tcp /data/usb && /opt/usb/gadget plug");
}

static char *describe_robot(void)
{
    return vp_test_robot_output("cat /proc/mounts; ls -A / /run /tmp /data /dev/shm ~");
}

static void test_adbd(void)
{
    g_autoptr(VpLink) link = connect_link(vp_test_robot_address(), NULL);
    check_transfers(link, "/data/tcp", G_MAXSIZE);
    check_behaviour(link, "/data/tcp");

    g_autoptr(GError) error = NULL;
    const char *failing[] = {"sh", "-c", "echo why >&2; exit 3", NULL};
    g_assert_null(vp_link_output(link, failing, 100, VP_NO_DEADLINE, NULL, &error));
    g_assert_error(error, VP_COMMAND_ERROR, 3);
    g_assert_cmpstr(error->message, ==, "why");
}

static gboolean accept_key(const char *host, const char *fingerprint, gpointer questions)
{
    if (questions)
        ++*(guint *)questions;
    return TRUE;
}

static void test_job(gconstpointer by_ssh)
{
    g_autofree char *before = describe_robot();
    g_autofree char *key = vp_test_robot_file("id_ed25519");
    g_autoptr(VpRobot) robot =
        connect_robot(by_ssh ? vp_test_robot_ssh_address() : vp_test_robot_address(),
                      &(VpConnectOptions){key, accept_key});
    check_whole_job(robot);
    g_autofree char *after = describe_robot();
    g_assert_cmpstr(after, ==, before);
    g_assert_true(vp_robot_clean(robot, VP_NO_DEADLINE, NULL, NULL));
}

/* How many bytes it took to list the processes. */
static guint64 list_through(VpRobot *robot, VpTestRelay *relay)
{
    guint64 before = vp_test_relay_count_to_target(relay);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) processes = vp_robot_list_processes(robot, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    return vp_test_relay_count_to_target(relay) - before;
}

static void test_deploy_only_when_different(void)
{
    const guint64 no_upload = 10000;
    g_autoptr(VpTestRelay) relay = vp_test_relay_new(vp_test_robot_address(), NULL);
    g_autoptr(VpRobot) robot = connect_robot(vp_test_relay_get_address(relay), NULL);
    g_assert_cmpuint(list_through(robot, relay), >, no_upload);
    g_assert_cmpuint(list_through(robot, relay), <, no_upload);
    vp_test_robot_do("echo damage >>" MOUNT_POINT "/vicprof-record");
    g_assert_cmpuint(list_through(robot, relay), >, no_upload);

    vp_test_robot_expect("stat -Lc '%a %u' " MOUNT_POINT " " MOUNT_POINT "/vicprof-record",
                         "700 0\n700 0");
    vp_test_robot_do("grep ' /data .*noexec' /proc/mounts");
    g_assert_true(vp_robot_clean(robot, VP_NO_DEADLINE, NULL, NULL));
}

static gpointer deploy_and_run_version(gpointer number)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(VpLink) link = connect_link(vp_test_robot_address(), NULL);
    g_autofree char *script = g_strdup_printf("#!/bin/sh\necho %d\n", GPOINTER_TO_INT(number));
    g_autoptr(GBytes) program = g_bytes_new(script, strlen(script));
    g_autofree char *path = vp_deploy(link, program, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    g_autofree char *output = run_script(link, "\"$1\"", path);
    g_assert_cmpint(g_ascii_strtoll(output, NULL, 10), ==, GPOINTER_TO_INT(number));
    return NULL;
}

static void test_several_people(void)
{
    GThread *people[4];
    for (guint i = 0; i < G_N_ELEMENTS(people); i++)
        people[i] = g_thread_new(NULL, deploy_and_run_version, GINT_TO_POINTER(1 + i % 2));
    for (guint i = 0; i < G_N_ELEMENTS(people); i++)
        g_thread_join(people[i]);
    vp_test_robot_expect("grep -c victor-profiler /proc/mounts", "1");

    g_autoptr(VpRobot) one = connect_robot(vp_test_robot_address(), NULL);
    g_autoptr(VpRobot) other = connect_robot(vp_test_robot_address(), NULL);
    g_autoptr(GString) ones = g_string_new(NULL);
    g_autoptr(GString) others = g_string_new(NULL);
    g_autoptr(VpRecordSession) first = start_recording(one, ones);
    g_autoptr(VpRecordSession) second = start_recording(other, others);
    for (int version = 3; version < 7; version++)
        deploy_and_run_version(GINT_TO_POINTER(version));
    vp_test_robot_expect("ls " MOUNT_POINT " | grep -c vicprof-record-", "4");
    /* The recorder was pruned as it ran. Its next use brings it back. */
    g_array_unref(vp_robot_list_processes(one, VP_NO_DEADLINE, NULL, NULL));
    g_autoptr(GError) error = NULL;
    vp_robot_clean(one, VP_NO_DEADLINE, NULL, &error);
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_BUSY);
    finish_recording(first, ones);
    finish_recording(second, others);
    g_assert_true(vp_robot_clean(one, VP_NO_DEADLINE, NULL, NULL));
}

static VpStream *start_script(VpLink *link, const char *script)
{
    g_autoptr(GError) error = NULL;
    const char *argv[] = {"sh", "-c", script, NULL};
    VpStream *stream = vp_link_run(link, argv, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    return stream;
}

/* A round trip takes 0.4 s, so a command that ends 0.6 s after its start does so between the next
 * one's two requests. On a connection that they share, dropbear then drops both and all others. */
static void test_command_ends_as_next_starts(void)
{
    g_autoptr(VpTestRelay) relay = vp_test_relay_new(strchr(vp_test_robot_ssh_address(), '@') + 1,
                                                     &(VpTestRelayOptions){.delay_ms = 200});
    g_autofree char *address = g_strconcat("ssh://root@", vp_test_relay_get_address(relay), NULL);
    g_autofree char *key = vp_test_robot_file("id_ed25519");
    g_autoptr(VpLink) link = connect_link(address, &(VpConnectOptions){key, accept_key});

    /* It ends all the same if nobody waits for it. */
    vp_stream_free(start_script(link, "exec sleep 0.6"));
    g_autoptr(VpStream) lasting = start_script(link, "exec cat");
    g_autoptr(VpStream) ending = start_script(link, "exec sleep 0.6");
    g_autofree char *runs = run_script(link, "echo once >>/tmp/runs; cat /tmp/runs; rm /tmp/runs");
    g_assert_cmpstr(runs, ==, "once\n");

    char echo = 0;
    g_assert_true(vp_stream_write(lasting, "x", 1, VP_NO_DEADLINE, NULL, NULL));
    g_assert_true(vp_stream_read_exactly(lasting, &echo, 1, VP_NO_DEADLINE, NULL, NULL));
    g_assert_cmpint(echo, ==, 'x');
}

/* A login is dear to the robot, and is not repeated for commands that come one after the other. */
static void test_connection_is_kept(void)
{
    g_autofree char *key = vp_test_robot_file("id_ed25519");
    g_autoptr(VpLink) link =
        connect_link(vp_test_robot_ssh_address(), &(VpConnectOptions){key, accept_key});
    g_autofree char *first = run_script(link, "echo $PPID");
    const char *failing[] = {"false", NULL};
    g_assert_null(vp_link_output(link, failing, 100, VP_NO_DEADLINE, NULL, NULL));
    g_autofree char *last = run_script(link, "echo $PPID");
    g_assert_cmpstr(last, ==, first);

    /* As dropbear's idle timeout does. */
    vp_test_robot_do("kill %s && sleep 1", g_strchomp(first));
    g_autofree char *later = run_script(link, "echo here");
    g_assert_cmpstr(later, ==, "here\n");
}

/* Where ssh cannot store the host's key, later logins take the one that was accepted, and no other.
 */
static void test_host_key_of_later_logins(void)
{
    write_file(vp_test_path(".ssh/config"), "UserKnownHostsFile /dev/null\n");
    g_autofree char *key = vp_test_robot_file("id_ed25519");
    guint questions = 0;
    g_autoptr(VpLink) link = connect_link(
        vp_test_robot_ssh_address(), &(VpConnectOptions){key, accept_key, .user_data = &questions});
    g_autoptr(VpStream) first = start_script(link, "exec cat");
    g_autoptr(VpStream) second = start_script(link, "exec cat");

    vp_test_robot_do(
        "cd /run && mv ssh_host_key true_key && dropbearkey -t ed25519 -f ssh_host_key");
    g_autoptr(GError) error = NULL;
    const char *argv[] = {"true", NULL};
    g_assert_null(vp_link_run(link, argv, VP_NO_DEADLINE, NULL, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED);
    g_assert_cmpuint(questions, ==, 1);
    vp_test_robot_do("cd /run && mv true_key ssh_host_key");
}

static gpointer pull_often(gpointer robot)
{
    g_autoptr(GOutputStream) copy = g_memory_output_stream_new_resizable();
    for (int i = 0; i < 10; i++) {
        g_autoptr(GError) error = NULL;
        vp_robot_pull(robot, "/anki/bin/vic-robot", &(VpDownload){copy, 1 << 20}, VP_NO_DEADLINE,
                      NULL, &error);
        g_assert_no_error(error);
    }
    return NULL;
}

static void test_pulls_at_once_by_ssh(void)
{
    g_autofree char *key = vp_test_robot_file("id_ed25519");
    write_file(vp_test_path(".ssh/config"), "PermitLocalCommand yes\n"
                                            "LocalCommand echo login >>\"$LOGINS\"\n");
    g_setenv("LOGINS", vp_test_path("logins"), TRUE);
    g_autoptr(VpRobot) robot =
        connect_robot(vp_test_robot_ssh_address(), &(VpConnectOptions){key, accept_key});
    GThread *threads[4];
    for (guint i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new(NULL, pull_often, robot);
    for (guint i = 0; i < G_N_ELEMENTS(threads); i++)
        g_thread_join(threads[i]);
    g_autofree char *logins = vp_test_output("cat", vp_test_path("logins"));
    g_assert_cmpstr(logins, ==, "login\n");
}

/* As if /run were open to other users, and one had been there first. */
static void test_planted_link(void)
{
    vp_test_robot_do("ln -s /data " MOUNT_POINT);
    g_autoptr(VpRobot) robot = connect_robot(vp_test_robot_address(), NULL);
    g_autoptr(GError) error = NULL;
    g_assert_null(vp_robot_list_processes(robot, VP_NO_DEADLINE, NULL, &error));
    vp_assert_contains(error->message, "can neither mount " MOUNT_POINT " nor run programs");
    vp_test_robot_do(
        "! grep victor-profiler /proc/mounts && ! ls -d ~/.victor-profiler && rm " MOUNT_POINT);
}

static void check_usb_client_says(const char *arguments, const char *part)
{
    g_autofree char *output = vp_test_robot_output("/opt/usb/bin/usb-client %s 2>&1", arguments);
    vp_assert_contains(output, part);
}

/* Last, since adbd may stop answering on TCP too once its gadget is unplugged. */
static void test_usb(void)
{
    check_usb_client_says("list", "00e20100, ADB device, usable");
    vp_test_robot_do("/opt/usb/bin/usb-client check /data/usb");
    vp_test_robot_do("/opt/usb/bin/usb-client late-leftovers");
    vp_test_robot_do("/opt/usb/bin/usb-client job");
    check_usb_client_says("twice", "Another program is using the device");
    check_usb_client_says("as-nobody", "00e20100, ADB device, no permission");
    check_usb_client_says("as-nobody", "70-victor-profiler.rules");
    check_usb_client_says("unplug '/opt/usb/gadget unplug'", "The connection was lost");
    vp_test_robot_expect("/opt/usb/bin/usb-client list", "");
}

int main(int argc, char **argv)
{
    g_unsetenv("SSH_AUTH_SOCK");
    vp_test_init(&argc, &argv);
    g_test_add_func("/robot/boot", test_boot);
    g_test_add_func("/robot/adbd", test_adbd);
    g_test_add_data_func("/robot/job-by-adb", NULL, test_job);
    g_test_add_data_func("/robot/job-by-ssh", "ssh", test_job);
    g_test_add_func("/robot/deploy-only-when-different", test_deploy_only_when_different);
    g_test_add_func("/robot/several-people", test_several_people);
    g_test_add_func("/robot/command-ends-as-next-starts", test_command_ends_as_next_starts);
    g_test_add_func("/robot/connection-is-kept", test_connection_is_kept);
    g_test_add_func("/robot/host-key-of-later-logins", test_host_key_of_later_logins);
    g_test_add_func("/robot/pulls-at-once-by-ssh", test_pulls_at_once_by_ssh);
    g_test_add_func("/robot/planted-link", test_planted_link);
    g_test_add_func("/robot/usb", test_usb);
    return g_test_run();
}
