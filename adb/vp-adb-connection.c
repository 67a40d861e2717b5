/* One thread receives and one sends, and nobody else touches the wire. So a caller that gives up
 * never leaves half a message on it, and a stream that nobody reads holds up no other. */
#include "vp-adb-connection.h"

#include "vp-adb-message.h"
#include "vp-error.h"

enum {
    /* Data is acknowledged on arrival, to keep the device sending, until this much is unread. */
    READ_AHEAD = 1 << 20,
    /* When a command exits, adbd sends the rest unacknowledged. It never comes near this. */
    MAX_UNREAD = 16 << 20,
    /* A stream has at most three messages waiting, unless the device sends without listening. */
    MAX_UNSENT = 1 << 16,
    CANCEL_CHECK_US = 50000,
};

struct VpAdbConnection {
    VpStream *wire;
    VpAdbTerms terms;
    GThread *receiver;
    GThread *send_thread;
    GCancellable *closing;

    GMutex lock; /* for what follows, and all of each Channel */
    GCond changed;
    GHashTable *channels; /* by local_id */
    guint32 last_id;
    GQueue unsent; /* of GBytes; the head stays while it is being sent */
    GError *failure;
};

typedef struct {
    VpStream stream;
    VpAdbConnection *connection;
    guint32 local_id;
    guint32 remote_id; /* 0 until the device accepts */
    gboolean closed;   /* by the device */
    gboolean may_write;
    gboolean owes_okay;
    GByteArray *inbox;
    gsize inbox_read;
} Channel;

/* Down to the threads, every function needs the lock held. */

/* The first reason counts. */
static void fail(VpAdbConnection *self, const char *reason)
{
    if (self->failure)
        return;
    self->failure = g_error_new(G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED,
                                "The connection was lost: %s", reason);
    g_cancellable_cancel(self->closing);
    g_cond_broadcast(&self->changed);
}

static void post(VpAdbConnection *self, guint32 command, guint32 local_id, guint32 remote_id,
                 const void *payload, gsize size)
{
    if (self->unsent.length >= MAX_UNSENT)
        fail(self, "The device has stopped listening");
    if (self->failure)
        return;
    g_queue_push_tail(&self->unsent,
                      vp_adb_message_encode(command, local_id, remote_id, payload, size));
    g_cond_broadcast(&self->changed);
}

/* One round of waiting; call it in a loop. */
static gboolean wait_for_change(VpAdbConnection *self, gint64 deadline, GCancellable *cancellable,
                                GError **error)
{
    if (self->failure) {
        g_propagate_error(error, g_error_copy(self->failure));
        return FALSE;
    }
    if (!vp_deadline_check(deadline, cancellable, error))
        return FALSE;
    gint64 next_check = g_get_monotonic_time() + CANCEL_CHECK_US;
    g_cond_wait_until(&self->changed, &self->lock, MIN(deadline, next_check));
    return TRUE;
}

static gsize count_unread(const Channel *channel)
{
    return channel->inbox->len - channel->inbox_read;
}

static void acknowledge_if_room(Channel *channel)
{
    if (!channel->owes_okay || channel->closed || count_unread(channel) >= READ_AHEAD)
        return;
    channel->owes_okay = FALSE;
    post(channel->connection, VP_ADB_OKAY, channel->local_id, channel->remote_id, NULL, 0);
}

static void deliver(Channel *channel, GBytes *payload)
{
    if (count_unread(channel) > MAX_UNREAD) {
        fail(channel->connection, "The device ignores flow control");
        return;
    }
    if (channel->inbox_read >= count_unread(channel) && channel->inbox_read > 0) {
        g_byte_array_remove_range(channel->inbox, 0, channel->inbox_read);
        channel->inbox_read = 0;
    }
    g_byte_array_append(channel->inbox, g_bytes_get_data(payload, NULL), g_bytes_get_size(payload));
    channel->owes_okay = TRUE;
    acknowledge_if_room(channel);
}

static void dispatch(VpAdbConnection *self, const VpAdbMessage *message)
{
    Channel *channel = g_hash_table_lookup(self->channels, GUINT_TO_POINTER(message->arg1));
    if (self->terms.has_checksums && !message->checksum_matches) {
        fail(self, "A message arrived damaged");
    } else if (message->command == VP_ADB_CNXN || message->command == VP_ADB_AUTH) {
        fail(self, "The device's ADB daemon restarted");
    } else if (!channel) {
        /* The device may be accepting a stream whose opener gave up. */
        if (message->command == VP_ADB_OKAY)
            post(self, VP_ADB_CLSE, message->arg1, message->arg0, NULL, 0);
    } else if (message->command == VP_ADB_OKAY) {
        channel->remote_id = message->arg0;
        channel->may_write = TRUE;
    } else if (message->command == VP_ADB_WRTE) {
        deliver(channel, message->payload);
    } else if (message->command == VP_ADB_CLSE) {
        channel->closed = TRUE;
    }
    g_cond_broadcast(&self->changed);
}

static gpointer receive_messages(gpointer data)
{
    VpAdbConnection *self = data;
    for (;;) {
        g_auto(VpAdbMessage) message = {0};
        g_autoptr(GError) failure = NULL;
        gboolean received =
            vp_adb_message_read(self->wire, &message, VP_NO_DEADLINE, self->closing, &failure);
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
        if (!received) {
            fail(self, failure->message);
            return NULL;
        }
        dispatch(self, &message);
    }
}

