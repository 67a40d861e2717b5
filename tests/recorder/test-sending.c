/* What the recorder's parts put into the stream, read back from a pipe that stalls on demand. */
#include "vp-control.h"
#include "vp-kernel.h"
#include "vp-mapped-file.h"
#include "vp-nodes.h"
#include "vp-rate.h"
#include "vp-sample-writer.h"
#include "vp-scene.h"
#include "vp-test.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    int ends[2];
    struct vp_stream_writer *stream;
    GByteArray *received;
} Link;

static Link link_open(void)
{
    Link link = {.received = g_byte_array_new()};
    g_assert_no_errno(pipe2(link.ends, O_NONBLOCK));
    link.stream = vp_stream_writer_new(link.ends[1], false);
    return link;
}

static void link_close(Link *link)
{
    vp_stream_writer_free(link->stream);
    close(link->ends[0]);
    close(link->ends[1]);
    g_byte_array_unref(link->received);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Link, link_close)

/* The whole stream so far. */
static struct vp_reader receive(Link *link)
{
    guint8 bytes[64 << 10];
    for (;;) {
        vp_stream_writer_flush(link->stream);
        ssize_t size = read(link->ends[0], bytes, sizeof bytes);
        if (size <= 0)
            return vp_reader_make(link->received->data, link->received->len);
        g_byte_array_append(link->received, bytes, (guint)size);
    }
}

static struct vp_chunk first_chunk(Link *link, enum vp_chunk_type type)
{
    struct vp_reader received = receive(link);
    struct vp_chunk chunk;
    do
        g_assert_true(vp_chunk_next(&received, &chunk, NULL));
    while (chunk.type != type);
    return chunk;
}

enum {
    SMALL_CAPACITY = 64
};

typedef struct {
    guint32 count, resets;
    struct {
        guint32 parent;
        struct vp_walk_frame frame;
    } at[SMALL_CAPACITY];
} Table;

static void read_nodes(Link *link, Table *table)
{
    struct vp_reader received = receive(link);
    for (struct vp_chunk chunk; vp_chunk_next(&received, &chunk, NULL);) {
        if (chunk.type == VP_CHUNK_RESET)
            *table = (Table){.resets = table->resets + 1};
        VP_AUTO_CODEC codec = {chunk};
        for (struct vp_entry entry;
             chunk.type == VP_CHUNK_NODES && vp_codec_read(&codec, &entry);) {
            guint32 number = ++table->count;
            g_assert_cmpuint(number, <, SMALL_CAPACITY);
            table->at[number].parent = number - entry.node.parent_distance;
            table->at[number].frame = entry.node.frame;
        }
    }
    g_byte_array_set_size(link->received, 0);
}

static void test_nodes_across_resets(void)
{
    g_auto(Link) link = link_open();
    g_autoptr(GRand) rand = vp_test_rand_new();
    struct vp_nodes *nodes = vp_nodes_new(link.stream, SMALL_CAPACITY);
    Table table = {0};
    for (int round = 0; round < 2000; round++) {
        struct vp_walk_frame frames[8];
        gsize count = (gsize)g_rand_int_range(rand, 0, G_N_ELEMENTS(frames) + 1);
        for (gsize i = 0; i < count; i++) {
            guint32 bits = g_rand_int(rand);
            frames[i] = (struct vp_walk_frame){(guint64)(bits & 1) << 40, bits >> 1 & 1, bits & 2};
        }
        /* The outer frames of every other stack are known, by numbers that often share a slot. */
        struct vp_known_frames known = {0};
        if (round % 2) {
            guint32 which = (guint32)g_rand_int_range(rand, 0, 6);
            known.count = MIN(which / 2 + 1, (guint32)count);
            known.number = (which << 10) + known.count;
            known.frames = frames + count - known.count;
            for (gsize i = count - known.count; i < count; i++)
                frames[i] = (struct vp_walk_frame){count - i, which};
        }
        guint32 node = vp_nodes_intern(nodes, frames, count - known.count, known);
        read_nodes(&link, &table);
        for (gsize i = 0; i < count; i++, node = table.at[node].parent)
            g_assert_cmpmem(&table.at[node].frame, sizeof frames[i], &frames[i], sizeof frames[i]);
        g_assert_cmpuint(node, ==, 0);
    }
    g_assert_cmpuint(table.resets, >, 10);
    vp_nodes_free(nodes);
}

