#include "vp-sample-writer.h"

#include "vp-alloc.h"
#include "vp-skeleton-writer.h"
#include "vp-time.h"

enum {
    NODE_CAPACITY = 128 << 10, /* 3 MiB on ARM */

    /* A watch's segments are short, and its memory is for the ring. */
    WATCH_DIVISOR = 4,

    SKELETON_CAPACITY = sizeof(long) == 4 ? 32 << 10 : 512 << 10, /* 0.75 and 12 MiB */

    /* Unfinished walks get a third of a poor Wi-Fi link. Sifting a stack is paid from that too, so
     * that it takes a few percent of a core at most. */
    STACK_BYTES_A_SECOND = 128 << 10,
    STACK_BYTES_BURST = 512 << 10,
    SIFTED_FOR_A_BYTE = 16,

    /* As the backlog grows, first skeletons are dropped, then samples, and then all ends. */
    BACKLOG_FOR_STACKS = 512 << 10,
    BACKLOG_FOR_RAW_STACKS = 4 << 20,
    BACKLOG_FOR_SAMPLES = 512 << 10,
    BACKLOG_FOR_DEFINITIONS = 4 << 20,
};

struct vp_sample_writer {
    struct vp_stream_writer *stream;
    struct vp_nodes *nodes;
    struct vp_skeleton_writer *skeletons;
    bool raw;
    size_t stack_backlog;
    uint64_t segment_size, segment_end; /* in bytes of the stream */
    uint64_t latest_time;               /* waits arrive long after their own time */
    uint64_t budget_spent_until;        /* the time by which all skeletons so far are paid for */
    struct vp_loss_entry losses[VP_LOSS_KIND_COUNT];
    struct vp_skeleton skeleton; /* the one at hand */
};

struct vp_sample_writer *vp_sample_writer_new(struct vp_stream_writer *stream, bool raw,
                                              uint64_t segment_size)
{
    struct vp_sample_writer *writer = VP_NEW(struct vp_sample_writer);
    writer->stream = stream;
    uint32_t divisor = stream->history ? WATCH_DIVISOR : 1;
    writer->nodes = vp_nodes_new(stream, NODE_CAPACITY / divisor);
    if (!(writer->skeletons = vp_skeleton_writer_new(SKELETON_CAPACITY / divisor)))
        vp_out_of_memory();
    writer->raw = raw;
    writer->segment_end = writer->segment_size = segment_size;
    writer->stack_backlog = raw ? BACKLOG_FOR_RAW_STACKS : BACKLOG_FOR_STACKS;
    return writer;
}

void vp_sample_writer_free(struct vp_sample_writer *writer)
{
    vp_nodes_free(writer->nodes);
    vp_skeleton_writer_free(writer->skeletons);
    free(writer);
}

bool vp_sample_writer_lags(const struct vp_sample_writer *writer)
{
    return vp_send_queue_backlog(&writer->stream->queue) > writer->stack_backlog / 2;
}

bool vp_sample_writer_congested(const struct vp_sample_writer *writer)
{
    return vp_send_queue_backlog(&writer->stream->queue) >
           writer->stack_backlog + BACKLOG_FOR_SAMPLES;
}

bool vp_sample_writer_overwhelmed(const struct vp_sample_writer *writer)
{
    return vp_send_queue_backlog(&writer->stream->queue) >
           writer->stack_backlog + BACKLOG_FOR_SAMPLES + BACKLOG_FOR_DEFINITIONS;
}

void vp_sample_writer_lose(struct vp_sample_writer *writer, enum vp_loss_kind kind,
                           uint64_t from_time, uint64_t to_time, uint64_t count)
{
    struct vp_loss_entry *loss = &writer->losses[kind];
    loss->kind = kind;
    loss->from_ns = loss->count ? VP_MIN(loss->from_ns, from_time) : from_time;
    loss->to_ns = VP_MAX(loss->to_ns, to_time);
    loss->count += count;
}

