/* A two-way byte stream whose calls have deadlines. One thread may read while another writes.
 * Freeing it closes it. */
#pragma once

#include "vp-deadline.h"

typedef struct VpStream VpStream;

typedef struct {
    gssize (*read)(VpStream *stream, void *buffer, gsize size, gint64 deadline,
                   GCancellable *cancellable, GError **error);
    gboolean (*write)(VpStream *stream, const void *bytes, gsize size, gint64 deadline,
                      GCancellable *cancellable, GError **error);
    void (*free)(VpStream *stream);
} VpStreamClass;

/* The first member of every implementation. */
struct VpStream {
    const VpStreamClass *class;
};

void vp_stream_free(VpStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpStream, vp_stream_free)

/* At least one byte, 0 at the end, or -1. A read that timed out has lost nothing. */
gssize vp_stream_read(VpStream *stream, void *buffer, gsize size, gint64 deadline,
                      GCancellable *cancellable, GError **error);

/* Exactly `size` bytes; an earlier end is G_IO_ERROR_CONNECTION_CLOSED. */
gboolean vp_stream_read_exactly(VpStream *stream, void *buffer, gsize size, gint64 deadline,
                                GCancellable *cancellable, GError **error);

/* Appends all that is left to `output`, also what comes before a failure. More than `max_size` is
 * G_IO_ERROR_MESSAGE_TOO_LARGE. */
gboolean vp_stream_read_to_end(VpStream *stream, GString *output, gsize max_size, gint64 deadline,
                               GCancellable *cancellable, GError **error);

/* All of `bytes`. After a failure, part of them may have gone. */
gboolean vp_stream_write(VpStream *stream, const void *bytes, gsize size, gint64 deadline,
                         GCancellable *cancellable, GError **error);

/* Likewise for content that may take long, failing early only if the stream stalls. */
gboolean vp_stream_write_steadily(VpStream *stream, GBytes *content, gint64 deadline,
                                  GCancellable *cancellable, GError **error);
