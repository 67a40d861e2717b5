/* Controlling and recording the zones of other processes on this computer. */
#include "vp-test-zones.h"
#include "vp-zone-region.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum {
    PATIENCE_S = 120,
};

static const char *subject_path(void)
{
    return g_test_get_filename(G_TEST_BUILT, "tests", "zones", "subject", NULL);
}

static const char *control_path(void)
{
    return g_test_get_filename(G_TEST_BUILT, "device", "zone-control", "ezp_control", NULL);
}

static const char *recorder_path(void)
{
    return g_test_get_filename(G_TEST_BUILT, "cross", "vicprof-record-" NATIVE_CPU, NULL);
}

typedef GSubprocess Child;
#define start(...) vp_test_start(G_SUBPROCESS_FLAGS_STDOUT_PIPE, __VA_ARGS__)
#define pid_of g_subprocess_get_identifier

static void end_child(Child *child)
{
    g_subprocess_force_exit(child);
    g_subprocess_wait(child, NULL, NULL);
    g_object_unref(child);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Child, end_child)

static Child *start_loop(void)
{
    Child *child = start(subject_path(), "loop");
    char word[8];
    g_assert_cmpint(g_input_stream_read(g_subprocess_get_stdout_pipe(child), word, 8, NULL, NULL),
                    >, 0);
    return child;
}

static gboolean prints(Child *child, const char *part)
{
    g_autofree char *text = vp_test_output(control_path(), "-p", pid_of(child));
    return strstr(text, part) != NULL;
}

static void await_print(Child *child, const char *part)
{
    for (gint64 since = g_get_monotonic_time(); !prints(child, part); g_usleep(50000))
        if (g_get_monotonic_time() - since > PATIENCE_S * G_USEC_PER_SEC)
            g_error("its zones never showed '%s'", part);
}

static void test_control(void)
{
    g_autoptr(Child) first = start_loop();
    g_autoptr(Child) second = start_loop();
    g_autoptr(Child) third = start_loop();
    g_autofree char *both = g_strjoin(",", pid_of(first), pid_of(second), NULL);
    vp_test_vicprof_do("zones", "enable", "-s", "local", "-p", both);
    await_print(first, "loop (budget 1000 ms)");
    await_print(second, "  nap\n");
    g_assert_true(prints(third, "zones are off\nNo zones have been collected."));

    g_free(vp_test_output(control_path(), "-d", pid_of(first)));
    g_autofree char *table = vp_test_vicprof_output("zones", "print", "-s", "local", "-p", both);
    vp_assert_contains(table, "zones are off\nThread subject (");
    vp_assert_contains(table, "zones are on\nThread subject (");
    g_free(vp_test_output(control_path(), "-c", pid_of(first)));
    g_assert_true(prints(first, "No zones have been collected."));
}

static void test_refusals(void)
{
    g_autofree char *self = g_strdup_printf("%d", getpid());
    g_autoptr(VpTestRun) plain = vp_test_vicprof("zones", "print", "-s", "local", "-p", self);
    g_assert_cmpint(plain->status, ==, 1);
    vp_assert_contains(plain->err, "has no zones");
    g_autoptr(VpTestRun) absent = vp_test_run(control_path(), "-e", "no-such-program");
    g_assert_cmpint(absent->status, ==, 1);
    vp_assert_contains(absent->err, "There is no process 'no-such-program'");
    g_autoptr(VpTestRun) wrong = vp_test_vicprof("zones", "start", "-s", "local");
    g_assert_cmpint(wrong->status, ==, 2);
}

static void test_known_times(void)
{
    g_autoptr(VpZoneStats) stats = vp_test_record_subject("local", subject_path(), "known");
    vp_test_check_known_times(stats);
}

