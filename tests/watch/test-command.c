/* vicprof watch on this computer. program/glitcher.c is what it watches. Its period is 50 ms and
 * its glitches are 250 ms late, so that a busy machine's own late ticks stay below the trigger. */
#include "vp-test-cli.h"

#include <unistd.h>

/* `glitcher PACE…` starts one as $pid, `order WORD` tells it, and `await COMMAND` retries. */
#define PRELUDE                                                                                    \
    "built=$G_TEST_BUILDDIR/tests/watch; name=g$$; cp \"$built\"/glitcher-native $name;"           \
    "watch() { vicprof watch -s local --symfs \"$built\"/program \"$@\"; };"                       \
    "glitcher() { ./$name orders 50 \"$@\" &>/dev/null & pid=$!; sleep 0.2; };"                    \
    "order() { echo $1 >orders; };"                                                                \
    "await() { for _ in {1..300}; do eval \"$1\" &>/dev/null && return; sleep 0.1; done; false; "  \
    "};"                                                                                           \
    "waiting() { watch --status --json | jq -e \".catches | length == $1\"; };"                    \
    "trap 'kill $pid 2>/dev/null || true; watch --stop >/dev/null' EXIT;"

#define sh(script) run(PRELUDE script)

/* It takes root to see thread states and the signal that ends a process. */
static gboolean may_watch(void)
{
    if (geteuid() != 0)
        g_test_skip("this takes root");
    return geteuid() == 0 && vp_test_can_record();
}

typedef struct {
    const char *name, *program, *on, *order;
    const char *expected; /* kind, thread, cause and function */
} Glitch;

static const Glitch GLITCHES[] = {
    {"slow-code", "until helpers", "late=150", "slow", "late main code compact_journal"},
    {"sleep", "rest", "late=150", "sleep", "late main sleep await_motor"},
    {"lock", "timer helpers", "late=150", "lock", "late main lock read_map"},
    {"marked", "zones", "late=150", "slow", "late main code compact_journal"},
    {"stall", "until", "late=150", "stall", "stall main sleep await_motor"},
    {"marked-deadlock", "zones helpers", "late=150", "deadlock", "stall main lock read_map"},
    {"crash", "until", "exit", "segv", "crash main null follow_null"},
    {"crash-in-thread", "until helpers", "exit", "logger-segv", "crash logger null follow_null"},
    {"null-call", "until", "exit", "null-call", "crash main null call_null"},
    {"null-call-with-threads", "until helpers", "exit", "null-call", "crash main null call_null"},
    {"abort", "until helpers", "exit", "abort", "crash main null give_up"},
    {"cpu", "until", "cpu=40", "spin", "cpu main null compact_journal"},
    {"memory", "until", "memory=30", "grow", "memory null null null"},
    {"code", "until", "none", "trigger", "code main null null"},
};

/* The ring has wrapped twice by then. */
static void test_glitch(gconstpointer data)
{
    const Glitch *glitch = data;
    const char *found = run_format(
        PRELUDE
        "glitcher %s; (await 'grep Watching said'; sleep 3; order %s) &"
        "watch -p $pid --on %s --last 1 --count 1 -d 30 -o out >list 2>said && exit 9; test $? = 1;"
        "grep -q '^1 catch: ' list; waiting 0 >/dev/null;"
        "vicprof info --json out/* | jq -e '.duration_s > 1' >/dev/null;"
        "vicprof explain --json out/* | jq -j --arg name $name '.triggers[0] |"
        "  \"\\(.kind) \\(if .thread == $name then \"main\" else .thread end) \\(.cause)"
        " \\(.function)\"'",
        glitch->program, glitch->order, glitch->on);
    g_assert_cmpstr(found, ==, glitch->expected);
}

/* No healthy tick is caught, so nothing shows that `work` is inlined elsewhere too. */
static void test_load_from_the_start(void)
{
    vp_assert_contains(sh("glitcher until; printf 'spin\\nspin\\n' >orders; sleep 0.2;"
                          "watch -p $pid --on cpu=40 --last 1 --count 1 -d 30 -o out && exit 9;"
                          "true"),
                       ": cpu in compact_journal");
}

static void test_inlined_load(void)
{
    vp_assert_contains(sh("glitcher until; (await 'grep Watching said'; order tidy) &"
                          "watch -p $pid --on cpu=40 --last 5 --count 1 -d 30 -o out 2>said &&"
                          "exit 9; true"),
                       ": cpu in sort_map");
}

