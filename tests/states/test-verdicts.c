/* Scripted loops in which every tenth tick meets one trouble, with seeded sizes and jitter. Each is
 * judged twice: by the ticks that its waits show, and by its zones. */
#include "vp-explain.h"
#include "vp-loops.h"
#include "vp-test-script.h"
#include "vp-test.h"

#include <sched.h>

#define LOOP "libc:start;loop"
#define TICK LOOP "+1;tick"
#define MUTEX(...) VP_REASON_MUTEX, "futex", .address = 0x40, __VA_ARGS__
#define PERIOD_MS 20.0

enum {
    TICKS = 64,
    TROUBLES = 6
};

typedef struct {
    VpScript *script;
    VpActor *loop, *other, *third;
    double ms; /* of the trouble: more than the period */
} Scene;

typedef struct {
    const char *name;
    void (*trouble)(const Scene *scene);
    VpCause cause;
    const char *function, *other_thread;
    const char *words; /* of the sentence or its remarks */
} Case;

static VpActor *from_now(const Scene *scene, VpActor *actor)
{
    actor->now_ms = scene->loop->now_ms;
    return actor;
}

static void see_holder(const Scene *scene, double after_ms, const VpActor *waiter,
                       const VpActor *holder)
{
    VpHold hold = {vp_script_ns(scene->loop->now_ms + after_ms), waiter->thread, holder->thread};
    vp_table_add(vp_script_profile(scene->script)->holds, hold);
}

/* Running that no sample falls in. */
static void run_unsampled(VpActor *actor, double length_ms)
{
    actor->is_stranger = TRUE;
    vp_actor_run(actor, length_ms, TICK);
    actor->is_stranger = FALSE;
}

static void new_code(const Scene *s)
{
    vp_actor_run(s->loop, s->ms, TICK ";compact;libc:memcpy");
}

static void longer_code(const Scene *s)
{
    vp_actor_run(s->loop, s->ms, TICK ";plan");
}

static void spread_code(const Scene *s)
{
    vp_actor_run(s->loop, 0.4 * s->ms, TICK ";rebuild;sort");
    vp_actor_run(s->loop, 0.4 * s->ms, TICK ";rebuild;merge");
    vp_actor_run(s->loop, 0.2 * s->ms, TICK ";rebuild");
}

static void usual_code_under_new(const Scene *s)
{
    vp_actor_run(s->loop, s->ms, TICK ";replan;plan");
}

static void half_unfinished_code(const Scene *s)
{
    vp_actor_run(s->loop, s->ms / 2, TICK ";walk;walk+1;walk");
    vp_actor_run(s->loop, s->ms / 2, "?;walk");
}

static void preempted_code(const Scene *s)
{
    for (int i = 0; i < 5; i++) {
        vp_actor_run(s->loop, s->ms / 5, TICK ";compact");
        vp_actor_preempt(s->loop, s->ms / 3, TICK ";compact", s->other, NULL);
    }
}

static void stall(const Scene *s)
{
    run_unsampled(s->loop, s->ms);
    vp_actor_run(s->loop, 2 * VP_SCRIPT_SAMPLE_MS, TICK ";innocent");
}

static void system_calls(const Scene *s)
{
    for (int i = 0; i < 12; i++) {
        run_unsampled(s->loop, s->ms / 12);
        vp_actor_run(s->loop, VP_SCRIPT_SAMPLE_MS, TICK ";scan;libc:getdents");
    }
}

static void minor_faults(const Scene *s)
{
    vp_actor_run(s->loop, s->ms, TICK ";grow;kernel:handle_mm_fault;kernel:clear_page");
}

static void major_faults(const Scene *s)
{
    for (int i = 0; i < 10; i++) {
        run_unsampled(s->loop, s->ms / 15);
        vp_actor_wait(s->loop, s->ms / 30, TICK ";lookup", VP_REASON_PAGE_FAULT);
    }
}

static void sleeping_holder(const Scene *s)
{
    vp_actor_sleep(from_now(s, s->other), s->ms, "flush;libc:usleep");
    vp_actor_wait(s->loop, s->ms, TICK ";get;libc:lock", MUTEX(.holder = s->other));
}

/* Only the third's wait shows the first holder, and the loop's own sighting is of the second. */
static void convoy(const Scene *s)
{
    see_holder(s, 1, s->third, s->other);
    see_holder(s, s->ms - 1, s->loop, s->third);
    vp_actor_run(from_now(s, s->other), s->ms - 3, "flush");
    vp_actor_wait(from_now(s, s->third), s->ms - 3, "peek;libc:lock", MUTEX());
    vp_actor_run(s->third, 3, "peek");
    vp_actor_wait(s->loop, s->ms, TICK ";get;libc:lock", MUTEX());
}

