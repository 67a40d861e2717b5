#include "vp-binary-cache.h"
#include "vp-commands.h"
#include "vp-connection.h"
#include "vp-console.h"
#include "vp-error.h"
#include "vp-interrupt.h"
#include "vp-kept.h"
#include "vp-options.h"
#include "vp-text.h"
#include "vp-watch-status.h"

#include <errno.h>
#include <glib/gstdio.h>

static gboolean cache, unsaved, kept;

static const GOptionEntry entries[] = {
    VP_OPTION_FLAG("cache", 0, &cache,
                   "Empty this computer's cache of pulled binaries; without -s, only that"),
    VP_OPTION_FLAG("unsaved", 0, &unsaved, "Likewise delete the recordings that were never saved"),
    VP_OPTION_FLAG("kept", 0, &kept, "Likewise delete the recordings that 'record' has kept"),
    {0},
};

static gboolean empty_cache(GError **error)
{
    guint64 freed = 0;
    if (!vp_binary_cache_empty(&freed, error))
        return FALSE;
    g_autofree char *size = g_format_size(freed);
    vp_console_note("Emptied the cache, which held %s.", size);
    return TRUE;
}

static gboolean delete_recordings(GStrv (*list)(void), const char *noun, GError **error)
{
    g_auto(GStrv) paths = list();
    for (char **path = paths; *path; path++) {
        if (g_unlink(*path) != 0 && errno != ENOENT) {
            int code = errno;
            return vp_fail(error, g_io_error_from_errno(code), "Cannot delete %s: %s", *path,
                           g_strerror(code));
        }
    }
    g_autofree char *count = vp_text_counted(g_strv_length(paths), noun);
    vp_console_note("Deleted %s.", count);
    return TRUE;
}

static gboolean clean_robot(GError **error)
{
    g_autoptr(VpRobot) robot = vp_connection_open(vp_interrupt_first(), error);
    if (!robot)
        return FALSE;
    /* A robot that cannot run the recorder has no catches, and may still have its remains. */
    g_autoptr(VpWatchStatus) watch = vp_watch_ask(robot, VP_WATCH_TIDY, vp_interrupt_first(), NULL);
    g_autofree char *news = watch ? vp_watch_status_describe(watch) : NULL;
    if (watch && watch->pid)
        return vp_fail(error, G_IO_ERROR_BUSY, "%s End it first with 'vicprof watch --stop'", news);
    if (!vp_robot_clean(robot, VP_NO_DEADLINE, vp_interrupt_first(), error))
        return FALSE;
    guint count = watch ? watch->catches->len : 0;
    if (count)
        vp_console_note("The recorder is removed from %s, but %u %s there. 'vicprof watch "
                        "--collect' moves catches here.",
                        vp_robot_get_address(robot), count,
                        count == 1 ? "catch waits" : "catches wait");
    else
        vp_console_note("Nothing of ours is left on %s.", vp_robot_get_address(robot));
    return TRUE;
}

gboolean vp_command_clean(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context =
        vp_options_new(NULL,
                       "Removes the recorder from a robot, unless a recording or a watch is "
                       "running.\nCatches stay there.",
                       entries, vp_connection_options, NULL);
    if (!vp_options_parse(context, args, error) || !vp_options_expect(*args, "", error))
        return FALSE;
    if ((cache && !empty_cache(error)) ||
        (unsaved && !delete_recordings(vp_document_list_recoverable, "unsaved recording", error)) ||
        (kept && !delete_recordings(vp_kept_list, "kept recording", error)))
        return FALSE;
    return ((cache || unsaved || kept) && !vp_connection_is_named()) || clean_robot(error);
}
