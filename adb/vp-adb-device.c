#include "vp-adb-device.h"

#include "vp-adb-connection.h"
#include "vp-adb-server.h"
#include "vp-adb-shell.h"
#include "vp-adb-sync.h"
#include "vp-socket-stream.h"

enum {
    MAX_ATTEMPTS = 5,
    RETRY_PAUSE_US = 100000,
};

struct VpAdbDevice {
    /* One of these two. */
    VpAdbConnection *connection;
    char *serial_at_server;

    gboolean has_shell_v2;
};

VpAdbDevice *vp_adb_device_connect_wire(VpStream *wire, const VpAdbAuth *auth, gint64 deadline,
                                        GCancellable *cancellable, GError **error)
{
    VpAdbTerms terms;
    if (!vp_adb_handshake(wire, auth, &terms, deadline, cancellable, error)) {
        vp_stream_free(wire);
        return NULL;
    }
    VpAdbDevice *device = g_new0(VpAdbDevice, 1);
    device->connection = vp_adb_connection_new(wire, &terms);
    device->has_shell_v2 = terms.has_shell_v2;
    return device;
}

VpAdbDevice *vp_adb_device_connect_tcp(const char *host, guint16 port, const VpAdbAuth *auth,
                                       gint64 deadline, GCancellable *cancellable, GError **error)
{
    /* adbd names a connection after its descriptor, and hangs up on one that gets the number of
     * another which it is still closing. */
    for (int attempt = 1;; attempt++) {
        VpStream *wire = vp_socket_stream_connect(host, port, deadline, cancellable, error);
        if (!wire)
            return NULL;
        g_autoptr(GError) failure = NULL;
        VpAdbDevice *device =
            vp_adb_device_connect_wire(wire, auth, deadline, cancellable, &failure);
        if (device)
            return device;
        if (attempt == MAX_ATTEMPTS ||
            !g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        g_usleep(attempt * RETRY_PAUSE_US);
    }
}

VpAdbDevice *vp_adb_device_connect_through_server(const char *serial, gint64 deadline,
                                                  GCancellable *cancellable, GError **error)
{
    g_autofree char *features = vp_adb_server_get_features(
        serial, vp_deadline_unless_stalled(deadline), cancellable, error);
    if (!features)
        return NULL;
    VpAdbDevice *device = g_new0(VpAdbDevice, 1);
    device->serial_at_server = g_strdup(serial);
    device->has_shell_v2 = vp_adb_features_have_shell_v2(features);
    return device;
}

void vp_adb_device_free(VpAdbDevice *device)
{
    g_clear_pointer(&device->connection, vp_adb_connection_free);
    g_free(device->serial_at_server);
    g_free(device);
}

static VpStream *open_service(VpAdbDevice *device, const char *service, gint64 deadline,
                              GCancellable *cancellable, GError **error)
{
    deadline = vp_deadline_unless_stalled(deadline);
    if (device->connection)
        return vp_adb_connection_open(device->connection, service, deadline, cancellable, error);
    return vp_adb_server_open(device->serial_at_server, service, deadline, cancellable, error);
}

VpStream *vp_adb_device_run(VpAdbDevice *device, const char *command, gint64 deadline,
                            GCancellable *cancellable, GError **error)
{
    /* Never the plain shell: service, whose terminal turns LF into CRLF. */
    g_autofree char *service =
        g_strconcat(device->has_shell_v2 ? "shell,v2,raw:" : "exec:", command, NULL);
    VpStream *stream = open_service(device, service, deadline, cancellable, error);
    return stream && device->has_shell_v2 ? vp_adb_shell_new(stream) : stream;
}

gboolean vp_adb_device_push(VpAdbDevice *device, GBytes *content, const char *path, gint64 deadline,
                            GCancellable *cancellable, GError **error)
{
    g_autoptr(VpStream) sync = open_service(device, "sync:", deadline, cancellable, error);
    return sync && vp_adb_sync_push(sync, content, path, deadline, cancellable, error);
}

gboolean vp_adb_device_pull(VpAdbDevice *device, const char *path, VpDownload *download,
                            gint64 deadline, GCancellable *cancellable, GError **error)
{
    g_autoptr(VpStream) sync = open_service(device, "sync:", deadline, cancellable, error);
    return sync && vp_adb_sync_pull(sync, path, download, deadline, cancellable, error);
}
