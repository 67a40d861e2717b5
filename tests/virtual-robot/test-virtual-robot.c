/* The virtual robot has the properties that other tests rely on. */
#include "vp-test-robot.h"

#define DEADLINE_S 120

static void test_commands(void)
{
    g_autoptr(VpTestRun) run = vp_test_robot_run("id -u; echo %s >&2; exit 7", "oops");
    g_assert_cmpstr(run->out, ==, "0\n");
    g_assert_cmpstr(run->err, ==, "oops\n");
    g_assert_cmpint(run->status, ==, 7);
}

static void test_locked_down(void)
{
    g_autoptr(VpTestRun) write = vp_test_robot_run("touch /anki/file");
    vp_assert_contains(write->err, "Read-only file system");

    const char *writable[] = {"/data", "/tmp", "/run", "/dev", "/dev/shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(writable); i++) {
        vp_test_robot_do("cp /anki/bin/vic-robot %s/copy", writable[i]);
        g_autoptr(VpTestRun) run = vp_test_robot_run("%s/copy", writable[i]);
        vp_assert_contains(run->err, "Permission denied");
    }
    vp_test_robot_expect("cat /proc/sys/kernel/perf_event_paranoid", "3");
}

static void test_hardware(void)
{
    vp_test_robot_do("test -d /sys/bus/event_source/devices/armv7_cortex_a7");
    vp_test_robot_expect("modprobe -a dummy_hcd libcomposite usb_f_fs && ls /sys/class/udc",
                         "dummy_udc.0");
}

/* It starts from a snapshot, which may be old. */
static void test_date(void)
{
    g_autofree char *date = vp_test_robot_output("date +%%s");
    g_assert_cmpfloat_with_epsilon(g_ascii_strtod(date, NULL), g_get_real_time() / 1e6, DEADLINE_S);
}

static void test_overlay(void)
{
    vp_test_robot_do("test -f /opt/demo/shares.tsv");
}

static void test_adbd_answers(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GSocketClient) client = g_socket_client_new();
    g_socket_client_set_enable_proxy(client, FALSE);
    g_socket_client_set_timeout(client, DEADLINE_S);
    g_autoptr(GIOStream) stream = G_IO_STREAM(
        g_socket_client_connect_to_host(client, vp_test_robot_address(), 0, NULL, &error));
    g_assert_no_error(error);

    /* Command, version, largest payload, length, checksum, inverted command, payload. */
    static const char hello[] = "CNXN\0\0\0\1\0\x10\0\0\7\0\0\0\x32\2\0\0\xbc\xb1\xa7\xb1host::";
    g_output_stream_write_all(g_io_stream_get_output_stream(stream), hello, sizeof hello, NULL,
                              NULL, &error);
    g_assert_no_error(error);
    char command[5] = "";
    g_input_stream_read_all(g_io_stream_get_input_stream(stream), command, 4, NULL, NULL, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(command, ==, "CNXN");
}

static void test_programs(void)
{
    vp_test_robot_expect("for name in vic-engine vic-anim vic-robot; do"
                         "  set -- $(cat /proc/$(pidof $name)/stat);"
                         "  echo $(stat -c %U /proc/$1) ${19} $(cat /proc/$4/comm);"
                         "done",
                         "engine 0 logwrapper\nroot 0 logwrapper\nrobot -20 logwrapper");
}

static void test_late_library(void)
{
    vp_test_robot_do("timeout %d sh -c 'cd /proc/$(pidof vic-engine);"
                     "  until grep -q libface_recognizer maps; do :; done;"
                     "  while grep -q libface_recognizer maps; do :; done'",
                     DEADLINE_S);
}

