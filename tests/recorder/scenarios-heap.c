/* The heap of real programs, held against what they say that they have allocated. */
#include "scenarios.h"
#include "vp-heap-events.h"

#include <math.h>

/* Of hardy.c. */
#define HELD (40 << 20)

typedef struct {
    guint64 allocated, live, count, whole;
} Bytes;

/* Of the blocks with that function anywhere in their stack, or of all for NULL. */
static Bytes sum_blocks(const VpProfile *profile, const char *function)
{
    Bytes sum = {0};
    for (guint32 i = 0; i < profile->blocks.len; i++) {
        const VpBlock *block = &profile->blocks.at[i];
        guint32 stack = block->stack;
        while (function && stack != VP_NONE &&
               !g_str_equal(vp_profile_stack_function(profile, stack)->name, function))
            stack = profile->stacks.at[stack].parent;
        if (stack == VP_NONE)
            continue;
        sum.allocated += block->bytes;
        sum.live += vp_block_freed_ns(block) == VP_STILL_LIVE ? block->bytes : 0;
        sum.count++;
        sum.whole += block->walk_end == VP_WALK_WHOLE;
    }
    return sum;
}

static guint count_readings(const VpProfile *profile, enum vp_track_kind kind)
{
    guint count = 0;
    for (guint32 i = 0; i < profile->readings.len; i++)
        count += profile->tracks.at[profile->readings.at[i].track].kind == kind;
    return count;
}

/* `truth` is the allocator's output. A function may be off by `share` of its own, and more where it
 * has few samples. Returns the number of functions. */
static guint assert_truth(const VpProfile *profile, const char *truth, double share)
{
    g_auto(GStrv) lines = g_strsplit(truth, "\n", -1);
    Bytes all = {0}, seen_all = {0};
    guint count = 0;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", -1);
        if (g_strv_length(words) != 3)
            continue;
        Bytes real = {g_ascii_strtoull(words[1], NULL, 10), g_ascii_strtoull(words[2], NULL, 10)};
        Bytes seen = sum_blocks(profile, words[0]);
        g_test_message("%s: %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " by %" G_GUINT64_FORMAT
                       " samples",
                       *line, seen.allocated, seen.live, seen.count);
        double margin = share ? MAX(share, 6 / sqrt((double)seen.count)) : 0;
        g_assert_cmpuint(seen.count, >, 0);
        g_assert_cmpfloat(fabs((double)seen.allocated - (double)real.allocated), <=,
                          margin * (double)real.allocated);
        g_assert_cmpfloat(fabs((double)seen.live - (double)real.live), <=,
                          margin * (double)real.live);
        all.allocated += real.allocated;
        seen_all = (Bytes){seen_all.allocated + seen.allocated, 0, seen_all.count + seen.count,
                           seen_all.whole + seen.whole};
        count++;
    }
    if (seen_all.count >= 1000)
        g_assert_cmpfloat(fabs((double)seen_all.allocated / (double)all.allocated - 1), <=, 0.05);
    g_assert_cmpfloat(seen_all.whole, >=, 0.99 * (double)seen_all.count);
    g_assert_false(vp_profile_has_notice(profile, "heap-lost"));
    g_assert_false(vp_profile_has_notice(profile, "heap-unhooked"));
    return count;
}

static char *read_truth(void)
{
    return machine_output("cat \"$SCRATCH/truth\"");
}

/* Through a shell, so the hooks must also last through an exec. */
static Recording *launch(const char *options, const char *scene)
{
    return recording_run("exec $RECORDER record --heartbeat %s -- sh -c 'exec ./allocator %s "
                         ">\"$0\"' \"$SCRATCH/truth\"",
                         options, scene);
}

/* On the robot it is another user's, as a service is. */
static int start_gated(const char *program, const char *scene)
{
    return machine_start_command(vp_test_format(
        machine_is_robot()
            ? "rm -f $SCRATCH/truth; su engine -s /bin/sh -c \"%s --gated $SCRATCH/truth %s\""
            : "rm -f \"$SCRATCH/truth\"; %s --gated \"$SCRATCH/truth\" %s",
        program, scene));
}

static const VpProfile *open_gate(Recording *recording, int pid)
{
    machine_do("kill -USR1 %d", pid);
    for (gboolean is_done = FALSE; !is_done; recording_await_more(recording)) {
        g_autofree char *truth = read_truth();
        is_done = g_str_has_suffix(truth, "done");
    }
    return recording_stop(recording);
}

