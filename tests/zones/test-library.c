/* The library inside one process. Times are held between the test's own readings of the clocks, so
 * they are checked closely at any speed. */
#include "vp-test.h"
#include "vp-zone-tally.h"

#include <math.h>
#include <sys/wait.h>

#define MILLISECOND G_GUINT64_CONSTANT(1000000)

static void start_afresh(void)
{
    vp_zones_disable();
    vp_zones_enable();
    vp_zones_clear();
}

static char *print_table(void)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    vp_zones_print(out);
    fclose(out);
    return text;
}

#define assert_count(name, runs) g_assert_cmpuint(vp_zones_summary(name).count, ==, runs)

static void run_once(const char *name, unsigned options)
{
    vp_zone_begin(name, options);
    vp_zone_end(name);
}

static void spin(uint64_t cpu_ns)
{
    uint64_t until = vp_zone_read_clock(CLOCK_THREAD_CPUTIME_ID) + cpu_ns;
    while (vp_zone_read_clock(CLOCK_THREAD_CPUTIME_ID) < until)
        continue;
}

static void test_sleeps_and_spins(void)
{
    start_afresh();
    uint64_t before = vp_zone_now(), cpu_before = vp_zone_read_clock(CLOCK_THREAD_CPUTIME_ID);
    {
        VP_TICK("tick", 15);
        VP_ZONE_WITH("cpu", VP_ZONE_CPU_TIME);
        VP_ZONE("wall");
        g_usleep(20000);
        VP_ZONE_WITH("spin", VP_ZONE_CPU_TIME);
        spin(3 * MILLISECOND);
    }
    uint64_t wall = vp_zone_now() - before;
    uint64_t cpu = vp_zone_read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before;

    g_assert_cmpuint(vp_zones_summary("wall").total, >, 22.9 * MILLISECOND);
    g_assert_cmpuint(vp_zones_summary("tick").total, <=, wall);
    g_assert_cmpuint(vp_zones_summary("tick").late, ==, 1);
    g_assert_cmpuint(vp_zones_summary("spin").total, >=, 3 * MILLISECOND);
    g_assert_cmpuint(vp_zones_summary("cpu").total, <=, cpu);
    g_assert_cmpuint(vp_zones_summary("cpu").self_total, ==,
                     vp_zones_summary("cpu").total - vp_zones_summary("spin").total);
}

static const char *const NAMES[] = {"a", "b", "c", "d", "e"};

static void nest_at_random(GRand *rand, guint depth, guint *counts)
{
    for (int left = g_rand_int_range(rand, 0, 4); left > 0 && depth < 7; left--) {
        int which = g_rand_int_range(rand, 0, G_N_ELEMENTS(NAMES));
        counts[which]++;
        vp_zone_begin(NAMES[which], 0);
        nest_at_random(rand, depth + 1, counts);
        vp_zone_end(NAMES[which]);
    }
}

static void test_self_times_add_up(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    guint counts[G_N_ELEMENTS(NAMES)] = {0};
    start_afresh();
    for (int i = 0; i < 100; i++) {
        VP_ZONE("root");
        nest_at_random(rand, 0, counts);
    }
    uint64_t self = vp_zones_summary("root").self_total;
    for (guint i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        assert_count(NAMES[i], counts[i]);
        self += vp_zones_summary(NAMES[i]).self_total;
    }
    g_assert_cmpuint(self, ==, vp_zones_summary("root").total);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void test_percentiles(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < 300; round++) {
        uint64_t times[500];
        size_t count = (size_t)g_rand_int_range(rand, 1, G_N_ELEMENTS(times));
        double widest = g_rand_double_range(rand, 1, 40);
        struct vp_zone_tally tally;
        vp_zone_tally_reset(&tally);
        for (size_t i = 0; i < count; i++) {
            times[i] = (uint64_t)exp2(g_rand_double_range(rand, 0, widest));
            vp_zone_tally_add(&tally, times[i], 0, false);
        }
        qsort(times, count, sizeof *times, compare_times);
        struct vp_zone_summary summary = vp_zone_tally_summarize(&tally);
        g_assert_cmpuint(summary.min, ==, times[0]);
        g_assert_cmpuint(summary.max, ==, times[count - 1]);
        const uint64_t found[][2] = {{50, summary.p50}, {90, summary.p90}, {99, summary.p99}};
        for (size_t i = 0; i < G_N_ELEMENTS(found); i++) {
            uint64_t rank = (found[i][0] * count + 99) / 100;
            double exact = (double)times[rank - 1];
            g_assert_cmpfloat(fabs((double)found[i][1] - exact), <=, exact / 32);
        }
    }
}

static void test_switching(void)
{
    start_afresh();
    VP_ZONE_BEGIN("ended while off");
    vp_zones_disable();
    VP_ZONE_END("ended while off");
    run_once("off", 0);
    {
        VP_ZONE("begun while off");
        vp_zones_enable();
    }
    vp_zone_begin("first", 0);
    vp_zone_begin("overlaps", 0);
    vp_zone_end("first");
    vp_zone_end("overlaps");
    assert_count("ended while off", 0);
    assert_count("off", 0);
    assert_count("begun while off", 0);
    assert_count("first", 1);
    assert_count("overlaps", 1);

    vp_zones_clear();
    assert_count("first", 0);
    run_once("first", 0);
    assert_count("first", 1);
}

