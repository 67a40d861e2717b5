/* .vprof files. */
#include "vp-fuzz-profile.h"
#include "vp-skeleton-writer.h"
#include "vp-vprof-export.h"
#include "vp-vprof-file.h"
#include "vp-vprof-writer.h"

/* Saving copies a recording's chunks, and appends its walks and names. */
static void save(GBytes *content)
{
    g_autoptr(VpFinder) finder = vp_finder_new(NULL);
    g_autoptr(VpVprofReader) reader = vp_vprof_reader_new(finder, NULL);
    if (!vp_vprof_read(reader, content, NULL, NULL, NULL))
        return;
    g_autoptr(VpProfile) profile = vp_vprof_reader_finish(reader, NULL);
    g_autoptr(GBytes) appendix = vp_vprof_reader_appendix(reader, profile);
    g_autoptr(GOutputStream) stream = g_memory_output_stream_new_resizable();
    g_assert_true(vp_vprof_copy(content, appendix, reader, stream, NULL, NULL));
}

gboolean vp_fuzz_run(struct vp_reader input)
{
    g_autoptr(GBytes) content = vp_fuzz_seal_chunks(input);
    if (g_bytes_hash(content) % 8 == 0)
        save(content);
    return vp_fuzz_profile(content);
}

#define ENTRY(type, ...) VP_VPROF_NUMBERS(vp_vprof_entry(writer, type), __VA_ARGS__)
#define TEXT(text) vp_buffer_cstr(&writer->buffer, text)

enum {
    PID = 7,
    CODE = 0x10000,
    PAGE = 0x20000,
    GENERATED = 0x30000,
};

static void write_definitions(VpVprofWriter *writer)
{
    ENTRY(VP_CHUNK_START, VP_FORMAT_VERSION);
    vp_vprof_write_info(writer, "start_ns", "5");
    vp_vprof_write_info(writer, "end_ns", "900");
    vp_vprof_write_notice(writer, &(VpNotice){VP_NOTICE_WARNING, "code", "A message."});
    for (guint event = 0; event < 2; event++) {
        ENTRY(VP_CHUNK_EVENTS, event);
        TEXT(event ? "off-cpu" : "cpu-clock");
        ENTRY(VP_CHUNK_EVENTS, 1, 0, 1000, 0, VP_EVENT_NANOSECONDS | event * VP_EVENT_OFF_CPU);
    }
    static const VpBinary BINARIES[] = {
        {VP_FUZZ_PROGRAM, .kind = VP_BINARY_FILE},
        {"[kernel.kallsyms]", .kind = VP_BINARY_KERNEL},
        {"[sigpage]", .kind = VP_BINARY_PROVIDED},
        {"/tmp/perf-7.map", .kind = VP_BINARY_ANONYMOUS},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(BINARIES); i++) {
        VpBinary binary = BINARIES[i];
        binary.arch = VP_ARCH_ARM;
        binary.build_id = binary.source = "";
        vp_vprof_write_binary(writer, &binary);
    }
    ENTRY(VP_CHUNK_BINARY_BYTES, 2);
    VP_FUZZ_PUT(&writer->buffer, 4, 0xe3a07077, 0xef000000, 0xe12fff1e);
    vp_vprof_end_chunk(writer);
    ENTRY(VP_CHUNK_BINARY_BYTES, 3);
    TEXT("30000 10 made at run time\n");
    ENTRY(VP_CHUNK_PERF_MAP, PID, 25);
    TEXT("30002 10 made again\n");
    ENTRY(VP_CHUNK_LAYOUTS, 0, 0x300);
    ENTRY(VP_CHUNK_HELD, 0);
    TEXT("/proc/1/fd/9");
    ENTRY(VP_CHUNK_SPACES, VP_SPACE_MAP, PID, 1, CODE, 0x1000, 0, 0);
    ENTRY(VP_CHUNK_SPACES, VP_SPACE_MAP, PID, 2, PAGE, 0x1000, 0, 2);
    ENTRY(VP_CHUNK_SPACES, VP_SPACE_FORK, PID + 1, 3, PID, VP_SPACE_EXEC, PID + 1, 4);
    ENTRY(VP_CHUNK_THREADS, PID, PID);
    TEXT("thread");
    TEXT("process");
    ENTRY(VP_CHUNK_SYMBOLS, 1, 0xc000, 0x10);
    TEXT("_stext");
    ENTRY(VP_CHUNK_TRACKS, VP_TRACK_LOAD, 0);
    TEXT("load");
    ENTRY(VP_CHUNK_ZONE_KINDS, VP_ZONE_IS_TICK | VP_ZONE_IS_CPU_TIMED, 10);
    TEXT("tick");
}

