/* The timeline's lanes of states and of cores: their pixels, cards and order. */
#include "vp-fixture.h"
#include "vp-flame-style.h"
#include "vp-state-events.h"
#include "vp-state-paint.h"
#include "vp-test-fixture.h"
#include "vp-test-script.h"
#include "vp-test.h"
#include "vp-timeline-card.h"
#include "vp-timeline-paint.h"

#include <sched.h>

#define MS 1e6
#define WIDTH 1192 /* of which the plot has 1000 */
#define HEIGHT 400
#define NAP "main;libc:clock_nanosleep"

/* "anim" has a tick of 10 ms every 100. At 2000 ms it waits 40 ms for the mutex of "logger", which
 * is writing; at 3000 it is ready for 30 while "cloud" has its core; at 4000 it reads from a pipe
 * for 20, of which the last 8 are in doubt; at 4200 it waits 15 for a page. */
static void add_anim(VpActor *anim, VpActor *logger, VpActor *cloud, int length_ms)
{
    vp_actor_set_priority(anim, SCHED_OTHER, 19);
    vp_actor_set_priority(cloud, SCHED_FIFO, 50);
    for (int start = 0; start < length_ms; start += 100) {
        vp_actor_run(anim, 5, "main;draw");
        if (start == 2000)
            vp_actor_wait(anim, 40, "main;read_map;libc:lock", VP_REASON_MUTEX, "futex",
                          .address = 0x4a2c8, .holder = logger);
        if (start == 3000)
            vp_actor_preempt(anim, 30, "main;draw", cloud, "main");
        if (start == 4000)
            vp_actor_wait(anim, 20, "main;listen;libc:read", VP_REASON_PIPE, "read", "pipe:[42]",
                          .doubt_ms = 8, .rival = cloud);
        if (start == 4200)
            vp_actor_wait(anim, 15, "main;draw", VP_REASON_PAGE_FAULT);
        vp_actor_run(anim, 5, "main;mix");
        vp_actor_mark_tick(anim, "frame", 35, start);
        vp_actor_sleep_until(anim, start + 100, NAP);
    }
}

/* Beside that, core 2 is offline from 1000 to 1500 ms, and no states are known from 500 to 600,
 * when "stormy" has samples all the same. */
static VpProfile *make_profile(int length_ms, int idlers)
{
    VpScript *script = vp_script_new();
    VpProfile *profile = vp_script_profile(script);
    VpActor *anim = vp_script_thread(script, "anim"), *logger = vp_script_thread(script, "logger");
    VpActor *stormy = vp_script_thread(script, "stormy");
    add_anim(anim, logger, vp_script_stranger(script, "cloud"), length_ms);
    vp_actor_sleep(logger, 1990, NAP);
    vp_actor_run(logger, 2, "main;flush_log");
    vp_actor_wait(logger, 53, "main;flush_log;libc:fsync", VP_REASON_FILE, "fsync", "/data/\nlog");
    vp_actor_run(logger, 1, "main;flush_log");
    vp_actor_sleep_until(logger, length_ms, NAP);

    vp_actor_sleep(stormy, 500, NAP);
    vp_actor_run(stormy, 50, "main;spin");
    profile->turns.len--;
    stormy->now_ms = 600;
    vp_actor_sleep_until(stormy, length_ms, NAP);
    vp_profile_add_loss(profile,
                        &(VpLoss){VP_LOSS_STATES, vp_script_ns(500), vp_script_ns(600), 1});
    guint32 online = vp_profile_add_track(profile, &(VpTrack){VP_TRACK_ONLINE, 2});
    for (int time = 0; time < 2000; time += 250)
        vp_profile_add_reading(
            profile, &(VpReading){vp_script_ns(time), time < 1000 || time >= 1500, online});
    for (int i = 0; i < idlers; i++) {
        VpActor *idler = vp_script_thread(script, "idler");
        vp_actor_run(idler, 5, "main;prepare");
        vp_actor_sleep_until(idler, length_ms, NAP);
    }
    return vp_script_finish(script);
}

static void show(VpTimelineViewport *viewport, const VpProfile *profile, const VpFilter *filter)
{
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    g_autoptr(VpTimeline) timeline = vp_timeline_new(selection);
    vp_timeline_viewport_set_timeline(viewport, timeline);
}

