/* Our own cache of binaries pulled from robots, which every finder searches. Any thread or process
 * may use it. Files are named by identity alone, never by a name that a robot gave. */
#pragma once

#include "vp-finder.h"

/* Makes an empty file to pull into, and returns its path. Adopt it or remove it. */
char *vp_binary_cache_begin(GError **error);

/* Moves the pulled file into the cache if it has this identity. Otherwise removes it and fails,
 * with G_IO_ERROR_INVALID_DATA for a file that differs. */
gboolean vp_binary_cache_adopt(const char *pulled_path, const VpIdentity *identity, GError **error);

/* Where the cache keeps a binary, whether it has it or not. NULL without an identity. */
char *vp_binary_cache_path(const VpIdentity *identity);

/* Removes every cached file, and counts their bytes. */
gboolean vp_binary_cache_empty(guint64 *freed_bytes, GError **error);
