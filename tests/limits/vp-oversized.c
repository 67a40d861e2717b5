#include "vp-oversized.h"

#include "vp-import-check.h"
#include "vp-limits.h"
#include "vp-perfdata-format.h"
#include "vp-skeleton-writer.h"
#include "vp-test-bytes.h"
#include "vp-vprof-writer.h"

#include <linux/perf_event.h>
#include <zstd.h>

enum {
    MIB = 1 << 20
};

static void repeat_bytes(struct vp_buffer *file, const void *bytes, gsize size, guint64 count)
{
    while (count--)
        vp_buffer_bytes(file, bytes, size);
}

static void put(struct vp_buffer *file, const char *text)
{
    vp_buffer_bytes(file, text, strlen(text));
}

static void put_run(struct vp_buffer *file, const char *before, const char *piece, guint64 count,
                    const char *after)
{
    put(file, before);
    repeat_bytes(file, piece, strlen(piece), count);
    put(file, after);
}

static void put_numbered(struct vp_buffer *file, const char *before, guint64 number,
                         const char *after)
{
    char digits[24];
    g_snprintf(digits, sizeof digits, "%" G_GUINT64_FORMAT, number);
    put_run(file, before, digits, 1, after);
}

void vp_deep_folded(struct vp_buffer *file, guint64 count)
{
    put_run(file, "", "f;", count - 1, "f 1\n");
}

void vp_deep_script(struct vp_buffer *file, guint64 count)
{
    put_run(file, "a 1 1.000000: e:\n", "\t1 f (/a)\n", count, "\n");
}

void vp_deep_pprof(struct vp_buffer *file, guint64 count)
{
    VP_AUTO_BUFFER sample = {0};
    put_run(&sample, "\020\001", "\010\001", count, "");
    put(file, "\012\002\010\001\042\002\010\001\022");
    vp_test_put_blob(file, sample.bytes, sample.size);
    vp_buffer_bytes(file, "\062\000\062\001e", 5);
}

void vp_deep_trace(struct vp_buffer *file, guint64 count)
{
    VP_AUTO_BUFFER sample = {0}, record = {0};
    put_run(&sample, "", "\032\002\010\001", count, "");
    put(&record, "\012");
    vp_test_put_blob(&record, sample.bytes, sample.size);
    vp_buffer_bytes(file, "SIMPLEPERF\1", 12);
    vp_buffer_uint(file, record.size, 4);
    vp_buffer_bytes(file, record.bytes, record.size);
    vp_buffer_uint(file, 0, 4);
}

void vp_long_function(struct vp_buffer *file, guint64 count)
{
    put_run(file, "a 1\n", "x", count, " 1\n");
}

void vp_long_thread(struct vp_buffer *file, guint64 count)
{
    put_run(file, "a 1 1.000000: e:\n\n", "x", count, " 1 1.000000: e:\n\n");
}

void vp_long_binary(struct vp_buffer *file, guint64 count)
{
    put_run(file, "a 1 1.000000: e:\n\t1 f (/a)\n\t1 f (/", "x", count - 1, ")\n\n");
}

void vp_long_line(struct vp_buffer *file, guint64 count)
{
    put_run(file, "a 1\nb", " ", count - 2, "1\n");
}

void vp_many_names(struct vp_buffer *file, guint64 count)
{
    for (guint64 i = 0; i * (MIB / 2) < count; i++) {
        put_numbered(file, "f", i, "");
        memset(vp_buffer_extend(file, MIB / 2), 'x', MIB / 2);
        put(file, " 1\n");
    }
}

void vp_many_events(struct vp_buffer *file, guint64 count)
{
    while (count--)
        put_numbered(file, "a 1 1.000000: e", count, ":\n");
}

void vp_many_script_threads(struct vp_buffer *file, guint64 count)
{
    while (count--)
        put_numbered(file, "a ", count, " 1.000000: e:\n");
}

void vp_many_folded_samples(struct vp_buffer *file, guint64 count)
{
    put_run(file, "", "a 1\n", count, "");
}

void vp_many_stacks(struct vp_buffer *file, guint64 count)
{
    for (guint64 i = 0; i * 10000 < count; i++) {
        put_numbered(file, "f", i, "");
        put_run(file, "", ";f", 9999, " 1\n");
    }
}

void vp_large_gzip(struct vp_buffer *file, guint64 count)
{
    VP_AUTO_BUFFER text = {0};
    vp_many_folded_samples(&text, MIB / 4);
    g_autoptr(GBytes) member = vp_check_gzip(text.bytes, text.size);
    repeat_bytes(file, g_bytes_get_data(member, NULL), g_bytes_get_size(member), count);
}

static void put_record(struct vp_buffer *file, guint32 type, const void *body, gsize size)
{
    struct perf_event_header header = {type, 0, sizeof header + size};
    vp_buffer_bytes(file, &header, sizeof header);
    vp_buffer_bytes(file, body, size);
}

