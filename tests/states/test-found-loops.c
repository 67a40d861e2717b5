/* Seeded loops of every kind of pacing, which know their own turns and what held them up. */
#include "vp-loops.h"
#include "vp-test-script.h"
#include "vp-zone-stats.h"

#include <math.h>

#define IDLE "start;loop+1;libc:wait;kernel:schedule"

typedef enum {
    CATCHES_UP, /* absolute sleeps */
    NEXT_SLOT,
    AFRESH,
    REMAINDER, /* a relative sleep for what is left of the period, if any */
    FIXED,
    TIMER,
    QUEUE, /* a device that keeps what was not read */
    SIGNALLED,
    PACING_COUNT
} Pacing;

typedef enum {
    HEALTHY,
    CODE,
    LOCK,
    READ,
    NAP,
    STARVED,
    TROUBLE_COUNT
} Trouble;

typedef struct {
    double from_ms, to_ms;
} Incident;

typedef struct {
    GRand *rand;
    VpActor *actor, *hog;
    Pacing pacing;
    double period_ms, work_ms;
    gboolean knows_deadlines;
    guint inner_waits;
    double due_ms;
    guint turns;
    VP_TABLE(Incident) incidents;
} Loop;

static double about(Loop *loop, double value, double part)
{
    return value * g_rand_double_range(loop->rand, 1 - part, 1 + part);
}

static double plant(Loop *loop, double from_ms, double periods)
{
    double length_ms = periods * loop->period_ms * g_rand_double_range(loop->rand, 1.3, 4);
    vp_table_add(loop->incidents, ((Incident){from_ms, from_ms + length_ms}));
    return length_ms;
}

static void work(Loop *loop, Trouble trouble)
{
    VpActor *actor = loop->actor;
    loop->turns++;
    vp_actor_run(actor, about(loop, 0.4 * loop->work_ms, 0.1), "start;loop+2;sense");
    for (guint i = 0; i < loop->inner_waits; i++) {
        vp_actor_sleep(actor, loop->period_ms / 40, "start;loop+2;sense;libc:wait;kernel:schedule");
        vp_actor_run(actor, 0.01, "start;loop+2;sense");
    }
    double length_ms = trouble != HEALTHY && trouble != STARVED ? plant(loop, actor->now_ms, 1) : 0;
    if (trouble == CODE)
        vp_actor_run(actor, length_ms, "start;loop+3;compact");
    else if (trouble == LOCK)
        vp_actor_wait(actor, length_ms, "start;loop+3;read_map;libc:lock", VP_REASON_MUTEX);
    else if (trouble == READ)
        vp_actor_wait(actor, length_ms, "start;loop+3;ask;libc:read", VP_REASON_PIPE, "read");
    else if (trouble == NAP)
        vp_actor_sleep(actor, length_ms, "start;loop+3;back_off;libc:wait;kernel:schedule");
    vp_actor_run(actor, about(loop, 0.6 * loop->work_ms, 0.1), "start;loop+4;plan");
}

static void move_deadline(Loop *loop, double began_ms)
{
    double now_ms = loop->actor->now_ms, period_ms = loop->period_ms;
    double behind = floor((now_ms - loop->due_ms) / period_ms);
    loop->due_ms += period_ms;
    if (loop->pacing == NEXT_SLOT)
        loop->due_ms += MAX(behind, 0) * period_ms;
    else if (loop->pacing == AFRESH)
        loop->due_ms = MAX(loop->due_ms, now_ms);
    else if (loop->pacing == REMAINDER)
        loop->due_ms = began_ms + period_ms;
    else if (loop->pacing == FIXED)
        loop->due_ms = now_ms + period_ms - loop->work_ms;
    else if (loop->pacing == TIMER || loop->pacing == SIGNALLED)
        loop->due_ms += MAX(behind - 1, 0) * period_ms;
}

static void rest(Loop *loop, Trouble trouble, const char *stack)
{
    static const enum vp_reason_kind KINDS[PACING_COUNT] = {
        VP_REASON_SLEEP_UNTIL, VP_REASON_SLEEP_UNTIL, VP_REASON_SLEEP_UNTIL, VP_REASON_SLEEP,
        VP_REASON_SLEEP,       VP_REASON_TIMER,       VP_REASON_DEVICE,      VP_REASON_CONDITION};
    double woken_ms = loop->due_ms + (loop->pacing >= QUEUE ? about(loop, 0.05, 1) : 0);
    if (woken_ms <= loop->actor->now_ms)
        return;
    VpScriptWait wait = {KINDS[loop->pacing], .ready_ms = about(loop, 0.05, 0.8)};
    if (trouble == STARVED) {
        wait.ready_ms = plant(loop, woken_ms, 1);
        wait.rival = loop->hog;
    }
    double length_ms = woken_ms - loop->actor->now_ms;
    if (loop->knows_deadlines && loop->pacing <= TIMER) {
        wait.flags = VP_PAUSE_TIMED_OUT;
    } else {
        length_ms += wait.ready_ms;
        wait.doubt_ms = trouble == STARVED ? wait.ready_ms + loop->period_ms / 4 : 0;
        wait.ready_ms = 0;
    }
    vp_actor_wait_as(loop->actor, length_ms, stack, wait);
}

