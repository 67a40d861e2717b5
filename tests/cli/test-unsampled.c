/* Cost that no sample stands for, in every report and export. vp-test-fixture.h has the figures. */
#include "vp-test-cli.h"

static void save_gapped(void)
{
    g_autoptr(VpProfile) profile = vp_test_gapped_profile();
    vp_test_export(profile, "a.vprof");
}

static void assert_rows(const char *arguments, const char *expected)
{
    g_assert_cmpstr(run_format("vicprof report %s | grep '^[0-9].*%%' | tr -s ' '", arguments), ==,
                    expected);
}

static void test_report(void)
{
    save_gapped();
    vp_assert_contains(run("vicprof report a.vprof --sort comm"),
                       "Samples: 500\nEvent count: 1000000000\nUnsampled: 30.00%\n");
    assert_rows("a.vprof -n --sort symbol",
                "40.00% 400 plan\n30.00% 0 [unsampled]\n30.00% 100 walk\n");
    assert_rows("a.vprof --sort dso", "70.00% /anki/bin/vic-engine\n30.00% [unsampled]\n");
    assert_rows("a.vprof --sort vaddr_in_file --time 0.8,", "100.00% [unsampled]\n");
    assert_rows("a.vprof --sort pid,tid,comm",
                "60.00% 100 100 engine\n30.00% 100 101 worker\n10.00% 100 -1 [ended threads]\n");
    vp_assert_matches(run("vicprof report a.vprof -g --sort symbol"),
                      "^30.00% +30.00% +\\[unsampled\\]$");
}

static void test_filters(void)
{
    save_gapped();
    assert_rows("a.vprof --sort symbol --hide plan --hide-dsos '[unknown]'",
                "40.00% main\n30.00% [unsampled]\n30.00% walk\n");
    assert_rows("a.vprof --sort symbol --hide '[unsampled]'", "57.14% plan\n42.86% walk\n");
    assert_rows("a.vprof --sort symbol --focus run", "100.00% walk\n");
    assert_rows("a.vprof --sort comm --focus '[unsampled]'",
                "66.67% engine\n33.33% [ended threads]\n");
}

static void test_whole_stacks_are_of_the_sampled_cost(void)
{
    save_gapped();
    g_assert_cmpstr(run("vicprof info a.vprof --json | jq -c '[.samples, .complete_stacks,"
                        " .unchecked_stacks, [.binaries[].self]]'"),
                    ==, "[500,1,0,[0.7]]\n");
    vp_assert_contains(run("vicprof info a.vprof"), "100.0% of the stacks are whole.\n");
}

static void test_check(void)
{
    save_gapped();
    const char *text = run("vicprof check a.vprof --max 'a.k|amp=60' --together 2>&1");
    vp_assert_matches(text, "^ok +30.00% ");
    vp_assert_contains(text, "30.0% of the cost is [unsampled]");
    g_assert_null(strstr(text, "unfinished"));
    vp_assert_matches(run("! vicprof check a.vprof --max unsampled=5 2>&1"),
                      "^OVER +30.00% .* \\[unsampled\\]$");
    vp_assert_matches(run("vicprof check a.vprof --max unsampled=5 --tids 101"), "^ok +0.00% ");
}

static void test_annotate(void)
{
    save_gapped();
    const char *summary = run("vicprof annotate a.vprof -o out; cat out/summary");
    vp_assert_contains(summary, "dso /anki/bin/vic-engine: total 70.00%");
    vp_assert_contains(summary, "[unsampled]: total 30.00%");
    fails("vicprof annotate a.vprof --function '[unsampled]'", 1, "is no code");
    fails("vicprof annotate a.vprof --function '[unsampled]' --asm", 1, "is no code");
}

static void test_diff(void)
{
    save_gapped();
    const char *text = run("vicprof export a.vprof --hide '[unsampled]' -o b.vprof;"
                           "! vicprof diff b.vprof a.vprof --fail-above 1 -o d.svg 2>&1");
    vp_assert_matches(text, "^gap +0.00 +300.00 .* \\[unsampled\\]$");
    vp_assert_contains(text, "Changes beyond noise: 0 of");
    vp_assert_contains(text, "in the new one, 30.0% of the cost is [unsampled]");
    vp_assert_contains(text, "0.0% before, 30.0% after");
    vp_assert_matches(run("vicprof diff a.vprof a.vprof --time 0.8,"), "^gap +1000.00 +1000.00 ");
}

