/* Small perf.data pipes, for what no recorder here can be made to write. */
#include "vp-import-check.h"

#include <linux/perf_event.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PID = 7,
    CODE = 0x10000,
    RECORD_ATTR = 64,
    RECORD_ROUND = 68,
    RECORD_COMPRESSED2 = 83,
};
#define TASK ((guint64)PID << 32 | PID)

static void put_record(GByteArray *file, guint32 type, const void *body, gsize size)
{
    struct perf_event_header header = {type, PERF_RECORD_MISC_USER, sizeof header + size};
    g_byte_array_append(file, (const guint8 *)&header, sizeof header);
    g_byte_array_append(file, body, size);
}
#define PUT_WORDS(file, type, ...)                                                                 \
    put_record(file, type, (guint64[]){__VA_ARGS__}, sizeof((guint64[]){__VA_ARGS__}))

/* Up to seven characters, as one word. */
static guint64 text(const char *characters)
{
    guint64 word = 0;
    memcpy(&word, characters, strlen(characters) + 1);
    return word;
}

static GByteArray *pipe_new(guint64 more_fields, guint64 registers)
{
    GByteArray *file = g_byte_array_new();
    g_byte_array_append(file, (const guint8 *)"PERFILE2\x10\0\0\0\0\0\0", 16);
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .sample_period = 100,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | more_fields,
        .sample_id_all = 1,
        .sample_regs_user = registers,
    };
    put_record(file, RECORD_ATTR, &attr, sizeof attr);
    return file;
}

static void put_map(GByteArray *file, const char *path, guint64 time_ns)
{
    PUT_WORDS(file, PERF_RECORD_MMAP, TASK, CODE, 0x1000, 0, text(path), TASK, time_ns);
}

static void test_order(void)
{
    g_autoptr(GByteArray) file = pipe_new(0, 0);
    PUT_WORDS(file, PERF_RECORD_SAMPLE, CODE + 4, TASK, 40);
    PUT_WORDS(file, PERF_RECORD_SAMPLE, CODE + 2, TASK, 20);
    put_record(file, RECORD_ROUND, "", 0);
    put_map(file, "/new", 30);
    put_map(file, "/old", 10);
    PUT_WORDS(file, PERF_RECORD_COMM, TASK, text("late"), TASK, 35);
    PUT_WORDS(file, PERF_RECORD_LOST, 0, 5, TASK, 50);
    PUT_WORDS(file, PERF_RECORD_THROTTLE, 60, 0, 0, TASK, 60);
    g_byte_array_append(file, (const guint8 *)"[ perf record: done ]\n", 22);

    g_autoptr(VpProfile) profile = vp_check_import(file->data, file->len);
    vp_check_samples(profile, "|7/7|-1|20|100|cpu-cycles|old+0x2\n"
                              "late|7/7|-1|40|100|cpu-cycles|new+0x4\n");
    g_assert_cmpuint(profile->notices.len, ==, 0);
    g_assert_cmpuint(profile->losses.len, ==, 2);
    g_assert_cmpuint(profile->losses.at[0].count, ==, 5);
    g_assert_cmpuint(profile->losses.at[1].kind, ==, VP_LOSS_THROTTLE);
    vp_check_damage(file->data, file->len, 500);
}

/* A zstd frame of raw blocks, cut in the middle of the record that it holds. */
static void test_record_across_pieces(void)
{
    g_autoptr(GByteArray) packed = g_byte_array_new();
    g_byte_array_append(packed, (const guint8 *)"\x28\xb5\x2f\xfd\0\0\0\1\0", 9);
    PUT_WORDS(packed, PERF_RECORD_SAMPLE, CODE, TASK, 20);
    g_autoptr(GByteArray) file = pipe_new(0, 0);
    put_map(file, "/a", 10);
    for (guint start = 0, size; start < packed->len; start += size) {
        size = MIN(packed->len - start, 24);
        guint64 piece[4] = {size};
        memcpy(piece + 1, packed->data + start, size);
        put_record(file, RECORD_COMPRESSED2, piece, sizeof piece);
    }
    g_autoptr(VpProfile) profile = vp_check_import(file->data, file->len);
    vp_check_samples(profile, "|7/7|-1|20|100|cpu-cycles|a+0x0\n");
    vp_check_damage(file->data, file->len, 500);
}

