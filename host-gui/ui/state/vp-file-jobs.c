#include "vp-file-jobs.h"

#include "vp-activity.h"
#include "vp-deadline.h"
#include "vp-fetch.h"
#include "vp-inputs.h"
#include "vp-perf-viewers.h"
#include "vp-settings.h"

#include <glib/gstdio.h>

enum {
    RECENT_FILES = 8
};

/* The folder beside a perf.data has its name and this. */
#define SYMFS_ENDING ".symfs"

typedef struct {
    char *path;
    GStrv folders;
    VpOpenPurpose purpose;
    VpRecording *recording;
    VpDocument *document;
    VpRobot *robot;
    guint fetched;
} DocumentJob;

static void document_job_free(gpointer data)
{
    DocumentJob *job = data;
    g_free(job->path);
    g_strfreev(job->folders);
    g_clear_object(&job->recording);
    g_clear_pointer(&job->document, vp_document_free);
    g_clear_pointer(&job->robot, vp_robot_unref);
    g_free(job);
}

static void start(VpWorkbench *workbench, const VpActivityKind *kind, gpointer job,
                  const char *verb, const char *path)
{
    g_autofree char *name = g_filename_display_basename(path);
    g_autofree char *text = g_strdup_printf("%s %s", verb, name);
    vp_activity_start(vp_workbench_get_activities(workbench), kind, workbench, job, text);
}

static gboolean report_failure(VpWorkbench *workbench, const GError *error)
{
    if (error && !g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        vp_workbench_tell(workbench, VP_NOTICE_ERROR, "%s", error->message);
    return error != NULL;
}

static void report_success(VpWorkbench *workbench, const char *verb, const char *path)
{
    g_autofree char *name = g_filename_display_basename(path);
    vp_workbench_tell(workbench, VP_NOTICE_INFO, "%s %s", verb, name);
}

static void remember_file(VpWorkbench *workbench, const char *path)
{
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        vp_settings_prepend(vp_workbench_get_settings(workbench), "recent-files", path,
                            RECENT_FILES);
}

static void report_fraction(double fraction, const char *awaited, gpointer activity)
{
    vp_activity_report(activity, fraction, NULL);
}

static void read_document(gpointer data, VpActivity *activity, GError **error)
{
    DocumentJob *job = data;
    GCancellable *cancellable = vp_activity_get_cancellable(activity);
    VpProgress progress = {report_fraction, activity};
    VpOpenOptions options = {(const char *const *)job->folders, .progress = &progress};
    if (job->robot)
        vp_fetch_binaries(job->document, job->robot, 0, &options, &job->fetched, cancellable,
                          error);
    else if (job->document)
        vp_document_reload(job->document, &options, cancellable, error);
    else
        job->document = vp_document_open(job->path, &options, cancellable, error);
}

static void present(VpWorkbench *workbench, VpRecording *recording, VpOpenPurpose purpose)
{
    if (purpose == VP_OPEN_AS_BASELINE && vp_workbench_get_current(workbench))
        vp_workbench_set_baseline(workbench, recording);
    else
        vp_workbench_set_current(workbench, recording);
}

/* The file may have been written anew, so what was read from it before gives way. */
static void close_earlier_reading(VpWorkbench *workbench, const char *path)
{
    GListModel *recordings = vp_workbench_get_recordings(workbench);
    for (guint i = 0; i < g_list_model_get_n_items(recordings); i++) {
        g_autoptr(VpRecording) recording = g_list_model_get_item(recordings, i);
        if (g_strcmp0(vp_recording_get_path(recording), path) == 0 &&
            !vp_recording_is_unsaved(recording)) {
            vp_file_close(workbench, recording);
            return;
        }
    }
}

static gboolean is_left_behind(const char *path)
{
    g_auto(GStrv) paths = vp_document_list_recoverable();
    return g_strv_contains((const char *const *)paths, path);
}

void vp_file_discard(VpWorkbench *workbench, const char *path)
{
    if (is_left_behind(path) && g_unlink(path) != 0)
        vp_workbench_tell(workbench, VP_NOTICE_ERROR, "Cannot delete %s: %s.", path,
                          g_strerror(errno));
}

static void opened(gpointer workbench, gpointer data, const GError *error)
{
    DocumentJob *job = data;
    if (error && !g_file_test(job->path, G_FILE_TEST_EXISTS))
        vp_settings_remove(vp_workbench_get_settings(workbench), "recent-files", job->path);
    if (error && !g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED) &&
        !g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOMEM) && is_left_behind(job->path))
        vp_workbench_tell_recovery_failed(workbench, job->path);
    if (report_failure(workbench, error))
        return;

    const char *target = vp_profile_get_info(vp_document_get_profile(job->document), "target");
    g_autofree char *title =
        g_strdup_printf("%s %s", vp_document_is_unsaved(job->document) ? "Recovered" : "Piped",
                        target ? target : "recording");
    g_autoptr(VpRecording) recording = vp_recording_new(title);
    vp_recording_give_document(recording, g_steal_pointer(&job->document));
    vp_recording_set_named_from(recording, (const char *const *)job->folders);
    if (!vp_recording_is_unsaved(recording))
        remember_file(workbench, job->path);
    if (job->purpose == VP_OPEN_TO_SHOW)
        close_earlier_reading(workbench, job->path);
    vp_workbench_add(workbench, recording);
    present(workbench, recording, job->purpose);
}

