#include "vp-columns.h"
#include "vp-commands.h"
#include "vp-connection.h"
#include "vp-console.h"
#include "vp-interrupt.h"
#include "vp-options.h"

static void append_processes(GString *out, const GArray *processes)
{
    g_autoptr(VpColumns) table =
        vp_columns_new("rrrrrll", "PID|UID|CPU%|RSS KiB|Threads|Name|Executable");
    for (guint i = 0; i < processes->len; i++) {
        const VpProcess *process = &g_array_index(processes, VpProcess, i);
        vp_columns_add(table, "%u|%u|%.1f|%" G_GUINT64_FORMAT "|%u|%s", process->pid, process->uid,
                       process->cpu_percent, process->resident_kb, process->threads, process->name);
        vp_columns_add(table, "%s", process->executable);
    }
    vp_columns_append(table, out);
}

gboolean vp_command_ps(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context = vp_options_new(
        NULL, "Lists a robot's processes: vic-* first, then the busiest. CPU% is of one core.",
        vp_connection_options, NULL);
    if (!vp_options_parse(context, args, error) || !vp_options_expect(*args, "", error))
        return FALSE;
    g_autoptr(VpRobot) robot = vp_connection_open(vp_interrupt_first(), error);
    g_autoptr(GArray) processes =
        robot ? vp_robot_list_processes(robot, VP_NO_DEADLINE, vp_interrupt_first(), error) : NULL;
    if (!processes)
        return FALSE;
    g_autoptr(GString) out = g_string_new(NULL);
    append_processes(out, processes);
    return vp_console_print(out, error);
}
