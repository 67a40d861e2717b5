/* The diff's statistics, on seeded simulations of a program that works in ticks. */
#include "vp-diff-gate.h"
#include "vp-perf-names.h"
#include "vp-test-fixture.h"
#include "vp-test.h"

#include <math.h>

enum {
    FUNCTIONS = 40,
    PERIOD_NS = 500 * 1000,
    TICK_NS = 60 * 1000 * 1000,
    BUSY_NS = 30 * 1000 * 1000, /* of each tick */
    TRIALS = 60,
};

#define SUBJECT "f0" /* 10% of the cost */

typedef struct {
    double seconds;
    double subject_factor;
    double all_factor;
    double burstiness;    /* the spread of a call's length from tick to tick */
    double machine_drift; /* the spread of the machine's speed from run to run */
    const char *event;
    double lost;          /* the share of the run, at its start, that is unsampled */
    double short_threads; /* further unsampled cost, as a share of the rest */
} Build;

static const Build usual = {10, 1, 1, 0.15, 0.05, "cpu-clock"};

static double normal(GRand *rand)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(rand)));
    return radius * cos(2 * G_PI * g_rand_double(rand));
}

static double lognormal(GRand *rand, double spread)
{
    return exp(spread * normal(rand) - spread * spread / 2);
}

/* The subject, then a long tail. */
static double share_of(int function)
{
    double tail = 0;
    for (int i = 1; i < FUNCTIONS; i++)
        tail += 1.0 / (i + 2);
    return function == 0 ? 0.1 : 0.9 / (function + 2) / tail;
}

static VpProfile *begin_profile(const char *event, guint32 *stacks)
{
    VpProfile *profile = vp_profile_new();
    VpEvent described = vp_event_from_name(event);
    vp_profile_add_event(profile, &described);
    vp_profile_add_thread(profile, &(VpThread){1, 1, "engine"});
    for (int i = 0; i < FUNCTIONS; i++) {
        g_autofree char *name = g_strdup_printf("f%d", i);
        g_autofree char *caller = g_strdup_printf("stage%d", i % 4);
        stacks[i] = vp_test_add_stack(profile, NULL, (const char *[]){"main", caller, name, NULL});
    }
    return profile;
}

static VpSelection *select_all(VpProfile *unfinished)
{
    g_autoptr(VpProfile) profile = unfinished;
    vp_profile_finish(profile);
    return vp_selection_new(profile, NULL);
}

static void add_gap(VpProfile *profile, guint64 time_ns, guint64 period)
{
    vp_profile_add_sample(profile,
                          &(VpSample){time_ns, period, .stack = vp_profile_unsampled_stack(profile),
                                      .end = VP_WALK_UNSAMPLED});
}

/* Samples fall at a fixed period of CPU time, and the machine's speed wanders within the run too.
 */
static VpSelection *simulate(GRand *rand, Build build)
{
    guint32 stacks[FUNCTIONS];
    double costs_ns[FUNCTIONS];
    VpProfile *profile = begin_profile(build.event, stacks);
    double speed = lognormal(rand, build.machine_drift), wander = 0;
    for (int i = 0; i < FUNCTIONS; i++)
        costs_ns[i] = BUSY_NS * share_of(i) * speed * lognormal(rand, 0.01) * build.all_factor *
                      (i == 0 ? build.subject_factor : 1);

    guint32 calibration = vp_profile_add_track(profile, &(VpTrack){VP_TRACK_CALIBRATION});
    double until_sample_ns = g_rand_double(rand) * PERIOD_NS;
    for (guint64 tick_ns = TICK_NS; (double)tick_ns < build.seconds * 1e9; tick_ns += TICK_NS) {
        double now_ns = (double)tick_ns;
        wander = 0.95 * wander + 0.015 * normal(rand);
        if (tick_ns / TICK_NS % 4 == 0)
            vp_profile_add_reading(
                profile, &(VpReading){tick_ns, (gint64)(2000 * speed * exp(wander)), calibration});
        for (int i = 0; i < FUNCTIONS; i++) {
            double length_ns = costs_ns[i] * exp(wander) * lognormal(rand, build.burstiness);
            while (until_sample_ns < length_ns) {
                VpSample sample = {(guint64)(now_ns + until_sample_ns), PERIOD_NS, 1, 0, stacks[i]};
                if (now_ns < build.lost * build.seconds * 1e9)
                    add_gap(profile, sample.time_ns, PERIOD_NS);
                else
                    vp_profile_add_sample(profile, &sample);
                until_sample_ns += PERIOD_NS;
            }
            until_sample_ns -= length_ns;
            now_ns += length_ns;
        }
        if (build.short_threads > 0)
            add_gap(profile, tick_ns, (guint64)(build.short_threads * BUSY_NS));
    }
    return select_all(profile);
}

static VpDiff *compare(GRand *rand, Build old, Build new)
{
    g_autoptr(VpSelection) before = simulate(rand, old);
    g_autoptr(VpSelection) after = simulate(rand, new);
    return vp_diff_new(before, after);
}

