/* What the recorder does to a machine, and what a machine does to it. */
#include "scenarios.h"

#define KPTR_RESTRICT "/proc/sys/kernel/kptr_restrict"
#define MAX_PERCENT "/proc/sys/kernel/perf_cpu_time_max_percent"
#define MAX_RATE "/proc/sys/kernel/perf_event_max_sample_rate"

/* All other tests on the robot rely on these refusals. */
static void test_confinement(void)
{
    machine_assert_output("$WORKLOAD modern", "use_clockid: ok\nmembarrier: ok");
    g_autoptr(VpTestRun) run = machine_run("./as-linux-3.18 $WORKLOAD modern");
    g_assert_cmpstr(run->out, ==, "use_clockid: no\nmembarrier: no\n");
    vp_assert_contains(run->err, "Linux 3.18 refuses");
}

static void check_event(const char *command, const char *event, const char *notice_code)
{
    g_autoptr(Recording) recording = recording_run("%s -- $WORKLOAD burn 200", command);
    const VpProfile *profile = recording_finish(recording, 0);
    g_assert_cmpuint(profile->events.len, ==, 1);
    g_assert_cmpuint(count_samples(profile, .event = event, .function = "burn"), >, 0);
    if (notice_code)
        vp_assert_contains(notice(profile, notice_code), "cpu-clock:u");
}

static void test_pmu(void)
{
    check_event("$PLAIN record", "cpu-cycles:u", NULL);
    check_event("$RECORDER record -e auto", "cpu-clock", NULL);
    check_event("./as-linux-3.18 --mute-pmu $PLAIN record -e cycles:u", "cpu-clock:u", "pmu-mute");
}

static void test_no_pmu(void)
{
    check_event("$PLAIN record", "cpu-clock:u", "pmu-absent");
    check_event("$RECORDER record -e cycles:u", "cpu-clock:u", "pmu-absent");
}

/* A wait must outlast the recorder's look at it. A clock that counts instructions gives that look
 * the length that it has on a robot, however slowly the host emulates. */
static void test_off_cpu_without_registers(void)
{
    g_autoptr(Recording) recording =
        recording_run("./as-linux-3.18 --blank-switches $PLAIN record --off-cpu -e cpu-clock:u "
                      "-f 100 --cpu-ceiling=100 -- $WORKLOAD blinks");
    const VpProfile *profile = recording_finish(recording, 0);
    notice(profile, "off-cpu-peeked");
    g_assert_true(profile->events.at[1].flags & VP_EVENT_ESTIMATED);

    char *rest = strstr(recording_errors(recording), "naps ") + strlen("naps ");
    const char *functions[] = {"blink", "long_nap"};
    for (int i = 0; i < 2; i++) {
        guint64 measured_ns = g_ascii_strtoull(rest, &rest, 10);
        Query query = {.event = "off-cpu", .function = functions[i], .end_plus_one = WHOLE};
        Tally waits = tally(profile, query);
        g_test_message("%s: %" G_GUINT64_FORMAT " waits, %" G_GUINT64_FORMAT
                       " of %" G_GUINT64_FORMAT " ns",
                       functions[i], waits.count, waits.period, measured_ns);
        /* Unweighted, the blinks that are seen would come to a third. */
        g_assert_cmpuint(waits.period, >=, measured_ns / 2);
        g_assert_cmpuint(waits.period, <=, measured_ns * 3 / 2);
    }
}

static void test_permission(void)
{
    g_autoptr(Recording) recording = recording_run("$WORKLOAD as-nobody $PLAIN record -- true");
    const VpProfile *profile = recording_finish(recording, 1);
    g_assert_cmpuint(profile->notices.len, ==, 1);
    vp_assert_contains(notice(profile, "permission"), "sysctl kernel.perf_event_paranoid=2");

    /* That advice is enough, though the kernel's share is then left out. */
    g_autoptr(Recording) advised = recording_run(
        "P=/proc/sys/kernel/perf_event_paranoid; echo 2 >$P; "
        "$WORKLOAD as-nobody $PLAIN record -e cpu-clock -- $WORKLOAD burn 100; echo 3 >$P");
    profile = recording_finish(advised, 0);
    notice(profile, "kernel-excluded");
    g_assert_cmpuint(count_samples(profile, .event = "cpu-clock:u", .function = "burn"), >, 0);
}

