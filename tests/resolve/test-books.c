/* The books, on simulated recordings whose truth is known. The kernel's accounts are as rough as
 * the real ones: rounded, and split between user code and the kernel by sampling. */
#include "vp-accounts.h"
#include "vp-test.h"
#include "vp-trust.h"

#include <math.h>

#define SECOND 1e9
#define TICK_NS 10e6
#define START_NS 5e9
#define PERIOD_NS 1e6

enum {
    THREADS = 3,
    STRETCHES = 8,
    PID = 100,
    ROUNDS = 40,
    TROUBLED_STRETCH = 3,
};

/* What befalls thread 0. */
typedef struct {
    gboolean counts_cycles, without_root;
    double missed_evenly;      /* the part of its samples that never come */
    double hole;               /* the part of one stretch in which none comes */
    gboolean hole_is_reported; /* by a record of the loss */
    double switches;           /* a second; each takes 100 us that no clock sees */
    gboolean fools_ticks;      /* they never find it in the kernel */
    double in_ended_threads;   /* the part of its work that threads too short to sample do */
    gboolean cores_take_over;  /* and sample those, from the troubled stretch on */
    gboolean takes_turns;      /* the event has a counter for half the time, on all threads */
} Trouble;

typedef struct {
    Trouble trouble;
    GRand *rand;
    VpProfile *profile;
    VpAccounts accounts;
    double busy[THREADS], in_kernel[THREADS];
    double user_ns[THREADS], system_ns[THREADS]; /* the kernel's totals */
    double true_ns[THREADS], lost_ns, raw_cost;
    VpEventCount count;
} Run;

