/* Simulated loops, which know by their own schedule which ticks were late and which never ran. */
#include "vp-limit.h"
#include "vp-test-zones.h"

#include <math.h>

#define MS G_GUINT64_CONSTANT(1000000)
#define START (1000 * MS)

enum {
    ROUNDS = 40,
    TICKS = 400,
};

/* What a loop does after a tick. */
typedef enum {
    STARTS_AFRESH, /* sleeps until its next time, or takes now for that if it has passed */
    SKIPS_SLOTS,
    CATCHES_UP,
    SLEEPS, /* for a fixed time */
    STYLE_COUNT
} Style;

static VpProfile *begin_profile(guint64 budget_ns)
{
    VpProfile *profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){"cpu-clock"});
    vp_profile_add_thread(profile, &(VpThread){1, 1, "main", "engine"});
    vp_profile_add_zone_kind(profile, &(VpZoneKind){"loop", VP_ZONE_IS_TICK, budget_ns});
    return profile;
}

static void add_sample(VpProfile *profile, guint64 time_ns)
{
    vp_profile_add_sample(profile,
                          &(VpSample){time_ns, 1, 1, 0, vp_profile_unknown_stack(profile)});
}

static void add_tick(VpProfile *profile, guint64 start_ns, guint64 length_ns)
{
    vp_profile_add_zone(profile, &(VpZone){start_ns, length_ns});
    add_sample(profile, start_ns);
}

/* Takes the profile. */
static VpZoneStats *finish(VpProfile *profile)
{
    vp_profile_finish(profile);
    g_autoptr(VpSelection) all = vp_selection_new_all(profile);
    vp_profile_unref(profile);
    return vp_zone_stats_new(all);
}

static guint64 between(GRand *rand, guint64 unit, double least, double most)
{
    return (guint64)((double)unit * g_rand_double_range(rand, least, most));
}

static void check_held_up_loop(GRand *rand, Style style)
{
    guint64 period = between(rand, MS, 2, 60), due = START, late = 0, unrun = 0, stalls = 0;
    const double budgets[] = {0.3, 1, 1.4};
    VpProfile *profile = begin_profile((guint64)((double)period * budgets[g_rand_int(rand) % 3]));
    for (guint i = 0; i < TICKS; i++) {
        gboolean stalled = i % 40 == 10;
        guint64 start = due + between(rand, period, 0, 0.02);
        if (stalled)
            start += period * g_rand_int_range(rand, 2, 15) + between(rand, period, 0.05, 0.15);
        if (profile->zones.len)
            start = MAX(start, profile->zones.at[i - 1].start_ns +
                                   profile->zones.at[i - 1].duration_ns + 1000);
        guint64 end = start + between(rand, period, 0.05, 0.1), behind = start - due;
        add_tick(profile, start, end - start);
        stalls += stalled;
        late += behind > period / 2;
        unrun += style == CATCHES_UP ? 0 : behind / period - (stalled && style == STARTS_AFRESH);
        due = style == SLEEPS        ? end + period * 92 / 100
              : style == SKIPS_SLOTS ? due + (behind / period + 1) * period
              : style == CATCHES_UP  ? due + period
                                     : MAX(due + period, end);
    }
    g_autoptr(VpZoneStats) stats = finish(profile);
    const VpZoneRow *row = stats->overall->pdata[0];
    g_assert_cmpfloat_with_epsilon((double)row->period_ns / (double)period, 1, 0.01);
    g_assert_cmpuint(row->missed, ==, unrun);
    /* The last to catch up may be just about half a period behind. */
    g_assert_cmpuint(ABS((gint64)(row->late - late)), <=, style == CATCHES_UP ? stalls / 2 : 0);
}

static void test_loops_that_are_held_up(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (guint round = 0; round < ROUNDS; round++)
        check_held_up_loop(rand, round % STYLE_COUNT);
}

/* Every sleep ends far too late, so no gap is the period. */
static void test_starved_loops(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (guint round = 0; round < ROUNDS; round++) {
        VpProfile *profile = begin_profile(5 * MS);
        guint64 now = START, due = START, start = 0;
        for (guint i = 0; i < 4 * TICKS; i++) {
            start = due > now ? due + between(rand, MS, 30, 240) : now + 1000;
            add_tick(profile, start, MS / 3);
            now = start + MS / 3;
            due = round % 2 ? due + 5 * MS : MAX(due + 5 * MS, now);
        }
        g_autoptr(VpZoneStats) stats = finish(profile);
        const VpZoneRow *row = stats->overall->pdata[0];
        g_assert_cmpuint(row->period_ns, ==, 5 * MS);
        g_assert_cmpuint(row->late, >=, 2 * TICKS - 1);
        double slots = (double)(start - stats->selection->profile->start_ns) / (double)(5 * MS);
        g_assert_cmpfloat_with_epsilon((double)row->missed + 4 * TICKS, slots, 0.04 * slots);
    }
}

