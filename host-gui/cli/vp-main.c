#include "vp-columns.h"
#include "vp-commands.h"
#include "vp-console.h"
#include "vp-earlier.h"
#include "vp-heap.h"
#include "vp-log.h"
#include "vp-options.h"
#include "vp-output.h"

#include <locale.h>
#include <signal.h>

enum {
    EXIT_WRONG_USAGE = 2
};

typedef struct {
    const char *name;
    gboolean (*run)(GStrv *args, GError **error);
    const char *purpose;
} Command;

static const Command commands[] = {
    {"robots", vp_command_robots, "List the robots that can be found"},
    {"ps", vp_command_ps, "List a robot's processes"},
    {"record", vp_command_record, "Record a profile"},
    {"watch", vp_command_watch, "Keep the last seconds on the robot, and save them at a glitch"},
    {"recover", vp_command_recover, "List or save the recordings that have no file of yours"},
    {"fetch", vp_command_fetch, "Get the binaries that a recording lacks from the robot"},
    {"info", vp_command_info, "Say what a profile holds, and how far it can be trusted"},
    {"report", vp_command_report, "Print costs by function, and call graphs"},
    {"explain", vp_command_explain, "Say why the ticks of each loop were late"},
    {"annotate", vp_command_annotate, "Show costs beside source lines or instructions"},
    {"export", vp_command_export, "Write a flame graph, or another tool's format"},
    {"diff", vp_command_diff, "Compare two profiles"},
    {"check", vp_command_check, "Hold a profile to budgets"},
    {"zones", vp_command_zones, "Switch, print or clear the zones of running programs"},
    {"clean", vp_command_clean, "Remove the recorder from a robot, or what is kept here"},
};

static const Command *find_command(const char *name)
{
    for (guint i = 0; name && i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(commands[i].name, name))
            return &commands[i];
    return NULL;
}

static gboolean print_help(GError **error)
{
    g_autoptr(GString) out = g_string_new("Usage:\n  vicprof COMMAND [OPTION…]\n\n"
                                          "Profiles programs on small ARM Linux robots.\n\n"
                                          "Commands:\n");
    for (guint i = 0; i < G_N_ELEMENTS(commands); i++)
        vp_append_line(out, "  %-10s%s", commands[i].name, commands[i].purpose);
    g_string_append(out, "\nTo begin:\n"
                         "  vicprof record -s ssh://192.168.1.20 -p vic-engine\n"
                         "  vicprof export profile.vprof -o profile.svg\n\n"
                         "'vicprof COMMAND --help' gives a command's options, and "
                         "'vicprof --version' the version.\n");
    return vp_console_print(out, error);
}

static gboolean run_without_command(const char *word, GError **error)
{
    if (!word)
        return vp_usage_error(error, "A command is missing");
    if (g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, word))
        return print_help(error);
    if (!g_str_equal(word, "--version"))
        return vp_usage_error(error, "There is no command '%s'", word);
    g_autoptr(GString) out = g_string_new("vicprof " VP_VERSION "\n");
    return vp_console_print(out, error);
}

static int report_failure(const GError *error)
{
    if (error->domain != G_OPTION_ERROR) {
        vp_console_note("vicprof: %s", error->message);
        return EXIT_FAILURE;
    }
    vp_console_note("vicprof: %s%s See '%s --help'.", error->message,
                    g_str_has_suffix(error->message, ".") ? "" : ".", g_get_prgname());
    return EXIT_WRONG_USAGE;
}

static void print_log_line(const char *line)
{
    vp_console_note("%s", line);
}

int main(int argc, char **argv)
{
    vp_heap_set_up();
    /* Results are for scripts too, so they do not follow the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A write that fails must come back as an error, so that nothing is left half done. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    vp_output_set_keeper(vp_earlier_keep);

    g_auto(GStrv) args = g_strdupv(argv + (argc > 0));
    /* Two words may come before the command, and become its options. */
    gboolean is_help = g_strcmp0(args[0], "help") == 0;
    if ((is_help || g_strcmp0(args[0], "--debug") == 0) && find_command(args[1])) {
        g_free(args[0]);
        args[0] = args[1];
        args[1] = g_strdup(is_help ? "--help" : "--debug");
    }
    const Command *command = find_command(args[0]);
    g_autofree char *name = g_strjoin(" ", "vicprof", command ? command->name : NULL, NULL);
    g_set_prgname(name);
    vp_log_set_up(print_log_line);

    g_autoptr(GError) error = NULL;
    gboolean done = command ? command->run(&args, &error) : run_without_command(args[0], &error);
    return done ? EXIT_SUCCESS : report_failure(error);
}
