/* Shares against a known truth, on the seeded programs of programs/mixture.c.
 *
 * VP_TEST_SEED makes other programs. VP_TEST_EFFORT=N runs each N times as long. */
#include "scenarios.h"

#include "vp-trust.h"

#include <math.h>

#define DEVIATIONS 4.5
/* A program's own timing of a short call has some of the kernel's work in it. */
#define TIMING_ERROR 0.04
#define TOTAL_ERROR 0.10

typedef struct {
    const char *name, *kinds;
    const char *options;
    guint milliseconds;
    gboolean as_nobody;
    double least_unsampled, most_unsampled;
    double total_error; /* if not TOTAL_ERROR */
} Mixture;

static const Mixture MIXTURES[] = {
    {"short-threads", "brief,varied,brief", "", 1500},
    {"late-short-threads", "late", "", 2400, .most_unsampled = 0.03},
    {"loops", "control,paced", "", 3000},
    {"loops-in-whole-system", "control", "--all", 3000},
    {"forks", "forks,daemon", "", 1200},
    {"light-threads", "pool", "", 2000},
    {"deep", "deep,flat,paced", "", 2000},
    {"stalled-recorder", "stall,flat", "--stack-size=32768", 2500, .least_unsampled = 0.1,
     .most_unsampled = 0.35},
    {"without-root", "flat,brief", "", 2000, TRUE, .least_unsampled = 0.03, .most_unsampled = 0.7},
    {"unwaited-without-root", "unwaited,flat", "", 1200, TRUE, .least_unsampled = 0.03,
     .most_unsampled = 0.7},
};

/* These run by the host's clock. A tenth of an emulated thread's time then goes to interrupts. */
static const Mixture WITH_CYCLES = {"cycles", "flat,varied,paced", "--event=cpu-cycles:u", 2500};
static const Mixture WITH_HOTPLUG = {
    "hotplug", "hotplug,flat", "", 4000, .most_unsampled = 0.1, .total_error = 2 * TOTAL_ERROR};

typedef struct {
    char function[16];
    double true_ns;
    Tally shown;
} Work;

static GArray *read_works(const Recording *recording, const VpProfile *profile)
{
    GArray *works = g_array_new(FALSE, TRUE, sizeof(Work));
    for (const char *line = recording_errors(recording); (line = strstr(line, "truth "));) {
        Work work = {0};
        line += strlen("truth ");
        g_strlcpy(work.function, line, MIN(sizeof work.function, strcspn(line, " ") + 1));
        work.true_ns = g_ascii_strtod(line + strlen(work.function), NULL);
        work.shown = tally(profile, (Query){.function = work.function});
        g_array_append_val(works, work);
    }
    g_assert_cmpuint(works->len, >, 0);
    return works;
}

/* No share may be too large. One may be too small only by what is shown as unsampled. */
static void check_shares(const Mixture *mixture, const Recording *recording,
                         const VpProfile *profile)
{
    g_autoptr(GArray) works = read_works(recording, profile);
    const char *process = strstr(mixture->options, "--all") ? "mixture" : NULL;
    double unsampled =
        (double)tally(profile, (Query){.process = process, .function = VP_UNSAMPLED_LABEL}).period;
    double true_ns = 0, shown = unsampled, samples = 0;
    for (guint i = 0; i < works->len; i++) {
        const Work *work = &g_array_index(works, Work, i);
        true_ns += work->true_ns;
        shown += (double)work->shown.period;
        samples += (double)work->shown.count;
    }
    g_test_message("%.0f samples; shown %.4f of the truth, %.2f%% of it unsampled", samples,
                   shown / true_ns, 100 * unsampled / shown);

    double worst = 0;
    for (guint i = 0; i < works->len; i++) {
        const Work *work = &g_array_index(works, Work, i);
        double truth = work->true_ns / true_ns, share = (double)work->shown.period / shown;
        double error =
            DEVIATIONS * sqrt(fabs(truth * (1 - truth)) / samples) + TIMING_ERROR * truth;
        g_test_message("%s: %.2f%% for %.2f%%", work->function, 100 * share, 100 * truth);
        worst = fmax(worst, fmax(share - truth, truth - share - unsampled / shown) / error);
    }
    g_test_message("the worst share has %.2f of its allowed error", worst);
    g_assert_cmpfloat(worst, <=, 1);
    g_assert_cmpfloat(unsampled / shown, >=, mixture->least_unsampled);
    g_assert_cmpfloat(unsampled / shown, <=, mixture->most_unsampled + 0.02);
    /* Without root, the start and end of short threads in the kernel cannot be told from them. */
    if (profile->events.at[0].unit == VP_UNIT_NANOSECONDS && !mixture->as_nobody)
        g_assert_cmpfloat_with_epsilon(shown / true_ns, 1, mixture->total_error ?: TOTAL_ERROR);
}

