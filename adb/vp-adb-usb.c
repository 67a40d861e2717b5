#include "vp-adb-usb.h"

#include "vp-adb-message.h"
#include "vp-error.h"
#include "vp-printable.h"

#include <libusb.h>
#include <unistd.h>

enum {
    ADB_SUBCLASS = 0x42,
    ADB_PROTOCOL = 0x01,
    CANCEL_CHECK_US = 100000,
    DRAIN_TIMEOUT_MS = 50,
    DRAIN_SILENCES = 5,
    MAX_DRAIN_TRANSFERS = 256,
    STALE_BYTES_AT_ONCE = 16384,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(libusb_context, libusb_exit)

typedef struct {
    int number;
    guint8 endpoint_in;
    guint8 endpoint_out;
    gsize packet_size;
} Interface;

typedef struct {
    VpStream stream;
    libusb_context *context;
    libusb_device_handle *handle;
    Interface interface;
    gboolean has_found_header;
} Wire;

static gboolean match_interface(const struct libusb_interface_descriptor *setting, Interface *found)
{
    if (setting->bInterfaceClass != LIBUSB_CLASS_VENDOR_SPEC ||
        setting->bInterfaceSubClass != ADB_SUBCLASS || setting->bInterfaceProtocol != ADB_PROTOCOL)
        return FALSE;
    *found = (Interface){.number = setting->bInterfaceNumber};
    for (int i = 0; i < setting->bNumEndpoints; i++) {
        const struct libusb_endpoint_descriptor *endpoint = &setting->endpoint[i];
        if ((endpoint->bmAttributes & LIBUSB_TRANSFER_TYPE_MASK) != LIBUSB_TRANSFER_TYPE_BULK)
            continue;
        if (endpoint->bEndpointAddress & LIBUSB_ENDPOINT_IN) {
            found->endpoint_in = endpoint->bEndpointAddress;
        } else {
            found->endpoint_out = endpoint->bEndpointAddress;
            found->packet_size = endpoint->wMaxPacketSize;
        }
    }
    return found->endpoint_in && found->packet_size;
}

/* Devices are composite, and their vendor and product numbers vary with the firmware. */
static gboolean find_interface(libusb_device *device, Interface *found)
{
    struct libusb_config_descriptor *config;
    if (libusb_get_active_config_descriptor(device, &config) != 0)
        return FALSE;
    gboolean matched = FALSE;
    for (int i = 0; i < config->bNumInterfaces && !matched; i++) {
        const struct libusb_interface *interface = &config->interface[i];
        matched = interface->num_altsetting > 0 && match_interface(interface->altsetting, found);
    }
    libusb_free_config_descriptor(config);
    return matched;
}

/* The kernel's name for the socket, such as 1-4.2. */
static char *name_port(libusb_device *device)
{
    guint8 ports[7];
    int depth = libusb_get_port_numbers(device, ports, sizeof ports);
    GString *name = g_string_new(NULL);
    g_string_printf(name, "%u", libusb_get_bus_number(device));
    for (int i = 0; i < depth; i++)
        g_string_append_printf(name, "%c%u", i ? '.' : '-', ports[i]);
    return g_string_free(name, FALSE);
}

/* From sysfs, since libusb reads strings only from a device that the user may open. */
static char *read_attribute(libusb_device *device, const char *attribute)
{
    g_autofree char *port = name_port(device);
    g_autofree char *path = g_build_filename("/sys/bus/usb/devices", port, attribute, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !*g_strstrip(text))
        return NULL;
    return vp_printable_line(text, -1);
}

static char *read_serial(libusb_device *device)
{
    return read_attribute(device, "serial") ?: name_port(device);
}

static GPtrArray *find_devices(libusb_context *context)
{
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)libusb_unref_device);
    libusb_device **devices = NULL;
    ssize_t count = context ? libusb_get_device_list(context, &devices) : 0;
    for (ssize_t i = 0; i < count; i++) {
        Interface interface;
        if (find_interface(devices[i], &interface))
            g_ptr_array_add(found, libusb_ref_device(devices[i]));
    }
    libusb_free_device_list(devices, TRUE);
    return found;
}

