/* Threads that switch often, and too often. A spinner keeps the robot's clock counting. */
#include "scenarios.h"

#include "vp-states.h"

#define MS 1e6
#define SPINNER "./switcher spin \"$SCRATCH\"/spins"

/* Runs `program` under the recorder, and sets the numbers that it printed. */
static Recording *record_beside(const char *other, const char *program, double *numbers, int count)
{
    Recording *recording = recording_run(
        SPINNER " >&2 & spinner=$!; %s >&2 & other=$!; $RECORDER record --off-cpu " CLOCK
                " -- ./switcher %s; kill $spinner $other 2>/dev/null; wait",
        other, program);
    recording_finish(recording, 0);
    char *text = strstr(recording_errors(recording), "truth ") + strlen("truth ");
    for (int i = 0; i < count; i++)
        numbers[i] = g_ascii_strtod(text, &text);
    return recording;
}

static VpInterval storm_of(const VpProfile *profile)
{
    VpInterval storm = {G_MAXUINT64, 0};
    for (guint32 i = 0; i < profile->losses.len; i++) {
        const VpLoss *loss = &profile->losses.at[i];
        if (loss->kind == VP_LOSS_STATES)
            storm = (VpInterval){MIN(storm.from_ns, loss->from_ns), MAX(storm.to_ns, loss->to_ns)};
    }
    return storm;
}

/* In the states whose bits are set. */
static double time_in(const VpProfile *profile, const char *name, guint states, VpInterval time)
{
    guint32 thread = 0;
    while (!g_str_equal(profile->threads.at[thread].name, name))
        g_assert_cmpuint(++thread, <, profile->threads.len);
    VpSpells spells = vp_states_spells(profile, thread, time);
    double sum = 0;
    for (const VpSpell *spell = spells.at; spell < spells.at + spells.len; spell++)
        if (states >> spell->state & 1)
            sum += (double)vp_interval_overlap(time, spell->from_ns, spell->to_ns);
    return sum;
}

static double share_known(const VpProfile *profile, const char *name, VpInterval time)
{
    return time_in(profile, name, ~0U, time) / (double)(time.to_ns - time.from_ns);
}

static double waited_ms(const VpProfile *profile, const char *function)
{
    return (double)tally(profile, (Query){"off-cpu", .function = function}).period / MS;
}

/* A preempted nap has two waits. */
static void check_twins(const VpProfile *profile, const double *naps)
{
    const char *functions[] = {"first_twin", "second_twin"};
    for (int i = 0; i < 2; i++) {
        double count = (double)count_samples(profile, "off-cpu", .function = functions[i],
                                             .end_plus_one = WHOLE);
        g_assert_cmpfloat(count, >=, naps[i]);
        g_assert_cmpfloat(count, <=, naps[i] * 1.05);
    }
}

static void test_twin_waits(void)
{
    double naps[2];
    g_autoptr(Recording) recording = record_beside("true", "twins 300", naps, 2);
    const VpProfile *profile = recording_finish(recording, 0);
    check_twins(profile, naps);
    g_assert_cmpuint(count_losses(profile, VP_LOSS_STATES), ==, 0);
    g_assert_false(profile->events.at[1].flags & VP_EVENT_ESTIMATED);
}

static void test_storm_in_target(void)
{
    enum {
        TICKS,
        RESTED_MS,
        WAITED_MS,
        COUNT
    };
    double truth[COUNT];
    g_autoptr(Recording) recording = record_beside("true", "phases 0.2 1.5 0.7", truth, COUNT);
    const VpProfile *profile = recording_finish(recording, 0);
    notice(profile, "switch-storm");
    g_assert_true(profile->events.at[1].flags & VP_EVENT_ESTIMATED);
    g_assert_cmpuint(count_losses(profile, VP_LOSS_RING), ==, 0);

    /* It is noticed soon, and from then on takes few samples. */
    VpInterval storm = storm_of(profile);
    g_assert_cmpfloat((double)(storm.from_ns - profile->start_ns), >, 200 * MS);
    g_assert_cmpfloat((double)(storm.from_ns - profile->start_ns), <, 600 * MS);
    g_assert_cmpuint(count_samples(profile, "off-cpu", .thread = "pinger"), <, 2000);
    g_assert_cmpfloat(share_known(profile, "pinger", storm), ==, 0);

    /* One switch in three hundred is for a rest, which takes most of the time. */
    g_assert_cmpfloat_with_epsilon(waited_ms(profile, "ping") / truth[WAITED_MS], 1, 0.1);
    g_assert_cmpfloat_with_epsilon(waited_ms(profile, "rest") / truth[RESTED_MS], 1, 0.2);

    g_assert_cmpfloat(share_known(profile, "calm", storm), >, 0.99);
    g_assert_cmpfloat_with_epsilon(time_in(profile, "calm", 1 << VP_STATE_RUNNING, VP_ALL_TIME) /
                                       MS / truth[TICKS],
                                   2.1, 0.15);
    g_assert_cmpfloat(count_samples(profile, "off-cpu", .function = "calm_nap"), >=, truth[TICKS]);

    VpInterval after = {storm.to_ns, (guint64)((double)storm.to_ns + 100 * MS)};
    g_assert_cmpuint(after.to_ns, <, profile->end_ns);
    g_assert_cmpfloat(share_known(profile, "ponger", after), >, 0.99);
    g_assert_cmpfloat(share_known(profile, "calm", after), >, 0.99);
}

