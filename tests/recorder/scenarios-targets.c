/* What is recorded: processes, their threads and children, commands, the whole system. */
#include "scenarios.h"

#include "vp-codec.h"

#include <unistd.h>

/* A name that no other process on this computer has. */
static char *own_name(const char *stem)
{
    return g_strdup_printf("%s%d", stem, getpid());
}

static void test_ps(void)
{
    int pid = machine_start("a (b) c", "spin");
    g_autofree char *encoded = machine_output("$RECORDER ps | base64");
    gsize size;
    g_autofree guchar *bytes = g_base64_decode(encoded, &size);

    struct vp_reader stream = vp_reader_make(bytes, size);
    struct vp_chunk chunk = {0};
    gboolean listed = FALSE;
    while (vp_chunk_next(&stream, &chunk, NULL)) {
        VP_AUTO_CODEC codec = {chunk};
        for (struct vp_entry entry;
             chunk.type == VP_CHUNK_PROCESSES && vp_codec_read(&codec, &entry);) {
            g_assert_cmpstr(entry.process.name, !=, "kthreadd");
            if (entry.process.pid != (guint32)pid)
                continue;
            listed = TRUE;
            g_assert_cmpuint(entry.process.uid, ==, machine_is_robot() ? 0 : getuid());
            g_assert_cmpuint(entry.process.threads, ==, 1);
            g_assert_cmpuint(entry.process.cpu_per_mille, >, 0);
            g_assert_cmpuint(entry.process.resident_kb, >, 0);
            g_assert_cmpstr(entry.process.name, ==, "a (b) c");
            g_assert_true(g_str_has_suffix(entry.process.executable, "/a (b) c"));
        }
    }
    g_assert_true(listed);
    g_assert_cmpint(chunk.type, ==, VP_CHUNK_END);
}

static void test_new_threads_and_libraries(void)
{
    g_autofree char *name = own_name("longer-than-the-kernel-keeps-");
    int pid = machine_start(name, "threads $PLUGIN");
    g_autoptr(Recording) recording = recording_start(CLOCK " --process=%s", name);
    recording_await_samples(recording, 50, .thread = "early", .function = "spin");
    machine_do("kill -USR1 %d", pid);
    recording_await_samples(recording, 100, .thread = "late", .function = "plugin_burn");

    const VpProfile *profile = recording_stop(recording);
    g_assert_cmpuint(count_samples(profile, .pid = pid), ==, count_samples(profile, 0));
    g_assert_cmpuint(count_samples(profile, .binary = "[unknown]"), ==, 0);
    g_assert_cmpuint(count_samples(profile, .function = "plugin_burn", .end_plus_one = WHOLE), ==,
                     count_samples(profile, .function = "plugin_burn"));

    /* The calibrated clock is the samples' own. */
    guint64 start_ns = info_number(profile, "start_ns"), end_ns = info_number(profile, "end_ns");
    g_assert_cmpuint(profile->samples.at[0].time_ns, >=, start_ns);
    g_assert_cmpuint(profile->samples.at[profile->samples.len - 1].time_ns, <=, end_ns + 1000000);
    g_assert_cmpuint(tally(profile, (Query){.thread = "early"}).period, <=, end_ns - start_ns);
    g_assert_cmpuint(info_number(profile, "target_user_ns"), >, 0);
    g_assert_cmpuint(info_number(profile, "recorder_cpu_ns"), >, 0);
}

static void test_several_processes(void)
{
    int first = machine_start("first", "spin");
    int second = machine_start("second", "leaderless");
    g_autoptr(Recording) recording = recording_start(CLOCK " -p %d -p %d", first, second);
    recording_await_samples(recording, 20, .process = "first", .function = "spin");
    recording_await_samples(recording, 20, .thread = "survivor", .function = "spin");

    machine_do("kill %d", first);
    vp_assert_contains(notice(recording_await_notice(recording, "target-ended"), "target-ended"),
                       "first");
    machine_do("kill %d", second);
    recording_finish(recording, 0);
    g_assert_true(recording_has_end(recording));
}

