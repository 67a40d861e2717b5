/* What makes the idle wait hard to tell, how loops begin and end, and what is no loop. */
#include "vp-diff.h"
#include "vp-explain.h"
#include "vp-late-ticks.h"
#include "vp-limit.h"
#include "vp-loops.h"
#include "vp-test-script.h"
#include "vp-test.h"

#include <math.h>

#define SLEEP "start;loop+1;libc:sleep"
#define POLL "start;loop+1;libc:poll"
#define WORK "start;loop+2;work"

typedef struct {
    VpScript *script;
    VpActor *actor;
    GRand *rand;
    VpProfile *profile;
} Scene;

static void set_up(Scene *scene, gconstpointer unused)
{
    *scene = (Scene){vp_script_new(), .rand = g_rand_new_with_seed(15)};
    scene->actor = vp_script_thread(scene->script, "motor");
}

static void tear_down(Scene *scene, gconstpointer unused)
{
    g_rand_free(scene->rand);
    g_clear_pointer(&scene->profile, vp_profile_unref);
}

static double between(Scene *scene, double least, double most)
{
    return g_rand_double_range(scene->rand, least, most);
}

static double at_random(Scene *scene, double mean)
{
    return -mean * log(between(scene, 1e-9, 1));
}

static void work(Scene *scene, double length_ms)
{
    vp_actor_run(scene->actor, length_ms * between(scene, 0.8, 1.2), WORK);
}

static double next_slot(const Scene *scene, double period_ms)
{
    return (floor(scene->actor->now_ms / period_ms) + 1) * period_ms;
}

static void tick(Scene *scene, guint count, double period_ms)
{
    for (guint i = 0; i < count; i++) {
        vp_actor_sleep_until(scene->actor, next_slot(scene, period_ms), SLEEP);
        work(scene, 1);
    }
}

static void poll_until(Scene *scene, double time_ms, guint32 flags)
{
    if (time_ms > scene->actor->now_ms)
        vp_actor_wait(scene->actor, time_ms - scene->actor->now_ms, POLL, VP_REASON_POLL,
                      .flags = flags);
}

static guint count_late(const VpProfile *profile)
{
    guint late = 0;
    for (guint32 i = 0; i < profile->zones.len; i++)
        late += vp_profile_zone_is_late(profile, &profile->zones.at[i]);
    return late;
}

static void expect_loop(Scene *scene, double period_ms, double ticks, guint late)
{
    const VpProfile *profile = scene->profile = vp_script_finish(scene->script);
    g_assert_cmpuint(profile->loops.len, ==, 1);
    g_assert_cmpfloat_with_epsilon(profile->loops.at[0].period_ns / 1e6, period_ms, period_ms / 10);
    g_assert_cmpfloat_with_epsilon((double)profile->loops.at[0].count, ticks, 1.5 + ticks / 50);
    g_assert_cmpuint(count_late(profile), ==, late);
}

static void expect_none(Scene *scene)
{
    g_autoptr(VpProfile) profile = vp_script_finish(scene->script);
    g_assert_cmpuint(profile->loops.len, ==, 0);
    scene->script = vp_script_new();
    scene->actor = vp_script_thread(scene->script, "motor");
}

static double idle_ms(const VpProfile *profile)
{
    double sum = 0;
    for (const VpSpell *spell = profile->spells.at;
         spell < profile->spells.at + profile->spells.len; spell++)
        sum += vp_spell_is_idle(profile, spell) ? (spell->to_ns - spell->from_ns) / 1e6 : 0;
    return sum;
}

static void test_longer_inner_wait(Scene *scene, gconstpointer unused)
{
    for (guint i = 0; i < 100; i++) {
        poll_until(scene, next_slot(scene, 10) + between(scene, 0, 0.05), 0);
        work(scene, 1);
        vp_actor_sleep(scene->actor, 6, "start;loop+3;settle;libc:sleep");
        work(scene, 1);
    }
    expect_loop(scene, 10, 100, 0);
    g_assert_cmpfloat_with_epsilon(idle_ms(scene->profile), 208, 10);
}

/* Once, the thread leaves its core again on its way out of the short sleep. */
static void test_two_sleeps(Scene *scene, gconstpointer unused)
{
    for (guint i = 0; i < 80; i++) {
        vp_actor_sleep(scene->actor, 37, SLEEP);
        work(scene, 1);
        vp_actor_sleep(scene->actor, 3, "start;loop+3;settle;libc:sleep");
        vp_actor_run(scene->actor, 0.01, "start;loop+3;settle;libc:sleep");
        if (i == 40)
            vp_actor_wait(scene->actor, 0.1, "start;loop+3;settle;libc:sleep", VP_REASON_SLEEP);
        work(scene, 1);
    }
    expect_loop(scene, 42, 80, 0);
    g_assert_cmpfloat_with_epsilon(idle_ms(scene->profile), 80 * 37, 1);
}

