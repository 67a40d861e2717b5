/* The gate as it is used: real compilers, real recordings, and the command line. */
#include "vp-test-cli.h"

#define RECORD "vicprof record -s local -e cpu-clock:u -f 2000 --no-collect "

static void build(const char *compiler)
{
    run_format("job=$G_TEST_SRCDIR/tests/diff/job.cpp; %s -O2 \"$job\" -o old; %s -O2 -DMOVED "
               "\"$job\" -o new",
               compiler, compiler);
}

/* The limits leave room for a busy computer. A function that counts as new is over any. */
static void test_moved_code(gconstpointer compiler)
{
    build(compiler);
    run(RECORD "-o old.vprof -- ./old 40 160;" RECORD "-o same.vprof -- ./new 40 160;" RECORD
               "-o dearer.vprof -- ./new 160 40");
    vp_assert_contains(run("vicprof diff old.vprof same.vprof --fail-above 100 2>&1"),
                       "in milliseconds of cpu-clock:u per run.\nBy the ");
    g_assert_cmpstr(
        run("vicprof diff old.vprof dearer.vprof --fail-above 100 --json >diff.json && exit 9;"
            "jq -c '[.verdict, .all.fails, any(.functions[]; .fails and .old_self > 0),"
            " any(.functions[]; .fails and .old_total == 0)]' diff.json"),
        ==, "[\"fail\",false,true,false]\n");
}

static void test_a_slower_job(void)
{
    build("g++");
    run(RECORD "-o old.vprof -- ./old 40 40;" RECORD "-o slow.vprof -- ./old 160 160;" RECORD
               "-d 0.3 -o endless.vprof -- ./old 9999 9999");
    g_assert_cmpstr(
        run("vicprof diff old.vprof slow.vprof --fail-above 50 --json >diff.json && exit 9;"
            "jq -c '[.unit, .all.fails, .machine.slowness > 0.5 and .machine.slowness < 2,"
            " .machine.source != null]' diff.json"),
        ==, "[\"per_run\",true,true,true]\n");
    run("vicprof diff slow.vprof old.vprof --fail-above 10");
    vp_assert_contains(run("! vicprof diff slow.vprof endless.vprof --fail-above 900 2>&1"),
                       "in the new one, the command was stopped before its end");
    vp_assert_contains(run("vicprof diff old.vprof slow.vprof --per share"), "in percent");
    vp_assert_contains(run("vicprof export slow.vprof --time ,0.1 -o part.vprof;"
                           "vicprof diff part.vprof part.vprof"),
                       "per second.");
    vp_test_shell_fails("vicprof diff old.vprof slow.vprof --per tick", 1, "no tick in common");
    vp_test_shell_fails("vicprof diff old.vprof slow.vprof --per day", 2, "--per takes run");
}

#define PERF "perf record -q -N -e cpu-clock:u -F 2000 "

static void test_a_job_that_perf_launched(void)
{
    build("g++");
    run(PERF "-o old.data ./old 10 10;" PERF "-o slow.data ./old 60 60");
    vp_assert_contains(run("! vicprof diff old.data slow.data --fail-above 100 2>&1"),
                       "grew by more");
    vp_assert_contains(run("vicprof diff slow.data old.data --fail-above 10"), "per run.");
    vp_assert_contains(run("vicprof export slow.data --time ,0.02 -o part.vprof;"
                           "vicprof diff part.vprof part.vprof"),
                       "per second.");
    vp_assert_contains(run("./old 9999 9999 & job=$!; trap 'kill $job' EXIT;" PERF
                           "-o attached.data -p $job sleep 0.3;"
                           "vicprof diff attached.data attached.data"),
                       "per second.");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_test_require(vp_test_can_record);
    g_test_add_data_func("/builds/gcc", "g++ -g", test_moved_code);
    g_test_add_data_func("/builds/clang", "clang++ -g", test_moved_code);
    g_test_add_data_func("/builds/stripped", "g++ -s", test_moved_code);
    g_test_add_func("/builds/a-slower-job", test_a_slower_job);
    g_test_add_func("/builds/launched-by-perf", test_a_job_that_perf_launched);
    return g_test_run();
}
