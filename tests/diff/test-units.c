/* What a comparison divides by, and what it takes out as the machine's speed. */
#include "vp-test-take.h"

#define JOB "main;see=4|main;plan=2|main;act=1"
#define JOB_DOUBLED "main;see=8|main;plan=4|main;act=2"
#define JOB_A_FIFTH_DEARER "main;see=4.8|main;plan=2.4|main;act=1.2"

static VpProfile *batch(const char *work, const char *command_end)
{
    return take_of((TakeLoop){NULL, 200, 0, work}, command_end);
}

static void test_jobs_go_by_run(void)
{
    g_autoptr(VpDiff) slower = take_compare(batch(JOB, "exit 0"), batch(JOB_DOUBLED, "exit 0"));
    g_assert_cmpint(slower->per, ==, VP_PER_RUN);
    g_assert_cmpfloat(take_function(slower, "see")->total.before, ==, 800e6);
    assert_growth(slower, "main", 1);
    assert_gate(slower, 10, "see and 3 more grew by more than 10%");
    assert_gate(slower, 101, NULL);

    g_autoptr(VpDiff) faster =
        take_compare(batch(JOB, "exit 0"), batch("main;see=1|main;plan=2|main;act=1", "exit 0"));
    assert_growth(faster, "plan", 0);
    assert_gate(faster, 10, NULL);
}

static void test_files_that_have_only_the_command_line(void)
{
    static const struct {
        const char *line;
        VpPer per;
    } cases[] = {
        {"vicprof record -s local -- ./job -d 3", VP_PER_RUN},
        {"vicprof record -d 3 -- ./job", VP_PER_SECOND},
        {"vicprof record -p job", VP_PER_SECOND},
        {"perf record -p 1 -- sleep 3", VP_PER_SECOND},
    };
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        VpProfile *old = batch(JOB, NULL);
        vp_profile_set_info(old, "cmdline", cases[i].line);
        g_autoptr(VpDiff) diff = take_compare(old, batch(JOB, "exit 0"));
        g_assert_cmpint(diff->per, ==, cases[i].per);
    }
}

static void test_part_of_a_run(void)
{
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->to_ns = 1000 * MILLISECOND;
    g_autoptr(VpDiff) span =
        take_compare_by(batch(JOB, "exit 0"), batch(JOB, "exit 0"), filter, VP_PER_DEFAULT);
    g_assert_cmpint(span->per, ==, VP_PER_SECOND);
    g_autoptr(VpDiff) both = take_compare(batch(JOB, "stopped"), batch(JOB, "stopped"));
    g_assert_cmpint(both->per, ==, VP_PER_SECOND);
    assert_gate(both, 10, NULL);

    g_autoptr(VpDiff) unended = take_compare(batch(JOB, "exit 0"), batch(JOB, "stopped"));
    assert_gate(unended, 10, "*cannot show*new one, the command was stopped before its end");
    g_autoptr(VpDiff) mended = take_compare(batch(JOB, "stopped"), batch(JOB, "exit 0"));
    assert_gate(mended, 10, NULL);
    g_autoptr(VpDiff) open = take_compare(batch(JOB, "stopped"), batch(JOB_DOUBLED, "exit 0"));
    assert_gate(open, 10, "*cannot show*old one, the command was stopped before its end");
}

static void test_loops_go_by_tick(void)
{
    g_autoptr(VpDiff) slower =
        take_compare(take_of((TakeLoop){"engine", 200, 0, JOB}, NULL),
                     take_of((TakeLoop){"engine", 100, 0, JOB_DOUBLED}, NULL));
    g_assert_cmpint(slower->per, ==, VP_PER_TICK);
    g_assert_cmpfloat_with_epsilon(take_function(slower, "plan")->total.after, 4e6, 1);
    assert_gate(slower, 10, "see and 4 more grew*");

    g_autoptr(VpDiff) oftener = take_compare(take_of((TakeLoop){"engine", 100, 20, JOB}, NULL),
                                             take_of((TakeLoop){"engine", 200, 10, JOB}, NULL));
    assert_gate(oftener, 1, NULL);
}

