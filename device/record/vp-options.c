#include "vp-options.h"

#include "vp-alloc.h"
#include "vp-assignment.h"
#include "vp-fixed-text.h"
#include "vp-time.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define AUTOMATIC "auto"
#define DEFAULT_EVENT AUTOMATIC ":u"
#define MAX_DURATION_S 1e9

enum {
    DEFAULT_FREQUENCY = 4000,
    DEFAULT_CPU_CEILING = 50,
    MAX_FREQUENCY = 1000000,
    MIN_STACK_SIZE = 8,
};

const char VP_USAGE[] =
    "usage: vicprof-record record [OPTION]... [-- COMMAND...]\n"
    "       vicprof-record zones enable|disable|print|clear [NAME|PID]...\n"
    "       vicprof-record ps | busy | --version\n"
    "\n"
    "  -p, --process=NAME|PID     record this process; may be repeated\n"
    "  -a, --all                  record the whole system\n"
    "      --wait                 wait for named processes, and follow their restarts\n"
    "  -d, --duration=SECONDS     default: until stopped, or the target ends\n"
    "  -f, --frequency=HZ         samples a second on a busy core; default 4000\n"
    "  -c, --period=N             a sample every N events instead\n"
    "  -e, --event=EVENT[,...]    in perf's spelling; default " DEFAULT_EVENT ", which is\n"
    "                             cpu-cycles:u where that is safe, else cpu-clock:u\n"
    "      --off-cpu              also record where threads wait\n"
    "      --stack-size=BYTES     a fixed stack copy; by default it grows as needed\n"
    "      --raw-stacks           leave all stack walking to the host\n"
    "      --keep-cores-online    override thermal control while recording\n"
    "      --cpu-ceiling=PERCENT  of one core; past it the rate is lowered; default 50\n"
    "      --heartbeat            stdin carries 'h' every second and 's' to stop\n"
    "  -o, --output=FILE          write a .vprof file; default: standard output\n";

enum {
    OPTION_WAIT = 256,
    OPTION_OFF_CPU,
    OPTION_STACK_SIZE,
    OPTION_RAW_STACKS,
    OPTION_KEEP_CORES_ONLINE,
    OPTION_CPU_CEILING,
    OPTION_HEARTBEAT,
};

static const struct option OPTIONS[] = {
    {"process", required_argument, NULL, 'p'},
    {"all", no_argument, NULL, 'a'},
    {"wait", no_argument, NULL, OPTION_WAIT},
    {"duration", required_argument, NULL, 'd'},
    {"frequency", required_argument, NULL, 'f'},
    {"period", required_argument, NULL, 'c'},
    {"event", required_argument, NULL, 'e'},
    {"off-cpu", no_argument, NULL, OPTION_OFF_CPU},
    {"stack-size", required_argument, NULL, OPTION_STACK_SIZE},
    {"raw-stacks", no_argument, NULL, OPTION_RAW_STACKS},
    {"keep-cores-online", no_argument, NULL, OPTION_KEEP_CORES_ONLINE},
    {"cpu-ceiling", required_argument, NULL, OPTION_CPU_CEILING},
    {"heartbeat", no_argument, NULL, OPTION_HEARTBEAT},
    {"output", required_argument, NULL, 'o'},
    {0},
};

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

static uint64_t parse_count(struct vp_options *options, const char *what, const char *text,
                            uint64_t least, uint64_t most)
{
    char *end;
    errno = 0;
    uint64_t count = strtoull(text, &end, 10);
    if (end == text || *end || errno || count < least || count > most)
        refuse(options, "The %s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'.",
               what, least, most, text);
    return count;
}

static void parse_duration(struct vp_options *options, const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    if (end != text && !*end && seconds >= 0 && seconds <= MAX_DURATION_S)
        options->duration_ns = (uint64_t)(seconds * VP_SECOND);
    else
        refuse(options, "The duration must be a number of seconds, not '%s'.", text);
}

static bool parse_event(const char *text, size_t length, struct vp_event *event)
{
    size_t prefix = strlen(AUTOMATIC);
    if (strncmp(text, AUTOMATIC, prefix) != 0)
        return vp_event_parse(text, length, event);
    char cycles[2 * VP_EVENT_NAME_SIZE];
    snprintf(cycles, sizeof cycles, "cpu-cycles%.*s", (int)(length - prefix), text + prefix);
    bool known = vp_event_parse(cycles, strlen(cycles), event);
    event->automatic = true;
    return known;
}

