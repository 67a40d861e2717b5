/* Output that is put together in a string and passed on in pieces. The first failure sticks, so an
 * exporter checks once, at its end. */
#pragma once

#include <gio/gio.h>

typedef struct {
    GString *text;         /* append here */
    GOutputStream *stream; /* NULL only counts */
    GCancellable *cancellable;
    guint64 size; /* passed on so far */
    GError *error;
} VpWriter;

VpWriter vp_writer_make(GOutputStream *stream, GCancellable *cancellable);
void vp_writer_clear(VpWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpWriter, vp_writer_clear)

/* Passes the text on once there is much of it. FALSE after a failure: stop producing. */
gboolean vp_writer_spill(VpWriter *writer);
gboolean vp_writer_finish(VpWriter *writer, GError **error);