static void test_stripped(void)
{
    g_autofree char *folder = vp_test_robot_folder("symbols");
    g_autofree char *stripped = g_build_filename(folder, "bin", "vic-engine", NULL);
    g_autofree char *sum = vp_test_output("md5sum", stripped);
    g_autofree char *sum_on_robot = vp_test_robot_output("md5sum </anki/bin/vic-engine");
    g_assert_cmpmem(sum, 32, sum_on_robot, 32);

    g_autofree char *elf = vp_test_output("readelf", "-SW", "-p", ".gnu_debuglink", stripped);
    vp_assert_contains(elf, ".ARM.exidx");
    vp_assert_contains(elf, ".note.gnu.build-id");
    vp_assert_contains(elf, "vic-engine.full");
    g_assert_null(strstr(elf, ".symtab"));
    g_assert_null(strstr(elf, ".debug_"));
}

static void test_singlestep(void)
{
    g_autofree char *state = vp_test_robot_file("");
    for (int on = TRUE; on >= FALSE; on--) {
        vp_test_robot_set_singlestep(on);
        g_autofree char *status =
            vp_test_output(ROBOT_SCRIPT, "--state", state, "monitor", "info status");
        g_assert_cmpint(strstr(status, "single step") != NULL, ==, on);
    }
}

static void test_second_start(void)
{
    g_autofree char *state = vp_test_robot_file("");
    g_autoptr(VpTestRun) run = vp_test_run(ROBOT_SCRIPT, "--state", state, "start");
    g_assert_cmpint(run->status, ==, 0);
    vp_assert_contains(run->err, "already running");
    g_assert_cmpstr(g_strchomp(run->out), ==, vp_test_robot_address());
}

static void wait_for_file(const char *path, gboolean exists)
{
    gint64 deadline = g_get_monotonic_time() + DEADLINE_S * G_TIME_SPAN_SECOND;
    while (g_file_test(path, G_FILE_TEST_EXISTS) != exists) {
        if (g_get_monotonic_time() > deadline)
            g_error("%s did not %s", path, exists ? "appear" : "go");
        g_usleep(50 * G_TIME_SPAN_MILLISECOND);
    }
}

static void test_ends_with_owner(void)
{
    g_autoptr(GSubprocess) owner = vp_test_start(G_SUBPROCESS_FLAGS_STDIN_PIPE, "cat");
    const char *state = vp_test_path("state"), *cache = "VP_ROBOT_CACHE=" ROBOT_CACHE;
    g_autoptr(GSubprocess) start =
        vp_test_start(VP_TEST_SILENT, "env", cache, ROBOT_SCRIPT, "--state", state, "start",
                      "--owner", g_subprocess_get_identifier(owner));

    g_autofree char *last_written = g_build_filename(state, "ssh_config", NULL);
    wait_for_file(last_written, TRUE);
    g_autofree char *pid_file = g_build_filename(state, "qemu.pid", NULL);
    g_autofree char *pid = vp_test_output("cat", pid_file);
    g_autofree char *program = g_strdup_printf("/proc/%s/exe", g_strchomp(pid));
    g_assert_true(g_file_test(program, G_FILE_TEST_EXISTS));

    g_subprocess_force_exit(owner);
    wait_for_file(program, FALSE);
    wait_for_file(state, FALSE);
    g_assert_true(g_subprocess_wait(start, NULL, NULL));
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_autofree char *folder = g_path_get_dirname(ROBOT_SCRIPT);
    g_autofree char *overlay = g_strconcat(folder, "/demo:/opt/demo", NULL);
    vp_test_robot_configure("--overlay", overlay);

    g_test_add_func("/virtual-robot/commands", test_commands);
    g_test_add_func("/virtual-robot/locked-down", test_locked_down);
    g_test_add_func("/virtual-robot/hardware", test_hardware);
    g_test_add_func("/virtual-robot/date", test_date);
    g_test_add_func("/virtual-robot/overlay", test_overlay);
    g_test_add_func("/virtual-robot/adbd-answers", test_adbd_answers);
    g_test_add_func("/virtual-robot/programs", test_programs);
    g_test_add_func("/virtual-robot/late-library", test_late_library);
    g_test_add_func("/virtual-robot/stripped", test_stripped);
    g_test_add_func("/virtual-robot/singlestep", test_singlestep);
    g_test_add_func("/virtual-robot/second-start", test_second_start);
    g_test_add_func("/virtual-robot/ends-with-owner", test_ends_with_owner);
    return g_test_run();
}
