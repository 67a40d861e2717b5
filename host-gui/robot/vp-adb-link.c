#include "vp-adb-link.h"

#include "vp-adb-server.h"
#include "vp-adb-sync.h"
#include "vp-adb-usb.h"
#include "vp-error.h"
#include "vp-paths.h"

enum {
    DEFAULT_PORT = 5555,
    APPROVAL_CHECK_US = 200000,
};

typedef struct {
    VpLink link;
    VpAdbDevice *device;
} AdbLink;

static VpStream *adb_run(VpLink *link, const char *command, gint64 deadline,
                         GCancellable *cancellable, GError **error)
{
    return vp_adb_device_run(((AdbLink *)link)->device, command, deadline, cancellable, error);
}

static gboolean adb_push(VpLink *link, GBytes *content, const char *path, gint64 deadline,
                         GCancellable *cancellable, GError **error)
{
    g_autoptr(VpStream) sync =
        vp_adb_device_open(((AdbLink *)link)->device, "sync:", deadline, cancellable, error);
    return sync && vp_adb_sync_push(sync, content, path, deadline, cancellable, error);
}

static gboolean adb_pull(VpLink *link, const char *path, VpDownload *download, gint64 deadline,
                         GCancellable *cancellable, GError **error)
{
    g_autoptr(VpStream) sync =
        vp_adb_device_open(((AdbLink *)link)->device, "sync:", deadline, cancellable, error);
    return sync && vp_adb_sync_pull(sync, path, download, deadline, cancellable, error);
}

static void adb_free(VpLink *link)
{
    vp_adb_device_free(((AdbLink *)link)->device);
    g_free(link);
}

static void report_awaiting_approval(gpointer data)
{
    const VpConnectOptions *options = data;
    if (options->status)
        options->status("Waiting for approval: accept this computer's key on the robot",
                        options->user_data);
}

static void propagate_with_remedy(GError **error, const GError *failure, const char *remedy)
{
    g_set_error(error, failure->domain, failure->code, "%s%s%s", failure->message,
                remedy ? ". " : "", remedy ? remedy : "");
}

static char *find_tcp_remedy(const VpAddress *address, const GError *failure)
{
    if (failure->domain == G_RESOLVER_ERROR)
        return g_strdup("Check the name, or use the robot's IP address");
    if (g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_BUSY))
        return g_strdup(
            "Close that program, such as another Victor Profiler, or run adb disconnect "
            "on the computer that it runs on");
    if (failure->domain != G_IO_ERROR || failure->code == G_IO_ERROR_CANCELLED ||
        failure->code == G_IO_ERROR_PERMISSION_DENIED || failure->code == G_IO_ERROR_NOT_SUPPORTED)
        return NULL;
    /* Without a port, SSH is tried anyway. */
    gboolean ipv6 = strchr(address->host, ':') != NULL;
    g_autofree char *other_way =
        address->port ? g_strdup_printf("Check the address, then try ssh://%s%s%s, or turn",
                                        ipv6 ? "[" : "", address->host, ipv6 ? "]" : "")
                      : g_strdup("Turn");
    return g_strconcat(other_way,
                       " on ADB over TCP on the robot: "
                       "setprop service.adb.tcp.port 5555 && systemctl restart adbd",
                       NULL);
}

/* The robot's daemon takes one client, so a server that holds it is the way in. */
static VpAdbDevice *connect_tcp(const VpAddress *address, const VpAdbAuth *auth,
                                VpAdbPatience patience, gint64 deadline, GCancellable *cancellable,
                                GError **error)
{
    guint16 port = address->port ? address->port : DEFAULT_PORT;
    g_autofree char *serial = vp_adb_server_find_tcp(address->host, port, deadline, cancellable);
    if (serial)
        return vp_adb_device_connect_through_server(serial, deadline, cancellable, error);

    g_autoptr(GError) failure = NULL;
    VpAdbDevice *device = vp_adb_device_connect_tcp(address->host, port, auth, patience, deadline,
                                                    cancellable, &failure);
    if (!device) {
        g_autofree char *remedy = find_tcp_remedy(address, failure);
        propagate_with_remedy(error, failure, remedy);
    }
    return device;
}