static void test_family_launched(void)
{
    g_autoptr(Recording) recording = launch("--heap=1", "family ./allocator-plugin");
    const VpProfile *profile = recording_finish(recording, 0);
    g_autofree char *truth = read_truth();
    g_assert_cmpuint(assert_truth(profile, truth, 0), ==, 21);
    g_assert_false(vp_profile_has_notice(profile, "heap-attached"));
    g_assert_false(vp_profile_has_notice(profile, "heap-frees-unseen"));
}

static void test_loader_allocates(void)
{
    g_autoptr(Recording) recording = recording_run(
        "exec $RECORDER record --heartbeat --heap=1 -- sh -c 'LD_PRELOAD=$LD_PRELOAD:./old-dlsym "
        "exec ./allocator hoard 100'");
    g_assert_cmpuint(sum_blocks(recording_finish(recording, 0), "tiny").live, ==, 2400);
}

/* The first recording leaves hooks that count in long strides. */
static void test_family_attached(void)
{
    int pid = start_gated("./allocator", "family ./allocator-plugin");
    g_autoptr(Recording) earlier = recording_start("--heap=1000000 -p %d", pid);
    recording_stop(earlier);
    g_autoptr(Recording) recording = recording_start("--heap=1 -p %d", pid);
    g_autoptr(Recording) rival =
        recording_run("exec $RECORDER record --heartbeat --heap -p %d", pid);
    vp_assert_contains(notice(recording_finish(rival, 1), "heap-unhooked"), "another recording");

    const VpProfile *profile = open_gate(recording, pid);
    g_autofree char *truth = read_truth();
    g_assert_cmpuint(assert_truth(profile, truth, 0), ==, 21);
    vp_assert_contains(notice(profile, "heap-attached"), "before the recorder attached");
    g_assert_false(vp_profile_has_notice(profile, "heap-frees-unseen"));
    machine_assert_output(
        vp_test_format(
            "grep -c vicprof-heap /proc/%d/maps; ls -l /proc/%d/fd | grep -c memfd; true", pid,
            pid),
        "2\n0");
}

static void test_estimates(void)
{
    g_autoptr(GRand) random = vp_test_rand_new();
    static const char *const OPTIONS[] = {"--heap", "--heap=30000"};
    for (gsize i = 0; i < G_N_ELEMENTS(OPTIONS); i++) {
        g_autoptr(Recording) recording =
            launch(OPTIONS[i], vp_test_format("mixture %d", g_rand_int_range(random, 0, 1000)));
        const VpProfile *profile = recording_finish(recording, 0);
        g_autofree char *truth = read_truth();
        g_assert_cmpuint(assert_truth(profile, truth, 0.05), ==, 3);
        g_assert_cmpuint(sum_blocks(profile, NULL).count, >=, 1000);
    }
}

static void test_foreign_stack(void)
{
    g_autoptr(Recording) recording = launch("--heap=10000", "flicker");
    const VpProfile *profile = recording_finish(recording, 0);
    g_autofree char *truth = read_truth();
    g_assert_cmpuint(assert_truth(profile, truth, 0.05), ==, 1);
}

static void test_exec_amid_threads(void)
{
    g_autoptr(Recording) recording = launch("--heap", "exec");
    const VpProfile *profile = recording_finish(recording, 0);
    g_assert_cmpuint(sum_blocks(profile, "resize_for_ever").count, >, 0);
    g_assert_cmpuint(sum_blocks(profile, NULL).live, <, 200000);
}

static void test_many_mappings(void)
{
    g_autoptr(Recording) recording = launch("--heap", "maps");
    const VpProfile *profile = recording_finish(recording, 0);
    g_autofree char *truth = read_truth();
    g_assert_cmpuint(assert_truth(profile, truth, 0.05), ==, 1);
    g_assert_cmpuint(profile->blocks.len, <, 100000);
}

/* With one count inherited by all, either each child would be sampled or none. */
static void test_siblings(void)
{
    g_autoptr(Recording) recording = launch("--heap=4000", "children");
    const VpProfile *profile = recording_finish(recording, 0);
    Bytes seen = sum_blocks(profile, "tiny");
    g_assert_false(vp_profile_has_notice(profile, "heap-unhooked"));
    g_assert_cmpuint(seen.count, >, 45);
    g_assert_cmpuint(seen.count, <, 135);
}