static void chain(const Scene *s)
{
    vp_actor_wait(from_now(s, s->third), s->ms, "save;libc:fsync", VP_REASON_FILE, "fsync", "/log");
    vp_actor_wait(from_now(s, s->other), s->ms, "flush;libc:lock", VP_REASON_MUTEX, .address = 8,
                  .holder = s->third);
    vp_actor_wait(s->loop, s->ms, TICK ";get;libc:lock", MUTEX(.holder = s->other));
}

static void unseen_holder(const Scene *s)
{
    vp_actor_run(from_now(s, s->other), s->ms, "flush");
    vp_actor_wait(s->loop, s->ms, TICK ";get;libc:lock", MUTEX());
}

static void two_suspects(const Scene *s)
{
    vp_actor_run(from_now(s, s->third), s->ms, "crunch");
    unseen_holder(s);
}

/* A stronger thread keeps the recorder from looking, in all waits but the first. */
static void holder_behind_a_stronger(const Scene *s)
{
    if (s->loop->now_ms < 10 * PERIOD_MS) {
        sleeping_holder(s);
        return;
    }
    s->other->cpu = s->third->cpu = s->loop->cpu;
    vp_actor_run(from_now(s, s->third), s->ms - 0.125, "crunch");
    s->other->now_ms = s->third->now_ms;
    vp_actor_run(s->other, s->loop->now_ms + s->ms - s->other->now_ms, "flush");
    vp_actor_wait(s->loop, s->ms, TICK ";get;libc:lock", MUTEX(.doubt_ms = s->ms));
}

/* A thread that was once seen with the lock runs too, but long before this wait ends. */
static void new_holder_in_doubt(const Scene *s)
{
    if (s->loop->now_ms < 10 * PERIOD_MS)
        vp_actor_wait(s->loop, 0.01, TICK ";get;libc:lock", MUTEX(.holder = s->other));
    vp_actor_run(s->loop, 0.1, TICK);
    vp_actor_run(from_now(s, s->other), 1, "flush");
    VpActor *holder = vp_script_thread(s->script, "holder");
    vp_actor_set_priority(holder, SCHED_OTHER, 0);
    vp_actor_wait(s->loop, s->ms, TICK ";get;libc:lock", MUTEX(.doubt_ms = s->ms, .rival = holder));
}

/* A thread that was once seen with the lock now releases another, for which the holder waited. */
static void unseen_chain(const Scene *s)
{
    if (s->loop->now_ms < 10 * PERIOD_MS)
        vp_actor_wait(s->loop, 0.01, TICK ";get;libc:lock", MUTEX(.holder = s->other));
    vp_actor_run(s->loop, 0.1, TICK);
    vp_actor_run(from_now(s, s->other), s->ms - 0.0625, "flush");
    vp_actor_wait(from_now(s, s->third), s->ms - 0.0625, "peek;libc:lock", VP_REASON_MUTEX, "futex",
                  .address = 0x80);
    vp_actor_run(s->third, 0.0625, "peek");
    vp_actor_wait(s->loop, s->ms, TICK ";get;libc:lock", MUTEX());
}

static void lock_then_core(const Scene *s)
{
    vp_actor_wait(s->loop, s->ms / 2, TICK ";get;libc:lock",
                  MUTEX(.holder = s->other, .ready_ms = s->ms, .rival = s->third));
}

static void condition(const Scene *s)
{
    vp_actor_wait(s->loop, s->ms, TICK ";await;libc:wait", VP_REASON_CONDITION, .address = 8);
}

static void preemption(const Scene *s)
{
    vp_actor_preempt(s->loop, 0.3 * s->ms, TICK ";plan", s->third, NULL);
    vp_actor_run(s->loop, 0.1, TICK ";plan");
    vp_actor_preempt(s->loop, 0.7 * s->ms, TICK ";plan", s->other, "crunch");
}

static void crowd(const Scene *s)
{
    for (int i = 0; i < 8; i++) {
        VpActor *stranger = vp_script_stranger(s->script, vp_test_format("job%d", i));
        vp_actor_preempt(s->loop, s->ms / 8, TICK ";plan", stranger, NULL);
        vp_actor_run(s->loop, 0.01, TICK ";plan");
    }
}

static void rival_in_a_crowd(const Scene *s)
{
    Scene rest = *s;
    rest.ms *= 0.6;
    vp_actor_preempt(s->loop, 0.4 * s->ms, TICK ";plan", s->other, NULL);
    vp_actor_run(s->loop, 0.01, TICK ";plan");
    crowd(&rest);
}

static void nameless_rival(const Scene *s)
{
    vp_actor_preempt(s->loop, s->ms, TICK ";plan", vp_script_stranger(s->script, "[unknown]"),
                     NULL);
}

static void idle_core(const Scene *s)
{
    vp_actor_preempt(s->loop, s->ms, TICK ";plan", NULL, NULL);
}

