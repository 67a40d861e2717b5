/* The pie chart and the histogram. */
#include "vp-fixture.h"
#include "vp-histogram-paint.h"
#include "vp-pie-chart.h"
#include "vp-test.h"
#include "vp-zone-stats.h"

#define WIDTH 500
#define HEIGHT 240

static void test_slices_add_up(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < 10; round++) {
        g_autoptr(VpFlame) flame = vp_fixture_random_flame(rand, 0);
        g_autoptr(VpPie) pie = vp_pie_new(flame->tree->selection);
        for (guint32 i = 0; i < pie->slice_count; i++) {
            const VpPieSlice *slice = &pie->slices[i];
            const VpPieSlice *children = &pie->slices[slice->first_child];
            guint64 sum = 0;
            for (guint32 j = 0; j < slice->child_count; j++) {
                g_assert_cmpuint(children[j].parent, ==, i);
                g_assert_true(j == 0 || children[j].cost.period <= children[j - 1].cost.period);
                sum += children[j].cost.period;
            }
            g_assert_cmpuint(sum, ==, slice->level == VP_PIE_FUNCTION ? 0 : slice->cost.period);
        }
    }
}

/* "engine" has ten functions, f1 the dearest. */
static void show_pie(VpPieChart *chart, guint audio_samples)
{
    VpProfile *profile = vp_fixture_new();
    vp_fixture_add(profile, "audio;mix", audio_samples);
    vp_fixture_add(profile, "engine;main;read_[k]", 5);
    for (int i = 1; i <= 10; i++) {
        g_autofree char *path = g_strdup_printf("engine;main;f%d", i);
        vp_fixture_add(profile, path, 11 - i);
    }
    g_autoptr(VpSelection) selection = vp_fixture_finish(profile);
    VpPie *pie = vp_pie_new(selection);
    g_test_queue_destroy((GDestroyNotify)vp_pie_free, pie);
    vp_pie_chart_set_pie(chart, pie);
}

static void check_wedge(const VpPieChart *chart, int wedge, const char *expected)
{
    g_autoptr(VpCard) card = vp_pie_chart_card(chart, wedge);
    g_autofree char *text = vp_card_to_text(card);
    vp_assert_contains(text, expected);
}

static void test_drilling(void)
{
    VpPieChart chart = {.width = WIDTH, .height = HEIGHT, .font_size = VP_DEFAULT_FONT_SIZE};
    show_pie(&chart, 40);
    check_wedge(&chart, 0, "engine (101), Of all 60.0%");
    vp_pie_chart_activate(&chart, 0);
    check_wedge(&chart, 1, "[kernel], Of all 5.0%");
    vp_pie_chart_activate(&chart, 0);
    check_wedge(&chart, 7, "3 others, Of all 6.0%");
    vp_pie_chart_activate(&chart, 7);
    g_assert_cmpint(vp_pie_chart_wedge_count(&chart), ==, 3);
    guint32 function = vp_pie_chart_activate(&chart, 0);
    g_assert_cmpstr(chart.pie->selection->profile->functions.at[function].name, ==, "f8");

    vp_pie_chart_activate(&chart, VP_PIE_BACK);
    show_pie(&chart, 140);
    check_wedge(&chart, 0, "f1, Of all 5.0%");
}

/* The first thread was only seen on a core. */
static void test_each_process_has_a_slice(void)
{
    VpProfile *profile = vp_fixture_new();
    vp_profile_add_thread(profile, &(VpThread){7, 7, "passer-by", "stranger"});
    vp_profile_add_thread(profile, &(VpThread){8, 8, "mixer", "audio"});
    vp_fixture_add(profile, "mixer;mix", 1);
    vp_fixture_add(profile, "engine;main", 3);
    vp_fixture_add(profile, "vision;see", 2);
    g_autoptr(VpSelection) selection = vp_fixture_finish(profile);
    g_autoptr(VpPie) pie = vp_pie_new(selection);
    const VpPieSlice *processes = &pie->slices[pie->slices[0].first_child];
    g_assert_cmpstr(processes[0].name, ==, "robot");
    g_assert_cmpuint(processes[0].child_count, ==, 2);
    g_assert_cmpuint(pie->slices[0].child_count, ==, 2);
    g_assert_cmpstr(processes[1].name, ==, "audio");
}