static void test_exports_read_back(void)
{
    static const char *const files[] = {"b.vprof", "b.data", "b.txt", "b.pb.gz", "b.folded"};
    save_gapped();
    for (guint i = 0; i < G_N_ELEMENTS(files); i++) {
        g_test_message("%s", files[i]);
        g_autofree char *command = g_strdup_printf("vicprof export a.vprof -o %s", files[i]);
        g_autofree char *report = g_strdup_printf("%s -n --sort symbol", files[i]);
        g_autofree char *by_binary =
            g_strdup_printf("%s --sort dso --symbols '[unsampled]'", files[i]);
        run(command);
        assert_rows(report, g_str_has_suffix(files[i], ".folded")
                                ? "40.00% 400 plan\n30.00% 0 [unsampled]\n30.00% 300 walk\n"
                                : "40.00% 400 plan\n30.00% 0 [unsampled]\n30.00% 100 walk\n");
        assert_rows(by_binary, "100.00% [unsampled]\n");
    }
}

static void assert_jq_stacks(const char *script, const char *file, const char *expected)
{
    g_autofree char *command = g_strdup_printf(
        "vicprof export a.vprof -o %s; jq -r -f '%s' %s | sed 's/ (in vic-engine)//g'", file,
        g_test_get_filename(G_TEST_DIST, "tests", "export", script, NULL), file);
    g_autofree char *stacks = vp_test_sum_lines(run(command));
    g_assert_cmpstr(stacks, ==, expected);
}

static void test_other_readers(void)
{
    save_gapped();
    g_assert_cmpstr(run("vicprof export a.vprof --format folded -o -"), ==,
                    "[ended threads];[unsampled] 100\nengine;[unsampled] 200\n"
                    "engine;main;plan 400\nworker;run;walk 300\n");
    assert_jq_stacks("firefox-stacks.jq", "a.json",
                     "\"[ended threads];[unsampled]\" 100\n\"engine;[unsampled]\" 200\n"
                     "\"engine;main;plan\" 400\n\"worker;run;walk\" 300\n");
    g_assert_cmpstr(run("jq .meta.interval a.json"), ==, "1\n");
    assert_jq_stacks("chrome-stacks.jq", "a.trace.json",
                     "\"[ended threads];[unsampled]\" 100000000\n\"engine;[unsampled]\" 200000000\n"
                     "\"engine;main;plan\" 400000000\n\"worker;run;walk\" 300000000\n");
    vp_assert_matches(run("vicprof export a.vprof -o a.data;"
                          "perf report -i a.data --stdio --no-children -g none --sort dso"),
                      "^ +30.00% +\\[unsampled\\]");
}

static void test_pictures(void)
{
    save_gapped();
    const char *svg = run("vicprof export a.vprof --format svg -o -");
    vp_assert_contains(svg, "500 samples of cpu-clock in 1.00 s, 30.0% unsampled");
    vp_assert_contains(svg, "<title>[unsampled] (0 samples, 30.0%). Cost that");
    vp_assert_contains(svg, "fill=\"url(#gap)\"");
    g_assert_null(strstr(svg, "unfinished stack"));
    vp_assert_matches(run("vicprof export a.vprof --format html -o -"),
                      "30.0%</td>.*>0</td>.*>\\[unsampled\\]</td><td>\\[unsampled\\]</td>");
}

static void test_nothing_but_unsampled_cost_is_not_empty(void)
{
    save_gapped();
    run("for f in svg html png pdf data txt folded pb.gz json trace.json vprof; do"
        " vicprof export a.vprof --time 0.8, -o b.$f; done");
    /* 200 ms, in the profile's mean samples of 1.4 ms. */
    g_assert_cmpstr(run("cat b.folded"), ==, "engine;[unsampled] 143\n");
    g_assert_cmpstr(run("jq '.threads[0].samples.data | length' b.json"), ==, "143\n");
    vp_assert_contains(run("cat b.svg"), "<title>[unsampled] (0 samples, 100%)");
    vp_assert_contains(run("cat b.html"), "<b>engine</b><span>100% · 0 samples");
    assert_rows("b.vprof -n --sort symbol", "100.00% 0 [unsampled]\n");
    assert_rows("b.data -n --sort symbol", "100.00% 0 [unsampled]\n");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/unsampled/report", test_report);
    g_test_add_func("/unsampled/filters", test_filters);
    g_test_add_func("/unsampled/whole-stacks-are-of-the-sampled-cost",
                    test_whole_stacks_are_of_the_sampled_cost);
    g_test_add_func("/unsampled/check", test_check);
    g_test_add_func("/unsampled/annotate", test_annotate);
    g_test_add_func("/unsampled/diff", test_diff);
    g_test_add_func("/unsampled/exports-read-back", test_exports_read_back);
    g_test_add_func("/unsampled/other-readers", test_other_readers);
    g_test_add_func("/unsampled/pictures", test_pictures);
    g_test_add_func("/unsampled/nothing-but-unsampled-cost-is-not-empty",
                    test_nothing_but_unsampled_cost_is_not_empty);
    return g_test_run();
}
