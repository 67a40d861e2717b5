/* Alarms and the table of locks, on scripted threads, as `vicprof explain` prints them. */
#include "vp-explain-report.h"
#include "vp-test-cli.h"
#include "vp-test-script.h"

#include <json-glib/json-glib.h>
#include <sched.h>

typedef struct {
    VpScript *script;
    VpActor *a, *b, *c;
} Cast;

typedef struct {
    const char *name;
    void (*play)(const Cast *cast);
    const char *alarms; /* the kinds and sentences of all */
} Case;

static void lock(VpActor *actor, double length_ms, guint64 address, const VpActor *holder,
                 guint32 flags)
{
    vp_actor_wait(actor, length_ms, vp_test_format("take_%x;libc:lock", (guint)address),
                  VP_REASON_MUTEX, "futex", .address = address, .holder = holder, .flags = flags);
}

static void cycle(const Cast *cast)
{
    vp_actor_run(cast->b, 500, "main");
    lock(cast->a, 2000, 0xb, cast->b, VP_PAUSE_OPEN);
    lock(cast->b, 1500, 0xa, cast->a, VP_PAUSE_OPEN);
    lock(cast->c, 2000, 0xa, cast->a, VP_PAUSE_OPEN);
}

static void cycle_of_namesakes(const Cast *cast)
{
    vp_actor_rename(cast->b, "a");
    lock(cast->a, 900, 0xb, cast->b, VP_PAUSE_OPEN);
    lock(cast->b, 900, 0xa, cast->a, VP_PAUSE_OPEN);
}

static void killed_cycle(const Cast *cast)
{
    lock(cast->a, 900, 0xb, cast->b, 0);
    vp_actor_wait(cast->b, 900, "stop;libc:join", VP_REASON_JOIN, .holder = cast->a);
    vp_actor_run(cast->a, 0.1, "take_b");
    vp_actor_run(cast->b, 0.1, "stop");
}

static void with_itself(const Cast *cast)
{
    lock(cast->a, 900, 0xa, cast->a, VP_PAUSE_OPEN | VP_PAUSE_BEGAN_EARLIER);
}

static void one_after_the_other(const Cast *cast)
{
    lock(cast->a, 400, 0xb, cast->b, 0);
    vp_actor_run(cast->a, 1, "main");
    vp_actor_run(cast->b, 400, "main");
    lock(cast->b, 400, 0xa, cast->a, 0);
}

static void long_wait(const Cast *cast)
{
    lock(cast->a, 3000, 0xb, cast->b, VP_PAUSE_OPEN);
    vp_actor_sleep(cast->b, 3000, "nap;libc:sleep");
    vp_actor_wait(cast->c, 3000, "main;libc:join", VP_REASON_JOIN, .holder = cast->a,
                  .flags = VP_PAUSE_OPEN);
}

static void hold_behind(const Cast *cast, int waiter, int holder, int third)
{
    vp_actor_set_priority(cast->a, SCHED_FIFO, waiter);
    vp_actor_set_priority(cast->b, SCHED_FIFO, holder);
    vp_actor_set_priority(cast->c, SCHED_FIFO, third);
    lock(cast->a, 42, 0xb, cast->b, 0);
    vp_actor_run(cast->a, 50, "main");
    vp_actor_run(cast->b, 1, "update");
    vp_actor_preempt(cast->b, 40, "update", cast->c, "crunch");
    vp_actor_run(cast->b, 1, "update");
}

static void inversion(const Cast *cast)
{
    hold_behind(cast, 90, 10, 50);
}

static void equal_holder(const Cast *cast)
{
    hold_behind(cast, 10, 10, 50);
}

static void third_above_all(const Cast *cast)
{
    hold_behind(cast, 50, 10, 90);
}