/* The allocator loses 1,000 bytes at a time, and its queue holds 500 blocks of 2,000. */
static void test_leak_older_than_the_ring(void)
{
    sh("\"$built\"/../recorder/programs/heap/allocator-native leak & pid=$!; sleep 0.2;"
       "watch -p $pid --heap=1 --on memory=8 --last 1 --count 1 -d 60 -o out >list && exit 9;"
       "grep -q ': memory in tiny' list;"
       "bytes() { vicprof report out/* --event $1 --symbols $2 | sed -n 's/^Event count: //p'; };"
       "test $(bytes heap-live middling) -ge 998000; test $(bytes heap-live middling) -le 1000000;"
       "test $(bytes heap-live tiny) -gt $(($(bytes heap-allocated tiny) + 1000000));"
       "vicprof explain --json out/* | jq -e '.heap.growths | map(.trend + \" \" + .function) |"
       "  .[0] == \"steady tiny\" and index(\"steady middling\") == null'");
}

static void test_soak_passes(void)
{
    vp_assert_contains(sh("glitcher until helpers;"
                          "watch -p $name --on late=150,exit --last 1 --count 1 -d 4 -o out 2>&1;"
                          "test -z \"$(ls out)\""),
                       "Nothing was caught.");
    vp_assert_contains(sh("watch --count 1 -o out -- sh -c 'echo said; sleep 0.3' 2>&1"), "said");
    vp_assert_contains(
        sh("watch --count 1 -o out -- sh -c 'sleep 0.3; exit 4' 2>&1 && exit 9; true"),
        "exited with status 4");
}

static void test_restarts(void)
{
    const char *list =
        sh("glitcher until; watch -p $name --on exit --last 1 --detach;"
           "sleep 1; order segv; await 'waiting 1';"
           "glitcher until; sleep 1.5; order exit; await 'waiting 2';"
           "glitcher until; sleep 1.5; order segv; await 'waiting 3';"
           "glitcher until; sleep 1.5; kill $pid; sleep 0.5;"
           "watch --stop -o out >/dev/null; waiting 0 >/dev/null;"
           "watch --list -o out --json | jq -j --arg name $name"
           " '.groups[] | \"\\(.catches | length)\\(.cause | ltrimstr($name))\\n\"'");
    g_assert_cmpstr(
        list, ==,
        "1: killed (signal 15)\n2: crash (signal 11) in follow_null\n1: exit (status 3)\n");
    const char *explained = sh("vicprof explain $(ls out/*crash* | tail -n1)");
    g_assert_true(g_regex_match_simple("^Caught at .* crashed with SIGSEGV \\(signal 11\\)\\.\n.*\n"
                                       " +follow_null  .*glitcher.c:\\d+\n +obey .*\n +tick ",
                                       explained, 0, 0));
    sh("file=$(ls out/*exit*); vicprof export $file --time 0,100 -o copy.vprof;"
       "diff <(vicprof explain $file | head -n3) <(vicprof explain copy.vprof | head -n3)");
}

/* It starts late, and a namesake lives through its restarts. */
static void test_namesake(void)
{
    const char *list =
        sh("watch -p $name --wait --on exit --last 1 --detach; watch --snapshot >/dev/null;"
           "timeout 60 ./$name others 50 until &>/dev/null & other=$!; glitcher until; kill $other;"
           "watch --stop -o early >/dev/null;"
           "timeout 60 ./$name others 50 until &>/dev/null & other=$!; sleep 0.2;"
           "watch -p $name --on exit --last 1 --detach;"
           "sleep 1; order trap; await 'waiting 1';"
           "glitcher until; sleep 1.5; order trap; await 'waiting 2';"
           "watch --stop -o out --json | jq -j '.groups[].cause'; kill $other");
    g_assert_cmpstr(strchr(list, ':'), ==, ": crash (signal 4)");
}

/* The fourth crash must wait for a rest, which is longer than the ring. Three like it have been
 * collected, so it is no repeat. */
static void test_small_ring(void)
{
    sh("glitcher until helpers; watch -p $name --on exit --ring-size 65536 -f 1000 --max-catches 2 "
       "--detach;"
       "for round in 1 2 3 4; do"
       "  sleep 1.5; test $round != 4 || watch --snapshot; order segv;"
       "  await \"waiting $((1 + round / 4))\"; watch --collect -o out; glitcher until helpers;"
       "done;"
       "watch --list -o out | grep -q '^4 catches: .* in follow_null'");
}

static void test_other_causes(void)
{
    vp_assert_contains(
        sh("glitcher zones; watch -p $name --on exit --last 2 --detach; sleep 1;"
           "printf 'trigger\\nsegv\\n' >orders; await 'waiting 1'; watch --stop -o out"),
        "before the end. Also caught: wheel <slip>: code.");
}

