/* Each export, read by a program that we did not write. */
#include "vp-perf-symfs.h"
#include "vp-test-fixture.h"
#include "vp-test.h"

static const char *beside_test(const char *name)
{
    return g_test_get_filename(G_TEST_DIST, "tests", "export", name, NULL);
}

static void assert_stacks(const char *lines, const char *expected)
{
    g_autofree char *summed = vp_test_sum_lines(lines);
    g_assert_cmpstr(summed, ==, expected);
}

static guint count_lines(const char *text)
{
    guint count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static void test_perf_reads_events_and_threads(void)
{
    g_autoptr(VpProfile) profile = vp_test_known_profile(NULL);
    const char *path = vp_test_export(profile, "perf.data");
    g_autofree char *samples =
        vp_test_output("perf", "script", "-i", path, "-G", "-F", "comm,pid,tid,event,period");
    g_autoptr(GRegex) row =
        g_regex_new("^ *(\\w+) +(\\S+) +(\\d+) +(\\S+): *$", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *rows = g_regex_replace(row, samples, -1, 0, "\\4 \\1 \\2 \\3", 0, NULL);
    g_assert_cmpuint(count_lines(samples), ==, 77);
    assert_stacks(rows, "cpu-clock engine 100/100 70000\n"
                        "cpu-clock worker 100/101 30000\n"
                        "off-cpu worker 100/101 10000000\n");

    g_autofree char *header = vp_test_output("perf", "report", "-i", path, "--header-only");
    vp_assert_contains(header, "arch : armv7l");
    vp_assert_contains(header, "vicprof record --off-cpu");
}

static void test_perf_reads_chains_and_kernel_names(void)
{
    g_autoptr(VpProfile) profile = vp_test_known_profile(NULL);
    g_autoptr(VpSelection) selection = vp_selection_new(profile, NULL);
    VpSymfsResult result;
    g_assert_true(
        vp_perf_symfs_write(selection, vp_test_path("symfs"), FALSE, &result, NULL, NULL));
    g_assert_cmpuint(result.missing, ==, 2);
    g_autofree char *chains =
        vp_test_output("perf", "script", "-i", vp_test_export(profile, "perf.data"), "--kallsyms",
                       vp_test_path("symfs/kallsyms"), "-F", "ip,sym,dso");
    vp_assert_matches(chains, "c0100610 sys_write \\(\\[kernel.kallsyms\\]\\)\n"
                              "\\s+1510 \\S+ \\(/lib/libc-2.22.so\\)\n"
                              "\\s+1110 \\S+ \\(/anki/bin/vic-engine\\)\n"
                              "\\s+1010 \\S+ \\(/anki/bin/vic-engine\\)\n\n");
}

static void test_perf_and_hotspot_count_awkward_samples(void)
{
    g_autoptr(VpProfile) profile = vp_test_awkward_profile();
    const char *path = vp_test_export(profile, "perf.data");
    g_autofree char *tids = vp_test_output("perf", "script", "-i", path, "-G", "-F", "tid");
    g_assert_cmpuint(count_lines(tids), ==, profile->samples.len);
    g_autofree char *stats = vp_test_output(VP_PERFPARSER, "--input", path, "--print-stats");
    vp_assert_matches(stats, "^samples: 28$");
    vp_assert_matches(stats, "^samples time violations: 0$");
}

static void test_pprof(void)
{
    g_autoptr(VpProfile) profile = vp_test_known_profile("src/engine.cpp");
    const char *path = vp_test_export(profile, "profile.pb.gz");
    g_autofree char *top = vp_test_output("go", "tool", "pprof", "-top", "-unit=us", path);
    vp_assert_matches(top, "Total samples = 100us");
    vp_assert_matches(top, "^ +10us +10.00% .* 70us +70.00% +tick\\(\\)$");
    vp_assert_matches(top, "^ +20us .* blur \\(inline\\)$");
    vp_assert_matches(top, "^ +30us +30.00% .* 30us +30.00% +walk$");

    g_autofree char *lines =
        vp_test_output("go", "tool", "pprof", "-top", "-lines", "-sample_index=samples",
                       "-tagfocus=thread=engine", path);
    vp_assert_matches(lines, "accounting for 65, .* of 75 total");
    vp_assert_matches(lines, "^ +30 .* src/engine.cpp:31$");

    g_autoptr(VpProfile) gapped = vp_test_gapped_profile();
    g_autofree char *gaps =
        vp_test_output("go", "tool", "pprof", "-top", vp_test_export(gapped, "gapped.pb.gz"));
    vp_assert_matches(gaps, "^ +300ms +30.00% .* \\[unsampled\\]$");

    g_autoptr(VpProfile) awkward = vp_test_awkward_profile();
    g_autofree char *raw =
        vp_test_output("go", "tool", "pprof", "-raw", vp_test_export(awkward, "awkward.pb.gz"));
    for (guint32 i = 0; i < awkward->functions.len; i++)
        vp_assert_contains(raw, awkward->functions.at[i].name);
}

static char *run_jq(const char *script, const char *path)
{
    return vp_test_output("jq", "-r", "-f", beside_test(script), path);
}

static void test_firefox_structure(void)
{
    g_autoptr(VpProfile) profile = vp_test_known_profile(NULL);
    g_autofree char *stacks = run_jq("firefox-stacks.jq", vp_test_export(profile, "profile.json"));
    g_autoptr(GString) brief = g_string_new(stacks);
    g_string_replace(brief, " (in vic-engine)", "", 0);
    assert_stacks(brief->str, "\"engine;main;tick()\" 10\n"
                              "\"engine;main;tick();plan(int, int)\" 30\n"
                              "\"engine;main;tick();see();blur\" 20\n"
                              "\"engine;main;tick();write (in libc-2.22.so);"
                              "sys_write (in [kernel.kallsyms])\" 10\n"
                              "\"worker;run;walk;walk;walk\" 30\n");
}

/* Each sample has a stack to itself, and no period is a multiple of their mean. */
static void test_counts_follow_periods(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(VpProfile) profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){"cycles", .frequency = 4000});
    const char *callers[] = {"light", "heavy"};
    double periods[2] = {0};
    for (guint i = 0; i < 2000; i++) {
        g_autofree char *leaf = g_strdup_printf("f%u", i);
        VpSample sample = {1000 + i, g_rand_int_range(rand, 900, 1100) * (i % 2 ? 7 : 1), 1};
        sample.thread = vp_profile_add_thread(profile, &(VpThread){1, 1 + i % 2, callers[i % 2]});
        sample.stack = vp_test_add_stack(profile, NULL, (const char *[]){leaf, NULL});
        vp_profile_add_sample(profile, &sample);
        periods[i % 2] += (double)sample.period;
    }
    vp_profile_finish(profile);
    double light = 2000 * periods[0] / (periods[0] + periods[1]);

    g_autofree char *folded = vp_test_output("awk", "/^light/ { n += $2 } END { print n }",
                                             vp_test_export(profile, "a.folded"));
    g_autofree char *firefox = vp_test_output("jq", ".threads[0].samples.data | length",
                                              vp_test_export(profile, "a.json"));
    g_assert_cmpfloat_with_epsilon(g_ascii_strtod(folded, NULL), light, 1.5);
    g_assert_cmpfloat_with_epsilon(g_ascii_strtod(firefox, NULL), light, 1.5);
}

