/* Seeded loops, played to the recorder's pulse: it must tell of what was planted, and no more. */
#include "vp-pulse.h"
#include "vp-test.h"

#define MS G_GUINT64_CONSTANT(1000000)
#define START (1000 * MS)

enum {
    IDLE = 1,
    OTHER = 3,
    TICKS = 1500,
    LOOPS = 40,
};

typedef enum {
    UNTIL_SKIPPING, /* after an overrun it goes on at once, on a new schedule */
    UNTIL_NEXT_SLOT,
    FIXED_REST,
    DEVICE,
    MARKED,
} Pace;

typedef struct {
    const char *name;
    Pace pace;
} PaceRow;

typedef struct {
    GRand *rand;
    Pace pace;
    struct vp_pulse pulse;
    guint64 period, now, due;
    gboolean has_inner_wait;
    guint told;
    guint64 by; /* of the latest wait */
} Loop;

static guint64 part(Loop *loop, double least, double most)
{
    return (guint64)(g_rand_double_range(loop->rand, least, most) * (double)loop->period);
}

/* One tick with so much extra work, and the wait after it, whose end is put off by `delay`. */
static void play(Loop *loop, guint64 extra, guint64 delay)
{
    guint64 start = loop->now;
    loop->now += part(loop, 0.1, 0.12) + extra;
    if (loop->has_inner_wait) {
        struct vp_rest inner = {OTHER, loop->now, loop->now + part(loop, 0.04, 0.06)};
        loop->told += vp_pulse_wake(&loop->pulse, inner, 0).by > 0;
        loop->now = inner.to;
    }
    if (loop->pace == MARKED)
        loop->told +=
            vp_pulse_tick(
                &loop->pulse,
                (struct vp_marked_tick){IDLE, "tick", start, loop->now - start, loop->period}, 0)
                .by > 0;
    loop->due = loop->pace == FIXED_REST ? loop->now + loop->period : loop->due + loop->period;
    while (loop->pace != UNTIL_SKIPPING && loop->due < loop->now)
        loop->due += loop->period;
    if (loop->due <= loop->now) {
        loop->due = loop->now;
        return;
    }
    struct vp_rest rest = {IDLE, loop->now, loop->due + part(loop, 0, 0.03) + delay,
                           loop->pace == DEVICE ? 0 : loop->due};
    loop->by = vp_pulse_wake(&loop->pulse, rest, 0).by;
    loop->told += loop->by > 0;
    loop->now = rest.to;
}

static Loop make_loop(GRand *rand, Pace pace)
{
    Loop loop = {rand,  pace,  .period = (guint64)g_rand_int_range(rand, 4, 300) * MS,
                 START, START, g_rand_boolean(rand)};
    while (loop.now < START + MAX(2000 * MS, 20 * loop.period))
        play(&loop, 0, 0);
    return loop;
}

static void test_planted(gconstpointer row)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int i = 0; i < LOOPS; i++) {
        Loop loop = make_loop(rand, ((const PaceRow *)row)->pace);
        for (int tick = 0; tick < TICKS; tick += 13) {
            loop.told = 0;
            for (int usual = 0; usual < 10; usual++)
                play(&loop, 0, 0);
            g_assert_cmpuint(loop.told, ==, 0);
            gboolean overruns = g_rand_boolean(rand);
            play(&loop, overruns ? part(&loop, 1.1, 4) : 0, overruns ? 0 : part(&loop, 0.6, 0.75));
            play(&loop, 0, 0);
            play(&loop, 0, 0);
            g_assert_cmpuint(loop.told, ==, 1);
        }
    }
}

/* A fixed rest makes up for nothing, so the next tick is late by all that was extra. */
static void test_lateness(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int i = 0; i < LOOPS; i++) {
        Loop loop = make_loop(rand, FIXED_REST);
        guint64 extra = part(&loop, 0.8, 4);
        play(&loop, extra, 0);
        g_assert_cmpfloat_with_epsilon((double)loop.by, (double)extra, 0.1 * (double)loop.period);
    }
}

static void test_woken_early(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int i = 0; i < LOOPS; i++) {
        Loop loop = make_loop(rand, FIXED_REST);
        guint64 end = loop.now + (i % 2 ? part(&loop, 2, 4) : part(&loop, 0.1, 0.2));
        struct vp_rest rest = {IDLE, end, end + part(&loop, 0, 0.5), end + loop.period};
        g_assert_cmpint(vp_pulse_wake(&loop.pulse, rest, 0).by > 0, ==, i % 2);
    }
}

