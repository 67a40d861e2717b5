/* Many streams over one wire to a device. Thread-safe. */
#pragma once

#include "vp-adb-handshake.h"

typedef struct VpAdbConnection VpAdbConnection;

/* Takes a wire on which the handshake is done. */
VpAdbConnection *vp_adb_connection_new(VpStream *wire, const VpAdbTerms *terms);

/* Only after its streams. */
void vp_adb_connection_free(VpAdbConnection *connection);

/* Opens a service such as "sync:". */
VpStream *vp_adb_connection_open(VpAdbConnection *connection, const char *service, gint64 deadline,
                                 GCancellable *cancellable, GError **error);
