#pragma once

#include "vp-address.h"
#include "vp-connect-options.h"
#include "vp-link.h"

/* For a TCP or USB address. */
VpLink *vp_adb_link_connect(const VpAddress *address, const VpConnectOptions *options,
                            gint64 deadline, GCancellable *cancellable, GError **error);

/* Likewise, but soon gives up on a TCP port that does not answer. */
VpLink *vp_adb_link_try(const VpAddress *address, const VpConnectOptions *options, gint64 deadline,
                        GCancellable *cancellable, GError **error);