/* One turn in `every` has the trouble, once the loop has rested again. */
static void run(Loop *loop, guint turns, Trouble trouble, int every)
{
    gboolean was_calm = TRUE;
    for (guint i = 0; i < turns; i++) {
        gboolean strikes = i > 2 && i + 30 < turns && loop->due_ms > loop->actor->now_ms + 0.1 &&
                           g_rand_int_range(loop->rand, 0, every) == 0;
        /* Only a deadline tells when a wait that follows an overrun was to end. */
        strikes &=
            trouble != STARVED || was_calm || (loop->knows_deadlines && loop->pacing <= TIMER);
        was_calm = !strikes && (was_calm || loop->due_ms > loop->actor->now_ms + 0.1);
        rest(loop, strikes ? trouble : HEALTHY, IDLE);
        double began_ms = loop->actor->now_ms;
        work(loop, strikes ? trouble : HEALTHY);
        move_deadline(loop, began_ms);
    }
    rest(loop, HEALTHY, IDLE);
}

static Loop begin_loop(VpScript *script, GRand *rand, Pacing pacing, double period_ms, double load)
{
    Loop loop = {rand,
                 vp_script_thread(script, "program"),
                 vp_script_stranger(script, "hog"),
                 pacing,
                 period_ms,
                 load * period_ms,
                 TRUE,
                 .due_ms = 10 * period_ms};
    vp_actor_run(loop.actor, 0.1, "start;loop");
    vp_actor_rename(loop.actor, "motor");
    vp_actor_run(loop.actor, 9.5 * period_ms, "start;loop;set_up");
    return loop;
}

typedef struct {
    guint ticks, late, missed;
} Counts;

static Counts count(const VpProfile *profile)
{
    Counts counts = {profile->zones.len};
    for (guint32 i = 0; i < profile->zones.len; i++) {
        counts.late += vp_profile_zone_is_late(profile, &profile->zones.at[i]);
        counts.missed += vp_profile_zone_beat(profile, &profile->zones.at[i]).missed;
    }
    return counts;
}

static void check_period(const VpProfile *profile, guint loop, double period_ms)
{
    g_assert_cmpuint(profile->loops.len, >, loop);
    g_assert_cmpfloat_with_epsilon(profile->loops.at[loop].period_ns / 1e6, period_ms,
                                   0.1 * period_ms);
}

static void check_late_ticks(const VpProfile *profile, const Loop *loop)
{
    g_assert_cmpuint(count(profile).late, ==, loop->incidents.len);
    const Incident *incident = loop->incidents.at;
    for (guint32 i = 0; i < profile->zones.len; i++) {
        if (!vp_profile_zone_is_late(profile, &profile->zones.at[i]))
            continue;
        VpInterval reach = vp_profile_zone_reach(profile, &profile->zones.at[i]);
        double held_ms = vp_interval_overlap(reach, vp_script_ns(incident->from_ms),
                                             vp_script_ns(incident->to_ms)) /
                         1e6;
        g_assert_cmpfloat(held_ms, >, 0.85 * (incident->to_ms - incident->from_ms));
        g_assert_cmpfloat((reach.to_ns - reach.from_ns) / 1e6 - held_ms, <,
                          2.5 * loop->work_ms + loop->period_ms / 4);
        incident++;
    }
}

static void check_planted(guint32 seed, Pacing pacing, Trouble trouble, int every)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
    VpScript *script = vp_script_new();
    double period_ms = g_rand_double_range(rand, 5, 20);
    Loop loop = begin_loop(script, rand, pacing, period_ms, g_rand_double_range(rand, 0.08, 0.6));
    loop.knows_deadlines = every < 5 || g_rand_boolean(rand);
    loop.inner_waits = pacing == FIXED ? 0 : (guint)g_rand_int_range(rand, 0, 4);
    g_test_message("seed %u, pacing %d, trouble %d: %.2f of %.2f ms, deadlines %d, %u inner waits",
                   seed, pacing, trouble, loop.work_ms, period_ms, loop.knows_deadlines,
                   loop.inner_waits);
    run(&loop, 150, trouble, every);
    double due = (loop.actor->now_ms - 10 * period_ms) / period_ms;
    g_autoptr(VpProfile) profile = vp_script_finish(script);
    g_assert_cmpuint(profile->loops.len, ==, 1);
    g_assert_cmpstr(profile->zone_kinds.at[profile->loops.at[0].kind].name, ==, "motor");
    check_period(profile, 0, period_ms);
    check_late_ticks(profile, &loop);
    Counts counts = count(profile);
    g_assert_cmpfloat_with_epsilon((double)counts.ticks, loop.turns, 1.5 + 0.3 * counts.late);
    g_assert_cmpfloat_with_epsilon((double)counts.missed, due - loop.turns, 3 + 0.6 * counts.late);
    g_free(loop.incidents.at);
}

static void test_planted(gconstpointer data)
{
    Pacing pacing = GPOINTER_TO_UINT(data);
    for (guint32 seed = 0; seed < 36; seed++)
        check_planted(seed * PACING_COUNT + pacing, pacing, seed % TROUBLE_COUNT, 12);
}

static void test_mostly_late(void)
{
    for (guint32 seed = 0; seed < 36; seed++)
        check_planted(seed, seed % (TIMER + 1), (Trouble[]){CODE, LOCK, STARVED}[seed / 6 % 3], 2);
}

int main(int argc, char **argv)
{
    static const char *const NAMES[PACING_COUNT] = {
        "catches-up", "next-slot", "afresh", "remainder", "fixed", "timer", "queue", "signalled"};
    g_test_init(&argc, &argv, NULL);
    for (guint pacing = 0; pacing < PACING_COUNT; pacing++) {
        g_autofree char *path = g_strconcat("/found-loops/planted/", NAMES[pacing], NULL);
        g_test_add_data_func(path, GUINT_TO_POINTER(pacing), test_planted);
    }
    g_test_add_func("/found-loops/mostly-late", test_mostly_late);
    return g_test_run();
}
