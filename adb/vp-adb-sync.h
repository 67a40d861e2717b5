/* File transfer on the stream of a "sync:" service, in version 1, which every daemon has. The
 * stream serves one transfer. */
#pragma once

#include "vp-download.h"
#include "vp-stream.h"

/* Asks for mode 0600, which daemons widen as they please. */
gboolean vp_adb_sync_push(VpStream *sync, GBytes *content, const char *path, gint64 deadline,
                          GCancellable *cancellable, GError **error);

/* A file that the device cannot read gives G_IO_ERROR_NOT_FOUND. */
gboolean vp_adb_sync_pull(VpStream *sync, const char *path, VpDownload *download, gint64 deadline,
                          GCancellable *cancellable, GError **error);
