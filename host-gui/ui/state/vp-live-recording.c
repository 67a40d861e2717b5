#include "vp-live-recording.h"

#include "vp-activity.h"
#include "vp-command-text.h"
#include "vp-record-job.h"
#include "vp-signal.h"
#include "vp-text.h"

struct _VpLiveRecording {
    GObject parent;
    VpWorkbench *workbench;
    VpRecording *recording;
    gboolean sampled;

    /* For the job's thread while it runs. */
    VpRobot *robot;
    VpRecordPlan *plan;
    GStrv folders;
    GCancellable *stop;
    VpActivity *activity;
    VpRecordPhase phase;
    VpDocument *document;
    gboolean may_thin; /* atomic */

    GMutex lock; /* for what the command has printed, until the main thread takes it */
    GString *output;
    gboolean output_has_gap, output_is_posted;
};

G_DEFINE_FINAL_TYPE(VpLiveRecording, vp_live_recording, G_TYPE_OBJECT)

/* From the job's thread to the main one. Without a profile or a notice, sampling has ended. */
typedef struct {
    VpLiveRecording *live;
    VpProfile *profile;
    enum vp_notice_level level;
    char *notice;
} News;

static void news_free(gpointer data)
{
    News *news = data;
    g_object_unref(news->live);
    g_clear_pointer(&news->profile, vp_profile_unref);
    g_free(news->notice);
    g_free(news);
}

static gboolean deliver(gpointer data)
{
    News *news = data;
    VpLiveRecording *self = news->live;
    if (news->notice) {
        vp_workbench_tell(self->workbench, news->level, "%s", news->notice);
    } else if (news->profile) {
        vp_recording_set_profile(self->recording, news->profile);
        vp_workbench_refresh(self->workbench, self->recording);
    } else {
        self->sampled = TRUE;
        g_signal_emit_by_name(self, "sampled");
    }
    return G_SOURCE_REMOVE;
}

/* At the priority of the job's own ending, so that none arrives after that. */
static void post(VpLiveRecording *self, News news)
{
    news.live = g_object_ref(self);
    g_idle_add_full(G_PRIORITY_DEFAULT, deliver, g_memdup2(&news, sizeof news), news_free);
}

static char *describe_progress(VpLiveRecording *self, const VpRecordProgress *progress)
{
    g_autofree char *samples = vp_text_count(progress->samples);
    switch (progress->phase) {
    case VP_RECORD_STARTING:
        return g_strdup("Starting the recorder");
    case VP_RECORD_WAITING:
        return g_strdup_printf("Waiting for %s to start", self->plan->subject);
    case VP_RECORD_SAMPLING:
        return g_strdup_printf("Recording %s: %.0f s, %s samples", self->plan->subject,
                               progress->seconds, samples);
    default:
        return g_strdup_printf("Fetching %s for its names", progress->detail ?: "a binary");
    }
}

static void on_progress(const VpRecordProgress *progress, gpointer data)
{
    VpLiveRecording *self = data;
    g_autofree char *raw = describe_progress(self, progress);
    g_autofree char *text = vp_text_printable(raw);
    vp_activity_report(self->activity, progress->fraction, text);
    if (progress->phase == VP_RECORD_COLLECTING && self->phase != VP_RECORD_COLLECTING)
        post(self, (News){0});
    self->phase = progress->phase;
}

/* Lesser notices wait in the trust report. */
static void on_notice(const VpNotice *notice, gpointer self)
{
    if (notice->level != VP_NOTICE_INFO)
        post(self, (News){.level = notice->level, .notice = g_strdup(notice->message)});
}

static void on_snapshot(const VpProfile *profile, gpointer self)
{
    post(self, (News){.profile = vp_profile_ref(profile)});
}

/* A range, a zone, ticks, a moment, a comparison's noise and an export go by each sample's own
 * time. */
static void choose_detail(VpLiveRecording *self)
{
    const VpFilter *filter = vp_recording_get_filter(self->recording);
    gboolean needs_times =
        filter->from_ns || filter->to_ns != G_MAXUINT64 || filter->zone ||
        filter->ticks != VP_TICKS_ANY || vp_workbench_get_moment(self->workbench) ||
        vp_workbench_get_baseline(self->workbench) || vp_recording_is_wanted_whole(self->recording);
    g_atomic_int_set(&self->may_thin, !needs_times);
}

static void tell_output(VpLiveRecording *self, VpCommandTextFlags flags)
{
    g_mutex_lock(&self->lock);
    g_autofree char *text = vp_command_text_take(self->output, flags);
    gboolean after_gap = self->output_has_gap;
    self->output_has_gap = self->output_is_posted = FALSE;
    g_mutex_unlock(&self->lock);
    if (*text)
        g_signal_emit_by_name(self, "printed", text, after_gap);
}

