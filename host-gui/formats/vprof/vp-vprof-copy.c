/* Copies a stored .vprof, with no more of its stacks than later walks can use. */
#include "vp-command-line.h"
#include "vp-limits.h"
#include "vp-skeleton-writer.h"
#include "vp-vprof-file.h"
#include "vp-vprof-private.h"
#include "vp-vprof-writer.h"

typedef struct {
    VpVprofReader *reader;
    GArray *finished; /* a byte for each sample */
    VpSkeletons skeletons;
    GArray *numbers; /* of guint32, by skeleton: its number in the copy, or 0 */
    struct vp_skeleton_writer *skeleton_writer;
    struct vp_skeleton *skeleton; /* the one at hand */
    VpVprofWriter writer;
} Copy;

static void copy_clear(Copy *copy)
{
    g_array_unref(copy->finished);
    vp_skeletons_clear(&copy->skeletons);
    g_array_unref(copy->numbers);
    vp_skeleton_writer_free(copy->skeleton_writer);
    g_free(copy->skeleton);
    vp_vprof_writer_clear(&copy->writer);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Copy, copy_clear)

static void survey_walks(Copy *copy, GBytes *bytes)
{
    struct vp_reader stream = vp_vprof_reader_of(bytes);
    struct vp_chunk chunk;
    while (vp_vprof_next_undamaged(&stream, &chunk)) {
        while (chunk.type == VP_CHUNK_WALKS && vp_reader_left(&chunk.payload)) {
            guint64 sample = vp_reader_varint(&chunk.payload);
            guint64 end = vp_reader_varint(&chunk.payload);
            vp_reader_varint(&chunk.payload);
            if (sample >= VP_MAX_SAMPLES)
                continue;
            if (sample >= copy->finished->len)
                g_array_set_size(copy->finished, sample + 1);
            /* A walk that has used up its copy can get no more from it. */
            copy->finished->data[sample] =
                end == VP_WALK_WHOLE || end == VP_WALK_COPY_TOO_SMALL || end == VP_WALK_TOO_DEEP;
        }
    }
}

static gboolean is_finished(const Copy *copy, guint64 sample)
{
    return sample < copy->finished->len && copy->finished->data[sample];
}

static struct vp_buffer *skeleton_entry(Copy *copy)
{
    return vp_vprof_entry(&copy->writer, VP_CHUNK_SKELETONS);
}

/* Its table never fills, so its numbers stay good until the next call. */
static void start_afresh(Copy *copy)
{
    vp_skeletons_empty(&copy->skeletons);
    g_array_set_size(copy->numbers, 0);
    vp_skeleton_writer_free(copy->skeleton_writer);
    if (!(copy->skeleton_writer = vp_skeleton_writer_new(G_MAXUINT32)))
        g_error("failed to allocate a table of stacks");
}

static void copy_unfinished_uses(Copy *copy)
{
    VpSkeletons *skeletons = &copy->skeletons;
    g_array_set_size(copy->numbers, skeletons->tops.len);
    for (guint32 i = 0; i < skeletons->uses.len; i++) {
        VpSkeletonUse use = skeletons->uses.at[i];
        guint32 *number = &g_array_index(copy->numbers, guint32, use.top);
        if (is_finished(copy, use.sample))
            continue;
        if (!*number) {
            vp_skeletons_get(skeletons, use.top, copy->skeleton);
            *number = vp_skeleton_writer_define(copy->skeleton_writer, copy->skeleton,
                                                ~(guint64)use.top, skeleton_entry(copy));
        }
        vp_skeleton_writer_use(copy->skeleton_writer, *number, use.sample, skeleton_entry(copy));
    }
    skeletons->uses.len = 0;
}

static void sift_skeletons(Copy *copy, struct vp_reader payload)
{
    while (vp_reader_left(&payload) &&
           !vp_skeletons_decode(&copy->skeletons, &payload, VP_MAX_SAMPLES)) {
        copy_unfinished_uses(copy);
        if (vp_skeletons_are_spent(&copy->skeletons))
            start_afresh(copy);
    }
}

/* No skeleton serves two of these samples, as nothing here tells whether the mappings changed. */
static void sift_raw_stacks(Copy *copy, struct vp_reader payload)
{
    while (copy->reader && vp_reader_left(&payload)) {
        const VpProfile *draft = copy->reader->draft;
        VpRawStack raw = vp_vprof_read_raw_stack(&payload);
        if (payload.failed || raw.sample >= draft->samples.len || is_finished(copy, raw.sample))
            continue;
        const VpSample *sample = &draft->samples.at[raw.sample];
        if (!vp_resolver_take_skeleton(copy->reader->resolver,
                                       draft->threads.at[sample->thread].pid, sample->time_ns,
                                       &raw.state, &raw.stack, copy->skeleton))
            continue;
        guint32 number = vp_skeleton_writer_define(copy->skeleton_writer, copy->skeleton,
                                                   raw.sample, skeleton_entry(copy));
        vp_skeleton_writer_use(copy->skeleton_writer, number, raw.sample, skeleton_entry(copy));
    }
}

static void sift_facts(Copy *copy, struct vp_reader payload)
{
    while (vp_reader_left(&payload)) {
        const char *key = vp_reader_cstr(&payload);
        g_autofree char *value = vp_command_line_sift_fact(key, vp_reader_cstr(&payload));
        vp_vprof_write_info(&copy->writer, key, value);
    }
}

static GBytes *sift(Copy *copy, const struct vp_chunk *chunk)
{
    if (chunk->type == VP_CHUNK_SKELETONS)
        sift_skeletons(copy, chunk->payload);
    else if (chunk->type == VP_CHUNK_STACKS)
        sift_raw_stacks(copy, chunk->payload);
    else if (chunk->type == VP_CHUNK_INFO)
        sift_facts(copy, chunk->payload);
    else
        return g_bytes_new_static(chunk->payload.at - VP_CHUNK_HEADER_SIZE,
                                  VP_CHUNK_HEADER_SIZE + vp_reader_left(&chunk->payload));
    return vp_vprof_writer_steal(&copy->writer);
}

static gboolean write_bytes(GBytes *bytes, GOutputStream *stream, GCancellable *cancellable,
                            GError **error)
{
    struct vp_reader all = vp_vprof_reader_of(bytes);
    return g_output_stream_write_all(stream, all.at, vp_reader_left(&all), NULL, cancellable,
                                     error);
}

gboolean vp_vprof_copy(GBytes *content, GBytes *appendix, VpVprofReader *reader,
                       GOutputStream *stream, GCancellable *cancellable, GError **error)
{
    g_auto(Copy) copy = {
        .reader = reader,
        .finished = g_array_new(FALSE, TRUE, 1),
        .numbers = g_array_new(FALSE, TRUE, sizeof(guint32)),
        .skeleton = g_new(struct vp_skeleton, 1),
    };
    start_afresh(&copy);
    survey_walks(&copy, content);
    survey_walks(&copy, appendix);

    struct vp_reader chunks = vp_vprof_reader_of(content);
    struct vp_chunk chunk;
    while (vp_vprof_next_undamaged(&chunks, &chunk)) {
        g_autoptr(GBytes) kept = sift(&copy, &chunk);
        if (!write_bytes(kept, stream, cancellable, error))
            return FALSE;
    }
    return write_bytes(appendix, stream, cancellable, error);
}
