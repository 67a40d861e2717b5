#include "vp-options.h"

#include "vp-alloc.h"
#include "vp-assignment.h"
#include "vp-event.h"
#include "vp-fixed-text.h"
#include "vp-targets.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>

#define MAX_SECONDS 1e9

enum {
    /* getopt_long() knows an option without a letter by this plus its row. */
    FIRST_CODE = 256
};

void vp_options_print_usage(FILE *out)
{
    fputs("usage: vicprof-record record [OPTION]... [-- COMMAND...]\n"
          "       vicprof-record watch [OPTION]... [-- COMMAND...]\n"
          "       vicprof-record catches status|snapshot|stop|tidy|remove NAME\n"
          "       vicprof-record zones enable|disable|print|clear [NAME|PID]...\n"
          "       vicprof-record ps | busy | --version\n\n",
          out);
    VP_EACH_OPTION (option) {
        char letter[] = {'-', option->letter, ',', '\0'}, name[64], help[VP_OPTION_HELP_SIZE];
        snprintf(name, sizeof name, option->alone ? "--%s[%s%s]" : "--%s%s%s", option->name,
                 option->value ? "=" : "", option->value ?: "");
        fprintf(out, "  %3s %-22s %s%s\n", option->letter ? letter : "", name,
                vp_option_help(option, false, help),
                option->kind == VP_IS_LIST ? "; may be repeated" : "");
    }
}

/* Keeps the first complaint. */
__attribute__((format(printf, 2, 3))) static void refuse(struct vp_options *options,
                                                         const char *format, ...)
{
    if (options->error[0])
        return;
    va_list values;
    va_start(values, format);
    vsnprintf(options->error, sizeof options->error, format, values);
    va_end(values);
}

static uint64_t parse_count(struct vp_options *options, const struct vp_option *option,
                            const char *text)
{
    char *end;
    errno = 0;
    uint64_t count = strtoull(text, &end, 10);
    if (end == text || *end || errno || count < option->least || count > option->most)
        refuse(options, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'.",
               option->name, option->least, option->most, text);
    return count;
}

static double parse_seconds(struct vp_options *options, const struct vp_option *option,
                            const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    if (end == text || *end || !(seconds >= 0 && seconds <= MAX_SECONDS))
        refuse(options, "--%s takes a number of seconds, not '%s'.", option->name, text);
    return seconds;
}

/* Each row has a list with room for all `argc` arguments. */
static void take(struct vp_options *options, const struct vp_option *option, const char *text,
                 int argc)
{
    void *field = vp_option_field(option, &options->request);
    const char **list = options->lists + (option - VP_OPTIONS) * (argc + 1);
    switch (option->kind) {
    case VP_IS_FLAG:
        *(bool *)field = true;
        break;
    case VP_IS_COUNT:
        *(uint64_t *)field = text ? parse_count(options, option, text) : option->alone;
        break;
    case VP_IS_SECONDS:
        *(double *)field = parse_seconds(options, option, text);
        break;
    case VP_IS_TEXT:
        *(const char **)field = text;
        break;
    case VP_IS_LIST:
        *(vp_words *)field = list;
        while (*list)
            list++;
        *list = text;
    }
}

/* Sets `given` by row. */
static void take_arguments(struct vp_options *options, int argc, char **argv, bool *given)
{
    struct option names[VP_OPTION_COUNT + 1] = {0};
    char letters[2 * VP_OPTION_COUNT + sizeof "+:"] = "+:";
    for (int row = 0; row < VP_OPTION_COUNT; row++) {
        const struct vp_option *option = &VP_OPTIONS[row];
        bool has_value = option->kind != VP_IS_FLAG;
        names[row] = (struct option){option->name, option->alone ? optional_argument : has_value,
                                     .val = option->letter ?: FIRST_CODE + row};
        vp_text_append(letters, sizeof letters, "",
                       (char[]){option->letter, has_value ? ':' : 0, 0});
    }
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters, names, NULL)) != -1;) {
        int row = 0;
        while (row < VP_OPTION_COUNT && names[row].val != code)
            row++;
        if (code == ':') {
            refuse(options, "The option '%s' needs a value.", argv[optind - 1]);
        } else if (row == VP_OPTION_COUNT) {
            refuse(options, "There is no option '%s'. See vicprof-record --help.",
                   argv[optind - 1]);
        } else if (VP_OPTIONS[row].watch_only && !options->request.is_watch) {
            refuse(options, "--%s goes with watch.", VP_OPTIONS[row].name);
        } else {
            take(options, &VP_OPTIONS[row], optarg, argc);
            given[row] = true;
        }
    }
    options->request.command = optind < argc ? (vp_words)argv + optind : NULL;
}