static void test_limit_falls(void)
{
    int pid = machine_start("spinner", "spin");
    g_autofree char *limit = machine_output("cat " MAX_RATE);
    g_autoptr(Recording) recording = recording_start(CLOCK " --process=%d", pid);
    /* The limit can be written only while the kernel may change it too. */
    machine_do("echo 99 >" MAX_PERCENT "; echo 200 >" MAX_RATE);
    const VpProfile *profile = recording_await_notice(recording, "rate-limit");
    recording_await_samples(recording, 20, .after_ns = profile->end_ns + 300000000);
    profile = recording_stop(recording);
    machine_do("echo %s >" MAX_RATE "; echo 0 >" MAX_PERCENT, limit);
    g_assert_cmpuint(profile->events.at[0].frequency, ==, 200);
    g_assert_cmpuint(recording_last_period(recording), >, 5000000);
    g_assert_cmpuint(recording_last_period(recording), <=, 5050000);
}

static void await_fresh_samples_on_cpu1(Recording *recording)
{
    const VpProfile *profile = recording_await_reading(recording, VP_TRACK_ONLINE, 1, 1);
    recording_await_samples(recording, 20, .function = "burn", .cpu_plus_one = 2,
                            .after_ns = profile->end_ns + 500000000);
}

static void test_hotplug(void)
{
    machine_do("echo 0 >" CPU1_ONLINE);
    int pid = machine_start("roamer", "roam");
    g_autoptr(Recording) process = recording_start(CLOCK " --process=%d", pid);
    vp_assert_contains(
        notice(recording_await_reading(process, VP_TRACK_ONLINE, 1, 0), "cores-offline"), "1 of 2");
    machine_do("echo 1 >" CPU1_ONLINE);
    await_fresh_samples_on_cpu1(process);
    recording_stop(process);

    /* The core leaves and returns while the recorder cannot look. */
    g_autoptr(Recording) system =
        recording_run(NOTED_RECORDER "$RECORDER record --heartbeat --all " CLOCK);
    recording_await_start(system);
    machine_do("kill -STOP " RECORDER_PID "; echo 0 >" CPU1_ONLINE "; echo 1 >" CPU1_ONLINE
               "; kill -CONT " RECORDER_PID);
    await_fresh_samples_on_cpu1(system);
    recording_stop(system);
}

static Recording *start_keeping_cores(void)
{
    Recording *recording = recording_run(
        NOTED_RECORDER "$RECORDER record --heartbeat --keep-cores-online --process=1 " CLOCK);
    vp_assert_contains(notice(recording_await_start(recording), "cores-kept-online"), "hot");
    machine_assert_output("cat " CPU1_ONLINE, "1");
    return recording;
}

static void test_cores_are_restored(void)
{
    machine_do("echo 0 >" CPU1_ONLINE);
    g_autoptr(Recording) signalled = start_keeping_cores();
    machine_do("echo 0 >" CPU1_ONLINE);
    machine_await("grep -q 1 " CPU1_ONLINE);
    machine_do("kill -TERM " RECORDER_PID);
    vp_assert_contains(notice(recording_finish(signalled, 0), "cut-short"), "signal");
    g_assert_true(recording_has_end(signalled));
    machine_assert_output("cat " CPU1_ONLINE, "0");

    g_autoptr(Recording) killed = start_keeping_cores();
    machine_do("kill -KILL " RECORDER_PID);
    machine_await("grep -q 0 " CPU1_ONLINE);

    /* Dead Wi-Fi sends no end of file. */
    g_autoptr(Recording) forsaken = start_keeping_cores();
    recording_fall_silent(forsaken);
    notice(recording_finish(forsaken, 0), "cut-short");
    machine_assert_output("cat " CPU1_ONLINE "; echo 1 >" CPU1_ONLINE, "0");
}

static void test_two_recorders_and_kernel_names(void)
{
    int pid = machine_start("faulter", "faults 1000000000");
    g_autofree char *level = machine_output("cat " KPTR_RESTRICT "; echo 2 >" KPTR_RESTRICT);
    Recording *recordings[2];
    for (int i = 0; i < 2; i++)
        recordings[i] = recording_run("exec $RECORDER record -e cpu-clock -f 250 -d 2 -p %d", pid);
    for (int i = 0; i < 2; i++) {
        g_autoptr(Recording) recording = recordings[i];
        const VpProfile *profile = recording_finish(recording, 0);
        g_assert_cmpuint(
            count_samples(profile, .function = "do_madvise", .binary = "[kernel.kallsyms]") +
                count_samples(profile, .function = "do_page_fault"),
            >, 0);
        g_assert_cmpuint(count_samples(profile, .function = "mode_faults", .end_plus_one = WHOLE),
                         >, 0);
    }
    machine_assert_output("cat " KPTR_RESTRICT, "2");
    machine_do("echo %s >" KPTR_RESTRICT, level);
}

