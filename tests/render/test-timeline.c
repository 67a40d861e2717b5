#include "vp-fixture.h"
#include "vp-test.h"
#include "vp-timeline-card.h"
#include "vp-timeline-paint.h"

#define MS 1e6
#define WIDTH 1192
#define HEIGHT 300

static guint64 at(double ms)
{
    return VP_FIXTURE_START_NS + (guint64)(ms * MS);
}

static void add_ticks(VpProfile *profile)
{
    guint32 tick =
        vp_profile_add_zone_kind(profile, &(VpZoneKind){"tick", VP_ZONE_IS_TICK, 0.05 * MS});
    guint32 part = vp_profile_add_zone_kind(profile, &(VpZoneKind){"part"});
    for (int i = 0; i < 6000; i++) {
        if (i >= 5000 && i < 5500)
            continue;
        guint64 duration = (i == 3003 ? 0.07 : 0.04) * MS;
        vp_profile_add_zone(profile, &(VpZone){at(i * 0.1), duration, .kind = tick});
        vp_profile_add_zone(profile, &(VpZone){at(i * 0.1), 0.01 * MS, .kind = part, .depth = 1});
    }
}

/* A second in which "engine" runs for 600 ms, in ticks of which one overruns and one starts 50 ms
 * late, while "audio" waits; then "audio" runs. */
static VpProfile *make_profile(void)
{
    VpProfile *profile = vp_fixture_new();
    vp_fixture_add(profile, "engine;update", 601);
    vp_fixture_add(profile, "audio;mix", 400);
    guint32 waits = vp_profile_add_event(
        profile, &(VpEvent){"off-cpu", .unit = VP_UNIT_NANOSECONDS, .shape = VP_SHAPE_INTERVAL});
    vp_profile_add_sample(profile, &(VpSample){at(0), 600 * MS, 1, .thread = 1, .event = waits});
    add_ticks(profile);
    for (guint32 core = 0; core < 2; core++) {
        guint32 track = vp_profile_add_track(profile, &(VpTrack){VP_TRACK_LOAD, core});
        vp_profile_add_reading(profile, &(VpReading){at(0), 100, track});
        vp_profile_add_reading(profile, &(VpReading){at(500), core ? 0 : 900, track});
    }
    vp_profile_add_loss(profile, &(VpLoss){VP_LOSS_LINK, at(800), at(810), 12});
    vp_profile_add_loss(profile, &(VpLoss){VP_LOSS_STACK_BYTES, at(900), at(910), 3});
    vp_profile_finish(profile);
    return profile;
}

static void show(VpTimelineViewport *viewport, VpSelection *selection)
{
    g_autoptr(VpTimeline) timeline = vp_timeline_new(selection);
    vp_timeline_viewport_set_timeline(viewport, timeline);
    vp_selection_unref(selection);
}

static VpTimelineViewport *open_viewport(const VpFilter *filter)
{
    g_autoptr(VpProfile) profile = make_profile();
    VpTimelineViewport *viewport = vp_timeline_viewport_new();
    vp_timeline_viewport_resize(viewport, WIDTH, HEIGHT, VP_DEFAULT_FONT_SIZE);
    show(viewport, vp_selection_new(profile, filter));
    return viewport;
}

enum {
    ENGINE,
    TICKS,
    PARTS,
    AUDIO,
    LOAD,
    AXIS
};

static double y_of(const VpTimelineViewport *viewport, int lane)
{
    if (lane == AXIS)
        return vp_timeline_viewport_plot(viewport).y - 3;
    VpRect rect = vp_timeline_viewport_lane_rect(
        viewport, &g_array_index(viewport->timeline->lanes, VpLane, lane));
    return rect.y + rect.height / 2;
}

static double x_of(const VpTimelineViewport *viewport, double ms)
{
    return vp_timeline_viewport_x(viewport, ms * MS);
}

