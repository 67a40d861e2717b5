#include "vp-deadline.h"

enum {
    MAX_FDS = 4,
    QUEUE_CHECK_US = 50 * 1000,
};

gboolean vp_deadline_check(gint64 deadline, GCancellable *cancellable, GError **error)
{
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return FALSE;
    if (g_get_monotonic_time() < deadline)
        return TRUE;
    g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT, "No answer in time");
    return FALSE;
}

static int milliseconds_until(gint64 deadline)
{
    gint64 left = deadline - g_get_monotonic_time();
    return left <= 0 ? 0 : (int)MIN(left / 1000 + 1, G_MAXINT);
}

gboolean vp_deadline_poll(GPollFD *fds, guint count, gint64 deadline, GCancellable *cancellable,
                          GError **error)
{
    g_return_val_if_fail(count <= MAX_FDS, FALSE);
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return FALSE;

    GPollFD all[MAX_FDS + 1] = {0};
    memcpy(all, fds, count * sizeof *fds);
    gboolean watching = g_cancellable_make_pollfd(cancellable, &all[count]);
    gboolean ready = FALSE;
    do {
        if (g_poll(all, count + watching, milliseconds_until(deadline)) <= 0)
            continue;
        for (guint i = 0; i < count; i++) {
            fds[i].revents = all[i].revents;
            ready |= all[i].revents != 0;
        }
    } while (!ready && vp_deadline_check(deadline, cancellable, error));
    if (watching)
        g_cancellable_release_fd(cancellable);
    return ready;
}

gpointer vp_deadline_pop(GAsyncQueue *queue, gint64 deadline, GCancellable *cancellable,
                         GError **error)
{
    for (;;) {
        gpointer item = g_async_queue_timeout_pop(queue, QUEUE_CHECK_US);
        if (item || !vp_deadline_check(deadline, cancellable, error))
            return item;
    }
}
