#include "vp-record-session.h"

#include "vp-command.h"

struct VpRecordSession {
    VpStream *recorder;
    gpointer owner;
    GDestroyNotify release_owner;

    double patience_s;
    gint64 given_up_at; /* unless something arrives before */
    gint64 left_at;     /* when the last read returned, or 0 */
    gboolean heard;

    GThread *heart;
    GAsyncQueue *orders; /* bytes to send at once, as pointers */
    GCancellable *closing;
};

/* Dead Wi-Fi sends no end of file, so the recorder ends when these stop. If one cannot be sent,
 * the reader is about to learn why. */
static gpointer beat(gpointer data)
{
    VpRecordSession *self = data;
    char order = 'h';
    while (vp_stream_write(self->recorder, &order, 1, VP_NO_DEADLINE, self->closing, NULL)) {
        gpointer urgent = g_async_queue_timeout_pop(self->orders, G_USEC_PER_SEC);
        order = (char)(urgent ? GPOINTER_TO_INT(urgent) : 'h');
    }
    return NULL;
}

VpRecordSession *vp_record_session_new(VpStream *recorder, double patience_s, gpointer owner,
                                       GDestroyNotify release_owner)
{
    VpRecordSession *self = g_new(VpRecordSession, 1);
    *self = (VpRecordSession){
        .recorder = recorder,
        .owner = owner,
        .release_owner = release_owner,
        .patience_s = patience_s,
        .given_up_at = vp_deadline_in(patience_s),
        .orders = g_async_queue_new(),
        .closing = g_cancellable_new(),
    };
    self->heart = g_thread_new("heartbeat", beat, self);
    return self;
}

void vp_record_session_stop(VpRecordSession *self)
{
    g_async_queue_push(self->orders, GINT_TO_POINTER('s'));
}

void vp_record_session_ask_to_linger(VpRecordSession *self)
{
    g_async_queue_push(self->orders, GINT_TO_POINTER('l'));
}

void vp_record_session_free(VpRecordSession *self)
{
    g_cancellable_cancel(self->closing);
    vp_record_session_stop(self); /* to wake the thread */
    g_thread_join(self->heart);
    vp_stream_free(self->recorder);
    self->release_owner(self->owner);
    g_async_queue_unref(self->orders);
    g_object_unref(self->closing);
    g_free(self);
}

VpSessionStatus vp_record_session_read(VpRecordSession *self, void *buffer, gsize size,
                                       gsize *length, gint64 deadline, GCancellable *cancellable,
                                       GError **error)
{
    /* Time in which nobody listened was no silence. */
    self->given_up_at += self->left_at ? g_get_monotonic_time() - self->left_at : 0;
    g_autoptr(GError) failure = NULL;
    gssize count = vp_stream_read(self->recorder, buffer, size, MIN(deadline, self->given_up_at),
                                  cancellable, &failure);
    self->left_at = g_get_monotonic_time();
    *length = (gsize)MAX(count, 0);
    if (count > 0) {
        if (!self->heard)
            g_debug("The recorder answers");
        self->heard = TRUE;
        self->given_up_at = vp_deadline_in(self->patience_s);
        return VP_SESSION_DATA;
    }
    if (count == 0 || !g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_TIMED_OUT))
        g_debug("The recorder's stream is over: %s", count ? failure->message : "it ended");
    /* A recorder that got as far as speaking has said in its chunks why it failed. */
    if (count == 0 || (self->heard && failure->domain == VP_COMMAND_ERROR))
        return VP_SESSION_ENDED;

    if (failure->domain == VP_COMMAND_ERROR) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "The recorder did not start: %s",
                    failure->message);
    } else if (!g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_TIMED_OUT)) {
        g_propagate_error(error, g_steal_pointer(&failure));
    } else if (g_get_monotonic_time() < self->given_up_at) {
        return VP_SESSION_IDLE;
    } else {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                    "The robot has been silent for %g seconds. Check its power and its Wi-Fi",
                    self->patience_s);
    }
    return VP_SESSION_FAILED;
}
