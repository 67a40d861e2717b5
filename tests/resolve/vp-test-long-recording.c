#include "vp-test-long-recording.h"

#define SECOND G_GUINT64_CONSTANT(1000000000)

enum {
    THREADS = 3,
    PERIOD_NS = 250000,
    STEPS = 4000,
    STEPS_A_TURN = 8, /* of thread 2, which runs for one of them */
    PATHS = 2000,
    SECOND_OF_THE_HOLE = 5,
};

VpTestLong vp_test_long_start(guint32 seed)
{
    g_autoptr(VpFinder) finder = vp_finder_new(NULL);
    VpResolver *resolver = vp_resolver_new(finder, NULL);
    VpProfile *draft = vp_resolver_draft(resolver);
    VpEvent event = {"cpu-clock", .frequency = STEPS, .flags = VP_EVENT_USER | VP_EVENT_KERNEL,
                     .unit = VP_UNIT_NANOSECONDS};
    vp_profile_add_event(draft, &event);
    event = (VpEvent){"off-cpu", .unit = VP_UNIT_NANOSECONDS, .shape = VP_SHAPE_INTERVAL};
    vp_profile_add_event(draft, &event);
    vp_profile_set_info(draft, "start_ns", "1000000000");
    for (int thread = 0; thread < THREADS; thread++)
        vp_profile_add_thread(draft, &(VpThread){7, 7 + thread, "worker", "program"});
    vp_resolver_add_binary(resolver, &(VpBinary){.path = "code", .kind = VP_BINARY_UNKNOWN});
    return (VpTestLong){resolver, {.event_count = 2}, .rand = g_rand_new_with_seed(seed)};
}

void vp_test_long_clear(VpTestLong *recording)
{
    vp_resolver_free(recording->resolver);
    vp_accounts_clear(&recording->accounts);
    vp_thinning_clear(&recording->thinning);
    g_rand_free(recording->rand);
}

static void add_sample(VpTestLong *recording, guint32 thread, guint16 event, guint64 time_ns,
                       guint64 period)
{
    gint32 path = PATHS;
    for (int i = 0; i < 3; i++)
        path = g_rand_int_range(recording->rand, 0, path) + 1;
    VpSample sample = {time_ns, period, 1, thread, VP_NONE, event};
    sample.end = g_rand_int(recording->rand) % 50 ? VP_WALK_WHOLE : VP_WALK_NO_RULE;
    for (; path; path /= 7)
        sample.stack = vp_resolver_add_node(recording->resolver, sample.stack,
                                            (struct vp_walk_frame){path % 7 + 8 * (path / 49)});
    vp_profile_add_sample(vp_resolver_draft(recording->resolver), &sample);
}

static void add_states(VpProfile *draft, guint64 from_ns)
{
    if (!draft->reasons.len)
        vp_profile_add_reason(draft, &(VpReason){VP_REASON_TIMER});
    guint64 woken_ns = from_ns + (guint64)(STEPS_A_TURN - 2) * PERIOD_NS;
    vp_table_add(draft->turns, ((VpTurn){from_ns - PERIOD_NS, from_ns, 2}));
    vp_table_add(draft->pauses, ((VpPause){from_ns, woken_ns + PERIOD_NS, woken_ns, woken_ns, 2}));
}

void vp_test_long_add_second(VpTestLong *recording)
{
    VpAccounts *accounts = &recording->accounts;
    guint32 second = accounts->stretches.len;
    guint64 from_ns = (second + 1) * SECOND;
    gboolean in_phase = second / 10 % 2 == 0;
    for (int step = 0; step < STEPS; step++) {
        guint64 time_ns = from_ns + (guint64)step * PERIOD_NS;
        if (step % 5 && !(recording->is_overloaded && step % 5 == 2))
            add_sample(recording, 0, VP_TEST_LONG_CPU, time_ns - (4 - step % 5) * PERIOD_NS / 4,
                       PERIOD_NS);
        if (in_phase && second != SECOND_OF_THE_HOLE)
            add_sample(recording, 1, VP_TEST_LONG_CPU, time_ns, PERIOD_NS);
        if (step % STEPS_A_TURN == 2)
            add_sample(recording, 2, VP_TEST_LONG_CPU, time_ns, PERIOD_NS);
        else if (step % STEPS_A_TURN == 3) /* the last reaches into the next second */
            add_sample(recording, 2, VP_TEST_LONG_WAITS, time_ns - PERIOD_NS,
                       (guint64)(STEPS_A_TURN - 1) * PERIOD_NS);
        if (step % STEPS_A_TURN == 3 && recording->has_states)
            add_states(vp_resolver_draft(recording->resolver), time_ns - PERIOD_NS);
    }
    VpStretch stretch = {from_ns, from_ns + SECOND, VP_ACCOUNTS_BY_CORES, accounts->accounts.len};
    vp_table_add(accounts->stretches, stretch);
    const gint64 cpu_ns[] = {SECOND, in_phase ? SECOND : 0, SECOND / STEPS_A_TURN};
    for (guint32 thread = 0; thread < THREADS; thread++)
        vp_table_add(accounts->accounts,
                     ((VpAccount){VP_ACCOUNT_THREAD, thread, cpu_ns[thread], cpu_ns[thread],
                                  .life_ns = thread == 2 ? SECOND : 0}));
    while (accounts->left_out.len < accounts->accounts.len * accounts->event_count)
        vp_table_add(accounts->left_out, 0);
    for (guint32 event = 0; event < accounts->event_count; event++)
        vp_table_add(accounts->counts, (VpEventCount){0});
}

VpProfile *vp_test_long_snapshot(VpTestLong *recording, gboolean thinned)
{
    if (thinned)
        return vp_thinning_finish(&recording->thinning, recording->resolver, &recording->accounts);
    VpProfile *copy = vp_profile_copy_without_stacks(vp_resolver_draft(recording->resolver));
    vp_accounts_settle(&recording->accounts, copy);
    return vp_resolver_finish_copy(recording->resolver, copy, NULL);
}