static void test_stall(gconstpointer row)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int i = 0; i < LOOPS; i++) {
        Loop loop = make_loop(rand, ((const PaceRow *)row)->pace);
        guint64 patience = MAX(500 * MS, 5 * loop.period);
        struct vp_rest early = {.to = loop.now + patience - 2 * loop.period};
        struct vp_rest late = {.to = loop.now + patience + loop.period};
        g_assert_cmpuint(vp_pulse_check(&loop.pulse, early, 0).by, ==, 0);
        g_assert_cmpuint(vp_pulse_check(&loop.pulse, late, early.to).by, ==, 0);
        g_assert_cmpuint(vp_pulse_check(&loop.pulse, late, 0).by, >, patience);
        g_assert_cmpuint(vp_pulse_check(&loop.pulse, late, 0).by, ==, 0);
    }
}

static void test_chosen_rest(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    Loop loop = make_loop(rand, FIXED_REST);
    struct vp_rest rest = {IDLE, loop.now + part(&loop, 0.1, 0.12), loop.now + 20000 * MS};
    rest.deadline = rest.to + loop.period;
    g_assert_cmpuint(vp_pulse_check(&loop.pulse, rest, 0).by, ==, 0);
    rest.to = rest.deadline;
    g_assert_cmpuint(vp_pulse_wake(&loop.pulse, rest, 0).by, ==, 0);
}

static void test_unseen(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    Loop loop = make_loop(rand, DEVICE);
    struct vp_pulse same = loop.pulse;
    struct vp_rest rest = {IDLE, loop.now + 9 * loop.period, loop.now + 10 * loop.period};
    g_assert_cmpuint(vp_pulse_wake(&same, rest, 0).by, >, 0);
    g_assert_cmpuint(vp_pulse_wake(&loop.pulse, rest, loop.now + loop.period).by, ==, 0);
}

typedef struct {
    const char *name;
    /* The next wait's length and the work after it, in milliseconds. */
    void (*next)(GRand *rand, guint count, double *wait, double *work);
    gboolean times_out;
} Irregular;

static void at_random(GRand *rand, guint count, double *wait, double *work)
{
    for (*wait = 0.1; g_rand_double(rand) > 0.05;)
        *wait += 1;
    *work = g_rand_double_range(rand, 0, 1);
}

static void in_bursts(GRand *rand, guint count, double *wait, double *work)
{
    *wait = count % 40 ? 4 : g_rand_double_range(rand, 600, 900);
    *work = 0.1;
}

static void in_slices(GRand *rand, guint count, double *wait, double *work)
{
    *wait = 1;
    *work = count % 30 ? 0.01 : g_rand_double_range(rand, 3, 4);
}

static void test_no_rhythm(gconstpointer data)
{
    const Irregular *row = data;
    g_autoptr(GRand) rand = vp_test_rand_new();
    struct vp_pulse pulse = {0};
    guint64 now = START;
    for (guint count = 0; count < 100000; count++) {
        double wait, work;
        row->next(rand, count, &wait, &work);
        struct vp_rest rest = {IDLE, now, now + (guint64)(wait * MS)};
        rest.deadline = row->times_out ? rest.to : 0;
        g_assert_cmpuint(vp_pulse_check(&pulse, rest, 0).by, ==, 0);
        g_assert_cmpuint(vp_pulse_wake(&pulse, rest, 0).by, ==, 0);
        now = rest.to + (guint64)(work * MS);
    }
}

int main(int argc, char **argv)
{
    static const PaceRow PACES[] = {{"until-skipping", UNTIL_SKIPPING},
                                    {"until-next-slot", UNTIL_NEXT_SLOT},
                                    {"fixed-rest", FIXED_REST},
                                    {"device", DEVICE},
                                    {"marked", MARKED}};
    static const Irregular IRREGULAR[] = {{"requests", at_random},
                                          {"random-sleeps", at_random, TRUE},
                                          {"bursts", in_bursts},
                                          {"slices", in_slices, TRUE}};
    vp_test_init(&argc, &argv);
    vp_test_add_rows("/pulse/planted", PACES, test_planted);
    vp_test_add_rows("/pulse/stall", PACES, test_stall);
    vp_test_add_rows("/pulse/no-rhythm", IRREGULAR, test_no_rhythm);
    g_test_add_func("/pulse/chosen-rest", test_chosen_rest);
    g_test_add_func("/pulse/lateness", test_lateness);
    g_test_add_func("/pulse/woken-early", test_woken_early);
    g_test_add_func("/pulse/unseen", test_unseen);
    return g_test_run();
}
