/* Cuts the data into records, unpacks those that are compressed and joins those that were split. */
#include "vp-limits.h"
#include "vp-perfdata-order.h"

#include <zstd.h>

enum {
    HEADER_SIZE = sizeof(struct perf_event_header),
    BLOCK_SIZE = 1024 * 1024,
    /* Waiting records keep their blocks, so a round must end even where the file has none. */
    MAX_BLOCKS_IN_ROUND = 96,
};

typedef struct {
    VpPerfData *data;
    VpInput *input;
    GByteArray *pieces; /* of a split record */
    VpOrder order;

    ZSTD_DStream *zstd; /* one for the whole file */
    guint8 *block;      /* a GRcBox */
    gsize filled;
    gsize taken;
    guint64 blocks;
    guint blocks_in_round;
} Stream;

static void stream_clear(Stream *stream)
{
    g_byte_array_unref(stream->pieces);
    vp_order_clear(&stream->order);
    ZSTD_freeDStream(stream->zstd);
    g_clear_pointer(&stream->block, g_rc_box_release);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stream, stream_clear)

/* Two kinds of record are followed by bytes that their size leaves out. */
static guint64 size_outside(const VpRecord *record)
{
    struct vp_reader body = record->body;
    if (record->type == VP_RECORD_AUXTRACE)
        return vp_reader_u64(&body);
    /* Old simpleperf uses this type too, with the bytes inside. */
    if (record->type == VP_RECORD_TRACING_DATA && vp_reader_left(&body) <= sizeof(guint64))
        return vp_reader_u32(&body);
    return 0;
}

/* FALSE, with nothing consumed, if the next record is not all there or has failed the input. */
static gboolean next_record(VpInput *input, struct vp_reader *records, VpRecord *record)
{
    struct vp_reader rest = *records;
    record->offset = input->offset;
    record->type = vp_reader_u32(&rest);
    record->misc = vp_reader_u16(&rest);
    guint32 size = vp_reader_u16(&rest);
    if (rest.failed)
        return FALSE;
    if (record->type == 0 || record->type > G_MAXUINT16)
        return vp_input_fail(input, "a record has the impossible type %u", record->type);
    if (record->type >= VP_RECORD_SIMPLEPERF_FIRST)
        size |= (guint32)record->misc << 16;
    if (size < HEADER_SIZE)
        return vp_input_fail(input, "a record has the impossible size %u", size);

    record->body = vp_reader_sub(&rest, size - HEADER_SIZE);
    guint64 outside = size_outside(record);
    if (outside)
        record->body = vp_reader_sub(&rest, outside);
    else if (record->type == VP_RECORD_TRACING_DATA)
        vp_reader_u32(&record->body);
    if (!rest.failed)
        *records = rest;
    return !rest.failed;
}

static gboolean take_whole(Stream *stream, VpRecord *record)
{
    VpPerfData *data = stream->data;
    if (record->type == VP_RECORD_FINISHED_ROUND) {
        stream->blocks_in_round = 0;
        return vp_order_end_round(&stream->order);
    }
    if (record->type >= VP_RECORD_ATTR)
        return vp_perfdata_apply_header(data, record);
    if (data->draft->events.len == 0)
        return record->type != PERF_RECORD_SAMPLE ||
               vp_input_fail(stream->input, "a sample comes before any event is defined");
    record->id = vp_attrs_identify(data->attrs, record->type, record->body);
    return vp_order_add(&stream->order, record);
}

static gboolean take_joined(Stream *stream)
{
    VpRecord record = {.block = g_rc_box_alloc(stream->pieces->len + 1)};
    if (stream->pieces->len)
        memcpy(record.block, stream->pieces->data, stream->pieces->len);
    struct vp_reader bytes = vp_reader_make(record.block, stream->pieces->len);
    g_byte_array_set_size(stream->pieces, 0);
    gboolean taken = next_record(stream->input, &bytes, &record)
                         ? take_whole(stream, &record)
                         : vp_input_fail(stream->input, "a split record lacks a piece");
    g_rc_box_release(record.block);
    return taken;
}

static gboolean take(Stream *stream, VpRecord *record)
{
    gsize size = vp_reader_left(&record->body);
    if (!vp_input_advance(stream->input, HEADER_SIZE + size))
        return FALSE;
    if (record->type == VP_RECORD_SPLIT_END)
        return take_joined(stream);
    if (record->type != VP_RECORD_SPLIT)
        return take_whole(stream, record);
    if (!vp_input_within(stream->input, stream->pieces->len + size, VP_MAX_TEXT_BYTES / 4,
                         "bytes in one record"))
        return FALSE;
    g_byte_array_append(stream->pieces, record->body.at, size);
    return TRUE;
}

