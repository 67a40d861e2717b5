/* `vicprof record` and its neighbours on this computer, with a real kernel and compiler. */
#include "vp-test-cli.h"

#define RECORD "vicprof record -s local "
/* Under a name of its own, and ended with the command line. */
#define START_WORKLOAD                                                                             \
    "name=work$$; cp workload $name; ./$name 600000 & pid=$!; trap 'kill $pid' EXIT;"              \
    "until [ $(cat /proc/$pid/comm) = $name ]; do sleep 0.02; done;"

static void test_command_to_flame_graph(void)
{
    const char *out =
        run("ANKI_PROFILE_DURATION=0.01 " RECORD "-o perf.svg --report -- ./workload 300 2>log");
    vp_assert_contains(run("cat log"), "workload done\n");
    vp_assert_matches(out, "\\ACmdline: vicprof record -s local -o perf.svg");
    vp_assert_matches(out, "% +workload .* heavy$");
    vp_assert_contains(run("xmllint perf.svg"), "heavy");
    g_assert_cmpstr(run("find . -name '*.vprof' ! -path '*/kept/*'"), ==, "");
}

static void test_old_spellings(void)
{
    g_assert_cmpstr(
        run(START_WORKLOAD RECORD
            "-nc -np $name -r '-e cpu-clock:u -f 500 --duration 1 -g --call-graph dwarf,4096'"
            " -lib symbol_cache -bin cache; cmp workload cache/$(pwd -P)/$name;"
            "vicprof info profile.vprof --json | jq -c '[.events, .event_details[0].frequency_hz,"
            " .info.stack_size, .samples > 0, .link_bytes > 0, .recorder_max_rss_kb > 0,"
            " .recorder_cpu_s >= 0]'"),
        ==, "[[\"cpu-clock:u\"],500,\"4096\",true,true,true,true]\n");
}

/* Each of its 200 samples comes with 64 KiB, from which no symbol folder could get more. */
static void test_stacks_past_any_copy_are_not_saved(void)
{
    g_assert_cmpstr(
        run("echo '#include <time.h>\n int down(int n) { if (n) return down(n - 1) + 1;"
            " while (clock() < 200000) for (int i = 0; i < 100000; i++); return 0; }"
            " int main(void) { return !down(4000); }' >deep.c; gcc deep.c -o deep;" RECORD
            "-e cpu-clock:u -f 1000 --stack-size 65528 -- ./deep 2>log;"
            "vicprof info profile.vprof --json | jq -r '.unfinished_stacks[0] | .reason, .share > "
            "0.9';"
            "find profile.vprof -size -1000k"),
        ==, "copy-too-small\ntrue\nprofile.vprof\n");
}

static void test_variables(void)
{
    g_assert_cmpstr(run(START_WORKLOAD "ANKI_PROFILE_PROCNAME=$name ANKI_PROFILE_DURATION=0.5 "
                                       "ANKI_PROFILE_FREQUENCY=300 " RECORD "-nb -o - |"
                                       "vicprof info - --json | jq .event_details[0].frequency_hz"),
                    ==, "300\n");
    fails("ANKI_PROFILE_FREQUENCY=fast " RECORD, 2, "ANKI_PROFILE_FREQUENCY takes");
}

/* As from a terminal, the signal goes to the whole process group. */
static void test_interrupt_keeps_the_recording(void)
{
    const char *out =
        run(START_WORKLOAD "touch log; setsid " RECORD "-p $pid -d 0 2>log & job=$!;"
                           "until grep -q Ctrl-C log; do kill -0 $job; sleep 0.02; done;"
                           "cpu() { cut -d' ' -f14 /proc/$pid/stat; }; start=$(cpu);"
                           "while (($(cpu) < start + 10)); do sleep 0.02; done;"
                           "kill -INT -$job; wait $job; cat log; vicprof report profile.vprof");
    vp_assert_matches(out, "^Wrote .* to profile.vprof");
    vp_assert_matches(out, "% .* heavy$");
    g_assert_null(strstr(out, "cut short"));
}

static void test_failed_write_keeps_the_recording(void)
{
    const char *names[] = {"a.vprof", "a.svg"};
    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *command = g_strdup_printf(
            "mkdir out; status=0; " RECORD "-o out/%s -- sh -c 'rmdir out; ./workload 100' 2>log ||"
            " status=$?; [ $status = 1 ];"
            "vicprof report \"$(sed -n 's/^vicprof: Cannot write out.* is kept as //p' log)\"",
            names[i]);
        vp_assert_contains(run(command), "heavy");
    }
}

static void test_refusals(void)
{
    fails(RECORD "-o nowhere/a.vprof -- touch ran", 1, "Cannot write nowhere/a.vprof");
    run("[ ! -e ran ]");
    fails("vicprof record -s 127.0.0.1:1", 1, "127.0.0.1");
    if (!vp_test_has_workload())
        return;
    fails(RECORD "-p -nb", 1, "-nb");
    fails(RECORD "-e no-such-event -- true", 1, "no-such-event");
    run("[ ! -e profile.vprof ]");
}

/* perf's chains as folded stacks with their periods, from main on, since libc has several names for
 * its own frames. */
