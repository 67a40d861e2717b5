/* Past the memory that there is, work is refused in words. Nothing aborts, and nothing is killed.
 */
#include "vp-log.h"
#include "vp-memory.h"
#include "vp-output.h"
#include "vp-oversized.h"
#include "vp-test-job.h"
#include "vp-test-server.h"

#include <sys/stat.h>

#define REFUSAL "there is not enough memory"

typedef struct {
    const char *name;
    VpOversized *write;
    guint64 count;
    const char *command; /* in which $1 is the file */
    guint enough_mib;    /* of address space, libraries included */
} Case;

static const Case CASES[] = {
    {"samples/vprof", vp_many_vprof_samples, 2000000, "report $1", 450},
    {"samples/folded", vp_many_folded_samples, 2000000, "info $1", 550},
    {"samples/perf", vp_many_perf_samples, 2000000, "info $1", 550},
    {"samples/diff", vp_many_vprof_samples, 1000000, "diff $1 $1", 450},
    {"blocks/pprof", vp_many_blocks, 1000000, "export --format pprof -o - $1", 550},
    {"blocks/parts", vp_many_parts, 1000000, "info $1", 550},
    {"stacks/svg", vp_many_stacks, 300000, "export --format svg -o - $1", 450},
    {"stacks/inlined", vp_many_inlined_stacks, 8000000, "info $1", 900},
    {"bones", vp_many_bones, 4500000, "info $1", 700},
    {"names", vp_many_names, 100 << 20, "info $1", 500},
};

#define in_root(name, text) vp_test_write_file(vp_test_path("root/" name), text)

static VpTestRun *run_capped(guint cap_mib, const char *command, const char *path)
{
    g_autofree char *script = g_strdup_printf(
        "cd; ulimit -v %u && ulimit -t 30 && exec \"$0\" %s >/dev/null", cap_mib * 1024, command);
    return vp_test_run("sh", "-c", script, vp_test_vicprof_path(), path);
}

/* An estimate that is too low shows just under the cap at which the work succeeds. The last resort,
 * for an allocation that fails, has other words. */
static void test_caps(gconstpointer data)
{
    const Case *c = data;
    const char *path = vp_oversized_write(c->write, c->count);
    guint refusals = 0;
    for (guint cap_mib = 200;; cap_mib += cap_mib / 8, refusals++) {
        g_autoptr(VpTestRun) run = run_capped(MIN(cap_mib, c->enough_mib), c->command, path);
        if (run->status == 0)
            break;
        vp_assert_contains(run->err, REFUSAL);
        g_assert_cmpint(run->status, ==, 1);
        g_assert_cmpuint(cap_mib, <, c->enough_mib);
    }
    g_assert_cmpuint(refusals, >, 0);
}

static void test_fifty_million_samples(void)
{
    g_autoptr(VpTestRun) run =
        run_capped(6000, "report $1", vp_oversized_write(vp_many_vprof_samples, 50000000));
    vp_assert_contains(run->err, REFUSAL);
    g_assert_cmpint(run->status, ==, 1);
}

/* As from a program that keeps ever changing pointers on its stack. All at once take 250 MB. */
static void test_skeletons_pass_through(void)
{
    const char *path = vp_oversized_write(vp_many_passing_bones, 9000000);
    g_autoptr(VpTestRun) saving = run_capped(450, "export $1 -o a.vprof", path);
    g_assert_cmpstr(saving->err, ==, "");
    g_autoptr(VpTestRun) opening = run_capped(450, "export a.vprof -o a.folded", "");
    g_assert_cmpstr(opening->err, ==, "");
    g_autofree char *count =
        vp_test_output("sh", "-c", "awk '{ n += $NF } END { print n }' ~/a.folded");
    g_assert_cmpuint(g_ascii_strtoull(count, NULL, 10), ==, 9000);
}

/* The shell that deploys the recorder finds one that sends more than fits. */
static void test_recording_is_saved(void)
{
    vp_oversized_write(vp_many_vprof_samples, 5000000);
    vp_test_write_script("flood", "#!/bin/sh\ncat ~/input; exec cat >/dev/null\n");
    vp_test_write_script(
        "bin/sh", "#!/bin/sh\n[ \"$3\" != deploy ] && exec /bin/sh \"$@\"; echo found ~/flood\n");
    g_autofree char *path = g_strconcat(vp_test_path("bin"), ":/usr/bin:/bin", NULL);
    g_autoptr(VpTestServer) adbd = vp_test_server_new_old_adbd("--path", path, NULL);
    g_autoptr(VpTestRun) run = run_capped(400, "record -a -s $1", vp_test_server_get_address(adbd));
    vp_assert_contains(run->err, REFUSAL);
    g_assert_cmpint(run->status, ==, 1);

    /* It opens under the same cap, and a good part of the memory has been used. */
    g_autoptr(VpTestRun) export = run_capped(400, "export profile.vprof -o a.folded", "");
    g_assert_cmpint(export->status, ==, 0);
    g_autofree char *count = vp_test_output("sh", "-c", "awk '{ print $NF }' ~/a.folded");
    g_assert_cmpuint(g_ascii_strtoull(count, NULL, 10), >, 500000);
}

static void assert_room(guint64 bytes, const char *bound)
{
    VpMemoryRoom room = vp_memory_resident_room(vp_test_path("root"));
    g_assert_cmpuint(room.bytes, ==, bytes);
    vp_assert_contains(room.bound, bound);
}

static void test_computer_and_cgroups(void)
{
    assert_room(G_MAXUINT64, "");
    in_root("proc/meminfo", "MemFree: 1 kB\nMemAvailable:   900 kB\nSwapFree: 100 kB\n");
    in_root("proc/self/cgroup", "5:cpu:/c\n4:memory:/docker/1\n0::/slice/job\n");
    in_root("sys/fs/cgroup/slice/job/memory.max", "max\n");
    in_root("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_room(1024000, "computer");

    in_root("sys/fs/cgroup/slice/memory.max", "9000\n");
    in_root("sys/fs/cgroup/slice/memory.current", "5000\n");
    in_root("sys/fs/cgroup/slice/memory.stat", "inactive_file 300\nactive_file 20\n");
    assert_room(4320, "cgroup");

    in_root("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n");
    in_root("sys/fs/cgroup/memory/memory.usage_in_bytes", "2000\n");
    in_root("sys/fs/cgroup/memory/memory.stat", "active_file 1\ntotal_active_file 50\n");
    assert_room(1050, "cgroup");
}

static void test_last_resort(void)
{
    if (g_test_subprocess()) {
        vp_log_set_up(NULL);
        g_assert_nonnull(vp_output_open(g_getenv("VP_TEST_OUTPUT"), NULL));
        g_print("%p", g_malloc(G_MAXSSIZE));
    }
    g_assert_no_errno(mkdir(vp_test_path("out"), 0700));
    g_setenv("VP_TEST_OUTPUT", vp_test_path("out/file"), TRUE);
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_failed();
    g_test_trap_assert_stderr("*not enough memory to go on*");
    g_assert_no_errno(rmdir(vp_test_path("out")));
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_test_add_rows("/memory", CASES, test_caps);
    g_test_add_func("/memory/recording-is-saved", test_recording_is_saved);
    g_test_add_func("/memory/skeletons-pass-through", test_skeletons_pass_through);
    g_test_add_func("/memory/computer-and-cgroups", test_computer_and_cgroups);
    g_test_add_func("/memory/last-resort", test_last_resort);
    if (g_test_slow())
        g_test_add_func("/memory/fifty-million-samples", test_fifty_million_samples);
    return g_test_run();
}
