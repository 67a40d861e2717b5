/* `vicprof explain` against the known causes of program/main.c, which runs stripped: on this
 * computer or, with an option, on the virtual robot.
 *
 * VP_TEST_SEED makes other programs. VP_TEST_EFFORT=N judges N times as many late ticks. With
 * VP_TEST_RECORDINGS=FOLDER the recordings stay there, and those that it has are judged again. */
#include "judge.h"
#include "machine.h"
#include "vp-test-cli.h"
#include "withheld.h"

#include <sched.h>
#include <unistd.h>

#define LEAST_RIGHT 0.95
#define MOST_WRONG 0.01
/* The program raises its session above the computer's other work, and the recorder must keep up. */
#define OVER_NOISE "setsid -w sh -c '{ echo -10 >/proc/self/autogroup; } 2>&-; exec \"$@\"' sh"

enum {
    MOST_SECONDS = 240, /* for each unit of effort: noise may leave few ticks to judge in a run */
};

typedef struct {
    const char *name;
    const char *pace; /* milliseconds: of a run, and the shortest and longest period */
    guint least_judged;
    const char *options; /* of `record` */
    gboolean is_on_one_core, is_as_old_kernel;
} Setting;

static const Setting HERE[] = {
    {"one-core", "4000 5 100", 60, "", .is_on_one_core = TRUE},
    {"all-cores", "4000 5 100", 60, ""},
};
static const Setting ON_COUNTING_ROBOT[] = {
    {"counting-robot", "3000 5 100", 50, ""},
    {"counting-robot-as-3.18", "3000 5 100", 50, "", .is_as_old_kernel = TRUE},
};
/* This one runs by the host's clock, and an emulated switch takes a good part of a millisecond. */
static const Setting ON_ROBOT[] = {{"two-core-robot", "8000 40 150", 25, "-e cpu-clock:u -f 500"}};

/* A run goes on until each of these has been judged. Not every kernel and disk lets a page fault
 * block for long enough. */
static const char *const NEEDED_KINDS[] = {
    "code",      "read", "sleep", "sleeping holder", "convoy", "chain", "hog before the tick",
    "inversion",
};

static const Setting *settings;

static const char *unstripped_folder(void)
{
    return g_test_get_filename(G_TEST_BUILT, "tests", "states", "planted", "program", NULL);
}

/* Before the robot boots. */
static void install_stripped_program(void)
{
    g_autofree char *built =
        g_test_build_filename(G_TEST_BUILT, "tests", "states", "planted",
                              machine_is_robot() ? "stripped-armv7" : "stripped-native", NULL);
    g_autoptr(GFile) from = g_file_new_for_path(built);
    g_autoptr(GFile) to = g_file_new_build_filename(machine_symbol_folders()[0], "planted", NULL);
    g_assert_true(g_file_copy(from, to, G_FILE_COPY_OVERWRITE, NULL, NULL, NULL, NULL));
}

static void fetch(const char *name, const char *folder)
{
    g_autofree char *command = g_strdup_printf("cat \"$SCRATCH\"/%s", name);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "sh", "-c", "\"$@\" >\"$0\"",
                            vp_test_format("%s/%s", folder, name), NULL);
    g_strv_builder_addv(builder, (const char **)machine_command(command, 0));
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_free(vp_test_outputv((const char *const *)argv));
}

static void record(const Setting *setting, guint32 seed, const char *folder, const char *symfs)
{
    if (machine_is_robot() && !machine_counts_instructions()) {
        g_autofree char *pid_file = vp_test_robot_file("qemu.pid"); /* it leads a session */
        run_format("{ echo -10 >/proc/$(cat '%s')/autogroup; } 2>&- || true", pid_file);
    }
    const char *binding =
        setting->is_on_one_core ? vp_test_format("taskset -c %d", sched_getcpu()) : "";
    /* The counting robot's clock goes by the host's while it idles. Its filler must yield to all.
     */
    g_autofree char *command = machine_output(
        "%s rm -f \"$SCRATCH\"/truth \"$SCRATCH\"/crew; %s ./planted \"$SCRATCH\" rivals %s && "
        "echo \"'$PWD/planted' '$SCRATCH'\" %u %s %s",
        machine_is_robot() ? "echo 0 >/proc/sys/kernel/sched_autogroup_enabled;" : "", binding,
        machine_counts_instructions() ? "busy" : "", seed, setting->pace,
        machine_is_robot() ? "/data/evicted" : "evicted");
    if (setting->is_as_old_kernel) {
        machine_do("$RECORDER record --off-cpu %s -- %s >\"$SCRATCH\"/run.vprof", setting->options,
                   command);
        fetch("run.vprof", folder);
    } else {
        run_format("%s " OVER_NOISE
                   " %s vicprof record -s %s --off-cpu %s %s -o '%s/run.vprof' -- %s",
                   machine_is_robot() ? "" : vp_test_format(WITH_SWITCH_RECORDS, folder), binding,
                   machine_is_robot() ? vp_test_robot_address() : "local", setting->options, symfs,
                   folder, command);
    }
    fetch("truth", folder);
}

