#include "vp-debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>

static int on_progress(debuginfod_client *client, long done, long total)
{
    return g_cancellable_is_cancelled(debuginfod_get_user_data(client));
}

char *vp_debuginfod_fetch(const char *build_id, VpDebuginfodKind kind, GCancellable *cancellable,
                          GError **error)
{
    const char *servers = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
    debuginfod_client *client = servers && *servers ? debuginfod_begin() : NULL;
    if (!client)
        return NULL;
    debuginfod_set_user_data(client, cancellable);
    debuginfod_set_progressfn(client, on_progress);
    char *path = NULL;
    const unsigned char *id = (const unsigned char *)build_id;
    int result = kind == VP_DEBUGINFOD_DEBUG ? debuginfod_find_debuginfo(client, id, 0, &path)
                                             : debuginfod_find_executable(client, id, 0, &path);
    debuginfod_end(client);
    g_debug("debuginfod, for %s: %s", build_id, result >= 0 ? path : g_strerror(-result));
    if (result >= 0) {
        close(result);
        return path;
    }
    if (result != -ENOENT && !g_cancellable_is_cancelled(cancellable))
        g_set_error(error, G_IO_ERROR, g_io_error_from_errno(-result),
                    "debuginfod failed: %s; check " DEBUGINFOD_URLS_ENV_VAR, g_strerror(-result));
    return NULL;
}