static void begin_perf_pipe(struct vp_buffer *file)
{
    struct perf_event_attr attr = {.size = sizeof attr, .sample_type = PERF_SAMPLE_TID};
    put(file, "PERFILE2");
    vp_buffer_uint(file, 16, 8);
    put_record(file, VP_RECORD_ATTR, &attr, sizeof attr);
}

void vp_many_perf_threads(struct vp_buffer *file, guint64 count)
{
    begin_perf_pipe(file);
    for (guint32 tid = 1; tid <= count; tid++)
        put_record(file, PERF_RECORD_SAMPLE, (guint32[]){1, tid}, 8);
}

void vp_many_perf_samples(struct vp_buffer *file, guint64 count)
{
    begin_perf_pipe(file);
    while (count--)
        put_record(file, PERF_RECORD_SAMPLE, (guint32[]){1, 1}, 8);
}

void vp_large_zstd(struct vp_buffer *file, guint64 count)
{
    static const guint8 BODY[MIB / 32 - sizeof(struct perf_event_header)];
    VP_AUTO_BUFFER records = {0};
    while (records.size < MIB)
        put_record(&records, PERF_RECORD_READ, BODY, sizeof BODY);
    guint8 frame[4096];
    gsize size = ZSTD_compress(frame, sizeof frame, records.bytes, records.size, 1);
    g_assert_false(ZSTD_isError(size));
    begin_perf_pipe(file);
    while (count--)
        put_record(file, VP_RECORD_COMPRESSED, frame, size);
}

static void put_vprof_thread(VpVprofWriter *writer, gint32 tid, const char *name)
{
    VP_PUT(writer, VP_CHUNK_THREADS, .thread = {1, tid, name});
}

static void put_vprof_sample(VpVprofWriter *writer, guint32 thread, guint32 node)
{
    VP_PUT(writer, VP_CHUNK_SAMPLES, .sample = {0, 1, 1, thread, node});
}

/* With one event, one thread and one binary. */
static VpVprofWriter begin_vprof(const char *path)
{
    VpVprofWriter writer = {0};
    VP_PUT(&writer, VP_CHUNK_START, .version = VP_FORMAT_VERSION);
    VP_PUT(&writer, VP_CHUNK_EVENTS, .event = {0, "e", .period = 1});
    put_vprof_thread(&writer, 1, "a");
    VP_PUT(&writer, VP_CHUNK_BINARIES, .binary = {VP_BINARY_ANONYMOUS, .path = path});
    return writer;
}

static void end_vprof(VpVprofWriter writer, struct vp_buffer *file)
{
    VP_PUT(&writer, VP_CHUNK_END);
    vp_buffer_bytes(file, writer.chunks.bytes, writer.chunks.size);
    vp_chunk_writer_clear(&writer);
}

void vp_deep_vprof(struct vp_buffer *file, guint64 count)
{
    VpVprofWriter writer = begin_vprof("a");
    for (guint64 i = 0; i < count; i++)
        VP_PUT(&writer, VP_CHUNK_NODES, .node = {1, {1}});
    put_vprof_sample(&writer, 0, count);
    end_vprof(writer, file);
}

void vp_long_vprof_name(struct vp_buffer *file, guint64 count)
{
    VpVprofWriter writer = begin_vprof("a");
    g_autofree char *name = g_strnfill(count, 'x');
    put_vprof_thread(&writer, 2, name);
    put_vprof_sample(&writer, 1, 0);
    end_vprof(writer, file);
}

void vp_many_vprof_threads(struct vp_buffer *file, guint64 count)
{
    VpVprofWriter writer = begin_vprof("a");
    for (guint64 tid = 2; tid <= count; tid++)
        put_vprof_thread(&writer, tid, "a");
    end_vprof(writer, file);
}

void vp_many_mappings(struct vp_buffer *file, guint64 count)
{
    VpVprofWriter writer = begin_vprof("a");
    while (count--)
        VP_PUT(&writer, VP_CHUNK_SPACES,
               .space = {VP_SPACE_MAP, 1, .runtime_start = 1, .length = 1});
    end_vprof(writer, file);
}

void vp_many_generated_names(struct vp_buffer *file, guint64 count)
{
    VpVprofWriter writer = begin_vprof("a");
    VP_AUTO_BUFFER lines = {0};
    put_run(&lines, "", "1 1 f\n", 4096, "");
    for (guint64 line = 0; line < count; line += 4096)
        VP_PUT(&writer, VP_CHUNK_PERF_MAP,
               .perf_map = {1, line, vp_reader_make(lines.bytes, 6 * MIN(count - line, 4096))});
    end_vprof(writer, file);
}

static void put_bones(struct vp_buffer *file, guint64 count, guint32 capacity)
{
    static struct vp_skeleton skeleton = {
        {VP_ARCH_X86_64, .known = 1 << 7, .regs[7] = MIB}, .size = 8000, .bone_count = 1000};
    struct vp_skeleton_writer *skeletons = vp_skeleton_writer_new(capacity);
    VpVprofWriter writer = begin_vprof("a");
    for (guint64 sample = 0; sample * skeleton.bone_count < count; sample++) {
        for (guint64 i = 0; i < skeleton.bone_count; i++)
            skeleton.bones[i] = (struct vp_bone){MIB + 8 * i, 2 * (guint64)MIB + sample};
        VP_PUT(&writer, VP_CHUNK_SAMPLES, .sample = {0, 1, 1, .end = VP_WALK_DEFERRED});
        vp_skeleton_writer_use(skeletons,
                               vp_skeleton_writer_define(skeletons, &skeleton, 0, &writer), sample,
                               &writer);
    }
    vp_skeleton_writer_free(skeletons);
    end_vprof(writer, file);
}