typedef struct {
    guint64 samples, stack_bytes, last_time;
    struct vp_loss_entry lost[VP_LOSS_KIND_COUNT];
} Totals;

static bool find_code_anywhere(void *data, uint64_t runtime_addr, struct vp_walk_mapping *mapping)
{
    *mapping = (struct vp_walk_mapping){0, UINT64_MAX};
    return true;
}

/* Sends a sample every millisecond, with or without anybody reading meanwhile. Each has a stack of
 * `stack_size` bytes, all addresses of code, whose outermost word is new. */
static Totals send_samples(guint count, gsize stack_size, gboolean stalled)
{
    static const struct vp_walk_state STATE = {VP_ARCH_X86_64, .known = 1 << 7, .regs[7] = 1 << 30};
    guint64 stack[512];
    g_auto(Link) link = link_open();
    struct vp_sample_writer *samples = vp_sample_writer_new(link.stream, false, G_MAXUINT32);
    for (guint64 i = 1; i <= count; i++) {
        for (gsize word = 0; word < stack_size / sizeof *stack; word++)
            stack[word] = 0x10000 + i;
        struct vp_sample sample = {.time = i * 1000000,
                                   .frames = &(struct vp_walk_frame){i % 100},
                                   .frame_count = 1,
                                   .state = &STATE,
                                   .stack = {1 << 30, (const guint8 *)stack, stack_size}};
        if (vp_sample_writer_add(samples, 0, &sample) && stack_size)
            vp_sample_writer_leave_walk(samples, &sample,
                                        &(struct vp_walk_space){find_code_anywhere}, 0);
        if (!stalled)
            receive(&link);
    }
    g_assert_cmpuint(link.stream->queue.pending->capacity, <=, 2 << 20);
    vp_sample_writer_write_losses(samples);
    vp_sample_writer_free(samples);

    Totals totals = {0};
    struct vp_reader received = receive(&link);
    for (struct vp_chunk chunk; vp_chunk_next(&received, &chunk, NULL);) {
        if (chunk.type == VP_CHUNK_SKELETONS)
            totals.stack_bytes += vp_reader_left(&chunk.payload);
        VP_AUTO_CODEC codec = {chunk};
        for (struct vp_entry entry; vp_codec_read(&codec, &entry);) {
            totals.samples += entry.type == VP_CHUNK_SAMPLES;
            if (entry.type == VP_CHUNK_SAMPLES)
                totals.last_time = entry.sample.time_ns;
            else if (entry.type == VP_CHUNK_LOSSES)
                totals.lost[entry.loss.kind] = entry.loss;
        }
    }
    return totals;
}

static void test_stalled_link(void)
{
    const guint64 count = 500000;
    Totals totals = send_samples(count, 0, TRUE);
    g_assert_cmpuint(totals.lost[VP_LOSS_LINK].count, >, 0);
    g_assert_cmpuint(totals.samples + totals.lost[VP_LOSS_LINK].count, ==, count);
    g_assert_cmpuint(totals.lost[VP_LOSS_LINK].from_ns, ==, totals.last_time + 1000000);
    g_assert_cmpuint(totals.lost[VP_LOSS_LINK].to_ns, ==, count * 1000000);
}

/* Four seconds' worth: the burst of 512 KiB, and 128 KiB a second. A skeleton costs its bytes, and
 * 256 for the sifting. All samples are kept. */
static void test_stack_budget(void)
{
    Totals totals = send_samples(4000, 4096, FALSE);
    g_assert_cmpuint(totals.samples, ==, 4000);
    guint64 sent = 4000 - totals.lost[VP_LOSS_STACK_BYTES].count;
    g_assert_cmpuint(totals.stack_bytes / sent, >, 512);
    g_assert_cmpuint(totals.stack_bytes, <=, 1024 << 10);
    g_assert_cmpfloat_with_epsilon(totals.stack_bytes + 256 * sent, 1024 << 10, 4096);
}

