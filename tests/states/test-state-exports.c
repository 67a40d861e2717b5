/* Thread states on the command line and in exports, as other tools read them. */
#include "vp-test-cli.h"
#include "vp-test-script.h"

#define ODD_NAME "log \"<b>\\"

/* Twenty ticks of 20 ms, of which anim runs for 60 ms, is ready for 20, waits for the lock for 40
 * and is idle for 280. The lock's holder never runs. */
static void save(gboolean has_states)
{
    VpScript *script = vp_script_new();
    VpActor *anim = vp_script_thread(script, "anim"), *log = vp_script_thread(script, ODD_NAME);
    VpActor *hog = vp_script_stranger(script, "hog");
    for (int tick = 1; tick <= 20; tick++) {
        vp_actor_run(anim, 1, "main;draw");
        vp_actor_preempt(anim, 1, "main;draw;kernel:schedule", hog, "spin");
        vp_actor_run(anim, 1, "main;draw");
        vp_actor_wait(anim, 2, "main;read_map;libc:lock;kernel:schedule", VP_REASON_MUTEX, "futex",
                      .address = 8, .holder = log, .doubt_ms = 0.5, .rival = hog);
        vp_actor_run(anim, 1, "main;send");
        vp_actor_sleep_until(anim, 20 * tick, "main;libc:sleep;kernel:schedule");
    }
    vp_actor_wait(log, 400, "main;flush;libc:write", VP_REASON_FILE, "write", "/data/log");
    if (!has_states)
        vp_script_profile(script)->pauses.len = vp_script_profile(script)->turns.len = 0;
    g_autoptr(VpProfile) profile = vp_script_finish(script);
    vp_test_export(profile, "s.vprof");
}

static const char *test_file(const char *name)
{
    return g_test_get_filename(G_TEST_DIST, "tests", name, NULL);
}

static void test_report(void)
{
    save(TRUE);
    vp_assert_matches(run("vicprof report s.vprof --event wall --comms anim"),
                      "^Event count: 400000000$");
    vp_assert_matches(run("vicprof report s.vprof --event blocked --comms anim --hide-idle"),
                      "^Event count: 40000000\nIdle wait, hidden: 280000000$");
    vp_assert_matches(run("vicprof report s.vprof --event ready --tids 101"), "^Event count: 0$");
    g_assert_cmpstr(run("vicprof report s.vprof --json | jq -c '[.events[].name]'"), ==,
                    "[\"cpu-clock\",\"off-cpu\"]\n");
    fails("vicprof report s.vprof --hide-idle", 2, "goes with --event wall");
    fails("vicprof report s.vprof --event wall --comms hog", 1, "No samples pass");
}

static void test_late_ticks(void)
{
    VpScript *script = vp_script_new();
    VpActor *anim = vp_script_thread(script, "anim");
    for (int tick = 1; tick <= 40; tick++) {
        double start_ms = anim->now_ms;
        vp_actor_run(anim, 2, "main;draw");
        if (tick % 10 == 5) {
            vp_actor_run(anim, 8, "main;compact");
            vp_actor_wait(anim, 6, "main;load;libc:read", VP_REASON_FILE);
        }
        vp_actor_mark_tick(anim, "frame", 10, start_ms);
        vp_actor_sleep_until(anim, 20 * tick, "main;libc:sleep");
    }
    g_autoptr(VpProfile) profile = vp_script_finish(script);
    vp_test_export(profile, "s.vprof");
    vp_assert_matches(run("vicprof diff s.vprof --late-ticks --event wall"),
                      "more: 8.00 ms running in compact, 6.00 ms waiting in load");
}

static void test_without_states(void)
{
    save(FALSE);
    fails("vicprof report s.vprof --event ready", 1,
          "lack thread states, which 'vicprof record --off-cpu'");
    vp_assert_matches(run("vicprof report s.vprof --event wall --comms anim"),
                      "^Event count: 400000000$");
}

static void test_info(void)
{
    save(TRUE);
    const char *text = run("vicprof info s.vprof");
    vp_assert_matches(text, "^anim \\(100\\) +0.400 s +0.060 s +0.020 s +0.320 s +0.010 s +-$");
    vp_assert_contains(text, "Up to 10.0 ms of the blocked time (1.4%) may have been ready");
    g_assert_cmpstr(run("vicprof info s.vprof --json --time ,0.2 | jq -c '[.events, .state_events, "
                        ".period_sum, (.thread_states | map([.tid, (.life_s, .running_s, .ready_s, "
                        ".blocked_s, .doubt_s | . * 1000 | round)]))]'"),
                    ==,
                    "[[\"cpu-clock\",\"off-cpu\"],[\"ready\",\"blocked\",\"wall\"],400000000,"
                    "[[100,200,30,10,160,5],[101,200,0,0,200,0]]]\n");
}

static void test_pictures(void)
{
    save(TRUE);
    const char *hidden = run("vicprof export s.vprof --event wall --format svg -o -");
    vp_assert_contains(hidden, "280 ms of idle wait hidden");
    vp_assert_contains(hidden, "<title>[ready] (20.0 ms, ");
    g_assert_null(strstr(hidden, "sleep"));
    g_assert_null(strstr(hidden, "schedule"));
    const char *shown = run("vicprof export s.vprof --event wall --show-idle --format svg -o -");
    vp_assert_contains(shown, "sleep");
    g_assert_null(strstr(shown, "idle wait hidden"));
}

