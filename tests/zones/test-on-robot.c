/* Zones and verdicts on the virtual robot, whose vic-engine overruns one tick in fifty, and has a
 * convoy and a starved loop. Its clock counts instructions, so the host's load changes no tick. */
#include "vp-test-zones.h"

#define CULPRIT "Anki::Vector::QuadTree::Rebalance"

enum {
    FEWEST_TICKS = 100,
    BUDGET_NS = 60 * 1000 * 1000,
};

static void install(const char *folder, const char *name, const char *as)
{
    g_autofree char *to = g_build_filename(vp_test_path("overlay"), as, NULL);
    g_free(
        vp_test_output("install", "-D", g_test_get_filename(G_TEST_BUILT, folder, name, NULL), to));
}

static void test_control(void)
{
    install("tests/zones", "arm-subject", "subject");
    install("cross", "ezp_control", "ezp_control");
    vp_test_robot_configure("--count-instructions", "--overlay",
                            vp_test_format("%s:/zones", vp_test_path("overlay")));

    g_autofree char *all = vp_test_vicprof_output("zones", "enable", "-s", vp_test_robot_address());
    vp_assert_contains(all, "vic-engine (");
    vp_assert_contains(all, "vic-robot (");
    vp_test_robot_do("until /zones/ezp_control -p vic-robot | grep -q 'Execution (budget 5 ms)'; "
                     "do usleep 50000; done");

    /* vic-engine runs as engine, and vic-robot as robot. */
    const char *as_engine = "start-stop-daemon -S -c engine -n none -a /zones/ezp_control --";
    g_autoptr(VpTestRun) other = vp_test_robot_run("%s -d vic-robot", as_engine);
    g_assert_cmpint(other->status, ==, 1);
    vp_assert_contains(other->err, "only by its own user or by root");
    g_autofree char *own = vp_test_robot_output("%s -d", as_engine);
    g_assert_true(g_pattern_match_simple("vic-engine (*): zones are off", own));
    g_autofree char *state = vp_test_robot_output("/zones/ezp_control -p vic-robot");
    vp_assert_contains(state, "zones are on");
}

static char *first_symbol(const char *path, const char *filter)
{
    g_autofree char *report =
        vp_test_vicprof_output("report", path, "--sort", "symbol", "--comms", "vic-engine", filter);
    const char *rows = strstr(report, "Symbol\n") + strlen("Symbol\n");
    return g_strndup(rows, strcspn(rows, "\n"));
}

/* While the core idles, the clock goes by the host's. A humble vic-anim keeps it busy. */
static VpZoneStats *record_engine(const char *path)
{
    vp_test_robot_do("anki-service stop vic-robot && anki-service restart vic-anim --flat-out && "
                     "renice 19 -p $(ls /proc/$(pidof vic-anim)/task)");
    vp_test_vicprof_do("record", "-s", vp_test_robot_address(), "-p", "vic-engine", "-f", "400",
                       "-e", "cpu-clock:u", "-d", "7", "--symfs", vp_test_symbols(), "-o", path);
    vp_test_robot_do("anki-service stop vic-anim");
    g_autoptr(VpSelection) all = vp_test_open(path, NULL);
    g_assert_cmpuint(vp_test_count_lost_zones(all->profile), ==, 0);
    return vp_zone_stats_new(all);
}

static void check_ticks(const VpProfile *profile, const VpZoneRow *ticks)
{
    guint64 late = 0, previous_end = 0;
    g_assert_nonnull(ticks);
    g_assert_cmpuint(profile->zone_kinds.at[ticks->kind].budget_ns, ==, BUDGET_NS);
    for (guint32 i = 0; i < profile->zones.len; i++) {
        const VpZone *zone = &profile->zones.at[i];
        if (zone->kind != ticks->kind)
            continue;
        /* Inflated times would overlap. The clocks' offset may be corrected between two ticks. */
        g_assert_cmpuint(zone->start_ns + 1000000, >=, previous_end);
        previous_end = zone->start_ns + zone->duration_ns;
        VpInterval reach = vp_profile_zone_reach(profile, zone);
        gboolean was_held_up = reach.to_ns - reach.from_ns > zone->duration_ns;
        late += zone->duration_ns > BUDGET_NS || was_held_up;
    }
    g_assert_cmpuint(ticks->late, ==, late);
    g_test_message("%u of %u ticks were late", (guint)late, ticks->times->len);
    g_assert_cmpuint(ticks->times->len, >=, FEWEST_TICKS);
    g_assert_cmpuint(late, >=, ticks->times->len / 50);
    g_assert_cmpuint(late, <=, ticks->times->len / 50 + 1);
}