static gboolean deliver_output(gpointer self)
{
    tell_output(self, VP_COMMAND_TEXT_PLAIN);
    return G_SOURCE_REMOVE;
}

static void on_output(GBytes *text, gpointer data)
{
    VpLiveRecording *self = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    GString *output = self->output;
    g_string_append_len(output, g_bytes_get_data(text, NULL), (gssize)g_bytes_get_size(text));
    if (output->len > VP_LIVE_RECORDING_OUTPUT_KEPT) {
        const char *kept = output->str + output->len - VP_LIVE_RECORDING_OUTPUT_KEPT;
        const char *line_end = memchr(kept, '\n', VP_LIVE_RECORDING_OUTPUT_KEPT / 2);
        g_string_erase(output, 0, (line_end ? line_end + 1 : kept) - output->str);
        self->output_has_gap = TRUE;
    }
    if (!self->output_is_posted)
        g_idle_add_full(G_PRIORITY_DEFAULT, deliver_output, g_object_ref(self), g_object_unref);
    self->output_is_posted = TRUE;
}

static void record(gpointer data, VpActivity *activity, GError **error)
{
    VpLiveRecording *self = data;
    self->activity = activity;
    VpRecordJob job = {
        .request = self->plan->request,
        .symbol_folders = (const char *const *)self->folders,
        .stop = self->stop,
        .may_thin = &self->may_thin,
        .progress = on_progress,
        .notice = on_notice,
        .snapshot = on_snapshot,
        .output = on_output,
        .data = self,
    };
    self->document =
        vp_record_job_run(&job, self->robot, vp_activity_get_cancellable(activity), error);
}

static void recorded(gpointer workbench, gpointer data, const GError *error)
{
    VpLiveRecording *self = data;
    tell_output(self, VP_COMMAND_TEXT_IS_LAST);
    if (self->document) {
        vp_recording_set_named_from(self->recording, (const char *const *)self->folders);
        vp_recording_give_document(self->recording, g_steal_pointer(&self->document));
        vp_workbench_refresh(workbench, self->recording);
    } else {
        vp_workbench_remove(workbench, self->recording);
    }
    if (error && !g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        vp_workbench_tell(workbench, VP_NOTICE_ERROR, "%s", error->message);
    g_signal_emit_by_name(self, "finished");
}

/* Without the binaries that are fetched after sampling, the recording would have no names. */
static void finish_early(gpointer self)
{
    vp_live_recording_stop(self);
}

VpLiveRecording *vp_live_recording_start(VpWorkbench *workbench, VpRobot *robot, VpRecordPlan *plan)
{
    static const VpActivityKind kind = {record, recorded, g_object_unref, TRUE, finish_early};
    VpLiveRecording *self = g_object_new(VP_TYPE_LIVE_RECORDING, NULL);
    self->workbench = g_object_ref(workbench);
    self->robot = vp_robot_ref(robot);
    self->plan = plan;
    self->folders = vp_workbench_list_folders(workbench, VP_FOLDERS_SYMBOLS);

    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%T");
    g_autofree char *title = g_strdup_printf("%s %s", plan->subject, time);
    self->recording = vp_recording_new(title);
    vp_workbench_add(workbench, self->recording);
    vp_connect(workbench, "selection-changed", choose_detail, self);
    vp_connect(workbench, "moment-changed", choose_detail, self);
    vp_workbench_set_current(workbench, self->recording);

    vp_activity_start(vp_workbench_get_activities(workbench), &kind, workbench, g_object_ref(self),
                      "Starting the recorder");
    return self;
}

void vp_live_recording_stop(VpLiveRecording *self)
{
    g_cancellable_cancel(self->stop);
}

gboolean vp_live_recording_can_stop(VpLiveRecording *self)
{
    return !self->sampled && !g_cancellable_is_cancelled(self->stop);
}

static void finalize(GObject *object)
{
    VpLiveRecording *self = VP_LIVE_RECORDING(object);
    g_object_unref(self->workbench);
    g_object_unref(self->recording);
    vp_robot_unref(self->robot);
    vp_record_plan_free(self->plan);
    g_strfreev(self->folders);
    g_object_unref(self->stop);
    g_string_free(self->output, TRUE);
    g_mutex_clear(&self->lock);
    G_OBJECT_CLASS(vp_live_recording_parent_class)->finalize(object);
}

static void vp_live_recording_class_init(VpLiveRecordingClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    vp_signal_new(class, "sampled", 0);
    vp_signal_new(class, "printed", 2, G_TYPE_STRING, G_TYPE_BOOLEAN);
    vp_signal_new(class, "finished", 0);
}

static void vp_live_recording_init(VpLiveRecording *self)
{
    self->stop = g_cancellable_new();
    self->output = g_string_new(NULL);
    g_mutex_init(&self->lock);
}
