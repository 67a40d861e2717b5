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

#define PUT(...) VP_PUT(writer, __VA_ARGS__)
#define BYTES(array) vp_reader_make(array, sizeof(array))

enum {
    PID = 7,
    CODE = 0x10000,
    PAGE = 0x20000,
    GENERATED = 0x30000,
};

static void write_definitions(VpVprofWriter *writer)
{
    static const guint32 SIGRETURN[] = {0xe3a07077, 0xef000000, 0xe12fff1e};
    PUT(VP_CHUNK_START, .version = VP_FORMAT_VERSION);
    PUT(VP_CHUNK_INFO, .info = {"start_ns", "5"});
    PUT(VP_CHUNK_INFO, .info = {"end_ns", "900"});
    PUT(VP_CHUNK_NOTICE, .notice = {VP_NOTICE_WARNING, "code", "A message."});
    PUT(VP_CHUNK_EVENTS, .event = {0, "cpu-clock", 1, VP_EVENT_NANOSECONDS, 0, 1000});
    PUT(VP_CHUNK_EVENTS, .event = {1, "off-cpu", 1, VP_EVENT_NANOSECONDS | VP_EVENT_OFF_CPU});
    PUT(VP_CHUNK_BINARIES, .binary = {VP_BINARY_FILE, VP_ARCH_ARM, VP_FUZZ_PROGRAM});
    PUT(VP_CHUNK_BINARIES, .binary = {VP_BINARY_KERNEL, VP_ARCH_ARM, "[kernel.kallsyms]"});
    PUT(VP_CHUNK_BINARIES, .binary = {VP_BINARY_PROVIDED, VP_ARCH_ARM, "[sigpage]"});
    PUT(VP_CHUNK_BINARIES, .binary = {VP_BINARY_ANONYMOUS, VP_ARCH_ARM, "/tmp/perf-7.map"});
    PUT(VP_CHUNK_BINARY_BYTES, .detail = {2, .bytes = BYTES(SIGRETURN)});
    PUT(VP_CHUNK_BINARY_BYTES, .detail = {3, .bytes = BYTES("30000 10 made at run time\n")});
    PUT(VP_CHUNK_PERF_MAP, .perf_map = {PID, 25, BYTES("30002 10 made again\n")});
    PUT(VP_CHUNK_LAYOUTS, .detail = {0, 0x300});
    PUT(VP_CHUNK_HELD, .detail = {0, .text = "/proc/1/fd/9"});
    PUT(VP_CHUNK_SPACES, .space = {VP_SPACE_MAP, PID, .binary = 0, 1, CODE, 0x1000});
    PUT(VP_CHUNK_SPACES, .space = {VP_SPACE_MAP, PID, .binary = 2, 2, PAGE, 0x1000});
    PUT(VP_CHUNK_SPACES, .space = {VP_SPACE_FORK, PID + 1, PID, .time_ns = 3});
    PUT(VP_CHUNK_SPACES, .space = {VP_SPACE_EXEC, PID + 1, .time_ns = 4});
    PUT(VP_CHUNK_THREADS, .thread = {PID, PID, "thread", "process"});
    PUT(VP_CHUNK_SYMBOLS, .detail = {1, 0xc000, 0x10, "_stext"});
    PUT(VP_CHUNK_TRACKS, .track = {VP_TRACK_LOAD, 0, "load"});
    PUT(VP_CHUNK_ZONE_KINDS, .zone_kind = {"tick", VP_ZONE_IS_TICK | VP_ZONE_IS_CPU_TIMED, 10});
}

