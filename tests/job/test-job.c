/* The main job from the command line, on the virtual robot's own programs. */
#include "vp-binary-cache.h"
#include "vp-binary-puller.h"
#include "vp-costs.h"
#include "vp-import.h"
#include "vp-namer.h"
#include "vp-record-job.h"
#include "vp-source-finder.h"
#include "vp-test-job.h"
#include "vp-test-random-profile.h"
#include "vp-test-relay.h"
#include "vp-vprof-file.h"

#include <glib/gstdio.h>
#include <math.h>

#define HOT_FUNCTION "Anki::Vector::LatticeEnvironment::IsInCollision"

static const char *record(const char *name, const char *address, const char *seconds,
                          const char *option)
{
    const char *path = vp_test_path(name);
    vp_test_vicprof_do("record", "-s", address, "-p", "vic-engine", "-d", seconds, "-o", path,
                       option);
    return path;
}

static const char *symfs_option(void)
{
    return vp_test_format("--symfs=%s", vp_test_symbols());
}

static GStrv lines_of(const char *path)
{
    g_autofree char *text = vp_test_read_file(path);
    return g_strsplit(text, "\n", -1);
}

/* A gzipped perf.data with stack copies, from the robot's own perf, once vic-engine is up. */
static const char *record_with_perf(void)
{
    vp_test_robot_do(
        "set -e; until pid=$(pidof vic-engine) && grep -qs VisionSystem /proc/$pid/task/*/comm; "
        "do usleep 50000; done; "
        "LD_LIBRARY_PATH=/perf/lib/arm-linux-gnueabihf:/perf/usr/lib/arm-linux-gnueabihf "
        "/perf/usr/bin/perf record -q -N -e cpu-clock:u -F 300 --call-graph dwarf,16384 "
        "-p $pid -o /tmp/perf.data -- sleep 3; gzip /tmp/perf.data");
    return vp_test_robot_fetch("/tmp/perf.data.gz", "perf.data.gz");
}

/* It comes first, so that the robot boots with perf. */
static void test_perfs_raw_stacks_are_walked(void)
{
    g_autofree char *perf = vp_test_robot_folder("packages", "armhf", "linux-perf");
    g_autofree char *overlay = g_strconcat(perf, ":/perf", NULL);
    vp_test_robot_configure("--overlay", overlay);
    const char *path = record_with_perf();

    g_autofree char *sysroot = vp_test_robot_folder("sysroot");
    g_autoptr(GError) error = NULL;
    VpOpenOptions options = {(const char *const[]){vp_test_symbols(), sysroot, NULL}};
    g_autoptr(VpDocument) document = vp_document_open(path, &options, NULL, &error);
    g_assert_no_error(error);
    g_autoptr(VpSelection) selection = vp_selection_new(vp_document_get_profile(document), NULL);
    g_test_message("%.1f%% of %u stacks are whole", 100 * vp_test_whole_share(selection),
                   selection->sample_count);
    g_assert_cmpuint(selection->sample_count, >, 20);
    g_assert_cmpfloat(vp_test_whole_share(selection), >, 0.9);

    g_autofree char *folded = vp_test_vicprof_output("export", path, symfs_option(), "--symfs",
                                                     sysroot, "--format", "folded", "-o", "-");
    g_assert_true(g_regex_match_simple("^vic-engine;_start;.*;main;.*Robot::Update.*"
                                       "PathComponent::UpdateDependent.*ExpandNode.*;" HOT_FUNCTION,
                                       folded, G_REGEX_MULTILINE, 0));
}

static void check_share(const VpProfile *profile, GStrv row)
{
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->comms = g_strsplit(row[1], ",", 1);
    g_autoptr(VpSelection) thread = vp_selection_new(profile, filter);
    guint32 caller = vp_test_find_function(profile, row[3]);
    g_autoptr(GArray) calls = vp_costs_of_callers(thread, vp_test_find_function(profile, row[4]));
    double percent = 0;
    for (guint i = 0; i < calls->len; i++)
        if (g_array_index(calls, VpFunctionCost, i).function == caller)
            percent =
                100 * vp_cost_share(g_array_index(calls, VpFunctionCost, i).total, thread->total);
    g_test_message("%s: %.1f%% of %" G_GUINT64_FORMAT " samples, known to be %s%%", row[4], percent,
                   thread->total.samples, row[2]);
    g_assert_cmpfloat(fabs(percent - g_ascii_strtod(row[2], NULL)), <=, 3);
}

