/* The timeline's lanes in a recording of the heap, and what its charts say. */
#include "vp-fixture.h"
#include "vp-heap-events.h"
#include "vp-selection-words.h"
#include "vp-test.h"
#include "vp-timeline-card.h"
#include "vp-timeline-paint.h"

#define MS 1000000.0
#define MIB (1 << 20)
#define NEVER (-1)

enum {
    LIVE,
    RESIDENT,
    FIRST_THREAD,
};

static guint64 at(double ms)
{
    return (guint64)(VP_FIXTURE_START_NS + ms * MS);
}

/* Thread 0 is "engine" of process 100, and thread 1 "child" of process 200. */
static VpProfile *begin_profile(double length_ms)
{
    VpProfile *profile = vp_fixture_new();
    vp_fixture_add(profile, "engine;main", 1);
    vp_profile_add_thread(profile, &(VpThread){200, 200, "child", "child"});
    vp_profile_add_event(
        profile, &(VpEvent){"heap-allocated", .unit = VP_UNIT_BYTES, .heap = VP_HEAP_ALLOCATED});
    vp_profile_set_info_number(profile, "start_ns", at(0));
    vp_profile_set_info_number(profile, "end_ns", at(length_ms));
    return profile;
}

static void add_block(VpProfile *profile, guint32 thread, double born_ms, double ended_ms,
                      guint64 bytes, enum vp_free_kind ending)
{
    vp_profile_add_block(profile,
                         &(VpBlock){at(born_ms), ended_ms == NEVER ? VP_STILL_LIVE : at(ended_ms),
                                    bytes, bytes, thread, .ending = ending});
}

static void add_reading(VpProfile *profile, enum vp_track_kind kind, guint32 pid, double ms,
                        gint64 mib)
{
    guint32 track = vp_profile_add_track(profile, &(VpTrack){kind, pid, "name"});
    vp_profile_add_reading(profile, &(VpReading){at(ms), mib * 1024, track});
}

/* In 4 s the engine keeps 1 MiB from before the start and 2 MiB from 1 s on, and borrows 16 MiB
 * for a moment. The child holds 8 MiB until it ends at 1.5 s. */
static VpProfile *make_profile(void)
{
    VpProfile *profile = begin_profile(4000);
    add_block(profile, 0, -500, NEVER, MIB, 0);
    add_block(profile, 0, 1000, NEVER, 2 * MIB, 0);
    add_block(profile, 0, 3000, 3000.01, 16 * MIB, VP_FREE_WHOLE);
    add_block(profile, 1, 500, 1500, 8 * MIB, VP_FREE_EXIT);
    for (int second = 0; second < 4; second++) {
        for (guint32 pid = 100; pid <= (second < 2 ? 200 : 100); pid += 100) {
            add_reading(profile, VP_TRACK_MEMORY, pid, second * 1000, 99);
            add_reading(profile, VP_TRACK_RESIDENT_HEAP, pid, second * 1000, 10 + second);
            add_reading(profile, VP_TRACK_RESIDENT_STACKS, pid, second * 1000, 1);
            add_reading(profile, VP_TRACK_RESIDENT_FILES, pid, second * 1000, 20);
            add_reading(profile, VP_TRACK_RESIDENT_REST, pid, second * 1000, 2);
        }
        add_reading(profile, VP_TRACK_AVAILABLE, 0, second * 1000, 300 - second);
    }
    return profile;
}

/* Takes the profile. A `tid` of 0 means all. */
static VpTimeline *timeline_of(VpProfile *profile, gint32 tid)
{
    g_autoptr(VpProfile) owned = profile;
    vp_profile_finish(profile);
    g_autoptr(VpFilter) filter = vp_filter_new();
    if (tid) {
        filter->tids = g_array_new(FALSE, FALSE, sizeof tid);
        g_array_append_val(filter->tids, tid);
    }
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    return vp_timeline_new(selection);
}

static const VpLane *lane_at(const VpTimeline *timeline, guint index)
{
    g_assert_cmpuint(index, <, timeline->lanes->len);
    return &g_array_index(timeline->lanes, VpLane, index);
}

static void check_card(const VpTimeline *timeline, guint lane, double from_ms, double to_ms,
                       const char *part)
{
    g_autoptr(VpCard) card =
        vp_timeline_lane_card(lane_at(timeline, lane), (VpSpan){from_ms * MS, to_ms * MS});
    g_autofree char *text = vp_card_to_text(card);
    g_auto(GStrv) words = g_strsplit(text, "\u00a0", -1);
    g_autofree char *plain = g_strjoinv(" ", words);
    vp_assert_contains(plain, part);
}

