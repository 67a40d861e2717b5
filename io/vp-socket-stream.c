#include "vp-socket-stream.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

enum {
    CONNECT_TIMEOUT_S = 8
};

typedef struct {
    VpStream stream;
    GSocket *socket;
    GSocketConnection *connection; /* if any; it closes the socket when it goes */
} SocketStream;

/* Waits for `condition` if that is all that `failure` says, which it consumes. */
static gboolean wait_to_retry(GSocket *socket, GError *failure, GIOCondition condition,
                              gint64 deadline, GCancellable *cancellable, GError **error)
{
    if (!g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK)) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    g_error_free(failure);
    GPollFD fd = {g_socket_get_fd(socket), condition, 0};
    return vp_deadline_poll(&fd, 1, deadline, cancellable, error);
}

static gssize socket_read(VpStream *stream, void *buffer, gsize size, gint64 deadline,
                          GCancellable *cancellable, GError **error)
{
    GSocket *socket = ((SocketStream *)stream)->socket;
    for (;;) {
        GError *failure = NULL;
        gssize count = g_socket_receive(socket, buffer, size, NULL, &failure);
        if (count >= 0 || !wait_to_retry(socket, failure, G_IO_IN, deadline, cancellable, error))
            return count;
    }
}

static gboolean socket_write(VpStream *stream, const void *bytes, gsize size, gint64 deadline,
                             GCancellable *cancellable, GError **error)
{
    GSocket *socket = ((SocketStream *)stream)->socket;
    for (gsize done = 0; done < size;) {
        GError *failure = NULL;
        gssize count =
            g_socket_send(socket, (const char *)bytes + done, size - done, NULL, &failure);
        if (count >= 0)
            done += (gsize)count;
        else if (!wait_to_retry(socket, failure, G_IO_OUT, deadline, cancellable, error))
            return FALSE;
    }
    return TRUE;
}

static void socket_free(VpStream *stream)
{
    SocketStream *self = (SocketStream *)stream;
    g_clear_object(&self->connection);
    g_object_unref(self->socket);
    g_free(self);
}

VpStream *vp_socket_stream_new(GSocket *socket)
{
    static const VpStreamClass class = {socket_read, socket_write, socket_free};
    SocketStream *self = g_new0(SocketStream, 1);
    self->stream.class = &class;
    self->socket = g_object_ref(socket);
    g_socket_set_blocking(socket, FALSE);
    g_socket_set_timeout(socket, 0);
    return &self->stream;
}

VpStream *vp_socket_stream_connect(const char *host, guint16 port, gint64 deadline,
                                   GCancellable *cancellable, GError **error)
{
    if (!vp_deadline_check(deadline, cancellable, error))
        return NULL;
    gint64 left_s = (deadline - g_get_monotonic_time()) / G_USEC_PER_SEC + 1;
    g_autoptr(GSocketClient) client = g_socket_client_new();
    g_socket_client_set_timeout(client, (guint)CLAMP(left_s, 1, CONNECT_TIMEOUT_S));
    g_socket_client_set_enable_proxy(client, FALSE);
    g_autoptr(GSocketConnectable) address = g_network_address_new(host, port);
    GSocketConnection *connection = g_socket_client_connect(client, address, cancellable, error);
    if (!connection)
        return NULL;

    /* The peer waits for each small acknowledgement before it sends more. */
    GSocket *socket = g_socket_connection_get_socket(connection);
    g_socket_set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1, NULL);
    VpStream *stream = vp_socket_stream_new(socket);
    ((SocketStream *)stream)->connection = connection;
    return stream;
}