static void check_hottest_line(const VpSelection *selection)
{
    g_autoptr(GArray) lines = vp_costs_by_line(selection, VP_NONE, NULL);
    const VpLineCost *hottest = &g_array_index(lines, VpLineCost, 0);
    for (guint i = 1; i < lines->len; i++)
        if (g_array_index(lines, VpLineCost, i).self.period > hottest->self.period)
            hottest = &g_array_index(lines, VpLineCost, i);

    const char *folders[] = {g_test_get_filename(G_TEST_DIST, "tests/virtual-robot/demo", NULL),
                             NULL};
    g_autoptr(VpSourceFinder) finder = vp_source_finder_new(folders, NULL);
    g_auto(GStrv) paths = vp_source_finder_find(finder, hottest->file, VP_SOURCE_CLOSEST, NULL);
    g_auto(GStrv) source = lines_of(paths[0]);
    g_assert_cmpuint(hottest->line, <=, g_strv_length(source));
    vp_assert_contains(source[hottest->line - 1], "// the hottest line");
}

static void stop_when_enough(const VpRecordProgress *progress, gpointer stop)
{
    if (progress->samples >= 20000)
        g_cancellable_cancel(stop);
}

/* Counts samples, not seconds, so that the shares' noise is the same on a slow machine. */
static void record_many_samples(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GCancellable) stop = g_cancellable_new();
    g_autoptr(VpRobot) robot =
        vp_robot_connect(vp_test_robot_address(), NULL, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    VpRecordJob job = {
        .request = {.processes = (const char *const[]){"vic-engine", NULL}, .frequency_hz = 1000},
        .symbol_folders = (const char *const[]){vp_test_symbols(), NULL},
        .stop = stop,
        .progress = stop_when_enough,
        .data = stop,
    };
    g_autoptr(VpDocument) document = vp_record_job_run(&job, robot, NULL, &error);
    g_assert_no_error(error);
    g_assert_true(vp_document_save(document, path, NULL, NULL, NULL));
}

static void test_known_shares_come_back(void)
{
    const char *path = vp_test_path("shares.vprof");
    vp_test_robot_do("anki-service restart vic-engine --flat-out");
    record_many_samples(path);
    vp_test_robot_do("anki-service restart vic-engine");

    /* Without the symbol folder: the file carries its names and lines. */
    g_autoptr(VpSelection) selection = vp_test_open(path, NULL);
    g_assert_cmpfloat(vp_test_whole_share(selection), >=, 0.99);
    g_auto(GStrv) lines =
        lines_of(g_test_get_filename(G_TEST_DIST, "tests/virtual-robot/demo/shares.tsv", NULL));
    guint checked = 0;
    for (GStrv line = lines; *line; line++) {
        g_auto(GStrv) row = g_strsplit(*line, "\t", -1);
        if (g_strcmp0(row[0], "vic-engine") == 0) {
            check_share(selection->profile, row);
            checked++;
        }
    }
    g_assert_cmpuint(checked, >=, 10);
    check_hottest_line(selection);

    g_autofree char *os = vp_test_robot_output(". /etc/os-release; echo $PRETTY_NAME");
    vp_assert_contains(vp_profile_get_info(selection->profile, "os"), os);
}

