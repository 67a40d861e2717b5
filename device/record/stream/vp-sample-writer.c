#include "vp-sample-writer.h"

#include "vp-alloc.h"
#include "vp-nodes.h"
#include "vp-skeleton-writer.h"
#include "vp-time.h"

enum {
    NODE_CAPACITY = 128 << 10, /* 3 MiB on ARM */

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

    /* Small enough to be checksummed and sent while it is still in the cache. */
    SECTION_FLUSH_SIZE = 128 << 10,
};

struct loss {
    uint64_t from_time, to_time, count;
};

/* What a sample need not repeat. */
struct previous {
    uint64_t time, period;
    uint32_t thread;
    unsigned event, cpu_plus_one;
};

struct vp_sample_writer {
    struct vp_stream_writer *stream;
    const struct vp_send_queue *queue;
    struct vp_nodes *nodes;
    struct vp_skeleton_writer *skeletons;
    bool raw;
    size_t stack_backlog;
    uint64_t count;
    struct previous previous;
    uint64_t latest_time;        /* waits arrive long after their own time */
    uint64_t budget_spent_until; /* the time by which all skeletons so far are paid for */
    struct loss losses[VP_LOSS_KIND_COUNT];
    struct vp_skeleton skeleton; /* the one at hand */
};

struct vp_sample_writer *vp_sample_writer_new(struct vp_stream_writer *stream, bool raw)
{
    struct vp_sample_writer *writer = VP_NEW(struct vp_sample_writer);
    writer->stream = stream;
    writer->queue = vp_stream_writer_queue(stream);
    writer->nodes = vp_nodes_new(stream, NODE_CAPACITY);
    if (!(writer->skeletons = vp_skeleton_writer_new(SKELETON_CAPACITY)))
        vp_out_of_memory();
    writer->raw = raw;
    writer->stack_backlog = raw ? BACKLOG_FOR_RAW_STACKS : BACKLOG_FOR_STACKS;
    return writer;
}

void vp_sample_writer_free(struct vp_sample_writer *writer)
{
    if (!writer)
        return;
    vp_nodes_free(writer->nodes);
    vp_skeleton_writer_free(writer->skeletons);
    free(writer);
}

bool vp_sample_writer_congested(const struct vp_sample_writer *writer)
{
    return vp_send_queue_backlog(writer->queue) > writer->stack_backlog + BACKLOG_FOR_SAMPLES;
}

bool vp_sample_writer_overwhelmed(const struct vp_sample_writer *writer)
{
    return vp_send_queue_backlog(writer->queue) >
           writer->stack_backlog + BACKLOG_FOR_SAMPLES + BACKLOG_FOR_DEFINITIONS;
}

void vp_sample_writer_lose(struct vp_sample_writer *writer, enum vp_loss_kind kind,
                           uint64_t from_time, uint64_t to_time, uint64_t count)
{
    struct loss *loss = &writer->losses[kind];
    loss->from_time = loss->count ? VP_MIN(loss->from_time, from_time) : from_time;
    loss->to_time = VP_MAX(loss->to_time, to_time);
    loss->count += count;
}

void vp_sample_writer_write_losses(struct vp_sample_writer *writer)
{
    struct vp_buffer *section = vp_stream_writer_section(writer->stream, VP_CHUNK_LOSSES);
    for (unsigned kind = 0; kind < VP_LOSS_KIND_COUNT; kind++) {
        struct loss *loss = &writer->losses[kind];
        if (loss->count) {
            vp_buffer_varint(section, kind);
            vp_buffer_varint(section, loss->from_time);
            vp_buffer_varint(section, loss->to_time);
            vp_buffer_varint(section, loss->count);
        }
        *loss = (struct loss){0};
    }
}

static void write_sample(struct vp_sample_writer *writer, struct vp_buffer *section,
                         uint32_t thread, uint32_t node, const struct vp_sample *sample)
{
    struct previous was = section->size ? writer->previous : (struct previous){0};
    struct previous now = {sample->time, sample->period, thread, sample->event, sample->cpu + 1};
    bool new_thread = now.thread != was.thread;
    bool new_source = now.event != was.event || now.cpu_plus_one != was.cpu_plus_one;
    bool new_period = now.period != was.period;

    vp_buffer_uint(section,
                   sample->end | (new_thread ? VP_SAMPLE_NEW_THREAD : 0) |
                       (new_source ? VP_SAMPLE_NEW_SOURCE : 0) |
                       (new_period ? VP_SAMPLE_NEW_PERIOD : 0),
                   1);
    vp_buffer_zigzag(section, (int64_t)(now.time - was.time));
    vp_buffer_varint(section, node);
    if (new_thread)
        vp_buffer_varint(section, thread);
    if (new_source) {
        vp_buffer_varint(section, now.event);
        vp_buffer_varint(section, now.cpu_plus_one);
    }
    if (new_period)
        vp_buffer_zigzag(section, (int64_t)(now.period - was.period));
    writer->previous = now;
}

bool vp_sample_writer_add(struct vp_sample_writer *writer, uint32_t thread,
                          const struct vp_sample *sample)
{
    if (vp_sample_writer_congested(writer)) {
        vp_sample_writer_lose(writer, VP_LOSS_LINK, sample->time, sample->time, 1);
        return false;
    }
    uint32_t node = vp_nodes_intern(writer->nodes, sample->frames, sample->frame_count);
    struct vp_buffer *section = vp_stream_writer_section(writer->stream, VP_CHUNK_SAMPLES);
    write_sample(writer, section, thread, node, sample);
    writer->latest_time = VP_MAX(writer->latest_time, sample->time);
    writer->count++;
    if (section->size >= SECTION_FLUSH_SIZE)
        vp_stream_writer_flush(writer->stream);
    return true;
}

void vp_sample_writer_leave_walk(struct vp_sample_writer *writer, const struct vp_sample *sample,
                                 const struct vp_walk_space *space, uint64_t space_id)
{
    static const uint64_t NS_A_BYTE = VP_SECOND / STACK_BYTES_A_SECOND;
    uint64_t spent_until = VP_MAX(writer->budget_spent_until, writer->latest_time);
    if (vp_send_queue_backlog(writer->queue) > writer->stack_backlog ||
        (!writer->raw && spent_until - writer->latest_time > STACK_BYTES_BURST * NS_A_BYTE) ||
        !vp_skeleton_take(&writer->skeleton, space, sample->state, &sample->stack,
                          sample->stack_end)) {
        vp_sample_writer_lose(writer, VP_LOSS_STACK_BYTES, sample->time, sample->time, 1);
        return;
    }
    struct vp_buffer *section = vp_stream_writer_section(writer->stream, VP_CHUNK_SKELETONS);
    size_t size_before = section->size;
    uint32_t number =
        vp_skeleton_writer_define(writer->skeletons, &writer->skeleton, space_id, section);
    vp_skeleton_writer_use(writer->skeletons, number, writer->count - 1, section);
    writer->budget_spent_until =
        spent_until +
        (section->size - size_before + sample->stack.size / SIFTED_FOR_A_BYTE) * NS_A_BYTE;
    if (section->size >= SECTION_FLUSH_SIZE)
        vp_stream_writer_flush(writer->stream);
}
