/* The events ready, blocked and wall, against what the scripted threads really did. */
#include "vp-state-events.h"
#include "vp-test-script.h"
#include "vp-test.h"
#include "vp-trust.h"

#include <math.h>

enum {
    EVENT_CPU,
    EVENT_OFF_CPU,
    THREADS = 3,
};

#define KERNEL_PART ";kernel:do_syscall;kernel:schedule"

static VpSelection *select_event(const VpProfile *profile, const char *name, const VpFilter *like)
{
    g_autoptr(VpFilter) filter = like ? vp_filter_copy(like) : vp_filter_new();
    for (guint32 i = 0; i < profile->events.len; i++)
        if (g_str_equal(profile->events.at[i].name, name))
            filter->event = i;
    g_assert_cmpuint(filter->event, !=, VP_NONE);
    return vp_selection_new(profile, filter);
}

static guint64 total_of(const VpProfile *profile, const char *name, const VpFilter *filter)
{
    g_autoptr(VpSelection) selection = select_event(profile, name, filter);
    return selection->total.period;
}

/* Of the stacks that match a pattern such as "anim;main;*", in milliseconds. */
static double cost_of(const VpSelection *selection, const char *pattern)
{
    const VpProfile *profile = selection->profile;
    double sum = 0;
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        g_autoptr(GString) text = g_string_new(NULL);
        for (guint32 s = bucket->stack; s != VP_NONE; s = vp_selection_caller(selection, s))
            g_string_prepend_c(g_string_prepend(text, vp_profile_stack_function(profile, s)->name),
                               ';');
        g_string_prepend(text, profile->threads.at[bucket->thread].name);
        if (g_pattern_match_simple(pattern, text->str))
            sum += (double)bucket->cost.period / 1e6;
    }
    return sum;
}

#define assert_cost(selection, pattern, expected_ms, tolerance_ms)                                 \
    g_assert_cmpfloat_with_epsilon(cost_of(selection, pattern), expected_ms, tolerance_ms)

static VpFilter *filter_of_time(double from_ms, double to_ms)
{
    VpFilter *filter = vp_filter_new();
    filter->from_ns = (guint64)(from_ms * 1e6);
    filter->to_ns = (guint64)(to_ms * 1e6);
    return filter;
}

/* Ten ticks of 20 ms. The fifth waits for a lock, and starts late for want of a core. */
static VpScript *script_loop(void)
{
    VpScript *script = vp_script_new();
    VpActor *anim = vp_script_thread(script, "anim"), *hog = vp_script_stranger(script, "hog");
    vp_actor_wait(anim, 100, "main;load;libc:read" KERNEL_PART, VP_REASON_FILE);
    for (int tick = 0; tick < 10; tick++) {
        double start_ms = anim->now_ms;
        vp_actor_run(anim, 2, "main;draw");
        vp_actor_preempt(anim, 1, "main;draw;kernel:irq;kernel:schedule", hog, "spin");
        vp_actor_wait(anim, 0.5, "main;touch;kernel:fault;kernel:schedule", VP_REASON_PAGE_FAULT);
        if (tick == 4)
            vp_actor_wait(anim, 7, "main;map;libc:lock" KERNEL_PART, VP_REASON_MUTEX);
        vp_actor_run(anim, 1, "main;send");
        vp_actor_mark_tick(anim, "frame", 10, start_ms);
        vp_actor_wait(anim, 120 + 20 * tick - anim->now_ms, "main;libc:sleep" KERNEL_PART,
                      VP_REASON_SLEEP_UNTIL, .ready_ms = tick == 3 ? 3 : 0, .rival = hog);
    }
    return script;
}

