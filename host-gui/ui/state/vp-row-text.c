#include "vp-row-text.h"

#include "vp-text.h"

enum {
    MOST_CHARACTERS = 320 /* a list wraps some 200 rows at once */
};

char *vp_row_line(const char *text)
{
    g_autofree char *whole = vp_text_printable(text);
    glong length = g_utf8_strlen(whole, -1);
    if (length <= MOST_CHARACTERS)
        return g_steal_pointer(&whole);
    g_autofree char *head = g_utf8_substring(whole, 0, MOST_CHARACTERS / 2);
    return g_strconcat(head, "…", g_utf8_offset_to_pointer(whole, length - MOST_CHARACTERS / 2),
                       NULL);
}

char *vp_row_lines(const GPtrArray *sentences)
{
    GString *lines = g_string_new(NULL);
    for (guint i = 0; i < sentences->len; i++) {
        g_autofree char *line = vp_row_line(sentences->pdata[i]);
        g_string_append_printf(lines, "%s%s", i ? "\n" : "", line);
    }
    return g_string_free(lines, FALSE);
}