void vp_sample_writer_write_losses(struct vp_sample_writer *writer)
{
    for (unsigned kind = 0; kind < VP_LOSS_KIND_COUNT; kind++)
        if (writer->losses[kind].count)
            VP_STREAM_PUT(writer->stream, VP_CHUNK_LOSSES, .loss = writer->losses[kind]);
    memset(writer->losses, 0, sizeof writer->losses);
}

/* A full section has become a chunk, which should not wait to count as the link's backlog. */
static void send_if_grown(struct vp_sample_writer *writer, size_t size_before)
{
    if (writer->stream->chunks.chunks.size != size_before)
        vp_stream_writer_flush(writer->stream);
}

bool vp_sample_writer_add(struct vp_sample_writer *writer, uint32_t thread,
                          const struct vp_sample *sample)
{
    if (vp_sample_writer_congested(writer)) {
        vp_sample_writer_lose(writer, VP_LOSS_LINK, sample->time, sample->time, 1);
        return false;
    }
    size_t size_before = writer->stream->chunks.chunks.size;
    uint32_t node =
        vp_nodes_intern(writer->nodes, sample->frames, sample->frame_count, sample->known);
    VP_STREAM_PUT_OFTEN(writer->stream, VP_CHUNK_SAMPLES, sample,
                        (struct vp_sample_entry){sample->time, sample->period, 1, thread, node,
                                                 sample->event, sample->cpu, sample->end});
    writer->latest_time = VP_MAX(writer->latest_time, sample->time);
    send_if_grown(writer, size_before);
    return true;
}

void vp_sample_writer_add_skeleton(struct vp_sample_writer *writer,
                                   const struct vp_skeleton *skeleton, uint64_t space_id)
{
    struct vp_chunk_writer *chunks = &writer->stream->chunks;
    size_t size_before = chunks->chunks.size;
    uint32_t number = vp_skeleton_writer_define(writer->skeletons, skeleton, space_id, chunks);
    vp_skeleton_writer_use(writer->skeletons, number, chunks->counts[VP_CHUNK_SAMPLES] - 1, chunks);
    send_if_grown(writer, size_before);
}

const struct vp_skeleton *vp_sample_writer_leave_walk(struct vp_sample_writer *writer,
                                                      const struct vp_sample *sample,
                                                      const struct vp_walk_space *space,
                                                      uint64_t space_id)
{
    static const uint64_t NS_A_BYTE = VP_SECOND / STACK_BYTES_A_SECOND;
    uint64_t spent_until = VP_MAX(writer->budget_spent_until, writer->latest_time);
    if (vp_send_queue_backlog(&writer->stream->queue) > writer->stack_backlog ||
        (!writer->raw && spent_until - writer->latest_time > STACK_BYTES_BURST * NS_A_BYTE) ||
        !vp_skeleton_take(&writer->skeleton, space, sample->state, &sample->stack,
                          sample->stack_end)) {
        vp_sample_writer_lose(writer, VP_LOSS_STACK_BYTES, sample->time, sample->time, 1);
        return NULL;
    }
    const struct vp_chunk_writer *chunks = &writer->stream->chunks;
    uint64_t written = chunks->size;
    vp_sample_writer_add_skeleton(writer, &writer->skeleton, space_id);
    writer->budget_spent_until =
        spent_until + (chunks->size - written + sample->stack.size / SIFTED_FOR_A_BYTE) * NS_A_BYTE;
    return &writer->skeleton;
}

bool vp_sample_writer_segment_is_full(const struct vp_sample_writer *writer)
{
    return writer->stream->chunks.size >= writer->segment_end;
}

void vp_sample_writer_begin_segment(struct vp_sample_writer *writer, uint64_t time)
{
    struct vp_chunk_writer *chunks = &writer->stream->chunks;
    vp_sample_writer_write_losses(writer);
    VP_PUT(chunks, VP_CHUNK_SEGMENT, .boundary = {chunks->counts[VP_CHUNK_SAMPLES], time});
    vp_nodes_reset(writer->nodes);
    vp_skeleton_writer_forget(writer->skeletons);
    writer->segment_end = chunks->size + writer->segment_size;
}
