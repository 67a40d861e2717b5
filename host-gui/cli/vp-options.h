/* What the commands' option parsing shares. Values are taken as bytes, with G_OPTION_ARG_FILENAME,
 * and numbers are parsed afterwards, so that a message can give their range. */
#pragma once

#include <glib.h>

#define VP_OPTION_FLAG(name, letter, variable, help)                                               \
    {                                                                                              \
        name, letter, 0, G_OPTION_ARG_NONE, variable, help, NULL                                   \
    }
#define VP_OPTION_TEXT(name, letter, variable, value, help)                                        \
    {                                                                                              \
        name, letter, 0, G_OPTION_ARG_FILENAME, variable, help, value                              \
    }
#define VP_OPTION_LIST(name, letter, variable, value, help)                                        \
    {                                                                                              \
        name, letter, 0, G_OPTION_ARG_FILENAME_ARRAY, variable, help, value                        \
    }

/* With these arrays of GOptionEntry, up to a NULL. */
GOptionContext *vp_options_new(const char *operands, const char *summary,
                               ...) G_GNUC_NULL_TERMINATED;

/* Leaves the operands in `args`, after the command's name. */
gboolean vp_options_parse(GOptionContext *context, GStrv *args, GError **error);
/* Fails unless there are just these, such as "OLD NEW". */
gboolean vp_options_expect(GStrv args, const char *operands, GError **error);

/* These leave `value` alone if `text` is NULL. */
gboolean vp_options_integer(const char *option, const char *text, guint64 least, guint64 most,
                            guint64 *value, GError **error);
/* Finite, and not negative. */
gboolean vp_options_number(const char *option, const char *text, double *value, GError **error);

/* The items of a repeatable option whose values are lists. NULL for NULL. Commas inside brackets,
 * as in C++ names, do not separate. */
GStrv vp_options_split(GStrv values, const char *separators);

/* Returns FALSE. */
gboolean vp_usage_error(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