static void write_samples(VpVprofWriter *writer)
{
    static const guint32 WORDS[] = {CODE + 0x311, CODE + 0x321, PAGE, CODE + 0x341};
    static struct vp_skeleton skeleton = {
        {VP_ARCH_ARM, VP_WALK_THUMB, CODE + 0x300, 3 << 13, {[13] = 0x8000, PAGE}},
        .size = 32,
        .zeros = 2,
        .bone_count = 2,
        {{0x8004, 0x800c}, {0x800c, CODE + 0x341, 1}}};
    PUT(VP_CHUNK_NODES, .node = {1, {0x300, 0, VP_WALK_THUMB}});
    PUT(VP_CHUNK_NODES, .node = {1, {0xc004, 1}});
    PUT(VP_CHUNK_NODES, .node = {3, {GENERATED + 4, 3}});
    PUT(VP_CHUNK_NODES, .node = {1, {8, 2}});
    PUT(VP_CHUNK_SAMPLES, .sample = {10, 50, 1, .stack = 2, .end = VP_WALK_DEFERRED});
    PUT(VP_CHUNK_SAMPLES, .sample = {20, 50, 1, .stack = 4, 1, 1, VP_WALK_NO_RULE});
    PUT(VP_CHUNK_STACKS,
        .raw_stack = {0, &skeleton.state, {0x8000, (const guint8 *)WORDS, sizeof WORDS, true}});
    struct vp_skeleton_writer *skeletons = vp_skeleton_writer_new(100);
    vp_skeleton_writer_use(skeletons, vp_skeleton_writer_define(skeletons, &skeleton, 0, writer), 1,
                           writer);
    vp_skeleton_writer_free(skeletons);
}

static void write_measurements(VpVprofWriter *writer)
{
    PUT(VP_CHUNK_LOSSES, .loss = {VP_LOSS_RING, 10, 20, 3});
    PUT(VP_CHUNK_LOSSES, .loss = {VP_LOSS_REMAINDERS, 110, 120, 9});
    PUT(VP_CHUNK_READINGS, .reading = {10, 250});
    PUT(VP_CHUNK_READINGS, .reading = {30, 450});
    PUT(VP_CHUNK_CUT_ZONES, .zone = {VP_RUN_OPEN, .start_ns = 100, 30, 20, true});
    PUT(VP_CHUNK_ZONE_WATCHES, .zone_watch = {130});
    PUT(VP_CHUNK_ZONES, .zone = {.depth = 0, 5, 30, 20, true});
    PUT(VP_CHUNK_ZONES, .zone = {.depth = 1, 7, 5, 2, true});
    struct vp_account accounts[] = {
        {VP_ACCOUNT_THREAD, 0, 1 << 29, 1 << 29, 0, 3, 1 << 30},
        {VP_ACCOUNT_ENDED_THREADS, 0, 2000, 1000, 1000},
        {VP_ACCOUNT_ENDED_PROCESSES, 0, 300, 300},
    };
    for (guint64 from = 5; from < 200; from += 100) {
        for (gsize i = 0; i < G_N_ELEMENTS(accounts); i++)
            PUT(VP_CHUNK_ACCOUNTS, .account = {accounts[i], 2, (guint64[2]){i ? 0 : 50}});
        PUT(VP_CHUNK_ACCOUNTS, true,
            .stretch = {from, 100, VP_ACCOUNTS_SEES_KERNEL, 2, 1,
                        (struct vp_event_count[2]){{900, 0, 9, 8}},
                        &(struct vp_core_account){90, 1, 100}});
    }
    PUT(VP_CHUNK_BALANCES, .balance = {VP_BALANCE_THREAD, 0, 0, 90, 1, 100, 80, 10, 5, 5});
}