static void run_clear(Run *run)
{
    vp_profile_unref(run->profile);
    vp_accounts_clear(&run->accounts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static gboolean chance(Run *run, double probability)
{
    return g_rand_double(run->rand) < probability;
}

static gint64 rounded_growth(double *total_ns, double more_ns)
{
    double before = floor(*total_ns / TICK_NS);
    *total_ns += more_ns;
    return (gint64)((floor(*total_ns / TICK_NS) - before) * TICK_NS);
}

static void add_account(Run *run, VpAccount account, double left_out)
{
    guint64 periods = run->trouble.without_root ? 0 : (guint64)left_out;
    vp_table_add(run->accounts.accounts, account);
    vp_table_add(run->accounts.left_out, periods);
}

/* Returns what the thread's account lacks of its CPU time. */
static double run_thread(Run *run, guint32 thread, int stretch)
{
    Trouble trouble = thread ? (Trouble){0} : run->trouble;
    double from_ns = START_NS + stretch * SECOND, user_ns = 0, system_ns = 0, left_out = 0;
    double busy = run->busy[thread] * (1 - trouble.in_ended_threads), lost = 0;
    for (int step = 0; step < SECOND / PERIOD_NS; step++) {
        if (!chance(run, busy))
            continue;
        gboolean in_kernel = chance(run, run->in_kernel[thread]);
        gboolean in_hole = stretch == TROUBLED_STRETCH && step * PERIOD_NS < trouble.hole * SECOND;
        gboolean has_counter = !run->trouble.takes_turns || step % 2;
        *(in_kernel ? &system_ns : &user_ns) += PERIOD_NS;
        run->count.counted +=
            has_counter && !(in_kernel && run->trouble.counts_cycles) ? PERIOD_NS : 0;
        run->lost_ns += in_hole && !in_kernel ? PERIOD_NS : 0;
        lost += in_hole;
        if (in_hole || !has_counter || chance(run, trouble.missed_evenly))
            continue;
        left_out += in_kernel && !run->trouble.counts_cycles ? PERIOD_NS : 0;
        run->raw_cost += in_kernel ? 0 : PERIOD_NS;
        if (!in_kernel)
            vp_profile_add_sample(run->profile, &(VpSample){(guint64)(from_ns + step * PERIOD_NS),
                                                            PERIOD_NS, 1, thread});
    }
    if (lost > 0 && trouble.hole_is_reported)
        vp_profile_add_loss(run->profile,
                            &(VpLoss){VP_LOSS_RING, (guint64)from_ns + 1,
                                      (guint64)(from_ns + trouble.hole * SECOND), (guint64)lost});
    run->true_ns[thread] += user_ns;

    double cpu_ns = user_ns + system_ns + trouble.switches * 100e3, ticked_user = 0;
    int ticks = (int)ceil(cpu_ns / TICK_NS);
    for (int tick = 0; tick < ticks; tick++)
        ticked_user += trouble.fools_ticks || chance(run, user_ns / cpu_ns) ? cpu_ns / ticks : 0;
    VpAccount account = {VP_ACCOUNT_THREAD, thread, .switches = (guint64)trouble.switches};
    account.user_ns = rounded_growth(&run->user_ns[thread], ticked_user);
    account.system_ns = rounded_growth(&run->system_ns[thread], cpu_ns - ticked_user);
    account.cpu_ns = account.user_ns + account.system_ns;
    add_account(run, account, left_out);
    return cpu_ns - (double)account.cpu_ns;
}

/* Each has one sample. */
static void sample_ended_threads(Run *run, guint64 from_ns, double cpu_ns)
{
    for (int step = 1; step <= cpu_ns / PERIOD_NS; step++) {
        VpThread thread = {PID, PID + (gint32)run->profile->threads.len, "brief", "program"};
        vp_profile_add_sample(run->profile,
                              &(VpSample){from_ns + (guint64)(step * PERIOD_NS), PERIOD_NS, 1,
                                          vp_profile_add_thread(run->profile, &thread)});
        run->raw_cost += PERIOD_NS;
    }
}

static void run_stretch(Run *run, int index)
{
    VpAccounts *accounts = &run->accounts;
    guint64 from_ns = (guint64)(START_NS + index * SECOND);
    gboolean by_cores = run->trouble.cores_take_over && index >= TROUBLED_STRETCH;
    VpStretch stretch = {from_ns, from_ns + (guint64)SECOND,
                         (run->trouble.without_root ? 0 : VP_ACCOUNTS_SEES_KERNEL) |
                             (by_cores ? VP_ACCOUNTS_BY_CORES : 0),
                         accounts->accounts.len, accounts->cores.len};
    vp_table_add(accounts->stretches, stretch);
    vp_table_add(accounts->cores, ((VpCoreAccount){0}));

    double ended_ns = run->busy[0] * run->trouble.in_ended_threads * SECOND, rest_ns = ended_ns;
    run->count = (VpEventCount){(guint64)ended_ns, 0, 2, run->trouble.takes_turns ? 1 : 2};
    for (guint32 thread = 0; thread < THREADS; thread++)
        rest_ns += run_thread(run, thread, index);
    /* A thread still ends on its own events while the cores' are opened. */
    double missed_ns = !by_cores ? ended_ns : index == TROUBLED_STRETCH ? 100e3 : 0;
    run->lost_ns += missed_ns;
    sample_ended_threads(run, from_ns, ended_ns - missed_ns);
    if (missed_ns > 0)
        vp_profile_add_loss(run->profile, &(VpLoss){VP_LOSS_REMAINDERS, from_ns + 1, from_ns + 2,
                                                    (guint64)(missed_ns / 100e3)});
    add_account(run,
                (VpAccount){ended_ns > 0 ? VP_ACCOUNT_ENDED_THREADS : VP_ACCOUNT_REST, 0,
                            (gint64)rest_ns, (gint64)rest_ns},
                0);
    add_account(run, (VpAccount){VP_ACCOUNT_ENDED_PROCESSES, VP_NONE}, 0);
    vp_table_add(accounts->counts, run->count);
}

static Run simulate(GRand *rand, Trouble trouble)
{
    Run run = {trouble, rand, vp_profile_new(), {.event_count = 1}};
    VpUnit unit = trouble.counts_cycles ? VP_UNIT_COUNT : VP_UNIT_NANOSECONDS;
    vp_profile_add_event(run.profile, &(VpEvent){"event:u", .frequency = 1000,
                                                 .flags = VP_EVENT_USER, .unit = unit});
    for (int thread = 0; thread < THREADS; thread++) {
        vp_profile_add_thread(run.profile, &(VpThread){PID, PID + thread, "worker", "program"});
        run.busy[thread] =
            g_rand_double_range(rand, thread ? 0.01 : 0.7, trouble.switches > 0 ? 0.75 : 1);
        run.in_kernel[thread] =
            g_rand_double_range(rand, 0, thread || trouble.fools_ticks ? 0.6 : 0.05);
    }
    for (int stretch = 0; stretch < STRETCHES; stretch++)
        run_stretch(&run, stretch);
    vp_accounts_settle(&run.accounts, run.profile);
    return run;
}

/* Of one thread, or with VP_NONE of all. */
static double cost_of(const Run *run, guint32 thread, gboolean unsampled)
{
    double cost = 0;
    for (guint32 i = 0; i < run->profile->samples.len; i++) {
        const VpSample *sample = &run->profile->samples.at[i];
        if ((thread == VP_NONE || sample->thread == thread) &&
            (sample->end == VP_WALK_UNSAMPLED) == unsampled)
            cost += (double)sample->period;
    }
    return cost;
}

static void assert_near(double value, double truth, double part)
{
    g_assert_cmpfloat_with_epsilon(value, truth, part * truth + 30 * PERIOD_NS);
}

static void test_no_gap(gconstpointer trouble)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < ROUNDS; round++) {
        g_auto(Run) run = simulate(rand, *(const Trouble *)trouble);
        g_assert_cmpfloat(cost_of(&run, VP_NONE, FALSE), ==, run.raw_cost);
        g_assert_cmpfloat(cost_of(&run, VP_NONE, TRUE), ==, 0);
    }
}

