/* Copies a stored .vprof, with no more of its stacks than later walks can use. */
#include "vp-command-line.h"
#include "vp-limits.h"
#include "vp-vprof-file.h"
#include "vp-vprof-private.h"

typedef struct {
    VpVprofReader *reader;
    VpSegments segments; /* the reader's, if there is one */
    GArray *finished;    /* a byte for each sample */
    VpSkeletonSieve *sieve;
    struct vp_skeleton *skeleton; /* the one at hand */
    VpVprofWriter *writer;
} Copy;

static void survey_walks(Copy *copy, GBytes *bytes)
{
    struct vp_reader stream = vp_vprof_reader_of(bytes);
    struct vp_chunk chunk;
    while (vp_vprof_next_undamaged(&stream, &chunk)) {
        VP_AUTO_CODEC codec = {chunk};
        for (struct vp_entry entry;
             chunk.type == VP_CHUNK_WALKS && vp_codec_read(&codec, &entry);) {
            guint32 sample;
            if (!vp_segments_find(&copy->segments, entry.walk.sample, &sample) || sample == VP_NONE)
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
    guint32 index;
    if (!vp_segments_find(&copy->segments, raw->sample, &index) || index == VP_NONE ||
        is_finished(copy, index))
        return;
    const VpSample *sample = &draft->samples.at[index];
    if (vp_resolver_take_skeleton(copy->reader->resolver, draft->threads.at[sample->thread].pid,
                                  sample->time_ns, raw->state, &raw->stack, copy->skeleton))
        vp_skeleton_sieve_add(copy->sieve, raw->sample, copy->skeleton, copy->writer);
}

static void sift_entries(Copy *copy, struct vp_chunk chunk)
{
    VP_AUTO_CODEC codec = {chunk};
    for (struct vp_entry entry; vp_codec_read(&codec, &entry);) {
        if (entry.type == VP_CHUNK_INFO) {
            g_autofree char *value = vp_command_line_sift_fact(entry.info.key, entry.info.value);
            vp_vprof_write_info(copy->writer, entry.info.key, value);
        } else if (copy->reader) {
            sift_raw_stack(copy, &entry.raw_stack);
        }
    }
}

static GBytes *sift(Copy *copy, const struct vp_chunk *chunk)
{
    if (chunk->type == VP_CHUNK_SKELETONS)
        vp_skeleton_sieve_pass(copy->sieve, chunk->payload, &copy->segments,
                               &(VpSieveJudge){.is_finished = is_finished, .data = copy},
                               copy->writer);
    else if (chunk->type == VP_CHUNK_STACKS || chunk->type == VP_CHUNK_INFO)
        sift_entries(copy, *chunk);
    else
        return g_bytes_new_static(chunk->payload.at - VP_CHUNK_HEADER_SIZE,
                                  VP_CHUNK_HEADER_SIZE + vp_reader_left(&chunk->payload));
    return vp_vprof_writer_steal(copy->writer);
}

static gboolean write_and_unref(GBytes *bytes, GOutputStream *stream, GCancellable *cancellable,
                                GError **error)
{
    g_autoptr(GBytes) owned = bytes;
    struct vp_reader all = vp_vprof_reader_of(owned);
    return g_output_stream_write_all(stream, all.at, vp_reader_left(&all), NULL, cancellable,
                                     error);
}

gboolean vp_vprof_copy(GBytes *content, GBytes *appendix, VpVprofReader *reader,
                       GOutputStream *stream, GCancellable *cancellable, GError **error)
{
    g_autoptr(GArray) finished = g_array_new(FALSE, TRUE, 1);
    g_autoptr(VpSkeletonSieve) sieve = vp_skeleton_sieve_new();
    g_autofree struct vp_skeleton *skeleton = g_new(struct vp_skeleton, 1);
    g_auto(VpVprofWriter) writer = {0};
    VpSegments segments = reader ? reader->segments : (VpSegments){.sample_count = VP_MAX_SAMPLES};
    Copy copy = {reader, segments, finished, sieve, skeleton, &writer};
    survey_walks(&copy, content);
    survey_walks(&copy, appendix);

    g_autoptr(GArray) with_skeletons = g_array_new(FALSE, FALSE, sizeof(struct vp_chunk));
    struct vp_reader chunks = vp_vprof_reader_of(content);
    struct vp_chunk chunk;
    while (vp_vprof_next_undamaged(&chunks, &chunk)) {
        if (chunk.type == VP_CHUNK_SKELETONS || chunk.type == VP_CHUNK_STACKS)
            g_array_append_val(with_skeletons, chunk);
        else if (!write_and_unref(sift(&copy, &chunk), stream, cancellable, error))
            return FALSE;
    }
    /* Sifted skeletons share their bones across segments, so their place is in the appendix. */
    gboolean good = !appendix || write_and_unref(g_bytes_ref(appendix), stream, cancellable, error);
    for (guint i = 0; good && i < with_skeletons->len; i++)
        good = write_and_unref(sift(&copy, &g_array_index(with_skeletons, struct vp_chunk, i)),
                               stream, cancellable, error);
    return good;
}
