/* A detached watch on the virtual robot, through cut links, power cuts and a full disk. The program
 * is program/glitcher.c, with a period of 70 ms and glitches that are 350 ms late. */
#include "vp-test-cli.h"
#include "vp-test-robot.h"

#include <glib/gstdio.h>

#define CATCHES "/data/victor-profiler"
#define START "-p glitcher --last 2 --on late=250,exit --detach"

static const char *watch(const char *arguments)
{
    return run_format(
        "vicprof watch -s %s --symfs \"$G_TEST_BUILDDIR\"/tests/watch/program %s 2>&1",
        vp_test_robot_address(), arguments);
}

/* Unless it runs. It is started anew when it ends. */
static void start_glitcher(void)
{
    vp_test_robot_do(
        "[ -p /tmp/orders ] && exit;"
        "setsid sh -c 'while :; do /opt/glitcher /tmp/orders 70 until; sleep 0.3; done'"
        " </dev/null >/dev/null 2>&1 & until [ -p /tmp/orders ]; do sleep 0.1; done");
}

static void await_catches(const char *kind, guint count)
{
    vp_test_robot_do("for try in $(seq 240); do [ $(ls " CATCHES
                     " | grep -c -- '-%s-.*vprof$') -ge %u ] && exit;"
                     "sleep 0.5; done 2>/dev/null; ls " CATCHES "; exit 1",
                     kind, count);
}

/* Once the program has run for three times the ring's length. */
static void order(const char *word, const char *kind)
{
    vp_test_robot_do("sleep 6; echo %s >/tmp/orders", word);
    await_catches(kind, 1);
}

/* Without symbols or a cache: a catch must open alone. */
static const char *explain(const char *kind)
{
    return run_format(
        "rm -rf \"$XDG_CACHE_HOME\"; for file in out/*-%s-*; do vicprof explain $file;"
        " done",
        kind);
}

static void test_unattended(void)
{
    static const char PORTS[] =
        "cat /proc/net/tcp /proc/net/udp | awk '$4 == \"0A\" || $4 == \"07\""
        " { print $2 }' | sort";
    start_glitcher();
    g_autofree char *ports = vp_test_robot_output("%s", PORTS);
    watch(START);
    vp_test_robot_expect(PORTS, ports);
    vp_test_robot_do("killall -KILL adbd; sleep 3");
    vp_test_robot_expect("ls /data; grep ^write_bytes /proc/$(pidof vicprof-watch)/io",
                         "lost+found\nwrite_bytes: 0");
    order("slow", "late");
    order("segv", "crash");
    order("hoard", "out-of-memory");
    vp_test_robot_do("sleep 3; echo null-call >/tmp/orders");
    await_catches("crash", 2);

    /* The power goes while catches are being written one after another. */
    g_autofree char *finished = vp_test_robot_output(
        "setsid sh -c 'while killall -USR1 vicprof-watch; do sleep 0.1; done' </dev/null "
        ">/dev/null "
        "2>&1 & until ls " CATCHES "/*signal* >/dev/null 2>&1; do sleep 0.1; done; sleep 3;"
        "cd " CATCHES "; ls *.vprof");
    vp_test_robot_reset();
    vp_assert_contains(watch("--status"), "No watch is running");
    vp_assert_contains(run_format("vicprof clean -s %s 2>&1", vp_test_robot_address()),
                       "catches wait there");
    const char *collected = watch("--collect -o out");
    g_assert_null(strstr(collected, "warning"));
    g_auto(GStrv) names = g_strsplit(finished, "\n", -1);
    for (char **name = names; *name; name++)
        vp_assert_contains(collected, vp_test_format("Wrote out/%s", *name));

    g_assert_true(g_regex_match_simple("^Caught at .* a tick of glitcher was \\d+ ms late.\n"
                                       "  It ran \\d+ ms longer than usual in compact_journal",
                                       explain("late"), G_REGEX_MULTILINE, 0));
    g_assert_true(g_regex_match_simple("crashed with SIGSEGV.*\n.*\n +follow_null .*\n +obey .*\n"
                                       " +tick .*\n +run_loop .*\n +main ",
                                       explain("crash"), 0, 0));
    g_assert_true(g_regex_match_simple(" in call_null.*\n.*\n +call_null .*\n +obey ",
                                       explain("crash"), 0, 0));
    g_assert_true(g_regex_match_simple("ran out of memory.*SIGKILL.*\n.* in hoard",
                                       explain("out-of-memory"), 0, 0));
    vp_assert_contains(run_format("vicprof clean -s %s 2>&1", vp_test_robot_address()),
                       "Nothing of ours is left");
    vp_test_robot_expect("ls /data /run | grep -c victor || true", "0");
}