static void test_stacks(void)
{
    g_autoptr(VpProfile) profile = vp_script_finish(script_loop());
    g_autoptr(VpSelection) wall = select_event(profile, "wall", NULL);
    assert_cost(wall, "*", 300, 1e-6);
    assert_cost(wall, "anim;main;draw", 20, 1e-6);
    assert_cost(wall, "anim;main;draw;[ready]", 10, 1e-6);
    assert_cost(wall, "anim;main;touch;[page fault]", 5, 1e-6);
    assert_cost(wall, "anim;main;map;lock", 7, 1e-6);
    assert_cost(wall, "anim;main;sleep", 145, 1e-6);
    assert_cost(wall, "anim;main;sleep;[ready]", 3, 1e-6);
    g_assert_cmpuint(wall->estimated_ns + wall->unsampled.period + wall->idle_ns, ==, 0);

    g_autoptr(VpSelection) ready = select_event(profile, "ready", NULL);
    assert_cost(ready, "*", 13, 1e-6);
    assert_cost(ready, "anim;main;draw", 10, 1e-6);
    g_autoptr(VpSelection) waits = select_event(profile, "off-cpu", NULL);
    assert_cost(waits, "*;schedule", 270, 1e-6);
    g_autoptr(VpSelection) all = vp_selection_new_all(profile);
    assert_cost(all, "*", 300, 1e-6);
}

static void test_idle(void)
{
    g_autoptr(VpProfile) profile = vp_script_finish(script_loop());
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->hides_idle = TRUE;
    g_autoptr(VpSelection) wall = select_event(profile, "wall", filter);
    assert_cost(wall, "anim;main;sleep", 0, 1e-6);
    assert_cost(wall, "anim;main;sleep;[ready]", 3, 1e-6);
    assert_cost(wall, "anim;main;map;lock", 7, 1e-6);
    assert_cost(wall, "anim;main;load;read", 100, 1e-6);
    g_assert_cmpuint(wall->idle_ns, ==, 145000000);
    g_autofree char *caveats = vp_selection_caveats(wall);
    g_assert_cmpstr(caveats, ==, ", 145 ms of idle wait hidden");
    g_assert_cmpuint(total_of(profile, "ready", filter), ==, 13000000);
}

/* Without zones, and beside a thread that has no rhythm, all of whose waits stay. */
static void test_idle_of_found_loop(void)
{
    VpScript *script = vp_script_new();
    VpActor *anim = vp_script_thread(script, "anim"), *other = vp_script_thread(script, "other");
    for (int tick = 1; tick <= 50; tick++) {
        vp_actor_run(anim, 2, "main;draw");
        vp_actor_wait(anim, 1, "main;map;libc:lock", VP_REASON_MUTEX);
        vp_actor_run(anim, 1, "main;send");
        vp_actor_sleep_until(anim, 20 * tick, "main;libc:sleep");
    }
    vp_actor_wait(other, 1000, "serve;libc:accept", VP_REASON_SOCKET);
    g_autoptr(VpProfile) profile = vp_script_finish(script);
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->hides_idle = TRUE;
    g_autoptr(VpSelection) wall = select_event(profile, "wall", filter);
    assert_cost(wall, "anim;main;sleep", 0, 1e-6);
    assert_cost(wall, "anim;*", 200, 1e-6);
    assert_cost(wall, "other;*", 1000, 1e-6);
}

/* Takes away the states of a stretch, and leaves of its waits each fourth, which counts four times.
 * That is how a storm of switches is recorded. */
static void blur(VpProfile *profile, VpInterval time)
{
    guint32 kept = 0, seen = 0;
    for (guint32 i = 0; i < profile->pauses.len; i++)
        if (profile->pauses.at[i].from_ns - time.from_ns >= time.to_ns - time.from_ns)
            profile->pauses.at[kept++] = profile->pauses.at[i];
    profile->pauses.len = kept;
    kept = 0;
    for (guint32 i = 0; i < profile->turns.len; i++)
        if (profile->turns.at[i].from_ns - time.from_ns >= time.to_ns - time.from_ns)
            profile->turns.at[kept++] = profile->turns.at[i];
    profile->turns.len = kept;
    kept = 0;
    for (guint32 i = 0; i < profile->samples.len; i++) {
        VpSample sample = profile->samples.at[i];
        if (sample.event == EVENT_OFF_CPU &&
            sample.time_ns - time.from_ns < time.to_ns - time.from_ns)
            sample.period *= seen++ % 4 ? 0 : 4;
        if (sample.period)
            profile->samples.at[kept++] = sample;
    }
    profile->samples.len = kept;
    profile->events.at[EVENT_OFF_CPU].flags |= VP_EVENT_ESTIMATED;
    vp_profile_add_loss(profile, &(VpLoss){VP_LOSS_STATES, time.from_ns, time.to_ns, 1});
}

