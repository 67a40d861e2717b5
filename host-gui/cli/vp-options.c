#include "vp-options.h"

#include "vp-log.h"

#include <math.h>

GOptionContext *vp_options_new(const char *operands, const char *summary, ...)
{
    GOptionContext *context = g_option_context_new(operands);
    g_option_context_set_summary(context, summary);
    va_list tables;
    va_start(tables, summary);
    for (const GOptionEntry *entries; (entries = va_arg(tables, const GOptionEntry *));)
        g_option_context_add_main_entries(context, entries, NULL);
    va_end(tables);
    return context;
}

gboolean vp_options_parse(GOptionContext *context, GStrv *args, GError **error)
{
    g_option_context_add_main_entries(context, vp_log_options, NULL);
    if (!g_option_context_parse_strv(context, args, error))
        return FALSE;
    /* GOption keeps "--" where an operand starts with a dash. */
    char **arg = *args;
    while (*arg && !g_str_equal(*arg, "--"))
        arg++;
    for (g_free(*arg); *arg; arg++)
        arg[0] = arg[1];
    return TRUE;
}

gboolean vp_options_expect(GStrv args, const char *operands, GError **error)
{
    g_auto(GStrv) names = g_strsplit(operands, " ", -1);
    guint wanted = g_strv_length(names), given = g_strv_length(args) - 1;
    if (given < wanted)
        return vp_usage_error(error, "%s is missing", names[given]);
    if (given > wanted)
        return vp_usage_error(error, "'%s' was not expected", args[1 + wanted]);
    return TRUE;
}

gboolean vp_options_integer(const char *option, const char *text, guint64 least, guint64 most,
                            guint64 *value, GError **error)
{
    if (!text || g_ascii_string_to_unsigned(text, 10, least, most, value, NULL))
        return TRUE;
    return vp_usage_error(error,
                          "%s takes a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
                          ", not '%s'",
                          option, least, most, text);
}

gboolean vp_options_number(const char *option, const char *text, double *value, GError **error)
{
    if (!text)
        return TRUE;
    char *end;
    *value = g_ascii_strtod(text, &end);
    if (end != text && !*end && isfinite(*value) && *value >= 0)
        return TRUE;
    return vp_usage_error(error, "%s takes a number that is not negative, not '%s'", option, text);
}

static void split_one(GStrvBuilder *items, const char *text, const char *separators)
{
    int depth = 0;
    for (const char *start = text, *at = text;; at++) {
        if (*at && strchr("<([", *at))
            depth++;
        else if (*at && strchr(">)]", *at))
            depth = MAX(depth - 1, 0);
        else if (!*at || (strchr(separators, *at) && (*at != ',' || depth == 0))) {
            g_autofree char *item = g_strndup(start, at - start);
            g_strv_builder_add(items, item);
            start = at + 1;
        }
        if (!*at)
            return;
    }
}

GStrv vp_options_split(GStrv values, const char *separators)
{
    if (!values)
        return NULL;
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    for (char **value = values; *value; value++)
        split_one(items, *value, separators);
    return g_strv_builder_end(items);
}

gboolean vp_usage_error(GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_propagate_error(error,
                      g_error_new_valist(G_OPTION_ERROR, G_OPTION_ERROR_FAILED, format, values));
    va_end(values);
    return FALSE;
}