static void read_beside(const Scene *s, VpActor *rival)
{
    vp_actor_wait(s->loop, s->ms, TICK ";fetch;libc:read", VP_REASON_SOCKET, "read", "socket:[7]",
                  .doubt_ms = rival ? s->ms : 0, .rival = rival);
}

static void slow_read(const Scene *s)
{
    read_beside(s, NULL);
}

static void read_beside_an_equal(const Scene *s)
{
    read_beside(s, s->other);
}

static void read_beside_a_stronger(const Scene *s)
{
    read_beside(s, s->third);
}

/* The core is never idle, in more turns than a slice has room for. */
static void read_beside_busy_equals(const Scene *s)
{
    VpActor *second = vp_script_stranger(s->script, "second");
    vp_actor_set_priority(second, SCHED_OTHER, 0);
    double now_ms = s->loop->now_ms, end_ms = now_ms + s->ms;
    for (int left = 200; left > 0; left--) {
        VpActor *actor = left % 2 ? s->other : second;
        actor->cpu = s->loop->cpu;
        actor->now_ms = now_ms;
        vp_actor_run(actor, (end_ms - now_ms) / left, "main");
        now_ms = actor->now_ms;
    }
    vp_actor_wait(s->loop, s->ms, TICK ";fetch;libc:read", VP_REASON_PIPE, .doubt_ms = s->ms);
}

/* A stronger thread has the core all the while, but the holder sleeps until the end. */
static void holder_beside_a_stronger(const Scene *s)
{
    vp_actor_sleep(from_now(s, s->other), s->ms - 0.1, "flush;libc:usleep");
    see_holder(s, 1, s->loop, s->other);
    vp_actor_wait(s->loop, s->ms, TICK ";get;libc:lock",
                  MUTEX(.doubt_ms = s->ms, .rival = s->third));
}

static void usual_read_behind_a_stronger(const Scene *s)
{
    vp_actor_wait(s->loop, s->ms, TICK ";sense;libc:read", VP_REASON_DEVICE, "read", "/dev/imu",
                  .doubt_ms = s->ms, .rival = s->third);
}

/* A real-time thread leaves a twentieth of the core, and an equal gets that. */
static void usual_read_crowded_out(const Scene *s)
{
    double now_ms = s->loop->now_ms, end_ms = now_ms + s->ms;
    for (int left = 20; left > 0; left--) {
        VpActor *actor = left % 2 ? s->other : s->third;
        actor->cpu = s->loop->cpu;
        actor->now_ms = now_ms;
        vp_actor_run(actor, left == 1 ? end_ms - now_ms : s->ms * (left % 2 ? 0.005 : 0.095),
                     "main");
        now_ms = actor->now_ms;
    }
    vp_actor_wait(s->loop, s->ms, TICK ";sense;libc:read", VP_REASON_DEVICE, "read", "/dev/imu",
                  .doubt_ms = s->ms);
}

/* By its nice value alone it might as well have yielded to a thread that had just been woken. */
static void usual_read_beside_a_greedy(const Scene *s)
{
    Scene scene = *s;
    scene.third = vp_script_stranger(s->script, "greedy");
    vp_actor_set_priority(scene.third, SCHED_OTHER, -20);
    usual_read_crowded_out(&scene);
}

/* Each ends within a slice, and the core is never idle. */
static void faults_beside_an_equal(const Scene *s)
{
    for (int i = 0; i < 20; i++) {
        vp_actor_run(s->loop, 0.05, TICK ";lookup");
        vp_actor_wait(s->loop, s->ms / 20, TICK ";lookup", VP_REASON_PAGE_FAULT,
                      .doubt_ms = s->ms / 20, .rival = s->other);
    }
}

static void usual_read_beside_a_filler(const Scene *s)
{
    VpActor *filler = vp_script_stranger(s->script, "filler");
    vp_actor_set_priority(filler, SCHED_IDLE, 0);
    for (int i = 0; i < 20; i++) {
        vp_actor_run(s->loop, 0.05, TICK ";sense");
        vp_actor_wait(s->loop, s->ms / 20, TICK ";sense;libc:read", VP_REASON_DEVICE, "read",
                      "/dev/imu", .doubt_ms = s->ms / 20, .rival = filler);
    }
}

static void nap(const Scene *s)
{
    vp_actor_sleep(s->loop, s->ms, TICK ";back_off;libc:usleep");
}

static void timeout(const Scene *s)
{
    vp_actor_wait(s->loop, s->ms, TICK ";await;libc:wait", VP_REASON_CONDITION,
                  .flags = VP_PAUSE_TIMED_OUT);
}

static void a_little_of_each(const Scene *s)
{
    Scene part = *s;
    part.ms /= 4;
    nap(&part);
    new_code(&part);
    slow_read(&part);
    sleeping_holder(&part);
}