void vp_file_open(VpWorkbench *workbench, const char *path, VpOpenPurpose purpose)
{
    static const VpActivityKind kind = {read_document, opened, document_job_free};
    DocumentJob *job = g_new0(DocumentJob, 1);
    job->path = g_str_equal(path, "-") ? g_strdup(path) : g_canonicalize_filename(path, NULL);
    job->folders = vp_workbench_list_folders(workbench, VP_FOLDERS_SYMBOLS);
    job->purpose = purpose;
    start(workbench, &kind, job, "Opening", path);
}

static DocumentJob *borrow_document(VpWorkbench *workbench, VpRecording *recording)
{
    DocumentJob *job = g_new0(DocumentJob, 1);
    job->recording = g_object_ref(recording);
    job->document = vp_recording_take_document(recording);
    vp_workbench_refresh(workbench, recording);
    return job;
}

static void return_document(VpWorkbench *workbench, DocumentJob *job)
{
    vp_recording_give_document(job->recording, g_steal_pointer(&job->document));
    vp_workbench_refresh(workbench, job->recording);
}

static void renamed(gpointer workbench, gpointer data, const GError *error)
{
    report_failure(workbench, error);
    return_document(workbench, data);
}

static void update_names(VpWorkbench *workbench, VpRecording *recording)
{
    static const VpActivityKind kind = {read_document, renamed, document_job_free};
    if (!recording || vp_recording_is_busy(recording))
        return;
    g_auto(GStrv) folders = vp_workbench_list_folders(workbench, VP_FOLDERS_SYMBOLS);
    if (vp_recording_was_named_from(recording, (const char *const *)folders))
        return;
    vp_recording_set_named_from(recording, (const char *const *)folders);
    DocumentJob *job = borrow_document(workbench, recording);
    job->folders = g_steal_pointer(&folders);
    start(workbench, &kind, job, "Looking for the symbols of", vp_recording_get_title(recording));
}

void vp_file_update_names(VpWorkbench *workbench)
{
    update_names(workbench, vp_workbench_get_current(workbench));
    update_names(workbench, vp_workbench_get_baseline(workbench));
}

static void fetched(gpointer workbench, gpointer data, const GError *error)
{
    DocumentJob *job = data;
    g_autofree char *outcome = vp_fetch_describe(job->fetched);
    if (!report_failure(workbench, error))
        vp_workbench_tell(workbench, VP_NOTICE_INFO, "%s", outcome);
    return_document(workbench, job);
}

void vp_file_fetch_binaries(VpWorkbench *workbench, VpRobot *robot)
{
    static const VpActivityKind kind = {read_document, fetched, document_job_free};
    VpRecording *recording = vp_workbench_get_current(workbench);
    if (!robot || !recording || vp_recording_is_busy(recording)) {
        vp_workbench_tell(workbench, VP_NOTICE_ERROR,
                          "To fetch binaries, open a finished recording and connect to its robot.");
        return;
    }
    DocumentJob *job = borrow_document(workbench, recording);
    job->folders = vp_workbench_list_folders(workbench, VP_FOLDERS_SYMBOLS);
    job->robot = vp_robot_ref(robot);
    start(workbench, &kind, job, "Fetching the binaries of", vp_recording_get_title(recording));
}

static void write_document(gpointer data, VpActivity *activity, GError **error)
{
    DocumentJob *job = data;
    VpProgress progress = {report_fraction, activity};
    vp_document_save(job->document, job->path, &progress, vp_activity_get_cancellable(activity),
                     error);
}

static void saved(gpointer workbench, gpointer data, const GError *error)
{
    DocumentJob *job = data;
    return_document(workbench, job);
    if (report_failure(workbench, error))
        return;
    remember_file(workbench, job->path);
    report_success(workbench, "Saved", job->path);
}

void vp_file_save(VpWorkbench *workbench, VpRecording *recording, const char *path)
{
    static const VpActivityKind kind = {write_document, saved, document_job_free, TRUE};
    if (vp_recording_is_busy(recording)) {
        vp_workbench_tell(workbench, VP_NOTICE_ERROR,
                          "%s is busy and was not saved. Save it again.",
                          vp_recording_get_title(recording));
        return;
    }
    DocumentJob *job = borrow_document(workbench, recording);
    job->path = g_strdup(path);
    start(workbench, &kind, job, "Saving", path);
}

