/* A deadline is a time on g_get_monotonic_time()'s clock. A call that reaches its deadline fails
 * with G_IO_ERROR_TIMED_OUT; a cancelled one with G_IO_ERROR_CANCELLED. */
#pragma once

#include <gio/gio.h>

#define VP_NO_DEADLINE G_MAXINT64

static inline gint64 vp_deadline_in(double seconds)
{
    return g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
}

/* The earlier of `deadline` and `seconds` from now. */
static inline gint64 vp_deadline_within(gint64 deadline, double seconds)
{
    gint64 limit = vp_deadline_in(seconds);
    return MIN(deadline, limit);
}

/* The deadline of one step of a longer job: a peer that is silent for a minute has gone. */
static inline gint64 vp_deadline_unless_stalled(gint64 deadline)
{
    return vp_deadline_within(deadline, 60);
}

/* Fails if the deadline has passed or the call was cancelled. */
gboolean vp_deadline_check(gint64 deadline, GCancellable *cancellable, GError **error);

/* Waits until one of `fds`, at most four, has an event. Looks once even after the deadline. */
gboolean vp_deadline_poll(GPollFD *fds, guint count, gint64 deadline, GCancellable *cancellable,
                          GError **error);

/* Waits for the queue's next item, or returns NULL. Looks once even after the deadline. */
gpointer vp_deadline_pop(GAsyncQueue *queue, gint64 deadline, GCancellable *cancellable,
                         GError **error);