static void test_short_lives(void)
{
    g_autoptr(VpZoneStats) brief = vp_test_record_subject("local", subject_path(), "brief");
    g_assert_cmpuint(vp_test_count_runs(brief, "brief"), ==, 1);
    g_autoptr(VpZoneStats) family = vp_test_record_subject("local", subject_path(), "family");
    g_assert_cmpuint(vp_test_count_runs(family, "thread"), ==, 10);
    g_assert_cmpuint(vp_test_count_runs(family, "brief"), ==, 1);
    g_assert_cmpuint(vp_test_count_runs(family, "around fork"), ==, 2);
}

static void test_every_run_is_kept_or_counted(void)
{
    g_autoptr(VpZoneStats) stats = vp_test_record_subject("local", subject_path(), "flood");
    guint kept = vp_test_count_runs(stats, "brief");
    g_assert_cmpuint(kept, >=, VP_ZONE_RING_SIZE - 1);
    g_assert_cmpuint(kept + vp_test_count_lost_zones(stats->selection->profile), ==, 200000);
}

static Child *start_recorder(const char *pid, const char *name)
{
    return start(recorder_path(), "record", "-p", pid, "-e", "cpu-clock:u", "-f", "100", "-o",
                 vp_test_path(name));
}

static void stop_recorder(Child *recorder)
{
    g_subprocess_send_signal(recorder, SIGINT);
    g_assert_true(g_subprocess_wait_check(recorder, NULL, NULL));
}

static void test_state_is_restored(void)
{
    g_autoptr(Child) subject = start_loop();
    g_autoptr(Child) recorder = start_recorder(pid_of(subject), "whole.vprof");
    await_print(subject, "zones are off, and being recorded\nNo zones have been collected.");
    g_free(vp_test_output(control_path(), "-e", pid_of(subject)));
    stop_recorder(recorder);
    g_assert_true(prints(subject, "zones are on\n"));

    g_free(vp_test_output(control_path(), "-d", pid_of(subject)));
    g_autoptr(Child) doomed = start_recorder(pid_of(subject), "cut.vprof");
    await_print(subject, "being recorded");
    g_subprocess_force_exit(doomed);
    await_print(subject, "zones are off\n");
}

static int make_own_region(gboolean sealed)
{
    int fd = memfd_create(VP_ZONE_REGION_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    g_assert_no_errno(ftruncate(fd, sizeof(struct vp_zone_region)));
    if (sealed)
        g_assert_no_errno(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK));
    return fd;
}

static void test_unsealed_memory_is_refused(void)
{
    int fd = make_own_region(FALSE);
    g_autofree char *self = g_strdup_printf("%d", getpid());
    g_autoptr(VpTestRun) run = vp_test_run(control_path(), "-e", self);
    vp_assert_contains(run->err, "another version of the zones library");
    close(fd);
}