static void write_states(VpVprofWriter *writer)
{
    PUT(VP_CHUNK_THREADS, .thread = {PID + 2, PID + 2, "stranger", "stranger"});
    PUT(VP_CHUNK_REASONS, .reason = {VP_REASON_MUTEX, PID, 0x9000, "futex", ""});
    PUT(VP_CHUNK_REASONS, .reason = {VP_REASON_DEVICE, .call = "read", "/dev/tty"});
    PUT(VP_CHUNK_PRIORITIES, .priority = {6, 0, 1, 50});
    PUT(VP_CHUNK_PRIORITIES, .priority = {6, 1, 0, -5});
    PUT(VP_CHUNK_PAUSES,
        .pause = {VP_PAUSE_BEGAN_EARLIER, 1, VP_ALL_THE_REST, .from_ns = 5, .length_ns = 4});
    PUT(VP_CHUNK_PAUSES, .pause = {0, 0, 0, VP_ALL_THE_REST, true, true, .sample = 1});
    PUT(VP_CHUNK_PAUSES,
        .pause = {VP_PAUSE_TIMED_OUT | VP_PAUSE_OPEN, 1, 10, 5, .from_ns = 90, 60});
    PUT(VP_CHUNK_TURNS, .turn = {20, 70, 1, 1});
    PUT(VP_CHUNK_TURNS, .turn = {70, 90, 0, 1});
    PUT(VP_CHUNK_HOLDS, .hold = {40, 0, 1});
    PUT(VP_CHUNK_LOSSES, .loss = {VP_LOSS_STATES, 160, 170, 1});
    PUT(VP_CHUNK_TRIGGERS, .trigger = {VP_TRIGGER_LATE, 20, 90, PID, PID, 30, "tick", 2});
    PUT(VP_CHUNK_TRIGGERS, .trigger = {VP_TRIGGER_CRASH, 150, 150, PID, 0, 11, "app"});
    PUT(VP_CHUNK_TRIGGERS, .trigger = {VP_TRIGGER_CPU, 10, 150, PID, 0, 90, "app"});
}

static void write_heap(VpVprofWriter *writer)
{
    PUT(VP_CHUNK_EVENTS, .event = {2, "heap-allocated", 1, VP_EVENT_HEAP});
    PUT(VP_CHUNK_INFO, .info = {"heap_most_distance", "64"});
    PUT(VP_CHUNK_SAMPLES, .sample = {5, 80, 1, .stack = 1, 2, VP_CPU_UNKNOWN});
    PUT(VP_CHUNK_SAMPLES, .sample = {12, 4096, 1, .stack = 4, 2, VP_CPU_UNKNOWN, VP_WALK_NO_RULE});
    PUT(VP_CHUNK_BLOCKS, .block = {2, 24, .age_ns = 3});
    PUT(VP_CHUNK_BLOCKS, .block = {3, 4096, VP_BLOCK_MAPPED});
    PUT(VP_CHUNK_FREES, .free = {3, 300, VP_FREE_PART, 1024});
    PUT(VP_CHUNK_FREES, .free = {2, 400, VP_FREE_WHOLE});
    PUT(VP_CHUNK_FREES, .free = {3, 800, VP_FREE_EXIT});
}

static void write_appendix(VpVprofWriter *writer)
{
    PUT(VP_CHUNK_END);
    PUT(VP_CHUNK_APPENDIX, .boundary = {4});
    PUT(VP_CHUNK_RESET);
    PUT(VP_CHUNK_NODES, .node = {1, {0x320, 0, VP_WALK_AFTER_CALL}});
    PUT(VP_CHUNK_WALKS, .walk = {1, VP_WALK_WHOLE, 1});
    PUT(VP_CHUNK_NAMES, .place = {0x31f, 0x31f, 5 << VP_VARIANT_SHIFT, 1,
                                  &(struct vp_named_frame){.function_line = 1, .line = 2, 0x300}});
    PUT(VP_CHUNK_NAMES, true, .strings = {0, VP_NAMES_FINAL, 1, (const char *[]){"f"}});
    PUT(VP_CHUNK_ORIGINS, .origin = {0x31f, .order = 1, .variant = 5});
    PUT(VP_CHUNK_ORIGINS, true, .strings = {.count = 1, (const char *[]){"a"}});
    PUT(VP_CHUNK_CALLEES, .call = {{0, 0x31f, 5}, {0, 0x2ff}});
}

void vp_fuzz_seed(GPtrArray *seeds)
{
    for (int has_heap = FALSE; has_heap <= TRUE; has_heap++) {
        g_auto(VpVprofWriter) writer = {0};
        write_definitions(&writer);
        write_samples(&writer);
        write_measurements(&writer);
        write_states(&writer);
        VP_PUT(&writer, VP_CHUNK_SEGMENT, .boundary = {2, 205});
        if (has_heap)
            write_heap(&writer);
        write_appendix(&writer);
        g_ptr_array_add(seeds, vp_vprof_writer_steal(&writer));
    }
    g_ptr_array_add(seeds, vp_fuzz_export(vp_fuzz_save));
}
