#include "vp-record-job.h"

#include "vp-binary-puller.h"
#include "vp-document-private.h"
#include "vp-memory.h"
#include "vp-perf-symfs.h"
#include "vp-pump.h"
#include "vp-vprof-file.h"
#include "vp-vprof-writer.h"

#define USUAL_MAX_SIZE (G_GUINT64_CONSTANT(8) << 30)
#define UNUSABLE "The robot's data is unusable: "

enum {
    /* Enough for the recorder's largest backlog on ARM to cross a poor link. */
    USUAL_PATIENCE_S = 30,
    POLL_US = 50 * 1000,
    SNAPSHOT_US = 400 * 1000,
    /* Snapshots of a large recording take at most this fraction's inverse of the time. */
    SNAPSHOT_RESTRAINT = 4,
    MAX_QUOTED_TEXT = 500,
    /* In per cent of what one snapshot needs. The one before it is still held, and the spool is
     * mapped. Sampling stops at the first; what is then on its way may go on to the second. */
    MEMORY_TO_STOP = 240,
    MEMORY_TO_CUT = 190,
};

typedef struct {
    const VpRecordJob *job;
    VpRobot *robot;
    GCancellable *cancellable;
    VpFinder *finder;
    VpRecordSession *session; /* once it has ended, for the files that its recorder may hold */
    VpSpool *spool;
    VpVprofReader *reader;
    gsize read_size;      /* of the spool, by the reader */
    gboolean unusable;    /* the chunk there */
    GByteArray *unstored; /* chunks of our own that the spool had no room for */
    guint32 told_notices;
    gint64 sampling_since;
    gint64 stopped_at;
    gint64 next_snapshot;
    GString *first_text; /* that came outside chunks */
    VpMemoryGauge stop_gauge, cut_gauge;
    GError *shortage;   /* of memory, for which sampling was stopped */
    VpProfile *profile; /* the last snapshot */
} Run;