/* The recorder is stopped while the program does all its work. */
static void test_never_blocks(void)
{
    int pid = start_gated("./allocator", "mixture 7");
    g_autoptr(Recording) recording =
        recording_run(NOTED_RECORDER "$RECORDER record --heartbeat --heap=1 -p %d", pid);
    recording_await_start(recording);
    machine_do("kill -STOP " RECORDER_PID "; kill -USR1 %d", pid);
    machine_await("grep -q done \"$SCRATCH/truth\"");
    machine_do("kill -CONT " RECORDER_PID);
    const VpProfile *profile = recording_stop(recording);
    vp_assert_contains(notice(profile, "heap-thinned"), "sampled less");
    g_assert_false(vp_profile_has_notice(profile, "heap-lost"));
    g_assert_cmpuint(sum_blocks(profile, NULL).count, <, 160000);
}

static void test_bypass(void)
{
    int pid = start_gated("./allocator", "bypass");
    g_autoptr(Recording) recording = recording_start("--heap=8000 -p %d", pid);
    const VpProfile *profile = open_gate(recording, pid);
    g_autofree char *truth = read_truth();
    assert_truth(profile, truth, 0.05);
    vp_assert_contains(notice(profile, "heap-frees-unseen"), "past the hooks");
}

static void assert_refused(const char *options, const char *cause)
{
    g_autoptr(Recording) recording =
        recording_run("exec $RECORDER record --heartbeat --heap %s", options);
    const VpProfile *profile = recording_finish(recording, 1);
    vp_assert_contains(notice(profile, "heap-unhooked"), cause);
}

static void test_refusals(void)
{
    assert_refused("-- ./allocator-static loop 10", "linked statically");
    assert_refused("-- env ./allocator-static loop 10", "linked statically");
    assert_refused("-- sh -c 'LD_PRELOAD=$LD_PRELOAD:./own-malloc exec ./allocator loop 10'",
                   "another allocator");
    assert_refused("-- sh -c 'LD_PRELOAD=./own-malloc:$LD_PRELOAD exec ./allocator loop 10'",
                   "another allocator");
    assert_refused(vp_test_format("-p %d", start_gated("./allocator-static", "leak")),
                   "linked statically");
    assert_refused(
        vp_test_format("-p %d", start_gated("LD_PRELOAD=./own-malloc ./allocator", "leak")),
        "another allocator");
}

static void test_real_time(void)
{
    int pid = start_gated("./allocator", "leak");
    g_autoptr(VpTestRun) raise = machine_run("./allocator real-time %d", pid);
    if (raise->status) {
        g_test_skip("needs the right to real-time priorities");
        return;
    }
    assert_refused(vp_test_format("-p %d", pid), "--heap-real-time");
    machine_assert_output(vp_test_format("grep -c vicprof /proc/%d/maps; true", pid), "0");
    g_autoptr(Recording) recording = recording_start("--heap --heap-real-time -p %d", pid);
    notice(recording_stop(recording), "heap-attached");
}

/* A program that has lost the hooks with its environment is attached to. */
static void test_later_program(void)
{
    g_autoptr(Recording) recording = recording_start("--heap=1000 -- env -i ./allocator leak");
    recording_await_notice(recording, "heap-attached");
    const VpProfile *profile;
    do
        profile = recording_await_more(recording);
    while (sum_blocks(profile, "tiny").count < 50 ||
           !count_readings(profile, VP_TRACK_RESIDENT_HEAP));
    profile = recording_stop(recording);
    g_assert_cmpuint(sum_blocks(profile, "tiny").live, ==,
                     1000 * sum_blocks(profile, "tiny").count);
    g_assert_cmpuint(count_readings(profile, VP_TRACK_AVAILABLE), >, 0);
    g_assert_false(vp_profile_has_notice(profile, "heap-unhooked"));
}

/* A good part of these lies in the hooks. */
static void test_cpu_stacks(void)
{
    int pid = start_gated("./allocator", "tight 2000000000");
    g_autoptr(Recording) recording = recording_start("--heap " CLOCK " -p %d", pid);
    machine_do("kill -USR1 %d", pid);
    recording_await_samples(recording, 500, .function = "tight");
    const VpProfile *profile = recording_stop(recording);
    g_assert_cmpuint(count_samples(profile, .binary = "[heap-hooks]"), >, 0);
    g_assert_cmpuint(count_samples(profile, .end_plus_one = VP_WALK_NO_CODE + 1), ==, 0);
    g_assert_cmpfloat(count_samples(profile, .end_plus_one = WHOLE), >=,
                      0.99 * (double)count_samples(profile, 0));
}

