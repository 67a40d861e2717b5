/* One loop's late ticks against its punctual ones. */
#include "vp-late-ticks.h"
#include "vp-test-take.h"

#define READ "main;read_map;step=1"
#define NAVIGATE "main;plan=2|main;pose=1"

/* Two workers sometimes wait for a lock, and another loop sometimes has much to do. */
static VpProfile *rover(const char *event, gboolean with_waits)
{
    VpProfile *take = take_new(event, with_waits);
    for (guint every = 10; every <= 20; every += 10)
        take_loop(take, (TakeLoop){"worker", 200, 30, READ, 10, every,
                                   "~main;read_map;l:lock;k:schedule=20|" READ});
    take_loop(take,
              (TakeLoop){"nav", 100, 60, NAVIGATE, 20, 100, NAVIGATE "|main;compact;i:copy=50"});
    take_loop(take, (TakeLoop){"calm", 100, 60, "main;idle=1", 20});
    vp_profile_finish(take);
    return take;
}

static VpDiff *compare(const VpProfile *profile, const char *zone, gint32 tid)
{
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->zone = g_strdup(zone);
    if (tid)
        filter->tids = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof tid), &tid, 1);
    VpDiff *diff = vp_late_ticks_compare(profile, filter);
    if (diff)
        vp_diff_complete(diff);
    return diff;
}

static void assert_causes(const VpDiff *diff, const char *expected)
{
    g_autofree char *causes = vp_diff_describe_causes(diff);
    g_assert_cmpstr(causes, ==, expected);
}

static void test_a_wait(void)
{
    g_autoptr(VpProfile) profile = rover("cpu-clock", TRUE);
    g_autoptr(VpDiff) diff = compare(profile, NULL, 0);
    g_assert_cmpstr(diff->loop, ==, "worker");
    g_assert_cmpfloat(diff->ticks.after, ==, 30);
    g_assert_cmpfloat(diff->ticks.before, ==, 370);
    assert_causes(diff, "A late tick takes 20.00 ms more: 20.00 ms waiting in read_map.");
    g_assert_true(take_function(diff, "lock")->finding.beyond_noise);
    g_assert_false(take_function(diff, "step")->finding.beyond_noise);
    g_assert_cmpfloat_with_epsilon(take_function(diff, "step")->total.after, 1e6, 1);
    g_assert_cmpuint(diff->functions->len, ==, 5);
    vp_assert_contains(diff->warnings->pdata[0], "Others have some too: nav (1).");
}

static void test_choosing_the_loop(void)
{
    g_autoptr(VpProfile) profile = rover("cpu-clock", TRUE);
    g_autoptr(VpDiff) by_zone = compare(profile, "nav", 0);
    assert_causes(
        by_zone, "A late tick takes 50.00 ms more: 50.00 ms running in copy (inlined in compact).");
    g_assert_true(take_function(by_zone, "compact")->finding.beyond_noise);
    assert_growth(by_zone, "plan", 0);
    g_assert_cmpuint(by_zone->warnings->len, ==, 0);

    g_autoptr(VpDiff) by_thread = compare(profile, NULL, 2);
    g_assert_cmpfloat(by_thread->ticks.after, ==, 10);
    g_assert_null(compare(profile, "calm", 0));
}

static void test_a_loop_that_is_always_late(void)
{
    g_autoptr(VpProfile) profile = take_new("cpu-clock", TRUE);
    take_loop(profile, (TakeLoop){"swamped", 100, 60, NAVIGATE, 2});
    take_loop(profile, (TakeLoop){"nav", 100, 60, NAVIGATE, 20, 50, NAVIGATE "|main;compact=50"});
    vp_profile_finish(profile);
    g_autoptr(VpDiff) diff = compare(profile, NULL, 0);
    g_assert_cmpstr(diff->loop, ==, "nav");
    vp_assert_contains(diff->warnings->pdata[0], "swamped (all 100)");
    g_autoptr(VpDiff) asked = compare(profile, "swamped", 0);
    vp_assert_contains(asked->refusal, "no punctual ticks");
}

