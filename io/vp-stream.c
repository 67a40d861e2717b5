#include "vp-stream.h"

#include "vp-error.h"

void vp_stream_free(VpStream *stream)
{
    if (stream)
        stream->class->free(stream);
}

gssize vp_stream_read(VpStream *stream, void *buffer, gsize size, gint64 deadline,
                      GCancellable *cancellable, GError **error)
{
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return -1;
    return stream->class->read(stream, buffer, size, deadline, cancellable, error);
}

gboolean vp_stream_read_exactly(VpStream *stream, void *buffer, gsize size, gint64 deadline,
                                GCancellable *cancellable, GError **error)
{
    for (gsize done = 0; done < size;) {
        gssize count = vp_stream_read(stream, (guint8 *)buffer + done, size - done, deadline,
                                      cancellable, error);
        if (count == 0)
            g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED,
                                "The other end hung up");
        if (count <= 0)
            return FALSE;
        done += (gsize)count;
    }
    return TRUE;
}

gboolean vp_stream_read_to_end(VpStream *stream, GString *output, gsize max_size, gint64 deadline,
                               GCancellable *cancellable, GError **error)
{
    char buffer[16384];
    gssize count;
    while ((count = vp_stream_read(stream, buffer, sizeof buffer, deadline, cancellable, error))) {
        if (count < 0)
            return FALSE;
        if (output->len + (gsize)count > max_size)
            return vp_fail(error, G_IO_ERROR_MESSAGE_TOO_LARGE,
                           "The answer is longer than %" G_GSIZE_FORMAT " bytes", max_size);
        g_string_append_len(output, buffer, count);
    }
    return TRUE;
}

gboolean vp_stream_write(VpStream *stream, const void *bytes, gsize size, gint64 deadline,
                         GCancellable *cancellable, GError **error)
{
    return !g_cancellable_set_error_if_cancelled(cancellable, error) &&
           stream->class->write(stream, bytes, size, deadline, cancellable, error);
}

gboolean vp_stream_write_steadily(VpStream *stream, GBytes *content, gint64 deadline,
                                  GCancellable *cancellable, GError **error)
{
    const gsize piece = 256 * 1024;
    gsize size;
    const guint8 *bytes = g_bytes_get_data(content, &size);
    for (gsize done = 0; done < size; done += piece) {
        if (!vp_stream_write(stream, bytes + done, MIN(piece, size - done),
                             vp_deadline_unless_stalled(deadline), cancellable, error))
            return FALSE;
    }
    return TRUE;
}
