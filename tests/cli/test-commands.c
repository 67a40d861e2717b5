/* The commands that read a profile, on profiles whose contents are known. */
#include "vp-test-cli.h"

#define HEADING                                                                                    \
    "Cmdline: vicprof record --off-cpu\n"                                                          \
    "Arch: armv7l\n"                                                                               \
    "Event: cpu-clock (type 1, config 0)\n"                                                        \
    "Samples: 75\n"                                                                                \
    "Event count: 100000\n\n"

static void save_known(void)
{
    g_autoptr(VpProfile) profile = vp_test_known_profile("/build/victor/engine/engine.cpp");
    vp_test_export(profile, "a.vprof");
}

static const char *rows_of(const char *options)
{
    return run_format("vicprof report a.vprof --event cpu-clock %s | tail -n +7", options);
}

static void test_report(void)
{
    save_known();
    g_assert_cmpstr(run("vicprof report a.vprof"), ==,
                    HEADING "Overhead  Command  Pid  Tid  Shared Object         Symbol\n"
                            "30.00%    engine   100  100  /anki/bin/vic-engine  plan(int, int)\n"
                            "30.00%    worker   100  101  /anki/bin/vic-engine  walk\n"
                            "20.00%    engine   100  100  /anki/bin/vic-engine  blur\n"
                            "10.00%    engine   100  100  /anki/bin/vic-engine  tick()\n"
                            "10.00%    engine   100  100  [kernel.kallsyms]     sys_write\n"
                            "\n"
                            "Event: off-cpu (type 1, config 3)\n"
                            "Samples: 2\n"
                            "Event count: 10000000\n\n"
                            "Overhead  Command  Pid  Tid  Shared Object      Symbol\n"
                            "100.00%   worker   100  101  /lib/libc-2.22.so  poll\n");
    g_assert_cmpstr(run("vicprof report -i - -o out <a.vprof; cat out"), ==,
                    run("vicprof report a.vprof"));
}

static void test_nearly_all_and_nearly_none(void)
{
    g_assert_cmpstr(
        run("printf 'most 999999\\nleast 1\\n' | vicprof report -i - --sort symbol | tail -n 2"),
        ==,
        "99.99%    most\n"
        "0.01%     least\n");
}

static void test_report_columns(void)
{
    save_known();
    g_assert_cmpstr(rows_of("--sort comm -n"), ==,
                    "Overhead  Sample  Command\n"
                    "70.00%    65      engine\n"
                    "30.00%    10      worker\n");
    g_assert_cmpstr(rows_of("--sort symbol --children --percent-limit 25 --no-demangle"), ==,
                    "Children  Self    Symbol\n"
                    "70.00%    0.00%   main\n"
                    "70.00%    10.00%  _Z4tickv\n"
                    "30.00%    0.00%   run\n"
                    "30.00%    30.00%  plan(int, int)\n"
                    "30.00%    30.00%  walk\n");
    vp_assert_contains(rows_of("--sort symbol,vaddr_in_file"), "plan(int, int)  0x11210\n");
}

static void test_report_graphs(void)
{
    save_known();
    vp_assert_contains(rows_of("--sort symbol -g"), "70.00%    0.00%   main\n"
                                                    "       |\n"
                                                    "       -- main\n"
                                                    "          |\n"
                                                    "           -- tick()\n"
                                                    "               |--14.29%-- [hit in function]\n"
                                                    "               |\n"
                                                    "               |--42.86%-- plan(int, int)\n"
                                                    "               |\n"
                                                    "               |--28.57%-- see()\n"
                                                    "               |           blur\n"
                                                    "               |\n"
                                                    "                --14.29%-- write\n"
                                                    "                           sys_write\n"
                                                    "70.00%");
    vp_assert_contains(rows_of("--sort symbol -g callee"), "30.00%  walk\n"
                                                           "       |\n"
                                                           "       -- walk\n"
                                                           "          |\n"
                                                           "           -- walk\n"
                                                           "              walk\n"
                                                           "              run\n");
    vp_assert_contains(rows_of("--sort symbol -g caller --max-stack 1"), " -- tick()\n70.00%");
    vp_assert_contains(rows_of("--sort symbol -g --percent-limit 40"),
                       "  --42.86%-- plan(int, int)\n70.00%");
    vp_assert_contains(run("vicprof report -g a.vprof"), "-- main\n");
}