static void test_chrome_structure(void)
{
    g_autoptr(VpProfile) profile = vp_test_known_profile(NULL);
    g_autofree char *stacks = run_jq("chrome-stacks.jq", vp_test_export(profile, "a.trace.json"));
    assert_stacks(stacks, "\"engine;main;tick()\" 10000\n"
                          "\"engine;main;tick();plan(int, int)\" 30000\n"
                          "\"engine;main;tick();see();blur\" 20000\n"
                          "\"engine;main;tick();write;sys_write\" 10000\n"
                          "\"worker;run;walk;walk;walk\" 30000\n");
}

/* JavaScript's parser, which the viewers use, is stricter than jq's. */
static void test_json_keeps_awkward_names(void)
{
    static const char script[] =
        "JSON.parse(fs.readFileSync(process.argv[1], 'utf8'), (key, value) =>"
        " { console.log(String(value)); return value; })";
    g_autoptr(VpProfile) profile = vp_test_awkward_profile();
    const char *names[] = {"a.json", "a.trace.json"};
    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *values =
            vp_test_output("node", "-e", script, vp_test_export(profile, names[i]));
        for (guint32 j = 0; j < profile->functions.len; j++)
            vp_assert_contains(values, profile->functions.at[j].name);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/readers/perf/events-and-threads", test_perf_reads_events_and_threads);
    g_test_add_func("/readers/perf/chains", test_perf_reads_chains_and_kernel_names);
    g_test_add_func("/readers/perf/awkward-names", test_perf_and_hotspot_count_awkward_samples);
    g_test_add_func("/readers/pprof", test_pprof);
    g_test_add_func("/readers/firefox-structure", test_firefox_structure);
    g_test_add_func("/readers/counts-follow-periods", test_counts_follow_periods);
    g_test_add_func("/readers/chrome-structure", test_chrome_structure);
    g_test_add_func("/readers/json-keeps-awkward-names", test_json_keeps_awkward_names);
    return g_test_run();
}
