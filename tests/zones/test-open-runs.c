/* Recordings of ticks that never end, and of loops that stop. stuck.c has the program. */
#include "vp-test-cli.h"

#define RECORD "vicprof record -s local -e cpu-clock:u -f 200 -o a.vprof "
#define STUCK "\"$G_TEST_BUILDDIR\"/tests/zones/stuck"
#define AWAIT_STUCK "until grep -qs ^stuck log; do sleep 0.05; done; "
#define ATTACH_WHEN_STUCK                                                                          \
    "VICPROF_ZONES=collect " STUCK " >log & trap \"kill $!\" EXIT; " AWAIT_STUCK RECORD "-p $! "

static void assert_zone(const char *file, const char *name, const char *condition)
{
    g_assert_cmpstr(
        run_format("vicprof report %s --zones --json | jq '.zones[] | select(.name == \"%s\")'"
                   " | tee /dev/stderr | jq -e '%s'",
                   file, name, condition),
        ==, "true\n");
}

static void assert_stuck(const char *file)
{
    assert_zone(file, "hangs", ".count == 21 and .open == 1 and .max_ms >= 350 and .late >= 1");
    assert_zone(file, "stalls", ".count == 21 and .open == 0 and .gap_max_ms >= 290");
    assert_zone(file, "quits", ".count == 21 and .open == 1 and .max_ms >= 99");
    assert_zone(file, "ends", ".count == 21 and .open == 0 and .stalled_ms == null");
}

static void test_at_the_end(void)
{
    run(RECORD "-- " STUCK " 2>log & " AWAIT_STUCK "sleep 0.3; kill -TERM $!; wait $!;"
               "vicprof export a.vprof -o b.vprof");
    assert_stuck("b.vprof");
    assert_zone("a.vprof", "spins", ".open == 1 and .max_ms >= 60 and .max_ms <= 130");
    vp_test_shell_fails("vicprof check a.vprof --max-tick hangs:p100=300", 1, "is over");
    vp_test_shell_fails("vicprof check a.vprof --max-gap stalls:p100=250", 1, "is over");
    vp_test_shell_fails("vicprof check a.vprof --max-late hangs=0", 1, "is over");
    vp_test_shell_fails("vicprof check a.vprof --max-late spins=0", 2, "No tick is named");
    vp_test_shell_fails("vicprof check a.vprof --max-late hangs=-1", 2, "NAME=COUNT");
}

/* The shell goes on for a second, which is no part of the tick. */
static void test_at_death(void)
{
    run("date +%s%N >born;" RECORD "-- sh -c '" STUCK " die; date +%s%N >died; sleep 1'");
    assert_stuck("a.vprof");
    g_autofree char *bound =
        g_strdup_printf(".max_ms <= %s", run("echo $((($(cat died) - $(cat born)) / 1000000))"));
    assert_zone("a.vprof", "hangs", bound);
}

static void test_before_the_start(void)
{
    run(ATTACH_WHEN_STUCK "-d 0.5");
    assert_zone("a.vprof", "hangs", ".count == 1 and .open == 1 and .max_ms >= 450");
}

static void test_without_samples(void)
{
    run(ATTACH_WHEN_STUCK "-d 0.1");
    const char *warnings = run("vicprof check a.vprof --max-tick hangs:p100=1 2>&1 || true");
    const char *first = strstr(warnings, "no samples");
    g_assert_nonnull(first);
    g_assert_null(strstr(first + 1, "no samples"));
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_test_require(vp_test_can_record);
    g_test_add_func("/open-runs/at-the-end", test_at_the_end);
    g_test_add_func("/open-runs/at-death", test_at_death);
    g_test_add_func("/open-runs/before-the-start", test_before_the_start);
    g_test_add_func("/open-runs/without-samples", test_without_samples);
    return g_test_run();
}