static gboolean meets_targets(Tally tally)
{
    return tally.right >= LEAST_RIGHT * tally_total(&tally) &&
           tally.wrong <= MOST_WRONG * tally_total(&tally);
}

static gboolean is_good(const Score *score)
{
    Tally all = score->planted;
    tally_add(&all, score->bystanders);
    all.wrong += score->false_alarms;
    return meets_targets(score->planted) && meets_targets(all) &&
           score->out_of_bounds <= MOST_WRONG * score->threads;
}

static gboolean has_enough(const Setting *setting, const Score *score)
{
    for (gsize i = 0; i < G_N_ELEMENTS(NEEDED_KINDS); i++)
        if (!g_hash_table_contains(score->kinds, NEEDED_KINDS[i]))
            return FALSE;
    return tally_total(&score->planted) >= setting->least_judged * vp_test_effort();
}

static void print_tally(gpointer name, gpointer data, gpointer unused)
{
    const Tally *tally = data;
    g_test_message("%-20s %5u late: %5u right, %u unsure, %u missed, %u wrong", (char *)name,
                   tally_total(tally), tally->right, tally->unsure, tally->missed, tally->wrong);
}

static void check_score(Score *score)
{
    g_hash_table_foreach(score->kinds, print_tally, NULL);
    print_tally("all planted", &score->planted, NULL);
    g_test_message("%u ticks of %u loops, %u of them healthy; %u false alarms; %u deadlocks. Not "
                   "judged: %u plants that did not tell, %u ticks that noise made late, and %u "
                   "verdicts on turns that the kernel withheld",
                   score->ticks, score->loops, score->healthy_loops, score->false_alarms,
                   score->deadlocks, score->drowned, score->unexplained, score->misled);
    g_test_message("%u of %u threads out of bounds", score->out_of_bounds, score->threads);
    g_assert_cmpstr(score->faults->str, ==, "");
    g_assert_true(is_good(score));
}

static void test_setting(void)
{
    const Setting *setting = settings;
    while (!g_str_equal(setting->name, strrchr(g_test_get_path(), '/') + 1))
        setting++;
    g_autoptr(VpTestRun) probe = machine_is_robot() ? NULL : vp_test_shell("chrt -f 1 true");
    if (probe && (geteuid() != 0 || probe->status != 0)) {
        g_test_skip("needs root, and real-time priorities");
        return;
    }
    install_stripped_program();
    const char *symfs = vp_test_format("--symfs '%s'", unstripped_folder());
    if (machine_is_robot())
        symfs = vp_test_format("%s --symfs '%s'", symfs, machine_symbol_folders()[1]);

    g_autoptr(GRand) rand = vp_test_rand_new();
    g_auto(Score) score = score_new();
    score.has_prompt_timers = machine_counts_instructions();
    g_test_timer_start();
    /* One run has too few ticks to tell 1% from none, so a miss is judged with further runs. */
    for (guint runs = 0; g_test_timer_elapsed() < MOST_SECONDS * vp_test_effort() &&
                         !(has_enough(setting, &score) && is_good(&score));
         runs++) {
        /* The first of any two has a deadlock. */
        guint32 seed = (g_rand_int(rand) ^ g_str_hash(setting->name)) / 4 * 2 + (runs + 1) % 2;
        const char *folder = vp_test_format(
            "%s/%s-%u", g_getenv("VP_TEST_RECORDINGS") ?: vp_test_path("."), setting->name, seed);
        g_test_message("%s", folder);
        g_assert_no_errno(g_mkdir_with_parents(folder, 0777));
        if (!g_file_test(vp_test_format("%s/truth", folder), G_FILE_TEST_EXISTS))
            record(setting, seed, folder, symfs);
        judge_recording(&score, folder, symfs);
    }
    check_score(&score);
    g_assert_true(has_enough(setting, &score));
    if (machine_counts_instructions())
        g_assert_cmpuint(score.healthy_loops, >, 0);
}

static void add_settings(const Setting *rows, gsize count)
{
    settings = rows;
    for (gsize i = 0; i < count; i++) {
        g_autofree char *path = g_strconcat("/planted/", rows[i].name, NULL);
        machine_add_test(path, test_setting);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    machine_init(argc, argv);
    if (!machine_is_robot())
        vp_test_require(vp_test_can_record);
    if (machine_counts_instructions())
        add_settings(ON_COUNTING_ROBOT, G_N_ELEMENTS(ON_COUNTING_ROBOT));
    else if (machine_is_robot())
        add_settings(ON_ROBOT, G_N_ELEMENTS(ON_ROBOT));
    else
        add_settings(HERE, G_N_ELEMENTS(HERE));
    int status = g_test_run();
    machine_finish();
    return status;
}