/* As a program has it for a moment while it starts. */
static void test_empty_memory_is_no_other_version(void)
{
    int fd = memfd_create(VP_ZONE_REGION_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    g_autofree char *self = g_strdup_printf("%d", getpid());
    g_autoptr(VpTestRun) run = vp_test_run(control_path(), "-e", self);
    vp_assert_contains(run->err, "has no zones");
    close(fd);
}

/* Small numbers pass for indexes, so they get further than wild ones. */
static void scribble(GRand *rand, void *start, size_t size)
{
    for (uint32_t *word = start; word < (uint32_t *)start + size / sizeof *word; word++)
        *word = g_rand_int(rand) >> (g_rand_int_range(rand, 0, 4) ? 29 : 0);
}

static void corrupt(GRand *rand, struct vp_zone_region *region)
{
    scribble(rand, region->kinds, 8 * sizeof *region->kinds);
    scribble(rand, region->names, 64);
    scribble(rand, region->labels, sizeof region->labels);
    scribble(rand, region->tallies, 64 * sizeof *region->tallies);
    region->ring_count = G_MAXUINT32;
    for (int i = 0; i < 4; i++) {
        struct vp_zone_ring *ring = &region->rings[g_rand_int_range(rand, 0, 4)];
        scribble(rand, ring->records, sizeof ring->records);
        for (int at = 0; at < VP_ZONE_RING_SIZE; at += 2) {
            ring->records[at].start = vp_zone_now() - 1000;
            ring->records[at].duration &= 0xff;
        }
        ring->head += g_rand_int(rand) >> (i ? 22 : 0);
    }
}

/* As after a stray write in the program. This process plays that program. */
static void test_corrupt_memory(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    int fd = make_own_region(TRUE);
    struct vp_zone_region *region =
        mmap(NULL, sizeof *region, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    region->pid = getpid();
    region->magic = VP_ZONE_REGION_MAGIC;
    g_autofree char *self = g_strdup_printf("%d", getpid());
    g_autoptr(Child) recorder = start_recorder(self, "corrupt.vprof");
    while (!VP_LOAD(region->attached) && pid_of(recorder))
        g_usleep(10000);
    for (int round = 0; round < 8; round++) {
        corrupt(rand, region);
        g_autofree char *table = vp_test_output(control_path(), "-p", self);
        g_assert_null(strchr(table, '\033'));
        g_usleep(50000);
    }
    stop_recorder(recorder);
    munmap(region, sizeof *region);
    close(fd);

    g_autoptr(VpSelection) selection = vp_test_open(vp_test_path("corrupt.vprof"), NULL);
    const VpProfile *profile = selection->profile;
    g_assert_cmpuint(vp_test_count_lost_zones(profile), >, 0);
    for (guint32 i = 0; i < profile->zones.len; i++) {
        const VpZone *zone = &profile->zones.at[i];
        g_assert_cmpint(profile->threads.at[zone->thread].pid, ==, getpid());
        g_assert_cmpuint(zone->duration_ns, <, (guint64)PATIENCE_S * 1000000000);
    }
}

/* This process plays a program with the first release's library, whose loop has fallen silent. */
static void test_region_without_lanes(void)
{
    int fd = make_own_region(FALSE);
    g_assert_no_errno(ftruncate(fd, 13922368));
    g_assert_no_errno(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK));
    struct vp_zone_region *region =
        mmap(NULL, sizeof *region, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    region->pid = getpid();
    region->magic = 0x315a5056;
    region->kinds[1] = (struct vp_zone_kind){1000000, 0, 1, VP_ZONE_TICK_};
    region->names[0] = 't';
    g_autofree char *self = g_strdup_printf("%d", getpid());
    g_autoptr(Child) recorder = start_recorder(self, "first.vprof");
    while (!VP_LOAD(region->attached) && pid_of(recorder))
        g_usleep(10000);
    region->rings->records[0] = (struct vp_zone_record){vp_zone_now(), 0, 0, getpid(), 1};
    VP_RELEASE(region->rings->head, 1);
    VP_RELEASE(region->ring_count, 1);
    g_usleep(200000);
    stop_recorder(recorder);
    munmap(region, sizeof *region);
    close(fd);

    g_autoptr(VpTestRun) run = vp_test_vicprof("check", vp_test_path("first.vprof"), "--max-tick",
                                               "t:p100=100", "--max-gap", "t:p100=190");
    vp_assert_contains(run->err, "1 figure is over budget. 1 figure may be over");
    vp_assert_contains(run->err, "zones library is too old");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/zones/control", test_control);
    g_test_add_func("/zones/refusals", test_refusals);
    g_test_add_func("/zones/unsealed-memory-is-refused", test_unsealed_memory_is_refused);
    g_test_add_func("/zones/empty-memory-is-no-other-version",
                    test_empty_memory_is_no_other_version);
    vp_test_require(vp_test_can_record);
    g_test_add_func("/zones/known-times", test_known_times);
    g_test_add_func("/zones/short-lives", test_short_lives);
    g_test_add_func("/zones/every-run-is-kept-or-counted", test_every_run_is_kept_or_counted);
    g_test_add_func("/zones/state-is-restored", test_state_is_restored);
    g_test_add_func("/zones/corrupt-memory", test_corrupt_memory);
    g_test_add_func("/zones/region-without-lanes", test_region_without_lanes);
    return g_test_run();
}