/* A record that straddles the end of the block moves to the new one. */
static gboolean start_block(Stream *stream)
{
    gsize left = stream->filled - stream->taken;
    if (left == BLOCK_SIZE)
        return vp_input_fail(stream->input, "a compressed record is over %d bytes long",
                             BLOCK_SIZE);
    guint8 *block = g_rc_box_alloc(BLOCK_SIZE);
    if (stream->block) {
        memcpy(block, stream->block + stream->taken, left);
        g_rc_box_release(stream->block);
    }
    stream->block = block;
    stream->filled = left;
    stream->taken = 0;
    if (!vp_input_within(stream->input, ++stream->blocks * BLOCK_SIZE >> 30, VP_MAX_GIB_STREAMED,
                         "GiB of unpacked records"))
        return FALSE;
    return ++stream->blocks_in_round % MAX_BLOCKS_IN_ROUND || vp_order_end_round(&stream->order);
}

static gboolean take_unpacked(Stream *stream)
{
    struct vp_reader records =
        vp_reader_make(stream->block + stream->taken, stream->filled - stream->taken);
    VpRecord record = {.block = stream->block};
    while (next_record(stream->input, &records, &record))
        if (!take(stream, &record))
            return FALSE;
    stream->taken = stream->filled - vp_reader_left(&records);
    return !stream->input->error;
}

static gboolean take_compressed(Stream *stream, VpRecord *record)
{
    struct vp_reader packed = record->body;
    if (record->type == VP_RECORD_COMPRESSED2)
        packed = vp_reader_sub(&record->body, vp_reader_u64(&record->body));
    if (packed.failed)
        return vp_input_fail(stream->input, "a compressed record is shorter than it says");
    stream->data->is_compressed = TRUE;
    if (!stream->zstd)
        stream->zstd = ZSTD_createDStream();

    ZSTD_inBuffer in = {packed.at, vp_reader_left(&packed), 0};
    do {
        if ((!stream->block || stream->filled == BLOCK_SIZE) && !start_block(stream))
            return FALSE;
        ZSTD_outBuffer out = {stream->block, BLOCK_SIZE, stream->filled};
        size_t result = ZSTD_decompressStream(stream->zstd, &out, &in);
        if (ZSTD_isError(result))
            return vp_input_fail(stream->input, "a compressed record is damaged (%s)",
                                 ZSTD_getErrorName(result));
        stream->filled = out.pos;
        if (!take_unpacked(stream))
            return FALSE;
    } while (in.pos < in.size || stream->filled == BLOCK_SIZE);
    return vp_input_advance(stream->input, in.size);
}

/* A pipe that was captured with 2>&1 has perf's messages between records. No record's type is four
 * bytes of text. */
static gboolean skip_message(struct vp_reader *records)
{
    struct vp_reader head = *records;
    const guint8 *type = vp_reader_bytes(&head, sizeof(guint32));
    if (!type || memchr(type, 0, sizeof(guint32)))
        return FALSE;
    const guint8 *newline = memchr(type, '\n', vp_reader_left(records));
    if (!newline || memchr(type, 0, (gsize)(newline - type)))
        return FALSE;
    vp_reader_bytes(records, (gsize)(newline - type) + 1);
    return TRUE;
}

gboolean vp_perfdata_read_stream(VpPerfData *data, struct vp_reader records)
{
    VpInput *input = data->input;
    g_auto(Stream) stream = {data, input, g_byte_array_new(), {data}};
    while (vp_reader_left(&records)) {
        input->offset = (guint64)(records.at - input->bytes.at);
        if (data->is_pipe && skip_message(&records))
            continue;
        VpRecord record = {0};
        if (!next_record(input, &records, &record))
            break;
        gboolean compressed =
            record.type == VP_RECORD_COMPRESSED || record.type == VP_RECORD_COMPRESSED2;
        if (!(compressed ? take_compressed(&stream, &record) : take(&stream, &record)))
            return FALSE;
    }
    if (vp_reader_left(&records) && records.end != input->bytes.end)
        vp_input_fail(input, "a record runs past the end of its section");
    if (vp_reader_left(&records) || stream.taken < stream.filled || stream.pieces->len)
        input->cut_short = TRUE;
    return !input->error && vp_order_flush(&stream.order);
}