void vp_many_bones(struct vp_buffer *file, guint64 count)
{
    put_bones(file, count, G_MAXUINT32);
}

void vp_many_passing_bones(struct vp_buffer *file, guint64 count)
{
    put_bones(file, count, 512 << 10);
}

void vp_many_vprof_samples(struct vp_buffer *file, guint64 count)
{
    VpVprofWriter writer = begin_vprof("a");
    while (count--)
        put_vprof_sample(&writer, 0, 0);
    end_vprof(writer, file);
}

static VpVprofWriter begin_heap(void)
{
    VpVprofWriter writer = begin_vprof("a");
    VP_PUT(&writer, VP_CHUNK_EVENTS, .event = {1, "heap-allocated", .flags = VP_EVENT_HEAP});
    return writer;
}

static void put_block(VpVprofWriter *writer, guint64 time_ns, guint32 node, guint64 size)
{
    guint64 sample = VP_PUT(writer, VP_CHUNK_SAMPLES, .sample = {time_ns, size, 1, 0, node, 1});
    VP_PUT(writer, VP_CHUNK_BLOCKS, .block = {sample, size});
}

/* One stack in every fifty. They come a little out of order, and all are held at one time. */
void vp_many_blocks(struct vp_buffer *file, guint64 count)
{
    VpVprofWriter writer = begin_heap();
    guint64 stacks = count / 50 + 1;
    for (guint64 node = 1; node <= stacks; node++)
        VP_PUT(&writer, VP_CHUNK_NODES, .node = {node - node / 300, {node % 300}});
    for (guint64 i = 0; i < count; i++)
        put_block(&writer, 1 + (i ^ 1), 1 + i / 50, 64);
    for (guint64 i = 0; i < count; i += 8)
        VP_PUT(&writer, VP_CHUNK_FREES, .free = {i, 2 * count - i});
    end_vprof(writer, file);
}

void vp_many_parts(struct vp_buffer *file, guint64 count)
{
    VpVprofWriter writer = begin_heap();
    put_block(&writer, 1, 0, count);
    while (--count)
        VP_PUT(&writer, VP_CHUNK_FREES, .free = {0, 2, VP_FREE_PART, 1});
    end_vprof(writer, file);
}

/* Every node stands for a thousand frames. */
void vp_many_inlined_stacks(struct vp_buffer *file, guint64 count)
{
    VpVprofWriter writer = begin_vprof("a");
    static struct vp_named_frame frames[1000];
    VP_PUT(&writer, VP_CHUNK_NAMES, .place = {1, 1, 0, G_N_ELEMENTS(frames), frames});
    VP_PUT(&writer, VP_CHUNK_NAMES, true, .strings = {0, VP_NAMES_DEBUG, 1, (const char *[]){"f"}});
    for (guint64 node = 1; node < count / 500; node += 2) {
        VP_PUT(&writer, VP_CHUNK_NODES, .node = {node % 4000 == 1 ? node : 1, {2 + node / 4000}});
        VP_PUT(&writer, VP_CHUNK_NODES, .node = {1, {1}});
    }
    for (guint64 node = 4000; node < count / 500; node += 4000)
        put_vprof_sample(&writer, 0, node);
    end_vprof(writer, file);
}

/* Every address is named after its binary. */
void vp_many_made_up_names(struct vp_buffer *file, guint64 count)
{
    g_autofree char *path = g_strnfill(MIB / 2, 'x');
    VpVprofWriter writer = begin_vprof(path);
    for (guint64 node = 1; node <= count / (MIB / 2); node++)
        VP_PUT(&writer, VP_CHUNK_NODES, .node = {node, {node}});
    for (guint64 node = 1; node <= count / (MIB / 2); node++)
        put_vprof_sample(&writer, 0, node);
    end_vprof(writer, file);
}

void vp_false_chunks(struct vp_buffer *file, guint64 count)
{
    VP_AUTO_BUFFER chunk = {0};
    g_autofree void *payload = g_malloc0(VP_CHUNK_MAX_PAYLOAD / 2);
    vp_chunk_write(&chunk, VP_CHUNK_INFO, payload, VP_CHUNK_MAX_PAYLOAD / 2);
    end_vprof(begin_vprof("a"), file);
    repeat_bytes(file, chunk.bytes, VP_CHUNK_HEADER_SIZE, count);
}

const char *vp_oversized_write(VpOversized *write, guint64 count)
{
    VP_AUTO_BUFFER file = {0};
    write(&file, count);
    return vp_test_write(vp_test_path("input"), file.bytes, (gssize)file.size, 0600);
}
