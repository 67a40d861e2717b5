/* Decodes samples and their stacks. */
#include "vp-limits.h"
#include "vp-vprof-private.h"

void vp_vprof_reset_nodes(VpVprofReader *reader)
{
    VpStreamNode empty_stack = {VP_NONE, 0};
    reader->nodes.len = 0;
    vp_table_add(reader->nodes, empty_stack);
}

void vp_vprof_decode_node(VpVprofReader *reader, struct vp_reader *payload)
{
    guint64 distance = vp_reader_varint(payload);
    struct vp_walk_frame frame = {.binary = vp_vprof_read_binary(reader, payload)};
    frame.flags = vp_reader_varint(payload) & (VP_WALK_AFTER_CALL | VP_WALK_THUMB |
                                               (guint32)VP_MAX_VARIANT << VP_VARIANT_SHIFT);
    frame.file_offset = vp_reader_varint(payload);
    if (!vp_vprof_require(reader, payload, distance >= 1 && distance <= reader->nodes.len,
                          "a stack's caller is not defined"))
        return;
    VpStreamNode parent = reader->nodes.at[reader->nodes.len - distance];
    vp_vprof_require(reader, payload, parent.depth < VP_MAX_STACK_DEPTH,
                     "a stack is over 16,384 frames deep");
    if (!vp_vprof_require(reader, payload, reader->node_count++ < VP_MAX_STACKS,
                          "it has over 50 million stacks"))
        return;
    VpStreamNode node = {vp_resolver_add_node(reader->resolver, parent.node, frame),
                         parent.depth + 1};
    vp_table_add(reader->nodes, node);
}

static guint32 read_node(VpVprofReader *reader, struct vp_reader *payload)
{
    return reader->nodes
        .at[vp_vprof_read_below(reader, payload, reader->nodes.len, "a stack is not defined")]
        .node;
}

/* A reason from a later release still means that the stack is unfinished. */
static enum vp_walk_end known_end(guint64 end)
{
    return end < VP_WALK_END_COUNT ? end : VP_WALK_NO_RULE;
}

void vp_vprof_decode_samples(VpVprofReader *reader, struct vp_reader *payload)
{
    VpProfile *draft = reader->draft;
    if (!vp_vprof_require(reader, payload, reader->threads.len && draft->events.len,
                          "samples come before their thread or event"))
        return;
    VpSample sample = {.thread = reader->threads.at[0], .cpu = VP_CPU_UNKNOWN};
    while (vp_reader_left(payload)) {
        guint8 head = vp_reader_u8(payload);
        sample.end = known_end(head & VP_SAMPLE_END_MASK);
        sample.time_ns += (guint64)vp_reader_zigzag(payload);
        sample.stack = read_node(reader, payload);
        if (head & VP_SAMPLE_NEW_THREAD)
            sample.thread = vp_vprof_read_thread(reader, payload);
        if (head & VP_SAMPLE_NEW_SOURCE) {
            sample.event =
                vp_vprof_read_below(reader, payload, draft->events.len, "an event is not defined");
            sample.cpu = (guint16)(vp_reader_varint(payload) - 1);
        }
        if (head & VP_SAMPLE_NEW_PERIOD)
            sample.period += (guint64)vp_reader_zigzag(payload);
        sample.count = head & VP_SAMPLE_EXTRA ? vp_reader_varint(payload) : 1;
        guint64 weight = MAX(sample.period, sample.count);
        vp_vprof_require(reader, payload,
                         g_uint64_checked_add(&reader->weight, reader->weight, weight),
                         "the samples' weights add up to more than 64 bits can hold");
        if (!vp_vprof_require(reader, payload, draft->samples.len < VP_MAX_SAMPLES,
                              "it has over 50 million samples"))
            return;
        vp_profile_add_sample(draft, &sample);
        vp_table_add(reader->recorded_nodes, sample.stack);
    }
}

void vp_vprof_decode_walk(VpVprofReader *reader, struct vp_reader *payload)
{
    VpProfile *draft = reader->draft;
    guint32 number =
        vp_vprof_read_below(reader, payload, draft->samples.len, "a sample is not defined");
    enum vp_walk_end end = known_end(vp_reader_varint(payload));
    guint32 node = read_node(reader, payload);
    /* Its skeleton may have been walked already, and with better files. */
    if (payload->failed || (draft->samples.at[number].end == VP_WALK_WHOLE && end != VP_WALK_WHOLE))
        return;
    draft->samples.at[number].end = end;
    draft->samples.at[number].stack = node;
}
