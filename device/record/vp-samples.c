#include "vp-samples.h"

#include "vp-memory.h"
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

struct vp_samples {
    struct vp_sender *sender;
    const struct vp_outbox *outbox;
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

struct vp_samples *vp_samples_new(struct vp_sender *sender, bool raw)
{
    struct vp_samples *samples = VP_NEW(struct vp_samples);
    samples->sender = sender;
    samples->outbox = vp_sender_outbox(sender);
    samples->nodes = vp_nodes_new(sender, NODE_CAPACITY);
    if (!(samples->skeletons = vp_skeleton_writer_new(SKELETON_CAPACITY)))
        vp_out_of_memory();
    samples->raw = raw;
    samples->stack_backlog = raw ? BACKLOG_FOR_RAW_STACKS : BACKLOG_FOR_STACKS;
    return samples;
}

void vp_samples_free(struct vp_samples *samples)
{
    if (!samples)
        return;
    vp_nodes_free(samples->nodes);
    vp_skeleton_writer_free(samples->skeletons);
    free(samples);
}

bool vp_samples_congested(const struct vp_samples *samples)
{
    return vp_outbox_backlog(samples->outbox) > samples->stack_backlog + BACKLOG_FOR_SAMPLES;
}

bool vp_samples_overwhelmed(const struct vp_samples *samples)
{
    return vp_outbox_backlog(samples->outbox) >
           samples->stack_backlog + BACKLOG_FOR_SAMPLES + BACKLOG_FOR_DEFINITIONS;
}

void vp_samples_lose(struct vp_samples *samples, enum vp_loss_kind kind, uint64_t from_time,
                     uint64_t to_time, uint64_t count)
{
    struct loss *loss = &samples->losses[kind];
    loss->from_time = loss->count ? VP_MIN(loss->from_time, from_time) : from_time;
    loss->to_time = VP_MAX(loss->to_time, to_time);
    loss->count += count;
}

void vp_samples_write_losses(struct vp_samples *samples)
{
    struct vp_buffer *section = vp_sender_section(samples->sender, VP_CHUNK_LOSSES);
    for (unsigned kind = 0; kind < VP_LOSS_KIND_COUNT; kind++) {
        struct loss *loss = &samples->losses[kind];
        if (loss->count) {
            vp_buffer_varint(section, kind);
            vp_buffer_varint(section, loss->from_time);
            vp_buffer_varint(section, loss->to_time);
            vp_buffer_varint(section, loss->count);
        }
        *loss = (struct loss){0};
    }
}

static void write_sample(struct vp_samples *samples, struct vp_buffer *section, uint32_t thread,
                         uint32_t node, const struct vp_sample *sample)
{
    struct previous was = section->size ? samples->previous : (struct previous){0};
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
    samples->previous = now;
}

bool vp_samples_add(struct vp_samples *samples, uint32_t thread, const struct vp_sample *sample)
{
    if (vp_samples_congested(samples)) {
        vp_samples_lose(samples, VP_LOSS_LINK, sample->time, sample->time, 1);
        return false;
    }
    uint32_t node = vp_nodes_intern(samples->nodes, sample->frames, sample->frame_count);
    struct vp_buffer *section = vp_sender_section(samples->sender, VP_CHUNK_SAMPLES);
    write_sample(samples, section, thread, node, sample);
    samples->latest_time = VP_MAX(samples->latest_time, sample->time);
    samples->count++;
    if (section->size >= SECTION_FLUSH_SIZE)
        vp_sender_flush(samples->sender);
    return true;
}

void vp_samples_leave_walk(struct vp_samples *samples, const struct vp_sample *sample,
                           const struct vp_walk_space *space, uint64_t space_id)
{
    static const uint64_t NS_A_BYTE = VP_SECOND / STACK_BYTES_A_SECOND;
    uint64_t spent_until = VP_MAX(samples->budget_spent_until, samples->latest_time);
    if (vp_outbox_backlog(samples->outbox) > samples->stack_backlog ||
        (!samples->raw && spent_until - samples->latest_time > STACK_BYTES_BURST * NS_A_BYTE) ||
        !vp_skeleton_take(&samples->skeleton, space, sample->state, &sample->stack,
                          sample->stack_end)) {
        vp_samples_lose(samples, VP_LOSS_STACK_BYTES, sample->time, sample->time, 1);
        return;
    }
    struct vp_buffer *section = vp_sender_section(samples->sender, VP_CHUNK_SKELETONS);
    size_t size_before = section->size;
    uint32_t number =
        vp_skeleton_writer_define(samples->skeletons, &samples->skeleton, space_id, section);
    vp_skeleton_writer_use(samples->skeletons, number, samples->count - 1, section);
    samples->budget_spent_until =
        spent_until +
        (section->size - size_before + sample->stack.size / SIFTED_FOR_A_BYTE) * NS_A_BYTE;
    if (section->size >= SECTION_FLUSH_SIZE)
        vp_sender_flush(samples->sender);
}