static void check_card(const VpTimelineViewport *viewport, int lane, double ms,
                       const char *expected)
{
    g_autoptr(VpCard) card =
        vp_timeline_card_at(viewport, x_of(viewport, ms), y_of(viewport, lane));
    g_autofree char *text = card ? vp_card_to_text(card) : NULL;
    if (expected)
        vp_assert_contains(text, expected);
    else
        g_assert_null(text);
}

static void test_coverage_matches_a_count(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    gboolean covered[2100] = {0};
    VpCoverage coverage = {0};
    for (int from = 0; from < 2000; from += g_rand_int_range(rand, 0, 30)) {
        int to = from + g_rand_int_range(rand, 0, 25);
        vp_coverage_add(&coverage, (VpSpan){from, to});
        for (int i = from; i < to; i++)
            covered[i] = TRUE;
    }
    for (int time = 0, count = 0; time < (int)G_N_ELEMENTS(covered); count += covered[time++])
        g_assert_cmpfloat(vp_coverage_until(&coverage, time), ==, count);
    vp_coverage_clear(&coverage);
}

static void test_only_the_selected_part_of_a_wait_stands_out(void)
{
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = 1;
    filter->from_ns = 200 * MS;
    filter->to_ns = 250 * MS;
    g_autoptr(VpTimelineViewport) viewport = open_viewport(filter);
    const VpThreadHistory *audio = g_array_index(viewport->timeline->lanes, VpLane, AUDIO).history;
    const VpCoverage *selected = &audio->selected[VP_COVER_WAITING];
    g_assert_cmpfloat(vp_coverage_until(selected, 200 * MS), ==, 0);
    g_assert_cmpfloat(vp_coverage_until(selected, 1000 * MS), ==, 50 * MS);
    g_assert_cmpfloat(vp_coverage_until(&audio->all[VP_COVER_WAITING], 1000 * MS), ==, 600 * MS);
}

static void test_lanes(void)
{
    static const char *const labels[] = {"engine", "tick", "part", "audio", "CPU load"};
    g_autoptr(VpTimelineViewport) viewport = open_viewport(NULL);
    g_assert_cmpuint(viewport->timeline->lanes->len, ==, G_N_ELEMENTS(labels));
    for (int i = 0; i < (int)G_N_ELEMENTS(labels); i++)
        g_assert_cmpstr(vp_timeline_viewport_lane_at(viewport, y_of(viewport, i))->label, ==,
                        labels[i]);
}

static void test_minor_threads_come_last_and_namesakes_are_numbered(void)
{
    static const char *const labels[] = {"engine", "Temperature", "101 worker", "102 worker"};
    VpProfile *profile = vp_fixture_new();
    vp_fixture_add(profile, "engine;update", 100);
    vp_fixture_add(profile, "worker;work", 2);
    guint32 namesake = vp_profile_add_thread(profile, &(VpThread){100, 102, "worker"});
    vp_profile_add_sample(profile, &(VpSample){at(50), MS, 1, namesake});
    guint32 track = vp_profile_add_track(profile, &(VpTrack){VP_TRACK_TEMPERATURE});
    vp_profile_add_reading(profile, &(VpReading){at(0), 50000, track});
    g_autoptr(VpSelection) selection = vp_fixture_finish(profile);
    g_autoptr(VpTimeline) timeline = vp_timeline_new(selection);
    g_assert_cmpuint(timeline->lanes->len, ==, G_N_ELEMENTS(labels));
    for (guint i = 0; i < G_N_ELEMENTS(labels); i++)
        g_assert_cmpstr(g_array_index(timeline->lanes, VpLane, i).label, ==, labels[i]);
}

