#include "vp-adb-server.h"

#include "vp-error.h"
#include "vp-printable.h"
#include "vp-socket-stream.h"

enum {
    DEFAULT_PORT = 5037,
    LIST_TIMEOUT_S = 5,
    LENGTH_DIGITS = 4,
    /* The server aborts on a request that does not fit an old device's payload with its NUL. */
    MAX_REQUEST_SIZE = 4095,
};

/* Four hexadecimal digits and that much text. */
static char *read_text(VpStream *server, gint64 deadline, GCancellable *cancellable, GError **error)
{
    char digits[LENGTH_DIGITS + 1] = "";
    guint64 size;
    if (!vp_stream_read_exactly(server, digits, LENGTH_DIGITS, deadline, cancellable, error))
        return NULL;
    if (!g_ascii_string_to_unsigned(digits, 16, 0, G_MAXUINT16, &size, NULL))
        return vp_fail_null(error, G_IO_ERROR_INVALID_DATA,
                            "The adb server's answer makes no sense");
    g_autofree char *text = g_malloc0(size + 1);
    if (!vp_stream_read_exactly(server, text, size, deadline, cancellable, error))
        return NULL;
    return g_steal_pointer(&text);
}

static gboolean request(VpStream *server, const char *text, gint64 deadline,
                        GCancellable *cancellable, GError **error)
{
    if (strlen(text) > MAX_REQUEST_SIZE)
        return vp_fail(error, G_IO_ERROR_MESSAGE_TOO_LARGE,
                       "The command is too long for the adb server. Put it in a script");
    g_autofree char *framed = g_strdup_printf("%04x%s", (guint)strlen(text), text);
    char status[4];
    if (!vp_stream_write(server, framed, strlen(framed), deadline, cancellable, error) ||
        !vp_stream_read_exactly(server, status, sizeof status, deadline, cancellable, error))
        return FALSE;
    if (memcmp(status, "OKAY", sizeof status) == 0)
        return TRUE;
    g_autofree char *reason = read_text(server, deadline, cancellable, error);
    if (!reason)
        return FALSE;
    g_autofree char *line = vp_printable_line(reason, -1);
    return vp_fail(error, G_IO_ERROR_FAILED, "The adb server says: %s", line);
}

/* The server takes one request, or one choice of device, for each connection. */
static VpStream *connect_with(const char *first_request, gint64 deadline, GCancellable *cancellable,
                              GError **error)
{
    const char *setting = g_getenv("ANDROID_ADB_SERVER_PORT");
    guint64 port = DEFAULT_PORT;
    if (setting && *setting && !g_ascii_string_to_unsigned(setting, 10, 1, 65535, &port, error))
        return NULL;
    g_autoptr(VpStream) server =
        vp_socket_stream_connect("127.0.0.1", port, deadline, cancellable, error);
    if (!server || !request(server, first_request, deadline, cancellable, error))
        return NULL;
    return g_steal_pointer(&server);
}

static char *query(const char *question, gint64 deadline, GCancellable *cancellable, GError **error)
{
    g_autoptr(VpStream) server = connect_with(question, deadline, cancellable, error);
    return server ? read_text(server, deadline, cancellable, error) : NULL;
}

GPtrArray *vp_adb_server_list(gint64 deadline, GCancellable *cancellable)
{
    GPtrArray *listings = vp_adb_listings_new();
    g_autofree char *answer =
        query("host:devices", vp_deadline_within(deadline, LIST_TIMEOUT_S), cancellable, NULL);
    g_auto(GStrv) lines = g_strsplit(answer ? answer : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        char *state = strchr(*line, '\t');
        if (!state)
            continue;
        *state++ = '\0';
        vp_adb_listings_add(listings, *line, NULL, g_str_equal(state, "device") ? NULL : state);
    }
    return listings;
}

static gboolean is_same_host(const char *one, const char *other, GCancellable *cancellable)
{
    if (g_str_equal(one, other))
        return TRUE;
    g_autoptr(GResolver) resolver = g_resolver_get_default();
    g_autolist(GInetAddress) ones = g_resolver_lookup_by_name(resolver, one, cancellable, NULL);
    g_autolist(GInetAddress) others = g_resolver_lookup_by_name(resolver, other, cancellable, NULL);
    for (const GList *a = ones; a; a = a->next) {
        for (const GList *b = others; b; b = b->next) {
            if (g_inet_address_equal(a->data, b->data))
                return TRUE;
        }
    }
    return FALSE;
}

/* Such a device's serial is the HOST:PORT that was given to `adb connect`. */
char *vp_adb_server_find_tcp(const char *host, guint16 port, gint64 deadline,
                             GCancellable *cancellable)
{
    g_autoptr(GPtrArray) listings = vp_adb_server_list(deadline, cancellable);
    for (guint i = 0; i < listings->len; i++) {
        const VpAdbListing *listing = listings->pdata[i];
        g_autoptr(GNetworkAddress) held =
            G_NETWORK_ADDRESS(g_network_address_parse(listing->serial, 0, NULL));
        if (held && !listing->problem && g_network_address_get_port(held) == port &&
            is_same_host(g_network_address_get_hostname(held), host, cancellable))
            return g_strdup(listing->serial);
    }
    return NULL;
}

char *vp_adb_server_get_features(const char *serial, gint64 deadline, GCancellable *cancellable,
                                 GError **error)
{
    g_autofree char *question = g_strdup_printf("host-serial:%s:features", serial);
    return query(question, deadline, cancellable, error);
}

VpStream *vp_adb_server_open(const char *serial, const char *service, gint64 deadline,
                             GCancellable *cancellable, GError **error)
{
    g_autofree char *choice = g_strconcat("host:transport:", serial, NULL);
    g_autoptr(VpStream) server = connect_with(choice, deadline, cancellable, error);
    if (!server || !request(server, service, deadline, cancellable, error))
        return NULL;
    return g_steal_pointer(&server);
}