/* Its run costs the same however slow it is, and a faster function makes the others run oftener. */
static void test_a_run_of_a_set_time_goes_by_tick(void)
{
    TakeLoop usual = {"engine", 200, 0, JOB};
    g_autoptr(VpDiff) faster = take_compare(
        take_of(usual, "exit 0"),
        take_of((TakeLoop){"engine", 350, 0, "main;see=1|main;plan=2|main;act=1"}, "exit 0"));
    assert_growth(faster, "plan", 0);
    assert_gate(faster, 10, NULL);
    g_autoptr(VpDiff) slower = take_compare(
        take_of(usual, "exit 0"), take_of((TakeLoop){"engine", 100, 0, JOB_DOUBLED}, "exit 0"));
    assert_growth(slower, "main", 1);

    g_autoptr(VpDiff) longer = take_compare(take_of(usual, "exit 0"),
                                            take_of((TakeLoop){"engine", 240, 0, JOB}, "exit 0"));
    assert_growth(longer, "main", 0.2);
    g_autoptr(VpDiff) same = take_compare(take_of(usual, "exit 0"), take_of(usual, "exit 0"));
    g_assert_cmpint(same->per, ==, VP_PER_RUN);
}

static VpProfile *robot(guint engine_ticks, guint motor_ticks, const char *motor, const char *log)
{
    VpProfile *take = take_new("cpu-clock", FALSE);
    take_loop(take, (TakeLoop){"engine", engine_ticks, 4000.0 / engine_ticks, JOB "|main;copy=1"});
    take_loop(take, (TakeLoop){"motors", motor_ticks, 4000.0 / motor_ticks, motor});
    take_loop(take, (TakeLoop){NULL, 100, 40, log});
    return take;
}

static void test_several_loops(void)
{
    const char *motor = "run;pid=0.3|run;copy=0.2", *log = "log;write=2";
    g_autoptr(VpDiff) paces =
        take_compare(robot(100, 800, motor, log), robot(200, 400, motor, log));
    g_assert_cmpstr(paces->loop, ==, "engine");
    for (const char **name = (const char *[]){"see", "pid", "copy", "write", NULL}; *name; name++)
        assert_growth(paces, *name, 0);
    assert_gate(paces, 1, NULL);

    g_autoptr(VpDiff) dearer = take_compare(
        robot(100, 800, motor, log), robot(200, 400, "run;pid=0.6|run;copy=0.2", "log;write=3"));
    assert_growth(dearer, "pid", 1);
    assert_growth(dearer, "write", 0.5);
    assert_growth(dearer, "see", 0);
    assert_gate(dearer, 40, "pid and 4 more grew*");

    /* The flame graph has the same figures. */
    g_autoptr(VpCallTree) tree = vp_call_tree_new(dearer->after, 0);
    g_autofree VpDiffNode *nodes = vp_diff_nodes(dearer, tree);
    guint32 node = 0;
    while (!g_str_equal(vp_call_tree_node_name(tree, node), "pid"))
        node++;
    g_assert_cmpfloat_with_epsilon(vp_change_growth(nodes[node].total), 1, 0.001);
}

static void test_ticks_follow_the_filter(void)
{
    const char *motor = "run;pid=0.5", *log = "log=1";
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->from_ns = 2999 * MILLISECOND;
    filter->comms = g_strsplit("motors", ",", -1);
    g_autoptr(VpDiff) diff = take_compare_by(robot(100, 800, motor, log),
                                             robot(100, 400, motor, log), filter, VP_PER_DEFAULT);
    g_assert_cmpstr(diff->loop, ==, "motors");
    g_assert_cmpfloat(diff->ticks.before, ==, 200);
    g_assert_cmpfloat(diff->ticks.after, ==, 100);
    g_assert_cmpfloat_with_epsilon(take_function(diff, "pid")->total.after, 0.5e6, 1);
}

