/* The verdict on seeded programs whose truth is known. With -v it prints the table of docs/heap.md.
 */
#include "vp-explain.h"
#include "vp-leaks.h"
#include "vp-test-simulation.h"
#include "vp-test.h"

#define MEAN_SIZE 6000.0
#define SUSPECT "main;run;suspect;libc:strdup"

typedef struct {
    VpSimulation *simulation;
    double bytes; /* that the suspect keeps or turns over, in a time as long as the recording */
} Program;

static double between(const Program *program, double least, double most)
{
    return g_rand_double_range(program->simulation->rand, least, most);
}

static double exponential(const Program *program, double mean)
{
    return -mean * log(between(program, 1e-9, 1));
}

typedef struct {
    const char *stack;
    double pace; /* in multiples of the program's bytes */
    double from, to;
    double life;
    gboolean has_random_lives;
} Flow;

static void flow(const Program *program, Flow of)
{
    double gap = MEAN_SIZE / (of.pace * program->bytes), time = of.from + between(program, 0, gap);
    while (time < MIN(of.to, 1)) {
        vp_simulation_allocate(program->simulation, of.stack,
                               between(program, 0.2, 1.8) * MEAN_SIZE, time,
                               of.has_random_lives ? exponential(program, of.life) : of.life);
        time += gap * between(program, 0.5, 1.5);
    }
}

static void leak(const Program *program)
{
    flow(program, (Flow){SUSPECT, 1, program->simulation->begin, 1, VP_FOREVER});
}

static void leak_in_churn(const Program *program)
{
    leak(program);
    flow(program, (Flow){SUSPECT, 99, MAX(program->simulation->begin, -0.1), 1, 0.005, TRUE});
}

static void leak_beside_cache(const Program *program)
{
    double begin = program->simulation->begin;
    flow(program, (Flow){"main;run;wrapped;suspect", 1, begin, 1, VP_FOREVER});
    flow(program, (Flow){"main;run;fill;suspect", 10, 0, 0.3, VP_FOREVER});
}

static void leak_in_bursts(const Program *program)
{
    double first = program->simulation->begin + between(program, 0, 0.1);
    for (int i = 0; first + 0.1 * i < 1; i++)
        flow(program, (Flow){SUSPECT, 100, first + 0.1 * i, first + 0.1 * i + 0.001, VP_FOREVER});
}

static void leak_in_many_stacks(const Program *program)
{
    for (guint i = 0; i < 60; i++) {
        g_autofree char *stack = g_strdup_printf("main;run;suspect+%u;handler%u", i, i);
        flow(program, (Flow){stack, 1.0 / 60, program->simulation->begin, 1, VP_FOREVER});
    }
}

/* Only a program's start shows several doublings. */
static void double_vector(const Program *program, double until)
{
    double size = between(program, 64, 128), born = 0;
    while (size / program->bytes < until) {
        double full = size / program->bytes;
        vp_simulation_allocate(program->simulation, SUSPECT, size, born, full - born);
        born = full;
        size *= 2;
    }
    vp_simulation_allocate(program->simulation, SUSPECT, size, born, VP_FOREVER);
}

static void leak_by_doubling(const Program *program)
{
    double_vector(program, 1);
}

/* Its consumer takes half as much as comes. */
static void backlog(const Program *program)
{
    double gap = MEAN_SIZE / (2 * program->bytes);
    for (guint i = 0; i * gap < 1; i++)
        vp_simulation_allocate(program->simulation, SUSPECT, MEAN_SIZE, i * gap, i * gap);
}

static void cache(const Program *program)
{
    double full = between(program, 0.15, 0.7);
    flow(program, (Flow){SUSPECT, 1 / full, 0, full, VP_FOREVER});
}

/* Its keys come at random, so ever fewer are new. */
static void cache_of_random_keys(const Program *program)
{
    double mean = between(program, 0.08, 0.3);
    for (guint i = 0; i < program->bytes / MEAN_SIZE; i++)
        vp_simulation_allocate(program->simulation, SUSPECT, MEAN_SIZE, exponential(program, mean),
                               VP_FOREVER);
}

/* Each of 40 functions has a quarter of the bytes, in a cache that forgets at random. */
static void many_caches(const Program *program)
{
    for (guint i = 0; i < 40; i++) {
        g_autofree char *stack = g_strdup_printf(i ? "main;run;cache%u" : SUSPECT, i);
        double life = between(program, 0.05, 0.2);
        flow(program,
             (Flow){stack, 0.25 / life, MAX(program->simulation->begin, -1), 1, life, TRUE});
    }
}

