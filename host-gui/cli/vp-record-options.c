#include "vp-record-options.h"

#include "vp-command-line.h"
#include "vp-connection.h"
#include "vp-destination.h"
#include "vp-error.h"
#include "vp-load.h"
#include "vp-old-spellings.h"
#include "vp-options.h"
#include "vp-trigger.h"

#include <errno.h>
#include <unistd.h>

#define DEFAULT_PROCESS "vic-engine"
#define DEFAULT_SECONDS "10"

/* By the option's kind. */
typedef union {
    gboolean flag;
    char *text;
    GStrv list;
} Given;

static struct {
    Given rows[VP_OPTION_COUNT];
    char *binary_cache, *output;
} given;

static VpRecordOptions options;

static const GOptionEntry entries[] = {
    VP_OPTION_FLAG("no-collect", 0, &options.job.no_collect, "Pull no binaries from the robot"),
    VP_OPTION_TEXT("binary-cache", 0, &given.binary_cache, "DIR",
                   "Also lay out the binaries here, by their paths on the robot"),
    VP_OPTION_FLAG("report", 0, &options.report, "Print the report afterwards"),
    {0},
};

static const GOptionEntry file_entries[] = {
    VP_OPTION_TEXT("output", 'o', &given.output, "FILE",
                   "In any format of 'export'; by default profile.vprof"),
    {0},
};

static const GOptionEntry folder_entries[] = {
    VP_OPTION_TEXT("output", 'o', &given.output, "DIR",
                   "The folder for the catches; by default the current one"),
    {0},
};

/* The text of an option that was given without its value. */
static char alone[] = "";

static gboolean note_optional(const char *name, const char *value, gpointer unused, GError **error)
{
    VP_EACH_OPTION (option)
        if (g_str_equal(name + strlen("--"), option->name))
            given.rows[option - VP_OPTIONS].text = value ? g_strdup(value) : alone;
    return TRUE;
}

static const GOptionEntry *table_options(void)
{
    static GOptionEntry all[VP_OPTION_COUNT + 1];
    static char helps[VP_OPTION_COUNT][VP_OPTION_HELP_SIZE];
    gboolean is_watch = options.job.request.is_watch;
    for (int row = 0, count = 0; row < VP_OPTION_COUNT; row++) {
        const struct vp_option *option = &VP_OPTIONS[row];
        GOptionEntry entry =
            VP_OPTION_TEXT(option->name, option->letter, &given.rows[row], option->value,
                           vp_option_help(option, is_watch, helps[row]));
        entry.arg = option->kind == VP_IS_FLAG   ? G_OPTION_ARG_NONE
                    : option->kind == VP_IS_LIST ? G_OPTION_ARG_FILENAME_ARRAY
                                                 : entry.arg;
        if (option->alone) {
            entry.flags = G_OPTION_FLAG_OPTIONAL_ARG | G_OPTION_FLAG_FILENAME;
            entry.arg = G_OPTION_ARG_CALLBACK;
            entry.arg_data = note_optional;
        }
        if (!option->recorder_only && (is_watch || !option->watch_only))
            all[count++] = entry;
    }
    return all;
}

/* An option's value, else the variable's, else NULL; and which it was, for messages. */
static const char *or_variable(const char *value, const char **name, const char *variable)
{
    const char *from_variable = g_getenv(variable);
    if (value || !from_variable || !*from_variable)
        return value;
    *name = variable;
    return from_variable;
}

/* `name` is how it was given, for messages. */
static gboolean take(int row, Given value, const char *name, GError **error)
{
    const struct vp_option *option = &VP_OPTIONS[row];
    void *field = vp_option_field(option, &options.job.request);
    switch (option->kind) {
    case VP_IS_COUNT:
        if (value.text != alone)
            return vp_options_integer(name, value.text, option->least, option->most, field, error);
        *(guint64 *)field = option->alone;
        break;
    case VP_IS_SECONDS:
        return vp_options_number(name, value.text, field, error);
    case VP_IS_FLAG:
        *(bool *)field = value.flag;
        break;
    case VP_IS_TEXT:
        *(char **)field = value.text;
        break;
    case VP_IS_LIST:
        *(GStrv *)field = vp_options_split(value.list, ",");
    }
    return TRUE;
}

static gboolean expect_no_operand(const char *operand, GError **error)
{
    return !operand || vp_usage_error(error,
                                      "'%s' was not expected. Name a process with -p, or put -- "
                                      "before a command to launch",
                                      operand);
}

static gboolean take_given(GError **error)
{
    for (int row = 0; row < VP_OPTION_COUNT; row++) {
        const struct vp_option *option = &VP_OPTIONS[row];
        g_autofree char *name = option->letter ? g_strdup_printf("-%c", option->letter)
                                               : g_strconcat("--", option->name, NULL);
        if (!take(row, given.rows[row], name, error))
            return FALSE;
        if (!options.first_given &&
            (option->kind == VP_IS_FLAG ? given.rows[row].flag : given.rows[row].text != NULL))
            options.first_given = option;
    }
    return TRUE;
}

/* For an option that was not given: from Anki's variable, else `usual`, which may be NULL. */
static gboolean take_default(int row, const char *variable, const char *usual, GError **error)
{
    char *text = (char *)(or_variable(NULL, &variable, variable) ?: usual);
    Given value = VP_OPTIONS[row].kind == VP_IS_LIST ? (Given){.list = (char *[]){text, NULL}}
                                                     : (Given){.text = text};
    return given.rows[row].text || take(row, value, variable, error);
}