static void run_clear(Run *run)
{
    g_clear_pointer(&run->session, vp_record_session_free);
    g_clear_pointer(&run->reader, vp_vprof_reader_free);
    g_clear_pointer(&run->profile, vp_profile_unref);
    g_clear_pointer(&run->spool, vp_spool_discard);
    g_clear_error(&run->shortage);
    vp_finder_unref(run->finder);
    g_byte_array_unref(run->unstored);
    g_string_free(run->first_text, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static VpProfile *draft_of(Run *run)
{
    return vp_resolver_draft(vp_vprof_reader_resolver(run->reader));
}

static void tell_progress(Run *run, VpRecordPhase phase, double fraction, const char *detail)
{
    VpRecordProgress progress = {phase, fraction, 0, draft_of(run)->samples.len, detail};
    if (run->profile && phase == VP_RECORD_COLLECTING)
        progress.seconds = (double)(run->profile->end_ns - run->profile->start_ns) / 1e9;
    if (phase == VP_RECORD_SAMPLING) {
        double wanted_s = run->job->request.duration_s;
        progress.seconds = (double)(g_get_monotonic_time() - run->sampling_since) / G_USEC_PER_SEC;
        if (wanted_s > 0) {
            progress.seconds = MIN(progress.seconds, wanted_s);
            progress.fraction = progress.seconds / wanted_s;
        }
    }
    if (run->job->progress)
        run->job->progress(&progress, run->job->data);
}

/* An error that comes before any sample is the job's own, and is told once, as that. */
static void tell_notices(Run *run)
{
    const VpProfile *draft = draft_of(run);
    for (; run->told_notices < draft->notices.len; run->told_notices++) {
        const VpNotice *notice = &draft->notices.at[run->told_notices];
        if (run->job->notice && (notice->level != VP_NOTICE_ERROR || draft->samples.len))
            run->job->notice(notice, run->job->data);
    }
}

static gboolean has_memory(Run *run, VpMemoryGauge *gauge, guint percent,
                           const struct vp_chunk *next, GError **error)
{
    g_autoptr(GError) lack = NULL;
    guint64 need = vp_vprof_reader_need(run->reader, next) / 100 * percent;
    if (vp_memory_gauge_check(gauge, need, &lack))
        return TRUE;
    g_set_error(error, lack->domain, lack->code, "To go on, %s.", lack->message);
    return FALSE;
}

/* Returns the size of the chunks that were usable. With `error` they are the robot's, and new. */
static gsize read_chunks(Run *run, const void *bytes, gsize size, GError **error)
{
    struct vp_reader stream = vp_reader_make(bytes, size);
    gsize usable = 0;
    struct vp_chunk chunk;
    while (vp_chunk_next(&stream, &chunk, NULL) &&
           (!error || has_memory(run, &run->cut_gauge, MEMORY_TO_CUT, &chunk, error)) &&
           vp_vprof_reader_take(run->reader, &chunk, error))
        usable = size - vp_reader_left(&stream);
    return usable;
}

/* Reads the spool afresh, so that walks are finished with the binaries that have come since. */
static void read_again(Run *run, GCancellable *cancellable)
{
    g_autoptr(GBytes) bytes = vp_spool_read(run->spool, 0, NULL);
    if (!bytes)
        return;
    vp_vprof_reader_free(run->reader);
    run->reader = vp_vprof_reader_new(run->finder, cancellable);
    read_chunks(run, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL);
    read_chunks(run, run->unstored->data, run->unstored->len, NULL);
}

static gboolean catch_up(Run *run, GError **error)
{
    g_autoptr(GBytes) bytes = vp_spool_read(run->spool, run->read_size, error);
    if (!bytes)
        return FALSE;
    g_autoptr(GError) failure = NULL;
    run->read_size +=
        read_chunks(run, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &failure);
    if (!failure)
        return TRUE;
    run->unusable = TRUE;
    if (!g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOMEM))
        g_prefix_error(&failure, UNUSABLE);
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

/* Skeletons are walked before they are stored, so that the spool grows with the distinct stacks. */
static gboolean catch_up_with_pump(Run *run, VpPump *pump, VpSkeletonSieve *sieve, GError **error)
{
    g_autoptr(GBytes) entries = vp_pump_take_skeletons(pump);
    if (!catch_up(run, error))
        return FALSE;
    if (!g_bytes_get_size(entries))
        return TRUE;
    g_autoptr(GBytes) chunks = vp_vprof_reader_sift(run->reader, sieve, entries, error);
    if (!chunks)
        g_prefix_error(error, UNUSABLE);
    return chunks &&
           vp_pump_store(pump, g_bytes_get_data(chunks, NULL), g_bytes_get_size(chunks), error) &&
           catch_up(run, error);
}

/* Adds chunks of our own, once the pump has stopped. They reach the profile even on a full disk. */
static void add_chunks(Run *run, VpVprofWriter *writer)
{
    g_autoptr(GBytes) bytes = vp_vprof_writer_steal(writer);
    gsize size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    if (!vp_spool_append(run->spool, data, size, NULL))
        g_byte_array_append(run->unstored, data, size);
    read_chunks(run, data, size, NULL);
    tell_notices(run);
}

G_GNUC_PRINTF(3, 4)
static void warn(Run *run, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(VpVprofWriter) writer = {0};
    vp_vprof_write_notice(&writer, &(VpNotice){VP_NOTICE_WARNING, code, message});
    add_chunks(run, &writer);
}

static void write_facts(const Run *run, VpVprofWriter *writer)
{
    vp_vprof_write_info(writer, "robot", vp_robot_get_address(run->robot));
    if (run->job->cmdline)
        vp_vprof_write_info(writer, "cmdline", run->job->cmdline);
    if (run->job->request.raw_stacks)
        vp_vprof_write_info(writer, "raw_stacks", "1");
}

/* The facts go first too, for a recording that has to be recovered. */
static gboolean begin_spool(Run *run, GError **error)
{
    g_auto(VpVprofWriter) writer = {0};
    vp_buffer_varint(vp_vprof_entry(&writer, VP_CHUNK_START), VP_FORMAT_VERSION);
    write_facts(run, &writer);
    g_autoptr(GBytes) bytes = vp_vprof_writer_steal(&writer);
    run->spool = vp_spool_new(error);
    return run->spool && vp_spool_append(run->spool, g_bytes_get_data(bytes, NULL),
                                         g_bytes_get_size(bytes), error);
}

/* Fails only when cancelled. */
static gboolean take_snapshot(Run *run)
{
    gint64 began = g_get_monotonic_time();
    VpProfile *profile = vp_vprof_reader_finish(run->reader, NULL);
    if (!profile)
        return FALSE;
    g_clear_pointer(&run->profile, vp_profile_unref);
    run->profile = profile;
    if (run->job->snapshot)
        run->job->snapshot(profile, run->job->data);
    gint64 cost = g_get_monotonic_time() - began;
    run->next_snapshot = began + MAX(SNAPSHOT_US, SNAPSHOT_RESTRAINT * cost);
    return TRUE;
}

static void take_snapshot_if_due(Run *run)
{
    if (run->job->snapshot && draft_of(run)->samples.len &&
        g_get_monotonic_time() >= run->next_snapshot)
        take_snapshot(run);
}

static void pass_text_on(Run *run, VpPump *pump)
{
    g_autoptr(GBytes) text = vp_pump_take_text(pump);
    gsize size = g_bytes_get_size(text);
    if (!size)
        return;
    g_string_append_len(run->first_text, g_bytes_get_data(text, NULL),
                        (gssize)MIN(size, MAX_QUOTED_TEXT - run->first_text->len));
    if (run->job->output && run->job->request.command)
        run->job->output(text, run->job->data);
}

static void tell_sampling_progress(Run *run)
{
    const VpProfile *draft = draft_of(run);
    if (!run->sampling_since && vp_profile_get_info(draft, "start_ns"))
        run->sampling_since = g_get_monotonic_time();
    tell_progress(run,
                  run->sampling_since                       ? VP_RECORD_SAMPLING
                  : vp_profile_has_notice(draft, "waiting") ? VP_RECORD_WAITING
                                                            : VP_RECORD_STARTING,
                  -1, NULL);
}

/* A robot that goes on talking is never given up as silent. */
static gboolean check_overdue(const Run *run, GError **error)
{
    double patience_s = run->job->patience_s > 0 ? run->job->patience_s : USUAL_PATIENCE_S;
    double duration_s = run->job->request.duration_s;
    gint64 now = g_get_monotonic_time();
    gboolean past_stop =
        run->stopped_at && (double)(now - run->stopped_at) / G_USEC_PER_SEC > patience_s;
    gboolean past_duration =
        run->sampling_since && duration_s > 0 &&
        (double)(now - run->sampling_since) / G_USEC_PER_SEC > duration_s + patience_s;
    if (!past_stop && !past_duration)
        return TRUE;
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                "The robot had not finished %g s after %s. If it or its link is overloaded, record "
                "at a lower rate.",
                patience_s, past_stop ? "Stop" : "the duration was over");
    return FALSE;
}

/* Saving makes a copy, which needs the other half. */
static guint64 choose_max_size(const Run *run)
{
    guint64 half_of_disk = vp_spool_free_space(run->spool) / 2;
    return MIN(run->job->max_size ? run->job->max_size : USUAL_MAX_SIZE, half_of_disk);
}

/* Fails with the reason why the recording did not reach its end. */
static gboolean receive(Run *run, VpRecordSession *session, guint64 *link_bytes, GError **error)
{
    VpPump *pump = vp_pump_start(session, run->spool, choose_max_size(run));
    g_autoptr(VpSkeletonSieve) sieve = vp_skeleton_sieve_new();
    gboolean good = TRUE;
    for (gboolean ended = FALSE; good && !ended;) {
        ended = vp_pump_wait(pump, POLL_US);
        if (!run->stopped_at && (g_cancellable_is_cancelled(run->job->stop) ||
                                 (!ended && !has_memory(run, &run->stop_gauge, MEMORY_TO_STOP, NULL,
                                                        &run->shortage)))) {
            vp_record_session_stop(session);
            run->stopped_at = g_get_monotonic_time();
        }
        good = catch_up_with_pump(run, pump, sieve, error) &&
               (ended || check_overdue(run, error)) &&
               !g_cancellable_set_error_if_cancelled(run->cancellable, error);
        tell_sampling_progress(run);
        /* How a command ended is told after its last words. */
        pass_text_on(run, pump);
        tell_notices(run);
        if (!ended)
            take_snapshot_if_due(run);
    }
    g_autoptr(GError) failure = NULL;
    vp_pump_finish(pump, link_bytes, &failure);
    if (!good && !run->unusable && !g_cancellable_is_cancelled(run->cancellable))
        catch_up(run, NULL);
    tell_notices(run);
    /* Readers stop at such a chunk, and would miss the notices and names that we add. */
    if (run->unusable) {
        vp_spool_truncate(run->spool, run->read_size);
        read_again(run, run->cancellable);
    }
    if (!good || vp_vprof_reader_has_ended(run->reader))
        return good;

    g_autofree char *said = g_strstrip(g_utf8_make_valid(run->first_text->str, -1));
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    else if (*said && !run->sampling_since)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "The recorder did not start: %s", said);
    else
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED,
                            "The recorder ended without a word; the robot may have killed it for "
                            "want of memory.");
    return FALSE;
}

