/* A client of the adb server that may be running on this computer, on port 5037 or
 * ANDROID_ADB_SERVER_PORT. Nothing here starts or stops one. */
#pragma once

#include "vp-adb-listing.h"
#include "vp-stream.h"

/* Its devices, as VpAdbListing; none if no server answers. */
GPtrArray *vp_adb_server_list(gint64 deadline, GCancellable *cancellable);

/* The serial under which it holds a working TCP connection to that daemon, or NULL. */
char *vp_adb_server_find_tcp(const char *host, guint16 port, gint64 deadline,
                             GCancellable *cancellable);

/* A device's comma-separated features. */
char *vp_adb_server_get_features(const char *serial, gint64 deadline, GCancellable *cancellable,
                                 GError **error);

/* Opens a service such as "sync:" on a device. */
VpStream *vp_adb_server_open(const char *serial, const char *service, gint64 deadline,
                             GCancellable *cancellable, GError **error);