static void test_quota(void)
{
    const char *status =
        sh("glitcher until; watch -p $name --on none --last 1 --detach --max-catches 2;"
           "watch -p $name --detach 2>second && exit 9; grep -q 'running already' second;"
           "vicprof clean -s local 2>clean && exit 9; grep -q 'watch is running' clean;"
           "kill -USR1 $(watch --status --json | jq .pid); await 'waiting 1';"
           "watch --snapshot >/dev/null; watch --snapshot 2>third && exit 9; grep -q quota third;"
           "watch --stop; vicprof clean -s local 2>&1; waiting 2;"
           "watch -p $name --on none --detach --max-catches 2 2>&1; watch --stop >/dev/null;"
           "watch --max-catches 2 --count 1 -o out -- sh -c 'sleep 0.3; exit 4' && exit 9;"
           "ls out/*-exit-*; waiting 2");
    vp_assert_contains(status, "The quota is full, so nothing will be saved");
    vp_assert_contains(status, "a signal asked for a snapshot");
    vp_assert_contains(status, "1 was skipped");
    vp_assert_contains(status, "but 2 catches wait there");
}

static void test_kill_while_collecting(void)
{
    sh("glitcher until; watch -p $name --on none --last 1 --detach; watch --snapshot; watch --stop;"
       "home=$XDG_STATE_HOME/victor-profiler/watch; first=$(echo $home/*.vprof);"
       "for n in {10..49}; do cp $first $home/20200101-0000$n-snapshot-00000000.vprof; done;"
       "names() { ls $home out 2>/dev/null | grep 'vprof$' | sort -u; }; mkdir out; names >all;"
       "RANDOM=1; kills=0;"
       "for ((most = 30; $(ls $home | grep -c 'vprof$'); most += most / 25)); do"
       "  timeout -s KILL $((most / 2 + RANDOM % most))e-3 vicprof watch -s local --collect -o out"
       "    &>/dev/null || kills=$((kills + 1));"
       "  sleep 0.02; names | diff all -;"
       "done;"
       "test $kills -gt 2;"
       "for file in out/*.vprof; do"
       "  vicprof info --json $file | jq -e '.samples > 10 and"
       "    all(.findings[]; .code != \"damaged\" and .code != \"cut-short\")';"
       "done");
}

static void test_damaged_catch(void)
{
    vp_assert_contains(sh("home=$XDG_STATE_HOME/victor-profiler/watch; mkdir -p -m 700 $home;"
                          "file=20200101-000000-late-00000000.vprof; echo rot >$home/$file;"
                          "watch --collect -o out 2>&1; waiting 0; test $(cat out/$file) = rot"),
                       "warning: 20200101-000000-late-00000000.vprof: It is damaged");
}

static void test_usage(void)
{
    fails("vicprof watch -s local --on late,heat=3", 2, "not 'heat=3'");
    fails("vicprof watch -s local --on cpu", 2, "cpu=PERCENT");
    fails("vicprof watch -s local --last 0", 2, "--last");
    fails("vicprof watch -s local --status --stop", 2, "Choose one");
    fails("vicprof watch -s local --collect --last 5", 2, "--last is for starting");
    fails("vicprof watch -s local --detach -- sleep 1", 2, "launches no command");
    fails("vicprof record -s local --on late", 2, "--on");
    fails("vicprof watch -s local --snapshot", 1, "No watch is running");
    fails("vicprof watch -s local -p no-such-one --detach", 1, "No process is named");
    fails("touch file; vicprof watch -s local --collect -o file/out", 1, "Cannot write");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/watch/usage", test_usage);
    g_test_add_func("/watch/damaged-catch", test_damaged_catch);
    vp_test_require(may_watch);
    vp_test_add_rows("/watch/glitch", GLITCHES, test_glitch);
    g_test_add_func("/watch/load-from-the-start", test_load_from_the_start);
    g_test_add_func("/watch/inlined-load", test_inlined_load);
    g_test_add_func("/watch/leak-older-than-the-ring", test_leak_older_than_the_ring);
    g_test_add_func("/watch/soak-passes", test_soak_passes);
    g_test_add_func("/watch/restarts", test_restarts);
    g_test_add_func("/watch/namesake", test_namesake);
    g_test_add_func("/watch/small-ring", test_small_ring);
    g_test_add_func("/watch/other-causes", test_other_causes);
    g_test_add_func("/watch/quota", test_quota);
    g_test_add_func("/watch/kill-while-collecting", test_kill_while_collecting);
    return g_test_run();
}