/* Takes the profile. */
static VpTimelineViewport *open_viewport(VpProfile *profile)
{
    VpTimelineViewport *viewport = vp_timeline_viewport_new();
    vp_timeline_viewport_resize(viewport, WIDTH, HEIGHT, VP_DEFAULT_FONT_SIZE);
    show(viewport, profile, NULL);
    vp_profile_unref(profile);
    return viewport;
}

static const VpLane *find_lane(const VpTimelineViewport *viewport, const char *label)
{
    for (guint i = 0; i < viewport->timeline->lanes->len; i++)
        if (g_str_equal(g_array_index(viewport->timeline->lanes, VpLane, i).label, label))
            return &g_array_index(viewport->timeline->lanes, VpLane, i);
    g_error("there is no lane %s", label);
}

static VpRect rect_of(const VpTimelineViewport *viewport, const char *label)
{
    return vp_timeline_viewport_lane_rect(viewport, find_lane(viewport, label));
}

static double x_of(const VpTimelineViewport *viewport, double ms)
{
    return vp_timeline_viewport_x(viewport, ms * MS);
}

static void look_at(VpTimelineViewport *viewport, double from_ms, double to_ms)
{
    vp_timeline_viewport_show(viewport, (VpSpan){from_ms * MS, to_ms * MS});
}

static VpPainter *paint(const VpTimelineViewport *viewport)
{
    VpPainter *painter = vp_fixture_painter(WIDTH, HEIGHT);
    vp_timeline_paint(viewport, painter);
    return painter;
}

/* The pixels of that colour in a lane, within `reach` columns of a time. */
static int count_pixels(const VpTimelineViewport *viewport, const VpPainter *painter,
                        const char *lane, double ms, int reach, VpColor color)
{
    VpRect rect = rect_of(viewport, lane);
    int count = 0;
    for (int x = -reach; x <= reach; x++)
        for (int y = 0; y < rect.height; y++)
            count += vp_fixture_pixel(painter, x_of(viewport, ms) + x, rect.y + y) == color;
    return count;
}

#define COUNT(lane, ms, reach, shade)                                                              \
    count_pixels(viewport, painter, lane, ms, reach, vp_shade_color(painter->theme, shade))
#define FULL 16 /* rows of a thread's states */

static void test_each_state_has_its_color(void)
{
    static const struct {
        const char *lane;
        double ms;
        VpShade shade;
    } expected[] = {
        {"anim", 2004.5, VP_SHADE_RUNNING},  {"anim", 2043, VP_SHADE_LOCK},
        {"anim", 2070, VP_SHADE_IDLE},       {"logger", 2040, VP_SHADE_WAIT},
        {"logger", 2070, VP_SHADE_IDLE},     {"anim", 3030, VP_SHADE_READY},
        {"anim", 4016, VP_SHADE_WAIT},       {"anim", 4219, VP_SHADE_WAIT},
        {"Core 0", 3009, VP_SHADE_STRANGER}, {"Core 0", 3004.5, VP_SHADE_RUNNING},
    };
    g_autoptr(VpTimelineViewport) viewport = open_viewport(make_profile(5000, 0));
    for (guint i = 0; i < G_N_ELEMENTS(expected); i++) {
        look_at(viewport, expected[i].ms - 20, expected[i].ms + 20);
        VpPainter *painter = paint(viewport);
        g_test_message("%s at %g ms", expected[i].lane, expected[i].ms);
        g_assert_cmpint(COUNT(expected[i].lane, expected[i].ms, 0, expected[i].shade), >=, 13);
    }
}

static void test_doubt_is_striped(void)
{
    g_autoptr(VpTimelineViewport) viewport = open_viewport(make_profile(5000, 0));
    look_at(viewport, 4000, 4030);
    VpPainter *painter = paint(viewport);
    g_assert_cmpint(COUNT("anim", 4016.8, 1, VP_SHADE_READY), ==, 0);
    g_assert_cmpint(COUNT("anim", 4017.2, 1, VP_SHADE_READY), >=, FULL * 3 / 4);
    g_assert_cmpint(COUNT("anim", 4017.2, 1, VP_SHADE_WAIT), >=, FULL * 7 / 4);
}