static void write_measurements(VpVprofWriter *writer)
{
    ENTRY(VP_CHUNK_NODES, 1, 0, 2, 0x300, 1, 1, 0, 0xc004, 3, 3, 0, GENERATED + 4, 1, 2, 0, 8);
    ENTRY(VP_CHUNK_SAMPLES, VP_SAMPLE_NEW_PERIOD | VP_WALK_DEFERRED, 20, 2, 100);
    ENTRY(VP_CHUNK_SAMPLES, VP_SAMPLE_NEW_SOURCE | VP_WALK_NO_RULE, 20, 4, 1, 2);
    ENTRY(VP_CHUNK_STACKS, 0, VP_ARCH_ARM, VP_WALK_THUMB, CODE + 0x300, 3 << 13, 0x8000, PAGE,
          0x8000, 1, 16);
    VP_FUZZ_PUT(&writer->buffer, 4, CODE + 0x311, CODE + 0x321, PAGE, CODE + 0x341);
    ENTRY(VP_CHUNK_SKELETONS, VP_SKELETON_RESET);
    ENTRY(VP_CHUNK_SKELETONS, 1 << 2 | VP_SKELETON_BONE, 0x800c, 0, (guint64)2 * (CODE + 0x341), 1);
    ENTRY(VP_CHUNK_SKELETONS, 1 << 2 | VP_SKELETON_BONE, 8, 9, 0);
    ENTRY(VP_CHUNK_SKELETONS, 1 << 2 | VP_SKELETON_TOP, 4, 32, 2, VP_ARCH_ARM << 3 | VP_WALK_THUMB,
          0, 0x81, 3 << 13, 3 << 13, 1, 0, 0x22);
    ENTRY(VP_CHUNK_SKELETONS, 3 << 2 | VP_SKELETON_USE, 2);
    ENTRY(VP_CHUNK_LOSSES, VP_LOSS_RING, 10, 20, 3, VP_LOSS_REMAINDERS, 110, 120, 9);
    ENTRY(VP_CHUNK_READINGS, 0, 20, 500, 0, 40, 900);
    ENTRY(VP_CHUNK_CUT_ZONES, VP_RUN_OPEN, 0, 0, 0, 200, 30, 20);
    ENTRY(VP_CHUNK_ZONE_WATCHES, 0, 130, 0);
    ENTRY(VP_CHUNK_ZONES, 0, 0, 0, 10, 30, 20, 0, 0, 1, 4, 5, 2);
    for (guint64 from = 5; from < 200; from += 100) {
        ENTRY(VP_CHUNK_ACCOUNTS, from, 100, VP_ACCOUNTS_SEES_KERNEL, 2, 900, 0, 9, 8, 0, 0, 0, 0);
        ENTRY(VP_CHUNK_ACCOUNTS, 1, 90, 1, 100, 0);
        ENTRY(VP_CHUNK_ACCOUNTS, VP_ACCOUNT_THREAD, 0, 1 << 30, 1 << 30, 0, 3, 1 << 30, 50, 0);
        ENTRY(VP_CHUNK_ACCOUNTS, VP_ACCOUNT_ENDED_THREADS, 0, 4000, 2000, 2000, 0, 0, 0, 0);
        ENTRY(VP_CHUNK_ACCOUNTS, VP_ACCOUNT_ENDED_PROCESSES, 600, 600, 0, 0, 0, 0, 0);
        vp_vprof_end_chunk(writer);
    }
    ENTRY(VP_CHUNK_BALANCES, VP_BALANCE_THREAD, 0, 0, 90, 1, 100, 80, 10, 5, 5);
    ENTRY(VP_CHUNK_END, 0);
    vp_vprof_entry(writer, VP_CHUNK_RESET);
    ENTRY(VP_CHUNK_NODES, 1, 0, 1, 0x320);
    ENTRY(VP_CHUNK_WALKS, 1, VP_WALK_WHOLE, 1);
    ENTRY(VP_CHUNK_NAMES, 0, VP_NAMES_FINAL, 1, 'f', 0, 0x31f, 0x31f, 5 << VP_VARIANT_SHIFT, 1, 0,
          0, 0x300, 0, 1, 0, 2);
    ENTRY(VP_CHUNK_ORIGINS, 0, 1, 'a', 0, 0x31f, 5, 0, 0, 1);
    ENTRY(VP_CHUNK_CALLEES, 0, 0x31f, 5, 0, 0x2ff, 0);
}

void vp_fuzz_seed(GPtrArray *seeds)
{
    g_auto(VpVprofWriter) writer = {0};
    write_definitions(&writer);
    write_measurements(&writer);
    g_ptr_array_add(seeds, vp_vprof_writer_steal(&writer));
    g_ptr_array_add(seeds, vp_fuzz_export(vp_fuzz_save));
}
