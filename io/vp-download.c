#include "vp-download.h"

#include "vp-error.h"

gboolean vp_download_append(VpDownload *download, const void *bytes, gsize size,
                            GCancellable *cancellable, GError **error)
{
    if (size > download->max_size - download->size)
        return vp_fail(error, G_IO_ERROR_MESSAGE_TOO_LARGE,
                       "The file is larger than the %" G_GUINT64_FORMAT " bytes expected",
                       download->max_size);
    if (!g_output_stream_write_all(download->output, bytes, size, NULL, cancellable, error))
        return FALSE;
    download->size += size;
    return TRUE;
}