static void test_a_pixel_shows_shares(void)
{
    VpScript *script = vp_script_new();
    VpActor *actor = vp_script_thread(script, "mixed"), *hog = vp_script_stranger(script, "hog");
    for (int i = 0; i < 2000; i++) {
        vp_actor_run(actor, 0.125, "main");
        vp_actor_preempt(actor, 0.25, "main", hog, NULL);
        vp_actor_wait(actor, 0.625, "main;libc:lock", VP_REASON_MUTEX);
    }
    g_autoptr(VpTimelineViewport) viewport = open_viewport(vp_script_finish(script));
    VpPainter *painter = paint(viewport);
    for (int ms = 11; ms < 2000; ms += 194) {
        g_assert_cmpint(COUNT("mixed", ms, 0, VP_SHADE_RUNNING), ==, FULL / 8);
        g_assert_cmpint(COUNT("mixed", ms, 0, VP_SHADE_READY), ==, FULL / 4);
        g_assert_cmpint(COUNT("mixed", ms, 0, VP_SHADE_LOCK), ==, FULL * 5 / 8);
    }
}

static void test_a_stall_shows_in_a_long_recording(void)
{
    for (int length_ms = 60000; length_ms <= 300000; length_ms *= 5) {
        g_autoptr(VpTimelineViewport) viewport = open_viewport(make_profile(length_ms, 0));
        VpPainter *painter = paint(viewport);
        g_assert_cmpint(COUNT("anim", 3020, 2, VP_SHADE_READY), >=, FULL);
        g_assert_cmpint(COUNT("anim", 2025, 2, VP_SHADE_LOCK), >=, FULL);
        g_assert_cmpint(COUNT("anim", 30000, 50, VP_SHADE_READY), ==, 0);
    }
}

static void test_gaps_and_offline_cores_are_not_idle(void)
{
    g_autoptr(VpTimelineViewport) viewport = open_viewport(make_profile(5000, 0));
    look_at(viewport, 400, 1700);
    VpPainter *painter = paint(viewport);
    const VpTheme *theme = painter->theme;
    g_assert_cmpint(count_pixels(viewport, painter, "Core 2", 1010, 1, theme->dim_text), >, 10);
    g_assert_cmpint(count_pixels(viewport, painter, "Core 2", 1490, 1, theme->dim_text), >, 10);
    g_assert_cmpint(count_pixels(viewport, painter, "Core 2", 990, 1, theme->dim_text), ==, 0);
    g_assert_cmpint(count_pixels(viewport, painter, "Core 2", 1510, 1, theme->dim_text), ==, 0);

    /* Flat where samples say that it ran, and striped where nothing is known. */
    double y = rect_of(viewport, "stormy").y + 8;
    VpColor sampled = vp_fixture_pixel(painter, x_of(viewport, 525), y);
    VpColor unknown = vp_fixture_pixel(painter, x_of(viewport, 575), y);
    g_assert_cmphex(sampled & 0xff, >, sampled >> 16);
    g_assert_cmpint(count_pixels(viewport, painter, "stormy", 525, 1, sampled), ==, 3 * FULL);
    g_assert_cmpint(count_pixels(viewport, painter, "stormy", 575, 1, unknown), <, 3 * FULL);
    g_assert_cmpint(COUNT("stormy", 575, 1, VP_SHADE_IDLE), ==, 0);
}

static char *card_at(const VpTimelineViewport *viewport, double x, double y)
{
    g_autoptr(VpCard) card = vp_timeline_card_at(viewport, x, y);
    g_assert_nonnull(card);
    return vp_card_to_text(card);
}

static void check_card(const VpTimelineViewport *viewport, const char *lane, double ms,
                       const char *pattern)
{
    g_autofree char *text =
        card_at(viewport, ms < 0 ? 20 : x_of(viewport, ms), rect_of(viewport, lane).y + 8);
    vp_assert_matches(text, pattern);
}