static void test_inner_loop(Scene *scene, gconstpointer unused)
{
    for (guint i = 0; i < 50; i++) {
        vp_actor_sleep(scene->actor, 10, SLEEP);
        for (guint k = 0; k < 20; k++) {
            vp_actor_run(scene->actor, between(scene, 0.04, 0.06), "start;loop+3;step");
            vp_actor_sleep(scene->actor, 1, "start;loop+3;step;libc:sleep");
        }
        work(scene, 1);
    }
    expect_loop(scene, 32, 50, 0);
}

static void test_regular_nap(Scene *scene, gconstpointer stack)
{
    for (guint i = 1; i <= 105; i++) {
        vp_actor_sleep(scene->actor, 9, SLEEP);
        work(scene, 1);
        if (i % 10 == 0)
            vp_actor_sleep(scene->actor, 40, stack);
        work(scene, 0.1);
    }
    expect_loop(scene, 10, 105, 10);
}

static void test_unrolled(Scene *scene, gconstpointer unused)
{
    for (guint i = 0; i < 100; i++) {
        vp_actor_sleep(scene->actor, 9, i % 2 ? SLEEP : "start;loop+7;libc:sleep");
        work(scene, 1);
    }
    expect_loop(scene, 10, 100, 0);
}

/* The path of a late tick ends in a copy of the call, and some stacks are cut short or missing. */
static void test_other_stacks(Scene *scene, gconstpointer unused)
{
    const char *const stacks[] = {SLEEP, SLEEP, "?;libc:sleep", SLEEP, "?"};
    for (guint i = 0; i < 100; i++) {
        vp_actor_sleep_until(scene->actor, next_slot(scene, 10),
                             i % 20 == 11 ? "start;loop+7;libc:sleep"
                                          : stacks[g_rand_int(scene->rand) % 5]);
        work(scene, 1);
        if (i % 20 == 10)
            vp_actor_run(scene->actor, 22, "start;loop+3;compact");
    }
    expect_loop(scene, 10, 100, 5);
    for (guint32 i = 0; i < scene->profile->zones.len; i++)
        g_assert_cmpuint(scene->profile->zones.at[i].duration_ns, <, 24e6);
}

static void test_pieces(Scene *scene, gconstpointer flags)
{
    for (guint i = 0; i < 300; i++) {
        double due_ms = next_slot(scene, 10), stray_ms;
        while ((stray_ms = scene->actor->now_ms + at_random(scene, 6)) < due_ms - 0.1) {
            poll_until(scene, stray_ms, 0);
            vp_actor_run(scene->actor, 0.05, "start;loop+3;serve");
        }
        poll_until(scene, due_ms + between(scene, 0, 0.03), GPOINTER_TO_UINT(flags));
        work(scene, 1);
        if (i % 50 == 25)
            vp_actor_run(scene->actor, 22, "start;loop+4;compact");
    }
    scene->profile = vp_script_finish(scene->script);
    g_assert_cmpuint(scene->profile->loops.len, ==, 1);
    g_assert_cmpfloat_with_epsilon(scene->profile->loops.at[0].period_ns / 1e6, 10, 0.1);
    g_assert_cmpfloat_with_epsilon((double)scene->profile->zones.len, 300, flags ? 2 : 45);
    g_assert_cmpuint(count_late(scene->profile), ==, 6);
}

static void test_terminal(Scene *scene, gconstpointer unused)
{
    for (guint i = 0; i < 200; i++) {
        poll_until(scene, next_slot(scene, 10), 0);
        vp_actor_run(scene->actor, 0.01, POLL);
        if (g_rand_boolean(scene->rand))
            poll_until(scene, scene->actor->now_ms + between(scene, 0.02, 0.5), 0);
        vp_actor_run(scene->actor, i % 20 == 10 ? 8 : 0.3, WORK);
    }
    expect_loop(scene, 10, 200, 0);
    for (guint32 i = 0; i < scene->profile->zones.len; i++)
        g_assert_cmpuint(scene->profile->zones.at[i].duration_ns, >=, 299000);
}