static const VpDiffFunction *find(const VpDiff *diff, const char *name)
{
    for (guint i = 0; i < diff->functions->len; i++)
        if (g_str_equal(g_array_index(diff->functions, VpDiffFunction, i).name, name))
            return &g_array_index(diff->functions, VpDiffFunction, i);
    g_error("%s is not in the diff", name);
}

static gboolean flags_anything(const VpDiff *diff)
{
    return g_array_index(diff->functions, VpDiffFunction, 0).finding.beyond_noise;
}

static guint count_false_alarms(Build old, Build new)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    guint alarms = 0;
    for (int i = 0; i < TRIALS; i++) {
        g_autoptr(VpDiff) diff = compare(rand, old, new);
        alarms += flags_anything(diff);
    }
    g_test_message("%u of %d comparisons flagged", alarms, TRIALS);
    return alarms;
}

static void test_repeats_are_quiet(void)
{
    g_assert_cmpuint(count_false_alarms(usual, usual), <=, TRIALS / 20);
}

/* Here counting alone would explain a tenth of the variance. */
static void test_bursty_repeats_are_quiet(void)
{
    Build bursty = usual;
    bursty.burstiness = 1;
    g_assert_cmpuint(count_false_alarms(bursty, bursty), <=, TRIALS / 20);
}

static void test_lengths_may_differ(void)
{
    Build brief = usual;
    brief.seconds = 1;
    g_assert_cmpuint(count_false_alarms(brief, usual), <=, TRIALS / 20);
}

static void test_gaps_are_no_change(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    Build steady = usual;
    steady.machine_drift = 0;
    Build gapped[] = {steady, steady, steady};
    gapped[0].lost = 0.5;
    gapped[1].lost = 2;
    gapped[2].short_threads = 1;
    for (guint i = 0; i < G_N_ELEMENTS(gapped); i++) {
        g_autoptr(VpDiff) opened = compare(rand, steady, gapped[i]);
        g_autoptr(VpDiff) closed = compare(rand, gapped[i], steady);
        g_assert_false(flags_anything(opened) || flags_anything(closed));
        g_assert_cmpfloat(find(opened, VP_UNSAMPLED_LABEL)->total.after, >,
                          0.4 * opened->all.total.after);
    }
}

static void test_a_regression_shows_beside_a_gap(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    Build dearer = usual;
    dearer.subject_factor = 2;
    dearer.lost = 0.2;
    g_autoptr(VpDiff) diff = compare(rand, usual, dearer);
    g_assert_true(find(diff, SUBJECT)->finding.beyond_noise);
    g_assert_false(find(diff, "f1")->finding.beyond_noise);
}

static void test_regression_is_flagged(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    Build dearer = usual;
    dearer.subject_factor = 1.3;
    guint found = 0, blamed = 0;
    for (int i = 0; i < TRIALS; i++) {
        g_autoptr(VpDiff) diff = compare(rand, usual, dearer);
        found +=
            find(diff, SUBJECT)->finding.beyond_noise && find(diff, SUBJECT)->finding.score > 0;
        blamed += find(diff, "f1")->finding.beyond_noise;
    }
    g_test_message("found in %u of %d comparisons", found, TRIALS);
    g_assert_cmpuint(found, >=, TRIALS * 9 / 10);
    g_assert_cmpuint(blamed, ==, 0);
}

/* The machine's speed differs by 5% from run to run, and the calibration shows that. */
static void test_everything_dearer_fails(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    Build slow = usual;
    slow.all_factor = 1.2;
    for (int i = 0; i < TRIALS / 3; i++) {
        g_autoptr(VpDiff) diff = compare(rand, usual, slow);
        g_assert_cmpint(vp_diff_finding_hold(&find(diff, "main")->finding, 0.1), ==,
                        VP_GROWTH_ABOVE);
        g_assert_cmpfloat_with_epsilon(vp_change_growth(find(diff, "main")->total), 0.2, 0.03);
    }
}

/* Ten functions that run one after the other, for 1000 samples each but the subject. */
static VpSelection *run_in_phases(guint subject_samples, gboolean timed, enum vp_walk_end end)
{
    guint32 stacks[FUNCTIONS];
    VpProfile *profile = begin_profile("cpu-clock", stacks);
    for (int phase = 0; phase < 10; phase++) {
        int function = (phase + 6) % 10;
        for (guint i = 0; i < (function == 0 ? subject_samples : 1000); i++) {
            guint64 time_ns = timed ? (profile->samples.len + 1) * (guint64)PERIOD_NS : 0;
            vp_profile_add_sample(profile, &(VpSample){time_ns, PERIOD_NS, 1, 0, stacks[function],
                                                       .end = function == 1 ? end : VP_WALK_WHOLE});
        }
    }
    return select_all(profile);
}

