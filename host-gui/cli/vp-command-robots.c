#include "vp-columns.h"
#include "vp-commands.h"
#include "vp-console.h"
#include "vp-discovery.h"
#include "vp-options.h"
#include "vp-robot.h"

static char *to_add, *to_forget, *ssh_key_file;

static const GOptionEntry entries[] = {
    VP_OPTION_TEXT("add", 0, &to_add, "ROBOT", "Remember this robot, for the app too"),
    VP_OPTION_TEXT("ssh-key", 0, &ssh_key_file, "FILE", "With --add: remember its private key"),
    VP_OPTION_TEXT("forget", 0, &to_forget, "ROBOT", "Forget this robot"),
    {0},
};

static gboolean add_robot(GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (!vp_robot_check_address(to_add, &problem))
        return vp_usage_error(error, "%s", problem->message);
    g_autofree char *key = ssh_key_file ? g_canonicalize_filename(ssh_key_file, NULL) : NULL;
    return vp_discovery_remember(to_add, key, error);
}

static gboolean list_robots(GError **error)
{
    g_autoptr(GPtrArray) robots = vp_discovery_list(VP_NO_DEADLINE, NULL);
    g_autoptr(GPtrArray) problems = vp_discovery_list_problems();
    vp_console_warn_all(problems);
    g_autoptr(VpColumns) table = vp_columns_new("llll", "Address|Name|Found by|");
    for (guint i = 0; i < robots->len; i++) {
        const VpFoundRobot *robot = robots->pdata[i];
        vp_columns_add(table, "%s", robot->address);
        vp_columns_add(table, "%s", robot->name);
        vp_columns_add(table, "%s|%s", vp_found_by_describe(robot->found_by), robot->problem ?: "");
    }
    g_autoptr(GString) out = g_string_new(NULL);
    vp_columns_append(table, out);
    return vp_console_print(out, error);
}

gboolean vp_command_robots(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context = vp_options_new(
        NULL,
        "Lists the robots on USB, at the adb server, in mDNS, in ANKI_ROBOT_HOST and\n"
        "robot_ip.txt, and those remembered. It scans no network.",
        entries, NULL);
    if (!vp_options_parse(context, args, error) || !vp_options_expect(*args, "", error))
        return FALSE;
    if (ssh_key_file && !to_add)
        return vp_usage_error(error, "--ssh-key goes with --add");
    if (!to_add && !to_forget)
        return list_robots(error);
    return (!to_forget || vp_discovery_forget(to_forget, error)) && (!to_add || add_robot(error));
}
