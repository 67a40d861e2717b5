#include "vp-adb-sync.h"

#include "vp-error.h"
#include "vp-printable.h"
#include "vp-reader.h"

#include <sys/stat.h>

enum {
    SYNC_SEND = 0x444e4553,
    SYNC_RECV = 0x56434552,
    SYNC_DATA = 0x41544144,
    SYNC_DONE = 0x454e4f44,
    SYNC_OKAY = 0x59414b4f,
    SYNC_FAIL = 0x4c494146,
    MAX_PATH_SIZE = 1024,
    MAX_DATA_SIZE = 65536,
};

typedef struct {
    guint32 id;
    guint32 size;
    guint8 data[MAX_DATA_SIZE];
} Reply;

static void append_header(GByteArray *request, guint32 id, guint32 value)
{
    const guint32 header[] = {id, value};
    g_byte_array_append(request, (const guint8 *)header, sizeof header);
}

static GByteArray *request_new(guint32 id, const char *path, GError **error)
{
    gsize size = strlen(path);
    if (size > MAX_PATH_SIZE)
        return vp_fail_null(error, G_IO_ERROR_FILENAME_TOO_LONG, "The path is too long for ADB");
    GByteArray *request = g_byte_array_new();
    append_header(request, id, size);
    return g_byte_array_append(request, (const guint8 *)path, size);
}

static gboolean fail_on_nonsense(GError **error)
{
    return vp_fail(error, G_IO_ERROR_INVALID_DATA,
                   "The device's answer breaks ADB's file transfer protocol");
}

/* A FAIL reply becomes an error with the code `refusal`. */
static gboolean read_reply(VpStream *sync, Reply *reply, GIOErrorEnum refusal, gint64 deadline,
                           GCancellable *cancellable, GError **error)
{
    guint8 header[8];
    deadline = vp_deadline_unless_stalled(deadline);
    if (!vp_deadline_check(deadline, cancellable, error) ||
        !vp_stream_read_exactly(sync, header, sizeof header, deadline, cancellable, error))
        return FALSE;
    struct vp_reader reader = vp_reader_make(header, sizeof header);
    reply->id = vp_reader_u32(&reader);
    reply->size = vp_reader_u32(&reader);
    if (reply->id != SYNC_DATA && reply->id != SYNC_FAIL)
        return TRUE;
    if (reply->size == 0 || reply->size > sizeof reply->data)
        return fail_on_nonsense(error);
    if (!vp_stream_read_exactly(sync, reply->data, reply->size, deadline, cancellable, error))
        return FALSE;
    if (reply->id == SYNC_DATA)
        return TRUE;
    g_autofree char *reason = vp_printable_line(reply->data, MIN(reply->size, 256));
    return vp_fail(error, refusal, "%s", reason);
}

/* The whole conversation in one piece, so that every ADB message is full. */
static GBytes *encode_push(GBytes *content, const char *path, GError **error)
{
    g_autofree char *path_and_mode = g_strdup_printf("%s,%d", path, S_IFREG | 0600);
    GByteArray *request = request_new(SYNC_SEND, path_and_mode, error);
    if (!request)
        return NULL;
    gsize size;
    const guint8 *bytes = g_bytes_get_data(content, &size);
    for (gsize done = 0; done < size; done += MAX_DATA_SIZE) {
        guint count = MIN(size - done, MAX_DATA_SIZE);
        append_header(request, SYNC_DATA, count);
        g_byte_array_append(request, bytes + done, count);
    }
    append_header(request, SYNC_DONE, (guint32)(g_get_real_time() / G_USEC_PER_SEC));
    return g_byte_array_free_to_bytes(request);
}

gboolean vp_adb_sync_push(VpStream *sync, GBytes *content, const char *path, gint64 deadline,
                          GCancellable *cancellable, GError **error)
{
    g_autoptr(GBytes) request = encode_push(content, path, error);
    if (!request)
        return FALSE;
    /* A device that refuses may hang up early; its reason is then still there to be read. */
    g_autoptr(GError) failure = NULL;
    if (!vp_stream_write_steadily(sync, request, deadline, cancellable, &failure) &&
        !g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_BROKEN_PIPE)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    g_autofree Reply *reply = g_new(Reply, 1);
    return read_reply(sync, reply, G_IO_ERROR_FAILED, deadline, cancellable, error) &&
           (reply->id == SYNC_OKAY || fail_on_nonsense(error));
}

gboolean vp_adb_sync_pull(VpStream *sync, const char *path, VpDownload *download, gint64 deadline,
                          GCancellable *cancellable, GError **error)
{
    g_autoptr(GByteArray) request = request_new(SYNC_RECV, path, error);
    if (!request || !vp_stream_write(sync, request->data, request->len,
                                     vp_deadline_unless_stalled(deadline), cancellable, error))
        return FALSE;
    g_autofree Reply *reply = g_new(Reply, 1);
    while (read_reply(sync, reply, G_IO_ERROR_NOT_FOUND, deadline, cancellable, error)) {
        if (reply->id != SYNC_DATA)
            return reply->id == SYNC_DONE || fail_on_nonsense(error);
        if (!vp_download_append(download, reply->data, reply->size, cancellable, error))
            return FALSE;
    }
    return FALSE;
}