/* Some kernels leave the core for a moment where the deadline has passed. */
static void test_past_deadlines(Scene *scene, gconstpointer unused)
{
    for (guint i = 1; i <= 200; i++) {
        if (scene->actor->now_ms > 10 * i)
            vp_actor_wait(scene->actor, 0.02, SLEEP, VP_REASON_SLEEP_UNTIL);
        vp_actor_sleep_until(scene->actor, 10 * i, SLEEP);
        work(scene, 1);
        if (i % 20 == 10)
            vp_actor_run(scene->actor, 35, "start;loop+3;compact");
    }
    expect_loop(scene, 10, 200, 10);
    for (guint32 i = 0; i < scene->profile->beats.len; i++)
        g_assert_cmpuint(scene->profile->beats.at[i].missed, ==, 0);
}

static void test_unknown_pause(Scene *scene, gconstpointer unused)
{
    tick(scene, 50, 10);
    VpProfile *draft = vp_script_profile(scene->script);
    vp_actor_wait(scene->actor, 25, SLEEP, VP_REASON_UNKNOWN);
    draft->samples.len--;
    work(scene, 1);
    tick(scene, 50, 10);
    expect_loop(scene, 10, 100, 0);
}

/* Waits of any length, reason and doubt, at a few places. */
static void test_anything(Scene *scene, gconstpointer unused)
{
    const char *const stacks[] = {SLEEP, SLEEP, POLL, "?;libc:sleep", "kernel:schedule"};
    for (guint round = 0; round < 200; round++) {
        double usual_ms = pow(10, between(scene, -3, 0.5)), odd = pow(between(scene, 0, 1), 2);
        guint32 usual = g_rand_int(scene->rand);
        for (guint i = 0; i < 60; i++) {
            gboolean is_odd = between(scene, 0, 1) < odd;
            guint32 sort = is_odd ? g_rand_int(scene->rand) : usual;
            vp_actor_wait(scene->actor, is_odd ? at_random(scene, usual_ms) * (sort % 3) : usual_ms,
                          stacks[sort % 5], sort / 5 % VP_REASON_KIND_COUNT, .flags = sort >> 29,
                          .doubt_ms = sort & 256 ? usual_ms : 0,
                          .ready_ms = sort & 512 ? at_random(scene, usual_ms) : 0);
            if (g_rand_int(scene->rand) % 8)
                vp_actor_run(scene->actor, at_random(scene, is_odd ? usual_ms : usual_ms / 9),
                             WORK);
        }
        g_autoptr(VpProfile) base = vp_script_finish(scene->script);
        g_autoptr(VpProfile) profile = vp_profile_with_budgets(
            base, (const char *[]){round % 2 ? "motor=1" : NULL, NULL}, NULL);
        guint64 end_ns = profile->start_ns;
        for (guint32 i = 0; i < profile->zones.len; i++) {
            const VpZone *zone = &profile->zones.at[i];
            g_assert_cmpuint(zone->start_ns, >=, end_ns);
            g_assert_cmpuint(vp_profile_zone_reach(profile, zone).from_ns, >=, profile->start_ns);
            end_ns = zone->start_ns + zone->duration_ns;
        }
        g_assert_cmpuint(end_ns, <=, profile->end_ns);
        if (round < 199)
            scene->actor = vp_script_thread(scene->script = vp_script_new(), "motor");
    }
}

static void test_varied_work(Scene *scene, gconstpointer unused)
{
    for (guint i = 0; i < 200; i++) {
        vp_actor_sleep(scene->actor, 5, SLEEP);
        vp_actor_run(scene->actor, i % 50 == 25 ? 12 : between(scene, 1, 9), WORK);
    }
    expect_loop(scene, 10, 200, 4);
}

static void test_overload(Scene *scene, gconstpointer unused)
{
    for (guint i = 0; i < 100; i++) {
        double began_ms = scene->actor->now_ms;
        work(scene, 10);
        if (i >= 40 && i < 60)
            vp_actor_run(scene->actor, 80, "start;loop+3;replan");
        else
            vp_actor_sleep(scene->actor, began_ms + 60 - scene->actor->now_ms, SLEEP);
    }
    expect_loop(scene, 60, 99, 20);
}

static void test_late_source(Scene *scene, gconstpointer unused)
{
    double time_ms = 0;
    for (guint i = 0; i < 200; i++) {
        poll_until(scene, time_ms += i % 40 == 20 ? 33 : between(scene, 9, 11), 0);
        work(scene, 0.05);
    }
    expect_loop(scene, 10, 200, 5);
}