static void test_cards(void)
{
    g_autoptr(VpTimelineViewport) viewport = open_viewport(make_profile(5000, 0));
    check_card(
        viewport, "anim", 2025,
        "^anim · thread 100 of program, in read_map, Blocked 40.0 ms, .*mutex, at 0x4a2c8, by "
        "futex, Held by logger, logger was mostly blocked, in flush_log, Own priority nice 19$");
    check_card(
        viewport, "anim", 3020,
        "Ready 30.0 ms, it lost its core, Core 0 ran cloud, real-time 50, Own priority nice");
    check_card(viewport, "logger", 2020, "in flush_log, Blocked 53.0 ms, .*/data/␊log.*fsync");
    check_card(viewport, "Core 0", 3020, "^cloud · .*Running 30.0 ms, on core 0, .*real-time 50");
    check_card(viewport, "Core 2", 1200, "^Core 2, Busy 0%, Offline 100%$");
    check_card(viewport, "stormy", 575, "Unknown 100%");
    check_card(viewport, "anim", -1,
               "Running 10.0%, Ready 0.60%, .*0.16%, Blocked 89.4%, lock 0.80%, other wait 0.70%, "
               "idle 87.9%$");
    check_card(viewport, "Core 0", -1, "Busy 10.8%, .*anim 10.0%, of program, cloud 0.76%$");
    g_autofree char *gap = card_at(viewport, x_of(viewport, 550), 10);
    vp_assert_contains(gap, "Stretches without states 1");
    g_autofree char *legend = card_at(viewport, 14, HEIGHT - 8);
    vp_assert_matches(legend, "^running, ");

    look_at(viewport, 3950, 4250);
    check_card(viewport, "anim", 4010, "in listen, Blocked 20.0 ms, .*pipe.*, Maybe ready 8.00 ms");
    check_card(viewport, "anim", 4210, "in draw, Blocked 15.0 ms, .*page");
    check_card(viewport, "anim", 4105, "Running 10.0 ms, on core 0");
}

static guint32 find_event(const VpProfile *profile, const char *name)
{
    guint32 event = 0;
    while (!g_str_equal(profile->events.at[event].name, name))
        g_assert_cmpuint(++event, <, profile->events.len);
    return event;
}

static void test_states_outside_the_event_fade(void)
{
    static const struct {
        const char *event;
        gboolean running, ready, lock;
    } cases[] = {
        {"wall", TRUE, TRUE, TRUE},
        {"ready", FALSE, TRUE, FALSE},
        {"blocked", FALSE, FALSE, TRUE},
        {"off-cpu", FALSE, TRUE, TRUE},
    };
    g_autoptr(VpTimelineViewport) viewport = open_viewport(make_profile(5000, 0));
    g_autoptr(VpProfile) profile = vp_profile_ref(viewport->timeline->profile);
    guint lanes = viewport->timeline->lanes->len;
    g_autoptr(VpFilter) filter = vp_filter_new();
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        filter->event = find_event(profile, cases[i].event);
        show(viewport, profile, filter);
        VpPainter *painter = paint(viewport);
        g_assert_cmpuint(viewport->timeline->lanes->len, ==, lanes);
        g_assert_cmpint(COUNT("anim", 107, 0, VP_SHADE_RUNNING), ==, FULL * cases[i].running);
        g_assert_cmpint(COUNT("anim", 3020, 0, VP_SHADE_READY), ==, FULL * cases[i].ready);
        g_assert_cmpint(COUNT("anim", 2025, 0, VP_SHADE_LOCK), ==, FULL * cases[i].lock);
    }
}

static void test_a_focus_is_underlined(void)
{
    g_autoptr(VpTimelineViewport) viewport = open_viewport(make_profile(5000, 0));
    g_autoptr(VpProfile) profile = vp_profile_ref(viewport->timeline->profile);
    static const struct {
        const char *event, *function;
        double inside_ms, outside_ms;
    } cases[] = {{"cpu-clock", "mix", 2048, 2002}, {"wall", "read_map", 2040, 2048}};
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(VpFilter) filter = vp_filter_new();
        filter->event = find_event(profile, cases[i].event);
        filter->focus_function = g_strdup(cases[i].function);
        show(viewport, profile, filter);
        look_at(viewport, 1990, 2060);
        VpPainter *painter = paint(viewport);
        VpColor ink = painter->theme->text;
        g_assert_cmpint(count_pixels(viewport, painter, "anim", cases[i].inside_ms, 0, ink), ==, 3);
        g_assert_cmpint(count_pixels(viewport, painter, "anim", cases[i].outside_ms, 0, ink), ==,
                        0);
    }
}