static int has_read;

static gpointer read_late(gpointer fd)
{
    char bytes[256];
    g_usleep(100000);
    g_atomic_int_set(&has_read, TRUE);
    g_assert_cmpint(read(GPOINTER_TO_INT(fd), bytes, sizeof bytes), >, 0);
    return NULL;
}

static void test_stays_until_socket_is_read(void)
{
    int ends[2];
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    struct vp_stream_writer *stream = vp_stream_writer_new(ends[0], false);
    struct vp_control *control = vp_control_new(stream, false);
    vp_stream_writer_end(stream);
    GThread *reader = g_thread_new("reader", read_late, GINT_TO_POINTER(ends[1]));
    g_assert_true(vp_control_finish(control));
    g_assert_true(g_atomic_int_get(&has_read));
    g_thread_join(reader);
    vp_control_free(control);
    vp_stream_writer_free(stream);
}

static void read_symbols(struct vp_kernel *kernel, const char *text)
{
    const char *path = vp_test_path("kallsyms");
    g_file_set_contents(path, text, -1, NULL);
    VP_AUTO_LINES lines = vp_lines_open("%s", path);
    g_assert_true(vp_kernel_read(kernel, &lines));
}

static void test_kernel_symbols(void)
{
    g_auto(Link) link = link_open();
    struct vp_binaries *binaries = vp_binaries_new(link.stream);
    struct vp_kernel *kernel = vp_kernel_new(link.stream, binaries);
    read_symbols(kernel,
                 "c0008000 T stext\nc0008000 t alias\nc0008040 T schedule\nc0008100 D data\n"
                 "bf000000 t $a\t[wlan]\nbf000000 t wlan_rx\t[wlan]\n");

    g_assert_cmpuint(vp_kernel_frame(kernel, 0xc0008040, VP_WALK_AFTER_CALL).binary, ==, 0);
    g_assert_cmpuint(vp_kernel_frame(kernel, 0xc0008004, 0).binary, ==, 0);
    g_assert_cmpuint(vp_kernel_frame(kernel, 0xbf000010, 0).binary, ==, 1);
    g_assert_cmpuint(vp_kernel_frame(kernel, 0xbf800000, 0).binary, ==, 0);

    VP_AUTO_CODEC symbols = {first_chunk(&link, VP_CHUNK_SYMBOLS)};
    g_autoptr(GString) text = g_string_new(NULL);
    for (struct vp_entry entry; vp_codec_read(&symbols, &entry);)
        g_string_append_printf(text, "%x %x %x %s;", entry.detail.binary,
                               (guint)entry.detail.offset, (guint)entry.detail.size,
                               entry.detail.text);
    g_assert_cmpstr(text->str, ==, "0 c0008000 40 stext;1 bf000000 10000 wlan_rx;");
    vp_kernel_free(kernel);
    vp_binaries_free(binaries);
}

/* The frames as text: a return address has a "<" before it, and one in a module its binary after.
 */
static void check_chain(struct vp_kernel *kernel, const char *addresses, const char *expected)
{
    guint64 chain[8] = {PERF_CONTEXT_KERNEL};
    size_t length = 1;
    for (char *at = (char *)addresses; *at;)
        chain[length++] = g_ascii_strtoull(at, &at, 16);
    struct vp_walk_frame frames[VP_MAX_KERNEL_FRAMES];
    size_t count = vp_kernel_chain(kernel, vp_reader_make(chain, length * sizeof *chain), frames);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const struct vp_walk_frame *frame = frames; frame < frames + count; frame++) {
        g_string_append_printf(text, " %s%x", frame->flags & VP_WALK_AFTER_CALL ? "<" : "",
                               (guint)frame->file_offset);
        if (frame->binary)
            g_string_append_printf(text, "[%u]", frame->binary);
    }
    g_assert_cmpstr(text->str + 1, ==, expected);
}