static guint64 next_event(GRand *rand, guint kind, guint i, guint64 mean)
{
    switch (kind) {
    case 0:
        return (guint64)(-log(1 - g_rand_double(rand)) * (double)mean);
    case 1:
        return between(rand, mean, 0.1, 2);
    case 2: /* a queue that is emptied at once */
        return i % 30 ? 1000 : between(rand, mean, 1, 20);
    case 3: /* bursts of evenly spaced events */
        return i % 8 ? mean / 5 : between(rand, mean, 3, 20);
    default: /* work of any length within the budget, then a fixed sleep */
        return mean / 4;
    }
}

static void test_other_ticks_are_not_late(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (guint round = 0; round < ROUNDS; round++) {
        guint kind = round % 5;
        VpProfile *profile = begin_profile(10 * MS);
        guint64 now = START;
        for (guint i = 0; i < TICKS; i++) {
            guint64 length = kind < 4 ? MS / 2 : between(rand, MS, 0.1, i % 10 ? 1 : 10);
            add_tick(profile, now, length);
            now += length + next_event(rand, kind, i, 10 * MS);
        }
        vp_table_add(profile->zone_watches, (VpZoneWatch){now + (kind < 4 ? 900 * MS : 0)});
        g_autoptr(VpZoneStats) stats = finish(profile);
        const VpZoneRow *row = stats->overall->pdata[0];
        g_assert_cmpuint(row->late + row->missed, ==, 0);
        g_assert_cmpint(row->period_ns > 0, ==, kind == 4);
    }
}

/* Ticks of 1 ms, each 5 ms for five seconds, but none of the `absent` from the 100th on. */
static VpProfile *steady_loop(guint absent)
{
    VpProfile *profile = begin_profile(5 * MS);
    for (guint i = 0; i < 1000; i++)
        if (i < 100 || i >= 100 + absent)
            add_tick(profile, START + i * 5 * MS, MS);
    return profile;
}

static void assert_outcome(const VpZoneStats *stats, VpLimitKind kind, const char *text,
                           VpOutcome outcome)
{
    g_test_message("limit %d, %s", kind, text);
    g_autoptr(VpLimit) limit = vp_limit_parse(kind, text, NULL);
    g_auto(VpVerdicts) verdicts = {vp_evidence_of(stats->selection)};
    g_assert_true(vp_tick_limit_judge(limit, stats, &verdicts, NULL));
    g_assert_cmpint(vp_verdict_outcome(verdicts.all.at), ==, outcome);
}

static VpZoneStats *filter_stats(const VpZoneStats *all, guint64 from_ns, guint64 to_ns,
                                 VpTicks ticks)
{
    g_autoptr(VpFilter) filter = vp_filter_new();
    *filter = (VpFilter){VP_NONE, from_ns, to_ns, .ticks = ticks};
    g_autoptr(VpSelection) selection = vp_selection_new(all->selection->profile, filter);
    return vp_zone_stats_new(selection);
}

static void test_late_start(void)
{
    VpProfile *profile = steady_loop(48);
    add_sample(profile, START + 499 * MS);
    add_sample(profile, START + 501 * MS);
    g_autoptr(VpZoneStats) stats = finish(profile);
    const VpZoneRow *row = stats->overall->pdata[0];
    /* One gap of 951 is 240 ms longer than the others. */
    g_assert_cmpfloat_with_epsilon((double)row->jitter_ns, 240e6 * sqrt(950) / 951, 1);
    assert_outcome(stats, VP_LIMIT_TICK, "loop:p100=1", VP_OUTCOME_OK);
    assert_outcome(stats, VP_LIMIT_GAP, "loop:p99=5", VP_OUTCOME_OK);
    assert_outcome(stats, VP_LIMIT_GAP, "loop:p100=245", VP_OUTCOME_OK);
    assert_outcome(stats, VP_LIMIT_GAP, "loop:p100=244", VP_OUTCOME_OVER);
    assert_outcome(stats, VP_LIMIT_LATE, "loop=0", VP_OUTCOME_OVER);
    assert_outcome(stats, VP_LIMIT_LATE, "loop=1", VP_OUTCOME_OK);
    assert_outcome(stats, VP_LIMIT_MISSED, "loop=47", VP_OUTCOME_OVER);
    assert_outcome(stats, VP_LIMIT_MISSED, "loop=48", VP_OUTCOME_OK);

    /* The tick's own sample, and the one from after it was due. */
    g_autoptr(VpZoneStats) late = filter_stats(stats, 0, G_MAXUINT64, VP_TICKS_LATE);
    g_assert_cmpuint(late->selection->total.samples, ==, 2);
    /* A range that lies within the gap has the gap. */
    g_autoptr(VpZoneStats) within = filter_stats(stats, 600 * MS, 800 * MS, VP_TICKS_ANY);
    assert_outcome(within, VP_LIMIT_GAP, "loop:p100=100", VP_OUTCOME_OVER);
}