static void leak_among_caches(const Program *program)
{
    leak(program);
    for (guint i = 0; i < 40; i++) {
        g_autofree char *stack = g_strdup_printf("main;run;cache%u", i);
        flow(program, (Flow){stack, 1, 0, between(program, 0.1, 0.6), VP_FOREVER});
    }
}

static void full_vector(const Program *program)
{
    double_vector(program, between(program, 0.1, 0.4));
}

static void step(const Program *program)
{
    double time = between(program, 0.05, 0.95);
    flow(program, (Flow){SUSPECT, 100, time, time + 0.01, VP_FOREVER});
}

static void churn(const Program *program)
{
    flow(program, (Flow){SUSPECT, 20, MAX(program->simulation->begin, -0.1), 1, 0.005, TRUE});
}

static void fifo(const Program *program)
{
    double life = between(program, 0.1, 0.7);
    flow(program, (Flow){SUSPECT, 1 / life, program->simulation->begin, 1, life});
}

static void long_fifo(const Program *program)
{
    flow(program, (Flow){SUSPECT, 1, program->simulation->begin, 1, between(program, 1, 3)});
}

/* Once it is full, each new entry puts out any older one. */
static void lru(const Program *program)
{
    double begin = program->simulation->begin, life = between(program, 0.1, begin ? 2 : 0.5);
    for (guint slot = 0; slot < program->bytes / MEAN_SIZE; slot++) {
        double born = begin + between(program, 0, life), end = begin + life;
        while (born < 1) {
            end += exponential(program, life);
            vp_simulation_allocate(program->simulation, SUSPECT, MEAN_SIZE, born, end - born);
            born = end;
        }
    }
}

static void sawtooth(const Program *program)
{
    double period = between(program, 0.15, 0.7), begin = program->simulation->begin;
    double gap = period * MEAN_SIZE / program->bytes;
    for (guint i = 0; begin + i * gap < 1; i++)
        vp_simulation_allocate(program->simulation, SUSPECT, MEAN_SIZE, begin + i * gap,
                               period - fmod(i * gap, period));
}

static void children(const Program *program)
{
    VpSimulation *simulation = program->simulation;
    for (gint32 i = 0; i < 8; i++) {
        VpThread child = {500 + i, 500 + i, "child", "child"};
        simulation->thread = vp_profile_add_thread(simulation->profile, &child);
        simulation->exit =
            i < 7 || simulation->kind == VP_SIMULATE_BRIEF ? (i + 1) / 8.0 : VP_FOREVER;
        flow(program, (Flow){SUSPECT, 1, i / 8.0, (i + 1) / 8.0, VP_FOREVER});
    }
}

enum {
    LAUNCHED = 1 << VP_SIMULATE_BRIEF | 1 << VP_SIMULATE_LAUNCHED,
    RUNNING = 1 << VP_SIMULATE_ATTACHED | 1 << VP_SIMULATE_CATCH,
};

typedef struct {
    const char *name;
    void (*run)(const Program *program);
    VpTrend trend, other_trend; /* either is right */
    guint not_in;               /* a bit for each VpSimulationKind */
} Kind;

static const Kind KINDS[] = {
    {"leak", leak},
    {"leak-in-churn", leak_in_churn},
    {"leak-beside-cache", leak_beside_cache},
    {"leak-in-bursts", leak_in_bursts},
    {"leak-in-many-stacks", leak_in_many_stacks},
    {"leak-among-caches", leak_among_caches},
    {"leak-by-doubling", leak_by_doubling, .not_in = RUNNING},
    {"backlog", backlog},
    {"cache", cache, VP_TREND_LEVELLED, VP_TREND_LEVELLED},
    {"cache-of-random-keys", cache_of_random_keys, VP_TREND_LEVELLED, VP_TREND_LEVELLED},
    {"many-caches", many_caches, VP_TREND_BOUNDED, VP_TREND_CHURN},
    {"full-vector", full_vector, VP_TREND_LEVELLED, VP_TREND_STEP},
    {"step", step, VP_TREND_STEP, VP_TREND_STEP},
    {"churn", churn, VP_TREND_CHURN, VP_TREND_CHURN},
    {"fifo", fifo, VP_TREND_BOUNDED, VP_TREND_BOUNDED},
    {"long-fifo", long_fifo, VP_TREND_SEEMING, VP_TREND_BOUNDED, LAUNCHED},
    {"lru", lru, VP_TREND_BOUNDED, VP_TREND_SEEMING},
    {"sawtooth", sawtooth, VP_TREND_SAWTOOTH, VP_TREND_SAWTOOTH},
    {"children", children, VP_TREND_EXITED, VP_TREND_EXITED},
};

typedef struct {
    guint runs, right, wrong;
    guint found, within_error; /* of leaks */
} Score;