static void act_at_random(VpActor *actor, GRand *rand, double until_ms)
{
    static const char *const PLACES[] = {"main;a", "main;a;b", "main;c", "?;c"};
    while (actor->now_ms < until_ms) {
        double start_ms = actor->now_ms;
        for (int step = g_rand_int_range(rand, 1, 4); step > 0; step--) {
            const char *place = PLACES[g_rand_int_range(rand, 0, G_N_ELEMENTS(PLACES))];
            g_autofree char *stack = g_strconcat(place, ";libc:read" KERNEL_PART, NULL);
            vp_actor_wait(actor, g_rand_double_range(rand, 0, 3), stack,
                          g_rand_int_range(rand, VP_REASON_MUTEX, VP_REASON_KIND_COUNT),
                          .ready_ms = g_rand_boolean(rand) ? g_rand_double(rand) : 0);
            vp_actor_run(actor, g_rand_double_range(rand, 0.01, 1), place);
        }
        if (g_rand_boolean(rand))
            vp_actor_mark_tick(actor, "step", 4, start_ms);
        if (g_rand_int_range(rand, 0, 60) == 0)
            vp_actor_rename(actor, "renamed");
    }
}

static VpFilter *filter_at_random(GRand *rand)
{
    double from_ms = g_rand_double_range(rand, 0, 600);
    VpFilter *filter = g_rand_boolean(rand)
                           ? filter_of_time(from_ms, from_ms + g_rand_double_range(rand, 0, 400))
                           : vp_filter_new();
    guint32 bits = g_rand_int(rand);
    bits &= bits >> 16; /* each is set one time in four */
    filter->zone = bits & 1 ? g_strdup("step") : NULL;
    filter->ticks = bits & 2 ? VP_TICKS_LATE : bits & 4 ? VP_TICKS_PUNCTUAL : VP_TICKS_ANY;
    filter->comms = bits & 8 ? g_strsplit("t1,renamed", ",", -1) : NULL;
    filter->focus_function = bits & 16 ? g_strdup("a") : NULL;
    filter->hidden_functions = bits & 32 ? g_strsplit("b,read", ",", -1) : NULL;
    filter->collapse_recursion = (bits & 64) != 0;
    return filter;
}

static void assert_in_order(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    g_autofree guint64 *ends_ns = g_new0(guint64, profile->threads.len);
    guint64 sum_ns = 0;
    for (guint32 i = 0; i < selection->sample_count; i++) {
        const VpSample *sample = vp_selection_sample(selection, i);
        guint64 *end_ns = &ends_ns[profile->first_names[sample->thread]];
        g_assert_true(i == 0 || vp_selection_sample(selection, i - 1)->time_ns <= sample->time_ns);
        g_assert_cmpuint(sample->time_ns, >=, MAX(*end_ns, selection->start_ns));
        *end_ns = sample->time_ns + sample->period;
        g_assert_cmpuint(*end_ns, <=, selection->start_ns + selection->duration_ns);
        const VpBucket *bucket = &selection->buckets[vp_selection_bucket_of(selection, sample)];
        g_assert_cmpuint(bucket->stack, ==, vp_selection_stack(selection, sample));
        sum_ns += sample->period;
    }
    g_assert_cmpuint(sum_ns, ==, selection->total.period);
}