static void test_asking_for_a_unit(void)
{
    g_autoptr(VpDiff) seconds =
        take_compare_by(batch(JOB, "exit 0"), batch(JOB_DOUBLED, "exit 0"), NULL, VP_PER_SECOND);
    assert_growth(seconds, "main", 0);
    g_autoptr(VpDiff) runs =
        take_compare_by(batch(JOB, NULL), batch(JOB_DOUBLED, NULL), NULL, VP_PER_RUN);
    assert_growth(runs, "main", 1);
    g_autoptr(VpDiff) ticks =
        take_compare_by(batch(JOB, NULL), batch(JOB, NULL), NULL, VP_PER_TICK);
    vp_assert_contains(ticks->refusal, "no tick in common");
}

static void test_a_longer_wait_fails_its_tick(void)
{
    g_autoptr(VpDiff) diff =
        take_compare(take_of((TakeLoop){"engine", 100, 20, JOB "|~main;read=1"}, NULL),
                     take_of((TakeLoop){"engine", 100, 20, JOB "|~main;read=3"}, NULL));
    g_assert_cmpfloat(take_zone(diff, "engine")->mean.after, ==, 10e6);
    assert_gate(diff, 24, "the tick engine grew by more than 24%");
    assert_gate(diff, 26, NULL);
}

/* One tick in ten is slow, so only the mean moves. One stall of the machine moves it too. */
static void test_rare_slow_ticks(void)
{
    TakeLoop usual = {"engine", 400, 60, JOB}, slow = usual, stalled = usual;
    slow.rare_every = 10;
    slow.rare_work = JOB "|~main;read=30";
    g_autoptr(VpDiff) often = take_compare(take_of(usual, NULL), take_of(slow, NULL));
    assert_gate(often, 10, "the tick engine grew*");
    stalled.rare_every = 399;
    stalled.rare_work = JOB "|~main=500";
    g_autoptr(VpDiff) once = take_compare(take_of(usual, NULL), take_of(stalled, NULL));
    assert_gate(once, 10, NULL);
}

static void test_a_hang_fails(void)
{
    VpProfile *hung = take_of((TakeLoop){"engine", 30, 20, JOB}, NULL);
    vp_profile_add_zone(
        hung, &(VpZone){TAKE_START + 600 * MILLISECOND, 2800 * MILLISECOND, .flags = VP_RUN_OPEN});
    g_autoptr(VpDiff) diff = take_compare(take_of((TakeLoop){"engine", 170, 20, JOB}, NULL), hung);
    assert_gate(diff, 500, "the tick engine, which hung for 2.80 s, grew*");
}

/* Its thread lives on until then, in a zone that is open all the time. */
static VpProfile *watched(guint ticks, guint64 length_ms)
{
    VpProfile *take = take_of((TakeLoop){"engine", ticks, 20, JOB}, NULL);
    vp_table_add(take->zone_watches, (VpZoneWatch){TAKE_START + length_ms * MILLISECOND});
    vp_profile_add_zone(take,
                        &(VpZone){TAKE_START, length_ms * MILLISECOND, .flags = VP_RUN_OPEN,
                                  .kind = vp_profile_add_zone_kind(take, &(VpZoneKind){"main"})});
    return take;
}

static void test_a_loop_that_stops_at_once_fails(void)
{
    g_autoptr(VpDiff) diff = take_compare(watched(100, 2000), watched(3, 2000));
    assert_gate(diff, 10, "the tick engine, which hung for 1.96 s, grew*");
}

static void test_a_longer_recording_is_no_hang(void)
{
    g_autoptr(VpDiff) open = take_compare(watched(50, 1000), watched(250, 5000));
    assert_gate(open, 10, NULL);
    g_autoptr(VpDiff) over = take_compare(watched(30, 1000), watched(30, 5000));
    assert_gate(over, 10, NULL);
}

static VpProfile *engine_and_log(const char *tick, guint rounds)
{
    VpProfile *take = take_of((TakeLoop){NULL, 100, 20, "log=1"}, NULL);
    take_loop(take, (TakeLoop){tick, rounds, 20, JOB});
    return take;
}

