/* Events that the product has never heard of are treated by their unit and shape. */
#include "vp-import-check.h"
#include "vp-test-cli.h"
#include "vp-timeline-card.h"

#define MS ((guint64)1000000)
#define MIB ((guint64)1 << 20)

enum {
    CLOCK,
    WAITS,
    PARKED,
    GRABBED,
    HELD
};

/* Saves a second of one thread as "a.vprof". */
static const char *save_profile(void)
{
    static const VpEvent events[] = {
        [CLOCK] = {"cpu-clock", .unit = VP_UNIT_NANOSECONDS},
        [WAITS] = {"off-cpu", .unit = VP_UNIT_NANOSECONDS, .shape = VP_SHAPE_INTERVAL},
        [PARKED] = {"parked", .unit = VP_UNIT_NANOSECONDS, .shape = VP_SHAPE_INTERVAL},
        [GRABBED] = {"grabbed", .unit = VP_UNIT_BYTES},
        [HELD] = {"held", .unit = VP_UNIT_BYTES, .shape = VP_SHAPE_INTERVAL},
    };
    /* As nanoseconds, the held bytes would overlap and pass the end. */
    static const struct {
        guint event, at_ms;
        guint64 period;
        const char *function;
    } samples[] = {
        {CLOCK, 100, 100 * MS, "work"},  {WAITS, 100, 200 * MS, "poll"},
        {PARKED, 400, 300 * MS, "park"}, {PARKED, 800, 100 * MS, "nap"},
        {GRABBED, 450, MIB, "grab"},     {GRABBED, 550, 3 * MIB, "hoard"},
        {HELD, 450, 3072 * MIB, "keep"}, {HELD, 550, 1024 * MIB, "cache"},
    };
    g_autoptr(VpProfile) profile = vp_profile_new();
    vp_profile_set_info(profile, "start_ns", "1000000000");
    vp_profile_set_info(profile, "end_ns", "2000000000");
    vp_profile_add_thread(profile, &(VpThread){7, 7, "engine"});
    for (gsize i = 0; i < G_N_ELEMENTS(events); i++)
        vp_profile_add_event(profile, &events[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(samples); i++) {
        guint32 stack =
            vp_test_add_stack(profile, NULL, (const char *[]){samples[i].function, NULL});
        vp_profile_add_sample(profile,
                              &(VpSample){(1000 + samples[i].at_ms) * MS, samples[i].period, 1, 0,
                                          stack, samples[i].event});
    }
    vp_profile_finish(profile);
    return vp_test_export(profile, "a.vprof");
}

/* For each of the three new events, as $e. The lines of the output are joined. */
static void check_each(const char *command, const char *expected)
{
    g_assert_cmpstr(run_format("for e in parked grabbed held; do %s; done | xargs", command), ==,
                    vp_test_format("%s\n", expected));
}

static void test_reports(void)
{
    save_profile();
    check_each("vicprof report a.vprof --event $e --time 0.5,0.85 --json |"
               " jq '.events[0] | .unit, .period_sum'",
               "nanoseconds 250000000 bytes 3145728 bytes 1073741824");
    check_each("vicprof report a.vprof --event $e | grep -e ^Unit -e '^Event count'",
               "Event count: 400000000 Event count: 4194304 Unit: bytes "
               "Event count: 4294967296 Unit: bytes");
    check_each("vicprof info a.vprof --json | jq --arg e $e '.event_details[] | select(.name == "
               "$e).off_cpu'",
               "true false false");
}

static void test_exports(void)
{
    static const struct {
        const char *format, *reader, *expected;
    } exports[] = {
        {"vprof", "vicprof report out --event $e --json | jq '.events[0] | .unit, .period_sum'",
         "nanoseconds 300000000 bytes 3145728 bytes 1073741824"},
        {"pprof", "vicprof report out --json | jq '.events[0] | .unit, .period_sum'",
         "nanoseconds 300000000 bytes 3145728 bytes 1073741824"},
        {"perf", "vicprof report out --json | jq '.events[0] | .name, .period_sum'",
         "parked 300000000 grabbed 3145728 held 1073741824"},
        {"script", "awk '$5 + 0 { print $4, $5 }' out",
         "1.500000: 200000000 1.800000: 100000000 1.550000: 3145728 1.550000: 1073741824"},
        {"folded", "cat out", "engine;nap 1 engine;park 2 engine;hoard 1 engine;cache 1"},
        {"firefox", "jq '.meta.interval, [.threads[0].samples.data[][1]][]' out",
         "100 500 600 800 1 550 1 550"},
        /* Where each stretch starts and ends. Bytes give it no length in time. */
        {"chrome", "jq '.samples[].ts / 1000 | floor' out", "500 600 700 800 900 550 550 550 550"},
        {"html", "grep -o 'Where the [a-z]* went' out",
         "Where the time went Where the bytes went Where the bytes went"},
    };
    save_profile();
    for (gsize i = 0; i < G_N_ELEMENTS(exports); i++) {
        g_autofree char *command = g_strdup_printf(
            "vicprof export a.vprof --event $e --time 0.5, --format %s -o - >out; %s",
            exports[i].format, exports[i].reader);
        check_each(command, exports[i].expected);
    }
}

static void test_lanes_and_cards(void)
{
    /* The thread's lane from 0.4 s to 0.5 s, and the cost of all samples. */
    static const char *const cards[][2] = {
        [CLOCK] = {"Running 0%, of the time, by its samples, Waiting 0%", "100 ms"},
        [WAITS] = {"Running 0%, of the time, by its samples, Waiting 0%", "200 ms"},
        [PARKED] = {"Running 0%, of the time, by its samples, parked 100%", "400 ms"},
        [GRABBED] = {"grabbed 1\\.0.+MiB, Waiting 0%", "4\\.0.+MiB"},
        [HELD] = {"held 3\\.0.+GiB, Waiting 0%", "4\\.0.+GiB"},
    };
    g_autoptr(VpProfile) profile = vp_check_import_file(save_profile());
    g_assert_cmpint(profile->events.at[HELD].shape, ==, VP_SHAPE_INTERVAL);
    g_autoptr(VpFilter) filter = vp_filter_new();
    for (filter->event = 0; filter->event < G_N_ELEMENTS(cards); filter->event++) {
        g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
        g_autoptr(VpTimeline) timeline = vp_timeline_new(selection);
        g_autoptr(VpCard) card =
            vp_timeline_lane_card(&g_array_index(timeline->lanes, VpLane, 0), (VpSpan){4e8, 5e8});
        vp_card_add_cost(card, "Total", selection->total, selection);
        g_autofree char *text = vp_card_to_text(card);
        g_autofree char *pattern =
            g_strdup_printf("^engine · thread 7, %s, Total 100%%, . samples? · %s$",
                            cards[filter->event][0], cards[filter->event][1]);
        vp_assert_matches(text, pattern);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/events/reports", test_reports);
    g_test_add_func("/events/exports", test_exports);
    g_test_add_func("/events/lanes-and-cards", test_lanes_and_cards);
    return g_test_run();
}