static char *choose_only_serial(const GPtrArray *at_server, GError **error)
{
    g_autoptr(GPtrArray) on_bus = vp_adb_usb_list();
    const GPtrArray *listings = on_bus->len ? on_bus : at_server;
    if (listings->len == 1)
        return g_strdup(((const VpAdbListing *)listings->pdata[0])->serial);

    g_autoptr(GString) message = g_string_new(
        listings->len ? "There is more than one device. Choose from:"
                      : "No ADB device is plugged in. Check the cable, or use ssh://HOST");
    for (guint i = 0; i < listings->len; i++)
        g_string_append_printf(message, " usb:%s",
                               ((const VpAdbListing *)listings->pdata[i])->serial);
    return vp_fail_null(error, G_IO_ERROR_NOT_FOUND, "%s", message->str);
}

static const char *find_usb_remedy(const GError *failure)
{
    if (g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED))
        return "You have no permission to use the device: copy 70-victor-profiler.rules to "
               "/etc/udev/rules.d, then plug it in again";
    if (g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_BUSY))
        return "Another program is using the device. Close it; or, if it is an adb server, set "
               "ANDROID_ADB_SERVER_PORT to its port";
    return "Check the cable and the serial number";
}

static gboolean is_unauthorized(const VpAdbListing *listing)
{
    return listing && listing->problem && strstr(listing->problem, "authoriz");
}

/* The server has offered its own key. If time runs out, its next answer says so. */
static void await_approval_at_server(const char *serial, const VpAdbAuth *auth, gint64 deadline,
                                     GCancellable *cancellable)
{
    auth->awaiting_approval(auth->user_data);
    deadline = vp_deadline_within(deadline, VP_ADB_APPROVAL_TIMEOUT_S);
    while (vp_deadline_check(deadline, cancellable, NULL)) {
        g_usleep(APPROVAL_CHECK_US);
        g_autoptr(GPtrArray) listings = vp_adb_server_list(deadline, cancellable);
        if (!is_unauthorized(vp_adb_listings_find(listings, serial)))
            return;
    }
}

/* Only one program can claim a device, so a server that holds it is the way in. */
static VpAdbDevice *connect_usb(const VpAddress *address, const VpAdbAuth *auth, gint64 deadline,
                                GCancellable *cancellable, GError **error)
{
    g_autoptr(GPtrArray) at_server = vp_adb_server_list(deadline, cancellable);
    g_autofree char *serial =
        address->serial ? g_strdup(address->serial) : choose_only_serial(at_server, error);
    if (!serial)
        return NULL;
    const VpAdbListing *held = vp_adb_listings_find(at_server, serial);
    if (is_unauthorized(held))
        await_approval_at_server(serial, auth, deadline, cancellable);
    if (held && !(held->problem && g_str_has_prefix(held->problem, "no permission")))
        return vp_adb_device_connect_through_server(serial, deadline, cancellable, error);

    g_autoptr(GError) failure = NULL;
    VpStream *wire = vp_adb_usb_open(serial, &failure);
    if (wire)
        return vp_adb_device_connect_wire(wire, auth, deadline, cancellable, error);
    propagate_with_remedy(error, failure, find_usb_remedy(failure));
    return NULL;
}

VpLink *vp_adb_link_connect(const VpAddress *address, const VpConnectOptions *options,
                            VpAdbPatience patience, gint64 deadline, GCancellable *cancellable,
                            GError **error)
{
    static const VpLinkClass class = {adb_run, adb_push, adb_pull, adb_free};
    g_autofree char *key_file = vp_path_of_setting("adbkey");
    const VpAdbAuth auth = {key_file, report_awaiting_approval, (gpointer)options};
    VpAdbDevice *device = address->kind == VP_ADDRESS_USB
                              ? connect_usb(address, &auth, deadline, cancellable, error)
                              : connect_tcp(address, &auth, patience, deadline, cancellable, error);
    if (!device)
        return NULL;
    AdbLink *self = g_new(AdbLink, 1);
    *self = (AdbLink){{&class}, device};
    return &self->link;
}