static void test_a_wedge_is_picked_where_it_is_painted(void)
{
    VpPieChart chart = {.width = WIDTH, .height = HEIGHT, .font_size = VP_DEFAULT_FONT_SIZE};
    show_pie(&chart, 20);
    VpPainter *painter = vp_fixture_painter(WIDTH, HEIGHT);
    vp_pie_chart_paint(&chart, painter);
    int pixels[2] = {0};
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            VpColor color = vp_fixture_pixel(painter, x, y);
            int wedge = color == vp_palette_series(painter->theme, 1);
            if (!wedge && color != vp_palette_series(painter->theme, 0))
                continue;
            g_assert_cmpint(vp_pie_chart_pick(&chart, x + 0.5, y + 0.5), ==, wedge);
            pixels[wedge]++;
        }
    }
    g_assert_cmpfloat_with_epsilon((double)pixels[0] / pixels[1], 3, 0.1);
}

static VpHistogram *histogram_of(const VpSelection *selection)
{
    g_autoptr(VpZoneStats) stats = vp_zone_stats_new(selection);
    const VpZoneRow *row = stats->overall->pdata[0];
    return vp_histogram_new(row->times, selection->profile->zone_kinds.at[row->kind].budget_ns);
}

static void test_histogram(void)
{
    VpProfile *profile = vp_fixture_new();
    vp_fixture_add(profile, "engine;update", 1);
    guint32 kind = vp_profile_add_zone_kind(profile, &(VpZoneKind){"tick", VP_ZONE_IS_TICK, 5000});
    for (guint i = 0; i < 2000; i++) {
        guint64 duration = i == 1500 ? 9000 : i == 1600 ? 5000 : 2050;
        vp_profile_add_zone(profile,
                            &(VpZone){VP_FIXTURE_START_NS + i * 10000, duration, .kind = kind});
    }
    g_autoptr(VpSelection) selection = vp_fixture_finish(profile);
    g_autoptr(VpHistogram) histogram = histogram_of(selection);
    g_assert_cmpuint(histogram->total.runs, ==, 2000);
    g_assert_cmpuint(histogram->total.late, ==, 1);
    g_autoptr(VpCard) card = vp_histogram_card(histogram, 20);
    g_autofree char *text = vp_card_to_text(card);
    g_assert_cmpstr(text, ==, "2.00 µs to 2.10 µs, Runs 1,998, 99.9%");

    VpPainter *painter = vp_fixture_painter(WIDTH, HEIGHT);
    vp_histogram_paint(histogram, painter, WIDTH, HEIGHT);
    VpRect plot = vp_histogram_plot(WIDTH, HEIGHT, painter->font_size);
    VpRect late = vp_histogram_column(histogram, plot, 89);
    g_assert_cmphex(vp_fixture_pixel(painter, late.x + 1, late.y + late.height - 2), ==,
                    painter->theme->alert);
    g_assert_cmpuint(vp_histogram_pick(histogram, plot, late.x + 1, late.y), ==, 89);

    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->to_ns = 1000 * 10000;
    g_autoptr(VpSelection) part = vp_selection_new(selection->profile, filter);
    g_autoptr(VpHistogram) early = histogram_of(part);
    g_assert_cmpuint(early->total.runs, ==, 1000);
    g_assert_cmpuint(early->total.late, ==, 0);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/pie/slices-add-up", test_slices_add_up);
    g_test_add_func("/pie/drilling", test_drilling);
    g_test_add_func("/pie/processes", test_each_process_has_a_slice);
    g_test_add_func("/pie/picking", test_a_wedge_is_picked_where_it_is_painted);
    g_test_add_func("/histogram/ticks", test_histogram);
    return g_test_run();
}
