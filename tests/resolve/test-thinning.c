/* The thinned snapshots of a long recording, held against whole ones. */
#include "vp-state-events.h"
#include "vp-test-long-recording.h"
#include "vp-test.h"
#include "vp-timeline.h"

static VpTestLong start(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    return vp_test_long_start(g_rand_int(rand));
}

static VpProfile *go_on(VpTestLong *recording, int seconds)
{
    while (seconds--)
        vp_test_long_add_second(recording);
    return vp_test_long_snapshot(recording, TRUE);
}

static VpSelection *select_event(const VpProfile *profile, guint32 event)
{
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = event;
    return vp_selection_new(profile, filter);
}

/* A weighted period is rounded once for each sample, merged or not. */
static void assert_same_cost(VpCost a, VpCost b)
{
    g_assert_cmpuint(a.samples, ==, b.samples);
    g_assert_cmpuint(MAX(a.period, b.period) - MIN(a.period, b.period), <=, a.samples);
}

static void assert_same_totals(const VpSelection *a, const VpSelection *b)
{
    g_assert_cmpuint(a->duration_ns, ==, b->duration_ns);
    assert_same_cost(a->unfinished, b->unfinished);
    assert_same_cost(a->unsampled, b->unsampled);
    g_assert_cmpuint(a->bucket_count, ==, b->bucket_count);
    for (guint32 i = 0; i < a->bucket_count; i++) {
        g_assert_cmpuint(a->buckets[i].thread, ==, b->buckets[i].thread);
        g_assert_cmpuint(a->buckets[i].stack, ==, b->buckets[i].stack);
        assert_same_cost(a->buckets[i].cost, b->buckets[i].cost);
    }
}

/* In each of 50 columns. Merged waits are fewer and longer than merged samples. */
static void assert_lanes_alike(const VpSelection *a, const VpSelection *b)
{
    g_autoptr(VpTimeline) first = vp_timeline_new(a), second = vp_timeline_new(b);
    g_assert_cmpuint(first->histories->len, ==, 3);
    for (guint i = 0; i < first->histories->len; i++) {
        const VpThreadHistory *x = first->histories->pdata[i], *y = second->histories->pdata[i];
        for (int column = 0; column < 50; column++) {
            VpSpan span = {first->span.to * column / 50, first->span.to * (column + 1) / 50};
            g_assert_cmpfloat_with_epsilon(vp_coverage_share(&x->all[VP_COVER_RUNNING], span),
                                           vp_coverage_share(&y->all[VP_COVER_RUNNING], span),
                                           0.05);
            g_assert_cmpfloat_with_epsilon(vp_coverage_share(&x->all[VP_COVER_WAITING], span),
                                           vp_coverage_share(&y->all[VP_COVER_WAITING], span), 0.1);
        }
    }
}

static void test_figures_are_those_of_a_whole_read(void)
{
    g_auto(VpTestLong) recording = start();
    for (int round = 0; round < 4; round++) {
        g_autoptr(VpProfile) thinned = go_on(&recording, 7 + 9 * round);
        g_autoptr(VpProfile) whole = vp_test_long_snapshot(&recording, FALSE);
        g_assert_cmpint(vp_profile_has_notice(thinned, "thinned"), ==, round > 0);
        g_assert_cmpuint(thinned->balances.len, ==, whole->balances.len);
        for (guint32 i = 0; i < whole->balances.len; i++)
            g_assert_cmpmem(&thinned->balances.at[i].cpu_ns, 7 * sizeof(guint64),
                            &whole->balances.at[i].cpu_ns, 7 * sizeof(guint64));
        for (guint32 event = VP_TEST_LONG_CPU; event <= VP_TEST_LONG_WAITS; event++) {
            g_autoptr(VpSelection) a = select_event(thinned, event), b = select_event(whole, event);
            g_assert_true(event == VP_TEST_LONG_WAITS || b->unsampled.period > 0);
            assert_same_totals(a, b);
            assert_lanes_alike(a, b);
        }
    }
}

