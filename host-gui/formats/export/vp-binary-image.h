/* The files that gave a profile's binary its names. */
#pragma once

#include "vp-image.h"
#include "vp-profile.h"

/* Fails, with the remedy, where this computer has no file for it. */
VpImage *vp_binary_image_open(const VpBinary *binary, GError **error);
