#include "vp-vprof-names.h"
#include "vp-vprof-private.h"

VpVprofReader *vp_vprof_reader_new(VpFinder *finder, GCancellable *cancellable)
{
    VpVprofReader *reader = g_new0(VpVprofReader, 1);
    reader->resolver = vp_resolver_new(finder, cancellable);
    reader->cancellable = cancellable;
    reader->draft = vp_resolver_draft(reader->resolver);
    vp_profile_set_info(reader->draft, "format", "vprof");
    vp_table_add(reader->nodes, VP_NONE); /* the empty stack */
    vp_table_add(reader->node_depths, 0);
    return reader;
}

void vp_vprof_reader_free(VpVprofReader *reader)
{
    vp_resolver_free(reader->resolver);
    g_free(reader->binaries.at);
    g_free(reader->threads.at);
    g_free(reader->zone_kinds.at);
    g_free(reader->reasons.at);
    vp_id_index_clear(&reader->reason_index);
    g_free(reader->pause_ends.at);
    g_free(reader->nodes.at);
    g_free(reader->node_depths.at);
    g_free(reader->recorded_nodes.at);
    g_free(reader->improved.at);
    g_free(reader->block_samples.at);
    g_free(reader->whole_blocks.at);
    g_free(reader->segments.boundaries.at);
    vp_skeletons_clear(&reader->skeletons);
    g_free(reader->walked.at);
    g_free(reader->provisional.at);
    vp_accounts_clear(&reader->accounts);
    vp_thinning_clear(&reader->thinning);
    g_free(reader);
}

VpResolver *vp_vprof_reader_resolver(VpVprofReader *reader)
{
    return reader->resolver;
}

guint64 vp_vprof_reader_need(const VpVprofReader *reader, const struct vp_chunk *next)
{
    enum {
        PER_DENSE_BYTE = 50, /* three of them can be a sample */
        PER_DEFINITION = 100,
    };
    gboolean is_dense = next && (next->type == VP_CHUNK_SAMPLES || next->type == VP_CHUNK_NODES ||
                                 next->type == VP_CHUNK_ZONES || next->type == VP_CHUNK_READINGS ||
                                 next->type == VP_CHUNK_PAUSES || next->type == VP_CHUNK_TURNS ||
                                 next->type == VP_CHUNK_FREES);
    return vp_resolver_need(reader->resolver) + reader->text_bytes +
           vp_skeletons_size(&reader->skeletons) + reader->provisional.len * sizeof(VpProvisional) +
           PER_DEFINITION * (reader->space_changes + reader->accounts.counts.len) +
           (is_dense ? PER_DENSE_BYTE * vp_reader_left(&next->payload) : 0);
}

VpProfile *vp_vprof_reader_finish(VpVprofReader *reader, GError **error)
{
    vp_vprof_finish_walks(reader);
    vp_vprof_update_blocks(reader);
    VpProfile *copy = vp_profile_copy_without_stacks(reader->draft);
    vp_segments_fit(&reader->segments, &reader->accounts, copy);
    vp_accounts_settle(&reader->accounts, copy);
    return vp_resolver_finish_copy(reader->resolver, copy, error);
}

VpProfile *vp_vprof_reader_finish_thinned(VpVprofReader *reader)
{
    vp_vprof_finish_walks(reader);
    vp_vprof_update_blocks(reader);
    return vp_thinning_finish(&reader->thinning, reader->resolver, &reader->accounts);
}

gboolean vp_vprof_reader_has_ended(const VpVprofReader *reader)
{
    return reader->ended;
}

static gboolean start(VpVprofReader *reader, const struct vp_chunk *chunk, GError **error)
{
    VP_AUTO_CODEC codec = {*chunk};
    struct vp_entry entry;
    guint64 version =
        chunk->type == VP_CHUNK_START && vp_codec_read(&codec, &entry) ? entry.version : 0;
    if (version == 0) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                            "the recording's first chunk is missing");
        return FALSE;
    }
    if (version > VP_FORMAT_VERSION) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                    "the recording has format version %" G_GUINT64_FORMAT
                    ", and this Victor Profiler reads up to %d; use a newer one",
                    version, VP_FORMAT_VERSION);
        return FALSE;
    }
    reader->started = TRUE;
    return TRUE;
}