static void test_waits_that_were_not_recorded(void)
{
    g_autoptr(VpProfile) profile = rover("cpu-clock", FALSE);
    g_autoptr(VpDiff) diff = compare(profile, "worker", 0);
    assert_causes(diff, "A late tick takes 20.00 ms more: 20.00 ms waiting.");
    g_assert_cmpuint(vp_diff_count_changes(diff), ==, 1);
    vp_assert_contains(diff->warnings->pdata[0], "--off-cpu");
}

/* Every tenth tick of 5 ms starts 30 ms late, as its thread gets no core. */
static void test_a_late_start(void)
{
    g_autoptr(VpProfile) profile = take_new("cpu-clock", TRUE);
    take_loop(profile, (TakeLoop){"control", 200, 5, "main;pid=1", 5});
    guint32 sleep = vp_test_add_stack(profile, NULL, (const char *[]){"main", "l:sleep", NULL});
    for (guint32 i = 0; i < profile->samples.len; i++) {
        guint64 *time_ns = &profile->samples.at[i].time_ns;
        *time_ns += (*time_ns - TAKE_START) / (50 * MILLISECOND) * 30 * MILLISECOND;
    }
    for (guint32 i = 1; i < profile->zones.len; i++) {
        VpZone *tick = &profile->zones.at[i];
        guint64 end_ns = tick[-1].start_ns + tick[-1].duration_ns;
        tick->start_ns += i / 10 * 30 * MILLISECOND;
        vp_profile_add_sample(
            profile, &(VpSample){end_ns, tick->start_ns - end_ns, 1, 0, sleep, .event = 1});
    }
    vp_profile_finish(profile);
    g_autoptr(VpDiff) diff = compare(profile, NULL, 0);
    assert_causes(diff, "A late tick takes 30.00 ms more, 30.00 ms of that before it starts: "
                        "30.00 ms waiting in main.");
    assert_growth(diff, "pid", 0);
}

/* By the balance, a cycle took half a nanosecond. */
static void test_cycles_become_time(void)
{
    for (int with_waits = FALSE; with_waits <= TRUE; with_waits++) {
        g_autoptr(VpProfile) profile = rover("cpu-cycles", with_waits);
        vp_table_add(profile->balances,
                     ((VpBalance){.cpu_ns = MILLISECOND, .samples = 20, .sampled = 2000000}));
        g_autoptr(VpDiff) diff = compare(profile, "worker", 0);
        g_assert_cmpfloat_with_epsilon(take_function(diff, "step")->total.after, 0.5e6, 1);
        g_assert_cmpfloat_with_epsilon(diff->all.total.after - diff->all.total.before, 20e6, 1);
    }
}

/* The recording ends 5 ms into the extra work, so that tick is not yet over its budget. */
static void test_a_cut_tick(void)
{
    g_autoptr(VpProfile) profile = take_new("cpu-clock", FALSE);
    take_loop(profile, (TakeLoop){"nav", 100, 60, NAVIGATE, 20, 50, NAVIGATE "|main;compact=50"});
    VpZone *last = &profile->zones.at[profile->zones.len - 1];
    g_assert_cmpuint(last->duration_ns, >, 50 * MILLISECOND);
    last->duration_ns = 8 * MILLISECOND;
    last->flags = VP_RUN_OPEN;
    vp_profile_finish(profile);
    g_autoptr(VpDiff) diff = compare(profile, NULL, 0);
    g_assert_cmpfloat(take_function(diff, "compact")->total.before, ==, 0);
    g_assert_cmpfloat(diff->ticks.before, ==, 98);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/lateness/a-wait", test_a_wait);
    g_test_add_func("/lateness/choosing-the-loop", test_choosing_the_loop);
    g_test_add_func("/lateness/always-late", test_a_loop_that_is_always_late);
    g_test_add_func("/lateness/waits-not-recorded", test_waits_that_were_not_recorded);
    g_test_add_func("/lateness/a-late-start", test_a_late_start);
    g_test_add_func("/lateness/a-cut-tick", test_a_cut_tick);
    g_test_add_func("/lateness/cycles-become-time", test_cycles_become_time);
    return g_test_run();
}
