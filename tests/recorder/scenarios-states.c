/* The states of threads, against what the programs did and what the kernel says. */
#include "scenarios.h"

#include "vp-states.h"
#include "vp-test-segments.h"
#include "vp-vprof-file.h"

#define STATES "--off-cpu --event=cpu-clock:u --frequency=100 --cpu-ceiling=100"
#define MILLISECOND G_GUINT64_CONSTANT(1000000)

enum {
    /* As in waiter.c. */
    ROUNDS = 12,
    WAIT_MS = 60,
};

static guint32 thread_named(const VpProfile *profile, const char *name)
{
    for (guint32 i = 0; i < profile->threads.len; i++)
        if (g_str_equal(profile->threads.at[i].name, name))
            return i;
    g_error("no thread is named %s", name);
}

typedef struct {
    guint64 ns[VP_STATE_COUNT], doubt_ns, life_ns;
} Life;

static Life life_of(const VpProfile *profile, guint32 thread)
{
    VpSpells spells = vp_states_spells(profile, thread, VP_ALL_TIME);
    g_assert_cmpuint(spells.len, >, 0);
    Life life = {.life_ns = spells.at[spells.len - 1].to_ns - spells.at[0].from_ns};
    for (const VpSpell *spell = spells.at; spell < spells.at + spells.len; spell++) {
        life.ns[spell->state] += spell->to_ns - spell->from_ns;
        life.doubt_ns += spell->doubt_ns;
    }
    return life;
}

/* But for the time whose states are said to be lost. */
static void assert_adds_up(const VpProfile *profile, guint32 thread, guint64 life_ns)
{
    Life life = life_of(profile, thread);
    guint64 sum_ns = life.ns[0] + life.ns[1] + life.ns[2];
    for (guint32 i = 0; i < profile->losses.len; i++)
        if (profile->losses.at[i].kind == VP_LOSS_STATES)
            sum_ns += profile->losses.at[i].to_ns - profile->losses.at[i].from_ns;
    g_assert_cmpuint(sum_ns, >=, (life_ns ?: life.life_ns) / 100 * 99);
}

/* The numbers that the program printed after that name. */
static gint64 reported(const Recording *recording, const char *name, int index)
{
    const char *mark = vp_test_format("<%s>", name);
    char *at = strstr(recording_errors(recording), mark);
    g_assert_nonnull(at);
    gint64 number = g_ascii_strtoll(at + strlen(mark), &at, 10);
    return index ? g_ascii_strtoll(at, NULL, 10) : number;
}

static const char *holder_in(const VpProfile *profile, const VpPause *pause)
{
    const char *name = NULL;
    for (const VpHold *hold = profile->holds.at; hold < profile->holds.at + profile->holds.len;
         hold++)
        if (profile->first_names[hold->waiter] == profile->first_names[pause->thread] &&
            hold->time_ns >= pause->from_ns && hold->time_ns < pause->to_ns)
            name = profile->threads.at[hold->holder].name;
    return name;
}

typedef struct {
    const char *thread;
    enum vp_reason_kind kind;
    const char *call, *object; /* patterns */
    gboolean times_out;
    const char *holder;
} Way;

/* A busy machine may keep a thread from its wait, or the recorder from its look. */
static void check_way(const VpProfile *profile, const Way *way)
{
    guint32 thread = thread_named(profile, way->thread);
    guint right = 0;
    for (const VpPause *pause = profile->pauses.at;
         pause < profile->pauses.at + profile->pauses.len; pause++) {
        const VpReason *reason = &profile->reasons.at[pause->reason];
        if (pause->thread != thread || pause->to_ns - pause->from_ns < WAIT_MS / 4 * MILLISECOND)
            continue;
        const char *holder = holder_in(profile, pause);
        if (way->holder && holder && reason->kind == way->kind)
            g_assert_cmpstr(holder, ==, way->holder);
        gboolean timed_out = pause->flags & VP_PAUSE_TIMED_OUT;
        g_assert_true(way->times_out || !timed_out);
        /* It was due no later than was asked for, however late it got its core. */
        if (timed_out)
            g_assert_cmpuint(pause->woken_by_ns - pause->from_ns, <=, (WAIT_MS + 2) * MILLISECOND);
        right += reason->kind == way->kind && g_pattern_match_simple(way->call, reason->call) &&
                 g_pattern_match_simple(way->object, reason->object) &&
                 timed_out == way->times_out && !holder == !way->holder &&
                 (!timed_out || pause->woken_by_ns - pause->from_ns > WAIT_MS / 2 * MILLISECOND);
    }
    g_test_message("%s: %u waits as expected", way->thread, right);
    g_assert_cmpuint(right, >=, ROUNDS / 2);
    assert_adds_up(profile, thread, 0);
}

