/* Where the bytes of a pulled file go, and how many of them are welcome. */
#pragma once

#include <gio/gio.h>

typedef struct {
    GOutputStream *output;
    guint64 max_size;
    _Atomic guint64 size; /* so far; any thread may look */
} VpDownload;

/* Fails with G_IO_ERROR_MESSAGE_TOO_LARGE past the limit. */
gboolean vp_download_append(VpDownload *download, const void *bytes, gsize size,
                            GCancellable *cancellable, GError **error);