static void test_lanes(void)
{
    static const char *const LABELS[] = {"Live heap", "Resident", "child", "engine"};
    g_autoptr(VpTimeline) timeline = timeline_of(make_profile(), 0);
    g_assert_cmpuint(timeline->lanes->len, ==, G_N_ELEMENTS(LABELS));
    for (guint i = 0; i < G_N_ELEMENTS(LABELS); i++)
        g_assert_cmpstr(lane_at(timeline, i)->label, ==, LABELS[i]);
    check_card(timeline, LIVE, 100, 100, " 1.0 MiB");
    check_card(timeline, LIVE, 1200, 1200, " 11.0 MiB");
    check_card(timeline, LIVE, 2000, 2000, " 3.0 MiB");
    check_card(timeline, LIVE, 3000.005, 3000.005, " 19.0 MiB");
    check_card(timeline, RESIDENT, 1200, 1200,
               "The rest 4.0 MiB, Files 40.0 MiB, Stacks 2.0 MiB, Heap 22.0 MiB, In all 68.0 MiB, "
               "Left on the robot 299.0 MiB");
    check_card(timeline, RESIDENT, 2200, 2200, "Heap 12.0 MiB, In all 35.0 MiB");
    check_card(timeline, FIRST_THREAD + 1, 0, 4000, "heap-live 3.0 MiB");
    check_card(timeline, FIRST_THREAD + 1, 2000, 4000, "heap-live 0 bytes");
}

static void test_filter(void)
{
    g_autoptr(VpTimeline) timeline = timeline_of(make_profile(), 200);
    check_card(timeline, LIVE, 1200, 1200, " 8.0 MiB");
    check_card(timeline, LIVE, 2000, 2000, " 0 bytes");
    check_card(timeline, RESIDENT, 1200, 1200, "In all 34.0 MiB");
    check_card(timeline, RESIDENT, 2200, 2200, "In all 0.0 MiB");
    g_assert_cmpstr(lane_at(timeline, FIRST_THREAD + 1)->label, ==, "engine");
}

static void test_unhooked_process_keeps_its_plain_lane(void)
{
    VpProfile *profile = make_profile();
    add_reading(profile, VP_TRACK_MEMORY, 300, 0, 7);
    g_autoptr(VpTimeline) timeline = timeline_of(profile, 0);
    check_card(timeline, timeline->lanes->len - 1, 100, 100, "Memory, name 7.0 MiB");
    g_assert_cmpuint(lane_at(timeline, timeline->lanes->len - 1)->gauge->series->len, ==, 1);
}

static void test_picture(void)
{
    g_autoptr(VpTimeline) timeline = timeline_of(make_profile(), 200);
    g_autoptr(VpTimelineViewport) viewport = vp_timeline_viewport_new();
    vp_timeline_viewport_resize(viewport, 1192, 300, VP_DEFAULT_FONT_SIZE);
    vp_timeline_viewport_set_timeline(viewport, timeline);
    VpPainter *painter = vp_fixture_painter(1192, 300);
    vp_timeline_paint(viewport, painter);
    VpColor heap = vp_palette_series(painter->theme, VP_TRACK_KINDS[VP_TRACK_RESIDENT_HEAP].hue);
    VpColor files = vp_palette_series(painter->theme, VP_TRACK_KINDS[VP_TRACK_RESIDENT_FILES].hue);
#define PIXEL(lane, ms, share)                                                                     \
    ({                                                                                             \
        VpRect rect = vp_timeline_viewport_lane_rect(viewport, lane_at(timeline, lane));           \
        vp_fixture_pixel(painter, vp_timeline_viewport_x(viewport, (ms)*MS),                       \
                         rect.y + rect.height * (1 - (share)));                                    \
    })
    g_assert_cmphex(PIXEL(RESIDENT, 1200, 0.2), ==, heap);
    g_assert_cmphex(PIXEL(RESIDENT, 1200, 0.6), ==, files);
    g_assert_cmphex(PIXEL(RESIDENT, 2200, 0.6), ==, painter->theme->background);
    g_assert_cmphex(PIXEL(FIRST_THREAD, 499, 0.5), ==, heap);
    g_assert_cmphex(PIXEL(FIRST_THREAD, 700, 0.5), ==, painter->theme->background);
    /* The filter leaves this thread out. */
    g_assert_cmphex(PIXEL(FIRST_THREAD + 1, 999, 0.5), !=, heap);
    g_assert_cmphex(PIXEL(FIRST_THREAD + 1, 999, 0.5), !=, painter->theme->background);
}