static void test_periods(Scene *scene, gconstpointer is_polled)
{
    static const double PERIODS[] = {10, 40, 10, 4};
    for (guint i = 0; i < 160; i++) {
        double period_ms = PERIODS[i / 40];
        if (is_polled)
            poll_until(scene, next_slot(scene, period_ms), 0);
        else
            vp_actor_sleep_until(scene->actor, next_slot(scene, period_ms), SLEEP);
        work(scene, 1);
        if (i % 40 == 20)
            vp_actor_run(scene->actor, 1.5 * period_ms, "start;loop+3;compact");
        if (i == 60 + 10)
            vp_actor_run(scene->actor, 20, WORK);
    }
    const VpProfile *profile = scene->profile = vp_script_finish(scene->script);
    g_assert_cmpuint(profile->loops.len, ==, 3);
    g_assert_cmpuint(count_late(profile), ==, 4);
}

static void test_no_rhythm(Scene *scene, gconstpointer unused)
{
    for (guint round = 0; round < 60; round++) {
        guint count = round % 2 ? 300 : 30;
        for (guint i = 0; i < count; i++) {
            guint sort = round / 2 % 5;
            if (sort == 0 || sort == 1)
                poll_until(scene, scene->actor->now_ms + 0.01 + at_random(scene, 10), 0);
            if (sort == 1)
                vp_actor_sleep(scene->actor, 1, "start;loop+3;settle;libc:sleep");
            else if (sort == 2)
                poll_until(scene, scene->actor->now_ms + (i % 8 ? 1 : between(scene, 10, 100)), 0);
            else if (sort == 3)
                vp_actor_sleep(scene->actor, between(scene, 1, 20), SLEEP);
            else if (sort == 4)
                vp_actor_preempt(scene->actor, 4, WORK, NULL, NULL);
            work(scene, 0.2);
        }
        g_test_message("round %u", round);
        expect_none(scene);
    }
    for (guint round = 0; round < 100; round++) {
        for (guint i = 0; i < 7; i++) {
            vp_actor_sleep(scene->actor, between(scene, 200, 900), SLEEP);
            if (round % 2)
                vp_actor_sleep(scene->actor, 70, "start;loop+3;settle;libc:sleep");
            work(scene, 0.1);
        }
        expect_none(scene);
    }
    tick(scene, 10, 2);
    vp_actor_wait(scene->actor, 2000, "start;loop+9;libc:sleep", VP_REASON_SLEEP,
                  .flags = VP_PAUSE_OPEN);
    expect_none(scene);
    tick(scene, 4, 10);
    scene->profile = vp_script_finish(scene->script);
    g_assert_cmpuint(scene->profile->loops.len, ==, 0);
}

typedef struct {
    const char *name, *stack;
    enum vp_reason_kind kind; /* VP_REASON_PREEMPTED if it runs */
    gboolean lives;
    double length_ms;
    gboolean is_late;
} Ending;

static const Ending ENDINGS[] = {
    {"deadlock", WORK ";libc:lock", VP_REASON_MUTEX, TRUE, 300, TRUE},
    {"killed-in-deadlock", WORK ";libc:lock", VP_REASON_MUTEX, FALSE, 300, TRUE},
    {"read", WORK ";libc:read", VP_REASON_SOCKET, TRUE, 300, TRUE},
    {"spin", WORK ";spin", VP_REASON_PREEMPTED, TRUE, 300, TRUE},
    {"join", "start;loop+9;libc:join", VP_REASON_JOIN, TRUE, 300, FALSE},
    {"moves-on", "start+1;libc:pause", VP_REASON_CALL, TRUE, 300, FALSE},
    {"other-work", "start+1;report", VP_REASON_PREEMPTED, TRUE, 300, FALSE},
    {"cleans-up", "start;loop+9;save", VP_REASON_PREEMPTED, FALSE, 100, FALSE},
};

static void test_ending(Scene *scene, gconstpointer data)
{
    const Ending *ending = data;
    tick(scene, 30, 10);
    if (ending->kind == VP_REASON_PREEMPTED)
        vp_actor_run(scene->actor, ending->length_ms, ending->stack);
    else
        vp_actor_wait(scene->actor, ending->length_ms, ending->stack, ending->kind,
                      .flags = ending->lives ? VP_PAUSE_OPEN : 0);
    if (!ending->lives) {
        vp_actor_run(scene->actor, 0.1, "kernel:exit");
        vp_actor_sleep(vp_script_thread(scene->script, "other"), 2000, SLEEP);
    }
    expect_loop(scene, 10, 30, ending->is_late);
    const VpZone *last = &scene->profile->zones.at[scene->profile->zones.len - 1];
    g_assert_cmpuint(last->flags, ==, ending->is_late ? VP_RUN_OPEN : 0);
}