static void test_full_disk(void)
{
    start_glitcher();
    vp_test_robot_do("mount -t tmpfs -o size=8m small /data; head -c 5000000 /dev/zero >/data/log");
    watch(START);
    vp_assert_contains(watch("--snapshot"), "only in memory until a reboot");
    vp_test_robot_expect("ls /data", "log");
    vp_assert_contains(watch("--stop -o out"), "a snapshot was asked for");
    vp_test_robot_do("umount /data");
}

static void test_heat(void)
{
    start_glitcher();
    vp_assert_contains(watch("-p glitcher --on temperature=70 -d 0.5"), "no temperature sensor");
    vp_test_robot_do("cd /sys/class; mount -t tmpfs fake thermal; mkdir thermal/thermal_zone0;"
                     "cd thermal/thermal_zone0; echo battery >type; echo 45000 >temp");
    watch("-p glitcher --on temperature=70 --last 2 --count 1 --detach");
    vp_test_robot_do("sleep 3; ls " CATCHES "/*.vprof && exit 1;"
                     "echo 71500 >/sys/class/thermal/thermal_zone0/temp");
    await_catches("temperature", 1);
    vp_assert_contains(watch("--stop -o out"), "battery reached 71.5 °C");
    vp_test_robot_do("umount /sys/class/thermal");
}

static void test_as_linux_3_18(void)
{
    start_glitcher();
    g_autofree char *complaints =
        vp_test_robot_output("(sleep 8; echo slow >/tmp/orders; sleep 4; echo segv >/tmp/orders) &"
                             "/opt/as-linux-3.18 /opt/vicprof-record watch -p glitcher --last 30 "
                             "--on late=250,exit -d 17"
                             " 2>&1 >/tmp/stream");
    g_assert_cmpstr(complaints, ==, "");
    watch("--collect -o out");
    const char *explained = run("for file in out/*; do vicprof explain $file; done");
    vp_assert_contains(explained, "longer than usual in compact_journal");
    vp_assert_contains(explained, "was last seen in follow_null");
}

static void add_program(const char *folder, const char *name, const char *built)
{
    g_autofree char *from = g_test_build_filename(G_TEST_BUILT, built, NULL);
    g_autoptr(GFile) source = g_file_new_for_path(from);
    g_autoptr(GFile) copy = g_file_new_build_filename(folder, name, NULL);
    g_assert_true(g_file_copy(source, copy, G_FILE_COPY_OVERWRITE, NULL, NULL, NULL, NULL));
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_autofree char *folder = g_test_build_filename(G_TEST_BUILT, "tests/watch/overlay", NULL);
    g_assert_no_errno(g_mkdir_with_parents(folder, 0755));
    add_program(folder, "glitcher", "tests/watch/glitcher-armv7");
    add_program(folder, "vicprof-record", "cross/vicprof-record-armv7");
    add_program(folder, "as-linux-3.18", "tests/recorder/programs/as-linux-3.18-armv7");
    g_autofree char *overlay = g_strconcat(folder, ":/opt", NULL);
    vp_test_robot_configure("--idle", "--count-instructions", "--overlay", overlay);

    g_test_add_func("/watch/robot/unattended", test_unattended);
    g_test_add_func("/watch/robot/full-disk", test_full_disk);
    g_test_add_func("/watch/robot/heat", test_heat);
    g_test_add_func("/watch/robot/as-linux-3.18", test_as_linux_3_18);
    return g_test_run();
}