static gboolean complete_request(GError **error)
{
    VpRecordRequest *request = &options.job.request;
    gboolean by_name = !request->whole_system && !request->command;
    if ((request->processes != NULL) + request->whole_system + (request->command != NULL) > 1)
        return vp_usage_error(error, "Choose one of -p, -a and a command");
    if (request->command && !request->command[0])
        return vp_usage_error(error, "A command is missing after --");
    if (request->heap && request->whole_system)
        return vp_usage_error(error, "--heap goes with -p or a command, not with -a");
    if (request->wait && !by_name)
        return vp_usage_error(error, "--wait goes with a process's name");
    if (request->frequency_hz && request->period)
        return vp_usage_error(error, "Choose one of -f and -c");
    if (by_name &&
        take_default(VP_ROW_processes, "ANKI_PROFILE_PROCNAME", DEFAULT_PROCESS, error) &&
        g_strv_contains(request->processes, ""))
        return vp_usage_error(error, "-p has an empty name");
    return TRUE;
}

static gboolean complete_recording(GError **error)
{
    const VpRecordRequest *request = &options.job.request;
    return (request->command ||
            take_default(VP_ROW_duration_s, "ANKI_PROFILE_DURATION", DEFAULT_SECONDS, error)) &&
           (request->period ||
            take_default(VP_ROW_frequency_hz, "ANKI_PROFILE_FREQUENCY", NULL, error));
}

static gboolean check_watch(GError **error)
{
    const VpRecordRequest *request = &options.job.request;
    struct vp_trigger_choice choice;
    char problem[VP_TRIGGER_TEXT_SIZE];
    const struct vp_option *last = &VP_OPTIONS[VP_ROW_last_s];
    options.output = given.output;
    if (request->triggers && !*request->triggers)
        return vp_usage_error(error, "--on needs a trigger, or none");
    if (!vp_trigger_choose(&choice, request->triggers, problem))
        return vp_usage_error(error, "%s", problem);
    if (given.rows[VP_ROW_last_s].text &&
        (request->last_s < (double)last->least || request->last_s > (double)last->most))
        return vp_usage_error(error, "--last takes from %u to %u seconds", (guint)last->least,
                              (guint)last->most);
    if (request->detach && request->command)
        return vp_usage_error(error, "A detached watch launches no command. Start it on the robot, "
                                     "and name it with -p");
    return TRUE;
}

static gboolean choose_output(GError **error)
{
    options.output = given.output ? given.output : "profile.vprof";
    if (options.report && g_str_equal(options.output, "-"))
        return vp_usage_error(error, "The report takes standard output, so -o needs a file");
    options.format =
        vp_destination_check(options.output, vp_export_format_for_name("vprof"), error);
    return options.format != NULL;
}

static gboolean choose_folders(GError **error)
{
    const char *name = "--binary-cache";
    const char *cache = or_variable(given.binary_cache, &name, "ANKI_PROFILE_BINARYCACHE");
    if (cache && !options.job.no_collect &&
        (g_mkdir_with_parents(cache, 0777) != 0 || access(cache, W_OK) != 0)) {
        int code = errno;
        return vp_fail(error, g_io_error_from_errno(code),
                       "Cannot write to the folder %s, which %s names: %s", cache, name,
                       g_strerror(code));
    }
    options.job.symbol_folders = (vp_words)vp_load_symbol_folders(given.binary_cache);
    options.job.binary_cache = options.job.no_collect ? NULL : cache;
    return TRUE;
}

static gboolean parse(GOptionContext *context, GStrv args, GError **error)
{
    options.job.cmdline = vp_command_line_quote("vicprof", (const char *const *)args);
    g_auto(GStrv) ours = vp_old_spellings_translate(args, &options.job.request.command, error);
    return ours && vp_options_parse(context, &ours, error) && expect_no_operand(ours[1], error) &&
           take_given(error) && complete_request(error);
}

const VpRecordOptions *vp_record_options_parse(GStrv args, GError **error)
{
    g_autoptr(GOptionContext) context = vp_options_new(
        "[-- COMMAND…]",
        "Records processes, the whole system, or a command that it launches on the robot.\n"
        "By default it records " DEFAULT_PROCESS " for " DEFAULT_SECONDS
        " s, and a command until that ends.\n"
        "-p takes names with commas between them. Ctrl-C stops early and keeps the recording.",
        table_options(), entries, file_entries, vp_connection_options, vp_symfs_options,
        vp_format_options, NULL);
    g_option_context_set_description(
        context, VP_OLD_SPELLINGS_HELP
        "\nANKI_PROFILE_PROCNAME, _DURATION, _FREQUENCY, _SYMBOLCACHE and _BINARYCACHE give\n"
        "defaults. Without -s: ANKI_ROBOT_HOST, robot_ip.txt, else the only robot found.\n");
    vp_destination_add_picture_options(context);

    return parse(context, args, error) && complete_recording(error) && choose_output(error) &&
                   choose_folders(error)
               ? &options
               : NULL;
}

const VpRecordOptions *vp_watch_options_parse(GStrv args, const GOptionEntry *more, GError **error)
{
    options.job.request.is_watch = TRUE;
    g_autoptr(GOptionContext) context = vp_options_new(
        "[-- COMMAND…]",
        "Keeps the last seconds of " DEFAULT_PROCESS ", or of other processes, in the robot's "
        "memory.\nA trigger saves them as a recording, which is called a catch.\n"
        "With --count, and unless it is detached, the exit status is 1 if anything was caught.",
        table_options(), more, entries, folder_entries, vp_connection_options, vp_symfs_options,
        NULL);
    return parse(context, args, error) && check_watch(error) && choose_folders(error) ? &options
                                                                                      : NULL;
}