/* The weight that is usual at first is the exception in the end. */
static void test_weights_that_change(void)
{
    g_auto(VpTestLong) recording = start();
    static const int SECONDS[] = {6, 2, 12, 3, 2, 30};
    for (guint round = 0; round < G_N_ELEMENTS(SECONDS); round++) {
        recording.is_overloaded = round % 2 == 0;
        g_autoptr(VpProfile) thinned = go_on(&recording, SECONDS[round]);
        g_autoptr(VpProfile) whole = vp_test_long_snapshot(&recording, FALSE);
        g_autoptr(VpSelection) a = select_event(thinned, VP_TEST_LONG_CPU);
        g_autoptr(VpSelection) b = select_event(whole, VP_TEST_LONG_CPU);
        assert_same_totals(a, b);
    }
    g_assert_cmpuint(recording.thinning.taken, >, 0);
}

static void test_late_snapshots_are_no_larger(void)
{
    g_auto(VpTestLong) recording = start();
    const VpProfile *draft = vp_resolver_draft(recording.resolver);
    while (draft->samples.len < 1000000) {
        guint32 taken = recording.thinning.taken;
        g_autoptr(VpProfile) snapshot = go_on(&recording, 10);
        g_assert_cmpuint(draft->samples.len - taken, <, 200000);
        g_assert_cmpuint(snapshot->samples.len, <, 200000);
    }
}

static void test_only_recent_states_stay(void)
{
    g_auto(VpTestLong) recording = start();
    recording.has_states = TRUE;
    vp_profile_unref(go_on(&recording, 20));
    g_autoptr(VpProfile) thinned = go_on(&recording, 20);
    g_autoptr(VpProfile) whole = vp_test_long_snapshot(&recording, FALSE);
    g_assert_cmpuint(thinned->pauses.len, <, whole->pauses.len / 4);
    g_assert_cmpuint(thinned->turns.len, <, whole->turns.len / 4);
    vp_assert_contains(thinned->notices.at[thinned->notices.len - 1].message, "shown only from 3");

    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->tids = g_array_new(FALSE, FALSE, sizeof(gint32));
    g_array_append_vals(filter->tids, &(gint32){9}, 1);
    for (filter->event = vp_profile_recorded_events(whole); filter->event < whole->events.len;
         filter->event++) {
        filter->from_ns = 0;
        g_autoptr(VpSelection) a = vp_selection_new(thinned, filter);
        g_autoptr(VpSelection) b = vp_selection_new(whole, filter);
        g_assert_cmpfloat_with_epsilon(vp_cost_share(a->total, b->total), 1, 0.001);
        g_assert_cmpfloat(vp_selection_estimated_share(a), >, 0.75);
        filter->from_ns = 38000000000;
        g_autoptr(VpSelection) recent = vp_selection_new(thinned, filter);
        g_autoptr(VpSelection) truth = vp_selection_new(whole, filter);
        g_assert_cmpuint(recent->total.period, ==, truth->total.period);
        g_assert_cmpuint(recent->estimated_ns, ==, 0);
    }
}

static void test_generated_code_is_not_thinned(void)
{
    g_auto(VpTestLong) recording = start();
    vp_profile_unref(go_on(&recording, 20));
    g_assert_cmpuint(recording.thinning.taken, >, 0);
    vp_resolver_add_perf_map(recording.resolver, 7, 0, "10 10 f\n", 8);
    g_autoptr(VpProfile) snapshot = go_on(&recording, 1);
    g_assert_cmpuint(snapshot->samples.len, >=, vp_resolver_draft(recording.resolver)->samples.len);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/thinning/figures-are-those-of-a-whole-read",
                    test_figures_are_those_of_a_whole_read);
    g_test_add_func("/thinning/weights-that-change", test_weights_that_change);
    g_test_add_func("/thinning/late-snapshots-are-no-larger", test_late_snapshots_are_no_larger);
    g_test_add_func("/thinning/only-recent-states-stay", test_only_recent_states_stay);
    g_test_add_func("/thinning/generated-code-is-not-thinned", test_generated_code_is_not_thinned);
    return g_test_run();
}
