/* Copies a stored .vprof, with no more of its stacks than later walks can use. */
#include "vp-command-line.h"
#include "vp-limits.h"
#include "vp-skeleton-sieve.h"
#include "vp-vprof-file.h"
#include "vp-vprof-private.h"
#include "vp-vprof-writer.h"

typedef struct {
    VpVprofReader *reader;
    GArray *finished; /* a byte for each sample */
    VpSkeletonSieve *sieve;
    struct vp_skeleton *skeleton; /* the one at hand */
    VpVprofWriter writer;
} Copy;

static void copy_clear(Copy *copy)
{
    g_array_unref(copy->finished);
    vp_skeleton_sieve_free(copy->sieve);
    g_free(copy->skeleton);
    vp_chunk_writer_clear(&copy->writer);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Copy, copy_clear)

static void survey_walks(Copy *copy, GBytes *bytes)
{
    struct vp_reader stream = vp_vprof_reader_of(bytes);
    struct vp_chunk chunk;
    while (vp_vprof_next_undamaged(&stream, &chunk)) {
        VP_AUTO_CODEC codec = {chunk};
        for (struct vp_entry entry;
             chunk.type == VP_CHUNK_WALKS && vp_codec_read(&codec, &entry);) {
            guint64 sample = entry.walk.sample;
            if (sample >= VP_MAX_SAMPLES)
                continue;
            if (sample >= copy->finished->len)
                g_array_set_size(copy->finished, sample + 1);
            copy->finished->data[sample] = vp_walk_end_is_final(entry.walk.end);
        }
    }
}

static gboolean is_finished(gpointer data, guint64 sample)
{
    const Copy *copy = data;
    return sample < copy->finished->len && copy->finished->data[sample];
}

/* No skeleton serves two of these samples, as nothing here tells whether the mappings changed. */
static void sift_raw_stack(Copy *copy, const struct vp_raw_stack_entry *raw)
{
    const VpProfile *draft = copy->reader->draft;
    if (raw->sample >= draft->samples.len || is_finished(copy, raw->sample))
        return;
    const VpSample *sample = &draft->samples.at[raw->sample];
    if (vp_resolver_take_skeleton(copy->reader->resolver, draft->threads.at[sample->thread].pid,
                                  sample->time_ns, raw->state, &raw->stack, copy->skeleton))
        vp_skeleton_sieve_add(copy->sieve, raw->sample, copy->skeleton, &copy->writer);
}

static void sift_entries(Copy *copy, struct vp_chunk chunk)
{
    VP_AUTO_CODEC codec = {chunk};
    for (struct vp_entry entry; vp_codec_read(&codec, &entry);) {
        if (entry.type == VP_CHUNK_INFO) {
            g_autofree char *value = vp_command_line_sift_fact(entry.info.key, entry.info.value);
            vp_vprof_write_info(&copy->writer, entry.info.key, value);
        } else if (copy->reader) {
            sift_raw_stack(copy, &entry.raw_stack);
        }
    }
}

static GBytes *sift(Copy *copy, const struct vp_chunk *chunk)
{
    if (chunk->type == VP_CHUNK_SKELETONS)
        vp_skeleton_sieve_pass(copy->sieve, chunk->payload, VP_MAX_SAMPLES,
                               &(VpSieveJudge){.is_finished = is_finished, .data = copy},
                               &copy->writer);
    else if (chunk->type == VP_CHUNK_STACKS || chunk->type == VP_CHUNK_INFO)
        sift_entries(copy, *chunk);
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
        .sieve = vp_skeleton_sieve_new(),
        .skeleton = g_new(struct vp_skeleton, 1),
    };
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
