/* Where the bytes of a pulled file go, and how many of them are welcome. */
#pragma once

#include <gio/gio.h>

/* Called in the thread that pulls. */
typedef void (*VpPullProgress)(guint64 bytes_so_far, gpointer user_data);

typedef struct {
    GOutputStream *output;
    guint64 max_size;
    VpPullProgress progress; /* may be NULL */
    gpointer user_data;
    guint64 size; /* so far */
} VpDownload;

/* Fails with G_IO_ERROR_MESSAGE_TOO_LARGE past the limit. */
gboolean vp_download_append(VpDownload *download, const void *bytes, gsize size,
                            GCancellable *cancellable, GError **error);