static void parse_events(struct vp_options *options, const char *list)
{
    do {
        size_t length = strcspn(list, ",");
        if (options->event_count == VP_MAX_EVENTS - 1)
            refuse(options, "At most %d events can be recorded at once.", VP_MAX_EVENTS - 1);
        else if (!parse_event(list, length, &options->events[options->event_count++]))
            refuse(options,
                   "There is no event '%.*s'. Use one of perf's names, such as cpu-cycles, "
                   "cpu-clock, cache-misses or page-faults, with :u or :k if you like.",
                   (int)VP_MIN(length, VP_EVENT_NAME_SIZE), list);
        list += length;
    } while (*list++);
}

static void add_process(struct vp_options *options, const char *name)
{
    if (!*name)
        refuse(options, "The name of a process cannot be empty.");
    else if (options->process_count == VP_MAX_TARGETS)
        refuse(options, "At most %d processes can be named. Record the whole system instead.",
               VP_MAX_TARGETS);
    else
        options->processes[options->process_count++] = name;
}

static void apply(struct vp_options *options, int option, const char *value)
{
    switch (option) {
    case 'p':
        add_process(options, value);
        break;
    case 'a':
        options->whole_system = true;
        break;
    case OPTION_WAIT:
        options->wait = true;
        break;
    case 'd':
        parse_duration(options, value);
        break;
    case 'f':
        options->frequency = parse_count(options, "frequency", value, 1, MAX_FREQUENCY);
        break;
    case 'c':
        options->period = parse_count(options, "period", value, 1, UINT32_MAX);
        break;
    case 'e':
        parse_events(options, value);
        break;
    case OPTION_OFF_CPU:
        options->off_cpu = true;
        break;
    case OPTION_STACK_SIZE:
        options->stack_size =
            parse_count(options, "stack size", value, MIN_STACK_SIZE, VP_MAX_STACK_SIZE);
        options->stack_size = (options->stack_size + 7) & ~7U;
        break;
    case OPTION_RAW_STACKS:
        options->raw_stacks = true;
        break;
    case OPTION_KEEP_CORES_ONLINE:
        options->keep_cores_online = true;
        break;
    case OPTION_CPU_CEILING:
        options->cpu_ceiling_percent = parse_count(options, "CPU ceiling", value, 1, 100);
        break;
    case OPTION_HEARTBEAT:
        options->heartbeat = true;
        break;
    default:
        options->output = value;
    }
}

static void check_combination(struct vp_options *options)
{
    if (!!options->process_count + options->whole_system + !!options->command != 1)
        refuse(options, "Say what to record: processes, the whole system or a command, but only "
                        "one of these.");
    if (options->frequency && options->period)
        refuse(options, "Give a frequency or a period, not both.");
    if (options->wait && !options->process_count)
        refuse(options, "Waiting needs the name of a process.");
}

bool vp_options_parse(struct vp_options *options, int argc, char **argv)
{
    *options = (struct vp_options){.arguments = argv, .cpu_ceiling_percent = DEFAULT_CPU_CEILING};
    optind = 0;
    for (int option; (option = getopt_long(argc, argv, "+:p:ad:f:c:e:o:", OPTIONS, NULL)) != -1;) {
        if (option == ':')
            refuse(options, "The option '%s' needs a value.", argv[optind - 1]);
        else if (option == '?')
            refuse(options, "There is no option '%s'. See vicprof-record --help.",
                   argv[optind - 1]);
        else
            apply(options, option, optarg);
    }
    options->command = optind < argc ? argv + optind : NULL;
    check_combination(options);

    if (!options->frequency && !options->period)
        options->frequency = DEFAULT_FREQUENCY;
    if (!options->event_count)
        parse_events(options, DEFAULT_EVENT);
    return !options->error[0];
}

static void append_arguments(char *text, size_t size, char **arguments)
{
    for (char **argument = arguments; argument && *argument; argument++) {
        size_t length = strlen(text), kept = vp_length_before_value(*argument);
        snprintf(text + length, size - length, "%s%.*s%s", length ? " " : "", (int)kept, *argument,
                 (*argument)[kept] ? "…" : "");
    }
}

void vp_options_describe_target(const struct vp_options *options, char *text, size_t size)
{
    snprintf(text, size, "%s", options->whole_system ? "the whole system" : "");
    for (size_t i = 0; i < options->process_count; i++)
        vp_text_append(text, size, ", ", options->processes[i]);
    append_arguments(text, size, options->command);
}

void vp_options_describe_command(const struct vp_options *options, char *text, size_t size)
{
    snprintf(text, size, "vicprof-record");
    append_arguments(text, size, options->arguments);
}