/* Each sample's file offsets and function names, innermost first, as perf script prints them. */
static GPtrArray *our_chains(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    GPtrArray *chains = g_ptr_array_new_with_free_func(g_free);
    for (guint32 i = 0; i < selection->sample_count; i++) {
        GString *chain = g_string_new(NULL);
        for (guint32 stack = vp_selection_sample(selection, i)->stack; stack != VP_NONE;
             stack = profile->stacks.at[stack].parent) {
            const VpFunction *function = vp_profile_stack_function(profile, stack);
            const VpBinary *binary = &profile->binaries.at[function->binary];
            if (vp_profile_stack_frame(profile, stack)->flags & VP_FRAME_INLINED ||
                (function->flags & VP_FUNCTION_LABEL && !vp_function_is_unsampled(function)))
                continue;
            /* The vDSO is no file, so its names come from a stand-in. */
            gboolean named =
                (binary->quality == VP_NAMES_DEBUG || g_str_equal(binary->name, "[vdso]")) &&
                !(function->flags & VP_FUNCTION_UNNAMED) &&
                !g_str_has_suffix(function->raw_name, "@plt");
            g_string_append_printf(chain, "\\s+[0-9a-f]+ %s%s%s \\(\\S*\\Q%s\\E\\)\n",
                                   named ? "\\Q" : "", named ? function->raw_name : "\\S+",
                                   named ? "\\E" : "", binary->name);
        }
        g_ptr_array_add(chains, g_string_free(chain, FALSE));
    }
    return chains;
}

static void test_perf_reads_the_export(void)
{
    const char *path = record("a.vprof", vp_test_robot_address(), "2", symfs_option());
    const char *data = vp_test_path("perf.data"), *folder = vp_test_path("binaries");
    vp_test_vicprof_do("export", path, symfs_option(), "--binaries", folder, "-o", data);
    g_autoptr(VpSelection) selection = vp_test_open(path, NULL);
    g_assert_cmpuint(selection->sample_count, >, 50);

    g_autofree char *stats = vp_test_output("perf", "report", "--stats", "-i", data);
    g_autofree char *count = g_strdup_printf("SAMPLE events:\\s+%u\\b", selection->sample_count);
    g_assert_true(g_regex_match_simple(count, stats, 0, 0));

    g_autofree char *script = vp_test_output("perf", "script", "-i", data, "--symfs", folder, "-F",
                                             "ip,sym,dso", "--no-inline", "--no-demangle");
    g_auto(GStrv) theirs = g_strsplit(script, "\n\n", -1);
    g_autoptr(GPtrArray) ours = our_chains(selection);
    g_assert_cmpuint(g_strv_length(theirs), ==, ours->len + 1);
    for (guint i = 0; i < ours->len; i++) {
        g_autofree char *pattern = g_strconcat("\\A", ours->pdata[i], "\\z", NULL);
        g_autofree char *chain = g_strconcat(theirs[i], "\n", NULL);
        if (!g_regex_match_simple(pattern, chain, 0, 0))
            g_error("perf shows\n%s\nwhere we have\n%s", chain, pattern);
    }
}

static gboolean is_cached(const VpProfile *profile, const char *name, GStatBuf *status)
{
    VpIdentity identity = vp_binary_identity(vp_test_find_binary(profile, name));
    g_autofree char *path = vp_binary_cache_path(&identity);
    return g_stat(path, status) == 0;
}

static void test_binaries_are_pulled_once(void)
{
    g_autoptr(VpTestRelay) relay = vp_test_relay_new(vp_test_robot_address(), NULL);
    const char *address = vp_test_relay_get_address(relay);
    g_autoptr(VpSelection) first =
        vp_test_open(record("1.vprof", address, "1", symfs_option()), NULL);
    GStatBuf libc, engine;
    g_assert_true(is_cached(first->profile, "libc.so.6", &libc));
    g_assert_false(is_cached(first->profile, "vic-engine", &engine));
    guint64 first_bytes = vp_test_relay_count_from_target(relay);
    guint64 first_sent = vp_test_relay_count_to_target(relay);
    g_assert_cmpuint(first_bytes, >, libc.st_size);

    g_autoptr(VpSelection) second = vp_test_open(record("2.vprof", address, "1", NULL), NULL);
    GStatBuf libc_again;
    g_assert_true(is_cached(second->profile, "vic-engine", &engine));
    g_assert_true(is_cached(second->profile, "libc.so.6", &libc_again));
    g_assert_cmpuint(libc_again.st_ino, ==, libc.st_ino);
    /* The recorder, half a megabyte, is not sent again either. */
    g_assert_cmpuint(vp_test_relay_count_to_target(relay) - first_sent, <, 50 * 1000);
}

