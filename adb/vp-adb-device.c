#include "vp-adb-device.h"

#include "vp-adb-connection.h"
#include "vp-adb-server.h"
#include "vp-adb-shell.h"
#include "vp-socket-stream.h"

enum {
    FIRST_PAUSE_US = 100000,
    LONGEST_PAUSE_US = 500000,
};

/* In seconds. */
typedef struct {
    double connecting;
    double refused; /* as the port is while the daemon restarts, but also if ADB is off */
    double dropped; /* accepted and hung up on, so there is a daemon */
    double silent;
} Patience;

static const Patience patiences[] = {
    [VP_ADB_PATIENT] = {.connecting = 8, .refused = 4, .dropped = 4, .silent = 8},
    [VP_ADB_BRIEF] = {.connecting = 2, .refused = 0.6, .dropped = 4, .silent = 2},
};

struct VpAdbDevice {
    /* One of these two. */
    VpAdbConnection *connection;
    char *serial_at_server;

    gboolean has_shell_v2;
};

static VpAdbDevice *device_new(VpStream *wire, const VpAdbTerms *terms)
{
    VpAdbDevice *device = g_new0(VpAdbDevice, 1);
    device->connection = vp_adb_connection_new(wire, terms);
    device->has_shell_v2 = terms->has_shell_v2;
    return device;
}

VpAdbDevice *vp_adb_device_connect_wire(VpStream *wire, const VpAdbAuth *auth, gint64 deadline,
                                        GCancellable *cancellable, GError **error)
{
    VpAdbTerms terms;
    if (vp_adb_handshake(wire, auth, &terms, VP_ADB_GREETING_TIMEOUT_S, deadline, cancellable,
                         error))
        return device_new(wire, &terms);
    vp_stream_free(wire);
    return NULL;
}

static VpAdbDevice *dial(const char *host, guint16 port, const VpAdbAuth *auth,
                         const Patience *patience, gint64 deadline, GCancellable *cancellable,
                         GError **error)
{
    g_autoptr(VpStream) wire = vp_socket_stream_connect(
        host, port, vp_deadline_within(deadline, patience->connecting), cancellable, error);
    if (!wire)
        return NULL;
    VpAdbTerms terms;
    g_autoptr(GError) failure = NULL;
    if (vp_adb_handshake(wire, auth, &terms, patience->silent, deadline, cancellable, &failure))
        return device_new(g_steal_pointer(&wire), &terms);
    if (g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_TIMED_OUT) &&
        vp_deadline_check(deadline, NULL, NULL))
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_BUSY,
                            "Another program probably holds the device: its ADB daemon accepts the "
                            "connection and stays silent, as an old one does to a second client");
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

/* An old adbd crashes at each disconnect, and is started again. A new one names a connection after
 * its descriptor, and hangs up on one that gets the number of another which it is still closing. */
VpAdbDevice *vp_adb_device_connect_tcp(const char *host, guint16 port, const VpAdbAuth *auth,
                                       VpAdbPatience how_long, gint64 deadline,
                                       GCancellable *cancellable, GError **error)
{
    const Patience *patience = &patiences[how_long];
    gint64 first_failure = 0;
    gboolean was_dropped = FALSE;
    for (gulong pause = FIRST_PAUSE_US;; pause = MIN(2 * pause, LONGEST_PAUSE_US)) {
        g_autoptr(GError) failure = NULL;
        VpAdbDevice *device = dial(host, port, auth, patience, deadline, cancellable, &failure);
        if (device)
            return device;
        g_debug("%s, port %u: %s", host, port, failure->message);
        gboolean dropped = g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED);
        gboolean refused = g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_CONNECTION_REFUSED);
        was_dropped |= dropped;
        gint64 now = g_get_monotonic_time();
        first_failure = first_failure ?: now;
        double waited_s = (double)(now - first_failure) / G_USEC_PER_SEC;
        if (!(dropped || refused) || now + (gint64)pause >= deadline ||
            waited_s >= (was_dropped ? patience->dropped : patience->refused)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        g_usleep(pause);
    }
}

VpAdbDevice *vp_adb_device_connect_through_server(const char *serial, gint64 deadline,
                                                  GCancellable *cancellable, GError **error)
{
    g_autofree char *features = vp_adb_server_get_features(
        serial, vp_deadline_unless_stalled(deadline), cancellable, error);
    if (!features)
        return NULL;
    g_debug("The adb server holds %s, so it is the way in. Features: %s", serial, features);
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

VpStream *vp_adb_device_open(VpAdbDevice *device, const char *service, gint64 deadline,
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
    VpStream *stream = vp_adb_device_open(device, service, deadline, cancellable, error);
    return stream && device->has_shell_v2 ? vp_adb_shell_new(stream) : stream;
}
