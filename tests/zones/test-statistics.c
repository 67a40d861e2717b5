/* Statistics, reports and exports of a profile whose zones are known. */
#include "vp-exporters.h"
#include "vp-test-zones.h"
#include "vp-zone-report.h"

#define MS G_GUINT64_CONSTANT(1000000)
#define START (1000 * MS)

typedef struct {
    VpProfile *profile;
    guint32 thread;
} Builder;

static void add_run(Builder *builder, VpZoneKind kind, guint32 depth, guint64 start_ms,
                    guint64 duration_ms, guint64 cpu_ms)
{
    VpZone zone = {START + start_ms * MS, duration_ms * MS,
                   cpu_ms * MS,           vp_profile_add_zone_kind(builder->profile, &kind),
                   builder->thread,       depth};
    vp_profile_add_zone(builder->profile, &zone);
    VpSample sample = {zone.start_ns, 1, 1, builder->thread,
                       vp_profile_unknown_stack(builder->profile)};
    vp_profile_add_sample(builder->profile, &sample);
}

/* The main thread ticks for 1 to 100 ms against a budget of 90, and plans for 1 ms in each. */
static VpProfile *make_profile(void)
{
    VpProfile *profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){"cpu-clock"});
    Builder main = {profile, vp_profile_add_thread(profile, &(VpThread){1, 1, "main", "engine"})};
    Builder side = {profile, vp_profile_add_thread(profile, &(VpThread){1, 2, "side", "engine"})};
    const VpZoneKind tick = {"a:tick", VP_ZONE_IS_TICK, 90 * MS}, plan = {"plan \"\033"};
    for (guint64 i = 0; i < 100; i++) {
        add_run(&main, tick, 0, 200 * i, i + 1, 0);
        add_run(&main, plan, 1, 200 * i, 1, 0);
    }
    add_run(&side, (VpZoneKind){"other", VP_ZONE_IS_TICK, 90 * MS}, 0, 0, 80, 0);
    add_run(&side, (VpZoneKind){"outer", VP_ZONE_IS_CPU_TIMED}, 1, 1, 70, 30);
    add_run(&side, plan, 2, 2, 50, 0);
    add_run(&side, (VpZoneKind){"inner", VP_ZONE_IS_CPU_TIMED}, 3, 3, 20, 10);
    guint32 track = vp_profile_add_track(profile, &(VpTrack){VP_TRACK_COUNTER, 1, "queue"});
    vp_profile_add_reading(profile, &(VpReading){START + 5 * MS, -7, track});
    vp_profile_finish(profile);
    return profile;
}

static VpZoneStats *make_stats(const VpFilter *filter)
{
    g_autoptr(VpProfile) profile = make_profile();
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    return vp_zone_stats_new(selection);
}

static void test_figures(void)
{
    g_autoptr(VpZoneStats) stats = make_stats(NULL);
    const guint64 expected[] = {100,    10,      5050 * MS, 4950 * MS, 50.5 * MS,
                                1 * MS, 50 * MS, 90 * MS,   99 * MS,   100 * MS};
    for (VpZoneFigure figure = 0; figure < VP_ZONE_FIGURE_COUNT; figure++)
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

    g_autoptr(VpSelection) punctual = vp_selection_new_punctual(stats->selection);
    g_autoptr(VpZoneStats) others = vp_zone_stats_new(punctual);
    g_assert_cmpuint(vp_test_count_runs(others, "a:tick"), ==, 90);
    g_assert_cmpuint(vp_test_count_runs(others, "other"), ==, 0);
}

static void test_limits(void)
{
    g_autoptr(VpZoneStats) stats = make_stats(NULL);
    VpTickLimit *limit = vp_tick_limit_parse("a:tick:p97.5=60", NULL);
    double ms = 0;
    g_assert_true(vp_tick_limit_measure(limit, stats, &ms));
    g_assert_cmpfloat(ms, ==, 98);
    g_assert_cmpfloat(limit->limit_ms, ==, 60);
    vp_tick_limit_free(limit);

    const char *wrong[] = {"",         "a",     "a:",      "a:p",    "a:99=1",
                           "a:p101=1", "a:p9=", "a:p9=-1", "a:p9=1x"};
    for (guint i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(vp_tick_limit_parse(wrong[i], &error));
        g_assert_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE);
    }
}

static void test_chrome_trace(void)
{
    g_autoptr(VpZoneStats) stats = make_stats(NULL);
    g_autoptr(GFile) file = g_file_new_for_path(vp_test_path("trace.json"));
    g_autoptr(GFileOutputStream) stream = g_file_create(file, 0, NULL, NULL);
    g_assert_true(vp_chrome_export(stats->selection, G_OUTPUT_STREAM(stream), NULL, NULL));
    g_autofree char *found = vp_test_output(
        "jq", "-c",
        ".traceEvents | [(map(select(.ph == \"X\")) | length), (map(select(.args.late)) | length),"
        "(.[] | select(.name == \"inner\") | [.tid, .ts, .dur, .tdur]),"
        "(.[] | select(.ph == \"C\") | [.name, .ts, .args.value])]",
        g_file_peek_path(file));
    g_assert_cmpstr(found, ==, "[204,10,[2,3000,20000,10000],[\"queue\",5000,-7]]\n");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/zones/figures", test_figures);
    g_test_add_func("/zones/late-ticks", test_late_ticks);
    g_test_add_func("/zones/limits", test_limits);
    g_test_add_func("/zones/chrome-trace", test_chrome_trace);
    return g_test_run();
}