static void test_wall_reads_back(void)
{
    static const char *const NAMES[] = {"wall.vprof", "wall.data", "wall.txt", "wall.pb.gz"};
    save(TRUE);
    for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        const char *report = run_format("vicprof export s.vprof --event wall -o %s; "
                                        "vicprof report %s --event wall --comms anim --sort symbol",
                                        NAMES[i], NAMES[i]);
        vp_assert_matches(report, "^Event count: 400000000$");
        vp_assert_matches(report, "^70.00% +sleep$");
        vp_assert_matches(report, "^5.00% +\\[ready\\]$");
    }
    /* What a filter has taken away is not given to the functions that are left. */
    vp_assert_matches(run("vicprof export s.vprof --symbols 'send;schedule' -o part.vprof; "
                          "vicprof report part.vprof --event wall --symbols send"),
                      "^Event count: 20000000$");
}

static void test_chrome(void)
{
    save(TRUE);
    g_assert_cmpstr(
        run("vicprof export s.vprof --event wall --tids 100 -o a.trace.json; "
            "jq -c '[.traceEvents[] | select(.cat == \"state\") | .args] | .[1, 3]' a.trace.json"),
        ==,
        "{\"tid\":100,\"state\":\"ready\",\"core\":0,\"reason\":\"preempted\","
        "\"function\":\"draw\",\"holder\":\"hog\"}\n"
        "{\"tid\":100,\"state\":\"blocked\",\"reason\":\"a mutex\",\"call\":\"futex\","
        "\"function\":\"read_map\",\"holder\":\"log \\\"<b>\\\\\",\"doubt_ms\":0.5}\n");
    g_free(vp_test_output(test_file("js/run"), "node", test_file("export/viewer-stacks.mjs"),
                          vp_test_path("a.trace.json")));
    g_autofree char *slices = vp_test_sum_lines(run("cat a.trace.json.slices"));
    vp_assert_contains(slices, "Core 0;anim 60000\nCore 0;hog 30000\n"
                               "anim (100) states;blocked 320000\nanim (100) states;ready 20000\n"
                               "anim (100) states;running 60000\n");
    vp_assert_matches(slices, "^anim;anim \\d+$"); /* the found ticks */
    g_assert_cmpstr(run("awk '{ printf \"%s %.1f\\n\", $1, $2 / 1000 }' a.trace.json.speedscope | "
                        "LC_ALL=C sort"),
                    ==,
                    "100;main;draw 40.0\n100;main;draw;[ready] 20.0\n"
                    "100;main;read_map;lock 40.0\n100;main;send 20.0\n100;main;sleep 280.0\n");
}

static void test_firefox(void)
{
    save(TRUE);
    vp_assert_matches(run_format("vicprof export s.vprof --time 0.1, -o a.json; jq -rf '%s' a.json",
                                 test_file("export/firefox-stacks.jq")),
                      "anim;main .*;draw ");
    g_assert_cmpstr(
        run("jq -c '[.threads[] | .stringTable as $names | .markers.data | "
            "group_by(.[0]) | map([$names[.[0][0]], (map(.[2] - .[1]) | add | round)])]' "
            "a.json"),
        ==, "[[[\"running\",45],[\"ready\",15],[\"blocked\",240]],[[\"blocked\",300]]]\n");
}

static void test_pprof(void)
{
    save(TRUE);
    vp_assert_matches(
        run("vicprof export s.vprof --event wall -o a.pb.gz; go tool pprof -tags -unit=ms a.pb.gz"),
        "^ +720(.0)?ms .*: blocked\n +60(.0)?ms .*: running\n +20(.0)?ms .*: ready$");
}

static void test_perf(void)
{
    save(TRUE);
    const char *text = run("vicprof export s.vprof -o perf.data; "
                           "perf script -i perf.data --show-switch-events -G -F comm,cpu,time");
    vp_assert_matches(text, "^ +anim \\[000\\] +1.001000: PERF_RECORD_SWITCH OUT preempt");
    vp_assert_matches(text, "^ +anim \\[000\\] +1.002000: PERF_RECORD_SWITCH IN");
    vp_assert_matches(text, "^ +anim \\[000\\] +1.003000: PERF_RECORD_SWITCH OUT +$");
    vp_assert_matches(run(VP_PERFPARSER " --input perf.data --print-stats"),
                      "^samples: 301\n(.*\n)*samples time violations: 0$");
    g_assert_cmpstr(run("vicprof info perf.data --json | jq -c '[.events, .period_sum]'"), ==,
                    "[[\"cpu-clock\",\"off-cpu\"],800000000]\n");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/state-exports/report", test_report);
    g_test_add_func("/state-exports/late-ticks", test_late_ticks);
    g_test_add_func("/state-exports/without-states", test_without_states);
    g_test_add_func("/state-exports/info", test_info);
    g_test_add_func("/state-exports/pictures", test_pictures);
    g_test_add_func("/state-exports/wall-reads-back", test_wall_reads_back);
    g_test_add_func("/state-exports/chrome", test_chrome);
    g_test_add_func("/state-exports/firefox", test_firefox);
    g_test_add_func("/state-exports/pprof", test_pprof);
    g_test_add_func("/state-exports/perf", test_perf);
    return g_test_run();
}