/* The walk starts at the pc of the 32-bit process, which lies where AArch64 has its own. */
static void test_arm_under_aarch64(void)
{
    guint64 sp_lr_pc = 1 << 13 | 1 << 14 | 1ULL << 32;
    g_autoptr(GByteArray) file = pipe_new(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER, sp_lr_pc);
    put_map(file, "/absent", 10);
    PUT_WORDS(file, PERF_RECORD_SAMPLE, CODE, TASK, 20, PERF_SAMPLE_REGS_ABI_32, 0x8000, 0,
              CODE + 8, 8, 0, 8);
    g_autoptr(VpProfile) profile = vp_check_import(file->data, file->len);
    vp_check_samples(profile, "|7/7|-1|20|100|cpu-cycles|" VP_UNFINISHED_LABEL ";absent+0x8\n");
    g_assert_cmpuint(profile->samples.at[0].end, ==, VP_WALK_NO_CODE);
    vp_check_damage(file->data, file->len, 500);
}

static VpProfile *import_generated_code(guint64 inode_of_root)
{
    guint64 task = (guint64)getpid() << 32 | (guint64)getpid();
    g_autoptr(GByteArray) file = pipe_new(0, 0);
    PUT_WORDS(file, PERF_RECORD_MMAP2, task, 0x1000, 0x1000, 0, 0, inode_of_root, 0, 0, text("/"),
              task, 5);
    PUT_WORDS(file, PERF_RECORD_MMAP, task, CODE, 0x1000, 0, text("//anon"), task, 10);
    PUT_WORDS(file, PERF_RECORD_SAMPLE, CODE + 4, task, 20);
    return vp_check_import(file->data, file->len);
}

/* Another computer's process can have the same pid, so the map is only for a local recording. */
static void test_perf_map(void)
{
    struct stat root;
    g_assert_cmpint(stat("/", &root), ==, 0);
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", getpid());
    g_assert_true(g_file_set_contents(path, "10000 10 made at run time\n", -1, NULL));
    g_autoptr(VpProfile) local = import_generated_code(root.st_ino);
    g_autoptr(VpProfile) foreign = import_generated_code(root.st_ino + 1);
    unlink(path);
    g_assert_cmpstr(vp_profile_stack_function(local, local->samples.at[0].stack)->name, ==,
                    "made at run time");
    g_assert_cmpstr(vp_profile_stack_function(foreign, foreign->samples.at[0].stack)->name, ==,
                    "//anon+0x10004");
}

static void test_bad_lengths(void)
{
    g_autoptr(GByteArray) file = pipe_new(PERF_SAMPLE_CALLCHAIN, 0);
    g_autofree char *message = g_strdup_printf("at byte %u, a sample is too short", file->len);
    PUT_WORDS(file, PERF_RECORD_SAMPLE, CODE, TASK, 20, 1ULL << 61);
    vp_check_refusal(file->data, file->len, message);

    g_autoptr(VpProfile) profile = vp_check_import(file->data, file->len - 1);
    g_assert_true(vp_profile_has_notice(profile, "cut-short"));
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/perfdata/order", test_order);
    g_test_add_func("/perfdata/record-across-pieces", test_record_across_pieces);
    g_test_add_func("/perfdata/arm-under-aarch64", test_arm_under_aarch64);
    g_test_add_func("/perfdata/perf-map", test_perf_map);
    g_test_add_func("/perfdata/bad-lengths", test_bad_lengths);
    return g_test_run();
}