void vp_file_close(VpWorkbench *workbench, VpRecording *recording)
{
    g_autoptr(VpDocument) document = vp_recording_take_document(recording);
    if (!document)
        return;
    vp_document_discard(document);
    vp_workbench_remove(workbench, recording);
}

typedef struct {
    char *path;
    const VpExportFormat *format;
    GAsyncQueue *whole; /* gets the profile */
    VpFilter *filter;
    VpPictureOptions picture; /* points at the three below */
    char *search;
    VpCallTree *zoom_tree;
    VpDiff *diff;
    VpPerfViewers *viewers; /* once a perf.data is written */
} ExportJob;

static void export_job_free(gpointer data)
{
    ExportJob *job = data;
    g_free(job->path);
    g_async_queue_unref(job->whole);
    vp_filter_free(job->filter);
    g_free(job->search);
    g_clear_pointer(&job->zoom_tree, vp_call_tree_unref);
    g_clear_pointer(&job->diff, vp_diff_unref);
    g_clear_pointer(&job->viewers, vp_perf_viewers_free);
    g_free(job);
}

static void write_export(gpointer data, VpActivity *activity, GError **error)
{
    ExportJob *job = data;
    GCancellable *cancellable = vp_activity_get_cancellable(activity);
    g_autoptr(VpProfile) profile = vp_deadline_pop(job->whole, VP_NO_DEADLINE, cancellable, error);
    if (!profile)
        return;
    g_autoptr(VpSelection) selection = vp_selection_new(profile, job->filter);
    VpProgress progress = {report_fraction, activity};
    if (vp_export(selection, job->format, &job->picture, job->path, &progress, cancellable,
                  error) &&
        job->format == vp_export_format_for_name("perf") &&
        g_file_test(job->path, G_FILE_TEST_IS_REGULAR)) {
        g_autofree char *folder = g_strconcat(job->path, SYMFS_ENDING, NULL);
        job->viewers = vp_perf_viewers_new(selection, job->path, folder, cancellable, error);
    }
}

static void offer_viewers(VpWorkbench *workbench, const ExportJob *job)
{
    if (job->viewers->warning)
        vp_workbench_tell(workbench, VP_NOTICE_WARNING, "%s", job->viewers->warning);
    g_autofree char *name = g_filename_display_basename(job->path);
    g_autofree char *text = g_strdup_printf("Exported %s, with its binaries in %s" SYMFS_ENDING
                                            ". This opens it in Hotspot and perf:",
                                            name, name);
    g_autofree char *command = vp_perf_viewers_join(job->viewers);
    vp_workbench_offer_command(workbench, text, command);
}

static void exported(gpointer workbench, gpointer data, const GError *error)
{
    ExportJob *job = data;
    if (job->viewers)
        offer_viewers(workbench, job);
    else if (!report_failure(workbench, error))
        report_success(workbench, "Exported", job->path);
}

/* The file chooser has asked whether to replace a file, but not said that it is the original. */
static gboolean spare_open_recordings(VpWorkbench *workbench, const char *path)
{
    GListModel *recordings = vp_workbench_get_recordings(workbench);
    for (guint i = 0; i < g_list_model_get_n_items(recordings); i++) {
        g_autoptr(VpRecording) recording = g_list_model_get_item(recordings, i);
        const char *own_path = vp_recording_get_path(recording);
        if (own_path && vp_is_same_file(own_path, path)) {
            vp_workbench_tell(workbench, VP_NOTICE_ERROR,
                              "Will not write over %s: it is open. Choose another name.",
                              vp_recording_get_title(recording));
            return FALSE;
        }
    }
    return TRUE;
}

void vp_file_export(VpWorkbench *workbench, const VpExportFormat *format,
                    const VpPictureOptions *picture, const char *path)
{
    static const VpActivityKind kind = {write_export, exported, export_job_free, TRUE};
    const VpSelection *selection = vp_workbench_get_selection(workbench);
    if (!selection || !spare_open_recordings(workbench, path))
        return;
    ExportJob *job = g_new0(ExportJob, 1);
    job->path = g_strdup(path);
    job->format = format;
    job->whole = vp_recording_ask_for_whole(vp_workbench_get_current(workbench));
    job->filter = vp_filter_copy(vp_workbench_get_filter(workbench));
    if (vp_export_format_events(format, selection->profile) == VP_ALL_EVENTS)
        job->filter->event = VP_ALL_EVENTS;
    job->filter->hides_idle &= vp_export_format_is_picture(format);
    job->picture = *picture;
    job->picture.search = job->search = g_strdup(picture->search);
    if (picture->zoom_tree)
        job->zoom_tree = vp_call_tree_ref(picture->zoom_tree);
    if (picture->diff)
        job->diff = vp_diff_ref(picture->diff);
    start(workbench, &kind, job, "Exporting", path);
}