static void record_mixture(const Mixture *mixture)
{
    if (!may_record_everything())
        return;
    g_autoptr(GRand) rand = vp_test_rand_new();
    guint32 seed = g_rand_int(rand) ^ g_str_hash(mixture->name);
    guint64 effort = vp_test_effort();
    g_autofree char *program = g_strdup_printf("./mixture %u %" G_GUINT64_FORMAT " %s", seed,
                                               mixture->milliseconds * effort, mixture->kinds);
    g_autofree char *options =
        g_strdup_printf("record %s --cpu-ceiling=100 --frequency=%d %s",
                        strstr(mixture->options, "--event") ? "" : "--event=cpu-clock:u",
                        machine_is_robot() ? 1000 : 4000, mixture->options);
    g_test_message("%s", program);

    g_autoptr(Recording) recording = NULL;
    if (strstr(mixture->options, "--all")) {
        recording =
            recording_run("{ until [ -s \"$SCRATCH\"/go ]; do sleep 0.1; done; %s >&2; kill "
                          "$$; } </dev/null >&2 & exec $RECORDER %s",
                          program, options);
        recording_await_start(recording);
        machine_do("echo >\"$SCRATCH\"/go");
    } else if (mixture->as_nobody && machine_is_robot()) {
        recording = recording_run("P=/proc/sys/kernel/perf_event_paranoid; echo 2 >$P; $WORKLOAD "
                                  "as-nobody $PLAIN %s -- %s; echo 3 >$P",
                                  options, program);
    } else {
        recording = recording_run("%s %s -- %s",
                                  mixture->as_nobody ? "$WORKLOAD as-nobody $PLAIN" : "$RECORDER",
                                  options, program);
    }
    const VpProfile *profile = recording_finish(recording, 0);
    machine_do("rm -f \"$SCRATCH\"/go");
    check_shares(mixture, recording, profile);
}

static void test_mixture(void)
{
    const char *name = strrchr(g_test_get_path(), '/') + 1;
    for (gsize i = 0; i < G_N_ELEMENTS(MIXTURES); i++)
        if (g_str_equal(MIXTURES[i].name, name))
            record_mixture(&MIXTURES[i]);
}

/* Each burns 2 s in all, and changes hands after the first second's accounts have been read. */
static void test_no_time_is_booked_twice(void)
{
    static const char *const COMMANDS[] = {
        "sh -c \"sh -c '$WORKLOAD burn 2000; true'; true\"",
        "$WORKLOAD exec-from-thread 1400 $WORKLOAD burn 600",
        "sh -c \"$WORKLOAD burn 1400; '$SCRATCH'/setgid burn 600; true\"",
    };
    if (!may_record_everything())
        return;
    machine_do("P=\"$SCRATCH\"/setgid; cp $WORKLOAD \"$P\"; chgrp 65534 \"$P\"; chmod g+s \"$P\"");
    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        g_autoptr(Recording) recording =
            recording_run("$RECORDER record " CLOCK " -- %s", COMMANDS[i]);
        const VpProfile *profile = recording_finish(recording, 0);
        const VpBalance *balance = vp_balance_of_event(profile, 0);
        g_assert_cmpfloat_with_epsilon((double)balance->counted, 2e9, 2e9 * TOTAL_ERROR);
        g_assert_cmpfloat_with_epsilon((double)tally(profile, (Query){0}).period, 2e9,
                                       2e9 * TOTAL_ERROR);
        g_assert_cmpfloat((double)balance->unsampled, <, 2e9 * TOTAL_ERROR);
    }
}

/* No thread runs for a whole period of a split clock. The robot's one core is theirs alone. */
static void test_low_rate(void)
{
    g_autoptr(Recording) recording = recording_run(
        "$RECORDER record " CLOCK " --frequency=4 -- ./mixture 1 4000 flat,flat,flat,flat,flat");
    g_assert_cmpuint(tally(recording_finish(recording, 0), (Query){0}).count, >=, 12);
}

static void test_cycles(void)
{
    record_mixture(&WITH_CYCLES);
}

static void test_hotplug(void)
{
    record_mixture(&WITH_HOTPLUG);
}

void add_two_core_share_tests(void)
{
    machine_add_test("/cores/hotplug", test_hotplug);
    machine_add_test("/cores/cycles", test_cycles);
}

void add_share_tests(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(MIXTURES); i++) {
        g_autofree char *path = g_strconcat("/shares/", MIXTURES[i].name, NULL);
        machine_add_test(path, test_mixture);
    }
    machine_add_test("/shares/no-time-is-booked-twice", test_no_time_is_booked_twice);
    if (machine_is_robot())
        machine_add_test("/shares/low-rate", test_low_rate);
}