static const Case CASES[] = {
    {"new-code", new_code, VP_CAUSE_CODE, "compact", NULL, "longer than usual in compact"},
    {"longer-code", longer_code, VP_CAUSE_CODE, "plan", NULL, "6 ran"},
    {"spread-code", spread_code, VP_CAUSE_CODE, "rebuild", NULL, "in rebuild"},
    {"new-caller", usual_code_under_new, VP_CAUSE_CODE, "plan", NULL, "plan, called from replan"},
    {"unfinished", half_unfinished_code, VP_CAUSE_CODE, "walk", NULL, "in walk"},
    {"preempted-code", preempted_code, VP_CAUSE_CODE, "compact", NULL, "ms waiting for a core"},
    {"stall", stall, VP_CAUSE_UNKNOWN, NULL, NULL, "too few samples"},
    {"system-calls", system_calls, VP_CAUSE_CODE, "scan", NULL, "mostly in system calls"},
    {"minor-faults", minor_faults, VP_CAUSE_PAGE_FAULT, "grow", NULL, "on page faults in grow"},
    {"major-faults", major_faults, VP_CAUSE_PAGE_FAULT, "lookup", NULL, "for a page to be read"},
    {"holder", sleeping_holder, VP_CAUSE_LOCK, "get", "other", "mutex that other held in flush"},
    {"convoy", convoy, VP_CAUSE_LOCK, "get", "other", "Meanwhile other ran in flush"},
    {"chain", chain, VP_CAUSE_LOCK, "get", "other", "and third waited in save for /log (fsync)"},
    {"unseen-holder", unseen_holder, VP_CAUSE_LOCK, "get", "other", "other held in flush"},
    {"starved-recorder", holder_behind_a_stronger, VP_CAUSE_LOCK, "get", "other", "other held"},
    {"new-holder", new_holder_in_doubt, VP_CAUSE_LOCK, "get", NULL, "holder was not seen"},
    {"unseen-chain", unseen_chain, VP_CAUSE_LOCK, "get", NULL, "whose holder was not seen"},
    {"two-suspects", two_suspects, VP_CAUSE_LOCK, "get", NULL, "whose holder was not seen"},
    {"lock-then-core", lock_then_core, VP_CAUSE_CORE, "get", "third", "ms waiting for a lock"},
    {"condition", condition, VP_CAUSE_LOCK, "await", NULL, "in await for a condition"},
    {"preemption", preemption, VP_CAUSE_CORE, "plan", "other", "while other had core 0"},
    {"crowd", crowd, VP_CAUSE_CORE, "plan", NULL, "while 8 other threads had core 0"},
    {"rival-in-crowd", rival_in_a_crowd, VP_CAUSE_CORE, "plan", "other", "other and others had"},
    {"nameless", nameless_rival, VP_CAUSE_CORE, "plan", NULL, "a thread of unknown name had"},
    {"idle-core", idle_core, VP_CAUSE_UNKNOWN, "plan", NULL, "no other thread was seen on core 0"},
    {"read", slow_read, VP_CAUSE_IO, "fetch", NULL, "in fetch for socket:[7] (read)"},
    {"read-beside-equal", read_beside_an_equal, VP_CAUSE_IO, "fetch", NULL, "bound it"},
    {"read-beside-equals", read_beside_busy_equals, VP_CAUSE_IO, "fetch", NULL, "for a pipe"},
    {"holder-in-doubt", holder_beside_a_stronger, VP_CAUSE_LOCK, "get", "other", "held in flush"},
    {"read-in-doubt", read_beside_a_stronger, VP_CAUSE_UNKNOWN, "fetch", NULL, "or for a core"},
    {"read-held-off", usual_read_behind_a_stronger, VP_CAUSE_CORE, "sense", "third",
     "this thread (nice 0), third (real-time 50)"},
    {"read-crowded-out", usual_read_crowded_out, VP_CAUSE_CORE, "sense", "third", "third had core"},
    {"read-beside-greedy", usual_read_beside_a_greedy, VP_CAUSE_UNKNOWN, "sense", NULL,
     "or for a core"},
    {"faults-beside-equal", faults_beside_an_equal, VP_CAUSE_PAGE_FAULT, "lookup", NULL, "a page"},
    {"read-beside-filler", usual_read_beside_a_filler, VP_CAUSE_IO, "sense", NULL, "/dev/imu"},
    {"nap", nap, VP_CAUSE_SLEEP, "back_off", NULL, "longer than usual in back_off"},
    {"timeout", timeout, VP_CAUSE_SLEEP, "await", NULL, "until a timeout"},
    {"mixed", a_little_of_each, VP_CAUSE_UNKNOWN, NULL, NULL, "no one cause has most"},
};

static Scene begin_scene(void)
{
    VpScript *script = vp_script_new();
    Scene scene = {script};
    scene.loop = vp_script_thread(script, "loop");
    scene.other = vp_script_thread(script, "other");
    scene.third = vp_script_thread(script, "third");
    vp_actor_set_priority(scene.loop, SCHED_OTHER, 0);
    vp_actor_set_priority(scene.other, SCHED_OTHER, 0);
    vp_actor_set_priority(scene.third, SCHED_FIFO, 50);
    return scene;
}