static void test_silent_source(Scene *scene, gconstpointer unused)
{
    for (guint i = 0; i < 30; i++) {
        poll_until(scene, next_slot(scene, 10), 0);
        work(scene, 1);
    }
    poll_until(scene, 600, VP_PAUSE_OPEN);
    expect_loop(scene, 10, 30, 1);
    g_assert_cmpuint(scene->profile->beats.at[29].missed, ==, 29);
}

static gboolean passes(const VpSelection *selection, VpLimitKind kind, const char *text)
{
    g_autoptr(VpZoneStats) stats = vp_zone_stats_new(selection);
    g_auto(VpVerdicts) verdicts = {vp_evidence_of(selection)};
    VpLimit *limit = vp_limit_parse(kind, text, NULL);
    g_assert_true(vp_tick_limit_judge(limit, stats, &verdicts, NULL));
    gboolean passed = vp_verdicts_pass(&verdicts);
    vp_limit_free(limit);
    return passed;
}

static void test_loss(Scene *scene, gconstpointer unused)
{
    tick(scene, 100, 10);
    VpLoss loss = {VP_LOSS_STATES, vp_script_ns(scene->actor->now_ms), vp_script_ns(1050), 1};
    vp_profile_add_loss(vp_script_profile(scene->script), &loss);
    vp_actor_run(scene->actor, 52, WORK);
    tick(scene, 100, 10);
    expect_loop(scene, 10, 199, 0);
    g_autoptr(VpSelection) all = vp_selection_new_all(scene->profile);
    g_assert_false(passes(all, VP_LIMIT_LATE, "motor=0"));
    g_assert_true(passes(all, VP_LIMIT_LATE, "motor=10"));
    g_assert_true(passes(all, VP_LIMIT_GAP, "motor:p90=11"));
}

static guint count_late_with(const VpProfile *profile, const char *budget)
{
    g_autoptr(VpProfile) judged =
        vp_profile_with_budgets(profile, (const char *[]){budget, NULL}, NULL);
    g_autoptr(VpProfile) back = vp_profile_with_budgets(judged, NULL, NULL);
    g_assert_true(back == profile);
    return count_late(judged);
}

/* A marked loop, and threads that were started by it and have its name: one has a loop, and one
 * answers requests. */
static void test_budgets(Scene *scene, gconstpointer unused)
{
    VpActor *helper = vp_script_thread(scene->script, "motor");
    VpActor *server = vp_script_thread(scene->script, "motor");
    vp_actor_rename(server, "server-of-reque");
    for (guint i = 0; i < 50; i++) {
        vp_actor_sleep_until(scene->actor, 10 * (i + 1), SLEEP);
        vp_actor_run(scene->actor, i % 10 ? 1 : 4, WORK);
        vp_actor_mark_tick(scene->actor, "motor", 5, 10 * (i + 1));
        vp_actor_sleep_until(helper, 8 * (i + 1), SLEEP);
        vp_actor_run(helper, i == 20 ? 9 : i % 25 == 5 ? 4 : 1, WORK);
        vp_actor_wait(server, 0.1 + at_random(scene, 3), POLL, VP_REASON_SOCKET);
        vp_actor_run(server, i % 7 == 3 ? 4 : 1, WORK);
    }
    const VpProfile *profile = scene->profile = vp_script_finish(scene->script);
    g_assert_cmpuint(profile->loops.len, ==, 2);
    g_assert_cmpuint(count_late(profile), ==, 1);
    g_assert_cmpfloat(idle_ms(profile), >, 430 + 320);
    g_autoptr(VpSelection) all = vp_selection_new_all(profile);
    g_assert_true(passes(all, VP_LIMIT_LATE, "motor=0"));

    g_assert_cmpuint(count_late_with(profile, "100=3"), ==, 5 + 1);
    g_assert_cmpuint(count_late_with(profile, "motor=3"), ==, 5 + 3);
    g_assert_cmpuint(count_late_with(profile, "101=12"), ==, 0);
    g_assert_cmpuint(count_late_with(profile, "server-of-requests=3"), ==, 1 + 7);
    const char *const wrong[] = {"nobody=3", "motor",     "motor=",   "=3",
                                 "motor=0",  "motor=3ms", "motor=nan"};
    for (guint i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(vp_profile_with_budgets(profile, (const char *[]){wrong[i], NULL}, &error));
        vp_assert_contains(error->message, i ? wrong[i] : "nobody");
    }
}