static void test_a_loop_that_never_starts_fails(void)
{
    g_autoptr(VpDiff) dead = take_compare(engine_and_log("engine", 100), engine_and_log(NULL, 0));
    assert_gate(dead, 10, "*cannot show*the tick engine*in the new one, engine never ticked");
    g_autoptr(VpDiff) renamed =
        take_compare(engine_and_log("engine", 100), engine_and_log("motor", 100));
    assert_gate(renamed, 10, NULL);
    g_autoptr(VpDiff) unmarked =
        take_compare(engine_and_log("engine", 100), engine_and_log(NULL, 100));
    assert_gate(unmarked, 10, NULL);
}

static VpDiff *compare_under_load(TakeLoop new_loop, double per_mille)
{
    VpProfile *new = take_of(new_loop, NULL);
    take_readings(new, VP_TRACK_ONLINE, 1, 1);
    take_readings(new, VP_TRACK_LOAD, per_mille, 1);
    return take_compare(take_of((TakeLoop){"engine", 200, 30, JOB}, NULL), new);
}

/* Where other programs fill every core, some ticks wait for one. */
static void test_a_crowded_machine(void)
{
    TakeLoop some = {"engine", 200, 30, JOB, .rare_every = 4, .rare_work = JOB "|~main=6"};
    g_autoptr(VpDiff) crowded = compare_under_load(some, 1000);
    assert_gate(crowded, 10, NULL);
    vp_assert_contains(crowded->warnings->pdata[0], "Other programs kept every core busy");
    g_autoptr(VpDiff) roomy = compare_under_load(some, 600);
    assert_gate(roomy, 10, "the tick engine grew*");
    some.rare_work = JOB "|~main;read=80";
    g_autoptr(VpDiff) long_waits = compare_under_load(some, 1000);
    assert_gate(long_waits, 10, "the tick engine grew*");
    g_autoptr(VpDiff) all = compare_under_load((TakeLoop){"engine", 200, 30, JOB "|~main=2"}, 1000);
    assert_gate(all, 10, "the tick engine grew*");
}

static VpDiff *compare_machines(const char *event, const char *old_work, const char *new_work,
                                enum vp_track_kind kind, double slowness, double wobble)
{
    VpProfile *old = take_new(event, FALSE), *new = take_new(event, FALSE);
    take_loop(old, (TakeLoop){"engine", 200, 20, old_work});
    take_loop(new, (TakeLoop){"engine", 200, 20, new_work});
    take_readings(old, kind, 600000, wobble);
    take_readings(new, kind, kind == VP_TRACK_FREQUENCY ? 600000 / slowness : 600000 * slowness,
                  wobble);
    return take_compare(old, new);
}

static void test_only_the_machine_is_taken_out(void)
{
    static const enum vp_track_kind kinds[] = {VP_TRACK_FREQUENCY, VP_TRACK_CALIBRATION};
    for (guint i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autoptr(VpDiff) program =
            compare_machines("cpu-clock", JOB, JOB_A_FIFTH_DEARER, kinds[i], 1, 1);
        assert_gate(program, 10, "see and * grew*");
        g_autoptr(VpDiff) alone = compare_machines("cpu-clock", "f=5", "f=6", kinds[i], 1, 1);
        assert_gate(alone, 10, "f and * grew*");
        g_autoptr(VpDiff) machine = compare_machines("cpu-clock", JOB, JOB_DOUBLED, kinds[i], 2, 1);
        assert_growth(machine, "main", 0);
        assert_gate(machine, 1, NULL);
        g_autoptr(VpDiff) masked = compare_machines("cpu-clock", JOB, JOB, kinds[i], 1 / 1.2, 1);
        assert_growth(masked, "main", 0.2);
        assert_gate(masked, 10, "see and * grew*");
    }
}