/* Six thousand ticks without zones, of which one overruns. */
static void test_a_late_found_tick_is_easy_to_hit(void)
{
    VpScript *script = vp_script_new();
    VpActor *actor = vp_script_thread(script, "motors");
    for (int start = 0; start < 60000; start += 10) {
        vp_actor_run(actor, start == 20000 ? 18 : 0.5, "main;step");
        start += start == 20000 ? 10 : 0;
        vp_actor_sleep_until(actor, start + 10, NAP);
    }
    g_autoptr(VpTimelineViewport) viewport = open_viewport(vp_script_finish(script));
    const char *ticks = "every 10.0 ms";
    for (int zoom = 0; zoom < 5; zoom++) {
        double x = x_of(viewport, 20014);
        VpPainter *painter = paint(viewport);
        g_assert_cmpint(count_pixels(viewport, painter, ticks, 20014, 4, painter->theme->alert), >=,
                        4 * 12);
        for (int miss = -4; miss <= 4; miss += 4) {
            const char *lanes[] = {ticks, "motors"};
            guint32 tick = vp_timeline_viewport_tick_at(viewport, x + miss,
                                                        rect_of(viewport, lanes[miss == 0]).y + 5);
            g_assert_cmpuint(tick, !=, VP_NONE);
            g_assert_cmpuint(viewport->timeline->profile->zones.at[tick].duration_ns, >, 17 * MS);
        }
        check_card(viewport, ticks, 20014, "^A tick of motors, found from its waits, Click");
        vp_timeline_viewport_zoom_by(viewport, 6, x);
    }
}

static void check_top_lanes(const VpTimelineViewport *viewport, const char *expected)
{
    g_autoptr(GString) labels = g_string_new(NULL);
    const VpLane *last = NULL;
    for (int y = 0; y < viewport->height; y++) {
        const VpLane *lane = vp_timeline_viewport_lane_at(viewport, y);
        if (lane && lane != last)
            g_string_append_printf(labels, "%s, ", lane->label);
        last = lane;
    }
    vp_assert_matches(labels->str, expected);
}

static void mark(VpTimelineViewport *viewport, double from_ms, double to_ms)
{
    vp_timeline_viewport_set_mark(
        viewport, &(VpTimelineMark){VP_SCRIPT_PID, {vp_script_ns(from_ms), vp_script_ns(to_ms)}});
}

static void test_a_mark_brings_its_cast_into_view(void)
{
    g_autoptr(VpTimelineViewport) viewport = open_viewport(make_profile(5000, 12));
    g_autoptr(VpProfile) profile = vp_profile_ref(viewport->timeline->profile);
    vp_timeline_viewport_resize(viewport, WIDTH, 130, VP_DEFAULT_FONT_SIZE);
    check_top_lanes(viewport, "^anim, frame, stormy, Core 0, Core 1, ");
    vp_timeline_viewport_scroll_to(viewport, 200);
    mark(viewport, 2000, 2050);
    check_top_lanes(viewport, "^anim, frame, logger, Core 0, stormy, ");
    g_assert_cmpfloat(viewport->span.from, ==, 1975 * MS);
    g_assert_cmpfloat(viewport->span.to, ==, 2075 * MS);
    VpPainter *painter = paint(viewport);
    vp_timeline_paint_over(viewport, painter, -1, -1, FALSE);
    g_assert_cmpint(count_pixels(viewport, painter, "Core 0", 2050, 1, painter->theme->text), >,
                    12);

    /* As when the timeline is hidden. */
    vp_timeline_viewport_set_timeline(viewport, NULL);
    mark(viewport, 3000, 3040);
    show(viewport, profile, NULL);
    check_top_lanes(viewport, "^anim, frame, Core 0, stormy, ");
    g_assert_cmpfloat(viewport->span.from, ==, 2980 * MS);
    vp_timeline_viewport_set_mark(viewport, NULL);
    g_assert_cmpfloat(vp_span_length(viewport->span), ==, 5000 * MS);
}