static void test_wait_and_restart(void)
{
    g_autofree char *name = own_name("service");
    g_autoptr(Recording) recording =
        recording_run("exec $RECORDER record --heartbeat --wait " CLOCK " --process=%s", name);
    g_assert_null(vp_profile_get_info(recording_await_notice(recording, "waiting"), "start_ns"));

    int pid = machine_start(name, "spin");
    recording_await_samples(recording, 20, .pid = pid, .function = "spin");
    machine_do("kill %d", pid);
    pid = machine_start(name, "spin");
    recording_await_samples(recording, 20, .pid = pid, .function = "spin");
    vp_assert_contains(notice(recording_stop(recording), "target-started"), name);
}

static void test_command_from_first_instruction(void)
{
    g_autoptr(Recording) recording =
        recording_run("$RECORDER record --event=page-faults:u --period=1 --cpu-ceiling=100 -- "
                      "sh -c \"$WORKLOAD faults 70; exec $WORKLOAD faults 30\"");
    const VpProfile *profile = recording_finish(recording, 0);

    /* Each fault once: of the child, and of the shell after its exec. */
    int shell = profile->threads.at[profile->samples.at[0].thread].pid;
    g_assert_cmpuint(count_samples(profile, .function = "cause_fault"), ==, 100);
    g_assert_cmpuint(count_samples(profile, .function = "cause_fault", .pid = shell), ==, 30);
    g_assert_cmpuint(count_samples(profile, .process = "vicprof-record"), ==, 0);

    /* The very first instruction faults, and has no caller. */
    g_assert_cmpuint(profile->samples.at[0].end, ==, VP_WALK_WHOLE);
    g_assert_cmpuint(profile->stacks.at[profile->samples.at[0].stack].parent, ==, VP_NONE);
}

static void test_command_endings(void)
{
    g_autoptr(Recording) failing = recording_run("$RECORDER record " CLOCK " -- sh -c 'exit 3'");
    vp_assert_contains(notice(recording_finish(failing, 0), "command-status"), "status 3");

    g_autoptr(Recording) missing = recording_run("$RECORDER record " CLOCK " -- /no/such/program");
    vp_assert_contains(notice(recording_finish(missing, 1), "command-failed"), "/no/such/program");

    g_autoptr(Recording) timed = recording_run("$RECORDER record -d 0.5 " CLOCK " -- sleep 100");
    const VpProfile *profile = recording_finish(timed, 0);
    g_assert_cmpuint(info_number(profile, "end_ns") - info_number(profile, "start_ns"), >=,
                     499000000);

    g_autoptr(Recording) endless = recording_start(CLOCK " -- $WORKLOAD spin");
    int pid = recording_await_samples(endless, 1, .function = "spin")->threads.at[0].pid;
    recording_stop(endless);
    machine_await(vp_test_format("[ ! -e /proc/%d/exe ]", pid));
}

static void test_whole_system(void)
{
    if (!may_record_everything())
        return;
    int before = machine_start("before", "spin");
    g_autoptr(Recording) recording = recording_start(CLOCK " --all");
    int after = machine_start("after", "spin");
    recording_await_samples(recording, 20, .pid = before, .function = "spin");
    recording_await_samples(recording, 20, .pid = after, .process = "after", .function = "spin");
    g_assert_cmpuint(info_number(recording_stop(recording), "target_user_ns"), >, 0);
}

static void test_absent_process(void)
{
    g_autofree char *name = own_name("engine");
    g_autofree char *slip = own_name("engnie");
    machine_start(name, "threads");
    g_autoptr(Recording) recording = recording_run("$RECORDER record --process=%s", slip);
    const VpProfile *profile = recording_finish(recording, 1);
    g_assert_cmpuint(profile->notices.len, ==, 1);
    vp_assert_contains(notice(profile, "no-process"), name);
    g_assert_true(recording_has_end(recording));
}