static gpointer send_messages(gpointer data)
{
    VpAdbConnection *self = data;
    g_mutex_lock(&self->lock);
    while (!self->failure) {
        GBytes *message = g_queue_peek_head(&self->unsent);
        if (!message) {
            g_cond_wait(&self->changed, &self->lock);
            continue;
        }
        g_autoptr(GError) failure = NULL;
        g_mutex_unlock(&self->lock);
        vp_stream_write(self->wire, g_bytes_get_data(message, NULL), g_bytes_get_size(message),
                        vp_deadline_unless_stalled(VP_NO_DEADLINE), self->closing, &failure);
        g_mutex_lock(&self->lock);
        g_bytes_unref(g_queue_pop_head(&self->unsent));
        g_cond_broadcast(&self->changed);
        if (failure)
            fail(self, failure->message);
    }
    g_mutex_unlock(&self->lock);
    return NULL;
}

static gssize channel_read(VpStream *stream, void *buffer, gsize size, gint64 deadline,
                           GCancellable *cancellable, GError **error)
{
    Channel *channel = (Channel *)stream;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&channel->connection->lock);
    while (count_unread(channel) == 0) {
        if (channel->closed)
            return 0;
        if (!wait_for_change(channel->connection, deadline, cancellable, error))
            return -1;
    }
    gsize count = MIN(size, count_unread(channel));
    memcpy(buffer, channel->inbox->data + channel->inbox_read, count);
    channel->inbox_read += count;
    acknowledge_if_room(channel);
    return (gssize)count;
}

static gboolean channel_write(VpStream *stream, const void *bytes, gsize size, gint64 deadline,
                              GCancellable *cancellable, GError **error)
{
    Channel *channel = (Channel *)stream;
    VpAdbConnection *self = channel->connection;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    for (gsize done = 0; done < size;) {
        if (channel->closed)
            return vp_fail(error, G_IO_ERROR_BROKEN_PIPE, "The device closed the stream");
        if (channel->may_write && !self->failure) {
            gsize count = MIN(size - done, self->terms.max_payload);
            post(self, VP_ADB_WRTE, channel->local_id, channel->remote_id,
                 (const guint8 *)bytes + done, count);
            channel->may_write = FALSE;
            done += count;
        } else if (!wait_for_change(self, deadline, cancellable, error)) {
            return FALSE;
        }
    }
    return TRUE;
}

static void channel_free(VpStream *stream)
{
    Channel *channel = (Channel *)stream;
    VpAdbConnection *self = channel->connection;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_hash_table_remove(self->channels, GUINT_TO_POINTER(channel->local_id));
    if (channel->remote_id && !channel->closed)
        post(self, VP_ADB_CLSE, channel->local_id, channel->remote_id, NULL, 0);
    g_byte_array_unref(channel->inbox);
    g_free(channel);
}

static gboolean channel_open(Channel *channel, const char *service, gint64 deadline,
                             GCancellable *cancellable, GError **error)
{
    VpAdbConnection *self = channel->connection;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    channel->local_id = ++self->last_id;
    g_hash_table_insert(self->channels, GUINT_TO_POINTER(channel->local_id), channel);
    /* With its NUL, since old devices overwrite the last byte. */
    post(self, VP_ADB_OPEN, channel->local_id, 0, service, strlen(service) + 1);
    while (!channel->remote_id) {
        if (channel->closed)
            return vp_fail(error, G_IO_ERROR_NOT_SUPPORTED, "The device refuses ADB's %.*s service",
                           (int)strcspn(service, ",:"), service);
        if (!wait_for_change(self, deadline, cancellable, error))
            return FALSE;
    }
    return TRUE;
}

VpStream *vp_adb_connection_open(VpAdbConnection *self, const char *service, gint64 deadline,
                                 GCancellable *cancellable, GError **error)
{
    static const VpStreamClass class = {channel_read, channel_write, channel_free};
    if (strlen(service) >= self->terms.max_payload)
        return vp_fail_null(error, G_IO_ERROR_MESSAGE_TOO_LARGE,
                            "The command is longer than the %" G_GSIZE_FORMAT
                            " bytes that the device takes. Put it in a script there",
                            self->terms.max_payload);
    Channel *channel = g_new0(Channel, 1);
    g_autoptr(VpStream) stream = &channel->stream;
    stream->class = &class;
    channel->connection = self;
    channel->inbox = g_byte_array_new();
    if (!channel_open(channel, service, deadline, cancellable, error))
        return NULL;
    return g_steal_pointer(&stream);
}

VpAdbConnection *vp_adb_connection_new(VpStream *wire, const VpAdbTerms *terms)
{
    VpAdbConnection *self = g_new0(VpAdbConnection, 1);
    self->wire = wire;
    self->terms = *terms;
    self->closing = g_cancellable_new();
    self->channels = g_hash_table_new(NULL, NULL);
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    self->receiver = g_thread_new("adb-receive", receive_messages, self);
    self->send_thread = g_thread_new("adb-send", send_messages, self);
    return self;
}

/* USB has no hang-up, so the last CLSE messages are all that tells a device that we have gone. */
static void flush(VpAdbConnection *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    gint64 deadline = vp_deadline_in(0.5);
    while (self->unsent.length > 0 && wait_for_change(self, deadline, NULL, NULL))
        continue;
}

void vp_adb_connection_free(VpAdbConnection *self)
{
    flush(self);
    g_cancellable_cancel(self->closing);
    g_thread_join(self->receiver);
    g_thread_join(self->send_thread);
    vp_stream_free(self->wire);
    g_object_unref(self->closing);
    g_hash_table_unref(self->channels);
    g_queue_clear_full(&self->unsent, (GDestroyNotify)g_bytes_unref);
    g_clear_error(&self->failure);
    g_cond_clear(&self->changed);
    g_mutex_clear(&self->lock);
    g_free(self);
}