static VpSelection *select_polling(double sleep_ms)
{
    VpScript *script = vp_script_new();
    VpActor *actor = vp_script_thread(script, "poller");
    while (actor->now_ms < 2000) {
        vp_actor_sleep(actor, sleep_ms, SLEEP);
        vp_actor_run(actor, 1, WORK);
    }
    g_autoptr(VpProfile) profile = vp_script_finish(script);
    g_autoptr(VpFilter) filter = vp_filter_new();
    return vp_selection_new(profile, filter);
}

/* A build that polls five times as often is dearer, though no tick is. */
static void test_unit_of_diff(void)
{
    g_autoptr(VpSelection) before = select_polling(19), after = select_polling(3);
    for (VpPer per = VP_PER_DEFAULT; per <= VP_PER_TICK; per += VP_PER_TICK) {
        g_autoptr(VpDiff) diff = vp_diff_new_pending(before, after);
        diff->per = per;
        vp_diff_complete(diff);
        g_assert_cmpint(diff->per, ==, per ?: VP_PER_SECOND);
        g_assert_cmpfloat_with_epsilon(vp_change_growth(diff->all.total), per ? 0 : 4, 0.1);
    }
}

static void add(const char *name, void (*test)(Scene *, gconstpointer), gconstpointer data)
{
    g_autofree char *path = g_strconcat("/loop-shapes/", name, NULL);
    g_test_add(path, Scene, data, set_up, test, tear_down);
}

/* The second wait seems to have no deadline, or one that has passed. */
static void test_preempted_in_scheduler(Scene *scene, gconstpointer has_passed)
{
    for (guint i = 0; i < 100; i++) {
        vp_actor_sleep_until(scene->actor, next_slot(scene, 10), SLEEP);
        for (guint piece = 0; piece < 2 && i % 5 == 4; piece++) {
            vp_actor_run(scene->actor, 0.25, SLEEP);
            if (has_passed)
                vp_actor_wait(scene->actor, 0.01, SLEEP, VP_REASON_SLEEP_UNTIL,
                              .flags = VP_PAUSE_TIMED_OUT, .ready_ms = 0.5);
            else
                vp_actor_wait(scene->actor, 0.12, SLEEP, VP_REASON_SLEEP_UNTIL, .doubt_ms = 0.12);
        }
        work(scene, 1);
    }
    expect_loop(scene, 10, 100, 0);
}

/* A stronger thread takes the core in bursts, each time before this one has left the scheduler. The
 * wake-up that began it came too late to take the rest for its echoes. */
static void test_preempted_again_and_again(Scene *scene, gconstpointer unused)
{
    for (guint i = 0; i < 100; i++) {
        gboolean is_crowded = i == 50;
        vp_actor_wait(scene->actor, next_slot(scene, 20) - scene->actor->now_ms, SLEEP,
                      VP_REASON_SLEEP_UNTIL, .flags = VP_PAUSE_TIMED_OUT,
                      .ready_ms = is_crowded ? 12 : 0);
        for (guint piece = 0; piece < 50 && is_crowded; piece++) {
            vp_actor_run(scene->actor, piece ? 0.03 : 0.14, SLEEP);
            vp_actor_wait(scene->actor, between(scene, 0.04, 0.07), SLEEP, VP_REASON_SLEEP_UNTIL);
        }
        work(scene, 1);
    }
    expect_loop(scene, 20, 100, 1);
}

/* What slow code spends in libraries is no usual work, and so no further turn. */
static void test_slow_code_calls_library(Scene *scene, gconstpointer unused)
{
    for (guint i = 0; i < 100; i++) {
        vp_actor_sleep_until(scene->actor, next_slot(scene, 10), SLEEP);
        for (guint piece = 0; piece < 4 && i % 10 == 5; piece++) {
            vp_actor_run(scene->actor, piece ? 2 : 8, "start;loop+3;pack");
            vp_actor_run(scene->actor, 0.25, "start;loop+3;pack;libc:memcpy");
        }
        work(scene, 1);
    }
    expect_loop(scene, 10, 100, 10);
}

/* The thread always comes a little after its source's beat. Twice a tick lasts until the next. */
static void test_next_item_taken(Scene *scene, gconstpointer unused)
{
    for (guint i = 0; i < 100; i++) {
        double beat_ms = next_slot(scene, 10);
        poll_until(scene, beat_ms + 1.5, 0);
        work(scene, 1);
        if (i % 40 == 20)
            vp_actor_run(scene->actor, beat_ms + 10.2 - scene->actor->now_ms, WORK);
    }
    expect_loop(scene, 10, 100, 0);
}

