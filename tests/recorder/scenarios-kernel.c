/* The faults of the robot's own kernel, which as-linux-3.18 plays, and the kernel's frames. */
#include "scenarios.h"

/* Few enough for the emulated counters, whose interrupts are slow. */
#define CYCLES "--event=cpu-cycles:u --frequency=250 --cpu-ceiling=100"
#define NO_UNDO "! pidof vicprof-undo"

static void assert_left_as_found(const char *online)
{
    machine_await(NO_UNDO);
    machine_assert_output("[ -e /run/leaked-interrupt ] && echo leaked; cat " CPU1_ONLINE, online);
}

static Recording *start_noted(const char *options, int pid)
{
    Recording *recording =
        recording_run(NOTED_RECORDER "$RECORDER record --heartbeat %s -p %d", options, pid);
    recording_await_start(recording);
    return recording;
}

static void await_samples_on_cpu1(Recording *recording, const char *event)
{
    const VpProfile *profile = recording_await_reading(recording, VP_TRACK_ONLINE, 1, 1);
    recording_await_samples(recording, 20, .event = event, .function = "burn", .cpu_plus_one = 2,
                            .after_ns = profile->end_ns);
}

static void test_default_event(void)
{
    int pid = machine_start("roamer", "roam");
    machine_do("echo 0 >" CPU1_ONLINE);
    g_autoptr(Recording) recording = start_noted("--frequency=300", pid);
    machine_do(NO_UNDO " && echo 1 >" CPU1_ONLINE);
    await_samples_on_cpu1(recording, "cpu-clock:u");
    machine_do("echo 0 >" CPU1_ONLINE);
    g_assert_false(vp_profile_has_notice(recording_stop(recording), "pmu-absent"));
    assert_left_as_found("0");
    machine_do("echo 1 >" CPU1_ONLINE);
}

/* A core's clock shows no progress when it is read, and must not be given up for that. */
static void test_clocks_stay(void)
{
    g_autoptr(Recording) recording = recording_run("$RECORDER record --all --duration=1 " CLOCK);
    g_assert_cmpuint(count_losses(recording_finish(recording, 0), VP_LOSS_UNWATCHED), ==, 0);
}

static void test_counters_follow_cores(void)
{
    int pid = machine_start("roamer", "roam");
    machine_do("echo 0 >" CPU1_ONLINE);
    g_autoptr(Recording) recording = start_noted(CYCLES, pid);
    machine_do("echo 1 >" CPU1_ONLINE);
    await_samples_on_cpu1(recording, "cpu-cycles:u");

    /* The core leaves and returns while the recorder cannot look. */
    machine_do("kill -STOP " RECORDER_PID "; echo 0 >" CPU1_ONLINE "; echo 1 >" CPU1_ONLINE
               "; kill -CONT " RECORDER_PID);
    const VpProfile *profile = recording_await_start(recording);
    recording_await_samples(recording, 20, .function = "burn", .cpu_plus_one = 2,
                            .after_ns = profile->end_ns + 500000000);
    recording_stop(recording);
    assert_left_as_found("1");
}

static void test_counters_outlive_recording(void)
{
    g_autoptr(Recording) stopped = start_noted(CYCLES, 1);
    machine_do("echo 0 >" CPU1_ONLINE);
    recording_stop(stopped);
    assert_left_as_found("0");

    g_autoptr(Recording) keeping = start_noted(CYCLES " --keep-cores-online", 1);
    recording_stop(keeping);
    assert_left_as_found("0");

    g_autoptr(Recording) killed = start_noted(CYCLES " --keep-cores-online", 1);
    machine_do("kill -KILL " RECORDER_PID);
    assert_left_as_found("0");
    machine_do("echo 1 >" CPU1_ONLINE);
}