/* Laid out as in the robot's kernel. */
static void test_kernel_chains(void)
{
    g_auto(Link) link = link_open();
    struct vp_binaries *binaries = vp_binaries_new(link.stream);
    struct vp_kernel *kernel = vp_kernel_new(link.stream, binaries);
    check_chain(kernel, "c0184010 c8275f38", "c0184010 <c8275f38");
    read_symbols(kernel, "c000d830 T arm_elf_read_implies_exec\nc000d860 t ret_fast_syscall\n"
                         "c0011300 t __irq_svc\nc0020000 T SyS_exit_group\n"
                         "c0020010 T __wake_up_parent\nc0181f44 t rest_init\n"
                         "c0184000 t do_nanosleep\nc02192e0 T _sinittext\n"
                         "c0219900 T start_kernel\nc022c984 T _einittext\n"
                         "bf000000 t old_rx\t[old]\n");

    /* A return address that was set by hand, one after a call that never returns, and no call. */
    check_chain(kernel, "c0184010 c000d860", "c0184010 c000d860");
    check_chain(kernel, "c0184010 c0020010 c000d860", "c0184010 <c0020010 c000d860");
    check_chain(kernel, "c0184010 c0011340 c0020010", "c0184010 <c0011340 c0020010");

    /* Words of a stack: in the heap, in the data, and where the boot code was. */
    check_chain(kernel, "c0184010 c8275f38", "c0184010");
    check_chain(kernel, "c0184010 c022ff38", "c0184010");
    check_chain(kernel, "c0184010 c021bf38", "c0184010");
    check_chain(kernel, "c0181f80 c0219c00", "c0181f80 <c0219c00");
    check_chain(kernel, "c0184010 c0184010 c0020008", "c0184010 <c0020008");

    /* One module takes the place of another. */
    check_chain(kernel, "c0184010 bf000110", "c0184010 <bf000110[1]");
    read_symbols(kernel, "c0184000 t do_nanosleep\nbefff000 t new_rx\t[new]\n");
    check_chain(kernel, "c0184010 bf000110", "c0184010 <bf000110[2]");
    vp_kernel_free(kernel);
    vp_binaries_free(binaries);
}

/* The robot's kernel tells all by the address, and another by the frame under its scheduler's. */
static void test_stance_without_chain(void)
{
    g_auto(Link) link = link_open();
    struct vp_binaries *binaries = vp_binaries_new(link.stream);
    struct vp_kernel *kernel = vp_kernel_new(link.stream, binaries);
    read_symbols(kernel,
                 "c0010000 T do_work_pending\nc0020000 t do_signal_stop\nc0030000 T schedule\n");
    g_autofree struct vp_scene_reader *scenes = vp_scene_reader_new(kernel, binaries);
    static struct vp_process process;
    struct vp_thread thread = {.process = &process};
    static const struct {
        guint64 ip;
        enum vp_stance stance;
    } KNOWN[] = {{0xc0010010, VP_STANCE_PREEMPTED},
                 {0xc0020010, VP_STANCE_STOPPED},
                 {0xc0030010, VP_STANCE_UNKNOWN}};
    for (gsize i = 0; i < G_N_ELEMENTS(KNOWN); i++) {
        const guint64 chain[] = {3, PERF_CONTEXT_KERNEL, 0xc0030010, KNOWN[i].ip};
        g_assert_cmpint(
            vp_scene_from_sample(scenes, &thread, 1, &KNOWN[i].ip, vp_reader_make(NULL, 0))->stance,
            ==, KNOWN[i].stance);
        g_assert_cmpint(
            vp_scene_from_sample(scenes, &thread, 1, NULL, vp_reader_make(chain, sizeof chain))
                ->stance,
            ==, KNOWN[i].stance);
    }
    vp_kernel_free(kernel);
    vp_binaries_free(binaries);
}

