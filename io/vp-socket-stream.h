/* A stream on a socket. */
#pragma once

#include "vp-stream.h"

VpStream *vp_socket_stream_new(GSocket *socket);

VpStream *vp_socket_stream_connect(const char *host, guint16 port, gint64 deadline,
                                   GCancellable *cancellable, GError **error);
