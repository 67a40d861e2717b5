#include "vp-pump.h"

#include "vp-chunk.h"
#include "vp-error.h"

enum {
    READ_SIZE = 256 * 1024,
    /* Beyond this the link waits for whoever takes the text or the skeletons. */
    MAX_WAITING = 16 * 1024 * 1024,
};

struct VpPump {
    VpRecordSession *session;
    VpSpool *spool;
    GThread *thread;
    GCancellable *cancellable;
    guint64 link_bytes;
    guint64 max_size;
    gboolean holds_files, lingers; /* the recorder does, so no end of file will come */
    GError *error;

    GMutex mutex; /* for the rest */
    GCond changed;
    gboolean ended;
    guint64 stored;
    GByteArray *text, *skeletons;
};

static void hand_over(VpPump *pump, GByteArray *queue, const guint8 *bytes, gsize size)
{
    if (!size)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pump->mutex);
    while (queue->len > MAX_WAITING && !g_cancellable_is_cancelled(pump->cancellable))
        g_cond_wait(&pump->changed, &pump->mutex);
    g_byte_array_append(queue, bytes, size);
}

static void keep_text(VpPump *pump, struct vp_buffer *text)
{
    hand_over(pump, pump->text, text->bytes, text->size);
    text->size = 0;
}

gboolean vp_pump_store(VpPump *pump, const void *chunks, gsize size, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pump->mutex);
    if (size <= pump->max_size - pump->stored) {
        pump->stored += size;
        return vp_spool_append(pump->spool, chunks, size, error);
    }
    g_autofree char *limit = g_format_size(pump->max_size);
    return vp_fail(error, G_IO_ERROR_NO_SPACE,
                   "It reached %s, the most that one recording may take of this disk. Record at a "
                   "lower rate, or for less time.",
                   limit);
}

/* Stores the whole chunks in `pending`, and leaves the start of the next one there. */
static gboolean store_chunks(VpPump *pump, GByteArray *pending, GError **error)
{
    struct vp_reader stream = vp_reader_make(pending->data, pending->len);
    VP_AUTO_BUFFER text = {0};
    struct vp_chunk chunk;
    while (vp_chunk_next(&stream, &chunk, &text) && !vp_chunk_has_magic(text.bytes, text.size)) {
        keep_text(pump, &text);
        gsize size = vp_reader_left(&chunk.payload);
        if (chunk.type == VP_CHUNK_SKELETONS)
            hand_over(pump, pump->skeletons, chunk.payload.at, size);
        else if (!vp_pump_store(pump, chunk.payload.at - VP_CHUNK_HEADER_SIZE,
                                VP_CHUNK_HEADER_SIZE + size, error))
            return FALSE;
        pump->holds_files |= chunk.type == VP_CHUNK_HELD;
        pump->lingers |= pump->holds_files && chunk.type == VP_CHUNK_END;
    }
    if (vp_chunk_has_magic(text.bytes, text.size))
        return vp_fail(error, G_IO_ERROR_INVALID_DATA, "Data from the robot arrived damaged.");
    keep_text(pump, &text);
    g_byte_array_remove_range(pending, 0, pending->len - vp_reader_left(&stream));
    return TRUE;
}

static gpointer run(gpointer data)
{
    VpPump *pump = data;
    g_autoptr(GByteArray) pending = g_byte_array_new();
    VpSessionStatus status = VP_SESSION_IDLE;
    /* A read that finds bytes waiting need not look at its cancellable. */
    while ((status == VP_SESSION_IDLE ||
            (status == VP_SESSION_DATA && store_chunks(pump, pending, &pump->error))) &&
           !pump->lingers &&
           !g_cancellable_set_error_if_cancelled(pump->cancellable, &pump->error)) {
        guint kept = pending->len;
        gsize length = 0;
        g_byte_array_set_size(pending, kept + READ_SIZE);
        status = vp_record_session_read(pump->session, pending->data + kept, READ_SIZE, &length,
                                        VP_NO_DEADLINE, pump->cancellable, &pump->error);
        g_byte_array_set_size(pending, kept + length);
        pump->link_bytes += length;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pump->mutex);
    pump->ended = TRUE;
    g_cond_signal(&pump->changed);
    return NULL;
}

VpPump *vp_pump_start(VpRecordSession *session, VpSpool *spool, guint64 max_size)
{
    VpPump *pump = g_new0(VpPump, 1);
    pump->session = session;
    pump->spool = spool;
    pump->max_size = max_size;
    pump->cancellable = g_cancellable_new();
    pump->text = g_byte_array_new();
    pump->skeletons = g_byte_array_new();
    g_mutex_init(&pump->mutex);
    g_cond_init(&pump->changed);
    vp_record_session_ask_to_linger(session);
    pump->thread = g_thread_new("vp-pump", run, pump);
    return pump;
}

gboolean vp_pump_wait(VpPump *pump, gint64 microseconds)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pump->mutex);
    if (!pump->ended)
        g_cond_wait_until(&pump->changed, &pump->mutex, g_get_monotonic_time() + microseconds);
    return pump->ended;
}

static GBytes *take(VpPump *pump, GByteArray *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pump->mutex);
    gsize size = 0;
    guint8 *bytes = g_byte_array_steal(queue, &size);
    g_cond_signal(&pump->changed);
    return g_bytes_new_take(bytes, size);
}

GBytes *vp_pump_take_text(VpPump *pump)
{
    return take(pump, pump->text);
}

GBytes *vp_pump_take_skeletons(VpPump *pump)
{
    return take(pump, pump->skeletons);
}

gboolean vp_pump_finish(VpPump *pump, guint64 *link_bytes, GError **error)
{
    g_cancellable_cancel(pump->cancellable);
    g_mutex_lock(&pump->mutex);
    g_cond_signal(&pump->changed);
    g_mutex_unlock(&pump->mutex);
    g_thread_join(pump->thread);
    gboolean good = !pump->error;
    if (!good)
        g_propagate_error(error, pump->error);
    *link_bytes = pump->link_bytes;
    g_object_unref(pump->cancellable);
    g_byte_array_unref(pump->text);
    g_byte_array_unref(pump->skeletons);
    g_mutex_clear(&pump->mutex);
    g_cond_clear(&pump->changed);
    g_free(pump);
    return good;
}
