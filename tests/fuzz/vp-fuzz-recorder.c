#include "vp-fuzz-recorder.h"

#include "vp-kernel.h"
#include "vp-test-bytes.h"
#include "vp-zone-reader.h"
#include "vp-zone-table.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* The recorder's stream goes to a file in memory. */
typedef struct {
    int fd;
    struct vp_context *context;
} Recorder;

static Recorder recorder_make(void)
{
    static const struct vp_record_request options;
    int fd = memfd_create("stream", MFD_CLOEXEC);
    return (Recorder){fd, vp_sources_new(&options, vp_stream_writer_new(fd, false))};
}

static void recorder_clear(Recorder *recorder)
{
    struct vp_stream_writer *stream = recorder->context->stream;
    vp_stream_writer_flush(stream);
    vp_sources_free(recorder->context);
    vp_stream_writer_free(stream);
    close(recorder->fd);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recorder, recorder_clear)

enum {
    COUNTS,
    KINDS,
    NAMES,
    LABELS,
    TALLIES,
    RINGS,
    AREA_COUNT,
    /* Stands for this process in a record, since its pid differs from run to run. */
    OWN_TID = 7,
};

/* The input is a run of writes: an area, an offset in it, and bytes. */
static void write_region(struct vp_zone_region *region, struct vp_reader input)
{
    guint8 *const starts[AREA_COUNT] = {
        (guint8 *)&region->born,  (guint8 *)region->kinds,   (guint8 *)region->names,
        (guint8 *)region->labels, (guint8 *)region->tallies, (guint8 *)region->rings,
    };
    while (vp_reader_left(&input)) {
        guint8 *start = starts[vp_reader_u8(&input) % AREA_COUNT];
        gsize room = (gsize)((guint8 *)(region + 1) - start);
        gsize offset = vp_reader_varint(&input) % room;
        struct vp_reader bytes = vp_reader_blob(&input);
        memcpy(start + offset, bytes.at, MIN(vp_reader_left(&bytes), room - offset));
    }
    for (struct vp_zone_record *run = region->rings->records; run < region->rings->records + 16;
         run++)
        run->tid = run->tid == OWN_TID ? getpid() : run->tid;
}

static gboolean print_table(const struct vp_zone_region *region)
{
    char *text = NULL;
    gsize size = 0;
    FILE *out = open_memstream(&text, &size);
    vp_zone_table_print(region, out);
    fclose(out);
    g_assert_null(memchr(text, '\033', size));
    free(text);
    return vp_zone_table_find(region, "tick").count > 0;
}

gboolean vp_fuzz_zone_region(struct vp_reader input, GError **error)
{
    VP_AUTO_FD fd = memfd_create(VP_ZONE_REGION_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    g_assert_no_errno(ftruncate(fd, sizeof(struct vp_zone_region)));
    g_assert_no_errno(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK));
    struct vp_zone_region *region =
        mmap(NULL, sizeof *region, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    g_assert_true(region != MAP_FAILED);
    region->magic = VP_ZONE_REGION_MAGIC;
    region->pid = getpid();

    g_auto(Recorder) recorder = recorder_make();
    recorder.context->started_at = 1;
    struct vp_zone_reader *reader = NULL;
    g_assert_cmpint(vp_zone_reader_open(&reader, recorder.context, getpid()), ==, 0);
    write_region(region, input);
    g_assert_cmpuint(vp_zone_reader_drain(reader), <=, 100);
    vp_zone_reader_finish(reader);
    vp_zone_reader_close(reader);

    gboolean printed = print_table(region);
    munmap(region, sizeof *region);
    return printed && recorder.context->stream->chunks.counts[VP_CHUNK_ZONE_KINDS] > 0;
}

static void put_write(struct vp_buffer *seed, guint8 area, gsize offset, const void *bytes,
                      gsize size)
{
    vp_buffer_uint(seed, area, 1);
    vp_test_put_varint(seed, offset);
    vp_test_put_blob(seed, bytes, size);
}

void vp_fuzz_zone_region_seed(struct vp_buffer *seed)
{
    const guint32 one = 1, two = 2;
    const struct vp_zone_kind kinds[] = {{50, 0, 4, VP_ZONE_TICK_}, {0, 4, 4, VP_ZONE_COUNTER_}};
    const struct vp_zone_label label = {VP_ZONE_TALLY_LIVE, 1, 0, OWN_TID, "main"};
    const struct vp_zone_record runs[] = {{10, 60, 0, OWN_TID, 1}, {20, 0, 5, OWN_TID, 2}};
    struct vp_zone_tally tally;
    vp_zone_tally_reset(&tally);
    vp_zone_tally_add(&tally, 3, 2, true);

    put_write(seed, COUNTS,
              offsetof(struct vp_zone_region, ring_count) - offsetof(struct vp_zone_region, born),
              &one, sizeof one);
    put_write(seed, KINDS, sizeof *kinds, kinds, sizeof kinds);
    put_write(seed, NAMES, 0, "tickfree", 8);
    put_write(seed, LABELS, 0, &label, sizeof label);
    put_write(seed, TALLIES, 0, &tally, offsetof(struct vp_zone_tally, bins[4]));
    put_write(seed, RINGS, 0, &two, sizeof two);
    put_write(seed, RINGS, offsetof(struct vp_zone_ring, records), runs, sizeof runs);
}

gboolean vp_fuzz_proc_files(struct vp_reader input, GError **error)
{
    g_autofree char *text = g_strndup((const char *)input.at, vp_reader_left(&input));
    struct vp_proc_stat stat;
    gboolean has_stat = vp_proc_parse_stat(text, &stat), has_map = FALSE;
    if (has_stat)
        g_assert_nonnull(memchr(stat.name, 0, sizeof stat.name));

    VP_AUTO_LINES lines = {fmemopen(text, strlen(text) + 1, "r")};
    for (struct vp_proc_map map; vp_proc_next_map(&lines, &map); has_map = TRUE)
        vp_fuzz_touch(map.path);
    rewind(lines.file);
    g_auto(Recorder) recorder = recorder_make();
    struct vp_kernel *kernel = vp_kernel_new(recorder.context->stream, recorder.context->binaries);
    gboolean has_symbols = vp_kernel_read(kernel, &lines);
    for (guint64 runtime_addr = 0xbffffffc; runtime_addr < 0xc0000040; runtime_addr += 8)
        vp_kernel_frame(kernel, runtime_addr, 0);
    vp_kernel_free(kernel);
    return has_stat && has_map && has_symbols;
}
