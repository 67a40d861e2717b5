#include "vp-destination.h"

#include "vp-options.h"
#include "vp-output.h"

static struct {
    char *format, *title, *colors, *width;
    gboolean inverted, by_thread;
} given;

static VpPictureOptions picture;

const GOptionEntry vp_format_options[] = {
    VP_OPTION_TEXT("format", 0, &given.format, "FORMAT",
                   "The output's format, where its extension does not tell"),
    {0},
};

void vp_destination_add_picture_options(GOptionContext *context)
{
    static const GOptionEntry picture_entries[] = {
        VP_OPTION_TEXT("title", 0, &given.title, "TEXT", "The heading"),
        VP_OPTION_TEXT("colors", 0, &given.colors, "binary|heat|space",
                       "By binary (the default), heat or space (user or kernel)"),
        VP_OPTION_TEXT("width", 0, &given.width, "PIXELS", "The width"),
        VP_OPTION_TEXT("search", 0, &picture.search, "REGEX", "Make these functions stand out"),
        VP_OPTION_FLAG("inverted", 0, &given.inverted, "Start from the innermost functions"),
        VP_OPTION_FLAG("by-thread", 0, &given.by_thread, "Keep threads apart"),
        VP_OPTION_FLAG("dark", 0, &picture.dark, "Use a dark background"),
        {0},
    };
    GOptionGroup *group =
        g_option_group_new("pictures", "Pictures:", "Show the options for pictures", NULL, NULL);
    g_option_group_add_entries(group, picture_entries);
    g_option_context_add_group(context, group);
}

static gboolean parse_colors(GError **error)
{
    static const char *const names[] = {
        [VP_COLORS_BINARY] = "binary", [VP_COLORS_HEAT] = "heat", [VP_COLORS_SPACE] = "space"};
    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        picture.colors = i;
        if (!given.colors || g_str_equal(given.colors, names[i]))
            return TRUE;
    }
    return vp_usage_error(error, "--colors takes binary, heat or space, not '%s'", given.colors);
}

static gboolean check_search(GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GRegex) regex = picture.search ? g_regex_new(picture.search, 0, 0, &problem) : NULL;
    return !problem || vp_usage_error(error, "--search: %s", problem->message);
}

static gboolean parse_picture(GError **error)
{
    guint64 width = 0;
    if (!parse_colors(error) || !check_search(error) ||
        !vp_options_integer("--width", given.width, VP_PICTURE_LEAST_WIDTH, VP_PICTURE_MOST_WIDTH,
                            &width, error))
        return FALSE;
    picture.width = width;
    picture.title = given.title ? g_utf8_make_valid(given.title, -1) : NULL;
    picture.tree_flags = (given.inverted ? VP_CALL_TREE_INVERTED : 0) |
                         (given.by_thread ? VP_CALL_TREE_BY_THREAD : 0);
    return TRUE;
}

static const VpExportFormat *choose_format(const char *path, const VpExportFormat *plain,
                                           GError **error)
{
    const VpExportFormat *format =
        given.format ? vp_export_format_for_name(given.format) : vp_export_format_for_path(path);
    g_autofree char *name = g_path_get_basename(path);
    if (!format && !given.format && !strchr(name + 1, '.'))
        format = plain;
    if (format)
        return format;

    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; vp_export_format_nth(i); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", vp_export_format_nth(i)->name);
    if (given.format)
        vp_usage_error(error, "There is no format '%s'. There are %s", given.format, names->str);
    else
        vp_usage_error(error, "The name '%s' does not tell the format. Add --format with one of %s",
                       path, names->str);
    return NULL;
}

const VpExportFormat *vp_destination_check(const char *path, const VpExportFormat *plain,
                                           GError **error)
{
    const VpExportFormat *format = choose_format(path, plain, error);
    return format && parse_picture(error) && vp_output_check(path, error) ? format : NULL;
}

gboolean vp_destination_write(const VpSelection *selection, const VpDiff *diff,
                              const VpExportFormat *format, const char *path,
                              GCancellable *cancellable, GError **error)
{
    VpPictureOptions options = picture;
    options.diff = diff;
    return vp_export(selection, format, &options, path, NULL, cancellable, error);
}
