#include "vp-writer.h"

enum {
    PIECE_SIZE = 64 * 1024
};

VpWriter vp_writer_make(GOutputStream *stream, const VpProgress *progress,
                        GCancellable *cancellable)
{
    return (VpWriter){.text = g_string_new(NULL),
                      .stream = stream,
                      .cancellable = cancellable,
                      .progress = progress};
}

void vp_writer_clear(VpWriter *writer)
{
    g_string_free(writer->text, TRUE);
    g_clear_error(&writer->error);
}

static void pass_on(VpWriter *writer)
{
    if (!writer->error)
        g_cancellable_set_error_if_cancelled(writer->cancellable, &writer->error);
    if (!writer->error && writer->stream)
        g_output_stream_write_all(writer->stream, writer->text->str, writer->text->len, NULL,
                                  writer->cancellable, &writer->error);
    writer->size += writer->text->len;
    g_string_truncate(writer->text, 0);
}

gboolean vp_writer_spill(VpWriter *writer)
{
    if (writer->text->len >= PIECE_SIZE)
        pass_on(writer);
    return !writer->error;
}

gboolean vp_writer_advance(VpWriter *writer, guint64 done, guint64 total)
{
    if (done % VP_PROGRESS_STEP == 0) {
        double share = writer->stage_to > 0 ? writer->stage_to - writer->stage_from : 1;
        vp_progress_report(writer->progress,
                           writer->stage_from + share * (double)done / (double)MAX(total, 1));
    }
    return vp_writer_spill(writer);
}

void vp_writer_begin_stage(VpWriter *writer, double share)
{
    writer->stage_from = writer->stage_to;
    writer->stage_to = MIN(writer->stage_to + share, 1);
}

gboolean vp_writer_finish(VpWriter *writer, GError **error)
{
    pass_on(writer);
    if (!writer->error)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&writer->error));
    return FALSE;
}