static void check_kinds(const char *recorder)
{
    g_autoptr(Recording) recording =
        recording_run("%s record " STATES " -- $WAITER kinds $SCRATCH/locked", recorder);
    const VpProfile *profile = recording_finish(recording, 0);
    const char *peer = vp_test_format("TCP 127.0.0.1:%d", (int)reported(recording, "port", 0));
    const Way ways[] = {
        {"sleep", VP_REASON_SLEEP, "*nanosleep", "", TRUE},
        {"until", VP_REASON_SLEEP_UNTIL, "clock_nanosleep", "", TRUE},
        {"kept", VP_REASON_SLEEP_UNTIL, "clock_nanosleep", "", TRUE},
        {"nothing", VP_REASON_SLEEP, "*select*", "", TRUE},
        {"vain-poll", VP_REASON_PIPE, "*poll", "pipe:[*]", TRUE},
        {"vain-wait", VP_REASON_CONDITION, "futex", "", TRUE},
        {"timer", VP_REASON_TIMER, "read", "timerfd", TRUE},
        {"one-shot", VP_REASON_TIMER, "read", "timerfd", TRUE},
        {"pipe", VP_REASON_PIPE, "read", "pipe:[*]"},
        {"event", VP_REASON_PIPE, "read", "eventfd"},
        {"socket", VP_REASON_SOCKET, "read", peer},
        {"device", VP_REASON_DEVICE, "*select*", "/dev/*ptmx"},
        {"epoll", VP_REASON_POLL, "epoll_*wait", "*, *"},
        {"file", VP_REASON_FILE, "flock", "/*/locked"},
        {"mutex", VP_REASON_MUTEX, "futex", "", .holder = "holder"},
        {"timed", VP_REASON_MUTEX, "futex", "", .holder = "holder"},
        {"inheriting", VP_REASON_MUTEX, "futex", "", .holder = "holder"},
        {"robust", VP_REASON_MUTEX, "futex", "", .holder = "holder"},
        {"reader", VP_REASON_MUTEX, "futex", "", .holder = "holder"},
        {"condition", VP_REASON_CONDITION, "futex", ""},
        {"semaphore", VP_REASON_CONDITION, "futex", ""},
        {"join", VP_REASON_JOIN, "futex", "", .holder = "brief"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(ways); i++)
        check_way(profile, &ways[i]);

    VpSpells spells = vp_states_spells(profile, thread_named(profile, "stopped"), VP_ALL_TIME);
    const VpSpell *longest = spells.at;
    for (const VpSpell *spell = spells.at; spell < spells.at + spells.len; spell++)
        if (spell->to_ns - spell->from_ns > longest->to_ns - longest->from_ns)
            longest = spell;
    g_assert_cmpstr(vp_spell_reason(profile, longest)->object, ==, "stopped by a signal");
    g_assert_cmpuint(longest->stack, !=, VP_NONE);
}

static void test_kinds(void)
{
    if (may_record_everything())
        check_kinds("$RECORDER");
}

static void test_kinds_peeked(void)
{
    check_kinds("./as-linux-3.18 --blank-switches $PLAIN");
}

static gint32 last_level(const VpProfile *profile, guint32 thread)
{
    gint32 level = G_MININT32;
    for (guint32 i = 0; i < profile->priorities.len; i++)
        if (profile->first_names[profile->priorities.at[i].thread] == profile->first_names[thread])
            level = profile->priorities.at[i].level;
    return level;
}

/* The kernel's time on the run queue lies within the bounds, and those are narrow. */
static void test_rivals(void)
{
    if (!may_record_everything())
        return;
    g_autoptr(Recording) recording = recording_run("$RECORDER record " STATES " -- $WAITER rivals");
    const VpProfile *profile = recording_finish(recording, 0);
    static const char *const NAMES[] = {"hog", "starved", "patient"};
    for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        guint32 thread = thread_named(profile, NAMES[i]);
        Life life = life_of(profile, thread);
        double cpu_ns = (double)reported(recording, NAMES[i], 0);
        double queued_ns = (double)reported(recording, NAMES[i], 1);
        double ready_ns = (double)life.ns[VP_STATE_READY], leeway_ns = 0.05 * (double)life.life_ns;
        g_test_message("%s: ran %.1f ms of %.1f; ready %.1f and perhaps %.1f more, of %.1f",
                       NAMES[i], (double)life.ns[VP_STATE_RUNNING] / 1e6, cpu_ns / 1e6,
                       ready_ns / 1e6, (double)life.doubt_ns / 1e6, queued_ns / 1e6);
        assert_adds_up(profile, thread, 0);
        g_assert_cmpfloat_with_epsilon((double)life.ns[VP_STATE_RUNNING], cpu_ns, leeway_ns);
        g_assert_cmpuint(life.doubt_ns, <, life.life_ns / 3);
        if (queued_ns < 0)
            continue;
        g_assert_cmpfloat(ready_ns, <, queued_ns + leeway_ns);
        g_assert_cmpfloat(ready_ns + (double)life.doubt_ns, >, queued_ns - leeway_ns);
    }
    g_assert_cmpint(last_level(profile, thread_named(profile, "starved")), ==, 19);
}

