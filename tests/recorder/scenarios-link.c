/* The stream and its reader: losses, a host that stalls or vanishes, and output to a file. */
#include "scenarios.h"
#include "vp-import.h"
#include "vp-test-segments.h"

#define EVERY_FAULT "--event=page-faults:u --period=1 --cpu-ceiling=100"

enum {
    /* More than the faults and other records of the workload's start and end. */
    OTHER_RECORDS = 400
};

static void assert_all_counted(const VpProfile *profile, guint64 faults)
{
    guint64 counted = count_samples(profile, 0) + count_losses(profile, VP_LOSS_RING) +
                      count_losses(profile, VP_LOSS_LINK);
    g_assert_cmpuint(counted, >=, faults);
    g_assert_cmpuint(counted, <=, faults + OTHER_RECORDS);
}

static void test_full_ring(void)
{
    g_autoptr(Recording) recording =
        recording_run("$RECORDER record " EVERY_FAULT " -- $WORKLOAD faults-unwatched 3000");
    const VpProfile *profile = recording_finish(recording, 0);
    g_assert_cmpuint(count_losses(profile, VP_LOSS_RING), >, 0);
    assert_all_counted(profile, 3000);
}

static void test_name_lost(void)
{
    g_autoptr(Recording) recording =
        recording_start(EVERY_FAULT " -- $WORKLOAD renamed-unwatched 3000");
    recording_await_samples(recording, 1, .thread = "renamed");
    g_assert_cmpuint(count_losses(recording_stop(recording), VP_LOSS_RING), >, 0);
}

/* Nothing is read until the workload is done. Were the recorder blocked, all would be ring losses.
 * Some 10,000 samples fill the backlog, and the recorder may be a ring behind when reading starts.
 */
static void test_stalled_reader(void)
{
    guint faults = machine_is_robot() ? 24000 : 200000;
    g_autoptr(Recording) recording =
        recording_run("$RECORDER record " EVERY_FAULT " --raw-stacks --stack-size=1024 -- "
                      "$WORKLOAD faults %u \"$SCRATCH\"/done | "
                      "{ until [ -f \"$SCRATCH\"/done ]; do sleep 0.1; done; cat; }",
                      faults);
    const VpProfile *profile = recording_finish(recording, 0);
    g_assert_true(recording_has_end(recording));
    g_assert_cmpuint(count_losses(profile, VP_LOSS_STACK_BYTES), >, 0);
    assert_all_counted(profile, faults);
    g_assert_cmpuint(info_number(profile, "recorder_max_rss_kb"), <,
                     (machine_is_robot() ? 24 : 64) << 10);
}

/* An old adbd gives stdout and stderr one channel. The command even prints a recording. */
static void test_output_between_chunks(void)
{
    g_autoptr(Recording) recording = recording_run(
        "$PLAIN ps >\"$SCRATCH\"/ps; $RECORDER record " EVERY_FAULT " --raw-stacks -- sh -c "
        "\"for i in 1 2 3 4 5; do $WORKLOAD faults 20; seq 999; cat '$SCRATCH'/ps >&2; done\" "
        "2>&1");
    const VpProfile *profile = recording_finish(recording, 0);
    g_autoptr(GBytes) stray = recording_stray_bytes(recording);
    g_autofree char *size = machine_output("{ seq 999; cat \"$SCRATCH\"/ps; } | wc -c");
    g_assert_cmpuint(g_bytes_get_size(stray), >, 0);
    if (!vp_profile_has_notice(profile, "command-output"))
        g_assert_cmpuint(g_bytes_get_size(stray), ==, 5 * g_ascii_strtoull(size, NULL, 10));
    g_assert_cmpuint(count_samples(profile, .function = "cause_fault") +
                         count_losses(profile, VP_LOSS_RING),
                     >=, 100);
}

static void test_unread_output(void)
{
    g_autoptr(Recording) recording = recording_run(
        "exec 3>&1; $RECORDER record " CLOCK " -- sh -c \"head -c 3000000 /dev/zero; touch "
        "'$SCRATCH'/written\" 2>&1 >&3 | until [ -f \"$SCRATCH\"/written ]; do sleep 0.1; done");
    notice(recording_finish(recording, 0), "command-output");
    g_assert_true(recording_has_end(recording));
}

static void test_host_hangs_up(void)
{
    int pid = machine_start("spinner", "spin");
    g_autoptr(Recording) recording = recording_start(CLOCK " --process=%d", pid);
    g_autofree char *during = machine_output("$PLAIN busy");
    recording_hang_up(recording);
    notice(recording_finish(recording, 0), "cut-short");
    g_autofree char *after = machine_output("$PLAIN busy");
    g_assert_cmpstr(during, ==, "busy");
    g_assert_cmpstr(after, ==, "idle");
}

static void test_reader_leaves(void)
{
    int pid = machine_start("spinner", "spin");
    g_autofree char *status = machine_output("exec 3>&1; { $RECORDER record " CLOCK
                                             " -p %d; echo $? >&3; } | head -c 999 >/dev/null",
                                             pid);
    g_assert_cmpstr(status, ==, "1");
}

