#include "vp-record-options.h"

#include "vp-command-line.h"
#include "vp-connection.h"
#include "vp-destination.h"
#include "vp-load.h"
#include "vp-old-spellings.h"
#include "vp-options.h"

#include <errno.h>
#include <unistd.h>

#define DEFAULT_PROCESS "vic-engine"
#define DEFAULT_SECONDS 10

enum {
    HIGHEST_FREQUENCY = 1000000,
    SMALLEST_STACK_COPY = 8,
    LARGEST_STACK_COPY = 65528,
};

static struct {
    GStrv processes, events;
    char *duration, *frequency, *period, *stack_size, *cpu_ceiling, *binary_cache, *output;
    gboolean all, wait, off_cpu, raw_stacks, keep_cores_online, no_collect, report;
} given;

static const GOptionEntry entries[] = {
    VP_OPTION_LIST("process", 'p', &given.processes, "NAME|PID,…",
                   "The processes; by default " DEFAULT_PROCESS),
    VP_OPTION_FLAG("all", 'a', &given.all, "The whole system"),
    VP_OPTION_FLAG("wait", 0, &given.wait, "Wait for the process to start, and follow restarts"),
    VP_OPTION_TEXT("duration", 'd', &given.duration, "SECONDS",
                   "By default 10, or until a command ends; 0 is until Ctrl-C"),
    VP_OPTION_TEXT("frequency", 'f', &given.frequency, "HZ", "Samples a second; by default 4000"),
    VP_OPTION_TEXT("period", 'c', &given.period, "COUNT", "Sample once in so many events instead"),
    VP_OPTION_LIST("event", 'e', &given.events, "EVENT,…",
                   "As perf spells it; by default auto:u, the cycles or the clock"),
    VP_OPTION_FLAG("off-cpu", 0, &given.off_cpu, "Also record where threads wait"),
    VP_OPTION_TEXT("stack-size", 0, &given.stack_size, "BYTES",
                   "A fixed stack copy; by default it grows as needed"),
    VP_OPTION_FLAG("raw-stacks", 0, &given.raw_stacks, "Walk all stacks on this computer"),
    VP_OPTION_FLAG("keep-cores-online", 0, &given.keep_cores_online,
                   "Override thermal control meanwhile; the robot may get hot"),
    VP_OPTION_TEXT("cpu-ceiling", 0, &given.cpu_ceiling, "PERCENT",
                   "Of one core; past it the recorder lowers its rate"),
    VP_OPTION_FLAG("no-collect", 0, &given.no_collect, "Pull no binaries from the robot"),
    VP_OPTION_TEXT("binary-cache", 0, &given.binary_cache, "DIR",
                   "Also lay out the binaries here, by their paths on the robot"),
    VP_OPTION_FLAG("report", 0, &given.report, "Print the report afterwards"),
    VP_OPTION_TEXT("output", 'o', &given.output, "FILE",
                   "In any format of 'export'; by default profile.vprof"),
    {0},
};

/* An option's value, else the variable's, else NULL; and which it was, for messages. */
static const char *or_variable(const char *value, const char **name, const char *variable)
{
    const char *from_variable = g_getenv(variable);
    if (value || !from_variable || !*from_variable)
        return value;
    *name = variable;
    return from_variable;
}

static gboolean choose_target(VpRecordOptions *options, GError **error)
{
    if ((given.processes != NULL) + given.all + (options->command != NULL) > 1)
        return vp_usage_error(error, "Choose one of -p, -a and a command");
    if (options->command && !options->command[0])
        return vp_usage_error(error, "A command is missing after --");
    if (given.wait && (given.all || options->command))
        return vp_usage_error(error, "--wait goes with a process's name");
    if (!given.all && !options->command) {
        const char *unused, *name = or_variable(NULL, &unused, "ANKI_PROFILE_PROCNAME");
        char *usual[] = {(char *)(name ? name : DEFAULT_PROCESS), NULL};
        options->processes = vp_options_split(given.processes ? given.processes : usual, ",");
        if (g_strv_contains((const char *const *)options->processes, ""))
            return vp_usage_error(error, "-p has an empty name");
    }
    VpRecordRequest *request = &options->job.request;
    request->processes = (const char *const *)options->processes;
    request->command = (const char *const *)options->command;
    request->whole_system = given.all;
    request->wait = given.wait;
    return TRUE;
}

static gboolean choose_duration(VpRecordRequest *request, GError **error)
{
    const char *name = "-d";
    const char *text = request->command
                           ? given.duration
                           : or_variable(given.duration, &name, "ANKI_PROFILE_DURATION");
    request->duration_s = request->command ? 0 : DEFAULT_SECONDS;
    return vp_options_number(name, text, &request->duration_s, error);
}