static guint64 cpu_time_of(int pid)
{
    g_autofree char *ticks = machine_output("cut -d' ' -f14 /proc/%d/stat", pid);
    return g_ascii_strtoull(ticks, NULL, 10) * 10 * MILLISECOND;
}

static void test_strangers(void)
{
    if (!may_record_everything())
        return;
    int target = machine_start("deadlock", "deadlock"), pid = machine_start("stranger", "spin");
    machine_do("cp $WORKLOAD $SCRATCH/passer-by");
    g_autoptr(Recording) recording = recording_start(STATES " -p %d", target);
    guint64 before_ns = cpu_time_of(pid);
    machine_do("$SCRATCH/passer-by; sleep 0.5");
    guint64 used_ns = cpu_time_of(pid) - before_ns;
    const VpProfile *profile = recording_stop(recording);

    guint32 stranger = thread_named(profile, "stranger");
    Life life = life_of(profile, stranger);
    g_assert_cmpuint(life.ns[VP_STATE_RUNNING] + 20 * MILLISECOND, >=, used_ns);
    g_assert_cmpuint(life.ns[VP_STATE_READY] + life.ns[VP_STATE_BLOCKED], ==, 0);
    g_assert_cmpstr(profile->threads.at[stranger].process_name, ==, "stranger");
    g_assert_cmpint(last_level(profile, stranger), >=, -20);
    g_assert_cmpuint(count_samples(profile, .pid = pid), ==, 0);
    g_assert_cmpuint(life_of(profile, thread_named(profile, "passer-by")).life_ns, >, 0);
}

/* Where stopping the events is slow, as on a busy machine, that time is said to be lost. */
static guint64 followed_until(const VpProfile *profile)
{
    for (guint32 i = 0; i < profile->losses.len; i++) {
        const VpLoss *loss = &profile->losses.at[i];
        if (loss->kind == VP_LOSS_STATES && loss->to_ns == profile->end_ns)
            return loss->from_ns;
    }
    return profile->end_ns;
}

static void check_stuck(const VpProfile *profile, int pid)
{
    VpSpells spells = vp_states_spells(profile, thread_named(profile, "stuck"), VP_ALL_TIME);
    g_assert_cmpuint(spells.len, ==, 1);
    g_assert_cmpuint(spells.at->from_ns, ==, profile->start_ns);
    g_assert_cmpuint(spells.at->to_ns, ==, followed_until(profile));
    g_assert_cmpuint(spells.at->stack, !=, VP_NONE);
    const VpPause *pause = &profile->pauses.at[spells.at->pause];
    g_assert_cmpuint(pause->flags, ==, VP_PAUSE_BEGAN_EARLIER | VP_PAUSE_OPEN);
    g_assert_cmpuint(profile->reasons.at[pause->reason].kind, ==, VP_REASON_MUTEX);
    g_assert_cmpint(profile->reasons.at[pause->reason].pid, ==, pid);
    g_assert_cmpstr(holder_in(profile, pause), ==, "deadlock");
}

