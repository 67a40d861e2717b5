#include "vp-vprof-file.h"

#include "vp-limits.h"
#include "vp-vprof-private.h"
#include "vp-vprof-writer.h"

static struct vp_reader reader_of(GBytes *bytes)
{
    return bytes ? vp_reader_make(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))
                 : vp_reader_make(NULL, 0);
}

gboolean vp_vprof_recognise(GBytes *content)
{
    /* A shell may have printed something before the recorder started. */
    enum {
        HEAD_SIZE = 4096
    };
    struct vp_reader stream = reader_of(content);
    stream = vp_reader_sub(&stream, MIN(vp_reader_left(&stream), HEAD_SIZE));
    struct vp_chunk chunk;
    return vp_chunk_next(&stream, &chunk, NULL) && chunk.type == VP_CHUNK_START;
}

/* Text between chunks is harmless. Every header has a NUL, so with one it is a damaged chunk, and
 * since things are numbered by their order, nothing after that can be trusted. */
static gboolean next_undamaged(struct vp_reader *stream, struct vp_chunk *chunk)
{
    struct vp_reader ahead = *stream;
    if (!vp_chunk_next(&ahead, chunk, NULL) ||
        memchr(stream->at, 0, (gsize)(chunk->payload.at - VP_CHUNK_HEADER_SIZE - stream->at)))
        return FALSE;
    *stream = ahead;
    return TRUE;
}

static gboolean has_damage(struct vp_reader rest)
{
    const guint8 *start = rest.at;
    struct vp_chunk chunk;
    return vp_chunk_next(&rest, &chunk, NULL) || memchr(start, 0, (gsize)(rest.at - start));
}

typedef struct {
    VpVprofReader *reader;
    const guint8 *start;
    gsize size;
    gsize done;
    void (*progress)(double fraction, gpointer data);
    gpointer data;
    GCancellable *cancellable;
} Reading;

static gboolean take(Reading *reading, const struct vp_chunk *chunk, GError **error)
{
    if (g_cancellable_set_error_if_cancelled(reading->cancellable, error))
        return FALSE;
    if (!vp_vprof_reader_take(reading->reader, chunk, error)) {
        g_prefix_error(error, "at byte %td, ",
                       chunk->payload.at - VP_CHUNK_HEADER_SIZE - reading->start);
        return FALSE;
    }
    reading->done += VP_CHUNK_HEADER_SIZE + vp_reader_left(&chunk->payload);
    if (reading->progress)
        reading->progress((double)reading->done / (double)reading->size, reading->data);
    return TRUE;
}

/* Stack bytes wait until last, as later chunks may say that their walks are finished. */
static gboolean take_all(Reading *reading, struct vp_reader *stream, GError **error)
{
    g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(struct vp_chunk));
    gboolean good = TRUE;
    struct vp_chunk chunk;
    while (good && next_undamaged(stream, &chunk)) {
        if (chunk.type == VP_CHUNK_STACKS)
            g_array_append_val(stacks, chunk);
        else
            good = take(reading, &chunk, error);
    }
    for (guint i = 0; i < stacks->len; i++)
        if (!take(reading, &g_array_index(stacks, struct vp_chunk, i), good ? error : NULL))
            return FALSE;
    return good;
}

gboolean vp_vprof_read(VpVprofReader *reader, GBytes *content,
                       void (*progress)(double fraction, gpointer data), gpointer data,
                       GCancellable *cancellable, GError **error)
{
    struct vp_reader stream = reader_of(content);
    Reading reading = {reader, stream.at, vp_reader_left(&stream), 0, progress, data, cancellable};
    g_autoptr(GError) damage = NULL;
    if (take_all(&reading, &stream, &damage) && has_damage(stream))
        g_set_error(&damage, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                    "at byte %td, a chunk fails its checksum", stream.at - reading.start);

    if (damage && (damage->code != G_IO_ERROR_INVALID_DATA || !reader->draft->samples.len)) {
        g_propagate_error(error, g_steal_pointer(&damage));
        return FALSE;
    }
    if (damage)
        vp_profile_add_notice(reader->draft, VP_NOTICE_WARNING, "damaged",
                              "The file is damaged: %s. This is what came before.",
                              damage->message);
    else if ((!reader->ended && !vp_profile_has_notice(reader->draft, "cut-short")) ||
             memchr(stream.at, 0, vp_reader_left(&stream)))
        vp_profile_add_notice(reader->draft, VP_NOTICE_WARNING, "cut-short",
                              "The file is cut short at byte %td. This is what came before.",
                              stream.at - reading.start);
    return TRUE;
}