static void test_a_mark_lifts_the_core_that_was_waited_for(void)
{
    VpScript *script = vp_script_new();
    VpActor *victim = vp_script_thread(script, "victim");
    for (int i = 0; i < 3; i++) {
        VpActor *other = vp_script_thread(script, i ? "bystander" : "hog");
        vp_actor_run(other, 1, "main");
        if (i)
            continue;
        victim->cpu = 7;
        vp_actor_run(victim, 2, "main");
        vp_actor_preempt(victim, 30, "main", other, "main;crunch");
        vp_actor_run(victim, 1, "main");
    }
    g_autoptr(VpTimelineViewport) viewport = open_viewport(vp_script_finish(script));
    check_top_lanes(viewport, "^Core 1, Core 2, Core 3, Core 7, hog, victim, ");
    mark(viewport, 0, 33);
    check_top_lanes(viewport, "^victim, hog, Core 7, Core 1, ");
    vp_timeline_viewport_step(viewport, 1);
    vp_timeline_viewport_step(viewport, 1);
    g_assert_true(&g_array_index(viewport->timeline->lanes, VpLane, viewport->focus) ==
                  find_lane(viewport, "hog"));
}

/* As in the list of verdicts, whoever runs most. */
static void test_the_loop_that_lost_most_comes_first(void)
{
    static const struct {
        const char *name;
        double usual_ms, worst_ms;
    } loops[] = {{"heavy", 20, 40}, {"light", 3, 90}, {"punctual", 30, 30}};
    VpScript *script = vp_script_new();
    for (guint i = 0; i < G_N_ELEMENTS(loops); i++) {
        VpActor *actor = vp_script_thread(script, loops[i].name);
        for (int start = 0; start < 2000; start += 100) {
            vp_actor_run(actor, start == 1000 ? loops[i].worst_ms : loops[i].usual_ms, "main");
            vp_actor_mark_tick(actor, "frame", 35, start);
            vp_actor_sleep_until(actor, start + 100, NAP);
        }
    }
    g_autoptr(VpTimelineViewport) viewport = open_viewport(vp_script_finish(script));
    check_top_lanes(viewport, "light, frame, heavy, frame, punctual, ");
}

static void test_state_frames_are_legible(void)
{
    g_autoptr(VpProfile) profile = make_profile(5000, 0);
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = vp_profile_wall_event(profile);
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    g_autoptr(VpCallTree) tree = vp_call_tree_new(selection, 0);
    g_autoptr(VpFlame) flame = vp_flame_new(tree, NULL);
    const char *const names[] = {VP_READY_LABEL, VP_FAULT_LABEL};
    for (guint i = 0; i < 2 * G_N_ELEMENTS(names); i++) {
        const VpTheme *theme = vp_theme_get(i % 2 != 0);
        guint32 node = vp_fixture_node(flame, names[i / 2]);
        vp_fixture_check_legible(theme->text,
                                 vp_flame_node_color(flame, node, VP_COLORS_BINARY, theme));
    }
}

static VpProfile *make_random_profile(GRand *rand)
{
    VpScript *script = vp_script_new();
    VpActor *actor = vp_script_thread(script, "any"), *hog = vp_script_stranger(script, "hog");
    for (int i = 0; i < 700; i++) {
        vp_actor_run(actor, g_rand_double_range(rand, 0.001, 1), "main");
        double length = g_rand_double_range(rand, 0, 9);
        vp_actor_wait(actor, length, "main;libc:wait",
                      g_rand_int_range(rand, VP_REASON_SLEEP, VP_REASON_KIND_COUNT),
                      .doubt_ms = length * g_rand_double(rand),
                      .ready_ms = g_rand_double_range(rand, 0, 6), .rival = hog);
    }
    return vp_script_finish(script);
}