/* NULL on a computer without USB. */
static libusb_context *context_new(void)
{
    libusb_context *context = NULL;
    return libusb_init(&context) == 0 ? context : NULL;
}

GPtrArray *vp_adb_usb_list(void)
{
    GPtrArray *listings = vp_adb_listings_new();
    g_autoptr(libusb_context) context = context_new();
    g_autoptr(GPtrArray) devices = find_devices(context);
    for (guint i = 0; i < devices->len; i++) {
        libusb_device *device = devices->pdata[i];
        g_autofree char *serial = read_serial(device);
        g_autofree char *model = read_attribute(device, "product");
        g_autofree char *node =
            g_strdup_printf("/dev/bus/usb/%03u/%03u", libusb_get_bus_number(device),
                            libusb_get_device_address(device));
        gboolean forbidden = access(node, R_OK | W_OK) != 0 && errno == EACCES;
        vp_adb_listings_add(listings, serial, model, forbidden ? "no permission" : NULL);
    }
    return listings;
}

static gboolean fail_on_usb(GError **error, int code)
{
    GIOErrorEnum kind = code == LIBUSB_ERROR_ACCESS ? G_IO_ERROR_PERMISSION_DENIED
                        : code == LIBUSB_ERROR_BUSY ? G_IO_ERROR_BUSY
                                                    : G_IO_ERROR_FAILED;
    return vp_fail(error, kind, "%s", libusb_strerror(code));
}

static void note_completion(struct libusb_transfer *transfer)
{
    g_atomic_int_set((int *)transfer->user_data, TRUE);
}

/* Waits for a submitted transfer. libusb's blocking calls would do, but cannot be cancelled. */
static void finish_transfer(Wire *self, struct libusb_transfer *transfer, gint64 deadline,
                            GCancellable *cancellable, GError **gave_up)
{
    int *completed = transfer->user_data;
    while (!g_atomic_int_get(completed)) {
        struct timeval slice = {0, CANCEL_CHECK_US};
        libusb_handle_events_timeout_completed(self->context, &slice, completed);
        if (!*gave_up && !vp_deadline_check(deadline, cancellable, gave_up))
            libusb_cancel_transfer(transfer);
    }
}

/* One bulk transfer. Returns its length, which may be 0, or -1. */
static gssize transfer_bulk(Wire *self, guint8 endpoint, void *bytes, gsize size, gint64 deadline,
                            GCancellable *cancellable, GError **error)
{
    int completed = FALSE;
    struct libusb_transfer *transfer = libusb_alloc_transfer(0);
    libusb_fill_bulk_transfer(transfer, self->handle, endpoint, bytes, (int)size, note_completion,
                              &completed, 0);
    g_autoptr(GError) gave_up = NULL;
    int code = libusb_submit_transfer(transfer);
    if (code == 0)
        finish_transfer(self, transfer, deadline, cancellable, &gave_up);
    enum libusb_transfer_status status = transfer->status;
    gssize length = transfer->actual_length;
    libusb_free_transfer(transfer);

    if (code == 0 && status == LIBUSB_TRANSFER_COMPLETED)
        return length;
    if (gave_up)
        g_propagate_error(error, g_steal_pointer(&gave_up));
    else if (status == LIBUSB_TRANSFER_NO_DEVICE)
        fail_on_usb(error, LIBUSB_ERROR_NO_DEVICE);
    else
        fail_on_usb(error, code ? code : LIBUSB_ERROR_IO);
    return -1;
}

/* The last user may have left in the middle of a message. Its rest can come at any time, and would
 * overflow a transfer of a header's size. A header is a short packet, so it ends its transfer. */
static gssize find_header(Wire *self, void *header, gint64 deadline, GCancellable *cancellable,
                          GError **error)
{
    guint8 bytes[STALE_BYTES_AT_ONCE];
    while (vp_deadline_check(deadline, cancellable, error)) {
        gssize count = transfer_bulk(self, self->interface.endpoint_in, bytes, sizeof bytes,
                                     deadline, cancellable, error);
        if (count < 0)
            return -1;
        if ((gsize)count % self->interface.packet_size == VP_ADB_HEADER_SIZE &&
            vp_adb_message_is_header(bytes + count - VP_ADB_HEADER_SIZE)) {
            memcpy(header, bytes + count - VP_ADB_HEADER_SIZE, VP_ADB_HEADER_SIZE);
            self->has_found_header = TRUE;
            return VP_ADB_HEADER_SIZE;
        }
    }
    return -1;
}