static void test_counts_and_waits_are_not_corrected(void)
{
    g_autoptr(VpDiff) cycles =
        compare_machines("cpu-cycles", JOB, JOB_A_FIFTH_DEARER, VP_TRACK_FREQUENCY, 1.2, 1);
    assert_growth(cycles, "main", 0.2);
    g_autoptr(VpDiff) waits =
        compare_machines("cpu-clock", "f=2|~g=6", "f=4|~g=12", VP_TRACK_FREQUENCY, 2, 1);
    g_assert_cmpfloat_with_epsilon(take_zone(waits, "engine")->mean.after, 14e6, 1e3);
}

static void test_an_unsteady_machine_is_noise(void)
{
    g_autoptr(VpDiff) diff =
        compare_machines("cpu-clock", JOB, JOB_A_FIFTH_DEARER, VP_TRACK_CALIBRATION, 1, 1.6);
    g_assert_cmpuint(vp_diff_count_changes(diff), ==, 0);
}

static void test_slow_awakenings_are_no_noise(void)
{
    VpProfile *sides[] = {batch(JOB, "exit 0"), batch(JOB_A_FIFTH_DEARER, "exit 0")};
    for (guint side = 0; side < G_N_ELEMENTS(sides); side++) {
        take_readings(sides[side], VP_TRACK_CALIBRATION, 2400, 1);
        for (guint32 i = 0; i < sides[side]->readings.len; i++)
            if ((i % 3 == 0) != side)
                sides[side]->readings.at[i].value = 3000;
    }
    g_autoptr(VpDiff) diff = take_compare(sides[0], sides[1]);
    g_assert_cmpfloat_with_epsilon(diff->machine.slowness, 1, 0.001);
    assert_gate(diff, 10, "see and * grew*");
}

/* It has a core's whole time, however fast that is. */
static void test_flat_out_on_a_faster_machine(void)
{
    VpProfile *old = batch(JOB, NULL), *new = batch(JOB, NULL);
    take_readings(old, VP_TRACK_FREQUENCY, 400000, 1);
    take_readings(new, VP_TRACK_FREQUENCY, 533333, 1);
    g_autoptr(VpDiff) diff = take_compare(old, new);
    assert_gate(diff, 1, NULL);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/units/jobs-go-by-run", test_jobs_go_by_run);
    g_test_add_func("/units/only-the-command-line", test_files_that_have_only_the_command_line);
    g_test_add_func("/units/part-of-a-run", test_part_of_a_run);
    g_test_add_func("/units/loops-go-by-tick", test_loops_go_by_tick);
    g_test_add_func("/units/a-set-time", test_a_run_of_a_set_time_goes_by_tick);
    g_test_add_func("/units/several-loops", test_several_loops);
    g_test_add_func("/units/ticks-follow-the-filter", test_ticks_follow_the_filter);
    g_test_add_func("/units/asking", test_asking_for_a_unit);
    g_test_add_func("/zones/a-longer-wait", test_a_longer_wait_fails_its_tick);
    g_test_add_func("/zones/rare-slow-ticks", test_rare_slow_ticks);
    g_test_add_func("/zones/a-hang", test_a_hang_fails);
    g_test_add_func("/zones/stops-at-once", test_a_loop_that_stops_at_once_fails);
    g_test_add_func("/zones/a-longer-recording", test_a_longer_recording_is_no_hang);
    g_test_add_func("/zones/never-starts", test_a_loop_that_never_starts_fails);
    g_test_add_func("/zones/a-crowded-machine", test_a_crowded_machine);
    g_test_add_func("/machine/slow-awakenings", test_slow_awakenings_are_no_noise);
    g_test_add_func("/machine/only-it-is-taken-out", test_only_the_machine_is_taken_out);
    g_test_add_func("/machine/counts-and-waits", test_counts_and_waits_are_not_corrected);
    g_test_add_func("/machine/unsteady", test_an_unsteady_machine_is_noise);
    g_test_add_func("/machine/flat-out", test_flat_out_on_a_faster_machine);
    return g_test_run();
}