static void test_late_ticks(void)
{
    const char *path = vp_test_path("engine.vprof");
    g_autoptr(VpZoneStats) stats = record_engine(path);
    check_ticks(stats->selection->profile, vp_test_find_zone(stats, "CozmoEngine"));
    g_autofree char *late = first_symbol(path, "--late-ticks");
    g_autofree char *overall = first_symbol(path, NULL);
    g_test_message("late ticks: %s", late);
    g_test_message("overall: %s", overall);
    vp_assert_contains(late, CULPRIT);
    vp_assert_contains(overall, "IsInCollision");

    g_autofree char *json =
        vp_test_vicprof_output("diff", path, "--late-ticks", "--comms", "vic-engine", "--json");
    const char *query = ".functions | max_by(.new_self - .old_self) | \"\\(.name) \\(.old_self)\"";
    g_autofree char *grown =
        vp_test_output("jq", "-r", query, vp_test_write_file(vp_test_path("diff.json"), json));
    g_assert_cmpstr(grown, ==, CULPRIT "() 0\n");
}

/* The commonest verdict on a loop's late ticks, as "SOURCE CAUSE OTHER_THREAD FUNCTION". */
static void check_verdict(const char *json_path, const char *thread, const char *pattern)
{
    const char *query = ".loops[] | select(.thread == $name) | .source as $source | .late"
                        " | group_by([.cause, .other_thread]) | max_by(length)[0]"
                        " | \"\\($source) \\(.cause) \\(.other_thread) \\(.function)\"";
    g_autofree char *verdict =
        vp_test_output("jq", "-r", "--arg", "name", thread, query, json_path);
    if (!g_pattern_match_simple(pattern, verdict))
        g_error("%s got the verdict \"%s\", not \"%s\"", thread, verdict, pattern);
}

/* As above, but the speech keeps its priority. */
static void test_convoy_and_starved_loop(void)
{
    const char *path = vp_test_path("states.vprof");
    vp_test_robot_do("anki-service restart vic-anim --flat-out; cd /proc/$(pidof vic-anim)/task; "
                     "until grep -q TextToSpeech */comm; do usleep 50000; done; "
                     "renice 19 -p $(grep -L TextToSpeech */comm | cut -d/ -f1)");
    vp_test_vicprof_do("record", "-s", vp_test_robot_address(), "-p", "vic-engine", "-f", "400",
                       "-e", "cpu-clock:u", "--off-cpu", "-d", "5", "--symfs", vp_test_symbols(),
                       "-o", path);
    vp_test_robot_do("anki-service stop vic-anim");

    g_autofree char *text = vp_test_vicprof_output("explain", path);
    g_test_message("%s", text);
    vp_assert_contains(text,
                       "in Anki::Vector::EventLog::Append for a mutex that EventLogger held in "
                       "Anki::Vector::EventLog::FlushToFlash");
    const char *starved = "^BackpackLights, every 40 ms: .*\\n(  .*\\n)*"
                          "  \\d+ \\w+ ready for .* while TextToSpeech had core 0";
    g_assert_true(g_regex_match_simple(starved, text, G_REGEX_MULTILINE, 0));
    g_autofree char *json = vp_test_vicprof_output("explain", path, "--json");
    const char *json_path = vp_test_write_file(vp_test_path("explain.json"), json);
    check_verdict(json_path, "CliffSensor", "waits lock EventLogger *EventLog::Append*");
    check_verdict(json_path, "ProxSensor", "waits lock EventLogger *EventLog::Append*");
}

static void test_restart(void)
{
    vp_test_vicprof_do("zones", "clear", "-s", vp_test_robot_address());
    vp_test_robot_do(
        "await() { until /zones/ezp_control -p vic-engine 2>&1 | grep -q \"$1\"; do usleep 50000; "
        "done; }; "
        "tick() { await recorded; /zones/ezp_control -e vic-engine >&2; await Cozmo; "
        "/zones/ezp_control -c vic-engine >&2; await Cozmo; /zones/ezp_control -c vic-engine >&2; "
        "await Cozmo; }; "
        "/run/victor-profiler/vicprof-record record -p vic-engine --wait -e cpu-clock:u -f 50 "
        "-o /tmp/restart.vprof & "
        "tick; anki-service restart vic-engine >&2; tick; kill $!; wait");
    const char *path = vp_test_robot_fetch("/tmp/restart.vprof", "restart.vprof");
    g_autoptr(VpSelection) all = vp_test_open(path, NULL);
    g_autoptr(VpZoneStats) stats = vp_zone_stats_new(all);
    guint engines = 0;
    for (guint i = 0; i < stats->by_thread->len; i++) {
        const VpZoneRow *row = stats->by_thread->pdata[i];
        engines += g_str_equal(all->profile->zone_kinds.at[row->kind].name, "CozmoEngine");
    }
    g_assert_cmpuint(engines, ==, 2);
}

static void test_known_times(void)
{
    vp_test_robot_do("anki-service stop vic-engine");
    g_autoptr(VpZoneStats) stats =
        vp_test_record_subject(vp_test_robot_address(), "/zones/subject", "known");
    vp_test_check_known_times(stats);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    /* One robot serves them in this order. */
    g_test_add_func("/zones/control", test_control);
    g_test_add_func("/zones/late-ticks", test_late_ticks);
    g_test_add_func("/zones/convoy-and-starved-loop", test_convoy_and_starved_loop);
    g_test_add_func("/zones/restart", test_restart);
    g_test_add_func("/zones/known-times", test_known_times);
    return g_test_run();
}
