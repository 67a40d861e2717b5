/* Waits as intervals, against an oracle that looks at every nanosecond. */
#include "vp-noise.h"
#include "vp-test.h"

enum {
    ROUNDS = 200,
    THREADS = 3,
    START_NS = 1000,
    LENGTH_NS = 400,
    BUDGET_NS = 20,
};

enum {
    RUNNING,
    WAITING
};

static VpProfile *begin_profile(guint32 wait_flags, gboolean states_span)
{
    VpProfile *profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){.name = "cycles"});
    vp_profile_add_event(profile, &(VpEvent){.name = "off-cpu",
                                             .flags = wait_flags,
                                             .unit = VP_UNIT_NANOSECONDS,
                                             .shape = VP_SHAPE_INTERVAL});
    for (int i = 0; i < THREADS; i++)
        vp_profile_add_thread(profile, &(VpThread){7, 7 + i, "thread"});
    if (states_span) {
        vp_profile_set_info(profile, "start_ns", "1000");
        vp_profile_set_info(profile, "end_ns", "1400");
    }
    return profile;
}

/* Each has a function to itself, so that its stack tells it from the others. */
static void add_sample(VpProfile *profile, VpSample sample)
{
    g_autofree char *name = g_strdup_printf("f%u", profile->samples.len);
    VpFunction function = {name,
                           .binary = vp_profile_binary_for_path(profile, "/x", VP_BINARY_FILE)};
    VpFrame frame = {.function = vp_profile_add_function(profile, &function)};
    sample.stack = vp_profile_add_stack(profile, VP_NONE, vp_profile_add_frame(profile, &frame));
    sample.count = 1;
    vp_profile_add_sample(profile, &sample);
}

static void add_wait(VpProfile *profile, guint32 thread, guint64 time_ns, guint64 period)
{
    add_sample(profile, (VpSample){time_ns, period, .thread = thread, .event = WAITING});
}

/* Runs of a tick and of a zone, which nest, touch and overlap as it happens. */
static void add_zones(VpProfile *profile, GRand *rand)
{
    vp_profile_add_zone_kind(profile, &(VpZoneKind){"tick", VP_ZONE_IS_TICK, BUDGET_NS});
    vp_profile_add_zone_kind(profile, &(VpZoneKind){"zone"});
    for (int i = 0; i < 60; i++) {
        VpZone zone = {.start_ns = START_NS + g_rand_int_range(rand, -20, LENGTH_NS)};
        zone.duration_ns = g_rand_int_range(rand, 0, 2 * BUDGET_NS);
        zone.kind = g_rand_boolean(rand);
        zone.thread = g_rand_int_range(rand, 0, THREADS);
        vp_profile_add_zone(profile, &zone);
    }
}

/* As the recorder does, it keeps one wait in `stride` and makes it as many times longer. */
static VpProfile *random_profile(GRand *rand, guint stride)
{
    VpProfile *profile = begin_profile(stride > 1 ? VP_EVENT_ESTIMATED : 0, TRUE);
    add_zones(profile, rand);
    for (guint32 thread = 0; thread < THREADS; thread++) {
        guint64 ns = START_NS;
        for (guint seen = 0; ns < START_NS + LENGTH_NS; seen++) {
            guint64 length = g_rand_int_range(rand, 0, g_rand_boolean(rand) ? 10 : 120);
            length = MIN(length, START_NS + LENGTH_NS - ns);
            if (seen % stride == 0)
                add_wait(profile, thread, ns, length * stride);
            ns += length;
            if (ns < START_NS + LENGTH_NS)
                add_sample(profile, (VpSample){ns, 1000, .thread = thread, .event = RUNNING});
            ns += g_rand_int_range(rand, 0, 8);
        }
    }
    vp_profile_finish(profile);
    return profile;
}

static VpFilter *random_filter(GRand *rand)
{
    VpFilter *filter = vp_filter_new();
    filter->event = g_rand_boolean(rand) ? WAITING : VP_ALL_EVENTS;
    if (g_rand_boolean(rand))
        filter->from_ns = g_rand_int_range(rand, 0, LENGTH_NS);
    if (g_rand_boolean(rand))
        filter->to_ns = filter->from_ns + g_rand_int_range(rand, 1, LENGTH_NS);
    filter->zone = g_rand_boolean(rand) ? g_strdup("zone") : NULL;
    filter->ticks = g_rand_int_range(rand, VP_TICKS_ANY, VP_TICKS_PUNCTUAL + 1);
    return filter;
}