/* Callers ask for exactly a header or a payload. Asking for more could hang, as devices need not
 * end a transfer with a zero-length packet; those that do are skipped here. */
static gssize wire_read(VpStream *stream, void *buffer, gsize size, gint64 deadline,
                        GCancellable *cancellable, GError **error)
{
    Wire *self = (Wire *)stream;
    if (!self->has_found_header) {
        g_assert(size == VP_ADB_HEADER_SIZE);
        return find_header(self, buffer, deadline, cancellable, error);
    }
    while (vp_deadline_check(deadline, cancellable, error)) {
        gssize count = transfer_bulk(self, self->interface.endpoint_in, buffer, size, deadline,
                                     cancellable, error);
        if (count != 0)
            return count;
    }
    return -1;
}

/* Devices drop the connection if header and payload share a transfer, and wait for more after a
 * payload that fills its last packet. */
static gboolean wire_write(VpStream *stream, const void *bytes, gsize size, gint64 deadline,
                           GCancellable *cancellable, GError **error)
{
    Wire *self = (Wire *)stream;
    gsize payload_size = size - VP_ADB_HEADER_SIZE;
    const gsize parts[] = {VP_ADB_HEADER_SIZE, payload_size, 0};
    guint count = payload_size == 0 ? 1 : payload_size % self->interface.packet_size ? 2 : 3;
    guint8 *at = (guint8 *)bytes;
    for (guint i = 0; i < count; at += parts[i++]) {
        if (transfer_bulk(self, self->interface.endpoint_out, at, parts[i], deadline, cancellable,
                          error) < 0)
            return FALSE;
    }
    return TRUE;
}

static void wire_free(VpStream *stream)
{
    Wire *self = (Wire *)stream;
    if (self->handle) {
        libusb_release_interface(self->handle, self->interface.number);
        libusb_close(self->handle);
    }
    g_clear_pointer(&self->context, libusb_exit);
    g_free(self);
}

/* Takes what the last user left unread. A greeting among it would pass for the answer to ours, and
 * Debian's adbd hangs for good if it is greeted while it has something to send. One timeout does
 * not show that it has nothing: a pause of either machine can use that up. */
static void drain(Wire *self)
{
    guint8 stale[STALE_BYTES_AT_ONCE];
    for (guint i = 0, silences = 0; i < MAX_DRAIN_TRANSFERS && silences < DRAIN_SILENCES; i++) {
        int count = 0;
        int code = libusb_bulk_transfer(self->handle, self->interface.endpoint_in, stale,
                                        sizeof stale, &count, DRAIN_TIMEOUT_MS);
        silences = code != 0 && count == 0 ? silences + 1 : 0;
    }
}

static gboolean claim(Wire *self, libusb_device *device, GError **error)
{
    int code = find_interface(device, &self->interface) ? libusb_open(device, &self->handle)
                                                        : LIBUSB_ERROR_NO_DEVICE;
    if (code == 0)
        code = libusb_claim_interface(self->handle, self->interface.number);
    if (code != 0)
        return fail_on_usb(error, code);
    drain(self);
    return TRUE;
}

VpStream *vp_adb_usb_open(const char *serial, GError **error)
{
    static const VpStreamClass class = {wire_read, wire_write, wire_free};
    Wire *self = g_new0(Wire, 1);
    g_autoptr(VpStream) stream = &self->stream;
    stream->class = &class;
    self->context = context_new();

    g_autoptr(GPtrArray) devices = find_devices(self->context);
    for (guint i = 0; i < devices->len; i++) {
        g_autofree char *candidate = read_serial(devices->pdata[i]);
        if (g_str_equal(candidate, serial))
            return claim(self, devices->pdata[i], error) ? g_steal_pointer(&stream) : NULL;
    }
    return vp_fail_null(error, G_IO_ERROR_NOT_FOUND, "No such device is plugged in");
}
