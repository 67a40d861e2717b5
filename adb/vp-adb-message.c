#include "vp-adb-message.h"

#include "vp-error.h"
#include "vp-reader.h"

/* A plain sum, although the protocol's own description calls it a CRC. */
static guint32 checksum(const guint8 *bytes, gsize size)
{
    guint32 sum = 0;
    for (gsize i = 0; i < size; i++)
        sum += bytes[i];
    return sum;
}

void vp_adb_message_clear(VpAdbMessage *message)
{
    g_clear_pointer(&message->payload, g_bytes_unref);
}

GBytes *vp_adb_message_encode(guint32 command, guint32 arg0, guint32 arg1, const void *payload,
                              gsize size)
{
    const guint32 header[] = {command, arg0, arg1, size, checksum(payload, size), ~command};
    G_STATIC_ASSERT(sizeof header == VP_ADB_HEADER_SIZE);
    GByteArray *bytes = g_byte_array_sized_new(sizeof header + size);
    g_byte_array_append(bytes, (const guint8 *)header, sizeof header);
    g_byte_array_append(bytes, payload, size);
    return g_byte_array_free_to_bytes(bytes);
}

gboolean vp_adb_message_is_header(const guint8 *bytes)
{
    struct vp_reader reader = vp_reader_make(bytes, VP_ADB_HEADER_SIZE);
    guint32 command = vp_reader_u32(&reader);
    vp_reader_bytes(&reader, 4 * sizeof command);
    return vp_reader_u32(&reader) == ~command;
}

gboolean vp_adb_message_read(VpStream *wire, VpAdbMessage *message, gint64 deadline,
                             GCancellable *cancellable, GError **error)
{
    guint8 header[VP_ADB_HEADER_SIZE];
    if (!vp_stream_read_exactly(wire, header, sizeof header, deadline, cancellable, error))
        return FALSE;
    struct vp_reader reader = vp_reader_make(header, sizeof header);
    message->command = vp_reader_u32(&reader);
    message->arg0 = vp_reader_u32(&reader);
    message->arg1 = vp_reader_u32(&reader);
    guint32 size = vp_reader_u32(&reader);
    guint32 sum = vp_reader_u32(&reader);
    if (!vp_adb_message_is_header(header) || size > VP_ADB_MAX_PAYLOAD)
        return vp_fail(error, G_IO_ERROR_INVALID_DATA, "The other end does not speak ADB");

    guint8 *payload = g_malloc(size);
    message->payload = g_bytes_new_take(payload, size);
    if (!vp_stream_read_exactly(wire, payload, size, vp_deadline_unless_stalled(deadline),
                                cancellable, error))
        return FALSE;
    message->checksum_matches = sum == checksum(payload, size);
    return TRUE;
}
