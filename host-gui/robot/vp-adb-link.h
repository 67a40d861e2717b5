#pragma once

#include "vp-adb-device.h"
#include "vp-address.h"
#include "vp-connect-options.h"
#include "vp-link.h"

/* For a TCP or USB address. */
VpLink *vp_adb_link_connect(const VpAddress *address, const VpConnectOptions *options,
                            VpAdbPatience patience, gint64 deadline, GCancellable *cancellable,
                            GError **error);