/* Two ticks, far apart, try something a few times, with equal naps between. */
static void test_rare_retries(Scene *scene, gconstpointer unused)
{
    for (guint i = 0; i < 200; i++) {
        vp_actor_sleep(scene->actor, 8, "start;loop+1;rest;libc:sleep");
        work(scene, 1);
        for (guint k = 0; k < 4 && i % 150 == 20; k++) {
            vp_actor_sleep(scene->actor, 2.4, "start;loop+3;retry;libc:sleep");
            vp_actor_run(scene->actor, 0.02, "start;loop+3;retry");
        }
    }
    expect_loop(scene, 9, 200, 2);
}

/* On a busy core, slow code runs in pieces that are too short for a sample. */
static void test_unsampled_pieces(Scene *scene, gconstpointer unused)
{
    for (guint i = 0; i < 100; i++) {
        vp_actor_sleep_until(scene->actor, next_slot(scene, 10), SLEEP);
        work(scene, 0.5);
        for (guint piece = 0; piece < 12 && i % 20 == 5; piece++) {
            vp_actor_run(scene->actor, 5, "start;loop+3;pack");
            vp_actor_preempt(scene->actor, 0.1, "start;loop+3;pack", NULL, NULL);
            scene->actor->is_stranger = TRUE;
            vp_actor_run(scene->actor, 0.2, "start;loop+3;pack");
            scene->actor->is_stranger = FALSE;
            vp_actor_preempt(scene->actor, 0.1, "start;loop+3;pack", NULL, NULL);
        }
    }
    expect_loop(scene, 10, 100, 5);
}

/* As on a hot robot: for a while all the work takes longer, and the loop never sleeps. */
static void test_all_slower(Scene *scene, gconstpointer tenths)
{
    for (guint i = 0; i < 120; i++) {
        double began_ms = scene->actor->now_ms;
        double pace = i >= 40 && i < 70 ? GPOINTER_TO_UINT(tenths) / 10.0 : 1;
        vp_actor_run(scene->actor, pace * between(scene, 3.8, 4.2), "start;loop+2;sense");
        vp_actor_run(scene->actor, pace * between(scene, 5, 7), "start;loop+3;plan");
        vp_actor_run(scene->actor, pace * between(scene, 3.8, 4.2), "start;loop+4;act");
        if (pace == 1)
            vp_actor_sleep(scene->actor, began_ms + 20 - scene->actor->now_ms, SLEEP);
    }
    expect_loop(scene, 20, 119, 30);
    for (guint32 i = 0; i < scene->profile->zones.len; i++)
        g_assert_cmpfloat(scene->profile->zones.at[i].duration_ns, <,
                          1.6e6 * GPOINTER_TO_UINT(tenths));
}

/* It looks at the clock every millisecond until its time has come. */
static void test_slices(Scene *scene, gconstpointer has_trouble)
{
    for (guint i = 0; i < 100; i++) {
        for (double due_ms = next_slot(scene, 33); scene->actor->now_ms < due_ms;) {
            vp_actor_sleep(scene->actor, 1.05, SLEEP);
            vp_actor_run(scene->actor, 0.02, SLEEP);
        }
        work(scene, 5);
        if (has_trouble && i % 20 == 10)
            vp_actor_run(scene->actor, 40, "start;loop+3;compact");
    }
    expect_loop(scene, 33, 100, has_trouble ? 5 : 0);
}

/* A fast loop with little to do is no slow one, though its trouble comes regularly. */
static void test_no_slices(Scene *scene, gconstpointer unused)
{
    for (guint i = 0; i < 900; i++) {
        vp_actor_sleep(scene->actor, 1.05, SLEEP);
        vp_actor_run(scene->actor, i % 30 == 15 ? 5 : 0.02, WORK);
    }
    expect_loop(scene, 1.07, 900, 30);
}

/* Its timeout is only there to look at a flag, and jobs come at random or at their own pace. */
static void test_idle_timeouts(Scene *scene, gconstpointer is_paced)
{
    for (guint i = 0; i < 20; i++) {
        double job_ms =
            is_paced ? next_slot(scene, 400) : scene->actor->now_ms + at_random(scene, 400);
        while (scene->actor->now_ms + 50.1 < job_ms) {
            poll_until(scene, scene->actor->now_ms + 50, VP_PAUSE_TIMED_OUT);
            vp_actor_run(scene->actor, 0.02, POLL);
        }
        poll_until(scene, job_ms, 0);
        work(scene, 60);
    }
    if (is_paced) {
        expect_loop(scene, 400, 20, 0);
        return;
    }
    g_autoptr(VpProfile) profile = vp_script_finish(scene->script);
    g_assert_cmpuint(profile->loops.len, ==, 0);
    g_assert_cmpuint(count_late_with(profile, "motor=40"), >=, 19);
    g_assert_cmpuint(count_late_with(profile, "motor=80"), ==, 0);
}

