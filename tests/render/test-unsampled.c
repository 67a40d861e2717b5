/* How the charts show cost that no sample stands for. */
#include "vp-fixture.h"
#include "vp-flame-style.h"
#include "vp-pie-chart.h"
#include "vp-test.h"
#include "vp-timeline-card.h"
#include "vp-timeline-paint.h"

#define MS 1e6

/* "engine" is sampled for 60 ms, and then runs unsampled for 40 ms. The event counts cycles, of
 * which there are two a nanosecond, unless it is `timed`. */
static VpSelection *select_gapped(gboolean timed)
{
    VpProfile *profile = vp_fixture_new();
    vp_fixture_add(profile, "engine;update", 60);
    VpSample gap = {
        .period = 10 * MS, .stack = vp_profile_unsampled_stack(profile), .end = VP_WALK_UNSAMPLED};
    for (int ms = 65; ms < 100; ms += 10) {
        gap.time_ns = VP_FIXTURE_START_NS + (guint64)(ms * MS);
        vp_profile_add_sample(profile, &gap);
    }
    vp_profile_set_info(profile, "end_ns", "5200000000");
    if (!timed) {
        profile->events.at[0].unit = VP_UNIT_COUNT;
        for (guint32 i = 0; i < profile->samples.len; i++)
            profile->samples.at[i].period *= 2;
    }
    return vp_fixture_finish(profile);
}

static void assert_card(VpCard *card, const char *expected)
{
    g_autofree char *text = vp_card_to_text(card);
    vp_card_free(card);
    vp_assert_contains(text, expected);
}

static void test_flame_graph(void)
{
    g_autoptr(VpSelection) selection = select_gapped(TRUE);
    g_autoptr(VpCallTree) tree = vp_call_tree_new(selection, 0);
    g_autoptr(VpFlame) flame = vp_flame_new(tree, NULL);
    guint32 node = vp_fixture_node(flame, VP_UNSAMPLED_LABEL);
    g_assert_cmpfloat_with_epsilon(vp_span_length(vp_flame_node_span(flame, node)), 0.4, 1e-9);
    g_assert_cmpint(vp_flame_node_mark(flame, node), ==, VP_MARK_UNSAMPLED);
    assert_card(vp_flame_node_card(flame, node),
                VP_UNSAMPLED_MEANING ", Total 40.0%, 0 samples · 40.0 ms");

    g_autoptr(GArray) legend = vp_flame_legend(flame, VP_COLORS_BINARY, vp_theme_get(FALSE));
    g_assert_cmpuint(legend->len, ==, 2);
    g_assert_cmpstr(g_array_index(legend, VpLegendEntry, 1).label, ==, "unsampled");
}

static void test_pie(void)
{
    g_autoptr(VpSelection) selection = select_gapped(TRUE);
    g_autoptr(VpPie) pie = vp_pie_new(selection);
    VpPieChart chart = {.pie = pie};
    while (pie->slices[chart.open].level < VP_PIE_THREAD)
        chart.open = pie->slices[chart.open].first_child;
    assert_card(vp_pie_chart_card(&chart, 1),
                VP_UNSAMPLED_LABEL ", " VP_UNSAMPLED_MEANING ", Of all 40.0%");
}

static void test_timeline(void)
{
    for (int timed = FALSE; timed <= TRUE; timed++) {
        g_autoptr(VpSelection) selection = select_gapped(timed);
        g_autoptr(VpTimeline) timeline = vp_timeline_new(selection);
        const VpLane *lane = &g_array_index(timeline->lanes, VpLane, 0);
        assert_card(vp_timeline_lane_card(lane, (VpSpan){60 * MS, 140 * MS}),
                    "Running 0%, of the time, by its samples, Unsampled 50.0%");

        g_autoptr(VpTimelineViewport) viewport = vp_timeline_viewport_new();
        vp_timeline_viewport_resize(viewport, 600, 100, VP_DEFAULT_FONT_SIZE);
        vp_timeline_viewport_set_timeline(viewport, timeline);
        VpPainter *painter = vp_fixture_painter(600, 100);
        vp_timeline_paint(viewport, painter);
        VpRect rect = vp_timeline_viewport_lane_rect(viewport, lane);
        VpColor colors[3];
        for (int i = 0; i < 3; i++)
            colors[i] =
                vp_fixture_pixel(painter, vp_timeline_viewport_x(viewport, (30 + 50 * i) * MS),
                                 rect.y + rect.height / 2);
        g_assert_cmphex(colors[1], !=, colors[0]);
        g_assert_cmphex(colors[1], !=, colors[2]);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/unsampled/flame-graph", test_flame_graph);
    g_test_add_func("/unsampled/pie", test_pie);
    g_test_add_func("/unsampled/timeline", test_timeline);
    return g_test_run();
}