static gboolean choose_sampling(VpRecordOptions *options, GError **error)
{
    if (given.frequency && given.period)
        return vp_usage_error(error, "Choose one of -f and -c");
    VpRecordRequest *request = &options->job.request;
    const char *name = "-f";
    const char *frequency_text =
        given.period ? NULL : or_variable(given.frequency, &name, "ANKI_PROFILE_FREQUENCY");
    guint64 frequency = 0, stack_size = 0, cpu_ceiling = 0;
    if (!vp_options_integer(name, frequency_text, 1, HIGHEST_FREQUENCY, &frequency, error) ||
        !vp_options_integer("-c", given.period, 1, G_MAXUINT32, &request->period, error) ||
        !vp_options_integer("--stack-size", given.stack_size, SMALLEST_STACK_COPY,
                            LARGEST_STACK_COPY, &stack_size, error) ||
        !vp_options_integer("--cpu-ceiling", given.cpu_ceiling, 1, 100, &cpu_ceiling, error))
        return FALSE;
    options->events = vp_options_split(given.events, ",");
    request->events = (const char *const *)options->events;
    request->frequency_hz = frequency;
    request->stack_size = stack_size;
    request->cpu_ceiling_percent = cpu_ceiling;
    request->off_cpu = given.off_cpu;
    request->raw_stacks = given.raw_stacks;
    request->keep_cores_online = given.keep_cores_online;
    return TRUE;
}

static gboolean choose_output(VpRecordOptions *options, GError **error)
{
    options->output = given.output ? given.output : "profile.vprof";
    options->report = given.report;
    if (given.report && g_str_equal(options->output, "-"))
        return vp_usage_error(error, "The report takes standard output, so -o needs a file");
    options->format =
        vp_destination_check(options->output, vp_export_format_for_name("vprof"), error);
    return options->format != NULL;
}

static gboolean choose_folders(VpRecordOptions *options, GError **error)
{
    const char *name = "--binary-cache";
    const char *cache = or_variable(given.binary_cache, &name, "ANKI_PROFILE_BINARYCACHE");
    if (cache && !given.no_collect &&
        (g_mkdir_with_parents(cache, 0777) != 0 || access(cache, W_OK) != 0)) {
        int code = errno;
        g_set_error(error, G_IO_ERROR, g_io_error_from_errno(code),
                    "Cannot write to the folder %s, which %s names: %s", cache, name,
                    g_strerror(code));
        return FALSE;
    }
    options->symbol_folders = vp_load_symbol_folders(given.binary_cache);
    options->job.symbol_folders = (const char *const *)options->symbol_folders;
    options->job.binary_cache = given.no_collect ? NULL : cache;
    options->job.no_collect = given.no_collect;
    return TRUE;
}

gboolean vp_record_options_parse(VpRecordOptions *options, GStrv args, GError **error)
{
    g_autoptr(GOptionContext) context = vp_options_new(
        "[-- COMMAND…]",
        "Records processes, the whole system, or a command that it launches on the robot.\n"
        "Ctrl-C stops early and keeps the recording.",
        entries);
    g_option_context_set_description(
        context, VP_OLD_SPELLINGS_HELP
        "\nANKI_PROFILE_PROCNAME, _DURATION, _FREQUENCY, _SYMBOLCACHE and _BINARYCACHE give\n"
        "defaults. Without -s: ANKI_ROBOT_HOST, robot_ip.txt, else the only robot found.\n");
    vp_connection_add_options(context);
    vp_load_add_symbol_options(context);
    vp_destination_add_options(context);

    options->job.cmdline = options->cmdline =
        vp_command_line_quote("vicprof", (const char *const *)args);
    g_auto(GStrv) ours = vp_old_spellings_translate(args, &options->command, error);
    if (!ours || !vp_options_parse(context, &ours, error))
        return FALSE;
    if (ours[1])
        return vp_usage_error(error,
                              "'%s' was not expected. Name a process with -p, or put -- "
                              "before a command to launch",
                              ours[1]);
    return choose_target(options, error) && choose_duration(&options->job.request, error) &&
           choose_sampling(options, error) && choose_output(options, error) &&
           choose_folders(options, error);
}

void vp_record_options_clear(VpRecordOptions *options)
{
    g_strfreev(options->processes);
    g_strfreev(options->events);
    g_strfreev(options->command);
    g_strfreev(options->symbol_folders);
    g_free(options->cmdline);
}
