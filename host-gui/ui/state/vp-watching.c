#include "vp-watching.h"

#include "vp-activity.h"
#include "vp-file-jobs.h"
#include "vp-signal.h"
#include "vp-text.h"
#include "vp-watch-job.h"
#include "vp-worker.h"

enum {
    /* Between looks at a watch that is not this window's own. Each starts the recorder there. */
    LOOK_INTERVAL_S = 10
};

typedef enum {
    TASK_START,
    TASK_SNAPSHOT,
    TASK_COLLECT,
    TASK_STOP,
} TaskKind;

/* What an activity does. */
typedef struct {
    VpWatching *watching;
    TaskKind kind;
    VpRobot *robot;
    VpRecordPlan *plan; /* to start */
    GCancellable *stop;
    gboolean collects;
    GStrv symbol_folders;
    VpActivity *activity;
    guint arrived;
    char *latest; /* the path of the last that arrived */
} Task;

struct _VpWatching {
    GObject parent;
    VpWorkbench *workbench;
    VpRobot *robot;
    VpWorker *asker, *lister;
    guint timer;
    VpWatchStatus *status;
    Task *attached; /* the window's own watch */
    gboolean is_busy, awaits_snapshot;
    guint arrived;
    GPtrArray *catches;
};

G_DEFINE_FINAL_TYPE(VpWatching, vp_watching, G_TYPE_OBJECT)

typedef struct {
    VpRobot *robot;
    VpWatchStatus *status;
} Look;

static void look_run(gpointer data, GCancellable *cancellable)
{
    Look *look = data;
    look->status = vp_watch_ask(look->robot, VP_WATCH_STATUS, cancellable, NULL);
}

static void look_free(gpointer data)
{
    Look *look = data;
    vp_robot_unref(look->robot);
    g_clear_pointer(&look->status, vp_watch_status_free);
    g_free(look);
}

void vp_watching_refresh(VpWatching *self)
{
    g_clear_handle_id(&self->timer, g_source_remove);
    if (self->robot && !self->attached)
        vp_worker_submit(self->asker, g_memdup2(&(Look){vp_robot_ref(self->robot)}, sizeof(Look)));
    else
        vp_worker_cancel(self->asker);
    g_signal_emit_by_name(self, "changed");
}

static gboolean look_again(gpointer data)
{
    VpWatching *self = data;
    self->timer = 0;
    vp_watching_refresh(self);
    return G_SOURCE_REMOVE;
}

/* A link that has dropped is the connection's to tell of. */
static void look_done(gpointer owner, gpointer data)
{
    VpWatching *self = owner;
    Look *look = data;
    if (look->status) {
        g_clear_pointer(&self->status, vp_watch_status_free);
        self->status = g_steal_pointer(&look->status);
    }
    if (self->status && self->status->pid)
        self->timer = g_timeout_add_seconds(LOOK_INTERVAL_S, look_again, self);
    g_signal_emit_by_name(self, "changed");
}

void vp_watching_set_robot(VpWatching *self, VpRobot *robot)
{
    if (robot == self->robot)
        return;
    g_clear_pointer(&self->robot, vp_robot_unref);
    g_clear_pointer(&self->status, vp_watch_status_free);
    self->robot = robot ? vp_robot_ref(robot) : NULL;
    vp_watching_refresh(self);
}

char *vp_watching_folder(void)
{
    return g_build_filename(g_get_user_data_dir(), "victor-profiler", "catches", NULL);
}

/* From a task's thread to the main one: a catch, or a warning. */
typedef struct {
    VpWatching *watching;
    VpCatch *caught;
    gboolean is_unasked;
    char *warning;
} News;

static void news_free(gpointer data)
{
    News *news = data;
    g_object_unref(news->watching);
    g_clear_pointer(&news->caught, vp_catch_free);
    g_free(news->warning);
    g_free(news);
}

/* A catch that comes by itself does not take the place of what the user is reading. */
static gboolean deliver(gpointer data)
{
    News *news = data;
    VpWatching *self = news->watching;
    if (!news->caught) {
        vp_workbench_tell(self->workbench, VP_NOTICE_WARNING, "%s", news->warning);
        return G_SOURCE_REMOVE;
    }
    self->arrived++;
    if (news->is_unasked && (self->awaits_snapshot || !vp_workbench_get_current(self->workbench)))
        vp_file_open(self->workbench, news->caught->path, VP_OPEN_TO_SHOW);
    else if (news->is_unasked)
        vp_workbench_tell(self->workbench, VP_NOTICE_INFO, "Caught: %s", news->caught->trigger);
    self->awaits_snapshot = FALSE;
    if (self->catches) {
        g_ptr_array_add(self->catches, g_steal_pointer(&news->caught));
        vp_catches_sort(self->catches);
        g_signal_emit_by_name(self, "listed");
    }
    g_signal_emit_by_name(self, "changed");
    return G_SOURCE_REMOVE;
}