static double live_at(const VpProfile *profile, double time)
{
    double live = 0;
    for (guint32 i = 0; i < profile->blocks.len; i++) {
        const VpBlock *block = &profile->blocks.at[i];
        if (block->born_ns <= at(0) + time && block->ended_ns > at(0) + time)
            live += block->bytes;
    }
    return live;
}

/* Of 30 ms, in which one huge block lives for a nanosecond. */
static void check_outline(guint blocks)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    VpProfile *profile = begin_profile(30);
    for (guint i = 0; i < blocks; i++) {
        double born_ms = g_rand_double_range(rand, 0, 30);
        add_block(profile, 0, born_ms, i % 4 ? g_rand_double_range(rand, born_ms, 30) : NEVER,
                  g_rand_int_range(rand, 1, 5000), VP_FREE_WHOLE);
    }
    vp_profile_add_block(profile, &(VpBlock){at(15), at(15) + 1, 1ULL << 40, 1ULL << 40});
    g_autoptr(VpTimeline) timeline = timeline_of(profile, 0);
    const VpGauge *gauge = lane_at(timeline, LIVE)->gauge;
    const VpSeries *series = gauge->series->pdata[0];
    g_assert_cmpfloat(gauge->high, ==, live_at(profile, 15 * MS));
    g_assert_cmpuint(series->points->len, <, 200000);
    for (int i = 0; i < 50; i++) {
        double time = g_rand_int_range(rand, 0, 30 * MS);
        VpPoint point = g_array_index(series->points, VpPoint, vp_series_seek(series, time) - 1);
        g_assert_cmpfloat(point.value, ==, live_at(profile, blocks > 1000 ? point.time : time));
        g_assert_true(blocks <= 1000 || time - point.time < 30 * MS / 10000);
    }
}

static void test_outline(void)
{
    check_outline(1000);
    check_outline(200000);
}

static void check_emptiness(VpProfile *profile, const char *part)
{
    g_autoptr(VpSelection) selection = vp_fixture_finish(profile);
    g_assert_cmpuint(selection->total.period, ==, 0);
    g_autofree char *words = vp_selection_word_emptiness(selection);
    vp_assert_contains(words, part);
}

static void test_emptiness(void)
{
    check_emptiness(begin_profile(10), "No allocation was sampled, so nothing is known");
    VpProfile *unhooked = begin_profile(10), *attached = begin_profile(10);
    vp_profile_add_notice(unhooked, VP_NOTICE_ERROR, "heap-unhooked", "It is static");
    check_emptiness(unhooked, "could not be followed, so nothing is known");
    vp_profile_add_notice(attached, VP_NOTICE_INFO, "heap-attached", "Attached");
    add_block(attached, 0, 1, 2, 100, VP_FREE_WHOLE);
    check_emptiness(attached, "before the attach");

    g_autoptr(VpTimeline) timeline = timeline_of(begin_profile(10), 0);
    g_assert_cmpuint(timeline->gauges->len, ==, 0);
}

static void test_finding_a_stack(void)
{
    g_autoptr(VpFlame) flame =
        vp_fixture_flame(VP_STACKS({"t;main;big;grow", 90}, {"t;main;small;grow", 10}), 0);
    g_autoptr(VpSelection) other = vp_fixture_selection(
        VP_STACKS({"t;main;small;grow", 1}, {"t;elsewhere;grow", 1}, {"t;main;absent", 1}));
    static const guint64 SAMPLES[] = {10, 90, 0};
    for (guint i = 0; i < G_N_ELEMENTS(SAMPLES); i++) {
        guint32 node =
            vp_flame_find_stack(flame, other->profile, other->profile->samples.at[i].stack);
        g_assert_cmpuint(node == VP_NONE ? 0 : flame->tree->nodes[node].total.samples, ==,
                         SAMPLES[i]);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/memory-lanes/lanes", test_lanes);
    g_test_add_func("/memory-lanes/filter", test_filter);
    g_test_add_func("/memory-lanes/unhooked", test_unhooked_process_keeps_its_plain_lane);
    g_test_add_func("/memory-lanes/picture", test_picture);
    g_test_add_func("/memory-lanes/outline", test_outline);
    g_test_add_func("/memory-lanes/emptiness", test_emptiness);
    g_test_add_func("/memory-lanes/finding-a-stack", test_finding_a_stack);
    return g_test_run();
}
