#include "vp-test-listener.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

struct VpTestListener {
    GSocket *socket;
    guint16 port;
    char *address;
    VpTestAccepted accepted;
    gpointer user_data;
    GThread *thread;
    GCancellable *closing;
};

static VpTestListener *bind_port(guint16 port)
{
    g_autoptr(GError) error = NULL;
    VpTestListener *self = g_new0(VpTestListener, 1);
    self->socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, &error);
    g_assert_no_error(error);
    g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", port);
    g_socket_bind(self->socket, any, port != 0, &error);
    g_assert_no_error(error);
    g_autoptr(GSocketAddress) bound = g_socket_get_local_address(self->socket, NULL);
    self->port = g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound));
    self->address = g_strdup_printf("127.0.0.1:%u", self->port);
    self->closing = g_cancellable_new();
    return self;
}

VpTestListener *vp_test_listener_new_closed(void)
{
    return bind_port(0);
}

static gpointer accept_all(gpointer data)
{
    VpTestListener *self = data;
    for (;;) {
        g_autoptr(GSocket) socket = g_socket_accept(self->socket, self->closing, NULL);
        if (!socket)
            return NULL;
        g_socket_set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1, NULL);
        self->accepted(socket, self->user_data);
    }
}

VpTestListener *vp_test_listener_new(VpTestAccepted accepted, gpointer user_data)
{
    return vp_test_listener_new_at(0, accepted, user_data);
}

VpTestListener *vp_test_listener_new_at(guint16 port, VpTestAccepted accepted, gpointer user_data)
{
    VpTestListener *self = bind_port(port);
    g_assert_true(g_socket_listen(self->socket, NULL));
    self->accepted = accepted;
    self->user_data = user_data;
    self->thread = g_thread_new("listener", accept_all, self);
    return self;
}

void vp_test_listener_refuse_for(VpTestListener *self, guint milliseconds)
{
    g_assert_no_errno(shutdown(g_socket_get_fd(self->socket), SHUT_RD));
    g_usleep(milliseconds * 1000UL);
    g_assert_no_errno(listen(g_socket_get_fd(self->socket), SOMAXCONN));
}

void vp_test_listener_free(VpTestListener *self)
{
    g_cancellable_cancel(self->closing);
    g_clear_pointer(&self->thread, g_thread_join);
    g_object_unref(self->closing);
    g_object_unref(self->socket);
    g_free(self->address);
    g_free(self);
}

const char *vp_test_listener_get_address(const VpTestListener *self)
{
    return self->address;
}

guint16 vp_test_listener_get_port(const VpTestListener *self)
{
    return self->port;
}