/* At the priority of the task's own ending, so that none arrives after that. */
static void post(Task *task, News news)
{
    news.watching = g_object_ref(task->watching);
    g_idle_add_full(G_PRIORITY_DEFAULT, deliver, g_memdup2(&news, sizeof news), news_free);
}

static void on_arrival(const VpCatch *caught, const VpProfile *profile, gpointer data)
{
    Task *task = data;
    task->arrived++;
    g_free(task->latest);
    task->latest = g_strdup(caught->path);
    post(task, (News){.caught = vp_catch_copy(caught), .is_unasked = task->kind == TASK_START});
}

static void on_warning(const char *message, gpointer task)
{
    post(task, (News){.warning = g_strdup(message)});
}

static void on_notice(const VpNotice *notice, gpointer task)
{
    if (notice->level != VP_NOTICE_INFO)
        on_warning(notice->message, task);
}

static void on_beginning(gpointer data)
{
    Task *task = data;
    g_autofree char *subject = vp_text_printable(task->plan->subject);
    g_autofree char *text = g_strdup_printf("Watching %s", subject);
    vp_activity_report(task->activity, -1, text);
}

static void task_run(gpointer data, VpActivity *activity, GError **error)
{
    static const VpWatchRequest REQUESTS[] = {[TASK_SNAPSHOT] = VP_WATCH_SNAPSHOT,
                                              [TASK_COLLECT] = VP_WATCH_STATUS,
                                              [TASK_STOP] = VP_WATCH_STOP};
    Task *task = data;
    task->activity = activity;
    GCancellable *cancellable = vp_activity_get_cancellable(activity);
    g_autofree char *folder = vp_watching_folder();
    VpCollecting how = {folder, (const char *const *)task->symbol_folders, .arrived = on_arrival,
                        on_warning, task};
    if (task->kind == TASK_START) {
        VpWatchJob job = {task->plan->request, how, task->stop, on_beginning, on_notice};
        vp_watch_job_run(&job, task->robot, cancellable, error);
        return;
    }
    g_autoptr(VpWatchStatus) status =
        vp_watch_ask(task->robot, REQUESTS[task->kind], cancellable, error);
    if (status && task->collects)
        vp_catches_collect(&how, task->robot, status, cancellable, error);
}