static gboolean passes(const VpProfile *profile, const VpFilter *filter, guint32 thread, guint64 ns)
{
    gboolean in_zone = !filter->zone, in_tick = filter->ticks == VP_TICKS_ANY;
    for (const VpZone *zone = profile->zones.at; zone < profile->zones.at + profile->zones.len;
         zone++) {
        if (zone->thread != thread || ns < zone->start_ns ||
            ns >= zone->start_ns + zone->duration_ns)
            continue;
        in_zone |= zone->kind == 1;
        in_tick |=
            zone->kind == 0 && (zone->duration_ns > BUDGET_NS) == (filter->ticks == VP_TICKS_LATE);
    }
    return in_zone && in_tick && ns - START_NS >= filter->from_ns && ns - START_NS < filter->to_ns;
}

/* How many nanoseconds a sample takes up. */
static guint64 extent(const VpSample *sample)
{
    return sample->event == WAITING ? MAX(sample->period, 1) : 1;
}

/* Every nanosecond of the sample is in the selection once if it passes, and else not at all. */
static VpCost check_sample(const VpSelection *selection, const VpSample *sample)
{
    guint8 held[LENGTH_NS + 1] = {0};
    VpCost cost = {0};
    for (guint32 i = 0; i < selection->sample_count; i++) {
        const VpSample *part = vp_selection_sample(selection, i);
        if (part->stack != sample->stack)
            continue;
        g_assert_cmpuint(part->time_ns, >=, sample->time_ns);
        g_assert_cmpuint(part->time_ns + extent(part), <=, sample->time_ns + extent(sample));
        g_assert_cmpuint(part->time_ns + extent(part), <=, START_NS + sizeof held);
        for (guint64 ns = 0; ns < extent(part); ns++)
            held[part->time_ns + ns - START_NS]++;
        vp_cost_add(&cost, (VpCost){part->period, part->count});
    }
    guint64 passing = 0;
    for (guint64 ns = sample->time_ns; ns < sample->time_ns + extent(sample); ns++) {
        gboolean expected = (selection->event == VP_ALL_EVENTS || sample->event == WAITING) &&
                            passes(selection->profile, selection->filter, sample->thread, ns);
        g_assert_cmpuint(held[ns - START_NS], ==, expected);
        passing += expected;
    }
    g_assert_cmpuint(cost.period, ==, sample->period * passing / extent(sample));
    g_assert_cmpuint(cost.samples, ==, passing > 0);
    return cost;
}

static void test_filters_clip_them(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    guint clipped = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(VpProfile) profile = random_profile(rand, 1 + round % 3);
        g_autoptr(VpFilter) filter = random_filter(rand);
        g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
        VpCost total = {0};
        for (guint32 i = 0; i < profile->samples.len; i++) {
            VpCost cost = check_sample(selection, &profile->samples.at[i]);
            vp_cost_add(&total, cost);
            clipped += cost.period && cost.period < profile->samples.at[i].period;
        }
        g_assert_cmpmem(&selection->total, sizeof total, &total, sizeof total);
        for (guint32 i = 0; i < selection->bucket_count; i++)
            total = vp_cost_less(total, selection->buckets[i].cost);
        g_assert_cmpuint(total.period | total.samples, ==, 0);
        for (guint32 i = 1; i < selection->sample_count; i++)
            g_assert_cmpuint(vp_selection_sample(selection, i - 1)->time_ns, <=,
                             vp_selection_sample(selection, i)->time_ns);

        g_autofree guint32 *slots = g_new0(guint32, profile->functions.len);
        g_autofree VpMeasure *measure = vp_noise_measure(selection, slots, 1);
        g_assert_cmpfloat(measure->total, ==, (double)selection->total.period);
    }
    g_assert_cmpuint(clipped, >, ROUNDS);
}

static guint64 waited(const VpProfile *profile, guint32 thread, guint64 from_ns, guint64 to_ns)
{
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = WAITING;
    filter->from_ns = from_ns;
    filter->to_ns = to_ns;
    filter->tids = g_array_new(FALSE, FALSE, sizeof(gint32));
    g_array_append_val(filter->tids, profile->threads.at[thread].tid);
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    return selection->total.period;
}

static void check_windows(const VpProfile *profile, GRand *rand)
{
    guint64 length_ns = profile->end_ns - profile->start_ns;
    for (guint32 thread = 0; thread < THREADS; thread++) {
        guint64 sum = 0;
        for (guint64 from_ns = 0, to_ns = 0; from_ns < length_ns; from_ns = to_ns) {
            to_ns += g_rand_int_range(rand, 1, 90);
            guint64 period = waited(profile, thread, from_ns, to_ns);
            g_assert_cmpuint(period, <=, MIN(to_ns, length_ns) - from_ns);
            sum += period;
        }
        g_assert_cmpuint(sum, ==, waited(profile, thread, 0, G_MAXUINT64));
    }
}

