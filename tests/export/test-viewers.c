/* The shares that viewers show, most of which do not read a sample's period. */
#include "vp-import-check.h"
#include "vp-test-fixture.h"
#include "vp-test.h"

enum {
    THREADS = 3,
    FIRST_TID = 101,
    CLOCK = VP_EVENT_NANOSECONDS,
    WAITS = VP_EVENT_NANOSECONDS | VP_EVENT_OFF_CPU,
};

static const char *const FUNCTIONS[] = {"after_sleep", "work", "before_sleep"};

/* Three threads that run the three functions and sleep, over and over. */
typedef struct {
    const char *name;
    guint32 flags;
    guint counts[3];    /* of samples in each round */
    guint periods[3];   /* in thousands */
    guint spread;       /* of the periods, in percent */
    guint longest_rest; /* in microseconds */
} Program;

static const Program PROGRAMS[] = {
    {"sleeper", CLOCK, {2, 16, 2}, {250, 250, 250}, 0, 200000},
    {"napper", CLOCK, {1, 2, 1}, {250, 250, 250}, 0, 600},
    {"weighted", CLOCK, {3, 1, 5}, {250, 3000, 400}, 0, 2000},
    {"cycles", 0, {2, 9, 3}, {130, 400, 90}, 40, 30000},
    {"waiter", WAITS, {1, 20, 1}, {68000, 150, 29000}, 10, 1000},
};

static guint32 add_leaf(VpProfile *profile, const char *name)
{
    guint32 binary = vp_profile_binary_for_path(profile, "/opt/my robot/app", VP_BINARY_FILE);
    guint32 function = vp_profile_add_function(profile, &(VpFunction){name, .binary = binary});
    guint32 root = vp_test_add_stack(profile, NULL, (const char *[]){"main", NULL});
    return vp_profile_add_stack(profile, root, vp_profile_add_frame(profile, &(VpFrame){function}));
}

static void add_rounds(VpProfile *profile, const Program *program, guint32 thread, GRand *rand)
{
    guint64 time_ns = 5000000000;
    for (int round = 0; round < 30; round++) {
        for (guint f = 0; f < G_N_ELEMENTS(FUNCTIONS); f++) {
            for (guint i = 0; i < program->counts[f]; i++) {
                guint percent = 100 + g_rand_int_range(rand, 0, (int)program->spread + 1);
                VpSample sample = {time_ns, (guint64)10 * percent * program->periods[f], 1, thread,
                                   add_leaf(profile, FUNCTIONS[f])};
                if (program->flags != WAITS) /* a timer is late */
                    sample.time_ns += g_rand_int_range(rand, 0, 80000);
                vp_profile_add_sample(profile, &sample);
                time_ns += program->flags ? sample.period : 250000;
            }
        }
        time_ns += (guint64)1000 * g_rand_int_range(rand, 0, (int)program->longest_rest);
    }
    /* The file's first sample is of another event. */
    vp_profile_add_sample(profile, &(VpSample){4000000000, 1000000, 1, thread,
                                               add_leaf(profile, "start"), .event = 1});
}

static VpProfile *run(const Program *program)
{
    static const char *const NAMES[THREADS] = {"engine", "pool 2 io", "pool 2 io"};
    g_autoptr(GRand) rand = vp_test_rand_new();
    VpProfile *profile = vp_profile_new();
    const char *event = program->flags == WAITS ? "off-cpu"
                        : program->flags        ? "cpu-clock"
                                                : "cycles";
    VpEvent described = {event};
    vp_event_set_stored_flags(&described, program->flags);
    vp_profile_add_event(profile, &described);
    vp_profile_add_event(profile, &(VpEvent){"offcpu-time", .unit = VP_UNIT_NANOSECONDS,
                                             .shape = VP_SHAPE_INTERVAL});
    vp_profile_set_info(profile, "end_ns", "20000000000");
    for (int i = 0; i < THREADS; i++)
        add_rounds(profile, program,
                   vp_profile_add_thread(profile, &(VpThread){100, FIRST_TID + i, NAMES[i], "app"}),
                   rand);
    vp_profile_finish(profile);
    return profile;
}