static void test_even_gap(gconstpointer data)
{
    const Trouble *trouble = data;
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < ROUNDS; round++) {
        g_auto(Run) run = simulate(rand, *trouble);
        for (guint32 thread = 0; thread < THREADS; thread++)
            assert_near(cost_of(&run, thread, FALSE), run.true_ns[thread], thread ? 0.15 : 0.05);
        g_assert_cmpfloat(cost_of(&run, VP_NONE, TRUE), <, 0.02 * run.true_ns[0]);
    }
}

static void test_hole(gconstpointer data)
{
    const Trouble *trouble = data;
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < ROUNDS; round++) {
        g_auto(Run) run = simulate(rand, *trouble);
        assert_near(cost_of(&run, VP_NONE, TRUE), run.lost_ns, 0.15);
        if (trouble->missed_evenly <= 0)
            g_assert_cmpfloat(cost_of(&run, VP_NONE, FALSE), ==, run.raw_cost);
        assert_near(cost_of(&run, 0, FALSE) + cost_of(&run, 0, TRUE), run.true_ns[0], 0.05);

        /* It lies where it was lost. */
        double from_ns = START_NS + TROUBLED_STRETCH * SECOND;
        double length_ns = (trouble->hole_is_reported ? trouble->hole : 1) * SECOND;
        for (guint32 i = 0; i < run.profile->samples.len && trouble->hole > 0; i++) {
            const VpSample *sample = &run.profile->samples.at[i];
            if (sample->end == VP_WALK_UNSAMPLED && trouble->missed_evenly <= 0)
                g_assert_cmpfloat_with_epsilon((double)sample->time_ns, from_ns + length_ns / 2,
                                               length_ns / 2);
        }
    }
}

/* A thread lives 3 s, runs for 0.3 of them, and its waits are recorded only in the first 2. */
static void test_missing_waits(void)
{
    g_auto(Run) run = {.profile = vp_profile_new(), .accounts.event_count = 1};
    vp_profile_add_event(run.profile,
                         &(VpEvent){"off-cpu", .period = 1, .unit = VP_UNIT_NANOSECONDS,
                                    .shape = VP_SHAPE_INTERVAL});
    vp_profile_add_thread(run.profile, &(VpThread){PID, PID, "sleeper", "program"});
    vp_profile_add_sample(run.profile,
                          &(VpSample){(guint64)(START_NS + 0.1 * SECOND), 1800000000, 1});
    for (guint32 i = 0; i < 3; i++) {
        guint64 from_ns = (guint64)(START_NS + i * SECOND);
        vp_table_add(run.accounts.stretches, ((VpStretch){from_ns, from_ns + 1000000000, 0, i}));
        vp_table_add(run.accounts.counts, ((VpEventCount){0}));
        add_account(&run, (VpAccount){VP_ACCOUNT_THREAD, 0, 100000000, .life_ns = 1000000000}, 0);
    }
    vp_accounts_settle(&run.accounts, run.profile);
    g_assert_cmpfloat(cost_of(&run, 0, FALSE), ==, 1.8 * SECOND);
    g_assert_cmpfloat(cost_of(&run, 0, TRUE), ==, 0.9 * SECOND);
    for (guint32 i = 1; i < run.profile->samples.len; i++) {
        const VpSample *wait = &run.profile->samples.at[i];
        g_assert_cmpfloat((double)wait->time_ns, >=, START_NS + 2 * SECOND);
        g_assert_cmpfloat((double)(wait->time_ns + wait->period), <=, START_NS + 3 * SECOND);
    }
}