static void test_filters(void)
{
    static const struct {
        const char *options;
        const char *samples;
    } cases[] = {
        {"", "77"},
        {"--event off-cpu", "2"},
        {"--time 0.010,0.035", "25"},
        {"--time 0.070,", "7"},
        {"--comms worker,other", "12"},
        {"--pids 100 --tids 100", "65"},
        {"--tids 100 --tids 101", "77"},
        {"--dsos libc-2.22.so,'[kernel.kallsyms]'", "12"},
        {"--symbols 'plan(int, int);_Z4tickv'", "35"},
        {"--symbols plan,walk", "40"},
        {"--symbols see --no-inline", "20"},
        {"--symbols tick --hide plan --hide-dsos libc-2.22.so,'[kernel.kallsyms]'", "45"},
        {"--focus see", "20"},
        {"--focus-dso libc-2.22.so", "12"},
    };
    save_known();
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_cmpstr(
            run_format("vicprof info a.vprof --json %s | jq -j .samples", cases[i].options), ==,
            cases[i].samples);
    }
    g_assert_cmpstr(
        run("vicprof export a.vprof --tids 101 --collapse-recursion --format folded -o -"), ==,
        "worker;run;walk 10\n");
    fails("vicprof report a.vprof --comms nobody", 1, "No samples pass the filters");
    fails("vicprof export a.vprof --symbols nothing -o a.svg", 1, "No samples pass the filters");
    fails("vicprof report a.vprof --event cycles", 1, "The profile has cpu-clock, off-cpu");
    fails("vicprof report a.vprof --late-ticks", 1, "need zones");
}

/* Two threads wait in the first window, and one of them throughout the second. */
static void test_filters_clip_waits(void)
{
    const char *path =
        g_test_get_filename(G_TEST_DIST, "tests/resolve/released/version-1.vprof", NULL);
    g_assert_cmpstr(run_format("for time in 0.52,0.53 0.53,0.54 0.52,0.54; do"
                               " vicprof report '%s' --event off-cpu --time $time "
                               "--sort tid | sed -n 's/Event count: //p';"
                               " done",
                               path),
                    ==, "14320560\n10000000\n24320560\n");
}

static void test_info(void)
{
    save_known();
    g_assert_cmpstr(
        run("vicprof info a.vprof --json | jq -c '[.samples, .period_sum, .lost, .arch, "
            ".events, .complete_stacks, .threads, .binaries[0].self]'"),
        ==, "[77,10100000,3,\"armv7l\",[\"cpu-clock\",\"off-cpu\"],1,2,0.9]\n");
    const char *text = run("vicprof info a.vprof");
    vp_assert_contains(text, "- 100.0% of the stacks are whole.\n");
    vp_assert_matches(text, "^! Samples lost.*: 3\\.\n +Record at a lower rate");
    vp_assert_matches(text, "^ 90.00% +100.00% .* /anki/bin/vic-engine$");
}

static void test_export(void)
{
    save_known();
    g_assert_cmpstr(run("for f in svg png pdf data; do vicprof export a.vprof -o out.$f; done;"
                        "xmllint --noout out.svg; head -c4 out.pdf; head -c8 out.data;"
                        "head -c4 out.png | tail -c3"),
                    ==, "%PDFPERFILE2PNG");
    vp_assert_contains(run("vicprof export a.vprof --title 'My title' --format html -o -"),
                       "My title");
    g_assert_cmpstr(run("{ echo first; vicprof export a.vprof --tids 101 --format folded "
                        "-o /dev/stdout; echo last; } >log; cat log"),
                    ==, "first\nworker;run;walk;walk;walk 10\nlast\n");
    run("vicprof export a.vprof --format perf -o - | cmp - out.data");
    fails("vicprof export a.vprof --event cpu-clock --format folded -o /dev/full", 1,
          "No space left");
    fails("vicprof export a.vprof -o nowhere/a.svg", 1, "Cannot write nowhere/a.svg");
}

static void test_annotate(void)
{
    save_known();
    run("mkdir -p moved/engine; seq -f 'text %g' 100 >moved/engine/engine.cpp");
    run("vicprof annotate a.vprof --source moved");
    const char *copy = run("cat annotated_files/build/victor/engine/engine.cpp");
    vp_assert_matches(copy,
                      "\\A/\\* \\[file\\] total 100.00%, self 90.00% +\\*/ text 1\n +text 2$");
    vp_assert_matches(copy, "^/\\* \\[func\\] total 70.00%, self 10.00% +\\*/ text 20$");
    vp_assert_matches(copy, "^/\\* total 30.00%, self 30.00% +\\*/ text 31$");
    const char *summary = run("cat annotated_files/summary");
    vp_assert_contains(summary, "dso /lib/libc-2.22.so: total 10.00%, self 0.00%\n");
    vp_assert_contains(summary, "function (walk): line 90, total 30.00%, self 30.00%\n");
    vp_assert_contains(summary, "line 41: total 20.00%, self 0.00%\n");

    vp_assert_matches(run("vicprof annotate a.vprof --source moved --function plan"),
                      "^ +30 +text 30\n30.00% +30.00% +31 +text 31$");
    vp_assert_contains(run("vicprof annotate a.vprof -o other 2>&1"),
                       "1 of 1 source files were not found");
    fails("vicprof annotate a.vprof --function absent", 1, "No function 'absent'");
    fails("vicprof annotate a.vprof --function write", 1, "no source lines");
    fails("vicprof annotate a.vprof --function plan --asm", 1, "--symfs");
}