/* A reading each second. */
static void add_track(const Cast *cast, enum vp_track_kind kind, guint32 index, gint64 usual,
                      gint64 in_between)
{
    VpProfile *profile = vp_script_profile(cast->script);
    guint32 track = vp_profile_add_track(profile, &(VpTrack){kind, index, ""});
    for (int i = 0; i < 5; i++)
        vp_profile_add_reading(profile, &(VpReading){vp_script_ns(1000 * i),
                                                     i == 2 || i == 3 ? in_between : usual, track});
    vp_actor_sleep(cast->a, 4000, "main");
}

static void heat(const Cast *cast)
{
    add_track(cast, VP_TRACK_TEMPERATURE, 0, 50000, 64000);
    add_track(cast, VP_TRACK_FREQUENCY_LIMIT, 0, 533000, 400000);
    add_track(cast, VP_TRACK_FREQUENCY_LIMIT, 1, 533000, 400000);
    add_track(cast, VP_TRACK_ONLINE, 3, 1, 0);
}

static void cool(const Cast *cast)
{
    add_track(cast, VP_TRACK_TEMPERATURE, 0, 40000, 46000);
    add_track(cast, VP_TRACK_ONLINE, 3, 1, 0);
}

static void only_hot(const Cast *cast)
{
    add_track(cast, VP_TRACK_TEMPERATURE, 0, 80000, 85000);
    add_track(cast, VP_TRACK_FREQUENCY, 0, 533000, 200000);
    add_track(cast, VP_TRACK_FREQUENCY_LIMIT, 0, 533000, 533000);
    add_track(cast, VP_TRACK_ONLINE, 3, 0, 0);
}

static const Case CASES[] = {
    {"cycle", cycle,
     "deadlock|Deadlock since 0.500 s: a waits in take_b for a mutex that b holds (0xb); b waits "
     "in "
     "take_a for a mutex that a holds (0xa).|stuck|Still waiting at the end: c has waited 2000 ms "
     "in "
     "take_a for a mutex that a holds in take_b (0xa).|"},
    {"namesakes", cycle_of_namesakes,
     "deadlock|Deadlock since 0.000 s: a waits in take_b for a mutex that a holds (0xb); a waits "
     "in take_a for a mutex that a holds (0xa). Their tids, in that order: 100, 101.|"},
    {"killed-cycle", killed_cycle,
     "deadlock|Deadlock since 0.000 s: a waits in take_b for a mutex that b holds (0xb); b waits "
     "in "
     "stop for a to end.|"},
    {"with-itself", with_itself,
     "deadlock|Deadlock since before the recording: a waits in take_a for a mutex that a itself "
     "holds (0xa).|"},
    {"one-after-the-other", one_after_the_other, ""},
    {"long-wait", long_wait,
     "stuck|Still waiting at the end: a has waited 3000 ms in take_b for a mutex that b holds in "
     "nap "
     "(0xb).|"},
    {"inversion", inversion,
     "priority-inversion|Priority inversion: a (real-time 90) waited 42 ms in take_b for b "
     "(real-time 10) in update, which was kept from its core by c (real-time 50), at 0.000 s.|"},
    {"equal-holder", equal_holder, ""},
    {"third-above-all", third_above_all, ""},
    {"heat", heat,
     "heat|Heat: cores 0, 1 were slowed from 533 MHz to 400 MHz at 64.0 °C, for 2000 ms from 2.000 "
     "s.|heat|Heat: core 3 was taken offline at 64.0 °C, for 2000 ms from 2.000 s.|"},
    {"cool", cool, "throttle|Core 3 was taken offline, for 2000 ms from 2.000 s.|"},
    {"only-hot", only_hot, ""},
};

static VpSelection *select_play(void (*play)(const Cast *), const VpFilter *filter)
{
    Cast cast = {vp_script_new()};
    cast.a = vp_script_thread(cast.script, "a");
    cast.b = vp_script_thread(cast.script, "b");
    cast.c = vp_script_thread(cast.script, "c");
    play(&cast);
    g_autoptr(VpProfile) profile = vp_script_finish(cast.script);
    return vp_selection_new(profile, filter);
}