/* The first event's period in a thread's function. 0 and NULL mean all. */
static double cost_of(const VpProfile *profile, int tid, const char *function)
{
    double cost = 0;
    for (guint32 i = 0; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        const char *name = vp_profile_stack_function(profile, sample->stack)->name;
        if (sample->event == 0 && (!tid || profile->threads.at[sample->thread].tid == tid) &&
            (!function || g_str_equal(name, function)))
            cost += (double)sample->period;
    }
    return cost;
}

/* Of the folded stacks that hold `part`. */
static double sum_of(const char *stacks, const char *part)
{
    g_auto(GStrv) lines = g_strsplit(stacks, "\n", -1);
    double sum = 0;
    for (char **line = lines; *line; line++)
        if (**line && strstr(*line, part))
            sum += g_ascii_strtod(strrchr(*line, ' '), NULL);
    return sum;
}

static void assert_near(double seen, double expected, double tolerance, const char *stacks)
{
    if (!G_APPROX_VALUE(seen, expected, tolerance))
        g_error("%g is not %g in:\n%s", seen, expected, stacks);
}

static void assert_shares(const VpProfile *profile, const char *stacks)
{
    for (guint f = 0; f < G_N_ELEMENTS(FUNCTIONS); f++) {
        g_autofree char *part = g_strconcat(";", FUNCTIONS[f], " ", NULL);
        assert_near(sum_of(stacks, part) / sum_of(stacks, ""),
                    cost_of(profile, 0, FUNCTIONS[f]) / cost_of(profile, 0, NULL), 0.003, stacks);
    }
}

/* speedscope shows one thread at a time, and true times where the event is a time. */
static void assert_threads(const VpProfile *profile, const char *stacks)
{
    double us_per_unit =
        profile->events.at[0].unit ? 1e-3 : sum_of(stacks, "") / cost_of(profile, 0, NULL);
    for (int tid = FIRST_TID; tid < FIRST_TID + THREADS; tid++) {
        for (guint f = 0; f < G_N_ELEMENTS(FUNCTIONS); f++) {
            g_autofree char *part = g_strdup_printf("%d;main;%s ", tid, FUNCTIONS[f]);
            double expected = cost_of(profile, tid, FUNCTIONS[f]) * us_per_unit;
            assert_near(sum_of(stacks, part), expected, expected * 0.005, stacks);
        }
    }
}

static char *seen(const char *name, const char *ending)
{
    g_autofree char *text = vp_test_read_file(vp_test_path(vp_test_format("%s%s", name, ending)));
    return vp_test_sum_lines(text);
}

static const char *test_file(const char *name)
{
    return g_test_get_filename(G_TEST_DIST, "tests", name, NULL);
}

