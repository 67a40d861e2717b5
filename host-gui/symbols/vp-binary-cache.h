/* Our own cache of binaries pulled from robots, which every finder searches. Any thread or process
 * may use it. Files are named by identity alone, never by a name that a robot gave. */
#pragma once

#include "vp-finder.h"
#include "vp-output.h"

/* Opens the file to pull into. Freeing it removes it, unless it was adopted. */
VpOutput *vp_binary_cache_begin(const VpIdentity *identity, GError **error);

/* Puts the pulled file into the cache. One that lacks this identity is G_IO_ERROR_INVALID_DATA. */
gboolean vp_binary_cache_adopt(VpOutput *pulled, const VpIdentity *identity, GError **error);

/* Where the cache keeps a binary, whether it has it or not. NULL without an identity. */
char *vp_binary_cache_path(const VpIdentity *identity);

/* Removes every cached file, and counts their bytes. */
gboolean vp_binary_cache_empty(guint64 *freed_bytes, GError **error);