static void test_windows_add_up_and_hold_no_more_than_their_length(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(VpProfile) profile = random_profile(rand, 1 + round % 5);
        g_assert_cmpuint(profile->end_ns - profile->start_ns, ==, LENGTH_NS);
        check_windows(profile, rand);
    }
}

static void assert_laid_out(VpProfile *profile, const char *expected)
{
    vp_profile_finish(profile);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint32 i = 0; i < profile->samples.len; i++)
        g_string_append_printf(text, "%u+%u ", (guint)profile->samples.at[i].time_ns,
                               (guint)profile->samples.at[i].period);
    g_string_append_printf(text, "until %u", (guint)profile->end_ns);
    g_assert_cmpstr(text->str, ==, expected);
    vp_profile_unref(profile);
}

static void test_estimates_keep_their_weight_where_there_is_room(void)
{
    VpProfile *profile = begin_profile(VP_EVENT_ESTIMATED, TRUE);
    guint32 renamed = vp_profile_add_thread(profile, &(VpThread){7, 7, "renamed"});
    add_wait(profile, 0, 1000, 90);
    add_wait(profile, renamed, 1050, 30);
    add_wait(profile, 1, 1060, 5);
    add_wait(profile, renamed, 1200, 10);
    add_wait(profile, renamed, 1390, 60);
    assert_laid_out(profile, "1000+90 1060+5 1090+30 1200+10 1340+60 until 1400");
}

static void test_estimates_keep_their_shares_where_there_is_none(void)
{
    VpProfile *profile = begin_profile(VP_EVENT_ESTIMATED, TRUE);
    add_wait(profile, 0, 1010, 600);
    add_wait(profile, 0, 1300, 200);
    assert_laid_out(profile, "1000+300 1300+100 until 1400");
}

/* Imported files state no end. */
static void test_a_measured_wait_lengthens_the_recording(void)
{
    for (int estimated = FALSE; estimated <= TRUE; estimated++) {
        VpProfile *profile = begin_profile(estimated ? VP_EVENT_ESTIMATED : 0, FALSE);
        add_wait(profile, 1, 1000, 1);
        add_wait(profile, 0, 1100, 50);
        assert_laid_out(profile,
                        estimated ? "1000+1 1050+50 until 1100" : "1000+1 1100+50 until 1150");
    }
}

/* The lane of a process's ended threads. */
static void test_several_threads_as_one_may_wait_at_once(void)
{
    VpProfile *profile = begin_profile(0, TRUE);
    guint32 ended = vp_profile_add_thread(profile, &(VpThread){7, -1, "ended"});
    add_wait(profile, ended, 1000, 400);
    add_wait(profile, ended, 1100, 300);
    assert_laid_out(profile, "1000+400 1100+300 until 1400");
}

/* `perf record --off-cpu` gives each stack's sum, and no time. */
static void test_sums_without_a_time_are_spread_evenly(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(VpProfile) profile = begin_profile(0, FALSE);
    add_sample(profile, (VpSample){1000, 1, .event = RUNNING});
    add_sample(profile, (VpSample){1010, 1, .event = RUNNING});
    add_wait(profile, 0, 0, 400);
    add_wait(profile, 1, 0, 101);
    vp_profile_finish(profile);
    g_assert_cmpuint(waited(profile, 0, 0, G_MAXUINT64), ==, 400);
    g_assert_cmpuint(waited(profile, 1, 100, 300), ==, 50);
    check_windows(profile, rand);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/waits/filters-clip-them", test_filters_clip_them);
    g_test_add_func("/waits/windows-add-up-and-hold-no-more-than-their-length",
                    test_windows_add_up_and_hold_no_more_than_their_length);
    g_test_add_func("/waits/estimates-keep-their-weight-where-there-is-room",
                    test_estimates_keep_their_weight_where_there_is_room);
    g_test_add_func("/waits/estimates-keep-their-shares-where-there-is-none",
                    test_estimates_keep_their_shares_where_there_is_none);
    g_test_add_func("/waits/a-measured-wait-lengthens-the-recording",
                    test_a_measured_wait_lengthens_the_recording);
    g_test_add_func("/waits/several-threads-as-one-may-wait-at-once",
                    test_several_threads_as_one_may_wait_at_once);
    g_test_add_func("/waits/sums-without-a-time-are-spread-evenly",
                    test_sums_without_a_time_are_spread_evenly);
    return g_test_run();
}