static void test_browser_viewers(void)
{
    g_autoptr(VpProfile) known = vp_test_known_profile(NULL);
    g_autoptr(VpProfile) awkward = vp_test_awkward_profile();
    const char *argv[6 + 2 * G_N_ELEMENTS(PROGRAMS)] = {
        test_file("js/run"), "node", test_file("export/viewer-stacks.mjs"),
        vp_test_export(known, "known.folded"), vp_test_export(awkward, "awkward.folded")};
    for (guint i = 0; i < G_N_ELEMENTS(PROGRAMS); i++) {
        g_autoptr(VpProfile) profile = run(&PROGRAMS[i]);
        argv[5 + 2 * i] = vp_test_export(profile, vp_test_format("%s.txt", PROGRAMS[i].name));
        argv[6 + 2 * i] =
            vp_test_export(profile, vp_test_format("%s.trace.json", PROGRAMS[i].name));
    }
    g_free(vp_test_outputv(argv));

    for (guint i = 0; i < G_N_ELEMENTS(PROGRAMS); i++) {
        g_autoptr(VpProfile) profile = run(&PROGRAMS[i]);
        g_autofree char *script = seen(PROGRAMS[i].name, ".txt.speedscope");
        g_autofree char *chrome = seen(PROGRAMS[i].name, ".trace.json.speedscope");
        g_autofree char *tracing = seen(PROGRAMS[i].name, ".trace.json.tracing");
        assert_threads(profile, script);
        assert_threads(profile, chrome);
        assert_shares(profile, tracing);
    }

    g_autofree char *folded = seen("known", ".folded.speedscope");
    g_assert_cmpstr(folded, ==,
                    "engine;main;tick() 10\n"
                    "engine;main;tick();plan(int, int) 30\n"
                    "engine;main;tick();see();blur 20\n"
                    "engine;main;tick();write;sys_write_[k] 10\n"
                    "worker;run;walk;walk;walk 30\n");
    g_autofree char *odd = seen("awkward", ".folded.speedscope");
    g_auto(GStrv) lines = g_strsplit(odd, "\n", -1);
    g_assert_cmpuint(g_strv_length(lines), ==, awkward->threads.len + 1);
    vp_assert_matches(odd, "^semi:colon 12;main;semi:colon 12 2$");
}

static void test_formats_that_count(void)
{
    for (guint i = 0; i < G_N_ELEMENTS(PROGRAMS); i++) {
        g_autoptr(VpProfile) profile = run(&PROGRAMS[i]);
        g_autofree char *folded = vp_test_read_file(vp_test_export(profile, "a.folded"));
        g_autofree char *firefox =
            vp_test_output("jq", "-r", "-f", test_file("export/firefox-stacks.jq"),
                           vp_test_export(profile, "a.json"));
        assert_shares(profile, folded);
        assert_shares(profile, firefox);
    }
}

/* Spacers are no samples. A wait keeps its time, and any other sample stays near its own. */
static void test_script_reads_back(void)
{
    for (guint i = 0; i < G_N_ELEMENTS(PROGRAMS); i++) {
        g_autoptr(VpProfile) profile = run(&PROGRAMS[i]);
        g_autoptr(VpProfile) copy = vp_check_import_file(vp_test_export(profile, "a.txt"));
        g_assert_cmpuint(copy->samples.len, ==, profile->samples.len);
        for (int tid = FIRST_TID; tid < FIRST_TID + THREADS; tid++)
            g_assert_cmpfloat(cost_of(copy, tid, "work"), ==, cost_of(profile, tid, "work"));
        for (guint32 s = 0; s < copy->samples.len; s++)
            g_assert_cmpfloat_with_epsilon((double)copy->samples.at[s].time_ns,
                                           (double)profile->samples.at[s].time_ns,
                                           PROGRAMS[i].flags == WAITS ? 1e3 : 5e6);
        guint32 binary = vp_profile_stack_function(copy, copy->samples.at[0].stack)->binary;
        g_assert_cmpstr(copy->binaries.at[binary].path, ==, "/opt/my robot/app");
    }
}

/* The Firefox Profiler's importer counts the entries that have frames. */
static void test_equal_samples_have_no_copies(void)
{
    for (guint i = 0; i < 2; i++) {
        g_autoptr(VpProfile) profile = run(&PROGRAMS[i]);
        g_autofree char *count =
            vp_test_output("grep", "-c", " main+", vp_test_export(profile, "a.txt"));
        g_assert_cmpuint(g_ascii_strtoull(count, NULL, 10), ==, profile->samples.len);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/viewers/speedscope-and-chrome-tracing", test_browser_viewers);
    g_test_add_func("/viewers/formats-that-count", test_formats_that_count);
    g_test_add_func("/viewers/script-reads-back", test_script_reads_back);
    g_test_add_func("/viewers/equal-samples-have-no-copies", test_equal_samples_have_no_copies);
    return g_test_run();
}