static void test_cards(void)
{
    g_autoptr(VpTimelineViewport) viewport = open_viewport(NULL);
    check_card(viewport, ENGINE, 300, "engine · thread 100 of robot, Running 100%");
    check_card(viewport, ENGINE, 800, "Running 0%");
    check_card(viewport, AUDIO, 300, "Waiting 100%");
    check_card(viewport, TICKS, 301, "Took 70.0 µs, of a budget of 50.0 µs, Late by 20.0 µs");
    check_card(viewport, TICKS, 525, "Started late by 50.0 ms, Missed before it 500");
    check_card(viewport, TICKS, 800, NULL);
    check_card(viewport, LOAD, 100, "20%, 10% + 10%");
    check_card(viewport, LOAD, 700, "90%, 90% + 0%");
    check_card(viewport, AXIS, 805, "Lost samples 12, the link was too slow");
    check_card(viewport, AXIS, 905, NULL);
}

static void test_picture(void)
{
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->to_ns = 200 * MS;
    g_autoptr(VpTimelineViewport) viewport = open_viewport(filter);
    VpPainter *painter = vp_fixture_painter(WIDTH, HEIGHT);
    const VpTheme *theme = painter->theme;
    vp_timeline_paint(viewport, painter);
#define PIXEL(lane, ms) vp_fixture_pixel(painter, x_of(viewport, ms), y_of(viewport, lane))
    g_assert_cmphex(PIXEL(ENGINE, 150), ==, vp_palette_series(theme, 0));
    g_assert_cmphex(PIXEL(ENGINE, 450), !=, vp_palette_series(theme, 0));
    g_assert_cmphex(PIXEL(ENGINE, 450), !=, theme->background);
    g_assert_cmphex(PIXEL(ENGINE, 750), ==, theme->background);
    /* Ten ticks share each pixel. */
    g_assert_cmphex(PIXEL(TICKS, 300.5), ==, theme->alert);
    g_assert_cmphex(PIXEL(TICKS, 250), !=, theme->alert);
    g_assert_cmphex(PIXEL(PARTS, 250), ==, vp_palette_name(theme, "part"));
    g_assert_cmphex(PIXEL(AXIS, 805), ==, theme->alert);
}

static void test_range(void)
{
    g_autoptr(VpTimelineViewport) viewport = open_viewport(NULL);
    vp_timeline_viewport_select(
        viewport, vp_timeline_viewport_anchor(viewport, x_of(viewport, 500)), x_of(viewport, 250));
    g_assert_cmpfloat(viewport->range.from, ==, 250 * MS);
    g_assert_cmpfloat(viewport->range.to, ==, 500 * MS);
    vp_timeline_viewport_select(
        viewport, vp_timeline_viewport_anchor(viewport, x_of(viewport, 502)), WIDTH + 50);
    g_assert_cmpfloat(viewport->range.from, ==, 250 * MS);
    g_assert_cmpfloat(viewport->range.to, ==, 1000 * MS);
}

static void test_picking_threads(void)
{
    g_autoptr(VpTimelineViewport) viewport = open_viewport(NULL);
    vp_timeline_viewport_pick_thread(viewport, 100, FALSE);
    vp_timeline_viewport_pick_thread(viewport, 101, TRUE);
    g_assert_cmpuint(viewport->tids->len, ==, 2);
    vp_timeline_viewport_pick_thread(viewport, 101, FALSE);
    g_assert_false(vp_timeline_viewport_is_picked(viewport, 100));
    g_assert_true(vp_timeline_viewport_is_picked(viewport, 101));
    vp_timeline_viewport_pick_thread(viewport, 101, FALSE);
    g_assert_cmpuint(viewport->tids->len, ==, 0);

    vp_timeline_viewport_step(viewport, 1);
    vp_timeline_viewport_step(viewport, 1);
    g_assert_cmpuint(viewport->focus, ==, AUDIO);
}

static void test_a_growing_recording(void)
{
    g_autoptr(VpTimelineViewport) viewport = open_viewport(NULL);
    show(viewport, vp_fixture_selection(VP_STACKS({"engine;update", 2001})));
    g_assert_cmpfloat(viewport->span.to, ==, 2000 * MS);
    vp_timeline_viewport_zoom_by(viewport, 4, x_of(viewport, 1000));
    show(viewport, vp_fixture_selection(VP_STACKS({"engine;update", 3001})));
    g_assert_cmpfloat(viewport->span.from, ==, 750 * MS);
    g_assert_cmpfloat(viewport->span.to, ==, 1250 * MS);
}

