/* Connects the link that an address stands for. A host without a scheme or a port, as the robot's
 * own scripts have it, stands for whichever of ADB and SSH answers. */
#pragma once

#include "vp-address.h"
#include "vp-connect-options.h"
#include "vp-link.h"

/* `text` is the address as it was spelled, under which a key file may be remembered. */
VpLink *vp_link_connect(const char *text, const VpAddress *address, const VpConnectOptions *options,
                        gint64 deadline, GCancellable *cancellable, GError **error);