static const char *report(const VpSelection *selection, gboolean as_json)
{
    g_autoptr(VpExplanation) explanation = vp_explanation_new(selection);
    g_autoptr(VpLocks) locks = vp_locks_new(selection);
    g_autoptr(GString) out = g_string_new(NULL);
    (as_json ? vp_explain_report_append_json : vp_explain_report_append)(out, explanation, locks);
    return vp_test_format("%s", out->str);
}

/* The values that a JSONPath finds, as a compact array. */
static const char *query(const char *json, const char *path)
{
    g_autoptr(JsonNode) root = json_from_string(json, NULL);
    g_autoptr(JsonNode) found = json_path_query(path, root, NULL);
    g_autofree char *text = json_to_string(found, FALSE);
    return vp_test_format("%s", text);
}

static void test_case(gconstpointer data)
{
    const Case *row = data;
    g_autoptr(VpSelection) selection = select_play(row->play, NULL);
    g_autoptr(VpExplanation) explanation = vp_explanation_new(selection);
    const char *all = "";
    for (guint32 i = 0; i < explanation->alarms.len; i++)
        all = vp_test_format("%s%s|%s|", all, vp_alarm_kind_name(explanation->alarms.at[i].kind),
                             explanation->alarms.at[i].sentence);
    g_assert_cmpstr(all, ==, row->alarms);
}

/* Each of eleven holders is kept from its core, for longer than the one before. */
static void many_inversions(const Cast *cast)
{
    vp_actor_set_priority(cast->a, SCHED_FIFO, 90);
    vp_actor_set_priority(cast->c, SCHED_FIFO, 50);
    for (int i = 0; i < 11; i++) {
        VpActor *holder = vp_script_thread(cast->script, vp_test_format("h%d", i));
        holder->cpu = cast->c->cpu;
        holder->now_ms = cast->a->now_ms;
        vp_actor_set_priority(holder, SCHED_FIFO, 10);
        vp_actor_run(holder, 1, "update");
        vp_actor_preempt(holder, 10 + i, "update", cast->c, "crunch");
        vp_actor_run(holder, 1, "update");
        lock(cast->a, 12 + i, 0xb, holder, 0);
        vp_actor_run(cast->a, 5, "main");
    }
}

/* b has the lock for 30 ms in each tenth tick of a, and once c waits with it. */
static void contend(const Cast *cast)
{
    vp_actor_rename(cast->b, "b\033\"");
    for (int tick = 0; tick < 40; tick++) {
        vp_actor_run(cast->a, 1, "loop;work");
        cast->b->now_ms = cast->c->now_ms = cast->a->now_ms;
        if (tick == 5)
            lock(cast->c, 20, 0xb, NULL, 0);
        if (tick % 10 == 5) {
            vp_actor_run(cast->b, 30, "flush");
            lock(cast->a, 30, 0xb, cast->b, 0);
        }
        vp_actor_run(cast->a, 1, "loop;work");
        vp_actor_sleep(cast->a, 8, "loop+1;libc:usleep");
    }
}

static void test_text(void)
{
    g_autoptr(VpSelection) selection = select_play(contend, NULL);
    g_assert_cmpstr(report(selection, FALSE), ==,
                    "a, every 10 ms, budget 7 ms: 4 of 39 ticks late\n"
                    "  4 waited 30 ms in take_b for a mutex that b␛\" held in flush\n"
                    "      Meanwhile b␛\" ran in flush.\n"
                    "      The worst took 32 ms, at 0.050 s.\n"
                    "\n"
                    "Waited ms  Waits  Longest ms  Lock\n"
                    "    140.0      5        30.0  0xb in program\n"
                    "    120.0      4                waiter a (100) in take_b\n"
                    "     20.0      1                waiter c (102) in take_b\n"
                    "    140.0      5                holder b␛\" (101) in flush\n");
}