static const VpNotice *first_error(const VpProfile *draft)
{
    for (guint32 i = 0; i < draft->notices.len; i++)
        if (draft->notices.at[i].level == VP_NOTICE_ERROR)
            return &draft->notices.at[i];
    return NULL;
}

static void fail_as_stopped(GError **error)
{
    g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_CANCELLED, "Stopped before sampling began.");
}

static void cancel_too(GCancellable *cause, gpointer cancellable)
{
    g_cancellable_cancel(cancellable);
}

/* Deploying can stall on a poor link, and until it is done Stop has no recorder to tell. */
static VpRecordSession *start_recorder(const Run *run, GError **error)
{
    g_autoptr(GCancellable) either = g_cancellable_new();
    GCancellable *causes[] = {run->job->stop, run->cancellable};
    gulong handlers[G_N_ELEMENTS(causes)] = {0};
    for (guint i = 0; i < G_N_ELEMENTS(causes); i++)
        if (causes[i])
            handlers[i] = g_cancellable_connect(causes[i], G_CALLBACK(cancel_too), either, NULL);
    VpRecordSession *session =
        vp_robot_record(run->robot, &run->job->request, VP_NO_DEADLINE, either, error);
    for (guint i = 0; i < G_N_ELEMENTS(causes); i++)
        g_cancellable_disconnect(causes[i], handlers[i]);
    if (!session && g_cancellable_is_cancelled(either)) {
        g_clear_error(error);
        fail_as_stopped(error);
    }
    return session;
}