/* The findings' codes and texts, a line each. */
static char *findings_for(Trouble trouble)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_auto(Run) run = simulate(rand, trouble);
    vp_profile_add_loss(run.profile, &(VpLoss){VP_LOSS_THROTTLE, 1, 1, 70});
    for (guint32 i = 0; i < run.profile->samples.len; i++)
        run.profile->samples.at[i].stack = run.profile->samples.at[i].end == VP_WALK_UNSAMPLED
                                               ? vp_profile_unsampled_stack(run.profile)
                                               : vp_profile_unknown_stack(run.profile);
    vp_profile_finish(run.profile);
    g_autoptr(VpSelection) selection = vp_selection_new(run.profile, NULL);
    g_autoptr(VpTrust) trust = vp_trust_new(selection);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < trust->findings->len; i++) {
        const VpFinding *finding = &g_array_index(trust->findings, VpFinding, i);
        g_string_append_printf(text, "%s: %s\n", finding->code, finding->text);
    }
    return g_string_free(text, FALSE);
}

static double achieved_hz(const char *findings)
{
    vp_assert_contains(findings, "It achieved ");
    return g_ascii_strtod(strstr(findings, "It achieved ") + strlen("It achieved "), NULL);
}

static void test_findings(void)
{
    g_autofree char *sound = findings_for((Trouble){0});
    vp_assert_contains(sound, "none-lost: ");
    g_assert_null(strstr(sound, "throttled: "));
    g_assert_cmpfloat_with_epsilon(achieved_hz(sound), 1000, 10);

    g_autofree char *halved = findings_for((Trouble){.counts_cycles = TRUE, .takes_turns = TRUE});
    g_assert_null(strstr(halved, "none-lost: "));
    vp_assert_contains(halved, "throttled: ");
    vp_assert_contains(halved, "weighted: 50.");
    g_assert_cmpfloat_with_epsilon(achieved_hz(halved), 500, 30);

    g_autofree char *holed = findings_for((Trouble){.hole = 0.9});
    g_assert_null(strstr(holed, "none-lost: "));
    vp_assert_contains(holed, "has no samples, mostly in worker (100).");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *path;
        GTestDataFunc test;
        Trouble trouble;
    } CASES[] = {
        {"/no-gap/clock", test_no_gap, {0}},
        {"/no-gap/cycles", test_no_gap, {.counts_cycles = TRUE}},
        {"/no-gap/without-root", test_no_gap, {.without_root = TRUE}},
        {"/no-gap/switches", test_no_gap, {.switches = 2000, .fools_ticks = TRUE}},
        {"/no-gap/switches-without-root",
         test_no_gap,
         {.without_root = TRUE, .switches = 200, .fools_ticks = TRUE}},
        {"/even/one-thread", test_even_gap, {.missed_evenly = 0.5}},
        {"/even/nearly-all", test_even_gap, {.missed_evenly = 0.9}},
        {"/even/without-root", test_even_gap, {.without_root = TRUE, .missed_evenly = 0.5}},
        {"/even/turns-on-a-counter", test_even_gap, {.counts_cycles = TRUE, .takes_turns = TRUE}},
        {"/even/turns-beside-an-ended-thread",
         test_even_gap,
         {.counts_cycles = TRUE, .takes_turns = TRUE, .in_ended_threads = 0.0002}},
        {"/hole/reported", test_hole, {.hole = 0.3, .hole_is_reported = TRUE}},
        {"/hole/reported-without-root",
         test_hole,
         {.without_root = TRUE, .hole = 0.6, .hole_is_reported = TRUE}},
        {"/hole/reported-cycles",
         test_hole,
         {.counts_cycles = TRUE, .hole = 0.6, .hole_is_reported = TRUE}},
        {"/hole/silent", test_hole, {.hole = 0.8}},
        {"/hole/silent-cycles", test_hole, {.counts_cycles = TRUE, .hole = 1}},
        {"/hole/beside-an-even-gap", test_hole, {.missed_evenly = 0.3, .hole = 0.9}},
        {"/hole/short-threads", test_hole, {.without_root = TRUE, .in_ended_threads = 0.3}},
        {"/hole/short-threads-until-the-cores-take-over",
         test_hole,
         {.in_ended_threads = 0.3, .cores_take_over = TRUE}},
        {"/hole/short-threads-cycles",
         test_hole,
         {.counts_cycles = TRUE, .without_root = TRUE, .in_ended_threads = 0.3}},
    };
    vp_test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++)
        g_test_add_data_func(CASES[i].path, &CASES[i].trouble, CASES[i].test);
    g_test_add_func("/missing-waits", test_missing_waits);
    g_test_add_func("/findings", test_findings);
    return g_test_run();
}
