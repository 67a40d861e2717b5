/* Recordings of real loops without zones. paced.c has the program. On a busy machine more ticks are
 * late than it holds up, so these tests ask only for those. */
#include "vp-test-cli.h"

static void test_commands(void)
{
    /* A machine that stalls leaves a gap, which the gate of diff rightly refuses. */
    run("strip -o paced \"$G_TEST_BUILDDIR\"/tests/states/paced;"
        "for try in 1 2 3; do"
        "  vicprof record -s local -e cpu-clock --off-cpu -o a.vprof -- ./paced 100;"
        "  vicprof info a.vprof --json | jq -e '.complete_stacks - .unsampled > 0.95' && break;"
        "done;"
        "vicprof export a.vprof --time 0,100 -o b.vprof;"
        "vicprof report a.vprof --zones --json | jq .zones >a.json;"
        "vicprof report b.vprof --zones --json | jq .zones >b.json");
    g_assert_cmpstr(run("jq -r '[.[] | select(.source == \"waits\" and .late >= 5 and "
                        ".period_ms > 19 and .period_ms < 23 and .count > 75 and .count < 140 and "
                        ".name != \"device\") | .name] | sort | join(\" \")' a.json"),
                    ==,
                    "absolute condition interrupted next-slot poll relative remainder select "
                    "spinning timed-condition timerfd\n");
    g_assert_cmpstr(
        run("jq '[.[] | select(.name == \"server\" or .name == \"disturber\")]' a.json"), ==,
        "[]\n");
    const char *names = "jq -c '[.[] | [.name, .source]] | sort'";
    g_assert_cmpstr(run_format("%s a.json", names), ==, run_format("%s b.json", names));

    fails("vicprof check a.vprof --max-late timerfd=4", 1, "is over");
    run("vicprof check a.vprof --budget timerfd=5000 --max-late timerfd=0 --max-gap timerfd:p50=30;"
        "vicprof check a.vprof --max-missed next-slot=9 && exit 9;"
        "vicprof check a.vprof --budget server=40 --max-late server=4 && exit 9;"
        "vicprof check a.vprof --budget server=5000 --max-late server=0");
    vp_assert_contains(run("vicprof diff a.vprof --late-ticks --zone relative"), "ms waiting in");
    vp_assert_contains(run("vicprof diff a.vprof b.vprof --per tick --fail-above 10"),
                       "per tick of");
    vp_assert_contains(run("vicprof report a.vprof --late-ticks --event off-cpu --sort comm"),
                       "select");
    fails("vicprof report a.vprof --budget timerfd", 2, "such as vic-anim=33");
    fails("vicprof report a.vprof --budget nobody=5", 1, "no thread has that name");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_test_require(vp_test_can_record);
    g_test_add_func("/paced/commands", test_commands);
    return g_test_run();
}
