#include "vp-record-job.h"

#include "vp-binary-puller.h"
#include "vp-document-private.h"
#include "vp-perf-symfs.h"
#include "vp-sampling.h"

static void on_pull_progress(double fraction, const char *name, gpointer data)
{
    const VpIntake *intake = data;
    double seconds = (double)(intake->profile->end_ns - intake->profile->start_ns) / 1e9;
    VpRecordProgress progress = {VP_RECORD_COLLECTING, fraction, seconds,
                                 vp_intake_draft(intake)->samples.len, name};
    if (intake->job->progress)
        intake->job->progress(&progress, intake->job->data);
}

static void on_binary_arrived(guint32 binary, gpointer data)
{
    VpIntake *intake = data;
    vp_namer_search_again(vp_resolver_namer(vp_vprof_reader_resolver(intake->reader), binary));
    vp_intake_show_if_due(intake);
}

static void on_pull_failed(const char *message, gpointer intake)
{
    vp_intake_warn(intake, "not-collected", "%s", message);
}

static const VpProfile *walk_again(gpointer data)
{
    VpIntake *intake = data;
    if (!vp_vprof_reader_use_new_files(intake->reader))
        vp_intake_read_again(intake, intake->cancellable);
    return vp_intake_take_snapshot(intake, FALSE) ? intake->profile : NULL;
}

static void lay_out_binaries(VpIntake *intake)
{
    g_autoptr(VpSelection) selection = vp_selection_new_all(intake->profile);
    g_autoptr(GError) failure = NULL;
    VpSymfsResult result;
    if (!vp_perf_symfs_write(selection, intake->job->binary_cache, FALSE, &result,
                             intake->cancellable, &failure))
        vp_intake_warn(intake, "binary-cache", "The binary cache is incomplete. %s",
                       failure->message);
}

/* The window goes on with the last snapshot, which must know the sources as the file does. */
static void learn_sources(VpIntake *intake, GBytes *appendix)
{
    struct vp_reader stream = vp_vprof_reader_of(appendix);
    for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, NULL);)
        if (chunk.type == VP_CHUNK_SOURCES)
            vp_vprof_reader_take(intake->reader, &chunk, NULL);
    if (vp_intake_draft(intake)->source_stamps.len)
        vp_intake_take_snapshot(intake, FALSE);
}

static VpDocument *conclude(VpIntake *intake, GError **error)
{
    gboolean stale =
        !intake->profile || intake->profile->notices.len != vp_intake_draft(intake)->notices.len;
    if (g_cancellable_is_cancelled(intake->cancellable) ||
        (stale && !vp_intake_take_snapshot(intake, FALSE))) {
        vp_intake_read_again(intake, NULL);
        vp_intake_take_snapshot(intake, FALSE);
    }
    g_autoptr(GBytes) appendix = vp_vprof_reader_appendix(intake->reader, intake->profile);
    gboolean named = vp_spool_append(intake->spool, g_bytes_get_data(appendix, NULL),
                                     g_bytes_get_size(appendix), NULL);
    g_debug("Named the recording, in %s", vp_spool_path(intake->spool));
    if (intake->job->snapshot)
        learn_sources(intake, appendix);
    return vp_document_new_recorded(g_steal_pointer(&intake->spool), intake->profile, named,
                                    intake->job->symbol_folders, error);
}

VpDocument *vp_record_job_run(const VpRecordJob *job, VpRobot *robot, GCancellable *cancellable,
                              GError **error)
{
    g_auto(VpIntake) intake = {job, robot, cancellable};
    g_autoptr(VpRecordSession) session = NULL;
    if (!vp_intake_open(&intake, error) || !vp_sampling_run(&intake, &session, error))
        return NULL;
    if (vp_intake_take_snapshot(&intake, FALSE)) {
        VpPulling how = {robot,
                         intake.finder,
                         cancellable,
                         session != NULL,
                         &(VpProgress){on_pull_progress, &intake},
                         on_binary_arrived,
                         on_pull_failed,
                         walk_again,
                         &intake};
        if (!job->no_collect)
            vp_pull_binaries(&how, intake.profile);
        g_clear_pointer(&session, vp_record_session_free);
        if (job->binary_cache)
            lay_out_binaries(&intake);
    }
    return conclude(&intake, error);
}