static void test_lost_ticks(void)
{
    VpProfile *profile = steady_loop(5);
    vp_profile_add_loss(profile,
                        &(VpLoss){VP_LOSS_ZONES, START + 490 * MS, START + 530 * MS, 9000});
    g_autoptr(VpZoneStats) stats = finish(profile);
    const VpZoneRow *row = stats->overall->pdata[0];
    g_assert_cmpuint(row->late + row->missed, ==, 0);
    assert_outcome(stats, VP_LIMIT_TICK, "loop:p99=2", VP_OUTCOME_OK);
    assert_outcome(stats, VP_LIMIT_TICK, "loop:p99.9=2", VP_OUTCOME_UNKNOWN);
    assert_outcome(stats, VP_LIMIT_GAP, "loop:p99=6", VP_OUTCOME_OK);
    assert_outcome(stats, VP_LIMIT_GAP, "loop:p100=6", VP_OUTCOME_UNKNOWN);
    assert_outcome(stats, VP_LIMIT_LATE, "loop=4", VP_OUTCOME_UNKNOWN);
    assert_outcome(stats, VP_LIMIT_LATE, "loop=6", VP_OUTCOME_OK);
    assert_outcome(stats, VP_LIMIT_TICK, "other:p50=2", VP_OUTCOME_UNKNOWN);

    /* A loop that has all its ticks has lost none. */
    profile = steady_loop(0);
    vp_profile_add_loss(profile, &(VpLoss){VP_LOSS_ZONES, START, START + 900 * MS, 9000});
    g_autoptr(VpZoneStats) whole = finish(profile);
    assert_outcome(whole, VP_LIMIT_TICK, "loop:p100=2", VP_OUTCOME_OK);
}

static void test_cut_recording(void)
{
    VpProfile *profile = steady_loop(0);
    vp_profile_set_info(profile, "format", "vprof");
    vp_profile_add_notice(profile, VP_NOTICE_WARNING, "cut-short", "It is.");
    add_sample(profile, START + 9000 * MS);
    g_autoptr(VpZoneStats) stats = finish(profile);
    assert_outcome(stats, VP_LIMIT_TICK, "loop:p50=2", VP_OUTCOME_UNKNOWN);
    g_autoptr(VpZoneStats) early = filter_stats(stats, 0, 3000 * MS, VP_TICKS_ANY);
    assert_outcome(early, VP_LIMIT_TICK, "loop:p100=2", VP_OUTCOME_OK);
    /* The next tick may have been open from 5 s on. */
    g_autoptr(VpZoneStats) later = filter_stats(stats, 0, 6000 * MS, VP_TICKS_ANY);
    assert_outcome(later, VP_LIMIT_TICK, "loop:p100=2", VP_OUTCOME_UNKNOWN);
}

static void test_stall(void)
{
    for (guint32 flags = 0; flags <= VP_WATCH_HIDES_OPEN_RUNS; flags++) {
        VpProfile *profile = steady_loop(0);
        add_sample(profile, START + 7000 * MS);
        vp_table_add(profile->zone_watches, ((VpZoneWatch){START + 7000 * MS, 0, flags}));
        g_autoptr(VpZoneStats) stats = finish(profile);
        g_assert_cmpuint(((const VpZoneRow *)stats->overall->pdata[0])->missed, ==, 400);
        assert_outcome(stats, VP_LIMIT_GAP, "loop:p100=2004", VP_OUTCOME_OVER);
        assert_outcome(stats, VP_LIMIT_LATE, "loop=0", VP_OUTCOME_OVER);
        assert_outcome(stats, VP_LIMIT_TICK, "loop:p100=9",
                       flags ? VP_OUTCOME_UNKNOWN : VP_OUTCOME_OK);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/loops/held-up", test_loops_that_are_held_up);
    g_test_add_func("/loops/starved", test_starved_loops);
    g_test_add_func("/loops/other-ticks-are-not-late", test_other_ticks_are_not_late);
    g_test_add_func("/loops/late-start", test_late_start);
    g_test_add_func("/loops/lost-ticks", test_lost_ticks);
    g_test_add_func("/loops/cut-recording", test_cut_recording);
    g_test_add_func("/loops/stall", test_stall);
    return g_test_run();
}