static void test_to_a_file(void)
{
    g_autoptr(Recording) recording =
        recording_run("$RECORDER record --frequency=1000000 --event=page-faults:u "
                      "--output=\"$SCRATCH\"/file -- $WORKLOAD faults 50 && cat \"$SCRATCH\"/file");
    const VpProfile *profile = recording_finish(recording, 0);
    g_assert_true(recording_has_end(recording));
    g_assert_cmpuint(count_samples(profile, .process = "workload"), >, 0);
    vp_assert_contains(recording_errors(recording), notice(profile, "rate-limit"));
    g_assert_cmpuint(profile->events.at[0].frequency, <, 1000000);
}

static void test_refusals(void)
{
    g_autoptr(VpTestRun) missing = machine_run("$RECORDER record -o /no/such/file -- true");
    g_assert_cmpint(missing->status, ==, 1);
    vp_assert_contains(missing->err, "Cannot write /no/such/file");

    g_autoptr(VpTestRun) full = machine_run("$RECORDER record -o /dev/full -- sleep 100");
    g_assert_cmpint(full->status, ==, 1);
    vp_assert_contains(full->err, "No space left");

    g_autoptr(Recording) wrong = recording_run("$RECORDER record --all --event=cyles");
    vp_assert_contains(notice(recording_finish(wrong, 2), "usage"), "'cyles'");
}

static void test_cpu_ceiling(void)
{
    int pid = machine_start("faulter", "faults 1000000000");
    g_autoptr(Recording) recording = recording_start(
        "--event=page-faults:u --period=1 --stack-size=64 --cpu-ceiling=1 -p %d", pid);
    recording_await_notice(recording, "cpu-ceiling");
    const VpProfile *profile = recording_await_samples(recording, 1, 0);
    recording_await_samples(recording, 5, .after_ns = profile->end_ns + 500000000);
    profile = recording_stop(recording);
    g_assert_cmpuint(profile->samples.at[0].period, ==, 1);
    g_assert_cmpuint(recording_last_period(recording), >, 1);
    g_assert_cmpuint(profile->events.at[0].period, >, 1);
}

static VpProfile *open_segments(GBytes *file, guint64 kept)
{
    g_autoptr(GBytes) part = vp_test_keep_segments(file, kept);
    g_autoptr(VpFinder) finder = vp_finder_new(machine_symbol_folders());
    VpProfile *profile = vp_import(part, &(VpImportOptions){finder}, NULL, NULL);
    g_assert_true(profile && !vp_profile_has_notice(profile, "damaged"));
    return profile;
}

/* One program spins, and one sleeps through every boundary. */
static void test_segments_open_alone(void)
{
    int spinner = machine_start("segment-spin", "spin"),
        sleeper = machine_start("segment-nap", "deadlock");
    g_autofree char *encoded = machine_output(
        "$RECORDER record " CLOCK " --off-cpu --segment-size=1 --duration=3.5 -p %d -p %d | base64",
        spinner, sleeper);
    gsize size;
    guchar *bytes = g_base64_decode(encoded, &size);
    g_autoptr(GBytes) file = g_bytes_new_take(bytes, size);
    g_autoptr(VpProfile) whole = open_segments(file, G_MAXUINT64);
    guint64 whole_stacks = 0, counted = 0, segments = 1;
    struct vp_reader stream = vp_reader_make(bytes, size);
    for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, NULL);)
        segments += chunk.type == VP_CHUNK_SEGMENT;
    for (guint segment = 0; segment < segments; segment++) {
        g_autoptr(VpProfile) part = open_segments(file, 1 << segment);
        whole_stacks += count_samples(part, .end_plus_one = WHOLE);
        counted += vp_balance_of_event(part, 0)->counted;
        Query waits = {"off-cpu", .pid = sleeper};
        guint64 waited_ns = tally(part, waits).period;
        g_assert_cmpuint(waited_ns, >, 0);
        waits.end_plus_one = VP_WALK_UNSAMPLED + 1;
        g_assert_cmpuint(tally(part, waits).period, <=,
                         tally(whole, waits).period + waited_ns / 10);
    }
    g_assert_cmpuint(segments, >=, 2);
    g_assert_cmpuint(counted, ==, vp_balance_of_event(whole, 0)->counted);
    g_assert_cmpuint(whole_stacks, >, 0);
    g_assert_cmpuint(whole_stacks, ==, count_samples(whole, .end_plus_one = WHOLE));
}

void add_link_tests(void)
{
    machine_add_test("/link/full-ring", test_full_ring);
    machine_add_test("/link/name-lost", test_name_lost);
    machine_add_test("/link/stalled-reader", test_stalled_reader);
    machine_add_test("/link/output-between-chunks", test_output_between_chunks);
    machine_add_test("/link/unread-output", test_unread_output);
    machine_add_test("/link/host-hangs-up", test_host_hangs_up);
    machine_add_test("/link/reader-leaves", test_reader_leaves);
    machine_add_test("/link/to-a-file", test_to_a_file);
    machine_add_test("/link/segments-open-alone", test_segments_open_alone);
    machine_add_test("/link/refusals", test_refusals);
    machine_add_test("/link/cpu-ceiling", test_cpu_ceiling);
}