/* Fails only where there is no sample to keep. */
static gboolean sample(Run *run, GError **error)
{
    tell_progress(run, VP_RECORD_STARTING, -1, NULL);
    g_autoptr(VpRecordSession) session = start_recorder(run, error);
    if (!session)
        return FALSE;
    guint64 link_bytes = 0;
    g_autoptr(GError) failure = NULL;
    if (receive(run, session, &link_bytes, &failure))
        run->session = g_steal_pointer(&session);
    if (!failure)
        failure = g_steal_pointer(&run->shortage);

    const VpProfile *draft = draft_of(run);
    const VpNotice *refusal = first_error(draft);
    if (!draft->samples.len && refusal) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED, refusal->message);
        return FALSE;
    }
    if (!draft->samples.len && failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    if (!run->sampling_since && !draft->samples.len) {
        fail_as_stopped(error);
        return FALSE;
    }

    g_auto(VpVprofWriter) writer = {0};
    g_autofree char *byte_count = g_strdup_printf("%" G_GUINT64_FORMAT, link_bytes);
    write_facts(run, &writer);
    vp_vprof_write_info(&writer, "link_bytes", byte_count);
    add_chunks(run, &writer);
    if (failure)
        warn(run, "cut-short", "The recording was cut short, and holds what had arrived. %s%s",
             run->job->request.command ? "The launched command is ended with it. " : "",
             failure->message);
    else if (!draft->samples.len)
        warn(run, "no-samples",
             "There are no samples: the target did not run. Record for longer, or record where it "
             "waits (--off-cpu).");
    return TRUE;
}