static void test_annotate_spares_the_source(void)
{
    g_autoptr(VpProfile) profile = vp_test_known_profile("../../src/engine.cpp");
    vp_test_export(profile, "a.vprof");
    run("mkdir src; seq 100 >src/engine.cpp");
    fails("vicprof annotate a.vprof --source . -o .", 1, "would replace the source");
    run("seq 100 | cmp - src/engine.cpp");
    g_assert_cmpstr(run("vicprof annotate a.vprof --source src -o x/y/z; find x -name '*.cpp'"), ==,
                    "x/y/z/src/engine.cpp\n");
}

static void test_check(void)
{
    save_known();
    g_assert_cmpstr(run("vicprof check a.vprof --max '^tick=72' 'plan|see=33%' --max 'a=?lk=34'"),
                    ==,
                    "Verdict   Share  Budget  Pattern   Function\n"
                    "ok       70.00%     72%  ^tick     tick()\n"
                    "ok       30.00%     34%  a=?lk     walk\n"
                    "ok       30.00%     33%  plan|see  plan(int, int)\n");
    fails("vicprof check a.vprof --max main=99 --max tick=69.9", 1, "1 share is over budget");
    fails("vicprof check a.vprof --max 'plan|see=49' --together", 1, "over budget");
    fails("vicprof check a.vprof --max main=99 --max renamed=5", 2,
          "'renamed' matches no function");
    fails("vicprof check a.vprof --max poll=5", 2, "matches no function");
}

static void save_with_cost(const char *name, guint64 plan_samples)
{
    g_autoptr(VpProfile) profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){"cpu-clock", .unit = VP_UNIT_NANOSECONDS});
    vp_profile_add_thread(profile, &(VpThread){1, 1, "engine"});
    const char *functions[] = {"plan", "see", "hear", "move"};
    for (guint i = 0; i < G_N_ELEMENTS(functions); i++) {
        guint32 stack =
            vp_test_add_stack(profile, NULL, (const char *[]){"main", functions[i], NULL});
        guint64 count = i ? 30 : plan_samples / 100;
        for (guint64 step = 1; step <= 100; step++)
            vp_profile_add_sample(profile,
                                  &(VpSample){step * 100000000, count * 250000, count, 0, stack});
    }
    vp_profile_finish(profile);
    vp_test_export(profile, name);
}

static void test_diff(void)
{
    save_with_cost("old.vprof", 1000);
    save_with_cost("new.vprof", 1300);
    vp_assert_matches(run("vicprof diff old.vprof new.vprof --fail-above 31 -o diff.svg"),
                      "Function\ndearer .* \\+30.0% .* plan\nnoise .* \\+3.0% .* main$");
    vp_assert_contains(run("xmllint diff.svg"), "plan");
    fails("vicprof diff old.vprof new.vprof --fail-above 29", 1, "plan grew by more than 29%");
    vp_assert_matches(run("vicprof diff new.vprof old.vprof --fail-above 0"), "^cheaper .* plan$");
    vp_assert_contains(run("vicprof diff old.vprof old.vprof --fail-above 0"),
                       "beyond noise: 0 of 5");
    g_assert_cmpstr(run("vicprof diff old.vprof new.vprof --json | jq -c '[.unit, .beyond_noise, "
                        "(.functions[0] | .name, (.growth_percent | round), .fails)]'"),
                    ==, "[\"per_second\",1,\"plan\",30,false]\n");
}

static void test_awkward_names_stay_text(void)
{
    g_autoptr(VpProfile) profile = vp_test_awkward_profile();
    vp_test_export(profile, "a.vprof");
    const char *commands[] = {
        "vicprof info a.vprof",
        "vicprof report a.vprof -g",
        "vicprof diff a.vprof a.vprof",
        "vicprof check a.vprof --max red=100",
        "vicprof annotate a.vprof 2>&1; cat annotated_files/summary",
        "vicprof export a.vprof --format folded -o -",
        "vicprof export a.vprof --format script -o -",
        "vicprof info $'\\e[31mred' 2>&1 || true",
    };
    for (guint i = 0; i < G_N_ELEMENTS(commands); i++) {
        const char *out = run(commands[i]);
        g_assert_true(g_utf8_validate(out, -1, NULL));
        vp_assert_contains(out, "[31mred");
        g_assert_null(strpbrk(out, "\033\a\r\x1f\x7f"));
        g_assert_null(strstr(out, "\nlines"));
    }
    run("for c in info 'diff a.vprof'; do vicprof $c a.vprof --json |"
        " node -e 'JSON.parse(fs.readFileSync(0, \"utf8\"))'; done");
}