static void test_shares_match_a_plain_sum(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(VpTimelineViewport) viewport = open_viewport(make_random_profile(rand));
    const VpProfile *profile = viewport->timeline->profile;
    for (int round = 0; round < 200; round++) {
        guint64 from_ns = g_rand_int_range(rand, 0, 6000) * (guint64)999983;
        guint64 length_ns = 1 + (g_rand_int(rand) >> g_rand_int_range(rand, 0, 24));
        VpInterval time = {profile->start_ns + from_ns, profile->start_ns + from_ns + length_ns};
        double ns[VP_STATE_COUNT] = {0}, doubt_ns = 0;
        for (const VpSpell *spell = profile->spells.at;
             spell < profile->spells.at + profile->spells.len && spell->thread == 0; spell++) {
            ns[spell->state] += vp_interval_overlap(time, spell->from_ns, spell->to_ns);
            doubt_ns += vp_interval_overlap(time, spell->to_ns - spell->doubt_ns, spell->to_ns);
        }
        VpShades shares = vp_ribbon_shares(&find_lane(viewport, "any")->history->ribbon,
                                           (VpSpan){from_ns, from_ns + length_ns});
        for (int shade = VP_SHADE_LOCK; shade < VP_SHADE_COUNT; shade++) {
            ns[VP_STATE_BLOCKED] -= shares.all[shade] * length_ns;
            doubt_ns -= shares.in_doubt[shade] * length_ns;
        }
        g_assert_cmpfloat_with_epsilon(shares.all[VP_SHADE_RUNNING] * length_ns,
                                       ns[VP_STATE_RUNNING], 0.01);
        g_assert_cmpfloat_with_epsilon(shares.all[VP_SHADE_READY] * length_ns, ns[VP_STATE_READY],
                                       0.01);
        g_assert_cmpfloat_with_epsilon(ns[VP_STATE_BLOCKED], 0, 0.01);
        g_assert_cmpfloat_with_epsilon(doubt_ns, 0, 0.01);
    }
}

static void test_every_zoom_paints(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(VpTimelineViewport) viewport = open_viewport(make_random_profile(rand));
    VpPainter *painter = vp_fixture_painter(WIDTH, HEIGHT);
    for (int i = 0; i < 60; i++) {
        double x = g_rand_double_range(rand, 0, WIDTH), y = g_rand_double_range(rand, 0, 70);
        vp_timeline_viewport_zoom_by(viewport, i % 20 < 13 ? 4 : 0.1, x);
        vp_timeline_viewport_resize(viewport, g_rand_int_range(rand, 1, WIDTH),
                                    g_rand_int_range(rand, 1, HEIGHT), 12);
        vp_timeline_paint(viewport, painter);
        vp_timeline_paint_over(viewport, painter, x, y, TRUE);
        g_autoptr(VpCard) card = vp_timeline_card_at(viewport, x, y);
        if (card)
            vp_card_paint(card, painter, x, y, WIDTH, HEIGHT);
        g_assert_cmpint(cairo_status(painter->cr), ==, CAIRO_STATUS_SUCCESS);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/lanes/colors", test_each_state_has_its_color);
    g_test_add_func("/lanes/doubt", test_doubt_is_striped);
    g_test_add_func("/lanes/shares", test_a_pixel_shows_shares);
    g_test_add_func("/lanes/long-recording", test_a_stall_shows_in_a_long_recording);
    g_test_add_func("/lanes/gaps", test_gaps_and_offline_cores_are_not_idle);
    g_test_add_func("/lanes/cards", test_cards);
    g_test_add_func("/lanes/events", test_states_outside_the_event_fade);
    g_test_add_func("/lanes/focus", test_a_focus_is_underlined);
    g_test_add_func("/lanes/late-tick", test_a_late_found_tick_is_easy_to_hit);
    g_test_add_func("/lanes/mark", test_a_mark_brings_its_cast_into_view);
    g_test_add_func("/lanes/mark-core", test_a_mark_lifts_the_core_that_was_waited_for);
    g_test_add_func("/lanes/worst-first", test_the_loop_that_lost_most_comes_first);
    g_test_add_func("/lanes/state-frames", test_state_frames_are_legible);
    g_test_add_func("/lanes/plain-sum", test_shares_match_a_plain_sum);
    g_test_add_func("/lanes/every-zoom", test_every_zoom_paints);
    return g_test_run();
}