static void test_symbols_mend_a_saved_recording(void)
{
    const char *path = record("stripped.vprof", vp_test_robot_address(), "2", NULL);
    g_autoptr(VpSelection) stripped = vp_test_open(path, NULL);
    g_assert_cmpfloat(vp_test_whole_share(stripped), >=, 0.99);
    g_assert_cmpuint(vp_test_find_function(stripped->profile, HOT_FUNCTION), ==, VP_NONE);
    g_autofree char *info = vp_test_vicprof_output("info", path);
    vp_assert_contains(info, "--symfs");

    g_autoptr(VpDocument) document = vp_document_open(path, NULL, NULL, NULL);
    VpOpenOptions options = {(const char *const[]){vp_test_symbols(), NULL}};
    g_assert_true(vp_document_reload(document, &options, NULL, NULL));
    g_assert_true(vp_document_save(document, path, NULL, NULL, NULL));
    vp_test_vicprof_do("clean", "--cache");
    g_autoptr(VpSelection) mended = vp_test_open(path, NULL);
    g_assert_cmpuint(vp_test_find_function(mended->profile, HOT_FUNCTION), !=, VP_NONE);
    g_assert_cmpuint(mended->total.period, ==, stripped->total.period);
}

static void test_the_host_finishes_raw_stacks_later(void)
{
    const char *path = vp_test_path("raw.vprof");
    vp_test_vicprof_do("record", "-s", vp_test_robot_address(), "-d", "1", "-f", "500",
                       "--raw-stacks", "-nb", "-o", path);
    g_autoptr(VpSelection) bare = vp_test_open(path, NULL);
    g_assert_cmpuint(bare->sample_count, >, 10);
    g_assert_cmpfloat(vp_test_whole_share(bare), ==, 0);

    g_autofree char *sysroot = vp_test_robot_folder("sysroot");
    VpOpenOptions options = {(const char *const[]){vp_test_symbols(), sysroot, NULL}};
    g_autoptr(VpDocument) document = vp_document_open(path, &options, NULL, NULL);
    g_assert_true(vp_document_save(document, path, NULL, NULL, NULL));
    g_autoptr(VpSelection) finished = vp_test_open(path, NULL);
    g_assert_cmpuint(finished->sample_count, ==, bare->sample_count);
    g_assert_cmpfloat(vp_test_whole_share(finished), >, 0.9);
}

static void assert_same_samples(const VpProfile *a, const VpProfile *b)
{
    g_autoptr(VpSelection) all_a = vp_selection_new_all(a), all_b = vp_selection_new_all(b);
    g_autofree char *text_a = vp_test_describe_samples(all_a);
    g_autofree char *text_b = vp_test_describe_samples(all_b);
    g_assert_cmpstr(text_a, ==, text_b);
}

typedef struct {
    const char *path;
    VpFinder *finder;
    VpVprofReader *reader;
    VpProfile *profile;
} Rounds;

static VpVprofReader *read_file(const Rounds *rounds)
{
    g_autoptr(GBytes) content = vp_import_load(rounds->path, NULL, NULL);
    VpVprofReader *reader = vp_vprof_reader_new(rounds->finder, NULL);
    g_assert_true(vp_vprof_read(reader, content, NULL, NULL, NULL));
    return reader;
}

static const VpProfile *check_round(gpointer data)
{
    Rounds *rounds = data;
    g_assert_true(vp_vprof_reader_use_new_files(rounds->reader));
    g_clear_pointer(&rounds->profile, vp_profile_unref);
    rounds->profile = vp_vprof_reader_finish(rounds->reader, NULL);
    g_autoptr(VpVprofReader) fresh = read_file(rounds);
    g_autoptr(VpProfile) expected = vp_vprof_reader_finish(fresh, NULL);
    assert_same_samples(rounds->profile, expected);
    return rounds->profile;
}

static void fail_to_pull(const char *message, gpointer data)
{
    g_error("%s", message);
}

