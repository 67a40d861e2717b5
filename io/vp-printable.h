#pragma once

#include <glib.h>

/* A peer's bytes as one trimmed line of UTF-8 with no control characters, fit for a message.
 * A negative `size` means that they end with a NUL. */
char *vp_printable_line(const void *bytes, gssize size);
