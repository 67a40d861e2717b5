#pragma once

#include "vp-address.h"
#include "vp-connect-options.h"
#include "vp-link.h"

/* Through the system's ssh. */
VpLink *vp_ssh_link_connect(const VpAddress *address, const VpConnectOptions *options,
                            gint64 deadline, GCancellable *cancellable, GError **error);