static void check_sums(GRand *rand, gboolean has_gaps)
{
    VpScript *script = vp_script_new();
    VpProfile *draft = vp_script_profile(script);
    double lives_ms = 0;
    for (int i = 0; i < THREADS; i++) {
        VpActor *actor = vp_script_thread(script, vp_test_format("t%d", i));
        double birth_ms = actor->now_ms = 50 * i;
        act_at_random(actor, rand, 1000 - 100 * i);
        lives_ms += actor->now_ms - birth_ms;
    }
    vp_actor_run(vp_script_stranger(script, "stranger"), 500, "main");
    if (has_gaps) {
        blur(draft, (VpInterval){vp_script_ns(300), vp_script_ns(500)});
        vp_profile_add_sample(draft, &(VpSample){vp_script_ns(g_rand_double_range(rand, 100, 700)),
                                                 9000000, 0, 0, vp_profile_unsampled_stack(draft),
                                                 EVENT_OFF_CPU, 0, VP_WALK_UNSAMPLED});
    }
    g_autoptr(VpProfile) profile = vp_script_finish(script);
    g_autoptr(VpSelection) whole = select_event(profile, "wall", NULL);
    assert_cost(whole, "*", lives_ms, 1e-4);
    assert_cost(whole, "stranger*", 0, 1e-9);
    g_assert_cmpint(whole->estimated_ns > 0, ==, has_gaps);

    for (int i = 0; i < 25; i++) {
        g_autoptr(VpFilter) filter = filter_at_random(rand);
        g_assert_cmpuint(total_of(profile, "ready", filter) + total_of(profile, "blocked", filter),
                         ==, total_of(profile, "off-cpu", filter));
        g_autoptr(VpSelection) wall = select_event(profile, "wall", filter);
        assert_in_order(wall);
        filter->hides_idle = TRUE;
        g_autoptr(VpSelection) busy = select_event(profile, "wall", filter);
        assert_in_order(busy);
        g_assert_cmpuint(busy->total.period + busy->idle_ns, ==, wall->total.period);
    }
    double cut_ms = g_rand_double_range(rand, 0, 1000);
    g_autoptr(VpFilter) before = filter_of_time(0, cut_ms), after = filter_of_time(cut_ms, 1e4);
    g_assert_cmpuint(total_of(profile, "wall", before) + total_of(profile, "wall", after), ==,
                     whole->total.period);
}

static void test_sums(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < 12; round++)
        check_sums(rand, round % 2);
}

/* The estimates of the storm add up to more than it lasted. What follows must not make room. */
static void test_storm(void)
{
    VpScript *script = vp_script_new();
    VpActor *actor = vp_script_thread(script, "t");
    for (int i = 0; i < 300; i++) {
        gboolean is_long = i >= 100 && i < 200 && i % 4 == 0;
        vp_actor_run(actor, 1, "main;work");
        vp_actor_wait(actor, is_long ? 12 : 3, "main;libc:read", VP_REASON_PIPE,
                      .ready_ms = is_long ? 4 : 1);
    }
    blur(vp_script_profile(script), (VpInterval){vp_script_ns(500), vp_script_ns(1300)});
    g_autoptr(VpProfile) profile = vp_script_finish(script);
    g_autoptr(VpFilter) after = filter_of_time(1300, 1800), storm = filter_of_time(500, 1300);
    g_autoptr(VpSelection) exact = select_event(profile, "wall", after);
    g_assert_cmpuint(exact->estimated_ns, ==, 0);
    assert_cost(exact, "t;main;work", 100, 1e-6);
    assert_cost(exact, "t;main;read;[ready]", 100, 1e-6);

    g_autoptr(VpSelection) rough = select_event(profile, "wall", storm);
    g_assert_cmpuint(rough->estimated_ns, ==, rough->total.period);
    g_assert_cmpfloat_with_epsilon(cost_of(rough, "*[ready]") / cost_of(rough, "*read*"), 0.25,
                                   1e-3);
    g_autoptr(VpSelection) all = vp_selection_new(profile, NULL);
    g_autoptr(VpTrust) trust = vp_trust_new(all);
    const VpTrustLife *life = &g_array_index(trust->lives, VpTrustLife, 1);
    g_assert_cmpuint(life->life_ns, ==, 1800000000);
    g_assert_cmpuint(life->estimated_ns, ==, 800000000);
    g_assert_cmpuint(trust->stateless->len, ==, 1);
}

/* The kernel's accounts may find waits missing where the turns leave no room for any. */
static void test_unsampled_without_room(void)
{
    VpScript *script = script_loop();
    VpProfile *draft = vp_script_profile(script);
    vp_actor_run(vp_script_thread(script, "longer"), 400, "main");
    for (int time_ms = 150; time_ms < 400; time_ms += 100)
        vp_profile_add_sample(draft, &(VpSample){vp_script_ns(time_ms), 10000000, 0, 0,
                                                 vp_profile_unsampled_stack(draft), EVENT_OFF_CPU,
                                                 0, VP_WALK_UNSAMPLED});
    g_autoptr(VpProfile) profile = vp_script_finish(script);
    g_autoptr(VpSelection) wall = select_event(profile, "wall", NULL);
    assert_cost(wall, "anim;*", 300, 1e-6);
    assert_cost(wall, "anim;main;draw", 20, 0.01);
    g_assert_cmpuint(total_of(profile, "off-cpu", NULL), ==, 270000000);
}

