/* When and where the recorder samples: its periods, threads or cores, and storms. */
#include "vp-period.h"
#include "vp-reach.h"
#include "vp-storm.h"
#include "vp-test.h"
#include "vp-time.h"

enum {
    BINS = 10,
    TURNS = 3000,
};

/* The largest error of a tenth of a loop's turn, as a part of its true share. */
static double worst_error(double turn_ns, double work_ns, const uint64_t *periods_ns, int count)
{
    double bins[BINS] = {0}, samples = 0, worst = 0;
    for (int i = 0; i < count; i++) {
        for (uint64_t time = periods_ns[i]; (double)time < TURNS * turn_ns; time += periods_ns[i]) {
            double phase = (double)time - turn_ns * (double)(uint64_t)((double)time / turn_ns);
            if (phase < work_ns) {
                bins[(int)(MAX(phase, 0) / work_ns * BINS)]++;
                samples++;
            }
        }
    }
    for (int bin = 0; bin < BINS; bin++)
        worst = MAX(worst, ABS(bins[bin] * BINS / samples - 1));
    return worst;
}

static void test_periods_keep_no_step(void)
{
    const double turns_ms[] = {1, 2, 2.5, 4, 5, 8, 10, 1000.0 / 60, 20, 33, 1000.0 / 30};
    const uint64_t frequencies[] = {500, 1000, 2000, 4000, 5000};
    g_assert_cmpfloat(worst_error(5e6, 1e6, &(uint64_t){250000}, 1), >, 0.9);
    for (gsize i = 0; i < G_N_ELEMENTS(frequencies); i++) {
        struct vp_period period = vp_period_for(frequencies[i]);
        for (gsize j = 0; j < G_N_ELEMENTS(turns_ms); j++) {
            double turn_ns = turns_ms[j] * 1e6,
                   work_ns = MIN(turn_ns, 4e9 / (double)frequencies[i]);
            g_assert_cmpfloat(worst_error(turn_ns, work_ns, &period.single_ns, 1), <, 0.1);
            g_assert_cmpfloat(worst_error(turn_ns, work_ns, period.parts_ns, VP_CLOCK_PARTS), <,
                              0.1);
        }
    }
}

static void test_rates_are_near_the_one_asked_for(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < 200; round++) {
        uint64_t frequency =
            (uint64_t)g_rand_int_range(rand, 1, 2 << g_rand_int_range(rand, 0, 16));
        struct vp_period period = vp_period_for(frequency);
        double samples_a_second = 0;
        for (int i = 0; i < VP_CLOCK_PARTS; i++)
            samples_a_second += 1e9 / (double)period.parts_ns[i];
        g_assert_cmpfloat_with_epsilon(samples_a_second * (double)period.joint_ns, 1e9, 1e5);
        g_assert_cmpfloat_with_epsilon(samples_a_second / (double)frequency, 0.995, 0.005);
        g_assert_cmpfloat_with_epsilon(1e9 / (double)period.single_ns / (double)frequency, 0.995,
                                       0.005);
    }
}

/* Lets time pass at 4000 samples a second. Returns for how much of it the cores were sampled. */
static double seconds_by_cores(struct vp_reach *reach, struct vp_reach_facts *facts, int seconds,
                               double ends_a_second)
{
    double by_cores = 0, ends = (double)facts->ended_threads;
    for (int step = 0; step < 40 * seconds; step++) {
        facts->now += VP_SECOND / 40;
        facts->samples += 100;
        facts->ended_threads = (uint64_t)(ends += ends_a_second / 40);
        bool before = reach->by_cores, changed = vp_reach_update(reach, facts);
        g_assert_true(changed == (before != reach->by_cores));
        by_cores += reach->by_cores ? 0.025 : 0;
    }
    return by_cores;
}

static void test_cores_only_while_needed(void)
{
    struct vp_reach reach = {.by_cores = true};
    struct vp_reach_facts facts = {0};
    g_assert_cmpfloat_with_epsilon(seconds_by_cores(&reach, &facts, 3, 100), 3, 0.01);
    g_assert_cmpfloat_with_epsilon(seconds_by_cores(&reach, &facts, 60, 1), 1, 0.1);
    g_assert_cmpfloat_with_epsilon(seconds_by_cores(&reach, &facts, 1, 1000), 1, 0.01);
    g_assert_cmpfloat_with_epsilon(seconds_by_cores(&reach, &facts, 60, 0), 60, 0.01);

    reach = (struct vp_reach){.by_cores = true};
    facts = (struct vp_reach_facts){.is_crowd = true};
    g_assert_cmpfloat_with_epsilon(seconds_by_cores(&reach, &facts, 5, 0), 5, 0.01);

    reach = (struct vp_reach){.by_cores = true};
    facts = (struct vp_reach_facts){.threads = 160};
    g_assert_cmpfloat_with_epsilon(seconds_by_cores(&reach, &facts, 5, 0), 3, 0.1);
}

/* The milliseconds until there is that news, or -1. The loads are in percent of the limit. */
static int time_to_news(struct vp_storm *storm, uint64_t *now, unsigned followed, unsigned other,
                        enum vp_storm_news wanted)
{
    for (int time = 10; time <= 10000; time += 10) {
        enum vp_storm_news news =
            vp_storm_update(storm, *now += 10 * VP_MILLISECOND, storm->limit / 10000 * followed,
                            storm->limit / 10000 * other);
        if (news != VP_STORM_NO_NEWS) {
            g_assert_cmpint(news, ==, wanted);
            return time;
        }
    }
    return -1;
}

static void test_storms_come_and_go(void)
{
    struct vp_storm storm = {.limit = 30000};
    uint64_t now = VP_SECOND;
    g_assert_cmpint(time_to_news(&storm, &now, 99, 0, VP_STORM_TOO_MUCH), ==, -1);
    g_assert_cmpint(time_to_news(&storm, &now, 200, 0, VP_STORM_TOO_MUCH), ==, 170);
    g_assert_cmpint(time_to_news(&storm, &now, 10, 900, VP_STORM_OVER), ==, -1);
    g_assert_cmpint(time_to_news(&storm, &now, 500, 900, VP_STORM_TOO_MUCH), ==, 50);
    g_assert_cmpint(time_to_news(&storm, &now, 10, 60, VP_STORM_OVER), ==, 400);

    /* One that comes straight back is given longer, and one after a long calm is not. */
    g_assert_cmpint(time_to_news(&storm, &now, 1200, 0, VP_STORM_TOO_MUCH), ==, 20);
    g_assert_cmpint(time_to_news(&storm, &now, 0, 0, VP_STORM_OVER), ==, 800);
    g_assert_cmpint(time_to_news(&storm, &now, 50, 0, VP_STORM_TOO_MUCH), ==, -1);
    g_assert_cmpint(time_to_news(&storm, &now, 1200, 0, VP_STORM_TOO_MUCH), ==, 20);
    g_assert_cmpint(time_to_news(&storm, &now, 0, 0, VP_STORM_OVER), ==, 400);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/period/keeps-no-step", test_periods_keep_no_step);
    g_test_add_func("/period/near-the-rate", test_rates_are_near_the_one_asked_for);
    g_test_add_func("/reach/cores-only-while-needed", test_cores_only_while_needed);
    g_test_add_func("/storm/comes-and-goes", test_storms_come_and_go);
    return g_test_run();
}