static void test_off_cpu(void)
{
    if (!may_record_everything())
        return;
    g_autoptr(Recording) recording =
        recording_run("$RECORDER record --off-cpu " CLOCK " -- $WORKLOAD naps");
    const VpProfile *profile = recording_finish(recording, 0);
    g_assert_cmpuint(vp_event_stored_flags(&profile->events.at[1]) &
                         ~(VP_EVENT_USER | VP_EVENT_KERNEL),
                     ==, VP_EVENT_OFF_CPU | VP_EVENT_NANOSECONDS);

    /* A nap's wait lies within the program's own measure of it, and is most of what was asked. */
    char *rest = strstr(recording_errors(recording), "naps ") + strlen("naps ");
    const char *functions[] = {"short_nap", "long_nap"};
    const guint64 asked_ns[] = {100000000, 500000000};
    for (int i = 0; i < 2; i++) {
        guint64 measured_ns = g_ascii_strtoull(rest, &rest, 10);
        Tally waits = tally(profile, (Query){.event = "off-cpu", .function = functions[i]});
        g_test_message("%s: %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " ns", functions[i],
                       waits.period, measured_ns);
        g_assert_cmpuint(waits.period, <=, measured_ns + measured_ns / 1000);
        g_assert_cmpuint(waits.period, >=, asked_ns[i] * 3 / 4);
    }
    g_assert_cmpuint(count_samples(profile, .event = "off-cpu", .function = "do_nanosleep"), >, 0);
}

/* It has been stuck since before the recording, and never wakes. */
static void test_waits_from_before(void)
{
    if (!may_record_everything())
        return;
    int pid = machine_start("deadlock", "deadlock");
    machine_await(vp_test_format("grep -q '(stuck) S' /proc/%d/task/*/stat", pid));
    g_autoptr(Recording) recording =
        recording_run("$RECORDER record --off-cpu -d 1.5 " CLOCK " -p %d", pid);
    const VpProfile *profile = recording_finish(recording, 0);
    guint64 duration_ns = info_number(profile, "end_ns") - info_number(profile, "start_ns");
    const char *functions[] = {"lock_for_ever", "mode_deadlock"};
    for (int i = 0; i < 2; i++) {
        Tally waits = tally(
            profile, (Query){.event = "off-cpu", .function = functions[i], .end_plus_one = WHOLE});
        g_assert_cmpuint(waits.count, ==, 1);
        g_assert_cmpuint(waits.period, ==, duration_ns);
    }
}

static void test_command_forks_away(void)
{
    g_autoptr(Recording) recording = recording_start(CLOCK " -- $WORKLOAD --background spin");
    recording_await_notice(recording, "children-followed");
    const VpProfile *profile = recording_await_samples(recording, 300, .function = "spin");
    int pid = profile->threads.at[profile->samples.at[profile->samples.len - 1].thread].pid;
    recording_stop(recording);
    machine_await(vp_test_format("[ ! -e /proc/%d/exe ]", pid));
}

/* While the cores are sampled, the rings hold every process's records. */
static void test_strangers_are_dropped(void)
{
    int pid = machine_start("target", "brief-workers");
    g_autoptr(Recording) recording = recording_start(CLOCK " --process=%d", pid);
    machine_start("stranger", "plugin $PLUGIN");
    recording_await_samples(recording, 200, .process = "target");
    const VpProfile *profile = recording_stop(recording);
    for (guint32 i = 0; i < profile->threads.len; i++)
        g_assert_cmpstr(profile->threads.at[i].process_name, ==, "target");
    for (guint32 i = 0; i < profile->binaries.len; i++)
        g_assert_cmpstr(profile->binaries.at[i].name, !=, "plugin");
}

void add_target_tests(void)
{
    machine_add_test("/targets/ps", test_ps);
    machine_add_test("/targets/new-threads-and-libraries", test_new_threads_and_libraries);
    machine_add_test("/targets/several-processes", test_several_processes);
    machine_add_test("/targets/wait-and-restart", test_wait_and_restart);
    machine_add_test("/targets/command-from-first-instruction",
                     test_command_from_first_instruction);
    machine_add_test("/targets/command-endings", test_command_endings);
    machine_add_test("/targets/whole-system", test_whole_system);
    machine_add_test("/targets/absent-process", test_absent_process);
    machine_add_test("/targets/off-cpu", test_off_cpu);
    machine_add_test("/targets/waits-from-before", test_waits_from_before);
    machine_add_test("/targets/command-forks-away", test_command_forks_away);
    machine_add_test("/targets/strangers-are-dropped", test_strangers_are_dropped);
}