static void test_rate_for_deep_stacks(void)
{
    g_auto(Link) link = link_open();
    struct vp_rate rate =
        vp_rate_make(&(struct vp_record_request){.frequency_hz = 2000}, link.stream);
    g_assert_cmpuint(vp_rate_for_stack(&rate, VP_FIRST_STACK_SIZE, 128 << 10), ==, 2000);
    g_assert_cmpuint(vp_rate_for_stack(&rate, 64 << 10, 2 << 20), ==, 640);

    VP_AUTO_CODEC codec = {first_chunk(&link, VP_CHUNK_NOTICE)};
    struct vp_entry said;
    g_assert_true(vp_codec_read(&codec, &said));
    g_assert_cmpuint(said.notice.level, ==, VP_NOTICE_WARNING);
    g_assert_cmpstr(said.notice.code, ==, "deep-stacks");
    vp_assert_contains(said.notice.message, "640 Hz");

    g_assert_false(vp_rate_obey_ceiling(&rate, 50, 50));
    g_assert_true(vp_rate_obey_ceiling(&rate, 80, 50));
    g_assert_cmpuint(rate.frequency, ==, 1000);

    static const double LOADS[] = {5, 5, 20, 5, 5, 5, 5};
    for (gsize i = 0; i < G_N_ELEMENTS(LOADS); i++)
        g_assert_cmpint(vp_rate_recover(&rate, LOADS[i], 50), ==, i == 5);
    g_assert_cmpuint(rate.frequency, ==, 2000);
}

/* Maps two pages of a new file, and describes that as the kernel would. */
static struct vp_proc_map map_new_file(const char *path)
{
    gsize size = 2 * (gsize)getpagesize();
    g_autofree char *content = g_strnfill(size, 'x');
    g_file_set_contents(path, content, (gssize)size, NULL);
    VP_AUTO_FD fd = open(path, O_RDONLY);
    guintptr start = (guintptr)mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    VP_AUTO_LINES lines = vp_proc_open_maps(getpid());
    struct vp_proc_map map;
    do
        g_assert_true(vp_proc_next_map(&lines, &map));
    while (map.runtime_start != start);
    map.path = path;
    return map;
}

static void test_file_cut_short(void)
{
    struct vp_proc_map map = map_new_file(vp_test_path("cut"));
    char source[VP_SOURCE_SIZE];
    struct vp_mapped_file file = vp_mapped_file_load(getpid(), &map, source);
    g_assert_cmpstr(source, ==, "");
    vp_mapped_file_survive_truncation();
    g_assert_no_errno(truncate(map.path, 1));
    g_assert_cmpint(file.bytes[0], ==, 'x');
    g_assert_cmpint(file.bytes[file.size - 1], ==, 0);
    vp_mapped_file_unload(&file);
}

static void test_file_only_in_memory(void)
{
    struct vp_proc_map map = map_new_file(vp_test_path("gone"));
    g_remove(map.path);
    map.deleted = true;
    map.runtime_end++; /* so that map_files has no such entry */
    char source[VP_SOURCE_SIZE];
    struct vp_mapped_file file = vp_mapped_file_load(getpid(), &map, source);
    g_assert_true(file.partial);
    g_assert_cmpuint(file.size, ==, 2 * (gsize)getpagesize());
    g_assert_cmpint(file.bytes[file.size - 1], ==, 'x');
    vp_mapped_file_unload(&file);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/nodes-across-resets", test_nodes_across_resets);
    g_test_add_func("/stalled-link", test_stalled_link);
    g_test_add_func("/stack-budget", test_stack_budget);
    g_test_add_func("/kernel-symbols", test_kernel_symbols);
    g_test_add_func("/kernel-chains", test_kernel_chains);
    g_test_add_func("/stance-without-chain", test_stance_without_chain);
    g_test_add_func("/rate-for-deep-stacks", test_rate_for_deep_stacks);
    g_test_add_func("/file-cut-short", test_file_cut_short);
    g_test_add_func("/file-only-in-memory", test_file_only_in_memory);
    g_test_add_func("/stays-until-socket-is-read", test_stays_until_socket_is_read);
    return g_test_run();
}