/* Every tick has a wait and a function that take long, and are the cause of nothing. */
static void do_usual_work(const Scene *scene, GRand *rand)
{
    vp_actor_run(scene->loop, g_rand_double_range(rand, 0.9, 1.1), TICK ";sense");
    vp_actor_wait(scene->loop, g_rand_double_range(rand, 3.8, 4.2), TICK ";sense;libc:read",
                  VP_REASON_DEVICE, "read", "/dev/imu");
    vp_actor_run(scene->loop, g_rand_double_range(rand, 3.8, 4.2), TICK ";plan");
}

/* After an overrun it waits for its next slot. */
static VpProfile *play(Scene scene, void (*trouble)(const Scene *), gboolean has_zones)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int tick = 0, slot = 0; tick < TICKS; tick++) {
        double from_ms = scene.loop->now_ms;
        do_usual_work(&scene, rand);
        scene.ms = g_rand_double_range(rand, 1.1, 2.2) * PERIOD_MS;
        if (trouble && tick % 10 == 7)
            trouble(&scene);
        vp_actor_run(scene.loop, 0.1, TICK);
        if (has_zones)
            vp_actor_mark_tick(scene.loop, "tick", PERIOD_MS, from_ms);
        while (slot * PERIOD_MS <= scene.loop->now_ms)
            slot++;
        vp_actor_sleep_until(scene.loop, slot * PERIOD_MS, LOOP "+2;libc:clock_nanosleep");
    }
    return vp_script_finish(scene.script);
}

static VpExplanation *explain(const VpProfile *profile)
{
    g_autoptr(VpSelection) selection = vp_selection_new(profile, NULL);
    return vp_explanation_new(selection);
}

static const VpExplainedLoop *find_loop(const VpExplanation *explanation)
{
    for (guint32 i = 0; i < explanation->loops.len; i++)
        if (explanation->selection->profile->threads.at[explanation->loops.at[i].thread].tid ==
            VP_SCRIPT_PID)
            return &explanation->loops.at[i];
    g_assert_not_reached();
}

static const char *words_of(const VpVerdictGroup *group)
{
    const char *words = group->sentence;
    for (guint i = 0; i < group->remarks->len; i++)
        words = vp_test_format("%s\n%s", words, (const char *)group->remarks->pdata[i]);
    return words;
}

static void check_verdict(const VpProfile *profile, const VpTickVerdict *verdict, const Case *row)
{
    g_autofree char *function = vp_verdict_function_name(profile, verdict->function);
    g_assert_cmpstr(vp_cause_name(verdict->cause), ==, vp_cause_name(row->cause));
    g_assert_cmpstr(function, ==, row->function);
    g_assert_cmpstr(
        verdict->other_thread == VP_NONE ? NULL : profile->threads.at[verdict->other_thread].name,
        ==, row->other_thread);
}

static void check_loop(const VpProfile *profile, const Case *row, guint late)
{
    g_autoptr(VpExplanation) explanation = explain(profile);
    const VpExplainedLoop *loop = find_loop(explanation);
    for (guint32 i = 0; i < loop->groups.len; i++)
        g_test_message("%s", words_of(&loop->groups.at[i]));
    g_assert_cmpuint(loop->verdicts.len, ==, late);
    for (guint32 i = 0; i < loop->verdicts.len; i++) {
        const VpTickVerdict *verdict = &loop->verdicts.at[i];
        const guint64 *state_ns = verdict->split.state_ns;
        check_verdict(profile, verdict, row);
        g_assert_cmpint(verdict->split.is_whole, ==, vp_profile_has_states(profile));
        if (verdict->split.is_whole)
            g_assert_cmpuint(state_ns[0] + state_ns[1] + state_ns[2], ==,
                             verdict->reach.to_ns - verdict->reach.from_ns);
    }
    g_assert_cmpuint(loop->groups.len, ==, 1);
    vp_assert_contains(words_of(loop->groups.at), row->words);
}

static void test_case(gconstpointer data)
{
    const Case *row = data;
    for (gboolean has_zones = FALSE; has_zones <= TRUE; has_zones++) {
        g_autoptr(VpProfile) profile = play(begin_scene(), row->trouble, has_zones);
        check_loop(profile, row, TROUBLES);
    }
}

static void test_healthy(void)
{
    g_autoptr(VpProfile) profile = play(begin_scene(), NULL, FALSE);
    g_autoptr(VpExplanation) explanation = explain(profile);
    g_assert_cmpuint(explanation->loops.len, ==, 1);
    g_assert_cmpuint(explanation->loops.at->verdicts.len, ==, 0);
    g_assert_cmpuint(explanation->alarms.len + explanation->warnings->len, ==, 0);
    vp_assert_contains(explanation->loops.at->headline, "loop, every 20 ms: none of 6");
}

