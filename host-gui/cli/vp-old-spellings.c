#include "vp-old-spellings.h"

#include "vp-options.h"

typedef struct {
    const char *old;
    const char *ours; /* NULL where there is nothing to choose */
    gboolean has_value;
} Spelling;

static const Spelling spellings[] = {
    /* app_profiler.py */
    {"-np", "--process", TRUE},
    {"-lib", "--symfs", TRUE},
    {"-bin", "--binary-cache", TRUE},
    {"-nb", "--no-collect"},
    {"-nc"},
    /* simpleperf record. Call graphs are always recorded, and the recorder sizes its own rings. */
    {"--trace-offcpu", "--off-cpu"},
    {"--no-unwind", "--raw-stacks"},
    {"-g"},
    {"-m", NULL, TRUE},
    {"--post-unwind"},
    {"--dump-symbols"},
    {"--no-dump-symbols"},
    {"--no-dump-kernel-symbols"},
    /* Ours, so that a value such as the process name "-nb" is not taken for an option. */
    {"-p", "--process", TRUE},
    {"--process", "--process", TRUE},
    {"-o", "--output", TRUE},
    {"--output", "--output", TRUE},
    {"--symfs", "--symfs", TRUE},
    {"--title", "--title", TRUE},
};

static const Spelling *find_spelling(const char *arg)
{
    for (guint i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (g_str_equal(spellings[i].old, arg))
            return &spellings[i];
    return NULL;
}

static void add_option(GStrvBuilder *ours, const char *name, const char *value)
{
    g_autofree char *joined = g_strjoin("=", name, value, NULL);
    g_strv_builder_add(ours, joined);
}

/* "fp", "dwarf" or "dwarf,SIZE". Stacks are always walked in our own way. */
static gboolean translate_call_graph(GStrvBuilder *ours, const char *value, GError **error)
{
    if (g_str_has_prefix(value, "dwarf,"))
        add_option(ours, "--stack-size", strchr(value, ',') + 1);
    else if (!g_str_equal(value, "dwarf") && !g_str_equal(value, "fp"))
        return vp_usage_error(error, "--call-graph takes fp or dwarf[,SIZE], not '%s'", value);
    return TRUE;
}

/* Stops at "--", and gives its place or the end. */
static char **translate(GStrvBuilder *ours, char **arg, GError **error);

static gboolean translate_record_options(GStrvBuilder *ours, const char *text, GError **error)
{
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) problem = NULL;
    if (!g_shell_parse_argv(text, NULL, &words, &problem))
        return problem->code == G_SHELL_ERROR_EMPTY_STRING ||
               vp_usage_error(error, "-r: %s", problem->message);
    char **end = translate(ours, words, error);
    return end && (!*end || vp_usage_error(error, "A command to launch goes outside -r"));
}

static char **translate(GStrvBuilder *ours, char **arg, GError **error)
{
    for (; *arg && !g_str_equal(*arg, "--"); arg++) {
        const char *name = *arg;
        const Spelling *spelling = find_spelling(name);
        gboolean is_nested = g_str_equal(name, "-r"), is_graph = g_str_equal(name, "--call-graph");
        gboolean has_value = is_nested || is_graph || (spelling && spelling->has_value);
        const char *value = has_value ? *++arg : NULL;
        if (has_value && !value) {
            vp_usage_error(error, "%s needs a value", name);
            return NULL;
        }
        if ((is_nested && !translate_record_options(ours, value, error)) ||
            (is_graph && !translate_call_graph(ours, value, error)))
            return NULL;
        if (spelling && spelling->ours)
            add_option(ours, spelling->ours, value);
        else if (!spelling && !has_value)
            g_strv_builder_add(ours, name);
    }
    return arg;
}

GStrv vp_old_spellings_translate(GStrv args, const char *const **command, GError **error)
{
    g_autoptr(GStrvBuilder) ours = g_strv_builder_new();
    char **end = translate(ours, args, error);
    if (!end)
        return NULL;
    *command = *end ? (const char *const *)end + 1 : NULL;
    return g_strv_builder_end(ours);
}