static void check_target(struct vp_options *options)
{
    const struct vp_record_request *request = &options->request;
    for (size_t i = 0; request->processes && request->processes[i]; i++) {
        if (!*request->processes[i])
            refuse(options, "The name of a process cannot be empty.");
        if (i == VP_MAX_TARGETS)
            refuse(options, "At most %zu processes can be named. Record the whole system instead.",
                   i);
    }
    if (!!request->processes + request->whole_system + !!request->command != 1)
        refuse(options, "Say what to record: processes, the whole system or a command, but only "
                        "one of these.");
    if (request->heap && request->whole_system)
        refuse(options, "--heap needs processes or a command, not the whole system.");
    if (request->wait && !request->processes)
        refuse(options, "Waiting needs the name of a process.");
}

static void check_watch(struct vp_options *options)
{
    struct vp_record_request *request = &options->request;
    request->off_cpu_if_allowed = true;
    request->heartbeat &= !request->detach;
    if (!options->error[0])
        vp_trigger_choose(&options->triggers, request->triggers, options->error);
    if (request->last_s < 1)
        refuse(options, "--last takes at least 1 second.");
    if (request->output)
        refuse(options, "A watch has no --output. 'vicprof watch --collect' gets its catches.");
    if (request->detach && request->command)
        refuse(options, "A detached watch launches no command. Start it, and name it with -p.");
}

/* Beside the heap, the CPU is sampled as seldom as in a watch. */
static bool is_light(const struct vp_record_request *request, const struct vp_option *option)
{
    return request->is_watch || (request->heap && option == &VP_OPTIONS[VP_ROW_frequency_hz]);
}

bool vp_options_parse(struct vp_options *options, int argc, char **argv)
{
    struct vp_record_request *request = &options->request;
    *options = (struct vp_options){.arguments = (vp_words)argv};
    request->is_watch = strcmp(argv[0], "watch") == 0;
    options->lists = vp_alloc(VP_OPTION_COUNT * ((size_t)argc + 1), sizeof *options->lists);
    bool given[VP_OPTION_COUNT] = {0};
    take_arguments(options, argc, argv, given);
    if (request->frequency_hz && request->period)
        refuse(options, "Give a frequency or a period, not both.");
    given[VP_ROW_frequency_hz] |= given[VP_ROW_period];
    VP_EACH_OPTION (option)
        if (option->usual && !given[option - VP_OPTIONS])
            take(options, option, vp_option_usual(option, is_light(request, option)), argc);
    request->stack_size = (request->stack_size + 7) & ~UINT64_C(7);

    struct vp_event events[VP_MAX_EVENTS];
    if (!options->error[0])
        vp_event_parse_lists(request->events, events, options->error, sizeof options->error);
    check_target(options);
    if (request->is_watch)
        check_watch(options);
    return !options->error[0];
}

static void append_arguments(char *text, size_t size, vp_words arguments)
{
    for (vp_words argument = arguments; argument && *argument; argument++) {
        size_t length = strlen(text), kept = vp_length_before_value(*argument);
        snprintf(text + length, size - length, "%s%.*s%s", length ? " " : "", (int)kept, *argument,
                 (*argument)[kept] ? "…" : "");
    }
}

void vp_options_describe_target(const struct vp_options *options, char *text, size_t size)
{
    snprintf(text, size, "%s", options->request.whole_system ? "the whole system" : "");
    for (vp_words name = options->request.processes; name && *name; name++)
        vp_text_append(text, size, ", ", *name);
    append_arguments(text, size, options->request.command);
}

void vp_options_describe_command(const struct vp_options *options, char *text, size_t size)
{
    snprintf(text, size, "vicprof-record");
    append_arguments(text, size, options->arguments);
}