static void test_each_round_of_fetching_equals_a_fresh_read(void)
{
    const char *path = vp_test_path("raw.vprof");
    vp_test_vicprof_do("record", "-s", vp_test_robot_address(), "-d", "1", "-f", "500",
                       "--raw-stacks", "-nb", "-o", path);
    g_autoptr(VpRobot) robot =
        vp_robot_connect(vp_test_robot_address(), NULL, VP_NO_DEADLINE, NULL, NULL);
    g_autoptr(VpFinder) finder = vp_finder_new(NULL);
    Rounds rounds = {path, finder};
    g_autoptr(VpVprofReader) reader = rounds.reader = read_file(&rounds);
    VpPulling how = {robot, finder, .failed = fail_to_pull, check_round, &rounds};
    g_assert_cmpuint(vp_pull_binaries(&how, check_round(&rounds)), >, 0);
    g_autoptr(VpProfile) last = rounds.profile;
    g_autoptr(VpSelection) selection = vp_selection_new(last, NULL);
    g_assert_cmpfloat(vp_test_whole_share(selection), >, 0.9);
}

static void test_the_last_profile_is_the_saved_files(void)
{
    g_autoptr(VpRobot) robot =
        vp_robot_connect(vp_test_robot_address(), NULL, VP_NO_DEADLINE, NULL, NULL);
    VpRecordJob job = {.request = {.processes = (const char *const[]){"vic-engine", NULL},
                                   .frequency_hz = 500,
                                   .duration_s = 1,
                                   .raw_stacks = TRUE}};
    g_autoptr(VpDocument) document = vp_record_job_run(&job, robot, NULL, NULL);
    const char *path = vp_test_path("saved.vprof");
    g_assert_true(vp_document_save(document, path, NULL, NULL, NULL));
    g_autoptr(VpSelection) saved = vp_test_open(path, NULL);
    g_assert_cmpfloat(vp_test_whole_share(saved), >, 0.9);
    assert_same_samples(vp_document_get_profile(document), saved->profile);
}

static void test_binaries_are_fetched_later(void)
{
    const char *path = vp_test_path("raw.vprof");
    vp_test_vicprof_do("record", "-s", vp_test_robot_address(), "-d", "1", "-f", "500",
                       "--raw-stacks", "-nb", "-o", path);
    g_autoptr(VpSelection) bare = vp_test_open(path, NULL);
    g_assert_cmpfloat(vp_test_whole_share(bare), ==, 0);

    /* No sample need lie in libc: only a walk through the first binaries leads there. */
    vp_test_vicprof_do("fetch", path, "-s", vp_test_robot_address());
    g_autoptr(VpSelection) finished = vp_test_open(path, NULL);
    g_assert_cmpfloat(vp_test_whole_share(finished), >, 0.9);
    g_autoptr(VpTestRun) again = vp_test_vicprof("fetch", path, "-s", vp_test_robot_address());
    vp_assert_contains(again->err, "No binary was missing");
}

/* It loses 360 bytes in each tick, as another user. */
static void test_the_demos_leak_is_found(void)
{
    const char *path = vp_test_path("leak.vprof");
    vp_test_vicprof_do("record", "-s", vp_test_robot_address(), "-p", "vic-engine", "-d", "8",
                       "--heap", symfs_option(), "-o", path);
    g_autofree char *explained = vp_test_vicprof_output("explain", path);
    g_test_message("%s", explained);
    g_auto(GStrv) lines = g_strsplit(explained, "\n", 3);
    vp_assert_contains(lines[1], "BehaviorExploring::RememberVisit (behaviors.cpp:");
    g_autofree char *folded = vp_test_vicprof_output("export", path, "--event", "heap-allocated",
                                                     "--format", "folded", "-o", "-");
    vp_assert_contains(folded, "RobotStateHistory::AddRawOdomState");
}

static void test_kernel_frames_sit_on_user_stacks(void)
{
    const char *path = vp_test_path("kernel.vprof");
    vp_test_vicprof_do("record", "-s", vp_test_robot_address(), "-e", "cpu-clock", "-f", "500",
                       "-o", path, "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=64k",
                       "count=20000");
    g_autofree char *folded =
        vp_test_vicprof_output("export", path, "--format", "folded", "-o", "-");
    g_assert_true(
        g_regex_match_simple("^dd;busybox\\S*;.*;vfs_read_\\[k\\];", folded, G_REGEX_MULTILINE, 0));
}

