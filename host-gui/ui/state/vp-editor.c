#include "vp-editor.h"

#include "vp-error.h"

static GStrv expand_command(const char *command, const char *file, guint line, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, error))
        return NULL;
    g_autofree char *number = g_strdup_printf("%u", line);
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    for (char **word = words; *word; word++) {
        g_autoptr(GString) argument = g_string_new(*word);
        g_string_replace(argument, "%l", number, 0);
        g_string_replace(argument, "%f", file, 0);
        g_strv_builder_add(argv, argument->str);
    }
    if (!strstr(command, "%f"))
        g_strv_builder_add(argv, file);
    return g_strv_builder_end(argv);
}

gboolean vp_editor_open(const char *command, const char *path, guint line, GError **error)
{
    /* Absolute, so that no name reads as an option. */
    g_autofree char *file = g_canonicalize_filename(path, NULL);
    if (*command) {
        g_auto(GStrv) argv = expand_command(command, file, line, error);
        return argv &&
               g_spawn_async(NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, error);
    }

    /* A recording names the file, so its own type must not choose what runs. */
    g_autoptr(GAppInfo) editor = g_app_info_get_default_for_type("text/x-csrc", FALSE);
    if (!editor)
        return vp_fail(error, G_IO_ERROR_NOT_FOUND, "the desktop has no program for source files");
    g_autoptr(GFile) handle = g_file_new_for_path(file);
    return g_app_info_launch(editor, &(GList){.data = handle}, NULL, error);
}
