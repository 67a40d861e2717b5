/* Output that is put together in a string and passed on in pieces. The first failure sticks, so it
 * is checked once, at the end. */
#pragma once

#include "vp-progress.h"

#include <gio/gio.h>

typedef struct {
    GString *text;         /* append here */
    GOutputStream *stream; /* NULL only counts */
    GCancellable *cancellable;
    guint64 size; /* passed on so far */
    GError *error;
    const VpProgress *progress; /* may be NULL */
    double stage_from; /* the part of the whole work that vp_writer_advance() goes through */
    double stage_to;
} VpWriter;

VpWriter vp_writer_make(GOutputStream *stream, const VpProgress *progress,
                        GCancellable *cancellable);
void vp_writer_clear(VpWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpWriter, vp_writer_clear)

/* Passes the text on once there is much of it. FALSE after a failure: stop producing. */
gboolean vp_writer_spill(VpWriter *writer);
/* The same, telling of the progress: `done` of the stage's `total` items are written. */
gboolean vp_writer_advance(VpWriter *writer, guint64 done, guint64 total);
/* Begins a stage that takes this share of the work. Without any, the whole work is one. */
void vp_writer_begin_stage(VpWriter *writer, double share);
gboolean vp_writer_finish(VpWriter *writer, GError **error);
