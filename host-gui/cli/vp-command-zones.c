#include "vp-commands.h"
#include "vp-connection.h"
#include "vp-console.h"
#include "vp-interrupt.h"
#include "vp-options.h"
#include "vp-zone-control.h"

static GStrv processes;

static const GOptionEntry entries[] = {
    VP_OPTION_LIST("process", 'p', &processes, "NAME|PID,…",
                   "These processes; without it, all that have zones"),
    {0},
};

gboolean vp_command_zones(GStrv *args, GError **error)
{
    static const char *const verbs[] = {"enable", "disable", "print", "clear", NULL};
    g_autoptr(GOptionContext) context = vp_options_new(
        "enable|disable|print|clear",
        "Controls the zones that running programs collect by themselves. A recording needs none\n"
        "of this.",
        entries, vp_connection_options, NULL);
    if (!vp_options_parse(context, args, error) ||
        !vp_options_expect(*args, "enable|disable|print|clear", error))
        return FALSE;
    const char *verb = (*args)[1];
    if (!g_strv_contains(verbs, verb))
        return vp_usage_error(error, "Say enable, disable, print or clear, not '%s'", verb);

    g_auto(GStrv) wanted = vp_options_split(processes, ",");
    g_autoptr(VpRobot) robot = vp_connection_open(vp_interrupt_first(), error);
    g_autofree char *answer = robot
                                  ? vp_robot_control_zones(robot, verb, (const char *const *)wanted,
                                                           vp_interrupt_first(), error)
                                  : NULL;
    g_autoptr(GString) out = g_string_new(answer);
    return answer && vp_console_print(out, error);
}