/* The stranger never rests. With rests it would stay within what the recorder can follow. */
static void test_storm_in_stranger(void)
{
    double naps[2];
    g_autoptr(Recording) recording =
        record_beside("./switcher measure storm \"$SCRATCH\"/spins 100", "twins 400", naps, 2);
    const VpProfile *profile = recording_finish(recording, 0);
    notice(profile, "switch-storm");
    VpInterval storm = storm_of(profile);
    g_assert_cmpfloat((double)(storm.from_ns - profile->start_ns), <, 300 * MS);
    g_assert_cmpuint(storm.to_ns, >=, profile->end_ns);
    g_assert_cmpuint(profile->turns.len, <, 10000);
    check_twins(profile, naps);
}

static void test_samples_lost(void)
{
    g_autoptr(Recording) recording = recording_run("$RECORDER record --off-cpu -e cpu-clock:u -f "
                                                   "4000 --cpu-ceiling=100 -- ./switcher hog 0.25");
    const VpProfile *profile = recording_finish(recording, 0);
    g_assert_cmpuint(count_losses(profile, VP_LOSS_RING), >, 0);
    for (guint32 i = 0; i < profile->losses.len; i++) {
        const VpLoss *loss = &profile->losses.at[i];
        if (loss->kind == VP_LOSS_RING)
            g_assert_cmpfloat(
                share_known(profile, "calm", (VpInterval){loss->from_ns, loss->to_ns}), ==, 1);
    }
}

/* Most of these faults are over before the recorder can look. Linux 3.18 has no userfaultfd. */
static void test_faults_without_chains(void)
{
    double faults;
    g_autoptr(Recording) recording =
        record_beside("RECORDER=$PLAIN; true", "faults 60", &faults, 1);
    const VpProfile *profile = recording_finish(recording, 0);
    notice(profile, "wait-chains");
    guint found = 0, elsewhere = 0;
    for (guint32 i = 0; i < profile->pauses.len; i++) {
        const VpPause *pause = &profile->pauses.at[i];
        if (profile->reasons.at[pause->reason].kind == VP_REASON_PAGE_FAULT &&
            pause->from_ns > profile->start_ns + 1000 * (guint64)MS)
            *(g_str_equal(profile->threads.at[pause->thread].name, "toucher") ? &found
                                                                              : &elsewhere) += 1;
    }
    g_test_message("%u of %.0f faults", found, faults);
    g_assert_cmpfloat(faults, >=, 50);
    g_assert_cmpfloat(found, >=, 0.6 * faults);
    g_assert_cmpuint(elsewhere, <=, 2);
}

static void test_calls_without_chains(void)
{
    static const char *const CALLERS[] = {"ioctl", "select", "openat", "msync"};
    double tee_ms;
    g_autoptr(Recording) recording = record_beside("true", "guises 0.3", &tee_ms, 1);
    const VpProfile *profile = recording_finish(recording, 0);
    notice(profile, "wait-chains");
    for (size_t i = 0; i < G_N_ELEMENTS(CALLERS); i++) {
        double ready = time_in(profile, CALLERS[i], 1 << VP_STATE_READY, VP_ALL_TIME);
        double blocked = time_in(profile, CALLERS[i], 1 << VP_STATE_BLOCKED, VP_ALL_TIME);
        g_test_message("%s: %.1f ms ready, %.1f blocked", CALLERS[i], ready / MS, blocked / MS);
        g_assert_cmpfloat(blocked, <, 0.05 * ready);
    }
    g_assert_cmpfloat_with_epsilon(
        time_in(profile, "tee", 1 << VP_STATE_BLOCKED, VP_ALL_TIME) / MS / tee_ms, 1, 0.1);
}

void add_storm_tests(void)
{
    machine_add_test("/storms/twin-waits", test_twin_waits);
    machine_add_test("/storms/samples-lost", test_samples_lost);
    machine_add_test("/storms/faults-without-chains", test_faults_without_chains);
    machine_add_test("/storms/calls-without-chains", test_calls_without_chains);
    machine_add_test("/storms/in-target", test_storm_in_target);
    machine_add_test("/storms/in-stranger", test_storm_in_stranger);
}
