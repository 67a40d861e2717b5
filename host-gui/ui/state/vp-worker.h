/* Computes a view's data off the main thread, one job at a time. Only the newest job's result is
 * delivered. All calls belong to the main thread. */
#pragma once

#include <gio/gio.h>

/* A job is a struct of frozen inputs, to which `run` adds the outputs. */
typedef struct {
    void (*run)(gpointer job, GCancellable *cancellable); /* on another thread */
    void (*done)(gpointer owner, gpointer job);
    GDestroyNotify free;
} VpWork;

typedef struct VpWorker VpWorker;

VpWorker *vp_worker_new(const VpWork *work, gpointer owner);
/* Does not wait for a running job. The owner is not called again. */
void vp_worker_free(VpWorker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpWorker, vp_worker_free)

/* Takes the job, and makes all earlier ones stale. */
void vp_worker_submit(VpWorker *worker, gpointer job);
/* Makes all jobs stale. */
void vp_worker_cancel(VpWorker *worker);
/* Has a busy worker call `then` with its owner, once, when its jobs have ended. Submitting or
 * cancelling calls that off. */
void vp_worker_when_idle(VpWorker *worker, void (*then)(gpointer owner));
gboolean vp_worker_is_busy(const VpWorker *worker);
/* Whether any is, for whoever waits for the views to catch up. */
gboolean vp_workers_are_busy(void);
