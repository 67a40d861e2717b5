#include "vp-worker.h"

/* Reference-counted, since a running job outlives its owner. */
struct VpWorker {
    const VpWork *work;
    gpointer owner;
    gpointer running;
    GCancellable *cancellable; /* of the running job */
    gpointer waiting;
    void (*when_idle)(gpointer owner);
};

static guint running_jobs;

static void start_waiting_job(VpWorker *worker);

static void run_job(GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
    VpWorker *worker = data;
    worker->work->run(worker->running, cancellable);
    g_task_return_boolean(task, TRUE);
}

static void finish_job(GObject *source, GAsyncResult *result, gpointer data)
{
    VpWorker *worker = data;
    g_autoptr(GCancellable) cancellable = g_steal_pointer(&worker->cancellable);
    gpointer job = g_steal_pointer(&worker->running);
    if (!g_cancellable_is_cancelled(cancellable))
        worker->work->done(worker->owner, job);
    worker->work->free(job);
    running_jobs--;
    start_waiting_job(worker);
    if (!worker->running && worker->when_idle) {
        void (*then)(gpointer) = worker->when_idle;
        worker->when_idle = NULL;
        then(worker->owner);
    }
    g_rc_box_release(worker);
}

static void start_waiting_job(VpWorker *worker)
{
    if (worker->running || !worker->waiting)
        return;
    worker->running = g_steal_pointer(&worker->waiting);
    running_jobs++;
    worker->cancellable = g_cancellable_new();
    g_autoptr(GTask) task =
        g_task_new(NULL, worker->cancellable, finish_job, g_rc_box_acquire(worker));
    g_task_set_task_data(task, worker, NULL);
    g_task_run_in_thread(task, run_job);
}

VpWorker *vp_worker_new(const VpWork *work, gpointer owner)
{
    VpWorker *worker = g_rc_box_new0(VpWorker);
    worker->work = work;
    worker->owner = owner;
    return worker;
}

void vp_worker_free(VpWorker *worker)
{
    vp_worker_cancel(worker);
    g_rc_box_release(worker);
}

void vp_worker_submit(VpWorker *worker, gpointer job)
{
    vp_worker_cancel(worker);
    worker->waiting = job;
    start_waiting_job(worker);
}

void vp_worker_cancel(VpWorker *worker)
{
    worker->when_idle = NULL;
    g_cancellable_cancel(worker->cancellable);
    if (worker->waiting)
        worker->work->free(g_steal_pointer(&worker->waiting));
}

void vp_worker_when_idle(VpWorker *worker, void (*then)(gpointer owner))
{
    worker->when_idle = then;
}

gboolean vp_worker_is_busy(const VpWorker *worker)
{
    return worker->running != NULL;
}

gboolean vp_workers_are_busy(void)
{
    return running_jobs > 0;
}
