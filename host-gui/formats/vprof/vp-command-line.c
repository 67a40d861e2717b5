#include "vp-command-line.h"

#include "vp-assignment.h"

#define KEY_OPTION "ssh-key"

/* An option may carry its group's name, as in --robot-ssh-key. */
static gboolean is_key_option(const char *argument, gsize length)
{
    g_autofree char *name = g_strndup(argument, length);
    return g_str_has_prefix(name, "--") && g_str_has_suffix(name, KEY_OPTION);
}

static gsize length_to_keep(const char *previous, const char *argument)
{
    gsize name_length = strcspn(argument, "=");
    if (is_key_option(previous, strlen(previous)))
        return 0;
    return argument[name_length] && is_key_option(argument, name_length)
               ? name_length + 1
               : vp_length_before_value(argument);
}

char *vp_command_line_quote(const char *program, const char *const *arguments)
{
    GString *line = g_string_new(program);
    for (const char *previous = ""; *arguments; previous = *arguments++) {
        g_autofree char *kept = g_strndup(*arguments, length_to_keep(previous, *arguments));
        gboolean is_cut = !g_str_equal(kept, *arguments);
        gboolean is_plain =
            (*kept || is_cut) &&
            !kept[strspn(kept, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_=+:,./@%")];
        g_autofree char *quoted = is_plain ? g_strdup(kept) : g_shell_quote(kept);
        g_string_append_printf(line, " %s%s", quoted, is_cut ? "…" : "");
    }
    return g_string_free(line, FALSE);
}

char *vp_command_line_sift_fact(const char *key, const char *value)
{
    g_auto(GStrv) words = NULL;
    if (g_str_equal(key, "cmdline") && strstr(value, KEY_OPTION) &&
        g_shell_parse_argv(value, NULL, &words, NULL))
        return vp_command_line_quote(words[0], (const char *const *)words + 1);
    return g_strdup(value);
}
