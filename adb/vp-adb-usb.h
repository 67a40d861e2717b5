/* ADB interfaces on this computer's USB. */
#pragma once

#include "vp-adb-listing.h"
#include "vp-stream.h"

/* As VpAdbListing. It claims nothing, so it disturbs nobody who is using a device. */
GPtrArray *vp_adb_usb_list(void);

/* Claims a device's interface as a wire, on which each write must be one whole message. Fails with
 * G_IO_ERROR_NOT_FOUND, _PERMISSION_DENIED or _BUSY where those apply. */
VpStream *vp_adb_usb_open(const char *serial, GError **error);
