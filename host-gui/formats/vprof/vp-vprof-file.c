#include "vp-vprof-file.h"

#include "vp-memory.h"
#include "vp-vprof-private.h"

struct vp_reader vp_vprof_reader_of(GBytes *bytes)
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
    struct vp_reader stream = vp_vprof_reader_of(content);
    stream = vp_reader_sub(&stream, MIN(vp_reader_left(&stream), HEAD_SIZE));
    struct vp_chunk chunk;
    return vp_chunk_next(&stream, &chunk, NULL) && chunk.type == VP_CHUNK_START;
}

/* Text between chunks is harmless. Every header has a NUL, so with one it is a damaged chunk, and
 * since things are numbered by their order, nothing after that can be trusted. */
gboolean vp_vprof_next_undamaged(struct vp_reader *stream, struct vp_chunk *chunk)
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
    const VpProgress *progress;
    GCancellable *cancellable;
    VpMemoryGauge memory;
} Reading;

static gboolean take(Reading *reading, const struct vp_chunk *chunk, GError **error)
{
    if (g_cancellable_set_error_if_cancelled(reading->cancellable, error))
        return FALSE;
    if (!vp_memory_gauge_check(&reading->memory, vp_vprof_reader_need(reading->reader, chunk),
                               error)) {
        g_prefix_error(error, "after %.0f%% of it, ",
                       100 * (double)reading->done / (double)reading->size);
        return FALSE;
    }
    if (!vp_vprof_reader_take(reading->reader, chunk, error)) {
        g_prefix_error(error, "at byte %td, ",
                       chunk->payload.at - VP_CHUNK_HEADER_SIZE - reading->start);
        return FALSE;
    }
    reading->done += VP_CHUNK_HEADER_SIZE + vp_reader_left(&chunk->payload);
    vp_progress_report(reading->progress, (double)reading->done / (double)reading->size);
    return TRUE;
}

/* Stack bytes wait until last, as later chunks may say that their walks are finished. */
static gboolean take_all(Reading *reading, struct vp_reader *stream, GError **error)
{
    g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(struct vp_chunk));
    gboolean good = TRUE;
    struct vp_chunk chunk;
    while (good && vp_vprof_next_undamaged(stream, &chunk)) {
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

gboolean vp_vprof_read(VpVprofReader *reader, GBytes *content, const VpProgress *progress,
                       GCancellable *cancellable, GError **error)
{
    struct vp_reader stream = vp_vprof_reader_of(content);
    Reading reading = {reader, stream.at, vp_reader_left(&stream), 0, progress, cancellable};
    g_autoptr(GError) damage = NULL;
    if (take_all(&reading, &stream, &damage) && has_damage(stream))
        g_set_error(&damage, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                    "at byte %td, a chunk fails its checksum", stream.at - reading.start);

    if (damage && (!g_error_matches(damage, G_IO_ERROR, G_IO_ERROR_INVALID_DATA) ||
                   !reader->draft->samples.len)) {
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
