#include "vp-watch-job.h"

#include "vp-codec.h"
#include "vp-error.h"
#include "vp-printable.h"
#include "vp-record-job.h"

#define POLL_S 0.1
#define GLANCE_S 0.5

enum {
    READ_SIZE = 64 << 10,
    MAX_TEXT_SIZE = 2048,
    GLANCE_HZ = 100,
};

typedef struct {
    const VpWatchJob *job;
    VpRobot *robot;
    GCancellable *cancellable;
    gboolean has_begun, has_ended, was_asked_to_stop;
    GString *first_words; /* that were no chunk, as the shell's complaint is */
    GError *failure;      /* the first */
} Run;

/* A build may be replaced on the robot before its catches are collected. So a short recording first
 * brings its binaries into the cache. If that fails, the watch will say why. */
static void fetch_ahead(const VpWatchJob *job, VpRobot *robot, GCancellable *cancellable)
{
    VpRecordJob glance = {{.processes = job->request.processes,
                           .duration_s = GLANCE_S,
                           .frequency_hz = GLANCE_HZ,
                           .off_cpu_if_allowed = TRUE},
                          job->collecting.symbol_folders,
                          .stop = job->stop};
    g_autoptr(VpDocument) document = vp_record_job_run(&glance, robot, cancellable, NULL);
    if (document)
        vp_document_discard(document);
}

static void collect(Run *run, const char *path)
{
    g_autoptr(VpWatchStatus) status =
        vp_watch_ask(run->robot, VP_WATCH_STATUS, run->cancellable, &run->failure);
    for (guint i = 0; status && i < status->catches->len && !run->failure; i++) {
        const VpWaitingCatch *waiting = &g_array_index(status->catches, VpWaitingCatch, i);
        if (g_str_equal(waiting->path, path))
            vp_catch_collect(&run->job->collecting, run->robot, status, waiting, run->cancellable,
                             &run->failure);
    }
}

static void take_notice(Run *run, VpNotice notice)
{
    const VpWatchJob *job = run->job;
    g_autofree char *message =
        vp_printable_line(notice.message, (gssize)strnlen(notice.message, MAX_TEXT_SIZE));
    if (run->failure)
        return;
    if (notice.level == VP_NOTICE_ERROR) {
        g_set_error_literal(&run->failure, G_IO_ERROR, G_IO_ERROR_FAILED, message);
    } else if (g_str_equal(notice.code, "watching")) {
        run->has_begun = TRUE;
        job->began(job->collecting.data);
    } else {
        if (job->notice)
            job->notice(&(VpNotice){notice.level, notice.code, message}, job->collecting.data);
        if (g_str_equal(notice.code, "caught"))
            collect(run, notice.message);
    }
}

static void take_text(Run *run, struct vp_buffer *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text->bytes, text->size);
    if (text->size && run->first_words->len < MAX_TEXT_SIZE)
        g_string_append_len(run->first_words, (const char *)text->bytes,
                            (gssize)MIN(text->size, MAX_TEXT_SIZE));
    if (text->size && run->job->output && run->job->request.command)
        run->job->output(bytes, run->job->collecting.data);
    text->size = 0;
}

/* Leaves the start of the next chunk in `pending`. */
static void take_chunks(Run *run, GByteArray *pending)
{
    struct vp_reader stream = vp_reader_make(pending->data, pending->len);
    VP_AUTO_BUFFER text = {0};
    for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, &text);) {
        VP_AUTO_CODEC codec = {chunk};
        struct vp_entry entry;
        take_text(run, &text);
        run->has_ended |= chunk.type == VP_CHUNK_END;
        if (chunk.type == VP_CHUNK_NOTICE && vp_codec_read(&codec, &entry))
            take_notice(run, entry.notice);
    }
    take_text(run, &text);
    g_byte_array_remove_range(pending, 0, pending->len - vp_reader_left(&stream));
}

static void follow(Run *run, VpRecordSession *session)
{
    g_autoptr(GByteArray) pending = g_byte_array_new();
    VpSessionStatus status = VP_SESSION_IDLE;
    while (!run->failure && status != VP_SESSION_ENDED) {
        if (!run->was_asked_to_stop && g_cancellable_is_cancelled(run->job->stop)) {
            run->was_asked_to_stop = TRUE;
            vp_record_session_stop(session);
        }
        guint kept = pending->len;
        gsize length = 0;
        g_byte_array_set_size(pending, kept + READ_SIZE);
        status = vp_record_session_read(session, pending->data + kept, READ_SIZE, &length,
                                        vp_deadline_in(POLL_S), run->cancellable, &run->failure);
        g_byte_array_set_size(pending, kept + length);
        take_chunks(run, pending);
    }
}

gboolean vp_watch_job_run(const VpWatchJob *job, VpRobot *robot, GCancellable *cancellable,
                          GError **error)
{
    VpRecordRequest request = job->request;
    g_autofree char *home = vp_watch_make_home(robot);
    request.is_watch = TRUE;
    request.home = home;
    if (request.detach && request.processes && !home && !job->collecting.no_collect)
        fetch_ahead(job, robot, cancellable);
    if (g_cancellable_set_error_if_cancelled(job->stop, error) ||
        (!request.detach && !vp_collecting_check(&job->collecting, error)))
        return FALSE;
    g_autoptr(VpRecordSession) session =
        vp_robot_record(robot, &request, VP_NO_DEADLINE, cancellable, error);
    if (!session)
        return FALSE;

    g_autoptr(GString) first_words = g_string_new(NULL);
    Run run = {job, robot, cancellable, .first_words = first_words};
    follow(&run, session);
    if (run.failure) {
        g_propagate_error(error, run.failure);
        return FALSE;
    }
    g_autofree char *words = vp_printable_line(first_words->str, (gssize)first_words->len);
    if (!run.has_begun)
        return vp_fail(error, G_IO_ERROR_FAILED, "The watch did not start: %s",
                       *words ? words : "the recorder gave no answer");
    return run.has_ended ||
           vp_fail(error, G_IO_ERROR_FAILED,
                   "The watch broke off: its recorder was killed, or the link dropped");
}