static void test_priorities(void)
{
    g_autoptr(Recording) recording = recording_run(
        NOTED_RECORDER "$WORKLOAD as-urgent $RECORDER record --heartbeat " CLOCK " -- sleep 100");
    recording_await_start(recording);
    /* Its nice value, real-time priority and policy; and the command's, which are its own. */
    machine_assert_output("cd /proc/" RECORDER_PID "; cut -d' ' -f19,40,41 stat; cat oom_score_adj",
                          "0 0 0\n1000");
    machine_assert_output("cd /proc/$(pidof sleep); cut -d' ' -f19,40,41 stat; cat oom_score_adj",
                          "-15 10 1\n0");
    recording_stop(recording);

    int pid = machine_start("humble", "threads");
    g_autoptr(Recording) humble = recording_run(
        "renice 7 -p %d; " NOTED_RECORDER "$RECORDER record --heartbeat -p %d " CLOCK, pid, pid);
    recording_await_start(humble);
    machine_assert_output("cut -d' ' -f19 /proc/" RECORDER_PID "/stat", "7");
    recording_stop(humble);
}

static void test_sensors(void)
{
    int pid = machine_start("roamer", "roam");
    machine_do("cd /sys; mount -t tmpfs sensors class; mount -t tmpfs sensors "
               "devices/system/cpu/cpu0; cd class; mkdir -p thermal/thermal_zone0 "
               "thermal/thermal_zone3; cd thermal; echo tsens >thermal_zone0/type; "
               "echo 47 >thermal_zone0/temp; echo battery >thermal_zone3/type; "
               "echo 31500 >thermal_zone3/temp; cd /sys/devices/system/cpu/cpu0; mkdir cpufreq; "
               "echo 400000 >cpufreq/scaling_cur_freq; echo 533333 >cpufreq/scaling_max_freq; "
               "echo 1267200 >cpufreq/cpuinfo_max_freq");
    g_autoptr(Recording) recording = recording_start(CLOCK " --process=%d", pid);
    recording_await_reading(recording, VP_TRACK_TEMPERATURE, 0, 47000);
    recording_await_reading(recording, VP_TRACK_TEMPERATURE, 3, 31500);
    recording_await_reading(recording, VP_TRACK_FREQUENCY, 0, 400000);
    recording_await_reading(recording, VP_TRACK_FREQUENCY_LIMIT, 0, 533333);
    recording_await_reading(recording, VP_TRACK_LOAD, 1, 1000);

    g_autofree char *resident_kb =
        machine_output("echo 200000 >/sys/devices/system/cpu/cpu0/cpufreq/scaling_max_freq; "
                       "echo $(($(cut -d' ' -f2 /proc/%d/statm) * 4))",
                       pid);
    recording_await_reading(recording, VP_TRACK_FREQUENCY_LIMIT, 0, 200000);
    recording_await_reading(recording, VP_TRACK_MEMORY, (guint32)pid,
                            g_ascii_strtoll(resident_kb, NULL, 10));
    vp_assert_contains(notice(recording_stop(recording), "cpu-limited"), "533 of its 1267 MHz");

    g_autoptr(Recording) hot = recording_start(CLOCK " --process=%d", pid);
    vp_assert_contains(notice(recording_stop(hot), "cpu-limited"), "already throttled to 200 MHz");
    machine_do("umount /sys/class /sys/devices/system/cpu/cpu0");
}

void add_robot_tests(void)
{
    machine_add_test("/robot/confinement", test_confinement);
    machine_add_test("/robot/permission", test_permission);
    machine_add_test("/robot/limit-falls", test_limit_falls);
    machine_add_test("/robot/hotplug", test_hotplug);
    machine_add_test("/robot/cores-are-restored", test_cores_are_restored);
    machine_add_test("/robot/two-recorders-and-kernel-names", test_two_recorders_and_kernel_names);
    machine_add_test("/robot/priorities", test_priorities);
    machine_add_test("/robot/sensors", test_sensors);
    /* Last, as an emulated PMU makes the kernel lower its limit on the rate. */
    machine_add_test("/robot/pmu", test_pmu);
}

void add_counting_robot_tests(void)
{
    machine_add_test("/robot/no-pmu", test_no_pmu);
    machine_add_test("/robot/off-cpu-without-registers", test_off_cpu_without_registers);
}
