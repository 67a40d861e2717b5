/* Connecting, recording, saving, opening and closing, again and again in one process. On this
 * computer; with -m slow, 200 times on the virtual robot, by ADB and SSH in turn. */
#include "vp-call-tree.h"
#include "vp-record-job.h"
#include "vp-test-job.h"

#include <malloc.h>

typedef struct {
    gsize heap_bytes;
    gsize file_mappings;
    gsize descriptors;
    gsize threads;
    gsize children;
} Holdings;

static gsize count_entries(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    gsize count = 0;
    while (entries && g_dir_read_name(entries))
        count++;
    return count;
}

static gsize count_in_file(const char *path, const char *part)
{
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    gsize count = 0;
    for (const char *at = text; at && (at = strstr(at, part)); at++)
        count++;
    return count;
}

static gsize count_children(void)
{
    g_autofree char *parent = g_strdup_printf("\nPPid:\t%d\n", getpid());
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    gsize count = 0;
    for (const char *name; (name = g_dir_read_name(processes));) {
        g_autofree char *status = g_strconcat("/proc/", name, "/status", NULL);
        count += g_ascii_isdigit(*name) && count_in_file(status, parent);
    }
    return count;
}

static Holdings measure(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (Holdings){heap.uordblks + heap.hblkhd, count_in_file("/proc/self/maps", " /"),
                      count_entries("/proc/self/fd"), count_entries("/proc/self/task"),
                      count_children()};
}

static void ignore_snapshot(const VpProfile *profile, gpointer data)
{
}

static guint32 run_cycle(const char *address, const VpRecordRequest *request, const char *symbols)
{
    const char *const folders[] = {symbols, NULL};
    g_autofree char *path = g_build_filename(g_get_home_dir(), "cycle.vprof", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(VpRobot) robot = vp_robot_connect(address, NULL, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    VpRecordJob job = {*request, folders, .snapshot = ignore_snapshot};
    g_autoptr(VpDocument) recorded = vp_record_job_run(&job, robot, NULL, &error);
    g_assert_no_error(error);
    vp_document_save(recorded, path, NULL, NULL, &error);
    g_assert_no_error(error);

    g_autoptr(VpSelection) selection = vp_test_open(path, symbols);
    g_autoptr(VpCallTree) tree = vp_call_tree_new(selection, 0);
    g_assert_cmpuint(selection->profile->samples.len, ==,
                     vp_document_get_profile(recorded)->samples.len);
    return tree->nodes[0].total.samples;
}

/* The least of several readings, as threads and children take a moment to go. */
static Holdings measure_at_rest(void)
{
    Holdings least = measure();
    for (int i = 0; i < 10; i++) {
        g_usleep(G_USEC_PER_SEC / 20);
        Holdings now = measure();
        least = (Holdings){MIN(least.heap_bytes, now.heap_bytes),
                           MIN(least.file_mappings, now.file_mappings),
                           MIN(least.descriptors, now.descriptors), MIN(least.threads, now.threads),
                           MIN(least.children, now.children)};
    }
    g_test_message("heap %zu bytes, %zu mappings of files, %zu descriptors, %zu threads, "
                   "%zu children",
                   least.heap_bytes, least.file_mappings, least.descriptors, least.threads,
                   least.children);
    return least;
}

static void repeat(guint cycles, const char *const addresses[2], const VpRecordRequest *request,
                   const char *symbols)
{
    enum {
        /* The first ones fill the libraries' caches and the cache of binaries. */
        WARM_UP = 4,
        /* malloc's own bookkeeping differs by this much, however many cycles there are. */
        HEAP_NOISE = 16 << 10,
    };
    g_assert_no_errno(g_mkdir_with_parents(g_get_home_dir(), 0700));
    for (guint i = 0; i < WARM_UP; i++)
        run_cycle(addresses[i % 2], request, symbols);
    Holdings before = measure_at_rest();
    guint64 samples = 0;
    for (guint i = 0; i < cycles; i++)
        samples += run_cycle(addresses[i % 2], request, symbols);
    Holdings after = measure_at_rest();
    g_test_message("%u cycles, %" G_GUINT64_FORMAT " samples", cycles, samples);

    g_assert_cmpuint(samples, >, cycles);
    g_assert_cmpuint(before.heap_bytes, >, 0);
    g_assert_cmpuint(after.heap_bytes, <=, before.heap_bytes + HEAP_NOISE);
    g_assert_cmpuint(after.file_mappings, <=, before.file_mappings);
    g_assert_cmpuint(after.descriptors, <=, before.descriptors);
    g_assert_cmpuint(after.threads, <=, before.threads);
    g_assert_cmpuint(after.children, ==, 0);
    g_auto(GStrv) unsaved = vp_document_list_recoverable();
    g_assert_null(*unsaved);
    g_assert_cmpuint(count_entries(g_get_user_runtime_dir()), ==, 0);
}

static void test_on_this_computer(void)
{
    VpRecordRequest request = {.command = (const char *const[]){"sha1sum", "/dev/zero", NULL},
                               .duration_s = 0.05};
    repeat(10, (const char *const[]){"local", "local"}, &request, NULL);
}

/* Its writable files, mounts and programs, adbd's descriptors, and what the recorder may change. */
static char *describe_robot(void)
{
    return vp_test_robot_output(
        "find /run /tmp /data /dev/shm | sort; cat /proc/mounts; "
        "for p in /proc/[0-9]*; do readlink $p/exe; done | grep -v 'busybox\\|dropbear' | sort; "
        "ls /proc/$(pidof adbd)/fd | wc -l; "
        "cat /proc/sys/kernel/kptr_restrict /sys/devices/system/cpu/online");
}

static void test_on_the_robot(void)
{
    vp_test_configure_ssh();
    vp_test_robot_do("anki-service restart vic-engine");
    g_autofree char *untouched = describe_robot();

    VpRecordRequest request = {.processes = (const char *const[]){"vic-engine", NULL},
                               .duration_s = 0.2,
                               .frequency_hz = 1000,
                               .events = (const char *const[]){"cpu-clock", NULL}};
    repeat(200, (const char *const[]){vp_test_robot_address(), vp_test_robot_ssh_address()},
           &request, vp_test_symbols());

    /* The recorder and the link to it stay, until they are cleaned away. */
    g_autofree char *kept = vp_test_robot_output("ls /run/victor-profiler | wc -l");
    g_assert_cmpstr(kept, ==, "2");
    vp_test_vicprof_do("clean", "-s", vp_test_robot_ssh_address());
    g_autofree char *cleaned = describe_robot();
    g_assert_cmpstr(cleaned, ==, untouched);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_test_robot_configure("--idle");
    g_test_add_func("/cycles/on-this-computer", test_on_this_computer);
    if (g_test_slow())
        g_test_add_func("/cycles/on-the-robot", test_on_the_robot);
    return g_test_run();
}
