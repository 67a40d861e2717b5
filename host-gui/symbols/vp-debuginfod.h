/* Files from the servers in DEBUGINFOD_URLS. Any thread. */
#pragma once

#include <gio/gio.h>

typedef enum {
    VP_DEBUGINFOD_DEBUG,
    VP_DEBUGINFOD_CODE,
} VpDebuginfodKind;

/* The file's path in the client library's cache. NULL without an error if no server is set, none
 * has the file, or it was cancelled. */
char *vp_debuginfod_fetch(const char *build_id, VpDebuginfodKind kind, GCancellable *cancellable,
                          GError **error);