static void test_wrong_usage(void)
{
    static const char *const cases[][2] = {
        {"", "A command is missing"},
        {"profile", "no command 'profile'"},
        {"info", "FILE is missing"},
        {"info a b", "'b' was not expected"},
        {"info a --nonsense", "--nonsense"},
        {"report a --sort size", "'size' is no sort key"},
        {"report a --time 3,2", "two rising times"},
        {"report a --tids x", "--tids takes a whole number"},
        {"report a --percent-limit nan", "--percent-limit"},
        {"export a", "-o OUT is missing"},
        {"export a -o -", "Add --format"},
        {"export a -o a.gif", "Add --format"},
        {"export a --format gif -o a.svg", "no format 'gif'"},
        {"export a --colors loud -o a.svg", "--colors"},
        {"export a --binaries x -o a.svg", "goes with the perf format"},
        {"annotate a --asm", "goes with --function"},
        {"diff a", "NEW is missing"},
        {"diff a b -o d.folded", "SVG, PNG or PDF"},
        {"check a", "--max PATTERN=PERCENT is missing"},
        {"check a --max tick", "no budget"},
        {"check a --max '(=1'", "regular expression"},
        {"record -s local vic-engine", "Name a process with -p"},
        {"record -s local -a -p x", "Choose one"},
        {"record -s local --", "A command is missing"},
        {"record -s local -f 0", "-f takes a whole number from 1"},
        {"record -s local -d soon", "-d takes a number"},
        {"record -s local --stack-size 70000", "to 65528"},
        {"record -s local -o a.gif", "Add --format"},
        {"record -s local --report -o -", "-o needs a file"},
        {"record -s local -r '--call-graph lbr'", "fp or dwarf"},
        {"record -s local -np", "-np needs a value"},
        {"ps -s ssh://", "ssh://"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
        fails(vp_test_format("vicprof %s", cases[i][0]), 2, cases[i][1]);
}

static void test_bad_files(void)
{
    fails("vicprof report absent.vprof", 1, "absent.vprof");
    fails("printf '\\1\\2\\3' >junk; vicprof info junk", 1, "junk");
    save_known();
    vp_assert_contains(run("mv a.vprof ./-a; vicprof report -- -a"), HEADING);
}

static void test_help_matches_the_manual(void)
{
    g_autofree char *manual =
        vp_test_read_file(g_test_get_filename(G_TEST_DIST, "docs", "commands.md", NULL));
    g_auto(GStrv) options = g_strsplit(
        run("for c in $(vicprof --help | sed -n '/^Commands/,/^$/s/^  \\([a-z]*\\).*/\\1/p'); do"
            " echo \"vicprof $c\"; vicprof $c --help-all; done |"
            " grep -oE '^vicprof [a-z]+$|--[a-z][a-z-]+' | grep -v help | sort -u"),
        "\n", -1);
    g_assert_cmpuint(g_strv_length(options), >, 50);
    for (char **option = options; *option; option++)
        vp_assert_contains(manual, *option);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/commands/report", test_report);
    g_test_add_func("/commands/report-columns", test_report_columns);
    g_test_add_func("/commands/nearly-all-and-nearly-none", test_nearly_all_and_nearly_none);
    g_test_add_func("/commands/report-graphs", test_report_graphs);
    g_test_add_func("/commands/filters", test_filters);
    g_test_add_func("/commands/info", test_info);
    g_test_add_func("/commands/export", test_export);
    g_test_add_func("/commands/annotate", test_annotate);
    g_test_add_func("/commands/annotate-spares-the-source", test_annotate_spares_the_source);
    g_test_add_func("/commands/check", test_check);
    g_test_add_func("/commands/diff", test_diff);
    g_test_add_func("/commands/awkward-names-stay-text", test_awkward_names_stay_text);
    g_test_add_func("/commands/wrong-usage", test_wrong_usage);
    g_test_add_func("/commands/bad-files", test_bad_files);
    g_test_add_func("/commands/help-matches-the-manual", test_help_matches_the_manual);
    g_test_add_func("/commands/filters-clip-waits", test_filters_clip_waits);
    return g_test_run();
}
