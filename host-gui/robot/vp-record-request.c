#include "vp-record-request.h"

static void add_each(GPtrArray *args, const char *prefix, const char *const *values)
{
    for (; values && *values; values++)
        g_ptr_array_add(args, g_strconcat(prefix, *values, NULL));
}

static void add_flag(GPtrArray *args, const char *flag, gboolean wanted)
{
    if (wanted)
        g_ptr_array_add(args, g_strdup(flag));
}

static void add_number(GPtrArray *args, const char *option, guint64 value)
{
    if (value)
        g_ptr_array_add(args, g_strdup_printf("%s=%" G_GUINT64_FORMAT, option, value));
}

/* Each value is joined to its option, so none can be taken for one. */
GStrv vp_record_request_to_args(const VpRecordRequest *request)
{
    GPtrArray *args = g_ptr_array_new();
    g_ptr_array_add(args, g_strdup("record"));
    g_ptr_array_add(args, g_strdup("--heartbeat"));
    add_each(args, "--process=", request->processes);
    add_flag(args, "--all", request->whole_system);
    add_flag(args, "--wait", request->wait);
    if (request->duration_s > 0) {
        char seconds[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(seconds, sizeof seconds, "%.9g", request->duration_s);
        g_ptr_array_add(args, g_strconcat("--duration=", seconds, NULL));
    }
    add_number(args, "--frequency", request->period ? 0 : request->frequency_hz);
    add_number(args, "--period", request->period);
    add_each(args, "--event=", request->events);
    add_flag(args, "--off-cpu", request->off_cpu);
    add_number(args, "--stack-size", request->stack_size);
    add_flag(args, "--raw-stacks", request->raw_stacks);
    add_flag(args, "--keep-cores-online", request->keep_cores_online);
    add_number(args, "--cpu-ceiling", request->cpu_ceiling_percent);
    add_flag(args, "--", request->command && request->command[0]);
    add_each(args, "", request->command);
    g_ptr_array_add(args, NULL);
    return (GStrv)g_ptr_array_free(args, FALSE);
}