/* What a copy may leave out. */
typedef struct {
    GArray *finished; /* a byte for each sample */
    gboolean raw_stacks;
} Survey;

static void survey_walks(Survey *survey, struct vp_reader payload)
{
    while (vp_reader_left(&payload)) {
        guint64 sample = vp_reader_varint(&payload);
        guint64 end = vp_reader_varint(&payload);
        vp_reader_varint(&payload);
        if (sample >= VP_MAX_SAMPLES)
            continue;
        if (sample >= survey->finished->len)
            g_array_set_size(survey->finished, sample + 1);
        /* A walk that has used up its copy can get no more from it. */
        survey->finished->data[sample] =
            end == VP_WALK_WHOLE || end == VP_WALK_COPY_TOO_SMALL || end == VP_WALK_TOO_DEEP;
    }
}

static void survey_chunks(Survey *survey, GBytes *bytes)
{
    struct vp_reader stream = reader_of(bytes);
    struct vp_chunk chunk;
    while (next_undamaged(&stream, &chunk)) {
        if (chunk.type == VP_CHUNK_WALKS)
            survey_walks(survey, chunk.payload);
        while (chunk.type == VP_CHUNK_INFO && vp_reader_left(&chunk.payload)) {
            survey->raw_stacks |= g_str_equal(vp_reader_cstr(&chunk.payload), "raw_stacks");
            vp_reader_cstr(&chunk.payload);
        }
    }
}

static GBytes *unfinished_stacks(const Survey *survey, struct vp_reader payload)
{
    g_auto(VpVprofWriter) writer = {0};
    while (vp_reader_left(&payload)) {
        const guint8 *entry = payload.at;
        guint64 sample = vp_vprof_read_raw_stack(&payload).sample;
        if (sample >= survey->finished->len || !survey->finished->data[sample])
            vp_buffer_bytes(vp_vprof_entry(&writer, VP_CHUNK_STACKS), entry,
                            (gsize)(payload.at - entry));
    }
    return vp_vprof_writer_steal(&writer);
}

static gboolean write_rest(struct vp_reader bytes, GOutputStream *stream, GCancellable *cancellable,
                           GError **error)
{
    return g_output_stream_write_all(stream, bytes.at, vp_reader_left(&bytes), NULL, cancellable,
                                     error);
}

gboolean vp_vprof_copy(GBytes *content, GBytes *appendix, GOutputStream *stream,
                       GCancellable *cancellable, GError **error)
{
    g_autoptr(GArray) finished = g_array_new(FALSE, TRUE, 1);
    Survey survey = {finished};
    survey_chunks(&survey, content);
    survey_chunks(&survey, appendix);

    struct vp_reader chunks = reader_of(content);
    struct vp_chunk chunk;
    while (next_undamaged(&chunks, &chunk)) {
        g_autoptr(GBytes) kept = chunk.type == VP_CHUNK_STACKS && !survey.raw_stacks
                                     ? unfinished_stacks(&survey, chunk.payload)
                                     : NULL;
        struct vp_reader whole = {chunk.payload.at - VP_CHUNK_HEADER_SIZE, chunk.payload.end};
        if (!write_rest(kept ? reader_of(kept) : whole, stream, cancellable, error))
            return FALSE;
    }
    return write_rest(reader_of(appendix), stream, cancellable, error);
}
