/* The limits of docs/limits.md, by running vicprof under caps on its memory and CPU time. Files
 * that take gigabytes to reach theirs need -m slow. */
#include "vp-limits.h"
#include "vp-oversized.h"
#include "vp-test-job.h"

enum {
    OPENS_AT_LIMIT = 1 << 0, /* also tried with just as much as is allowed */
    KEEPS_THE_REST = 1 << 1, /* it opens, with a warning */
    SLOW = 1 << 2,
};

typedef struct {
    const char *name;
    VpOversized *write;
    guint64 limit;
    const char *message;
    guint flags;
    guint cap_mib; /* of address space, libraries included */
    guint cap_s;
} Case;

#define SMALL 512, 5
#define GIB_IN_MIB(count) ((count)*1024)

static const Case CASES[] = {
    {"depth/folded", vp_deep_folded, VP_MAX_STACK_DEPTH, "limit of 16384 frames in a stack",
     OPENS_AT_LIMIT, SMALL},
    {"depth/script", vp_deep_script, VP_MAX_STACK_DEPTH, "limit of 16384 frames in a stack",
     OPENS_AT_LIMIT, SMALL},
    {"depth/pprof", vp_deep_pprof, VP_MAX_STACK_DEPTH, "limit of 16384 frames in a stack",
     OPENS_AT_LIMIT, SMALL},
    {"depth/trace", vp_deep_trace, VP_MAX_STACK_DEPTH, "limit of 16384 frames in a stack",
     OPENS_AT_LIMIT, SMALL},
    {"depth/vprof", vp_deep_vprof, VP_MAX_STACK_DEPTH, "over 16,384 frames deep", OPENS_AT_LIMIT,
     SMALL},
    {"name/function", vp_long_function, VP_MAX_NAME_LENGTH, "limit of 1048576 bytes in a name",
     OPENS_AT_LIMIT, SMALL},
    {"name/thread", vp_long_thread, VP_MAX_NAME_LENGTH, "limit of 1048576 bytes in a name",
     OPENS_AT_LIMIT, SMALL},
    {"name/binary", vp_long_binary, VP_MAX_NAME_LENGTH, "limit of 1048576 bytes in a name",
     OPENS_AT_LIMIT, SMALL},
    {"name/vprof", vp_long_vprof_name, VP_MAX_NAME_LENGTH, "a name is over 1 MiB", OPENS_AT_LIMIT,
     SMALL},
    {"line", vp_long_line, VP_MAX_LINE_LENGTH, "limit of 16777216 bytes in a line", OPENS_AT_LIMIT,
     SMALL},
    {"events", vp_many_events, VP_MAX_EVENTS, "limit of 4096 events", 0, SMALL},
    {"threads/script", vp_many_script_threads, VP_MAX_THREADS, "limit of 1000000 threads", 0, 768,
     10},
    {"threads/perf", vp_many_perf_threads, VP_MAX_THREADS, "limit of 1000000 threads", 0, 768, 10},
    {"threads/vprof", vp_many_vprof_threads, VP_MAX_THREADS, "over a million", 0, 768, 10},
    {"mappings", vp_many_mappings, VP_MAX_MAPPINGS, "over 4 million mappings", 0, 768, 10},
    {"generated-names", vp_many_generated_names, VP_MAX_MAPPINGS, "over 4 million names", 0, 768,
     10},
    {"false-chunks", vp_false_chunks, 1 << 20, "fails its checksum", 0, SMALL},
    {"gzip", vp_large_gzip, GIB_IN_MIB(VP_MAX_GIB_IN_MEMORY) + 1, "it holds over 2 GiB", 0, 4096,
     30},
    {"gzip-without-room", vp_large_gzip, 1024, "memory ran out", 0, SMALL},
    {"zstd", vp_large_zstd, GIB_IN_MIB(VP_MAX_GIB_STREAMED + 1), "limit of 64 GiB", SLOW, 768, 120},
    {"samples/folded", vp_many_folded_samples, VP_MAX_SAMPLES, "limit of 50000000 samples", SLOW,
     8192, 60},
    {"samples/vprof", vp_many_vprof_samples, VP_MAX_SAMPLES, "over 50 million samples",
     SLOW | KEEPS_THE_REST, 8192, 120},
    {"blocks", vp_many_parts, VP_MAX_SAMPLES, "over 50 million blocks", SLOW | KEEPS_THE_REST,
     20480, 120},
    {"stacks/folded", vp_many_stacks, VP_MAX_STACKS, "limit of 50000000 stacks", SLOW, 6144, 60},
    {"stacks/inlined", vp_many_inlined_stacks, 40ULL * VP_MAX_STACKS, "limit of 50 million stacks",
     SLOW | KEEPS_THE_REST, 6144, 60},
    {"names/text", vp_many_names, VP_MAX_TEXT_BYTES, "bytes of names", SLOW, 4096, 60},
    {"names/made-up", vp_many_made_up_names, 40ULL * VP_MAX_TEXT_BYTES, "limit of 1 GiB of names",
     SLOW | KEEPS_THE_REST, 4096, 60},
};

static VpTestRun *run_capped(const Case *c, guint64 count, const char *command)
{
    const char *path = vp_oversized_write(c->write, count);
    g_autofree char *script =
        g_strdup_printf("ulimit -v %u && ulimit -t %u && exec \"$0\" %s \"$1\" >/dev/null",
                        c->cap_mib * 1024, c->cap_s, command);
    return vp_test_run("sh", "-c", script, vp_test_vicprof_path(), path);
}

static void test_limit(gconstpointer data)
{
    const Case *c = data;
    if (c->flags & OPENS_AT_LIMIT) {
        g_autoptr(VpTestRun) run = run_capped(c, c->limit, "export --format html -o -");
        g_assert_cmpstr(run->err, ==, "");
        g_assert_cmpint(run->status, ==, 0);
    }
    g_autoptr(VpTestRun) run = run_capped(c, c->limit + 1, "info");
    vp_assert_contains(run->err, c->message);
    g_assert_cmpint(run->status, ==, c->flags & KEEPS_THE_REST ? 0 : 1);
}

static void test_endless_pipe(void)
{
    g_autoptr(VpTestRun) run =
        vp_test_run("sh", "-c", "ulimit -v 4194304 && ulimit -t 30 && yes 'a 1' | \"$0\" info -",
                    vp_test_vicprof_path());
    vp_assert_contains(run->err, "it holds over 2 GiB");
    g_assert_cmpint(run->status, ==, 1);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    for (const Case *c = CASES; c < CASES + G_N_ELEMENTS(CASES); c++) {
        g_autofree char *path = g_strconcat("/limits/", c->name, NULL);
        if (!(c->flags & SLOW) || g_test_slow())
            g_test_add_data_func(path, c, test_limit);
    }
    if (g_test_slow())
        g_test_add_func("/limits/endless-pipe", test_endless_pipe);
    return g_test_run();
}
