/* Statistics, reports and exports of a profile whose zones are known. */
#include "vp-export.h"
#include "vp-late-ticks.h"
#include "vp-limit.h"
#include "vp-test-zones.h"
#include "vp-zone-report.h"

#define MS G_GUINT64_CONSTANT(1000000)

static VpZoneStats *make_stats(const VpFilter *filter)
{
    g_autoptr(VpProfile) profile = vp_test_zone_profile_new();
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    return vp_zone_stats_new(selection);
}

static void test_figures(void)
{
    g_autoptr(VpZoneStats) stats = make_stats(NULL);
    const guint64 expected[] = {100,    10,      5050 * MS, 4950 * MS, 50.5 * MS,
                                1 * MS, 50 * MS, 90 * MS,   99 * MS,   100 * MS};
    for (VpZoneFigure figure = 0; figure < G_N_ELEMENTS(expected); figure++)
        g_assert_cmpuint(vp_zone_row_figure(stats->overall->pdata[0], figure), ==,
                         expected[figure]);
    g_assert_cmpuint(vp_test_find_zone(stats, "other")->self_ns, ==, 10 * MS);
    g_assert_cmpuint(vp_test_find_zone(stats, "outer")->total_ns, ==, 30 * MS);
    g_assert_cmpuint(vp_test_find_zone(stats, "outer")->self_ns, ==, 20 * MS);
    g_assert_cmpuint(vp_test_find_zone(stats, "plan \"\033")->self_ns, ==, 130 * MS);
    g_assert_cmpuint(stats->overall->len, ==, 5);
    g_assert_cmpuint(stats->by_thread->len, ==, 6);

    g_autoptr(GString) text = g_string_new(NULL);
    vp_zone_report_append(text, stats);
    g_assert_true(g_pattern_match_simple(
        "*Thread main (1) of engine*100 * 10 *5050.000 *4950.000 *a:tick (budget 90 ms)\n*"
        "Thread side*outer (CPU time)*All threads*",
        text->str));
    g_assert_null(strchr(text->str, '\033'));
}

static void test_late_ticks(void)
{
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->ticks = VP_TICKS_LATE;
    g_autoptr(VpZoneStats) stats = make_stats(filter);
    g_assert_cmpuint(stats->overall->len, ==, 2);
    g_assert_cmpuint(vp_test_count_runs(stats, "a:tick"), ==, 10);
    g_assert_cmpuint(vp_test_count_runs(stats, "plan \"\033"), ==, 10);

    g_autoptr(VpDiff) diff = vp_late_ticks_compare(stats->selection->profile, filter);
    g_autoptr(VpZoneStats) others = vp_zone_stats_new(diff->before);
    g_assert_cmpuint(vp_test_count_runs(others, "a:tick"), ==, 90);
    g_assert_cmpuint(vp_test_count_runs(others, "other"), ==, 0);
}

static void test_limits(void)
{
    g_autoptr(VpZoneStats) stats = make_stats(NULL);
    g_autoptr(VpLimit) limit = vp_limit_parse(VP_LIMIT_TICK, "a:tick:p97.5=60", NULL);
    g_auto(VpVerdicts) verdicts = {vp_evidence_of(stats->selection)};
    g_assert_true(vp_tick_limit_judge(limit, stats, &verdicts, NULL));
    g_assert_cmpfloat(verdicts.all.at->value, ==, 98);
    g_assert_cmpfloat(limit->budget, ==, 60);

    const char *wrong[] = {"",         "a",     "a:",      "a:p",    "a:99=1",
                           "a:p101=1", "a:p9=", "a:p9=-1", "a:p9=1x"};
    for (guint i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(vp_limit_parse(VP_LIMIT_TICK, wrong[i], &error));
        g_assert_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE);
    }
}

static void test_chrome_trace(void)
{
    g_autoptr(VpZoneStats) stats = make_stats(NULL);
    const char *path = vp_test_path("trace.json");
    g_assert_true(vp_export(stats->selection, vp_export_format_for_name("chrome"), NULL, path, NULL,
                            NULL, NULL));
    const char *query =
        ".traceEvents | [(map(select(.ph == \"X\")) | length), (map(select(.args.late)) | length),"
        "(.[] | select(.name == \"inner\") | [.tid, .ts, .dur, .tdur]),"
        "(.[] | select(.ph == \"C\") | [.name, .ts, .args.value])]";
    g_autofree char *found = vp_test_output("jq", "-c", query, path);
    g_assert_cmpstr(found, ==, "[204,10,[2,3000,20000,10000],[\"queue\",5000,-7]]\n");
}

static void test_commands(void)
{
    const char *path = vp_test_path("zones.vprof");
    vp_test_save_zone_profile(path);
    g_autofree char *report = vp_test_vicprof_output("report", path, "--zones", "--tids", "2");
    vp_assert_contains(report, "outer (CPU time)");
    g_assert_null(strstr(report, "a:tick"));
    const char *json = vp_test_path("zones.json");
    vp_test_vicprof_do("report", path, "--zones", "--json", "-o", json);
    g_autofree char *figures = vp_test_output(
        "jq", "-c",
        "[(.zones[0] | .name, .late, .p90_ms, .period_ms, .missed), .by_thread[-1].tid]", json);
    g_assert_cmpstr(figures, ==, "[\"a:tick\",10,90,200,0,2]\n");
    g_autoptr(VpTestRun) nothing = vp_test_vicprof("report", path, "--zones", "--tids", "3");
    g_assert_cmpint(nothing->status, ==, 1);
    vp_assert_contains(nothing->err, "No zones pass");
    g_autofree char *diff = vp_test_vicprof_output("diff", path, "--late-ticks", "--json");
    g_assert_true(
        g_pattern_match_simple("*per_tick*old*samples\" : 180*new*samples\" : 20*", diff));

    const struct {
        const char *limit;
        int status;
    } checks[] = {{"a:tick:p90=90", 0}, {"a:tick:p91=90", 1}, {"absent:p50=1", 2}, {"a:tick", 2}};
    for (guint i = 0; i < G_N_ELEMENTS(checks); i++) {
        g_autoptr(VpTestRun) run = vp_test_vicprof("check", path, "--max-tick", checks[i].limit);
        g_assert_cmpint(run->status, ==, checks[i].status);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/zones/figures", test_figures);
    g_test_add_func("/zones/late-ticks", test_late_ticks);
    g_test_add_func("/zones/limits", test_limits);
    g_test_add_func("/zones/chrome-trace", test_chrome_trace);
    g_test_add_func("/zones/commands", test_commands);
    return g_test_run();
}