static VpProfile *open_segments(GBytes *file, guint64 kept)
{
    g_autoptr(GBytes) part = vp_test_keep_segments(file, kept);
    g_autoptr(VpFinder) finder = vp_finder_new(machine_symbol_folders());
    g_autoptr(VpVprofReader) reader = vp_vprof_reader_new(finder, NULL);
    g_autoptr(GError) error = NULL;
    vp_vprof_read(reader, part, NULL, NULL, &error);
    g_assert_no_error(error);
    return vp_vprof_reader_finish(reader, NULL);
}

/* One thread has been stuck since before the recording, and another never waits. */
static void test_edges(void)
{
    if (!may_record_everything())
        return;
    int pid = machine_start("deadlock", "deadlock"), busy = machine_start("busy", "spin");
    machine_await(vp_test_format("grep -q '(stuck) S' /proc/%d/task/*/stat", pid));
    g_autofree char *text = machine_output(
        "$RECORDER record --off-cpu -e cpu-clock:u -f 1 -d 2.5 --segment-size=1 -p %d -p %d "
        "-o $SCRATCH/edges && base64 $SCRATCH/edges",
        pid, busy);
    gsize size;
    guchar *bytes = g_base64_decode(text, &size);
    g_autoptr(GBytes) file = g_bytes_new_take(bytes, size);
    static const guint64 KEPT[] = {G_MAXUINT64, 1 << 0, 1 << 1, ~G_GUINT64_CONSTANT(1)};
    for (gsize i = 0; i < G_N_ELEMENTS(KEPT); i++) {
        g_autoptr(VpProfile) profile = open_segments(file, KEPT[i]);
        check_stuck(profile, pid);
        guint32 thread = thread_named(profile, "busy");
        assert_adds_up(profile, thread, profile->end_ns - profile->start_ns);
        g_assert_cmpuint(life_of(profile, thread).ns[VP_STATE_BLOCKED], <,
                         (profile->end_ns - profile->start_ns) / 5);
    }
}

static void test_whole_system(void)
{
    if (!may_record_everything())
        return;
    int pid = machine_start("deadlock", "deadlock");
    machine_start("busy", "spin");
    g_autoptr(Recording) recording = recording_run("$RECORDER record --all -d 1 " STATES);
    const VpProfile *profile = recording_finish(recording, 0);
    assert_adds_up(profile, thread_named(profile, "busy"), profile->end_ns - profile->start_ns);
    guint held = 0;
    for (guint32 i = 0; i < profile->holds.len; i++)
        held += profile->threads.at[profile->holds.at[i].holder].tid == pid;
    g_assert_cmpuint(held, >, 0);
}

static void test_if_allowed(void)
{
    static const char COMMAND[] = "record --off-cpu-if-allowed " CLOCK " -- $WORKLOAD naps";
    g_autoptr(Recording) allowed = recording_run("$RECORDER %s", COMMAND);
    g_assert_true(vp_profile_has_states(recording_finish(allowed, 0)));
    g_autoptr(Recording) refused =
        recording_run("P=/proc/sys/kernel/perf_event_paranoid; echo 2 >$P; ./as-linux-3.18 "
                      "$WORKLOAD as-nobody $PLAIN %s; echo 3 >$P",
                      COMMAND);
    const VpProfile *profile = recording_finish(refused, 0);
    g_assert_nonnull(vp_profile_get_info(profile, "end_ns"));
    g_assert_cmpuint(vp_profile_wait_event(profile), ==, VP_NONE);
    for (guint32 i = 0; i < profile->notices.len; i++)
        g_assert_cmpint(profile->notices.at[i].level, ==, VP_NOTICE_INFO);
}

void add_state_tests(void)
{
    /* A robot whose clock is the host's has no time for its looks while that is busy. */
    if (!machine_is_robot() || machine_counts_instructions()) {
        machine_add_test("/states/kinds", test_kinds);
        machine_add_test("/states/rivals", test_rivals);
    }
    if (machine_counts_instructions()) {
        machine_add_test("/states/kinds-peeked", test_kinds_peeked);
        machine_add_test("/states/if-allowed", test_if_allowed);
    } else {
        machine_add_test("/states/strangers", test_strangers);
        machine_add_test("/states/edges", test_edges);
        machine_add_test("/states/whole-system", test_whole_system);
    }
}