gboolean vp_vprof_reader_take(VpVprofReader *reader, const struct vp_chunk *chunk, GError **error)
{
    if (!reader->started)
        return start(reader, chunk, error);
    if (chunk->type == VP_CHUNK_END)
        reader->ended = TRUE;
    else if (chunk->type == VP_CHUNK_RESET)
        reader->nodes.len = reader->node_depths.len = 1;

    const VpProfile *draft = reader->draft;
    struct vp_definitions definitions = {
        .of[VP_CHUNK_EVENTS] = {draft->events.len},
        .of[VP_CHUNK_BINARIES] = {reader->binaries.len, reader->binaries.at},
        .of[VP_CHUNK_THREADS] = {reader->threads.len, reader->threads.at},
        .of[VP_CHUNK_NODES] = {reader->nodes.len, reader->nodes.at},
        .of[VP_CHUNK_TRACKS] = {draft->tracks.len},
        .of[VP_CHUNK_ZONE_KINDS] = {reader->zone_kinds.len, reader->zone_kinds.at},
        .of[VP_CHUNK_REASONS] = {reader->reasons.len, reader->reasons.at},
        .zone_kinds = draft->zone_kinds.at,
    };
    reader->codec = (struct vp_codec){*chunk, &definitions};
    vp_vprof_take_entries(reader);
    vp_codec_clear(&reader->codec);
    if (reader->codec.problem)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                    "a chunk of type %u cannot be read: %s", chunk->type, reader->codec.problem);
    return !reader->codec.problem;
}

/* The stream's number for each binary. Those that the resolver added itself are defined now. */
static guint32 *number_binaries(VpVprofReader *reader, const VpProfile *profile,
                                VpVprofWriter *writer)
{
    guint32 *numbers = g_new(guint32, profile->binaries.len);
    for (guint32 id = 0; id < profile->binaries.len; id++)
        numbers[id] = VP_NONE;
    for (guint32 number = 0; number < reader->binaries.len; number++)
        numbers[reader->binaries.at[number]] = number;
    guint32 next = reader->binaries.len;
    for (guint32 id = 0; id < profile->binaries.len; id++) {
        if (numbers[id] == VP_NONE) {
            vp_vprof_write_binary(writer, &profile->binaries.at[id]);
            numbers[id] = next++;
        }
    }
    return numbers;
}

static void write_walks(VpVprofReader *reader, const guint32 *binary_numbers, VpVprofWriter *writer)
{
    const VpResolver *resolver = reader->resolver;
    const VpSample *samples = reader->draft->samples.at;
    guint32 count = vp_resolver_node_count(resolver);
    g_autofree guint32 *numbers = g_new0(guint32, count); /* first only a mark for "needed" */
    for (guint32 i = 0; i < reader->improved.len; i++)
        for (guint32 node = samples[reader->improved.at[i]].stack;
             node != VP_NONE && !numbers[node]; node = vp_resolver_node_parent(resolver, node))
            numbers[node] = 1;

    VP_PUT(writer, VP_CHUNK_RESET);
    for (guint32 node = 0; node < count; node++) {
        if (!numbers[node])
            continue;
        guint32 parent = vp_resolver_node_parent(resolver, node);
        struct vp_walk_frame frame = vp_resolver_node_frame(resolver, node);
        frame.binary = binary_numbers[frame.binary];
        numbers[node] = vp_vprof_write_node(writer, parent == VP_NONE ? 0 : numbers[parent], frame);
    }
    for (guint32 i = 0; i < reader->improved.len; i++) {
        const VpSample *sample = &samples[reader->improved.at[i]];
        VP_PUT(writer, VP_CHUNK_WALKS,
               .walk = {vp_segments_number(&reader->segments, reader->improved.at[i]), sample->end,
                        numbers[sample->stack]});
    }
}

GBytes *vp_vprof_reader_appendix(VpVprofReader *reader, const VpProfile *profile)
{
    g_auto(VpVprofWriter) writer = {0};
    const VpSegments *segments = &reader->segments;
    if (segments->boundaries.len)
        VP_PUT(&writer, VP_CHUNK_APPENDIX,
               .boundary = {vp_segments_number(segments, segments->sample_count)});
    g_autofree guint32 *binary_numbers = number_binaries(reader, profile, &writer);
    if (reader->improved.len)
        write_walks(reader, binary_numbers, &writer);

    g_autoptr(VpSelection) selection = vp_selection_new_all(profile);
    g_autoptr(VpVprofNames) names = vp_vprof_names_new(selection);
    vp_vprof_names_write(names, binary_numbers, &writer);
    vp_vprof_write_sources(&writer, profile, binary_numbers);
    return vp_vprof_writer_steal(&writer);
}
