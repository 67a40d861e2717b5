#include "vp-binary-cache.h"
#include "vp-commands.h"
#include "vp-connection.h"
#include "vp-console.h"
#include "vp-interrupt.h"
#include "vp-options.h"

static gboolean cache;

static const GOptionEntry entries[] = {
    VP_OPTION_FLAG("cache", 0, &cache,
                   "Empty this computer's cache of pulled binaries; without -s, only that"),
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

static gboolean clean_robot(GError **error)
{
    g_autoptr(VpRobot) robot = vp_connection_open(vp_interrupt_first(), error);
    if (!robot || !vp_robot_clean(robot, VP_NO_DEADLINE, vp_interrupt_first(), error))
        return FALSE;
    vp_console_note("Nothing of ours is left on %s.", vp_robot_get_address(robot));
    return TRUE;
}

gboolean vp_command_clean(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context = vp_options_new(
        NULL, "Removes the recorder from a robot, unless a recording is running.", entries);
    vp_connection_add_options(context);
    if (!vp_options_parse(context, args, error) || !vp_options_expect(*args, "", error))
        return FALSE;
    if (cache && !empty_cache(error))
        return FALSE;
    return (cache && !vp_connection_is_named()) || clean_robot(error);
}