static void test_cycles_show_as_time(void)
{
    VpProfile *profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){.name = "cycles", .period = VP_FIXTURE_PERIOD_NS});
    vp_fixture_add(profile, "first;f", 301);
    vp_fixture_add(profile, "second;f", 100);
    g_autoptr(VpSelection) selection = vp_fixture_finish(profile);
    g_autoptr(VpTimeline) timeline = vp_timeline_new(selection);
    const VpThreadHistory *second = timeline->histories->pdata[1];
    g_assert_cmpfloat(vp_coverage_share(&second->all[VP_COVER_RUNNING], timeline->span), ==, 0.25);
}

/* Bursts of samples that lie closer than their weighted periods are long. */
static void test_weighted_samples_show_their_cost(void)
{
    VpProfile *profile = vp_fixture_new();
    vp_fixture_add(profile, "light;f", 1000);
    for (guint32 i = 0; i < profile->samples.len; i++) {
        profile->samples.at[i].time_ns = at(i - i % 10 + i % 10 * 0.1);
        profile->samples.at[i].period = 0.2 * MS;
    }
    g_autoptr(VpSelection) selection = vp_fixture_finish(profile);
    g_autoptr(VpTimeline) timeline = vp_timeline_new(selection);
    const VpThreadHistory *light = timeline->histories->pdata[0];
    g_assert_cmpfloat_with_epsilon(vp_coverage_share(&light->all[VP_COVER_RUNNING], timeline->span),
                                   0.2, 0.001);
}

static void test_every_zoom_paints(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(VpTimelineViewport) viewport = open_viewport(NULL);
    VpPainter *painter = vp_fixture_painter(WIDTH, HEIGHT);
    for (int i = 0; i < 40; i++) {
        double x = g_rand_double_range(rand, 0, WIDTH);
        vp_timeline_viewport_zoom_by(viewport, i % 20 < 12 ? 4 : 0.1, x);
        vp_timeline_viewport_resize(viewport, g_rand_int_range(rand, 1, WIDTH),
                                    g_rand_int_range(rand, 1, HEIGHT), 12);
        vp_timeline_viewport_select(viewport, viewport->span.from, x);
        vp_timeline_paint(viewport, painter);
        vp_timeline_paint_over(viewport, painter, x, 60, TRUE);
        g_assert_cmpint(cairo_status(painter->cr), ==, CAIRO_STATUS_SUCCESS);
        g_assert_cmpfloat(viewport->span.from, >=, 0);
        g_assert_cmpfloat(viewport->span.from, <, viewport->span.to);
        g_assert_cmpfloat(viewport->span.to, <=, 1000 * MS);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/timeline/coverage", test_coverage_matches_a_count);
    g_test_add_func("/timeline/lanes", test_lanes);
    g_test_add_func("/timeline/order", test_minor_threads_come_last_and_namesakes_are_numbered);
    g_test_add_func("/timeline/cards", test_cards);
    g_test_add_func("/timeline/picture", test_picture);
    g_test_add_func("/timeline/range", test_range);
    g_test_add_func("/timeline/threads", test_picking_threads);
    g_test_add_func("/timeline/growing", test_a_growing_recording);
    g_test_add_func("/timeline/cycles", test_cycles_show_as_time);
    g_test_add_func("/timeline/weighted", test_weighted_samples_show_their_cost);
    g_test_add_func("/timeline/every-zoom", test_every_zoom_paints);
    g_test_add_func("/timeline/only-the-selected-part-of-a-wait-stands-out",
                    test_only_the_selected_part_of_a_wait_stands_out);
    return g_test_run();
}