/* Rivals take the core at any point of a turn, so each still has one turn's work. */
static void test_crowded(Scene *scene, gconstpointer unused)
{
    for (guint i = 0, left = 5; i < 100; i++) {
        vp_actor_sleep_until(scene->actor, 20 * (i + 1), SLEEP);
        for (guint ms = 0; ms < 8; ms++) {
            vp_actor_run(scene->actor, 1, WORK);
            if (i >= 40 && i < 50 && !--left) {
                vp_actor_preempt(scene->actor, 16, WORK, NULL, NULL);
                left = 5;
            }
        }
    }
    const VpProfile *profile = scene->profile = vp_script_finish(scene->script);
    g_assert_cmpuint(profile->zones.len, ==, 100);
    for (const VpZone *tick = profile->zones.at; tick < profile->zones.at + 100; tick++) {
        VpInterval time = {tick->start_ns, tick->start_ns + tick->duration_ns};
        VpSplit split = vp_split_measure(profile, tick->thread, time);
        g_assert_cmpfloat_with_epsilon(split.state_ns[VP_STATE_RUNNING] / 1e6, 8, 0.5);
    }
}

static void test_misread_deadlines(Scene *scene, gconstpointer unused)
{
    for (guint i = 0; i < 200; i++) {
        poll_until(scene, next_slot(scene, 10), i % 17 == 9 ? 0 : VP_PAUSE_TIMED_OUT);
        work(scene, 0.6);
    }
    expect_loop(scene, 10, 200, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add("longer-inner-wait", test_longer_inner_wait, NULL);
    add("two-sleeps", test_two_sleeps, NULL);
    add("inner-loop", test_inner_loop, NULL);
    add("rare-retries", test_rare_retries, NULL);
    add("regular-nap", test_regular_nap, "start;loop+3;back_off;libc:sleep");
    add("regular-nap-in-place", test_regular_nap, "start;loop+3;libc:sleep");
    add("unrolled", test_unrolled, NULL);
    add("other-stacks", test_other_stacks, NULL);
    add("pieces-until-timeout", test_pieces, GUINT_TO_POINTER(VP_PAUSE_TIMED_OUT));
    add("pieces-until-device", test_pieces, NULL);
    add("misread-deadlines", test_misread_deadlines, NULL);
    add("terminal", test_terminal, NULL);
    add("preempted-in-scheduler", test_preempted_in_scheduler, NULL);
    add("preempted-past-deadline", test_preempted_in_scheduler, "");
    add("preempted-again-and-again", test_preempted_again_and_again, NULL);
    add("slow-code-calls-library", test_slow_code_calls_library, NULL);
    add("unsampled-pieces", test_unsampled_pieces, NULL);
    add("all-slower", test_all_slower, GUINT_TO_POINTER(17));
    add("all-far-slower", test_all_slower, GUINT_TO_POINTER(35));
    add("slices", test_slices, NULL);
    add("slices-with-trouble", test_slices, "");
    add("no-slices", test_no_slices, NULL);
    add("idle-timeouts", test_idle_timeouts, NULL);
    add("idle-timeouts-of-paced", test_idle_timeouts, "");
    add("crowded", test_crowded, NULL);
    add("past-deadlines", test_past_deadlines, NULL);
    add("unknown-pause", test_unknown_pause, NULL);
    add("anything", test_anything, NULL);
    add("varied-work", test_varied_work, NULL);
    add("overload", test_overload, NULL);
    add("next-item-taken", test_next_item_taken, NULL);
    add("late-source", test_late_source, NULL);
    add("periods-of-sleep", test_periods, NULL);
    add("periods-of-device", test_periods, "");
    add("no-rhythm", test_no_rhythm, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(ENDINGS); i++)
        add(ENDINGS[i].name, test_ending, &ENDINGS[i]);
    add("silent-source", test_silent_source, NULL);
    add("loss", test_loss, NULL);
    add("budgets", test_budgets, NULL);
    g_test_add_func("/loop-shapes/unit-of-diff", test_unit_of_diff);
    return g_test_run();
}
