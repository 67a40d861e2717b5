/* Setting a G_IO_ERROR and returning, in one statement:
 *
 *     return vp_fail(error, G_IO_ERROR_NOT_FOUND, "There is no robot '%s'", name);
 *
 * Macros, so that the compiler sees the result and knows that no output is read after it. */
#pragma once

#include <gio/gio.h>

#define vp_fail(error, code, ...) (g_set_error(error, G_IO_ERROR, code, __VA_ARGS__), FALSE)
#define vp_fail_null(error, code, ...) (g_set_error(error, G_IO_ERROR, code, __VA_ARGS__), NULL)