static void on_pull_progress(double fraction, const char *name, gpointer run)
{
    tell_progress(run, VP_RECORD_COLLECTING, fraction, name);
}

static void on_binary_arrived(guint32 binary, gpointer data)
{
    Run *run = data;
    vp_namer_search_again(vp_resolver_namer(vp_vprof_reader_resolver(run->reader), binary));
    take_snapshot_if_due(run);
}

static void on_pull_failed(const char *message, gpointer run)
{
    warn(run, "not-collected", "%s", message);
}

/* Finishing walks with new binaries can reach further ones, hence the rounds. */
static void collect(Run *run)
{
    const VpProgress progress = {on_pull_progress, run};
    const VpBinaryPullerWatcher watcher = {&progress, on_binary_arrived, on_pull_failed, run};
    g_autoptr(VpBinaryPuller) puller =
        vp_binary_puller_new(run->robot, run->finder, &watcher, run->cancellable);
    if (run->session)
        vp_binary_puller_use_held_files(puller);
    do {
        g_autoptr(VpProfile) profile = vp_profile_ref(run->profile);
        if (!vp_binary_puller_pull_missing(puller, profile))
            return;
        read_again(run, run->cancellable);
    } while (take_snapshot(run));
}

static void lay_out_binaries(Run *run)
{
    g_autoptr(VpSelection) selection = vp_selection_new_all(run->profile);
    g_autoptr(GError) failure = NULL;
    VpSymfsResult result;
    if (!vp_perf_symfs_write(selection, run->job->binary_cache, &result, run->cancellable,
                             &failure))
        warn(run, "binary-cache", "The binary cache is incomplete. %s", failure->message);
}

/* The window goes on with the last snapshot, which must know the sources as the file does. */
static void learn_sources(Run *run, GBytes *appendix)
{
    struct vp_reader stream =
        vp_reader_make(g_bytes_get_data(appendix, NULL), g_bytes_get_size(appendix));
    for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, NULL);)
        if (chunk.type == VP_CHUNK_SOURCES)
            vp_vprof_reader_take(run->reader, &chunk, NULL);
    if (draft_of(run)->source_stamps.len)
        take_snapshot(run);
}

static VpDocument *conclude(Run *run, GError **error)
{
    gboolean stale = !run->profile || run->profile->notices.len != draft_of(run)->notices.len;
    if (g_cancellable_is_cancelled(run->cancellable) || (stale && !take_snapshot(run))) {
        read_again(run, NULL);
        take_snapshot(run);
    }
    g_autoptr(GBytes) appendix = vp_vprof_reader_appendix(run->reader, run->profile);
    gboolean named = vp_spool_append(run->spool, g_bytes_get_data(appendix, NULL),
                                     g_bytes_get_size(appendix), NULL);
    if (run->job->snapshot)
        learn_sources(run, appendix);
    return vp_document_new_recorded(g_steal_pointer(&run->spool), run->profile, named,
                                    run->job->symbol_folders, error);
}

VpDocument *vp_record_job_run(const VpRecordJob *job, VpRobot *robot, GCancellable *cancellable,
                              GError **error)
{
    g_auto(Run) run = {
        .job = job,
        .robot = robot,
        .cancellable = cancellable,
        .finder = vp_finder_new(job->symbol_folders),
        .unstored = g_byte_array_new(),
        .first_text = g_string_new(NULL),
    };
    run.reader = vp_vprof_reader_new(run.finder, cancellable);
    if (!begin_spool(&run, error) || !sample(&run, error))
        return NULL;
    if (take_snapshot(&run)) {
        if (!job->no_collect)
            collect(&run);
        g_clear_pointer(&run.session, vp_record_session_free);
        if (job->binary_cache)
            lay_out_binaries(&run);
    }
    return conclude(&run, error);
}