typedef struct {
    const char *name;
    gboolean is_counter, leaves_out_kernel;
    double period_ms;
} Clock;

typedef struct {
    VpActor *actor;
    const Clock *clock;
    double next_ms; /* the clock runs with the core, not with the thread */
} Sampler;

static void run_sampled(Sampler *sampler, double length_ms, const char *stack)
{
    VpActor *actor = sampler->actor;
    VpProfile *profile = vp_script_profile(actor->script);
    double from_ms = actor->now_ms, period_ms = sampler->clock->period_ms;
    guint32 count = profile->samples.len;
    actor->unsampled_ns = (guint64)(VP_SCRIPT_SAMPLE_MS * 1e6) - 1;
    vp_actor_run(actor, length_ms, stack);
    VpSample sample = profile->samples.at[count];
    profile->samples.len = count;
    sample.period = (guint64)(period_ms * (sampler->clock->is_counter ? 533000 : 1e6));
    while (sampler->next_ms < actor->now_ms) {
        sample.time_ns = vp_script_ns(sampler->next_ms);
        if (sampler->next_ms >= from_ms &&
            !(sampler->clock->leaves_out_kernel && strstr(stack, "kernel:")))
            vp_profile_add_sample(profile, &sample);
        sampler->next_ms += period_ms;
    }
}

/* Runs of a tenth of the slowest clock's period, but for one in user code and one in the kernel. */
static void test_running_time(gconstpointer data)
{
    enum {
        ROUNDS = 20000
    };
    const Clock *clock = data;
    g_autoptr(GRand) rand = vp_test_rand_new();
    VpScript *script = vp_script_new();
    VpEvent *event = &vp_script_profile(script)->events.at[EVENT_CPU];
    event->flags = clock->leaves_out_kernel ? VP_EVENT_USER : VP_EVENT_USER | VP_EVENT_KERNEL;
    event->unit = clock->is_counter ? VP_UNIT_COUNT : VP_UNIT_NANOSECONDS;
    event->frequency = (guint64)(1000 / clock->period_ms);
    Sampler sampler = {vp_script_thread(script, "t"), clock};
    double stalls_ms[2] = {0};
    for (int i = 0; i < ROUNDS; i++) {
        double start_ms = sampler.actor->now_ms;
        run_sampled(&sampler, 0.1, "main;small");
        vp_actor_mark_tick(sampler.actor, "small", 0, start_ms);
        run_sampled(&sampler, 0.3, "main;large");
        run_sampled(&sampler, 0.1, "main;libc:write;kernel:copy");
        if (i == 5000 || i == 15000) {
            stalls_ms[i > 5000] = sampler.actor->now_ms;
            run_sampled(&sampler, 200, i > 5000 ? "main;kernel:zero" : "main;compact");
        }
        vp_actor_wait(sampler.actor, g_rand_double_range(rand, 1, 11), "main;libc:poll",
                      VP_REASON_POLL);
    }
    double life_ms = sampler.actor->now_ms;
    g_autoptr(VpProfile) profile = vp_script_finish(script);
    g_autoptr(VpSelection) wall = select_event(profile, "wall", NULL);
    assert_in_order(wall);
    assert_cost(wall, "*", life_ms, 1e-4);
    double running_ms = cost_of(wall, "*") - cost_of(wall, "*;poll");
    g_assert_cmpfloat_with_epsilon(running_ms, 0.5 * ROUNDS + 400, 0.1);
#define NOISE_MS(cost_ms) (4.5 * sqrt((cost_ms)*clock->period_ms))
    assert_cost(wall, "t;main;small", 2000, NOISE_MS(2000));
    assert_cost(wall, "t;main;large", 6000, NOISE_MS(6000));
    assert_cost(wall, "t;[kernel]", clock->leaves_out_kernel ? 2200 : 0, NOISE_MS(8000));

    g_autoptr(VpFilter) zone = vp_filter_new();
    zone->zone = g_strdup("small");
    g_autoptr(VpSelection) inside = select_event(profile, "wall", zone);
    assert_cost(inside, "*", 2000, 0.1);
    assert_cost(inside, "t;main;small", 2000, NOISE_MS(2000));
    assert_cost(inside, "t;main;large", 0, 1e-9);
    for (int i = 0; i < 2; i++) {
        g_autoptr(VpFilter) range = filter_of_time(stalls_ms[i], stalls_ms[i] + 200);
        g_autoptr(VpSelection) stall = select_event(profile, "wall", range);
        const char *pattern = !i                         ? "t;main;compact"
                              : clock->leaves_out_kernel ? "t;[kernel]"
                                                         : "t;main;zero";
        assert_cost(stall, pattern, 200, 1.5 * clock->period_ms);
    }
}