/* A switch that cannot be written stands for thermal control's veto. */
static void test_counters_wait_for_hot_core(void)
{
    g_autoptr(Recording) recording = start_noted(CYCLES, 1);
    machine_do("S=" CPU1_ONLINE "; echo 0 >$S; mount --bind $S $S; mount -o remount,bind,ro $S");
    notice(recording_stop(recording), "pmu-held");

    g_autoptr(Recording) second = start_noted(CYCLES, 1);
    vp_assert_contains(notice(recording_stop(second), "pmu-taken"), "cpu-clock:u");
    machine_do("umount " CPU1_ONLINE "; echo 1 >" CPU1_ONLINE);
    assert_left_as_found("1");
}

static void test_core_put_back(void)
{
    machine_do("echo 0 >" CPU1_ONLINE);
    g_autoptr(Recording) recording = start_noted(CLOCK " --keep-cores-online", 1);
    machine_do("echo 1 >" CPU1_ONLINE);
    recording_stop(recording);
    assert_left_as_found("1");
}

/* Waits are recorded too, as their events are inherited even where cycles are not. */
static void test_renewal(void)
{
    int pid = machine_start("twins", "twins");
    g_autoptr(Recording) recording =
        start_noted("--event=cpu-cycles:u --period=3900001 --off-cpu --cpu-ceiling=100", pid);
    machine_do("kill -USR1 %d", pid);
    Query query = {.event = "cpu-cycles:u", .thread = "deep", .end_plus_one = WHOLE};
    query = (Query){.event = query.event,
                    .after_ns = recording_await_query(recording, 1, query)->end_ns};
    recording_await_query(recording, 600, query);
    const VpProfile *profile = recording_stop(recording);
    double all = (double)tally(profile, query).count;
    query.thread = "deep";
    g_assert_cmpfloat_with_epsilon((double)tally(profile, query).count / all, 0.5, 0.08);
}

static void test_counters_for_root_only(void)
{
    g_autoptr(Recording) recording =
        recording_run("P=/proc/sys/kernel/perf_event_paranoid; echo 2 >$P; ./as-linux-3.18 "
                      "$WORKLOAD as-nobody $PLAIN record " CYCLES " -- /bin/true; echo 3 >$P");
    vp_assert_contains(notice(recording_finish(recording, 0), "pmu-for-root"), "cpu-clock:u");
}

/* The filter sends the command's system calls by the traced way. */
static void test_frames(void)
{
    g_autoptr(Recording) recording =
        recording_run("$RECORDER record --off-cpu " CLOCK " -- $WORKLOAD naps");
    const VpProfile *profile = recording_finish(recording, 0);
    guint64 naps = count_samples(profile, .function = "do_nanosleep");
    g_assert_cmpuint(naps, >=, 10);
    g_assert_cmpuint(count_samples(profile, .function = "__sys_trace_return"), >=, naps);
    g_assert_cmpuint(count_samples(profile, .function = "__sys_trace_return_nosave"), ==, 0);
}

/* Starting the USB controller waits in usbcore. */
static void test_late_module(void)
{
    g_autoptr(Recording) recording =
        recording_run("! grep usbcore /proc/modules && $RECORDER record --off-cpu " CLOCK
                      " -- modprobe dummy_hcd");
    g_assert_cmpuint(count_samples(recording_finish(recording, 0), .function = "usb_add_hcd",
                                   .binary = "[usbcore]"),
                     >, 0);
    machine_do("modprobe -r dummy_hcd");
}

void add_kernel_tests(void)
{
    machine_add_test("/kernel/default-event", test_default_event);
    machine_add_test("/kernel/clocks-stay", test_clocks_stay);
    machine_add_test("/kernel/frames", test_frames);
    machine_add_test("/kernel/late-module", test_late_module);
    machine_add_test("/kernel/renewal", test_renewal);
    machine_add_test("/kernel/counters-for-root-only", test_counters_for_root_only);
    machine_add_test("/kernel/core-put-back", test_core_put_back);
    machine_add_test("/kernel/counters-follow-cores", test_counters_follow_cores);
    machine_add_test("/kernel/counters-outlive-recording", test_counters_outlive_recording);
    machine_add_test("/kernel/counters-wait-for-hot-core", test_counters_wait_for_hot_core);
}