static void task_done(gpointer owner, gpointer data, const GError *error)
{
    VpWatching *self = owner;
    Task *task = data;
    if (task == self->attached)
        self->attached = NULL;
    else
        self->is_busy = FALSE;
    self->awaits_snapshot &= !error && self->attached;
    if (error && !g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        vp_workbench_tell(self->workbench, VP_NOTICE_ERROR, "%s", error->message);
    if (task->kind != TASK_START && task->arrived > 1 && task->kind != TASK_SNAPSHOT)
        g_signal_emit_by_name(self, "collected");
    else if (task->kind != TASK_START && task->arrived)
        vp_file_open(self->workbench, task->latest, VP_OPEN_TO_SHOW);
    vp_watching_refresh(self);
}

static void task_free(gpointer data)
{
    Task *task = data;
    vp_robot_unref(task->robot);
    g_clear_pointer(&task->plan, vp_record_plan_free);
    g_object_unref(task->stop);
    g_strfreev(task->symbol_folders);
    g_free(task->latest);
    g_free(task);
}

static void task_stop(gpointer data)
{
    g_cancellable_cancel(((Task *)data)->stop);
}

/* The window's own watch collects its catches itself. */
static void begin(VpWatching *self, TaskKind kind, VpRecordPlan *plan, const char *text)
{
    static const VpActivityKind BRIEF = {task_run, task_done, task_free};
    static const VpActivityKind ATTACHED = {task_run, task_done, task_free, TRUE, task_stop};
    Task *task = g_new(Task, 1);
    *task = (Task){self,
                   kind,
                   vp_robot_ref(self->attached ? self->attached->robot : self->robot),
                   plan,
                   g_cancellable_new(),
                   !self->attached,
                   vp_workbench_list_folders(self->workbench, VP_FOLDERS_SYMBOLS)};
    if (plan && !plan->request.detach)
        self->attached = task;
    else
        self->is_busy = TRUE;
    vp_activity_start(vp_workbench_get_activities(self->workbench),
                      task == self->attached ? &ATTACHED : &BRIEF, self, task, text);
    g_clear_handle_id(&self->timer, g_source_remove);
    vp_worker_cancel(self->asker);
    g_signal_emit_by_name(self, "changed");
}

VpWatchingState vp_watching_get_state(VpWatching *self)
{
    const VpWatchStatus *status = self->attached ? NULL : self->status;
    gboolean runs = self->attached || (status && status->pid);
    return (VpWatchingState){
        self->robot && !runs, runs, status && status->catches->len,
        self->is_busy || (self->attached && g_cancellable_is_cancelled(self->attached->stop)),
        self->arrived};
}

void vp_watching_start(VpWatching *self, VpRecordPlan *plan)
{
    VpWatchingState state = vp_watching_get_state(self);
    if (state.can_start && !state.is_busy)
        begin(self, TASK_START, plan, "Starting the watch");
    else
        vp_record_plan_free(plan);
}

void vp_watching_snapshot(VpWatching *self)
{
    VpWatchingState state = vp_watching_get_state(self);
    if (!state.runs || state.is_busy)
        return;
    self->awaits_snapshot = self->attached != NULL;
    begin(self, TASK_SNAPSHOT, NULL, "Taking a snapshot");
}

void vp_watching_collect(VpWatching *self)
{
    VpWatchingState state = vp_watching_get_state(self);
    if (state.can_collect && !state.is_busy)
        begin(self, TASK_COLLECT, NULL, "Collecting catches");
}

void vp_watching_stop(VpWatching *self)
{
    VpWatchingState state = vp_watching_get_state(self);
    if (self->attached)
        task_stop(self->attached);
    else if (state.runs && !state.is_busy)
        begin(self, TASK_STOP, NULL, "Stopping the watch");
    g_signal_emit_by_name(self, "changed");
}

char *vp_watching_describe(VpWatching *self)
{
    const VpWatchStatus *status = self->attached ? NULL : self->status;
    g_autoptr(GString) text = g_string_new(NULL);
    if (self->attached) {
        g_string_printf(text, "Watching %s while this window is open.",
                        self->attached->plan->subject);
    } else if (status && (status->pid || status->catches->len)) {
        g_autofree char *sentences = vp_watch_status_describe(status);
        g_string_assign(text, sentences);
        if (status->skipped)
            g_string_append_printf(text, " %s", status->skipped_why);
    }
    if (self->arrived)
        g_string_append_printf(text, "%s%u %s arrived.", text->len ? " " : "", self->arrived,
                               self->arrived == 1 ? "catch has" : "catches have");
    return text->len ? vp_text_printable(text->str) : NULL;
}

typedef struct {
    GStrv symbol_folders;
    GPtrArray *catches, *problems;
} Listing;

/* A folder that is not there yet has no catches. */
static void listing_run(gpointer data, GCancellable *cancellable)
{
    Listing *listing = data;
    g_autofree char *folder = vp_watching_folder();
    VpOpenOptions options = {(const char *const *)listing->symbol_folders};
    listing->catches = vp_catches_list(folder, &options, listing->problems, cancellable, NULL)
                           ?: g_ptr_array_new_with_free_func((GDestroyNotify)vp_catch_free);
}

static void listing_done(gpointer owner, gpointer data)
{
    VpWatching *self = owner;
    Listing *listing = data;
    g_clear_pointer(&self->catches, g_ptr_array_unref);
    self->catches = g_steal_pointer(&listing->catches);
    if (listing->problems->len)
        vp_workbench_tell(self->workbench, VP_NOTICE_WARNING, "%s",
                          (const char *)listing->problems->pdata[0]);
    g_signal_emit_by_name(self, "listed");
}

static void listing_free(gpointer data)
{
    Listing *listing = data;
    g_strfreev(listing->symbol_folders);
    g_clear_pointer(&listing->catches, g_ptr_array_unref);
    g_ptr_array_unref(listing->problems);
    g_free(listing);
}

void vp_watching_list(VpWatching *self)
{
    Listing listing = {vp_workbench_list_folders(self->workbench, VP_FOLDERS_SYMBOLS),
                       .problems = g_ptr_array_new_with_free_func(g_free)};
    vp_worker_submit(self->lister, g_memdup2(&listing, sizeof listing));
}

const GPtrArray *vp_watching_get_catches(VpWatching *self)
{
    return self->catches;
}

VpWatching *vp_watching_new(VpWorkbench *workbench)
{
    VpWatching *self = g_object_new(VP_TYPE_WATCHING, NULL);
    self->workbench = g_object_ref(workbench);
    return self;
}

static void finalize(GObject *object)
{
    VpWatching *self = VP_WATCHING(object);
    vp_worker_free(self->asker);
    vp_worker_free(self->lister);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_object_unref(self->workbench);
    g_clear_pointer(&self->robot, vp_robot_unref);
    g_clear_pointer(&self->status, vp_watch_status_free);
    g_clear_pointer(&self->catches, g_ptr_array_unref);
    G_OBJECT_CLASS(vp_watching_parent_class)->finalize(object);
}

static void vp_watching_class_init(VpWatchingClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    vp_signal_new(class, "changed", 0);
    vp_signal_new(class, "listed", 0);
    vp_signal_new(class, "collected", 0);
}

static void vp_watching_init(VpWatching *self)
{
    static const VpWork LOOKING = {look_run, look_done, look_free};
    static const VpWork LISTING = {listing_run, listing_done, listing_free};
    self->asker = vp_worker_new(&LOOKING, self);
    self->lister = vp_worker_new(&LISTING, self);
}