#define FOLD_PERF                                                                                  \
    "perf script -i perf.data --symfs symfs --no-inline -F period,ip,sym |"                        \
    " awk -v RS= -F'\\n' '{s = \"\"; for (i = NF; i > 1; i--) { split($i, w, \" \");"              \
    " s = s \";\" w[2] } print s, $1 + 0}'"
#define OWN_STACKS " | grep -oE ';main;begin;work(;light|;heavy)? [0-9]+$'"

static void check_perf_export(const char *flags)
{
    vp_test_build_workload(vp_test_format("gcc -g -Wl,--build-id %s", flags));
    run("rm -rf symfs; mkdir -p debug; objcopy --only-keep-debug workload debug/workload.full;"
        "strip workload;" RECORD "-e cpu-clock:u --symfs debug -- ./workload 200;"
        "vicprof export profile.vprof --symfs debug -o perf.data --binaries symfs; rm workload");
    g_autofree char *fold_ours = g_strdup_printf(
        "vicprof export profile.vprof --no-inline --format chrome -o - | jq -r -f '%s' |"
        " tr -d '\"'" OWN_STACKS,
        g_test_get_filename(G_TEST_DIST, "tests/export/chrome-stacks.jq", NULL));
    g_autofree char *ours = vp_test_sum_lines(run(fold_ours));
    g_autofree char *theirs = vp_test_sum_lines(run(FOLD_PERF OWN_STACKS));
    vp_assert_contains(ours, ";main;begin;work;heavy ");
    g_assert_cmpstr(theirs, ==, ours);

    /* Unsampled cost has records too. */
    const char *count = run("samples=$(vicprof info profile.vprof --json | jq .samples);"
                            "vicprof export profile.vprof --format script -o - |"
                            " awk -v n=$samples '/\\[unsampled]/ { n++ } END { print n }'");
    g_assert_cmpstr(
        run("perf report -i perf.data --stats | awk '/SAMPLE events/ && !n++ {print $3}'"), ==,
        count);
    g_assert_cmpstr(
        run(VP_PERFPARSER " --input perf.data --print-stats | sed -n 's/^samples: //p'"), ==,
        count);
    /* Its output is binary, with each name that it found. */
    g_assert_cmpstr(run(VP_PERFPARSER
                        " --input perf.data --sysroot ~/symfs --debug ~/symfs/usr/lib/debug |"
                        " grep -aoE 'begin|heavy|light' | sort -u"),
                    ==, "begin\nheavy\nlight\n");
}

static void test_perf_export_of_each_layout(void)
{
    const char *layouts[] = {"-pie", "-no-pie", "-pie -fuse-ld=lld"};
    for (guint i = 0; i < G_N_ELEMENTS(layouts); i++)
        check_perf_export(layouts[i]);
}

static void test_annotate(void)
{
    run(RECORD "-- ./workload 200");
    vp_assert_matches(run("vicprof annotate profile.vprof --function heavy"),
                      "% +\\d+ +(for \\(int i = 0; i < 300000|sink \\^= i)");
    vp_assert_matches(run("vicprof annotate profile.vprof --function work --asm"),
                      "^ *[0-9.]+% .*(call|bl) .*<heavy>$");
}

static void test_ps(void)
{
    vp_test_build_workload("gcc -g -Wl,--build-id");
    run(START_WORKLOAD "vicprof ps -s local >list; grep -E \"^ *$pid .* $name +/.*/$name$\" list");
}

static void test_remembered_robots(void)
{
    vp_assert_matches(run("vicprof robots --add ssh://127.0.0.1:1; vicprof robots"),
                      "^ssh://127.0.0.1:1 (?s).*^local ");
    g_assert_null(
        strstr(run("vicprof robots --forget ssh://127.0.0.1:1; vicprof robots"), "127.0"));
}

static void test_clean_cache_needs_no_robot(void)
{
    vp_assert_contains(
        run("mkdir binary_cache; touch binary_cache/mine; vicprof clean --cache 2>&1;"
            "[ -e binary_cache/mine ]"),
        "Emptied the cache");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/record/refusals", test_refusals);
    g_test_add_func("/record/ps", test_ps);
    g_test_add_func("/record/remembered-robots", test_remembered_robots);
    g_test_add_func("/record/clean-cache-needs-no-robot", test_clean_cache_needs_no_robot);
    vp_test_require(vp_test_has_workload);
    g_test_add_func("/record/command-to-flame-graph", test_command_to_flame_graph);
    g_test_add_func("/record/old-spellings", test_old_spellings);
    g_test_add_func("/record/variables", test_variables);
    g_test_add_func("/record/interrupt-keeps-the-recording", test_interrupt_keeps_the_recording);
    g_test_add_func("/record/failed-write-keeps-it", test_failed_write_keeps_the_recording);
    g_test_add_func("/record/annotate", test_annotate);
    vp_test_require(vp_test_can_record);
    g_test_add_func("/record/stacks-past-any-copy", test_stacks_past_any_copy_are_not_saved);
    g_test_add_func("/record/perf-export-of-each-layout", test_perf_export_of_each_layout);
    return g_test_run();
}