static void test_phases_are_no_noise(void)
{
    for (int timed = FALSE; timed <= TRUE; timed++) {
        g_autoptr(VpSelection) before = run_in_phases(1000, timed, VP_WALK_WHOLE);
        g_autoptr(VpSelection) after = run_in_phases(1300, timed, VP_WALK_WHOLE);
        g_autoptr(VpDiff) diff = vp_diff_new(before, after);
        g_assert_cmpint(diff->per, ==, timed ? VP_PER_SECOND : VP_PER_SHARE);
        g_assert_cmpstr(g_array_index(diff->functions, VpDiffFunction, 0).name, ==, SUBJECT);
        g_assert_true(find(diff, SUBJECT)->finding.beyond_noise);
        g_assert_cmpfloat_with_epsilon(vp_change_growth(find(diff, SUBJECT)->total), 0.262, 0.001);
        g_assert_false(find(diff, "f1")->finding.beyond_noise);
        g_assert_cmpuint(diff->warnings->len, ==, timed);
        if (timed)
            vp_assert_contains(diff->warnings->pdata[0], "Both sides run flat out");
    }
}

static void test_new_and_vanished_functions(void)
{
    g_autoptr(VpSelection) without = run_in_phases(0, TRUE, VP_WALK_WHOLE);
    g_autoptr(VpSelection) with = run_in_phases(1000, TRUE, VP_WALK_WHOLE);
    g_autoptr(VpDiff) added = vp_diff_new(without, with);
    g_assert_true(find(added, SUBJECT)->finding.beyond_noise);
    g_assert_true(isinf(vp_change_growth(find(added, SUBJECT)->total)));
    g_autoptr(VpDiff) removed = vp_diff_new(with, without);
    g_assert_true(find(removed, SUBJECT)->finding.beyond_noise);
    g_assert_cmpfloat(vp_change_growth(find(removed, SUBJECT)->total), ==, -1);
}

static void test_warnings(void)
{
    g_autoptr(VpSelection) whole = run_in_phases(1000, TRUE, VP_WALK_WHOLE);
    g_autoptr(VpSelection) cut = run_in_phases(1000, TRUE, VP_WALK_NO_RULE);
    g_autoptr(VpDiff) by_stacks = vp_diff_new(whole, cut);
    vp_assert_contains(by_stacks->warnings->pdata[1], "0.0% unfinished before, 10.0% after");

    g_autoptr(GRand) rand = vp_test_rand_new();
    Build cycles = usual;
    cycles.event = "cpu-cycles";
    g_autoptr(VpDiff) by_events = compare(rand, usual, cycles);
    g_assert_cmpint(by_events->per, ==, VP_PER_SHARE);
    vp_assert_contains(by_events->warnings->pdata[0], "cpu-clock before, cpu-cycles after");

    Build respelled = usual;
    respelled.event = "cycles:ppp";
    g_autoptr(VpDiff) by_spelling = compare(rand, cycles, respelled);
    g_assert_cmpint(by_spelling->per, ==, VP_PER_SECOND);
}

static void test_nodes(void)
{
    g_autoptr(VpSelection) before = run_in_phases(1000, FALSE, VP_WALK_WHOLE);
    g_autoptr(VpSelection) after = run_in_phases(2000, FALSE, VP_WALK_WHOLE);
    g_autoptr(VpDiff) diff = vp_diff_new(before, after);
    for (guint variant = 0; variant < 8; variant++) {
        g_autoptr(VpCallTree) tree = vp_call_tree_new(variant & 4 ? before : after, variant & 3);
        g_autofree VpDiffNode *nodes = vp_diff_nodes(diff, tree);
        guint32 node = 0;
        while (!g_str_equal(vp_call_tree_node_name(tree, node), SUBJECT))
            g_assert_cmpuint(++node, <, tree->node_count);
        g_assert_cmpfloat_with_epsilon(nodes[node].total.before, 0.1, 1e-9);
        g_assert_cmpfloat_with_epsilon(nodes[node].total.after, 2.0 / 11, 1e-9);
        g_assert_true(nodes[node].beyond_noise);
        g_assert_false(nodes[0].beyond_noise);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/diff/repeats-are-quiet", test_repeats_are_quiet);
    g_test_add_func("/diff/bursty-repeats-are-quiet", test_bursty_repeats_are_quiet);
    g_test_add_func("/diff/lengths-may-differ", test_lengths_may_differ);
    g_test_add_func("/diff/gaps-are-no-change", test_gaps_are_no_change);
    g_test_add_func("/diff/a-regression-shows-beside-a-gap", test_a_regression_shows_beside_a_gap);
    g_test_add_func("/diff/regression-is-flagged", test_regression_is_flagged);
    g_test_add_func("/diff/everything-dearer-fails", test_everything_dearer_fails);
    g_test_add_func("/diff/phases-are-no-noise", test_phases_are_no_noise);
    g_test_add_func("/diff/new-and-vanished-functions", test_new_and_vanished_functions);
    g_test_add_func("/diff/warnings", test_warnings);
    g_test_add_func("/diff/nodes", test_nodes);
    return g_test_run();
}