/* A thread that no sample met keeps its time, and no function gets it. */
static void test_without_samples(void)
{
    VpScript *script = script_loop();
    VpActor *brief = vp_script_thread(script, "brief");
    vp_actor_run(brief, 0.1, "start");
    g_autoptr(VpProfile) profile = vp_script_finish(script);
    g_autoptr(VpSelection) wall = select_event(profile, "wall", NULL);
    assert_cost(wall, "brief;[unsampled]", 0.1, 1e-6);
    g_assert_cmpuint(wall->unsampled.period, ==, 100000);
}

static void test_without_states(void)
{
    VpScript *script = script_loop();
    vp_script_profile(script)->pauses.len = vp_script_profile(script)->turns.len = 0;
    g_autoptr(VpProfile) profile = vp_script_finish(script);
    g_assert_cmpuint(profile->events.len, ==, vp_profile_recorded_events(profile) + 1);
    g_autoptr(VpSelection) wall = select_event(profile, "wall", NULL);
    assert_cost(wall, "*", 300, 1e-6);
    assert_cost(wall, "anim;main;draw", 30, 1e-6);
    assert_cost(wall, "anim;main;sleep", 148, 1e-6);
    g_assert_cmpuint(wall->estimated_ns, ==, 0);
}

/* It has samples, but its waits are not recorded. */
static void test_recorder_itself(void)
{
    VpScript *script = script_loop();
    VpActor *recorder = vp_script_thread(script, "recorder");
    for (int i = 0; i < 20; i++) {
        recorder->now_ms = 10 * i;
        vp_actor_run(recorder, 1, "main;drain");
    }
    g_autoptr(VpProfile) profile = vp_script_finish(script);
    g_autoptr(VpSelection) wall = select_event(profile, "wall", NULL);
    assert_cost(wall, "recorder*", 0, 0.001);
    g_assert_cmpfloat(cost_of(wall, "anim*"), >, 100);
}

int main(int argc, char **argv)
{
    static const Clock CLOCKS[] = {
        {"clock", FALSE, FALSE, 1.003},     {"user-clock", FALSE, TRUE, 1.003},
        {"slow-clock", FALSE, FALSE, 4.99}, {"cycles", TRUE, FALSE, 2},
        {"user-cycles", TRUE, TRUE, 2},
    };
    vp_test_init(&argc, &argv);
    g_test_add_func("/events/stacks", test_stacks);
    g_test_add_func("/events/idle", test_idle);
    g_test_add_func("/events/idle-of-found-loop", test_idle_of_found_loop);
    g_test_add_func("/events/sums", test_sums);
    g_test_add_func("/events/recorder-itself", test_recorder_itself);
    g_test_add_func("/events/storm", test_storm);
    g_test_add_func("/events/unsampled-without-room", test_unsampled_without_room);
    g_test_add_func("/events/without-samples", test_without_samples);
    g_test_add_func("/events/without-states", test_without_states);
    for (gsize i = 0; i < G_N_ELEMENTS(CLOCKS); i++) {
        g_autofree char *path = g_strconcat("/events/running-time/", CLOCKS[i].name, NULL);
        g_test_add_data_func(path, &CLOCKS[i], test_running_time);
    }
    return g_test_run();
}