static void test_the_whole_job_works_over_ssh(void)
{
    vp_test_configure_ssh();
    g_autoptr(VpSelection) selection =
        vp_test_open(record("ssh.vprof", vp_test_robot_ssh_address(), "1", symfs_option()), NULL);
    GStatBuf libc;
    g_assert_true(is_cached(selection->profile, "libc.so.6", &libc));
    g_assert_cmpuint(vp_test_find_function(selection->profile, HOT_FUNCTION), !=, VP_NONE);
}

static void expect_one_message(VpTestRun *run, const char *part)
{
    g_assert_cmpint(run->status, ==, 1);
    g_assert_cmpstr(run->out, ==, "");
    vp_assert_contains(run->err, part);
    g_assert_true(g_str_has_prefix(run->err, "vicprof: "));
    g_assert_null(strstr(run->err + 1, "vicprof: "));
    vp_test_run_free(run);
}

static void test_mistakes_get_one_clear_message(void)
{
    const char *path = vp_test_path("never.vprof");
    expect_one_message(vp_test_vicprof("record", "-s", "127.0.0.1:1", "-o", path),
                       "service.adb.tcp.port");
    expect_one_message(
        vp_test_vicprof("record", "-s", vp_test_robot_address(), "-p", "vic-enjine", "-o", path),
        "vic-enjine");

    g_autoptr(VpTestRelay) relay = vp_test_relay_new(vp_test_robot_address(), NULL);
    expect_one_message(vp_test_vicprof("record", "-s", vp_test_relay_get_address(relay), "-o",
                                       "/no/such/folder/x.svg"),
                       "/no/such/folder/x.svg");
    g_assert_cmpuint(vp_test_relay_count_to_target(relay), ==, 0);

    g_assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
    g_auto(GStrv) left = vp_document_list_recoverable();
    g_assert_cmpuint(g_strv_length(left), ==, 0);
}

static void test_clean_leaves_nothing(void)
{
    g_autofree char *processes = vp_test_vicprof_output("ps", "-s", vp_test_robot_address());
    vp_assert_contains(processes, "vic-anim");
    g_autofree char *deployed = vp_test_robot_output("cat /proc/mounts");
    vp_assert_contains(deployed, "victor-profiler");
    g_assert_true(g_regex_match_simple(" /data .*noexec", deployed, 0, 0));

    vp_test_vicprof_do("clean", "-s", vp_test_robot_address());
    g_autofree char *left = vp_test_robot_output("cat /proc/mounts; find /run /tmp /data /dev/shm");
    g_assert_null(strstr(left, "victor-profiler"));
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/job/perfs-raw-stacks-are-walked", test_perfs_raw_stacks_are_walked);
    g_test_add_func("/job/known-shares-come-back", test_known_shares_come_back);
    g_test_add_func("/job/perf-reads-the-export", test_perf_reads_the_export);
    g_test_add_func("/job/binaries-are-pulled-once", test_binaries_are_pulled_once);
    g_test_add_func("/job/symbols-mend-a-saved-recording", test_symbols_mend_a_saved_recording);
    g_test_add_func("/job/the-host-finishes-raw-stacks-later",
                    test_the_host_finishes_raw_stacks_later);
    g_test_add_func("/job/each-round-of-fetching-equals-a-fresh-read",
                    test_each_round_of_fetching_equals_a_fresh_read);
    g_test_add_func("/job/the-last-profile-is-the-saved-files",
                    test_the_last_profile_is_the_saved_files);
    g_test_add_func("/job/binaries-are-fetched-later", test_binaries_are_fetched_later);
    g_test_add_func("/job/the-demos-leak-is-found", test_the_demos_leak_is_found);
    g_test_add_func("/job/kernel-frames-sit-on-user-stacks", test_kernel_frames_sit_on_user_stacks);
    g_test_add_func("/job/the-whole-job-works-over-ssh", test_the_whole_job_works_over_ssh);
    g_test_add_func("/job/mistakes-get-one-clear-message", test_mistakes_get_one_clear_message);
    g_test_add_func("/job/clean-leaves-nothing", test_clean_leaves_nothing);
    return g_test_run();
}