static void test_borrowing(void)
{
    machine_assert_output(vp_test_format("./borrower %u", 20 * vp_test_effort()),
                          "computes ok\nsleeps ok\npolls ok\nselects ok\nwaits_on_futex ok\nreads "
                          "ok\nepolls ok\nis_interrupted ok");
}

#define ASK(signal, answer)                                                                        \
    ": >\"$SCRATCH/said\"; kill -" signal                                                          \
    " %d; for try in $(seq 3000); do [ -s \"$SCRATCH/said\" ] && break; "                          \
    "sleep 0.01; done; grep -qx " answer " \"$SCRATCH/said\""

static void record_and_detach(int pid)
{
    g_autoptr(Recording) recording = recording_start("--heap -p %d", pid);
    machine_do(ASK("USR2", "hooked"), pid);
    while (sum_blocks(recording_await_more(recording), "churn").count < 100)
        ;
    machine_do(ASK("USR1", "still"), pid);
    const VpProfile *profile = recording_stop(recording);
    Bytes churned = sum_blocks(profile, "churn");
    g_assert_cmpuint(sum_blocks(profile, "hold").live, ==, HELD);
    g_assert_cmpuint(churned.live + sum_blocks(profile, "borrow_block").live, ==, 0);
    g_assert_cmpfloat(churned.whole, >=, 0.99 * (double)churned.count);
    for (VpHeapDoubt doubt = 0; doubt < VP_HEAP_DOUBT_ATTACHED; doubt++)
        g_assert_false(vp_heap_has_doubt(profile, doubt));
    g_test_message("stopped for %" G_GUINT64_FORMAT " ns", info_number(profile, "heap_stop_ns"));
    machine_do(ASK("USR2", "plain"), pid);
}

/* Mostly while it attaches. With `all`, its helpers die too, so the hooks stay for the next round.
 */
static void record_and_kill(int pid, double seconds, gboolean all)
{
    machine_do(
        "$PLAIN record --heap -p %d >/dev/null </dev/null & sleep %.4f; kill -KILL %s $!; wait $!; "
        "true",
        pid, seconds,
        all ? "$(for stat in /proc/[0-9]*/stat; do read -r id name state parent rest <$stat && "
              "[ $parent = $! ] && echo $id; done 2>/dev/null)"
            : "");
    if (!all)
        machine_await(vp_test_format(ASK("USR2", "plain"), pid));
}

static void test_rounds(void)
{
    g_autoptr(GRand) random = vp_test_rand_new();
    int pid = machine_start_command("./hardy \"$SCRATCH/said\" ./hardy-plugin");
    guint rounds = (machine_is_robot() ? 4 : 20) * vp_test_effort();
    for (guint round = 0; round < rounds; round++) {
        double most = (machine_is_robot() ? 1 : 0.02) * (g_rand_int_range(random, 0, 3) ? 1 : 5);
        if (round % 2)
            record_and_detach(pid);
        else
            record_and_kill(pid, g_rand_double_range(random, 0, most), round % 8 == 2);
    }
}

void add_heap_tests(void)
{
    machine_add_test("/heap/family-launched", test_family_launched);
    machine_add_test("/heap/loader-allocates", test_loader_allocates);
    machine_add_test("/heap/estimates", test_estimates);
    machine_add_test("/heap/foreign-stack", test_foreign_stack);
    machine_add_test("/heap/exec-amid-threads", test_exec_amid_threads);
    machine_add_test("/heap/many-mappings", test_many_mappings);
    machine_add_test("/heap/siblings", test_siblings);
    vp_test_require(may_record_everything);
    machine_add_test("/heap/family-attached", test_family_attached);
    machine_add_test("/heap/never-blocks", test_never_blocks);
    machine_add_test("/heap/bypass", test_bypass);
    machine_add_test("/heap/refusals", test_refusals);
    machine_add_test("/heap/real-time", test_real_time);
    machine_add_test("/heap/later-program", test_later_program);
    machine_add_test("/heap/cpu-stacks", test_cpu_stacks);
    machine_add_test("/heap/borrowing", test_borrowing);
    machine_add_test("/heap/rounds", test_rounds);
}