static void test_names(void)
{
    start_afresh();
    g_autofree char *name = g_strnfill(20000, 'x');
    run_once(name, 0);
    name[19999] = 'y';
    run_once(name, 0);
    run_once("\033[2Jescape", 0);
    assert_count(name, 1);
    g_autofree char *table = print_table();
    vp_assert_contains(table, name);
    vp_assert_contains(table, "?[2Jescape");
}

static void recurse(int levels)
{
    VP_ZONE_BEGIN("deep");
    if (levels > 1)
        recurse(levels - 1);
    VP_ZONE_END("deep");
}

/* Uses up the names, so it needs a process of its own. */
static void test_drops(void)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, 0);
        g_test_trap_assert_passed();
        g_test_trap_assert_stderr("zones: 'never begun' ended, but*counted.\n");
        return;
    }
    start_afresh();
    recurse(VP_ZONE_MAX_DEPTH + 10);
    assert_count("deep", VP_ZONE_MAX_DEPTH);
    for (int i = 0; i < VP_ZONE_MAX_KINDS + 3; i++) {
        g_autofree char *name = g_strdup_printf("zone %d", i);
        run_once(name, 0);
    }
    vp_zone_end("never begun");
    vp_zone_end("never begun");
    recurse(1);
    assert_count("deep", VP_ZONE_MAX_DEPTH + 1);
    g_autofree char *table = print_table();
    vp_assert_contains(table, "for want of room: 15\nEnds without a beginning: 2\n");
}

static void test_printing_modes(void)
{
    if (g_test_subprocess()) {
        start_afresh();
        vp_zones_set_mode(VP_ZONE_PRINT);
        run_once("each", 0);
        for (int i = 0; i < 3; i++) {
            vp_zones_set_smoothing(0.75);
            vp_zone_begin("smooth", VP_ZONE_SMOOTH | VP_ZONE_COLLECT);
            g_usleep(i == 1 ? 8000 : 1000);
            vp_zone_end_smoothed("smooth", i == 2 ? 1 : -1);
            fprintf(stderr, "%" G_GUINT64_FORMAT " ", vp_zones_summary("smooth").total);
        }
        assert_count("each", 0);
        exit(EXIT_SUCCESS);
    }
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autoptr(VpTestRun) run =
        vp_test_run(self, "-q", "-p", "/zones/printing-modes", "--GTestSubprocess");
    const char *lines = strstr(run->out, "] each: ");
    g_assert_nonnull(lines);
    double shown[3], totals[2];
    g_assert_cmpint(sscanf(lines,
                           "] each: %*f ms [%*d] smooth: ~%lf ms [%*d] smooth: ~%lf ms "
                           "[%*d] smooth: ~%lf ms",
                           &shown[0], &shown[1], &shown[2]),
                    ==, 3);
    g_assert_cmpint(sscanf(run->err, "%lf %lf", &totals[0], &totals[1]), ==, 2);
    g_assert_cmpfloat_with_epsilon(shown[0], totals[0] / 1e6, 1e-3);
    g_assert_cmpfloat_with_epsilon(shown[1], 0.75 * shown[0] + 0.25 * (totals[1] - totals[0]) / 1e6,
                                   1e-3);
    g_assert_cmpfloat_with_epsilon(shown[2], shown[1], 1e-3);
}

static gpointer run_short_thread(gpointer unused)
{
    for (guint i = 0; i < G_N_ELEMENTS(NAMES); i++)
        run_once(NAMES[i], 0);
    VP_ZONE_BEGIN("left open");
    return NULL;
}

/* Far more threads than there are places, and than tallies. */
static void test_threads_that_end(void)
{
    const guint threads = 450;
    start_afresh();
    for (guint i = 0; i < threads; i++)
        g_thread_join(g_thread_new("short", run_short_thread, NULL));
    assert_count("a", threads);
    assert_count("e", threads);
    g_autofree char *table = print_table();
    vp_assert_contains(table, "Thread short (");
    vp_assert_contains(table, "Other threads that have ended");
    g_assert_null(strstr(table, "dropped"));
    g_assert_null(strstr(table, "left open"));
}

static void test_fork(void)
{
    start_afresh();
    run_once("before", 0);
    VP_ZONE_BEGIN("across");
    pid_t child = fork();
    VP_ZONE_END("across");
    if (child == 0) {
        run_once("child", 0);
        gboolean right = vp_zones_summary("before").count == 0 &&
                         vp_zones_summary("across").count == 1 &&
                         vp_zones_summary("child").count == 1;
        vp_zones_clear();
        vp_zones_disable();
        _exit(!right);
    }
    int status = -1;
    waitpid(child, &status, 0);
    g_assert_cmpint(status, ==, 0);
    run_once("before", 0);
    assert_count("before", 2);
    assert_count("across", 1);
    assert_count("child", 0);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/zones/sleeps-and-spins", test_sleeps_and_spins);
    g_test_add_func("/zones/self-times-add-up", test_self_times_add_up);
    g_test_add_func("/zones/percentiles", test_percentiles);
    g_test_add_func("/zones/switching", test_switching);
    g_test_add_func("/zones/names", test_names);
    g_test_add_func("/zones/drops", test_drops);
    g_test_add_func("/zones/printing-modes", test_printing_modes);
    g_test_add_func("/zones/threads-that-end", test_threads_that_end);
    g_test_add_func("/zones/fork", test_fork);
    return g_test_run();
}
