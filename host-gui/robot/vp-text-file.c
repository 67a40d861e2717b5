#include "vp-text-file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

gboolean vp_text_file_read(VpTextFile *file, const char *path, GError **error)
{
    *file = (VpTextFile){g_ptr_array_new_with_free_func(g_free), "", "\n"};
    g_autofree char *text = NULL;
    gsize size = 0;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    if (!g_file_get_contents(path, &text, &size, error))
        return FALSE;
    if (strlen(text) != size) {
        g_autofree char *name = g_filename_display_name(path);
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                    "%s is not UTF-8 text, but perhaps UTF-16. Save it as UTF-8", name);
        return FALSE;
    }
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        file->mark = BYTE_ORDER_MARK;
    if (strstr(text, "\r\n"))
        file->line_end = "\r\n";
    for (const char *at = text + strlen(file->mark); *at;) {
        gsize length = strcspn(at, "\r\n");
        g_ptr_array_add(file->lines, g_strndup(at, length));
        at += length;
        at += *at == '\r';
        at += *at == '\n';
    }
    return TRUE;
}

gboolean vp_text_file_write(const VpTextFile *file, const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(file->mark);
    for (guint i = 0; i < file->lines->len; i++)
        g_string_append(g_string_append(text, file->lines->pdata[i]), file->line_end);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    g_autoptr(GFile) destination = g_file_new_for_path(path);
    return g_file_replace_contents(destination, text->str, text->len, NULL, FALSE,
                                   G_FILE_CREATE_NONE, NULL, NULL, error);
}

void vp_text_file_clear(VpTextFile *file)
{
    g_clear_pointer(&file->lines, g_ptr_array_unref);
}
