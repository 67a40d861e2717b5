#include "vp-sampling.h"

#define USUAL_MAX_SIZE (G_GUINT64_CONSTANT(8) << 30)

enum {
    /* Enough for the recorder's largest backlog on ARM to cross a poor link. */
    USUAL_PATIENCE_S = 30,
    POLL_US = 50 * 1000,
    MAX_QUOTED_TEXT = 500,
};

typedef struct {
    VpIntake *intake;
    const VpRecordJob *job;
    gint64 sampling_since;
    gint64 stopped_at;
    GString *first_text; /* that came outside chunks */
} Run;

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

static void tell_progress(Run *run)
{
    const VpProfile *draft = vp_intake_draft(run->intake);
    if (!run->sampling_since && vp_profile_get_info(draft, "start_ns"))
        run->sampling_since = g_get_monotonic_time();
    VpRecordProgress progress = {VP_RECORD_STARTING, -1, .samples = draft->samples.len};
    if (run->sampling_since) {
        double wanted_s = run->job->request.duration_s;
        progress.phase = VP_RECORD_SAMPLING;
        progress.seconds = (double)(g_get_monotonic_time() - run->sampling_since) / G_USEC_PER_SEC;
        if (wanted_s > 0) {
            progress.seconds = MIN(progress.seconds, wanted_s);
            progress.fraction = progress.seconds / wanted_s;
        }
    } else if (vp_profile_has_notice(draft, "waiting")) {
        progress.phase = VP_RECORD_WAITING;
    }
    if (run->job->progress)
        run->job->progress(&progress, run->job->data);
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
    guint64 half_of_disk = vp_spool_free_space(run->intake->spool) / 2;
    return MIN(run->job->max_size ? run->job->max_size : USUAL_MAX_SIZE, half_of_disk);
}

/* Fails with the reason why the recording did not reach its end. `shortage` is of memory, for which
 * sampling was stopped. */
static gboolean receive(Run *run, VpRecordSession *session, guint64 *link_bytes, GError **shortage,
                        GError **error)
{
    VpPump *pump = vp_pump_start(session, run->intake->spool, choose_max_size(run));
    g_autoptr(VpSkeletonSieve) sieve = vp_skeleton_sieve_new();
    gboolean good = TRUE;
    for (gboolean ended = FALSE; good && !ended;) {
        ended = vp_pump_wait(pump, POLL_US);
        if (!run->stopped_at && (g_cancellable_is_cancelled(run->job->stop) ||
                                 (!ended && !vp_intake_has_memory(run->intake, shortage)))) {
            vp_record_session_stop(session);
            run->stopped_at = g_get_monotonic_time();
        }
        good = vp_intake_catch_up(run->intake, pump, sieve, error) &&
               (ended || check_overdue(run, error)) &&
               !g_cancellable_set_error_if_cancelled(run->intake->cancellable, error);
        tell_progress(run);
        /* How a command ended is told after its last words. */
        pass_text_on(run, pump);
        vp_intake_tell_notices(run->intake);
        if (!ended)
            vp_intake_show_if_due(run->intake);
    }
    g_autoptr(GError) failure = NULL;
    vp_pump_finish(pump, link_bytes, &failure);
    vp_intake_seal(run->intake);
    if (!good || vp_vprof_reader_has_ended(run->intake->reader))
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
    GCancellable *causes[] = {run->job->stop, run->intake->cancellable};
    gulong handlers[G_N_ELEMENTS(causes)] = {0};
    for (guint i = 0; i < G_N_ELEMENTS(causes); i++)
        if (causes[i])
            handlers[i] = g_cancellable_connect(causes[i], G_CALLBACK(cancel_too), either, NULL);
    VpRecordSession *session =
        vp_robot_record(run->intake->robot, &run->job->request, VP_NO_DEADLINE, either, error);
    for (guint i = 0; i < G_N_ELEMENTS(causes); i++)
        g_cancellable_disconnect(causes[i], handlers[i]);
    if (!session && g_cancellable_is_cancelled(either)) {
        g_clear_error(error);
        fail_as_stopped(error);
    }
    return session;
}

gboolean vp_sampling_run(VpIntake *intake, VpRecordSession **ended, GError **error)
{
    g_autoptr(GString) first_text = g_string_new(NULL);
    Run run = {intake, intake->job, .first_text = first_text};
    tell_progress(&run);
    g_autoptr(VpRecordSession) session = start_recorder(&run, error);
    if (!session)
        return FALSE;
    guint64 link_bytes = 0;
    g_autoptr(GError) failure = NULL, shortage = NULL;
    if (receive(&run, session, &link_bytes, &shortage, &failure))
        *ended = g_steal_pointer(&session);
    if (!failure)
        failure = g_steal_pointer(&shortage);

    const VpProfile *draft = vp_intake_draft(intake);
    const VpNotice *refusal = first_error(draft);
    if (!draft->samples.len && (refusal || failure || !run.sampling_since)) {
        if (refusal)
            g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED, refusal->message);
        else if (failure)
            g_propagate_error(error, g_steal_pointer(&failure));
        else
            fail_as_stopped(error);
        return FALSE;
    }

    vp_intake_add_facts(intake, link_bytes);
    if (failure)
        vp_intake_warn(intake, "cut-short",
                       "The recording was cut short, and holds what had arrived. %s%s",
                       run.job->request.command ? "The launched command is ended with it. " : "",
                       failure->message);
    else if (!draft->samples.len)
        vp_intake_warn(
            intake, "no-samples",
            "There are no samples: the target ran too little. Record for longer, or record where "
            "it waits (--off-cpu).");
    return TRUE;
}