static void test_json(void)
{
    static const char *const ROWS[][2] = {
        {"$.loops[*].thread", "[\"a\"]"},
        {"$.loops[*].tid", "[100]"},
        {"$.loops[*].source", "[\"waits\"]"},
        {"$.loops[*].period_ms", "[10.0]"},
        {"$.loops[*].ticks", "[39]"},
        {"$.loops[0].late[1].start_s", "[0.17999999999999999]"},
        {"$.loops[0].late[1].duration_ms", "[32.0]"},
        {"$.loops[0].late[1].running_ms", "[2.0]"},
        {"$.loops[0].late[1].ready_ms", "[0.0]"},
        {"$.loops[0].late[1].blocked_ms", "[30.0]"},
        {"$.loops[0].late[1].cause", "[\"lock\"]"},
        {"$.loops[0].late[1].function", "[\"take_b\"]"},
        {"$.loops[0].late[1].other_tid", "[101]"},
        {"$.loops[0].late[1].other_function", "[\"flush\"]"},
        {"$.locks[*].waiters[*].thread", "[\"a\",\"c\"]"},
        {"$.locks[*].holders[*].waited_ms", "[140.0]"},
    };
    g_autoptr(VpSelection) selection = select_play(contend, NULL);
    const char *json = report(selection, TRUE);
    for (guint i = 0; i < G_N_ELEMENTS(ROWS); i++)
        g_assert_cmpstr(query(json, ROWS[i][0]), ==, ROWS[i][1]);
}

static void test_filters(void)
{
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->to_ns = 200000000;
    g_autoptr(VpSelection) early = select_play(contend, filter);
    vp_assert_contains(report(early, FALSE), "2 of 15 ticks late");
    vp_assert_contains(report(early, FALSE), " 69.0      3 ");
    filter->comms = g_strsplit("c", ",", -1);
    g_autoptr(VpSelection) of_c = select_play(contend, filter);
    g_assert_cmpstr(query(report(of_c, TRUE), "$.locks[*].waited_ms"), ==, "[20.0]");
    vp_assert_contains(report(of_c, TRUE), "No loop has ticks that pass the filters");
}

static void test_many_inversions(void)
{
    g_autoptr(VpSelection) selection = select_play(many_inversions, NULL);
    g_assert_cmpstr(query(report(selection, TRUE), "$.alarms[*].duration_ms"), ==,
                    "[22.0,21.0,20.0,19.0,18.0,17.0,16.0,15.0,14.0,13.0,12.0]");
    const char *text = report(selection, FALSE);
    vp_assert_contains(text, "for h3 (real-time 10)");
    g_assert_null(strstr(text, "for h2 (real-time 10)"));
    vp_assert_contains(text, "\n--json has 3 more priority inversions.\n");
}

/* By way of a file, with a budget that the other ticks keep. */
static void test_command(void)
{
    g_autoptr(VpSelection) some = select_play(contend, NULL);
    vp_test_export(some->profile, "a.vprof");
    g_assert_cmpstr(run("vicprof explain a.vprof"), ==, report(some, FALSE));
    g_assert_cmpstr(query(run("vicprof explain a.vprof --json --budget a=40"), "$.loops[*].late"),
                    ==, "[[]]");
    vp_assert_contains(run("vicprof explain a.vprof --comms c 2>&1"), "warning: No loop has ticks");
    fails("vicprof explain", 2, "FILE");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_test_add_rows("/alarms/kind", CASES, test_case);
    g_test_add_func("/alarms/text", test_text);
    g_test_add_func("/alarms/json", test_json);
    g_test_add_func("/alarms/filters", test_filters);
    g_test_add_func("/alarms/many-inversions", test_many_inversions);
    g_test_add_func("/alarms/command", test_command);
    return g_test_run();
}
