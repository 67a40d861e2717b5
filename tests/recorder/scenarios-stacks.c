/* Stacks that are deep, cut or in code without a file. */
#include "scenarios.h"

static const VpBinary *binary_named(const VpProfile *profile, const char *name)
{
    for (gsize i = 0; i < profile->binaries.len; i++)
        if (g_str_equal(profile->binaries.at[i].name, name))
            return &profile->binaries.at[i];
    g_error("the recording has no binary %s", name);
}

static guint64 first_time_whole(const VpProfile *profile, const char *thread)
{
    for (gsize i = 0; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        if (sample->end == VP_WALK_WHOLE &&
            g_str_equal(profile->threads.at[sample->thread].name, thread))
            return sample->time_ns;
    }
    g_assert_not_reached();
}

static void test_deep_stack(void)
{
    int pid = machine_start("deep", "deep");
    g_autoptr(Recording) recording = recording_start(CLOCK " --process=%d", pid);
    recording_await_samples(recording, 100, .function = "run_deep", .end_plus_one = WHOLE);
    const VpProfile *profile = recording_stop(recording);
    g_assert_cmpuint(info_number(profile, "stack_size"), ==, 65528);

    /* One step suffices: after the first whole stack, none is cut. */
    guint64 since = first_time_whole(profile, "deep") + 100000000;
    g_test_message("whole after %.2f s", (double)(since - profile->start_ns) / 1e9 - 0.1);
    g_assert_cmpuint(count_samples(profile, .thread = "deep", .after_ns = since,
                                   .end_plus_one = VP_WALK_COPY_TOO_SMALL + 1),
                     ==, 0);
}

static void test_deep_brief_workers(void)
{
    int pid = machine_start("workers", "brief-workers");
    g_autoptr(Recording) recording = recording_start(CLOCK " --process=%d", pid);
    recording_await_samples(recording, 100, .function = "run_deep", .end_plus_one = WHOLE);
    recording_stop(recording);
}

static void test_fixed_stack_size(void)
{
    int pid = machine_start("deep", "deep");
    g_autoptr(Recording) recording = recording_start(CLOCK " --stack-size=20000 -p %d", pid);
    recording_await_samples(recording, 150, .function = "descend",
                            .end_plus_one = VP_WALK_COPY_TOO_SMALL + 1);
    const VpProfile *profile = recording_stop(recording);
    g_assert_cmpuint(info_number(profile, "stack_size"), ==, 20000);
    g_assert_cmpuint(count_samples(profile, .function = "descend", .end_plus_one = WHOLE), <, 10);
    g_assert_cmpuint(count_samples(profile, .thread = "shallow", .end_plus_one = WHOLE), >, 0);
}

static void test_untouched_page(void)
{
    int pid = machine_start("holed", "untouched");
    g_autoptr(Recording) recording = recording_start(CLOCK " --process=%d", pid);
    recording_await_samples(recording, 50, .function = "run_below_hole",
                            .end_plus_one = VP_WALK_UNTOUCHED_PAGE + 1);
    g_assert_cmpuint(
        count_samples(recording_stop(recording), .function = "burn", .end_plus_one = WHOLE), ==, 0);
}

static void test_signal_frame(void)
{
    int pid = machine_start("handler", "in-signal");
    g_autoptr(Recording) recording = recording_start(CLOCK " --raw-stacks --process=%d", pid);
    recording_await_samples(recording, 50, .function = "mode_in_signal", .end_plus_one = WHOLE);
    g_assert_cmpint(binary_named(recording_stop(recording), "[vdso]")->kind, ==,
                    VP_BINARY_PROVIDED);
}

static void test_deleted_and_replaced(void)
{
    machine_do("cp $PLUGIN \"$SCRATCH\"/replaced");
    int pid = machine_start("deleted", "plugin \"$SCRATCH\"/replaced");
    machine_await(vp_test_format("grep -q replaced /proc/%d/maps", pid));
    machine_do("cp $PLAIN \"$SCRATCH\"/new; cd \"$SCRATCH\"; rm deleted; mv new replaced");

    /* Names come only from files with the right build id. */
    g_autoptr(Recording) recording = recording_start(CLOCK " --process=%d", pid);
    recording_await_samples(recording, 20, .function = "plugin_burn", .binary = "replaced",
                            .end_plus_one = WHOLE);
    const VpProfile *profile = recording_stop(recording);
    g_assert_cmpuint(count_samples(profile, .function = "run_plugin", .binary = "deleted"), >, 0);
    machine_do("cmp $WORKLOAD %s", binary_named(profile, "deleted")->source);
    /* Only root may use map_files; for a user the library was read from the process's memory. */
    if (*binary_named(profile, "replaced")->source || machine_is_robot())
        machine_do("cmp $PLUGIN %s", binary_named(profile, "replaced")->source);
}

static void test_generated_code(void)
{
    int pid = machine_start("jit", "jit");
    g_autoptr(Recording) recording = recording_start(CLOCK " --process=%d", pid);
    recording_await_samples(recording, 20, .function = "generated loop");
    recording_stop(recording);
    machine_do("rm /tmp/perf-%d.map", pid);
}

void add_stack_tests(void)
{
    machine_add_test("/stacks/deep", test_deep_stack);
    machine_add_test("/stacks/deep-brief-workers", test_deep_brief_workers);
    machine_add_test("/stacks/fixed-size", test_fixed_stack_size);
    machine_add_test("/stacks/untouched-page", test_untouched_page);
    machine_add_test("/stacks/signal-frame", test_signal_frame);
    machine_add_test("/stacks/deleted-and-replaced", test_deleted_and_replaced);
    machine_add_test("/stacks/generated-code", test_generated_code);
}
