#include "vp-activity.h"

#include "vp-signal.h"

struct _VpActivity {
    GObject parent;
    const VpActivityKind *kind;
    gpointer job;
    GListStore *list;
    GCancellable *cancellable;
    char *text;
    double fraction;

    GMutex lock; /* for the latest report, until the main thread takes it */
    gboolean reported;
    char *reported_text;
    double reported_fraction;
};

G_DEFINE_FINAL_TYPE(VpActivity, vp_activity, G_TYPE_OBJECT)

static gboolean take_report(gpointer data)
{
    VpActivity *self = data;
    g_mutex_lock(&self->lock);
    char *text = g_steal_pointer(&self->reported_text);
    self->fraction = self->reported_fraction;
    self->reported = FALSE;
    g_mutex_unlock(&self->lock);

    if (text) {
        g_free(self->text);
        self->text = text;
    }
    g_signal_emit_by_name(self, "changed");
    return G_SOURCE_REMOVE;
}

void vp_activity_report(VpActivity *self, double fraction, const char *text)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->reported_fraction = CLAMP(fraction, -1, 1);
    if (text) {
        g_free(self->reported_text);
        self->reported_text = g_strdup(text);
    }
    /* Not at an idle's priority, which a busy window may never reach. */
    if (!self->reported)
        g_idle_add_full(G_PRIORITY_DEFAULT, take_report, g_object_ref(self), g_object_unref);
    self->reported = TRUE;
}

static void run_job(GTask *task, gpointer owner, gpointer data, GCancellable *cancellable)
{
    VpActivity *self = data;
    GError *error = NULL;
    self->kind->run(self->job, self, &error);
    if (error)
        g_task_return_error(task, error);
    else
        g_task_return_boolean(task, TRUE);
}

static void finish_job(GObject *owner, GAsyncResult *result, gpointer data)
{
    g_autoptr(VpActivity) self = data;
    g_autoptr(GError) error = NULL;
    g_task_propagate_boolean(G_TASK(result), &error);
    g_debug("%s: %s", self->text, error ? error->message : "done");
    self->kind->done(owner, self->job, error);
    self->kind->free(g_steal_pointer(&self->job));

    guint position = 0;
    if (g_list_store_find(self->list, self, &position))
        g_list_store_remove(self->list, position);
}

void vp_activity_start(GListStore *list, const VpActivityKind *kind, gpointer owner, gpointer job,
                       const char *text)
{
    VpActivity *self = g_object_new(VP_TYPE_ACTIVITY, NULL);
    self->kind = kind;
    self->job = job;
    self->list = g_object_ref(list);
    self->text = g_strdup(text);
    g_list_store_append(list, self);
    g_debug("%s", text);

    /* The task gets no cancellable: a cancelled recording still has a result. */
    g_autoptr(GTask) task = g_task_new(owner, NULL, finish_job, self);
    g_task_set_task_data(task, self, NULL);
    g_task_run_in_thread(task, run_job);
}

const char *vp_activity_get_text(VpActivity *self)
{
    return self->text;
}

double vp_activity_get_fraction(VpActivity *self)
{
    return self->fraction;
}

gboolean vp_activity_is_open_ended(VpActivity *self)
{
    return self->kind->finish_early != NULL;
}

GCancellable *vp_activity_get_cancellable(VpActivity *self)
{
    return self->cancellable;
}

void vp_activity_cancel(VpActivity *self)
{
    g_cancellable_cancel(self->cancellable);
}

void vp_activity_wind_down(GListModel *list)
{
    for (guint i = 0; i < g_list_model_get_n_items(list); i++) {
        g_autoptr(VpActivity) activity = g_list_model_get_item(list, i);
        if (!activity->kind->outlasts_window)
            vp_activity_cancel(activity);
        else if (activity->kind->finish_early && activity->job)
            activity->kind->finish_early(activity->job);
    }
}

static void finalize(GObject *object)
{
    VpActivity *self = VP_ACTIVITY(object);
    g_clear_object(&self->list);
    g_object_unref(self->cancellable);
    g_free(self->text);
    g_free(self->reported_text);
    g_mutex_clear(&self->lock);
    G_OBJECT_CLASS(vp_activity_parent_class)->finalize(object);
}

static void vp_activity_class_init(VpActivityClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    vp_signal_new(class, "changed", 0);
}

static void vp_activity_init(VpActivity *self)
{
    self->cancellable = g_cancellable_new();
    self->fraction = -1;
    g_mutex_init(&self->lock);
}