/* All ticks are late, and those with a trouble are still told from the rest. */
static void test_small_budget(void)
{
    g_autoptr(VpProfile) whole = play(begin_scene(), sleeping_holder, FALSE);
    g_autoptr(VpProfile) profile =
        vp_profile_with_budgets(whole, (const char *[]){"loop=2", NULL}, NULL);
    g_autoptr(VpExplanation) explanation = explain(profile);
    const VpExplainedLoop *loop = find_loop(explanation);
    g_assert_cmpuint(loop->verdicts.len, >=, TICKS - 2);
    guint locks = 0;
    for (const VpTickVerdict *at = loop->verdicts.at; at < loop->verdicts.at + loop->verdicts.len;
         at++) {
        locks += at->cause == VP_CAUSE_LOCK;
        g_assert_cmpint(at->is_usual, ==, at->cause != VP_CAUSE_LOCK);
    }
    g_assert_cmpuint(locks, ==, TROUBLES);
}

/* As in a recording that was made without --off-cpu. */
static void test_without_states(void)
{
    static const Case ROWS[] = {
        {"", new_code, VP_CAUSE_CODE, "compact", NULL, "in compact"},
        {"", nap, VP_CAUSE_UNKNOWN, NULL, NULL, "state was not recorded"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(ROWS); i++) {
        g_autoptr(VpProfile) profile = play(begin_scene(), ROWS[i].trouble, TRUE);
        profile->spells.len = profile->pauses.len = profile->turns.len = 0;
        check_loop(profile, &ROWS[i], TROUBLES);
        g_autoptr(VpExplanation) explanation = explain(profile);
        vp_assert_contains(explanation->warnings->pdata[0], "--off-cpu");
    }
}

static void add_reading(const Scene *scene, guint32 track, gint64 value)
{
    vp_profile_add_reading(vp_script_profile(scene->script),
                           &(VpReading){vp_script_ns(scene->loop->now_ms), value, track});
}

static void slow_core(const Scene *s)
{
    add_reading(s, 0, 200000);
    vp_actor_run(s->loop, 3, TICK ";sense");
    vp_actor_run(s->loop, 12, TICK ";plan");
    add_reading(s, 0, 800000);
}

static void new_code_on_slow_core(const Scene *s)
{
    add_reading(s, 0, 200000);
    vp_actor_run(s->loop, 15, TICK ";compact");
    add_reading(s, 0, 800000);
}

static void test_slow_core(void)
{
    static const Case ROWS[] = {
        {"", slow_core, VP_CAUSE_SLOW_CPU, "plan", NULL, "core 0 was at 200 MHz instead of"},
        {"", new_code_on_slow_core, VP_CAUSE_CODE, "compact", NULL, "in compact"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(ROWS); i++) {
        Scene scene = begin_scene();
        VpProfile *draft = vp_script_profile(scene.script);
        vp_profile_add_track(draft, &(VpTrack){VP_TRACK_FREQUENCY, 0, ""});
        for (int ms = 0; ms < 2000; ms += 20)
            vp_profile_add_reading(draft, &(VpReading){vp_script_ns(ms), 800000, 0});
        g_autoptr(VpProfile) profile = play(scene, ROWS[i].trouble, TRUE);
        check_loop(profile, &ROWS[i], TROUBLES);
    }
}

/* All its work is in one function, so the turns that follow without a sleep look like one. */
static void test_unbroken_turns(void)
{
    for (gboolean is_slowed = FALSE; is_slowed <= TRUE; is_slowed++) {
        Scene scene = begin_scene();
        vp_profile_add_track(vp_script_profile(scene.script),
                             &(VpTrack){VP_TRACK_FREQUENCY, 0, ""});
        for (int tick = 0; tick < TICKS; tick++) {
            gboolean is_long = tick >= 30 && tick < 45;
            double from_ms = scene.loop->now_ms;
            add_reading(&scene, 0, is_long && is_slowed ? 400000 : 800000);
            vp_actor_run(scene.loop, (is_long ? 24 : 12) + tick % 3 * 0.2, TICK ";plan");
            vp_actor_sleep_until(scene.loop, from_ms + PERIOD_MS, LOOP "+2;libc:usleep");
        }
        g_autoptr(VpProfile) profile = vp_script_finish(scene.script);
        check_loop(profile,
                   &(Case){"", NULL, is_slowed ? VP_CAUSE_SLOW_CPU : VP_CAUSE_CODE, "plan", NULL,
                           "may be several ticks"},
                   1);
    }
}

/* The work of turns that could not be told apart is no extra work. */
static void crowded_turns(const Scene *s)
{
    for (int i = 0; i < 6; i++) {
        vp_actor_run(s->loop, 2, TICK ";plan");
        vp_actor_preempt(s->loop, 12, TICK ";plan", s->other, NULL);
    }
}

static void test_crowded_turns(void)
{
    g_autoptr(VpProfile) profile = play(begin_scene(), crowded_turns, FALSE);
    g_autoptr(VpExplanation) explanation = explain(profile);
    const VpExplainedLoop *loop = find_loop(explanation);
    g_assert_cmpuint(loop->verdicts.len, >=, TROUBLES);
    for (guint32 i = 0; i < loop->verdicts.len; i++)
        g_assert_cmpstr(vp_cause_name(loop->verdicts.at[i].cause), ==, "core");
}

/* The other is seen with the lock in a tick of its own, and rests for most of the wait. */
static void test_resting_holder(void)
{
    Scene scene = begin_scene();
    for (int tick = 0; tick < TICKS; tick++) {
        vp_actor_sleep_until(scene.other, tick * 60 + 30, "serve;libc:usleep");
        vp_actor_run(scene.other, 2, "serve;peek");
        vp_actor_sleep_until(scene.loop, tick * 60 + 1, LOOP "+2;libc:usleep");
        vp_actor_run(scene.loop, 1, TICK);
        if (tick % 10 == 7) {
            see_holder(&scene, 29, scene.loop, scene.other);
            vp_actor_wait(scene.loop, 70, TICK ";get;libc:lock", MUTEX());
            vp_actor_run(scene.loop, 1, TICK);
        }
    }
    g_autoptr(VpProfile) profile = vp_script_finish(scene.script);
    check_loop(profile, &(Case){"", NULL, VP_CAUSE_LOCK, "get", NULL, "holder was not seen"},
               TROUBLES);
}

static void slow_device(const Scene *s)
{
    vp_actor_wait(s->loop, s->ms, TICK ";sense;libc:read", VP_REASON_DEVICE, "read", "/dev/imu");
}

static void two_holds(const Scene *s)
{
    vp_actor_sleep(from_now(s, s->other), s->ms,
                   s->loop->now_ms < 500 ? "rotate;libc:usleep" : "flush;libc:usleep");
    vp_actor_wait(s->loop, s->ms, TICK ";get;libc:lock", MUTEX(.holder = s->other));
}

static void two_files(const Scene *s)
{
    vp_actor_wait(s->loop, s->ms, TICK ";save;libc:fsync", VP_REASON_FILE, "fsync",
                  s->loop->now_ms < 500 ? "/map" : "/log");
}

static void namesake(const Scene *s)
{
    if (s->other->now_ms == 0)
        vp_actor_rename(s->other, "loop");
    sleeping_holder(s);
}

static void child_process(const Scene *s)
{
    vp_actor_wait(s->loop, s->ms, TICK ";run_tool;libc:wait4", VP_REASON_CALL, "wait4");
}

static void lambda(const Scene *s)
{
    vp_actor_run(s->loop, s->ms, TICK ";main::{lambda:8}::operator()::{lambda:9}::operator()");
}

static void numbered_lambda(const Scene *s)
{
    vp_actor_run(s->loop, s->ms, TICK ";main::{lambda#2}::operator()::{lambda#1}::operator()");
}

/* A sentence must be true of all its ticks, and leave no doubt of whom it speaks. */
static void test_words(void)
{
    static const Case ROWS[] = {
        {"", slow_device, VP_CAUSE_IO, "sense", NULL, "ms longer than usual in sense for /dev/imu"},
        {"", two_holds, VP_CAUSE_LOCK, "get", "other",
         "In 2 of these the holder was elsewhere, as in rotate."},
        {"", two_files, VP_CAUSE_IO, "save", NULL,
         "2 of these waited for something else, such as /map (fsync)."},
        {"", namesake, VP_CAUSE_LOCK, "get", "loop",
         "That is another thread of the same name (101)."},
        {"", child_process, VP_CAUSE_LOCK, "run_tool", NULL, "for a child process to end"},
        {"", numbered_lambda, VP_CAUSE_CODE, "main::{lambda#2}::{lambda#1}", NULL, "in main"},
        {"", lambda, VP_CAUSE_CODE, "main::{lambda:9}", NULL, "in main::{lambda:9}\n"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(ROWS); i++)
        test_case(&ROWS[i]);
}

/* What holds a loop up between its zones is judged, though its sleep comes last. */
static void test_between_zones(void)
{
    Scene scene = begin_scene();
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int tick = 0; tick < TICKS; tick++) {
        double from_ms = scene.loop->now_ms;
        do_usual_work(&scene, rand);
        vp_actor_mark_tick(scene.loop, "tick", PERIOD_MS, from_ms);
        if (tick % 10 == 7)
            vp_actor_run(scene.loop, 13, LOOP "+3;report");
        vp_actor_sleep(scene.loop, 11, LOOP "+2;libc:usleep");
    }
    g_autoptr(VpProfile) profile = vp_script_finish(scene.script);
    check_loop(profile, &(Case){"", NULL, VP_CAUSE_CODE, "report", NULL, "in report"}, TROUBLES);
}

/* The ticks that make up for a stall start late too, and not by their own fault. */
static void test_catching_up(void)
{
    Scene scene = begin_scene();
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int tick = 0; tick < TICKS; tick++) {
        vp_actor_wait(scene.loop, tick * PERIOD_MS - MIN(tick * PERIOD_MS, scene.loop->now_ms),
                      LOOP "+2;libc:clock_nanosleep", VP_REASON_SLEEP_UNTIL,
                      .ready_ms = tick == 20 ? 70 : 0, .rival = tick == 20 ? scene.third : NULL);
        double from_ms = scene.loop->now_ms;
        do_usual_work(&scene, rand);
        vp_actor_mark_tick(scene.loop, "tick", PERIOD_MS, from_ms);
    }
    g_autoptr(VpProfile) profile = vp_script_finish(scene.script);
    check_loop(profile,
               &(Case){"", NULL, VP_CAUSE_CORE, "loop", "third", "5 of these only started"}, 6);
}

/* The device that paces the loop is silent for a while. */
static void test_late_device(void)
{
    Scene scene = begin_scene();
    for (int tick = 0; tick < TICKS; tick++) {
        vp_actor_run(scene.loop, 2, TICK ";plan");
        vp_actor_wait(scene.loop, tick % 10 == 7 ? 58 : 18, LOOP "+2;next_frame;libc:select",
                      VP_REASON_DEVICE, "select", "/dev/ttyS0");
    }
    g_autoptr(VpProfile) profile = vp_script_finish(scene.script);
    check_loop(profile,
               &(Case){"", NULL, VP_CAUSE_IO, "next_frame", NULL,
                       "6 waited 40 ms longer than usual in next_frame for /dev/ttyS0 (select)"},
               TROUBLES);
}

/* Adds what no recorder would: threads in two places at once, and holders that hold nothing. */
static void contradict(const Scene *s)
{
    static void (*const TROUBLES_OF[])(const Scene *) = {convoy, chain, lock_then_core,
                                                         read_beside_a_stronger};
    g_autoptr(GRand) rand = g_rand_new_with_seed((guint32)(s->ms * 1e6));
    VpActor *all[] = {s->loop, s->other, s->third};
    double from_ms = s->loop->now_ms;
    for (int i = 0; i < 12; i++) {
        VpActor *actor = all[g_rand_int_range(rand, 0, 3)];
        actor->now_ms = from_ms + g_rand_double_range(rand, 0, s->ms);
        actor->cpu = (guint32)g_rand_int_range(rand, 0, 2);
        see_holder(s, g_rand_double_range(rand, 0, s->ms), actor,
                   all[g_rand_int_range(rand, 0, 3)]);
        vp_actor_wait(actor, g_rand_double_range(rand, 0, s->ms), TICK ";get",
                      MUTEX(.doubt_ms = s->ms, .flags = (guint32)g_rand_int_range(rand, 0, 8)));
        TROUBLES_OF[i % G_N_ELEMENTS(TROUBLES_OF)](s);
    }
}

static void test_contradictions(void)
{
    for (gboolean has_zones = FALSE; has_zones <= TRUE; has_zones++) {
        g_autoptr(VpProfile) profile = play(begin_scene(), contradict, has_zones);
        g_autoptr(VpExplanation) explanation = explain(profile);
        const VpExplainedLoop *loop = find_loop(explanation);
        g_assert_cmpuint(loop->verdicts.len, >, 0);
        for (guint32 i = 0; i < loop->verdicts.len; i++) {
            VpInterval reach = loop->verdicts.at[i].reach;
            g_assert_true(loop->verdicts.at[i].is_inherited ||
                          loop->verdicts.at[i].excess_ns <= reach.to_ns - reach.from_ns);
        }
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_test_add_rows("/verdicts/cause", CASES, test_case);
    g_test_add_func("/verdicts/healthy", test_healthy);
    g_test_add_func("/verdicts/small-budget", test_small_budget);
    g_test_add_func("/verdicts/without-states", test_without_states);
    g_test_add_func("/verdicts/slow-core", test_slow_core);
    g_test_add_func("/verdicts/unbroken-turns", test_unbroken_turns);
    g_test_add_func("/verdicts/crowded-turns", test_crowded_turns);
    g_test_add_func("/verdicts/resting-holder", test_resting_holder);
    g_test_add_func("/verdicts/words", test_words);
    g_test_add_func("/verdicts/between-zones", test_between_zones);
    g_test_add_func("/verdicts/catching-up", test_catching_up);
    g_test_add_func("/verdicts/late-device", test_late_device);
    g_test_add_func("/verdicts/contradictions", test_contradictions);
    return g_test_run();
}