static const VpGrowth *find_suspect(const VpLeaks *leaks)
{
    for (guint32 i = 0; i < leaks->growths.len; i++) {
        const VpGrowth *growth = &leaks->growths.at[i];
        if (g_str_equal(leaks->selection->profile->functions.at[growth->function].name, "suspect"))
            return growth;
    }
    return NULL;
}

/* A leak is missed in good faith where the verdict allows for one as fast. */
static void score_leak(Score *score, const VpLeaks *leaks, double truth)
{
    gboolean is_found = leaks->outcome == VP_LEAKS_FOUND;
    gboolean is_named = is_found && (find_suspect(leaks) == leaks->growths.at ||
                                     strstr(leaks->headline, "under suspect"));
    double miss = fabs(leaks->bytes_per_minute - truth);
    gboolean is_right = is_named && miss <= MAX(2 * leaks->error_per_minute, truth / 5);
    score->right += is_right;
    score->wrong += is_found ? !is_right : leaks->hidden_per_minute < truth;
    score->found += is_found;
    score->within_error += is_found && miss <= leaks->error_per_minute + truth / 100;
}

static void run_once(const Kind *kind, VpSimulationKind how, guint samples, GRand *rand,
                     Score *score)
{
    /* So many samples at the mean of the two distances. */
    Program program = {vp_simulation_new(how, rand), samples * 1.5 * VP_SIMULATED_DISTANCE};
    double begin = program.simulation->begin;
    double truth = program.bytes * 60 / program.simulation->seconds;
    Program usual = {program.simulation, 30 * VP_SIMULATED_DISTANCE};
    flow(&usual, (Flow){"main;start_up", 50, begin, begin + 0.02, VP_FOREVER});
    flow(&usual, (Flow){"main;run;think", 3, MAX(begin, -0.1), 1, 0.002, TRUE});
    kind->run(&program);
    g_autoptr(VpProfile) profile = vp_simulation_finish(program.simulation);
    g_autoptr(VpSelection) selection = vp_selection_new(profile, NULL);
    g_autoptr(VpLeaks) leaks = vp_leaks_new(selection);
    const VpGrowth *suspect = find_suspect(leaks);
    guint wrong = score->wrong, right = score->right;
    score->runs++;
    if (kind->trend == VP_TREND_STEADY) {
        score_leak(score, leaks, truth);
    } else if (leaks->outcome == VP_LEAKS_FOUND) {
        score->wrong++;
    } else {
        score->right += suspect &&
                        (suspect->trend == kind->trend || suspect->trend == kind->other_trend) &&
                        (leaks->outcome == VP_LEAKS_NONE || suspect->trend == VP_TREND_SEEMING);
    }
    if (score->wrong > wrong || (score->right == right && samples >= 200))
        g_test_message("%s, %u samples, in %u: %s %s", score->wrong > wrong ? "WRONG" : "open",
                       samples, how, leaks->headline, suspect ? suspect->sentence : "");
}

static void test_kind(gconstpointer data)
{
    static const struct {
        guint samples;
        double least_right;
    } DENSITIES[] = {{5, 0}, {20, 0.4}, {50, 0.75}, {200, 0.7}};
    const Kind *kind = data;
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(GString) row = g_string_new(NULL);
    Score scores[G_N_ELEMENTS(DENSITIES)] = {0}, all = {0};
    for (guint i = 0; i < G_N_ELEMENTS(DENSITIES); i++) {
        Score *score = &scores[i];
        for (guint round = 0; round < 10 * vp_test_effort(); round++)
            for (VpSimulationKind how = 0; how < VP_SIMULATION_COUNT; how++)
                if (!(kind->not_in & 1u << how))
                    run_once(kind, how, DENSITIES[i].samples, rand, score);
        g_string_append_printf(row, " %.0f%% / %.1f%% |", 100.0 * score->right / score->runs,
                               100.0 * score->wrong / score->runs);
        all.runs += score->runs;
        all.wrong += score->wrong;
        all.found += score->found;
        all.within_error += score->within_error;
    }
    g_test_message("| %s |%s %u of %u rates within their error", kind->name, row->str,
                   all.within_error, all.found);
    for (guint i = 0; i < G_N_ELEMENTS(DENSITIES); i++)
        g_assert_cmpfloat(scores[i].right, >=, DENSITIES[i].least_right * scores[i].runs);
    g_assert_cmpfloat(all.wrong, <=, 0.03 * all.runs);
    g_assert_cmpfloat(all.within_error, >=, 0.85 * all.found);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_test_add_rows("/leaks-simulated", KINDS, test_kind);
    return g_test_run();
}
