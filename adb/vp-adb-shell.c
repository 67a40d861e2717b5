#include "vp-adb-shell.h"

#include "vp-command.h"
#include "vp-reader.h"

enum {
    PACKET_STDIN = 0,
    PACKET_STDOUT = 1,
    PACKET_STDERR = 2,
    PACKET_EXIT = 3,
    PACKET_HEADER_SIZE = 5,
};

/* A read may time out anywhere in a packet, so the place in it is kept here. */
typedef struct {
    VpStream stream;
    VpStream *service;
    guint8 header[PACKET_HEADER_SIZE];
    gsize header_filled;
    guint8 kind;
    guint32 left;
    GString *stderr_tail;
    int exit_status; /* -1 until known */
} Shell;

static gssize read_some(Shell *self, void *buffer, gsize size, gint64 deadline,
                        GCancellable *cancellable, GError **error)
{
    gssize count = vp_stream_read(self->service, buffer, size, deadline, cancellable, error);
    if (count == 0)
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED,
                            "The connection was lost before the command ended");
    return count ? count : -1;
}

static gboolean read_header(Shell *self, gint64 deadline, GCancellable *cancellable, GError **error)
{
    while (self->header_filled < sizeof self->header) {
        gssize count =
            read_some(self, self->header + self->header_filled,
                      sizeof self->header - self->header_filled, deadline, cancellable, error);
        if (count < 0)
            return FALSE;
        self->header_filled += (gsize)count;
    }
    struct vp_reader reader = vp_reader_make(self->header, sizeof self->header);
    self->kind = vp_reader_u8(&reader);
    self->left = vp_reader_u32(&reader);
    self->header_filled = 0;
    return TRUE;
}

static gssize shell_read(VpStream *stream, void *buffer, gsize size, gint64 deadline,
                         GCancellable *cancellable, GError **error)
{
    Shell *self = (Shell *)stream;
    while (self->exit_status < 0) {
        if (self->left == 0 && !read_header(self, deadline, cancellable, error))
            return -1;
        if (self->left > 0) {
            gssize count =
                read_some(self, buffer, MIN(size, self->left), deadline, cancellable, error);
            if (count < 0)
                return -1;
            self->left -= (guint32)count;
            if (self->kind == PACKET_STDOUT)
                return count;
            if (self->kind == PACKET_STDERR)
                vp_command_note_stderr(self->stderr_tail, buffer, (gsize)count);
            if (self->kind == PACKET_EXIT)
                self->exit_status = *(const guint8 *)buffer;
        }
        if (!vp_deadline_check(deadline, cancellable, error))
            return -1;
    }
    return vp_command_end(self->exit_status, self->stderr_tail, error);
}

static gboolean shell_write(VpStream *stream, const void *bytes, gsize size, gint64 deadline,
                            GCancellable *cancellable, GError **error)
{
    const guint8 kind = PACKET_STDIN;
    const guint32 length = size;
    g_autoptr(GByteArray) packet = g_byte_array_sized_new(PACKET_HEADER_SIZE + length);
    g_byte_array_append(packet, &kind, sizeof kind);
    g_byte_array_append(packet, (const guint8 *)&length, sizeof length);
    g_byte_array_append(packet, bytes, length);
    return vp_stream_write(((Shell *)stream)->service, packet->data, packet->len, deadline,
                           cancellable, error);
}

static void shell_free(VpStream *stream)
{
    Shell *self = (Shell *)stream;
    vp_stream_free(self->service);
    g_string_free(self->stderr_tail, TRUE);
    g_free(self);
}

VpStream *vp_adb_shell_new(VpStream *service)
{
    static const VpStreamClass class = {shell_read, shell_write, shell_free};
    Shell *self = g_new0(Shell, 1);
    self->stream.class = &class;
    self->service = service;
    self->stderr_tail = g_string_new(NULL);
    self->exit_status = -1;
    return &self->stream;
}
